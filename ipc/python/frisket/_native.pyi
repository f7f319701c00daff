"""The types of ipc/python/native/."""

from typing import Final

from typing_extensions import Self

from frisket import _reader
from frisket._arrays import Array, SharedPictures
from frisket._handle import Handle

class Frame:
    format: Final[str]
    width: Final[int]
    height: Final[int]
    sequence: Final[int]
    generation: Final[int]
    missed: Final[int]
    driver_sequence: Final[int]
    tag: Final[int]
    timestamp_us: Final[int]
    dequeued_us: Final[int]
    published_us: Final[int]
    coverage: Final[float]
    fps: Final[float]
    array: Final[Array]
    map_scale: Final[tuple[float, float]]
    map_offset: Final[tuple[float, float]]
    _clock: Final[int]
    _pictures: Final[SharedPictures]
    _picture_bytes: Final[bytes]
    _results_text: Final[bytes]
    def check(self) -> None: ...
    def release(self) -> None: ...

class Reader:
    def __init__(
        self,
        handle: Handle,
        address: int | None,
        frame_type: type[_reader.Frame],
        timeout: float | None,
        slice_ms: int,
        /,
    ) -> None: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> _reader.Frame: ...
    def _take(self, timeout: float | None, slice_ms: int, /) -> _reader.Frame: ...
    def _acquire(self, pointer: object, timeout_ms: int, frame: _reader.Frame, /) -> int: ...
    def _release_last(self) -> None: ...
    def _drop_ring(self) -> None: ...
