"""libfrisket through ctypes, declared from frisket.h."""

import ctypes as c
import json
import os
from contextlib import contextmanager

import numpy as np

from support.daemon import BUILD, PATIENCE, ROOT
from support.pictures import from_bytes

lib = c.CDLL(ROOT / os.environ.get("FRISKET_LIBRARY", BUILD / "libfrisket.so"))
lib.frisket_error.restype = c.c_char_p

OK, TIMEOUT, NO_DAEMON, NOT_FOUND, REFUSED, BROKEN, FULL, CLOSED = range(0, -8, -1)


def fields(kind, names):
    return [(name, kind) for name in names.split()]


class Plane(c.Structure):
    _fields_ = [("data", c.POINTER(c.c_uint8)), *fields(c.c_size_t, "stride row_bytes rows")]

    def array(self):
        return np.ctypeslib.as_array(self.data, (self.rows, self.stride))[:, : self.row_bytes]


class CPicture(c.Structure):
    _fields_ = [
        ("format", c.c_char * 16),
        *fields(c.c_uint32, "width height color_matrix color_range planes"),
        ("plane", Plane * 3),
        ("mask", Plane),
    ]


class Frame(c.Structure):
    _fields_ = [
        ("c_picture", CPicture),
        ("results_text", c.c_char_p),
        ("results_length", c.c_size_t),
        *fields(c.c_uint64, "sequence generation missed driver_sequence tag"),
        *fields(c.c_int64, "timestamp_us dequeued_us published_us"),
        ("clock", c.c_uint32),
        *fields(c.c_double, "coverage fps"),
        *fields(c.c_double * 2, "map_scale map_offset"),
        ("hold", c.c_uint64 * 8),
    ]

    def copy_out(self):
        """Sets .picture, .mask and .results from what the slot has now."""
        shown = self.c_picture
        data = b"".join(plane.array().tobytes() for plane in shown.plane[: shown.planes])
        self.picture = from_bytes(data, shown.format.decode(), shown.width, shown.height)
        bits = np.unpackbits(shown.mask.array(), axis=1, bitorder="little")
        self.mask = bits[:, : shown.width] > 0
        self.results = json.loads(self.results_text or b"null")
        return self

    def release(self):
        return lib.frisket_reader_release(c.byref(self))


class Buffer(c.Structure):
    _fields_ = [
        ("c_picture", CPicture),
        *fields(c.c_uint32, "index has_mask"),
        ("tag", c.c_uint64),
        ("timestamp_us", c.c_int64),
        ("sequence", c.c_uint64),
    ]


class LibraryError(Exception):
    def __init__(self, code):
        self.code, self.message = code, lib.frisket_error().decode()
        super().__init__(code, self.message)


def check(code):
    if code != OK:
        raise LibraryError(code)


@contextmanager
def connected(daemon):
    handle = c.c_void_p()
    check(lib.frisket_connect(bytes(daemon.socket_path), c.byref(handle)))
    try:
        yield handle
    finally:
        lib.frisket_close(handle)


class Reader:
    def __init__(self, daemon, pipeline="out", mode="next"):
        self.handle = c.c_void_p()
        with connected(daemon) as connection:
            name, is_next = pipeline.encode(), int(mode == "next")
            check(lib.frisket_reader_open(connection, name, is_next, c.byref(self.handle)))
        daemon.connections.append(self)

    def hold(self, timeout=PATIENCE):
        frame = Frame()
        check(lib.frisket_reader_acquire(self.handle, int(timeout * 1000), c.byref(frame)))
        return frame

    def read(self, timeout=PATIENCE):
        frame = self.hold(timeout).copy_out()
        check(frame.release())
        return frame

    def fileno(self):
        return lib.frisket_reader_fd(self.handle)

    def close(self):
        lib.frisket_reader_close(self.handle)
        self.handle = None


class Writer:
    """A feed; or with `mask`, a dict of options, a mask writer."""

    def __init__(self, daemon, camera="cam", name=None, mask=None):
        self.handle = c.c_void_p()
        self.is_bytes = bool(mask and mask.get("is_bytes"))
        target = camera.encode(), name and name.encode()
        with connected(daemon) as connection:
            if mask is None:
                check(lib.frisket_feed_open(connection, *target, c.byref(self.handle)))
            else:
                values = (mask.get(key, 0) for key in ("width", "height", "is_bytes"))
                options = (c.c_uint32 * 3)(*values)
                check(lib.frisket_mask_open(connection, *target, options, c.byref(self.handle)))
        daemon.connections.append(self)

    def acquire(self, timeout=PATIENCE):
        buffer = c.POINTER(Buffer)()
        check(lib.frisket_writer_acquire(self.handle, int(timeout * 1000), c.byref(buffer)))
        return buffer.contents

    def commit(self, buffer):
        check(lib.frisket_writer_commit(self.handle, c.byref(buffer)))

    def write(self, picture=None, mask=None, **details):
        buffer = self.acquire()
        for index, rows in enumerate(picture.planes() if picture else []):
            buffer.c_picture.plane[index].array()[:] = np.ascontiguousarray(rows).view(np.uint8)
        if mask is not None:
            rows = mask if self.is_bytes else np.packbits(mask, axis=1, bitorder="little")
            buffer.c_picture.mask.array()[:] = rows
            buffer.has_mask = 1
        for key, value in details.items():
            setattr(buffer, key, value)
        self.commit(buffer)
        return buffer

    def close(self):
        lib.frisket_writer_close(self.handle)
        self.handle = None
