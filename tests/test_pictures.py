"""anedump --html and --dot, without a browser; browser_page.py has one."""

import base64
import hashlib
import json
import math
import re
import subprocess

import programs
from elements import Page
from support import BIN, CORPUS, ROOT, Case, needs, needs_corpus

NETWORK = ROOT / "tests/gated.txt"


def long_stream(count):
    return programs.linked_stream([programs.h13_task({0xc: i + 1, 0x10: i + 1})
                                   for i in range(count)])


class Html(Case):
    def page(self, *args, **options):
        return Page(self.run_tool("anedump", "--html", *args, **options).out).root

    def test_rows_follow_the_program(self):
        rows = self.page(NETWORK).find("div", "task")
        self.assertEqual([row.find("b")[0].text for row in rows],
                         ["conv 5x5 pad 2, relu", "conv 3x3 pad 1", "conv 1x1, sigmoid", "multiply",
                          "conv 1x1",
                          "add"])

    def test_each_task_has_its_own_lines_however_many_there_are(self):
        count = 12000  # with three new lines each, more than the writer remembers
        tasks = [programs.h13_task({0xc: i + 1, 0x10: i + 1, 0x13808: 64 * i})
                 for i in range(count)]
        text = self.run_tool("anedump", "--html", "-", stdin=programs.linked_stream(tasks)).out
        data = json.loads(re.search(r"data-tasks='h13'>(.*?)</script>", text, re.S)[1])
        texts = []
        self.assertEqual(len(data["tasks"]), count)
        for index, (_, lines, *_) in enumerate(data["tasks"]):
            texts += [line for line in lines if isinstance(line, list)]
            own = "\n".join((line if isinstance(line, list) else texts[line])[0]
                            for line in lines)
            for expected in f"Cin={index + 1}\n", f"Addr={64 * index:#x}", "OpMode=add":
                self.assertIn(expected, own)
        self.assertLess(len(texts), 8 * count)

    def test_it_loads_nothing_and_runs_only_its_own_script(self):
        page = self.page(NETWORK)
        for element in page.find():
            self.assertNotIn("src", element.attributes)
            self.assertEqual(element.attributes.get("href", "#")[0], "#")
        self.assertNotRegex(page.find("style")[0].text, r"url\(|@import")
        script, = (s.text for s in page.find("script") if not s.attributes)
        parts = [file.read_text() for file in (ROOT / "lib/report/pictures/script").iterdir()]
        self.assertEqual(script, "".join(sorted(parts, key=script.index)))
        policy = page.find("meta")[1].attributes["content"]
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        self.assertIn("default-src 'none'", policy)
        self.assertTrue(policy.endswith(f"script-src 'sha256-{digest}'"), policy)

    def test_a_task_lies_at_its_intensity_on_the_roofline(self):
        plot = self.page(NETWORK, "--task", "5").find("figure", "roofline")[0]
        ticks = {text.text: text.number("x") for text in plot.find("text", "x")
                 if "x" in text.attributes}
        # An addition moves three fp16 values for each operation.
        expected = ticks["1"] + math.log10(1 / 6) * (ticks["10"] - ticks["1"])
        self.assertAlmostEqual(plot.find("circle")[0].number("cx"), expected, delta=0.3)

    def test_without_figures_the_tasks_are_drawn_but_no_roof(self):
        program = BIN.parent / "dumps/mul-h16.hwx"
        for options, roofs in ((["--chip", "a19"], 0), ([], 1)):
            plot = self.page(program, *options).find("figure", "roofline")[0]
            self.assertEqual((len(plot.find("a")), len(plot.find("path", "roof"))), (1, roofs))
            self.assertEqual("No roof" in plot.find("p")[0].text, not roofs)

    def test_l2_has_room_for_the_highest_address(self):
        boxes = self.page(NETWORK).find("figure", "usage")[0].find("rect", "result")
        heights = [box.number("height") for box in boxes[:4]]
        self.assertAlmostEqual(min(heights), max(heights), delta=0.3)

    def test_l2_shows_where_results_stay(self):
        boxes = self.page(NETWORK).find("figure", "usage")[0].find("rect", "result")
        self.assertEqual([box.text for box in boxes[:4]],
                         [f"32 KiB at {place}" for place in ("32 KiB", "64 KiB", "96 KiB", "0 B")])

    def test_a_table_is_drawn_beside_its_function(self):
        figure, = self.page(NETWORK).find("figure", "table")
        levels = {text.text: text.number("y") - 3.5 for text in figure.find("text", "y")}
        for name, tolerance in (("function", 0.002), ("curve", 0.006)):
            numbers = re.findall(r"[\d.]+", figure.find("path", name)[0].attributes["d"])
            heights = list(map(float, numbers[1::2]))
            for i, y in enumerate(heights):
                x = -8 + 16 * i / (len(heights) - 1)
                self.assertAlmostEqual((y - levels["0"]) / (levels["1"] - levels["0"]),
                                       1 / (1 + math.exp(-x)), delta=tolerance)

    def test_tasks_with_one_table_share_its_picture(self):
        source = NETWORK.read_text().replace('"../', f'"{ROOT}/')
        gate = re.search(r"task gate.*?\n}\n", source, re.DOTALL)[0]
        again = gate.replace("gate", "again").replace("=lut", "=lut\n NE.PostScale=1.5")
        self.run_tool("aneasm", self.write("s.txt", source + again), "-o", "p")
        figure, = self.page("p").find("figure", "table")
        self.assertEqual(figure.find("h2")[0].text, "Table: sigmoid tasks 2, 6")

    def test_findings_link_to_their_task(self):
        self.run_tool("aneasm", "--base", NETWORK, "--set", "4:TileHeight=0", "-o", "bad.hwx")
        rule, = self.page("bad.hwx").find("div", "rule")
        self.assertEqual(rule.find("h3")[0].text, "error zero-geometry")
        self.assertEqual(rule.find("a")[0].attributes["href"], "#t4")

    def test_reports_that_the_page_has_may_be_asked_for(self):
        self.run_tool("aneasm", "--base", NETWORK, "--set", "4:TileHeight=0", "-o", "bad.hwx")
        page = self.run_tool("anedump", "--html", "bad.hwx", NETWORK).out
        for option, status in ("--summary", 0), ("--cost", 0), ("--check", 1):
            self.assertEqual(
                self.run_tool("anedump", "--html", option, "bad.hwx", NETWORK, status=status).out,
                page)
        self.run_tool("anedump", "--html", "--check", NETWORK, status=0)
        self.assert_fails("anedump", "--html", "--weights", "w", NETWORK, saying="--weights apart")

    def test_the_verdict_is_green_only_where_every_rule_applies(self):
        self.assertEqual(self.page(NETWORK).find("a", "fine")[0].text, "no findings")
        totals, = self.page(BIN.parent / "dumps/mul-h16.hwx").find("dl", "totals")
        self.assertEqual(totals.find("a", "fine"), [])
        self.assertRegex(totals.find("dt")[-1].text, r"^Checks \(\d\d of \d\d rules\)$")

    def test_rows_come_in_groups_side_by_side(self):
        groups = self.page(self.write("long", long_stream(120))).find("div", "rows")[0].children
        self.assertEqual([len(group.children) for group in groups], [50, 50, 23])

    def test_tasks_that_make_no_sense_as_layers_are_still_shown(self):
        tasks = [programs.h13_task({0x0: 0x70009, 0x14: 0x70009, 0x28: 1, 0x1380c: 64 * (i % 5 + 1),
                                    0x13810: 64 * (i % 7 + 2), 0x17808: 64 * (i % 3 + 1),
                                    0x1780c: 64 * 31, 0x17804: 64 * i}) for i in range(60)]
        page = self.page(self.write("odd", programs.linked_stream(tasks)))
        self.assertEqual((len(page.find("div", "task")), page.find("div", "layer")), (60, []))
        self.assertIn("This page has no layers", page.find("p", "notice")[0].text)

    def test_layers_are_given_up_where_hundreds_of_tasks_are_not_understood(self):
        source = ".target h13\n.for k in 1..300 { task { PE.Cfg[14]=1 } }"
        page = self.page(self.write("odd.txt", source))
        self.assertEqual(len(page.find("div", "task")), 300)
        self.assertIn("more than 256 tasks are no layers", page.find("p", "notice")[0].text)

    def test_several_files_share_a_page_but_no_id(self):
        page = self.page(NETWORK, NETWORK, BIN.parent / "dumps/mul-h16.hwx")
        ids = [element.attributes["id"] for element in page.find() if "id" in element.attributes]
        self.assertEqual((len(page.find("article")), len(set(ids))), (3, len(ids)))
        for link in page.find("a"):
            self.assertIn(link.attributes["href"][1:], ids)

    def test_a_damaged_file_gives_a_whole_page_that_says_so(self):
        stream = long_stream(3)
        page = self.page(self.write("cut", stream[:0x700]), status=2)
        self.assertIn("offset 0x700", page.find("p", "error")[0].text)
        self.assertEqual(len(page.find("div", "task")), 3)
        self.run_tool("aneasm", NETWORK, "-o", "whole.hwx")
        whole = self.read("whole.hwx")
        for size in range(0x7f00, 0x9400, 0x1f3):
            self.page(self.write("cut", whole[:size]), status=2)

    def test_no_page_is_written_for_what_is_no_program(self):
        self.write("page.html", "as it was")
        self.assert_fails("anedump", "--html", "absent", "-o", "page.html", saying="absent")
        self.assertEqual(self.read("page.html"), b"as it was")

    def test_json_holds_the_same_text(self):
        for kind in ("html", "dot"):
            self.assertEqual(self.run_json("anedump", f"--{kind}", NETWORK)[kind],
                             self.run_tool("anedump", f"--{kind}", NETWORK).out)

    @needs_corpus
    def test_real_programs(self):
        for folder in sorted(CORPUS.glob("[ht][0-9]*")):
            files = [f for f in sorted(folder.iterdir()) if f.suffix in (".hwx", ".ane", ".td")]
            text = self.run_tool("anedump", "--html", *files).out
            self.assertEqual(len(Page(text).root.find("figure", "roofline")), len(files))
            for picture in re.findall("<svg.*?</svg>", text, re.DOTALL):
                self.assertNotRegex(picture, r"\b(nan|inf)\b|(width|height)='-")


@needs("dot")
class Dot(Case):
    def edges(self, *args):
        """As Graphviz understands them. Tasks go by number, and buffers by name."""
        text = self.run_tool("anedump", "--dot", *args).stdout
        result = subprocess.run(["dot", "-Tjson"], input=text, capture_output=True, check=True)
        self.assertEqual(result.stderr, b"")
        graph = json.loads(result.stdout)
        names = [int(node["name"][1:]) if node["name"][0] == "t" else
                 next(step["text"] for step in node["_ldraw_"] if "text" in step)
                 for node in graph["objects"]]
        return {(names[edge["tail"]], names[edge["head"]]) for edge in graph["edges"]}

    def test_the_edges_are_those_of_the_formula(self):
        self.assertEqual(self.edges(NETWORK),
                         {("x", 0), (0, 1), (0, 2), (1, 3), (2, 3), (3, 4), (4, 5), ("x", 5),
                          (5, "y"), *(("weights", task) for task in (0, 1, 2, 4))})

    def test_tasks_that_are_not_chosen_are_stubs(self):
        self.assertEqual(self.edges(NETWORK, "--task", "3"), {("task 1", 3), ("task 2", 3)})

    def test_each_part_of_a_concatenation_leads_to_its_reader(self):
        half = {0xc: 16, 0x10: 16}
        tasks = [programs.h13_task({**half, 0x17804: at}, slots=(5, 6, 3)) for at in (0, 16 * 64)]
        tasks += [programs.h13_task({**half, 0x17804: 32 * 64}, slots=(5, 6, 3)),
                  programs.h13_task(slots=(3, 6, 4))]
        edges = self.edges(self.write("p", programs.linked_stream(tasks)))
        self.assertEqual({tail for tail, head in edges if head == 3}, {0, 1, "slot6"})

    def test_procedures_stay_apart(self):
        procedures = {name: ([programs.h13_task()], programs.ADD_PORTS) for name in ("p", "q")}
        self.assertEqual(self.edges(self.write("p", programs.hwx(procedures))),
                         {edge for t in (0, 1) for edge in (("a", t), ("b", t), (t, "sum"))})

    @needs_corpus
    def test_graphviz_accepts_real_programs(self):
        files = [f for f in CORPUS.glob("[ht][0-9]*/*") if f.suffix in (".hwx", ".ane", ".td")]
        result = subprocess.run(["dot", "-Tplain"], capture_output=True, check=True,
                                input=self.run_tool("anedump", "--dot", *files).stdout)
        self.assertEqual((result.stderr, result.stdout.count(b"\nstop\n")), (b"", len(files)))
