"""anerun --self-test, on the stand-ins, and on ones whose database makes them answer wrongly."""

import getpass
import os
import re
import shutil
import struct

from nodes import EXEC, FAKE, GET_CAPS, H16_EXEC, H16_LOAD, NodeCase, needs_nodes
from support import ROOT

ETIMEDOUT, ENOMEM, ENOEXEC = 110, 12, 8


def results(report):
    return dict(re.findall(r"(?m)^([a-z0-9-]+) +(same|skipped|differs|wrong|refused|hung|failed)",
                           report))


def elements(report, program, whose):
    """The fp16 values that are listed first after the program's line."""
    words = re.search(rf"(?ms)^{program} .*?{whose}, as fp16:\n([ 0-9a-f\n]+)\n", report)[1].split()
    return [struct.unpack(">e", bytes.fromhex(word))[0] for word in words]


class Rehearsal(NodeCase):
    def test_each_kind_of_device(self):
        for device, generation in ("sim", "h13"), ("sim:t6021", "h14"), ("sim:t6041", "h16"):
            said = self.run_json("anerun", "--self-test", "--device", device, "-o", "report")
            self.assertEqual(said["generation"], generation)
            others = {(p["name"], p["result"]) for p in said["programs"] if p["result"] != "same"}
            self.assertLessEqual(others, {("int8-kernel", "skipped")})
            self.assertEqual(list(results(self.read("report").decode())),
                             [p["name"] for p in said["programs"]])
            self.assertIn("(simulated)", self.read("report").decode())

    def test_nothing_runs_without_a_place_for_the_report(self):
        self.write("report", "older")
        for args, saying in [((), "needs a --device"),
                             (("--device", "sim", "x.hwx"), "name none"),
                             (("--device", "sim", "--force"), "--force"),
                             (("--device", "sim:t6021", "--gen", "h16"), "runs h14"),
                             (("--device", "drm:absent"), "absent")]:
            self.assert_fails("anerun", "--self-test", "-o", "report", *args, saying=saying)
        self.assertEqual(self.read("report"), b"older")
        for path in "absent/report", "/dev/full":
            self.assert_fails("anerun", "--self-test", "--device", "sim", "-o", path,
                              saying="cannot write")


@needs_nodes
class Trouble(NodeCase):
    def report(self, node, status, edit=None):
        """`edit` is a file of the stand-in's database, a text in it, and what to put there."""
        env = {"ANE_SYSFS": "sys"}
        if edit:
            path = shutil.copytree(ROOT / "regdb", self.dir / "regdb") / edit[0]
            self.assertIn(edit[1], path.read_text())
            path.write_text(path.read_text().replace(*edit[1:]))
            env["FAKE_DRM_REGDB"] = str(self.dir / "regdb")
        self.said = self.run_tool(FAKE / "anerun", "--self-test", f"--device=drm:{self.dir / node}",
                                  "-o", self.dir / "report", status=status, env=env)
        report = self.read("report").decode()
        for detail in self.dir.name, node, f"/{getpass.getuser()}", "0x":
            self.assertNotIn(detail, report)
        return report

    def test_a_wrong_answer_stops_it(self):
        report = self.report(self.node("h16"), 1,
                             ("common.yaml", "2: max, 3: min", "2: min, 3: max"))
        self.assertEqual(results(report), {"add": "same", "mul": "same", "max": "wrong"})
        a, b = elements(report, "max", "input a"), elements(report, "max", "input b")
        self.assertEqual(elements(report, "max", "simulator's y"), list(map(max, a, b)))
        self.assertEqual(elements(report, "max", "device's y"), list(map(min, a, b)))
        self.assertEqual(len(self.calls(H16_EXEC)), 3)
        self.assertIn("stopped at max (wrong)", self.said.out)

    def test_other_rounding_is_reported_and_it_goes_on(self):
        report = self.report(self.node("h16"), 1, ("tasks/h16.yaml", "ties_away: {value: true",
                                                   "ties_away: {value: false"))
        found = results(report)
        self.assertEqual((found["add"], found["add-rounding"]), ("same", "differs"))
        self.assertIn("softmax", found)
        a, b = (elements(report, "add-rounding", f"input {name}") for name in "ab")
        to_even = [struct.unpack("e", struct.pack("e", x + y))[0] for x, y in zip(a, b)]
        self.assertEqual(elements(report, "add-rounding", "device's y"), to_even)

    def test_a_hang_stops_it(self):
        report = self.report(self.node("h14", (EXEC, 2, ETIMEDOUT)), 2)
        self.assertEqual(results(report), {"add": "same", "mul": "hung"})
        self.assertIn("layer y = mul a b", report)
        self.assertIn("did not finish in 5 s", report)
        self.assertIn("of the 250 programs", self.said.err)
        self.assertEqual(len(self.calls(EXEC)), 2)

    def test_an_error_of_the_driver_stops_it(self):
        report = self.report(self.node("h16", (H16_EXEC, 1, ENOMEM)), 2)
        self.assertEqual(results(report), {"add": "failed"})
        self.assertIn(f"did not run the job: {os.strerror(ENOMEM)}", report)

    def test_a_generation_without_layers_is_refused_once(self):
        node = self.node("h16", (GET_CAPS, 0, ENOMEM))
        said = self.run_tool(FAKE / "anerun", "--self-test", f"--device=drm:{self.dir / node}",
                             "--gen", "h15", status=2, env={"ANE_SYSFS": "sys"})
        self.assertEqual((said.out, said.err.count("cannot be assembled for h15")), ("", 1))

    def test_it_goes_on_after_a_refusal(self):
        report = self.report(self.node("h16", (H16_LOAD, 2, ENOEXEC)), 2)
        self.assertEqual({name: r for name, r in results(report).items() if r != "same"},
                         {"mul": "refused"})
        self.assertIn("softmax", results(report))
        self.assertIn("gives no reason", report)
