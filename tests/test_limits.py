"""Each limit of docs/reference/limits.md ends in a refusal that names it."""

import struct
import subprocess
import sys

import programs
from assembly import H13_HEAD, AssemblyCase
from support import BIN, ROOT, stress

ADD = BIN.parent / "dumps/add.hwx"
MIB = 1 << 20
EXPANDS = "MiB of text"
OVERLAY = "format: 1\ngeneration: h13\n"


class Limits(AssemblyCase):
    def sparse(self, size, start=b"# text\n" * 2000):
        with open(self.dir / "big", "wb") as file:
            file.write(start)
            file.truncate(size)
        return "big"

    def assert_bad_overlay(self, text, saying):
        self.assert_fails("anereg", "list", "--regdb", self.write("o.yaml", text), saying=saying)


class Sizes(Limits):
    def test_any_file(self):
        self.assert_fails("anedump", self.sparse(4096 * MIB + 1), saying="limit of 4 GiB")

    def test_each_kind_of_text(self):
        dump = ["anefw", "symbols", self.write("dump", bytes(64)), "--base", "0"]
        for mib, *command in [
            (768, "aneasm", "big"), (768, "aneasm", "--base", ADD, "big"), (128, "anedump", "big"),
            (8, "anereg", "list", "--regdb", "big"), (256, "anereg", "trace", "big"),
            (64, "ane-shell", "--device", "snapshot:big", "-c", "info"),
            (64, *dump, "--names", "big"), (4, "anediff", "--sweep", "big"),
        ]:
            with self.subTest(command):
                self.sparse(mib * MIB + 1)
                self.assert_fails(*command, saying=f"may have {mib} MiB")

    def test_firmware(self):
        self.assert_fails("anefw", "info", self.sparse(256 * MIB + 1), saying="limit is 256 MiB")
        self.assert_fails("anefw", "info", "--base", "0", self.sparse(128 * MIB + 4),
                          saying="limit is 128 MiB")

    @stress
    def test_an_endless_pipe(self):
        endless = "import os\ntry:\n while os.write(1, bytes(1 << 20)): pass\nexcept OSError: pass"
        for command, saying in (["anedump", "-"], "512 MiB"), (["ane-shell"], "16 MiB"):
            with subprocess.Popen([sys.executable, "-c", endless], stdout=subprocess.PIPE) as feed:
                result = subprocess.run([BIN / command[0], *command[1:]], stdin=feed.stdout,
                                        capture_output=True, text=True, cwd=self.dir)
            self.assertEqual(result.returncode, 2)
            self.assertIn(saying, result.stderr)


class Programs(Limits):
    def test_the_search_for_hex(self):
        stream = programs.linked_stream([programs.h13_task()])
        title, dump = "Some words.\n", stream.hex(" ") + "\n"
        self.run_tool("anedump", self.write("near", title * 1000 + dump))
        self.assert_fails("anedump", self.write("far", title * (4 * MIB // 11) + dump),
                          saying="no hex dump in its first 4 MiB")

    @stress
    def test_numbers_in_a_dump(self):
        self.assert_fails("anedump", self.write("d", "1 2 3 4 5 6 7 8\n" * (4 * MIB + 1)),
                          saying="d:4194305:1: error: more than 33554432 numbers")

    def test_zeros_in_a_stream(self):
        stream = programs.sized_stream([programs.h16_task()])
        self.assert_fails("anedump", self.sparse(4095 * MIB, stream), saying="more than 64 MiB")
        self.assert_fails("anedump", self.sparse(4095 * MIB, b""), saying="no known task stream")

    def test_a_large_gap_is_listed_unread(self):
        start = ADD.read_bytes()
        listing = self.run_tool("anedump", self.sparse(len(start) + 2048 * MIB, start)).out
        self.assertRegex(listing, r"stray +2147\d{6} bytes")

    def test_load_commands(self):
        commands = struct.pack("<2I", 0x99, 8) * 16385
        header = struct.pack("<8I", 0xbeefface, 0x80, 4, 2, 16385, len(commands), 0, 0)
        self.assert_fails("anedump", self.write("p", header + commands), saying="16384")

    def test_what_a_container_holds(self):
        def holding(*commands):
            return programs.macho(4, commands, [], b"")

        port = programs.command(0x40, programs.pack([0x18, 0, 0, 0]) + b"p\0")
        streams = [(b"text_section_start_for_", 0, 0)] * 1025
        runtime = programs.segment(b"__RUNTIME", 0, 0, 0, 1, [(b"__runtime", 0, 0)])
        for program, saying in (
                (holding(programs.segment(b"S", 0, 0, 0, 1, [(b"s", 0, 0)] * 4097)), "4096 sec"),
                (holding(*[port] * 1025), "more than 1024 ports"),
                (holding(*[programs.thread(1, 0, {}, {})] * 1025), "more than 1024 procedures"),
                (programs.macho(11, [runtime], streams, b""), "more than 1024 procedures")):
            self.assert_fails("anedump", self.write("p", program), saying=saying)

    def test_nothing_is_written_that_would_read_back_wrong(self):
        def procedures(count, ports):
            return ".target h13\n" + "".join(f".procedure p{k}\n" + "".join(
                f".input {name} [1,1,1,1] slot=none\n" for name in ports(k)) + "task {}\n"
                for k in range(count))

        self.assert_refused(procedures(2, lambda k: [f"a{k}_{n}" for n in range(513)]),
                            "more than 1024 ports")
        self.assert_refused(procedures(1024, lambda k: "abcdefghijklmnop"), "16384 load commands")
        most = self.assemble(procedures(1024, lambda k: "abc"))
        self.assertEqual(len(self.decode(most)["tasks"]), 1024)
        self.assert_refused(".target h14\n.input a [1,1,1,1] slot=128\ntask {}", "slots 0 to 127")
        far = H13_HEAD + ".scratch 0xf0000000\ntask {}\n"
        self.assert_refused(far, "addresses of 32 bits")
        ports = self.decode(self.assemble(far.replace("h13", "h13\n.layout 7.6.4")))["ports"]
        self.assertEqual([port["slot"] for port in ports], [4, 5, 6])

    def test_words_in_a_task(self):
        task = programs.h13_task()
        task = task._replace(body=task.body + [0, 0] * 32690)
        self.assert_fails("anedump", self.write("p", programs.hwx({"p": ([task], [])})),
                          saying="have 65537 words; a task has 10 to 65536")

    def test_padding_that_belongs_to_nothing(self):
        program = bytearray(ADD.read_bytes())
        program[0x1c] = 1
        source = self.source_of(bytes(program))
        self.assert_refused(source.replace(f"size={len(program):#x}", "size=0xffffffff"), "256 MiB")


class Sources(Limits):
    def test_nesting(self):
        self.assert_refused('.include "s.txt"', "includes nest more than 30 deep")
        self.assert_refused(".for i in 0..1 {" * 1000, "blocks nest more than 32 deep")
        self.assert_refused(".const x = " + "(" * 1000, "nested more than 64 deep")

    @stress
    def test_expansion(self):
        self.write("w.bin", bytes(MIB))
        for level in range(20):
            self.write(f"i{level}", f'.include "i{level + 1}"\n' * 2 + "#" * 20000)
        self.write("i20", "")
        forever = ".for k in 0..1 << 60"
        for name, text in {
            "loop": f"{forever} {{}}",
            "includes": '.include "i0"',
            "tasks": f"{forever} {{ task {{}} }}",
            "file": f'.weights {{ {forever} {{ repeat 0 file "w.bin" }} }}',
            "repeat": ".weights repeat (1 << 40) fp16 1",
            "array": f"task {{ {forever} {{ CoeffBaseAddr Addr=i{' ' * 9999}* 64 }} }}",
            "symbols": f"{forever} {{ .symbol a }}",
        }.items():
            with self.subTest(name):
                self.assert_refused(H13_HEAD + text, EXPANDS)
        self.assert_fails("aneasm", "--base", ADD, self.write("p", f"{forever} {{ Win=1 }}"),
                          saying=EXPANDS)

    @stress
    def test_tasks(self):
        self.assert_refused(".target h16\n" + "task {}\n" * (MIB + 1), "more than 1048576 tasks")

    def test_zeros(self):
        self.assert_refused(H13_HEAD + ".weights { zero 1 << 30; zero 1 << 20 }", "1024 MiB")

    def test_long_runs_of_zeros_keep_their_places(self):
        data = "hex 01; zero 70000; at: hex 02; align 1 << 18; repeat 2 zero 70000; uint32 at"
        program = self.assemble(f"{H13_HEAD}task {{}}\n.trailing {{ {data}; zero 70000 }}")
        expected = (programs.pad(b"\1" + bytes(70000) + b"\2", 1 << 18) + bytes(140000)
                    + struct.pack("<I", 70001) + bytes(70000))
        self.assert_same_bytes(program[-len(expected):], expected)

    def test_counts(self):
        self.assert_refused(H13_HEAD + ".for k in 0..1024 { .procedure p; task {} }",
                            "more than 1024 procedures")
        self.assert_refused(".target h13\n" + "".join(f".input p{n} [1,1,1,1] slot=none\n"
                                                      for n in range(1025)), "1024")
        errors = self.assert_refused("nonsense\n" * 1000).err
        self.assertEqual(errors.count(": error: "), 50)


class Database(Limits):
    def test_nesting(self):
        self.assert_bad_overlay("[" * 1000, "nested more than 32 deep")

    def test_aliases_count_as_what_they_stand_for(self):
        self.assert_bad_overlay("a0: &a0 [x, x]\n" + "".join(
            f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)), "more than 131072 values")
        self.assert_bad_overlay(f"a: &a {'x' * 100000}\nb: [{'*a, ' * 1000}]", "131072 values")
        self.assert_bad_overlay("".join(f"- &a{n} x\n" for n in range(1001)), "1000 anchors")

    def test_counts(self):
        self.assert_bad_overlay("---\nformat: 1\n" * 5000, "more than 4096 documents")
        self.assert_bad_overlay("generations:\n" + "".join(f"  g{n}: {{}}\n" for n in range(300)),
                                "more than 256 generations")
        soc = "{aperture: 4096, units: {ane: {base: 0, power_manager: 0}}}"
        self.assert_bad_overlay("socs:\n" + "".join(f"  s{n}: {soc}\n" for n in range(300))
                                + "---\nsoc: s0\n", "more than 256 SoCs")
        self.assert_bad_overlay(
            OVERLAY + "blocks:\n" + "".join(f"  B{n}: {{}}\n" for n in range(4097)), "4096 keys")

    def test_ancestors(self):
        def chain(length):
            return "".join(f"---\ngeneration: g{n + 1}\nextends: g{n}\n"
                           for n in range(length)).replace("g0", "h11")

        self.run_tool("anereg", "list", "--regdb", self.write("o.yaml", chain(63)))
        self.assert_bad_overlay(chain(64), "more than 64 generations in one line of descent")

    def test_fields(self):
        fields = ", ".join(f"F{n}: {{bits: 0}}" for n in range(257))
        self.assert_bad_overlay(f"{OVERLAY}blocks: {{PE: {{registers: {{Cfg: {{fields: {{{fields}"
                                + "}" * 5, "more than 256 fields")

    @stress
    def test_what_multiplies_the_work(self):
        def many(count, entry):
            return ", ".join(entry.replace("#", str(n)).replace("@", str(4 * n))
                             for n in range(count))

        def block(registers):
            return f"blocks: {{New: {{base: 0x100000, registers: {{{registers}}}}}}}\n"

        for name, text in {
            "aliases": OVERLAY + f"blocks: {{PE: {{aliases: [{many(100000, 'a#')}]}}}}",
            "enum": OVERLAY + f"enums: {{E: {{{many(4000, '#: e#')}}}}}\n" + block(
                many(1000, "R#: {offset: @, fields: {A: {bits: [31, 0], enum: E}}}")),
            "descendants": "generation: h16\n" + block(many(2000, "R#: {offset: @}")) + "".join(
                f"---\ngeneration: g{n}\nextends: h16\n" for n in range(200)),
            "list of generations": "generation: g0\nextends: h11\n" + "".join(
                f"---\ngeneration: g{n + 1}\nextends: g{min(n, 60)}\n" for n in range(200)
            ) + f"---\ngeneration: [{many(100000, 'h11')}]\n",
        }.items():
            with self.subTest(name):
                self.assert_bad_overlay(text, "2^28 steps")

    def test_arrays(self):
        def arrays(number, count):
            return OVERLAY + "blocks:\n  New:\n    base: 0x100000\n    registers:\n" + "".join(
                f"      R{n}: {{offset: {4096 * n}, count: {count}}}\n" for n in range(number))

        self.assert_bad_overlay(arrays(1, 1025), "1024")
        self.assert_bad_overlay(arrays(17, 1024), "more than 16384 register words")

    def test_the_depth_of_folders(self):
        self.write("db/" + "d/" * 9 + "o.yaml", "nonsense: 1")
        self.run_tool("anereg", "list", "--regdb", "db")
        self.assert_fails("anereg", "list", "--regdb", "db/d", saying="unknown key 'nonsense'")

    def test_a_folder_that_contains_itself(self):
        (self.dir / "db").mkdir()
        for number in range(64):
            (self.dir / f"db/{number}").symlink_to(".")
        self.assert_fails("anereg", "list", "--regdb", "db", saying="more than 65536 files")


class Work(Limits):
    def convolution(self, channels, size, tasks):
        shape = f"[1,{channels},{size},{size}]"
        return self.write("p", self.assemble(
            f".target h13\n.input x {shape}\n.output y {shape}\n.const GROUPS = 1\n"
            f'.include "{ROOT}/dumps/conv.inc"\n'
            f".for k in 1..{tasks} {{ task : conv {{ Kw=1 Kh=1 }} }}\n"))

    def test_one_task(self):
        self.assert_fails("anerun", self.convolution(256, 1024, 1), "x=1", "--force",
                          saying="the limit is 134217728")
        self.assert_fails("anerun", self.convolution(8192, 64, 1), "x=1", "--force",
                          saying=["too large to run", "2.75e+11 products", "limit is 1.37e+11"])

    def test_one_run(self):
        self.assert_fails("anerun", self.convolution(1024, 128, 100), "x=1", "--force",
                          saying="run it in parts, with --task")
        self.assert_fails("anerun", ADD, "a=1", "b=1", "--repeat", 1 << 40, saying="lower --repeat")

    def test_a_simulated_chip_has_the_same_limit(self):
        for device in "sim", "sim:t600x":
            self.assert_fails("anerun", self.convolution(1024, 128, 100), "x=1", "--force",
                              "--device", device, saying="simulating this would take")

    def test_skipped_tasks_count_for_each_run(self):
        self.assert_fails("anerun", self.convolution(1, 1, 1000), "x=1", "--force", "--task",
                          "998-999", "--repeat", 1 << 20, saying="lower --repeat")

    def test_buffers_count_together(self):
        stride = 700 * MIB // 31 // 64 * 64  # for 32 channels
        self.run_tool("aneasm", "--base", ADD, "--to", "td",
                      "--set", f"TileDMASrc.SrcPlaneStride.Stride={stride}",
                      "--set", f"TileDMASrc.Src2PlaneStride.Stride={stride}",
                      "--set", f"TileDMADst.PlaneStride.Stride={stride}", "-o", "wide")
        self.assert_fails("anerun", "wide", "5=1", "6=1", "--force",
                          saying=["slot 6 needs 73", "all buffers may have 2048 MiB"])

    def test_scripts(self):
        self.assert_fails("ane-shell", self.write("self", "source self"), saying="nested 16 deep")
        for level in range(3):
            self.write(f"s{level}", f"source s{level + 1}\n" * 200)
        self.write("s3", "")
        self.assert_fails("ane-shell", "s0", saying="sources more than 16384")

    @stress
    def test_one_command_of_the_shell(self):
        for command, saying in [
                ("help" + " a" * 131072, "may have 131072 words"),
                ("dump 0x26a000000 -n 2097200", "may access 2097152 registers"),
                (f"load {ADD}; sweep @0x9000=0..1048576", "more than 1048576 trials")]:
            with self.subTest(saying):
                self.assert_fails("ane-shell", self.write("script", command), saying=saying)

    @stress
    def test_a_long_trace(self):
        self.run_tool("ane-shell", "--log", "log", "-c", "power on")
        self.assert_fails("anereg", "trace", self.write("t", self.read("log") + b"# a\n" * 4194304),
                          saying="more than 4194304")

    @stress
    def test_a_trace_of_too_many_registers(self):
        self.write("t", "".join(f"R.4 {4 * i:#x}\n" for i in range((1 << 20) + 1)))
        self.assert_fails("anereg", "trace", "t", saying="more than 1048576 different registers")
