"""Writing frames and masks."""

import ctypes as c
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from frisket import _library as lib
from frisket._arrays import Array, SharedPictures
from frisket._errors import Full
from frisket._handle import Closeable, Handle


class Buffer:
    """One of the daemon's buffers: yours to write from acquire() until commit()."""

    index: int

    mask_rows: NDArray[np.uint8]
    """The mask in place, with what it had last time: bits as in Frame.mask_bits, or else bytes."""

    def __init__(self, memory: SharedPictures, original: lib.Buffer) -> None:
        self._memory = memory
        self._picture = lib.Picture.from_buffer_copy(original.picture)  # it outlives the writer
        self.index = original.index
        self.mask_rows = memory.mask_rows(self._picture)

    @property
    def array(self) -> Array:
        """The pixels, in place, shaped as Frame.array."""
        return self._memory.array(self._picture)

    @property
    def planes(self) -> tuple[Array, ...]:
        return self._memory.planes(self._picture)


def _whole_number(name: str, value: int, lowest: int, highest: int) -> int:
    if not lowest <= value <= highest:
        raise ValueError(f"{name} is {value}, and must be from {lowest} to {highest}")
    return int(value)


def _check_plane(given: Array, plane: Array) -> None:
    is_rounded = plane.dtype.kind in "fc" and given.dtype.kind == plane.dtype.kind
    if given.shape != plane.shape or not (given.dtype == plane.dtype or is_rounded):
        raise ValueError(
            f"the array is {given.shape} {given.dtype}, "
            f"but the camera takes {plane.shape} {plane.dtype}"
        )


class _Writer(Closeable):
    width: int
    height: int

    buffers: tuple[Buffer, ...]
    """Every buffer, so that a camera's SDK can be given them up front."""

    def __init__(self, handle: Handle, is_bytes: bool) -> None:
        self._handle = handle
        self._is_bytes = is_bytes
        self._spare: list[Buffer] = []  # acquired by a write that was then cut short
        originals: list[lib.Buffer] = []
        while pointer := lib.writer_buffer(handle.pointer(), len(originals)):
            originals.append(pointer.contents)
        picture = originals[0].picture
        memory = SharedPictures(lib.writer_memory(handle.pointer()), picture, False)
        self.width, self.height = picture.width, picture.height
        self.buffers = tuple(Buffer(memory, original) for original in originals)
        # Another thread may close the writer at any time, so its memory is never read again.
        self._by_address = dict(zip(map(c.addressof, originals), self.buffers, strict=True))

    def acquire(self, timeout: float | None = None) -> Buffer:
        """A buffer to fill in place; several may be taken. Raises Timeout, Full or Closed."""
        if self._spare:
            return self._spare.pop()
        lent = c.POINTER(lib.Buffer)()
        self._handle.wait(lib.writer_acquire, timeout, lent)
        return self._by_address[c.addressof(lent.contents)]

    def fileno(self) -> int:
        """For select() and asyncio: readable when acquire() would not wait."""
        return int(lib.writer_fd(self._handle.pointer()))

    def _mask_rows(self, mask: ArrayLike) -> Array:
        given = np.asarray(mask)
        if given.dtype.kind not in "biu":
            raise ValueError(f"the mask is {given.dtype}; compare it with a threshold first")
        if given.shape != (self.height, self.width):
            raise ValueError(f"the mask is {given.shape}, and must be {(self.height, self.width)}")
        if given.dtype.kind != "b":
            given = given != 0
        return given if self._is_bytes else np.packbits(given, axis=1, bitorder="little")

    def _commit(self, buffer: Buffer, details: lib.Buffer) -> None:
        if buffer.index >= len(self.buffers) or self.buffers[buffer.index] is not buffer:
            raise ValueError("the buffer is another writer's")
        details.picture, details.index = buffer._picture, buffer.index
        with self._handle.lock:
            lib.check(lib.writer_commit(self._handle.pointer(), details))

    def _write(
        self, parts: Sequence[Array], rows: Array | None, details: lib.Buffer, timeout: float | None
    ) -> None:
        buffer = self.acquire(timeout)
        try:
            for plane, part in zip(buffer.planes, parts, strict=True):
                plane[...] = part
            if rows is not None:
                buffer.mask_rows[...] = rows
        except BaseException:
            self._spare.append(buffer)
            raise
        self._commit(buffer, details)


def _frame_details(has_mask: bool, tag: int, timestamp_us: int) -> lib.Buffer:
    return lib.Buffer(
        has_mask=has_mask,
        tag=_whole_number("tag", tag, 0, 2**64 - 1),
        timestamp_us=_whole_number("timestamp_us", timestamp_us, -(2**63), 2**63 - 1),
    )


class Feed(_Writer):
    """The one writer of a push camera. Daemon.feed() makes one."""

    format: str

    def __init__(self, daemon: Handle, camera: str, mask_name: str | None) -> None:
        names = lib.to_c(camera), lib.to_c(mask_name)
        handle = Handle("feed", lib.writer_close, lib.feed_open, daemon.pointer(), *names)
        super().__init__(handle, is_bytes=False)
        self.format = self.buffers[0]._picture.format.decode()
        self._planes = self.buffers[0].planes

    def _split(self, pixels: Any) -> list[Array]:
        count = len(self._planes)
        if count > 1 and len(pixels) != count:
            shapes = ", ".join(str(plane.shape) for plane in self._planes)
            raise ValueError(f"{self.format} takes {count} planes: {shapes}")
        parts = [np.asarray(part) for part in (pixels if count > 1 else [pixels])]
        for part, plane in zip(parts, self._planes, strict=True):
            _check_plane(part, plane)
        return parts

    def write(
        self,
        pixels: ArrayLike | Sequence[ArrayLike],
        mask: ArrayLike | None = None,
        *,
        tag: int = 0,
        timestamp_us: int = 0,
        timeout: float | None = None,
    ) -> bool:
        """Copies a frame in: an array as Frame.array, or for several planes as Frame.planes.

        Returns False if no buffer was free and the camera drops frames.
        """
        rows = None if mask is None else self._mask_rows(mask)
        details = _frame_details(rows is not None, tag, timestamp_us)
        try:
            self._write(self._split(pixels), rows, details, timeout)
        except Full:
            return False
        return True

    def commit(
        self, buffer: Buffer, *, has_mask: bool = False, tag: int = 0, timestamp_us: int = 0
    ) -> None:
        """Hands over a buffer that was filled in place; with `has_mask`, its `mask_rows` too."""
        self._commit(buffer, _frame_details(has_mask, tag, timestamp_us))


def _mask_details(sequence: int) -> lib.Buffer:
    return lib.Buffer(sequence=_whole_number("sequence", sequence, 0, 2**64 - 1))


class MaskWriter(_Writer):
    """The one writer of a camera's `client` steps of one name. Daemon.masks() makes one."""

    def __init__(
        self, daemon: Handle, camera: str, name: str | None, width: int, height: int, is_bytes: bool
    ) -> None:
        options = lib.MaskOptions(
            _whole_number("width", width, 0, 2**32 - 1),
            _whole_number("height", height, 0, 2**32 - 1),
            is_bytes,
        )
        arguments = lib.to_c(camera), lib.to_c(name), options
        handle = Handle(
            "mask writer", lib.writer_close, lib.mask_open, daemon.pointer(), *arguments
        )
        super().__init__(handle, is_bytes)

    def write(self, mask: ArrayLike, sequence: int, *, timeout: float | None = None) -> None:
        """Sends a (height, width) mask, set where it is not zero, for that frame."""
        self._write((), self._mask_rows(mask), _mask_details(sequence), timeout)

    def commit(self, buffer: Buffer, sequence: int) -> None:
        """Hands over a buffer whose `mask_rows` were filled in place."""
        self._commit(buffer, _mask_details(sequence))
