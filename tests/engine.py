"""A stand-in for a real M1 behind m1n1: it has timers and counters, and does as a test tells it.

It computes nothing. The addresses are those that the published drivers use.
"""

import struct

from proxy import POWER_WORDS, READ32, WRITE32, Gone, Target

BASE = 0x26a000000
TM = BASE + 0x1c24000
TASKS, DOORBELL, STATUS = TM + 4, TM + 8, TM + 0x54
LINES = (TM + 0x14, TM + 0x28)
TIMER, TICKS_PER_US = BASE + 0x1170000, 24
BYTES_READ, BYTES_MOVED = BASE + 0x190c0c0, BASE + 0x190c0b8
DART_ERRORS = [BASE + 0x1800040 + 0x10000 * i for i in range(3)]
PE_PACKET = struct.pack("<I", 0x0c008800)
POLLING_US = 500


class Engine(Target):
    """`behave(engine, mode)` is asked at each doorbell, with the first task's PE.Cfg.OpMode.

    It returns the microseconds that the job takes, or None for a hang, and may raise Gone.
    """

    def __init__(self, path, behave, traffic=(0, 0)):
        self.behave, self.traffic = behave, traffic
        self.modes, self.events = [], {line: [] for line in LINES}
        self.mode, self.garble, self.power_offs = None, False, 0
        super().__init__(path, on=False)
        self.registers.update({STATUS: 1, TIMER: 2**32 - 1000})

    def store(self, addr, data):
        at = data.find(PE_PACKET)
        if at >= 0:
            self.mode = data[at + 4] >> 2 & 7
        super().store(addr, data)

    def memread(self, addr, size, *rest):
        if self.garble:
            self.store(addr, b"\x00\x3c")
        return super().memread(addr, size, *rest)

    def add(self, addr, amount, bits=64):
        self.registers[addr] = (self.registers.get(addr, 0) + amount) % 2**bits

    def ring(self):
        self.modes.append(self.mode)
        took = self.behave(self, self.mode)
        self.registers[STATUS] = int(took is not None)
        if took is None:
            return
        self.add(TIMER, round(took * TICKS_PER_US), 32)
        finish = 0x05400000 | (self.registers[TASKS] & 0xffff) - 1
        for events in self.events.values():
            events.append([finish, 0, self.registers[TIMER], 0])
        self.add(TIMER, POLLING_US * TICKS_PER_US, 32)
        self.add(BYTES_READ, self.traffic[0])
        self.add(BYTES_MOVED, sum(self.traffic))

    def proxy(self, opcode, a, b, *rest):
        if (opcode, a) == (WRITE32, DOORBELL):
            self.ring()
        if (opcode, a) == (WRITE32, POWER_WORDS[-1]) and not b & 0xf:
            self.power_offs += 1
            self.registers[STATUS] = 1
        if opcode == WRITE32 and a in DART_ERRORS:
            b = 0  # ones clear it
        for line, events in self.events.items():
            if opcode == READ32 and a == line:
                self.registers[a] = len(events)
            elif opcode == READ32 and events and line < a <= line + 16:
                self.registers[a] = (events.pop(0) if a == line + 16 else events[0])[
                    (a - line) // 4 - 1]
        return super().proxy(opcode, a, b, *rest)


def plug_in(case, behave, **options):
    """It is the device m1n1:mac until the test ends."""
    engine = Engine(case.dir / "mac", behave, **options)
    case.addCleanup(engine.stop)
    return engine


def crash(*_):
    raise Gone
