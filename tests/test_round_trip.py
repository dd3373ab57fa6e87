"""`anedump --asm` and then `aneasm` give the same bytes again."""

import functools
import random
import struct

import macho
import programs
from assembly import AssemblyCase
from programs import ADD_PORTS, h13_task, h16_task, hwx, linked_stream, run, sized_stream
from support import CORPUS, needs_corpus

CHAIN = [h13_task(), h13_task({0x8800: 0x80004}, depends_on=0),
         h13_task(blocks=programs.H13_SHORT_BLOCKS)]


def poke(program, offset, data):
    return program[:offset] + data + program[offset + len(data):]


class Built(AssemblyCase):
    def test_every_container_and_framing(self):
        stream = linked_stream(CHAIN)
        for name, program in {
            "h11 stream": linked_stream([programs.h11_task()] * 2),
            "h13 stream": stream,
            "stream and weights": programs.pad(stream, 16) + bytes(range(100)),
            "h16 stream": sized_stream([h16_task(), h16_task(depends_on=0)]),
            "h19 stream": sized_stream([programs.h19_task()] * 3),
            "wrapper": programs.wrapper(stream, 0x274, 3),
            "old wrapper": programs.wrapper(stream, 0x274, 3, header_size=0x800),
            "h13 hwx": hwx({"net": (CHAIN, ADD_PORTS)}, weights=bytes(range(128))),
            "h16 hwx": hwx({"net": ([h16_task()], ADD_PORTS)}, subtype=7),
            "procedures": hwx({"one": (CHAIN, ADD_PORTS), "two": (CHAIN[:1], ADD_PORTS)}),
            "h19 hwx": programs.h19_hwx({"a": [programs.h19_task()], "b": [programs.h19_task()]}),
        }.items():
            with self.subTest(name):
                self.assertIn("Common.", self.assert_round_trip(program))

    def test_runs_of_every_short_length(self):
        program = hwx({"net": (CHAIN, ADD_PORTS)})
        for length in range(22, 36):
            with self.subTest(length):
                self.assert_round_trip(program + b"\1" * length)

    def test_odd_packets(self):
        twice = [run(0x4500, 1), run(0x4500, 2), run(0x7000, 3, 4), run(0x4504, 5, slot=9)]
        source = self.assert_round_trip(sized_stream([h16_task(*twice)]), "--gen", "h16")
        self.assertIn(".packets", source)
        self.assertIn(".earlier", source)

    def test_odd_ids(self):
        source = self.assert_round_trip(poke(linked_stream(CHAIN), 0x300, b"\x09"))
        self.assertIn("TID=9", source)

    def test_the_hash_in_a_saved_dump_still_holds(self):
        def mix(state, value):
            state = (state ^ value) * 0x9e3779b97f4a7c15 % 2**64
            return state ^ state >> 32

        def mix_bytes(state, data):
            whole = len(data) // 8
            values = [len(data), *struct.unpack_from(f"<{whole}Q", data), *data[8 * whole:]]
            return functools.reduce(mix, values, state)

        plain = programs.wrapper(linked_stream([h13_task()]), 0x274, 1)
        tasks, gap, weights = (0x1000, 0x274), plain[0x1274:0x1280], (0x1280, 64)
        places = functools.reduce(mix, tasks + weights, len(plain))
        contents = mix(mix_bytes(len(plain), plain[:0x1000]), tasks[1])
        contents = mix_bytes(mix(mix_bytes(contents, gap), weights[1]), b"")
        # A stray byte in padding, and a count of pages that differs from the computed one.
        for offset, expected in (0x700, places), (0x28, contents):
            self.assertIn(f".exact layout={expected % 2**32:#010x} ",
                          self.assert_round_trip(poke(plain, offset, b"\7")))

    def test_large_weights_are_compact(self):
        weights = random.Random(1).randbytes(300_000) + bytes(1_000_000)
        source = self.assert_round_trip(hwx({"net": (CHAIN, ADD_PORTS)}, weights=weights))
        self.assertLess(len(source), 500_000)

    def test_a_damaged_program_is_not_rebuilt(self):
        self.write("cut", linked_stream(CHAIN)[:0x400])
        self.assert_fails("aneasm", "--base", "cut", saying="cut")
        self.assertEqual([path.name for path in self.dir.iterdir()], ["cut"])


@needs_corpus
class Real(AssemblyCase):
    def real(self, name):
        return (CORPUS / name).read_bytes()

    def test_the_whole_corpus_is_rebuilt_by_the_rules_alone(self):
        paths = [path for kind in ("hwx", "ane", "td") for path in CORPUS.glob(f"*/*.{kind}")]
        self.assertGreater(len(paths), 70)
        for path in sorted(paths):
            with self.subTest(path.name):
                self.assertNotIn(".exact", self.assert_round_trip(path.read_bytes()))

    def test_a_dump_is_short(self):
        self.assertLess(len(self.source_of(self.real("h13/tinygrad-sum.hwx"))), 16 * 1024)

    def test_records_give_their_streams(self):
        for path in sorted(CORPUS.glob("*/*.json")):
            with self.subTest(path.name):
                expected = path.with_suffix(".td").read_bytes()
                self.assert_same_bytes(self.aneasm("--base", path), expected)
                self.assert_same_bytes(self.assemble(self.source_of(path.read_bytes())), expected)

    def test_nonsense_in_every_register(self):
        rng = random.Random(2)
        program = bytearray(self.real("h13/tinygrad-conv.hwx"))
        offset = macho.Container(program).section("__text").offset + 40
        for _, count in programs.H13_BLOCKS:
            program[offset + 4:offset + 4 + 4 * count] = rng.randbytes(4 * count)
            offset += 4 + 4 * count
        self.assertLess(len(self.assert_round_trip(bytes(program))), 32 * 1024)

    def test_stray_and_trailing_bytes(self):
        for name, offset in [("h13/tinygrad-sum.hwx", 0x3f00), ("h13/tinygrad-concat.hwx", 0x42f0),
                             ("h13/allbilly-sum.ane", 0x1278), ("h14/altea-matmul.hwx", 0x3ff0)]:
            with self.subTest(name):
                self.assert_round_trip(poke(self.real(name), offset, b"stray"))
                self.assert_round_trip(self.real(name) + b"\0tail")

    def test_an_unknown_load_command(self):
        program = self.real("h13/tinygrad-sum.hwx")
        banner = program.index(macho.Container(program).bodies(8)[0])
        self.assertIn(".command 0x77",
                      self.assert_round_trip(poke(program, banner, struct.pack("<I", 0x77))))

    def test_whatever_can_be_read_is_rebuilt(self):
        rng, rebuilt = random.Random(3), 0
        for name in ["h13/tinygrad-conv.hwx", "h15/altea-matmul.hwx", "h13/allbilly-conv.ane"] * 25:
            original = self.real(name)
            offset = rng.choice([i for i, byte in enumerate(original[:0x4400]) if byte])
            program = poke(original, offset, rng.randbytes(1))
            with self.subTest(name, offset=offset, byte=program[offset]):
                dump = self.run_tool("anedump", "--asm", self.write("p", program), status=(0, 2))
                if dump.returncode == 0:
                    self.assert_same_bytes(self.assemble(dump.stdout), program)
                    rebuilt += 1
        self.assertGreater(rebuilt, 50)
