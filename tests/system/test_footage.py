"""Real footage through a live daemon. FOOTAGE names a folder of .mp4 clips."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest

from support import reference
from support.daemon import raw_camera, simple_config
from support.library import Reader
from support.pictures import Picture

CLIPS = sorted(Path(os.environ["FOOTAGE"]).glob("*.mp4")) if os.environ.get("FOOTAGE") else []


def decode(path, count):
    video = cv2.VideoCapture(str(path))
    frames = []
    for number in range(count * 8):
        ok, bgr = video.read()
        assert ok
        if number % 8 == 0:
            y, cr, cb = cv2.split(cv2.cvtColor(cv2.resize(bgr, (1920, 1080)), cv2.COLOR_BGR2YCrCb))
            frames.append(Picture("yuyv", [y, cb[:, ::2], cr[:, ::2]]))
    return frames


@pytest.mark.skipif(not CLIPS, reason="FOOTAGE names no folder of clips")
def test_a_separate_reader_gets_the_right_pixels(start, tmp_path, engine):
    frames = [frame for clip in CLIPS for frame in decode(clip, 4)]
    pipeline = {
        "mask": [{"type": "range", "min": 90, "max": 130}, {"type": "shrink", "pixels": 2}],
        "ops": [{"op": "linear", "gain": 1.4, "offset": -20}],
    }
    pictures, masks = reference.run_pipeline(frames, pipeline)
    assert 0.02 < masks.mean() < 0.9
    camera = raw_camera(tmp_path, frames, loop=True, fps=60)
    reader = Reader(start(simple_config(camera, **pipeline), engine), mode="latest")
    for _ in range(3 * len(frames)):
        frame = reader.read()
        assert np.array_equal(frame.mask, masks[frame.driver_sequence])
        assert frame.picture == pictures[frame.driver_sequence]
