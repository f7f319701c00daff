"""OpenCV's side of the op cases, on the frames and with the method that reel.h describes.

usage: op_peers.py CASE REEL_AS_JSON

Prints microseconds a frame. The parameters are those of the ops in cpu_op_cases.c.
"""

import itertools
import json
import sys
from collections.abc import Callable

import numpy as np
from mask_peers import Reel, Work, time_work
from opencv import Array, cv2

EDGE = cv2.BORDER_REPLICATE

# Takes the frame, and the last result to write over, which at first is None.
Filter = Callable[[Array, Array], Array]


def windowed(kind: str, radius: int) -> Filter:
    side = 2 * radius + 1
    square = np.ones((side, side), np.uint8)
    filters: dict[str, Filter] = {
        "box": lambda frame, out: cv2.blur(frame, (side, side), out, borderType=EDGE),
        "median": lambda frame, out: cv2.medianBlur(frame, side, out),
        "erode": lambda frame, out: cv2.erode(frame, square, out),
        "dilate": lambda frame, out: cv2.dilate(frame, square, out),
        "adaptive": lambda frame, out: cv2.adaptiveThreshold(
            frame, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, side, 3, out
        ),
    }
    return filters[kind.removeprefix("rgb-")]


def sobel(reel: Reel) -> Filter:
    across, down = reel.plane("f4"), reel.plane("f4")

    def run(frame: Array, out: Array) -> Array:
        cv2.Sobel(frame, cv2.CV_32F, 1, 0, across, borderType=EDGE)
        cv2.Sobel(frame, cv2.CV_32F, 0, 1, down, borderType=EDGE)
        return cv2.convertScaleAbs(cv2.magnitude(across, down, across), out)

    return run


def time_average(reel: Reel) -> Filter:
    history, sums = itertools.cycle([reel.plane() for _ in range(4)]), reel.plane("u2")

    def run(frame: Array, out: Array) -> Array:
        oldest = next(history)
        cv2.subtract(sums, oldest, sums, dtype=cv2.CV_16U)
        cv2.add(sums, frame, sums, dtype=cv2.CV_16U)
        np.copyto(oldest, frame)
        return cv2.convertScaleAbs(sums, out, 1 / 4)

    return run


def copy(frame: Array, out: Array) -> Array:
    if out is None:
        return frame.copy()
    np.copyto(out, frame)
    return out


def stats(frame: Array, out: Array) -> Array:
    """Like Frisket, it publishes the frame too."""
    cv2.meanStdDev(frame)
    cv2.minMaxLoc(frame)
    return copy(frame, out)


def histogram(frame: Array, out: Array) -> Array:
    cv2.calcHist([frame], [0], None, [256], [0, 256])
    return stats(frame, out)


def blobs(reel: Reel) -> Filter:
    labels = reel.plane("i4")

    def run(frame: Array, out: Array) -> Array:
        cv2.connectedComponentsWithStats(frame, labels)
        cv2.findContours(frame, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
        return frame

    return run


def motion_blur(reel: Reel) -> Filter:
    """The least that would do: a difference from one background, grown by 8, and a 5x5 box."""
    luma, background, mask = reel.plane(), reel.plane(), reel.plane()
    blurred = np.empty((reel.height, reel.width, 2), np.uint8)
    square = np.ones((17, 17), np.uint8)

    def run(frame: Array, out: Array) -> Array:
        cv2.cvtColor(frame, cv2.COLOR_YUV2GRAY_YUY2, luma)
        if out is None:
            np.copyto(background, luma)
            out = np.empty_like(blurred)
        cv2.threshold(cv2.absdiff(luma, background, mask), 25, 255, cv2.THRESH_BINARY, mask)
        cv2.dilate(mask, square, mask)
        cv2.blur(frame, (5, 5), blurred, borderType=EDGE)
        out.fill(0)
        return cv2.copyTo(blurred, mask, out)

    return run


def filter_for(case: str, reel: Reel) -> Filter:
    kind, _, radius = case.rpartition("-")
    if radius.isdigit():
        return windowed(kind, int(radius))
    gamma = np.rint(255 * (np.arange(256) / 255) ** (1 / 2.2)).astype(np.uint8)
    area, size = cv2.INTER_AREA, (reel.width, reel.height)
    filters: dict[str, Filter] = {
        "linear": lambda frame, out: cv2.convertScaleAbs(frame, out, 1.2, 5),
        "threshold": lambda frame, out: cv2.threshold(frame, 128, 255, cv2.THRESH_BINARY, out)[1],
        "gamma": lambda frame, out: cv2.LUT(frame, gamma, out),
        "time_average": time_average(reel),
        "gaussian": lambda frame, out: cv2.GaussianBlur(frame, (9, 9), 1, out, borderType=EDGE),
        "sobel": sobel(reel),
        "pixelate": lambda frame, out: cv2.resize(
            cv2.resize(frame, (240, 135), interpolation=area),
            size,
            out,
            interpolation=cv2.INTER_NEAREST,
        ),
        "crop": lambda frame, out: copy(frame[108:972, 192:1728], out),
        "bin": lambda frame, out: cv2.resize(frame, (960, 540), out, interpolation=area),
        "shrink": lambda frame, out: cv2.resize(frame, (800, 450), out, interpolation=area),
        "enlarge": lambda frame, out: cv2.resize(frame, (3840, 2160), out),
        "stats": stats,
        "histogram": histogram,
        "demosaic": lambda frame, out: cv2.cvtColor(frame, cv2.COLOR_BayerRGGB2RGB, out),
        "yuyv-to-rgb": lambda frame, out: cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_YUY2, out),
        "nv12-to-rgb": lambda frame, out: cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12, out),
        "rgb-to-gray": lambda frame, out: cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY, out),
        "fold": lambda frame, out: cv2.reduce(frame, 0, cv2.REDUCE_SUM, out),
        "blobs": blobs(reel),
        "motion-blur": motion_blur(reel),
    }
    return filters[case]


def main(case: str, description: str) -> None:
    reel = Reel(**json.loads(description))
    reel.has_chroma_rows = reel.format == "nv12"
    run_filter = filter_for(case, reel)
    output = run_filter(reel.frame(0), None)  # type: ignore[arg-type]
    print(time_work(reel, Work(lambda frame: run_filter(frame, output))))


if __name__ == "__main__":
    main(*sys.argv[1:])
