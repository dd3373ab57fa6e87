"""Follows a program's tasks through L2 and memory, by the published rules and the fields alone."""

import unittest

try:
    import numpy as np
except ImportError:
    raise unittest.SkipTest("NumPy is not installed")

L2_BYTES, GRANULE, LINE, BLOCK = 2 << 20, 16, 64, 64 << 10
NOTHING = -1
ALIAS_BITS = "AliasConvSrc", "AliasConvRslt", "AliasPlanarSrc", "AliasPlanarRslt"


def up(n, multiple):
    return -(-n // multiple) * multiple


class Task:
    """Fields by the end of their names; one that the generation lacks is 0."""

    def __init__(self, task):
        self.index, self.fields = task["index"], {}
        for name, value in task["fields"].items():
            block, register, field = name.split(".")
            for key in field, f"{register}.{field}", f"{block}.{field}", name:
                self.fields[key] = value
        self.kind = self["TaskType"]
        self.on_cores, self.reduces = self.kind == "ne", "reduce" in self.kind
        self.operands = ["Source", *["Source2"] * ("binary" in self.kind or "goc" in self.kind)]
        self.strip = (128 << self["FatTileEn"] >> self["ShPref"] if self.on_cores
                      else 1 << self["PatchWidth"])

    def __getitem__(self, name):
        return self.fields.get(name, 0)

    def is_resident(self, operand):
        if operand == "Source2" and "DualInput" in self.fields:
            return not self["DualInput"]
        return self[f"{operand}Cfg.{operand.rstrip('2')}Type"] == "resident"

    def shape(self, operand):
        """Groups, channels, rows and the bytes of a row."""
        side = "out" if operand == "Result" else "in"
        c, h, w = (self[axis + side] for axis in "CHW")
        if operand == "Result":
            h, w = (1, 1) if self.reduces else (h * self["Oy"], w * self["Ox"])
            if self["Cfg.OutputTranspose"] or self["PECfg.OutputTranspose"]:
                c, w = w, c
        else:
            prefix = "Src2Broadcast" if operand == "Source2" else "Src1Broadcast"
            c, h, w = (1 if self[prefix + axis] else n for axis, n in zip("CHW", (c, h, w)))
            if operand == "Source2" and self.kind == "pe_goc":
                h, w = 2, 1
        kind = self[{"Source": "InFmt", "Source2": "Src2InFmt", "Result": "OutFmt"}[operand]]
        return self["NumGroups"], c, h, w * (2 if kind == "fp16" else 1)

    def granules(self, operand):
        """Those of a resident tensor."""
        *counts, row = self.shape(operand)
        at = self[f"{operand}Base.Addr"] + np.arange(0, row, GRANULE)
        for count, axis in zip(counts, ("Group", "Channel", "Row")):
            at = np.add.outer(np.arange(count) * self[f"{operand}{axis}Stride.Stride"], at)
        return at.ravel() // GRANULE

    def window_bytes(self, operand):
        _, channels, rows, row = self.shape(operand)
        if operand == "Result" and self["ResultCfg.L2BfrMode"]:
            if self.on_cores:
                return 512 << (self["ActiveNE"] + self["OCGSize"] + self["FatTileEn"])
            return max(2048, 0 if self.reduces else
                       min(channels, 4) * min(up(row, 16), self.strip) * self["TileHeight"])
        stride = self[f"{operand}ChannelStride.Stride"]
        assert stride >= min(row, self.strip), f"task {self.index}: a narrow window"
        assert self[f"{operand}RowStride.Stride"] >= channels * stride
        tile = (self["TileHeight"] * self["Oy"] if operand == "Result" else
                (self["TileHeight"] - 1) * self["Sy"] + up(self["Kh"], self["Sy"]))
        return min(rows, tile) * self[f"{operand}RowStride.Stride"]

    def window(self, operand):
        start = self[f"{operand}Base.Addr"]
        return np.arange(start, start + self.window_bytes(operand), GRANULE) // GRANULE


def follow_l2(tasks, mask_field=None):
    """Each resident source is intact, and marked as live since it was written."""
    writers = np.full(L2_BYTES // GRANULE, NOTHING)
    for task in tasks:
        where = f"task {task.index}"
        places = {operand: task.granules(operand) if task.is_resident(operand)
                  else task.window(operand) for operand in [*task.operands, "Result"]}
        taken = np.zeros(len(writers), int)
        for operand, place in places.items():
            assert place.max() < len(writers), f"{where}: {operand} ends past L2"
            if operand == "Result" or not task.is_resident(operand):
                taken[place] += 1
                writers[place] = NOTHING
        assert taken.max() == 1, f"{where}: two operands overlap"
        for operand in filter(task.is_resident, task.operands):
            place = places[operand]
            assert writers[place].min() != NOTHING, f"{where}: {operand} is not there"
            for block in np.unique(place * GRANULE // BLOCK) if mask_field else []:
                since = writers[place[place * GRANULE // BLOCK == block]].min()
                assert all(t[mask_field] >> block & 1 for t in tasks[since:task.index + 1]
                           if t is not tasks[-1]), f"{where}: block {block} is not marked"
        if task.is_resident("Result"):
            writers[places["Result"]] = task.index
        for register in "SourceCfg", "ResultCfg":
            assert all(task[f"{register}.{bit}"] for bit in ALIAS_BITS), f"{where} does not wait"
