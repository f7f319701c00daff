"""Reading frames. What runs for every frame is in the base classes, in C."""

import ctypes as c
import json
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from frisket import _library as lib
from frisket import _native
from frisket._arrays import Array, SharedPictures
from frisket._errors import Broken
from frisket._handle import Closeable, Handle, first_slice_ms

MODES = ("latest", "next", "snapshot")
Mode = Literal["latest", "next", "snapshot"]


class Frame(_native.Frame):
    """A frame in shared memory, held until it is released.

    Its arrays stay safe to read for ever, but once it is released they come to show other frames.
    """

    __slots__ = ("_results",)

    _results: dict[str, Any]

    @property
    def _picture(self) -> lib.Picture:
        return lib.Picture.from_buffer_copy(self._picture_bytes)

    def _map_ring(self, memory: int) -> SharedPictures:
        """The reader calls this on the first frame of each ring."""
        return SharedPictures(c.cast(memory, c.POINTER(lib.Memory)), self._picture, True)

    def _make_viewer(self) -> Callable[[], Array]:
        """`array` calls this once a slot, since a view costs far less than a new array."""
        return self._pictures.array(self._picture).view

    @property
    def planes(self) -> tuple[Array, ...]:
        """Each plane of the format, read-only and not copied."""
        return self._pictures.planes(self._picture)

    @property
    def mask_bits(self) -> NDArray[np.uint8]:
        """The mask as it is stored: eight pixels a byte, least significant bit first."""
        return self._pictures.mask_rows(self._picture)

    @property
    def mask(self) -> NDArray[np.bool_]:
        """A new (height, width) array, True inside the mask."""
        bits = np.unpackbits(self.mask_bits, axis=1, count=self.width, bitorder="little")
        return bits.view(np.bool_)

    @property
    def results(self) -> dict[str, Any]:
        """What the pipeline's steps and ops found, by their names."""
        if not hasattr(self, "_results"):
            text = self._results_text
            self.check()
            self._results = json.loads(text)
        return self._results

    @property
    def color_matrix(self) -> Literal["bt601", "bt709"]:
        return "bt709" if self._picture.color_matrix else "bt601"

    @property
    def color_range(self) -> Literal["limited", "full"]:
        return "full" if self._picture.color_range else "limited"

    @property
    def clock(self) -> Literal["monotonic", "source"]:
        return "source" if self._clock else "monotonic"

    def __enter__(self) -> "Frame":
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        try:
            self.release()
        except Broken:
            if kind is None:
                raise

    def __reduce__(self) -> Any:
        raise TypeError("a frame cannot be copied or pickled; use frame.array.copy()")

    def __repr__(self) -> str:
        return f"<frisket.Frame {self.sequence}: {self.width}x{self.height} {self.format}>"


class Reader(_native.Reader, Closeable):
    """A pipeline's frames, through changes of size and restarts. Daemon.frames() makes one.

    Iterating releases each frame as the next is asked for, and raises Broken if its hold was
    broken. After any exception, iterating again goes on.
    """

    def __init__(self, daemon: Handle, pipeline: str, mode: Mode, timeout: float | None) -> None:
        if mode not in MODES:
            raise ValueError(f"unknown mode {mode!r}; allowed: {', '.join(MODES)}")
        arguments = lib.to_c(pipeline), MODES.index(mode)
        handle = Handle("reader", lib.reader_close, lib.reader_open, daemon.pointer(), *arguments)
        address = handle.pointer()._as_parameter_.value
        super().__init__(handle, address, Frame, timeout, first_slice_ms(timeout))
        self._handle = handle

    def acquire(self, timeout: float | None = None) -> Frame:
        """Holds a frame until you release it; several may be held.

        At the timeout it raises Timeout for a silent camera, and NoDaemon for a dead daemon.
        """
        return self._take(timeout, first_slice_ms(timeout))

    def _wait_on(self, frame: Frame, timeout: float | None, spent_ms: int) -> None:
        """_take() calls this when the first slice of its wait brought no frame."""
        left = None if timeout is None else timeout - spent_ms / 1000
        self._handle.wait(self._acquire, left, frame, lib.NO_DAEMON)

    def fileno(self) -> int:
        """For select() and asyncio. When it is readable, call acquire(0) until that raises."""
        return int(lib.reader_fd(self._handle.pointer()))

    def close(self) -> None:
        super().close()
        self._drop_ring()

    def __exit__(self, *exception: object) -> None:
        try:
            if exception[0] is None:
                self._release_last()
        finally:
            self.close()
