"""ane-shell --serve-m1n1: against our Python peer, our own client, and m1n1's if there is one."""

import os
import shutil
import signal
import struct
import subprocess
import sys
import time
import unittest

import proxy
from proxy import (BOOT, DATA_END, EXCEPTIONS, MEMREAD, MEMWRITE, NO_CHECKSUM, NOP, PROXY, RAM,
                   READ32, WRITE32, Host, reply, request)
from support import BIN, ROOT, Case
from test_m1n1 import COLD_BOOT, NOP_REQUEST, READ_REPLY, READ_REQUEST, STATUS, wire

DUMPS = BIN.parent / "dumps"
PS_SYS = proxy.POWER_WORDS[0]
FAR = RAM + (1 << 30)


class Served(Case):
    def setUp(self):
        super().setUp()
        self.link = self.dir / "link"

    def shell(self, commands, *options, **more):
        return self.run_tool("ane-shell", "--device", "m1n1:link", *options, "-c", commands, **more)


class Protocol(Served):
    def setUp(self):
        super().setUp()
        proxy.serve(self)

    def test_replies_match_the_known_bytes(self):
        self.shell("power on", "--write")
        store = wire("ff55aa03 0000000008000000 0400000000000000 7ed26bca", "801d9f54", 64)
        with Host(self.link) as host:
            for asked, answer in [
                    (wire("ff55aa00 01", "f3d9031c", 64),
                     wire("ff55aa00 00000000 01", "2b2bec34", 36)),
                    (NOP_REQUEST, reply(NOP)),
                    (READ_REQUEST, READ_REPLY),
                    (READ_REQUEST[:-1] + b"\0", wire("ff55aa01 fcffffff", "2e413cd4", 36)),
                    (store + bytes.fromhex("deadbeef"), reply(MEMWRITE, 0xca6bd27e)),
                    (wire("ff55aa02 0000000008000000 04", "72efce8b", 64),
                     reply(MEMREAD, 0xca6bd27e) + bytes.fromhex("deadbeef")),
                    (request(PROXY, 0x7777), reply(PROXY, 0x7777, -1)),
                    (request(9), reply(9, status=-1)),
                    (request(PROXY, 0x010), COLD_BOOT)]:
                host.send(asked)
                self.assertEqual(host.take(len(answer)), answer)

    def test_bulk_data_without_checksums(self):
        with Host(self.link) as host:
            host.ask(request(NOP, 1))
            store = request(MEMWRITE, FAR, 3, NO_CHECKSUM) + b"abc"
            self.assertEqual(host.ask(store + DATA_END)[0], 0)
            self.assertEqual(host.ask(store + bytes(4))[0], -3)
            self.assertEqual(host.ask(request(MEMREAD, FAR, 3))[:2], (0, NO_CHECKSUM))
            self.assertEqual(host.take(7), b"abc" + DATA_END)
            self.assertEqual(host.ask(request(MEMREAD, FAR, 0))[:2], (0, 0))
            self.assertEqual(host.take(4), DATA_END)

    def test_memory_is_sparse_and_outlives_the_client(self):
        data = os.urandom(100_003)
        with Host(self.link) as host:
            self.assertEqual(host.store(FAR - 5, data), 0)
        with Host(self.link) as host:
            self.assertEqual(host.fetch(FAR - 6, len(data) + 2), b"\0" + data + b"\0")

    def test_accesses_copies_and_fills(self):
        with Host(self.link) as host:
            host.call(0x100, FAR, 0x1122334455667788)
            self.assertEqual([host.call(op, FAR) for op in range(0x104, 0x108)],
                             [0x1122334455667788, 0x55667788, 0x7788, 0x88])
            self.assertEqual(host.call(0x109, FAR, 0x7), 0x5566778f)
            self.assertEqual(host.call(0x10d, FAR, 0xf00), 0x5566708f)
            self.assertEqual(host.call(0x111, FAR, 0xffff, 0x1), 0x55660001)
            host.call(0x205, FAR + 8, 0xabcd, 8)
            host.call(0x201, FAR + 16, FAR + 4, 8)
            self.assertEqual(struct.unpack("<7I", host.fetch(FAR, 28)),
                             (0x55660001, 0x11223344, 0xabcd, 0xabcd, 0x11223344, 0xabcd, 0))

    def test_a_read_with_the_power_off_is_an_exception_with_a_reason(self):
        with Host(self.link) as host:
            self.assertEqual(host.call(READ32, STATUS), 0xabad1dea)
            self.assertEqual([host.call(EXCEPTIONS), host.call(EXCEPTIONS)], [1, 0])
            self.assertIn(b"off", host.console)

    def test_power_by_path_and_a_reboot(self):
        with Host(self.link) as host:
            host.store(FAR, b"/arm-io/gpu\0")
            self.assertEqual(host.call(0x802, FAR), 2**64 - 1)
            host.store(FAR, b"/arm-io/dart-ane\0")
            self.assertEqual(host.call(0x802, FAR), 0)
            self.assertEqual(host.call(READ32, PS_SYS) & 0xff, 0xff)
            host.send(request(PROXY, 0x010))
            self.assertEqual(host.frame()[3], BOOT)
            self.assertEqual(host.call(READ32, PS_SYS) & 0xff, 0)

    def test_a_long_request_has_a_heartbeat(self):
        with Host(self.link) as host:
            host.call(0x006, 1_000_000)
            self.assertEqual(set(host.console), {0})

    def test_the_heap(self):
        with Host(self.link) as host:
            top = host.call(0x600, 0)
            small, page = host.call(0x601, 10), host.call(0x602, 0x4000, 0x4000)
            self.assertEqual((page % 0x4000, host.call(0x600, 0)), (0, page + 0x4000))
            self.assertGreaterEqual(page, small + 10)
            self.assertEqual(host.call(0x602, 0x4000, 2**64 - 1), 0)
            host.call(0x603, small)
            host.call(0x603, page)
            self.assertEqual(host.call(0x600, 0), top)

    def test_bad_requests(self):
        with Host(self.link) as host:
            host.send(bytes(range(256)) + READ_REQUEST[:30])
            self.assertEqual(host.ask(READ_REQUEST)[0], -4)
            for kind, addr, size in [(MEMREAD, STATUS, 4), (MEMREAD, RAM, 2**64 - 1),
                                     (MEMWRITE, STATUS, 4), (MEMWRITE, 2**64 - 2, 4)]:
                self.assertEqual(host.ask(request(kind, addr, size))[0], -3)
            self.assertEqual(host.ask(request(MEMWRITE, FAR, 2, 0) + b"no")[0], -3)
            host.call(WRITE32, 0, 0)
            host.call(0x201, FAR, 0, 2**63)
            self.assertEqual(host.call(EXCEPTIONS), 2)

    def test_a_client_that_leaves_halfway_does_not_harm_the_next(self):
        for left in [READ_REQUEST[:9], request(MEMWRITE, FAR, 1 << 24, 0) + b"some",
                     request(MEMREAD, FAR, 1 << 20)]:
            with Host(self.link) as host:
                host.call(0)
                host.send(left)
            time.sleep(1)  # a pty tells of a hang-up only until it is opened again
            with Host(self.link) as host:
                self.assertEqual(host.call(0x013), 0x8103)


class Life(Served):
    def test_the_link_goes_with_the_server(self):
        for ending in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
            server = proxy.serve(self)
            with Host(self.link) as host:
                host.call(0)
                server.send_signal(ending)
                server.communicate(timeout=30)
            self.assertFalse(os.path.lexists(self.link))

    def test_a_killed_servers_link_is_replaced_but_nothing_else(self):
        server = proxy.serve(self)
        server.kill()
        server.communicate()
        proxy.serve(self)
        self.shell("info")
        os.symlink(self.write("file", "precious"), self.dir / "pointer")
        for name in "file", "pointer":
            self.assert_fails("ane-shell", "--serve-m1n1", name, saying="File exists")
            self.assertEqual(self.read(name), b"precious")

    def test_only_a_simulated_chip_is_served(self):
        self.assert_fails("ane-shell", "--serve-m1n1", "link", "--device", "snapshot:x",
                          saying="only sim")
        self.assert_fails("ane-shell", "--serve-m1n1", "link", "--device", "sim:t0", saying="t0")
        self.assert_fails("ane-shell", "--serve-m1n1", "link", "-c", "info", saying="no commands")
        self.assertFalse(os.path.lexists(self.link))

    def test_an_m2_gives_named_access_only(self):
        proxy.serve(self, "--device", "sim:t6021")
        self.assertIn("t6021, /arm-io/ane0", self.shell("info; read pmgr.PS_TD").out)
        self.assert_fails("anerun", DUMPS / "add.hwx", "-i", "a=1", "-i", "b=2", "--device",
                          "m1n1:link", saying="firmware")


class Runs(Served):
    def test_the_same_bytes_as_a_direct_run(self):
        for soc in "t8103", "t6001":
            proxy.serve(self, "--device", f"sim:{soc}", name=soc)
            with Host(self.dir / soc) as host:
                top = host.call(0x600, 0)
            for name in "add", "conv", "chain", "table", "dma-both":
                with self.subTest(soc=soc, program=name):
                    program = DUMPS / f"{name}.hwx"
                    ports = self.run_json("anedump", program)["ports"]
                    inputs = [f"-i{p['name']}=ramp:-3:{i + 2}" for i, p in enumerate(ports)
                              if p["direction"] == "input"]
                    output = next(p["name"] for p in ports if p["direction"] == "output")
                    self.run_tool("anerun", program, *inputs, "-o", f"{output}=direct")
                    self.run_tool("anerun", program, *inputs, "-o", f"{output}=linked",
                                  "--device", f"m1n1:{soc}")
                    self.assertEqual(self.read("linked"), self.read("direct"))
                    self.assertTrue(any(self.read("direct")))
            with Host(self.dir / soc) as host:
                self.assertEqual(host.call(0x600, 0), top, "all memory is given back")

    def test_a_run_after_the_machine_has_been_away(self):
        server = proxy.serve(self)
        command = proxy.converse(self, {})
        command(f"load {DUMPS / 'add.hwx'}")
        before = command("run")
        self.assertIn("[0,0,0,0]", before)
        server.terminate()
        server.communicate()
        self.assertIn("vanished", command("run"))
        self.assertIn("there is no link", command("run"))
        proxy.serve(self)
        after = command("run")
        self.assertIn(before[before.index("output"):], after)
        self.assertNotIn("target:", after)
        command("power off")

    def test_what_is_not_modelled_is_called_so_over_the_link_too(self):
        proxy.serve(self)
        result = self.shell(f"load {DUMPS / 'add.hwx'}; sweep PE.Cfg.OpMode --force", "--write")
        self.assertIn("not modelled", result.out)


@unittest.skipUnless(os.environ.get("ANE_M1N1"), "ANE_M1N1 names no checkout of m1n1")
class TheirClient(Served):
    """ANE_M1N1_PYTHON names an interpreter with construct and pyserial, if this one has none."""

    def run_script(self, *arguments):
        python = shutil.which(os.environ.get("ANE_M1N1_PYTHON", sys.executable))
        client = os.path.abspath(os.path.join(os.environ["ANE_M1N1"], "proxyclient"))
        env = {**os.environ, "M1N1DEVICE": str(self.link), "PYTHONPATH": client}
        result = subprocess.run([python, "-B", *arguments], cwd=self.dir, capture_output=True,
                                text=True, timeout=300, env=env)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def test_setup_tree_registers_and_memory(self):
        script = """
from m1n1.setup import *
p.pmgr_adt_power_enable("/arm-io/" + sys.argv[1])
node = u.adt["/arm-io/" + sys.argv[1]]
block, data = u.malloc(1 << 20), os.urandom(1 << 20)
iface.writemem(block, data)
assert iface.readmem(block, len(data)) == data
p.write32(block, 0x1234)
print(hex(u.adt["/chosen"].chip_id), hex(node.get_reg(0)[0]), hex(u.read(block, 32)),
      hex(u.read(node.get_reg(1)[0] + int(sys.argv[2], 0), 32) & 0xff))
"""
        for soc, name, power, expected in [("t8103", "ane", "0x470", "0x8103 0x26a000000"),
                                           ("t6021", "ane0", "0x260", "0x6021 0x284000000")]:
            self.link = self.dir / soc
            proxy.serve(self, "--device", f"sim:{soc}", name=soc)
            self.assertIn(f"{expected} 0x1234 0xff", self.run_script("-c", script, name, power))

    def test_their_driver_adds_on_our_chip(self):
        proxy.serve(self)
        self.run_tool("aneasm", "--base", DUMPS / "add.hwx", "--to", "ane", "-o", "add.ane")
        output = self.run_script(ROOT / "tests/m1n1_add.py", "add.ane")
        self.assertIn("1 + 2 = 3.0", output)
