"""Pixels and masks from `--batch`, against NumPy."""

import numpy as np
import pytest

from support import reference
from support.generate import random_pipeline
from support.pictures import FORMATS, gray, random_picture


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("seed", range(3))
def test_random_pipelines_match_the_reference(batch, engine, format, seed):
    rng = np.random.default_rng([seed, *format.encode()])
    width, height = (int(rng.integers(1, most)) for most in [(9, 5), (140, 40), (700, 70)][seed])
    frames = [random_picture(rng, format, width, height) for _ in range(9)]
    camera = {"color_range": str(rng.choice(["limited", "full"]))}
    for frame in frames:
        frame.full_range = camera["color_range"] == "full"
    if seed > 0:
        camera["stride"] = frames[0].planes()[0][0].nbytes + int(rng.integers(1, 50))
    pipelines = {f"p{index}": random_pipeline(rng, format) for index in range(12)}

    outputs = batch(frames, pipelines, engine, **camera)

    for name, pipeline in pipelines.items():
        pictures, masks = reference.run_pipeline(frames, pipeline)
        assert np.array_equal(outputs[name].masks, masks), pipeline
        assert outputs[name].pictures == pictures, pipeline
        assert [event["sequence"] for event in outputs[name].events] == list(range(9))
        coverage = [event["coverage"] for event in outputs[name].events]
        assert coverage == pytest.approx(masks.mean(axis=(1, 2)))


def test_integers_round_and_saturate_after_each_op(batch, engine):
    frame = gray(np.array([[0, 1, 3, 5, 100, 200]], np.uint8))
    halve, double = {"op": "linear", "gain": 0.5}, {"op": "linear", "gain": 2}
    outputs = batch([frame], {"a": {"ops": [halve, double]}, "b": {"ops": [double, halve]}}, engine)
    assert list(outputs["a"].raw) == [0, 0, 4, 4, 100, 200]
    assert list(outputs["b"].raw) == [0, 1, 3, 5, 100, 128]


def test_white_is_above_the_level_only(batch, engine):
    frame = gray(np.array([[99, 100, 101]], np.uint8))
    output = batch([frame], {"out": {"ops": [{"op": "threshold", "level": 100}]}}, engine)["out"]
    assert list(output.raw) == [0, 0, 255]


def test_floats_that_are_no_numbers_pass_and_are_in_no_range(batch, engine):
    frame = gray(np.array([[np.nan, np.inf, -np.inf, 1e-42, 0.5]], np.float32))
    pipelines = {"plain": {}, "range": {"mask": [{"type": "range", "min": 0}]}}
    outputs = batch([frame], pipelines, engine)
    assert outputs["plain"].raw == frame.to_bytes()
    assert outputs["range"].masks[0, 0].tolist() == [False, True, False, True, True]


def test_a_full_size_frame(batch, engine):
    rng = np.random.default_rng(1)
    frames = [random_picture(rng, "nv12", 1920, 1080) for _ in range(2)]
    pipeline = {
        "mask": [{"type": "ellipse", "x": 0.1, "y": 0.1, "width": 0.7, "height": 0.6}],
        "ops": [{"op": "linear", "gain": 1.3, "offset": -9}],
    }
    output = batch(frames, {"out": pipeline}, engine, stride=2048)["out"]
    assert output.pictures == reference.run_pipeline(frames, pipeline)[0]
