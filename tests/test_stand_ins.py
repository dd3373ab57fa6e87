"""The stand-ins for Linux's drivers, under a client that is written here from the drivers' ABIs."""

import errno
import struct
import subprocess

import nodes
from nodes import DUMPS, FAKE, PAGE, NodeCase, needs_nodes
from support import SHARED, needs_corpus

KNOWN = SHARED / "known" / "drivers"
ROOM, STORE, FETCH, OPEN, CLOSE, IOCTL, MMAP = range(7)
READ, READ_WRITE = 1, 3


def halves(value, count, stride=2):
    return struct.pack("<e", value).ljust(stride, b"\0") * count


def generic(*entries):
    """Each is (id, direction, size)."""
    return struct.pack("<II508xI", 1, 0x10, len(entries)) + b"".join(
        struct.pack("<III4xI12xQI4x", 1, number, direction - 1, direction, size, 0xffff)
        for number, direction, size in entries)


def operation(*pairs):
    return struct.pack(f"<I8xI{2 * len(pairs)}I", 1, len(pairs), *sum(pairs, ())).ljust(0x410,
                                                                                        b"\0")


PROCEDURE = struct.pack("<I4xQQ8I", 1, 0x18, 0x20, 1, 3, 0, 0, 1, 0, 0xffffffff, 4)


def properties(ntasks, size):
    return struct.pack("<I8xI16xQ", 1, ntasks, size)


def patched(data, offset, value):
    value = struct.pack("<I", value) if isinstance(value, int) else value
    return data[:offset] + value + data[offset + len(value):]


@needs_nodes
class Client(NodeCase):
    def boot(self, driver):
        self.caller = subprocess.Popen([FAKE / "caller", self.node(driver)], cwd=self.dir,
                                       stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.addCleanup(self.shut_down, self.caller, files := [])
        self.files, self.free = files, self.order(ROOM)
        self.open()

    def shut_down(self, caller, files):
        self.caller = caller
        for fd in files:
            self.order(CLOSE, fd)
        caller.communicate()
        self.assertEqual(caller.returncode, 0)

    def order(self, *words, data=b"", fetch=0):
        self.caller.stdin.write(struct.pack("<5Q", *words, *[0] * (5 - len(words))) + data)
        self.caller.stdin.flush()
        answer = self.caller.stdout.read(fetch + 8)
        return answer[:fetch] if fetch else struct.unpack("<q", answer)[0]

    def open(self):
        self.files.append(self.order(OPEN))

    def reopen(self):
        self.order(CLOSE, self.files.pop())
        self.open()

    def put(self, data, address=None):
        if address is None:
            address, self.free = self.free, self.free + len(data) + -len(data) % 8
        self.order(STORE, address, len(data), data=data)
        return address

    def get(self, address, size):
        return self.order(FETCH, address, size, fetch=size)

    def call(self, number, layout, *values, error=0, saying=""):
        """On the last file. It gives the argument's fields as they come back."""
        argument = self.put(struct.pack(layout, *values))
        size = struct.calcsize(layout)
        result = self.order(IOCTL, self.files[-1], 0xc0006400 | size << 16 | number, argument)
        if -result != error or saying:
            reason = self.calls()[-1].reason
            self.assertEqual(errno.errorcode.get(-result), errno.errorcode.get(error), reason)
            self.assertIn(saying, reason)
        return struct.unpack(layout, self.get(argument, size))

    def mmap(self, offset, size, protection=READ_WRITE):
        return self.order(MMAP, self.files[-1], offset, size, protection)

    def buffer(self, size, content=b""):
        """Its handle and its address."""
        handle, _, _, offset = self.call(0x41, "<IIQQ", 0, 0, size, 0)
        return handle, self.put(content, self.mmap(offset, size))


class Versions(Client):
    def test_what_each_says_of_itself(self):
        for driver, version, text, caps in [
                ("h13", (1, 0), b"Apple Neural Engine driver", (1, 13, 0, 0, 0)),
                ("h14", (2, 0), b"Apple Neural Engine (T6021/M2)", (2, 14, 24, 24, 32)),
                ("h17 3.1", (3, 1), b"Apple Neural Engine (H16 and later)", (3, 17, 16, 0, 16))]:
            self.boot(driver)
            name, description = self.put(b"xxxx"), self.put(bytes(64))
            found = self.call(0, "<4i6Q", 0, 0, 0, 0, 4, name, 0, 0, 64, description)
            self.assertEqual((found[:2], self.get(name, 4), self.get(description, found[8])),
                             (version, b"anex", text))
            self.assertEqual(self.call(0x40, "<8I", *[0] * 8), (0, 32, *caps, 0))
            self.call(0x40, "<8I", 1, *[0] * 7, error=errno.EINVAL)
            self.call(0x55, "<Q", 0, error=errno.EINVAL)


class Abi1(Client):
    def load(self, name="add"):
        self.run_tool("aneasm", "--base", DUMPS / f"{name}.hwx", "-o", "bare.td")
        stream = self.read("bare.td")
        self.handles = [self.buffer(4 * PAGE, stream)[0]] + [0] * 31
        self.handles[4], self.result = self.buffer(PAGE)
        self.handles[5] = self.buffer(PAGE, halves(1.5, 32, 64))[0]
        self.handles[6] = self.buffer(PAGE, halves(2, 32, 64))[0]
        self.bootstrap = self.buffer(PAGE, patched(stream[:0x274], 2, b"\x40"))[0]

    def submit(self, size=0x274, count=1, first=0x274, pad=0, **options):
        self.call(0x43, "<Q36I", size, count, first, *self.handles, self.bootstrap, pad, **options)

    def test_an_addition(self):
        self.boot("h13")
        self.load()
        self.submit()
        self.assertEqual(self.get(self.result, 2048), halves(3.5, 32, 64))

    def test_sizes_and_handles(self):
        self.boot("h13")
        self.load()
        for wrong in ({"size": 0}, {"size": 4 * PAGE}, {"size": 0x270}, {"count": 0}, {"pad": 1},
                      {"first": 0x272}, {"first": PAGE + 4, "size": 2 * PAGE}):
            self.submit(**wrong, error=errno.EINVAL)
        self.handles[1] = self.bootstrap
        self.submit(error=errno.EINVAL, saying="slot 1")
        self.call(0x41, "<IIQQ", 0, 0, 0, 0, error=errno.EINVAL)
        self.call(0x41, "<IIQQ", 0, 0, 1 << 32, 0, error=errno.ENOSPC)
        self.call(0x42, "<II", 99, 0, error=errno.EINVAL)

    def test_the_first_driver_takes_a_stream_that_is_stated_too_short(self):
        self.boot("h13 0")
        self.load()
        self.submit(size=0x270)
        self.assertEqual(self.get(self.result, 2), halves(3.5, 1))

    def test_a_fault_leaves_it_usable_and_a_hang_wedges_it_until_it_is_closed(self):
        self.boot("h13")
        self.load()
        self.handles[6], second = 0, self.handles[6]
        self.submit(error=errno.EIO, saying="slot 6")
        self.handles[6] = second
        self.submit(size=0x800, count=2, error=errno.ETIMEDOUT, saying="fewer tasks")
        self.submit(error=errno.ECANCELED)
        self.call(0x41, "<IIQQ", 0, 0, PAGE, 0, error=errno.ENODEV)
        self.call(0x42, "<II", second, 0, error=errno.ENODEV)
        self.reopen()
        self.load()
        self.submit()


class Abi2(Client):
    def setUp(self):
        super().setUp()
        self.run_tool("aneasm", self.write("add.txt", nodes.h14_source()), "-o", "add.td")
        slots = [p["slot"] for p in self.run_json("anedump", "add.txt")["ports"]]
        names = [p["name"] for p in self.run_json("anedump", "add.txt")["ports"]]
        self.pairs = sorted((slot, {"y": 4, "a": 5, "b": 6}[name]) for slot,
                            name in zip(slots, names))
        stream = bytes(16) + self.read("add.td")[16:]
        self.sections = {1: generic((5, 1, PAGE), (6, 1, PAGE), (4, 2, PAGE)), 2: bytes(PAGE),
                         3: stream, 4: operation(*self.pairs), 5: PROCEDURE,
                         7: properties(1, len(stream))}
        self.boot("h14")

    def load(self, changes={}, **options):
        table, handles = b"", []
        for number, content in {**self.sections, **changes}.items():
            handles.append(self.buffer(len(content) + PAGE, content)[0])
            table += struct.pack("<IIQQ", number, handles[-1], len(content), 0)
        program = self.call(0x44, "<QQ4I", self.put(table), 0, len(handles), 0, 0, 0, **options)[4]
        for handle in handles:
            self.call(0x42, "<II", handle, 0)
        return program

    def execute(self, program, count=32, spare=PAGE, ids=(5, 6, 4), priority=2, pad=0, **options):
        size = count * 64 + -count * 64 % PAGE
        process = self.call(0x45, "<II", program, 0)[1]
        buffers = [self.buffer(size + spare, halves(value, count, 64)) for value in (1.5, 2, 0)]
        io = b"".join(struct.pack("<4IQQ", number, handle, number == 4, 0, 0, size)
                      for number, (handle, _) in zip(ids, buffers))
        self.call(0x46, "<6IQ", program, process, priority, 0, len(ids), pad, self.put(io),
                  **options)
        return self.get(buffers[2][1], count * 64)

    def test_an_addition_runs_after_its_sections_are_freed(self):
        self.assertEqual(self.execute(self.load()), halves(3.5, 32, 64))

    @needs_corpus
    def test_the_published_sections(self):
        files = {1: "generic", 4: "operation", 5: "procedure", 7: "text-properties"}
        sections = {n: (KNOWN / "h14-add" / f"{name}.bin").read_bytes() for n,
                    name in files.items()}
        size, = struct.unpack_from("<32xQ", sections[7])
        sections[3] = (KNOWN / "h14-add" / "program-0.anec").read_bytes()[0x1000:0x1000 + size]
        self.assertEqual(self.execute(self.load(sections), 512), halves(3.5, 512, 64))

    def test_only_the_pairs_say_what_a_slot_holds(self):
        twice = [(slot, 5 if tag == 6 else tag) for slot, tag in self.pairs]
        self.assertEqual(self.execute(self.load({4: operation(*twice)})), halves(3, 32, 64))
        unbound = [pair for pair in self.pairs if pair[1] != 6]
        self.execute(self.load({4: operation(*unbound)}), error=errno.ETIMEDOUT,
                     saying="leaves what")

    def test_a_surface_without_a_spare_page_faults_and_the_quarantine_outlasts_the_file(self):
        program = self.load()
        self.execute(program, spare=0, error=errno.ETIMEDOUT, saying="no spare page")
        self.reopen()
        self.load(error=errno.ETIMEDOUT)
        self.call(0x45, "<II", program, 0, error=errno.ETIMEDOUT)
        self.call(0x46, "<6IQ", *[0] * 7, error=errno.ETIMEDOUT)

    def test_equal_sections_are_one_of_250_programs(self):
        self.sections[2] = bytes(4)
        programs = [self.load({2: struct.pack("<I", i)}) for i in range(250)]
        self.assertEqual(len(set(programs)), 250)
        self.reopen()
        self.load({2: b"more"}, error=errno.ENOSPC)
        self.assertEqual(self.load({2: struct.pack("<I", 7)}), programs[7])

    def test_the_firmware_refuses_and_the_engine_is_quarantined(self):
        stream = self.sections[3]
        for changes, saying in [
                ({7: properties(2, len(stream))}, "tasks and bytes"),
                ({3: b"\1" + stream[1:]}, "preamble is zero"),
                ({3: bytes(16) + stream, 7: properties(1, len(stream) + 16)}, "empty frame"),
                ({3: stream[:40], 7: properties(1, 40)}, "whole packets"),
                ({1: generic((2, 1, PAGE))}, "id 2 or 3"),
                ({1: generic((5, 1, PAGE), (5, 2, PAGE))}, "different ids"),
                ({4: operation((61, 5))}, "slots 2 to 60"),
                ({4: operation((4, 9))}, "a pair names"),
                ({4: operation((4, 5), (4, 6))}, "a slot of its own"),
                ({5: bytes(56)}, "one procedure")]:
            with self.subTest(saying):
                self.boot("h14")
                self.load(changes, error=errno.EPROTO, saying=saying)
                self.load(error=errno.ETIMEDOUT)

    def test_the_driver_refuses_bad_calls_and_stays_usable(self):
        program = self.load()
        handle = self.buffer(PAGE)[0]
        for items in [(0, handle, 8, 0)], [(1, 99, 8, 0)], [(1, handle, 8, PAGE)], [(1, handle, 8,
                                                                                     0)] * 2:
            table = self.put(b"".join(struct.pack("<IIQQ", *item) for item in items))
            self.call(0x44, "<QQ4I", table, 0, len(items), 0, 0, 0, error=errno.EINVAL)
        self.call(0x44, "<QQ4I", 0, 0, 1, 0, 0, 0, error=errno.EFAULT)
        self.call(0x41, "<IIQQ", 0, 0, (1 << 30) + 1, 0, error=errno.EINVAL)
        self.call(0x42, "<II", 999, 0, error=errno.ENOENT)
        self.call(0x43, "<152x", error=errno.ENOTTY)
        self.call(0x45, "<II", 77, 0, error=errno.ENOENT)
        self.assertEqual(self.mmap(handle * PAGE, 2 * PAGE), -errno.ENOENT)
        for wrong in {"priority": 1}, {"pad": 2}, {"ids": ()}, {"spare": -8}:
            self.execute(program, **wrong, error=errno.EINVAL)
        self.assertEqual(self.execute(program), halves(3.5, 32, 64))
        self.execute(program, ids=(5, 6), error=errno.EPROTO, saying="each entry has an io")


class Abi3(Client):
    SIZE = 16 * 64

    def setUp(self):
        super().setUp()
        self.assemble(nodes.h16_source())

    def assemble(self, source):
        self.run_tool("aneasm", self.write("source.txt", source), "--loader", "abi3", "-o", "p.hwx")
        self.hwx = self.read("p.hwx")
        ports = sorted(self.run_json("anedump", "p.hwx")["ports"], key=lambda p: p["slot"])
        self.directions = [1 + (p["direction"] == "output") for p in ports]
        self.entries = [(4 + i, direction, PAGE) for i, direction in enumerate(self.directions)]
        self.pairs = [(p["slot"], 4 + i) for i, p in enumerate(ports)]
        self.sections = {1: generic(*self.entries), 2: operation(*self.pairs), 3: PROCEDURE,
                         4: properties(1, 0)}

    def load(self, changes={}, hwx=None, room=4, flags=0, **options):
        hwx = hwx or self.hwx
        table = b"".join(struct.pack("<IIQ", kind, len(content), self.put(content))
                         for kind, content in {**self.sections, **changes}.items())
        found = self.call(0x47 if room == 4 else 0x49, f"<3Q4I{room}Q{room}I", self.put(hwx),
                          len(hwx),
                          self.put(table), len(table) // 16, flags, *[0] * (2 + 2 * room),
                          **options)
        return list(zip(found[7:7 + found[5]], found[7 + room:]))

    def execute(self, size=SIZE, **options):
        values = iter([1.5, 2])
        places = [self.put(halves(next(values) if d == 1 else 0,
                                  size // 2)) for d in self.directions]
        buffers = self.put(b"".join(struct.pack("<QQ", place, size) for place in places))
        self.call(0x48, "<QII", buffers, len(places), 0, **options)
        return [self.get(place, size) for place, d in zip(places, self.directions) if d == 2]

    def command(self, kind, flavour=None, name=None):
        """The offset of the first such."""
        offset = 32
        while True:
            found, size, third = struct.unpack_from("<3I", self.hwx, offset)
            if (found == kind and flavour in (None, third)
                    and self.hwx[offset + 8:].startswith(name or b"")):
                return offset
            offset += size

    def test_a_product(self):
        self.boot("h16")
        self.assertEqual(self.load(), [(self.SIZE, d) for d in self.directions])
        self.assertEqual(self.execute(), [halves(3, 512)])

    @needs_corpus
    def test_the_published_files(self):
        folder = KNOWN / "h16-add128"
        files = enumerate(["generic", "operation", "procedure", "text-properties"], 1)
        self.boot("h16 3.0")
        surfaces = self.load({n: (folder / f"{name}.bin").read_bytes() for n, name in files},
                             (folder / "model.hwx").read_bytes())
        self.directions = [direction for _, direction in surfaces]
        self.assertEqual(self.directions, [1, 2, 1])
        self.assertEqual(self.execute(surfaces[0][0])[0][:64], halves(3.5, 32))

    def test_an_output_is_filled_before_a_call_that_copies(self):
        self.assemble(nodes.h16_source().replace("Win=a.w", "Win=24").replace("Wout=a.w",
                                                                              "Wout=24"))
        self.boot("h16")
        self.load()
        self.assertEqual(self.execute(), [(halves(3, 24) + b"\xff" * 16) * 16])

    def test_mapped_surfaces_from_minor_1(self):
        output = self.directions.index(2)
        self.boot("h16 3.1")
        self.load()
        for i in {0, 1, 2} - {output}:
            self.put(halves(3, 512), self.mmap((i + 1) << 32, PAGE))
        self.assertEqual(self.mmap((output + 1) << 32, PAGE), -errno.EINVAL)
        self.assertEqual(self.mmap(1 << 32, 2 * PAGE, READ), -errno.EINVAL)
        self.assertEqual(self.mmap(4 << 32, PAGE, READ), -errno.EINVAL)
        result = self.mmap((output + 1) << 32, PAGE, READ)
        self.call(0x48, "<QII", 8, 3, 1, error=errno.EINVAL)
        self.call(0x48, "<QII", 0, 3, 1)
        self.reopen()
        self.assertEqual(self.get(result, self.SIZE), halves(9, 512))
        self.boot("h16 3.0")
        self.load()
        self.assertEqual(self.mmap(1 << 32, PAGE, READ), -errno.ENODEV)
        self.call(0x48, "<QII", 0, 3, 1, error=errno.EINVAL)

    def test_the_wide_load_from_minor_2(self):
        self.assemble(nodes.two_outputs())
        self.boot("h16 3.1")
        self.load(room=16, error=errno.EINVAL)
        self.boot("h16 3.2")
        self.load(error=errno.ENOEXEC, saying="only the wide load")
        self.assertEqual(len(self.load(room=16)), 4)
        self.assertCountEqual(self.execute(), [halves(3, 512), halves(3.5, 512)])

    def test_bad_calls(self):
        self.boot("h16")
        self.execute(error=errno.EINVAL)
        self.load(flags=1, error=errno.EINVAL)
        self.load({3: bytes(0x24)}, error=errno.EINVAL)
        self.load({5: PROCEDURE}, error=errno.EINVAL)
        self.call(0x47, "<3Q4I48x", 8, 64, 0, 4, 0, 0, 0, error=errno.EFAULT)
        self.call(0x41, "<IIQQ", 0, 0, PAGE, 0, error=errno.EINVAL)
        self.load()
        self.load(error=errno.EBUSY)
        self.execute(PAGE, error=errno.EINVAL)
        self.call(0x48, "<QII", 0, 3, 0, error=errno.EFAULT)
        self.open()
        self.load()

    def test_a_timeout_quarantines_it_for_good(self):
        self.boot("h16")
        self.load({2: operation(*self.pairs[1:])})
        self.assertEqual(self.execute(error=errno.ETIMEDOUT), [bytes(self.SIZE)])
        self.execute(error=errno.EIO)
        self.reopen()
        self.load(error=errno.EIO)

    def test_each_rule_of_the_sections(self):
        (slot, tag), other = self.pairs[0], self.pairs[1][1]
        self.boot("h16")
        for changes, saying in [
                ({1: generic(*self.entries[1:])}, "an entry for each surface"),
                ({1: generic(*((n, 3 - d, size) for n, d, size in self.entries))}, "directions"),
                ({1: generic(*((n, d, 2 * PAGE) for n, d, _ in self.entries))}, "sizes"),
                ({1: generic(*((n + 0x3c, d, size) for n, d, size in self.entries))}, "0x3c"),
                ({1: self.sections[1] + bytes(4)}, "as long as"),
                ({2: operation((slot, other))}, "whose address"),
                ({2: operation((4, tag))}, "whose address"),
                ({2: operation((1, 2))}, "whose address"),
                ({2: self.sections[2][:-4]}, "one record")]:
            with self.subTest(saying):
                self.load(changes, error=errno.ENOEXEC, saying=saying)

    def test_padding_after_the_last_task_passes_only_on_h17(self):
        for target, options in ("h16", {"error": errno.ENOEXEC, "saying": "ends the"}), ("h17", {}):
            self.assemble(nodes.h16_source(target=target).replace("Win=a.w",
                                                                  "Cin=15 Cout=15 Win=a.w"))
            field, words = self.command(0x19, name=b"__TEXT") + 72 + 40, self.command(4, 4) + 0x824
            size, = struct.unpack_from("<Q", self.hwx, field)
            self.assertTrue(size % 16)
            size += -size % 16
            self.boot(target)
            self.load(hwx=patched(patched(self.hwx, field, size), words, size // 4), **options)

    def test_each_rule_of_the_container(self):
        text, port = self.command(0x19, name=b"__TEXT"), self.command(0x40)
        tensor, program = self.command(4, 3), self.command(4, 4)
        symbols, = struct.unpack_from("<I", self.hwx, self.command(2) + 8)
        size, stream = struct.unpack_from("<QI", self.hwx, text + 72 + 40)
        self.boot("h16")
        for offset, value, saying in [
                (8, 9, "subtype"), (24, 0, "header"), (port, 0x41, "known kind"),
                (text + 8, b"__ZZZZ", "known kind"), (text + 0x44, 4, "flags of its kind"),
                (text + 0x3c, 7, "protections"), (text + 0x18, 0, "overlaps"),
                (text + 72 + 0x40, 0, "a section has the flags"),
                (text + 72 + 40, size - 4, "lies in the stream"),
                (port + 0x18, b"toolong!", "1 to 7 characters"), (port + 0x10, 0, "address"),
                (tensor + 0x24, 6, "fp16, int8 or uint8"), (tensor + 0x34, 999, "strides hold"),
                (tensor + 0x100, 1, "long form"), (tensor + 0xd38, b"mein", "called main"),
                (program + 0x860, 0, "0x860"), (program + 0x860, 9999, "0x860"),
                (program + 0x830, 2, "words and tasks"), (program + 0x50, 1, "the slots have"),
                (program + 0x858, 1, "0x858"), (program + 0x890, 1 << 30, "attribute 9"),
                (symbols + 4, b"\x20", "stab"), (symbols + 12, 1, "inside its section"),
                (stream, 0, "preamble"), (stream + 16 + 36, b"\0\x70", "blocks that the driver")]:
            with self.subTest(saying):
                self.load(hwx=patched(self.hwx, offset, value), error=errno.ENOEXEC, saying=saying)
        self.load(hwx=(DUMPS / "mul-h16.hwx").read_bytes(), error=errno.ENOEXEC)
        self.load(hwx=self.hwx[:stream], error=errno.ENOEXEC, saying="lie in the file")
        self.load()
