"""anereg doc, and the pages in docs/reference/registers/ that it wrote."""

import re

from elements import render_markdown
from support import ROOT, Case, needs

COMMITTED = ROOT / "docs/reference/registers"
RENDERABLE = 400_000  # bytes; code-hosting sites give up at about 512 KiB


def fragments(page):
    """As GitHub makes them."""
    headings = [e.text for e in page.find() if re.fullmatch(r"h\d", e.tag)]
    return ([re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings] +
            [a.attributes["name"] for a in page.find("a") if "name" in a.attributes])


class Reference(Case):
    def pages(self, overlay=None):
        options = ["--regdb", self.write("o.yaml", overlay)] if overlay else []
        paths = self.run_json("anereg", "doc", "new/folder", *options)["pages"]
        return {path.split("/")[-1]: self.read(path).decode() for path in paths}

    def section(self, text, heading):
        return re.search(rf"^#+ {re.escape(heading)}\n(.*?)(^#|\Z)", text, re.M | re.S)[1]

    def test_the_committed_pages_are_up_to_date(self):
        pages = self.pages()
        committed = {path.name: path.read_text("utf-8") for path in COMMITTED.iterdir()}
        stale = sorted(name for name in {*pages, *committed}
                       if pages.get(name) != committed.get(name))
        self.assertEqual(stale, [], "docs/reference/registers/ is stale: run `make reference`")
        self.assertLess(max(map(len, pages.values())), RENDERABLE)

    @needs("cmark-gfm")
    def test_every_link_leads_somewhere(self):
        pages = {path.name: render_markdown(path) for path in COMMITTED.iterdir()}
        targets = {name: fragments(page) for name, page in pages.items()}
        linked = set()
        for name, page in pages.items():
            self.assertEqual(len(targets[name]), len(set(targets[name])), name)
            for href in {a.attributes.get("href", "") for a in page.find("a")}:
                if not href.startswith("https://github.com/"):
                    file, _, fragment = href.partition("#")
                    self.assertIn(fragment, ["", *targets[file or name]], f"{name}: {href}")
                    linked.add(file)
            for paragraph in page.find("p"):
                self.assertNotIn("|", paragraph.text, f"a broken table in {name}")
        self.assertLessEqual(set(pages), linked)

    def test_each_row_has_as_many_cells_as_its_table(self):
        for name, text in self.pages().items():
            for table in re.findall(r"(?:^\| .*\n){2,}", text, re.M):
                widths = {len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}
                self.assertEqual(len(widths), 1, f"{name}: {table[:200]}")

    def test_a_register_of_an_overlay(self):
        pages = self.pages("""
generation: h17
blocks:
  PE:
    registers:
      Mine:
        offset: 0x80
        reset: {value: 0x12, confidence: measured, sources: [vane]}
        doc: Ours.
        fields:
          Wide: {bits: [31, 24], confidence: disputed, sources: [ft, m6], doc: Or 7 bits.}
          Narrow: {bits: 4}
          Kind: {bits: [1, 0], enum: {0: plain, 2: fancy}}
""")
        text = self.section(pages["h17.md"], "PE.Mine")
        self.assertIn(
            " 31                   24 23" + " " * 53 + "5  4 3   2 1   0\n"
            "+-----------------------+" + "-" * 56 + "+--+-----+-----+\n"
            "|          Wide         |" + "." * 56 + "| a|.....| Kind|\n", text)
        for part in ("Ours. At `0x4580`", "resets to `0x12`", "| 4&nbsp;(a) | `Narrow` | bool |",
                     "| Or 7 bits. | **disputed**: [ft], [m6] |",
                     "0&nbsp;`plain`, 2&nbsp;`fancy`"):
            self.assertIn(part, text)
        self.assertIn("`0x12`<br>measured: [vane]", pages["h17.md"])
        self.assertIn("[PE.Mine](h17.md#pemine) | **new** at `0x4580` |",
                      self.section(pages["changes.md"], "h17"))
        self.assertIn("`Narrow` | | | | | | `0x4580`<br>4? |", pages["fields.md"])
        for topic, row in (("Disputed", "| `PE.Mine` | `Wide` | Or 7 bits. | [h17]"),
                           ("Unnamed bits", "| `PE.Mine` | 23:5, 3:2 | Ours. | [h17]"),
                           ("Unnamed values", "| `PE.Kind` |")):
            self.assertIn(row, self.section(pages["questions.md"], topic))

    def test_every_field_is_on_its_page(self):
        pages = self.pages()
        for generation in ("h11", "h13", "h16", "h19"):
            for line in self.run_tool("anereg", "header", generation).out.splitlines():
                if match := re.match(r"#define \w+_([A-Z\d]+)\s+(GENMASK|BIT)\(", line):
                    self.assertIn(f"`{match[1]}`", pages[f"{generation}.md"].upper())

    def test_memory_mapped_registers_and_commands(self):
        pages = self.pages()
        self.assertRegex(pages["t8103.md"], r"\| `0x26bc24008` \| \[PUSH\].* w \| all \|.*kick")
        self.assertRegex(pages["t602x.md"], r"M1_ENGINE \| `0x24000` bytes .*hang")
        self.assertIn("\n  - [pmgr.PS_CPU](#pmgrps_cpu) at `0x23b70c000`", pages["t8103.md"])
        self.assertIn("2. [bridge.TUNABLE_038](#bridgetunable_038) = `0x50020`", pages["t8103.md"])
        self.assertRegex(pages["mmio.md"], r"\| t8132 \| ane \| `0x500000000`")
        self.assertIn("| CSNE_CMD_PING | `0x0011` | to_firmware |", pages["firmware.md"])

    def test_trouble(self):
        self.assert_fails("anereg", "doc", saying="a folder")
        self.assert_fails("anereg", "doc", self.write("file", ""), saying="cannot make the folder")
        overlay = "generations: {mmio: {framing: sized}}\ngeneration: mmio\nextends: h16\n"
        self.assert_fails("anereg", "doc", "d", "--regdb", self.write("o.yaml", overlay),
                          saying="rename mmio")
