"""anereg doc, and the pages of docs/reference/ that `make reference` writes."""

import re
import subprocess
import sys

from elements import render_markdown
from support import BIN, ROOT, Case, needs

REFERENCE = ROOT / "docs/reference"
COMMITTED = REFERENCE / "registers"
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

    def test_the_rules_follow_an_overlay(self):
        page = self.pages("""
generation: h14
stream:
  rules:
    patch-on-cores: {level: error, hangs: true, doc: My M2 | hung.}
    zero-format: {level: "off"}
""")["rules.md"]
        generations = re.search(r"^\| Rule \| (.*) \|$", page, re.M)[1].split(" | ")

        def level(rule, generation):
            row = re.search(rf"^\| \[{rule}\].*?\|(.*)\|$", page, re.M)[1]
            return dict(zip(generations, row.split("|"), strict=True))[generation].strip()

        self.assertEqual([level("patch-on-cores", g) for g in ("h11", "h14", "h15")],
                         ["", "**hangs**", "remark"])
        self.assertEqual([level("zero-format", g) for g in ("h14", "h15")], ["", "error"])
        for part in ("A task for the cores has a patch size.",
                     r"| h14 | **hangs** | My M2 \| hung.",
                     "| h15, h16, h17, h18 | remark |"):
            self.assertIn(part, self.section(page, "patch-on-cores"))

    def test_trouble(self):
        self.assert_fails("anereg", "doc", saying="a folder")
        self.assert_fails("anereg", "doc", self.write("file", ""), saying="cannot make the folder")
        overlay = "generations: {mmio: {framing: sized}}\ngeneration: mmio\nextends: h16\n"
        self.assert_fails("anereg", "doc", "d", "--regdb", self.write("o.yaml", overlay),
                          saying="rename mmio")


@needs(BIN / "aneonnx")
class FromTheCode(Case):
    def generate(self, limits):
        self.write("limits.md", limits)
        return subprocess.run([sys.executable, "-B", ROOT / "scripts/reference.py", BIN, self.dir],
                              capture_output=True, text=True)

    def test_the_committed_pages_are_up_to_date(self):
        # With every figure wrong, so that each has to come from its constant.
        limits = re.sub(r"(?m)\| [\d,^]+(?=[^|]*\|[^|]*\|$)", "| 0",
                        (REFERENCE / "limits.md").read_text("utf-8"))
        self.assertEqual(self.generate(limits).stderr, "")
        stale = [name for name in ("limits.md", "lists.md", "options.md")
                 if self.read(name) != (REFERENCE / name).read_bytes()]
        self.assertEqual(stale, [], "docs/reference/ is stale: run `make reference`")

    def test_the_page_of_the_loaders_has_their_rules(self):
        source = (ROOT / "lib/loader/rules.c").read_text("utf-8")
        table = (REFERENCE / "loaders.md").read_text("utf-8").partition("## The rules")[2]
        cells = " ".join(re.findall(r"^\| ([^|]*)", table, re.M))
        self.assertEqual(set(re.findall(r"`(\w+-\w+)`", cells)),
                         set(re.findall(r'"((?:loader|anec|abi3)-\w+)"', source)))

    def test_a_constant_that_is_gone(self):
        result = self.generate("| A file | 4 GiB | `MAX_GONE` in lib/base/file.c |\n")
        self.assertEqual(result.returncode, 1)
        self.assertIn("MAX_GONE, which lib/base/file.c does not define", result.stderr)

    def test_the_listed_functions_assemble(self):
        listed = re.findall(r"^\| `(\w+)(\(\.\.\.\))?` \|.* to .*\| (?:absolute|relative) \|$",
                            (REFERENCE / "lists.md").read_text("utf-8"), re.M)
        self.assertGreaterEqual(len(listed), 35)
        calls = [name + ("(0, 1)" if name == "clamp" else "(0.5)" if family else "")
                 for name, family in listed]
        source = "".join(f"layer y = {call} x\n" for call in calls)
        self.run_tool("aneasm", "-", "-o", "all.hwx",
                      stdin=f".target h13\n.input x fp16 [1,1,1,8]\n{source}.output y\n".encode())
