"""Writes the parts of docs/reference/ that come from the code: `reference.py BIN FOLDER`.

options.md and lists.md are made whole. limits.md is written by hand, and gets its figures here.
"""

import json
import os
import pathlib
import re
import subprocess
import sys
from collections.abc import Iterable

ROOT = pathlib.Path(__file__).resolve().parent.parent
NOTICE = "<!-- Written by `make reference` from the code. Edit that, and not this. -->\n"

# | What | 4 GiB | `MAX_FILE_GIB` in lib/base/file.c |
LIMIT = re.compile(r"\| [\d,^]+(?P<unit> [KMG]iB)?(?P<rest>[^|]*\| `(?P<formula>[^`]+)` in "
                   r"(?P<path>\S+) \|)$", re.M)
UNIT_BITS = {" KiB": 10, " MiB": 20, " GiB": 30}


def output_of(command: pathlib.Path, *arguments: str) -> str:
    environment = {**os.environ, "ANE_REGDB": "", "COLUMNS": "80"}
    return subprocess.check_output([command, *arguments], text=True, env=environment)


def table(headings: str, rows: Iterable[Iterable[object]]) -> str:
    def cell(value: object) -> str:
        if isinstance(value, list):
            return ", ".join(value)
        return "" if value is None else str(value)

    lines = [headings, " | ".join("---" for _ in headings.split("|")),
             *(" | ".join(map(cell, row)) for row in rows)]
    return "".join(f"| {line} |\n" for line in lines)


def constant(path: str, name: str) -> str:
    """The value of an enumerator, of a macro or of a Python constant, as a Python expression."""
    pattern = rf"^(?:\t?{name} =|#define {name})\s+([\w <*]+)"
    if not (found := re.search(pattern, (ROOT / path).read_text("utf-8"), re.M)):
        sys.exit(f"docs/reference/limits.md names {name}, which {path} does not define")
    return "(" + re.sub(r"0x1p(\d+)", r"2 ** \1", found[1]) + ")"


def limit_row(row: re.Match[str]) -> str:
    formula, unit = row["formula"], row["unit"] or ""
    value = eval(re.sub(r"[A-Z]\w+", lambda name: constant(row["path"], name[0]), formula), {})
    if unit and not formula.endswith(unit.strip().upper()):
        value /= 1 << UNIT_BITS[unit]
    is_large_power = value >= 1 << 21 and value == 1 << (int(value).bit_length() - 1)
    figure = f"2^{int(value).bit_length() - 1}" if is_large_power else f"{value:,.15g}"
    return f"| {figure}{unit}{row['rest']}"


def limits(page: str) -> str:
    """Each row that ends with a constant gets that constant's value as its figure."""
    for line in page.splitlines():
        if re.search(r"` in \S+ \|$", line) and not LIMIT.search(line):
            sys.exit(f"docs/reference/limits.md: this row has no figure to fill in: {line}")
    return LIMIT.sub(limit_row, page)


def options(bin_folder: pathlib.Path) -> str:
    def section(heading: str, text: str) -> str:
        return f"\n{heading}\n\n```text\n{text}```\n"

    page = ("# Options\n\nThis is what each command prints for `--help`, and what the shell prints "
            "for `help`.\n[Another page](commands.md) has the conventions that they share.\n")
    for name in sorted(["aneonnx", *(path.stem for path in ROOT.glob("tools/*.c"))]):
        # Before Python 3.13, argparse repeats an option's argument after its short form.
        text = re.sub(r"^  (-\w) (\w+), (--\w+ \2) ",
                      lambda m: f"  {m[1]}, {m[3]}".ljust(len(m[0])),
                      output_of(bin_folder / name, "--help"), flags=re.M)
        page += section(f"## {name}", text)
    shell = bin_folder / "ane-shell"
    overview = output_of(shell, "-c", "help")
    page += section("## The shell's commands", overview)
    for name in re.findall(r"^  (\w+(?: \w+)?)  ", overview, re.M):
        page += section(f"### {name}", output_of(shell, "-c", f"help {name}"))
    return page


def functions() -> Iterable[tuple[str, str, str]]:
    source = "".join((ROOT / f"lib/model/function.{kind}").read_text("utf-8") for kind in "hc")
    entries = source.partition("functions[] = {")[2].partition("};")[0]
    for name, text in re.findall(r"^#define (\w+) (.*)", source, re.M)[::-1]:
        entries = re.sub(rf"\b{name}\b", text, entries)
    for word, plain in ("0x1p-14", "2^-14"), ("1 / 2^-14", "2^14"), ("M_PI", "π"), (".0", ""):
        entries = entries.replace(word, plain)
    for name, low, high, rest in sorted(re.findall(r'{ "(\w+)", \w+, (.+?), (.+?),(.*?)}', entries,
                                                   re.S)):
        yield (f"`{name}(...)`" if ".family" in rest else f"`{name}`", f"{low} to {high}",
               "relative" if ".relative = true" in rest else "absolute")


def fuzz_targets() -> Iterable[tuple[str, str]]:
    for path in sorted(ROOT.glob("fuzz/targets/*.c")):
        comment = " ".join(path.read_text("utf-8").replace("\n *", "").split())
        yield f"`{path.stem}`", re.split(r"\.[ /]", comment)[0].removeprefix("/* ")


def lists(bin_folder: pathlib.Path) -> str:
    known = json.loads(output_of(bin_folder / "anereg", "list", "--json"))
    keys = "name chips targets subtype descriptor_version framing doc".split()
    return "\n".join([
        "# Lists\n",
        "## Generations\n\n`--gen` takes the name of a generation or of a chip. The subtype is "
        "that in the header of an `.hwx`.\n",
        table("Generation | Chips | Targets | Subtype | Descriptor version | Tasks | Notes",
              ([generation[key] for key in keys] for generation in known["generations"])),
        "## SoCs\n\n`--soc` and `--device sim:SOC` take these names. [The register reference]"
        "(registers/mmio.md) has\ntheir addresses.\n",
        table("SoC | Family | Chips | Engines",
              ((soc["name"], soc["chip"], soc["doc"], [engine["node"] for engine in soc["engines"]])
               for soc in known["socs"])),
        "## Functions\n\nA [layer](layers.md#functions) can apply each of these, and `anedump` "
        "[recognises](meaning.md#activation-tables)\nits table. The table's error is measured over "
        "the inputs given here.\n",
        table("Function | Inputs | Error", functions()),
        "## Fuzz targets\n\n[`make fuzz`](limits.md#fuzzing) runs these.\n",
        table("Target | What it reads", fuzz_targets()),
    ])


def main(bin_folder: pathlib.Path, folder: pathlib.Path) -> None:
    pages = {"options.md": NOTICE + options(bin_folder), "lists.md": NOTICE + lists(bin_folder),
             "limits.md": limits((folder / "limits.md").read_text("utf-8"))}
    for name, text in pages.items():
        (folder / name).write_text(text, "utf-8")


if __name__ == "__main__":
    main(*map(pathlib.Path, sys.argv[1:]))
