"""Every key that the commands print for the samples is on the page that describes their JSON."""

import re

from support import BIN, ROOT, Case, needs

SAMPLES = BIN.parent / "dumps"
FIRMWARE = BIN.parent / "firmware"
ADD, CONV, NETWORK, H16 = (SAMPLES / f"{name}.hwx" for name in "add conv network chain-h16".split())

# In these maps the keys are data, such as the names of fields.
MAPS_BY_NAME = {"fields", "identities", "unnamed", "slots", "registers", "parameters", "figures",
                "enum"}


def keys_of(value, name=None):
    if isinstance(value, list):
        for element in value:
            yield from keys_of(element)
    elif isinstance(value, dict):
        for key, element in value.items():
            if name not in MAPS_BY_NAME:
                yield key
            yield from keys_of(element, None if name in MAPS_BY_NAME else key)


def documented(pages):
    """The words that are set as code."""
    text = "".join((ROOT / f"docs/reference/{page}.md").read_text() for page in pages.split())
    text = re.sub(r"^```.*?^```", "", text, flags=re.M | re.S)
    return {"format", *re.findall(r"\w+", " ".join(re.findall(r"`([^`]*)`", text)))}


class Keys(Case):
    def assert_documented(self, pages, tool, *calls):
        words = documented(pages)
        for args in calls:
            with self.subTest(tool=tool, args=args):
                keys = set(keys_of(self.run_json(tool, *args, status=(0, 1))))
                self.assertGreater(len(keys), 1)
                self.assertEqual(sorted(keys - words), [], f"these are on none of: {pages}")

    def edited(self, name, base, edit):
        self.run_tool("aneasm", "--base", base, "--set", edit, "-o", name)
        return name

    def test_anedump(self):
        self.run_tool("aneasm", "--base", CONV, "-o", "conv.td")
        odd = self.edited("odd.hwx", CONV, "Din=0 KernelCfg[12]=1")
        programs = NETWORK, H16, "conv.td", odd
        for pages, *options in (("json", "--all", "--raw"), ("json meaning", "--summary"),
                                ("json checks", "--check"), ("json cost", "--cost"),
                                ("json weights", "--weights", "arrays"), ("json", "--asm"),
                                ("json joining", "--layers"), ("json", "--dot"),
                                ("json", "--html")):
            self.assert_documented(pages, "anedump", *([p, *options] for p in programs))

    def test_aneasm(self):
        self.assert_documented("json", "aneasm", ["--base", ADD, "-o", "add.ane"],
                               ["--base", H16, "--to", "sections", "-o", "folder"])

    def test_anediff(self):
        self.assert_documented("diff json", "anediff", [ADD, CONV], [NETWORK, H16],
                               [CONV, NETWORK, "--patch"])
        files = [self.edited(f"{k}.hwx", ADD, f"Cin={k} KernelCfg[22:20]={k}") for k in (1, 3, 5)]
        self.assert_documented("sweep json", "anediff", ["--sweep", "k=1,3,5", *files])

    def test_anereg(self):
        self.assert_documented(
            "json", "anereg", ["lookup", "PE.Cfg", "0x84004"], ["lookup", "tm.PUSH", "0x405"],
            ["lookup", "--offset", "0x244"], ["lookup", "--offset", "0x28"], ["list"], ["check"],
            ["values", "Kw", SAMPLES], ["coverage", SAMPLES], ["diff", "h13", "h14"], ["header"],
            ["doc", "pages"])
        for log, commands in ("a.log", "power on"), ("b.log", f"load {ADD} a=1 b=2; run"):
            self.run_tool("ane-shell", "--log", log, "-c", commands)
        self.assert_documented("trace json", "anereg", ["trace", "b.log"],
                               ["trace", "a.log", "b.log"])

    def test_anerun(self):
        run = [ADD, "a=1", "b=2"]
        self.assert_documented("run json", "anerun", [*run, "--trace"], [*run, "--expect", "4"],
                               [*run, "--repeat", "2", "--device", "sim"])

    def test_the_shell(self):
        commands = f"""info; power on; info tm.STATUS; read tm.STATUS; write tm.IRQ_ACK 1; dump tm
            scan tq.PRIORITY[0]; snapshot a.snap; load {ADD} a=1 b=2; show; set PE.OpMode=mul
            run --repeat 2; show live; diff a.snap; save mul.hwx; undo; const N = 2; print N + 1
            watch tm.STATUS --for 0; sweep PE.OpMode; sweep --list Kw; sweep --from mul.hwx
            note --to mine.yaml PE.Cfg[14] Mine; reload; help"""
        self.assert_documented("shell experiments run json", "ane-shell", ["-c", commands])

    @needs(FIRMWARE / "v1.macho")
    def test_anefw(self):
        old, new = FIRMWARE / "v1.macho", FIRMWARE / "v2.im4p"
        self.assert_documented(
            "firmware firmware-analysis", "anefw",
            *([verb, new] for verb in "info strings funcs dis mmio commands".split()),
            ["symbols", old], ["data", old, "commandNames"], ["xrefs", old, "tq.STATUS"],
            ["mmio", new, "--overlay"], ["diff", old, new], ["diff", old, new, "--carry"],
            ["extract", new, "-o", "payload"], ["elf", new, "-o", "new.elf"])
