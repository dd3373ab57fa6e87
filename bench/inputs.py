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


def write_resnet50(path: pathlib.Path) -> None:
    """With random weights in files of float32, as a framework saves them."""
    import numpy as np

    rng, lines = np.random.default_rng(1), [".input x fp16 [1,3,224,224]"]

    def conv(result: str, x: str, inputs: int, outputs: int, size: int, options: str = "") -> None:
        stem = f"{path.stem}-{len(lines)}"
        kernel = rng.standard_normal((outputs, inputs, size, size), np.float32)
        np.save(path.with_name(f"{stem}k.npy"), kernel / (size * inputs ** 0.5))
        np.save(path.with_name(f"{stem}b.npy"), rng.standard_normal(outputs, np.float32))
        lines.append(f'layer {result} = conv {x} kernel="{stem}k.npy" bias="{stem}b.npy" '
                     f"pad={size // 2} {options}")

    conv("t", "x", 3, 64, 7, "stride=2 act=relu")
    lines.append("layer t = max_pool t size=3 stride=2 pad=1")
    channels = 64
    for width, blocks in (64, 3), (128, 4), (256, 6), (512, 3):
        for block in range(blocks):
            stride = f"stride={2 if width > 64 and not block else 1}"
            conv("a", "t", channels, width, 1, "act=relu")
            conv("a", "a", width, width, 3, f"{stride} act=relu")
            conv("a", "a", width, 4 * width, 1)
            if not block:
                conv("t", "t", channels, 4 * width, 1, stride)
            lines.append("layer t = add t a act=relu")
            channels = 4 * width
    lines.append("layer t = mean t axis=hw")
    conv("y", "t", channels, 1000, 1)
    path.write_text("\n".join([*lines, ".output y\n"]))


def write_layers(path: pathlib.Path, count: int, keeps: bool) -> None:
    """If it `keeps` them, the results of the first half are all read again in the second."""
    kinds = ["conv {} kernel=[8,8,1,1]{{ repeat 64 0.125 }} act=relu", "add {} x", "gelu {}",
             "max_pool {} size=3 pad=1"]
    lines = [".target h13", ".input x fp16 [1,8,16,16]", "layer t0 = copy x"]
    for i in range(1, count):
        again = keeps and i > count // 2
        operation = f"mul {{}} t{i - count // 2}" if again else kinds[i % len(kinds)]
        lines.append(f"layer t{i} = {operation.format(f't{i - 1}')}")
    path.write_text("\n".join([*lines, f".output t{count - 1}\n"]))
