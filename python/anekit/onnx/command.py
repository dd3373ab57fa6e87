"""aneonnx: an ONNX model to a program, or a program to an ONNX model."""

from __future__ import annotations

import argparse
import os
import re
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from .. import Database, Error, Remark, __version__, load
from . import need_onnx, to_onnx

CONTAINERS = ".hwx", ".ane", ".anec", ".td"

DESCRIPTION = """\
Turns an ONNX model of fixed shapes into a program for Apple's Neural Engine,
or a program into an ONNX model. The direction follows from what IN holds."""

EXAMPLES = """\
examples:
  aneonnx model.onnx -o model.hwx --gen h16
      A program for the M4
  aneonnx model.onnx -o model.txt --shape image=1,3,224,224
      Its layers, to read, edit and give to aneasm
  aneonnx model.hwx -o model.onnx
      A model, to open in Netron or to run in onnxruntime

Exit status: 0 if OUT was written, 2 if not; an existing file then stays as it
was."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Error(f"{message}; see 'aneonnx --help'")


class Once(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, options: argparse.Namespace, value: Any,
                 spelling: str | None = None) -> None:
        if getattr(options, self.dest) is not None:
            parser.error(f"{spelling} is given twice")
        setattr(options, self.dest, value)


def named_shape(text: str) -> tuple[str, list[int]]:
    if not (parts := re.fullmatch(r"(.+)=\[?(\d+(?: *[,x] *\d+)*)\]?", text)):
        raise argparse.ArgumentTypeError(f"expected NAME=1,3,224,224 or the like, not '{text}'")
    return parts[1], [int(extent) for extent in re.findall(r"\d+", parts[2])]


def size(text: str) -> int:
    return int(text, 0)


def weights_file(text: str) -> str:
    if not text.startswith("weights="):
        raise argparse.ArgumentTypeError(f"expected weights=FILE, not '{text}'")
    return text.removeprefix("weights=")


def read_options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser("aneonnx", "%(prog)s [OPTION]... IN -o OUT", DESCRIPTION, EXAMPLES,
                    formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False)
    add = parser.add_argument
    add("input", metavar="IN", help="a model, or any program that anedump reads; - is standard "
        "input")
    add("-o", "--output", metavar="OUT", action=Once, required=True,
        help="written whole or not at all; - is standard output, and a name that ends in .txt "
        "gets the layers as text")
    add("--gen", action=Once, help="the generation (or chip) to make the program for, by default "
        "h13; or that of the program IN, whatever it says")
    add("--shape", metavar="NAME=N,C,H,W", type=named_shape, action="append", default=[],
        help="fix the shape of a model's dynamic input; repeatable")
    add("--procedure", metavar="NAME", action=Once, help="a program's procedure, if not the first")
    add("-i", dest="weights", metavar="weights=FILE", type=weights_file, action=Once,
        help="the weights of a bare stream that was saved without them")
    add("--first-size", metavar="BYTES", type=size, action=Once,
        help="the size of a bare stream's first task, up to H13")
    add("--regdb", metavar="PATH", action="append", default=[], help="lay this YAML file or folder "
        "over the database; repeatable, and applied after those in ANE_REGDB")
    add("--version", action="version", version=f"aneonnx (anekit) {__version__}",
        help="show the version")
    options = parser.parse_args(arguments)
    if len(dict(options.shape)) < len(options.shape):
        parser.error("--shape is given twice for one input")
    return options


def convert_model(data: bytes, options: argparse.Namespace, database: Database) -> None:
    from .source import Source, read_model
    model, name = read_model(data, options.input, database)
    if options.output.lower().endswith(".onnx"):
        raise Error(f"{name} is an ONNX model already; end OUT in .txt, {', '.join(CONTAINERS)}")
    if options.procedure or options.weights or options.first_size:
        raise Error(f"--procedure, -i and --first-size are for programs, and {name} is a model")
    source = Source(model, name, options.gen, dict(options.shape), database)
    if options.output.lower().endswith(".txt"):
        database.write_file(options.output, str(source).encode())
    else:
        source.assemble().save(options.output)


def convert_program(data: bytes, options: argparse.Namespace, database: Database) -> None:
    is_file = options.input != "-" and os.path.isfile(options.input)  # a pipe is empty by now
    program = load(options.input if is_file else data, options.gen, first_size=options.first_size,
                   database=database)
    if options.output.lower().endswith(CONTAINERS) or options.shape:
        raise Error(f"{options.input} is a program, so it takes no --shape, and becomes an .onnx "
                    "or a .txt file; aneasm converts programs")
    if options.weights:
        program.raw_weights = database.read_file(options.weights)
    if options.output.lower().endswith(".txt"):
        program.layers(options.procedure).require_complete()
        result = program.copy(procedure=options.procedure).text("layers").encode()
    else:
        result = to_onnx(program, options.procedure).SerializeToString()
    database.write_file(options.output, result)


def convert(options: argparse.Namespace) -> None:
    if options.output == "-" and sys.stdout.isatty():
        raise Error("standard output is a terminal; redirect it, or name a file with -o")
    need_onnx()
    from .source import parse_model
    database = Database(options.regdb)
    data = database.read_file(options.input)
    is_model = options.input.lower().endswith(".onnx") or parse_model(data) is not None
    (convert_model if is_model else convert_program)(data, options, database)


def report(messages: str, kind: str) -> None:
    for line in messages.splitlines():
        has_head = line.startswith(" ") or re.search(r": (error|remark): ", line)
        print(re.sub("^anekit: ", "aneonnx: ", line) if has_head else f"aneonnx: {kind}: {line}",
              file=sys.stderr)


def show_remark(message: Any, *_: object, **__: object) -> None:
    report(message.args[0] if isinstance(message, Remark) else str(message), "remark")


def main(arguments: Sequence[str] | None = None) -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    warnings.simplefilter("always", Remark)
    warnings.showwarning = show_remark
    try:
        convert(read_options(arguments))
    except (Error, MemoryError) as error:
        report(error.args[0] if isinstance(error, Error) else "out of memory", "error")
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


if __name__ == "__main__":
    sys.exit(main())
