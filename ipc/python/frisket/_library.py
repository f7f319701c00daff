"""libfrisket through ctypes, declared as in frisket.h."""

import ctypes as c
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

from frisket import _errors

OK, TIMEOUT, NO_DAEMON, NOT_FOUND, REFUSED, BROKEN, FULL, CLOSED, INTERRUPTED = range(0, -9, -1)

_ERRORS: dict[int, type[_errors.Error]] = {
    TIMEOUT: _errors.Timeout,
    NO_DAEMON: _errors.NoDaemon,
    NOT_FOUND: _errors.NotFound,
    REFUSED: _errors.Refused,
    BROKEN: _errors.Broken,
    FULL: _errors.Full,
    CLOSED: _errors.Closed,
}


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Plane(c.Structure):
    _fields_ = _fields(c.c_size_t, "data stride row_bytes rows")


class Picture(c.Structure):
    _fields_ = [
        ("format", c.c_char * 16),
        *_fields(c.c_uint32, "width height color_matrix color_range planes"),
        ("plane", Plane * 3),
        ("mask", Plane),
    ]


class Buffer(c.Structure):
    _fields_ = [
        ("picture", Picture),
        *_fields(c.c_uint32, "index has_mask"),
        ("tag", c.c_uint64),
        ("timestamp_us", c.c_int64),
        ("sequence", c.c_uint64),
    ]


class MaskOptions(c.Structure):
    _fields_ = _fields(c.c_uint32, "width height is_bytes")


class Memory(c.Structure):
    _fields_ = _fields(c.c_size_t, "data size")


def _locate() -> str:
    """An installed package has its own copy, and one in a checkout uses that checkout's build."""
    package = Path(__file__).resolve().parent
    own = package / "libfrisket.so"
    default = own if own.exists() else package.parent.parent.parent / "build/libfrisket.so"
    return os.environ.get("FRISKET_LIBRARY") or str(default)


try:
    _waiting = c.CDLL(_locate())
except OSError as _cause:
    raise ImportError(
        f"cannot load libfrisket: {_cause}. It needs cJSON (apt install libcjson1); "
        "in a checkout, run make, or name the library in FRISKET_LIBRARY"
    ) from None

# The extension is built beside the library, and links to the copy that has just been loaded.
sys.modules["frisket"].__path__.append(os.path.dirname(_locate()))
if not importlib.util.find_spec("frisket._native"):
    raise ImportError(
        f"_native.abi3.so is not beside {_locate()}; "
        "install Python's headers (apt install python3-dev), and run make again"
    )

# Giving up the interpreter's lock for a call that never waits could cost a busy program 5 ms.
_quick = c.PyDLL(_locate())


def _declare(library: c.CDLL, name: str, *arguments: Any, returns: Any = c.c_int) -> Any:
    function = library[f"frisket_{name}"]
    function.argtypes, function.restype = arguments, returns
    return function


_TEXT, _ANY, _INT = c.c_char_p, c.c_void_p, c.c_int
_OUT, _MEMORY = c.POINTER(_ANY), c.POINTER(Memory)
_BUFFER = c.POINTER(Buffer)

_error = _declare(_quick, "error", returns=_TEXT)
_error_code = _declare(_quick, "error_code")
_error_path = _declare(_quick, "error_path", returns=_TEXT)
_version = _declare(_quick, "version", returns=_TEXT)
connect = _declare(_waiting, "connect", _TEXT, _OUT)
close = _declare(_quick, "close", _ANY, returns=None)
request = _declare(_waiting, "request", _ANY, _TEXT, _TEXT)
reply = _declare(_waiting, "reply", _ANY, _INT, _OUT)
next_event = _declare(_waiting, "next_event", _ANY, _INT, _OUT)
fd = _declare(_quick, "fd", _ANY)
reader_open = _declare(_waiting, "reader_open", _ANY, _TEXT, _INT, _OUT)
reader_close = _declare(_quick, "reader_close", _ANY, returns=None)
reader_fd = _declare(_quick, "reader_fd", _ANY)
feed_open = _declare(_waiting, "feed_open", _ANY, _TEXT, _TEXT, _OUT)
mask_open = _declare(_waiting, "mask_open", _ANY, _TEXT, _TEXT, c.POINTER(MaskOptions), _OUT)
writer_close = _declare(_quick, "writer_close", _ANY, returns=None)
writer_buffer = _declare(_quick, "writer_buffer", _ANY, c.c_uint32, returns=_BUFFER)
writer_acquire = _declare(_waiting, "writer_acquire", _ANY, _INT, c.POINTER(_BUFFER))
writer_commit = _declare(_waiting, "writer_commit", _ANY, _BUFFER)
writer_fd = _declare(_quick, "writer_fd", _ANY)
writer_memory = _declare(_quick, "writer_memory", _ANY, returns=_MEMORY)
memory_release = _declare(_quick, "memory_release", _MEMORY, returns=None)

_free = c.PyDLL(None).free
_free.argtypes, _free.restype = [_ANY], None


def version() -> str:
    return str(_version().decode())


def failure(result: int) -> _errors.Error:
    """The exception for what this thread's last call returned."""
    error = _ERRORS.get(result, _errors.Error)(_error().decode(errors="replace"))
    error.code = _error_code()
    error.path = _error_path().decode(errors="replace")
    return error


def check(result: int) -> None:
    if result != OK:
        raise failure(result)


def to_c(text: str | os.PathLike[str] | None) -> bytes | None:
    encoded = None if text is None else os.fsencode(text)
    if encoded and b"\0" in encoded:
        raise ValueError(f"{text!r} has a null character")
    return encoded


def take_text(pointer: c.c_void_p) -> bytes:
    """Copies and frees a string that the library allocated."""
    text = c.string_at(pointer)
    _free(pointer)
    return text
