"""A table without a name as ONNX nodes, and back."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Iterable

import numpy as np
import onnx
from onnx import helper

from .. import Error, Table
from .node import Node, operator
from .tensor import Layer, Tensor
from .writer import Writer

# No model has such nodes. One stands for all those of a table, once they have been recognised.
TABLE = "anekit table"


def write_table(op: Writer, x: str, table: Table) -> str:
    """A binary search finds the last knot at or before x, and the line from there is taken."""
    knots, values = table.knots()
    with np.errstate(all="ignore"):
        slopes = np.nan_to_num(np.diff(values) / np.diff(knots), posinf=0, neginf=0)
    # Measured from the end that is nearer to 0, a line keeps its precision in float32.
    nearer = np.arange(len(slopes)) + (abs(knots[1:]) < abs(knots[:-1]))
    steps = [2 ** i for i in range(max(len(slopes) - 1, 1).bit_length())]
    starts = op.constant("knots", np.pad(knots[:-1], (0, 2 * steps[-1] - len(slopes)),
                                         constant_values=math.nan))
    index = op.integers("first", 0)
    for step in steps[::-1]:
        further = op("Add", index, op.integers("step", step))
        index = op("Where", op("GreaterOrEqual", x, op("Gather", starts, further)), further, index)
    origin, value, slope = (op("Gather", op.constant(role, array), index) for role, array in (
        ("origins", knots[nearer]), ("values", values[nearer]), ("slopes", slopes)))
    y = op("Add", value, op("Mul", op("Sub", x, origin), slope))
    op.nodes[-1].doc_string = f"table {table.numbers.tobytes().hex()} scale {table.scale!r}"
    return y


def fingerprint(nodes: Iterable[onnx.NodeProto], constants: dict[str, onnx.TensorProto],
                x: str) -> int:
    """Of what the last node computes from x, whatever the tensors are called."""
    known = {x: (last := 0)}
    for node in nodes:
        inputs = [known[name] if name in known else constants[name].raw_data for name in node.input]
        known[node.output[0]] = last = hash((node.op_type, len(node.attribute), *inputs))
    return last


def recognise_tables(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """The graph's nodes, with a TABLE in place of the last node of each table.

    That node's description has the table's numbers. They count only if the nodes still are those
    that write_table() makes of them, since the model may have been edited.
    """
    nodes, constants = list(graph.node), {t.name: t for t in graph.initializer}
    for i, node in enumerate(nodes):
        if not (note := re.search(r"table (\w+) scale (\S+)$", str(node.doc_string))):
            continue
        with contextlib.suppress(Error, LookupError, ValueError), np.errstate(all="ignore"):
            table = Table(np.frombuffer(bytes.fromhex(note[1]), "<f2"), float(note[2]))
            x, op = nodes[i - 2].input[0], Writer(["x"])
            write_table(op, "x", table)
            if fingerprint(nodes[i + 1 - len(op.nodes):i + 1], constants, x) == \
                    fingerprint(op.nodes, {t.name: t for t in op.initializers}, "x"):
                nodes[i] = helper.make_node(TABLE, [x], node.output, node.name, scale=table.scale,
                                            numbers=table.numbers.view("<u2").tolist())
    return nodes


@operator(TABLE)
def read_table(node: Node) -> Tensor:
    x = node[0]
    options = {"table": np.array(node.numbers("numbers"), "<u2").view("<f2"),
               "table_scale": node.get("scale", 1.0)}
    return x.result(Layer("table", [x.layer(x.layout)], x.layout, options))
