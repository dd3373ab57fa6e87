"""Names in firmware: symbols, the user's names file, commands, and the ELF that has them all."""

import hashlib
import re
import struct

import images
from firmware import repack
from images import BUILT, LIBRARIES, address_of, built, needs_firmware, nm
from support import SHARED, Case, needs, needs_corpus, output_of, read_table

PUSH = "_ZN9CSneTMDrv4pushEjj"


class Names(Case):
    def symbols(self, *args, key="name"):
        return {(s["address"], s[key]) for s in self.run_json("anefw", "symbols", *args)["symbols"]}


class Symbols(Names):
    @needs_firmware
    @needs("llvm-nm")
    def test_they_are_those_of_llvm(self):
        self.assertEqual(self.symbols(BUILT / "v1.macho", key="link_name"), nm(BUILT / "v1.macho"))
        for name in "v1.macho", "v1.elf":
            self.assertEqual(self.symbols(BUILT / name), nm(BUILT / "v1.elf", "--demangle"))

    @needs("llvm-nm", "c++filt", LIBRARIES / "libstdc++.so.6")
    def test_a_whole_library_is_demangled(self):
        found = self.run_json("anefw", "symbols", LIBRARIES / "libstdc++.so.6")["symbols"]
        self.assertGreater(len(found), 5000)
        expected = output_of("c++filt", "--no-verbose",
                             input="\n".join(s["link_name"] for s in found))
        for symbol, name in zip(found, expected.splitlines(), strict=True):
            self.assertEqual(symbol["name"], name)

    def test_a_name_that_would_grow_without_bound_stays_mangled(self):
        name = "_Z1f1AIiiE" + "".join(f"S_IS{i}_S{i}_E" for i in "0123456789ABCDEFGHIJKLMNOPQRSTUV")
        self.write("names", f"0x0 {name}\n")
        self.assertEqual(self.symbols(self.write("fw", images.macho()), "--names", "names"),
                         {(0, name)})

    @needs_firmware
    def test_globs_and_a_stripped_image(self):
        self.assertEqual(self.symbols(BUILT / "v1.macho", "push"), {
            (address_of("v1", PUSH), "CSneTMDrv::push(unsigned int, unsigned int)")})
        self.assertIn("it has no symbols", self.run_tool("anefw", "symbols", BUILT / "v1.im4p").err)


class NamesFile(Names):
    def setUp(self):
        super().setUp()
        self.write("fw", images.macho())
        self.hash = hashlib.sha256(images.macho()).hexdigest()

    def test_its_lines(self):
        text = (f"# mine\n.format 1\n0x0 first\n0x4\tA::b(int, char)::{{lambda()#1}}  # why\n"
                f".image {'0' * 8}\n0x99999 other\n"
                f".image {self.hash[:12].upper()}\n0x0 reset\n0x4000 _ZN1A5tableE\n")
        expected = {(0, "reset"), (4, "A::b(int, char)::{lambda()#1}"), (0x4000, "A::table")}
        for data in text.encode(), text.replace("\n", "\r\n").encode("utf-16"):
            self.assertEqual(self.symbols("fw", "--names", self.write("names", data)), expected)

    def test_the_file_beside_the_image_is_read_first(self):
        self.write("fw.names", "0x0 a\n0x4 b\n")
        self.assertEqual(self.symbols("fw"), {(0, "a"), (4, "b")})
        self.assertEqual(self.symbols("fw", "--names", self.write("more", "0x4 c")),
                         {(0, "a"), (4, "c")})

    def test_names_for_another_image_draw_a_remark(self):
        self.write("names", ".image 00000000\n0x0 a\n")
        self.assertIn(self.hash, self.run_tool("anefw", "funcs", "fw", "--names", "names").err)

    def test_mistakes(self):
        for text, saying in [
            (".format 2\n", "names:1:9: error: this names file is of format 2"),
            ("\n40 bare\n", "names:2:1: error: expected .image or an address such as 0x1a40"),
            ("0x40\n", "a name must follow"),
            ("0x2 odd\n", "0x2 is inside an instruction"),
            ("0x99999 far\n", "fw has nothing at 0x99999"),
            (".image abc\n", "at least its first 8 digits"),
            (images.macho(), "a names file is text"),
        ]:
            self.assert_fails("anefw", "info", "fw", "--names", self.write("names", text),
                              saying=saying)

    @needs_firmware
    def test_every_verb_shows_them(self):
        self.write("fw", built("v1.im4p"))
        self.write("fw.names", f"{address_of('v1', '_ZN9CSneTMDrv10waitTQIdleEj'):#x} my_wait\n")
        for verb, *more in (["symbols"], ["strings"], ["funcs"], ["dis"], ["mmio"], ["elf"],
                            ["xrefs", "my_wait"], ["diff", BUILT / "v2.im4p"]):
            self.assertIn("my_wait", self.run_tool("anefw", verb, "fw", *more, status=(0, 1)).out)


@needs_firmware
class Commands(Case):
    def test_the_table_in_each_form_of_the_image(self):
        self.write("dump", built("v1-stripped.macho")[repack.PAGE:])
        for args in [BUILT / "v1.elf"], [BUILT / "v1.macho"], [BUILT / "v1.im4p"], [
                "dump", "--base", "0x8000"]:
            table = self.run_json("anefw", "commands", *args)["commands"]
            self.assertEqual([(c["id"], c["name"][len("CSNE_CMD_"):]) for c in table], [
                (0, "START"), (1, "STOP"), (2, "RESET"), (3, "CONFIG_GET"), (6, "BUILDINFO"),
                (0x11, "PING"), (0x24, "SUSPEND"), (0x204, "PROCEDURE_CALL"),
                (0x403, "INFERENCE_CALL")])

    def unusual(self, version, *args):
        table = self.run_json("anefw", "commands", BUILT / f"{version}.im4p", *args)["commands"]
        return [(c["name"], c["status"], c["known_id"]) for c in table if c["status"] != "same"]

    def test_it_is_held_against_the_database_and_its_overlays(self):
        self.assertEqual(self.unusual("v1"), [("CSNE_CMD_INFERENCE_CALL", "renumbered", 0x404)])
        self.assertEqual(self.unusual("v2"), [("CSNE_CMD_MADE_UP", "new", None)])
        self.write("mine.yaml", "firmware:\n  commands:\n    CSNE_CMD_MADE_UP: {id: 0x500}\n"
                                "    CSNE_CMD_PING:\n")
        self.assertEqual(self.unusual("v2", "--regdb", "mine.yaml"),
                         [("CSNE_CMD_PING", "new", None)])


class Database(Case):
    @needs_corpus
    def test_the_commands_are_the_published_ones(self):
        directions = {"to_fw": "to_firmware", "unknown": None}
        known = self.run_json("anefw", "commands", self.write("fw", images.macho()))["absent"]
        self.assertEqual(
            [(c["id"], c["name"], c["direction"]) for c in known],
            [(int(row["id"], 16), row["name"],
              directions.get(row["direction_per_guide"], row["direction_per_guide"]))
             for row in read_table(SHARED / "facts" / "csne-commands.tsv")])

    def test_anereg_checks_it(self):
        for text, saying in [
            ("commands: {CSNE_CMD_X: {direction: both}}", "needs an 'id'"),
            ("commands: {CSNE_CMD_PING: {di: 1}}", "unknown key"),
            ("patchbay: {LONGER: {doc: x}}", "has 4 characters"),
            ("system_registers: {S3_9_C0_C0_0: X}", "expected an encoding"),
            ("files: {x*: {generation: h99}}", "h99"),
        ]:
            self.write("mine.yaml", f"firmware:\n  {text}\n")
            self.assert_fails("anereg", "check", "--regdb", "mine.yaml",
                              saying=["mine.yaml:2:", saying])


@needs_firmware
class Export(Case):
    def export(self, *args):
        self.run_tool("anefw", "elf", *args, "-o", "out.elf")
        return self.dir / "out.elf"

    def test_symbols_have_the_linker_s_addresses_and_sizes(self):
        def functions(elf):
            return {(s.name, s.address, s.size) for s in elf.symbols if s.function}

        exported = repack.Elf(self.export(BUILT / "v1.macho").read_bytes())
        self.assertEqual(functions(exported), functions(images.truth("v1")))

    @needs("llvm-nm")
    def test_guesses_are_marked(self):
        self.assertLessEqual({(address_of("v1", "_ZN9CSneTMDrv10waitTQIdleEj"), "maybe_waitTQIdle"),
                              (0, "sub_0")}, nm(self.export(BUILT / "v1.im4p")))

    @needs("aarch64-linux-gnu-objdump")
    def test_objdump_reads_it_as_the_original(self):
        def listing(path):
            text = output_of("aarch64-linux-gnu-objdump", "-d", path)
            return re.findall(r"^ +\w+:\t[^<\n]*|^\w+ <.*", text, re.M)

        expected = listing(BUILT / "v1.elf")
        self.assertGreater(len(expected), 300)
        self.assertEqual(listing(self.export(BUILT / "v1.macho")), expected)

    @needs("gdb-multiarch")
    def test_gdb_follows_a_signed_pointer_to_a_carried_name(self):
        self.run_tool("anefw", "diff", BUILT / "v1.macho", BUILT / "v2.im4p", "--carry", "-o", "n")
        slot = address_of("v2", "_ZTV9CSneTMDrv") + 16
        self.assertEqual(struct.unpack_from("<Q", built("v2-stripped.macho"),
                                            repack.PAGE + slot)[0] >> 63, 1)
        text = output_of("gdb-multiarch", "-nx", "-batch", "-ex", f"info symbol *(long *){slot}",
                         "-ex", "x/i start", "-ex", "disassemble 'CSneTMDrv::reset()'",
                         self.export(BUILT / "v2.im4p", "--names", "n"))
        self.assertRegex(text, r"CSneTMDrv::reset\(\) in section .text\n +0x0 <start>:\tadr")
        self.assertIn("End of assembler dump", text)
