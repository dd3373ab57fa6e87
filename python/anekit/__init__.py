"""Decodes, edits, checks, compares and runs programs for Apple's Neural Engine.

    p = anekit.load("add.hwx")
    p.tasks[0]["PE.Cfg.OpMode"] = "max"
    p.run({"a": a, "b": b})

All the work is done by libanekit, which the package holds together with the register database.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from . import _library
from .database import Database, lookup, registers
from .device import Device
from .errors import Error, Remark
from .layers import Function, Layer, Network, Table, Tensor
from .program import Program, assemble, diff, diff_text, load
from .records import Change, Cost, Field, Finding, Port, Procedure, Write
from .task import Task, Tasks, Weights

__all__ = [
    "Change", "Cost", "Database", "Device", "Error", "Field", "Finding", "Function", "Layer",
    "Network", "Port", "Procedure", "Program", "Remark", "Table", "Task", "Tasks", "Tensor",
    "Weights", "Write", "assemble", "diff", "diff_text", "from_onnx", "load", "lookup", "registers",
    "to_onnx",
]
__version__: str = _library.function("version")().decode()


def to_onnx(program: Program, procedure: str | int | None = None) -> Any:
    """The program's layers as an onnx.ModelProto. It needs the extra anekit[onnx]."""
    from . import onnx
    return onnx.to_onnx(program, procedure)


def from_onnx(model: Any, gen: str | None = None, *,
              shapes: Mapping[str, Sequence[int]] | None = None,
              database: Database | None = None) -> Program:
    """A program from an ONNX model, whose dynamic inputs `shapes` fixes. It needs anekit[onnx]."""
    from . import onnx
    return onnx.from_onnx(model, gen, shapes=shapes, database=database)
