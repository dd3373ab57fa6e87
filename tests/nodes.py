"""Files that tests/drm/system_calls.c makes into nodes of a stand-in, and programs to run there."""

import collections
import os
import struct

from support import BIN, ROOT, Case, needs

FAKE = BIN.parent / "fake-drm"
DUMPS = BIN.parent / "dumps"
PAGE = 0x4000
needs_nodes = needs(FAKE / "anerun")
os.environ["FAKE_DRM_REGDB"] = str(ROOT / "regdb")

VERSION, GET_CAPS, BO_INIT, BO_FREE, SUBMIT = "00", "40", "41", "42", "43"
PROG_LOAD, PROC_CREATE, EXEC, H16_LOAD, H16_EXEC, H16_LOAD_WIDE = "44", "45", "46", "47", "48", "49"

Call = collections.namedtuple("Call", "name error argument reason")

H14_HEAD = """.format 1
.target h14
.input  a fp16 [1,32,1,1]
.input  b fp16 [1,32,1,1]
.output y fp16 [1,32,1,1]
template binary {
  Header.W7 TSR=1
  Win=1 Hin=1 Cin=32 Cout=32 Wout=1 Hout=1 TileHeight=1 PatchWidth=4
  Common.Cfg TaskType=pe_binary
  L2.SourceCfg SourceType=dma_read DMAFmt=16bit DMAInterleave=1 DualInput=1
  L2.SourceCfg AliasConvSrc=1 AliasConvRslt=1 AliasPlanarSrc=1 AliasPlanarRslt=1
  L2.SourceChannelStride Stride=16;  L2.SourceRowStride Stride=544
  L2.Source2Base Addr=0x240;  L2.Source2ChannelStride Stride=16;  L2.Source2RowStride Stride=544
  L2.ResultCfg ResultType=dma_write L2BfrMode=1 DMAFmt=16bit DMAInterleave=1
  L2.ResultCfg AliasConvSrc=1 AliasConvRslt=1 AliasPlanarSrc=1 AliasPlanarRslt=1
  L2.ResultBase Addr=0x480
  PE.Cfg OpMode=add SecondSource=src2
  TileDMASrc.SrcDMAConfig En=1
  SrcBaseAddrLo=0 in a;  SrcBaseAddrHi=0 in a;  TileDMASrc.SrcPlaneStride Stride=64
  Src2BaseAddrLo=0 in b;  Src2BaseAddrHi=0 in b;  TileDMASrc.Src2PlaneStride Stride=64
  TileDMASrc.SrcFmt FmtMode=1 Truncate=3 MemFmt=fp16 Interleave=1
  TileDMASrc.Src2Fmt FmtMode=1 Truncate=3 MemFmt=fp16 Interleave=1
  TileDMADst.DMAConfig En=1 L2BfrMode=1
  TileDMADst.BaseAddrLo=0 in y;  TileDMADst.BaseAddrHi=0 in y;  TileDMADst.PlaneStride Stride=64
  TileDMADst.Fmt FmtMode=1 Truncate=3 MemFmt=fp16 Interleave=1
}
"""


def h14_source(ntasks=1):
    """y = a + b, so many times over."""
    return (H14_HEAD + "task : binary {}\n" * (ntasks - 1)
            + "task : binary { KernelDMASrc.MasterConfig IsLast=1 }\n")


def h16_source(name="mul-h16", target="h16"):
    text = (ROOT / "dumps" / f"{name}.txt").read_text().replace(".target h16", f".target {target}")
    return text.replace('.include "h16.inc"', (ROOT / "dumps" / "h16.inc").read_text())


def two_outputs():
    """product = a * b, and total = a + b."""
    head, task = h16_source().split("task multiply")
    first = task.replace("IsLast=1", "IsLast=0")
    second = task.replace("OpMode=mul", "OpMode=add").replace("product", "total")
    return f"{head}.output total fp16 [1,16,1,32]\ntask {first}task {second}"


def task_trace(*calls, dropped=0):
    """Each call is (acknowledged, [(time, network, task), ...], finished), in microseconds."""
    records = []
    for number, (acknowledged, polls, finished) in enumerate(calls, 1):
        events = [(0, 0, 1), (acknowledged, 0, 2), (acknowledged, 0, 4)]
        events += [(time, network << 16 | task, 3) for time, network, task in polls]
        events += [(finished, 1, 4), (finished, len(polls), 6)] if finished else []
        records += [struct.pack("<QIHH", number * 10**9 + time * 1000, word, kind, number)
                    for time, word, kind in events]
    return struct.pack("<4s5I8x", b"ATD1", 16, 262144, len(records), dropped,
                       len(calls)) + b"".join(records)


class NodeCase(Case):
    def node(self, driver, *settings, path="accel0"):
        """A failure is (call, which one or 0 for each, errno). Other settings are lines."""
        lines = [s if isinstance(s, str) else "fail %s %d %d" % s for s in settings]
        return self.write(path, "\n".join([f"driver {driver}", *lines, ""]))

    def calls(self, *names, node="accel0"):
        """Those of the last command."""
        lines = self.read(f"{node}.log").decode().splitlines()
        found = [Call(name, int(error), bytes.fromhex(argument), reason) for name, error, argument,
                 reason, *_ in (line.split(" ", 3) + ["", ""] for line in lines)]
        return [call for call in found if not names or call.name in names]

    def call_names(self, *names, **options):
        return [call.name for call in self.calls(*names, **options)]

    def run_on(self, device, *args, status=0, tool="anerun"):
        """Gives both streams. Unless the driver was wedged, all that was taken is given back."""
        result = self.run_tool(FAKE / tool, *args, "--device", f"drm:{device}", status=status,
                               env={"ANE_SYSFS": "sys"})
        if (self.dir / f"{device}.log").exists():
            done = collections.Counter(c.name for c in self.calls(node=device) if not c.error)
            self.assertEqual((done[BO_INIT], done["mmap"], done[VERSION]),
                             (len(self.calls(BO_FREE, node=device)), done["munmap"], done["close"]))
        return result.out + result.err

    def shell_on(self, device, commands, *options, status=0):
        return self.run_on(device, "--write", "-c", commands, *options, tool="ane-shell",
                           status=status)

    def assert_same_bytes(self, program, *options, device=None):
        """On the node or the device, and on the simulator alone."""
        ports = self.run_json("anedump", program)["ports"]
        inputs = [f"-i{p['slot']}=ramp:-3:{p['slot']}" for p in ports if p["direction"] == "input"]
        outputs = [p["slot"] for p in ports if p["direction"] == "output"]
        self.run_tool("anerun", program, *inputs, *(f"-o{s}=direct{s}" for s in outputs))
        args = [program, *inputs, *(f"-o{s}=driven{s}" for s in outputs), *options]
        if device:
            self.run_tool("anerun", *args, "--device", device)
        else:
            self.run_on("accel0", *args)
        for slot in outputs:
            self.assertEqual(self.read(f"driven{slot}"), self.read(f"direct{slot}"))
