"""Makes the benchmark's programs: the tasks of our samples, with sizes and places drawn anew."""

import json
import pathlib
import random
import struct
import subprocess
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parent.parent / "tests"))
import programs  # noqa: E402

SAMPLES = ["add", "conv", "relu", "table", "chain"]
TASK_BYTES = 0x300


def templates(build):
    for name in SAMPLES:
        text = subprocess.check_output([build / "bin/anedump", "--json",
                                        build / f"dumps/{name}.hwx"])
        for task in json.loads(text)["tasks"]:
            yield task["header"][:10], dict(task["writes"])


def vary(registers, rng):
    """No two tasks share their shapes, strides, addresses and scales, so no cache can help."""
    width, height = rng.randint(1, 224), rng.randint(1, 224)
    cin, cout = rng.randint(1, 1024), rng.randint(1, 1024)
    row = programs.up(2 * width, 64)
    source, result = (rng.randrange(1 << 18) * 64 for _ in "sr")
    varied = {
        0x0: height << 16 | width, 0x14: height << 16 | width, 0xc: cin, 0x10: cout,
        0x28: rng.randint(1, height),
        0x13808: source, 0x1380c: row, 0x13810: row * height, 0x13814: row * height * cin,
        0x17804: result, 0x17808: row, 0x1780c: row * height, 0x17810: row * height * cout,
    }
    for address in range(0x4808, 0x4848, 4):
        if registers.get(address) and address != 0x4830:
            varied[address] = rng.randrange(1, 1 << 14) * 16
    if registers.get(0x1f808):
        size = rng.randint(3, 1024) * 64
        for core in range(1 << rng.randint(0, 4)):
            varied.update({0x1f808 + 4 * core: 0x81, 0x1f848 + 4 * core: size * core,
                           0x1f888 + 4 * core: size})
    if rng.random() < 0.25:
        varied[0xc810 if registers.get(0xc810) else 0x8808] = rng.randrange(0x2000, 0x4800)
    return {**registers, **varied}


def write_stream(path, build, count, seed):
    rng, kinds = random.Random(seed), list(templates(build))
    with open(path, "wb") as file:
        for index in range(count):
            header, registers = rng.choice(kinds)
            task = programs.linked_task(list(header), programs.H13_BLOCKS, vary(registers, rng))
            words, last = task.header + task.body, index == count - 1
            words[0] = index & 0xffff | (index > 0) << 24 | last << 25
            words[1] = 0 if last else len(words) - 1 << 16
            words[2] = rng.randrange(1 << 16)
            words[6] &= ~(1 << 24)
            words[7] = 0 if last else (index + 1) * TASK_BYTES
            words[8] = words[8] & ~(1 << 23) | (not last) << 23
            file.write(programs.pad(programs.pack(words), 4 if last else TASK_BYTES))


def write_changed(path, original):
    """The same, but for one word in the middle task: its number of input channels."""
    data = bytearray(original.read_bytes())
    at = len(data) // TASK_BYTES // 2 * TASK_BYTES + 4 * (10 + 1 + 62 + 1 + 3)
    struct.pack_into("<I", data, at, struct.unpack_from("<I", data, at)[0] + 1)
    path.write_bytes(data)


class Hole:
    """Stands in for weights that are all zero, so that they take up neither memory nor disk."""

    def __init__(self, size):
        self.size = size

    def __len__(self):
        return self.size

    def __radd__(self, before):
        return before


def write_heavy(path, weight_bytes):
    procedures = {"main": ([programs.h13_task()] * 2, programs.ADD_PORTS)}
    with open(path, "wb") as file:
        file.truncate(file.write(programs.hwx(procedures, weights=Hole(weight_bytes)))
                      + weight_bytes)
