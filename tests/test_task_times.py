"""The M2 driver's trace of tasks, beside the cost."""

import nodes
from nodes import DUMPS, task_trace
from support import Case

ONE_TASK = [(150, [(170, 1, 0)], 400), (130, [(160, 2, 0)], 330)]


class BesideTheCost(Case):
    def setUp(self):
        super().setUp()
        self.write("long.txt", nodes.h14_source(23))

    def cost(self, trace, *options, program="long.txt"):
        self.write("trace", trace)
        return self.run_json("anedump", program, "--cost", "--task-times", "trace",
                             *options)["cost"]

    def test_a_task_runs_between_the_takings_of_two_that_are_18_and_19_later(self):
        first = (100, [(105, 6, 22), (110, 7, 18), (210, 7, 19), (410, 7, 21), (460, 7, 22)], 1100)
        second = (100, [(110, 8, 18), (410, 8, 19), (510, 8, 20), (610, 8, 21), (660, 8, 22)], 1300)
        cost = self.cost(task_trace(first, second, (100, [(110, 9, 3)], None)))
        self.assertEqual([task["measured_us"] and round(task["measured_us"], 6)
                          for task in cost["tasks"]], [200, 100, 100, 50] + [None] * 19)
        self.assertEqual(cost["total"]["measured_us"], 1100)
        self.assertAlmostEqual(cost["measured"].pop("last_tasks_us"), 640)
        self.assertEqual(cost["measured"], {"calls": 2, "total_us": 1100, "last_tasks": 19})
        self.assertAlmostEqual(self.cost(self.read("trace"), "--task",
                                         "1-2")["total"]["measured_us"],
                               200)
        self.assertRegex(self.run_tool("anedump", "long.txt", "--cost", "--task-times",
                                       "trace").out,
                         r"(?s)measured,\n.* us\n +0 [^\n]* 200.0\n.*last 19 tasks.* 640.0 us")

    def test_a_short_program_has_only_a_total(self):
        cost = self.cost(task_trace(*ONE_TASK), program=self.write("add.txt", nodes.h14_source()))
        self.assertEqual((cost["tasks"][0]["measured_us"], cost["total"]["measured_us"]),
                         (None, 225))

    def test_what_is_refused(self):
        for trace, program, saying in [
                (b"", "long.txt", "not a trace of tasks"),
                (task_trace(*ONE_TASK)[:-1], "long.txt", "the trace ends here"),
                (task_trace(), "long.txt", "no call that finished"),
                (task_trace(*ONE_TASK), "long.txt", "has 1 task, and no procedure"),
                (task_trace(*ONE_TASK), DUMPS / "add.hwx", "a program for h13")]:
            self.assert_fails("anedump", program, "--cost", "--task-times",
                              self.write("trace", trace),
                              saying=saying)
        self.assert_fails("anedump", "long.txt", "--task-times", "trace", saying="goes with --cost")
