"""Turns the linked ELF into what Apple ships, since lld cannot write a preload Mach-O.

Usage: repack.py IN.elf OUT, where OUT ends in
  .macho           symbols and plain pointers, as up to macOS 13
  -stripped.macho  no symbols, and chained pointers, signed in vtables, as since
  .im4p            the stripped image in its wrapper

The tests also import this, to make wrappers and to know what the ELF holds.
"""

import collections
import hashlib
import pathlib
import struct
import sys

Section = collections.namedtuple("Section", "name kind flags address offset size link info")
Symbol = collections.namedtuple("Symbol", "name address size function section")

PAGE = 0x4000
SYMTAB, RELA, NOBITS = 2, 4, 8
WRITE, ALLOC, EXECUTE = 1, 2, 4
ABS64 = 257
CHAIN_FORMAT, CHAIN_STRIDE = 10, 4
FIRST_DIVERSITY = 0x7a00
MACHO_NAMES = {".rodata": "__const", ".bss": "__zerofill"}


class Elf:
    def __init__(self, data):
        self.data = data
        first, = struct.unpack_from("<Q", data, 40)
        count, names = struct.unpack_from("<2H", data, 60)
        rows = [struct.unpack_from("<2I4Q2I", data, first + 64 * i) for i in range(count)]
        self.sections = [Section(self.text(rows[names][4] + row[0]), *row[1:]) for row in rows]
        self.loaded = [s for s in self.sections if s.flags & ALLOC and s.size]
        table = next(s for s in self.sections if s.kind == SYMTAB)
        self.all_symbols = [
            Symbol(self.text(self.sections[table.link].offset + name), address, size,
                   info & 15 == 2, self.sections[section] if section < count else None)
            for name, info, _, section, address, size in struct.iter_unpack(
                "<IBBHQQ", self.contents(table))]
        self.symbols = [s for s in self.all_symbols
                        if s.section in self.loaded and s.name[:1] not in ("", "$", ".")]

    def text(self, offset):
        return self.data[offset:self.data.index(b"\0", offset)].decode()

    def contents(self, section):
        return self.data[section.offset:section.offset + section.size]

    def memory(self):
        memory = bytearray()
        for s in self.loaded:
            if s.kind != NOBITS:
                memory += bytes(s.address - len(memory)) + self.contents(s)
        return memory

    def slots(self):
        """The addresses of the pointers."""
        return sorted(address for s in self.sections if s.kind == RELA
                      for address, kind, _, _ in struct.iter_unpack("<QIIq", self.contents(s))
                      if kind == ABS64)

    def diversity(self, slot):
        """None unless the slot is in a vtable."""
        for s in self.symbols:
            if s.name.startswith("_ZTV") and 0 <= slot - s.address < s.size:
                return FIRST_DIVERSITY + (slot - s.address - 16) // 8
        return None


def chain(elf, memory):
    slots = elf.slots()
    for slot, following in zip(slots, slots[1:] + slots[-1:]):
        word, = struct.unpack_from("<Q", memory, slot)
        if elf.diversity(slot) is not None:
            word |= 1 << 63 | 1 << 48 | elf.diversity(slot) << 32
        struct.pack_into("<Q", memory, slot, word | (following - slot) // CHAIN_STRIDE << 51)
    starts = next(s for s in elf.loaded if s.name == ".chain_starts")
    struct.pack_into("<3I", memory, starts.address, CHAIN_FORMAT, 1, slots[0])


def command(kind, body):
    return struct.pack("<2I", kind, 8 + len(body)) + body


def segment(name, protection, start, end, file_end, sections):
    body = struct.pack("<16s4Q4I", name, start, end - start, PAGE + start, file_end - start,
                       protection, protection, len(sections), 0)
    for s in sections:
        body += struct.pack(
            "<16s16s2Q8I", MACHO_NAMES.get(s.name, s.name.replace(".", "__")).encode(), name,
            s.address, s.size, 0 if s.kind == NOBITS else PAGE + s.address, 0, 0, 0,
            1 if s.kind == NOBITS else 0x80000400 if s.flags & EXECUTE else 0, 0, 0, 0)
    return command(0x19, body)


def symbol_table(elf, symbols):
    table, names = b"", b"\0"
    for s in symbols:
        table += struct.pack("<IBBHQ", len(names), 0xf, elf.loaded.index(s.section) + 1, 0,
                             s.address)
        names += b"_" + s.name.encode() + b"\0"
    return table, names


def macho(elf, stripped):
    memory = elf.memory()
    uuid = hashlib.sha256(memory).digest()[:16]
    if stripped:
        chain(elf, memory)
    memory += bytes(-len(memory) % PAGE)
    data = next(s.address for s in elf.loaded if s.flags & WRITE)
    end = max(len(memory), elf.loaded[-1].address + elf.loaded[-1].size)
    table, names = symbol_table(elf, [] if stripped else elf.symbols)
    tail = PAGE + len(memory)
    commands = [
        segment(b"__TEXT", 5, 0, data, data, [s for s in elf.loaded if s.address < data]),
        segment(b"__DATA", 3, data, end, len(memory),
                [s for s in elf.loaded if s.address >= data]),
        command(0x02, struct.pack("<4I", tail, len(table) // 16, tail + len(table), len(names))),
        command(0x1b, uuid),
        command(0x05, struct.pack("<2I", 6, 68) + bytes(68 * 4)),
    ]
    header = struct.pack("<8I", 0xfeedfacf, 0x0100000c, 0x80000002 if stripped else 0, 5,
                         len(commands), sum(map(len, commands)), 1, 0)
    return (header + b"".join(commands)).ljust(PAGE, b"\0") + memory + table + names


def der(tag, *parts):
    body = b"".join(parts)
    length = len(body).to_bytes(max(1, (len(body).bit_length() + 7) // 8), "big")
    return (bytes([tag]) if isinstance(tag, int) else tag) + (
        length if len(body) < 0x80 else bytes([0x80 | len(length)]) + length) + body


def im4p(payload, *optional, kind=b"anef"):
    return der(0x30, der(0x16, b"IM4P"), der(0x16, kind), der(0x16, b"1"), der(4, payload),
               *optional)


def main(source, target):
    image = macho(Elf(pathlib.Path(source).read_bytes()),
                  stripped=target.endswith(("-stripped.macho", ".im4p")))
    pathlib.Path(target).write_bytes(im4p(image) if target.endswith(".im4p") else image)


if __name__ == "__main__":
    main(*sys.argv[1:])
