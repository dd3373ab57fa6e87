"""Text that a stranger might put in a file, and programs that carry it wherever there is room."""

import json
import re

import programs

MARK = "EVIL"
# Each would act if it got through: on a terminal, in HTML or SVG, in DOT, in C, in assembler text,
# in Markdown and in a format string.
CONTROLS = "\x1b]0;title\x07\x1b[2J\x9b31m\x08\x7f\r\u202e\u2066\u200f\u2028"
MARKUP = ("</script></title></pre><script>alert(1)</script><img src=x onerror=alert(2)>"
          "'\"&amp;<!--]]>\\N\\\"];evil->edge;*/ #error /*??/\n.include \"x\" [a](b)|`%s%n")
TEXT = MARK + CONTROLS + MARKUP
BYTES = TEXT.encode() + b"\xff\x9b\xc0\x9b"  # with a lone C1 byte and an overlong ESC
FILE_NAME = (MARK + CONTROLS + "<img src=x onerror=alert(3)>'\"&\\N\n").replace("/", "")

# What a terminal acts on, or reorders text for.
ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def as_yaml(document):
    """JSON is YAML, and has escapes for what YAML does not allow in a file."""
    return json.dumps(document, indent=1)


def program():
    """In the names of its ports, procedures, segment and symbol, and in its banner."""
    ports = [port._replace(name=port.name + TEXT) for port in programs.ADD_PORTS]
    short = (MARK + "\x1b[2J\u202e<b>").encode()
    extra = [programs.banner(BYTES, BYTES), programs.command(8, BYTES + b"\0"),
             programs.segment(short, 0x40000000, 64, 0, 1, [(short, 0, 64)]),
             programs.command(0x31, short.ljust(16, b"\0") + bytes(16))]
    return programs.hwx({name + TEXT: ([programs.h13_task()], ports) for name in "pq"}, extra=extra)


def plain_program():
    """The same with one procedure, which every command takes."""
    ports = [port._replace(name=port.name + TEXT) for port in programs.ADD_PORTS]
    return programs.hwx({TEXT: ([programs.h13_task()], ports)},
                        extra=[programs.banner(BYTES, BYTES)])
