"""The manual's configs do what their pages say."""

import json
import os
import re
import subprocess

import cv2
import numpy as np
import pytest
from scipy import ndimage

from support.daemon import (
    BUILD,
    ROOT,
    raw_camera,
    read_output,
    refusal,
    run_daemon,
    simple_config,
    wait_until,
    write_config,
)
from support.driver import Mode, ScriptedCamera
from support.library import Reader
from support.manual import example, page_text
from support.masks import draw
from support.pictures import gray, random_picture

WIDTH, HEIGHT = 320, 192


def run_on(frames, config, folder):
    """Gives the config's one camera these frames in place of its own, and returns the output."""
    (camera,) = config["cameras"].values()
    for source in ("device", "pattern"):
        camera.pop(source, None)
    camera |= raw_camera(folder, frames)
    done = run_daemon(folder, config, "--batch", "--output", folder / "output")
    assert done.returncode == 0, done.stderr
    (name,) = config["pipelines"]
    return read_output(folder / "output", name)


def backdrop():
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    return np.uint8(60 + x // 4 + y // 4)


def test_the_mjpeg_camera_gets_its_mode(start, tmp_path):
    """The scripted driver has no controls; tests/vm sets those of a real one."""
    door = json.loads(example("cameras.md", '"device"'))["cameras"]["door"]
    del door["device"]
    modes = [Mode("YUYV", 1280, 720), Mode("MJPG", 1920, 1080), Mode("MJPG", 1280, 720)]
    camera = ScriptedCamera(start, tmp_path, modes, **door)
    jpeg = cv2.imencode(".jpg", np.full((720, 1280, 3), 90, np.uint8))[1].tobytes()
    status = camera.stream(jpeg)
    granted = [status["granted"][key] for key in ("width", "height", "fps", "decoded_from")]
    assert granted == [1280, 720, 30, "mjpeg"]
    assert status["state"] == "streaming" and "exposure" in status["reason"]
    assert (camera.deliver(jpeg).picture.channels[0] == 90).all()


def test_the_gate_sees_motion_only_in_its_zone(tmp_path):
    config = json.loads(example("masks.md", '"zone"'))
    busy = backdrop()
    busy[70:110, 140:180] = busy[4:36, 20:60] = 250
    masks = run_on([gray(backdrop())] * 5 + [gray(busy)], config, tmp_path).masks
    zone = draw(config["pipelines"]["gate"]["mask"][-1], WIDTH, HEIGHT)
    assert np.array_equal(masks[0], zone) and not masks[-2].any()
    assert masks[-1][62:118, 132:188].all() and not masks[-1][~zone].any()


def test_the_privacy_shapes_hide_what_they_cover(tmp_path):
    config = json.loads(example("masks.md", '"privacy"'))
    config["pipelines"] = {"out": {"camera": "door"}}
    shapes = config["cameras"]["door"]["privacy"]
    window, path = (draw(shapes[name], WIDTH, HEIGHT) for name in ("window", "path"))
    frame = random_picture(np.random.default_rng(1), "gray8", WIDTH, HEIGHT)
    shown = run_on([frame], config, tmp_path).pictures[0].channels[0]

    def by_block(values, how):
        return how(values.reshape(HEIGHT // 16, 16, -1, 16), (1, 3)).repeat(16, 0).repeat(16, 1)

    expected = np.where(
        by_block(path, np.any), by_block(frame.channels[0], np.mean), frame.channels[0]
    )
    expected[window] = 0
    assert np.abs(shown - expected).max() <= 0.5


def test_the_motion_mask_and_its_results(batch):
    pipeline = json.loads(example("motion.md", '"mask"'))
    stated = json.loads(example("motion.md", "lighting_change"))["motion"]
    busy = backdrop()
    busy[70:110, 140:180] = 250
    brighter = np.uint8(np.rint(backdrop() * stated["gain"]))
    frames = [gray(each) for each in [*[backdrop()] * 5, busy, *[backdrop()] * 5, brighter]]
    output = batch(frames, {"out": pipeline})["out"]
    assert output.masks[0].all() and not output.masks[4].any() and not output.masks[-1].any()
    assert output.masks[5][62:118, 132:188].all() and output.masks[5].mean() < 0.1
    found = output.events[-1]["results"]["motion"]
    assert found.keys() == stated.keys() and found["lighting_change"] is stated["lighting_change"]
    assert found["gain"] == pytest.approx(stated["gain"], abs=0.02)


def test_the_belt_reports_its_large_parts(tmp_path):
    config = json.loads(example("ops.md", '"belt"'))
    belt = np.zeros((HEIGHT, WIDTH), np.uint8)
    belt[70:90, 100:130] = 255
    belt[100:104, 200:204] = 255  # too small
    belt[10:40, 100:130] = 255  # outside the mask
    belt[100:130, 150:180] = 170  # too dark
    (part,) = run_on([gray(belt)], config, tmp_path).events[0]["results"]["blobs"]["items"]
    assert (part["box"], part["centroid"]) == ([100, 70, 30, 20], [114.5, 79.5])
    assert part["area"] == ndimage.median_filter(belt, 3)[70:90].astype(bool).sum()
    assert part["contour"][0] == [101, 70] and part["holes"] == []


def test_the_op_of_your_own_is_the_one_that_is_built(tmp_path):
    """`make test-programs` builds this daemon, with OPS=gpu/ops/examples."""
    assert example("ops.md", "USER_OP") in (ROOT / "gpu/ops/examples/solarize.c").read_text()
    op = json.loads(re.search(r'`(\{"op": "solarize".*?)`', page_text("ops.md"))[1])
    levels = np.arange(256, dtype=np.uint8).reshape(16, 16)
    config = write_config(tmp_path, simple_config(raw_camera(tmp_path, [gray(levels)]), ops=[op]))
    command = [BUILD / "user-ops/frisketd", "--config", config, "--batch", "--output", tmp_path]
    subprocess.run(command, check=True)
    expected = np.where(levels > op["above"] * 255, 255 - levels, levels)
    assert read_output(tmp_path, "out").pictures == [gray(expected)]


def test_the_limited_socket_gives_only_what_it_lists(start):
    config = json.loads(example("service.md", '"sockets"'))
    config["cameras"]["door"] = {"pattern": "bars", "width": 80, "height": 4}
    config["sockets"]["detector"]["group"] = str(os.getgid())
    daemon = start(config)
    wait_until(lambda: daemon.camera("door")["granted"])
    detector = daemon.limited("detector")
    assert Reader(detector, "visitors").read().picture.width == 80
    assert list(detector.call("status")["cameras"]) == ["door"]
    assert "limited socket" in refusal(detector.call, "config.get").message
