"""Pasted hex: every form gives back the program that was dumped, or says what is wrong."""

import json
import re
import shutil
import struct
import subprocess

from programs import h13_task, linked_stream
from support import CORPUS, Case, needs_corpus

TASK = h13_task()
PROGRAM = linked_stream([TASK])
WORDS = struct.unpack(f"<{len(PROGRAM) // 4}I", PROGRAM)

# Weights whose text column reads as comments, quotes, brackets and, at the end, more hex.
AWKWARD = PROGRAM + b" /* # // \" ' [1, */ | > < `".ljust(44, b"3") + b"dead be"


def chunks(items, n):
    return [items[i:i + n] for i in range(0, len(items), n)]


def rows(items, spec, n=8, between=" ", end="\n"):
    return "".join(between.join(format(x, spec) for x in row) + end for row in chunks(items, n))


def elements(items, spec):
    return rows(items, spec, between=", ", end=",\n")


def m1n1(data, stride, show, start=0):
    """As chexdump and chexdump32: a `*` has an offset, and no offset closes the dump."""
    lines, parts = [], chunks(data, stride)
    for i, part in enumerate(parts):
        if not i or part != parts[i - 1]:
            lines.append(f"{start + i * stride:08x}  {show(part)}\n")
        elif not lines[-1].endswith("  *\n"):
            lines.append(f"{start + i * stride:08x}  *\n")
    return "".join(lines)


def chexdump(data, start=0):
    def show(part):
        text = "".join(chr(c) if 32 <= c < 127 else "." for c in part)
        return f"{part[:8].hex(' '):23}  {part[8:].hex(' '):23}  |{text:16}|"
    return m1n1(data, 16, show, start)


def chexdump32(data, start=0):
    return m1n1(data, 32, lambda part: " ".join(w[::-1].hex() for w in chunks(part, 4)), start)


def edit(text, number, change):
    """Replaces a line, counted from 1, with what `change` makes of it."""
    lines = text.splitlines(keepends=True)
    lines[number - 1] = change(lines[number - 1])
    return "".join(lines)


class HexCase(Case):
    def dump(self, command, data=PROGRAM):
        words = command.split()
        if not shutil.which(words[0]):
            self.skipTest(f"{words[0]} is not installed")
        return subprocess.run([*words, self.write("td.bin", data)], cwd=self.dir, check=True,
                              capture_output=True, text=True).stdout

    def assert_reads(self, text, data=PROGRAM, remark=None):
        """With no `remark`, there must be no message at all."""
        result = self.run_tool("anedump", self.write("in.txt", text), "--json")
        report = json.loads(result.out)
        self.assertEqual(report["size"], len(data))
        self.assertEqual([(task["header"], task["writes"]) for task in report["tasks"]],
                         [(TASK.header, TASK.writes)])
        if remark is None:
            self.assertEqual(result.err, "")
        else:
            self.assertIn(remark, result.err)

    def assert_all_read(self, texts, **options):
        for text in texts:
            with self.subTest(text=text[:70]):
                self.assert_reads(text, **options)

    def assert_commands(self, commands, data):
        for command in commands:
            with self.subTest(command=command, size=len(data)):
                self.assert_reads(self.dump(command, data), data)

    def assert_refused(self, text, place, cause):
        self.assert_fails("anedump", self.write("in.txt", text),
                          saying=f"in.txt:{place}: error: {cause}")


class Programs(HexCase):
    def test_xxd(self):
        for data in PROGRAM, AWKWARD, AWKWARD[:-2]:
            self.assert_commands([f"xxd {options}" for options in [
                "", "-g1", "-g2", "-g3", "-g4", "-g8", "-g0", "-c7", "-c32", "-c256", "-c1", "-u",
                "-e", "-e -g2", "-e -g8", "-e -a", "-a", "-p", "-p -u", "-p -c16", "-i",
                "-o 4096", "-d", "-d -a"]], data)

    def test_xxd_from_an_offset(self):
        self.assert_reads(self.dump("xxd -s 100", bytes(100) + PROGRAM))

    def test_hexdump(self):
        for data in PROGRAM, AWKWARD, PROGRAM + bytes(1000):
            self.assert_commands(
                [f"hexdump {options}" for options in ["", "-C", "-Cv", "-x", "-b", "-d", "-o"]],
                data)

    def test_od(self):
        for data in PROGRAM, AWKWARD:
            self.assert_commands(
                [f"od -A{radix} {options}" for radix in "xod" for options in [
                    "", "-b", "-tx1", "-tx1z", "-tx2", "-tx4", "-tx4z", "-tx8", "-to4", "-tx1 -v",
                    "-tx4 -w4", "-tx1 -w32"]], data)

    def test_od_without_offsets(self):
        self.assert_commands(["od -An -v -tx1", "od -An -v -tx1z", "od -An -v -b"], AWKWARD)
        self.assert_commands(["od -An -v", "od -An -v -tx4z"], PROGRAM)

    def test_m1n1(self):
        self.assert_reads(chexdump(AWKWARD), AWKWARD)
        self.assert_all_read(form(PROGRAM, start) for form in (chexdump, chexdump32)
                             for start in (0, 0x1fffff00, 0xffffff00))

    def test_gdb(self):
        self.assert_reads("(gdb) x/157wx td\n" + "".join(
            f"{0x4040 + 16 * i:#x} <td+{16 * i}>:\t" + rows(row, "#010x", between="\t")
            for i, row in enumerate(chunks(WORDS, 4))) + "(gdb) ")

    def test_offsets_as_wide_as_the_words(self):
        text = "".join(f"{16 * i:08x} " + rows(r, "08x") for i, r in enumerate(chunks(WORDS, 4)))
        self.assert_reads(text, remark="little-endian")

    @needs_corpus
    def test_corpus(self):
        for name in "mul", "sum":
            path = CORPUS / "h13" / f"allbilly-{name}-cmdbuf.txt"
            data = bytes.fromhex("".join(re.findall(r"^  \w{4}: (.*)", path.read_text(), re.M)))
            report = self.run_json("anedump", path)
            self.assertEqual(report["size"], 628)
            self.assertEqual(report["tasks"][0]["header"], list(struct.unpack_from("<10I", data)))
            self.assertEqual(report["tasks"],
                             self.run_json("anedump", self.write("td.bin", data))["tasks"])


class Literals(HexCase):
    def test_c(self):
        halves = struct.unpack(f"<{len(PROGRAM) // 2}H", PROGRAM)
        self.assert_all_read([
            "#include <stdint.h>\nstatic const uint32_t td[157] = {\n"
            + rows(WORDS, "#010x", between="u, ", end="u, /* 0x12, } */ // 34\n") + "};\n",
            "u32 td[] =\n{ /* first\n0x1, 0x2,\n*/" + elements(WORDS, "d") + "};",
            "int main(void) { unsigned char td[] = {" + elements(PROGRAM, "d") + "}; }",
            "u8 td[] = {" + elements(PROGRAM, "04o") + "};",
            "const unsigned short td[] = {" + elements(halves, "#x") + "};",
            "int32_t td[] = {" + elements(struct.unpack("<157i", PROGRAM), "d") + "};",
            'char td[] = "' + '"\n"'.join("\\x" + row.hex("|").replace("|", "\\x")
                                          for row in chunks(PROGRAM, 16)) + '";',
        ])
        data = PROGRAM + bytes(4)
        self.assert_reads("u64 td[] = {" + elements(struct.unpack("<79Q", data), "#x") + "};", data)

    def test_python(self):
        self.assert_all_read([
            str(list(PROGRAM)), str(WORDS), f"shape = [1, 64, 1, 1]\ntd = {list(WORDS)}",
            f"bytes([{elements(PROGRAM, '#04x')}])", f"bytearray({list(PROGRAM)})",
            f"np.array([{elements(WORDS, '#x')}], dtype=np.uint32)",
            f"np.array({list(WORDS)}, dtype='<u4')", str(chunks(list(WORDS), 4)),
            f'bytes.fromhex("{PROGRAM.hex()}")', f"bytes.fromhex('{PROGRAM.hex(' ', 4)}')",
            'td = bytes.fromhex("""\n' + rows(PROGRAM, "02x") + '""")',
            "bytes.fromhex(\n" + "".join(f'  "{row.hex()}"  # it\'s "a" row\n'
                                         for row in chunks(PROGRAM, 8)) + ")",
            ">>> td = [\n" + "".join(f"... {word:#x},\n" for word in WORDS) + "... ]",
        ])
        self.assert_all_read([repr(AWKWARD), repr(bytearray(AWKWARD)),
                              "(" + "\n".join(map(repr, chunks(AWKWARD, 16))) + ")"], data=AWKWARD)

    def test_json(self):
        self.assert_all_read(json.dumps(value, indent=indent) for indent in (None, 2) for value in [
            WORDS, list(PROGRAM), [hex(w) for w in WORDS], [f"{b:02x}" for b in PROGRAM],
            {"name": "add", "size": 628, "words": WORDS}, {"hex": PROGRAM.hex(), "size": 628}])
        self.assert_reads(json.dumps([f"{w:08x}" for w in WORDS]), remark="little-endian")

    def test_declared_length(self):
        text = "u32 td[%d] = {\n" + elements(WORDS, "#x") + "};"
        self.assert_reads(text % 160, PROGRAM + bytes(12),
                          "in.txt:1:8: remark: the array is declared with 160 elements but has 157")
        self.assert_refused(text % 100, "1:8", "the array is declared with 100 elements")

    def test_xxd_length_reveals_a_lost_line(self):
        self.assert_refused(edit(self.dump("xxd -i"), 5, lambda line: ""), "55:27",
                            "td_bin_len is 628, but the array has 616 bytes")

    def test_faulty_arrays(self):
        text = "uint8_t td[] = {\n" + elements(PROGRAM, "#04x") + "};\n"
        for start, place, cause in [
            ("0x100,", "3:1", "0x100 does not fit in an element of 8 bits"),
            ("0x2g,", "3:1", "expected a number, not '0x2g'"),
            ("...,", "3:1", "expected a number, not '...'"),
            ("0x22", "3:6", "expected a comma before this"),
            ("0x22,,", "3:6", "expected a number before this comma"),
            ("(1 << 3),", "3:1", "expected a number; casts and macros are not evaluated"),
        ]:
            with self.subTest(start):
                self.assert_refused(edit(text, 3, lambda line: start + line[5:]), place, cause)
        self.assert_refused(text[:-3], "1:16", "this bracket is never closed")
        self.assert_refused(text[17:], "80:1", "this ends an array whose start is missing")
        self.assert_refused(f"[256, {elements(PROGRAM, 'd')}]", "1:2",
                            "this value is wider than the others")
        self.assert_refused(f"[0] * 4 + {list(WORDS)}", "1:9", "expressions are not evaluated")

    def test_faulty_strings(self):
        digits = PROGRAM.hex()
        self.assert_refused(f'bytes.fromhex("0 {digits}")', "1:16", "a byte needs two hex digits")
        self.assert_refused(f'bytes.fromhex("0z{digits}")', "1:17", "expected a hex digit, not 'z'")
        self.assert_refused(f'bytes.fromhex("{digits}', "1:15", "this string is never closed")
        self.assert_refused("b'\\xg" + repr(PROGRAM)[2:], "1:3", "expected an escape such as")


class Bare(HexCase):
    def test_bytes(self):
        self.assert_all_read([
            rows(PROGRAM, "02x", 16), rows(PROGRAM, "02X", 1), PROGRAM.hex(), PROGRAM.hex(","),
            "td = " + PROGRAM.hex(" "), elements(PROGRAM, "#04x"), rows(PROGRAM, "x")])

    def test_words(self):
        self.assert_all_read([elements(WORDS, "#010x"), rows(WORDS, "#x", 1)])
        self.assert_reads(elements(WORDS, "d"), remark="read as decimal")

    def test_commented_words(self):
        header = rows(WORDS[:10], "08x", 1, end="  # 12\n")
        body = rows(WORDS[10:], "08x", 5, end="\n\n")
        self.assert_reads(f"# add, 2 x 32\n# 00000000\n\n{header}\n{body}", remark="little-endian")

    def test_either_byte_order(self):
        for width in 2, 4:
            for step in 1, -1:
                groups = [group[::step].hex() for group in chunks(PROGRAM, width)]
                self.assert_reads(rows(groups, "s"),
                                  remark="little-endian" if step < 0 else "order written")

    def test_mistyped_word(self):
        text = rows(WORDS, "08x", 1)
        for number in 1, 2, 80, 157:
            for word in "0000040", "000004220", "0000o422":
                with self.subTest(line=number, word=word):
                    self.assert_refused(edit(text, number, lambda line: word + "\n"), f"{number}:1",
                                        f"expected 8 hex digits, not '{word}'")

    def test_lost_digit(self):
        self.assert_reads(rows(WORDS, "#010x", 1).replace("0x00000422", "0x0000422"),
                          remark="in.txt:3:1: remark: 0x0000422 is shorter than the other values")

    def test_star_needs_offsets(self):
        self.assert_refused(self.dump("od -An -tx1"), "5:1", "without offsets, nothing tells")


class Surroundings(HexCase):
    def forms(self):
        return [self.dump(command) for command in
                ["xxd", "xxd -p", "xxd -i", "hexdump -C", "hexdump", "od", "od -An -v -tx1"]]

    def test_titles_and_prose(self):
        for before, after in [
            ("add\n", "face off\n"), ("dead beef\n\n", "\nbad\n"), ("face\n", ""),
            ("it fails :(\n", ""),
            ("$ cat dumps/*.bin | xxd\n", "$ ls */\n"),
            ("Here's task 1 of 2 (628 bytes, shape [1, 64, 1, 1]):\n\n```text\n", "```\nIs it ok?"),
            ("/* 00 11 22 33\n44 55 66 77 */\n// 88\n# 99\n", "// 00 11\n"),
        ]:
            self.assert_all_read(before + text + after for text in self.forms())

    def test_quoting_and_indentation(self):
        for lead in "> ", "> > ", "    ", "\t":
            self.assert_all_read(re.sub("(?m)^", lead, text) for text in self.forms())

    def test_colours(self):
        self.assert_all_read(re.sub("00", "\033[1;37m00\033[0m", text) for text in self.forms())

    def test_squeezed_spaces(self):
        for command in "xxd", "xxd -e", "hexdump -C":
            self.assert_reads(re.sub(" +", " ", self.dump(command, AWKWARD)), AWKWARD)

    def test_title_shaped_like_a_row(self):
        self.assert_reads("be ad\n" + rows(PROGRAM, "02x"),
                          remark="in.txt:1:1: remark: this line could be a title or hex")

    def test_second_dump(self):
        for command in "xxd", "hexdump -C", "xxd -i", "xxd -p":
            first = self.dump(command)
            self.assert_reads(first + "The other one:\n" + self.dump(command, AWKWARD),
                              remark="another dump starts here; only the one at line 1 is read")

    def test_title_within_a_dump(self):
        self.assert_reads(edit(self.dump("xxd"), 4, lambda line: "\nregisters:\n" + line))

    def test_prose_is_not_hex(self):
        result = self.run_tool("anedump", self.write(
            "in.txt", "We add a face.\n2024 10 15\ndead beef\nf(1, 2) gives [3, 4].\n"), status=2)
        self.assertNotRegex(result.err, r"in\.txt:\d")


class Offsets(HexCase):
    def test_column_stripped(self):
        for command, remark in ("xxd -g4", "order written"), ("xxd -e", "little-endian"):
            self.assert_reads(re.sub("  .*", "", self.dump(command)), remark=remark)

    def test_stale_column(self):
        self.assert_reads(edit(self.dump("xxd"), 2, lambda line: line.replace("j", "k")),
                          remark="in.txt:2:52: remark: this text does not spell the bytes")

    def test_lost_line(self):
        for command, cause in ("xxd", "00000010 to 00000020"), ("od", "0000020 to 0000040"):
            self.assert_refused(edit(self.dump(command), 2, lambda line: ""), "2:1",
                                f"the offset jumps from {cause} with no '*'; 16 bytes are missing")
        self.assert_refused(edit(self.dump("xxd"), 3, lambda line: "...\n"), "4:1",
                            "the offset jumps from 00000020 to 00000030")

    def test_repeated_line(self):
        self.assert_refused(edit(self.dump("xxd"), 3, lambda line: line * 2), "4:1",
                            "the offset goes back from 00000030 to 00000020")

    def test_mistyped_group(self):
        for number in 1, 2, 40:
            self.assert_refused(edit(self.dump("xxd"), number, lambda s: s[:15] + "0g" + s[17:]),
                                f"{number}:16", "expected 4 hex digits, not '0g")

    def test_mangled_row_is_no_title(self):
        self.assert_refused(edit(self.dump("xxd"), 40, lambda s: s.replace(": ", ":")), "40:1",
                            "expected an offset like 00000260")
        self.assert_refused(edit(self.dump("hexdump -C"), 6, lambda line: "...\n"), "6:1",
                            "expected a row of the dump next to the '*'")

    def test_groups_that_spell_each_other(self):
        data = PROGRAM + bytes(12) + b"    33 3"
        self.assert_reads(chexdump(data), data)

    def test_star_at_the_end(self):
        padded = PROGRAM + bytes(12)
        text = chexdump(padded + bytes(160))
        self.assert_reads(text, padded + bytes(32), f"in.txt:{len(text.splitlines())}:11: remark: "
                          "no offset follows this '*' to tell how many rows of zeros")
        text = chexdump(padded + b"\1" * 160)
        self.assert_refused(text, f"{len(text.splitlines())}:11", "no offset follows this '*'")

    def test_star_is_limited(self):
        text = self.dump("hexdump -C", PROGRAM + bytes(12))[:-9] + "*\n10000010\n"
        self.assert_refused(text, f"{len(text.splitlines())}:1", "the '*' before offset 10000010 "
                            "would make the dump larger than 128 MiB")
