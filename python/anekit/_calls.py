"""Calls into the library, safely whatever threads, signals, forks and the collector do.

The library wants a kit to be used by one thread at a time, so each program and each device has a
kit of its own, and a lock that is held from a call until its result has been copied.
"""

import contextlib
import ctypes
import functools
import os
import sys
import threading
import time
import warnings
import weakref
from collections.abc import Callable
from types import FrameType
from typing import Any, NoReturn, TypeVar

from ._library import FOLDER, function
from .errors import Error, Remark

T = TypeVar("T")

# A child of fork() has no other threads, so a lock that one of them held would stay locked. A fork
# therefore closes the gate, and waits until no other thread is inside.
_gate = threading.RLock()
_inside: set[int] = set()


def _before_fork() -> None:
    _gate.acquire()
    while _inside - {threading.get_ident()}:
        time.sleep(0.001)


def _holding(handles: list["Handle"], work: Callable[[], T]) -> T:
    """The flags are set inside `try`, so that Ctrl-C cannot leave one set."""
    me = threading.get_ident()
    if me not in _inside:
        try:
            with _gate:
                _inside.add(me)
            if _abandoned:
                _release_abandoned()
            return _holding(handles, work)
        finally:
            _inside.discard(me)
    if not handles:
        return work()
    handle = handles[0]
    with handle.lock:
        if handle.is_busy:
            raise Error(f"the {handle.noun} is in use by a call that this one has interrupted")
        try:
            handle.is_busy = True
            return _holding(handles[1:], work)
        finally:
            handle.is_busy = False


# Python code that runs while an object dies would swallow a Ctrl-C. So the death of a handle only
# puts its weak reference on a list, and the next call frees what it owned. The key is the
# reference's id, since one whose handle died before it was entered here has no hash.
_releases: dict[int, tuple[weakref.ref["Handle"], Callable[[], None]]] = {}
_abandoned: list[weakref.ref["Handle"]] = []


def _release(reference: weakref.ref["Handle"]) -> None:
    if entry := _releases.pop(id(reference), None):
        entry[1]()


def _release_abandoned() -> None:
    with contextlib.suppress(IndexError):
        while True:
            _release(_abandoned.pop())


class Handle:
    """Owns a kit, a program or a device. `kit` has its messages, and lasts as long as it does."""

    RELEASES = {"database": "free", "program": "program_free", "device": "device_close"}

    def __init__(self, noun: str, pointer: int, kit: int | None = None) -> None:
        self.noun, self.pointer, self.kit = noun, pointer, kit or pointer
        self.lock, self.is_busy = threading.RLock(), False
        self.reference = weakref.ref(self, _abandoned.append)
        release = functools.partial(function(self.RELEASES[noun]), pointer)
        _releases[id(self.reference)] = self.reference, release

    @property
    def is_closed(self) -> bool:
        return id(self.reference) not in _releases or self.reference() is None

    def checked_pointer(self) -> int:
        if self.is_closed:
            raise Error(f"the {self.noun} is closed")
        return self.pointer

    def close(self) -> None:
        _holding([self], lambda: _release(self.reference))

    def __reduce__(self) -> NoReturn:
        raise Error(f"an open {self.noun} cannot be copied or pickled")


def _after_fork_in_child() -> None:
    """It has copies of the programs, but the hardware stays its parent's."""
    for reference, _ in list(_releases.values()):
        if (handle := reference()) and handle.noun == "device":
            del _releases[id(reference)]
    _gate.release()


os.register_at_fork(before=_before_fork, after_in_parent=_gate.release,
                    after_in_child=_after_fork_in_child)


def warn(remarks: str) -> None:
    """The warning names the caller's line, which is the first outside the package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(f"{FOLDER}{os.sep}"):
        frame, level = frame.f_back, level + 1
    warnings.warn(remarks, Remark, level)


def call(name: str, *arguments: Any, read: Callable[[Any], Any] | None = None) -> Any:
    """Calls anekit_NAME, whose first argument is a handle. `read` copies what it returns."""
    entry = function(name)

    def work() -> tuple[Any, str]:
        result = entry(*[a.checked_pointer() if isinstance(a, Handle) else a for a in arguments])
        messages = function("messages")(arguments[0].kit).decode(errors="replace").rstrip()
        if result is None or result == -1:
            return Error, messages
        return read(result) if read else result, messages

    # Locks are always taken in one order, so two threads never wait for each other.
    result, messages = _holding(sorted({a for a in arguments if isinstance(a, Handle)}, key=id),
                                work)
    if result is Error:
        raise Error(messages)
    if messages:
        warn(messages)
    return result


def peek(name: str, handle: Handle, *arguments: Any) -> Any:
    """For the functions that cannot fail, and leave the messages as they were."""
    def work() -> Any:
        return function(name)(handle.checked_pointer(), *arguments)

    return _holding([handle], work)


def create(noun: str, database: Handle, name: str, *arguments: Any) -> Handle:
    """Makes a program or a device, with a new kit for anekit_NAME's first argument."""
    kit = call("share", database, read=lambda pointer: Handle("database", pointer))
    handle: Handle = call(name, kit, *arguments,
                          read=lambda pointer: Handle(noun, pointer, kit.pointer))
    return handle


def walk(structure: type[ctypes.Structure], address: int | None) -> list[Any]:
    entries = []
    while address:
        entries.append(structure.from_address(address))
        address = entries[-1].next
    return entries


def call_for_list(name: str, *arguments: Any, of: type[ctypes.Structure],
                  read: Callable[[Any], T]) -> list[T]:
    first = ctypes.c_void_p()
    entries: list[T] = call(name, *arguments, ctypes.byref(first),
                            read=lambda _: [read(entry) for entry in walk(of, first.value)])
    return entries


def call_for_bytes(name: str, *arguments: Any) -> bytes:
    size = ctypes.c_size_t()
    data: bytes = call(name, *arguments, ctypes.byref(size),
                       read=lambda at: (ctypes.c_char * size.value).from_address(at).raw)
    return data


def call_for_text(name: str, *arguments: Any) -> str:
    text: bytes = call(name, *arguments)
    return text.decode(errors="replace")
