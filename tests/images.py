"""Firmware for the tests: our own, as the build made it, and wrappers and small images to order."""

import functools
import pathlib
import struct
import unittest
import zlib

from firmware import repack
from firmware.repack import der
from support import BIN, CORPUS, output_of

BUILT = BIN.parent / "firmware"
SAMPLES = CORPUS / "firmware"
U_BOOT = pathlib.Path("/usr/lib/u-boot/qemu_arm64")
LIBRARIES = pathlib.Path("/usr/aarch64-linux-gnu/lib")
RET = struct.pack("<I", 0xd65f03c0)

needs_firmware = unittest.skipUnless(
    (BUILT / "v2.im4p").exists(), "the test firmware takes clang and lld to build")


def nm(path, *options):
    """Pairs of address and name."""
    lines = output_of("llvm-nm", "--defined-only", *options, path).splitlines()
    rows = (line.split(None, 2) for line in lines)
    return {(int(address, 16), name) for address, _, name in rows if name[0] != "$"}


def built(name):
    return (BUILT / name).read_bytes()


@functools.lru_cache
def truth(version):
    """The linker's own output."""
    return repack.Elf(built(f"{version}.elf"))


def address_of(version, name):
    return next(s.address for s in truth(version).symbols if s.name == name)


def patched(data, offset, layout, *values):
    data = bytearray(data)
    struct.pack_into(layout, data, offset, *values)
    return bytes(data)


def number(value):
    return der(2, value.to_bytes(value.bit_length() // 8 + 1, "big"))


def size_record(algorithm, size):
    return der(0x30, number(algorithm), number(size))


def keybags(count):
    return der(4, der(0x30, *(der(0x30, number(1 + i), der(4, bytes(16)), der(4, bytes(32)))
                              for i in range(count))))


def img4(im4p):
    return der(0x30, der(0x16, b"IMG4"), im4p, der(0xa0, der(0x30, der(0x16, b"IM4M"))))


def lzss_stream(packed, size, checksum):
    header = b"complzss" + struct.pack(">4I", checksum, size, len(packed), 1)
    return header.ljust(0x180, b"\0") + packed


def lzss(data):
    """Greedy, with copies from the last place where the next three bytes were seen."""
    items, seen, i = [], {}, 0
    while i < len(data):
        start, length = seen.get(data[i:i + 3], -4096), 0
        seen[data[i:i + 3]] = i
        while (i - start < 4000 and length < 18 and i + length < len(data)
               and data[start + length] == data[i + length]):
            length += 1
        ring = (start + 4078) % 4096
        items.append(bytes([ring & 0xff, ring >> 8 << 4 | length - 3]) if length >= 3
                     else data[i:i + 1])
        i += length if length >= 3 else 1
    groups = (items[i:i + 8] for i in range(0, len(items), 8))
    packed = b"".join(bytes([sum((len(item) == 1) << bit for bit, item in enumerate(group))])
                      + b"".join(group) for group in groups)
    return lzss_stream(packed, len(data), zlib.adler32(data))


def lzfse_stored(data):
    return b"bvx-" + struct.pack("<I", len(data)) + data + b"bvx$"


def macho(data=b"", starts=b"", base=0, commands=(), tail=b""):
    """A page of code at `base`; then one with `starts` in its second half, and `data` before."""
    def section(name, address, size, flags=0):
        return repack.Section(name, 1, flags, address, 0, size, 0, 0)

    def segment(name, protection, start, *sections):
        command = repack.segment(name, protection, start, start + page, start + page, sections)
        for offset, address in [(24, start)] + [
                (104 + 80 * i, s.address) for i, s in enumerate(sections)]:
            command = patched(command, offset, "<Q", base + address)
        return command

    page = repack.PAGE
    tables = [section(".chain_starts", page + page // 2, len(starts))] if starts else []
    commands = [segment(b"__TEXT", 5, 0, section(".text", 0, 0x100, repack.EXECUTE)),
                segment(b"__DATA", 3, page, section(".data", page, page // 2), *tables), *commands]
    header = struct.pack("<8I", 0xfeedfacf, 0x0100000c, 2, 5, len(commands),
                         sum(map(len, commands)), 1, 0)
    return ((header + b"".join(commands)).ljust(page, b"\0") + (RET * 0x40).ljust(page, b"\0")
            + data.ljust(page // 2, b"\0") + starts.ljust(page // 2, b"\0") + tail)


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def chain_starts(kind, *starts):
    return struct.pack(f"<{2 + len(starts)}I", kind, len(starts), *starts)
