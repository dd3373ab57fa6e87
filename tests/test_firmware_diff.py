"""anefw diff, against what the sources of our firmware say has changed between its versions."""

import images
from firmware import repack
from images import BUILT, LIBRARIES, U_BOOT, address_of, built, needs_firmware, nm
from support import Case, needs, output_of

SUBJECTS = "functions", "strings", "commands", "mmio"
REMOVED = ["_ZN9CSneTMDrv9committedEv"]
CHANGED = ["_ZN9CSneTMDrv12enableQueuesEv", "_ZN9CSneTMDrv10waitTQIdleEj",
           "_Z8dispatchPK7Commandj"]
ADDED = ["_ZN9CSneTMDrv8openGateEv"]


def sides(changes, *keys):
    return [tuple(c[side] and tuple(c[side][key] for key in keys) for side in ("old", "new"))
            for c in changes]


class Diff(Case):
    def diff(self, *args, status=1):
        return self.run_json("anefw", "diff", *args, status=status)

    def stripped(self, path):
        output_of("llvm-objcopy", "--strip-all", "-R", ".dynsym", "--allow-broken-links",
                  path, self.dir / "stripped")
        return "stripped"

    def assert_same(self, *args):
        self.assertEqual(self.run_tool("anefw", "diff", *args).out, "")


@needs_firmware
class Versions(Diff):
    def test_with_symbols_and_without(self):
        for old, new in ("v1.elf", "v2.elf"), ("v1.macho", "v2.im4p"), ("v1.im4p", "v2.im4p"):
            with self.subTest(old=old, new=new):
                self.check(self.diff(BUILT / old, BUILT / new))

    def check(self, diff):
        self.assertEqual(sides(diff["functions"], "address"), (
            [((address_of("v1", name),), None) for name in REMOVED]
            + [((address_of("v1", name),), (address_of("v2", name),)) for name in CHANGED]
            + [(None, (address_of("v2", name),)) for name in ADDED]))
        self.assertEqual(
            [(c["change"], *(c[side]["text"] for side in ("old", "new") if c[side]))
             for c in diff["strings"]],
            [("removed", "committed: task %d of network %d\n"), ("removed", "CSNE_CMD_SUSPEND"),
             ("changed", "RTKit-1000.1.1", "RTKit_release-2000.0.2.release"),
             ("added", "CSNE_CMD_MADE_UP"), ("added", "openGate() with work in flight\n")])
        self.assertEqual(sides(diff["commands"], "name", "id"), [
            (("CSNE_CMD_SUSPEND", 0x24), None),
            (("CSNE_CMD_INFERENCE_CALL", 0x403), ("CSNE_CMD_INFERENCE_CALL", 0x404)),
            (None, ("CSNE_CMD_MADE_UP", 0x500))])
        self.assertEqual(sides(diff["mmio"], "address", "value"), [
            ((0x285c20458, None), None),
            ((0x285c20420, 0x1000), (0x285c20420, 0x3000)),
            (None, (0x285c2048c, 3))])

    def test_one_version_in_its_forms(self):
        for form in "v1.elf", "v1.macho", "v1.im4p":
            self.assert_same(BUILT / form, BUILT / "v1.im4p")
        diff = self.diff(BUILT / "v1.macho", BUILT / "v1.im4p", status=0)
        self.assertEqual([diff[subject] for subject in SUBJECTS], [[]] * 4)

    def test_a_dump_elsewhere_in_memory_against_the_file(self):
        self.write("dump", built("v2-stripped.macho")[repack.PAGE:])
        diff = self.diff(BUILT / "v1.macho", "dump", "--base", "0x10000000000")
        self.assertEqual([len(diff[subject]) for subject in ("commands", "mmio")], [3, 3])

    def edited(self, old, new):
        self.assertEqual(built("v1.im4p").count(old), 1)
        return self.diff(BUILT / "v1.im4p", self.write("new", built("v1.im4p").replace(old, new)))

    def test_a_reworded_message(self):
        diff = self.edited(b"TQ(%d) failed", b"TQ(%d) FAILED")
        self.assertEqual([c["change"] for c in diff["strings"]], ["changed"])
        self.assertEqual([(c["name"], c["differs"]) for c in diff["functions"]],
                         [("waitTQIdle", ["strings"])])

    def test_a_call_that_goes_elsewhere(self):
        image, caller = built("v1.macho"), address_of("v1", "firmwareMain")

        def call(at, name):
            distance = (address_of("v1", name) - at) // 4 & 0x3ffffff
            return (0x94000000 | distance).to_bytes(4, "little")

        at = next(at for at in range(caller, caller + 64, 4)
                  if image.startswith(call(at, "_ZN9CSneTMDrv4initEv"), repack.PAGE + at))
        self.write("new", images.patched(image, repack.PAGE + at, "4s", call(at, "logPrint")))
        self.assertEqual(
            [(c["name"], c["differs"]) for c in self.diff(BUILT / "v1.macho", "new")["functions"]],
            [("firmwareMain", ["calls"])])

    def test_the_text_shows_the_old_name_of_a_stripped_function(self):
        text = self.run_tool("anefw", "diff", BUILT / "v1.macho", BUILT / "v2.im4p", status=1).out
        self.assertRegex(text, r"\n  ~ +0x\w+ +0x\w+  dispatch\(Command const\*, unsigned int\)")
        self.assertIn('"RTKit-1000.1.1" -> "RTKit_release-2000.0.2.release"', text)


class Noise(Diff):
    def test_dates_and_build_roots_do_not_count(self):
        def image(name, *texts):
            return self.write(name, images.macho(b"\0".join(texts)))

        old = image("old", b"built Mar  3 2025 at 09:15:02", b"Mon Mar  3 09:15:02 2025",
                    b"on 2025-03-03", b"/BuildRoots/0a1b2c3d-1111/a.cpp", b"limit 1999")
        later = (b"/BuildRoots/4~B_wC/a.cpp", b"built Oct 21 2026 at 23:41:57", b"on 2026-10-21",
                 b"Wed Oct 21 23:41:57 2026")
        self.assert_same(old, image("new", b"limit 1999", *later))
        self.assertEqual(len(self.diff(old, image("new", b"limit 2000", *later))["strings"]), 2)

    @needs(U_BOOT)
    def test_u_boot_against_itself(self):
        self.assert_same(U_BOOT / "u-boot.bin", U_BOOT / "u-boot.bin", "--base", "0")

    @needs("llvm-objcopy", LIBRARIES / "libtsan.so.2")
    def test_a_library_against_its_stripped_copy(self):
        self.assert_same(LIBRARIES / "libtsan.so.2", self.stripped(LIBRARIES / "libtsan.so.2"))


class Carry(Diff):
    def carried(self, *args):
        names = self.diff(*args, "--carry", status=0)["names"]
        return {(name["address"], name["link_name"]) for name in names}

    @needs_firmware
    def test_every_lasting_function_gets_its_true_name(self):
        carried = self.carried(BUILT / "v1.macho", BUILT / "v2.im4p")
        symbols = images.truth("v2").symbols
        self.assertLessEqual(carried, {(s.address, s.name) for s in symbols})
        self.assertEqual([s.name for s in symbols
                          if s.function and (s.address, s.name) not in carried], ADDED)
        self.assertIn((address_of("v2", "taskManager"), "taskManager"), carried)

    @needs_firmware
    def test_the_file_is_read_back_and_keeps_the_user_s_names(self):
        self.write("new", built("v2.im4p"))
        self.write("new.names", "0x0 my_entry\n")
        self.run_tool("anefw", "diff", BUILT / "v1.macho", "new", "--carry", "-o", "new.names")
        names = {f["address"]: f["name"]
                 for f in self.run_json("anefw", "funcs", "new")["functions"]}
        self.assertEqual(names[0], "my_entry")
        self.assertEqual(names[address_of("v2", CHANGED[0])], "CSneTMDrv::enableQueues()")

    @needs_firmware
    def test_names_for_no_image_in_particular_are_for_the_old_one(self):
        self.write("names", f"{address_of('v1', 'logPrint'):#x} log\n")
        self.assertEqual(self.carried(BUILT / "v1.im4p", BUILT / "v2.im4p", "--names", "names"),
                         {(address_of("v2", "logPrint"), "log")})
        self.assert_fails("anefw", "diff", BUILT / "v1.im4p", BUILT / "v2.macho", "--carry",
                          saying="no names to carry")

    @needs("llvm-nm", "llvm-objcopy", LIBRARIES / "libasan.so.8", LIBRARIES / "libtsan.so.2")
    def test_between_two_libraries_that_share_part_of_their_code(self):
        new = LIBRARIES / "libtsan.so.2"
        carried = self.carried(LIBRARIES / "libasan.so.8", self.stripped(new))
        self.assertGreater(len(carried), 1500)
        self.assertGreater(len(carried & nm(new)), 0.99 * len(carried))
