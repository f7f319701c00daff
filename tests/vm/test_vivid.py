"""Real V4L2 drivers and real systemd, in QEMU."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from guest import run_guest

from support.bars import VIVID_ERROR, bars_of, yuv_bars
from support.daemon import BUILD
from support.pictures import BARS, from_bytes

HERE = Path(__file__).parent

YUV = yuv_bars("bt601", "limited")


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    run_guest(folder, "-p", "n_devs=2 node_types=1,1 allocators=0,1", HERE / "capture.sh", BUILD)
    return folder


def camera(folder, name):
    if name.startswith("cuda") and not (BUILD / "tests/frisketd-standin").exists():
        pytest.skip("this build has no CUDA engine")
    return json.loads((folder / f"{name}.json").read_text())["cameras"]["cam"]


def picture(folder, name):
    mode = camera(folder, name)["granted"]
    data = (folder / f"{name}.raw").read_bytes()
    return from_bytes(data, mode["format"], mode["width"], mode["height"])


@pytest.mark.parametrize(
    "name, path, reason",
    [
        ("userptr", "userptr", None),
        ("mmap", "mmap", "userptr: the driver refused"),
        ("cuda-userptr", "userptr", None),
        ("cuda-copy", "mmap-copy", "mmap: cannot register memory"),
    ],
)
def test_colour_bars_at_1080p_by_each_path(guest, name, path, reason):
    status, frame = camera(guest, name), picture(guest, name)
    assert (status["state"], status["memory"]) == ("streaming", path)
    assert reason in status["memory_reason"] if reason else status["memory_reason"] is None
    assert status["copied_bytes"] == (1920 * 1080 * 2 if path == "mmap-copy" else 0)
    assert (frame.format, frame.width, frame.height) == ("yuyv", 1920, 1080)
    for row in [0.5] if name.startswith("cuda") else [0, 0.5, 0.9999]:
        assert np.abs(bars_of(frame, row) - YUV).max() <= VIVID_ERROR


@pytest.mark.parametrize("name", ["uyvy", "nv12", "yuv420", "rgb24", "gray8", "gray16", "defaults"])
def test_colour_bars_in_each_format(guest, name):
    frame = picture(guest, name)
    if frame.info.model == "gray":
        assert (np.diff(bars_of(frame)[0]) < 0).all() and bars_of(frame)[
            0, 0
        ] > 0.9 * frame.info.full_scale
    else:
        expected = 255 * BARS.T if frame.format == "rgb24" else YUV
        assert np.abs(bars_of(frame) - expected).max() <= VIVID_ERROR


def test_what_the_driver_refuses_shows_as_the_state(guest):
    assert "userptr: the driver refused" in camera(guest, "userptr-only")["reason"]
    assert "the camera has no 1000x1000" in camera(guest, "no-such-mode")["reason"]


def test_faults_are_told_and_outlived(guest):
    silent = camera(guest, "silent")
    assert silent["state"] == "waiting" and silent["dropped"]["broken"] == 1
    assert camera(guest, "unplugged")["state"] == "waiting"
    assert camera(guest, "replugged")["state"] == "streaming"


@pytest.mark.timeout(1000)
def test_cameras_and_their_faults(tmp_path):
    """Runs guest_cameras.py. A lower UNPLUG_CYCLES shortens its longest test."""
    cycles = os.environ.get("UNPLUG_CYCLES", "100")
    settings = [f"FRISKET_BUILD={BUILD}", f"UNPLUG_CYCLES={cycles}"]
    settings += ["PYTEST_DISABLE_PLUGIN_AUTOLOAD=1"]
    command = [sys.executable, "-m", "pytest", "-qs", "--tb=short", HERE / "guest_cameras.py"]
    print(run_guest(tmp_path, "-t", "900", "env", *settings, *command))
