"""Checks the layout that docs/reference/architecture.md describes. `make lint-layout` runs it.

- A folder includes only folders that come before it in ORDER.
- A header is private if its name ends in private.h, or its opening comment says "Private to". Only
  files in its own folder, or below that, include it.
- No two structs, unions or enums have the same tag.
"""

import collections
import pathlib
import re
import sys

ORDER = [f"lib/{name}" for name in """base regdb program hexdump container model lower sim text
    edit loader diff fit trace device emulator run experiment report api""".split()]
ORDER += ["disasm", "tools"]

# Programs for development. They may include anything that is not private.
OTHERS = ["bench", "examples", "fuzz"]

INCLUDE = re.compile(r'^#include "(.+)"', re.M)
TAG = re.compile(r"^[ \t]*(?:(?:static|const|typedef) )*(?:struct|union|enum) (\w+) \{", re.M)


def layer(path):
    return "/".join(path.parts[:2 if path.parts[0] == "lib" else 1])


def place(path, match):
    line = match.string.count("\n", 0, match.start()) + 1
    return f"{path}:{line}"


def is_private(path, text):
    return path.name.endswith("private.h") or "Private to" in text.partition("*/")[0]


def include_faults(sources):
    for path, text in sources.items():
        own = layer(path)
        if own not in ORDER + OTHERS:
            yield f"{path}: {own} has no place in ORDER, in scripts/layout.py"
            continue
        for match in INCLUDE.finditer(text):
            found = [header for folder in (path.parent, ".", "lib", "tools")
                     if (header := pathlib.Path(folder, match[1])) in sources]
            if not found:
                continue
            header = found[0]
            if own in ORDER and layer(header) not in ORDER[:ORDER.index(own) + 1]:
                yield f"{place(path, match)}: {own} includes {header}, which comes after it"
            elif is_private(header, sources[header]) and header.parent not in path.parents:
                yield f"{place(path, match)}: {header} is private to {header.parent}"


def tag_faults(sources):
    places = collections.defaultdict(list)
    for path, text in sources.items():
        for match in TAG.finditer(text):
            places[match[1]].append(place(path, match))
    for tag, (first, *others) in places.items():
        for other in others:
            yield f"{other}: the tag '{tag}' is also defined at {first}"


def main():
    sources = {path: path.read_text() for folder in ["lib", "disasm", "tools", *OTHERS]
               for path in sorted(pathlib.Path(folder).rglob("*.[ch]"))}
    faults = [*include_faults(sources), *tag_faults(sources)]
    return "\n".join(faults) or 0


if __name__ == "__main__":
    sys.exit(main())
