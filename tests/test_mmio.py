"""The memory-mapped registers of the database, and overlays of them."""

from support import BIN, SHARED, Case, needs_corpus, read_table

ADD = BIN.parent / "dumps" / "add.hwx"

# The engine's base, and its power manager's.
BASES = {
    "t8103": (0x26a000000, 0x23b700000),
    "t600x": (0x284000000, 0x28e080000),
    "t8112": (0x26a000000, 0x23b700000),
    "t602x": (0x284000000, 0x28e080000),
    "t8122": (0x310000000, 0x2d0700000),
    "t6030": (0x308000000, 0x350700000),
    "t6031": (0x3c8000000, 0x292280000),
    "t8132": (0x500000000, 0x380700000),
    "t6041": (0x484000000, 0x502280000),
}


def numbers(text):
    return [int(word, 0) for word in text.split(",")]


class Database(Case):
    def lookup(self, soc, what, *args):
        return self.run_json("anereg", *args, "lookup", "--soc", soc, what)["matches"]

    def test_bases(self):
        engines = {s["name"]: s["engines"][0] for s in self.run_json("anereg", "list")["socs"]}
        self.assertEqual({s: (e["base"], e["power_manager"]) for s, e in engines.items()}, BASES)
        self.assertEqual([soc for soc, e in engines.items() if e["driver"] == "host"],
                         ["t8103", "t600x"])

    def assert_register(self, soc, row, found):
        origin = BASES[soc][row["block"] == "pmgr"] + int(row["offset"], 0)
        counts, strides = numbers(row["count"]), numbers(row["stride"])
        hazards = set(row["hazard"].split(",")) - {"-"}
        self.assertEqual(
            (found["physical"], 8 * found["bytes"], found["access"], set(found["hazards"]),
             found["confidence"]),
            (origin, int(row["width"]), row["access"], hazards, row["confidence"]))
        if counts != [1]:
            last, = self.lookup(soc, found["register"] + "".join(f"[{n - 1}]" for n in counts))
            self.assertEqual(last["physical"],
                             origin + sum((n - 1) * step for n, step in zip(counts, strides)))

    @needs_corpus
    def test_every_row_of_the_table(self):
        rows = read_table(SHARED / "facts" / "registers-mmio.tsv")
        for soc in "t8103", "t600x", "t8112", "t602x":
            registers = {found["register"]: found for found in self.lookup(soc, "*")}
            for row in (row for row in rows if soc in row["soc"].split(",")):
                with self.subTest(soc=soc, register=row["register"], field=row["field"]):
                    found = registers[f"{row['block']}.{row['register']}"]
                    if row["field"] == "-":
                        self.assert_register(soc, row, found)
                    else:
                        self.assertIn((row["field"], int(row["lsb"]), int(row["width"])),
                                      [(f["name"], f["lsb"], f["width"]) for f in found["fields"]])


def overlay(text, soc="t8103"):
    return f"format: 1\nsoc: {soc}\n{text}\n"


def register(text, block="tm"):
    return overlay(f"blocks:\n  {block}:\n    registers:\n      {text}")


class Overlays(Case):
    def lookup(self, text, what, soc="t8103"):
        found, = self.run_json("anereg", "--regdb", self.write("o.yaml", text), "lookup",
                               "--soc", soc, what)["matches"]
        return found

    def shell(self, text, commands, *args, status=0):
        return self.run_tool("ane-shell", "--regdb", self.write("o.yaml", text), *args,
                             "-c", commands, status=status)

    def test_a_new_register(self):
        found = self.lookup(register("MINE: {offset: 0x80, count: [2, 3], stride: [0x20, 4]}"),
                            "MINE[1][2]")
        self.assertEqual((found["physical"], found["confidence"]), (0x26bc240a8, "guess"))

    def test_it_reaches_only_its_own_socs(self):
        self.write("o.yaml", register("MINE: {offset: 0x80}"))
        self.assert_fails("anereg", "--regdb", "o.yaml", "lookup", "--soc", "t600x", "MINE",
                          saying="MINE")

    def test_a_new_soc(self):
        text = ("socs:\n  t9999:\n    ids: [0x9999]\n    aperture: 0x2000000\n"
                "    units: {ane: {base: 0x400000000, power_manager: 0x300000000}}\n---\n"
                "soc: t9999\nblocks: {ctrl: {base: 0x100, registers: {ID: {offset: 8}}}}\n")
        self.assertEqual(self.lookup(text, "ID", "t9999")["physical"], 0x400000108)
        self.assertIn("power words of this chip are unknown",
                      self.shell(text, "read ID", "--device", "sim:t9999", status=2).err)

    def test_a_name_does_not_make_an_address_safe(self):
        text = register("PEEK: {offset: 0x10080%s}", "asc")
        self.assertIn("may hang", self.shell(text % "", "power on; read PEEK", status=2).err)
        self.assertIn("0x0", self.shell(text % ", hazard: none", "power on; read PEEK").out)

    def test_a_new_hazard_is_obeyed(self):
        self.assertIn("may hang", self.shell(register("COMMITTED: {hazard: hang}"),
                                             "power on; read tm.COMMITTED", status=2).err)

    def test_a_new_window_opens_its_addresses(self):
        text = overlay("windows: {mine: {base: 0x2000, size: 8}}")
        self.shell(text, "power on; read 0x26a002004")
        self.assertIn("outside", self.shell(text, "power on; read 0x26a002008", status=2).err)

    def test_the_driver_follows_sequences_and_constants(self):
        text = overlay("sequences: {tunables: {steps: [TUNABLE_038: 7]}}\n"
                       "constants: {queue: {value: 6}, network_id: {value: 0x21}}")
        self.shell(text, f"load {ADD}; run a=1 b=2", "--log", "log")
        writes = [line.split(" ", 2)[2] for line in self.read("log").decode().splitlines()
                  if line.startswith("W")]
        self.assertEqual([w for w in writes if "TUNABLE" in w], ["bridge.TUNABLE_038 = 0x7"])
        self.assertIn("tq.NID1[6] = 0x2101", writes)
        self.assertIn("tm.PUSH = 0x61e", writes)

    def test_names_that_the_driver_uses(self):
        for text in "PUSH: {rename: BELL}", "STATUS: {fields: {MINE: {bits: 0}}}":
            self.shell(register(text), f"load {ADD}; run a=1 b=2")
        for text, saying in (
                (register("ADDR: {remove: true}"), "a register called tm.ADDR"),
                (overlay("sequences: {queues: {remove: true}}"), "a sequence called queues"),
                (overlay("constants: {queue: {value: 8}}"), "may be 0 to 7, not 8")):
            self.assertIn(saying, self.shell(text, "info", status=2).err)

    def test_mistakes(self):
        for text, saying in (
                (overlay("", "t1234"), "o.yaml:2:6: error: unknown SoC 't1234'"),
                (register("X: {offset: 0x80, hazard: boom}"), "o.yaml:6:33: error: "),
                (register("X: {offset: 0x80, width: 16}"), "o.yaml:6:32: error: "),
                (register("X: {offset: 0x80, needs: PS_NONE}"), "'PS_NONE' is not a power word"),
                (register("X: {offset: 0x1000000}"), "lies past the 0x2000000 bytes of t8103"),
                (overlay("windows: {w: {base: 0}}"), "w needs a 'size'"),
                (overlay("sequences: {s: {steps: [NOWHERE: 1]}}"), "NOWHERE"),
                (overlay("sequences: {s: {steps: [PUSH.QUEUE: 8]}}"), "0 to 7")):
            with self.subTest(text):
                self.assert_fails("anereg", "--regdb", self.write("o.yaml", text), "check",
                                  saying=saying)
