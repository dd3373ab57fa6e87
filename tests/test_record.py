"""mil-hwx-compiler's JSON records read as the streams that they describe."""

import json
import struct

import programs
from support import CORPUS, Case, needs_corpus

LINKED = [programs.h13_task(), programs.h13_task({0xc: 7}, blocks=programs.H13_SHORT_BLOCKS),
          programs.h13_task(depends_on=1)]
SIZED = [programs.h16_task(), programs.h16_task(programs.run(0x4504, 5), depends_on=0)]


def count_values(word, linked):
    if linked:
        return (word >> 26) + 1
    return 1 + (bin(word >> 15 & 0xffff).count("1") if word >> 31 else word >> 15 & 0x3f)


def describe(tasks, linked):
    """The task descriptors, with the headers that the tasks have in their stream."""
    stream = programs.linked_stream(tasks) if linked else programs.sized_stream(tasks)
    offset = 0 if linked else 16
    for task in tasks:
        packets, index = [], 0
        while index < len(task.body):
            count = count_values(task.body[index], linked)
            packets.append({"header": f"0x{task.body[index]:08x}", "count": count})
            index += 1 + count
        size = 4 * len(task.header + task.body)
        header = struct.unpack_from(f"<{len(task.header)}I", stream, offset)
        words = {f"0x{address:05x}": f"0x{value:08x}" for address, value in task.writes}
        yield {"blocks": {"0x00000": {"name": "all", "words": words}}, "records": packets,
               "header_words": [f"0x{word:08x}" for word in header], "size_bytes": size}
        offset = programs.up(offset + size, 0x100 if linked else 16)


def record(target, tasks, **more):
    return {"error": None, "hwx_sha256": "", "program_descriptor": {"task_count": len(tasks)},
            "target": target, "task_descriptors": list(describe(tasks, target == "h13")), **more}


def tensor(binding, channels):
    return {"binding": binding, "element_code": 5, "shape": [1, channels, 1, 1],
            "strides": [64 * channels, 64, 64, 2], "total_bytes": 64 * channels}


def text_of(content):
    return json.dumps(content, indent=2, sort_keys=True)


class RecordCase(Case):
    def dump(self, content, *args):
        return self.run_json("anedump", self.write("r.json", text_of(content)), *args)


class Records(RecordCase):
    def assert_same(self, dump, stream, generation):
        bare = self.run_json("anedump", "--gen", generation, self.write("bare", stream))
        for key in "container", "generation", "generation_assumed", "size", "tasks", "messages":
            self.assertEqual(dump[key], bare[key])

    def test_linked_tasks(self):
        self.assert_same(self.dump(record("h13", LINKED)), programs.linked_stream(LINKED), "h13")

    def test_sized_tasks(self):
        self.assert_same(self.dump(record("h17", SIZED)), programs.sized_stream(SIZED), "h17")
        self.assertIn("mil-hwx-compiler record", self.run_tool("anedump", "r.json").out)

    def test_gen_overrules_the_target(self):
        for target in "h17", "h99":
            self.assertEqual(self.dump(record(target, SIZED), "--gen", "h16")["generation"], "h16")

    def test_first_task_need_not_end_with_the_destination(self):
        task = programs.h13_task(blocks=programs.H13_BLOCKS[::-1])
        self.assertEqual(self.dump(record("h13", [task]))["tasks"][0]["writes"], task.writes)

    def test_register_written_twice_has_its_last_value(self):
        task = programs.h16_task(programs.run(0x4500, 9))
        writes = self.dump(record("h16", [task]))["tasks"][0]["writes"]
        self.assertEqual([value for address, value in writes if address == 0x4500], [9, 9])

    def test_several_programs(self):
        for target, tasks, preamble in ("h13", LINKED[:2], 0), ("h16", SIZED, 16):
            content = record(target, tasks, programs=[
                {"task_count": 2, "task_section": {"offset": offset}} for offset in (0, 0x1000)])
            content["task_descriptors"] *= 2
            dump = self.dump(content)
            self.assertEqual([p["task_count"] for p in dump["procedures"]], [2, 2])
            self.assertEqual(dump["tasks"][2]["offset"], 0x1000 + preamble)
            self.assertEqual([t["writes"] for t in dump["tasks"]], [t.writes for t in tasks * 2])

    def test_shapes_only_where_the_slot_is_certain(self):
        for inputs, shape in ([8, 8], [1, 8, 1, 1]), ([8, 1], None), ([8], None):
            tensors = [tensor(1, channels) for channels in inputs] + [tensor(2, 3)]
            ports = self.dump(record("h16", SIZED, tensor_descriptors=tensors))["ports"]
            self.assertEqual({port["slot"]: port["shape"] for port in ports},
                             {6: shape, 7: shape, 8: [1, 3, 1, 1]})

    def test_as_editors_save_it(self):
        content = record("h16", SIZED)
        tasks = self.dump(content)["tasks"]
        for text in (json.dumps(content, separators=",:"), json.dumps(content, indent="\t"),
                     text_of(content).replace("\n", "\r\n").encode("utf-16")):
            self.assertEqual(self.run_json("anedump", self.write("other", text))["tasks"], tasks)


class Faults(RecordCase):
    def assert_fault(self, text, ntasks, saying):
        result = self.assert_fails("anedump", "--json", self.write("r.json", text), saying=saying)
        self.assertRegex(result.err, r"\Ar\.json:\d+:\d+: [^\n]*\n\Z")
        self.assertEqual(len(json.loads(result.out)["tasks"]) if result.out else 0, ntasks)

    def test_place(self):
        text = text_of(record("h16", SIZED)).replace('"0x00000005"', '"five"')
        before = text[:text.index('"five"')].split("\n")
        self.assert_fault(text, 1, [f"r.json:{len(before)}:{len(before[-1]) + 1}:", "'five'"])

    def test_faults_in_the_second_task(self):
        for change, saying in [
            ({"blocks": {}}, '"blocks" has no value'),
            ({"records": None}, '"records" must be a list'),
            ({"records": [{}]}, 'the key "header"'),
            ({"records": [{"header": "0x0", "count": 2}]}, "has 1 values, not 2"),
            ({"records": [], "size_bytes": None}, "but the headers give it"),
            ({"size_bytes": 4}, "bytes, not 4"),
            ({"header_words": []}, "has no header"),
            ({"header_words": ["0x100000000"]}, "up to 32 bits"),
            ({"decode_error": "values are truncated"}, "not recorded: values are truncated"),
        ]:
            for target, tasks in ("h13", LINKED), ("h16", SIZED):
                with self.subTest(target=target, saying=saying):
                    content = record(target, tasks)
                    content["task_descriptors"][1].update(change)
                    self.assert_fault(text_of(content), 1, saying)

    def test_wild_links(self):
        for link in "0x0", "0x10", "0xffffff00":
            content = record("h13", LINKED)
            content["task_descriptors"][0]["header_words"][7] = link
            self.assert_fault(text_of(content), 1, f"task 1 would start at {link}")

    def test_task_count(self):
        for count, ntasks, saying in (3, 2, "count here is 3"), (1, 1, "task 1 is beyond"):
            content = record("h16", SIZED, program_descriptor={"task_count": count})
            self.assert_fault(text_of(content), ntasks, saying)

    def test_no_program(self):
        self.assert_fault(text_of(record("h16", [], error="no such op")), 0, "error: no such op")
        self.assert_fault(text_of(record("h16", [])), 0, "has no task")
        self.assert_fault(text_of(record("h99", SIZED)), 0, "h99")
        self.assert_fault('# only "task_descriptors"\n', 0, "expected an object")

    def test_cut_off(self):
        text = text_of(record("h16", SIZED))
        self.assert_fault(text[:text.rindex('"records"')], 1, "r.json")
        cuts = [self.write(f"cut{n}", text[:n]) for n in range(40, len(text), 13)]
        self.assertEqual(self.run_tool("anedump", *cuts, status=2).err.count("\n"), len(cuts))


@needs_corpus
class Corpus(Case):
    def test_each_record_is_its_stream(self):
        paths = sorted(CORPUS.glob("*/oracle-*.json"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                dump = self.run_json("anedump", path)
                bare = self.run_json("anedump", "--gen", path.parent.name, path.with_suffix(".td"))
                for key in "generation", "size", "unclaimed", "tasks", "messages":
                    self.assertEqual(dump[key], bare[key])
                self.assertTrue(all(port["shape"] for port in dump["ports"]))
