"""What anefw reads: wrappers, compression, Mach-O, ELF, dumps, and the pointers in them."""

import ctypes
import hashlib
import re
import shutil
import struct
import unittest
import zlib

import images
from firmware import repack
from firmware.repack import der, im4p
from images import BUILT, SAMPLES, U_BOOT, built, needs_firmware, words
from support import TARGET_CC, Case, needs, needs_corpus, output_of

PAYLOAD = b"    " + b"".join(b"line %d of the payload\n" % (i * i) for i in range(600))
LIPO = shutil.which("llvm-lipo") or "llvm-lipo-14"

# Stands in for liblzfse where there is none. It knows only a single stored block.
STAND_IN = """
#include <string.h>
size_t lzfse_decode_buffer(char *out, size_t room, const char *in, size_t size, void *scratch)
{
    if (memcmp(in, "bvx-", 4) || size - 12 > room || scratch)
        return 0;
    memcpy(out, in + 8, size - 12);
    return size - 12;
}
"""


def find_lzfse():
    for name in "liblzfse.so.1", "liblzfse.so":
        try:
            return ctypes.CDLL(name)
        except OSError:
            pass
    return None


LZFSE = find_lzfse()


class Inputs(Case):
    def info(self, data, *args, **options):
        return self.run_json("anefw", "info", self.write("input", data), *args, **options)

    def extract(self, data, **options):
        return self.run_tool("anefw", "extract", "-", stdin=data, **options).stdout

    def memory(self, data, *args):
        """With its pointers resolved, by way of the ELF export."""
        self.run_tool("anefw", "elf", self.write("input", data), "-o", "out.elf", *args)
        elf = repack.Elf(self.read("out.elf"))
        return {s.name: elf.contents(s) for s in elf.loaded}


class Wrappers(Inputs):
    def test_each_wrapper_gives_its_payload(self):
        packed, size = images.lzss(PAYLOAD), images.size_record(0, len(PAYLOAD))
        self.assertLess(len(packed), len(PAYLOAD) / 2)
        for name, data in {
            "plain": im4p(PAYLOAD),
            "signed": images.img4(im4p(PAYLOAD)),
            "lzss": im4p(packed),
            "lzss with a size, and bytes after it": im4p(packed + b"monitor", size),
            "a hash that is no keybag": im4p(PAYLOAD, der(4, bytes(range(48)))),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.extract(data), PAYLOAD)

    def test_lzss_starts_with_a_ring_of_spaces(self):
        stream = images.lzss_stream(b"\x02\x00\x02x", 6, zlib.adler32(b"     x"))
        self.assertEqual(self.extract(im4p(stream)), b"     x")

    def test_extract_describes_what_it_wrote(self):
        report = self.run_json("anefw", "extract", self.write("in", im4p(PAYLOAD)), "-o", "out")
        self.assertEqual(self.read("out"), PAYLOAD)
        self.assertEqual(report, {"format": 1, "file": "out", "size": len(PAYLOAD),
                                  "sha256": hashlib.sha256(PAYLOAD).hexdigest()})
        self.assert_fails("anefw", "extract", "in", "--json", saying="name a file with -o")

    def test_an_encrypted_image_is_described_and_refused(self):
        size = images.size_record(1, 99)
        for order in (images.keybags(2), size), (size, images.keybags(2)):
            wrapper = self.info(im4p(images.lzss(PAYLOAD), *order, kind=b"ane1"),
                                status=2)["wrapper"]
            self.assertEqual((wrapper["type"], wrapper["encrypted"], wrapper["keybags"]),
                             ("ane1", True, 2))
        for verb in "info", "extract", "symbols", "commands", "elf":
            self.assert_fails("anefw", verb, "input", "-o", verb,
                              saying=["encrypted", "ane1", "2 keybags"])
        self.assertEqual({p.name for p in self.dir.iterdir()}, {"input", "info"})

    def test_properties(self):
        one = der(bytes.fromhex("ff86ebb5c270"), der(0x30, der(0x16, b"mmap"), images.number(300)))
        payp = der(0xa0, der(0x30, der(0x16, b"PAYP"), der(0x31, one)))
        wrapper = self.info(images.img4(im4p(images.macho(), payp)))["wrapper"]
        self.assertEqual(wrapper["properties"], [{"name": "mmap", "value": 300, "bytes": "012c"}])
        self.assertEqual((wrapper["container"], wrapper["manifest"]), ("IMG4", True))

    def test_what_is_not_firmware_is_named(self):
        for data, saying in [
            (der(0x30, der(0x16, b"IM4M")), "an IM4M holds no payload"),
            (b"PK\3\4" + bytes(40), "ZIP archive"),
            (b"", "it is empty"),
            (images.RET * 8, "--base"),
            (images.patched(images.macho(), 4, "<I", 0x01000007), "not for 64-bit ARM"),
        ]:
            self.assert_fails("anefw", "info", self.write("input", data), saying=saying)

    def test_an_ipsw_is_recognised_whatever_its_size(self):
        ipsw = self.write("restore.ipsw", b"PK\3\4")
        with open(self.dir / ipsw, "r+b") as file:
            file.truncate(5 << 30)
        self.assert_fails("anefw", "info", ipsw, saying="unzip 'Firmware/ane/*'")


class Lzfse(Inputs):
    @unittest.skipIf(LZFSE, "liblzfse is installed")
    def test_without_the_library_it_says_what_to_install(self):
        self.assert_fails("anefw", "extract", "-", stdin=im4p(images.lzfse_stored(PAYLOAD)),
                          saying=["LZFSE", "install", "liblzfse"])

    @needs(TARGET_CC)
    def test_the_library_is_found_and_its_result_checked(self):
        output_of(TARGET_CC, "-shared", "-fPIC", self.write("stand-in.c", STAND_IN), "-o",
                  "liblzfse.so.1", cwd=self.dir)
        env, stored = {"LD_LIBRARY_PATH": str(self.dir)}, images.lzfse_stored(PAYLOAD)
        self.assertEqual(self.extract(im4p(stored), env=env), PAYLOAD)
        for data, saying in [
            (im4p(stored, images.size_record(1, 5)), "but the wrapper says 5"),
            (im4p(b"bvxn" + struct.pack("<2I", 9, 1) + b"?bvx$"), "the LZFSE data is damaged"),
        ]:
            self.assert_fails("anefw", "extract", "-", stdin=data, env=env, saying=saying)

    @unittest.skipUnless(LZFSE, "liblzfse is not installed")
    def test_each_kind_of_block_that_the_real_library_writes(self):
        encode = LZFSE.lzfse_encode_buffer
        encode.argtypes = [ctypes.c_char_p, ctypes.c_size_t] * 2 + [ctypes.c_void_p]
        many = b"".join(b"%d," % (i ** 3) for i in range(100000))
        for data, magic in (b"abc", b"bvx-"), (PAYLOAD[:4000], b"bvxn"), (many, b"bvx2"):
            room = ctypes.create_string_buffer(len(data) + 4096)
            size = encode(room, len(room), data, len(data), None)
            self.assertEqual(room[:4], magic)
            self.assertEqual(self.extract(im4p(room[:size])), data)


class Pointers(Inputs):
    BASE = 0x10000

    def test_each_format_of_chain(self):
        signed = 1 << 63 | 2 << 49 | 1 << 48 | 0x1234 << 32 | 0x20
        for kind, stride, origin in [(1, 8, self.BASE), (7, 4, 0), (9, 8, 0), (10, 4, self.BASE),
                                     (12, 8, 0)]:
            with self.subTest(kind):
                data = words(origin | 16 // stride << 51, 77, signed | 8 // stride << 51,
                             origin + 0x40 | 0xab << 43)
                image = images.macho(data, images.chain_starts(kind, 0x4000), self.BASE)
                self.assertEqual(self.memory(image)[".data"][:32], words(
                    self.BASE, 77, self.BASE + 0x20, self.BASE + 0x40 | 0xab << 56))
                info = self.info(image)
                self.assertEqual((info["pointers"], info["authenticated_pointers"]), (3, 1))

    def test_a_pointer_to_0_is_a_pointer(self):
        self.write("input", images.macho(words(0), images.chain_starts(10, 0x4000)))
        self.assertEqual(self.run_json("anefw", "info", "input")["pointers"], 1)
        self.assertIn("0x4000", self.run_tool("anefw", "xrefs", "input", "0").out)

    def test_the_chains_of_a_program_for_dyld(self):
        imported = 1 << 63 | 2 << 51 | 5
        fixups = (struct.pack("<8I", 0, 32, 0, 0, 0, 1, 0, 0) + struct.pack("<4I", 2, 0, 16, 0)
                  + struct.pack("<IHHQIHH", 24, 0x4000, 6, 0x4000, 0, 1, 8))
        command = repack.command(0x80000034, struct.pack("<2I", 0xc000, len(fixups)))
        image = images.macho(words(3, 0x10 | 2 << 51, imported, 0x4008), base=self.BASE,
                             commands=[command], tail=fixups)
        self.assertEqual(self.memory(image)[".data"][:32],
                         words(3, self.BASE + 0x10, imported, self.BASE + 0x4008))

    @needs_firmware
    def test_resolved_chains_are_what_the_linker_wrote(self):
        elf = images.truth("v2")
        memory = self.memory(built("v2.im4p"))
        for s in elf.loaded:
            if s.name in (".text", ".const", ".data"):
                self.assertEqual(memory[s.name], elf.contents(s))
        self.assertEqual(self.info(built("v2.im4p"))["pointers"], len(elf.slots()))

    @needs_firmware
    def test_a_dump_with_its_chains_still_in_it(self):
        elf, base = images.truth("v2"), 0x10000000000
        dump = built("v2-stripped.macho")[repack.PAGE:]
        memory, linked = self.memory(dump, "--base", hex(base))[".text"], elf.memory()
        for slot in elf.slots():
            self.assertEqual(struct.unpack_from("<Q", memory, slot)[0] - base,
                             struct.unpack_from("<Q", linked, slot)[0])

    def test_a_dump_with_plain_pointers_asks_for_its_link_address(self):
        dump = self.write("dump", built("v1.macho")[repack.PAGE:])
        self.assertIn("try --base 0",
                      self.run_tool("anefw", "commands", dump, "--base", "0x10000000000").err)
        self.assertTrue(self.run_json("anefw", "commands", dump, "--base", "0")["commands"])

    @needs("clang", "ld.lld")
    def test_elf_relocations_packed_or_listed_twice(self):
        self.write("a.c", "static int x[80]; int *p[80] = {%s}; void _start(void) {}"
                   % ",".join(f"x + {i}" if i % 8 else "0" for i in range(80)))
        output_of("clang", "-target", "aarch64-none-elf", "-fPIE", "-c", "a.c", cwd=self.dir)
        for option in "--pack-dyn-relocs=relr", "--emit-relocs":
            output_of("ld.lld", "-pie", option, "a.o", "-o", "a.elf", cwd=self.dir)
            info = self.run_json("anefw", "info", "a.elf")
            self.assertEqual((info["pointers"], info["pointers_guessed"]), (70, False))


@needs_firmware
class OurFirmware(Inputs):
    @needs("llvm-objdump")
    def test_info_agrees_with_llvm(self):
        path = BUILT / "v1.macho"
        info = self.run_json("anefw", "info", path)
        headers = output_of("llvm-objdump", "--macho", "--private-headers", path)
        sections = re.findall(r"sectname (\S+)\n.*\n +addr (\S+)\n +size (\S+)", headers)
        self.assertEqual(
            [(s["name"], s["address"], s["size"]) for g in info["segments"] for s in g["sections"]],
            [(name, int(address, 16), int(size, 16)) for name, address, size in sections])
        self.assertEqual(info["uuid"], re.search(r"uuid (\S+)", headers)[1])
        self.assertEqual(info["entry"], 0)

    def test_what_rtkit_keeps(self):
        info = self.info(built("v2.im4p"))
        self.assertEqual(info["sha256"], hashlib.sha256(built("v2-stripped.macho")).hexdigest())
        self.assertEqual(info["file_sha256"], hashlib.sha256(built("v2.im4p")).hexdigest())
        self.assertEqual(info["rtkit"], "RTKit_release-2000.0.2.release")
        self.assertEqual(self.info(built("v1.elf"))["rtkit"], "RTKit-1000.1.1")
        self.assertEqual([(p["tag"], p["size"], p["value"]) for p in info["patchbay"]], [
            ("STKG", 8, 0xaff), ("SOC_", 4, 0xffffffff), ("SOCR", 4, 0xffffffff), ("CpAd", 8, 0),
            ("Test", 1, 2), ("WrAd", 8, 0)])
        self.assertEqual([(t["type"], t["capacity"], t["entries"]) for t in info["tunables"]], [
            (1, 2, [{"offset": 0x140, "mask": 0xff00, "value": 0x1200}]), (3, 4, [])])

    def test_how_the_chip_is_told(self):
        def chip(name, data, *args):
            info = self.run_json("anefw", "info", self.write(name, data), *args)
            return info["soc"], info["soc_from"], info["generation"]

        image = built("v1.macho")
        booted = image[repack.PAGE:].replace(b"_COS\4\0\0\0\xff\xff\xff\xff",
                                             b"_COS\4\0\0\0\x12\x81\0\0")
        self.assertEqual(chip("a", image), ("t602x", "addresses", "h14"))
        self.assertEqual(chip("a", image, "--soc", "t8112"), ("t8112", "given", "h14"))
        self.assertEqual(chip("a", booted, "--base", "0"), ("t8112", "patchbay", "h14"))
        self.assertEqual(chip("h13_ane_fw_styx_j5x.im4p", image), ("t602x", "addresses", "h14"))
        self.assertEqual(chip("h13_ane_fw_styx_j5x.im4p", im4p(images.macho())),
                         ("t8103", "file_name", "h13"))
        self.assertEqual(chip("a", images.macho()), (None, None, None))

    @needs(LIPO)
    def test_a_fat_file_from_llvm(self):
        output_of(LIPO, "-create", BUILT / "v1.macho", BUILT / "v2-stripped.macho", "-output",
                  self.dir / "fat")
        self.assertCountEqual(self.run_json("anefw", "info", "fat")["slices"], ["arm64", "arm64e"])
        for architecture, name in ("arm64", "v1.macho"), ("arm64e", "v2-stripped.macho"):
            result = self.run_tool("anefw", "extract", "fat", "--slice", architecture)
            self.assertEqual(result.stdout, built(name))
        self.assertIn("--slice", self.run_tool("anefw", "symbols", "fat").err)
        self.assert_fails("anefw", "info", "fat", "--slice", "x86_64", saying="no x86_64 slice")

    def test_base_is_only_for_dumps(self):
        self.assert_fails("anefw", "info", BUILT / "v1.elf", "--base", "0",
                          saying="leave out --base")
        self.assert_fails("anefw", "info", BUILT / "v1.elf", "--base", "2", saying="multiple of 4")


@needs(U_BOOT)
class UBoot(Inputs):
    @needs("llvm-readelf")
    def test_its_relocations_are_applied(self):
        path = U_BOOT / "uboot.elf"
        listed = re.findall(r"^(\w+) .* R_AARCH64_RELATIVE +(\w+)$",
                            output_of("llvm-readelf", "-r", path), re.M)
        self.assertGreater(len(listed), 1000)
        self.run_tool("anefw", "elf", path, "-o", "out.elf")
        memory = repack.Elf(self.read("out.elf")).memory()
        self.assertEqual({(a, struct.unpack_from("<Q", memory, int(a, 16))[0]) for a, _ in listed},
                         {(a, int(target, 16)) for a, target in listed})

    def test_as_a_dump(self):
        data = (U_BOOT / "u-boot.bin").read_bytes()
        info = self.info(data, "--base", "0x40000000")
        self.assertEqual([(s["address"], s["size"]) for s in info["segments"]],
                         [(0x40000000, len(data))])
        self.assertEqual((info["container"], info["soc"], info["rtkit"]), ("raw", None, None))

    def test_other_machines_are_refused(self):
        for board, saying in ("qemu_arm", "32-bit ARM"), ("qemu-riscv64", "not for little-endian"):
            self.assert_fails("anefw", "info", U_BOOT.parent / board / "uboot.elf", saying=saying)


@needs_corpus
class Corpus(Inputs):
    def test_payloads(self):
        compressed = ["lzss"] + (["lzfse", "lzfse-nosize", "payp"] if LZFSE else [])
        for name, inside in [("plain", "sym"), ("ane1", "strip")] + [
                (name, "strip") for name in compressed]:
            self.assertEqual(self.extract((SAMPLES / f"{name}.im4p").read_bytes()),
                             (SAMPLES / f"{inside}.macho").read_bytes(), name)

    def test_info(self):
        def info(name, *args, **options):
            return self.run_json("anefw", "info", SAMPLES / name, *args, **options)

        plain, chained = info("plain.im4p"), info("fat.macho", "--slice", "arm64e")
        self.assertEqual((plain["architecture"], plain["entry"], plain["symbols"]), ("arm64", 0, 7))
        self.assertEqual([(p["tag"], p["value"]) for p in plain["patchbay"]],
                         [("SOC_", 0xffffffff)])
        self.assertEqual((chained["pointers"], chained["authenticated_pointers"]), (4, 1))
        self.assertEqual(info("keybag.im4p", status=2)["wrapper"]["keybags"], 2)
        properties = info("payp.im4p", status=0 if LZFSE else 2)["wrapper"]["properties"]
        self.assertEqual([p["name"] for p in properties], ["mmap", "rddg"])

    def test_the_chained_image_resolves_to_the_plain_one(self):
        self.assertEqual(self.memory((SAMPLES / "strip.macho").read_bytes())[".const"],
                         (SAMPLES / "sym.macho").read_bytes()[0x8000:0x8038])
        self.run_tool("anefw", "diff", SAMPLES / "strip.macho", SAMPLES / "sym.macho")

    def test_a_table_of_commands_with_another_prefix(self):
        for name in "sym.macho", "strip.macho":
            table = self.run_json("anefw", "commands", SAMPLES / name)["commands"]
            self.assertEqual([(c["id"], c["name"]) for c in table], [
                (0, "TEST_CMD_START"), (1, "TEST_CMD_STOP"), (0x204, "TEST_CMD_CALL")])
