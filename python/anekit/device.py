"""Runs, on the simulator or on a device."""

import ctypes
import signal
import threading
import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _convert, _library
from ._calls import call, create, peek
from ._convert import Bytes, Path
from .database import Database, chosen
from .errors import Error
from .records import Port

if TYPE_CHECKING:
    from .program import Program

Input = ArrayLike | Bytes
Inputs = Mapping[Any, Input] | Input | None
Outputs = str | int | Port | list[Any] | tuple[Any, ...] | None

# This has no Python frame of its own, in which Ctrl-C would raise its exception and be lost.
_CTRL_C_WAS_PRESSED = _library.ShouldStop(ctypes.pythonapi.PyOS_InterruptOccurred)


class Device:
    """An open device. `spec` is as for anerun --device, and naming one is consent to run on it.

    Closing it puts back what opening it and running on it have changed.
    """

    def __init__(self, spec: str, *, log: Path | None = None,
                 database: Database | None = None) -> None:
        self.spec, self.database = spec, chosen(database)
        self._handle = create("device", self.database._handle, "device_open",
                              _convert.string(spec, "the device"),
                              None if log is None else _convert.path(log))
        # Unlike memory, hardware must also be put back when Python exits.
        weakref.finalize(self, self._handle.close)

    @property
    def time_us(self) -> float:
        """What the last run took, or the fastest of its repeats; NaN if the device does not say."""
        time: float = peek("device_time", self._handle)
        return time

    def recover(self) -> None:
        """Makes the engine usable after a run that hung or faulted."""
        call("device_recover", self._handle)

    def close(self) -> None:
        self._handle.close()

    def __enter__(self) -> "Device":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise Error("a device cannot be copied or pickled; pass its name instead")

    def __repr__(self) -> str:
        return f"<Device {self.spec!r}{', closed' if self._handle.is_closed else ''}>"


def _key(key: object) -> bytes:
    return _convert.spelled(key.name if isinstance(key, Port) else key, "a port")


def _named(inputs: Inputs) -> list[tuple[bytes | None, Any]]:
    if not isinstance(inputs, Mapping):
        return [] if inputs is None else [(None, inputs)]
    return [(_key(key), value) for key, value in inputs.items()]


def _buffer(name: bytes | None, transfer: int, array: NDArray[Any]) -> _library.Buffer:
    return _library.Buffer(name, transfer, array.ctypes.data, array.nbytes)


def _new_output(port: Port, is_raw: bool) -> NDArray[Any]:
    try:
        return np.empty(port.size, np.uint8) if is_raw else np.empty(port.shape, port.dtype)
    except (MemoryError, ValueError) as error:
        raise Error(f"output {port.name!r}: {error}") from None


def _wanted(ports: list[Port], keys: Outputs) -> list[Port]:
    if keys is None:
        return [port for port in ports if port.role == "output"]
    known = {_key(key): port for port in ports for key in (port.slot, port.name)}
    try:
        return [known[_key(key)]
                for key in (keys if isinstance(keys, (list, tuple)) else [keys])]
    except KeyError as error:
        raise Error(f"there is no port {_convert.text_of(error.args[0])!r}; it has "
                    f"{', '.join(repr(port.name) for port in ports)}") from None


def run(program: "Program", inputs: Inputs, device: Device | None, keys: Outputs,
        procedure: str | int | None, repeat: int, force: bool,
        raw: bool) -> dict[str, NDArray[Any]]:
    named = _named(inputs)
    tensors = _convert.tensors([pair for pair in named if not isinstance(pair[1], _convert.BYTES)])
    raw_inputs = [(name, _convert.raw(value, "a raw input must be bytes"))
                  for name, value in named if isinstance(value, _convert.BYTES)]
    buffers = [_buffer(name, _library.RAW_IN, array) for name, array in raw_inputs]
    outputs = {}
    for port in {p.name: p for p in _wanted(program.ports(procedure), keys)}.values():
        is_raw = _convert.flag(raw, "raw") or port.dtype is None
        outputs[port.name] = array = _new_output(port, is_raw)
        buffers.append(_buffer(_key(port), _library.RAW_OUT if is_raw else _library.OUT, array))

    request = _library.RunRequest(
        _convert.procedure(procedure), (_library.Buffer * len(buffers))(*buffers),
        len(buffers), tensors, len(tensors), _convert.whole(repeat, "repeat", 1),
        _library.FORCE if _convert.flag(force, "force") else 0)
    if (threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler):
        request.should_stop = _CTRL_C_WAS_PRESSED

    def raise_if_stopped(status: int) -> None:
        if status == _library.STOPPED:
            raise KeyboardInterrupt

    call("run_with", program._handle, device and device._handle, ctypes.byref(request),
         read=raise_if_stopped)
    return outputs
