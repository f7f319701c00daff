"""`stats` and `blobs`, against NumPy and OpenCV."""

import cv2
import numpy as np
import pytest
from scipy import ndimage

from support import filters, reference
from support.generate import random_shape
from support.masks import by_group
from support.pictures import FORMATS, Picture, gray, random_picture


@pytest.mark.parametrize("format", FORMATS)
def test_stats_count_masked_pixels_alone(batch, engine, format):
    rng = np.random.default_rng(list(format.encode()))
    frames = [random_picture(rng, format, 531, 77) for _ in range(3)]
    info = frames[0].info
    moving = [{"type": "range", "min": 0.999 * info.full_scale}, {"type": "grow", "pixels": 2}]
    ops = [{"op": "stats", "bins": 10, "name": "s"}]
    masks = {"fixed": [random_shape(rng)], "moving": [random_shape(rng), *moving]}
    outputs = batch(frames, {name: {"mask": m, "ops": ops} for name, m in masks.items()}, engine)
    top = 1 if info.dtype is np.float32 else info.full_scale + 1
    for output in outputs.values():
        assert output.pictures == reference.run_pipeline(frames, {}, output.masks)[0]
        for frame, mask, event in zip(frames, output.masks, output.events, strict=True):
            for index, channel in enumerate(frame.channels):
                values = channel[by_group(mask, filters.steps(frame, index))].astype(float)
                found = {key: each[index] for key, each in event["results"]["s"].items()}
                histogram = np.histogram(values.clip(0, top), 10, (0, top))[0]
                assert found.pop("histogram") == histogram.tolist()
                expected = [len(values), values.min(), values.max(), values.mean(), values.std()]
                assert list(found.values()) == pytest.approx(expected, rel=1e-7)


def test_stats_of_nothing_and_of_what_is_no_number(batch, engine):
    frames = [
        gray(np.array([[np.nan, np.inf, 2, 4]], np.float32)),
        gray(np.zeros((1, 4), np.float32)),
    ]
    pipeline = {
        "mask": [{"type": "range", "min": 0, "max": 0}, {"type": "invert"}],
        "ops": [{"op": "stats"}],
    }
    first, second = (
        e["results"]["stats"] for e in batch(frames, {"a": pipeline}, engine)["a"].events
    )
    assert first == {"count": [2], "min": [2], "max": [4], "mean": [3], "stddev": [1]}
    assert second == {"count": [0], "min": [None], "max": [None], "mean": [None], "stddev": [None]}


def drawings():
    rings, spiral, border = np.zeros((3, 70, 90), np.uint8)
    for radius, level in [(33, 9), (26, 0), (18, 9), (9, 0), (2, 9)]:
        cv2.circle(rings, (45, 35), radius, level, -1)
    angles = np.linspace(0, 12 * np.pi, 900)
    turns = np.stack([45 + 0.9 * angles * np.cos(angles), 35 + 0.9 * angles * np.sin(angles)], 1)
    cv2.polylines(spiral, [turns.astype(np.int32)], False, 200)
    border[[0, -1]] = border[:, [0, -1]] = border[30:40, :50] = border[33, 20:70] = 1
    border[34:36, 3:9] = 0
    noise = [np.random.default_rng(1).random((70, 90)) < share for share in (0.05, 0.45, 0.6, 0.9)]
    checks = np.indices((70, 90)).sum(0) % 2
    return [np.uint8(each) for each in [rings, spiral, border, *noise, checks, border * 0]]


def as_cycle(points):
    """The same for any starting point and either direction."""
    points = [tuple(point) for point in points]
    steps = zip(points, points[1:] + points[:1], strict=True)
    return sorted(tuple(sorted(step)) for step in steps)


@pytest.mark.parametrize("connectivity", [4, 8])
def test_blobs(batch, engine, connectivity):
    op = {"op": "blobs", "connectivity": connectivity, "contours": True, "max_count": 5000}
    images = drawings()
    events = batch([gray(image) for image in images], {"out": {"ops": [op]}}, engine)["out"].events
    joins, gaps = (
        ndimage.generate_binary_structure(2, n) for n in ((1, 2) if connectivity == 4 else (2, 1))
    )
    for image, event in zip(images, events, strict=True):
        labels, count = ndimage.label(image, joins)  # numbered in raster order
        found = event["results"]["blobs"]
        assert len(found["items"]) == count and not found["truncated"]
        for label, item in enumerate(found["items"], 1):
            own = np.uint8(labels == label)
            ys, xs = own.nonzero()
            assert (item["area"], item["box"]) == (len(xs), list(cv2.boundingRect(own)))
            assert item["centroid"] == pytest.approx([xs.mean(), ys.mean()], abs=0.00051)
            assert item["contour"][0] == [xs[0], ys[0]]
            assert len(item["holes"]) == ndimage.label(np.pad(own, 1) == 0, gaps)[1] - 1
            for contour in [item["contour"], *item["holes"]]:
                assert np.abs(np.diff(contour + contour[:1], axis=0)).max() <= 1
            edge = own & ~ndimage.binary_erosion(own, ndimage.generate_binary_structure(2, 1))
            drawn = {(y, x) for contour in [item["contour"], *item["holes"]] for x, y in contour}
            assert drawn == set(zip(*edge.nonzero(), strict=True))
            if connectivity == 8:
                contours = cv2.findContours(own, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
                ours = sorted(as_cycle(c) for c in [item["contour"], *item["holes"]])
                assert ours == sorted(as_cycle(c[:, 0].tolist()) for c in contours)


def test_blobs_are_masked_filtered_and_limited(batch, engine):
    image = np.zeros((40, 200), np.uint8)
    for number in range(1, 9):
        image[2 : 2 + number, 20 * number : 20 * number + number] = 255
    left = [{"type": "rect", "units": "px", "width": 102, "height": 40}]
    cases = {
        "masked": ({"mask": left}, {}, [1, 4, 9, 16, 10], False),
        "large": ({}, {"min_area": 36}, [36, 49, 64], False),
        "few": ({}, {"max_count": 3}, [1, 4, 9], True),
        "exactly": ({}, {"max_count": 8}, [1, 4, 9, 16, 25, 36, 49, 64], False),
        "short": ({}, {"contours": True, "max_points": 14}, [1, 4, 9], True),
    }
    pipelines = {
        name: case[0] | {"ops": [{"op": "blobs"} | case[1]]} for name, case in cases.items()
    }
    for name, output in batch([gray(image)], pipelines, engine).items():
        found = output.events[0]["results"]["blobs"]
        assert ([item["area"] for item in found["items"]], found["truncated"]) == cases[name][2:]


def test_black_is_the_formats_own(batch, engine):
    luma = np.array([[16, 16, 17, 16, 3, 16]], np.uint8)
    blue = np.array([[0, 0, 0, 0, 1, 0]], np.uint8)
    yuv = Picture("yuyv", [luma, np.full((1, 3), 99, np.uint8), np.full((1, 3), 99, np.uint8)])
    for frame, x in [(yuv, 2), (Picture("rgba", [0 * blue, 0 * blue, blue, 255 - blue]), 4)]:
        event = batch([frame], {"out": {"ops": [{"op": "blobs"}]}}, engine)["out"].events[0]
        assert [item["box"] for item in event["results"]["blobs"]["items"]] == [[x, 0, 1, 1]]
