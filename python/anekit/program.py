"""Programs: making them, editing them, comparing them and writing them."""

import html
import os
from collections.abc import Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike, NDArray

from . import _convert, _library
from ._calls import Handle, call, call_for_bytes, call_for_list, call_for_text, create, peek
from ._convert import Bytes, Path, Value
from .database import Database, chosen
from .device import Device, Inputs, Outputs, run
from .errors import Error
from .layers import Network, read_network
from .records import Change, Cost, Finding, Port, Procedure, shape_text
from .task import Tasks

# A notebook stores the page in its file, so a longer program shows only its repr.
MOST_PICTURED_TASKS = 2000


class Program:
    """What `load` and `assemble` give. Edits change it in place, and a failed one changes nothing.

    Wherever a method takes a `procedure`, that is a name or a number, or None for the first.
    """

    def __init__(self, handle: Handle, name: str, database: Database) -> None:
        self._handle = _convert.instance(handle, Handle, "what load() and assemble() make")
        self.name, self.database = name, database

    @property
    def generation(self) -> str:
        return _convert.name_of(peek("generation", self._handle))

    @property
    def container(self) -> str:
        return _convert.name_of(peek("container_name", self._handle))

    @property
    def tasks(self) -> Tasks:
        return Tasks(self)

    @property
    def procedures(self) -> list[Procedure]:
        return call_for_list("procedures", self._handle, of=_library.Procedure,
                             read=Procedure._read)

    def ports(self, procedure: str | int | None = None) -> list[Port]:
        """Every buffer, also the weights and the scratch."""
        return call_for_list("ports", self._handle, _convert.procedure(procedure),
                             of=_library.Port, read=Port._read)

    @property
    def inputs(self) -> list[Port]:
        return [port for port in self.ports() if port.role == "input"]

    @property
    def outputs(self) -> list[Port]:
        return [port for port in self.ports() if port.role == "output"]

    def layers(self, procedure: str | int | None = None) -> Network:
        """What it computes, as `anedump --layers` finds it."""
        network: Network = call("layers", self._handle, _convert.procedure(procedure),
                                read=read_network)
        return network

    def check(self, loader: str | None = None) -> list[Finding]:
        """What would hang the engine, corrupt data or make that Linux loader refuse it."""
        return call_for_list("check_for", self._handle, _convert.optional(loader, "loader"),
                             of=_library.Finding, read=Finding._read)

    def cost(self, chip: str | None = None) -> Cost:
        """An estimate, for a chip such as "m1" or else for the generation's usual one."""
        cost: Cost = call("cost", self._handle, _library.WHOLE_PROGRAM,
                          _convert.optional(chip, "chip"), read=Cost._read)
        return cost

    def text(self, form: str = "listing") -> str:
        """What anedump prints with the option of that name, such as "asm", "layers" or "html"."""
        return call_for_text("text", self._handle, _convert.choice(form, _library.FORMS, "form"))

    def set(self, name: str, value: Value) -> None:
        """Sets a field in every task."""
        call("set", self._handle, _library.WHOLE_PROGRAM, _convert.string(name, "the name"),
             _convert.spelled(value, "the value"))

    def patch(self, text: str, name: Path = "<patch>") -> None:
        """Applies a patch as one edit. `name` heads messages, and paths start beside it."""
        call("patch", self._handle, _convert.path(name), _convert.string(text, "the patch"))

    @property
    def raw_weights(self) -> bytes:
        """The weights as the cores fetch them. Only a bare stream can be given them so."""
        return call_for_bytes("raw_weights", self._handle)

    @raw_weights.setter
    def raw_weights(self, data: Bytes) -> None:
        view = _convert.raw(data, "the weights must be bytes")
        call("set_raw_weights", self._handle, view.ctypes.data, view.size)

    def run(self, inputs: Inputs = None, device: Device | str | None = None, *,
            outputs: Outputs = None, procedure: str | int | None = None, repeat: int = 1,
            force: bool = False, raw: bool = False) -> dict[str, NDArray[Any]]:
        """Runs it on the simulator or a device, and gives its outputs by their names.

        `inputs` maps ports' names or slots to arrays, numbers or raw bytes; a lone input needs no
        mapping. `outputs` chooses other buffers to give back, and `raw` gives them as bytes with
        their padding. The rest is as for anerun.
        """
        if isinstance(device, str):
            with Device(device, database=self.database) as opened:
                return run(self, inputs, opened, outputs, procedure, repeat, force, raw)
        if device is not None and (_convert.instance(device, Device, "device").database
                                   is not self.database):
            raise Error("the device and the program have different databases; open the device "
                        "with database=program.database")
        return run(self, inputs, device, outputs, procedure, repeat, force, raw)

    def to_bytes(self, to: str | None = None) -> bytes:
        """As "hwx", "ane" or "td", or else in the container that it came in."""
        return call_for_bytes("bytes", self._handle, _convert.choice(to, _library.CONTAINERS, "to"))

    def __bytes__(self) -> bytes:
        return self.to_bytes()

    def save(self, path: Path, to: str | None = None, *, loader: str | None = None) -> None:
        """Writes it whole or not at all. `to` and `loader` are as for aneasm.

        Without them the path's ending chooses, or else it stays in its container. Of the files
        that have been read, only this program's own may be replaced.
        """
        container = _convert.choice(to, _library.CONTAINERS | {"sections": -1}, "to")
        if _convert.path(path).lower().endswith(b".onnx"):
            raise Error("save() writes programs; for a model, use onnx.save() on to_onnx()")
        if to != "sections" and loader is None:
            call("write_file", self._handle, container, _convert.path(path))
        elif to in (None, "sections"):
            call("write_sections" if to else "write_for", self._handle,
                 _convert.optional(loader, "loader"), _convert.path(path))
        else:
            raise Error(f"a loader chooses the container itself, so leave out to={to!r}")

    def copy(self, *, procedure: str | int | None = None,
             database: Database | None = None) -> "Program":
        """A copy with its edits so far; or of one procedure, or as another database reads it."""
        database = chosen(self.database if database is None else database)
        return Program(create("program", database._handle, "copy_to", self._handle,
                              _convert.procedure(procedure)), self.name, database)

    def __copy__(self) -> "Program":
        return self.copy()

    def __deepcopy__(self, _: object) -> "Program":
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        # The bytes of a bare stream say neither where its first task ends nor what its weights are.
        content = self.text("asm") if self.container == "td" else bytes(self)
        return _restore, (content, self.name, self.generation, self.database)

    def close(self) -> None:
        """Frees its memory at once. Otherwise the first call after its last use does."""
        self._handle.close()

    def __enter__(self) -> "Program":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        def listed(ports: list[Port]) -> str:
            return ", ".join(f"{repr(p.name)[1:-1]} {p.type} {shape_text(p.shape)}" for p in ports)

        try:
            count = len(self.tasks)
            return (f"<Program {self.name!r}: {self.generation}, {count} task{'s' * (count != 1)}, "
                    f"({listed(self.inputs)}) -> ({listed(self.outputs)})>")
        except Error as error:
            return f"<Program {self.name!r}: {error}>"

    def _repr_html_(self) -> str | None:
        """The page of anedump --html, in a frame that keeps it and the notebook apart."""
        if self._handle.is_closed or len(self.tasks) > MOST_PICTURED_TASKS:
            return None
        # Without a base of its own, the page's links would lead to the notebook.
        page = '<base href="about:srcdoc">' + self.text("html")
        return (f'<iframe sandbox="allow-scripts" title="{html.escape(ascii(self.name))}" '
                'style="width: 100%; height: 640px; border: 0; resize: vertical" '
                f'srcdoc="{html.escape(page)}"></iframe>')


def load(source: Path | Bytes, gen: str | None = None, *, first_size: int | None = None,
         database: Database | None = None) -> Program:
    """Reads any file that the commands take, or the bytes of any but assembler text.

    `gen` and `first_size` are as --gen and --first-size, and are detected unless they are given.
    """
    database = chosen(database)
    options = (_convert.optional(gen, "gen"),
               0 if first_size is None else _convert.whole(first_size, "first_size"))
    if isinstance(source, (str, os.PathLike)):
        path = _convert.path(source)
        return Program(create("program", database._handle, "open", path, None, 0, *options),
                       os.fsdecode(path), database)
    view = _convert.raw(source, "load() takes a path or bytes")
    return Program(create("program", database._handle, "read_stream", view.ctypes.data, view.size,
                          *options), "<memory>", database)


def assemble(text: str, gen: str | None = None, *, arrays: Mapping[str, ArrayLike] | None = None,
             name: Path = "<text>", database: Database | None = None) -> Program:
    """Assembles layers and tasks. `gen` overrules the text's target.

    Where the text names a file of numbers, an entry of `arrays` comes first. `name` heads the
    messages, and relative paths start beside it.
    """
    database, path = chosen(database), _convert.path(name)
    if not isinstance(arrays, Mapping | None):
        raise Error(f"arrays must map names to arrays, and is a {type(arrays).__name__}")
    tensors = _convert.tensors([(_convert.string(key, "an array's name"), array)
                                for key, array in (arrays or {}).items()])
    return Program(create("program", database._handle, "assemble_with", path,
                          _convert.string(text, "the text"), _convert.optional(gen, "gen"),
                          tensors, len(tensors)), os.fsdecode(path), database)


def _restore(content: str | bytes, name: str, gen: str, database: Database) -> Program:
    program = (assemble(content, database=database) if isinstance(content, str) else
               load(content, gen, database=database))
    program.name = name
    return program


Globs = str | Iterable[str] | None


def _comparison(old: Program, new: Program, only: Globs, ignore: Globs) -> list[Any]:
    def joined(globs: Globs) -> bytes | None:
        if isinstance(globs, str) or not isinstance(globs, Iterable):
            return _convert.optional(globs, "a glob")
        return b",".join(_convert.string(glob, "a glob") for glob in globs) or None

    return [_convert.instance(old, Program, "old")._handle,
            _convert.instance(new, Program, "new")._handle, joined(only), joined(ignore)]


def diff(old: Program, new: Program, *, only: Globs = None, ignore: Globs = None) -> list[Change]:
    """What differs. `only` and `ignore` are as for anediff --field and --ignore."""
    return call_for_list("diff", *_comparison(old, new, only, ignore), of=_library.Change,
                         read=Change._read)


def diff_text(old: Program, new: Program, form: str = "listing", *, only: Globs = None,
              ignore: Globs = None) -> str:
    """What anediff prints: a "listing", "json", or a "patch" that turns `old` into `new`."""
    forms = {"listing": "listing", "json": "json", "patch": "asm"}
    return call_for_text("diff_text", *_comparison(old, new, only, ignore),
                         _library.FORMS[_convert.choice(form, forms, "form")])
