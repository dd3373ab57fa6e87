"""ONNX in both directions.

From a model, graph.py hands each node to its operator, in elementwise.py, shapes.py, sums.py or
windows.py. They make layers with tensor.py, which norms.py and fold.py join and text.py writes for
the assembler. The other way, export.py writes a program's layers as nodes, with writer.py. A table
without a name goes both ways in tables.py.
"""

from __future__ import annotations

import importlib.util
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from .. import _convert
from ..database import Database, chosen
from ..errors import Error
from ..program import Program

if TYPE_CHECKING:
    from onnx import ModelProto


def need_onnx() -> None:
    """The modules that import it are loaded only after this."""
    if not importlib.util.find_spec("onnx"):
        raise Error("the package onnx is missing; install it, or anekit[onnx]")


def to_onnx(program: Program, procedure: str | int | None = None) -> ModelProto:
    """What the program computes, as an ONNX model in float32. It needs anekit[onnx]."""
    need_onnx()
    from .export import write_model
    return write_model(_convert.instance(program, Program, "program"), procedure)


def from_onnx(model: ModelProto | _convert.Path | _convert.Bytes, gen: str | None = None, *,
              shapes: Mapping[str, Sequence[int]] | None = None,
              database: Database | None = None) -> Program:
    """A program from an ONNX model, its path or its bytes. It needs anekit[onnx].

    `gen` is the target, by default h13. `shapes` fixes dynamic inputs, by their names.
    """
    need_onnx()
    from .source import Source, open_model
    database = chosen(database)
    shapes = {} if shapes is None else shapes
    return Source(*open_model(model, database), gen, shapes, database).assemble()
