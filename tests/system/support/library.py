"""The Python package, with frames as the tests' Pictures and failures as frisket.h's codes."""

import os
import sys
from contextlib import contextmanager

import numpy as np

from support.daemon import BUILD, PATIENCE, ROOT
from support.pictures import from_bytes

PACKAGE = ROOT / "ipc/python"
LIBRARY = ROOT / os.environ.get("FRISKET_LIBRARY", BUILD / "libfrisket.so")
os.environ["FRISKET_LIBRARY"] = str(LIBRARY)
sys.path.insert(0, str(PACKAGE))

import frisket  # noqa: E402

OK, TIMEOUT, NO_DAEMON, NOT_FOUND, REFUSED, BROKEN, FULL, CLOSED = range(0, -8, -1)
CODES = {
    frisket.Timeout: TIMEOUT,
    frisket.NoDaemon: NO_DAEMON,
    frisket.NotFound: NOT_FOUND,
    frisket.Refused: REFUSED,
    frisket.Broken: BROKEN,
    frisket.Full: FULL,
    frisket.Closed: CLOSED,
}


class LibraryError(Exception):
    def __init__(self, error):
        self.code, self.message = CODES.get(type(error)), str(error)
        super().__init__(self.code, self.message)


@contextmanager
def coded():
    try:
        yield
    except frisket.Error as error:
        raise LibraryError(error) from None


class Frame:
    def __init__(self, held):
        self.held = held

    def __getattr__(self, name):
        return getattr(self.held, name)

    @property
    def clock(self):
        return ["monotonic", "source"].index(self.held.clock)

    def copy_out(self):
        """Sets .picture, .mask and .results from what the slot has now."""
        data = b"".join(plane.tobytes() for plane in self.planes)
        self.picture = from_bytes(data, self.format, self.width, self.height)
        self.mask = self.held.mask
        try:
            self.results = self.held.results
        except frisket.Broken:
            self.results = None
        return self

    def release(self):
        try:
            self.held.release()
        except frisket.Broken:
            return BROKEN
        return OK


class Reader:
    def __init__(self, daemon, pipeline="out", mode="next"):
        with coded():
            self.reader = frisket.connect(daemon.socket_path).frames(pipeline, mode)
        self.fileno, self.close = self.reader.fileno, self.reader.close
        daemon.connections.append(self)

    def hold(self, timeout=PATIENCE):
        with coded():
            return Frame(self.reader.acquire(timeout))

    def read(self, timeout=PATIENCE):
        frame = self.hold(timeout)
        with coded(), frame.held:
            return frame.copy_out()


class Writer:
    """A feed; or with `mask`, a dict of options, a mask writer."""

    def __init__(self, daemon, camera="cam", name=None, mask=None):
        self.is_feed = mask is None
        self.is_bytes = bool(mask and mask.get("is_bytes"))
        with coded():
            connection = frisket.connect(daemon.socket_path)
            opener = connection.feed if self.is_feed else connection.masks
            self.writer = opener(camera, name, **mask or {})
        self.close = self.writer.close
        daemon.connections.append(self)

    def acquire(self, timeout=PATIENCE):
        with coded():
            return self.writer.acquire(timeout)

    def commit(self, buffer, **details):
        with coded():
            self.writer.commit(buffer, **details if self.is_feed else {"sequence": 0} | details)

    def write(self, picture=None, mask=None, **details):
        buffer = self.acquire()
        for plane, rows in zip(buffer.planes, picture.planes() if picture else [], strict=False):
            plane[:] = np.ascontiguousarray(rows).view(plane.dtype).reshape(plane.shape)
        if mask is not None:
            rows = mask if self.is_bytes else np.packbits(mask, axis=1, bitorder="little")
            buffer.mask_rows[:] = rows
            details |= {"has_mask": True} if self.is_feed else {}
        self.commit(buffer, **details)
        return buffer
