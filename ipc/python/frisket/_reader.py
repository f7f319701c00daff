"""Reading frames."""

import json
import os
from ctypes import byref
from operator import attrgetter
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from frisket import _library as lib
from frisket._arrays import Array, SharedPictures
from frisket._errors import Broken
from frisket._handle import Closeable, Handle, first_slice_ms

MODES = ("latest", "next", "snapshot")
Mode = Literal["latest", "next", "snapshot"]


def _field(name: str, meaning: str) -> Any:
    return property(attrgetter(f"_c.{name}"), doc=meaning)


class Frame:
    """A frame in shared memory, held until it is released.

    Its arrays stay safe to read for ever, but once it is released they come to show other frames.
    """

    __slots__ = ("_c", "_reference", "_handle", "_ring", "_results")

    width: int = _field("picture.width", "In pixels.")
    height: int = _field("picture.height", "In pixels.")
    sequence: int = _field("sequence", "The camera's, shared by its pipelines.")
    generation: int = _field("generation", "Of the settings that made it.")
    missed: int = _field("missed", "Frames published since the last that this reader took.")
    driver_sequence: int = _field("driver_sequence", "The source's own count.")
    tag: int = _field("tag", "What the writer of a push camera gave.")
    timestamp_us: int = _field("timestamp_us", "Of capture, on `clock`.")
    dequeued_us: int = _field("dequeued_us", "On the clock of time.monotonic().")
    published_us: int = _field("published_us", "On the clock of time.monotonic().")
    coverage: float = _field("coverage", "The share of the frame that is in the mask.")
    fps: float = _field("fps", "The nominal rate.")

    def __init__(self, handle: Handle) -> None:
        self._c = lib.Frame()
        self._reference = byref(self._c)
        self._handle: Handle | None = handle  # the hold would end with its connection
        self._ring: SharedPictures | None = None
        self._results: dict[str, Any] | None = None

    def _held_ring(self) -> SharedPictures:
        if self._ring is None or self._handle is None or self._handle.is_closed:
            raise ValueError("the frame is no longer held; copy what you need while it is")
        return self._ring

    @property
    def array(self) -> Array:
        """The pixels, read-only and not copied: (height, width) or (height, width, channels).

        `rgbf32p` is (3, height, width). For `nv12` and `yuv420` this is the luma: see `planes`.
        """
        return self._held_ring().slot_array(self._c)

    @property
    def planes(self) -> tuple[Array, ...]:
        """Each plane of the format, read-only and not copied."""
        return self._held_ring().planes(self._c.picture)

    @property
    def mask_bits(self) -> NDArray[np.uint8]:
        """The mask as it is stored: eight pixels a byte, least significant bit first."""
        return self._held_ring().mask_rows(self._c.picture)

    @property
    def mask(self) -> NDArray[np.bool_]:
        """A new (height, width) array, True inside the mask."""
        bits = np.unpackbits(self.mask_bits, axis=1, count=self.width, bitorder="little")
        return bits.view(np.bool_)

    @property
    def results(self) -> dict[str, Any]:
        """What the pipeline's steps and ops found, by their names."""
        if self._results is None:
            text = self._held_ring().read(self._c.results, self._c.results_length)
            self.check()
            self._results = json.loads(text)
        return self._results

    @property
    def format(self) -> str:
        return str(self._c.picture.format.decode())

    @property
    def color_matrix(self) -> Literal["bt601", "bt709"]:
        return "bt709" if self._c.picture.color_matrix else "bt601"

    @property
    def color_range(self) -> Literal["limited", "full"]:
        return "full" if self._c.picture.color_range else "limited"

    @property
    def clock(self) -> Literal["monotonic", "source"]:
        return "source" if self._c.clock else "monotonic"

    @property
    def map_scale(self) -> tuple[float, float]:
        """For x and y: camera position = position here * map_scale + map_offset."""
        return self._c.map_scale[0], self._c.map_scale[1]

    @property
    def map_offset(self) -> tuple[float, float]:
        return self._c.map_offset[0], self._c.map_offset[1]

    def check(self) -> None:
        """Raises Broken unless all that has been read so far was this frame."""
        lib.check(lib.reader_check(self._c))

    def release(self) -> None:
        """Ends the hold, and raises Broken if it had been broken. A second call does nothing."""
        result = lib.reader_release(self._reference)
        self._handle = self._ring = None
        if result == lib.BROKEN:
            raise lib.failure(result)

    def __enter__(self) -> "Frame":
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        try:
            self.release()
        except Broken:
            if kind is None:
                raise

    def __del__(self, release: Any = lib.reader_release, getpid: Any = os.getpid) -> None:
        if self._handle is not None and getpid() == self._handle.pid:
            release(self._reference)

    def __reduce__(self) -> Any:
        raise TypeError("a frame cannot be copied or pickled; use frame.array.copy()")

    def __repr__(self) -> str:
        return f"<frisket.Frame {self.sequence}: {self.width}x{self.height} {self.format}>"


class Reader(Closeable):
    """A pipeline's frames, through changes of size and restarts. Daemon.frames() makes one.

    Iterating releases each frame as the next is asked for, and raises Broken if its hold was
    broken. After any exception, iterating again goes on.
    """

    def __init__(self, daemon: Handle, pipeline: str, mode: Mode, timeout: float | None) -> None:
        if mode not in MODES:
            raise ValueError(f"unknown mode {mode!r}; allowed: {', '.join(MODES)}")
        self._timeout = timeout
        self._slice_ms = first_slice_ms(timeout)
        self._last: Frame | None = None
        self._ring: tuple[int, SharedPictures] | None = None
        self._handle = Handle(
            "reader",
            lib.reader_close,
            lib.reader_open,
            daemon.pointer(),
            lib.to_c(pipeline),
            MODES.index(mode),
        )

    def acquire(self, timeout: float | None = None) -> Frame:
        """Holds a frame until you release it; several may be held.

        At the timeout it raises Timeout for a silent camera, and NoDaemon for a dead daemon.
        """
        return self._take(timeout, first_slice_ms(timeout))

    def _take(self, timeout: float | None, slice_ms: int) -> Frame:
        # Between a camera's frames the caches go cold, and then each step here costs microseconds.
        # So the usual case, a frame within the first slice, does without Handle.wait().
        handle = self._handle
        frame = Frame(handle)
        with handle.lock:
            result = lib.reader_acquire(handle.pointer(), slice_ms, frame._reference)
        if result:
            spent = 0 if result == lib.INTERRUPTED else slice_ms / 1000
            left = None if timeout is None else timeout - spent
            handle.wait(lib.reader_acquire, left, frame._reference, lib.NO_DAEMON)
        held, ring = frame._c, self._ring
        # While the last ring is kept mapped, no other can have its address.
        if ring is None or ring[0] != held.hold:
            ring = held.hold, SharedPictures(lib.frame_memory(held), held.picture, True)
            self._ring = ring
        frame._ring = ring[1]
        return frame

    def __iter__(self) -> "Reader":
        return self

    def __next__(self) -> Frame:
        if self._last is not None:
            self._last.release()
        self._last = frame = self._take(self._timeout, self._slice_ms)
        return frame

    def fileno(self) -> int:
        """For select() and asyncio. When it is readable, call acquire(0) until that raises."""
        return int(lib.reader_fd(self._handle.pointer()))

    def close(self) -> None:
        super().close()
        self._last = self._ring = None

    def __exit__(self, *exception: object) -> None:
        try:
            if exception[0] is None and self._last is not None:
                self._last.release()
        finally:
            self.close()
