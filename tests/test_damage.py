"""Damaged, cut-off and foreign files: all that can be decoded, then the place and the cause."""

import json
import random
import struct

import programs
from programs import h13_task, h16_task, hwx, linked_stream, sized_stream
from support import Case

HWX = hwx({"net": ([h13_task()] * 3, programs.ADD_PORTS)})
ANE = programs.wrapper(linked_stream([h13_task()] * 2), 628, 2)


def with_word(data, offset, value):
    return data[:offset] + struct.pack("<I", value) + data[offset + 4:]


class Damage(Case):
    def assert_damage(self, data, ntasks, *saying):
        result = self.assert_fails("anedump", "--json", self.write("f", data), saying=saying)
        dump = json.loads(result.out)
        self.assertTrue(dump["damaged"])
        self.assertEqual(len(dump["tasks"]), ntasks)
        return dump["tasks"]

    def test_cut_inside_a_task(self):
        tasks = self.assert_damage(HWX[:0x4300 + 0x130], 2, "f: offset 0x4430: error:",
                                   "inside task 1")
        self.assertEqual(tasks[0]["writes"], h13_task().writes)
        self.assertEqual(tasks[1]["writes"], h13_task().writes[:64])
        self.assertEqual([t["damaged"] for t in tasks], [False, True])

    def test_cut_before_the_tasks_still_gives_the_ports(self):
        result = self.assert_fails("anedump", "-", stdin=HWX[:0x2000], saying="offset 0x2000")
        self.assertRegex(result.out, r"4 +sum +output")

    def test_a_cut_task_claims_no_reset_values(self):
        tasks = self.assert_damage(sized_stream([h16_task()] * 2)[:-12], 2, "cut off")
        self.assertIn("Common.InHeight.Hin", tasks[0]["fields"])
        self.assertNotIn("Common.InHeight.Hin", tasks[1]["fields"])

    def test_cut_bare_streams(self):
        stream = linked_stream([h13_task()] * 2)
        self.assert_damage(stream[:0x200], 1, "offset 0x200", "task 0 is cut off")
        self.assert_damage(stream[:0x280], 1, "offset 0x280", "before task 1")

    def test_bad_links(self):
        self.assert_damage(with_word(HWX, 0x431c, 0x300), 2, "offset 0x431c",
                           "not past its own end")
        self.assert_damage(with_word(HWX, 0x431c, 0x602), 2, "not a multiple of 4")
        self.assert_damage(with_word(HWX, 0x431c, 0xfffff000), 2, "before task 2")
        self.assert_damage(with_word(HWX, 0x431c, 0), 2, "count here is 3, but the stream has 2")
        self.assert_damage(with_word(HWX, 0x4004, 3 << 16), 1, "offset 0x4300", "have 4 words")

    def test_a_bad_packet_spoils_only_its_task(self):
        tasks = self.assert_damage(with_word(HWX, 0x4554, 0xfc017800), 3, "offset 0x4554",
                                   "task 1: packet 0xfc017800 has 64 values", "room for 7")
        self.assertEqual(tasks[2]["writes"], h13_task().writes)

    def test_a_lost_link_in_a_bare_stream(self):
        self.assert_damage(with_word(linked_stream([h13_task()] * 2), 0x1c, 0), 1,
                           "links to no other")

    def test_damage_does_not_sway_the_generation(self):
        stream = linked_stream([h13_task()] * 2)[:0x300] + random.Random(1).randbytes(0x274)
        result = self.assert_fails("anedump", "--json", "-", stdin=stream, saying="task 1")
        self.assertEqual(json.loads(result.out)["generation"], "h13")

    def test_bytes_after_a_sized_stream(self):
        self.assert_damage(programs.pad(sized_stream([h16_task()]), 16) + b"\xff" * 64, 1,
                           "is not a task")

    def test_a_broken_wrapper_record(self):
        self.assert_fails("anedump", "-", stdin=with_word(ANE, 0x20, 99),
                          saying=["offset 0x20", "more ports than slots"])

    def test_a_bad_tensor_descriptor(self):
        descriptor = HWX.index(struct.pack("<2I", 3, 0x1e)) - 8
        self.assert_damage(with_word(HWX, descriptor + 0x7c, 0x9999), 3, "at 0x9999")
        odd = with_word(HWX, descriptor + 0x14, 7)
        self.assertIn("unknown direction 7", self.run_tool("anedump", "-", stdin=odd).err)

    def test_bad_load_commands(self):
        self.assert_fails("anedump", "-", stdin=with_word(HWX, 16, 2), saying="but more follow")
        self.assert_fails("anedump", "-", stdin=with_word(HWX, 36, 0),
                          saying=["offset 0x20", "load command 0 claims 0 bytes"])
        self.assert_damage(with_word(HWX, 16, 99), 3, "of the header's 99")

    def test_every_truncation_of_a_container_fails(self):
        for data in HWX, ANE, programs.h19_hwx({"main": [programs.h19_task()]}):
            sizes = sorted({*range(0, 0x400, 3), *range(0, len(data), 97), len(data) - 0x800,
                            len(data) - 1})
            names = [self.write(f"cut{size}", data[:size]) for size in sizes]
            errors = self.run_tool("anedump", "--task", "9", *names, status=2).err
            blamed = {line.split(":")[0] for line in errors.splitlines() if ": error: " in line}
            self.assertEqual(blamed, set(names))

    def test_every_command_fails_on_a_truncation(self):
        self.write("whole", HWX)
        for data in HWX[:-1], HWX[:0x4400], ANE[:-1]:
            self.write("cut", data)
            for command in (
                *(["anedump", "cut", option] for option in (
                    "--asm", "--json", "--summary", "--check", "--cost", "--html", "--dot",
                    "--weights=w")),
                ["anediff", "whole", "cut"], ["anediff", "--quiet", "cut", "cut"],
                ["aneasm", "--base", "cut"], ["anereg", "coverage", "cut"],
                ["anerun", "cut", "5=1", "6=1"], ["ane-shell", "-c", "load cut"],
            ):
                with self.subTest(command=command, size=len(data)):
                    self.assert_fails(*command, saying="cut: offset")

    def test_random_damage_never_crashes(self):
        rng = random.Random(2)
        samples = [HWX, ANE, sized_stream([h16_task()] * 2), hwx({"n": ([h16_task()], [])}, 7)]
        names = []
        for number in range(600):
            data = bytearray(rng.choice(samples))
            used = [i for i in range(0, len(data), 4) if any(data[i:i + 4])]
            for offset in rng.sample(used, 3):
                data[offset + rng.randrange(4)] = rng.choice([0, 1, 0x7f, 0xff, rng.randrange(256)])
            names.append(self.write(f"m{number}", bytes(data)))
        self.run_tool("anedump", *names, status=2)
        lines = self.run_tool("anedump", "--json", *names, status=2).out.splitlines()
        self.assertGreater(len([json.loads(line) for line in lines]), 500)

    def test_other_files_are_named(self):
        macho = struct.pack("<8I", 0xfeedfacf, 0x100000c, 0, 2, 0, 0, 0, 0)
        for data, what in [
            (b"", "an empty file"), (macho, "a Mach-O file"), (with_word(macho, 12, 5), "firmware"),
            (b"\x30\x83\x18\x80\x14\x16\x04IM4P\x16\x04anef", "firmware"),
            (b"\x08\x04\x12\x3c\x0a\x1a\x0a\x05image", "a Core ML model"),
            (b"program(1.3)\n[buildInfo = dict<string, string>({})]\n", "a Core ML model"),
            (b"\x7fELF\2\1\1" + bytes(57), "an ELF file"), (b"Dear reader,\n", "text"),
            (bytes(4096), "no known task stream"),
            (random.Random(1).randbytes(4096), "no known task stream"),
        ]:
            with self.subTest(what):
                result = self.assert_fails("anedump", self.write("x.hwx", data), saying=what)
                self.assertEqual(result.out, "")
        self.write("net.mlmodelc/coremldata.bin", b"")
        self.assert_fails("anedump", "net.mlmodelc", saying="a Core ML model")
        self.assert_fails("anedump", "absent", saying="cannot read absent: No such file")

    def test_one_bad_file_does_not_stop_the_others(self):
        result = self.assert_fails("anedump", "--json", self.write("a", HWX), "absent",
                                   self.write("b", ANE), saying="absent")
        self.assertEqual([json.loads(line)["file"] for line in result.out.splitlines()], ["a", "b"])
