"""Takes an .hwx apart, from the documented format and without the code under test."""

import collections
import struct

Section = collections.namedtuple("Section", "segment name address size offset flags relocations")
Symbol = collections.namedtuple("Symbol", "name type section value")


def name(raw):
    return raw.split(b"\0")[0].decode()


class Container:
    def __init__(self, data):
        self.data = data
        self.commands, self.segments, self.sections, self.symbols = [], [], [], []
        magic, _, self.subtype, _, ncommands, size = struct.unpack_from("<6I", data)
        assert magic == 0xbeefface
        offset = 32
        for _ in range(ncommands):
            kind, length = struct.unpack_from("<2I", data, offset)
            self.commands.append((kind, data[offset:offset + length]))
            offset += length
        assert offset == 32 + size
        for body in self.bodies(0x19):
            self.read_segment(body)
        for body in self.bodies(2):
            self.read_symbols(*struct.unpack_from("<3I", body, 8))

    def bodies(self, wanted):
        return [body for kind, body in self.commands if kind == wanted]

    def read_segment(self, body):
        segment, *numbers, nsections, flags = struct.unpack_from("<16s4Q4I", body, 8)
        self.segments.append((name(segment), *numbers, flags))
        for i in range(nsections):
            section, _, address, size, offset, _, first, count, flags = struct.unpack_from(
                "<16s16s2Q5I", body, 72 + 80 * i)
            relocations = list(struct.iter_unpack("<2I", self.data[first:first + 8 * count]))
            self.sections.append(
                Section(name(segment), name(section), address, size, offset, flags, relocations))

    def read_symbols(self, first, count, strings):
        for start, kind, section, _, value in struct.iter_unpack(
                "<IBBHQ", self.data[first:first + 16 * count]):
            end = self.data.index(b"\0", strings + start)
            self.symbols.append(Symbol(name(self.data[strings + start:end]), kind, section, value))

    def section(self, wanted):
        return next(section for section in self.sections if section.name == wanted)

    def contents(self, wanted):
        section = self.section(wanted)
        return self.data[section.offset:section.offset + section.size]
