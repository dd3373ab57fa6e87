"""The drm device, whose system calls go to a stand-in: finding the driver, and ABIs 0 and 1."""

import errno
import struct

from nodes import BO_INIT, DUMPS, GET_CAPS, PAGE, SUBMIT, VERSION, NodeCase, needs_nodes

ADD = [DUMPS / "add.hwx", "-i", "a=ramp:-3:3", "-i", "b=2"]
FOLDER = "sys/class/accel/accel0/device"


@needs_nodes
class Nodes(NodeCase):
    def test_an_unknown_abi_is_named_and_gets_no_other_call(self):
        self.assertIn("ABI 9, which is unknown",
                      self.run_on(self.node("h13", "major 9"), *ADD, status=2))
        self.assertEqual(self.call_names(), [VERSION, "close"])

    def test_a_program_of_another_generation_is_never_sent(self):
        for driver, program, saying in [
                ("h13", "mul-h16", "for h16, and the driver's engine runs h13"),
                ("h14", "add", "for h13, and the driver's engine runs h14"),
                ("h17", "mul-h16", "for h16, and the driver's engine runs h17")]:
            self.assertIn(saying, self.run_on(self.node(driver), DUMPS / f"{program}.hwx", "a=1",
                                              "b=1", status=2))
            self.assertLessEqual(set(self.call_names()), {VERSION, GET_CAPS, "close"})

    def test_a_folder_is_searched_for_the_right_driver(self):
        other = self.node("h13", "name anemone", path="accel/accel0")
        self.assertIn("belongs to the driver 'anemone'", self.run_on("accel", *ADD, status=2))
        right = self.node("h13", path="accel/accel5")
        self.assertNotIn("anemone", self.run_on("accel", *ADD))
        self.assertEqual(self.call_names(node=other), [VERSION, "close"])
        self.assertEqual(len(self.calls(SUBMIT, node=right)), 1)

    def test_a_file_that_is_no_device(self):
        self.write("plain", "")
        self.assert_fails("anerun", *ADD, "--device", "drm:plain", saying="plain is no DRM device")
        self.assert_fails("anerun", *ADD, "--device", "drm:absent", saying="cannot open absent")

    def test_the_shell_has_no_registers_and_needs_consent(self):
        def shell(commands, *options, status):
            return self.run_on(self.node("h13"), "-c", commands, *options, tool="ane-shell",
                               status=status)

        self.assertIn("ABI 1", shell("info", status=0))
        self.assertIn("registers", shell("read tm.STATUS", status=2))
        self.assertIn("read-only", shell(f"load {ADD[0]}; run", status=2))
        self.assertEqual(self.calls(SUBMIT), [])
        shell(f"load {ADD[0]}; run", "--write", status=0)
        self.assertEqual(len(self.calls(SUBMIT)), 1)


@needs_nodes
class Abi1(NodeCase):
    def jobs(self):
        """The stream's size, the tasks and the first one's size."""
        return [struct.unpack_from("<QII", call.argument) for call in self.calls(SUBMIT)]

    def test_the_same_bytes_as_a_direct_run(self):
        for abi, name, ntasks in (0, "add", 1), (1, "conv", 1), (1, "chain", 3):
            with self.subTest(name):
                self.node(f"h13 {abi}")
                self.assert_same_bytes(DUMPS / f"{name}.hwx")
                self.assertEqual([job[1] for job in self.jobs()], [ntasks])

    def test_repeats_are_submitted_and_timed(self):
        self.assertIn("median", self.run_on(self.node("h13 0"), *ADD, "--repeat", "3"))
        self.assertEqual(self.jobs(), [(0x274, 1, 0x274)] * 3)

    def test_failures_are_explained_and_never_repeated(self):
        for call, nth, error, saying in [
                (SUBMIT, 1, errno.ETIMEDOUT, "gave up waiting"),
                (SUBMIT, 1, errno.EIO, "DART fault"),
                (SUBMIT, 1, errno.EINVAL, "rejects"),
                (SUBMIT, 1, errno.ENOTTY, "no call to submit"),
                (SUBMIT, 1, errno.EINTR, "did not run the job"),
                (BO_INIT, 3, errno.ENOMEM, "no buffer of 32768 bytes"),
                (BO_INIT, 1, errno.ENOSPC, "4 GiB of addresses"),
                ("mmap", 2, errno.ENOMEM, "cannot map a buffer")]:
            with self.subTest(saying):
                node = self.node("h13", (call, nth, error))
                self.assertIn(saying, self.run_on(node, *ADD, status=2))
                self.assertEqual(len(self.calls(call)), nth)

    def test_every_buffer_has_a_spare_page(self):
        self.run_on(self.node("h13"), *ADD)
        sizes = [struct.unpack_from("<8xQ", call.argument)[0] for call in self.calls(BO_INIT)]
        self.assertEqual(sizes, [3 * PAGE] + [2 * PAGE] * 4)  # slot 0 has weights too

    def test_only_the_faults_of_a_t8103_are_seen(self):
        for soc, abi, error, saying in [
                ("t8103", 1, errno.EIO, "faulted: the driver saw a DART fault"),
                ("t8103", 1, errno.ETIMEDOUT, "hung: the driver gave up waiting for the engine\n"),
                ("t8103", 0, errno.ETIMEDOUT, "may have missed a DART fault"),
                ("t6000", 1, errno.EIO, "hung: the driver saw events that make no sense"),
                ("t6000", 1, errno.ETIMEDOUT, "may have missed a DART fault")]:
            self.write(f"{FOLDER}/of_node/compatible", f"apple,{soc}-ane\0")
            node = self.node(f"h13 {abi}", (SUBMIT, 1, error))
            self.assertIn(saying, self.run_on(node, *ADD, status=2))

    def test_a_wedged_driver_is_opened_again(self):
        node = self.node("h13", (BO_INIT, 1, errno.ENODEV))
        self.assertIn("was wedged", self.run_on(node, *ADD, "-o", "driven"))
        self.run_tool("anerun", *ADD, "-o", "direct")
        self.assertEqual(self.read("driven"), self.read("direct"))
        self.assertEqual(self.call_names()[:5], [VERSION, BO_INIT, "close", VERSION, BO_INIT])

    def test_another_program_wedges_it_between_two_calls(self):
        node = self.node("h13", (SUBMIT, 2, errno.ECANCELED))
        self.assertIn("2 runs", self.run_on(node, *ADD, "--repeat", "2"))

    def test_a_driver_that_stays_wedged(self):
        self.write(f"{FOLDER}/wedged", "1\n")
        self.write(f"{FOLDER}/power/runtime_status", "suspended\n")
        node = self.node("h13", (BO_INIT, 0, errno.ENODEV))
        self.assertRegex(self.run_on(node, *ADD, status=2),
                         f"the driver is wedged.* {FOLDER}/reset as root")
        self.assertEqual(self.call_names(), [VERSION, BO_INIT, "close"] * 2)

    def test_a_sweep_goes_on_after_a_hang_that_wedges(self):
        output = self.shell_on(
            self.node("h13"), f"load {ADD[0]}; sweep --force Kw=0 PE.Cfg.OpMode=max -i a=1 -i b=2")
        self.assertRegex(output, r"(?s)2.0 throughout\s+\S+=max.*hang.*Kw=0")
        self.assertNotIn("each edit costs", output)
        self.assertIn(errno.ENODEV, [call.error for call in self.calls(BO_INIT)])
        self.assertEqual(len(self.calls(VERSION)), 2)
