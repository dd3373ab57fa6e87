"""anedump --raw, and the Block.Field identities in JSON."""

import re
import struct

import programs
from support import BIN, ROOT, Case

ADD, MUL_H16 = (BIN.parent / "dumps" / name for name in ("add.hwx", "mul-h16.hwx"))
ROW = re.compile(r"^  (0x\w{5}|header) +(0x\w{8}|\?) +(\+0x\w+|-)  (\S+)", re.M)


class Raw(Case):
    def rows(self, *args):
        text = self.run_tool("anedump", "--raw", *args).out
        return {name: columns for *columns, name in ROW.findall(text)}

    def test_address_word_and_offset_stand_beside_the_fields(self):
        self.write("t", programs.linked_stream([programs.h13_task({0xc804: 0x11000c})]))
        text = self.run_tool("anedump", "--raw", "t").out
        self.assertRegex(text, r"\n  0x0c804  0x0011000c  \+0x244  NE.MACCfg +OpMode=bypass")
        self.assertRegex(text, r"\n  header   0x30009800  \+0x018  Header.W6 ")

    def test_each_word_is_in_the_file_at_its_offset(self):
        for program in ADD, MUL_H16:
            start = self.run_json("anedump", program)["tasks"][0]["offset"]
            written = [row for row in self.rows(program, "--all").values() if row[2] != "-"]
            self.assertGreater(len(written), 30)
            for _, word, offset in written:
                self.assertEqual(
                    struct.unpack_from("<I", program.read_bytes(), start + int(offset, 16)),
                    (int(word, 16),))

    def test_elements_strays_repeated_writes_and_reset_values(self):
        packets = [programs.run(0x5560, 64, 64), programs.masked({0x4: 7, 0xc: 3}),
                   programs.run(0x4, 9), programs.run(0x7000, 5)]
        self.write("t", programs.sized_stream([programs.sized_task("h16", packets)]))
        rows = self.rows("t", "--gen", "h16")
        self.assertEqual(rows["KernelDMASrc.CoeffBaseAddr[1]"], ["0x05564", "0x00000040", "+0x02c"])
        self.assertEqual(rows["Common.InWidth"], ["0x00004", "0x00000009", "+0x040"])
        self.assertEqual(rows["@0x7000"], ["0x07000", "0x00000005", "+0x048"])
        self.assertEqual(rows["Common.InHeight"], ["0x00008", "0x00000100", "-"])
        words = self.run_json("anedump", "--raw", "t", "--gen", "h16")["tasks"][0]["registers"]
        self.assertEqual(words["Common.InWidth"], {"address": 4, "word": 9, "offset": 0x40})
        self.assertEqual(words["Common.InHeight"], {"address": 8, "word": 256, "offset": None})
        self.assertEqual(words["Header.W8"], {"address": None, "word": 1, "offset": 32})

    def test_it_narrows_as_the_listing_does(self):
        self.assertEqual(list(self.rows(ADD, "--field", "PE.OpMode")), ["PE.Cfg"])
        for option in "--asm", "--dot", "--summary":
            self.assert_fails("anedump", "--raw", option, ADD, saying="--raw adds to the listing")


class Identities(Case):
    def test_one_key_serves_wherever_the_field_lies(self):
        self.write("h13", programs.linked_stream([programs.h13_task({0x0: 0x10007})]))
        self.write("h16", programs.sized_stream([programs.sized_task("h16", [programs.run(4, 7)])]))
        for gen, full_name in ("h13", "Common.InDim.Win"), ("h16", "Common.InWidth.Win"):
            task, = self.run_json("anedump", gen, "--gen", gen)["tasks"]
            self.assertEqual((task["identities"]["Common.Win"], task["fields"][full_name]), (7, 7))
            self.assertEqual(task["identities"]["PE.OpMode"], "add")
            self.assertNotIn("L2.Stride", task["identities"], "several fields have that name")
            task, = self.run_json("anedump", gen, "--gen", gen, "--field", "Win")["tasks"]
            self.assertEqual(task["identities"], {"Common.Win": 7})

    def test_strides_addresses_and_elements_have_one_too(self):
        self.write("net.txt", """.input x fp16 [1,2,4,64]
            layer y = conv x kernel=[2,2,1,1]{ 1 2 3 4 } {
                TileDMASrc.SrcBaseAddr.Addr=0x80 TileDMADst.BaseAddr.Addr=0x40
            }
            .output y""")
        expected = {"TileDMASrc.SrcBaseAddr": 0x80, "TileDMADst.BaseAddr": 0x40,
                    "TileDMASrc.SrcRowStride": 128, "TileDMADst.PlaneStride": 512,
                    "TileDMASrc.Interleave": 1, "TileDMASrc.En": 1,
                    "KernelDMASrc.CoeffDMAConfig[0].En": 1}
        for gen in "h13", "h14", "h16", "h17":
            self.run_tool("aneasm", "--gen", gen, "net.txt", "-o", "net.hwx")
            task, = self.run_json("anedump", "net.hwx")["tasks"]
            self.assertEqual({key: task["identities"][key] for key in expected}, expected, gen)
            self.assertEqual(list(task["identities"].values()), list(task["fields"].values()), gen)

    def test_no_field_shares_its_identity_or_changes_it_in_another_generation(self):
        known = {}
        for gen in self.run_json("anereg", "list")["generations"]:
            matches = self.run_json("anereg", "lookup", "--gen", gen["name"], "*")["matches"] \
                if gen["framing"] else []
            fields = {f"{match['register']}.{field['name']}": field["identity"]
                      for match in matches for field in match["fields"]}
            self.assertEqual(len(set(fields.values())), len(fields), gen["name"])
            for name, identity in fields.items():
                self.assertEqual(known.setdefault(name, identity), identity, (gen["name"], name))
        stated = re.findall(r"^  (\S+): (\S+)", (ROOT / "regdb/identities.yaml").read_text(), re.M)
        self.assertLessEqual(set(stated), set(known.items()))

    def test_an_overlay_may_state_one(self):
        self.write("mine.yaml", "identities: {Common.InDim.Win: Common.Width}")
        task, = self.run_json("anedump", "--regdb", "mine.yaml", "--field", "Win", ADD)["tasks"]
        self.assertEqual(task["identities"], {"Common.Width": 1})
        self.write("mine.yaml", "identities: {Common.InDim.Win: [a]}")
        self.assert_fails("anedump", "--regdb", "mine.yaml", ADD, saying="must be text")

    def test_the_other_commands_give_it_too(self):
        self.run_tool("aneasm", "--base", ADD, "--set", "Win=2 SrcRowStride=128", "-o", "new.hwx")
        changes = self.run_json("anediff", ADD, "new.hwx", status=1)["changes"]
        self.assertEqual({change["name"]: change["identity"] for change in changes},
                         {"Common.InDim.Win": "Common.Win",
                          "TileDMASrc.SrcRowStride.Stride": "TileDMASrc.SrcRowStride"})
        fields = self.run_json("anereg", "values", "Win", ADD, MUL_H16)["fields"]
        self.assertEqual([field["identity"] for field in fields], ["Common.Win"] * 2)
        match, = self.run_json("anereg", "lookup", "Win")["matches"]
        self.assertEqual(match["fields"][0]["identity"], "Common.Win")
