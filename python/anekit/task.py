"""A program's tasks. These are views: each use reads or edits the program as it is then."""

import ctypes
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

from numpy.typing import ArrayLike, NDArray

from . import _convert, _library
from ._calls import call, call_for_list, call_for_text, peek
from ._convert import Value
from .errors import Error, MissingIndex, MissingKey
from .records import Cost, Field, Write

if TYPE_CHECKING:
    from .program import Program


class Task(Mapping[str, Value]):
    """Maps names to values, both as in the text: `task["PE.Cfg.OpMode"] = "max"`."""

    def __init__(self, program: "Program", index: int) -> None:
        self.program, self.index = program, _convert.whole(index, "the index")

    @property
    def _place(self) -> tuple[Any, int]:
        return self.program._handle, self.index

    def __getitem__(self, name: str) -> Value:
        number = self.number(name)
        return _convert.value_of(call("get_text", *self._place, _convert.string(name, "the name")),
                                 number)

    def __setitem__(self, name: str, value: Value) -> None:
        call("set", *self._place, _convert.string(name, "the name"),
             _convert.spelled(value, "the value"))

    def __iter__(self) -> Iterator[str]:
        return (field.name for field in self.fields())

    def __len__(self) -> int:
        return len(self.fields())

    def number(self, name: str) -> float:
        """The exact value, also where the text has a name for it."""
        value = ctypes.c_double()
        try:
            call("get", *self._place, _convert.string(name, "the name"), ctypes.byref(value))
        except Error as error:
            self.program._handle.checked_pointer()
            raise MissingKey(*error.args) from None
        return int(value.value) if value.value.is_integer() else value.value

    def fields(self, glob: str | None = None) -> list[Field]:
        """Those with a known value. `glob` is as for anedump --field."""
        return call_for_list("fields", *self._place, _convert.optional(glob, "glob"),
                             of=_library.Field, read=Field._read)

    def writes(self) -> list[Write]:
        """The words after the header, in the order of the stream."""
        return call_for_list("writes", *self._place, of=_library.Write, read=Write._read)

    def cost(self, chip: str | None = None) -> Cost:
        cost: Cost = call("cost", *self._place, _convert.optional(chip, "chip"), read=Cost._read)
        return cost

    @property
    def weights(self) -> "Weights":
        return Weights(self)

    @property
    def summary(self) -> str:
        """One line for people on what it computes."""
        return call_for_text("summary", *self._place)

    def _verdict(self, member: str) -> Any:
        return call("verdict", *self._place,
                    read=lambda at: getattr(_library.Verdict.from_address(at), member))

    @property
    def operation(self) -> str:
        """One word, such as "conv" or "add"."""
        return _convert.name_of(self._verdict("operation"))

    @property
    def is_understood(self) -> bool:
        return bool(self._verdict("is_understood"))

    @property
    def obstacles(self) -> str:
        """The fields that keep it from being understood, or ""."""
        return _convert.name_of(self._verdict("obstacles"))

    def __repr__(self) -> str:
        try:
            return f"<Task {self.index}: {self.summary}>"
        except Error as error:
            return f"<Task {self.index}: {error}>"


class Weights(Mapping[str, NDArray[Any]]):
    """A task's "kernel", "bias", "table" and so on. Each is a copy: assign it to change it."""

    def __init__(self, task: Task) -> None:
        self._task = task

    def _list(self, read: Any) -> list[Any]:
        return call_for_list("weights", *self._task._place, of=_library.Array, read=read)

    def __getitem__(self, name: str) -> NDArray[Any]:
        arrays: dict[str, NDArray[Any]] = dict(self._list(
            lambda c: (own := c.name.decode(), _convert.array_of(c) if own == name else None)))
        if not isinstance(name, str) or name not in arrays:
            raise MissingKey(f"task {self._task.index} has no array {name!r}; it has "
                             f"{', '.join(arrays) or 'none'}")
        return arrays[name]

    def __setitem__(self, name: str, array: ArrayLike) -> None:
        call("set_tensor", *self._task._place,
             _convert.tensors([(_convert.string(name, "the name"), array)]))

    def __iter__(self) -> Iterator[str]:
        return iter(self._list(lambda c: c.name.decode()))

    def __len__(self) -> int:
        return len(self._list(lambda c: None))

    def __repr__(self) -> str:
        try:
            parts = self._list(
                lambda c: f"{c.name.decode()} {c.dtype.decode()} {c.shape[:c.rank]}")
        except Error as error:
            parts = [str(error)]
        return f"<Weights of task {self._task.index}: {', '.join(parts) or 'none'}>"


class Tasks(Sequence[Task]):
    """They are counted through all procedures."""

    SHOWN = 20

    def __init__(self, program: "Program") -> None:
        self._program = program

    def __len__(self) -> int:
        count: int = peek("task_count", self._program._handle)
        return count

    @overload
    def __getitem__(self, index: int) -> Task: ...

    @overload
    def __getitem__(self, index: slice) -> list[Task]: ...

    def __getitem__(self, index: int | slice) -> Task | list[Task]:
        count = len(self)
        try:
            chosen = range(count)[index]
        except IndexError:
            raise MissingIndex(f"there is no task {index} among its {count}") from None
        except (TypeError, ValueError) as error:
            raise Error(f"tasks are chosen by a number or a slice: {error}") from None
        if isinstance(chosen, range):
            return [Task(self._program, i) for i in chosen]
        return Task(self._program, chosen)

    def __repr__(self) -> str:
        lines = [repr(task) for task in self[:self.SHOWN]]
        if len(self) > self.SHOWN:
            lines.append(f"... and {len(self) - self.SHOWN} more")
        return "[" + ",\n ".join(lines) + "]"
