"""How well `motion` finds known objects laid over real footage, with OpenCV's MOG2 beside it.

usage: motion_quality.py FRISKETD FOOTAGE CLIP WIDTH HEIGHT CASE

Prints one JSON line. docs/motion.md describes the method.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from opencv import Array, cv2

FPS = 15
EMPTY_FRAMES = 30  # for both to learn the background
HALF_FRAMES = 30  # with objects, before the step in gain and again after it
GAIN = 1.3
NOISE = 3.0
BLACK, WHITE = 16, 235
LEAST_OBJECT_SHARE, MOST_BACKGROUND_SHARE = 0.97, 0.02


@dataclass(frozen=True)
class Clip:
    file: str
    empty: range  # frames in which nothing moves
    seed: int


CLIPS = {
    "room": Clip("one-by-one-person-detection.mp4", range(0, 20), 1),
    "tarmac": Clip("car-detection.mp4", range(0, 40), 2),
    "bottles": Clip("bottle-detection.mp4", range(0, 30), 3),
}


@dataclass(frozen=True)
class Thing:
    luma: Array
    shape: Array
    start: Array
    velocity: Array

    def place(self, frame: int, height: int, width: int) -> tuple[slice, slice]:
        """It bounces off the frame's edges."""
        room = np.array([height, width]) - self.shape.shape
        travelled = self.start * room + self.velocity * frame
        top, left = np.abs((travelled + room) % (2 * room) - room).astype(int)
        return slice(top, top + self.shape.shape[0]), slice(left, left + self.shape.shape[1])


@dataclass(frozen=True)
class Truth:
    objects: Array
    visible: Array  # less where an object and the scene behind it both clip to the same white


def make_things(rng: np.random.Generator, frame_height: int) -> list[Thing]:
    """Boxes and ellipses from dark to light, whatever lies behind them, in a shuffled order."""
    count = 6 if frame_height < 720 else 10
    widths = np.geomspace(24, frame_height / 7, count).round().astype(int)
    things = []
    for index, level in enumerate(rng.permutation(np.linspace(35, 215, count))):
        width = int(widths[index])
        height = int(width * rng.uniform(1, 2))
        grain = int(rng.integers(4, 16))
        blotches = rng.normal(level, rng.uniform(8, 25), (height // grain + 2, width // grain + 2))
        luma = cv2.resize(blotches, (width, height), interpolation=cv2.INTER_CUBIC)
        y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
        shape = x * x + y * y <= (1 if index % 2 else 2)
        heading, speed = rng.uniform(0, 2 * np.pi), rng.uniform(1, 8) * frame_height / 720
        velocity = speed * np.array([np.sin(heading), np.cos(heading)])
        things.append(Thing(luma.clip(BLACK, WHITE), shape, rng.random(2), velocity))
    return things


def empty_scene(path: Path, frames: range) -> list[Array]:
    """Limited-range luma, forward and then backward so that it repeats without a jump."""
    video = cv2.VideoCapture(str(path))
    pictures = [video.read()[1] for _ in range(frames.stop)][frames.start :]
    grays = [cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in pictures]
    lumas = [gray.astype(np.float32) * ((WHITE - BLACK) / 255) + BLACK for gray in grays]
    return lumas + lumas[-2:0:-1]


def film(footage: Path, clip: Clip, width: int, height: int) -> Iterator[tuple[Array, Truth]]:
    rng = np.random.default_rng([clip.seed, height])
    scene = empty_scene(footage / clip.file, clip.empty)
    things = make_things(rng, height)
    for frame in range(EMPTY_FRAMES + 2 * HALF_FRAMES):
        behind = cv2.resize(scene[frame % len(scene)], (width, height))
        luma = behind.copy()
        objects = np.zeros((height, width), bool)
        for thing in things if frame >= EMPTY_FRAMES else []:
            place = thing.place(frame, height, width)
            luma[place][thing.shape] = thing.luma[thing.shape]
            objects[place] |= thing.shape
        gain = GAIN if frame >= EMPTY_FRAMES + HALF_FRAMES else 1
        clips = np.minimum(luma, behind) >= (255 - BLACK) / gain + BLACK
        luma = luma + NOISE * rng.standard_normal(luma.shape, np.float32)
        luma = ((luma - BLACK) * gain + BLACK).round().clip(0, 255)
        yield luma.astype(np.uint8), Truth(objects, objects & ~clips)


def frisket_masks(daemon: str, lumas: list[Array]) -> Iterator[Array]:
    height, width = lumas[0].shape
    camera = {"file": "in.raw", "format": "yuyv", "width": width, "height": height, "fps": FPS}
    pipeline = {"camera": "cam", "mask": [{"type": "motion"}]}
    with tempfile.TemporaryDirectory(prefix="frisket-quality") as name:
        folder = Path(name)
        with (folder / "in.raw").open("wb") as file:
            for luma in lumas:
                file.write((luma.astype("<u2") | 128 << 8).tobytes())
        config = folder / "frisket.json"
        config.write_text(json.dumps({"cameras": {"cam": camera}, "pipelines": {"out": pipeline}}))
        command = [daemon, "--engine", "cpu", "--config", str(config), "--batch", "--output", name]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stderr)
        bits = np.fromfile(folder / "out.mask", np.uint8).reshape(len(lumas), height, -1)
    return (np.unpackbits(rows, axis=1, count=width, bitorder="little") > 0 for rows in bits)


def mog2_masks(lumas: list[Array]) -> Iterator[Array]:
    """Without shadow detection, which on gray pictures takes dark objects for shadows."""
    subtractor = cv2.createBackgroundSubtractorMOG2(detectShadows=False)
    return (subtractor.apply(luma) > 0 for luma in lumas)


def shares(masks: Iterator[Array], truths: list[Truth]) -> dict[str, list[float]]:
    """The share of each kind of pixel that is set: before the step in gain, and after it."""
    counts = [
        [
            (np.count_nonzero(mask & kind), np.count_nonzero(kind))
            for kind in (truth.objects, truth.visible, ~truth.objects)
        ]
        for mask, truth in zip(masks, truths, strict=True)
    ]
    found, total = np.reshape(counts[EMPTY_FRAMES:], (2, HALF_FRAMES, 3, 2)).sum(axis=1).T
    kinds = ("objects", "visible_objects", "background")
    return dict(zip(kinds, (found / total).round(4).tolist(), strict=True))


def measure(daemon: str, footage: Path, clip: Clip, width: int, height: int) -> dict[str, Any]:
    if not (footage / clip.file).exists():
        return {"skipped": f"$FOOTAGE has no {clip.file}"}
    frames = list(film(footage, clip, width, height))
    lumas, truths = [luma for luma, _ in frames], [truth for _, truth in frames]
    ours = shares(frisket_masks(daemon, lumas), truths)
    finds_enough = min(ours["objects"]) >= LEAST_OBJECT_SHARE
    return {
        "frisket": ours,
        "mog2": shares(mog2_masks(lumas), truths),
        "target": {"objects": LEAST_OBJECT_SHARE, "background": MOST_BACKGROUND_SHARE},
        "met": finds_enough and max(ours["background"]) <= MOST_BACKGROUND_SHARE,
    }


def main(daemon: str, footage: str, clip: str, width: str, height: str, case: str) -> None:
    figures = measure(daemon, Path(footage), CLIPS[clip], int(width), int(height))
    print(json.dumps({"case": case, **figures}))


if __name__ == "__main__":
    main(*sys.argv[1:])
