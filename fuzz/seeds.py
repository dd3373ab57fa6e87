"""First inputs and dictionaries for the targets, made from the samples, the database and the tests.

The tests are run with a spy on them, and each file that they write or read is a candidate.
"""

import collections
import contextlib
import hashlib
import io
import os
import pathlib
import re
import struct
import sys
import tempfile
import unittest
from unittest import mock

ROOT = pathlib.Path(__file__).resolve().parent.parent
os.environ["ANE_SHARED"] = os.devnull  # seeds, and so regression inputs, are our own
sys.path.insert(0, str(ROOT / "tests"))

import proxy  # noqa: E402
import support  # noqa: E402

MAX_SEEDS = 600
MAX_SIZE = 1 << 16


def is_text(data):
    return b"\0" not in data


def is_container(data):
    if len(data) < 0x800:
        return False
    magic, = struct.unpack_from("<I", data)
    return magic == 0xbeefface or len(data) - magic in (0x800, 0x1000)


def is_stream(data):
    return not (is_text(data) or is_container(data) or is_npy(data))


def is_npy(data):
    return data.startswith(b"\x93NUMPY")


def without_padding(macho):
    """Most of a small image is the zeros that fill its pages."""
    count, size = struct.unpack_from("<2I", macho, 16)
    small, at = bytearray(macho[:32 + size]), 32

    def move(layout, field, size):
        offset, = struct.unpack_from(layout, macho, field)
        struct.pack_into(layout, small, field, len(small))
        small.extend(macho[offset:offset + size])

    for _ in range(count):
        kind, size, *words = struct.unpack_from("<6I", macho, at)
        if kind == 0x19:  # a segment; its sections are found by address, and lose their offsets
            offset, whole = struct.unpack_from("<2Q", macho, at + 40)
            kept = min(whole, len(macho[offset:offset + whole].rstrip(b"\0")) + 64)
            move("<Q", at + 40, kept)
            struct.pack_into("<Q", small, at + 48, kept)
            for section in range(at + 72, at + size, 80):
                struct.pack_into("<I", small, section + 48, 0)
        elif kind == 2:  # the symbols, and their names
            move("<I", at + 8, 16 * words[1])
            move("<I", at + 16, words[3])
        elif kind == 0x80000034:  # chained fixups
            move("<I", at + 8, words[1])
        at += size
    return bytes(small)


def as_firmware(data):
    if data.startswith(b"\xcf\xfa\xed\xfe"):
        with contextlib.suppress(struct.error):  # a damaged one stays as it is
            return [without_padding(data)]
        return [data]
    return [data] if data[:4] in (b"\xca\xfe\xba\xbe", b"\x7fELF") else []


def where(test, prefixes=(b"",)):
    """Keeps the candidates that pass, after each of the prefixes that choose a target's options."""
    return lambda data: [prefix + data for prefix in prefixes] if test(data) else []


def as_source(data):
    if not is_text(data):
        return []
    if b".target" not in data:
        return [b"\1" + data, b"\2" + data]
    data = re.sub(rb'\.include "(\w+\.inc)"', inline, data)
    data = re.sub(rb'\.include "(\w+\.inc)"', inline, data)
    return [bytes([3 * (len(data) % 3)]) + re.sub(rb"(?m)^ *#.*\n", b"", data)]


def inline(match):
    path = ROOT / "dumps" / match[1].decode()
    return path.read_bytes() if path.exists() else b'.include "self"'


def as_database(data):
    """An overlay, and the same with a catalogue; a shipped file only with one, as it is large."""
    if not is_text(data) or b": " not in data:
        return []
    catalogue = b"".join((ROOT / "regdb" / name).read_bytes() + b"---\n"
                         for name in ("sources.yaml", "generations.yaml", "common.yaml"))
    small = b"generations: {h13: {framing: linked}, h16: {framing: sized}}\n---\n"
    return [catalogue + data] if len(data) > 4096 else [data, small + data]


def frames():
    """Bare frames, and then steps for fuzz/line.c, at the start of a session and all along it."""
    replies = [proxy.reply(kind, 1, 2, 3) for kind in range(5)]
    noise = b"text\r\n" + proxy.event(b"data") + proxy.reply(proxy.BOOT)
    steps = [(0, 0, noise), (1, 0, replies[1]), (2, 20, b""), (3, 0, b""), (4, 4, b"\xfd"),
             (4, 16, b"\1"), (4, 24, b"\0"), (4, 24, b"\xff" * 8), (4, 0x68, b"\x10"),
             (5, 3, b"\4" + bytes(8))]
    return [*replies, proxy.request(1, 0x104), noise + replies[1]] + [
        struct.pack("<HBHB", spared, action, offset, len(data)) + data
        for spared in (*range(8), *range(8, 1200, 61)) for action, offset, data in steps]


def task_traces():
    def trace(ntasks):
        records = [(1, 0), (2, 0), *((3, 0x10000 + i) for i in range(0, ntasks, 3)), (4, 1)]
        return (struct.pack("<B4s5I8x", ntasks - 1, b"ATD1", 16, 64, len(records), 0, 1)
                + b"".join(struct.pack("<QIHH", 1000 * (i + 1), word, kind, 1)
                           for i, (kind, word) in enumerate(records)))
    return [trace(1), trace(22), trace(40)]


def trees():
    return [proxy.tree(), proxy.node("root", {"#address-cells": 2, "#size-cells": 1},
                                     proxy.node("leaf", {"reg": [1, 2, 3]}))]


def folders():
    """The files of loaders' folders, in the order of fuzz/targets/folder.c."""
    from test_loaders import H14
    names = """generic.bin operation.bin procedure.bin text-properties.bin kernel.bin
        descriptor.bin ports.json bundle.json program-0.anec model.hwx""".split()
    h16 = (ROOT / "dumps/conv-h16.txt").read_text().replace('"h16', f'"{ROOT}/dumps/h16')
    seeds = []
    for source, loader in (H14, []), (H14, ["--loader=vane"]), (h16, []):
        with tempfile.TemporaryDirectory() as name:
            support.output_of(support.BIN / "aneasm", "-", "--to=sections", *loader, "-o", name,
                              input=source)
            files = {path.name: path.read_bytes() for path in pathlib.Path(name).iterdir()}
        seeds.append(b"\n--\n".join(files.get(name, b"") for name in names))
    return seeds


# For each target: the tests to spy on, further files, what makes seeds of a candidate, the
# sources whose strings go into its dictionary, and what gives more seeds. So does fuzz/seeds/NAME.
Target = collections.namedtuple("Target", "tests files make words more", defaults=[list])
PROGRAM_TESTS = "containers round_trip listing editing check tables"
PROGRAMS = "build/dumps/*.hwx"
TARGETS = {
    "container": Target(PROGRAM_TESTS, PROGRAMS, where(is_container), "lib/container/hwx/*"),
    "stream": Target(PROGRAM_TESTS + " sim", "", where(is_stream, [b"\0\0"]), ""),
    "round_trip": Target(PROGRAM_TESTS, PROGRAMS,
                         where(lambda data: is_container(data) or is_stream(data)),
                         "lib/container/hwx/*"),
    "hex": Target("hex", "", where(lambda data: not is_stream(data)), "lib/hexdump/*"),
    "record": Target("record", "", where(lambda data: b"task_descriptors" in data),
                     "lib/container/record*"),
    "assembler": Target("source editing patch round_trip layer_text joining", "dumps/*.txt",
                        as_source, "lib/text/parse/*"),
    "database": Target("overlays", "regdb/chips.yaml regdb/tasks/h1[13].yaml", as_database,
                       "lib/regdb/**/*.c"),
    "npy": Target("run weights", "", where(is_npy), "lib/base/npy.c"),
    "trace": Target("trace trace_linux", "dumps/*.log", where(is_text), "lib/trace/*"),
    "folder": Target("", "", None, "lib/edit/loader_*", folders),
    "shell": Target("", "", where(is_text), "tools/ane-shell/**/*.c"),
    "snapshot": Target("", "", where(is_text), "lib/device/snapshot*.c"),
    "journal": Target("", "", where(is_text), "lib/experiment/journal.c"),
    "stand_in": Target("stand_ins", "", where(is_container), "lib/emulator/drm/hwx.c"),
    "task_trace": Target("", "", None, "", task_traces),
    "proxy": Target("", "", None, "", frames),
    "adt": Target("", "", None, "lib/device/m1n1/adt.c", trees),
    "image4": Target("firmware_inputs", "build/firmware/v1.im4p",
                     where(lambda data: b"IM4P" in data[:32]),
                     "disasm/load/img4.c disasm/load/unpack.c"),
    "macho": Target("firmware_inputs", "build/firmware/v1*", as_firmware,
                    "disasm/load/*.c disasm/image/*.c"),
    "firmware": Target("firmware_inputs", "build/firmware/v1*", as_firmware, "disasm/*/*.c"),
    "names": Target("", "", where(is_text), "disasm/load/names.c"),
}


def matches(patterns):
    return sorted(path for pattern in patterns.split() for path in ROOT.glob(pattern))


def spy_on(module, folder):
    """Saves in `folder` what the tests of a module write, read and pipe to the commands."""
    def keep(data):
        data = data.encode() if isinstance(data, str) else data
        if data and len(data) <= MAX_SIZE:
            (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)

    run_tool = support.Case.run_tool

    def spy(case, *args, **options):
        keep(options.get("stdin"))
        for arg in args:
            path = case.dir / str(arg).rpartition("=")[2]
            if os.path.isfile(path) and path.stat().st_size <= MAX_SIZE:
                keep(path.read_bytes())
        result = run_tool(case, *args, **options)
        keep(result.stdout if "--asm" in args or "--patch" in args else None)
        for path in case.dir.glob("*.npy"):
            keep(path.read_bytes())
        return result

    folder.mkdir(parents=True)
    with mock.patch.object(support.Case, "run_tool", spy):
        suite = unittest.defaultTestLoader.loadTestsFromName("test_" + module)
        unittest.TextTestRunner(stream=io.StringIO()).run(suite)


def write_seeds(name, folder, cache):
    target = TARGETS[name]
    paths = matches(f"{target.files} fuzz/seeds/{name}/*")
    for module in target.tests.split():
        if not (cache / module).exists():
            print(f"  SEEDS   test_{module}", flush=True)
            spy_on(module, cache / module)
        paths += (cache / module).iterdir()
    seeds = [seed for path in sorted(paths, key=lambda path: (cache in path.parents, path.name))
             for seed in target.make(path.read_bytes())]
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds[:MAX_SEEDS] + target.more():
        (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def write_dictionary(name, path):
    words = {word for source in matches(TARGETS[name].words)
             for word in re.findall(r'"([^"\\%\s]{2,30})"', source.read_text())
             if word.isascii() and not word.endswith(".h")}
    words |= {"0x7fffffff", "0xffffffff", "9223372036854775807", "65536", "-1",
              r"\xff\xff\xff\xff", r"\xff\xff\xff\x7f", r"\x00\x00\x00\x00", r"\xff" * 8}
    path.write_text("".join(f'"{word}"\n' for word in sorted(words)))
