"""Assembles the operation of each known program from layers, and compares the two field by field.

docs/reference/lowering.md lists the kinds of difference that are allowed, with their reasons.
"""

import collections
import re

import known_layers
from assembly import AssemblyCase
from schedule_model import Task, follow_l2
from support import CORPUS, ROOT, needs_corpus

CORES = r"\.(ENE|ActiveNE|OCGSize|FatTileEn|WUStack)$"
LANES = r"Coeff(DMAConfig.*\.En|BaseAddr|BfrSize)"
OPERAND_FIELDS = {  # those that follow from the way that an operand takes
    "Source": r"TileDMASrc\.Src[^2]|L2\.SourceCfg|RB(ase|E)0|SrcLoc|Cfg\[1:0\]",
    "Source2": r"TileDMASrc\.Src(2|DMAConfig\.En|Fmt)|L2\.Source2?Cfg|RB(ase|E)1|SrcLoc|Cfg\[1:0\]",
    "Result": r"TileDMADst|L2\.ResultCfg|WB(ase|E)|DstLoc|\.TSR",
}
EXTENTS = {"Group": 0, "Plane": 1, "Row": 2}

# The programs that are made of other tasks than ours.
OTHER_TASKS = set("""
    allbilly-atan2-macos14 binary-mul-c64-constant-blob eiln-activation-silu eiln-activation-softmax
    eiln-activation-softmin eiln-binary-sub eiln-m1n1-matmul eiln-m1n1-matmul3d-base eiln-unary-frac
    eiln-unary-norm eiln-unary-sigmoid env-chain-residual-relu-1x64x8x8
    env-mm-r3rr-m64-k64-n64-tx0-ty1-b1 layer-norm-ax1-2-3-1x32x4x4 mil-reduce-mean-c32-64x16-axish
    oracle-binary-real-div-1x64x1x1 rebuilt-h16-avgpool7x7-cores softmax-a1-1x4096x1x1
    template-rmsnorm-c128
""".split())


def route(task, operand):
    dma = {"Source": "SrcFmt", "Source2": "Src2Fmt", "Result": "Fmt"}[operand]
    kind = task[f"{operand}Cfg.{operand.rstrip('2')}Type"]
    return kind, task.is_resident(operand), task[f"{dma}.Interleave"] > 1


def is_tiling(name, real, ours, case):
    cores_differ = any(real[field] != ours[field] for field in real.fields
                       if re.search(CORES, field))
    return (re.search(CORES + r"|TileHeight|\.Sh(Pref|Min|Max)|PatchCfg|L2BfrMode|AccDoubleBufEn"
                      r"|Winograd1D", name)
            or re.search(LANES, name) and cores_differ
            or re.search("SmallSourceMode|FillLowerNEFirst", name) and ours["AlignmentFmt"])


def is_place(name, real, ours, case):
    def in_scratch(task, *slots):
        return 3 in map(task.__getitem__, slots)

    return (re.search(r"^L2\.\w+(Base|Stride)\.|LiveL2|LiveOuts|\.(SPL|TSE)$", name)
            or "TSR" in name and "TSE" in real.fields
            or re.search(r"KernelDMASrc\.(BaseAddrLo\.Addr|CoeffBaseAddr)", name)
            or "CoeffBfrSize" in name and ours["NE.SparseFmt"] and "repeat" in case.source
            or "SrcBaseAddr" in name and in_scratch(real, "RBase0")
            or "Src2BaseAddr" in name and in_scratch(real, "RBase1")
            or "Dst.BaseAddr" in name and in_scratch(real, "WBase")
            or re.search(r"BaseAddrLo\.Addr", name) and "mobilenet" in case.path.name
            or any(re.search(OPERAND_FIELDS[operand], name)
                   and route(real, operand) != route(ours, operand)
                   for operand in [*ours.operands, "Result"]))


def is_wait(name, real, ours, case):
    return re.search(r"\.Alias|Dependent$|DMAConfig\[25:10\]", name) or (
        "DependencyMode" in name and not real[name] and "DualInput" in real.fields)


def is_hint(name, real, ours, case):
    return re.search(r"ExeCycles|LogEvents|TileDMASrc.*CacheHint", name)


def is_unused(name, real, ours, case):
    stride = re.fullmatch(r"TileDMA(Src\.Src2?|Dst\.)(\w+)Stride\.Stride", name)
    if stride:
        operand = {"Src.Src": "Source", "Src.Src2": "Source2", "Dst.": "Result"}[stride[1]]
        return stride[2] == "Depth" or ours.shape(operand)[EXTENTS[stride[2]]] == 1
    lane = re.match(r"KernelDMASrc\.(Coeff|Header)\w+(\[\d+\])", name)
    if lane:
        return not real[f"{lane[1]}DMAConfig{lane[2]}.En"]
    return (re.search(r"Spare0|Unk13840|ZeroPad", name) and not (real[name] and ours[name])
            or name.startswith("NE.") and not ours.on_cores
            or re.search("KernelFmt|BinaryPoint", name) and ours["NE.OpMode"] == "bypass"
            or "ResultCfg.DMAFmt" in name and ours.is_resident("Result")
            or re.search(r"ArgOutputSelect|Cfg\[1:0\]|MasterConfig.SparseFmt", name)
            and not real[name])


KINDS = {"Tiles": is_tiling, "Places": is_place, "Waits": is_wait, "Hints": is_hint,
         "Unused bits": is_unused}


def kind_of(change, real, ours, case):
    """None if it is of no kind that is allowed."""
    if None in change["task"]:
        return None
    pair = real[change["task"][0]], ours[change["task"][1]]
    return next((kind for kind, holds in KINDS.items() if holds(change["name"], *pair, case)), None)


@needs_corpus
class KnownPrograms(AssemblyCase):
    def differences(self, case):
        """The changes from the real program to ours, by kind."""
        program = self.write("ours", self.assemble(case.source))
        decoded = self.run_json("anedump", "--check", program)
        self.assertEqual(decoded["check"]["findings"], [])
        ours = list(map(Task, decoded["tasks"]))
        follow_l2(ours)
        real = list(map(Task, self.run_json("anedump", "--gen", case.gen, case.path)["tasks"]))
        found = collections.defaultdict(list)
        for change in self.run_json("anediff", "--gen", case.gen, case.path, program,
                                    status=(0, 1))["changes"]:
            if change.get("task") and change["kind"] != "weights":
                found[kind_of(change, real, ours, case)].append(change)
        return found

    def test_the_differences_are_of_the_kinds_in_the_manual(self):
        seen = set()
        for case in known_layers.all_cases():
            with self.subTest(f"{case.gen} {case.path.name}"):
                found = self.differences(case)
                if case.path.stem in OTHER_TASKS:
                    self.assertIn(None, found, "it need not be listed")
                else:
                    self.assertEqual(found.pop(None, []), [])
                    seen |= found.keys()
        manual = (ROOT / "docs/reference/lowering.md").read_text()
        table = re.search(r"^\| Kind \|.*?\n\n", manual, re.M | re.S)[0]
        self.assertEqual(re.findall(r"^\| ([\w ]+) \|", table, re.M), ["Kind", *KINDS])
        self.assertEqual(seen, KINDS.keys())

    def test_no_program_is_left_out(self):
        compared = {case.path for case in known_layers.all_cases()}
        for gen in known_layers.TARGETS:
            for folder in CORPUS / gen, known_layers.KNOWN / gen, known_layers.KNOWN / "m4":
                self.assertEqual([path for path in folder.iterdir() if path not in compared
                                  and path.suffix in (".td", ".hwx", ".ane")], [])
