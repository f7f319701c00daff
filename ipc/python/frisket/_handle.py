"""Owning libfrisket's objects, and waiting on them."""

import ctypes as c
import math
import os
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from frisket import _library as lib

# A signal that goes to another thread does not end a wait, so waits are made in slices.
SLICE_MS = 200

T = TypeVar("T", bound="Closeable")


def first_slice_ms(seconds: float | None) -> int:
    if seconds is None or seconds * 1000 > SLICE_MS:
        return SLICE_MS
    return max(math.ceil(seconds * 1000), 0)


class _Pointer:
    """Frees the object with its last reference, and so never under a call that is using it."""

    def __init__(self, destroy: Callable[[c.c_void_p], None]) -> None:
        self._as_parameter_ = c.c_void_p()
        self._destroy = destroy
        self._pid = os.getpid()

    def __del__(self, getpid: Callable[[], int] = os.getpid) -> None:
        # A forked child shares the descriptors, and would undo its parent's registrations.
        if getpid() == self._pid:
            self._destroy(self._as_parameter_)


class Handle:
    """One of the library's objects. Threads take turns with it, and any may close it."""

    def __init__(self, noun: str, destroy: Any, open: Any, *arguments: Any) -> None:
        self.noun = noun
        self.lock = threading.RLock()
        self._pointer: _Pointer | None = _Pointer(destroy)  # _native reads it too
        while (result := open(*arguments, self._pointer._as_parameter_)) == lib.INTERRUPTED:
            pass  # the signal's handler has just run, and raised nothing
        lib.check(result)

    def pointer(self) -> _Pointer:
        """For use as an argument. A variable would keep the object open past close()."""
        if (pointer := self._pointer) is None:
            raise ValueError(f"the {self.noun} is closed")
        return pointer

    def close(self) -> None:
        self._pointer = None

    def wait(
        self, function: Any, timeout: float | None, out: Any, outlasts: int = lib.TIMEOUT
    ) -> None:
        """Calls function(object, milliseconds, out) until it succeeds or the time is up.

        `outlasts` is one more result that ends no wait.
        """
        left = math.inf if timeout is None else timeout
        deadline = time.monotonic() + left
        while True:
            with self.lock:
                result = function(self.pointer(), first_slice_ms(left), out)
            if result == lib.OK:
                return
            left = deadline - time.monotonic()
            if result != lib.INTERRUPTED and (left <= 0 or result not in (lib.TIMEOUT, outlasts)):
                raise lib.failure(result)


class Closeable:
    """A context manager over a handle. Losing the last reference closes it too."""

    _handle: Handle

    def close(self) -> None:
        self._handle.close()

    def __enter__(self: T) -> T:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
