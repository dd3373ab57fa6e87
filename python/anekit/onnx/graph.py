"""Walks a model's graph, and turns its nodes into layers or says why it cannot."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import graphlib
import itertools
import math
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence

import onnx
from onnx import helper

from . import elementwise, shapes, sums, windows  # noqa: F401; they fill OPERATORS
from .node import DTYPES, OPERATORS, Node, array_of, can_carry, dtype_of
from .tables import recognise_tables
from .tensor import Layer, Refusal, Shape, Tensor, checked, in_order

# The operators are written for the opsets up to this one. In a later one, the onnx package says
# which of them are still the same.
NEWEST_OPSET = 27
DOMAINS = "", "ai.onnx"

# What a damaged model makes Python, NumPy and onnx raise.
MISFITS = ArithmeticError, LookupError, MemoryError, TypeError, ValueError

INFER = """import sys, onnx
model = onnx.shape_inference.infer_shapes(sys.stdin.buffer.read(), data_prop=True)
sys.stdout.buffer.write(model.SerializeToString())"""


def describe(node: onnx.NodeProto, index: int) -> str:
    kind = node.op_type if node.domain in DOMAINS else f"{node.domain}.{node.op_type}"
    if node.name:
        return f"{kind} node '{node.name}'"
    return f"{kind} node {index}" + next((f" (output '{y}')" for y in node.output if y), "")


def reason_of(problem: Exception) -> str:
    if isinstance(problem, Refusal):
        return str(problem)
    if isinstance(problem, MemoryError):
        return "out of memory"
    return "it is malformed: " + str(problem).partition("\n")[0]


@dataclasses.dataclass
class Graph:
    """A tensor is None if it follows from something refused, and even its shape is unknown."""

    model: onnx.ModelProto
    given_shapes: Mapping[str, Sequence[int]]
    tensors: dict[str, Tensor | None] = dataclasses.field(default_factory=dict)
    inputs: dict[str, Tensor] = dataclasses.field(default_factory=dict)
    outputs: dict[str, Tensor] = dataclasses.field(default_factory=dict)
    refused: set[str] = dataclasses.field(default_factory=set)  # outputs of such nodes
    problems: list[str] = dataclasses.field(default_factory=list)
    remarks: list[str] = dataclasses.field(default_factory=list)

    def __post_init__(self) -> None:
        graph = self.model.graph
        self.opset = max((o.version for o in self.model.opset_import if o.domain in DOMAINS),
                         default=1)
        if self.opset > max(NEWEST_OPSET, onnx.defs.onnx_opset_version()):
            self.problems.append(f"opset {self.opset} is not known; a newer onnx may know it")
        nodes = self.needed_nodes()
        self.needed = {name for _, node in nodes for name in node.input}
        self.needed.update(info.name for info in graph.output)
        self.read_sources()
        for index, node in nodes:
            self.read_node(node, describe(node, index))
        for info in graph.output:
            self.read_output(info.name)
        if not graph.output:
            self.problems.append("the model has no outputs")

    def needed_nodes(self) -> list[tuple[int, onnx.NodeProto]]:
        """Those that an output depends on, in the file's order as far as that can be run."""
        nodes = recognise_tables(self.model.graph)
        makers = {name: i for i, node in enumerate(nodes) for name in node.output if name}
        if len(makers) < sum(bool(name) for node in nodes for name in node.output):
            self.problems.append("two nodes have an output of the same name")
        needs: dict[int, list[int]] = {}
        stack = [makers[info.name] for info in self.model.graph.output if info.name in makers]
        while stack:
            if (i := stack.pop()) not in needs:
                needs[i] = [makers[name] for name in nodes[i].input if name in makers]
                stack += needs[i]
        order = sorted(needs)
        try:
            if any(j >= i for i in order for j in needs[i]):
                order = list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError:
            self.problems.append("the graph has a cycle")
        return [(i, nodes[i]) for i in order]

    def read_sources(self) -> None:
        """An input with an initializer is a constant."""
        graph = self.model.graph
        for sparse in graph.sparse_initializer:
            self.tensors[sparse.values.name] = None
            self.problems.append(f"initializer '{sparse.values.name}': it is sparse")
        for proto in graph.initializer:
            self.tensors[proto.name] = None
            try:
                if proto.name in self.needed:
                    self.tensors[proto.name] = Tensor.of(array_of(proto))
            except (Refusal, *MISFITS) as problem:
                self.problems.append(f"initializer '{proto.name}': {reason_of(problem)}")
        ports = {info.name: info for info in graph.input if info.name not in self.tensors}
        for name, info in ports.items():
            self.tensors[name] = None
            try:
                self.tensors[name] = x = self.read_port(info)
                if can_carry(x.dtype) and x.size:
                    self.inputs[name] = x
                elif x.size and name in self.needed:
                    raise Refusal(f"it is {x.dtype}, but a port holds floating-point numbers, int8 "
                                  "or uint8; if it is a constant, make it an initializer")
            except Refusal as problem:
                self.problems.append(f"input '{name}': {problem}")
        self.problems += [f"a shape is given for '{name}', which is no input"
                          for name in self.given_shapes if name not in ports]

    def read_port(self, info: onnx.ValueInfoProto) -> Tensor:
        x = Tensor.of(0).broadcast(self.input_shape(info))
        layer = Layer("input", [], x.layout, name=info.name, origin=f"input '{info.name}'")
        return x.result(layer).typed(dtype_of(info.type.tensor_type.elem_type))

    def input_shape(self, info: onnx.ValueInfoProto) -> Shape:
        if not info.type.HasField("tensor_type"):
            raise Refusal("it is not a tensor")
        kind, given = info.type.tensor_type, self.given_shapes.get(info.name)
        extents = [d.dim_value if d.HasField("dim_value") and d.dim_value >= 0 else
                   d.dim_param or "?" for d in kind.shape.dim]
        text = f"[{', '.join(map(str, extents))}]"
        if given is None:
            if not kind.HasField("shape") or any(isinstance(n, str) for n in extents):
                raise Refusal(f"its shape {text if extents else 'is not stated, so it'} is dynamic"
                              "; give a fixed one with --shape")
            return checked(map(int, extents))
        if kind.HasField("shape") and (len(given) != len(extents) or any(
                isinstance(n, int) and n != m for n, m in zip(extents, given))):
            raise Refusal(f"its shape {text} cannot be {list(given)}")
        return checked(given)

    def read_node(self, proto: onnx.NodeProto, origin: str) -> None:
        results: list[Tensor] = []
        try:
            if proto.domain not in DOMAINS or proto.op_type not in OPERATORS:
                raise Refusal("this operator is not supported")
            if NEWEST_OPSET < self.opset <= onnx.defs.onnx_opset_version() and \
                    onnx.defs.get_schema(proto.op_type, self.opset).since_version > NEWEST_OPSET:
                raise Refusal(f"this operator has changed since opset {NEWEST_OPSET}")
            for name in proto.input:
                if name and name not in self.tensors:
                    raise Refusal(f"nothing gives its input '{name}'")
            inputs = [self.find(name) for name in proto.input]
            if all(x or not name for name, x in zip(proto.input, inputs)):
                results = Node(proto, self.opset, inputs).convert()
                for name in proto.output[len(results):]:
                    if name and name in self.needed:
                        raise Refusal(f"its output '{name}' is not supported")
        except (Refusal, *MISFITS) as problem:
            self.problems.append(f"{origin}: {reason_of(problem)}")
            self.refused.update(filter(None, proto.output))
        for name, y in itertools.zip_longest(proto.output, results[:len(proto.output)]):
            if name:
                self.tensors[name] = y
            if y and isinstance(y.source, Layer):
                for layer in in_order([y.source], skip=lambda layer: bool(layer.origin)):
                    layer.origin, layer.name = origin, f"{name}_{layer.operation}"
                    if layer is y.source:
                        layer.name = name

    @functools.cached_property
    def inferred(self) -> dict[str, onnx.ValueInfoProto]:
        """The shapes that onnx finds. A damaged node can crash it, so it has its own process."""
        graph = self.model.graph
        large = [t for t in graph.initializer if math.prod(t.dims) > 64]
        codes = {dtype: code for code, dtype in DTYPES.items()}
        inputs = [helper.make_tensor_value_info(name, codes[x.dtype], x.shape)
                  for name, x in self.inputs.items()]
        inputs += [helper.make_tensor_value_info(t.name, t.data_type, t.dims) for t in large]
        outline = helper.make_graph(graph.node, "outline", inputs, [], value_info=graph.value_info,
                                    initializer=[t for t in graph.initializer
                                                 if math.prod(t.dims) <= 64])
        model = helper.make_model(outline, opset_imports=self.model.opset_import)
        reply = subprocess.run([sys.executable, "-c", INFER], input=model.SerializeToString(),
                               capture_output=True, cwd=os.sep)
        found = onnx.ModelProto.FromString(b"" if reply.returncode else reply.stdout)
        return {info.name: info for info in found.graph.value_info}

    def find(self, name: str) -> Tensor | None:
        """A refused node's result gets a stand-in, so that the nodes after it are judged too."""
        if name in self.refused:
            with contextlib.suppress(Refusal, OSError, *MISFITS):
                return self.read_port(self.inferred[name])
        return self.tensors.get(name)

    def read_output(self, name: str) -> None:
        y = self.tensors.get(name)
        if name not in self.tensors:
            self.problems.append(f"output '{name}': nothing gives it")
        elif y and can_carry(y.dtype) and y.size:
            self.outputs[name] = y
        elif y:
            self.problems.append(f"output '{name}': it is {y.dtype if y.size else 'empty'}, but a "
                                 "port holds floating-point numbers, int8 or uint8")
