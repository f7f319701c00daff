"""OpenCV's side of the mask cases, on the frames and with the method that reel.h describes.

usage: mask_peers.py WORK REEL_AS_JSON

Prints microseconds a frame. Outputs are allocated beforehand. The parameters are those of the steps
in mask_cases.c, which compares the outputs.
"""

import json
import mmap
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from opencv import Array, cv2

Stage = Callable[[Array], Array]

# The type of a sample, samples a pixel in the first plane, and full scale.
FORMATS: dict[str, tuple[str, int, int]] = {
    "gray8": ("u1", 1, 255),
    "gray16": ("u2", 1, 65535),
    "rggb8": ("u1", 1, 255),
    "f32": ("f4", 1, 1),
    "yuyv": ("u1", 2, 255),
    "nv12": ("u1", 1, 255),
    "rgb24": ("u1", 3, 255),
}


@dataclass
class Reel:
    fd: int
    format: str
    width: int
    height: int
    frames: int
    frame_bytes: int
    passes: int
    sweep_bytes: int
    has_chroma_rows: bool = False

    def __post_init__(self) -> None:
        self.memory = mmap.mmap(self.fd, 0, mmap.MAP_SHARED | mmap.MAP_POPULATE)
        self.sample, self.channels, self.full_scale = FORMATS[self.format]

    def frame(self, index: int) -> Array:
        shape = (
            self.height * 3 // 2 if self.has_chroma_rows else self.height,
            self.width,
            self.channels,
        )
        return np.ndarray(shape, self.sample, self.memory, index * self.frame_bytes).squeeze()

    def plane(self, sample: str = "u1") -> Array:
        return np.zeros((self.height, self.width), sample)

    def leave_output(self, output: Array) -> None:
        self.memory.seek((self.frames + 1) * self.frame_bytes)
        kept = output[..., 0] if output.shape[2:] == (3,) else output
        self.memory.write(kept.astype(np.uint8).tobytes()[: self.width * self.height])


@dataclass
class Work:
    run: Stage
    prepare: Stage = lambda frame: frame  # not timed


def luma_of(reel: Reel, frame: Array, luma: Array) -> Array:
    if reel.channels == 1:
        return frame
    code = cv2.COLOR_YUV2GRAY_YUY2 if reel.channels == 2 else cv2.COLOR_RGB2GRAY
    return cv2.cvtColor(frame, code, luma)


def difference(reel: Reel) -> Work:
    background = luma_of(reel, reel.frame(0), reel.plane()).copy()
    luma, distance = reel.plane(), reel.plane(reel.sample)

    def run(frame: Array) -> Array:
        cv2.absdiff(luma_of(reel, frame, luma), background, distance)
        return cv2.threshold(distance, reel.full_scale / 10, 1, cv2.THRESH_BINARY, distance)[1]

    return Work(run)


def mog2(reel: Reel) -> Work:
    """It is handed the luma, and spared the search for shadows."""
    subtractor = cv2.createBackgroundSubtractorMOG2(detectShadows=False)
    luma, mask = reel.plane(), reel.plane()
    subtractor.apply(luma_of(reel, reel.frame(0), luma))
    return Work(lambda gray: subtractor.apply(gray, mask), lambda frame: luma_of(reel, frame, luma))


def in_range(reel: Reel) -> Work:
    low, high = {255: (100, 140), 65535: (25000, 35000), 1: (0.375, 0.5)}[reel.full_scale]
    luma, mask = reel.plane(), reel.plane()
    return Work(lambda frame: cv2.inRange(luma_of(reel, frame, luma), (low,), (high,), mask))


def dilate(reel: Reel) -> Work:
    square, grown = np.ones((17, 17), np.uint8), reel.plane()
    return Work(lambda mask: cv2.dilate(mask, square, grown), in_range(reel).run)


def bitwise_and(reel: Reel) -> Work:
    left_half = reel.plane()
    left_half[:, : reel.width // 2] = 255
    return Work(lambda mask: cv2.bitwise_and(mask, left_half, mask), in_range(reel).run)


def bounding_box(reel: Reel) -> Work:
    def run(mask: Array) -> Array:
        cv2.boundingRect(mask)
        return mask

    return Work(run, in_range(reel).run)


def count_down(reel: Reel) -> Work:
    frames_left, restart = reel.plane(), 16

    def run(mask: Array) -> Array:
        cv2.subtract(frames_left, (1,), frames_left)  # type: ignore[call-overload]
        cv2.threshold(mask, 0, restart, cv2.THRESH_BINARY, mask)
        return cv2.max(frames_left, mask, frames_left)

    return Work(run, in_range(reel).run)


def block_means(reel: Reel) -> Work:
    """Y, Cb, Y and Cr for each 32-pixel block in the top left 960x512 of a YUYV frame."""
    means = np.zeros((16, 30, 4), np.uint8)

    def run(frame: Array) -> Array:
        pairs = frame.reshape(reel.height, -1, 4)[:512, :480]
        return cv2.resize(pairs, (30, 16), means, interpolation=cv2.INTER_AREA)

    return Work(run)


WORKS = [difference, mog2, in_range, dilate, bitwise_and, bounding_box, count_down, block_means]


def time_work(reel: Reel, work: Work) -> float:
    frames = [reel.frame(index + 1) for index in range(reel.frames)]
    sweep = np.ones(reel.sweep_bytes, np.uint8)
    means = []
    for _ in range(reel.passes):
        sweep.max()
        total_ns = 0
        for frame in frames:
            prepared = work.prepare(frame)
            started_ns = time.perf_counter_ns()
            output = work.run(prepared)
            total_ns += time.perf_counter_ns() - started_ns
        means.append(total_ns / 1000 / len(frames))
        frames.reverse()
    reel.leave_output(output)
    return statistics.median(means)


def main(name: str, description: str) -> None:
    reel = Reel(**json.loads(description))
    make_work = next(work for work in WORKS if work.__name__ == name)
    print(time_work(reel, make_work(reel)))


if __name__ == "__main__":
    main(*sys.argv[1:])
