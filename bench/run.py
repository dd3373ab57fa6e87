"""The benchmark. `make bench` runs all of it, and `make bench PARTS=small` some."""

import pathlib
import subprocess
import sys

import inputs
import measure
from inputs import programs

TASKS = 20_000
LAYERS = 5_000
BUILD = pathlib.Path(sys.argv[1])
BIN, DATA = BUILD / "bin", BUILD / "bench/data"


def long_commands(count):
    """Name, command and the most that it may take, in multiples of xxd's time."""
    stream, changed, other, text = (DATA / f"{count}{end}"
                                    for end in (".td", "-changed.td", "-other.td", ".txt"))
    if not other.exists():
        inputs.write_stream(stream, BUILD, count, seed=1)
        inputs.write_changed(changed, stream)
        inputs.write_stream(other, BUILD, count, seed=2)
    subprocess.run([BIN / "anedump", "--asm", stream, "-o", text], check=True)
    return [
        ("xxd", ["xxd", stream], None),
        ("anedump", [BIN / "anedump", stream], 0.19),
        ("anediff, one change", [BIN / "anediff", stream, changed], 0.19),
        ("aneasm of its dump", [BIN / "aneasm", text, "-o", "-"], 0.8),
        *((f"anedump {option}", [BIN / "anedump", option, stream], None)
          for option in ("--asm", "--json", "--check", "--cost", "--html", "--dot")),
        ("anediff, unrelated", [BIN / "anediff", stream, other], None),
    ]


def long():
    rows = long_commands(TASKS)
    usages = measure.compare([command for _, command, _ in rows])
    measure.heading(f"A bare H13 stream of {TASKS} varied tasks", "xxd")
    for (name, _, target), usage in zip(rows, usages):
        measure.row(name, usage, usages[0], target)


def growth():
    pairs = list(zip(long_commands(TASKS), long_commands(10 * TASKS)))[1:]
    measure.heading("Ten times as many tasks", "a tenth")
    for (name, short, _), (_, longer, _) in pairs:
        before, after = measure.compare([short, longer], rounds=2)
        measure.row(name, after, before, 12)


def small():
    h13, h19, heavy = DATA / "small.hwx", DATA / "h19.hwx", DATA / "heavy.hwx"
    h13.write_bytes((BUILD / "dumps/chain.hwx").read_bytes())
    h19.write_bytes(programs.pad(programs.h19_hwx({"main": [programs.h19_task()] * 2}), 48 << 10))
    inputs.write_heavy(heavy, 1 << 30)
    rows = [("xxd", ["xxd", h13], None),
            ("anedump, H13", [BIN / "anedump", h13], 2.5),
            ("anedump, H19", [BIN / "anedump", h19], 5),
            ("anedump, with 1 GiB of weights", [BIN / "anedump", heavy], None)]
    usages = measure.compare([command for _, command, _ in rows], rounds=10, times=20)
    measure.heading("An .hwx of 48 KiB with a few tasks, database loading included", "xxd")
    for (name, _, target), usage in zip(rows, usages):
        measure.row(name, usage, usages[0], target)


def python() -> None:
    subprocess.run([BUILD / "python/python", pathlib.Path(__file__).with_name("python_loop.py"),
                    BUILD], check=True)


def layers() -> None:
    network, program = DATA / "resnet50.txt", DATA / "resnet50.hwx"
    inputs.write_resnet50(network)
    for target in "h13", "h16":
        assemble = [BIN / "aneasm", "--gen", target, network, "-o"]
        subprocess.run([*assemble, program], check=True, stderr=subprocess.DEVNULL)
        xxd, usage = measure.compare([["xxd", program], [*assemble, "-"]])
        measure.heading(f"ResNet-50 for {target}, {program.stat().st_size / 1e6:.0f} MB", "xxd")
        measure.row("xxd", xxd, xxd)
        measure.row("aneasm", usage, xxd, 0.25)
    measure.heading("Ten times as many layers", "a tenth")
    for name, keeps in ("a chain of 50000", False), ("25000 that stay alive", True):
        sources = [DATA / f"layers{count}.txt" for count in (LAYERS, 10 * LAYERS)]
        for source, count in zip(sources, (LAYERS, 10 * LAYERS)):
            inputs.write_layers(source, count, keeps)
        before, after = measure.compare([[BIN / "aneasm", source, "-o", "-"] for source in sources],
                                        rounds=2)
        measure.row(name, after, before, 12)
        print(f"  {'a tenth of that':34}{before.seconds * 1000:9.1f}{before.mib:35.1f}")


def firmware():
    subprocess.run([sys.executable, "-B", pathlib.Path(__file__).with_name("firmware.py"), BUILD],
                   check=True)


def simulator():
    print(flush=True)
    subprocess.run([BUILD / "bench/time_conv"], check=True)


def onnxruntime():
    subprocess.run([sys.executable, "-B", pathlib.Path(__file__).with_name("onnx_peer.py"), BUILD],
                   check=True)


PARTS = {part.__name__: part
         for part in (long, growth, small, layers, python, firmware, simulator, onnxruntime)}

DATA.mkdir(parents=True, exist_ok=True)
for wanted in sys.argv[2:] or PARTS:
    if wanted not in PARTS:
        sys.exit(f"There is no part '{wanted}', only {', '.join(PARTS)}.")
    PARTS[wanted]()
