"""The drm device with ABIs 2 and 3, whose drivers hand programs to the firmware."""

import errno
import struct

import nodes
from nodes import (BO_INIT, DUMPS, EXEC, GET_CAPS, H16_EXEC, H16_LOAD, H16_LOAD_WIDE, PAGE,
                   PROC_CREATE, PROG_LOAD, VERSION, NodeCase, needs_nodes)
from support import SHARED, needs_corpus

KNOWN = SHARED / "known" / "drivers"
EREMOTEIO = 121


class FirmwareCase(NodeCase):
    def assert_failures(self, driver, program, cases):
        """Each is a call that always fails, how often it is tried, and what is said."""
        for call, error, tries, saying in cases:
            with self.subTest(call=call, error=errno.errorcode[error]):
                node = self.node(driver, (call, 0, error))
                self.assertRegex(self.run_on(node, program, "a=1", "b=2", "-o", "y.npy", status=2),
                                 saying)
                self.assertEqual(len(self.calls(call)), tries)
                self.assertFalse((self.dir / "y.npy").exists())

    def journal(self):
        return [line.split("\t") for line in self.read("sweep.journal").decode().splitlines()]


@needs_nodes
class Abi2(FirmwareCase):
    def setUp(self):
        super().setUp()
        self.add = self.write("add.txt", nodes.h14_source())

    def test_every_container_gives_the_bytes_of_a_direct_run(self):
        self.node("h14")
        self.assert_same_bytes(self.add)
        for name in "add.hwx", "add.ane", "add.td":
            with self.subTest(name):
                self.run_tool("aneasm", self.add, "-o", name)
                self.assert_same_bytes(name)

    @needs_corpus
    def test_the_published_addition(self):
        for name in "model.hwx", "program-0.anec":
            self.assertIn("matches in 512 of 512", self.run_on(
                self.node("h14"), KNOWN / "h14-add" / name, "input0=1.5", "input1=2", "-e", "3.5"))

    def test_the_sequence_that_has_run(self):
        self.run_on(self.node("h14"), self.add, "a=1", "b=2", "-e", "3", "--repeat", "2")
        self.assertEqual(self.call_names(PROG_LOAD, PROC_CREATE, EXEC),
                         [PROG_LOAD, PROC_CREATE, EXEC, EXEC])
        self.assertEqual(struct.unpack_from("<16x2I", self.calls(PROG_LOAD)[0].argument), (6, 0))
        self.assertEqual(struct.unpack_from("<8x4I", self.calls(EXEC)[0].argument), (2, 5000, 3, 0))
        sizes = [struct.unpack_from("<8xQ", call.argument)[0] for call in self.calls(BO_INIT)]
        self.assertEqual(sizes, [2 * PAGE] * 9)

    def test_each_errno_has_its_cause_and_cure(self):
        self.assert_failures("h14", self.add, [
            (BO_INIT, errno.ENOSPC, 2, "bo_total_max_mb; close other programs"),
            (BO_INIT, errno.ENOMEM, 2, "4 GiB of addresses.*restart"),
            (BO_INIT, errno.ERANGE, 2, "collide.*restart"),
            (BO_INIT, errno.EIO, 2, "quarantined.*restart"),
            (BO_INIT, errno.EINVAL, 1, "rejects a count.*report"),
            ("mmap", errno.ENOENT, 1, "cannot map a buffer.*longer than the buffer"),
            (PROG_LOAD, errno.ENOMEM, 2, "4 GiB of addresses.*restart"),
            (PROG_LOAD, errno.EIO, 2, "quarantined.*restart"),
            (EXEC, errno.ENOENT, 2, "forgets its programs"),
            (EXEC, errno.ENOMEM, 1, "short of memory; close"),
            (EXEC, errno.ENOTTY, 1, "update the kernel"),
            (PROG_LOAD, errno.ENOSPC, 2, "250 programs.*restart"),
            (PROG_LOAD, errno.ETIMEDOUT, 2, "quarantined after an earlier failure.*restart"),
            (PROG_LOAD, errno.EPROTO, 1, "firmware refused it.*restart"),
            (PROG_LOAD, errno.EFAULT, 1, "cannot read the request"),
            (PROG_LOAD, errno.ENODEV, 2, "firmware is not running"),
            (PROC_CREATE, errno.ENOENT, 2, "forgets its programs"),
            (PROC_CREATE, errno.EPROTO, 1, "firmware refused it"),
            (EXEC, errno.ETIMEDOUT, 1, "the engine hung.*5 s.*restart"),
            (EXEC, errno.EPROTO, 1, "firmware refused it"),
            (EXEC, errno.ESTALE, 2, "forgets its programs"),
            (EXEC, errno.EHOSTDOWN, 2, "admits no work.*try again"),
            (EXEC, errno.EINTR, 1, "did not run the job")])

    def test_a_load_that_waits_for_its_deadline_is_not_sent_again(self):
        node = self.node("h14", (PROG_LOAD, 0, errno.ETIMEDOUT), "delay 0.6")
        self.assertIn("did not answer", self.run_on(node, self.add, "a=1", "b=2", status=2))
        self.assertEqual(len(self.calls(PROG_LOAD)), 1)

    def test_a_later_driver_gets_over_it_once_it_is_opened_again(self):
        for failure in ((PROG_LOAD, 1, errno.ETIMEDOUT), (PROG_LOAD, 1, errno.ENOSPC),
                        (BO_INIT, 1, errno.EIO), (EXEC, 2, errno.ESTALE)):
            output = self.run_on(self.node("h14", failure), self.add, "a=1", "b=2", "-e", "3",
                                 "--repeat", "3")
            self.assertIn("3 runs", output)
            self.assertEqual(len(self.calls(VERSION)), 2)

    def test_a_broken_rule_is_named_and_nothing_is_sent(self):
        self.write("far.txt", nodes.h14_source().replace("DMADst.BaseAddrLo=0",
                                                         "DMADst.BaseAddrLo=0x8000"))
        self.assertRegex(self.run_on(self.node("h14"), "far.txt", "a=1", "b=2", "--force",
                                     status=2),
                         "error: not run: .*buffer-overrun")
        self.assertEqual(self.call_names(), [VERSION, "close"])

    def test_a_sweep_says_its_cost_first_and_skips_what_breaks_a_rule(self):
        result = self.run_tool(
            nodes.FAKE / "ane-shell", "--device", f"drm:{self.node('h14')}", "--write", "-c",
            "load add.txt a=2 b=3\n"
            "sweep --force PE.Cfg.OpMode=mul TileDMADst.BaseAddrLo.Addr=0x8000",
            env={"ANE_SYSFS": "sys"})
        self.assertRegex(result.err, "one of the 250 programs.*takes up to 3\n")
        self.assertRegex(result.out, r"(?s)6.0 throughout\s+\S+=mul.*skipped \(1\).*0x8000")
        self.assertEqual([struct.unpack_from("<24xI", call.argument)[0]
                          for call in self.calls(PROG_LOAD)], [0, 0, 1])

    def test_a_sweep_that_runs_out_of_programs_goes_on_after_a_restart(self):
        sweep = "load add.txt a=2 b=3; sweep Header.ExeCycles=1..255"
        output = self.shell_on(self.node("h14"), sweep, status=2)
        self.assertRegex(output,
                         "(?s)up to 256, so it may stop early.*holds 250 programs.*--resume")
        self.assertIn("same as the baseline (249)", output)
        self.assertEqual(self.journal()[-1][0], "cancel")
        output = self.shell_on("accel0", sweep + " --resume")
        self.assertIn("same as the baseline (255)", output)
        self.assertEqual(len(self.calls(EXEC)), 2 + 6)

    def test_a_sweep_stops_with_its_journal_when_the_engine_is_lost(self):
        sweep = "load add.txt a=2 b=3; sweep PE.Cfg.OpMode=mul,max,min"
        node = self.node("h14", (EXEC, 4, errno.ETIMEDOUT), (PROG_LOAD, 5, errno.ETIMEDOUT),
                         (PROG_LOAD, 6, errno.ETIMEDOUT))
        self.assertRegex(self.shell_on(node, sweep, status=2), "(?s)restart the machine.*--resume")
        self.assertEqual([line[2] for line in self.journal() if line[0] == "end"],
                         ["same", "same", "different", "hang"])
        output = self.shell_on(self.node("h14"), sweep + " --resume")
        self.assertRegex(output, r"(?s)=mul.*2.0 throughout\s+\S+=min.*hang \(1\).*=max")
        self.assertNotIn("suspect", output)

    def test_a_trial_that_the_firmware_refuses_is_the_suspect(self):
        sweep = "load add.txt a=2 b=3; sweep PE.Cfg.OpMode=mul,max"
        self.shell_on(self.node("h14", (PROG_LOAD, 3, errno.EPROTO)), sweep, status=2)
        self.assertRegex(self.shell_on(self.node("h14"), sweep + " --resume"),
                         r"(?s)=max.*suspect \(1\).*=mul")


@needs_nodes
class Abi3(FirmwareCase):
    MUL = DUMPS / "mul-h16.hwx"

    def flags(self):
        return [struct.unpack_from("<12xI", call.argument)[0] for call in self.calls(H16_EXEC)]

    def test_every_container_gives_the_bytes_of_a_direct_run(self):
        for target, name in ("h16", "mul-h16"), ("h16", "conv-h16"), ("h17", "chain-h16"):
            self.node(target)
            source = self.write("source.txt", nodes.h16_source(name, target))
            self.run_tool("aneasm", source, "-o", "apple.hwx")
            for program in source, "apple.hwx":
                with self.subTest(name, program=program):
                    self.assert_same_bytes(program)
        self.node("h16")
        self.run_tool("aneasm", "--base", self.MUL, "-o", "bare.td")
        self.assert_same_bytes("bare.td")

    @needs_corpus
    def test_the_published_addition_is_sent_as_it_is(self):
        self.run_on(self.node("h16 3.0"), KNOWN / "h16-add128" / "model.hwx", "6=1.5", "8=2", "-e",
                    "3.5")
        self.assertEqual(struct.unpack_from("<8xQ", self.calls(H16_LOAD)[0].argument), (49152,))

    def test_repeats_run_in_place_where_surfaces_can_be_mapped(self):
        for driver, settings, flags in [("h16 3.0", [], [0, 0, 0]), ("h16 3.1", [], [0, 1, 1]),
                                        ("h16", [("mmap", 0, errno.EOPNOTSUPP)], [0, 0, 0])]:
            self.node(driver, *settings)
            self.assert_same_bytes(DUMPS / "chain-h16.hwx", "--repeat", "3")
            self.assertEqual(self.flags(), flags)
            if 1 in flags:
                self.assertEqual(len(self.calls("mmap")), 3)

    def test_several_outputs_take_the_wide_load(self):
        program = self.write("two.txt", nodes.two_outputs())
        self.run_on(self.node("h16 3.2"), program, "a=2", "b=3", "-e", "product=6", "-e", "total=5",
                    "--repeat", "2")
        self.assertEqual(self.call_names(H16_LOAD, H16_LOAD_WIDE), [H16_LOAD_WIDE])
        self.assertIn("take 3.2; update the kernel",
                      self.run_on(self.node("h16 3.1"), program, "a=2", "b=3", status=2))
        self.assertEqual(self.call_names(), [VERSION, GET_CAPS, "close"])

    def test_each_job_closes_the_node_to_unload_its_program(self):
        output = self.shell_on(self.node("h16"),
                               f"load {self.MUL} a=2 b=3; sweep PE.Cfg.OpMode=add,max")
        self.assertRegex(output, r"(?s)5.0 throughout\s+\S+=add.*3.0 throughout\s+\S+=max")
        self.assertEqual(self.call_names(H16_LOAD, "close"), [H16_LOAD, "close"] * 4)

    def test_gaps_in_an_output_show_through_the_drivers_filling(self):
        self.run_tool("aneasm", "--base", self.MUL, "--set", "Win=24 Wout=24", "-o", "narrow.hwx")
        self.assertIn("128 of 512 elements were never written",
                      self.run_on(self.node("h16"), "narrow.hwx", "a=2", "b=3", status=1))
        self.assert_same_bytes_filled("narrow.hwx", "--fill=7")

    def assert_same_bytes_filled(self, program, fill):
        self.run_tool("anerun", program, "a=2", "b=3", fill, "-o", "direct")
        self.run_on("accel0", program, "a=2", "b=3", fill, "-o", "driven", "--repeat", "2")
        self.assertEqual(self.read("driven"), self.read("direct"))

    def test_memory_that_is_the_kernels_cannot_be_given_or_saved(self):
        for option, saying in [("-iscratch=1", "scratch is the kernel's"),
                               ("-oscratch=s.bin", "scratch is the kernel's"),
                               ("-iy=1", "'y' cannot start with other contents")]:
            self.assertIn(saying, self.run_on(self.node("h16"), DUMPS / "chain-h16.hwx", "a=1",
                                              "b=1", option, status=2))
            self.assertEqual(self.calls(H16_LOAD), [])

    def test_a_driver_that_does_not_tell_its_family_is_left_to_judge(self):
        self.run_on(self.node("h16", (GET_CAPS, 0, errno.EINVAL)), self.MUL, "a=1", "b=2")
        self.assertIn("gives no reason", self.run_on(
            self.node("h17", (GET_CAPS, 0, errno.EINVAL)), self.MUL, "a=1", "b=2", status=2))

    def test_each_errno_has_its_cause_and_cure(self):
        self.assert_failures("h16", self.MUL, [
            (H16_LOAD, errno.ENOEXEC, 1, "gives no reason.*report"),
            (H16_LOAD, errno.EBUSY, 1, "one program at a time.*close other programs"),
            (H16_LOAD, errno.EIO, 2, "quarantined after an earlier failure.*restart"),
            (H16_LOAD, errno.ETIMEDOUT, 1, "did not answer.*restart"),
            (H16_LOAD, errno.ENOMEM, 1, "addresses are used"),
            (H16_LOAD, EREMOTEIO, 1, "firmware refused it.*dmesg"),
            (H16_LOAD, errno.EAGAIN, 2, "off and on; try again"),
            (H16_LOAD, errno.EINVAL, 1, "rejects a flag"),
            (H16_LOAD, errno.ENOTTY, 1, "update the kernel"),
            (H16_EXEC, errno.ETIMEDOUT, 1, "the engine hung.*3 s.*restart"),
            (H16_EXEC, errno.EIO, 1, "the engine faulted.*reported a failure"),
            (H16_EXEC, errno.EPROTO, 1, "garbled"),
            (H16_EXEC, errno.ENODEV, 2, "machine sleeps"),
            (H16_EXEC, errno.EFAULT, 1, "cannot read the request")])

    def test_a_program_that_is_lost_in_sleep_is_loaded_again(self):
        self.node("h16", (H16_EXEC, 2, errno.ENODEV))
        self.assert_same_bytes(self.MUL, "--repeat", "2")
        self.assertEqual((len(self.calls(H16_LOAD)), self.flags()), (2, [0, 1, 0, 1]))

    def test_a_sweep_skips_a_trial_that_the_driver_refuses(self):
        output = self.shell_on(self.node("h16", (H16_LOAD, 3, errno.ENOEXEC)),
                               f"load {self.MUL} a=2 b=3; sweep PE.Cfg.OpMode=add,max")
        self.assertRegex(output, r"(?s)=max.*skipped \(1\).*=add.*gives no reason")


class Rehearsal(NodeCase):
    """The stand-ins as users have them."""

    def test_each_gives_the_bytes_of_a_direct_run(self):
        add = self.write("add.txt", nodes.h14_source())
        h17 = self.write("conv.txt", nodes.h16_source("conv-h16", "h17"))
        for device, program in [("t6021", add), ("t8112", add), ("h14", add), ("h17", h17),
                                ("t6041", DUMPS / "chain-h16.hwx"), ("h13", DUMPS / "chain.hwx"),
                                ("t8132:3.0", DUMPS / "conv-h16.hwx"),
                                ("t8103:0", DUMPS / "conv.hwx")]:
            with self.subTest(device):
                self.assert_same_bytes(program, "--repeat", "2", device=f"sim:{device}")

    def test_a_network_of_layers_on_each_generation(self):
        layers = """.input a_long_name fp16 [1,4,8,8]
            layer h = conv a_long_name kernel=[4,4,1,1]{ repeat 16 fp16 0.25 } act=tanh
            layer p = mul h a_long_name
            layer y = softmax p axis=c
            .output y
            .output h"""
        for target in "h13", "h14", "h16", "h17":
            with self.subTest(target):
                self.assert_same_bytes(self.write("net.txt", f".target {target}\n{layers}\n"),
                                       device=f"sim:{target}")

    def test_the_chip_keeps_its_registers(self):
        self.write("add.txt", nodes.h14_source())
        output = self.run_tool("ane-shell", "--device", "sim:t6021", "-c",
                               "info; power on; read pmgr.PS_SYS; load add.txt; run a=1 b=122").out
        self.assertRegex(output, r"(?s)stand-in.*ABI 2.*PS_SYS.*123")

    def test_what_is_not_modelled_is_named_and_leaves_the_engine_usable(self):
        self.write("add.txt", nodes.h14_source())
        output = self.run_tool("ane-shell", "--device", "sim:t6021", "-c",
                               "load add.txt a=2 b=3; sweep PE.Cfg.OpMode=5,mul").out
        self.assertRegex(output, r"(?s)6.0 throughout.*not modelled \(1\)")

    def test_what_has_no_stand_in(self):
        for device, saying in [("h18", "no Linux driver is known to run h18"),
                               ("t6041:3.9", "no version '3.9'; its latest is 3.2"),
                               ("h14:3", "no version '3'"), ("h14:", "no version ''")]:
            self.assert_fails("anerun", DUMPS / "mul-h16.hwx", "a=1", "b=1", "--device",
                              f"sim:{device}", saying=saying)
