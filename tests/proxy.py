"""Both ends of m1n1's proxy protocol in Python, sharing nothing with the C code under test."""

import os
import select
import signal
import struct
import subprocess
import termios
import threading
import time
import tty

from support import BIN
from terminal import Terminal

START = b"\xff\x55\xaa"
NOP, PROXY, MEMREAD, MEMWRITE, BOOT, EVENT = range(6)
NO_CHECKSUM, DATA_END = 0xd0decade, struct.pack("<I", 0xb0cacc10)
WRITE64, WRITE32, READ64, READ32, EXCEPTIONS = 0x100, 0x101, 0x104, 0x105, 0x008

RAM = 0x800000000
POWER_WORDS = [0x23b700470, *range(0x23b70c000, 0x23b70c038, 8)]


def checksum(data):
    total = 0xdeadbeef
    for byte in data:
        total = (total * 31337 + (byte ^ 0x5a)) % 2**32
    return total ^ 0xaddedbad


def sealed(body):
    return body + struct.pack("<I", checksum(body))


def words(values, size):
    return b"".join(struct.pack("<Q", v % 2**64) for v in values).ljust(size, b"\0")


def request(kind, *values):
    return sealed(START + bytes([kind]) + words(values, 56))


def reply(kind, *values, status=0):
    return sealed(START + struct.pack("<Bi", kind, status) + words(values, 24))


def event(data):
    return sealed(START + struct.pack("<BHH", EVENT, len(data), 1) + data)


def node(name, properties=(), *children):
    """A node of Apple's device tree. A number is 32 bits, and a list has 64 for each."""
    def encode(key, value):
        if isinstance(value, str):
            value = value.encode() + b"\0"
        elif isinstance(value, int):
            value = struct.pack("<I", value)
        elif isinstance(value, list):
            value = words(value, 0)
        return struct.pack("<32sI", key.encode(), len(value)) + value + bytes(-len(value) % 4)

    items = [encode(*item) for item in {"name": name, **dict(properties)}.items()]
    return struct.pack("<II", len(items), len(children)) + b"".join(items + list(children))


def tree(chip=0x8103, engines=(("ane", 0x6a000000, 0x3b700000),), dart="dart,t8020", chosen=()):
    nodes = []
    for name, base, power in engines:
        nodes += [node(name, {"reg": [base, 0x2000000, power, 0x10000], "clock-gates": 1}),
                  node(f"dart-{name}", {"compatible": dart, "clock-gates": 1})]
    return node("device-tree", {}, node("chosen", {"chip-id": chip, **dict(chosen)}),
                node("arm-io", {"ranges": [0, 0x200000000, 0x1000000000]}, *nodes))


class Gone(Exception):
    pass


class Target:
    """A t8103 that runs m1n1, on a pty. Its registers are plain storage.

    `tamper` maps a request's first words, such as (PROXY, READ32, address), to a function that is
    given the reply once, and returns what to send instead.
    """

    BOOT_ARGS, TREE, HEAP = RAM + 0x1000, RAM + 0x4000, RAM + 0x100000

    def __init__(self, path, adt=None, link=4, on=True):
        self.path, self.link = path, link
        self.registers = dict.fromkeys(POWER_WORDS, 0x3ff if on else 0)
        self.tamper, self.faulty, self.requests, self.speeds = {}, set(), [], []
        self.exceptions = self.features = self.forced_features = 0
        self.heap, self.blocks, self.powered = self.HEAP, set(), []
        self.memory = bytearray(0x400000)
        adt = tree() if adt is None else adt
        self.store(self.TREE, adt)
        self.store(self.BOOT_ARGS, struct.pack(
            "<H6xQQQ64xQI", 2, 0xfffffe0007000000, RAM, len(self.memory),
            0xfffffe0007000000 + self.TREE - RAM, len(adt)))
        self.plug_in()

    def plug_in(self):
        self.fd, self.far_end = os.openpty()
        self.settings = termios.tcgetattr(self.far_end)
        os.symlink(os.ttyname(self.far_end), self.path)
        self.running = True
        self.thread = threading.Thread(target=self.serve)
        self.thread.start()

    def stop(self):
        self.running = False
        self.thread.join()

    def vanish(self, _reply):
        raise Gone

    def store(self, addr, data):
        self.memory[addr - RAM:addr - RAM + len(data)] = data

    def count(self, *start):
        return sum(r[:len(start)] == start for r in self.requests)

    def take(self, size):
        data = b""
        while len(data) < size:
            if not self.running:
                raise Gone
            if select.select([self.fd], [], [], 0.02)[0]:
                data += os.read(self.fd, size - len(data))
        return data

    def send(self, data):
        os.set_blocking(self.fd, False)
        while data and self.running:
            if select.select([], [self.fd], [], 0.02)[1]:
                data = data[os.write(self.fd, data):]

    def serve(self):
        try:
            while True:
                seen = self.take(3)
                while seen != START:
                    seen = seen[1:] + self.take(1)
                self.send(self.answer(START + self.take(61)))
        except Gone:
            os.unlink(self.path)
            os.close(self.fd)
            os.close(self.far_end)

    def answer(self, frame):
        kind, *args, _ = struct.unpack("<3xB7QI", frame)
        if sealed(frame[:60]) != frame:
            return reply(kind, status=-4)
        self.requests.append((kind, *args, frame))
        self.speeds.append(termios.tcgetattr(self.far_end)[5])
        answer = [self.nop, self.proxy, self.memread, self.memwrite][kind](*args)
        for start in list(self.tamper):
            if (kind, *args)[:len(start)] == start:
                return self.tamper.pop(start)(answer)
        return answer

    def nop(self, wanted, *_):
        self.features = wanted & 1 | self.forced_features
        return reply(NOP, self.features)

    def data_checksum(self, data):
        return NO_CHECKSUM if self.features else checksum(data)

    def memread(self, addr, size, *_):
        data = bytes(self.memory[addr - RAM:addr - RAM + size])
        return reply(MEMREAD, self.data_checksum(data)) + data + DATA_END * self.features

    def memwrite(self, addr, size, stated, *_):
        data = self.take(size)
        self.store(addr, data)
        good = self.take(4 * self.features) == DATA_END * self.features
        good = good and stated == self.data_checksum(data)
        return reply(MEMWRITE, self.data_checksum(data), status=0 if good else -3)

    def proxy(self, opcode, a, b, *_):
        result, text = 0, b""
        if opcode in (READ32, READ64, WRITE32, WRITE64) and a in self.faulty:
            self.exceptions += 1
            result, text = 0xabad1dea, b"Exception: SYNC\r\n"
        elif opcode in (READ32, READ64):
            result = self.registers.get(a, 0)
        elif opcode in (WRITE32, WRITE64):
            self.registers[a] = b & 0xf | (b & 0xf) << 4 if a in POWER_WORDS else b
        elif opcode == EXCEPTIONS:
            result, self.exceptions = self.exceptions, 0
        elif opcode == 0x602:
            result, self.heap = self.heap, self.heap + b
            self.blocks.add(result)
        elif opcode == 0x603:
            self.blocks.remove(a)
        elif opcode == 0x802:
            self.powered.append(self.memory[a - RAM:].partition(b"\0")[0])
            self.registers[POWER_WORDS[0]] = 0xff
        elif opcode in (0x003, 0x905):
            result = self.BOOT_ARGS if opcode == 0x003 else self.link
        elif opcode == 0x005:
            text = b"Changing baud rate\n" + b"\xf0\xa5\x5a\x00" * b
        elif opcode not in (0x007, 0x205, 0x803):
            return reply(PROXY, opcode, -1)
        return text + reply(PROXY, opcode, 0, result)


class Host:
    """A client. What is not a frame collects in `console`."""

    def __init__(self, path):
        self.fd = os.open(path, os.O_RDWR | os.O_NOCTTY)
        tty.setraw(self.fd)
        self.console = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        os.close(self.fd)

    def send(self, data):
        while data:
            data = data[os.write(self.fd, data):]

    def take(self, size):
        data = b""
        while len(data) < size:
            if not select.select([self.fd], [], [], 30)[0]:
                raise TimeoutError(f"{len(data)} of {size} bytes came")
            data += os.read(self.fd, size - len(data))
        return data

    def frame(self):
        seen = self.take(3)
        while seen != START:
            self.console += seen[:1]
            seen = seen[1:] + self.take(1)
        return START + self.take(33)

    def ask(self, data):
        """The reply's status, and its three words."""
        self.send(data)
        frame = self.frame()
        assert sealed(frame[:32]) == frame and frame[3] == data[3], frame.hex()
        return struct.unpack("<4xi3Q4x", frame)

    def call(self, opcode, *args):
        status, echoed, failed, result = self.ask(request(PROXY, opcode, *args))
        assert (status, echoed, failed) == (0, opcode, 0), (status, echoed, failed)
        return result

    def fetch(self, addr, size):
        status, stated, _, _ = self.ask(request(MEMREAD, addr, size))
        data = self.take(size)
        assert (status, stated) == (0, checksum(data))
        return data

    def store(self, addr, data):
        return self.ask(request(MEMWRITE, addr, len(data), checksum(data)) + data)[0]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("it did not come to pass")
        time.sleep(0.01)


def serve(case, *options, name="link"):
    """Serves a simulated chip at `name` in the test's folder, until the test ends."""
    server = subprocess.Popen([BIN / "ane-shell", "--serve-m1n1", name, *options], cwd=case.dir,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT)

    def stop():
        if server.returncode is None:
            server.terminate()
            output = server.communicate(timeout=30)[0]
            case.assertEqual(server.returncode, -signal.SIGTERM, output)

    case.addCleanup(stop)
    server.greeting = server.stdout.readline().decode()
    case.assertTrue((case.dir / name).exists(), server.greeting)
    return server


def converse(case, env):
    """A function that types a command at the shell, which carries on after an error."""
    terminal = Terminal([BIN / "ane-shell", "--device", "m1n1:link", "--write"], case.dir,
                        {**os.environ, "ANE_HISTORY": "history", "TERM": "dumb", **env})

    def leave():
        terminal.send("\x04")
        status = terminal.wait()
        terminal.close()
        case.assertEqual(status, 0, terminal.unread)

    def command(line):
        terminal.send(line + "\n")
        return terminal.expect("ane> ")

    case.addCleanup(leave)
    terminal.expect("ane> ")
    return command
