"""What a program reports. These are copies, so they outlast edits and the program itself."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _library
from ._convert import DTYPES, Value, name_of, text_of, value_of


def shape_text(shape: tuple[int, ...]) -> str:
    return f"[{','.join(map(str, shape))}]"


def _task(index: int) -> int | None:
    return None if index == _library.WHOLE_PROGRAM else index


@dataclass(frozen=True)
class Procedure:
    name: str | None
    tasks: range

    @classmethod
    def _read(cls, c: _library.Procedure) -> "Procedure":
        return cls(c.name and name_of(c.name), range(c.first_task, c.first_task + c.task_count))


@dataclass(frozen=True)
class Port:
    """A buffer. `dtype` is None if `type` takes only raw bytes. Sizes and strides are in bytes."""

    name: str
    role: str
    type: str
    dtype: np.dtype[Any] | None
    shape: tuple[int, ...]
    slot: int
    size: int
    strides: tuple[int, ...]
    offset: int
    interleave: int
    is_inferred: bool

    @classmethod
    def _read(cls, c: _library.Port) -> "Port":
        kind = c.dtype.decode()
        return cls(name_of(c.name), c.role.decode(), kind,
                   DTYPES[kind] if kind in ("fp16", "fp32", "int8", "uint8") else None,
                   tuple(c.shape[:c.rank]), c.slot, c.size, tuple(c.strides[:c.rank]), c.offset,
                   c.interleave, bool(c.is_inferred))

    def __repr__(self) -> str:
        return (f"<Port {self.name!r}: {self.role} {self.type} {shape_text(self.shape)}, "
                f"slot {self.slot}>")


@dataclass(frozen=True)
class Field:
    """A field, or set bits that nobody has named. `value` and `number` are None if unknown."""

    name: str
    value: Value | None
    number: float | None
    address: int
    lsb: int
    width: int
    is_written: bool
    type: str | None
    choices: tuple[str, ...]
    doc: str | None
    confidence: str | None

    @classmethod
    def _read(cls, c: _library.Field) -> "Field":
        value = value_of(c.text, c.value) if c.text else None
        number = None if value is None else int(c.value) if c.value.is_integer() else c.value
        return cls(name_of(c.name), value, number, c.address, c.lsb, c.width, bool(c.is_written),
                   text_of(c.type), tuple(map(name_of, c.choices[:c.choice_count])),
                   text_of(c.doc), text_of(c.confidence))

    def __repr__(self) -> str:
        value = "" if self.value is None else f" = {self.value!r}"
        return (f"<Field {self.name}{value}, "
                f"at {self.address:#x}[{self.lsb + self.width - 1}:{self.lsb}]>")


@dataclass(frozen=True)
class Write:
    """One word of a task's stream. `slot` is the buffer that it points into, if its packet says."""

    name: str
    address: int
    value: int
    slot: int | None

    @classmethod
    def _read(cls, c: _library.Write) -> "Write":
        return cls(name_of(c.name), c.address, c.value, None if c.slot < 0 else c.slot)

    def __repr__(self) -> str:
        return f"<Write {self.name} = {self.value:#010x}, at {self.address:#x}>"


@dataclass(frozen=True)
class Finding:
    """What a check found. The severity is "error" or "remark"."""

    rule: str
    severity: str
    task: int | None
    field: str | None
    reason: str
    evidence: str | None = dataclasses.field(repr=False)

    @classmethod
    def _read(cls, c: _library.Finding) -> "Finding":
        return cls(name_of(c.rule), "error" if c.is_error else "remark", _task(c.task),
                   text_of(c.field), text_of(c.reason) or "", text_of(c.evidence))


@dataclass(frozen=True)
class Change:
    """One difference. `task` counts in the new program, or for a removed task in the old one."""

    task: int | None
    name: str
    old: Value | None
    new: Value | None
    kind: str
    effect: str
    old_task: int | None = dataclasses.field(repr=False)

    @classmethod
    def _read(cls, c: _library.Change) -> "Change":
        return cls(_task(c.old_task if c.kind == b"removed" else c.new_task), name_of(c.name),
                   value_of(c.old_value) if c.old_value else None,
                   value_of(c.new_value) if c.new_value else None,
                   c.kind.decode(), c.effect.decode(), _task(c.old_task))


@dataclass(frozen=True)
class Cost:
    """An estimate. A time is NaN if the chip lacks a figure."""

    macs: int
    operations: int
    source_bytes: int
    kernel_bytes: int
    result_bytes: int
    cores: int
    l2_used: int
    kernel_memory_used: int
    compute_us: float
    memory_us: float
    time_us: float
    bound: str
    chip: str | None
    is_doubtful: bool

    @classmethod
    def _read(cls, address: int) -> "Cost":
        c = _library.Cost.from_address(address)
        values = {field.name: getattr(c, field.name) for field in dataclasses.fields(cls)}
        values.update(bound=c.bound.decode(), chip=text_of(c.chip), is_doubtful=bool(c.is_doubtful))
        return cls(**values)
