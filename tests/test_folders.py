"""A folder stands for its programs, wherever several are taken."""

import os

import programs
from support import Case

FILES = ["all/a.td", "all/b", "all/more/c.hex"]


def stream(channels):
    return programs.linked_stream([programs.h13_task({0xc: channels, 0xc800: 0x1000})])


class Folders(Case):
    def setUp(self):
        super().setUp()
        for name, content in zip(FILES, (stream(1), stream(2), stream(3).hex(" "))):
            self.write(name, content)

    def test_it_gives_what_its_files_give(self):
        for command in (["anedump"], ["anedump", "--json"], ["anedump", "--html"], ["anediff"],
                        ["anediff", "--sweep", "c=1,2,3"], ["anediff", "--sweep"],
                        ["anereg", "values", "Cin"], ["anereg", "coverage"]):
            status = int(command[0] == "anediff")
            self.assertEqual(self.run_tool(*command, "all", status=status).out,
                             self.run_tool(*command, *FILES, status=status).out, command)

    def test_a_sweep_takes_its_files_in_the_order_of_their_numbers(self):
        for channels in 2, 10, 9, 100:
            self.write(f"sweep/c{channels}-x.td", stream(channels))
        out = self.run_tool("anediff", "--sweep", "c=2,9,10,100", "sweep", status=1).out
        self.assertRegex(out, r"Common.Cin.Cin += c ")

    def test_source_is_printed_for_one_program_only(self):
        self.assert_fails("anedump", "--asm", "all", saying="one file, and not of several")

    def test_two_programs_in_all_are_compared(self):
        self.assertIn("Common.Cin.Cin  1  ->  3",
                      self.run_tool("anediff", "all/a.td", "all/more/", status=1).out)

    def test_what_is_no_program_is_named_and_left_out(self):
        expected = self.run_tool("anedump", "all").out
        self.write("all/README.md", "Three additions.\n")
        self.write("all/.hidden", stream(4))
        os.mkfifo(self.dir / "all/pipe")
        os.symlink(".", self.dir / "all/round")
        result = self.run_tool("anedump", "all")
        self.assertEqual(result.out, expected)
        self.assertIn("as a program: all/README.md, all/pipe, all/round\n", result.err)

    def test_a_broken_program_is_an_error_and_the_rest_are_shown(self):
        self.write("all/broken.hwx", "")
        self.assertIn("all/b:", self.assert_fails("anedump", "all", saying="all/broken.hwx").out)

    def test_a_folder_without_programs_is_an_error(self):
        self.write("none/notes.txt", "Nothing yet.\n")
        for command in ["anedump"], ["anediff", "all"], ["anereg", "coverage"]:
            self.assert_fails(*command, "none", saying="none: error: there is no program")

    def test_its_programs_are_not_overwritten(self):
        self.run_tool("anedump", "all", "-o", "all/b", status=2)
        self.assertEqual(self.read("all/b"), stream(2))
        for _ in "first", "again":
            self.run_tool("anedump", "--html", "all", "-o", "all/page.html")
