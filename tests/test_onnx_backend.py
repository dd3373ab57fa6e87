"""ONNX's backend tests agree to the precision of fp16, or are refused by name."""

import pathlib
import re
import warnings

from onnx_judge import error_of, onnx, run_exported, softmax
from package import anekit
from support import Case, needs, stress

import numpy as np
from onnx import numpy_helper

DATA = pathlib.Path("/usr/share/libonnx-testdata/data")
SUITES = "node", "pytorch-converted", "pytorch-operator", "simple"
TOLERANCE = 0.005

# Their further inputs are tensors like the first. Those of other operators are parameters.
SYMMETRIC = {"Add", "Sub", "Mul", "Div", "Max", "Min", "Sum", "Mean", "Concat", "MatMul", "Gemm"}


def read_array(path, info):
    """None for a sequence and the like."""
    if info.type.HasField("tensor_type"):
        return numpy_helper.to_array(onnx.load_tensor(str(path)))


def load_case(folder, folds_all):
    """The model, its inputs and its outputs. The first input is never folded."""
    model = onnx.load(str(folder / "model.onnx"))
    graph, data = model.graph, folder / "test_data_set_0"
    constants = {tensor.name for tensor in graph.initializer}
    tensors = {name for node in graph.node if node.op_type in SYMMETRIC for name in node.input}
    inputs = {}
    for i, info in enumerate(info for info in graph.input if info.name not in constants):
        array = read_array(data / f"input_{i}.pb", info)
        if i and array is not None and (folds_all or info.name not in tensors):
            graph.initializer.append(numpy_helper.from_array(array, info.name))
        else:
            inputs[info.name] = array
    return model, inputs, {info.name: read_array(data / f"output_{i}.pb", info)
                           for i, info in enumerate(graph.output)}


def is_slow(folder):
    """Those with nodes after a refused one are, since another process finds the shapes there."""
    return bool(re.search("nllloss|sce_|window|(equal|bernoulli|quantize|range).*expanded",
                          folder.name)) or \
        sum(file.stat().st_size for file in folder.glob("*/*.pb")) > 2 ** 17


def cases(slow):
    """Each with all its further inputs as constants, and again with those that can stay inputs."""
    for folder in sorted(folder for suite in SUITES for folder in (DATA / suite).iterdir()):
        if is_slow(folder) != slow:
            continue
        folded, kept = load_case(folder, True), load_case(folder, False)
        yield folder.name, *folded
        if len(kept[1]) > len(folded[1]):
            yield f"{folder.name} at run time", *kept


def fits_fp16(x):
    largest = abs(x.astype(float)).max()
    return largest == 0 or 1e-7 < largest <= 65504


def softmax_of_rounded(name, x):
    """These cases have 10000 to 10003, which are all one number in fp16."""
    y = softmax(x.astype("f2").astype(float), -1)
    return {"y": np.log(y) if "logsoftmax" in name else y}


@needs(DATA)
class H13(Case):
    generation = "h13"

    def test_quick_cases(self):
        self.assertGreaterEqual(self.count_agreeing(slow=False), 545)

    @stress
    def test_slow_cases(self):
        self.assertGreaterEqual(self.count_agreeing(slow=True), 7)

    def count_agreeing(self, slow):
        """Each case must agree, as a program and as that program's model, or be refused."""
        agreeing = set()
        for name, model, inputs, outputs in cases(slow):
            with self.subTest(name), warnings.catch_warnings(record=True):
                try:
                    program = anekit.from_onnx(model, self.generation)
                except anekit.Error as error:
                    for line in error.args[0].splitlines():
                        self.assertRegex(line, r"^<model>: error: "
                                               r"(\S+ node|input|output|initializer) ['\d]")
                    continue
                inputs = {port.name: inputs[port.name] for port in program.inputs}
                if not all(map(fits_fp16, inputs.values())):
                    with self.assertRaisesRegex(anekit.Error, "input '.*fp16, which cannot hold"):
                        program.run(inputs)
                    continue
                if "softmax_large_number" in name:
                    with self.assertWarnsRegex(anekit.Remark, "input 'x'.* integers are rounded"):
                        program.run(inputs)
                    outputs = softmax_of_rounded(name, inputs["x"])
                    inputs = {"x": inputs["x"].astype("f2")}
                self.assert_agrees(program, inputs, outputs)
                agreeing.add(name.split()[0])
        return len(agreeing)

    def assert_agrees(self, program, inputs, outputs):
        """The engine has no NaN. The root of a negative number is 0 there, and NaN in the model."""
        simulated, exported = program.run(inputs), run_exported(program, inputs)
        for port, expected in outputs.items():
            np.testing.assert_array_equal(np.isnan(exported[port]).flat, np.isnan(expected).flat)
            for found in simulated[port], np.nan_to_num(exported[port]):
                self.assertLess(error_of(found, np.nan_to_num(expected)), TOLERANCE)


class H16(H13):
    generation = "h16"
