# make test-onnxruntime    ONNX in both directions, with onnxruntime as the judge
# make test-torchvision    MobileNetV2 and ResNet-18, to H13 and H16 and back

$(BUILD)/bin/aneonnx: mk/onnx.mk | python
	@mkdir -p $(@D)
	$(Q)printf '#!/bin/sh\nexec "%s" -m anekit.onnx.command "$$@"\n' \
		"$(abspath $(BUILD))/python/python" >$@ && chmod +x $@

all: $(BUILD)/bin/aneonnx

# Debian has no onnxruntime. The benchmark uses the same copy, which also brings a recent onnx.
ONNXRUNTIME = $(BUILD)/bench/onnxruntime

$(ONNXRUNTIME)/bin/python:
	@command -v micromamba >/dev/null || \
		{ echo "onnxruntime is installed with micromamba, which is missing." >&2; exit 1; }
	micromamba create -qy -p "$(abspath $(ONNXRUNTIME))" --override-channels -c conda-forge \
		'onnxruntime=*=*cpu*' onnx numpy

test-onnxruntime: all $(ONNXRUNTIME)/bin/python
	ANE_BIN=$(BUILD)/bin $(ONNXRUNTIME)/bin/python -B tests/run.py onnx_runtime \
		$(basename $(notdir $(wildcard tests/test_onnx*.py)))

test-torchvision: all
	ANE_BIN=$(BUILD)/bin $(PYTHON) -B tests/run.py onnx_torchvision

FURTHER_TESTS += test-onnxruntime test-torchvision

.PHONY: test-onnxruntime test-torchvision
