"""Checks what callers give, and turns it into what C takes; and the reverse for results."""

import ctypes
import math
import numbers
import operator
import os
import re
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _library
from .errors import Error

T = TypeVar("T")
Path = str | os.PathLike[str]
Bytes = bytes | bytearray | memoryview
Value = int | float | str

BYTES = (bytes, bytearray, memoryview)
WHOLE = re.compile(r"0|-?[1-9]\d*|0x[\da-fA-F]+")
REAL = re.compile(r"-?\d+(\.\d*)?(e[-+]?\d+)?")
DTYPES = {name.replace("float", "fp"): np.dtype(name) for name in
          "float16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64".split()}
DTYPE_NAMES = {dtype: name.encode() for name, dtype in DTYPES.items()}


def instance(value: object, kind: type[T], what: str) -> T:
    if not isinstance(value, kind):
        raise Error(f"{what} must be a {kind.__name__}, not {type(value).__name__}")
    return value


def choice(value: object, choices: Mapping[Any, T], what: str) -> T:
    if not isinstance(value, str | None) or value not in choices:
        raise Error(f"{what} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices[value]


def whole(value: Any, what: str, least: int = 0) -> int:
    """ctypes would cut a number that is too large down to size."""
    if not isinstance(value, numbers.Integral) or not least <= operator.index(value) < 1 << 32:
        raise Error(f"{what} must be a whole number from {least} to {(1 << 32) - 1}")
    return operator.index(value)


def flag(value: object, what: str) -> bool:
    if not isinstance(value, (int, np.bool_)):
        raise Error(f"{what} must be True or False, not {type(value).__name__}")
    return bool(value)


def string(value: object, what: str) -> bytes:
    text = instance(value, str, what)
    if "\0" in text:
        raise Error(f"{what} has a NUL character, at index {text.index(chr(0))}")
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeError as error:
        raise Error(f"{what} is not Unicode: {error}") from None


def optional(value: object, what: str) -> bytes | None:
    return None if value is None else string(value, what)


def spelled(value: object, what: str) -> bytes:
    """A name or a number, as it would be typed."""
    if isinstance(value, (numbers.Integral, np.bool_)):
        if int(value).bit_length() > 64:
            raise Error(f"{what} has more than 64 bits")
        return b"%d" % int(value)
    if isinstance(value, (float, np.floating)):
        return repr(float(value)).encode()
    if not isinstance(value, str):
        raise Error(f"{what} must be a str or a number, not {type(value).__name__}")
    return string(value, what)


def procedure(value: object) -> bytes | None:
    return None if value is None else spelled(value, "procedure")


def path(value: Any) -> bytes:
    try:
        name = os.fsencode(value)
    except (TypeError, UnicodeError) as error:
        raise Error(f"this is not a path: {error}") from None
    if b"\0" in name:
        raise Error(f"the path {value!r} has a NUL character")
    return name


def raw(value: Any, what: str) -> NDArray[np.uint8]:
    """A view, which keeps the bytes' owner from resizing them. `what` says what is wanted."""
    try:
        view = memoryview(value)
        return np.frombuffer(view if view.c_contiguous else view.tobytes(), np.uint8)
    except TypeError:
        raise Error(f"{what}, not {type(value).__name__}") from None
    except ValueError as error:
        raise Error(f"{what}: {error}") from None


def dense(value: Any, what: str) -> NDArray[Any]:
    """It is the caller's own array, unless its type or its layout needs a copy."""
    try:
        array = np.asarray(value)
        if array.dtype.kind not in "biuf":
            raise TypeError(f"the elements must be real numbers, not {array.dtype}")
        native = array.dtype.newbyteorder("=")
        return array.astype(native if native in DTYPE_NAMES else DTYPES["fp64"], order="C",
                            copy=not array.flags.aligned)
    except (TypeError, ValueError, RuntimeError, MemoryError) as error:
        raise Error(f"{what}: {error}") from None


def tensors(named: list[tuple[bytes | None, Any]]) -> Any:
    """An array of struct anekit_tensor, which keeps the data alive."""
    arrays = [dense(value, (name or b"the array").decode(errors="replace"))
              for name, value in named]
    result: Any = (_library.Tensor * len(named))(*[
        _library.Tensor(name, DTYPE_NAMES[a.dtype], a.ndim, (ctypes.c_uint64 * a.ndim)(*a.shape),
                        a.ctypes.data) for (name, _), a in zip(named, arrays)])
    result.arrays = arrays
    return result


def name_of(text: bytes) -> str:
    """A name from a file need not be UTF-8, and must still find its port."""
    return text.decode(errors="surrogateescape")


def text_of(text: bytes | None) -> str | None:
    return None if text is None else text.decode(errors="replace")


def value_of(written: bytes, number: float | None = None) -> Value:
    """A number where the text is one. The hex of an infinite float stays text, as a name does."""
    text = name_of(written)
    if WHOLE.fullmatch(text):
        return int(text, 0) if number is None or math.isfinite(number) else text
    return float(text) if REAL.fullmatch(text) else text


def array_at(address: int, dtype: np.dtype[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    array = np.empty(shape, dtype)
    ctypes.memmove(array.ctypes.data, address, array.nbytes)
    return array


def array_of(entry: _library.Array) -> NDArray[Any]:
    return array_at(entry.data, DTYPES[entry.dtype.decode()], tuple(entry.shape[:entry.rank]))
