"""Damaged and oversized firmware ends in a message that names the cause, and status 2."""

import os
import struct

import hostile
import images
from firmware import repack
from firmware.repack import im4p
from images import built, chain_starts, needs_firmware, patched, words
from support import Case, stress


class Damage(Case):
    def refuses(self, data, saying, verb="info"):
        return self.assert_fails("anefw", verb, self.write("input", data), saying=saying)

    def test_lengths_in_the_wrapper(self):
        whole = im4p(images.macho())
        self.refuses(patched(whole, 2, ">H", 0xffff),
                     "offset 0x0: error: cut off or damaged: the Image4 wrapper claims 65535 bytes")
        self.refuses(patched(whole, 21, ">H", 0xffff), "offset 0x13: error: cut off or damaged")
        self.refuses(b"\x30\x89" + b"\xff" * 9 + whole[4:], "claims 18446744073709551615 bytes")
        self.refuses(patched(whole, 19, "B", 5), "should have the DER tag 0x04, not 0x05")

    def test_every_truncation_of_a_wrapper(self):
        whole = images.img4(im4p(b"payload", images.size_record(0, 7)))
        for size in range(9, len(whole)):
            self.assert_fails("anefw", "extract", "-", "-o", "out", stdin=whole[:size],
                              saying="cut off")
        self.assertEqual(os.listdir(self.dir), [])

    def test_lzss(self):
        packed = images.lzss(b"abc" * 100)
        for data, saying in [
            (patched(packed, 8, ">I", 1), "checksum is wrong"),
            (patched(packed, 12, ">I", 301), "ends after 300 of 301 bytes"),
            (patched(packed, 12, ">I", 0xffffffff), "cannot unpack to 4294967295"),
            (patched(packed, 16, ">I", 0xffffffff), "claims 4294967295 bytes"),
            (images.lzss_stream(bytes(30 << 20), 257 << 20, 0), "the limit is 256 MiB"),
        ]:
            self.refuses(im4p(data), saying, "extract")

    def test_lzfse(self):
        block = b"bvxn" + struct.pack("<2I", 200 << 20, 1) + b"?"
        self.refuses(im4p(2 * block + b"bvx$"), "would unpack to 419430400 bytes", "extract")
        self.refuses(im4p(images.lzfse_stored(b"abc")[:-4]), "no whole LZFSE block", "extract")

    def test_a_huge_file_is_not_read(self):
        with open(self.dir / "huge", "wb") as f:
            f.truncate(2 << 30)
        self.assert_fails("anefw", "info", "huge", "--base", "0", saying="the limit is 256 MiB")

    def test_an_endless_patchbay(self):
        self.write("dump", b"RTKit-1\0" + b"abcd\1\0\0\0x" * 5000)
        self.assert_fails("anefw", "info", "dump", "--base", "0", saying="more than 4096 records")

    def test_chains(self):
        for data, starts, saying in [
            (words(2 << 51, 0), chain_starts(10, 0x4000, 0x4008),
             "offset 0xa00c: error: a pointer chain loops"),
            (words(0), chain_starts(10, *[0x4000] * 2000), "a pointer chain loops"),
            (words(1 << 51, 0), chain_starts(10, 0x4000),
             "offset 0x8000: error: a pointer chain loops"),
            (words(0x7ff << 51), chain_starts(1, 0x4000, 0x7ffc), "outside the file's data"),
            (words(0), chain_starts(10, 0xfffffffc), "outside the file's data"),
            (words(1 << 62), chain_starts(10, 0x4000), "is to be imported"),
            (words(0), chain_starts(3, 0x4000), "format 3 are unknown"),
            (words(0), struct.pack("<3I", 10, 1 << 31, 0x4000), "cannot hold the starts"),
        ]:
            with self.subTest(saying):
                self.assertIn("__DATA", self.refuses(images.macho(data, starts), saying).out)
                self.assert_fails("anefw", "elf", "input", "-o", "out", saying=saying)
                self.assertEqual(os.listdir(self.dir), ["input"])

    def test_mach_o(self):
        whole = images.macho()
        symbols = repack.command(2, struct.pack("<4I", 0x8000, 0xffffffff, 0, 1))
        fat = struct.pack(">7I", 0xcafebabe, 1, 0x0100000c, 0, 28, 1 << 30, 0)
        for data, saying in [
            (patched(whole, 16, "<I", 0xffffffff), "the load commands end after 2"),
            (patched(whole, 36, "<I", 0), "load command 0 claims 0 bytes"),
            (patched(whole, 64, "<Q", 0x4001), "overlap"),
            (patched(whole, 56, "<Q", 2 ** 64 - 8), "pass the end of memory"),
            (patched(whole, 80, "<Q", 2 ** 63), "cut off or damaged"),
            (patched(whole, 96, "<I", 0xffffffff), "a segment command has 152 bytes"),
            (images.macho(commands=[symbols]), "the symbols should take"),
            (fat + whole, "a slice should take 0x40000000 bytes"),
            (patched(fat, 4, ">I", 0xffffffff), "cannot have 4294967295 slices"),
        ]:
            with self.subTest(saying):
                self.refuses(data, saying)

    @needs_firmware
    def test_a_file_that_is_cut_off_gives_what_it_has(self):
        for name, layers in ("v1.im4p", 2), ("v1.macho", 1), ("v1.elf", 1):
            result = self.refuses(built(name)[:0x5000], "cut off", "strings")
            self.assertIn("CSNE_CMD_PING", result.out)
            self.assertEqual(result.err.count("error:"), layers, result.err)

    @needs_firmware
    def test_truncations(self):
        for name in "v1.im4p", "v1.macho", "v1.elf":
            whole = built(name)
            for size in [*range(1, 1200, 61), *range(1200, len(whole), 4999), len(whole) - 1]:
                self.refuses(whole[:size], "error: ")

    def test_text_from_the_file_cannot_drive_a_terminal(self):
        name = b"\0_" + hostile.BYTES + b"\0"
        table = repack.command(2, struct.pack("<4I", 0xc000, 1, 0xc010, len(name)))
        image = images.macho(commands=[table], tail=struct.pack("<IBBHQ", 1, 15, 1, 0, 0) + name)
        self.write("input", im4p(image.replace(b"__data", b"\x1b[2J\x9b!"), kind=hostile.BYTES))
        self.write("other", images.macho().replace(images.RET, bytes(4)))
        for arguments in ["info"], ["symbols"], ["diff", "other"], ["info", "--json"]:
            text = self.run_tool("anefw", *arguments, "input", status=(0, 1)).stdout.decode()
            self.assertIn(hostile.MARK, text)
            self.assertIsNone(hostile.ACTIVE.search(text))


class Counts(Case):
    """Just past the documented limits. test_firmware_funcs has too many functions."""

    def refuses_dump(self, data, saying, *more, base=0):
        self.assert_fails("anefw", "funcs", self.write("dump", data), "--base", base, *more,
                          saying=saying)

    def refuses_commands(self, commands, saying, tail=b""):
        header = struct.pack("<8I", 0xfeedfacf, 0x0100000c, 2, 5, len(commands),
                             sum(map(len, commands)), 1, 0)
        image = (header + b"".join(commands)).ljust(1 << 19, b"\0") + tail
        self.assert_fails("anefw", "info", self.write("image", image), saying=saying)

    def test_segments(self):
        self.refuses_commands([repack.segment(b"s", 3, i, i + 1, i, []) for i in range(257)],
                              "more than 256 segments")

    def test_sections(self):
        sections = [repack.Section(".data", 1, 0, i, 0, 1, 0, 0) for i in range(4097)]
        self.refuses_commands([repack.segment(b"s", 3, 0, 4097, 4097, sections)],
                              "more than 4096 sections")

    @stress
    def test_symbols(self):
        count = (1 << 20) + 1
        table = repack.command(2, struct.pack("<4I", (1 << 19) + 16, count, 1 << 19, 16))
        tail = b"\0a".ljust(16, b"\0") + struct.pack("<IBBHQ", 1, 15, 1, 0, 0) * count
        self.refuses_commands([repack.segment(b"s", 3, 0, 8, 8, []), table],
                              "more than 1048576 symbols", tail)

    @stress
    def test_names_count_as_symbols(self):
        count = (1 << 20) + 1
        self.write("names", "".join(f"{4 * i:#x} a\n" for i in range(count)))
        self.refuses_dump(bytes(4 * count), [f"names:{count}:", "more than 1048576 symbols"],
                          "--names", "names")

    def test_pointers(self):
        self.refuses_dump(words(8) * ((1 << 21) + 1), "more than 2097152 pointers")

    @stress
    def test_strings(self):
        self.refuses_dump(b"abcd\0\0\0\0" * ((1 << 21) + 9), "more than 2097152 strings",
                          base=1 << 40)

    @stress
    def test_references(self):
        adr = struct.pack("<I", 0x10000000)
        self.refuses_dump(adr * ((1 << 22) + 1) + images.RET, "more than 4194304 references")
