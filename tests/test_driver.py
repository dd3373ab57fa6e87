"""The driver: what it writes, against published sequences, and what it makes of the answers."""

import json
import re
import struct

import proxy
from simulation import SimulationCase, unpack
from support import BIN, CORPUS, ROOT, needs_corpus

DUMPS = BIN.parent / "dumps"
ADD = DUMPS / "add.hwx"
PAGE = 0x4000
B = 0x26a000000
DARTS = [0x1800000, 0x1810000, 0x1820000]
TM, QUEUES = 0x1c24000, 0x1c25000
QUEUE = QUEUES + 4 * 0x148
TUNABLES = [(0, 0x10), (0x38, 0x50020), (0x3c, 0xa0030), (0x400, 0x40010001), (0x600, 0x1ffffff),
            (0x738, 0x200020), (0x798, 0x100030), (0x7f8, 0x100000a), (0x900, 0x101),
            (0x410, 0x1100), (0x420, 0x1100), (0x430, 0x1100)]
QUEUE_SETUP = [(TM + 0xc, 0x1000),
               *((QUEUES + q * 0x148 + 0x10, p) for q, p in enumerate([1, 2, 3, 4, 5, 6, 30, 31])),
               (TM + 0x68, 0x4000000), (TM + 0x70, 6)]
OVERRUN = "TileDMADst.BaseAddr.Addr=0x8000"


class OnSim(SimulationCase):
    def shell(self, commands, soc="t8103", status=0):
        (self.dir / "log").unlink(missing_ok=True)
        return self.run_tool("ane-shell", "--device", f"sim:{soc}", "--log", "log", "-c", commands,
                             status=status)

    def writes(self, origin, size=0x2000000):
        found = re.findall(r"^W\.\d (\w+).* = (\w+)$", self.read("log").decode(), re.M)
        pairs = ((int(addr, 0) - origin, int(value, 0)) for addr, value in found)
        return [(offset, value) for offset, value in pairs if 0 <= offset < size]

    def test_power_up_of_t8103(self):
        self.shell("power on")
        words = range(0xc000, 0xc038, 8)
        self.assertEqual(self.writes(B), TUNABLES + [(0x1908000, 0), (0x1908000, 1)] + QUEUE_SETUP
                         + [(0x190c000, 0xfff00000fff)])
        self.assertEqual(self.writes(0x23b700000),
                         [(w, 0x300) for w in words[::-1]] + [(w, 0xf) for w in words])

    def test_power_of_t600x(self):
        result = self.shell("power on; power off", "t6001")
        self.assertIn("Nobody is known to have driven this chip from m1n1", result.err)
        self.assertEqual(self.writes(0x284000000), QUEUE_SETUP)
        self.assertEqual([(word, value & 0xf) for word, value in self.writes(0x28e080000)],
                         [(w, 0xf) for w in (0x268, 0x2c8, *range(0xc000, 0xc030, 8))]
                         + [(w, 0) for w in (0xc028, 0xc020, 0xc018, 0xc010)])

    def test_the_submit_sequence(self):
        self.shell(f"load {ADD}; run a=1 b=2")
        writes = self.writes(B)
        start = writes.index((QUEUE, 1))
        bars, rest = writes[start + 1:start + 33], writes[start + 33:start + 43]
        bootstrap = rest[1][1]
        self.assertEqual([at for at, _ in bars], list(range(QUEUE + 0x20, QUEUE + 0xa0, 4)))
        self.assertEqual([slot for slot, (_, iova) in enumerate(bars) if iova and slot != 1],
                         [0, 4, 5, 6])
        self.assertEqual(rest, [
            (QUEUE + 0x130, 0x9c0000), (QUEUE + 0x134, bootstrap), (QUEUE + 0xa0, 0x4001),
            (TM + 0x6c, 2), (TM, bootstrap), (TM + 4, 0x9c0001), (TM + 8, 0x405), (TM + 0x6c, 2),
            (QUEUE + 0xa0, 0x4000), (QUEUE, 0)])
        for dart in DARTS:
            self.assertEqual([(at - dart, value) for at, value in writes[:start]
                              if 0 <= at - dart < PAGE],
                             [(0x200, 0x80800000), (0x204, 0), (0x208, 0), (0x20c, 0),
                              (0x100, 0x80), (0xfc, 1), (0x40, 0xffffffff), (0x34, 1),
                              (0x20, 1 << 20)])

    def test_recovery(self):
        for soc in "t8103", "t600x":
            for damage, saying in (("Common.Kw=0", "zero-geometry"),
                                   (OVERRUN, "refused a write at")):
                for between in "info", "power off; power on", "power off":
                    with self.subTest(soc=soc, damage=damage, between=between):
                        result = self.shell(
                            f"load {ADD}; set {damage}; run --force --keep-going a=1 b=2; "
                            f"{between}; load {ADD}; run a=1 b=122", soc)
                        self.assertIn(saying, result.err)
                        self.assertIn("123", result.out)

    def test_a_hang_is_cured_by_taking_every_domain_down(self):
        for soc, base, manager, words in (
                ("t8103", B, 0x23b700000, [*range(0xc030, 0xbff8, -8), 0x470]),
                ("t600x", 0x284000000, 0x28e080000, [*range(0xc028, 0xbff8, -8), 0x2c8, 0x268])):
            self.shell(f"load {ADD}; set Common.Kw=0; run --force --keep-going a=1 b=2; power on",
                       soc)
            self.write("log", self.read("log").split(b"tm.PUSH")[1])
            self.assertEqual([(word, value & 0xf) for word, value in self.writes(manager)
                              ][:len(words)], [(word, 0) for word in words])
            self.assertEqual([v for at, v in self.writes(base) if at == TM + 0xc], [0x1000])

    def test_a_spare_page_follows_each_buffer(self):
        for setting, status, faults in (("TileDMASrc.SrcBaseAddr.Addr=0x7800", 0, False),
                                        ("TileDMASrc.SrcBaseAddr.Addr=0x7840", 2, True),
                                        ("TileDMADst.BaseAddr.Addr=0x4000", 2, False)):
            result = self.shell(f"load {ADD}; set {setting}; run --force a=1 b=2", status=status)
            self.assertEqual("faulted" in result.err, faults, result.err)

    def test_a_last_task_with_another_id(self):
        result = self.shell(f"load {ADD}; set Header.W0.TID=7; run --force a=1 b=122")
        self.assertIn("123", result.out)

    def test_a_job_started_by_hand_is_cleared_away(self):
        for soc in "t8103", "t600x":
            for between in "info", "power off; power on":
                result = self.shell(f"power on; write tm.INFO 0x9c0001; write tm.PUSH 0x405; "
                                    f"{between}; load {ADD}; run a=1 b=122", soc)
                self.assertIn("123", result.out)

    def test_what_is_not_modelled_is_named(self):
        result = self.shell(f"load {ADD}; set TileDMASrc.PixelOffset[0].Offset=1; run a=1 b=2",
                            status=2)
        self.assertRegex(result.err, r"PixelOffset.* is not modelled")

    def test_chips_and_programs_that_do_not_go_together(self):
        for soc, program, saying in (("t602x", ADD, "engine runs h14"),
                                     ("t8122", ADD, "named access only"),
                                     ("t8103", DUMPS / "mul-h16.hwx", "h16")):
            self.assertIn(saying, self.shell(f"load {program}; run a=1 b=2", soc, status=2).err)
            self.assertEqual(self.writes(0, 1 << 48), [])

    def assert_same_bytes(self, program, *devices):
        ports = self.run_json("anedump", program)["ports"]
        inputs = {p["slot"]: f"ramp:{-p['slot']}:4" for p in ports if p["direction"] == "input"}
        for port in (p for p in ports if p["direction"] == "output"):
            direct = self.simulate(program, inputs, port["slot"])
            for device in devices:
                self.assertTrue(direct == self.simulate(program, inputs, port["slot"], "--device",
                                                        device), (program, device))

    def test_the_bytes_of_a_direct_run(self):
        for name in "add", "chain", "conv", "network", "table":
            self.assert_same_bytes(DUMPS / f"{name}.hwx", "sim:t8103", "sim:t600x")

    def test_the_links_of_a_second_procedure(self):
        head, rest = (ROOT / "dumps" / "chain.txt").read_text().split(".input", 1)
        ports, tasks = rest.split('.include "h13.inc"')
        second = re.sub(r"\b(product|sum|(?<=task )relu)\b", r"\g<1>2", tasks)
        self.write("p.txt", f'{head}.procedure first\n.input{ports}'
                            f'.include "{ROOT}/dumps/h13.inc"{tasks}'
                            f".procedure second\n.input{ports}{second.replace('=mul', '=min')}")
        self.run_tool("aneasm", "p.txt", "-o", "p")
        result = self.simulate("p", {"a": 3, "b": 5}, "y", "--procedure", "second",
                               "--device", "sim:t8103")
        self.assertEqual(unpack(result, 1), [min(3, 5) + 3])

    def test_buffers_beyond_the_first_lower_table(self):
        text = (ROOT / "dumps" / "add.txt").read_text().replace("h13.inc", f"{ROOT}/dumps/h13.inc")
        self.run_tool("aneasm", self.write("p.txt", text + f".scratch {40 << 20}\n"), "-o", "p")
        result = self.simulate("p", {"a": 3, "b": 5}, "sum", "--device", "sim:t8103",
                               "--log", "log")
        self.assertEqual(unpack(result, 32, 1), [8] * 32)
        self.assertGreater(dict(self.writes(B))[QUEUE + 0x20 + 4 * 4], 32 << 20)

    @needs_corpus
    def test_the_bytes_of_real_programs(self):
        for name in "activation-softmax", "binary-sub":
            self.assert_same_bytes(CORPUS / "h13" / f"eiln-{name}.td", "sim:t8103")


class Engine(proxy.Target):
    """A machine that does not say that it is simulated. `on_doorbell` sets its registers."""

    def __init__(self, path, adt=None, base=B, block=proxy.RAM + 0x100000):
        self.base, self.pages, self.timer = base, {}, [0xffffff00, 0x900]
        self.on_doorbell = self.finish
        self.event_time, self.traffic = 0x3b0, (0x1000, 0x1800)
        super().__init__(path, adt)
        self.heap = block
        self.store(self.BOOT_ARGS + 0x18, struct.pack("<Q", 1 << 41))

    def store(self, addr, data):
        if addr < self.HEAP:
            super().store(addr, data)
        self.pages[addr] = data

    def memread(self, addr, size, *_):
        if addr < self.HEAP:
            return super().memread(addr, size)
        return proxy.reply(proxy.MEMREAD, self.data_checksum(bytes(size))) + bytes(size) + (
            proxy.DATA_END * self.features)

    def set(self, values):
        self.registers.update({self.base + offset: value for offset, value in values.items()})

    def finish(self, lines=(TM + 0x14, TM + 0x28), info=0x05400000):
        for line in lines:
            self.set({line: 1, line + 4: info, line + 0xc: self.event_time})
        self.set({TM + 0x54: 1, 0x190c0c0: self.traffic[0], 0x190c0b8: self.traffic[1]})

    def proxy(self, opcode, a, b, *_):
        offset = a - self.base
        if (opcode, offset) == (proxy.READ32, 0x1170000):
            self.set({offset: self.timer.pop(0)})
        if opcode == proxy.WRITE32 and 0x28e080000 <= a < 0x28e090000:
            b = (b & 0xf) * 0x11
        if opcode == proxy.WRITE32 and offset - 0x40 in DARTS:
            b = 0
        answer = super().proxy(opcode, a, b)
        if (opcode, offset) == (proxy.WRITE32, TM + 8):
            self.on_doorbell()
        if opcode == proxy.READ32 and offset in (TM + 0x24, TM + 0x38):
            self.set({offset - 0x10: 0})
        return answer


class OnHardware(SimulationCase):
    def engine(self, *args, **options):
        engine = Engine(self.dir / "link", *args, **options)
        self.addCleanup(engine.stop)
        return engine

    def run_add(self, *args, status=0):
        return self.run_tool("anerun", ADD, "a=1", "b=2", "--device", "m1n1:link", *args,
                             status=status)

    def timing(self):
        timing = json.loads(self.run_add("--repeat", "1", "--json").out)["timing"]
        return [*(timing[key] for key in ("median_us", "events", "bytes_read", "bytes_written")),
                re.search("doorbell to (.*);", timing["clock"])[1]]

    def test_the_entries_of_page_tables(self):
        t6000 = proxy.tree(0x6000, [("ane0", 0x84000000, 0x8e080000)], "dart,t6000")
        for adt, base, address, expected in (
                (None, B, 0x812344000, [0x80812344, 0x812344001, 0x000fff0812344003]),
                (t6000, 0x284000000, 0x10012344000,
                 [0x90012344, 0x1001234401, 0x000fff1001234401])):
            found = []
            for page in range(3):  # the address is in turn the upper table, the lower, and a buffer
                block = address - page * PAGE
                engine = self.engine(adt, base, block)
                self.run_add()
                engine.stop()
                roots = [r[3] for r in engine.requests
                         if r[:3] == (proxy.PROXY, proxy.WRITE32, base + DARTS[2] + 0x200)]
                upper, lower = (engine.pages[block + i * PAGE].ljust(16, b"\0") for i in (0, 1))
                self.assertEqual((lower[:8], roots[-1], engine.blocks), (bytes(8), 0, set()))
                found.append([roots[0], *struct.unpack_from("<Q", upper),
                              *struct.unpack_from("<Q", lower, 8)][page])
            self.assertEqual(found, expected)

    def test_time_ends_with_the_event_even_as_the_timer_wraps(self):
        self.engine()
        self.assertEqual(self.timing(), [0x4b0 / 24, 2, 0x1000, 0x800, "the finish event"])

    def test_an_event_time_of_another_clock_is_not_believed(self):
        engine = self.engine()
        engine.event_time, engine.traffic, engine.timer = 0x12345678, (0, 0), [100, 2500]
        self.assertEqual(self.timing(), [2400 / 24, 2, None, None, "after the last poll"])

    def test_answers_that_are_no_finish(self):
        engine = self.engine()
        for answer, saying in (
                (lambda: engine.finish(lines=[TM + 0x14]), "is idle, and 1 of its 2 lines"),
                (lambda: engine.finish(info=0x05410000), "is idle, and 0 of its 2 lines"),
                (lambda: engine.set({TM + 0x14: 65}), "tm.EVENT_COUNT[0] is 65")):
            engine.on_doorbell, engine.timer = answer, [0, 0]
            self.assertIn(saying, self.run_add(status=2).err)
            self.assertEqual(engine.blocks, set())

    def test_the_engine_is_not_read_after_a_fault(self):
        engine = self.engine()
        engine.on_doorbell = lambda: engine.set({DARTS[1] + 0x40: 0x80000004,
                                                 DARTS[1] + 0x50: 0x40})
        self.assertIn("DART 1 refused a read at 0x40", self.run_add(status=2).err)
        accesses = [r[1:3] for r in engine.requests if r[0] == proxy.PROXY]
        between = accesses[accesses.index((proxy.WRITE32, B + TM + 8)) + 1:]
        between = between[:between.index((proxy.WRITE32, B + DARTS[1] + 0x40))]
        self.assertEqual([addr for _, addr in between if B + 0x1c00000 <= addr < B + 0x2000000], [])

    def test_the_finish_may_have_the_last_tasks_place_or_its_id(self):
        self.run_tool("aneasm", "--base", ADD, "--set", "Header.W0.TID=7", "-o", "p")
        engine = self.engine()
        for task, status in (0, 0), (7, 0), (3, 2):
            engine.on_doorbell = lambda: engine.finish(info=0x05400000 + task)
            engine.timer = [0, 0]
            self.run_tool("anerun", "p", "a=1", "b=2", "--force", "--device", "m1n1:link",
                          status=status)

    def test_a_task_manager_that_stays_halted_gets_no_job(self):
        base = 0x284000000
        engine = self.engine(proxy.tree(0x6001, [("ane0", 0x84000000, 0x8e080000)], "dart,t6000"),
                             base, 0x10012344000)
        engine.set({TM + 0xc: 0x3000})
        self.assertRegex(self.run_add(status=2).err, "still halted.*restart the machine")
        self.assertEqual([engine.count(proxy.PROXY, proxy.WRITE32, base + TM + at)
                          for at in (8, 0xc)], [0, 0])

    def test_a_locked_dart(self):
        engine = self.engine()
        engine.set({DARTS[2] + 0x60: 1 << 15})
        self.assertIn("DART 2 is locked", self.run_add(status=2).err)
        self.assertEqual((engine.count(proxy.PROXY, proxy.WRITE32, B + DARTS[0] + 0x200),
                          engine.blocks), (0, set()))

    def test_a_power_word_that_does_not_follow(self):
        engine = self.engine()
        engine.registers = Frozen(engine.registers)
        self.assertIn("pmgr.PS_SET[4].ACTUAL is still on after 0.1 s, and not off",
                      self.run_add(status=2).err)

    def test_closing_undoes_only_the_power_of_a_run(self):
        def is_on():
            return self.run_tool("ane-shell", "--device", "m1n1:link", "-c", "read tm.STATUS",
                                 status=(0, 2)).returncode == 0

        proxy.serve(self)
        self.run_add()
        self.assertFalse(is_on())
        self.run_tool("ane-shell", "--device", "m1n1:link", "--write", "-c", "power on")
        self.run_add()
        self.assertTrue(is_on())


class Frozen(dict):
    def __setitem__(self, key, value):
        pass
