"""MJPEG from files and from the scripted driver, against OpenCV's decoder."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest

from support.daemon import read_output, run_daemon, simple_config
from support.driver import Mode, ScriptedCamera
from support.library import Reader

RNG = np.random.default_rng(6)
SAMPLES = os.environ.get("CAMERA_SAMPLES")
DECODED = {"420": "yuv420", "422": "yuyv", "gray": "gray8", "444": "rgb24", "411": "rgb24"}
BLOCKS = {"420": (16, 16), "422": (8, 16), "gray": (8, 8), "444": (8, 8), "411": (8, 32)}


def scene(width=96, height=48):
    """Sharp in brightness and smooth in colour, so that chroma's upsampling matters little."""
    y, x = np.mgrid[:height, :width]
    colour = np.dstack([60 + x // 2, 150 - x // 3, 60 + y]) + RNG.integers(0, 20, 3)
    return (colour + RNG.integers(0, 60, (height, width, 1))).astype(np.uint8)


def encode(bgr, sampling="422", *options):
    if sampling == "gray":
        return cv2.imencode(".jpg", bgr[..., 1], options)[1].tobytes()
    factor = getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{sampling}")
    options = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, factor, *options]
    return cv2.imencode(".jpg", bgr, options)[1].tobytes()


def without_tables(jpeg):
    while (at := jpeg.find(b"\xff\xc4")) >= 0:
        jpeg = jpeg[:at] + jpeg[at + 2 + int.from_bytes(jpeg[at + 2 : at + 4], "big") :]
    return jpeg


def luma(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)


def check_decoded(picture, jpeg):
    bgr = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    if picture.format == "rgb24":
        assert np.abs(np.dstack(picture.channels[::-1]).astype(int) - bgr).max() <= 4
        return
    assert np.array_equal(picture.channels[0], luma(jpeg))
    _, red, blue = cv2.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2YCrCb))
    rows, columns = picture.info.group
    for found, expected in zip(picture.channels[1:], [blue, red], strict=False):
        assert np.abs(found.astype(int) - expected[::rows, ::columns]).mean() < 1


def play(tmp_path, data, engine="cpu", **camera):
    (tmp_path / "clip").write_bytes(data)
    config = simple_config({"file": "clip"} | camera)
    done = run_daemon(tmp_path, config, "--batch", "--output", tmp_path, engine=engine)
    assert done.returncode == 0, done.stderr
    return read_output(tmp_path, "out").pictures, done.stderr


@pytest.mark.parametrize("size", [(96, 48), (97, 49), (1, 1)])
@pytest.mark.parametrize("sampling", DECODED)
def test_files(tmp_path, engine, sampling, size):
    jpegs = [encode(scene(*size), sampling) for _ in range(8)]
    pictures, _ = play(tmp_path, b"--boundary\r\n".join(jpegs), engine)
    for picture, jpeg in zip(pictures, jpegs, strict=True):
        assert picture.format == DECODED[sampling]
        check_decoded(picture, jpeg)


@pytest.mark.parametrize("memory", ["auto", "userptr"])
@pytest.mark.parametrize("sampling", ["422", "420"])
def test_devices_with_the_quirks_of_webcams(start, tmp_path, engine, sampling, memory):
    camera = ScriptedCamera(start, tmp_path, [Mode("MJPG", 96, 48)], engine, memory=memory)
    status = camera.stream(encode(scene(), sampling))
    assert status["memory"] == {"auto": "mmap-decode", "userptr": "userptr-decode"}[memory]
    granted = status["granted"]
    assert (granted["format"], granted["color_range"]) == (DECODED[sampling], "full")
    thumbnail = encode(scene(8, 8))
    segment = b"\xff\xe1" + (len(thumbnail) + 2).to_bytes(2, "big") + thumbnail
    for quirk in [
        without_tables,
        lambda jpeg: jpeg + bytes(3000),
        lambda jpeg: jpeg + RNG.bytes(3000),
        lambda jpeg: jpeg[:-2] + bytes(500) + jpeg[-2:],
        lambda jpeg: jpeg.replace(b"\xff\xd1", b"\x55" * 12 + b"\xff\xd1"),
        lambda jpeg: jpeg[:2] + segment + jpeg[2:],
    ]:
        jpeg = encode(scene(), sampling, cv2.IMWRITE_JPEG_RST_INTERVAL, 6)
        check_decoded(camera.deliver(quirk(jpeg)).picture, jpeg)


def nine_cut_off():
    """In the header or in the picture; some padded, and some given an end marker."""
    jpegs = [encode(scene()) for _ in range(9)]
    cuts = [
        jpeg[: RNG.integers(4, len(jpeg) - 100 if n % 2 else 600)] for n, jpeg in enumerate(jpegs)
    ]
    return [cut + [b"", bytes(100), b"\xff\xd9"][n % 3] for n, cut in enumerate(cuts)]


def test_a_device_with_nine_in_ten_cut_off(start, tmp_path):
    camera = ScriptedCamera(start, tmp_path, [Mode("MJPG", 96, 48)])
    camera.stream(encode(scene()))
    for _ in range(30):
        for cut in nine_cut_off():
            camera.send(cut)
        check_decoded(camera.deliver(jpeg := encode(scene())).picture, jpeg)
    dropped = camera.daemon.camera()["dropped"]
    assert dropped["short"] + dropped["broken"] == 270 and dropped["short"] >= 180


def test_a_file_with_nine_in_ten_cut_off(tmp_path):
    jpegs = [encode(scene()) for _ in range(30)]
    pictures, log = play(tmp_path, b"".join(b"".join(nine_cut_off()) + jpeg for jpeg in jpegs))
    for picture, jpeg in zip(pictures, jpegs, strict=True):
        check_decoded(picture, jpeg)
    assert "damaged frames" in log


def test_a_frame_of_another_size_is_passed_over(tmp_path):
    pictures, log = play(tmp_path, b"".join(encode(scene(w)) for w in (96, 200, 96)))
    assert len(pictures) == 2 and "passed over 1 damaged" in log


@pytest.mark.parametrize("sampling", DECODED)
def test_no_hidden_pixel_leaks_through_its_block(tmp_path, engine, sampling):
    first = scene()
    second = first.copy()
    second[19:22, 37:42] = RNG.integers(0, 256, (3, 5, 3))
    shape = {"type": "rect", "units": "px", "x": 37, "y": 19, "width": 5, "height": 3}
    data = encode(first, sampling) + encode(second, sampling)
    (one, other), _ = play(tmp_path, data, engine, privacy={"secret": shape})
    assert one == other
    rows, columns = BLOCKS[sampling]
    hidden = np.zeros((48, 96), bool)
    hidden[16 : 16 + rows, 32 : 32 + max(columns, 16)] = True
    assert np.array_equal(one.channels[0] == 0, hidden)


@pytest.mark.skipif(not SAMPLES, reason="CAMERA_SAMPLES names no folder")
def test_frames_from_real_webcams(tmp_path):
    jpegs = [path.read_bytes() for path in sorted(Path(SAMPLES).glob("mjpeg/*.jpg"))]
    assert jpegs
    for jpeg in jpegs:
        (first, second), _ = play(tmp_path, 2 * jpeg)
        check_decoded(first, jpeg)
        assert first == second


@pytest.mark.parametrize("sampling", ["420", "422"])
def test_random_damage_spoils_no_other_frame(tmp_path, sampling):
    good = [encode(scene(97, 49), sampling) for _ in range(300)]
    data = good[0]
    for jpeg in good[1:]:
        damaged = np.frombuffer(encode(scene(97, 49), sampling), np.uint8).copy()
        damaged[RNG.integers(3, 700, 2)] = RNG.integers(0, 256, 2)
        data += damaged.tobytes() + jpeg
    found = iter(play(tmp_path, data)[0])
    for number, jpeg in enumerate(good):
        assert any(np.array_equal(p.channels[0], luma(jpeg)) for p in found), number


def test_a_damaged_last_frame_does_not_spoil_a_loop_that_fills_the_buffers(start, tmp_path):
    jpegs = [encode(scene()) for _ in range(4)]
    damaged = jpegs.pop()[:-200] + b"\xff\xd9"
    (tmp_path / "clip").write_bytes(b"".join(jpegs) + damaged)
    camera = {"file": "clip", "loop": True, "buffers": len(jpegs), "fps": 300}
    daemon = start(simple_config(camera))
    daemon.wait_for_frames(len(jpegs))
    reader = Reader(daemon, mode="latest")
    seen = set()
    while len(seen) < len(jpegs):
        frame = reader.read()
        check_decoded(frame.picture, jpegs[frame.driver_sequence])
        seen.add(frame.driver_sequence)
