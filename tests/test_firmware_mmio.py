"""anefw mmio, on what compilers make of known accesses."""

import re

from compiled import CLANG, GCC, CodeCase
from support import CORPUS, ROOT, Case, needs, needs_corpus

SOURCE = ROOT / "tests/code/accesses.c"


def summary(access):
    value, mask = ("-" if access[key] is None else hex(access[key]) for key in ("value", "mask"))
    register = access["register"] or f"@{access['address']:#x}"
    return f"{access['kind']} {register} {access['width']} {value} {mask}"


def constant(register, value):
    return "".join(f"{move} {register}, #{value >> shift & 0xffff}, lsl #{shift}\n"
                   for move, shift in (("movz", 0), ("movk", 16), ("movk", 32)))


class Compilers(CodeCase):
    def check(self, compiler, *flags):
        comments = re.findall(r"/\* ((?:read|write) .*) \*/\nAPART \w+ (\w+)", SOURCE.read_text())
        expected = {(function, each) for text, function in comments for each in text.split("; ")}
        with self.subTest(flags):
            report = self.run_json("anefw", "mmio", self.compile(SOURCE, *flags, compiler=compiler))
            self.assertEqual(report["soc"], "t8103")
            self.assertEqual({(a["function"], summary(a)) for a in report["accesses"]}, expected)
            self.assertNotIn("guess", {a["basis"] for a in report["accesses"]})

    def test_clang(self):
        for level in "012sz":
            self.check(CLANG, f"-O{level}")
        self.check(CLANG, "-O2", "-mcmodel=tiny", "-mbranch-protection=pac-ret+b-key")

    @needs(GCC[0])
    def test_gcc(self):
        for level in "012s":
            self.check(GCC, f"-O{level}")


class Assembled(CodeCase):
    def accesses(self, elf, *options):
        return [summary(a) for a in self.run_json("anefw", "mmio", elf, *options)["accesses"]]

    def test_an_address_from_adrp_adr_or_a_literal(self):
        elf = self.assemble("""
            .inst 0x90121128 // adrp x8, 0x24224000 further on
            str wzr, [x8, #8]
            ldr x9, =0x26bc24054
            ldrb w0, [x9]
            ret""", address=0x26bc24000 - 0x24224000)
        self.assertEqual(self.accesses(elf), ["write tm.PUSH 32 0x0 -", "read tm.STATUS 8 - -"])

    def test_pairs_and_steps(self):
        elf = self.assemble(constant("x8", 0x26bc24000) + """
            mov w1, #7
            stp w0, w1, [x8], #8
            str w1, [x8]
            ldr w0, [x8, #4]!
            ret""")
        self.assertEqual(self.accesses(elf), ["write tm.ADDR 32 - -", "write tm.INFO 32 0x7 -",
                                              "write tm.PUSH 32 0x7 -", "read tm.TQ_ENABLE 32 - -"])

    def test_an_overwritten_base_is_forgotten(self):
        elf = self.assemble(constant("x8", 0x26bc24000) + "ldr x8, [x0]\n str wzr, [x8]\n ret")
        self.assertEqual(self.accesses(elf), [])
        self.assertIn("nothing was seen to reach", self.run_tool("anefw", "mmio", elf).err)

    def test_the_user_gives_the_field(self):
        elf = self.assemble("ldr x8, [x0, #0x48]\n ldr w0, [x8, #0x28]\n ret")
        for field, expected in [("0x48=0x285c20400", ["read tm.EVENT_COUNT 32 - -"]),
                                ("sta*:72=0x285c20400", ["read tm.EVENT_COUNT 32 - -"]),
                                ("Other::*:0x48=0x285c20400", []), ("0x40=0x285c20400", [])]:
            self.assertEqual(self.accesses(elf, "--field", field), expected, field)
        self.assert_fails("anefw", "mmio", elf, "--field", "0x48", saying="an offset and an")
        self.assert_fails("anefw", "mmio", elf, "--field", "8=0x1000", saying="is not in an engine")

    def test_chips_with_one_base_are_told_apart(self):
        for address, soc in (0x285c24008, "t600x"), (0x285c20428, "t602x"):
            elf = self.assemble(constant("x8", address) + "ldr w0, [x8]")
            result = self.run_tool("anefw", "mmio", elf)
            self.assertEqual((result.out.split(",")[0], result.err), (soc, ""))
        elf = self.assemble(constant("x8", 0x284000100) + "ldr w0, [x8]")
        self.assertIn("assuming t602x; its addresses fit t600x",
                      self.run_tool("anefw", "mmio", elf).err)
        self.assertEqual(self.run_json("anefw", "mmio", elf, "--soc", "t6001")["soc"], "t600x")

    def test_globs(self):
        elf = self.compile(SOURCE, "-O1")
        self.assertEqual(self.accesses(elf, "TQ.BAR*"), ["write tq.BAR1[*][*] 32 0x0 -"])
        self.assertEqual(self.accesses(elf, "0x26bc24ff0"), self.accesses(elf, "unknown"))

    def test_an_index_that_is_cut_to_32_bits_keeps_its_stride(self):
        loop = constant("x10", 0x285c20810) + """
            mov x8, #0
         1: and x12, x8, #%s
            add x8, x8, #0x2c
            str wzr, [x10, x12]
            cbnz x0, 1b
            ret"""
        for mask, stride in (0xfffffffc, 0x2c), (0xfffffff0, 0x10), (0xfc, 4):
            access, = self.run_json("anefw", "mmio", self.assemble(loop % mask))["accesses"]
            self.assertEqual(access["strides"], [stride], hex(mask))

    def test_it_is_narrowed_by_whatever_names_a_register(self):
        elf = self.assemble(constant("x8", 0x26bc24000) + """
            str wzr, [x8, #8]
            mov w9, #0x148
            umaddl x8, w0, w9, x8
            add x8, x8, #0x1000
            str wzr, [x8, #0x10]
            ret""")
        push, priority = "write tm.PUSH 32 0x0 -", "write tq.PRIORITY[*] 32 0x0 -"
        for name in "tm", "PUSH.QUEUE", "@0x26bc24008", "0x26bc24000..0x26bc24010", "0xc":
            self.assertEqual(self.accesses(elf, name), [push], name)
        for name in "tq.PRIORITY[3]", "tq.PRIORITY[*]", hex(0x26bc25010 + 3 * 0x148):
            self.assertEqual(self.accesses(elf, name), [priority], name)
        self.assertIn("no access matches", self.run_tool("anefw", "mmio", elf, "tm.INFO").err)
        self.assert_fails("anefw", "mmio", elf, "tm.PUHS", saying="tm.PUSH")
        self.assert_fails("anefw", "mmio", elf, "--overlay", "a.yaml", saying="-o a.yaml")

    def test_a_register_of_another_soc_is_explained(self):
        elf = self.assemble(constant("x8", 0x285c20428) + "ldr w0, [x8]")
        for verb in "mmio", "xrefs":
            self.assert_fails("anefw", verb, elf, "tm.PUSH", saying=["t8103, t600x", "for t602x"])

    def test_a_function_does_not_hide_the_register_of_its_name(self):
        elf = self.assemble("ret\n.type push, %function\npush:" + constant("x8", 0x26bc24008)
                            + "str w0, [x8]\n ret")
        matches = self.run_json("anefw", "xrefs", elf, "PUSH")["matches"]
        self.assertEqual([m["name"] for m in matches], ["push", "tm.PUSH"])

    def test_the_overlay_loads_and_names_all_that_was_unknown(self):
        elf = self.assemble(constant("x8", 0x285c20400) + constant("x9", 0x28e084100) + """
            ldr w0, [x8, #0x28]
            str wzr, [x8]
            strb wzr, [x8, #1]
            ldr x0, [x8, #8]
            ldr x0, [x8, #0x10]
            ldr w0, [x8, #0x14]
            ldr w0, [x9]
            add x8, x8, x1, lsl #6
            str w0, [x8, #0x200]
            ret""")
        names = self.write("my.names", ".format 1\n0x0 it's: {odd}\n")
        self.run_tool("anefw", "mmio", elf, "--overlay", "--names", names, "-o", "new.yaml")
        report = self.run_json("anefw", "mmio", elf, "--regdb", "new.yaml")
        self.assertEqual([a["register"] for a in report["accesses"]], [
            "tm.EVENT_COUNT", *(f"unknown.R_1C204{low}" for low in ("00", "00", "08", "10", "14")),
            "unknown_pmgr.R_4100", "unknown.R_1C20600"])
        self.run_tool("anereg", "check", "--regdb", "new.yaml")
        self.run_tool("anefw", "mmio", elf, "--overlay", "--regdb", "new.yaml", "-o", "none.yaml")
        again = self.run_json("anefw", "mmio", elf, "--overlay", "--regdb", "new.yaml",
                              "--regdb", "none.yaml")
        self.assertIn("lacks no address", again["overlay"])


@needs_corpus
class Corpus(Case):
    def test_every_form_of_the_image(self):
        for name in "sym.macho", "strip.macho", "plain.im4p":
            report = self.run_json("anefw", "mmio", CORPUS / "firmware" / name)
            self.assertEqual(list(map(summary, report["accesses"])), [
                "write @0x285c20400 32 - -", "write @0x285c20404 32 0x2 -",
                "read tm.EVENT_COUNT 32 - -", "write tq.DOORBELL[*] 32 - -",
                "read tm.GATE 32 - -", "modify tm.GATE 32 0x10 0x10"])
