"""The simulator against what others measured on an M1, row by row."""

import re

from simulation import SimulationCase, pack, unpack
from support import CORPUS, ROOT, SHARED, needs_corpus, read_table

GEMM = 512
PAGE = 0x4000


def channels(values):
    return pack(values, 1)


def diagonal(value):
    return pack(value * (i // GEMM == i % GEMM) for i in range(GEMM * GEMM))


# What the table says in words: each makes the new weights from the old.
KERNEL_EDITS = {
    "kernel: the three 2.0 weights of core 1 at 0x3e instead of 0x40":
        lambda weights: weights[:0x3e] + pack([2, 2, 2, 0]) + weights[0x46:],
    "kernel: 512x512 identity, row-major": lambda weights: diagonal(1),
    "kernel: 2 x identity, row-major": lambda weights: diagonal(2),
    # The weights start at 0x280, so that the last six stay zero.
    "kernel: all 0.5, written from byte 0x274 of the command buffer":
        lambda weights: pack([0.5] * (GEMM * GEMM - 6)),
}


def numbers(text):
    return [float(word) for word in text.split(",")]


@needs_corpus
class Measured(SimulationCase):
    def rows(self, agreeing):
        rows = read_table(SHARED / "facts" / "measured.tsv")
        return [row for row in rows
                if row["observed"] != "HANG" and (row["model_agrees"] == "yes") == agreeing]

    def stream(self, program):
        self.run_tool("aneasm", "--base", program, "--to", "td", "-o", "stream.td")
        return self.read("stream.td")

    def program_of(self, row):
        program = CORPUS / "h13" / row["program"]
        edits = re.findall(r"0x\w+=0x\w+", row["edits"])
        return self.edited(program, *("@" + edit for edit in edits)) if edits else program

    def inputs_of(self, row, program, ports):
        """A port that the row does not fill is zero."""
        inputs = {slot: 0 for slot, port in ports.items() if port["direction"] == "input"}
        for slot, text in re.findall(r"slot(\d+) ([^;]*)", row["inputs"]):
            if match := re.fullmatch(r"(?:\d+ch |\d+ values )?all (\d+)", text):
                inputs[int(slot)] = match[1]
            elif match := re.fullmatch(r"ch0-(\d+) (\d+)", text):
                inputs[int(slot)] = channels([int(match[2])] * (int(match[1]) + 1))
            elif match := re.fullmatch(r"(?:\d+ch )?([-\d,]+)", text):
                inputs[int(slot)] = match[1] + ("" if "," in match[1] else ",")
            elif text == "only 16 KiB, ch0-255 1":
                # The simulator refuses to read past a buffer, so it is given the neighbour too.
                neighbour = self.stream(program)[:0x274] + pack([0.5] * PAGE)
                inputs[int(slot)] = channels([1] * 256) + neighbour[:PAGE]
            else:
                self.assertEqual(text, "zeroed")
        if row["edits"].startswith("kernel"):
            inputs["weights"] = KERNEL_EDITS[row["edits"]](self.stream(program)[0x280:])
        return inputs

    def run_row(self, row):
        """The elements of slot 4, where every source looked for its result."""
        program = self.program_of(row)
        ports = {port["slot"]: port for port in self.run_json("anedump", program)["ports"]}
        inputs = self.inputs_of(row, program, ports)
        runs = re.search(r"(\d+) runs, output fed back to slot5", row["inputs"])
        for _ in range(int(runs[1]) if runs else 1):
            inputs[5] = result = self.simulate(program, inputs, 4, "--fill=0")
        _, count, height, width = ports[4]["shape"]
        return unpack(result, count * height * width, width, -(-2 * width // 64) * 64)

    def observed(self, row, count):
        """The leading values, and half of the last decimal that was printed."""
        text = re.sub(r"^slot4(\[0\])? ", "", row["observed"])
        if text.startswith("all "):
            return numbers(text[4:]) * count, 0
        values = []
        for first, last, value in re.findall(r"ch(\d+)(?:-(\d+))? ([\d.]+)", text):
            self.assertEqual(int(first), len(values))
            values += [float(value)] * (int(last or first) + 1 - len(values))
        decimals = max(map(len, re.findall(r"\.(\d+)", text)), default=0)
        return values or numbers(text), 0.5 * 10 ** -decimals if decimals > 1 else 0

    def test_rows_that_agree(self):
        rows = self.rows(agreeing=True)
        self.assertEqual(len(rows), 80)
        for row in rows:
            with self.subTest(program=row["program"], edits=row["edits"], inputs=row["inputs"]):
                values = self.run_row(row)
                expected, tolerance = self.observed(row, len(values))
                self.assert_close(values[:len(expected)], expected, tolerance)

    def test_sigmoid_of_three_bit_for_bit(self):
        result = self.simulate(CORPUS / "h13" / "tinygrad-sigmoid.hwx", {5: 3}, 4)
        self.assertEqual(result[:2 * 77], b"\x9f\x3b" * 77)

    def test_the_other_rows_are_as_the_manual_says(self):
        manual = (ROOT / "docs/reference/simulator.md").read_text()
        known = re.findall(r"^\| `(\S+)` \| (.*?) \| .*? \| (refuses|gives) `(.*?)`", manual, re.M)
        rows = self.rows(agreeing=False)
        self.assertEqual([(program, edits.strip("`@")) for program, edits, _, _ in known],
                         [(row["program"], row["edits"]) for row in rows])
        for row, (_, _, verb, what) in zip(rows, known):
            with self.subTest(row["edits"]):
                self.assert_known_difference(row, verb, what)

    def assert_known_difference(self, row, verb, what):
        program = self.program_of(row)
        if verb == "refuses":
            self.assert_refused(program, {5: "-3,5"}, what)
            return
        if row["edits"] == "task count 1":
            result = self.simulate(program, {6: 2}, 4, "--task", "0", "--fill=0")
            values = unpack(result[16383 * 64:], 2, 1)
        elif "3ch" in row["inputs"]:
            values = self.run_row(row)
        else:
            values = unpack(self.simulate(program, {5: "-3,5"}, 4, "--force"), 2)
        self.assertEqual(values, numbers(what))

    def test_a_warm_l2_explains_the_source_that_is_never_fetched(self):
        program = self.edited(CORPUS / "h13" / "tinygrad-relu.hwx", "@0x4804=0")
        result = self.simulate(program, {5: 0, "l2": pack([-3, 5])}, 4, "--force")
        self.assertEqual(unpack(result, 2), [0, 5])
