"""ane-shell on a terminal: completion, history, Ctrl-C, and what it leaves behind."""

import os
import signal
import termios

from support import BIN, Case
from terminal import PATIENCE, Terminal

PROMPT = "ane> "
UP, CTRL_C, CTRL_D = "\x1b[A", "\x03", "\x04"


class TerminalCase(Case):
    def start(self, *args, **env):
        env = {**os.environ, "HOME": str(self.dir), "TERM": "xterm", "NO_COLOR": "1",
               "ANE_REGDB": "", "INPUTRC": os.devnull, "ANE_HISTORY": None, **env}
        self.term = Terminal([BIN / "ane-shell", *args], self.dir,
                             {k: v for k, v in env.items() if v is not None})
        self.addCleanup(self.term.close)
        return self.term.expect(PROMPT)

    def enter(self, keys):
        """What the line prints."""
        self.term.send(keys + "\n")
        self.term.expect("\n")
        return self.term.expect(PROMPT)

    def history(self):
        return self.read(".ane-shell_history").decode().splitlines()


class Dialogue(TerminalCase):
    def test_an_error_ends_its_line_but_not_the_shell(self):
        self.assertIn("a simulated chip", self.start())
        said = self.enter("read tm.STATUS; power on")
        self.assertIn("power domain is off", said)
        self.assertEqual(self.enter("power"), "power is off\n")
        self.term.send(CTRL_D)
        self.assertEqual(self.term.wait(), 0)

    def test_force_lasts_for_one_command(self):
        self.start("--device", "sim:t602x")
        self.enter("power on")
        self.assertIn("forced", self.enter("read --force tm.GATE"))
        self.assertIn("refused", self.enter("read tm.GATE"))

    def test_a_broken_overlay_leaves_the_database_and_the_device(self):
        overlay = "soc: t8103\nblocks: {tm: {registers: {IRQ_ACK: {fields: {%s: {bits: 1}}}}}}\n"
        self.start("--regdb", self.write("mine.yaml", overlay % "OLD"))
        self.enter("power on; write IRQ_ACK.OLD 1")
        for broken in ("blocks: [", overlay.replace("bits", "bots") % "NEW",
                       "soc: t8103\nblocks: {tm: {registers: {STATUS: {remove: true}}}}\n"):
            self.write("mine.yaml", broken)
            self.assertIn("the database stays as it was", self.enter("reload"))
            self.assertEqual(self.enter("read IRQ_ACK"), "tm.IRQ_ACK = 0x2  OLD=1\n")
        self.write("mine.yaml", overlay % "NEW")
        self.enter("reload")
        self.assertEqual(self.enter("read IRQ_ACK"), "tm.IRQ_ACK = 0x2  NEW=1\n")


class Completion(TerminalCase):
    def test_what_one_tab_makes_of_a_word(self):
        self.write("folder/script.ane", "")
        self.start()
        cases = {
            "pow\t": "power ",
            "power of\t": "power off ",
            "info; sna\t": "info; snapshot ",
            "show li\t": "show live ",
            "help wat\t": "help watch ",
            "read pm\tPS_B\t.AC\t": "read pmgr.PS_BASE.ACTUAL ",
            "read TM.commi\t": "read TM.COMMITTED",
            "read tm.IRQ_E\t": "read tm.IRQ_ENABLE",
            "read tq.NID1[4].V\t": "read tq.NID1[4].VALID ",
            "read IDL\t": "read IDLE ",
            "read tm.ID\t": "read tm.IDLE ",
            "write PS_SYS.TARGET cl\t": "write PS_SYS.TARGET clock_gated ",
            "write --force PS_SYS.TARGET of\t": "write --force PS_SYS.TARGET off ",
            "watch PS_SYS.ACTUAL --un\tcl\t": "watch PS_SYS.ACTUAL --until clock_gated ",
            "watch PS_SYS.ACTUAL --until=cl\t": "watch PS_SYS.ACTUAL --until=clock_gated ",
            "dump hands\t": "dump handshake ",
            "note PE.Cfg.OpM\t": "note PE.Cfg.OpMode ",
            "set OpM\t": "set OpMode=",
            "set 0:PE.Cfg.OpM\tsum\t": "set 0:PE.Cfg.OpMode=sum_sqr ",
            "sweep PE.Cfg.OpM\t": "sweep PE.Cfg.OpMode ",
            "run a=fol\tscr\t": "run a=folder/script.ane ",
            "source fol\tscr\t": "source folder/script.ane ",
            "read fol\t": "read fol",
            "info # pow\t": "info # pow",
        }
        for keys in cases:
            self.enter(keys + "\x01#")  # Ctrl-A, so that it is a comment and does not run
        self.assertEqual(self.history(), ["#" + line for line in cases.values()])

    def test_two_tabs_list_the_choices(self):
        self.start()
        self.term.send("write PS_SYS.TARGET \t\t")
        self.term.expect("\n")
        self.assertEqual(self.term.expect(PROMPT).split(), ["clock_gated", "off", "on"])

    def test_a_name_from_a_note_is_offered(self):
        self.start()
        self.enter("note tm.STATUS[1] WORKING; power on")
        self.assertEqual(self.enter("read tm.STATUS.W\t"), "tm.STATUS.WORKING = 0x0\n")


class History(TerminalCase):
    def test_it_outlasts_even_a_crash(self):
        self.start()
        self.enter("read PS_SYS")
        self.term.process.kill()
        self.start()
        self.assertEqual(self.enter(UP), "pmgr.PS_SYS = 0x0  ACTUAL=off\n")

    def test_it_can_be_moved_or_turned_off(self):
        for place in ("", "elsewhere"):
            self.start(ANE_HISTORY=place)
            self.enter("power")
        self.assertEqual([path.name for path in self.dir.iterdir()], ["elsewhere"])

    def test_a_place_that_cannot_be_written_is_mentioned_once(self):
        self.start(ANE_HISTORY="missing/history")
        self.assertIn("cannot keep the history", self.enter("power"))
        self.assertEqual(self.enter(UP), "power is off\n")


class Signals(TerminalCase):
    def test_ctrl_c_drops_the_line_being_typed(self):
        self.start()
        self.term.send("power on")
        self.term.expect("power on")
        self.term.send(CTRL_C)
        self.term.expect(PROMPT)
        self.assertEqual(self.enter("power"), "power is off\n")
        self.assertEqual(self.history(), ["power"])

    def test_ctrl_c_stops_a_command_and_the_rest_of_its_line(self):
        self.write("forever.ane", "watch tm.STATUS\npower off\n")
        self.start()
        for line in ("watch tm.STATUS; power off", "source forever.ane; power off"):
            self.term.send(f"power on; {line}\n")
            self.term.expect("IDLE=1")
            self.term.send(CTRL_C)
            self.assertNotIn("error", self.term.expect(PROMPT))
            self.assertEqual(self.enter("power"), "power is on\n")

    def test_output_goes_on_after_ctrl_c_in_a_flood_of_it(self):
        self.start()
        self.term.send("power on; read sram.WEIGHTS\n")
        self.term.expect("WEIGHTS[1]")
        self.term.send(CTRL_C)
        self.assertNotIn("WEIGHTS[16383]", self.term.expect(PROMPT))
        self.assertEqual(self.enter("power"), "power is on\n")

    def test_an_interrupted_scan_leaves_every_register_as_it_was(self):
        self.start()
        self.enter("power on; write sram.WEIGHTS 0x12345678")
        self.term.send("scan sram.WEIGHTS\n")
        self.term.expect("writable")
        self.term.send(CTRL_C)
        self.term.expect(PROMPT)
        self.assertEqual(self.enter("dump sram.WEIGHTS"),
                         "0x26bc34000  sram.WEIGHTS[0..16383] = 0x12345678\n")

    def test_the_terminal_is_restored_however_the_shell_ends(self):
        signals = (signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE, signal.SIGQUIT)
        for ending in ("quit\n", "exit\n", CTRL_D, *signals):
            with self.subTest(ending):
                self.start()
                self.assertFalse(self.term.settings()[3] & termios.ICANON)
                if ending in signals:
                    self.term.process.send_signal(ending)
                else:
                    self.term.send(ending)
                self.assertEqual(self.term.wait(), -ending if ending in signals else 0)
                self.assertEqual(self.term.settings(), self.term.initial)

    def test_half_a_line_is_not_run_when_the_terminal_goes_away(self):
        self.start()
        self.term.send("snapshot half")
        self.term.expect("half")
        self.term.hang_up()
        self.term.process.wait(PATIENCE)
        self.assertEqual(list(self.dir.iterdir()), [])
