"""anefw funcs, strings and xrefs. The truth is from the linker: symbols and unwind records."""

import struct
import unittest

import unwind
from compiled import CodeCase
from support import BIN, ROOT, Case, needs, output_of

SAMPLES = BIN.parent / "firmware"
needs_samples = unittest.skipUnless((SAMPLES / "v1.im4p").exists(), "run 'make firmware'")


def symbols_of(elf):
    """For each function's demangled name, its address and size."""
    rows = (line.split(None, 3) for line in output_of("llvm-nm", "-SC", elf).splitlines())
    return {name: (int(address, 16), int(size, 16)) for address, size, kind, name in rows
            if kind in "Tt" and int(size, 16)}


@needs("llvm-readelf", "llvm-dwarfdump")
class Libraries(Case):
    def check(self, names):
        paths = unwind.libraries(names)
        if not paths:
            self.skipTest("the arm64 cross libraries are not installed")
        s = unwind.score(BIN / "anefw", paths, self.dir / "text.bin")
        self.assertGreater(s.true, 200)
        self.assertGreaterEqual(s.right / s.true, 0.97, s)
        self.assertGreaterEqual(s.right / s.found, 0.97, s)
        self.assertGreaterEqual(s.sized / s.right, 0.97, s)

    def test_each_large_part_of_glibc(self):
        for name in "libc", "libm", "ld-linux-aarch64":
            with self.subTest(name):
                self.check([name])

    def test_a_library_in_cxx(self):
        self.check(["libstdc++"])


@needs_samples
@needs("llvm-nm")
class Sample(Case):
    def setUp(self):
        super().setUp()
        self.symbols = symbols_of(SAMPLES / "v1.elf")
        self.stripped, self.named = SAMPLES / "v1.im4p", SAMPLES / "v1.macho"

    def address(self, name):
        return next(at for full, (at, _) in self.symbols.items() if full.split("(")[0] == name)

    def users(self, subject, *options):
        matches = self.run_json("anefw", "xrefs", self.named, subject, *options)["matches"]
        return {((r["function"] or "").split("(")[0], r["kind"]) for m in matches for r in m["to"]}

    def test_bounds_are_those_of_the_symbols(self):
        for version in "v1", "v2":
            found = self.run_json("anefw", "funcs", SAMPLES / f"{version}.im4p")["functions"]
            self.assertEqual([(f["address"], f["size"]) for f in found],
                             sorted(symbols_of(SAMPLES / f"{version}.elf").values()))

    def test_guesses_are_marked(self):
        listed = self.run_json("anefw", "funcs", self.stripped)["functions"]
        found = {f["address"]: f for f in listed}
        push, count = self.address("CSneTMDrv::push"), self.address("CSneTMDrv::eventCount")
        for address, name, guess in [(self.address("CSneTMDrv::init"), "CSneTMDrv::init", True),
                                     (self.address("CSneTMDrv::waitTQIdle"), "waitTQIdle", True),
                                     (push, f"CSneTMDrvH14_{push:x}", True),
                                     (count, f"sub_{count:x}", False)]:
            self.assertEqual((found[address]["name"], found[address]["guess"]), (name, guess))
        self.assertIn("waitTQIdle?\n", self.run_tool("anefw", "funcs", self.stripped, "wait*").out)
        listing = self.run_tool("anefw", "dis", self.stripped, "waitTQIdle?").out
        self.assertIn("waitTQIdle?:\n", listing)

    def test_the_users_name_beats_a_guess_in_every_verb(self):
        address = self.address("CSneTMDrv::waitTQIdle")
        names = self.write("my.names", f".format 1\n{address:#x} mine\n")
        for verb, *rest in ["funcs"], ["dis"], ["strings"], ["mmio"], ["xrefs", "tq.STATUS"]:
            out = self.run_tool("anefw", verb, self.stripped, *rest, "--names", names).out
            self.assertRegex(out, r"\bmine\b(?!\?)", verb)

    def test_strings_have_their_users(self):
        found = {s["text"]: s for s in self.run_json("anefw", "strings", self.stripped)["strings"]}
        self.assertEqual([f["address"] for f in found["queueId < (8)"]["functions"]],
                         [self.address(f"CSneTMDrv::{name}")
                          for name in ("setPriority", "push", "waitTQIdle")])
        self.assertEqual(len(found["CSNE_CMD_PING"]["pointers"]), 1)
        self.assertIn("RTKit-1000.1.1", found)

    def test_references_to_each_kind_of_subject(self):
        self.assertEqual(self.users("push"), {("handleCall", "call")})
        self.assertEqual(self.users(hex(self.address("handleCall"))), {("dispatch", "jump")})
        self.assertEqual(self.users("CPowerDrv::isIdle"), {("", "pointer")})
        self.assertEqual(self.users("priority < (64)"), {("CSneTMDrv::setPriority", "address")})
        self.assertEqual(self.users("for TQ("), {("CSneTMDrv::waitTQIdle", "address")})
        self.assertEqual(self.users("0x285c20400"), {("CSneTMDrv::push", "write")})
        self.assertEqual(self.users("tq.STATUS[3]"), {("CSneTMDrv::waitTQIdle", "read")})
        for register in "tq.STATUS", "tq.STATUS[*]", "0x285c20804":
            self.assertEqual(self.users(register),
                             {("CSneTMDrv::isIdle", "read"), ("CSneTMDrv::waitTQIdle", "read")})

    def test_a_field_leaves_out_what_spares_its_bits(self):
        self.assertIn(("CPowerDrv::reset", "modify"), self.users("PS_TD.TARGET"))
        self.assertNotIn(("CPowerDrv::reset", "modify"), self.users("PS_TD.ACTUAL"))

    def test_references_from_a_function(self):
        match, = self.run_json("anefw", "xrefs", self.named, "push")["matches"]
        self.assertEqual({(r["kind"], r["text"]) for r in match["from"]},
                         {("write", "@0x285c20400"), ("write", "tq.DOORBELL[*] = 0x1"),
                          ("address", '"./sne/drivers/tm/CSneTMDrvH14.cpp"'),
                          ("address", '"queueId < (8)"'), ("call", "assertFailed")})

    def test_a_function_is_picked_by_address_range_or_mangled_name(self):
        at = self.address("CSneTMDrv::enableQueues")
        for text in (hex(at + 4), "_ZN9CSneTMDrv12enableQueuesEv",
                     *(f"{at:#x}{between}{at + 8:#x}" for between in ("..", "-", ":"))):
            found = self.run_json("anefw", "funcs", self.named, text)["functions"]
            self.assertEqual([f["address"] for f in found], [at], text)

    def test_mistakes(self):
        self.assert_fails("anefw", "disasm", self.named, saying="did you mean dis?")
        self.assert_fails("anefw", "xrefs", self.named, "psuh", saying="did you mean push?")
        self.assert_fails("anefw", "dis", self.named, "psuh", saying="no function matches 'psuh'")
        self.assert_fails("anefw", "dis", self.named, "0x20..0x10", saying="is not a range")
        self.assert_fails("anefw", "dis", self.named, "taskManager", saying="there is no code at")


class Compiled(CodeCase):
    def test_names_from_the_strings_that_compilers_make(self):
        for flags in ["-O2"], ["-Os", "-mcmodel=tiny"]:
            elf = self.compile(ROOT / "tests/code/asserts.cpp", *flags)
            output_of("ld.lld", "-s", "-e", "start", self.dir / "code.o", "-o", elf)
            found = self.run_json("anefw", "funcs", elf)["functions"]
            self.assertEqual({f["name"] for f in found if f["guess"]},
                             {"drainQueue", "Queue::push", "reset_engine"})

    def test_names_from_messages_and_not_from_expressions(self):
        for text, name in [("Queue::dump %p", "Queue::dump"), ("Queue::open failed", "Queue::open"),
                           ("waitIdle(%d) failed", "waitIdle"), ("reset()\\n", "reset"),
                           ("Queue::kMax % 4 == 0", "sub_4"), ("Queue::kMax > n", "sub_4"),
                           ("Queue::ready()", "sub_4"), ("queueId out of range", "sub_4")]:
            elf = self.assemble(f'''ret\n adr x0, 1f\n b start
                                    .section .rodata\n 1: .asciz "{text}"''')
            self.assertEqual(self.run_json("anefw", "funcs", elf)["functions"][1]["name"], name)

    def test_a_short_string_at_the_end_of_a_dump_is_no_function(self):
        dump = self.write("dump.bin", struct.pack("<I", 0xd65f03c0) + b"\0Obj::dump %p\n\0")
        self.assertEqual(len(self.run_json("anefw", "funcs", dump, "--base", "0")["functions"]), 1)

    def test_references_to_a_system_register(self):
        elf = self.assemble("""mrs x0, s3_3_c15_c8_0\n msr vbar_el1, x0\n msr s3_3_c15_c8_0, x0
                               mrs x1, s3_7_c15_c15_7\n ret""")
        both = [(0, "read"), (8, "write")]
        for name, expected in [("L2C_ERR_STS_EL1", both), ("S3_3_C15_C8_0", both),
                               ("VBAR_EL1", [(4, "write")]), ("s3_7_*", [(12, "read")])]:
            match, = self.run_json("anefw", "xrefs", elf, name)["matches"]
            self.assertEqual([(r["at"], r["kind"]) for r in match["to"]], expected, name)

    def test_a_branch_within_a_function_is_found_by_its_target(self):
        elf = self.assemble("cbz x0, 1f\n nop\n 1: ret")
        match, = self.run_json("anefw", "xrefs", elf, "loc_8")["matches"]
        self.assertEqual([(r["at"], r["kind"]) for r in match["to"]], [(0, "jump")])

    def test_a_string_carries_no_escape_to_the_terminal(self):
        elf = self.assemble('adr x0, 1f\n ret\n .section .rodata\n 1: .asciz "\\033[2Jcleared"')
        for verb, *rest in ["strings"], ["dis"], ["xrefs", "cleared"]:
            self.assertIn('"\\e[2Jcleared"', self.run_tool("anefw", verb, elf, *rest).out)


class Hostile(Case):
    """Work that grew with the square of these would run into the tests' time limit."""

    def ask(self, verb, words):
        image = self.write("image.bin", struct.pack(f"<{len(words)}I", *words))
        return self.run_json("anefw", verb, image, "--base", "0")

    ADDRESS = [0xd2880000, 0xf2ad7840, 0xf2c00040]  # x0 = 0x26bc24000
    STORE, RET = 0xb8004401, 0xd65f03c0  # str w1, [x0], #4

    def test_a_function_of_nothing_but_loops(self):
        add, branch_back = 0x91000442, 0xb5ffffa1
        for count in 4000, 150_000:
            words = self.ADDRESS + [self.STORE] + [add] * 3 + [branch_back, add] * count
            self.assertEqual([f["size"] for f in self.ask("funcs", words)["functions"]],
                             [4 * len(words)])
            self.assertEqual([a["register"] for a in self.ask("mmio", words)["accesses"]],
                             ["tm.ADDR"])

    def test_a_chain_of_calls_that_pass_an_address_on(self):
        words = self.ADDRESS + [self.STORE, 0x94000003, 0x94000002, self.RET] * 50_000
        self.assertEqual([a["register"] for a in self.ask("mmio", words)["accesses"][:2]],
                         ["tm.ADDR", "tm.INFO"])

    def test_too_many_functions(self):
        image = self.write("image.bin", struct.pack("<I", 0x94000002) * 600_000)
        self.assert_fails("anefw", "funcs", image, "--base", "0", saying="too large to analyse")
