"""Holds `anefw funcs` against a library's unwind records, which it is not shown."""

import collections
import json
import pathlib
import re

from support import output_of

CROSS = pathlib.Path("/usr/aarch64-linux-gnu/lib")
GLIBC = ("ld-linux-aarch64 libBrokenLocale libanl libc libc_malloc_debug libdl libm libmemusage "
         "libnsl libnss_compat libnss_dns libnss_files libnss_hesiod libpcprofile libpthread "
         "libresolv librt libthread_db libutil").split()

# Numbers of functions: that there are, that were found, that are both, and whose size is right too.
Score = collections.namedtuple("Score", "true found right sized")


def libraries(names):
    paths = (path for name in names for path in sorted(CROSS.glob(f"{name}.so*")))
    return [path for path in paths if not path.is_symlink() and path.read_bytes()[:4] == b"\x7fELF"]


def score_library(anefw, library, scratch):
    sections = output_of("llvm-readelf", "-SW", library)
    text = re.search(r"\] \.text +\S+ +(\S+) (\S+) (\S+)", sections)
    address, offset, size = (int(number, 16) for number in text.groups())
    frames = output_of("llvm-dwarfdump", "--eh-frame", library)
    records = re.findall(r"FDE .*pc=(\w+)\.\.\.(\w+)", frames)
    true = {(int(start, 16), int(end, 16) - int(start, 16)) for start, end in records
            if address <= int(start, 16) < address + size}
    scratch.write_bytes(library.read_bytes()[offset:offset + size])
    listed = json.loads(output_of(anefw, "funcs", scratch, "--base", hex(address), "--json"))
    found = {(f["address"], f["size"]) for f in listed["functions"]}
    starts = dict(true).keys() & dict(found).keys()
    return Score(len(true), len(found), len(starts), len(true & found))


def score(anefw, paths, scratch):
    return Score(*map(sum, zip(*(score_library(anefw, path, scratch) for path in paths))))
