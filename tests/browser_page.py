"""The page of anedump --html in headless Chromium: `make test-browser`."""

import re

import hostile
import programs
from chromium import Chromium
from support import BIN, CORPUS, Case, needs_corpus

NETWORK = BIN.parent / "dumps/network.hwx"


def luminance(colour):
    """As the accessibility guidelines define it."""
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    linear = [p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts]
    return sum(weight * p for weight, p in zip((0.2126, 0.7152, 0.0722), linear))


class InBrowser(Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = Chromium()
        cls.addClassCleanup(cls.browser.close)

    def show(self, *args, status=0, **options):
        self.run_tool("anedump", "--html", *args, "-o", "page.html", status=status)
        self.browser.open(self.dir / "page.html", **options)

    def tearDown(self):
        self.assertEqual(self.browser.complaints(), [])
        self.assertEqual(len(self.browser.requests()), 1, "only the page itself")

    def chosen(self):
        return int(self.browser.texts("[aria-selected] > i")[0])

    def values(self):
        return self.browser.texts(".values > span")

    def search(self, query):
        """The tasks that stay."""
        self.browser.press("/", "Escape", "/", *query)
        return list(map(int, self.browser.texts(".task:not([hidden]) > i")))

    def assert_in_view(self, selector):
        self.browser.settle()
        self.assertTrue(self.browser.evaluate(f"""(e => {{
            const r = e.getBoundingClientRect();
            return e.contains(document.elementFromPoint(r.x + r.width / 2, r.y + r.height / 2));
        }})(document.querySelector({selector!r}))"""), selector)

    def test_keys_alone_reach_a_fields_docs(self):
        self.show(NETWORK)
        self.browser.press("Tab", "Tab", "Tab", "ArrowDown", "j", "j", "k")
        self.assertEqual(self.browser.texts(".inspector h2"), ["Task 2 conv 1x1, sigmoid"])
        self.browser.press("End", "Enter", "ArrowDown", "ArrowUp", "Enter")
        self.assertIn("Index of the task.", self.browser.texts(".docs p"))
        self.browser.press("Escape", "Home")
        self.assertEqual(self.chosen(), 0)

    def test_every_field_is_there(self):
        for program in (NETWORK, BIN.parent / "dumps/mul-h16.hwx"):
            self.show(program, fragment="#t0")
            self.assertNotIn("Exceptions=0x0", self.values())
            self.browser.press("z")
            fields = self.run_json("anedump", program)["tasks"][0]["fields"]
            self.assertIn("Exceptions=0x0", self.values())
            self.assertLessEqual({name.split(".")[2] for name in fields},
                                 {value.split("=")[0] for value in self.values()})

    def test_search(self):
        self.show(NETWORK)
        for query, tasks in (("conv", [0, 1, 2, 4]), ("conv 1x1", [2, 4]), ("3", [3]),
                             ("Kw=5", [0]), ("Common.Px=0", [2, 3, 4, 5]), ("Win=3", []),
                             ("pe.cfg.opmode", [3, 5]), ("NE.MACCfg.NonlinearMode=relu", [0]),
                             ("subtracts", [3, 5]), ("__proto__", []), ("(", [1, 2, 3, 4, 5])):
            self.assertEqual(self.search(query), tasks, query)

    def test_a_search_opens_the_docs_of_what_it_finds(self):
        self.show(NETWORK)
        self.search("OpMode=mul")
        self.assertEqual((self.chosen(), self.browser.texts(".found")), (3, ["OpMode=mul"]))
        self.assertIn("0 add · 1 mul", " ".join(self.browser.texts(".docs .aside")))

    def test_pictures_and_findings_lead_to_tasks(self):
        self.run_tool("aneasm", "--base", NETWORK, "--set", "4:TileHeight=0", "-o", "bad.hwx")
        self.show("bad.hwx")
        for selector, task in ((".roofline [href='#t5'] circle", 5), (".table a", 2), ("#t1", 1),
                               (".usage .result", 0), (".rule a", 4)):
            self.browser.click(selector)
            self.assertEqual(self.chosen(), task, selector)
            self.assert_in_view("[aria-selected]")
        self.assertIn("zero-geometry", self.browser.texts(".inspector .notice")[0])

    def test_text_stands_out_in_light_and_dark(self):
        for scheme in ("light", "dark"):
            self.show(NETWORK, scheme=scheme)
            ground, *inks = map(luminance, self.browser.evaluate("""[
                getComputedStyle(document.querySelector(".card")).backgroundColor,
                ...new Set([...document.querySelectorAll("main *")]
                    .map(e => getComputedStyle(e).color))]"""))
            self.assertEqual(ground > 0.5, scheme == "light")
            for ink in inks:
                self.assertGreater((max(ink, ground) + 0.05) / (min(ink, ground) + 0.05), 4.5)

    def test_nothing_sticks_out_of_a_narrow_window(self):
        self.show(NETWORK, self.write("n" * 200, hostile.program()), size=(360, 700))
        self.assertEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 360)

    def test_without_script_the_pictures_stay(self):
        self.show(NETWORK, script=False)
        self.assertEqual(len(self.browser.texts("svg")), 4)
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
        self.assertEqual(self.browser.texts("[aria-selected] > i"), ["0", "5"])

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
        for selector in (".buffer b", ".procedure b", ".values i", ".docs p", "abbr", "pre"):
            self.assertIn("<script>alert(1)</script>", " ".join(self.browser.texts(selector)))
        self.assertEqual(self.browser.texts("img, script:not([type]):not(:last-child)"), [])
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
