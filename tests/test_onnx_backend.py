"""ONNX's backend tests agree to the precision of fp16, or are refused by name."""

import pathlib
import re

from onnx_judge import error_of, onnx, run_exported
from package import anekit
from support import Case, needs, stress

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


def is_beyond_fp16(name, inputs, outputs):
    """The engine has no NaN, no 1e200 and no 1e-300, and cannot tell 10000 from 10001."""
    sizes = [abs(x.astype(float)).max() for x in (*inputs.values(), *outputs.values()) if x.size]
    return "softmax_large_number" in name or not all(n == 0 or 1e-7 < n <= 65504 for n in sizes)


@needs(DATA)
class H13(Case):
    generation = "h13"

    def test_quick_cases(self):
        self.assertGreaterEqual(self.count_agreeing(slow=False), 540)

    @stress
    def test_slow_cases(self):
        self.assertGreaterEqual(self.count_agreeing(slow=True), 7)

    def count_agreeing(self, slow):
        """Each case must agree, as a program and as that program's model, or be refused."""
        agreeing = set()
        for name, model, inputs, outputs in cases(slow):
            with self.subTest(name):
                try:
                    program = anekit.from_onnx(model, self.generation)
                except anekit.Error as error:
                    for line in str(error).splitlines():
                        self.assertRegex(line, r"^<model>: error: "
                                               r"(\S+ node|input|output|initializer) ['\d]")
                    continue
                if is_beyond_fp16(name, inputs, outputs):
                    continue
                inputs = {port.name: inputs[port.name] for port in program.inputs}
                for found in program.run(inputs), run_exported(program, inputs):
                    for port, expected in outputs.items():
                        self.assertLess(error_of(found[port], expected), TOLERANCE)
                agreeing.add(name.split()[0])
        return len(agreeing)


class H16(H13):
    generation = "h16"
