"""What the steps of a sweep cost from Python. run.py starts it where the package is found."""

import itertools
import pathlib
import sys
import time
import timeit
import warnings
from collections.abc import Callable

import numpy as np

import anekit

DUMPS = pathlib.Path(sys.argv[1], "dumps")


def row(name: str, step: Callable[[], object], most: float | None = None) -> None:
    ms = min(timeit.repeat(step, timer=time.process_time, number=200, repeat=10)) / 200 * 1000
    print(f"  {name:34}{ms:9.3f}{most or '':>9}{'  missed' if most and ms > most else ''}")


def sweep(sample: str, field: str, values: list[str]) -> Callable[[], object]:
    p, turns = anekit.load(DUMPS / sample), itertools.cycle(values)
    inputs = {port.name: np.ones(port.shape, np.float16) for port in p.inputs}

    def step() -> object:
        if field:
            p.tasks[0][field] = next(turns)
        return p.run(inputs)

    return step


warnings.simplefilter("ignore", anekit.Remark)
print(f"\nFrom Python\n  {'':34}{'CPU ms':>9}{'at most':>9}")
row("edit and run add.hwx", sweep("add.hwx", "PE.Cfg.OpMode", ["max", "mul"]), 1)
row("edit and run conv.hwx", sweep("conv.hwx", "NE.MACCfg.NonlinearMode", ["relu", "none"]), 1)
row("edit and run mul-h16.hwx", sweep("mul-h16.hwx", "PE.Cfg.OpMode", ["max", "mul"]), 1)
row("run add.hwx", sweep("add.hwx", "", []))
row("load add.hwx", lambda: anekit.load(DUMPS / "add.hwx"))
