"""What the Linux loaders take: aneasm --loader and --to sections, and anedump --check --loader."""

import json
import re
import struct

import programs
from support import ROOT, SHARED, Case, needs_corpus

DUMPS = ROOT / "dumps"
PUBLISHED = SHARED / "known" / "drivers"
FOUR = ["generic.bin", "operation.bin", "procedure.bin", "text-properties.bin"]

# An addition on an M2, in mil-hwx-compiler's order of slots.
H14 = """\
.target h14
.input first fp16 [1,8,1,32] slot=4
.output sum fp16 [1,8,1,32] slot=5
.input second fp16 [1,8,1,32] slot=6
task {
  Common.Win=32; Common.Hin=1; Common.Cin=8; Common.Wout=32; Common.Hout=1; Common.Cout=8
  Common.TileHeight=1; Common.TaskType=pe_binary; PE.Cfg OpMode=add SecondSource=src2
  L2.SourceCfg SourceType=dma_read DMAFmt=16bit DMAInterleave=1 DualInput=1
  L2.ResultCfg ResultType=dma_write L2BfrMode=1 DMAFmt=16bit DMAInterleave=1
  L2.SourceChannelStride=64; L2.Source2ChannelStride=64; L2.Source2Base=0x400; L2.ResultBase=0x800
  SrcDMAConfig En=1; TileDMADst.DMAConfig En=1 L2BfrMode=1
  SrcFmt FmtMode=1 Truncate=3 MemFmt=fp16 Interleave=1
  Src2Fmt FmtMode=1 Truncate=3 MemFmt=fp16 Interleave=1
  TileDMADst.Fmt FmtMode=1 Truncate=3 MemFmt=fp16 Interleave=1
  SrcPlaneStride=64; Src2PlaneStride=64; TileDMADst.PlaneStride=64
  SrcBaseAddrLo=0 in first; Src2BaseAddrLo=0 in second; TileDMADst.BaseAddrLo=0 in sum
  SrcBaseAddrHi=0 in first; Src2BaseAddrHi=0 in second; TileDMADst.BaseAddrHi=0 in sum
}
"""


def patched(data, offset, value, form="<I"):
    return data[:offset] + struct.pack(form, value) + data[offset + struct.calcsize(form):]


def commands(hwx):
    """The kind and the offset of each load command."""
    offset = 32
    for _ in range(struct.unpack_from("<I", hwx, 16)[0]):
        kind, size = struct.unpack_from("<2I", hwx, offset)
        yield kind, offset
        offset += size


def descriptor(hwx, flavour):
    return next(at for kind, at in commands(hwx) if kind == 4 and hwx[at + 8] == flavour)


def entries(generic):
    """The id, the type, the direction and the size of each buffer."""
    return [struct.unpack_from("<4xII4xI12xQ", generic, at)
            for at in range(0x208, len(generic), 0x30)]


def pairs(operation):
    count, = struct.unpack_from("<I", operation, 0xc)
    return [struct.unpack_from("<2I", operation, 0x10 + 8 * i) for i in range(count)]


class LoaderCase(Case):
    def source(self, name, **replacements):
        """One of the samples, with words replaced."""
        text = (DUMPS / name).read_text().replace('.include "', f'.include "{DUMPS}/')
        for old, new in replacements.items():
            text = text.replace(old, new)
        return self.write(name, text)

    def make(self, *args, to="out"):
        self.remarks = self.run_tool("aneasm", *args, "-o", to).err
        return None if (self.dir / to).is_dir() else self.read(to)

    def findings(self, program, loader):
        """Those of the loader, as {rule: (severity, reason)}."""
        path = self.write("checked", program) if isinstance(program, bytes) else program
        result = self.run_tool("anedump", "--check", "--json", "--loader", loader, path,
                               status=(0, 1))
        check = json.loads(result.out)["check"]
        self.assertEqual(result.returncode, check["errors"] > 0)
        return {f["rule"]: (f["severity"], f["reason"]) for f in check["findings"]
                if f["rule"].split("-")[0] in ("loader", "anec", "abi3")}

    def assert_refused(self, program, loader, rule, saying=""):
        found = self.findings(program, loader)
        self.assertEqual(found.get(rule, [None])[0], "error", found)
        self.assertIn(saying, found[rule][1])

    def ports(self, path):
        return [(p["slot"], p["name"], p["direction"])
                for p in self.run_json("anedump", path)["ports"]]

    def results(self, path, *inputs):
        arguments = [x for i, name in enumerate(inputs) for x in ("-i", f"{name}=random:{i + 1}")]
        self.run_tool("anerun", path, *arguments, "-o", "result.npy")
        return self.read("result.npy")


class Wrappers(LoaderCase):
    def test_each_loader_gets_its_header(self):
        plain = self.make(DUMPS / "conv.txt", "--to", "ane")
        self.assertEqual(self.make(DUMPS / "conv.txt", "--loader", "omarchy"), plain)
        for loader in "eiln", "vane":
            short = self.make(DUMPS / "conv.txt", "--loader", loader)
            self.assertEqual(short, plain[:0x800] + plain[0x1000:])
            self.assertEqual(self.findings(short, loader), {})
            self.assert_refused(plain, loader, "anec-header", "at 0x800")
            self.assert_refused(short, "omarchy", "anec-header", "at 0x1000")
        self.assert_refused(short + b"\0", "vane", "anec-sizes", "follow the payload")
        self.assert_refused(patched(short, 0x2c, 1), "vane", "anec-sizes", "tiles[1]")

    def test_a_stream_whose_first_task_is_its_largest(self):
        tasks = [programs.h13_task()] + [programs.h13_task(blocks=programs.H13_SHORT_BLOCKS)] * 2
        stream, weights = programs.linked_stream(tasks), bytes(range(64))
        old = programs.wrapper(stream, 0x274, 3, weights=weights)
        self.assert_refused(old, "omarchy", "anec-sizes", "tsk_size")
        for loader, header in ("omarchy", 0x1000), ("vane", 0x800):
            new = self.make("--base", self.write("old.anec", old), "--loader", loader)
            self.assertEqual(struct.unpack_from("<QIIQQ", new), (0x760 + 64, 0x274, 3, 0x75c, 64))
            self.assertEqual(new[header:], stream.ljust(0x760, b"\0") + weights)
            self.assertEqual(self.findings(new, loader), {})

    def test_two_loaders_go_by_position(self):
        stream = programs.linked_stream([programs.h13_task(slots=(4, 5, 6))])
        old = programs.wrapper(stream, 0x274, 1, header_size=0x800)
        self.assert_refused(old, "eiln", "anec-order", "output0 in slot 6")
        self.make("--base", self.write("old.anec", old), "--loader", "eiln")
        self.assertEqual(self.ports("out")[0], (4, "output0", "output"))

    def test_what_omarchy_would_have_to_guess(self):
        lone = self.make(self.write("add.txt", H14), "--loader", "omarchy")
        self.assertEqual((self.remarks, self.findings(lone, "omarchy")), ("", {}))
        self.assert_refused(patched(lone, 0x1000, 1), "omarchy", "loader-stream", "zeros")
        self.assert_refused(lone, "vane", "loader-container", "bundle")
        swapped = H14.replace("in first", "in 1").replace("in second", "in first")
        self.make(self.write("swapped.txt", swapped.replace("in 1", "in second")), "--loader",
                  "omarchy")
        self.assertIn("may bind these wrongly", self.remarks)
        many = self.write("many.txt", H14.replace("task {", ".for i in 0..128 {\ntask {") + "}\n")
        self.assert_fails("aneasm", many, "--loader", "omarchy", saying="ports.json")
        self.make(many, "--loader", "omarchy", "--to", "sections", to="folder")
        self.assertEqual(self.findings("folder", "omarchy"), {})

    def test_what_does_not_go_together(self):
        for args, saying in [((DUMPS / "add.txt", "--loader", "abi3"), "it takes h16, h17"),
                             ((DUMPS / "add.txt", "--loader", "nobody"), "eiln, omarchy"),
                             ((DUMPS / "add.txt", "--loader", "vane", "-o", "x.hwx"), "writes ane"),
                             ((DUMPS / "add.txt", "--to", "sections", "-o", "x"), "no sections"),
                             ((DUMPS / "mul-h16.txt", "--to", "sections", "-o", "x.hwx"),
                              "a folder"),
                             ((self.write("h14.txt", H14), "--loader", "vane"), "--to sections")]:
            self.assert_fails("aneasm", *args, saying=saying)
        self.assert_fails("anedump", "--loader", "vane", DUMPS / "add.txt", saying="--check")
        self.assertEqual([path.name for path in self.dir.iterdir()], ["h14.txt"])


class Abi3(LoaderCase):
    def test_the_compilers_layout_is_refused(self):
        plain = self.make(DUMPS / "mul-h16.txt")
        self.assertIn("--loader abi3", self.remarks)
        self.assertEqual(set(self.findings(plain, "abi3")),
                         {"abi3-segments", "abi3-descriptor", "abi3-symbols"})

    def test_the_form_for_the_driver(self):
        for name, inputs, flags in ("conv-h16.txt", "x", 0), ("chain-h16.txt", "ab", 4):
            hwx = self.make(DUMPS / name, "--loader", "abi3")
            self.assertEqual((self.remarks, self.findings(hwx, "abi3")), ("", {}))
            text = hwx.index(b"__TEXT") - 8
            self.assertEqual(hwx[text + 68], flags)
            self.assertNotIn(b"float16:t5", hwx)
            self.assertEqual(self.results("out", *inputs), self.results(DUMPS / name, *inputs))

    def test_a_file_that_will_do_stays_as_it_is(self):
        hwx = self.make(DUMPS / "conv-h16.txt", "--loader", "abi3").replace(b"anekit as",
                                                                            b"others as")
        self.assertEqual(self.make("--base", self.write("in.hwx", hwx), "--loader", "abi3"), hwx)
        plain = self.make(DUMPS / "conv-h16.txt", to="plain.hwx")
        self.assert_fails("aneasm", "--base", "plain.hwx", "--loader", "abi3", "-o", "plain.hwx",
                          saying="plain.hwx")
        self.assertEqual(self.read("plain.hwx"), plain)

    def test_names_and_slots_are_made_to_fit(self):
        text = self.read(self.source("chain-h16.txt")).decode()
        for port, slot in ("a", 21), ("b", 22):
            text = re.sub(rf"\b{port}\b", f"features_{port}", text)
            text = re.sub(rf"\.input +features_{port}.*", rf"\g<0> slot={slot}", text)
        long = self.write("long.txt", text)
        self.assert_refused(long, "abi3", "abi3-names", "features_b")
        self.make(long, "--loader", "abi3")
        self.assertIn("features_b becomes in0", self.remarks)
        self.assertEqual(self.ports("out"), [(6, "y", "output"), (7, "feature", "input"),
                                             (8, "in0", "input")])
        self.assertEqual(self.results("out", "feature", "in0"),
                         self.results(long, "features_a", "features_b"))

    def test_each_rule_is_named(self):
        hwx = self.make(DUMPS / "conv-h16.txt", "--loader", "abi3")
        program, tensor = descriptor(hwx, 4), descriptor(hwx, 3)
        text, section = hwx.index(b"__TEXT") - 8, hwx.index(b"__text")
        stream, _, relocations = struct.unpack_from("<3I", hwx, section + 48)
        symbols = next(struct.unpack_from("<I", hwx, at + 8)[0] for kind,
                       at in commands(hwx) if kind == 2)
        banner = next(at for kind, at in commands(hwx) if kind == 8)
        for offset, value, rule, saying in [
                (24, 0, "abi3-header", "flags"),
                (banner, 0x77, "abi3-commands", "0x77"),
                (text + 68, 4, "abi3-segments", "__TEXT has the flags 4"),
                (text + 56, 7, "abi3-segments", "__TEXT"),
                (section + 72, 1, "abi3-segments", "reserved"),
                (section + 56, symbols, "abi3-segments", "share bytes"),
                (section + 64, 0x28, "abi3-segments", "0x128"),
                (program + 0x860, 0, "abi3-descriptor", "+0x860"),
                (program + 0x860, 1000, "abi3-descriptor", "+0x860"),
                (program + 0x868, 3, "abi3-descriptor", "+0x868"),
                (program + 0x890, 0x8001, "abi3-descriptor", "+0x890"),
                (program + 0x828, 1, "abi3-descriptor", "+0x828 must be 0"),
                (program + 0x898, 0x74736574, "abi3-names", "procedure"),
                (tensor + 0x24, 6, "abi3-tensors", ""),
                (tensor + 0x60, 2, "abi3-tensors", "a stride"),
                (tensor + 0x80, 2, "abi3-tensors", "+0x80"),
                (tensor + 0x100, 1, "abi3-tensors", "+0x100 must be 0"),
                (symbols + 8, 0x100, "abi3-symbols", ""),
                (stream, 0, "loader-stream", "preamble"),
                (relocations, 16, "abi3-relocations", "value"),
                (relocations + 4, 0x05000005, "abi3-relocations", "__kern_0")]:
            self.assert_refused(patched(hwx, offset, value), "abi3", rule, saying)

    def test_what_cannot_be_mended(self):
        self.make(DUMPS / "conv-h16.txt", to="conv.hwx")
        for setting, saying in [("@0x44d4=1", "abi3-registers"),
                                ("TileDMADst.BaseAddrLo=0x4000 in y", "loader-slots"),
                                ("TileDMADst.BaseAddrLo=0 in x; TileDMADst.BaseAddrHi=0 in x",
                                 "read-only"),
                                ("TileDMADst.PlaneStride=0x10000", "buffer-overrun")]:
            self.assert_fails("aneasm", "--base", "conv.hwx", "--set", setting, "--loader", "abi3",
                              "-o", "new.hwx", saying=saying)
        self.assertFalse((self.dir / "new.hwx").exists())

    def test_more_ports_need_the_wide_load(self):
        def with_inputs(n):
            more = "".join(f".input e{i} fp16 [1,1,1,1]\n" for i in range(n))
            return self.source("conv-h16.txt", **{".output": more + ".output"})
        wide = self.make(with_inputs(3), "--loader", "abi3")
        self.assertEqual(self.findings(wide, "abi3")["loader-ports"][0], "remark")
        self.assert_refused(wide, "omarchy", "loader-ports", "wide")
        self.assert_fails("aneasm", with_inputs(15), "--loader", "abi3", saying="at most 16")


class Folders(LoaderCase):
    def folder(self, source, *options, to="folder"):
        self.make(source, "--to", "sections", *options, to=to)
        return self.contents(to)

    def contents(self, name="folder"):
        return {path.name: path.read_bytes() for path in (self.dir / name).iterdir()
                if not path.name.startswith(".")}

    def test_the_sections_for_abi_3(self):
        files = self.folder(DUMPS / "chain-h16.txt")
        self.assertEqual(sorted(files), sorted(FOUR + ["model.hwx"]))
        self.assertEqual(entries(files["generic.bin"]),
                         [(5, 0, 1, 0x4000), (6, 0, 1, 0x4000), (4, 1, 2, 0x4000),
                          (7, 0, 1, 0x1000)])
        self.assertEqual(pairs(files["operation.bin"]), [(3, 7), (6, 5), (7, 6), (8, 4), (9, 1007)])
        files = self.folder(DUMPS / "conv-h16.txt", "--loader", "vane")
        self.assertEqual(sorted(files), sorted(FOUR + ["program.hwx"]))
        self.assertEqual(pairs(files["operation.bin"]), [(6, 5), (7, 4), (8, 1007)])
        self.assertEqual(self.results("folder", "x"), self.results(DUMPS / "conv-h16.txt", "x"))

    def test_the_sections_for_abi_2(self):
        source = self.write("add.txt", H14 + ".scratch 100\n")
        files = self.folder(source)
        self.assertEqual(entries(files["generic.bin"]), [(5, 0, 1, 0x4000), (6, 0, 1, 0x4000),
                                                         (4, 1, 2, 0x4000), (0x40, 0, 1, 0x4000)])
        self.assertEqual(pairs(files["operation.bin"]), [(4, 5), (5, 4), (6, 6)])
        self.assertEqual(files["descriptor.bin"], bytes(16) + self.make(source, "--to", "td")[16:])
        self.assertEqual(struct.unpack("<I8xI16xQ", files["text-properties.bin"]),
                         (1, 1, len(files["descriptor.bin"])))
        bundle, table = json.loads(files["bundle.json"]), json.loads(files["ports.json"])
        self.assertEqual(list(bundle), ["sections", "ios"])
        self.assertEqual([s["id"] for s in bundle["sections"]], [1, 2, 3, 4, 5, 7])
        self.assertEqual(bundle["ios"][2:], [
            {"buffer_id": 4, "type": 1, "direction": "output", "size": 0x4000},
            {"buffer_id": 0x40, "type": 0, "direction": "scratch", "size": 0x4000}])
        self.assertEqual(table["ports"][2], {
            "name": "sum", "direction": "output", "shape": [1, 8, 1, 32], "dtype": "fp16",
            "strides": [512, 64, 64, 2], "surface_bytes": 512, "tile_bytes": 0x4000, "bar_slot": 5,
            "buffer_id": 4, "channel": 4})
        self.assertEqual(set(self.folder(source, "--loader", "vane")) ^ set(files),
                         {"ports.json", "program-0.anec"})
        self.assertEqual(set(self.folder(source, "--loader", "omarchy")) ^ set(files),
                         {"bundle.json", "tdprop.bin", "text-properties.bin"})

    def test_each_form_is_a_program(self):
        source = self.write("add.txt", H14)
        expected = self.results(source, "first", "second")
        self.folder(source)
        self.folder(source, "--loader", "omarchy", to="bare")
        (self.dir / "bare/ports.json").unlink()
        for path in "folder", "folder/", "folder/ports.json":
            self.assertEqual(self.results(path, "first", "second"), expected)
        for path in "folder/bundle.json", "bare":
            self.assertEqual(self.results(path, "input0", "input1"), expected)
        self.run_tool("anediff", "folder", source)
        self.assertEqual(len(self.run_tool("anedump", "--json", "folder").out.splitlines()), 1)
        self.assertEqual((self.findings("folder", "vane"), self.findings("folder", "omarchy")),
                         ({}, {}))
        self.assert_refused("bare", "vane", "loader-container", "bundle")

    def test_a_table_as_others_save_it(self):
        files = self.folder(self.write("add.txt", H14))
        table = {**json.loads(files["ports.json"]), "anec": "folder/program-0.anec"}
        table["ports"][0]["name"] = "größe"
        for text in (json.dumps(table, indent="\t").encode(),
                     json.dumps(table, separators=",:").encode(),
                     json.dumps(table, indent=2,
                                ensure_ascii=False).replace("\n", "\r\n").encode("utf-16")):
            self.write("folder/ports.json", text)
            self.assertEqual(self.ports("folder/ports.json")[0], (4, "größe", "input"))

    def test_damaged_folders(self):
        files = self.folder(self.write("add.txt", H14))
        for name, content, saying in [
                ("ports.json", files["ports.json"].replace(b'n": 2', b'n": 3'), "version 3"),
                ("ports.json", files["ports.json"].replace(b'"bar_slot": 6', b'"bar_slot": 4'),
                 "same slot"),
                ("ports.json", files["ports.json"].replace(b"8, 1, 32", b"8"), '"shape"'),
                ("ports.json", files["ports.json"].replace(b"program-0", b"gone"), "gone.anec"),
                ("ports.json", files["ports.json"].replace(b": 16384", b": 0")
                 .replace(b'bytes": 512', b'bytes": 0'), "has no bytes"),
                ("ports.json", files["ports.json"][:-40], "ports.json:"),
                ("bundle.json", files["bundle.json"].replace(b'"id": 3', b'"id": 8'),
                 "lacks section 3"),
                ("generic.bin", files["generic.bin"][:-1], "generic.bin"),
                ("generic.bin", patched(files["generic.bin"], 4, 0x11), "version 17"),
                ("generic.bin", patched(files["generic.bin"], 0x238, 0), "must start with 1"),
                ("operation.bin", patched(files["operation.bin"], 8, 1), "two words of 0"),
                ("procedure.bin", b"", "procedure.bin"),
                ("operation.bin", patched(files["operation.bin"], 0x18, 4), "bound twice")]:
            self.write(f"folder/{name}", content)
            self.assert_fails("anedump", "folder", saying=saying)
            self.write(f"folder/{name}", files[name])
        self.assert_fails("anedump", "-", stdin=files["ports.json"], saying="give its path")

    def test_sections_of_another_program(self):
        other = self.folder(DUMPS / "chain-h16.txt", to="other")
        files = self.folder(DUMPS / "conv-h16.txt")
        self.assertEqual(self.findings("folder", "abi3"), {})
        for name in "generic.bin", "operation.bin", "text-properties.bin":
            self.write(f"folder/{name}", other[name] if name != "generic.bin"
                       else patched(files[name], 0x228, 0x8000))
            self.assert_refused("folder", "abi3", "loader-sections")
            self.write(f"folder/{name}", files[name])

    def test_what_the_driver_asks_of_the_sections(self):
        files = self.folder(DUMPS / "chain-h16.txt")
        generic, operation = files["generic.bin"], files["operation.bin"]
        for changes, saying in [
                ({"operation.bin": patched(patched(operation, 0x1c, 6), 0x24, 5)}, "entry 1"),
                ({"operation.bin": patched(patched(operation, 0xc, 6), 0x38, 4)}, "slot 4"),
                ({"generic.bin": patched(generic + patched(generic[-0x30:], 4, 9), 0x204, 5)},
                 "5 buffers"),
                *(({"generic.bin": patched(generic, 0x20c, number),
                    "operation.bin": patched(operation, 0x1c, number)}, f"the id {number}")
                  for number in (2, 3, 0x3d))]:
            for name, content in {**files, **changes}.items():
                self.write(f"folder/{name}", content)
            self.assert_refused("folder", "abi3", "loader-sections", saying)
        for name, content in files.items():
            self.write(f"folder/{name}", content)
        self.write("folder/procedure.bin", patched(files["procedure.bin"], 0x1c, 2))
        severity, reason = self.findings("folder", "abi3")["loader-sections"]
        self.assertEqual(severity, "remark")
        self.assertIn("at 0x1c, procedure.bin", reason)

    def test_what_the_loaders_ask_of_their_json(self):
        files = self.folder(self.write("add.txt", H14))
        for name, path, value, saying in [
                ("bundle.json", ["comment"], "mine", '"comment"'),
                ("bundle.json", ["priority"], 8, "2 to 7"),
                ("bundle.json", ["timeout_ms"], 30000, "0 to 5000"),
                ("bundle.json", ["sections", 0, "size"], 1, '"size"'),
                ("bundle.json", ["ios", 0, "buffer_id"], 9, "0 ios for buffer 5"),
                ("bundle.json", ["ios", 0, "size"], 512, "16384 bytes"),
                ("bundle.json", ["ios", 2, "direction"], "input", "must be an output"),
                ("ports.json", ["ports", 1, "buffer_id"], 5, '"buffer_id" of its own'),
                ("ports.json", ["ports", 1, "buffer_id"], 2, "neither 2 nor 3"),
                ("ports.json", ["ports", 1, "tile_bytes"], 512, "whole pages")]:
            changed = place = json.loads(files[name])
            for key in path[:-1]:
                place = place[key]
            place[path[-1]] = value
            self.write(f"folder/{name}", json.dumps(changed))
            reader, other = ("vane", "omarchy")[::1 if name == "bundle.json" else -1]
            self.assert_refused("folder", reader, "loader-json", saying)
            self.assertNotIn("loader-json", self.findings("folder", other))
            self.write(f"folder/{name}", files[name])

    def test_a_bundle_that_is_older_than_the_wrapper(self):
        self.folder(self.write("add.txt", H14))
        self.make(self.write("max.txt", H14.replace("OpMode=add", "OpMode=max")), "--loader",
                  "omarchy", to="folder/program-0.anec")
        self.assert_refused("folder", "vane", "loader-sections", "other tasks")
        self.assertEqual(self.findings("folder", "omarchy"), {})

    def test_nothing_in_the_folder_is_lost(self):
        self.write("folder/notes.txt", "mine")
        self.folder(DUMPS / "conv-h16.txt")
        self.assertEqual(self.folder(DUMPS / "chain-h16.txt")["notes.txt"], b"mine")
        for name in "model.hwx", "procedure.bin":
            original = self.read(f"folder/{name}")
            self.write(f"folder/{name}", "edited")
            before = self.contents()
            self.assert_fails("aneasm", DUMPS / "conv-h16.txt", "--to", "sections", "-o", "folder",
                              saying=[name, "did not write it"])
            self.assertEqual(self.contents(), before)
            self.write(f"folder/{name}", original)
        self.write("folder/model.hwx", "edited")
        self.assertEqual(self.folder(self.write("add.txt", H14))["model.hwx"], b"edited")
        self.assert_fails("aneasm", "add.txt", "--to", "sections", "-o", "folder/notes.txt",
                          saying="notes.txt")
        self.assertEqual(self.read("folder/notes.txt"), b"mine")

    def test_an_anep_pack_of_an_m2(self):
        stream = programs.sized_stream([programs.sized_task("h14",
                                                            [programs.run(0x1110, 0, 0, slot=1)])])
        weights = bytes(range(256)) * 100
        pack = (struct.pack("<4s3I2Q", b"ANEP", 1, 2, 0, 0, 0) +
                struct.pack("<4Q", 2, len(weights), 0x60, 0) +
                struct.pack("<4Q", 3, len(stream), 0x60 + len(weights), 0) + weights + stream)
        listing = self.run_json("anedump", "--gen", "h14", self.write("pack", pack))
        self.assertEqual([(b["slot"], b["size"]) for b in listing["buffers"]], [(1, len(weights))])


@needs_corpus
class Published(LoaderCase):
    def test_the_eight_sections(self):
        for base in ("h14-add/model.hwx", "h14-add/program-0.anec", "h14-add/ports.json", "h14-add",
                     "h16-add128/model.hwx", "h16-add128"):
            path, to = PUBLISHED / base, base.replace("/", "-") + ".d"
            self.make("--base", path, "--to", "sections", to=to)
            published = PUBLISHED / base.split("/")[0]
            for name in FOUR + ["model.hwx"] * ("h16" in base):
                self.assertEqual(self.read(f"{to}/{name}"), (published / name).read_bytes(), base)

    def test_omarchys_wrapper_from_the_container(self):
        self.assertEqual(self.make("--base", PUBLISHED / "h14-add/model.hwx", "--loader",
                                   "omarchy"),
                         (PUBLISHED / "h14-add/program-0.anec").read_bytes())

    def test_what_has_run_is_taken(self):
        for path, loader in [("h13-add/program-0.anec", "omarchy"),
                             ("h14-add/program-0.anec", "omarchy"),
                             ("h14-add/ports.json", "omarchy"), ("h16-add128", "abi3")]:
            self.assertEqual(self.findings(PUBLISHED / path, loader), {})
