"""Decodes, edits, checks, compares and runs programs for Apple's Neural Engine.

    p = anekit.load("add.hwx")
    p.tasks[0]["PE.Cfg.OpMode"] = "max"
    p.run({"a": a, "b": b})

All the work is done by libanekit, which the package holds together with the register database.
"""

from . import _library
from .database import Database, lookup, registers
from .device import Device
from .errors import Error, Remark
from .layers import Function, Layer, Network, Table, Tensor
from .onnx import from_onnx, to_onnx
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
