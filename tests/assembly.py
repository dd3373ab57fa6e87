"""What the assembler's tests share."""

from support import Case

H13_HEAD = """\
.format 1
.target h13
.input  a  fp16 [1,32,1,1]
.input  b  fp16 [1,32,1,1]
.output y  fp16 [1,32,1,1]
"""


class AssemblyCase(Case):
    def aneasm(self, *args):
        """The bytes that it writes."""
        self.remarks = self.run_tool("aneasm", *args, "-o", "out").err
        return self.read("out")

    def assemble(self, source, *args):
        return self.aneasm(self.write("source.txt", source), *args)

    def patch(self, program, patch, *args):
        return self.aneasm("--base", self.write("base", program), self.write("p.txt", patch), *args)

    def source_of(self, program, *args):
        return self.run_tool("anedump", "--asm", self.write("program", program), *args).out

    def decode(self, program, *args):
        return self.run_json("anedump", self.write("program", program), *args)

    def fields(self, source, *names):
        """Their values in the first task."""
        fields = self.decode(self.assemble(source))["tasks"][0]["fields"]
        return [fields[name] for name in names]

    def assert_same_bytes(self, actual, expected):
        """Names the first difference, rather than printing both."""
        first = next((i for i, pair in enumerate(zip(actual, expected)) if pair[0] != pair[1]),
                     None)
        self.assertEqual((first, len(actual)), (None, len(expected)), "offset, length")

    def assert_round_trip(self, program, *args):
        """Returns the text."""
        source = self.source_of(program, *args)
        self.assert_same_bytes(self.assemble(source), program)
        return source

    def assert_refused(self, source, *saying):
        return self.assert_fails("aneasm", self.write("s.txt", source), saying=saying)
