""".npy and PNG cameras, and `--output-format`, against NumPy and OpenCV."""

import os
import pty
import re
import subprocess
import time

import cv2
import numpy as np
import pytest

from support.daemon import (
    daemon_command,
    raw_camera,
    read_output,
    run_daemon,
    simple_config,
    write_config,
)
from support.library import Reader
from support.pictures import random_picture

RNG = np.random.default_rng(4)


def noise(dtype, *shape):
    if np.issubdtype(dtype, np.integer):
        return RNG.integers(0, 4096, shape).astype(dtype)
    values = RNG.normal(size=shape)
    return (values + 1j * values[::-1] if np.dtype(dtype).kind == "c" else values).astype(dtype)


def run(tmp_path, camera, *arguments, output="output"):
    config = simple_config(camera)
    return run_daemon(tmp_path, config, "--batch", "--output", tmp_path / output, *arguments)


def played(tmp_path, camera):
    done = run(tmp_path, camera)
    assert done.returncode == 0, done.stderr
    output = read_output(tmp_path / "output", "out")
    first = output.events[0]
    return (len(output.events), first["width"], first["height"], first["format"]), output.raw


@pytest.mark.parametrize(
    "dtype, shape, asked, expected",
    [
        ("u1", (5, 7), {}, (1, 7, 5, "gray8")),
        ("u1", (5, 7, 1), {}, (1, 7, 5, "gray8")),
        ("u1", (9, 5, 7), {"format": "rggb8"}, (9, 7, 5, "rggb8")),
        ("u1", (5, 7, 3), {}, (1, 7, 5, "rgb24")),
        ("u1", (5, 7, 3), {"format": "gray8"}, (5, 3, 7, "gray8")),
        ("u1", (2, 5, 7, 3), {"format": "bgr24"}, (2, 7, 5, "bgr24")),
        ("u1", (5, 7, 4), {}, (1, 7, 5, "rgba")),
        ("u2", (2, 5, 7), {"format": "y12"}, (2, 7, 5, "y12")),
        ("u2", (5, 7, 3), {"format": "gray16"}, (5, 3, 7, "gray16")),
        ("f8", (2, 50, 70), {}, (2, 70, 50, "f32")),
        ("f4", (3, 5, 7), {"format": "f32"}, (3, 7, 5, "f32")),
        ("f4", (3, 5, 7), {"format": "rgbf32p"}, (1, 7, 5, "rgbf32p")),
        ("f4", (2, 3, 5, 7), {}, (2, 7, 5, "rgbf32p")),
        ("f8", (50, 70, 3), {}, (1, 70, 50, "rgbf32p")),
        ("c8", (2, 5, 7), {}, (2, 7, 5, "c64")),
        ("c16", (5, 7), {}, (1, 7, 5, "c64")),
    ],
)
def test_npy_cameras(tmp_path, dtype, shape, asked, expected):
    array = noise(dtype, *shape)
    np.save(tmp_path / "in.npy", array)
    if expected[3] == "rgbf32p" and shape[-1] == 3:
        array = array.transpose(2, 0, 1)
    narrowed = array.astype({"f8": "f4", "c16": "c8"}.get(dtype, dtype))
    assert played(tmp_path, {"file": "in.npy"} | asked) == (expected, narrowed.tobytes())


@pytest.mark.parametrize(
    "array, asked, message",
    [
        (noise("f4", 3, 5, 7), {}, "could be 1 frame of 7x5 rgbf32p or 3 frames of 7x5 f32"),
        (noise("u2", 5, 7, 3), {}, "looks like a colour picture"),
        (noise("f4", 5, 7, 4), {}, "looks like a colour picture"),
        (noise("i8", 5, 7), {}, "type is <i8"),
        (noise(">u2", 5, 7), {}, "little-endian"),
        (noise("u1", 5, 7).T, {}, "ascontiguousarray"),
        (noise("u1", 5), {}, "2 to 4 dimensions"),
        (noise("u1", 0, 5, 7), {}, "(0, 5, 7) is not a frame"),
        (noise("u1", 1, 16385), {}, "sides of 1 to 16384"),
        (noise("u1", 5, 7), {"format": "y12"}, "with the camera's format"),
        (noise("u1", 5, 7), {"stride": 8}, "only for raw files"),
    ],
)
def test_an_array_that_does_not_fit_is_refused(tmp_path, array, asked, message):
    np.save(tmp_path / "in.npy", array)
    done = run(tmp_path, {"file": "in.npy"} | asked)
    assert done.returncode == 2 and message in done.stderr


@pytest.mark.parametrize(
    "array, asked, format",
    [
        (noise("u1", 5, 7), {}, "gray8"),
        (noise("u2", 5, 7), {}, "gray16"),
        (noise("u2", 5, 7), {"format": "bggr12"}, "bggr12"),
        (noise("u1", 5, 7, 3), {}, "rgb24"),
        (noise("u1", 5, 7, 4), {}, "rgba"),
    ],
)
def test_png_cameras(tmp_path, array, asked, format):
    as_opencv = array if array.ndim == 2 else array[..., [2, 1, 0, 3][: array.shape[2]]]
    cv2.imwrite(tmp_path / "in.png", as_opencv)
    assert played(tmp_path, {"file": "in.png"} | asked) == ((1, 7, 5, format), array.tobytes())


def test_a_png_loops(start, tmp_path):
    array = noise("u2", 5, 7)
    cv2.imwrite(tmp_path / "in.png", array)
    reader = Reader(start(simple_config({"file": "in.png", "loop": True, "fps": 300})))
    for _ in range(10):
        assert np.array_equal(reader.read().picture.channels[0], array)


@pytest.mark.parametrize("name, save", [("in.png", cv2.imwrite), ("in.npy", np.save)])
def test_a_cut_off_picture_fails(tmp_path, name, save):
    save(tmp_path / name, noise("u1", 50, 70))
    os.truncate(tmp_path / name, 1000)
    done = run(tmp_path, {"file": name})
    assert done.returncode == 1 and "stopped after 0 frames" in done.stderr


def written(tmp_path, format, container):
    frames = [random_picture(RNG, format, 37, 11) for _ in range(3)]
    done = run(tmp_path, raw_camera(tmp_path, frames), "--output-format", container)
    assert done.returncode == 0, done.stderr
    return frames


@pytest.mark.parametrize("format", ["gray8", "y12", "f32", "c64", "rgb24", "rgba", "rgbf32p"])
def test_npy_output(tmp_path, format):
    expected = np.array([frame.channels for frame in written(tmp_path, format, "npy")])
    if format == "c64":
        expected = expected[:, 0] + 1j * expected[:, 1]
    elif format != "rgbf32p":
        expected = expected.transpose(0, 2, 3, 1).squeeze()
    np.testing.assert_array_equal(np.load(tmp_path / "output/out.npy"), expected, strict=True)


@pytest.mark.parametrize("format", ["gray8", "gray16", "rggb10", "rgb24", "bgr24", "rgba", "bgra"])
def test_png_output(tmp_path, format):
    for number, frame in enumerate(written(tmp_path, format, "png")):
        loaded = cv2.imread(tmp_path / f"output/out-{number:06}.png", cv2.IMREAD_UNCHANGED)
        expected = np.dstack(frame.channels[2::-1] + frame.channels[3:]).squeeze()
        np.testing.assert_array_equal(loaded, expected, strict=True)


def test_png_output_replaces_a_longer_run_and_nothing_else(tmp_path):
    earlier = [f"out-{number:06}.png" for number in range(6)]
    others = ["out-000100.png", "other-000004.png"]
    (tmp_path / "output").mkdir()
    for name in earlier + others:
        (tmp_path / "output" / name).touch()
    count = len(written(tmp_path, "gray8", "png"))
    assert {path.name for path in tmp_path.glob("output/*.png")} == {*earlier[:count], *others}


def test_y4m_output(tmp_path):
    frames = written(tmp_path, "nv12", "y4m")
    header, data = (tmp_path / "output/out.y4m").read_bytes().split(b"\n", 1)
    assert header.startswith(b"YUV4MPEG2 W37 H11 F30:1 ") and b" C420" in header
    assert data == b"".join(b"FRAME\n" + b"".join(c.tobytes() for c in f.channels) for f in frames)


@pytest.mark.parametrize(
    "format, container, message",
    [
        ("yuyv", "npy", "use --output-format raw or y4m"),
        ("f32", "png", "use --output-format raw or npy"),
        ("rgb24", "y4m", "a convert to yuv420"),
        ("gray8", "pgn", "allowed: raw, npy, png, y4m"),
    ],
)
def test_what_a_container_cannot_hold_is_refused_first(tmp_path, format, container, message):
    camera = raw_camera(tmp_path, [random_picture(RNG, format, 4, 4)])
    done = run(tmp_path, camera, "--output-format", container)
    assert done.returncode == 2 and message in done.stderr
    assert not (tmp_path / "output").exists()


def test_a_numbered_output_never_overwrites_the_input(tmp_path):
    cv2.imwrite(tmp_path / "out-000000.png", noise("u1", 5, 7))
    done = run(tmp_path, {"file": "out-000000.png"}, "--output-format", "png", output=".")
    assert done.returncode == 2 and "would overwrite" in done.stderr


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_batch_shows_progress_on_a_terminal_alone(tmp_path, is_terminal):
    np.save(tmp_path / "in.npy", noise("u1", 5, 300, 300))
    os.mkfifo(tmp_path / "out.raw")  # the batch lasts until this is read
    config = write_config(tmp_path, simple_config({"file": "in.npy"}))
    ours, its = pty.openpty() if is_terminal else os.pipe()
    command = [*daemon_command(), "--config", config, "--batch", "--output", tmp_path]
    with subprocess.Popen(command, stderr=its), (tmp_path / "out.raw").open("rb") as frames:
        time.sleep(0.6)
        frames.read()
    assert bool(re.search(rb"\d of 5 frames", os.read(ours, 4096))) == is_terminal
    os.close(ours)
    os.close(its)
