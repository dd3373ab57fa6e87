"""Finding the tasks and ports in each kind of file."""

import programs
from programs import Port, h11_task, h13_task, h16_task, h19_task, hwx, linked_stream, sized_stream
from support import Case


class Containers(Case):
    def dump(self, data, *args):
        return self.run_json("anedump", "-", *args, stdin=data)

    def assert_tasks(self, dump, tasks):
        self.assertEqual([t["writes"] for t in dump["tasks"]], [t.writes for t in tasks])

    def ports(self, dump):
        return [Port(p["name"], p["direction"], p["shape"], p["slot"]) for p in dump["ports"]]

    def test_hwx(self):
        tasks = [h13_task(), h13_task(blocks=programs.H13_SHORT_BLOCKS), h13_task(depends_on=1)]
        dump = self.dump(hwx({"net": (tasks, programs.ADD_PORTS)}))
        self.assertEqual((dump["format"], dump["container"], dump["generation"]), (1, "hwx", "h13"))
        self.assertEqual((dump["compiler"], dump["target"]), ("zin_ane_compiler v7.6.4", "h13"))
        self.assertCountEqual(self.ports(dump), programs.ADD_PORTS)
        self.assertEqual(dump["ports"][0]["strides"], [2048, 64, 64, 2])
        self.assert_tasks(dump, tasks)
        self.assertEqual([t["offset"] for t in dump["tasks"]], [0x4000, 0x4300, 0x4500])
        self.assertEqual(dump["tasks"][2]["fields"]["Header.W10.DTID"], 1)
        self.assertNotIn("Header.W10.DTID", dump["tasks"][1]["fields"])
        self.assertNotIn("KernelDMASrc.CoeffBaseAddr[0].Addr", dump["tasks"][1]["fields"])

    def test_kernel_slot_does_not_announce_a_header_word(self):
        task = h13_task(kernel=7)
        self.assert_tasks(self.dump(linked_stream([task])), [task])

    def test_early_generations(self):
        for subtype, name, cores in [(0, "m10", 2), (1, "h11", 8), (2, "t0", 16), (3, "h12", 8)]:
            with self.subTest(name):
                tasks = [h11_task(cores)] * 2
                dump = self.dump(hwx({"net": (tasks, [])}, subtype))
                self.assertEqual(dump["generation"], name)
                self.assert_tasks(dump, tasks)
                self.assertEqual(dump["tasks"][0]["fields"]["Common.InDim.Win"], 7)
                bare = self.dump(linked_stream(tasks))
                self.assertEqual((bare["generation"], bare["generation_assumed"]),
                                 ("h11" if cores == 8 else name, cores == 8))

    def test_sized_hwx(self):
        ports = [Port("x", "input", [1, 32, 256, 7], 6), Port("y", "output", [1, 32, 256, 7], 8)]
        tasks = [h16_task(), h16_task(depends_on=0), h16_task(programs.run(0x4500, 0x80008))]
        dump = self.dump(hwx({"main": (tasks, ports)}, subtype=9))
        self.assertEqual((dump["generation"], dump["generation_assumed"]), ("h17", False))
        self.assertEqual(self.ports(dump), ports)
        self.assert_tasks(dump, tasks)
        self.assertEqual(dump["tasks"][2]["fields"]["PE.Cfg.OpMode"], "max")

    def test_several_procedures(self):
        other = [Port("a", "input", [1, 32, 1, 1], 4), Port("z", "output", [1, 8, 1, 1], 5)]
        procedures = {"first": ([h13_task()] * 2, programs.ADD_PORTS),
                      "second": ([h13_task({0x8800: 0x80004})] * 3, other)}
        for relative in False, True:
            dump = self.dump(hwx(procedures, relative_links=relative))
            self.assertEqual([(t["index"], t["procedure"]) for t in dump["tasks"]],
                             list(enumerate(["first"] * 2 + ["second"] * 3)))
            self.assertEqual([(p["procedure"], p["name"], p["slot"]) for p in dump["ports"]],
                             [("first", "sum", 4), ("first", "a", 5), ("first", "b", 6),
                              ("second", "a", 4), ("second", "z", 5)])

    def test_h19_streams(self):
        streams = {"main__nonbonded": [h19_task()] * 2, "main__bonded_ane0": [h19_task(11, 10)],
                   "main__bonded_ane1": [h19_task(11, 10)] * 3}
        dump = self.dump(programs.h19_hwx(streams))
        self.assertEqual((dump["generation"], dump["target"]), ("h19", "h18g"))
        self.assertEqual([(p["name"], p["task_count"]) for p in dump["procedures"]],
                         [(name, len(tasks)) for name, tasks in streams.items()])
        self.assert_tasks(dump, sum(streams.values(), []))
        self.assertEqual([(p["direction"], p["slot"], p["shape"]) for p in dump["ports"][:4]],
                         [("output", 6, None), ("input", 7, None),
                          ("output", 10, None), ("input", 11, None)])
        self.assertEqual(dump["tasks"][0]["fields"]["NE.MACCfg.NonlinearMode"], "relu")

    def test_wrappers(self):
        tasks = [h13_task(), h13_task()]
        for header_size in 0x800, 0x1000:
            dump = self.dump(programs.wrapper(linked_stream(tasks), 628, 2,
                                              header_size=header_size))
            self.assertEqual((dump["container"], dump["generation"]), ("ane", "h13"))
            self.assert_tasks(dump, tasks)
            self.assertEqual([port[1:] for port in self.ports(dump)],
                             sorted((port[1:] for port in programs.ADD_PORTS), key=lambda p: p[2]))

    def test_wrapper_that_caps_the_first_size(self):
        data = programs.wrapper(linked_stream([h13_task()]), 0x1f8, 1)
        self.assert_tasks(self.dump(data), [h13_task()])
        self.assertIn("504 bytes, but it has 628", self.run_tool("anedump", "-", stdin=data).err)

    def test_wrapper_of_a_sized_stream(self):
        task = h16_task()
        stream = bytes(4) + sized_stream([task])[4:]
        dump = self.dump(programs.wrapper(stream, 4 * len(task.header + task.body), 1,
                                          alignment=64))
        self.assertEqual(dump["generation"], "h16")
        self.assert_tasks(dump, [task])

    def test_bare_stream_keeps_its_weights_out_of_the_task(self):
        dump = self.dump(linked_stream([h13_task()]) + bytes(12) + b"\x01\x3c" * 64)
        self.assert_tasks(dump, [h13_task()])
        self.assertEqual([(b["slot"], b["role"], b["size"]) for b in dump["buffers"]],
                         [(1, "weights", 128)])
        self.assertEqual([(p["slot"], p["direction"]) for p in dump["ports"]],
                         [(4, "output"), (5, "input"), (6, "input")])

    def test_first_size(self):
        task = h13_task(blocks=programs.H13_BLOCKS[::-1])
        self.assert_tasks(self.dump(linked_stream([task]), "--first-size", 628), [task])

    def test_what_bytes_cannot_decide_is_said(self):
        data = sized_stream([h16_task()])
        self.assertIn("assumed h16; the bytes could also be h17",
                      self.run_tool("anedump", "-", stdin=data).err)
        for name in "h17", "M5":
            dump = self.dump(data, "--gen", name)
            self.assertEqual((dump["generation"], dump["messages"]), ("h17", []))
        self.assertEqual(self.dump(sized_stream([h19_task()]))["generation"], "h19")

    def test_unknown_commands_and_stray_bytes_are_shown(self):
        data = bytearray(hwx({"net": ([h13_task()] * 2, programs.ADD_PORTS)},
                             extra=[programs.command(0x77, b"\xab\xcd")]))
        data[0x3000] = data[0x4280] = 1
        data += b"tail"
        self.assertCountEqual([(e["offset"], e["size"]) for e in self.dump(data)["unclaimed"]],
                              [(0x3000, 1), (0x4280, 1), (0x8000, 4)])
        self.assertRegex(self.run_tool("anedump", "-", stdin=data).out,
                         r"load command 0x77, 16 bytes at 0x\w+: ab cd")

    def test_unknown_subtypes_give_the_container_alone(self):
        for subtype, words in [(8, "subtype 8, m11"), (14, "subtype 14")]:
            data = hwx({"net": ([h16_task()], programs.ADD_PORTS)}, subtype)
            result = self.assert_fails("anedump", "-", stdin=data, saying=words)
            self.assertIn("__TEXT", result.out)
            self.assertRegex(result.out, r"sum +output")
            self.assertNotIn("task 0", result.out)
