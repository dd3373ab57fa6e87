"""libanekit as ctypes sees it. Every name here is that of anekit.h, less its prefix."""

import ctypes
import functools
import pathlib
from ctypes import (POINTER, Structure, c_char_p, c_double, c_int, c_size_t, c_uint, c_uint32,
                    c_uint64, c_void_p)
from typing import Any

FOLDER = pathlib.Path(__file__).absolute().parent

WHOLE_PROGRAM = c_size_t(-1).value
MAX_RANK = 5
TABLE_SIZE = 43
FORCE = 1
STOPPED = 2
IN, OUT, RAW_IN, RAW_OUT = range(4)
FORMS = {"listing": 0, "json": 1, "asm": 2, "summary": 3, "check": 4, "cost": 5, "html": 6,
         "dot": 7, "layers": 8}
CONTAINERS = {None: 0, "hwx": 1, "ane": 2, "td": 3}

ShouldStop = ctypes.CFUNCTYPE(c_int)


def members(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Procedure(Structure):
    _fields_ = [("next", c_void_p), ("name", c_char_p), *members(c_size_t, "first_task task_count")]


class Port(Structure):
    _fields_ = [("next", c_void_p), *members(c_char_p, "name role dtype"),
                *members(c_int, "slot is_inferred"), ("size", c_uint64), ("rank", c_size_t),
                *members(c_uint64 * MAX_RANK, "shape strides"), ("offset", c_uint64),
                ("interleave", c_uint)]


class Field(Structure):
    _fields_ = [("next", c_void_p), ("name", c_char_p), ("address", c_uint32),
                *members(c_uint, "lsb width"), ("value", c_double), ("text", c_char_p),
                ("is_written", c_int), *members(c_char_p, "type doc confidence"),
                ("choices", POINTER(c_char_p)), ("choice_count", c_size_t)]


class Write(Structure):
    _fields_ = [("next", c_void_p), *members(c_uint32, "address value"), ("slot", c_int),
                ("name", c_char_p)]


class Array(Structure):
    _fields_ = [("next", c_void_p), *members(c_char_p, "name dtype"), ("rank", c_size_t),
                ("shape", c_uint64 * MAX_RANK), ("data", c_void_p), ("size", c_size_t)]


class Tensor(Structure):
    _fields_ = [*members(c_char_p, "name dtype"), ("rank", c_size_t),
                ("shape", POINTER(c_uint64)), ("data", c_void_p)]


class Verdict(Structure):
    _fields_ = [("is_understood", c_int), *members(c_char_p, "operation obstacles")]


class Cost(Structure):
    _fields_ = [*members(c_uint64, "macs operations source_bytes kernel_bytes result_bytes cores "
                                   "l2_used kernel_memory_used"),
                *members(c_double, "compute_us memory_us time_us"),
                *members(c_char_p, "bound chip"), ("is_doubtful", c_int)]


class Finding(Structure):
    _fields_ = [("next", c_void_p), ("is_error", c_int), ("task", c_size_t),
                *members(c_char_p, "rule reason field evidence")]


class Change(Structure):
    _fields_ = [("next", c_void_p), *members(c_char_p, "kind name"),
                *members(c_size_t, "old_task new_task"),
                *members(c_char_p, "old_value new_value effect")]


class Option(Structure):
    _fields_ = [("next", c_void_p), *members(c_char_p, "name word"), ("count", c_size_t),
                ("numbers", c_uint64 * MAX_RANK), ("real", c_double)]


class Layer(Structure):
    _fields_ = [("next", c_void_p), *members(c_char_p, "kind outline"),
                *members(c_void_p, "operands result arrays options"), ("function", c_char_p),
                ("parameters", c_double * 2), ("table", c_void_p), ("table_scale", c_double),
                ("tasks", POINTER(c_size_t)), ("task_count", c_size_t), ("obstacle", c_char_p)]


class Network(Structure):
    _fields_ = members(c_void_p, "layers inputs outputs")


class Buffer(Structure):
    _fields_ = [("port", c_char_p), ("transfer", c_int), ("data", c_void_p), ("size", c_size_t)]


class RunRequest(Structure):
    _fields_ = [("procedure", c_char_p), ("buffers", POINTER(Buffer)), ("buffer_count", c_size_t),
                ("tensors", POINTER(Tensor)), ("tensor_count", c_size_t), ("repeat", c_uint64),
                ("flags", c_uint), ("should_stop", ShouldStop)]


# Each function's result, and then its arguments.
TYPES = {"v": None, "i": c_int, "z": c_size_t, "d": c_double, "s": c_char_p, "p": c_void_p}
PROTOTYPES = {
    "version": "s", "new": "p", "share": "pp", "free": "vp", "use_database": "ipsp",
    "messages": "sp", "generation_name": "spz", "registers": "ipssp", "lookup": "spsssi",
    "read_data": "ppsp", "write_data": "ipspz",
    "open": "ppspzsz", "read_stream": "pppzsz", "assemble_with": "ppssspz", "copy_to": "ppps",
    "program_free": "vp", "generation": "sp", "container_name": "sp", "task_count": "zp",
    "procedures": "ipp", "ports": "ipsp",
    "get": "ipzsp", "get_text": "spzs", "fields": "ipzsp", "writes": "ipzp", "set": "ipzss",
    "patch": "ipss",
    "weights": "ipzp", "set_tensor": "ipzp", "raw_weights": "ppp", "set_raw_weights": "ippz",
    "summary": "spz", "verdict": "ppz", "cost": "ppzs", "text": "spi", "check_for": "ipsp",
    "layers": "pps", "table_values": "ippz",
    "diff": "ippssp", "diff_text": "sppssi",
    "device_open": "ppss", "device_close": "vp", "device_recover": "ip", "device_time": "dp",
    "run_with": "ippp", "bytes": "ppip", "write_file": "ipis", "write_for": "ipss",
    "write_sections": "ipss",
}

try:
    # A CDLL lets go of the GIL during each call.
    LIBRARY = ctypes.CDLL(str(FOLDER / "libanekit.so"))
except OSError as error:
    raise ImportError(f"anekit cannot load its library: {error}") from None


@functools.cache
def function(name: str) -> Any:
    result, *arguments = (TYPES[letter] for letter in PROTOTYPES[name])
    entry = LIBRARY[f"anekit_{name}"]
    entry.restype, entry.argtypes = result, arguments  # type: ignore[assignment]
    return entry
