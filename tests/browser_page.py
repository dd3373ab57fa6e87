"""The page of anedump --html in headless Chromium and Firefox: `make test-browser`."""

import re

import browsers
import hostile
import programs
from support import BIN, CORPUS, ROOT, Case, needs_corpus

NETWORK = ROOT / "tests/gated.txt"
ALL = list(range(6))
LAYERS = """.target h16
.input x fp16 [1,2,8,8]
layer h = conv x kernel=[2,2,3,3]{ repeat 36 fp16 0.5 } pad=1 act=relu
layer s = max_pool h size=2 stride=2
layer y = softmax s axis=c
.output y
"""


def luminance(colour):
    """As the accessibility guidelines define it."""
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    linear = [p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts]
    return sum(weight * p for weight, p in zip((0.2126, 0.7152, 0.0722), linear))


def contrast(*colours):
    low, high = sorted(map(luminance, colours))
    return (high + 0.05) / (low + 0.05)


class InBrowser:
    """What the tests share. The classes at the end give each group of them to each browser."""

    dark = False

    @classmethod
    def setUpClass(cls):
        cls.browser = cls.start(dark=cls.dark)
        cls.addClassCleanup(cls.browser.close)

    def show(self, *args, status=0, **options):
        self.run_tool("anedump", "--html", *args, "-o", "page.html", status=status)
        self.browser.open(self.dir / "page.html", **options)

    def edited(self, setting):
        self.run_tool("aneasm", "--base", NETWORK, "--set", setting, "-o", "edited.hwx")
        return "edited.hwx"

    def tearDown(self):
        self.assertEqual(self.browser.complaints(), [])
        asked = {url for url in self.browser.requests() if not url.startswith("data:")}
        self.assertLessEqual(asked, {(self.dir / "page.html").resolve().as_uri()})

    def text(self, selector):
        return " ".join(self.browser.texts(selector))

    def shown(self):
        return list(map(int, self.browser.texts(".task:not([hidden]) > i")))

    def focus_is_on(self, selector):
        return self.browser.evaluate(f"document.activeElement.matches({selector!r})")

    def chosen(self):
        return int(self.browser.texts(".task[aria-selected] > i")[0])

    def values(self):
        return self.browser.texts(".values > span")

    def search(self, query):
        """The tasks that stay."""
        self.browser.press("Escape", "/", *query)
        return self.shown()

    def assert_finds(self, searches):
        for query, tasks in searches.items():
            self.assertEqual(self.search(query), tasks, query)

    def assert_in_view(self, selector):
        self.browser.settle()
        self.assertTrue(self.browser.evaluate(f"""(e => {{
            const r = e.getBoundingClientRect();
            return e.contains(document.elementFromPoint(r.x + r.width / 2, r.y + r.height / 2));
        }})(document.querySelector({selector!r}))"""), selector)


class Searching(InBrowser):
    def test_operations_numbers_and_docs(self):
        self.show(NETWORK)
        self.assert_finds({"conv": [0, 1, 2, 4], "conv 1x1": [2, 4], "3": [3], "sigm": [2],
                           "pe.cfg.opmode": [3, 5], "subtracts": [3, 5], "__proto__": [],
                           "(": [1, 2, 3, 4, 5], "[": ALL, "\\": []})

    def test_whole_names_match(self):
        self.show(NETWORK)
        self.assert_finds({"Cin=1": [], "UnicastCin=1": ALL, "Cin=16": ALL, "in=16": [],
                           "Win=3": [], "Common.Px=0": [2, 3, 4, 5], "ConvCfg.Kw=5": [0],
                           "Cfg.Kw=5": [], "K?=3": [1], "PE.*Mode=mul": [3]})
        tasks = [programs.h13_task(), programs.h13_task(depends_on=0)]
        self.show(self.write("two", programs.linked_stream(tasks)))
        self.assert_finds({"TID=0": [0], "DTID=0": [1]})

    def test_a_value_may_be_written_in_any_way(self):
        self.show(NETWORK)
        self.assert_finds({
            "Kw = 3": [1], "Kw =3 conv": [1], "Kw=0x3": [1], "Kw=0b101": [0], "Kw=03": [1],
            "PE.OpMode=mul": [3], "PE.OpMode=1": [3], "NonlinearMode=0x2": [2], "Kw=mul": [],
            "SourceBase.Addr=65536": [3], "BinaryPoint=-4": [0, 1, 2, 4],
            "FinalScale=1": [3, 5], "FinalScale=0x3f800000": [3, 5]})

    def test_registers_bits_addresses_and_elements(self):
        tasks = [programs.h13_task(), programs.h13_task({0x8800: 0x80004, 0x1f848 + 4 * 3: 0x40})]
        self.show(self.write("two", programs.linked_stream(tasks)))
        self.assert_finds({"PE.Cfg=0x80004": [1], "PE.Cfg[4:2]=1": [1], "PE.Cfg[2]=0": [0],
                           "@0x8800=0x80000": [0], "0x1f854=64": [1], "0x1f850=64": [],
                           "CoeffBaseAddr[3].Addr=64": [1], "CoeffBaseAddr[4].Addr=64": []})

    def test_words_for_roles_and_bounds(self):
        self.show(NETWORK)
        costs = self.run_json("anedump", "--cost", NETWORK)["cost"]["tasks"]
        self.assert_finds({"output": [5], "input": [0, 5], "scratch": [4, 5], "planar": [3, 5],
                           "weights": [0, 1, 2, 4], "error": []})
        for bound in "memory", "compute":
            expected = [task for task in ALL if costs[task]["bound"] == bound]
            self.assertTrue(expected)
            self.assert_finds({bound: expected})

    def test_it_says_what_each_word_was_matched_against(self):
        self.show(NETWORK)
        self.search("output add Kw=1 subtracts Kx=1")
        for line, expected in zip(self.browser.texts(".matched li"), (
                "output matches tasks that write an output", "add matches operations",
                "Kw=1 matches Common.ConvCfg.Kw", "subtracts matches the docs of PE.Cfg",
                "Kx=1 matches nothing"), strict=True):
            self.assertIn(expected, line)

    def test_it_opens_the_docs_of_what_it_finds(self):
        self.show(NETWORK)
        self.search("OpMode=mul")
        self.assertEqual((self.chosen(), self.browser.texts(".found")), (3, ["OpMode=mul"]))
        self.assertIn("0 add · 1 mul", self.text(".docs .aside"))


class Moving(InBrowser):
    def state(self):
        return self.chosen(), self.browser.evaluate("document.querySelector('.bar input').value")

    def test_a_reload_keeps_the_task_and_the_search(self):
        self.show(NETWORK)
        self.search("conv Kw = 1")
        self.browser.press("ArrowDown")
        self.assertEqual(self.browser.evaluate("location.hash"), "#t4&q=conv%20Kw%20%3D%201")
        self.browser.reload()
        self.assertEqual((self.state(), self.shown()), ((4, "conv Kw = 1"), [2, 4]))

    def test_back_and_forward_step_through_tasks_searches_and_links(self):
        self.show(self.edited("4:TileHeight=0"))
        states = [self.state()]
        for step in (lambda: self.browser.click("#t1"), lambda: self.browser.press("j"),
                     lambda: self.search("multiply"), lambda: self.browser.click(".rule a")):
            step()
            states.append(self.state())
        self.assertEqual(states, [(0, ""), (1, ""), (2, ""), (3, "multiply"), (4, "")])
        for way, expected in ("back", states[-2::-1]), ("forward", states[1:]):
            for state in expected:
                self.browser.change_address(f"history.{way}()")
                self.assertEqual((self.state(), self.shown()), (state, [3] if state[1] else ALL))

    def test_keys_work_before_any_click(self):
        for keys, task in (["ArrowDown"], 1), ("jjk", 1), (["End"], 5), (["PageDown", "Home"], 0):
            self.show(NETWORK)
            self.browser.press(*keys)
            self.assertEqual(self.chosen(), task, keys)
        self.show(NETWORK)
        self.browser.press("z", "Enter", "ArrowDown", "ArrowUp", "Enter")
        self.assertIn("Exceptions=0x0", self.values())
        self.assertIn("Index of the task.", self.browser.texts(".docs p"))

    def test_escape_returns_to_the_tasks_from_anywhere(self):
        self.show(NETWORK)
        for leave in (lambda: self.browser.press("Enter"), lambda: self.browser.press("/", *"add"),
                      lambda: self.browser.click(".inspector input"),
                      lambda: self.browser.click(".container summary"),
                      lambda: self.browser.press("/", *"add", "Enter")):
            leave()
            self.browser.press("Escape")
            self.assertTrue(self.focus_is_on(".graph"))
            self.assertEqual(self.shown(), ALL)
            self.assert_in_view(".task[aria-selected]")

    def test_pictures_and_findings_lead_to_tasks(self):
        self.show(self.edited("4:TileHeight=0"))
        for selector, task in ((".roofline [href='#t5'] circle", 5), (".table a", 2), ("#t1", 1),
                               (".usage .result", 0), (".rule a", 4)):
            self.browser.click(selector)
            self.assertEqual(self.chosen(), task, selector)
            self.assert_in_view(".task[aria-selected]")
        self.assertIn("zero-geometry", self.browser.texts(".inspector .notice")[0])

    def test_a_finding_marks_its_task_and_leads_to_its_field(self):
        self.show(self.edited("5:Din=0"), size=(1280, 500))
        self.assertEqual(self.browser.texts(".task .badge"), self.browser.texts("#t5 .error"))
        self.browser.click("#t5")
        self.assert_in_view("#t5 .error")
        self.assertIn("Din=0", self.browser.texts(".values .error"))
        self.browser.press("Home")
        self.browser.click(".rule a code")
        for _ in "at once", "after a reload":
            self.assertEqual((self.chosen(), self.browser.texts(".target")), (5, ["Din=0"]))
            self.assert_in_view(".target")
            self.browser.reload()

    def test_every_feeder_is_named_and_linked(self):
        self.show(NETWORK, fragment="#t3")
        self.assertEqual(self.browser.texts(".links div:first-child li"),
                         ["task 1 conv 3x3 pad 1", "task 2 conv 1x1, sigmoid"])
        self.browser.click(".links a")
        self.assertEqual(self.chosen(), 1)
        parts = [programs.h13_task({0xc: 2, 0x10: 2, 0x17804: 128 * i}, slots=(5, 6, 3))
                 for i in range(16)]
        whole = programs.h13_task(slots=(3, 3, 4))
        self.show(self.write("p", programs.linked_stream(parts + [whole])), fragment="#t16")
        self.assertEqual(self.browser.texts(".links div:first-child a"),
                         [f"task {i}" for i in range(16)])

    def test_layers_and_tasks_lead_to_one_another(self):
        self.show(self.write("n.txt", LAYERS))
        layers = self.run_json("anedump", "--layers", "n.txt")["networks"][0]["layers"]
        self.assertEqual(self.browser.texts(".layer b"), [layer["text"] for layer in layers])
        softmax = layers[-1]["tasks"]
        self.assertGreater(len(softmax), 2)
        self.browser.press("End", "l")
        self.assertRegex(self.text(".inspector h2"), "Layer 2 y = softmax")
        self.assert_in_view("#l2")
        self.assertEqual(self.browser.texts(".links div:first-child a"),
                         [f"task {task}" for task in softmax])
        self.browser.click(".links li:nth-child(2) a")
        self.assertEqual(self.chosen(), softmax[1])
        self.assert_in_view(".task[aria-selected]")
        self.browser.click(".links [href='#l2']")
        self.browser.click(".links [href='#l1']")
        self.browser.reload()
        self.assertRegex(self.text(".inspector h2"), "Layer 1 .* = max_pool")
        self.browser.click(".bar button")
        self.assertEqual(self.chosen(), layers[1]["tasks"][0])

    def test_a_search_narrows_the_layers_too(self):
        self.show(self.write("n.txt", LAYERS), "--layers")
        self.assert_in_view("#l0")
        for query, layers in ("softmax", ["2"]), ("Kw=3", ["0"]), ("", ["0", "1", "2"]):
            self.search(query)
            self.assertEqual(self.browser.texts(".layer:not([hidden]) > i"), layers)

    def test_a_task_that_is_no_layer_says_why(self):
        self.show(self.edited("3:PE.Cfg[30]=1"), fragment="#t3")
        self.browser.press("l")
        self.assertIn("PE.Cfg[30]", self.text(".inspector .notice"))

    def test_it_says_which_task_it_lacks(self):
        self.show(NETWORK, fragment="#t99")
        self.assertIn("no task 99: the program has 6", self.text("[role=alert]"))
        self.assert_in_view("[role=alert]")
        self.browser.change_address("location.hash = 'nonsense'")
        self.assertIn("nothing called #nonsense", self.text("[role=alert]"))
        self.browser.change_address("location.hash = 't1&field=Nonsense'")
        self.assertEqual(self.text("[role=alert]"), "")
        self.assertIn("no value of Nonsense", self.text(".inspector .notice"))

    def test_part_of_a_program_is_not_called_fine(self):
        self.show(self.edited("5:TileHeight=0"), "--task", "2-3", "--field", "Kw", fragment="#t3")
        self.assertEqual(self.browser.texts(".fine"), [])
        self.assertIn("no findings in 2 of 6 tasks", self.text(".totals"))
        self.assertRegex(self.text("article > .notice"), "2 of the program’s 6.*1 error.*field Kw")
        self.browser.click(".links a")
        self.assertIn("Task 1 is not on this page", self.text("[role=alert]"))

    def test_it_names_the_files_that_it_lacks(self):
        self.show("absent", NETWORK, self.write("empty", ""), status=2)
        self.assertEqual(self.browser.texts("nav a"),
                         ["absent (not read)", "gated.txt", "empty (not read)"])
        self.assertRegex(self.text(".unread .error"), "No such file.*an empty file")
        self.browser.press("j")
        self.assertEqual(self.chosen(), 1)


class Looking(InBrowser):
    def test_text_and_lines_stand_out(self):
        self.show(self.edited("5:Din=0"), fragment="#t5&field=Din")
        ground, inks, lines = self.browser.evaluate("""(() => {
            const styles = selector => [...document.querySelectorAll(selector)]
                .map(e => getComputedStyle(e));
            return [styles(".card")[0].backgroundColor,
                [...styles("main *").map(s => s.color), ...styles("text").map(s => s.fill)],
                styles("svg :is(path, rect, circle):not(.grid, .under, .cursor)")
                    .map(s => [s.stroke, s.fill].filter(paint => paint != "none"))];
        })()""")
        self.assertEqual(luminance(ground) < 0.5, self.dark)
        for ink in set(inks):
            self.assertGreater(contrast(ink, ground), 4.5, ink)
        self.assertGreater(len(lines), 30)
        for paints in lines:
            self.assertGreater(max(contrast(paint, ground) for paint in paints), 3, paints)

    def test_dots_name_their_tasks_in_labels_that_stay_apart(self):
        self.show(NETWORK)
        labels = self.browser.evaluate("""[...document.querySelectorAll(".roofline a text")]
            .map(e => [e.textContent, e.parentNode.getAttribute("href"), e.getBBox()])
            .map(([text, href, b]) =>
                [text, href, b.x, b.y + 2, b.x + b.width, b.y + b.height - 2])""")
        self.assertEqual([label[:2] for label in labels], [[f"t{i}", f"#t{i}"] for i in ALL])
        for i, (_, _, left, top, right, bottom) in enumerate(labels):
            for other in labels[:i]:
                self.assertFalse(left < other[4] and other[2] < right and
                                 top < other[5] and other[3] < bottom, (labels[i], other))
        self.assertIn("task 3: multiply", self.browser.texts(".roofline title"))


class Reading(InBrowser):
    def test_a_table_has_one_worst_error(self):
        self.show(NETWORK)
        summary = self.run_tool("anedump", "--summary", NETWORK).out
        self.assertEqual(re.findall(r"0\.00\d+", self.text(".table")),
                         re.findall(r"sigmoid +(0\.\d+)", summary))

    def test_confidence_and_sources_are_explained_where_they_stand(self):
        self.show(self.edited("5:Din=0"), fragment="#t5&field=Src2InFmt")
        for place, explained in (
                (".docs", {"seen": "Real compiler output", "tg": "tinygrad/tinygrad",
                           "via:h14": "carried over from h14"}),
                (".rule", {"ab": "allbilly/ane"}), (".roofline", {"measured": "hardware"})):
            terms = dict(zip(self.browser.texts(f"{place} .terms dt"),
                             self.browser.texts(f"{place} .terms dd")))
            for word, meaning in explained.items():
                self.assertIn(meaning, terms[word])
        self.assert_in_view(".docs .terms dd")

    def test_every_field_is_there(self):
        for program in (NETWORK, BIN.parent / "dumps/mul-h16.hwx"):
            self.show(program, fragment="#t0")
            self.assertNotIn("Exceptions=0x0", self.values())
            self.browser.press("z")
            fields = self.run_json("anedump", program)["tasks"][0]["fields"]
            self.assertIn("Exceptions=0x0", self.values())
            self.assertLessEqual({name.split(".")[2] for name in fields},
                                 {value.split("=")[0] for value in self.values()})

    def test_nothing_sticks_out_of_a_narrow_window(self):
        self.show(NETWORK, self.write("n" * 200, hostile.program()), size=(360, 700))
        self.assertEqual(*self.browser.evaluate(
            "[document.documentElement.scrollWidth, document.documentElement.clientWidth]"))

    def test_without_script_the_pictures_stay(self):
        page = self.run_tool("anedump", "--html", NETWORK).out
        self.write("page.html", page.replace("<script>", "<script type='text/plain'>"))
        self.browser.open(self.dir / "page.html")
        self.assertEqual(len(self.browser.texts("svg:not(.layers svg)")), 4)
        self.assertEqual(self.browser.texts(".inspector h2"), [])

    def test_five_thousand_tasks(self):
        tasks = [programs.h13_task({0xc: i + 1, 0x10: i + 1}) for i in range(5000)]
        self.show(self.write("long", programs.linked_stream(tasks)), fragment="#t2500")
        self.assert_in_view("#t2500")
        self.browser.press("End")
        self.assert_in_view("#t4999")
        laid_out = self.browser.evaluate("""[...document.querySelectorAll(".task")]
            .filter(row => row.checkVisibility({contentVisibilityAuto: true})).length""")
        self.assertLess(laid_out, 300)
        self.assertEqual(self.search("Cin=4321"), [4320])
        self.assert_in_view("#t4320")

    def test_each_of_several_programs_has_its_own_choice(self):
        self.show(BIN.parent / "dumps/chain.hwx", NETWORK, fragment="#f2-t4")
        self.browser.press("ArrowDown")
        self.assertEqual(self.browser.texts(".task[aria-selected] > i"), ["0", "5"])
        self.browser.press("/", *"conv")
        self.assertEqual(self.browser.evaluate("location.hash"), "#f2-t0&f2-q=conv")

    def test_a_task_that_is_cut_off(self):
        stream = programs.linked_stream([programs.h13_task()] * 2)
        self.show(self.write("cut", stream[:0x400]), status=2, fragment="#t1")
        self.assertIn("This task is incomplete.", self.browser.texts(".inspector .notice"))

    def test_hostile_text_stays_text(self):
        overlay = {"generation": "h13", "sources": {hostile.TEXT: {"doc": hostile.TEXT}},
                   "blocks": {"Header": {"registers": {"W0": {"doc": hostile.TEXT,
                                                              "sources": [hostile.TEXT]}}}}}
        self.show(self.write(hostile.FILE_NAME, hostile.program()), "--all",
                  "--regdb", self.write("o.yaml", hostile.as_yaml(overlay)), fragment="#t0")
        self.browser.press("Enter", "Enter")
        for selector in (".buffer b", ".procedure b", ".values i", ".docs p", ".terms dt",
                         ".terms dd", "pre"):
            self.assertIn("<script>alert(1)</script>", " ".join(self.browser.texts(selector)))
        self.assertEqual(self.browser.texts("img, script:not([type], :last-child)"), [])
        self.assertNotRegex(self.browser.evaluate("document.title + document.body.innerText"),
                            hostile.ACTIVE)

    @needs_corpus
    def test_every_task_of_real_programs(self):
        self.show(*(file for folder in sorted(CORPUS.glob("[ht][0-9]*"))
                    for file in sorted(folder.glob("*.hwx"))[:2] + sorted(folder.glob("*.td"))[:3]))
        texts = self.browser.evaluate("""[...document.querySelectorAll(".task")].map(row => {
            row.click();
            return row.closest("article").querySelector(".inspector").textContent;
        })""")
        self.assertGreater(len(texts), 20)
        for text in texts:
            self.assertRegex(text, "Header.*Common")
            self.assertNotRegex(text, "undefined|null|NaN")


for browser in browsers.Chromium, browsers.Firefox:
    for group, dark in ((Searching, False), (Moving, False), (Reading, False), (Looking, False),
                        (Looking, True)):
        name = f"{group.__name__}In{'Dark' * dark}{browser.__name__}"
        globals()[name] = type(name, (group, Case), {"start": browser, "dark": dark})
