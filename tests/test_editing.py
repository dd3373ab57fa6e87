"""After an edit of a dump, all that is computed follows."""

import re
import struct

import macho
import programs
from assembly import AssemblyCase
from programs import ADD_PORTS, h13_task, h16_task, linked_stream, sized_stream
from support import CORPUS, needs_corpus

TASK = re.compile(r"^task .*?^}\n", re.M | re.S)
WEIGHTS = re.compile(r"^\.weights.*?^}\n", re.M | re.S)
BANNER = re.compile(r"^\.banner.*?^}\n", re.M | re.S)
PORT = re.compile(r"^\.(?:input|output) .*\n", re.M)


def with_tasks(source, order):
    tasks = TASK.findall(source)
    head, *_, tail = TASK.split(source)
    return head + "".join(tasks[i] for i in order) + tail


class Streams(AssemblyCase):
    def test_adding_removing_and_reordering_tasks(self):
        linked = [h13_task({0xc: 1}), h13_task({0xc: 2}, blocks=programs.H13_SHORT_BLOCKS),
                  h13_task({0xc: 3})]
        sized = [h16_task(), h16_task(programs.run(0x4504, 1, 2, 3)), h16_task(programs.run(8, 5))]
        for tasks, stream in [(linked, linked_stream), (sized, programs.h16_stream)]:
            source = self.source_of(stream(tasks))
            for order in [[2, 1, 0], [0, 2], [1], [0, 1, 1, 2, 0]]:
                with self.subTest(stream.__name__, order=order):
                    self.assert_same_bytes(self.assemble(with_tasks(source, order)),
                                           stream([tasks[i] for i in order]))

    def test_a_dependency_follows_its_task(self):
        first, other = h13_task({0xc: 1}), h13_task({0xc: 2})
        source = self.source_of(linked_stream([first, other, h13_task(depends_on=0)]))
        self.assert_same_bytes(self.assemble(with_tasks(source, [1, 0, 2])),
                               linked_stream([other, first, h13_task(depends_on=1)]))
        self.assert_refused(with_tasks(source, [1, 2]), "is called 't0'")

    def test_a_sized_task_grows(self):
        before = [h16_task(), h16_task()]
        source = self.source_of(sized_stream(before)).replace("}\n", "Hin=9\n}\n", 1)
        tasks = self.decode(self.assemble(source))["tasks"]
        self.assertEqual(sorted(tasks[0]["writes"]), sorted(before[0].writes + [[0x8, 9]]))
        self.assertEqual(tasks[0]["header"][0] >> 16, tasks[0]["size"] // 4)
        self.assertEqual(tasks[1]["writes"], before[1].writes)

    def test_a_wrapper_follows(self):
        def wrapper(tasks, ports, weights):
            return programs.wrapper(linked_stream(tasks), 0x274, len(tasks), ports, weights)

        source = self.source_of(wrapper([h13_task()], ADD_PORTS, bytes(range(64))))
        source = WEIGHTS.sub(".weights repeat 20000 hex 01\n", with_tasks(source, [0, 0]))
        ports = [port._replace(shape=[1, 300, 2, 40]) for port in ADD_PORTS]
        self.assert_same_bytes(self.assemble(source.replace("[1,32,1,1]", "[1,300,2,40]")),
                               wrapper([h13_task()] * 2, ports, b"\1" * 20000))


@needs_corpus
class Containers(AssemblyCase):
    def real(self, name):
        return (CORPUS / name).read_bytes()

    def test_one_real_program_is_edited_into_another(self):
        """Ports, tasks, weights and banner are all that is copied."""
        source = self.source_of(self.real("h13/tinygrad-sum.hwx"))
        rest = BANNER.sub("", TASK.sub("", PORT.sub("", source)))
        for name in ["conv", "gemm", "concat", "sigmoid"]:
            with self.subTest(name):
                goal = self.real(f"h13/tinygrad-{name}.hwx")
                text = self.source_of(goal)
                parts = [
                    part for kind in (PORT, TASK, WEIGHTS, BANNER) for part in kind.findall(text)
                ]
                self.assert_same_bytes(self.assemble(rest + "".join(parts)), goal)

    def test_growth_by_pages_moves_all_that_follows(self):
        original = self.real("h13/tinygrad-conv.hwx")
        old = macho.Container(original)
        new = macho.Container(self.assemble(with_tasks(self.source_of(original), [0] * 30)))
        text, const = new.section("__text"), new.section("__const")
        self.assertEqual(text.size, 29 * 0x300 + 0x274)
        self.assertEqual(const.address, programs.up(text.address + text.size, 64))
        self.assertEqual(new.contents("__const"), old.contents("__const"))
        self.assertEqual(sorted(offset for offset, _ in text.relocations),
                         sorted(offset + 0x300 * task for task in range(30)
                                for offset, _ in old.section("__text").relocations))
        self.assertEqual([section.address - 0x4000 for section in new.sections[2:]],
                         [section.address for section in old.sections[2:]])
        self.assertEqual({s.value - const.address for s in new.symbols if s.name.startswith("K6")},
                         {0, 0x40, 0x80})
        ports = {s.name: s.value for s in new.symbols if s.name in ("image", "probs@output")}
        descriptor = new.bodies(4)[0]
        self.assertEqual(struct.unpack_from("<6Q", descriptor, 0x10),
                         (text.address, const.address, 0, 0, ports["probs@output"], ports["image"]))
        self.assertEqual(struct.unpack_from("<2I", descriptor, 0x818), (0x274 // 4 - 1, 30))

    def test_a_new_shape_reaches_the_symbols(self):
        source = self.source_of(self.real("h13/tinygrad-conv.hwx"))
        new = macho.Container(self.assemble(source.replace("fp16 [1,3,1,1]", "fp16 [1,300,2,40]")))
        self.assertEqual([section.size for section in new.sections[2:]], [300 * 2 * 128] * 2)
        strides = next(s.name for s in new.symbols if s.name.startswith("image:"))
        self.assertEqual(re.findall(r";(\d+);\d+=s(\d+)", strides),
                         [("1", "76800"), ("300", "256"), ("2", "128"), ("40", "2")])

    def test_disabled_channels_lose_their_relocations(self):
        edited = self.aneasm("--base", CORPUS / "h13/tinygrad-conv.hwx",
                             "--set", "CoeffDMAConfig[1..2].En=0")
        new = macho.Container(edited)
        self.assertEqual(len(new.section("__text").relocations), 1)
        self.assertEqual(sum(s.name.startswith("K6") for s in new.symbols), 1)

    def test_stray_bytes_stay_until_the_layout_changes(self):
        program = bytearray(self.real("h13/tinygrad-sum.hwx"))
        program[0x3f00:0x3f05] = b"stray"
        source = self.source_of(program)
        self.assertIn(b"stray", self.assemble(source.replace("LogEvents=0x422", "LogEvents=1")))
        self.assertNotIn(b"stray", self.assemble(with_tasks(source, [0, 0])))
        self.assertIn("remark", self.remarks)

    def test_unexplained_words_of_a_port_stay(self):
        program = bytearray(self.real("h13/tinygrad-conv.hwx"))
        offset = program.index(macho.Container(program).bodies(4)[1]) + 0x38
        program[offset] = 4
        self.assertEqual(self.assemble(with_tasks(self.source_of(program), [0, 0]))[offset], 4)

    def test_a_new_scratch_size_drops_its_figure(self):
        source = self.source_of(self.real("h13/allbilly-atan2-macos14.hwx"))
        self.assertIn("figure=", source)
        edited = self.assemble(source.replace(".scratch 0x1000000", ".scratch 0x4000"))
        self.assertIn(".scratch 0x4000\n", self.source_of(edited))

    def test_an_edit_lands_where_the_weights_overlap_the_tasks(self):
        program = bytearray(self.real("h13/allbilly-mul.hwx"))
        program[0x130:0x132] = b"\0\x40"
        edited = self.patch(program, "PE.OpMode=max")
        self.assertEqual(self.decode(edited)["tasks"][0]["fields"]["PE.Cfg.OpMode"], "max")

    def test_a_damaged_task_is_not_dropped_in_silence(self):
        program = bytearray(self.real("h13/allbilly-atan2-macos14.hwx"))
        program[0xc557] = 0xfc
        source = self.run_tool("anedump", "--asm", self.write("p", program), status=2).out
        self.assert_same_bytes(self.assemble(source), program)
        self.assert_fails("aneasm", "source.txt", "--to", "ane", saying="damaged")
