"""The staged ops' pixels and masks, against independent references."""

import subprocess
from dataclasses import replace

import cv2
import numpy as np
import pytest

from support import reference
from support.daemon import (
    BUILD,
    ROOT,
    daemon_command,
    raw_camera,
    read_output,
    run_daemon,
    simple_config,
    write_config,
)
from support.generate import ops_for, random_chain, random_shape
from support.library import Reader
from support.masks import masks_of, widen
from support.pictures import ALL_FORMATS, BAYER, FORMATS, Picture, gray, random_picture

SIZES = [(1, 1), (2, 3), (67, 19), (301, 45)]


def special_masks(folder, width, height):
    cv2.imwrite(
        folder / "checks.png", np.indices((height, width)).sum(0).astype(np.uint8) % 2 * 255
    )
    pixel = {"type": "rect", "units": "px", "width": 1, "height": 1}
    return {
        "empty": [{"type": "all"}, {"type": "invert"}],
        "one-pixel": [pixel | {"x": width // 2, "y": height // 2}],
        "corners": [pixel, pixel | {"x": width - 1, "y": height - 1}],
        "checkerboard": [{"type": "image", "file": "checks.png"}],
        "moving": [{"type": "range", "min": 250}, {"type": "grow", "pixels": 1}],
    }


def check(batch, engine, frames, pipelines, slack=0.0, **camera):
    outputs = batch(frames, pipelines, engine, **camera)
    for name, pipeline in pipelines.items():
        pictures, masks = reference.run_pipeline(frames, pipeline)
        try:
            assert np.array_equal(outputs[name].masks, masks)
            for picture, expected in zip(outputs[name].pictures, pictures, strict=True):
                reference.assert_close(picture, expected, slack)
        except AssertionError as error:
            raise AssertionError(f"{pipeline}: {error}") from None


@pytest.mark.parametrize("format", [*FORMATS, "grbg10"])
@pytest.mark.parametrize("width, height", SIZES)
def test_each_op_in_each_format(batch, engine, format, width, height):
    if format in BAYER and width == 1:
        width, height = 2, 2  # a smaller mosaic lacks colours
    rng = np.random.default_rng([width, *format.encode()])
    frames = [random_picture(rng, format, width, height) for _ in range(3)]
    pipelines = {}
    for index, op in enumerate(ops_for(rng, format, width, height)):
        outside = rng.choice(["clear", "hold"] if op["op"] == "fold" else ["clear", "keep", "hold"])
        mask = {"mask": [random_shape(rng), random_shape(rng)]} if index % 3 else {}
        pipelines[f"p{index}"] = {"ops": [op], "outside": str(outside), "slots": 2} | mask
    stride = frames[0].planes()[0][0].nbytes + int(rng.integers(40))
    check(batch, engine, frames, pipelines, stride=stride)


@pytest.mark.parametrize("seed", range(12))
def test_inside_any_mask_a_chain_gives_what_it_gives_unmasked(batch, engine, tmp_path, seed):
    """Exactly so; and the mask is carried through each change of size."""
    rng = np.random.default_rng(seed)
    format = ["gray8", "yuyv", "nv12", "rgb24"][seed % 4]
    width, height = int(rng.integers(200, 700)), int(rng.integers(40, 160))
    frames = [random_picture(rng, format, width, height) for _ in range(4)]
    ops = random_chain(rng, frames[0], 4)
    while any(op["op"] == "fold" or "within_mask" in op for op in ops):
        ops = random_chain(rng, frames[0], 4)
    masks = special_masks(tmp_path, width, height) | {"shape": [random_shape(rng)]}
    pipelines = {name: {"ops": ops, "mask": mask, "slots": 2} for name, mask in masks.items()}
    drawing = {f"drawn-{name}": {"mask": mask} for name, mask in masks.items()}
    outputs = batch(frames, pipelines | drawing | {"whole": {"ops": ops}}, engine)
    for name in masks:
        carried = reference.run_pipeline(frames, {"ops": ops}, outputs[f"drawn-{name}"].masks)[1]
        assert np.array_equal(outputs[name].masks, carried), (name, ops)
        for picture, whole, mask in zip(
            outputs[name].pictures, outputs["whole"].pictures, carried, strict=True
        ):
            black = reference.flat(whole, reference.levels(whole)[0])
            assert picture == reference.select(mask, whole, black), (name, ops)


@pytest.mark.parametrize("seed", range(16))
def test_each_link_of_a_chain_matches_the_reference(batch, engine, seed):
    """Each op is given the daemon's own result of the ops before it, so that ties cannot add up."""
    rng = np.random.default_rng([seed, 1])
    frames = [random_picture(rng, str(rng.choice(list(FORMATS))), 131, 57)]
    frames += [random_picture(rng, frames[0].format, 131, 57) for _ in range(2)]
    ops = random_chain(rng, frames[0], 5)
    outputs = batch(frames, {f"p{n}": {"ops": ops[:n]} for n in range(6)}, engine)
    for count, op in enumerate(ops):
        before, after = outputs[f"p{count}"], outputs[f"p{count + 1}"]
        pictures, masks = reference.run_pipeline(before.pictures, {"ops": [op]}, before.masks)
        assert np.array_equal(after.masks, masks), ops
        for picture, expected in zip(after.pictures, pictures, strict=True):
            if before.masks.all() and op["op"] != "adaptive_threshold":
                scale = max(float(np.abs(c).max()) for c in before.pictures[0].channels)
                reference.assert_close(picture, expected, 1e-5 * scale)


@pytest.mark.parametrize("matrix", ["bt601", "bt709"])
@pytest.mark.parametrize("color_range", ["limited", "full"])
@pytest.mark.parametrize("format", ["yuyv", "nv12", "bgra", "y12", "rgbf32p"])
def test_convert_follows_the_standards(batch, engine, matrix, color_range, format):
    frame = random_picture(np.random.default_rng(1), format, 75, 21)
    frame = replace(frame, matrix=matrix, full_range=color_range == "full")
    pipelines = {name: {"ops": [{"op": "convert", "format": name}]} for name in FORMATS}
    check(batch, engine, [frame], pipelines, color_matrix=matrix, color_range=color_range)


@pytest.mark.parametrize("format", BAYER)
def test_demosaicing(batch, engine, format):
    frame = random_picture(np.random.default_rng(2), format, 70, 11)
    targets = ("rgb24", "rgbf32p", "gray16", "yuv420")
    check(batch, engine, [frame], {t: {"ops": [{"op": "convert", "format": t}]} for t in targets})


def test_opencv_agrees(batch, engine):
    rng = np.random.default_rng(3)
    image = cv2.GaussianBlur(rng.integers(0, 256, (90, 200), np.uint8), (3, 3), 0)
    edge = cv2.BORDER_REPLICATE
    cases = [
        ({"op": "box", "radius": 30}, cv2.blur(image, (61, 61), borderType=edge)),
        ({"op": "gaussian", "sigma": 2}, cv2.GaussianBlur(image, (17, 17), 2, borderType=edge)),
        ({"op": "median", "radius": 7}, cv2.medianBlur(image, 15)),
        ({"op": "erode", "radius": 6}, cv2.erode(image, np.ones((13, 13), np.uint8))),
        ({"op": "resize", "width": 333, "height": 101}, cv2.resize(image, (333, 101))),
        ({"op": "resize", "width": 77, "height": 31}, cv2.resize(image, (77, 31), interpolation=3)),
    ]
    outputs = batch([gray(image)], {f"p{n}": {"ops": [c[0]]} for n, c in enumerate(cases)}, engine)
    for output, (op, expected) in zip(outputs.values(), cases, strict=True):
        assert np.abs(output.pictures[0].channels[0] - expected.astype(int)).max() <= 1, op


@pytest.mark.parametrize("op", [{"op": "box", "radius": 9}, {"op": "gaussian", "sigma": 2.5}])
@pytest.mark.parametrize("format", ["gray8", "gray16", "yuyv"])
def test_within_mask_nothing_comes_in_from_outside(batch, engine, op, format):
    rng = np.random.default_rng(4)
    pipeline = {"mask": [random_shape(rng)], "ops": [op | {"within_mask": True}]}
    noise = [random_picture(rng, format, 150, 70) for _ in range(3)]
    mask = widen(masks_of(noise, pipeline["mask"])[0], noise[0].info.group)
    plain = reference.flat(noise[0], reference.neutral(noise[0], 201))
    frames = [
        reference.select(mask, inside, outside)
        for inside, outside in [(noise[0], noise[1]), (noise[0], noise[2]), (plain, noise[1])]
    ]
    first, second, third = batch(frames, {"out": pipeline}, engine)["out"].pictures
    assert first == second
    assert set(np.unique(third.channels[0][mask])) == {201}


def test_a_nan_spoils_only_the_windows_that_have_it(batch, engine):
    values = np.ones((60, 200), np.float32)
    values[30, 100], values[5, 5] = np.nan, 1e30
    frames = [gray(values), gray(np.ones_like(values)), gray(np.ones_like(values))]
    ops = {"box": {"op": "box", "radius": 8}, "time": {"op": "time_average", "frames": 2}}
    outputs = batch(frames, {name: {"ops": [op]} for name, op in ops.items()}, engine)
    blurred = outputs["box"].pictures[0].channels[0]
    assert np.isnan(blurred).sum() == 17 * 17 and np.isclose(blurred[14:, :90], 1).all()
    assert outputs["time"].pictures[2] == frames[2]


@pytest.mark.parametrize("format", ["gray8", "y12", "f32", "rgb24", "rggb16"])
def test_flatfield_undoes_shading_and_dark_current(batch, engine, tmp_path, format):
    rng = np.random.default_rng(5)
    info, frame = ALL_FORMATS[format], random_picture(rng, format, 50, 20)
    dark = (rng.uniform(0, 0.1, (20, 50)) * info.full_scale).astype(info.dtype)
    flat = (rng.uniform(0.5, 0.9, (20, 50)) * info.full_scale).astype(np.float32)
    flat[3, 4] = 0
    np.save(tmp_path / "dark.npy", dark)
    np.save(tmp_path / "flat.npy", flat)
    op = {"op": "flatfield", "dark": "dark.npy", "flat": "flat.npy"}
    picture = batch([frame], {"out": {"ops": [op]}}, engine)["out"].pictures[0]

    response, gain = flat.astype(float) - dark, np.zeros((20, 50))
    step = 2 if info.model == "bayer" else 1
    for y, x in np.ndindex(step, step):
        part = response[y::step, x::step]
        gain[y::step, x::step][part > 0] = part[part > 0].mean() / part[part > 0]
    expected = [(channel.astype(float) - dark) * gain for channel in frame.channels]
    reference.assert_close(picture, reference.rounded(frame, expected))


def test_the_map_leads_back_to_camera_pixels(start, engine):
    crop = {"op": "crop", "units": "px", "x": 40, "y": 10, "width": 80, "height": 40}
    resize = {"op": "resize", "width": 20, "height": 20, "fit": "contain"}
    frame = Reader(start(simple_config(ops=[crop, {"op": "bin"}, resize]), engine)).read()
    assert list(frame.map_scale) == [4, 4] and list(frame.map_offset) == [40, 10 - 5 * 4]


def test_the_widest_and_the_tallest_frames(batch, engine):
    ops = [{"op": "median"}, {"op": "dilate", "radius": 127}, {"op": "box", "radius": 127}]
    for width, height in [(16384, 3), (3, 16384)]:
        frame = random_picture(np.random.default_rng(6), "gray16", width, height)
        check(batch, engine, [frame], {f"p{n}": {"ops": [op]} for n, op in enumerate(ops)})


def test_the_longest_chain(batch, engine):
    frame = Picture("rgba", [np.full((20, 40), level, np.uint8) for level in (9, 99, 199, 255)])
    ops = [{"op": "box", "radius": 5, "within_mask": True}] * 16
    assert batch([frame], {"out": {"ops": ops}}, engine)["out"].pictures == [frame]


@pytest.mark.parametrize(
    "format, pipeline, message",
    [
        ("rggb8", {"ops": [{"op": "box"}]}, 'add {"op": "convert", "format": "rgb24"} before it'),
        ("c64", {"ops": [{"op": "median"}]}, 'add {"op": "convert", "format": "f32"} before it'),
        ("c64", {"ops": [{"op": "threshold", "level": 1}]}, "has no meaning on c64"),
        ("yuyv", {"ops": [{"op": "fold", "size": 4}]}, "fold takes gray or complex frames"),
        ("f32", {"ops": [{"op": "fold", "size": 4}], "outside": "keep"}, "drop fold"),
        ("f32", {"ops": [{"op": "fold", "size": 7}]}, "does not divide the 240 pixels"),
        ("gray8", {"ops": [{"op": "convert", "format": "rggb8"}]}, "nothing converts to"),
        ("gray8", {"ops": [{"op": "box", "radius": 128}]}, "from 1 to 127"),
        ("gray8", {"ops": [{"op": "resize", "width": 16385, "height": 1}]}, "from 1 to 16384"),
        ("gray8", {"ops": [{"op": "bin", "factor": 13}]}, "larger than the 20x12 frame"),
        ("gray8", {"ops": [{"op": "crop", "x": 1, "width": 1, "height": 1}]}, "has no pixel"),
        ("gray8", {"ops": [{"op": "lut", "table": [0, 256]}]}, "256 is outside"),
        ("nv12", {"ops": [{"op": "pixelate", "size": 3}]}, "must be even"),
        ("gray8", {"ops": [{"op": "stats"}, {"op": "stats"}]}, "give each its own name"),
        (
            "gray8",
            {"ops": [{"op": "stats", "name": "motion"}], "mask": [{"type": "motion"}]},
            "own name",
        ),
        ("gray8", {"ops": [{"op": "flatfield"}]}, "needs"),
        ("gray8", {"ops": [{"op": "flatfield", "dark": "small.png"}]}, "small.png is 2x2 gray8"),
    ],
)
def test_what_has_no_meaning_is_refused(tmp_path, format, pipeline, message):
    cv2.imwrite(tmp_path / "small.png", np.zeros((2, 2), np.uint8))
    camera = {"pattern": "bars", "format": format, "width": 20, "height": 12}
    done = run_daemon(tmp_path, simple_config(camera, **pipeline), "--check")
    assert done.returncode == 2 and "/pipelines/out/ops" in done.stderr and message in done.stderr


def test_an_op_of_a_users_own(tmp_path, engine):
    """`make test-programs` builds this daemon, with OPS=gpu/ops/examples."""
    frame = random_picture(np.random.default_rng(7), "yuyv", 70, 9)
    alone = [{"op": "solarize", "above": 0.25}]
    config = simple_config(raw_camera(tmp_path, [frame]), ops=alone)
    config["pipelines"]["staged"] = {"camera": "cam", "ops": [*alone, {"op": "stats"}]}
    program, *options = daemon_command(engine)
    program = BUILD / "user-ops" / program.relative_to(BUILD)
    command = [program, *options, "--config", write_config(tmp_path, config)]
    subprocess.run([*command, "--batch", "--output", tmp_path], check=True)
    luma = frame.channels[0].astype(int)
    expected = reference.rounded(
        frame, [np.where(luma > 235 / 4, 235 - luma, luma), *frame.channels[1:]]
    )
    for name in config["pipelines"]:
        assert read_output(tmp_path, name).pictures == [expected]
    assert "Turns the light parts negative" in subprocess.check_output(
        [program, "--schema"], text=True
    )


def test_a_users_op_may_leave_its_arguments_unused(tmp_path):
    (tmp_path / "user_ops.h").write_text(
        "PORTABLE float half_value(float value, float white, const float *params)\n"
        "{ return value / 2; }\n"
        'USER_OP(half, "Halves each value.")\n'
    )
    options = ["-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-I", ROOT, "-I", tmp_path]
    subprocess.run(["cc", *options, "-xc", "-"], input=b'#include "gpu/ops/user.h"', check=True)


@pytest.mark.parametrize("level", [40001, 65535])
@pytest.mark.parametrize("shape", [(3, 5000), (5000, 3)])
def test_a_flat_frame_keeps_its_level_however_far_it_shrinks(batch, level, shape):
    frame = Picture("gray16", [np.full(shape, level, np.uint16)])
    output = batch([frame], {"out": {"ops": [{"op": "resize", "width": 1, "height": 1}]}})["out"]
    assert output.pictures[0].channels[0].tolist() == [[level]]
