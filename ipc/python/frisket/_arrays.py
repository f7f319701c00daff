"""NumPy arrays over the daemon's memory."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from frisket import _library as lib

Array = NDArray[Any]

_FLOATS = {"f32": "f4", "rgbf32p": "f4", "c64": "c8"}


class _Mapping:
    """The base of every array, which keeps the memory mapped for as long as one lives."""

    def __init__(self, memory: Any, is_read_only: bool) -> None:
        self._memory = memory
        self._release = lib.memory_release  # modules may be gone when the interpreter ends
        self.__array_interface__ = {
            "version": 3,
            "typestr": "|u1",
            "shape": (memory.contents.size,),
            "data": (memory.contents.data, is_read_only),
        }

    def __del__(self) -> None:
        self._release(self._memory)


class _Geometry(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    strides: tuple[int, ...]


def _pixel(picture: lib.Picture, index: int) -> tuple[np.dtype[Any], int]:
    """The type and the number of a pixel's samples in one plane."""
    format = picture.format.decode()
    if format in ("yuyv", "uyvy") or (format == "nv12" and index == 1):
        return np.dtype("u1"), 2
    pixel_bytes = picture.plane[0].row_bytes // picture.width
    dtype = np.dtype(_FLOATS.get(format, "u2" if pixel_bytes == 2 else "u1"))
    return dtype, pixel_bytes // dtype.itemsize


def _plane_geometry(picture: lib.Picture, index: int) -> _Geometry:
    dtype, channels = _pixel(picture, index)
    plane = picture.plane[index]
    pixel_bytes = channels * dtype.itemsize
    shape = (plane.rows, plane.row_bytes // pixel_bytes, channels)
    strides = (plane.stride, pixel_bytes, dtype.itemsize)
    axes = 3 if channels > 1 else 2
    return _Geometry(shape[:axes], dtype, strides[:axes])


class SharedPictures:
    """A ring, or a writer's buffers: one mapping, in which every picture has the same layout."""

    def __init__(self, memory: Any, picture: lib.Picture, is_read_only: bool) -> None:
        self._bytes = np.asarray(_Mapping(memory, is_read_only))
        self._start: int = memory.contents.data
        self._planes = [_plane_geometry(picture, index) for index in range(picture.planes)]
        self._whole = self._planes[0] if self._planes else None
        if picture.format == b"rgbf32p":
            shape, dtype, strides = self._planes[0]
            plane_bytes = picture.plane[1].data - picture.plane[0].data
            self._whole = _Geometry((3, *shape), dtype, (plane_bytes, *strides))

    def _view(self, geometry: _Geometry, address: int) -> Array:
        shape, dtype, strides = geometry
        return np.ndarray(shape, dtype, self._bytes, address - self._start, strides)

    def array(self, picture: lib.Picture) -> Array:
        if self._whole is None:
            raise AttributeError("a mask writer's buffer has only a mask")
        return self._view(self._whole, picture.plane[0].data)

    def planes(self, picture: lib.Picture) -> tuple[Array, ...]:
        return tuple(map(self._view, self._planes, (plane.data for plane in picture.plane)))

    def mask_rows(self, picture: lib.Picture) -> NDArray[np.uint8]:
        mask = picture.mask
        geometry = _Geometry((mask.rows, mask.row_bytes), np.dtype("u1"), (mask.stride, 1))
        return self._view(geometry, mask.data)
