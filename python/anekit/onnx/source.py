"""From a model's file to assembler text, and on to a program."""

from __future__ import annotations

import contextlib
import functools
import itertools
import numbers
import os
import pathlib
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence

import onnx
from google.protobuf.message import DecodeError

from .. import _convert
from .._calls import warn
from ..database import Database
from ..errors import Error
from ..program import Program, assemble
from .graph import Graph
from .text import write_text

DEFAULT_TARGET = "h13"


def parse_model(data: bytes) -> onnx.ModelProto | None:
    """Some versions of protobuf stop at damage with only a warning."""
    model = onnx.ModelProto()
    with contextlib.suppress(DecodeError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if model.ParseFromString(data) == len(data) and model.HasField("graph"):
            return model
    return None


def load_external_data(model: onnx.ModelProto, path: str, database: Database) -> None:
    """It goes through the database's record of files, so that no output replaces one of these."""
    read = functools.cache(database.read_file)
    attributes = (a.t for node in model.graph.node for a in node.attribute if a.HasField("t"))
    for tensor in itertools.chain(model.graph.initializer, attributes):
        if tensor.data_location != onnx.TensorProto.EXTERNAL:
            continue
        entries = {entry.key: str(entry.value) for entry in tensor.external_data}
        place = pathlib.PurePath(entries.get("location", ""))
        offset, length = entries.get("offset", "0"), entries.get("length")
        if place.is_absolute() or ".." in place.parts or not place.parts \
                or not all(text.isdecimal() for text in (offset, length or "0")):
            raise Error(f"{path}: error: the data of '{tensor.name}' must be a range of a file in "
                        f"the model's folder, not {entries}")
        data = read(pathlib.Path(path).parent / place)
        end = int(offset) + int(length) if length else len(data)
        if end > len(data):
            raise Error(f"{path}: error: '{tensor.name}' lies beyond the end of {place}")
        tensor.raw_data, tensor.data_location = data[int(offset):end], onnx.TensorProto.DEFAULT


def read_model(data: bytes, path: str | None, database: Database) -> tuple[onnx.ModelProto, str]:
    name = path or "<memory>"
    model = parse_model(data)
    if model is None:
        raise Error(f"{name}: error: this is no ONNX model, or it is cut short or damaged")
    if path:
        load_external_data(model, path, database)
    return model, name


def open_model(source: onnx.ModelProto | _convert.Path | _convert.Bytes,
               database: Database) -> tuple[onnx.ModelProto, str]:
    """The model, and its name for messages."""
    if isinstance(source, onnx.ModelProto):
        return source, "<model>"
    if isinstance(source, (str, os.PathLike)):
        return read_model(database.read_file(source), os.fsdecode(source), database)
    data = _convert.raw(source, "from_onnx() takes a model, a path or bytes")
    return read_model(data.tobytes(), None, database)


def names_in(graph: onnx.GraphProto) -> Iterator[str | bytes]:
    """Protobuf gives bytes where it cannot decode."""
    yield from (info.name for info in (*graph.input, *graph.output))
    for node in graph.node:
        yield from (*node.output, *(attribute.name for attribute in node.attribute))


class Source:
    """A model as assembler text. Making one raises an error that lists all that is in the way."""

    def __init__(self, model: onnx.ModelProto, name: str, gen: str | None,
                 shapes: Mapping[str, Sequence[int]], database: Database) -> None:
        if not isinstance(shapes, Mapping) or not all(
                isinstance(shape, Sequence) and all(isinstance(n, numbers.Integral) for n in shape)
                for shape in shapes.values()):
            raise Error("shapes must map the names of inputs to sequences of whole numbers")
        self.name, self.database = name, database
        self.gen = DEFAULT_TARGET if gen is None else gen
        database.registers(self.gen)  # refuses one that is not known
        if not all(isinstance(text, str) for text in names_in(model.graph)):
            raise Error(f"{name}: error: a name in the model is not UTF-8")
        graph = Graph(model, shapes)
        self.lines = write_text(graph, self.gen)
        if graph.problems:
            raise Error("\n".join(f"{name}: error: {printable(problem)}"
                                  for problem in dict.fromkeys(graph.problems)))
        if graph.remarks:
            warn("\n".join(f"{name}: remark: {printable(remark)}" for remark in graph.remarks))

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line, _ in self.lines)

    def assemble(self) -> Program:
        """The user has not seen the text, so a message about a line names its node instead."""
        def node_of(place: re.Match[str]) -> str:
            origin = self.lines[int(place[1]) - 1][1]
            return f"{self.name}: {place[2]}: " + f"{printable(origin)}: " * bool(origin)

        try:
            return assemble(str(self), name=self.name, database=self.database)
        except Error as error:
            messages = (line for line in error.args[0].splitlines() if not line.startswith(" "))
            head = re.compile(rf"^{re.escape(self.name)}:(\d+)[:\d]*: (\w+): ")
            raise Error("\n".join(head.sub(node_of, line) for line in messages)) from None


def printable(text: str) -> str:
    """A model's names must not move a terminal's cursor, or start a line of their own."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
