"""The register database, with the user's overlays."""

import ctypes
import itertools
import os
from collections.abc import Iterable
from typing import Any

from . import _convert, _library
from ._calls import Handle, call, call_for_bytes, call_for_list, call_for_text, peek
from ._convert import Bytes, Path, Value
from .errors import Error
from .records import Field

_default: list["Database"] = []


class Database:
    """The package's own database, then the overlays in ANE_REGDB, then these files and folders.

    It is read once. Make another to see what has since changed in an overlay.
    """

    def __init__(self, overlays: Path | Iterable[Path] = ()) -> None:
        given = overlays if isinstance(overlays, Iterable) else [overlays]
        self._open([*filter(None, os.environ.get("ANE_REGDB", "").split(":")),
                    *([given] if isinstance(given, (str, bytes)) else given)])

    def _open(self, overlays: list[Path]) -> None:
        paths = [_convert.path(overlay) for overlay in overlays]
        kit = _library.function("new")()
        if not kit:
            raise Error("out of memory")
        handle = Handle("database", kit)
        call("use_database", handle, os.fsencode(_library.FOLDER / "regdb"),
             (ctypes.c_char_p * (len(paths) + 1))(*paths))
        self.overlays = tuple(os.path.abspath(os.fsdecode(path)) for path in paths)
        self._handle = handle

    @staticmethod
    def default() -> "Database":
        """The one that is used where none is given. It is opened on first use."""
        if not _default:
            _default.append(Database())
        return _default[0]

    def generations(self) -> list[str]:
        names = (peek("generation_name", self._handle, index) for index in itertools.count())
        return [_convert.name_of(name) for name in itertools.takewhile(bool, names)]

    def registers(self, gen: str, glob: str | None = None) -> list[Field]:
        """A generation's fields at their reset values. `glob` is as for anedump --field."""
        return call_for_list("registers", self._handle, _convert.string(gen, "gen"),
                             _convert.optional(glob, "glob"), of=_library.Field, read=Field._read)

    def lookup(self, name: str | int, value: Value | None = None, gen: str | None = None, *,
               form: str = "listing") -> str:
        """What `anereg lookup` prints for a name or an address, as a "listing" or as "json"."""
        forms = {key: _library.FORMS[key] for key in ("listing", "json")}
        return call_for_text("lookup", self._handle, _convert.optional(gen, "gen"),
                             _convert.spelled(name, "the name"),
                             None if value is None else _convert.spelled(value, "the value"),
                             _convert.choice(form, forms, "form"))

    def read_file(self, path: Path) -> bytes:
        """Any file, which `save` and `write_file` then refuse to overwrite."""
        return call_for_bytes("read_data", self._handle, _convert.path(path))

    def write_file(self, path: Path, data: Bytes) -> None:
        """Writes any file whole or not at all, under the rules of `Program.save`."""
        view = _convert.raw(data, "the data must be bytes")
        call("write_data", self._handle, _convert.path(path), view.ctypes.data, view.size)

    def __repr__(self) -> str:
        return f"Database({list(self.overlays) or ''})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.overlays,)


def _reopen(overlays: tuple[str, ...]) -> Database:
    if not overlays and not Database.default().overlays:
        return Database.default()
    database = Database.__new__(Database)
    database._open(list(overlays))
    return database


def chosen(database: Database | None) -> Database:
    return _convert.instance(Database.default() if database is None else database, Database,
                             "database")


def registers(gen: str, glob: str | None = None) -> list[Field]:
    """`Database.registers` of the default database."""
    return Database.default().registers(gen, glob)


def lookup(name: str | int, value: Value | None = None, gen: str | None = None, *,
           form: str = "listing") -> str:
    """`Database.lookup` of the default database."""
    return Database.default().lookup(name, value, gen, form=form)
