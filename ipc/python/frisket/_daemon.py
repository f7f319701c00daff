"""The connection: methods and events, and opening readers and writers."""

import ctypes as c
import json
import os
import weakref
from typing import Any, NamedTuple

import numpy as np

from frisket import _library as lib
from frisket._handle import Closeable, Handle, T
from frisket._reader import Frame, Mode, Reader
from frisket._writer import Feed, MaskWriter


def _plain(value: object) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.path.abspath(value)  # the daemon has another working folder
    raise TypeError(f"{type(value).__name__} cannot be sent as JSON")


class _Connection(Closeable):
    def __init__(self, socket_path: bytes | None, timeout: float | None) -> None:
        self._socket_path = socket_path
        self._call_timeout = timeout
        self._handle = Handle("connection", lib.close, lib.connect, socket_path)

    def _receive(self, function: Any, timeout: float | None) -> Any:
        text = c.c_void_p()
        self._handle.wait(function, timeout, text)
        return json.loads(lib.take_text(text))

    def _call(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        text = json.dumps(params, allow_nan=False, default=_plain).encode()
        with self._handle.lock:
            lib.check(lib.request(self._handle.pointer(), lib.to_c(method), text))
            result: dict[str, Any] = self._receive(lib.reply, self._call_timeout)
        return result


class Event(NamedTuple):
    kind: str
    """`frame`, `camera`, `pipeline`, `config`, or `lost` after falling behind."""

    params: dict[str, Any]


class Events(_Connection):
    """The daemon's events, on a connection of their own. Daemon.events() makes one.

    When the daemon stops, iterating raises NoDaemon: subscribe again, and read its state afresh.
    """

    def __init__(self, daemon: "Daemon", kinds: tuple[str, ...], timeout: float | None) -> None:
        super().__init__(daemon._socket_path, daemon._call_timeout)
        self._timeout = timeout
        self._call("subscribe", {"events": kinds} if kinds else {})

    def __iter__(self) -> "Events":
        return self

    def __next__(self) -> Event:
        message = self._receive(lib.next_event, self._timeout)
        return Event(message["method"], message["params"])

    def fileno(self) -> int:
        """For select() and asyncio, with a timeout of 0. Before each wait, iterate to Timeout."""
        return int(lib.fd(self._handle.pointer()))


class Daemon(_Connection):
    """A connection to frisketd. Closing it closes all that was opened through it."""

    def __init__(
        self, socket_path: str | os.PathLike[str] | None = None, *, timeout: float | None = 60
    ) -> None:
        super().__init__(lib.to_c(socket_path), timeout)
        self._opened: weakref.WeakSet[Handle] = weakref.WeakSet()

    def _adopt(self, opened: T) -> T:
        self._opened.add(opened._handle)
        return opened

    def call(self, method: str, /, **params: Any) -> dict[str, Any]:
        """Calls a method and returns its result. After a restart it connects again."""
        return self._call(method, params)

    def frames(self, pipeline: str, mode: Mode = "latest", timeout: float | None = None) -> Reader:
        """A pipeline's frames: the `latest` each time, or each `next` one.

        `timeout` is the seconds to wait for each; None outwaits silent cameras and restarts.
        """
        return self._adopt(Reader(self._handle, pipeline, mode, timeout))

    def snapshot(self, pipeline: str, timeout: float | None = 5) -> Frame:
        """The newest frame, even of a file that has ended. It is held until you release it."""
        return self.frames(pipeline, "snapshot").acquire(timeout)

    def events(self, *kinds: str, timeout: float | None = None) -> Events:
        """Subscribes, now, to the kinds named or else to all."""
        return self._adopt(Events(self, kinds, timeout))

    def feed(self, camera: str, mask_name: str | None = None) -> Feed:
        """Becomes a push camera's writer. Its masks go to the `client` steps of that name."""
        return self._adopt(Feed(self._handle, camera, mask_name))

    def masks(
        self,
        camera: str,
        name: str | None = None,
        *,
        width: int = 0,
        height: int = 0,
        is_bytes: bool = False,
    ) -> MaskWriter:
        """Becomes the writer of a camera's `client` steps of that name.

        Masks have the frame's size, or the one given, and are stretched. With `is_bytes`, a
        buffer's `mask_rows` have a byte a pixel, to draw on in place.
        """
        return self._adopt(MaskWriter(self._handle, camera, name, width, height, is_bytes))

    def close(self) -> None:
        for handle in list(self._opened):
            handle.close()
        super().close()


def connect(
    socket_path: str | os.PathLike[str] | None = None, *, timeout: float | None = 60
) -> Daemon:
    """Connects to that socket, or else $FRISKET_SOCKET, or else /run/frisket/control.sock.

    `timeout` is the seconds that a call may take.
    """
    return Daemon(socket_path, timeout=timeout)
