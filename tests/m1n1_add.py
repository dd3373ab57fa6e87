"""Runs an .ane file that adds two inputs, through the ANE driver in m1n1's Python client."""

import struct
import sys
import types

import m1n1.hw.dart
from m1n1.setup import u

# That driver still uses two names that m1n1 has since dropped.
m1n1.hw.dart.DARTRegs = m1n1.hw.dart.DART8020Regs
m1n1.hw.dart.DART.regs = property(lambda self: self.dart.regs)

from m1n1.fw.ane import ANE  # noqa: E402

with open(sys.argv[1], "rb") as file:
    data = file.read()
td_size, td_count, tsk_size, krn_size, _, dst_count, *tiles = struct.unpack_from("<8x2I2Q34I", data)
program = types.SimpleNamespace(
    data=data + bytes(0x4000), tsk_start=0x1000, tsk_size=tsk_size, krn_size=krn_size or 0x4000,
    td_size=td_size, td_count=td_count, tiles=tiles, dst_count=dst_count, src_sizes=[2, 2],
    dst_sizes=[2])

ane = ANE(u)
ane.power_up()
job = ane.fw.setup(program)
for index, value in enumerate([1, 2]):
    ane.fw.send_src(job, struct.pack("<e", value), index)
ane.tm.enqueue_tq(job)
ane.tm.execute_tq(job)
print("1 + 2 =", *struct.unpack("<e", ane.fw.read_dst(job, 0)))
