"""The shell's expressions, and undo."""

from support import BIN
from test_shell import ShellCase

ADD = BIN.parent / "dumps/add.hwx"


class Expressions(ShellCase):
    def test_values_to_write(self):
        for value, word in (("1 << 16 | 3", 0x10003), ("(2+3)*4", 20), ("'7 - 2'", 5), ("7 - 2", 5),
                            ("up(100, 64)", 128), ("0xff & ~0x10", 0xef), ("N > 2 ? N : 9", 3)):
            self.assertEqual(self.last_json(f"power on; const N = 3; write tm.INFO {value}; "
                                            "read tm.INFO")["registers"][0]["value"], word, value)
        self.assertEqual(self.powered("write TD_COUNT = 2 * 3; read TD_COUNT"),
                         self.powered("write TD_COUNT 6; read TD_COUNT"))

    def test_addresses_indices_and_counts(self):
        for given, plain in (("read BASE + 0x54 BASE+4", "read 0x26bc24054 0x26bc24004"),
                             ("read tq.PRIORITY[N - 1..N+1]", "read tq.PRIORITY[2..4]"),
                             ("read tm.STATUS[N:N-3]", "read tm.STATUS[3:0]"),
                             ("dump BASE+4*N -n N-1", "dump 0x26bc2400c -n 2"),
                             ("const TM = 4; dump tm", "dump tm"),
                             ("watch IDLE --until N-2 -n 1", "watch IDLE --until 1 -n 1")):
            self.assertEqual(self.powered(f"const BASE = 0x26bc24000; const N=3; {given}"),
                             self.powered(plain), given)

    def test_settings_know_constants_and_ports(self):
        out = self.shell(f"load {ADD}; const HALF = a.c / 2; const S = 1.0 / 8; "
                         "set Cin = HALF + 1 Cout a.c - 2 *:FinalScale=S").out
        for change in "Cin 32 -> 17", "Cout 32 -> 30", "FinalScale 1.0 -> 0.125":
            self.assertIn(change, out)

    def test_a_sweep_takes_them_in_lists_and_ranges(self):
        given, plain = (self.shell(f"load {ADD}; const N = 4; sweep {what} --list").out
                        for what in ("Cin=N..a.c / 2:N,min(N, 3) FinalScale=1/N PE.OpMode=max",
                                     "Cin=4..16:4,3 FinalScale=0.25 PE.OpMode=max"))
        self.assertEqual(given, plain)
        self.assertIn("Cin=12", given)

    def test_tasks_bits_and_inputs(self):
        start = f"load {ADD.with_name('chain.hwx')}; const T = 1; const B = 16;"
        for given, plain in (("set T:PE.OpMode=max (T + 1),0:Cin 4",
                              "set 1:PE.OpMode=max 2,0:Cin 4"),
                             ("set T-2:PE.Cfg[B]=T", "set 1-2:PE.Cfg[16]=1"),
                             ("show T PE.Cfg[B+3:B]", "show 1 PE.Cfg[19:16]"),
                             ("show 0-T:*Stride*", "show 0-1:*Stride*"),
                             ("sweep --list T:Cin=B", "sweep --list 1:Cin=16"),
                             ("sweep --list --flip T:PE.Cfg[B+1:B]",
                              "sweep --list --flip 1:PE.Cfg[17:16]"),
                             ("run a=B/4 -i b=ramp:-T:B", "run a=4 -i b=ramp:-1:16"),
                             ("run a=T,T+1, b=random:T", "run a=1,2, b=random:1"),
                             ("run -q; show live T+1", "run -q; show live 2"),
                             ("info tm.STATUS[T-1]", "info tm.STATUS[0]"),
                             ("note tm.STATUS[B+1] BUSY; info tm.BUSY", "reload ane-notes.yaml; "
                              "info tm.STATUS[17]")):
            self.assertEqual(self.last_json(start + given), self.last_json(start + plain), given)

    def test_an_input_that_names_a_file_is_that_file(self):
        self.write("N", b"\x00\x40" * 1024)
        self.assertIn("min 3.0, max 3.0", self.shell(f"const N = 7; load {ADD}; run a=N b=1").out)

    def test_print(self):
        self.assertEqual(self.shell("print 3 << 4; print 1.0 / 8").out, "48 = 0x30\n0.125\n")
        self.assertEqual(self.last_json(f"load {ADD}; print a.c - 40")["value"], -8)

    def test_mistakes_are_placed_and_nothing_is_written(self):
        for commands, saying in (("print 1 / 0", "-c:1:7: error: in '1 / 0': division by zero"),
                                 ("const WIDTH = 2; print WIDHT", "did you mean WIDTH?"),
                                 ("const 3 = 4", "const takes a name"), ("print (1", "')'"),
                                 ("print 1 2", "one word too many"),
                                 ("power on; write TD_COUNT 1 << 16", "65535"),
                                 ("power on; write tm.INFO 1 +", "expected a value")):
            self.refuses(commands, saying)


class Undo(ShellCase):
    def test_each_set_is_taken_back_in_turn(self):
        out = self.shell(f"load {ADD}; set PE.OpMode=max; save one.hwx; set Cin=8; set Cout=8; "
                         "undo 2; save two.hwx; reload; undo; save none.hwx").out
        self.assertIn("Common.Cin.Cin 8 -> 32", out)
        self.assertIn("PE.Cfg.OpMode max -> add", out)
        self.assertEqual(self.read("two.hwx"), self.read("one.hwx"))
        self.assertEqual(self.read("none.hwx"), ADD.read_bytes())

    def test_it_outlasts_the_database_that_the_program_was_read_with(self):
        last = self.last_json(f"load {ADD} a=3 b=5; set PE.OpMode=max; reload; set Cin=8; reload; "
                              "reload; undo; undo; run -q; show PE.OpMode")
        self.assertEqual(last["tasks"][0]["fields"], {"PE.Cfg.OpMode": "add"})

    def test_a_streams_own_weights_come_back(self):
        self.run_tool("aneasm", "--base", BIN.parent / "dumps/conv.hwx", "-o", "conv.td")
        self.write("zeros", bytes(128))
        results = [self.last_json(f"load conv.td weights=zeros; {edits} run")["outputs"]
                   for edits in ("", "set NE.PostScale=2; undo;")]
        self.assertEqual(*results)

    def test_it_says_that_a_later_write_stays(self):
        for commands, said in (("set Cin=8; write tm.INFO 1", True),
                               ("write tm.INFO 1; set Cin=8", False)):
            result = self.shell(f"power on; load {ADD}; {commands}; undo")
            self.assertEqual("what `write` did to the device stays" in result.err, said)

    def test_with_nothing_to_take_back(self):
        for commands in ("undo", "power on; write tm.INFO 1; undo",
                         f"load {ADD}; set Cin=8; undo 2",
                         f"load {ADD}; set Cin=8; load {ADD}; undo"):
            self.refuses(commands, "can be undone")
