"""What the random pipelines of test_results.py do not reach."""

import cv2
import numpy as np
import pytest

from support.daemon import run_daemon, simple_config
from support.library import Reader
from support.masks import draw, luma, masks_of
from support.pictures import gray, random_picture

STAR = [[0.5, 0.02], [0.79, 0.93], [0.03, 0.37], [0.97, 0.37], [0.21, 0.93]]
SHAPES = {
    "rect": {"type": "rect", "x": 0.1, "y": 1 / 3, "width": 0.7, "height": 0.1 + 0.2},
    "ellipse": {"type": "ellipse", "x": -0.2, "y": 0.3, "width": 0.7, "height": 0.9},
    "star": {"type": "polygon", "points": STAR},
}


def blank(width, height, count=1):
    return [gray(np.zeros((height, width), np.uint8))] * count


def mask_of(batch, frames, *steps):
    return batch(frames, {"out": {"mask": list(steps)}})["out"].masks


def test_a_pixel_is_in_a_shape_when_its_centre_is(batch):
    rect = {"type": "rect", "units": "px", "x": 1.5, "y": 0.6, "width": 2, "height": 1.1}
    assert np.argwhere(mask_of(batch, blank(6, 3), rect)[0]).tolist() == [[1, 1], [1, 2]]


@pytest.mark.parametrize("width, height", [(1280, 720), (1920, 1080)])
def test_fractions_land_within_a_pixel(batch, width, height):
    outputs = batch(blank(width, height), {name: {"mask": [s]} for name, s in SHAPES.items()})
    square = np.ones((3, 3), np.uint8)
    for name, shape in SHAPES.items():
        exact = draw(shape, width, height).astype(np.uint8)
        mask = outputs[name].masks[0]
        assert (cv2.erode(exact, square) <= mask).all() and (
            mask <= cv2.dilate(exact, square)
        ).all()
        assert (mask != exact).sum() < 10


def test_shapes_survive_a_hundred_rounds_of_get_and_patch(start):
    camera = {"pattern": "bars", "width": 1280, "height": 720, "format": "gray8", "fps": 60}
    on_centres = {
        "type": "rect",
        "x": 0.5 / 1280 + 0.7,
        "y": 0.5 / 720,
        "width": 0.1,
        "height": 0.1,
    }
    daemon = start(simple_config(camera, mask=[*SHAPES.values(), on_centres]))
    before = Reader(daemon).read().mask
    first = daemon.call("config.get")["config"]
    for _ in range(100):
        daemon.call("config.patch", patch=daemon.call("config.get")["config"])
    assert daemon.call("config.get") == {"generation": 101, "config": first}
    assert np.array_equal(Reader(daemon).read().mask, before)


def test_the_middle_of_a_star_depends_on_the_fill_rule(batch):
    star = SHAPES["star"]
    assert mask_of(batch, blank(50, 50), star)[0, 25, 25]
    assert not mask_of(batch, blank(50, 50), star | {"fill_rule": "evenodd"})[0, 25, 25]


@pytest.mark.parametrize("pixels", [1, 8, 15, 16, 63, 64, 130, 1024])
def test_grow_and_shrink_by_any_distance(batch, pixels):
    rng = np.random.default_rng(pixels)
    dots = (rng.random((3, 290, 517)) < 0.2 / (2 * min(pixels, 130) + 1) ** 2).astype(np.uint8)
    dots[0, 0, 0] = dots[1, -1, -1] = 1
    pipelines = {
        "grow": {"mask": [{"type": "range", "min": 1}, {"type": "grow", "pixels": pixels}]},
        "shrink": {"mask": [{"type": "range", "max": 0}, {"type": "shrink", "pixels": pixels}]},
    }
    frames = [gray(frame) for frame in dots]
    for name, output in batch(frames, pipelines).items():
        assert np.array_equal(output.masks, masks_of(frames, pipelines[name]["mask"]))


@pytest.mark.parametrize("pixels", [1, 3, 8, 20, 70, 300])
@pytest.mark.parametrize("width", [1024, 1999])
def test_grow_and_shrink_a_few_boxes_in_a_wide_frame(batch, pixels, width):
    """Their edges lie near multiples of 64, where empty parts begin to be skipped."""
    rng = np.random.default_rng(pixels + width)
    boxes = np.zeros((12, 150, width), np.uint8)
    for frame in boxes:
        for _ in range(rng.integers(1, 4)):
            offsets = rng.choice([-pixels, 0, pixels], 2) + rng.integers(-1, 2, 2)
            left, right = np.sort(64 * rng.integers(0, width // 64 + 2, 2) + offsets).clip(0)
            top, bottom = np.sort(rng.integers(-30, 180, 2)).clip(0)
            frame[top : bottom + 1, left : right + 1] = 1
    pipelines = {
        step: {"mask": [{"type": "range", "min": 1}, {"type": step, "pixels": pixels}]}
        for step in ("grow", "shrink")
    }
    frames = [gray(frame) for frame in boxes]
    for name, output in batch(frames, pipelines).items():
        assert np.array_equal(output.masks, masks_of(frames, pipelines[name]["mask"]))


def jumping_boxes(rng, count, width, height):
    """Most of each frame is black, and not where the last was."""
    frames = np.zeros((count, height, width), np.uint8)
    for frame in frames:
        for value in (80, 160, 240):
            x, y = rng.integers(0, width), rng.integers(0, height)
            frame[y : y + rng.integers(1, 40), x : x + rng.integers(1, 300)] = value
    return [gray(frame) for frame in frames]


def random_step(rng):
    combine = str(rng.choice(["or", "or", "and", "subtract"]))
    x, y = int(rng.integers(0, 900)), int(rng.integers(0, 60))
    steps = [
        {"type": "range", "min": int(rng.choice([1, 100, 200])), "combine": combine},
        {"type": "rect", "units": "px", "x": x, "y": y, "width": 400, "height": 40}
        | {"combine": combine},
        {"type": "grow", "pixels": int(rng.integers(0, 40))},
        {"type": "shrink", "pixels": int(rng.integers(0, 5))},
        {"type": "linger", "frames": int(rng.integers(0, 3))},
        {"type": "invert"},
    ]
    return steps[rng.choice(len(steps), p=[0.3, 0.2, 0.2, 0.1, 0.1, 0.1])]


@pytest.mark.parametrize("seed", range(3))
def test_a_sparse_mask_keeps_nothing_of_its_slot_s_last(batch, seed):
    rng = np.random.default_rng(seed)
    frames = jumping_boxes(rng, 10, 1300, 100)
    pipelines = {}
    for index in range(16):
        steps = [random_step(rng) for _ in range(rng.integers(1, 5))]
        steps.insert(index % 2, {"type": "range", "min": 100, "max": 200})
        pipelines[f"p{index}"] = {"mask": steps, "slots": 2}
    pixels = np.array([luma(frame) for frame in frames])
    for name, output in batch(frames, pipelines).items():
        expected = masks_of(frames, pipelines[name]["mask"])
        assert np.array_equal(output.masks, expected), pipelines[name]
        assert np.array_equal([luma(frame) for frame in output.pictures], pixels * expected)


def test_motion_is_the_same_wherever_it_stands_in_a_chain(batch):
    frames = blank(1300, 100, 3) + jumping_boxes(np.random.default_rng(1), 12, 1300, 100)
    motion = {"type": "motion"}
    chains = {
        "alone": [motion],
        "grown": [motion, {"type": "grow", "pixels": 5}],
        "second": [{"type": "all"}, motion | {"combine": "and"}],
    }
    outputs = batch(frames, {name: {"mask": steps, "slots": 2} for name, steps in chains.items()})
    alone = outputs["alone"].masks
    assert all(0 < mask.mean() < 0.5 for mask in alone[3:])
    assert np.array_equal(outputs["second"].masks, alone)
    square = np.ones((11, 11), np.uint8)
    grown = [cv2.dilate(mask.astype(np.uint8), square) for mask in alone]
    assert np.array_equal(outputs["grown"].masks, grown)


@pytest.mark.parametrize("frames", [1, 7, 8, 37])
def test_linger_keeps_a_pixel_for_exactly_that_many_frames(batch, frames):
    flashes = (np.random.default_rng(frames).random((60, 3, 70)) < 0.03).astype(np.uint8)
    pictures = [gray(frame) for frame in flashes]
    steps = [{"type": "range", "min": 1}, {"type": "linger", "frames": frames}]
    assert np.array_equal(mask_of(batch, pictures, *steps), masks_of(pictures, steps))


def test_range_goes_by_the_luma_of_rgb(batch):
    frame = random_picture(np.random.default_rng(2), "rgb24", 201, 50)
    mask = mask_of(batch, [frame], {"type": "range", "min": 100, "max": 150})[0]
    values = luma(frame)
    assert mask[(values > 99.52) & (values < 150.48)].all()
    assert not mask[(values < 99.48) | (values > 150.52)].any()


@pytest.mark.parametrize("size", [(97, 41), (10, 7), (400, 300)])
@pytest.mark.parametrize("kind", ["gray", "gray16", "rgb", "alpha", "one-bit"])
def test_an_image_is_stretched_and_set_where_light_and_opaque(batch, tmp_path, kind, size):
    wanted = np.random.default_rng(3).random(size[::-1]) < 0.4
    level = np.where(wanted, 150, 100).astype(np.uint8)
    white = np.full_like(level, 255)
    images = {
        "gray": level,
        "gray16": level.astype(np.uint16) * 257,
        "rgb": np.dstack([level] * 3),
        "alpha": np.dstack([white, white, white, level]),
        "one-bit": wanted * white,
    }
    cv2.imwrite(tmp_path / "m.png", images[kind], [cv2.IMWRITE_PNG_BILEVEL, int(kind == "one-bit")])
    rows = (2 * np.arange(41) + 1) * size[1] // (2 * 41)
    columns = (2 * np.arange(97) + 1) * size[0] // (2 * 97)
    mask = mask_of(batch, blank(97, 41), {"type": "image", "file": "m.png"})[0]
    assert np.array_equal(mask, wanted[np.ix_(rows, columns)])


@pytest.mark.parametrize(
    "step, cause",
    [
        ({"type": "polygon", "points": [[0, 0], [1, 1]]}, "points: must have 3 to 4096 points"),
        ({"type": "polygon", "points": [[0, 0], [0.5, 0.5], [1, 1]]}, "one line"),
        ({"type": "polygon", "points": [[0, 0], [1], [1, 1]]}, "points/1: a point is"),
        ({"type": "polygon", "points": [[0, 0], [640, 0], [0, 480]]}, "640 looks like pixels"),
        ({"type": "rect", "x": 100, "width": 50, "height": 50}, 'add "units": "px"'),
        ({"type": "rect", "width": 0.5, "height": 0.5, "units": "px"}, "look like fractions"),
        ({"type": "ellipse", "width": 0, "height": 0.5}, "width: must be above 0"),
        ({"type": "image", "file": "frisket.json"}, "as a PNG"),
        ({"type": "image", "file": "absent.png"}, "absent.png: No such file"),
        ({"type": "image", "file": "cut.png"}, "the PNG is damaged"),
        ({"type": "range", "min": 9, "max": 3}, "above max"),
        ({"type": "range", "min": 0.2, "max": 0.8}, "no value of yuyv"),
        ({"type": "grow", "pixels": 2, "combine": "and"}, 'unknown key "combine"'),
    ],
)
def test_a_step_that_makes_no_sense_is_refused_with_the_cause(tmp_path, step, cause):
    noise = np.random.default_rng(4).integers(0, 256, (50, 50), np.uint8)
    (tmp_path / "cut.png").write_bytes(cv2.imencode(".png", noise)[1].tobytes()[:500])
    done = run_daemon(tmp_path, simple_config(mask=[{"type": "all"}, step]), "--check")
    assert done.returncode == 2
    assert "/pipelines/out/mask/1" in done.stderr and cause in done.stderr


def test_a_missing_image_is_found_before_the_camera_is(tmp_path):
    config = simple_config({"device": "absent"}, mask=[{"type": "image", "file": "absent.png"}])
    done = run_daemon(tmp_path, config, "--check")
    assert done.returncode == 2 and "/pipelines/out/mask/0/file" in done.stderr
