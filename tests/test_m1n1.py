"""The m1n1 device against a target written in Python, on good lines and on bad ones."""

import os
import signal
import struct
import subprocess
import termios
import time
import unittest

import proxy
from proxy import (BOOT, EXCEPTIONS, MEMREAD, MEMWRITE, NOP, PROXY, READ32, READ64, START, WRITE32,
                   checksum, node, reply, request)
from support import BIN, Case

STATUS, PUSH, ENABLE, ACK = 0x26bc24054, 0x26bc24008, 0x26bc2400c, 0x26bc2406c
READ_ACK = (PROXY, READ32, ACK)
ADD = BIN.parent / "dumps/add.hwx"
QUICK = {"M1N1TIMEOUT": "0.5"}

needs_fast_uart = unittest.skipIf(os.environ.get("ANE_EMULATED"), "qemu-user has no 1500000 baud")


def wire(start, end, size):
    return bytes.fromhex(start).ljust(size - 4, b"\0") + bytes.fromhex(end)


# As m1n1's own client and target made them.
NOP_REQUEST = wire("ff55aa00", "6839974b", 64)
READ_REQUEST = wire("ff55aa01 0501000000000000 5440c26b02", "9649911f", 64)
WRITE_REQUEST = wire("ff55aa01 0101000000000000 0840c26b02000000 0504", "115cd91f", 64)
READ_REPLY = wire("ff55aa01 00000000 0501000000000000 0000000000000000 01", "38880f02", 36)
COLD_BOOT = wire("ff55aa04", "dc929bf4", 36)


class Linked(Case):
    def target(self, name="link", **options):
        target = proxy.Target(self.dir / name, **options)
        target.registers.update({ACK: 0x1234abcd, ENABLE: 0x55667788})
        self.addCleanup(target.stop)
        return target

    def shell(self, commands, *options, device="m1n1:link", **more):
        return self.run_tool("ane-shell", "--device", device, *options, "-c", commands, **more)

    def fails(self, commands, saying, *options, device="m1n1:link", env=QUICK):
        return self.assert_fails("ane-shell", "--device", device, *options, "-c", commands,
                                 saying=saying, env=env)


class Frames(Linked):
    def test_the_python_peer_matches_the_known_bytes(self):
        inputs = [b"", b"\0", b"123456789", bytes.fromhex("deadbeef"), bytes(range(256))]
        self.assertEqual(list(map(checksum, inputs)),
                         [0x73736542, 0x8f9fedcc, 0x9b53bc93, 0xca6bd27e, 0x9f0575c2])
        self.assertEqual(request(PROXY, READ32, STATUS), READ_REQUEST)
        self.assertEqual(reply(PROXY, READ32, 0, 1), READ_REPLY)
        self.assertEqual(reply(BOOT), COLD_BOOT)

    def test_requests_match_the_known_bytes(self):
        target = self.target()
        target.tamper[PROXY, READ32, STATUS] = lambda _: READ_REPLY
        result = self.shell("read tm.STATUS; write tm.PUSH 0x405", "--write")
        self.assertIn("IDLE=1", result.out)
        frames = [r[-1] for r in target.requests]
        self.assertEqual(frames[0], NOP_REQUEST)
        self.assertEqual((frames.count(READ_REQUEST), frames.count(WRITE_REQUEST)), (1, 1))

    def test_each_access_is_followed_by_the_exception_count(self):
        target = self.target()
        self.shell("read tm.STATUS; write tm.IRQ_ACK 2; read asc.RVBAR", "--write")
        opcodes = [r[1] for r in target.requests if r[0] == PROXY]
        after = [b for a, b in zip(opcodes, opcodes[1:] + [None]) if 0x100 <= a < 0x108]
        self.assertEqual(set(after), {EXCEPTIONS})
        self.assertEqual(target.count(PROXY, READ64, 0x26b050000), 1)

    def test_an_exception_is_an_error_and_no_value(self):
        target = self.target()
        target.faulty.add(ACK)
        result = self.fails("read tm.IRQ_ACK", ["406c raised an exception", "Exception: SYNC"])
        self.assertNotIn("abad1dea", result.out)

    def test_an_earlier_clients_exception_is_not_ours(self):
        self.target().exceptions = 3
        self.assertIn("0x1234abcd", self.shell("read tm.IRQ_ACK").out)

    def test_a_target_without_data_checksums(self):
        target = self.target(on=False)
        target.forced_features = 1
        self.shell("power on", "--write")
        self.assertEqual(target.count(PROXY, 0x802), 2)

    def test_nothing_is_written_without_consent(self):
        target = self.target()
        self.shell("info; read tm.STATUS")
        self.fails("write tm.IRQ_ACK 2", "read-only")
        self.fails("power on", "read-only")
        self.assertEqual({r[:2] for r in target.requests if r[0] != MEMREAD},
                         {(NOP, 0), *((PROXY, op) for op in (0x905, 3, EXCEPTIONS, READ32))})

    def test_power_is_switched_under_a_guard_and_memory_is_given_back(self):
        target = self.target(on=False)
        self.shell("power on", "--write")
        self.assertEqual(target.powered, [b"/arm-io/ane", b"/arm-io/dart-ane"])
        self.assertEqual([r[1:3] for r in target.requests if r[1] in (7, 0x802)],
                         [(7, 1), (0x802, target.HEAP), (7, 0)] * 2)
        self.assertEqual(target.blocks, set())

    def test_memory_past_the_end_of_ram_is_not_used(self):
        target = self.target(on=False)
        target.heap = proxy.RAM + len(target.memory)
        self.fails("power on", "no room", "--write")
        self.assertEqual((target.count(PROXY, 0x205), target.count(MEMWRITE)), (0, 0))
        self.assertEqual(target.blocks, set())


class Noise(Linked):
    def read_through(self, noise):
        target = self.target()
        target.tamper[READ_ACK] = lambda answer: noise + answer
        result = self.shell("read tm.IRQ_ACK; read tm.TQ_ENABLE", env=QUICK)
        self.assertRegex(result.out, "(?s)0x1234abcd.*0x55667788")
        self.assertEqual(target.count(*READ_ACK), 1)
        target.stop()
        return result.out + result.err

    def test_console_text_is_shown_harmlessly(self):
        shown = self.read_through(b"one\r\n\x1b[2Jtwo\n" + b"x" * 1000 + b"no end\xff")
        self.assertRegex(shown, r"(?s)one\n.*\\x1b\[2Jtwo\n.*no end")
        self.assertNotIn("\x1b", shown)

    def test_events_are_skipped_even_with_a_reply_inside(self):
        self.read_through(proxy.event(reply(PROXY, READ32, 0, 0xbad)) + proxy.event(bytes(65535)))

    def test_a_nested_proxy_loop_is_remarked_on(self):
        self.assertIn("stopped for an exception (code 3)",
                      self.read_through(reply(BOOT, 1 | 3 << 32)))

    def test_a_target_that_has_just_booted(self):
        self.target().tamper[NOP,] = lambda answer: b"Running proxy...\n" + COLD_BOOT + answer
        self.assertIn("Running proxy", self.shell("info", device="m1n1:link:115200").err)

    def test_garbage(self):
        for noise in [b"\xff", b"\xff\x55", START, START + b"\x01cut", READ_REPLY[:35],
                      START + b"\x05\xff\xff", bytes(range(256)) * 40, START * 500]:
            with self.subTest(noise=noise[:8]):
                self.read_through(noise)

    def test_a_reply_that_trickles(self):
        target = self.target()

        def trickle(answer):
            for byte in answer:
                target.send(bytes([byte]))
                time.sleep(0.002)
            return b""

        target.tamper[READ_ACK] = trickle
        self.assertIn("0x1234abcd", self.shell("read tm.IRQ_ACK").out)

    def test_what_an_earlier_client_left_unfinished(self):
        target = self.target()
        for left in [READ_REQUEST[:20], request(MEMWRITE, target.HEAP, 0x4000, 0) + b"some"]:
            with self.subTest(left=left[:4]), proxy.Host(self.dir / "link") as host:
                host.send(left)
                self.assertIn("0x1234abcd", self.shell("read tm.IRQ_ACK").out)


class Trouble(Linked):
    def survives(self, tamper, saying, between=lambda target: None):
        """One read fails with a message, is not sent again, and the next gets its own value."""
        target = self.target()
        target.tamper[READ_ACK] = lambda answer: tamper(target, answer)
        command = proxy.converse(self, QUICK)
        self.assertIn(saying, command("read tm.IRQ_ACK"))
        between(target)
        self.assertIn("0x55667788", command("read tm.TQ_ENABLE"))
        self.assertEqual(target.count(*READ_ACK), 1)

    def test_a_lost_reply(self):
        self.survives(lambda target, answer: b"", "no reply to the read of 0x26bc2406c within")

    def test_a_late_reply_is_not_taken_for_the_next(self):
        def hold_back(target, answer):
            target.tamper[()] = lambda later: answer + later
            return b""

        self.survives(hold_back, "no reply")

    def test_a_cut_reply(self):
        self.survives(lambda target, answer: answer[:20], "cut short")

    def test_a_flipped_bit(self):
        self.survives(lambda target, answer: answer[:25] + b"\x80" + answer[26:], "bad checksum")

    def test_a_damaged_request(self):
        self.survives(lambda target, answer: reply(PROXY, status=-4), "not sent again")

    def test_the_reply_to_something_else(self):
        self.survives(lambda target, answer: reply(PROXY, 3, 0, 1) + answer, "another request")

    def test_a_restart(self):
        self.survives(lambda target, answer: COLD_BOOT, "the target has restarted")

    def test_a_device_that_vanishes_and_returns(self):
        self.survives(proxy.Target.vanish, "vanished",
                      between=lambda target: (target.stop(), target.plug_in()))

    def test_a_dump_connects_anew_too(self):
        target = self.target()
        target.tamper[READ_ACK] = lambda _: COLD_BOOT
        command = proxy.converse(self, QUICK)
        self.assertIn("restarted", command("read tm.IRQ_ACK"))
        self.assertIn("0x1234abcd", command("dump tm.IRQ_ACK"))

    def test_another_machine_is_not_taken_for_the_one_that_left(self):
        target = self.target()
        target.tamper[READ_ACK] = target.vanish
        command = proxy.converse(self, QUICK)
        self.assertIn("vanished", command("read tm.IRQ_ACK"))
        target.stop()
        other = self.target(adt=proxy.tree(0x8112))
        self.assertIn("another machine", command("read tm.IRQ_ACK"))
        self.assertIn("another machine", command("read tm.IRQ_ACK"))
        self.assertEqual(other.count(PROXY, READ32), 0)

    def test_a_write_is_never_sent_again(self):
        target = self.target()
        target.tamper[PROXY, WRITE32, PUSH] = lambda answer: b""
        self.fails("write tm.PUSH 0x405", "may have taken effect", "--write")
        self.assertEqual(target.count(PROXY, WRITE32), 1)

    def test_endless_chatter_does_not_put_off_the_deadline(self):
        target = self.target()

        def chatter(_):
            while target.running:
                target.send(proxy.event(b"busy") + b"\0")
                time.sleep(0.001)
            return b""

        target.tamper[READ_ACK] = chatter
        self.fails("read tm.IRQ_ACK", "no reply")

    def test_a_simulated_chips_heartbeat_puts_it_off(self):
        target = self.target(adt=proxy.tree(chosen={"anekit-simulated": 1}))

        def work(answer):
            for _ in range(30):
                target.send(b"\0")
                time.sleep(0.05)
            return answer

        target.tamper[READ_ACK] = work
        self.assertIn("0x1234abcd", self.shell("read tm.IRQ_ACK", env=QUICK).out)

    def test_silence_from_the_start(self):
        target = self.target()
        target.answer = lambda frame: b""
        self.fails("info", "no reply from m1n1", device="m1n1:link:230400")

    def test_a_device_that_vanishes_during_a_run(self):
        target = self.target()
        target.tamper[PROXY, WRITE32, PUSH] = target.vanish
        result = self.assert_fails("anerun", ADD, "-i", "a=1", "-i", "b=2", "--device", "m1n1:link",
                                   saying="vanished")
        self.assertLess(len(result.err.splitlines()), 4, result.err)

    def test_damaged_bulk_data(self):
        for damage in [lambda answer: answer[:-1] + b"\x99", lambda answer: answer[:-1]]:
            target = self.target()
            target.tamper[MEMREAD, target.TREE] = damage
            self.fails("info", "reading memory was cut short or has a bad checksum")
            target.stop()

    def test_an_interrupt_ends_the_wait_and_the_port_is_put_back(self):
        target = self.target()
        target.tamper[READ_ACK] = lambda answer: b""
        with subprocess.Popen([BIN / "ane-shell", "--device", "m1n1:link", "-c", "read tm.IRQ_ACK"],
                              cwd=self.dir, env={**os.environ, "M1N1TIMEOUT": "1000"},
                              stderr=subprocess.PIPE, text=True) as shell:
            proxy.wait_until(lambda: target.count(*READ_ACK))
            self.assertNotEqual(termios.tcgetattr(target.far_end), target.settings)
            self.fails("info", f"in use by process {shell.pid}")
            shell.send_signal(signal.SIGTERM)
            self.assertIn("interrupted", shell.communicate(timeout=30)[1])
        self.assertEqual(termios.tcgetattr(target.far_end), target.settings)


class Addresses(Linked):
    def test_the_environment_names_the_device_and_the_rate(self):
        target = self.target("pci-0:1.0", link=0)
        result = self.shell("info", device="m1n1", env={"M1N1DEVICE": "pci-0:1.0:57600"})
        self.assertIn("pci-0:1.0 at 57600 baud", result.out)
        self.assertEqual(set(target.speeds), {termios.B57600})
        self.shell("info", device="m1n1:pci-0:1.0", env={"M1N1DEVICE": "elsewhere"})

    @needs_fast_uart
    def test_a_uart_is_sped_up_before_the_tree_is_read(self):
        target = self.target(link=0)
        result = self.shell("info")
        self.assertIn("at 1500000 baud", result.out)
        self.assertNotIn("Changing", result.out + result.err)
        self.assertEqual(target.count(PROXY, 0x005, 1500000), 1)

    @needs_fast_uart
    def test_a_uart_that_was_left_fast_is_found(self):
        target = self.target(link=0)
        answer = target.answer
        target.answer = lambda frame: (
            b"" if termios.tcgetattr(target.far_end)[5] == termios.B115200 else answer(frame))
        self.assertIn("at 1500000 baud", self.shell("info").out)

    def test_waiting_for_the_device(self):
        with subprocess.Popen([BIN / "ane-shell", "--device", "m1n1:link", "-c", "info"],
                              cwd=self.dir, env={**os.environ, "M1N1WAIT": "1"},
                              stdout=subprocess.PIPE, text=True) as shell:
            time.sleep(0.3)
            self.target()
            self.assertIn("t8103", shell.communicate(timeout=30)[0])

    def test_bad_addresses(self):
        self.target()
        self.write("plain", "precious")
        self.fails("info", "there is no absent", device="m1n1:absent")
        self.fails("info", "plain is not a serial device", device="m1n1:plain")
        self.fails("info", "0 is no baud rate", device="m1n1:link:0")
        self.fails("info", "M1N1TIMEOUT is 'soon'", env={"M1N1TIMEOUT": "soon"})
        self.assertEqual(self.read("plain"), b"precious")


class Tree(Linked):
    def test_the_chip_id_picks_the_layout(self):
        engines = [("ane1", 0x308000000, 0x8e680100), ("ane0", 0x84000000, 0x8e080000)]
        target = self.target(adt=proxy.tree(0x6001, engines, "dart,t6000"))
        result = self.shell("info")
        self.assertRegex(result.out, "t6001, /arm-io/ane0, ane1 unused")
        self.assertEqual(target.count(PROXY, READ32, 0x28e080268), 1)

    def test_the_tree_counts_for_more_than_the_database(self):
        target = self.target(adt=proxy.tree(engines=[("ane", 0x70000000, 0x3b700000)]))
        target.registers[0x271c2406c] = 0xfeed
        result = self.shell("read tm.IRQ_ACK")
        self.assertIn("feed", result.out)
        self.assertIn("engine at 0x270000000; the database has 0x26a000000", result.err)

    def test_a_tree_without_chip_id_or_engine(self):
        target = self.target(adt=node("device-tree", {}, node("arm-io")))
        target.tamper[PROXY, 0x013] = lambda _: reply(PROXY, 0x013, 0, 0x8103)
        result = self.fails("read tm.IRQ_ACK; write tm.IRQ_ACK 1; power off",
                            ["no /arm-io/ane", "cannot switch an engine"], "--write")
        self.assertIn("0x1234abcd", result.out)

    def test_nothing_runs_on_an_m2_or_with_another_dart(self):
        for adt, why in [(proxy.tree(0x8112, dart="dart,t8110"), "firmware"),
                         (proxy.tree(dart="dart,t8110"), "the DART is a 'dart,t8110'")]:
            target = self.target(adt=adt)
            self.assert_fails("anerun", ADD, "-i", "a=1", "-i", "b=2", "--device", "m1n1:link",
                              saying=why)
            self.assertEqual(target.count(PROXY, WRITE32), 0)
            target.stop()

    def test_bad_trees(self):
        deep = node("leaf")
        for _ in range(100):
            deep = node("branch", {}, deep)
        for adt, saying in [
                (proxy.tree(0x1234), "the chip is t1234"),
                (node("device-tree"), "no chip-id"),
                (proxy.tree()[:-4], "a property runs past the end"),
                (struct.pack("<II", 0, 2**32 - 1) + bytes(64), "offset 0x48: error: a node runs"),
                (deep, "more than 32 deep"),
                (b"", "a device tree of 0 bytes")]:
            with self.subTest(saying):
                target = self.target(adt=adt)
                self.fails("info", saying)
                target.stop()

    def test_a_tree_past_the_limit_is_not_fetched(self):
        target = self.target()
        target.store(target.BOOT_ARGS + 0x68, struct.pack("<I", (16 << 20) + 1))
        self.fails("info", "16777217 bytes; one has up to 16 MiB")
        self.assertEqual(target.count(MEMREAD), 1)
