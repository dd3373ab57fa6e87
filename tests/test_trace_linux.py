"""anereg trace on Linux's rwmmio events. The lines are made up, in the kernel's form."""

from support import Case

ENGINE, ENGINE_VIRTUAL = 0x26bc04000, 0xffff800084104000
POWER, POWER_VIRTUAL = 0x23b700000, 0xffff800080010000
TM = ENGINE_VIRTUAL + 0x20000
OTHER = 0xffff800080200000

VMALLOCINFO = f"""\
0xffff800080000000-0xffff800080008000   32768 copy_process+0x1c4/0x1500 pages=1 vmalloc N0=1
{POWER_VIRTUAL:#x}-{POWER_VIRTUAL + 0x18000:#x}   98304 of_iomap+0x7c/0xd0 \
phys={POWER:#018x} ioremap
{OTHER:#x}-{OTHER + 0x8000:#x}   32768 __devm_ioremap+0xa0/0xc8 phys=0x0000000235200000 ioremap
{ENGINE_VIRTUAL:#x}-{ENGINE_VIRTUAL + 0x28000:#x}  163840 __devm_ioremap+0xa0/0xc8 \
phys={ENGINE:#018x} ioremap
"""


def event(name, addr, value=None, cpu=3, task="run-812"):
    shown = "" if value is None else f" val={value:#x}"
    return (f"{task:>16} [{cpu:03}] d.... 123.456789: rwmmio_{name}: "
            "ane_submit+0x1a4/0x380 [ane] -> "
            f"ane_tm_execute+0x88/0x2c0 [ane] width=32{shown} addr={addr:#x}\n")


def write(addr, value, **who):
    return event("write", addr, value, **who) + event("post_write", addr, value, **who)


def read(addr, value, **who):
    return event("read", addr, **who) + event("post_read", addr, value, **who)


SUBMISSION = write(TM, 0x10000) + write(TM + 4, 0x9c0001) + write(TM + 8, 0x405)
RUN = SUBMISSION + read(TM + 0x54, 0) * 3 + read(TM + 0x54, 1)
DECODED = [("write", "tm.ADDR", 0x10000, 1), ("write", "tm.INFO", 0x9c0001, 1),
           ("write", "tm.PUSH", 0x405, 1), ("read", "tm.STATUS", 0, 3), ("read", "tm.STATUS", 1, 1)]


class LinuxTraces(Case):
    def decode(self, text, *options):
        return self.run_json("anereg", "trace", self.write("linux.log", text), *options)

    def mapped(self, text):
        return self.decode(text, "--vmallocinfo", self.write("map", VMALLOCINFO))

    def accesses(self, trace):
        return [(a["kind"], a["name"], a["value"], a["times"]) for a in trace["accesses"]]

    def hung(self, text):
        return [(h["line"], h["kind"], h["name"], h["cpu"]) for h in self.mapped(text)["hung"]]

    def test_a_map_gives_the_physical_addresses(self):
        trace = self.mapped("# tracer: nop\n" + write(OTHER + 8, 0x405) + RUN)
        self.assertEqual(self.accesses(trace), DECODED)
        self.assertEqual(trace["accesses"][2]["address"], 0x26bc24008)
        self.assertEqual([a["address"] for a in trace["other_accesses"]], [0x235200008])
        self.assertEqual((trace["unreadable"], trace["hung"], len(trace["submissions"])),
                         (0, [], 1))

    def test_the_map_may_be_in_the_log(self):
        for text in VMALLOCINFO + RUN, RUN + VMALLOCINFO:
            trace = self.decode(write(POWER_VIRTUAL + 0x470, 0xf) + text)
            self.assertEqual(trace["accesses"][0]["address"], POWER + 0x470)
            self.assertEqual((self.accesses(trace)[1:], trace["unreadable"]), (DECODED, 0))

    def test_the_doorbell_places_the_engine(self):
        decoys = write(OTHER + 8, 0x405) + write(OTHER + 0x4008, 1)
        for soc, doorbell in ([], 0x26bc24008), (["--soc", "t6001"], 0x285c24008):
            trace = self.decode(decoys + RUN, *soc)
            self.assertEqual((self.accesses(trace), trace["others"]), (DECODED, 2))
            self.assertEqual(trace["accesses"][2]["address"], doorbell)
            self.assertEqual(trace["soc_assumed"], not soc)

    def test_with_neither_it_asks_for_the_map(self):
        twins = write(TM + 8, 0x405) + write(OTHER + 8, 0x405)
        for text in read(TM + 0x54, 1), twins:
            self.assert_fails("anereg", "trace", self.write("log", text), saying="--vmallocinfo")
        self.assert_fails("anereg", "trace", self.write("log", event("read", TM)),
                          saying="log:1:1: remark: this read of 0xffff800084124000 did not return")

    def test_maps_that_are_of_no_use(self):
        line = "{}-{}  163840 __devm_ioremap+0xa0/0xc8 phys=0x000000026bc04000 ioremap\n".format
        for text, saying in [(line("0x00000000a1b2c3d4", "0x0000000017e0c0de"), "kptr_restrict"),
                             (line("0x(____ptrval____)", "0x(____ptrval____)"), "kptr_restrict"),
                             (line("0x0000000000000000", "0x0000000000000000"), "kptr_restrict"),
                             (line("0xffff800090000000", "0xffff800090028000"), "same boot"),
                             ("MemTotal: 1 kB\n", "no line has a physical address")]:
            self.assert_fails("anereg", "trace", self.write("log", RUN), "--vmallocinfo",
                              self.write("map", text), saying=saying)

    def test_other_forms_of_the_lines(self):
        forms = [RUN.replace("ane_submit+0x1a4/0x380 [ane] -> ", ""),
                 RUN.replace("run-812", "a [7] b: c-812").replace(" d....", ""),
                 "cpus=8\n" + RUN.replace(": ane_s", ":      ane_s").replace("val=0x0", "val=0"),
                 RUN.replace("\n", " extra=1\n"),
                 RUN.replace("         run-812 [003] d.... 123.456789:", "[  123.456789]"),
                 RUN.replace("\n", "\r\n"),
                 "  <idle>-0 [001] d.h.. 1.5: irq_handler_entry: irq=9 name=ane\n" + RUN,
                 "".join(line for line in RUN.splitlines(True)
                         if "rwmmio_write" in line or "post_read" in line)]
        for text in forms:
            trace = self.mapped(text)
            self.assertEqual((self.accesses(trace), trace["unreadable"], trace["hung"]),
                             (DECODED, 0, []), text)

    def test_a_line_that_is_cut_short(self):
        trace = self.mapped(RUN + event("write", TM, 1)[:-12])
        self.assertEqual((self.accesses(trace), trace["unreadable"]), (DECODED, 1))

    def test_the_access_that_never_returned(self):
        elsewhere = read(TM + 0x54, 1, cpu=1, task="other-9")
        self.assertEqual(self.hung(SUBMISSION + event("read", TM + 0x54) + elsewhere),
                         [(7, "read", "tm.STATUS", 3)])
        self.assertEqual(self.hung(SUBMISSION + event("write", OTHER, 1, cpu=0) + event("write",
                                                                                        TM, 1)),
                         [(7, "write", None, 0), (8, "write", "tm.ADDR", 3)])
        text = self.run_tool("anereg", "trace",
                             self.write("log", RUN + event("read", TM + 0x54))).out
        self.assertRegex(text, r"\n +15 +R +tm.STATUS +did not return\n")
        self.assertIn("log:15: the read of tm.STATUS did not return, on CPU 3, in ane_tm_ex", text)

    def test_accesses_that_did_return(self):
        begun, ended = event("read", TM + 0x54), event("post_read", TM + 0x54, 1)
        for rest in [begun + read(OTHER, 5) + ended,
                     begun + event("post_read", TM + 0x54, 1, cpu=5),
                     begun + "CPU:3 [LOST 12 EVENTS]\n"]:
            self.assertEqual(self.hung(RUN + rest), [])

    def test_a_linux_boot_against_one_of_macos(self):
        macos = self.write("macos.log", "".join(
            f"[cpu0] [0xfffffe0012345678] MMIO: W.4   {addr:#x} (ane[0], offset 0x0) = {value:#x}\n"
            for addr,
            value in [(POWER + 0x470, 0xf), (0x26bc2400c, 0x3000), (0x26bc24068, 0x4000000)]))
        linux = self.write("linux.log", write(POWER_VIRTUAL + 0x470, 0xf) + write(TM + 0xc, 0x1000))
        changes = self.run_json("anereg", "trace", "--vmallocinfo",
                                self.write("map", VMALLOCINFO), macos, linux,
                                status=1)["changes"]
        self.assertEqual([(c["kind"], c["name"]) for c in changes],
                         [("changed", "tm.TQ_ENABLE"), ("missing", "tm.IRQ_ENABLE1")])
