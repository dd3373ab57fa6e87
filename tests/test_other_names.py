"""anereg lookup by a byte's offset in a task, and by other projects' names."""

import struct

import programs
from support import Case


class Lookup(Case):
    def found(self, *args):
        """Each match as (generation, register, its fields that were asked for)."""
        return [(m["generation"], m["register"], [f["name"] for f in m["fields"]])
                for m in self.run_json("anereg", "lookup", *args)["matches"]]

    def test_offsets_are_those_of_a_task_as_the_compiler_lays_it_out(self):
        task = programs.h13_task({address: 0xabc00000 + address
                                  for address, _ in programs.h13_task().writes})
        stream = programs.linked_stream([task])
        for address, value in task.writes[::7] + task.writes[-1:]:
            offset = stream.index(struct.pack("<I", value))
            for m in self.run_json("anereg", "lookup", "--offset", offset)["matches"]:
                self.assertIn(address, [m["address"] + i * m["stride"] for i in range(m["count"])])
        self.assertEqual(self.found("--offset", "0x20")[0][:2], ("h13", "Header.W8"))

    def test_an_offset_with_a_value_and_a_byte_within_a_word(self):
        out = self.run_tool("anereg", "lookup", "--offset", "0x244", "0x11000c").out
        self.assertIn("Offset 0x244 of an ordinary h13 task is NE.MACCfg, at 0x0c804.", out)
        self.assertRegex(out, "(?s)OpMode=bypass KernelMode=.* NonlinearMode=relu")
        self.assertEqual(self.found("--offset", "0x12a"), [("h13", "Common.InDim", ["Hin"])])

    def test_the_word_that_opens_a_packet(self):
        self.assertIn("opens the packet that writes 16 words from Common.InDim",
                      self.run_tool("anereg", "lookup", "--offset", "0x124").out)
        self.assertEqual(self.run_json("anereg", "lookup", "--offset", "0x23c")["packet"],
                         {"address": 0xc800, "count": 5})

    def test_offsets_that_say_nothing(self):
        for args, saying in ((["0x274"], "has 0x274 bytes"), (["high"], "--offset takes"),
                             (["0x100", "--gen", "h16"], "anedump --raw"),
                             (["4", "Kw", "3"], "takes the place of the name"),
                             (["4", "--soc", "t8103"], "give one")):
            self.assert_fails("anereg", "lookup", "--offset", *args, saying=saying)
        self.assert_fails("anereg", "lookup", saying="a name")

    def test_each_projects_names(self):
        for name, generation, register, field in (
                ("aneRegs.TileDMASrc.Fmt.MemFmt", "h13", "TileDMASrc.SrcFmt", "MemFmt"),
                ("aneTD.Header[8].RBase1", "h13", "Header.W8", "RBase1"),
                ("aneRegs.KernelDMASrc.CoeffBaseAddr[3].Addr", "h13",
                 "KernelDMASrc.CoeffBaseAddr", "Addr"),
                ("ConvResultRowStride", "h13", "L2.ResultRowStride", "Stride"),
                ("L2pad3", "h13", "L2.Source2ChannelStride", "Stride"),
                ("dstbaseaddr", "h13", "TileDMADst.BaseAddr", "Addr"),
                ("non_linear_mode", "h13", "NE.MACCfg", "NonlinearMode"),
                ("InChannels", "h16", "Common.Cin", "Cin"),
                ("regResDmaRowStride", "h16", "TileDMADst.RowStride", "Stride"),
                ("convCfg.pl", "h16", "Common.ConvCfg", "Px")):
            self.assertEqual(self.found(name), [(generation, register, [field])], name)

    def test_it_says_whose_name_it_is_and_lists_the_others(self):
        out = self.run_tool("anereg", "lookup", "regPeOp", "4").out
        self.assertIn("regPeOp is vane's name for PE.Cfg on h16.", out)
        self.assertRegex(out, r"OpMode=mul[^$]*\n    ft +PE_Config\b[^$]*aurora-silicon/vane")
        match, = self.run_json("anereg", "lookup", "PE.Cfg")["matches"]
        self.assertIn({"source": "ab", "name": "reg.PECfg", "of": "PE.Cfg"}, match["other_names"])

    def test_a_name_carries_over_to_the_generation_that_is_asked_for(self):
        self.assertEqual(self.found("--gen", "h14", "InChannels"), [("h14", "Common.Cin", ["Cin"])])

    def test_our_names_come_first(self):
        self.assert_fails("anereg", "lookup", "PECfg", saying=["ambiguous", "ab:reg.PECfg"])
        self.assertEqual(self.found("ab:PECfg")[0][:2], ("h13", "PE.Cfg"))

    def test_an_overlay_may_add_some_and_check_tries_them(self):
        self.write("o.yaml", "sources: {me: {doc: Mine.}}\ngeneration: h13\n"
                             "other_names: {me: {width: Common.Win}}\n")
        self.assertEqual(self.found("--regdb", "o.yaml", "me:width"),
                         [("h13", "Common.InDim", ["Win"])])
        for text, saying in ("{tg: {a: Nope}}", "unknown name"), ("{you: {}}", "unknown source"):
            self.write("o.yaml", f"generation: h13\nother_names: {text}\n")
            self.assert_fails("anereg", "check", "--regdb", "o.yaml", saying=["o.yaml:2", saying])
