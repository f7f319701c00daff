"""The test's half of scripted_driver.c: writes its script, and sends it buffers."""

import fcntl
import os
import struct
import termios
from dataclasses import dataclass

from support.daemon import BUILD, simple_config, wait_until
from support.library import Reader

# From linux/videodev2.h.
CALLS = {"REQBUFS": 8, "QBUF": 15, "DQBUF": 17, "STREAMON": 18}
MMAP, USERPTR = 1, 2
FLAG_ERROR = 0x40
FLAG_MONOTONIC = 0x2000
ALWAYS = 2**32 - 1


@dataclass
class Mode:
    fourcc: str
    width: int
    height: int
    sizes: tuple = (1 << 16,)  # of each memory plane
    stride: int = 0
    fps: int = 30

    def pack(self):
        numbers = self.width, self.height, self.fps, self.stride, *(*self.sizes, 0)[:2]
        return struct.pack("4s6I", self.fourcc.encode(), *numbers)


@dataclass
class Refusal:
    call: str = "REQBUFS"
    code: int = 0
    times: int = ALWAYS
    memory: int = 0  # either


class ScriptedCamera:
    """A daemon whose camera `cam` is the scripted driver."""

    def __init__(self, start, folder, modes, engine="cpu", refusal=None, env=None, **camera):
        refusal = refusal or Refusal()
        is_multiplanar = camera.pop("multiplanar", False)
        head = is_multiplanar, CALLS[refusal.call], refusal.memory, refusal.code, refusal.times
        script = struct.pack("6I", *head, len(modes)) + b"".join(mode.pack() for mode in modes)
        (folder / "a.camera").write_bytes(script)
        os.mkfifo(folder / "a.camera.frames")
        self.pipe = os.open(folder / "a.camera.frames", os.O_RDWR)
        self.sequence = 0
        preload = {
            "LD_PRELOAD": str(BUILD / "tests/scripted_driver.so"),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
        config = simple_config({"device": "a.camera", "timeout_ms": 0} | camera, slots=64)
        self.daemon = start(config, engine, env=preload | (env or {}))
        self.daemon.connections.append(self)

    def close(self):
        os.close(self.pipe)

    def is_drained(self):
        return fcntl.ioctl(self.pipe, termios.FIONREAD, bytes(4)) == bytes(4)

    def send(self, *planes, flags=0, timestamp_us=0, offsets=(0, 0)):
        sizes = [*map(len, planes), 0][:2]
        head = struct.pack("q6I", timestamp_us, self.sequence % 2**32, flags, *offsets, *sizes)
        self.sequence += 1
        os.write(self.pipe, head + b"".join(planes))

    def stream(self, *planes, **details):
        """Sends a frame until one gets through, and then opens a reader for those that follow."""

        def has_captured():
            if self.is_drained():
                self.send(*planes, **details)
            return self.daemon.camera()["captured"] > 0

        wait_until(has_captured, "a frame")
        self.daemon.call("subscribe", events=["frame"])
        self.send(*planes, **details)
        while self.daemon.control.next_event()["params"]["driver_sequence"] != self.sequence - 1:
            continue
        self.daemon.call("subscribe", events=[])
        self.reader = Reader(self.daemon)
        return self.daemon.camera()

    def deliver(self, *planes, **details):
        """The frame that comes out for this buffer."""
        self.send(*planes, **details)
        frame = self.reader.read()
        assert frame.driver_sequence == (self.sequence - 1) % 2**32
        return frame

    def wait_for_reason(self):
        def reason():
            text = self.daemon.camera()["reason"]
            return text != "no frame has come yet" and text

        return wait_until(reason, "a reason")
