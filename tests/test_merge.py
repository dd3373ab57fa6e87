"""anereg merge: an overlay becomes a small change of the database's own files."""

import difflib
import shutil

from support import BIN, ROOT, Case

KERNEL_CFG = "generation: h13\nblocks: {NE: {registers: {KernelCfg: {fields: {%s}}}}}\n"


class Merge(Case):
    def setUp(self):
        """A second installation, whose database is the one that is changed."""
        super().setUp()
        self.regdb = self.dir / "share/anekit/regdb"
        shutil.copytree(ROOT / "regdb", self.regdb)
        (self.dir / "bin").mkdir()
        self.installed = shutil.copy(BIN / "anereg", self.dir / "bin")

    def patch(self):
        """By file, the lines that were taken out and put in, with their signs."""
        found = {}
        for file in sorted(self.regdb.rglob("*.yaml")):
            name = str(file.relative_to(self.regdb))
            old = (ROOT / "regdb" / name).read_text() if (ROOT / "regdb" / name).exists() else ""
            lines = list(difflib.unified_diff(old.splitlines(), file.read_text().splitlines(), n=0))
            if lines:
                found[name] = [line for line in lines[2:] if line[0] != "@"]
        return found

    def merge(self, overlay, **options):
        self.result = self.run_tool("anereg", "merge", "--into", self.regdb,
                                    self.write("o.yaml", overlay), **options)
        return self.patch()

    def field(self, *name):
        return self.run_json(self.installed, "lookup", *name)["matches"][0]["fields"][0]

    def test_a_new_field_is_one_line_among_its_neighbours(self):
        patch = self.merge(KERNEL_CFG % "Keep: {doc: Keeps it., sources: [ab], bits: 12}")
        self.assertEqual(patch, {"tasks/h13.yaml": [
            "+          Keep: {bits: 12, confidence: guess, sources: [ab], doc: Keeps it.}"]})
        self.assertIn("Keeps it.}\n          SparseBinary:\n",
                      (self.regdb / "tasks/h13.yaml").read_text())
        self.assertEqual(self.field("--gen", "h13", "Keep")["lsb"], 12)
        self.assertEqual(self.merge(self.read("o.yaml")), patch)
        self.assertIn("already", self.result.out)

    def test_what_coverage_and_the_shell_write(self):
        self.run_tool("aneasm", "--base", BIN.parent / "dumps/add.hwx", "-o", "p.hwx",
                      "--set", "NE.KernelCfg[14]=1 @0xc900=5")
        self.run_tool("anereg", "coverage", "p.hwx", "-o", "mine.yaml")
        self.run_tool("ane-shell", "-c",
                      'note tm.STATUS[1] BUSY "Set: a task runs." --to mine.yaml')
        patch = self.merge(self.read("mine.yaml"))
        self.assertEqual(set(patch), {"tasks/h13.yaml", "mmio/tasks.yaml", "sources.yaml"})
        self.assertEqual([line for lines in patch.values() for line in lines if line[0] == "-"], [])
        self.assertEqual(self.run_json(self.installed, "coverage", "p.hwx")["unnamed"], [])
        busy = self.field("--soc", "t8103", "tm.BUSY")
        self.assertEqual((busy["doc"], busy["confidence"], busy["sources"]),
                         ("Set: a task runs.", "guess", ["contributed"]))
        self.run_tool(self.installed, "lookup", "--soc", "t600x", "tm.BUSY", status=2)
        self.assertIn("+        spare: true", patch["tasks/h13.yaml"])

    def test_renaming_keeps_the_old_name(self):
        patch = self.merge(KERNEL_CFG % "sparsebinary: {rename: Ones}")
        self.assertEqual(patch["tasks/h13.yaml"], ["-          SparseBinary:", "+          Ones:",
                                                   "+            aliases: [SparseBinary]"])

    def test_a_changed_line_keeps_its_comment(self):
        (old, new), = self.merge("generation: h13\nstream: {strip_width: 64}").values()
        self.assertIn("#", old)
        self.assertEqual(new, "+" + old[1:].replace("128", "64"))

    def test_text_of_any_kind_comes_back_and_is_filled(self):
        doc = 'A "long" text: with # signs,  two spaces - and é, \\ and {braces}. ' * 4 + "A\nB"
        quoted = doc.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        patch = self.merge(KERNEL_CFG % f'Keep: {{bits: 12, sources: [ab], doc: "{quoted}"}}')
        self.assertEqual(self.field("Keep")["doc"], doc)
        self.assertLessEqual(max(map(len, patch["tasks/h13.yaml"])), 1 + 100)

    def test_the_evidence_of_a_whole_register_does_not_reach_a_new_field(self):
        self.merge("generation: h17\nblocks: {PE: {registers: {Cfg: {confidence: reported, "
                   "sources: [ft], fields: {Mine: {bits: 30}, OpMode: {confidence: disputed}}}}}}")
        self.assertEqual([self.field("--gen", "h17", f"PE.{name}")["confidence"]
                          for name in ("Mine", "OpMode", "SecondSource")],
                         ["reported", "disputed", "measured"])

    def test_evidence_for_a_register_alone_is_kept(self):
        def evidence():
            match, = self.run_json(self.installed, "lookup", "PE.Cfg")["matches"]
            return match["confidence"], [field["confidence"] for field in match["fields"]]

        _, fields = evidence()
        self.merge("generation: h13\nblocks: {PE: {registers: {Cfg: {confidence: disputed}}}}")
        self.assertEqual(evidence(), ("disputed", fields))

    def test_it_says_that_comments_stay_behind(self):
        self.merge(KERNEL_CFG % 'Keep: {bits: 12, doc: "Run #3 # shows it."}')
        self.assertEqual(self.result.err, "")
        self.merge("# It hung twice.\n" + KERNEL_CFG % "Hang: {bits: 14},  # or 15?\n ")
        self.assertIn("o.yaml: remark: 2 lines of comments stayed out", self.result.err)

    def test_each_part_goes_to_its_own_file(self):
        patch = self.merge("""
sources: {me: {repository: me/notes, commit: 1234567, licence: MIT, doc: Mine.}}
generations: {h20: {subtype: 99, framing: sized, sources: [me]}}
chips: {M4: {figures: {dram_gbps: {value: 61, confidence: measured, sources: [me]}}}, M1: ~}
firmware: {commands: {MINE: {id: 0x7777, direction: both}}}
enums: {cache_hint: {3: drop}}
harmless: [{when: cores, fields: {NE: [PostScale]}, doc: Tried.}]
---
generation: h20
extends: h19
other_names: {me: {mode: PE.OpMode}}
""")
        self.assertEqual(set(patch), {"sources.yaml", "generations.yaml", "chips.yaml",
                                      "firmware/commands.yaml", "common.yaml", "harmless.yaml",
                                      "tasks/h20.yaml", "names/me.yaml"})
        self.assertIn('+    commit: "1234567"', patch["sources.yaml"])
        self.assertEqual(self.field("me:mode")["name"], "OpMode")

    def test_what_one_entry_cannot_say_gets_a_document_of_its_own(self):
        self.merge(KERNEL_CFG % "AlignmentFmt: {enum: cache_hint, bits: [19, 16]}" + "---\n" +
                   KERNEL_CFG % "AlignmentFmt: {enum: {9: nine}}")
        names = self.field("--gen", "h13", "AlignmentFmt")["enum"]
        self.assertEqual((names["2"], names["9"]), ("noalloc", "nine"))

    def test_nothing_is_written_unless_all_of_it_can_be(self):
        hiding = "chips: {M4: {doc: Mine.}}\n" + KERNEL_CFG % "Wide: {bits: [16, 15]}"
        for overlay, saying in ((hiding, "SparseBinary"),
                                (KERNEL_CFG % "Keep: {bit: 12}", "o.yaml:2")):
            self.assertEqual(self.merge(overlay, status=2), {})
            self.assertIn(saying, self.result.err)

    def test_an_installed_database_is_left_alone(self):
        self.write("o.yaml", KERNEL_CFG % "Keep: {bits: 12}")
        self.assert_fails(self.installed, "merge", "o.yaml", saying="--into")
        self.write("share/anekit/Makefile", "")
        self.assertEqual(self.run_json(self.installed, "merge", "o.yaml")["changed"],
                         [str(self.regdb.resolve() / name)
                          for name in ("sources.yaml", "tasks/h13.yaml")])
