"""The times that drivers keep themselves, from files in place of sysfs and debugfs."""

import json

import nodes
from nodes import DUMPS, NodeCase, needs_nodes, task_trace

SWITCH = "sys/module/ane_t6021/parameters/trace_td"
TRACE = "sys/kernel/debug/ane_t6021/trace_td"
ONE_TASK = [(150, [(170, 1, 0)], 400), (130, [(160, 1, 0), (170, 2, 0)], 330)]


def phases(count, **last):
    rows = "".join(f"{name:12} {us:11.1f} {999:11.1f} {1:11.1f} {9999:11.1f}\n"
                   for name, us in last.items())
    return (f"executes {count}\nphase            last_us     mean_us      min_us      max_us\n"
            f"{rows}polls                  3         2.5           1           4\n")


@needs_nodes
class Repeat(NodeCase):
    def times(self, node, program, repeat, *options):
        output = self.run_on(node, program, "a=1", "b=2", "--repeat", repeat, "--json", *options)
        return {row["phase"]: (row["runs"], row["minimum_us"], row["mean_us"], row["maximum_us"])
                for row in json.loads(output)["timing"].get("driver", [])}

    def test_the_phases_of_our_own_calls_with_abi_3(self):
        path = self.write("sys/kernel/debug/ane-h16/484000000.ane/execute", phases(7, firmware=5))
        for i, (count, firmware) in enumerate([(8, 100.5), (9, 200.5), (11, 7000)], 1):
            self.write(f"next.{i}", phases(count, firmware=firmware, ioctl=firmware + 20))
        node = self.node("h16", f"move next {path}")
        self.assertEqual(self.times(node, DUMPS / "mul-h16.hwx", 3),
                         {"firmware": (2, 100.5, 150.5, 200.5), "ioctl": (2, 120.5, 170.5, 220.5)})
        self.assertRegex(self.run_on(node, DUMPS / "mul-h16.hwx", "a=1", "b=2", "--repeat", "1"),
                         r"the driver's own times.*\nfirmware +1 +7000.0")

    def test_the_busy_time_with_abi_1(self):
        path = self.write("sys/class/accel/accel0/device/ane_stats", "busy_ns 5000\njobs 3\n")
        self.write("next.1", "busy_ns 45000\njobs 4\n")
        self.write("next.2", "busy_ns 65000\njobs 5\n")
        self.assertEqual(self.times(self.node("h13", f"move next {path}"), DUMPS / "add.hwx", 2),
                         {"busy": (2, 20, 30, 40)})

    def test_a_driver_that_has_none(self):
        self.assertEqual(self.times(self.node("h16"), DUMPS / "mul-h16.hwx", 2), {})

    def test_the_trace_is_read_only_if_it_is_on_or_asked_for(self):
        add, node = self.write("add.txt", nodes.h14_source()), self.node("h14")
        expected = {"call_to_ack": (2, 130, 140, 150), "ack_to_finish": (2, 200, 225, 250)}
        self.write(TRACE, task_trace((999, [], 9999), *ONE_TASK) + bytes(4096))
        self.write(SWITCH, "N\n")
        self.assertEqual(self.times(node, add, 2), {})
        self.assertEqual(self.read(SWITCH), b"N\n")
        self.assertEqual(self.times(node, add, 2, "--task-times", "saved"), expected)
        self.assertEqual((self.read("saved"), self.read(SWITCH)),
                         (self.read(TRACE)[:-4096], b"0\n"))
        self.write(SWITCH, "Y\n")
        self.assertEqual(self.times(node, add, 2), expected)
        self.assertEqual(self.read(SWITCH), b"Y\n")

    def test_where_there_is_no_trace_nothing_runs(self):
        add = self.write("add.txt", nodes.h14_source())
        for driver, program, saying in [("h14", add, "keeps no trace of tasks"),
                                        ("h16", DUMPS / "mul-h16.hwx",
                                         "only a real driver with ABI 2")]:
            self.assertIn(saying, self.run_on(self.node(driver), program, "a=1", "b=2",
                                              "--task-times", "saved", status=2))
            self.assertEqual(self.calls(nodes.EXEC, nodes.H16_EXEC), [])
            self.assertFalse((self.dir / "saved").exists())
        self.assert_fails("anerun", add, "a=1", "b=2", "--task-times", "saved",
                          saying="--device drm")
