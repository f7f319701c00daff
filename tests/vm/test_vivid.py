"""Real V4L2 drivers and real systemd, in QEMU."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support.daemon import BUILD, ROOT
from support.pictures import BARS, from_bytes

HERE = Path(__file__).parent

# By BT.601's formulas.
LUMA = BARS @ [0.299, 0.587, 0.114]
YUV = np.array(
    [
        16 + 219 * LUMA,
        128 + 224 * (BARS[:, 2] - LUMA) / 1.772,
        128 + 224 * (BARS[:, 0] - LUMA) / 1.402,
    ]
)
VIVID_ERROR = 4


def has_kernel_package():
    command = ["apt-cache", "show", "linux-image-6.12-amd64"]
    return subprocess.run(command, capture_output=True).returncode == 0


def run_guest(folder, *arguments):
    if not os.environ.get("CI") and not has_kernel_package():
        pytest.skip("apt lacks the guest's kernel, Debian 12's linux-image-6.12-amd64")
    done = subprocess.run(
        [HERE / "vm-run", "-w", folder, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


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


def bars(frame, row=0.5):
    centres = (np.arange(8) + 0.5) / 8
    return np.array(
        [c[int(row * len(c)), (centres * c.shape[1]).astype(int)] for c in frame.channels], float
    )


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
        assert np.abs(bars(frame, row) - YUV).max() <= VIVID_ERROR


@pytest.mark.parametrize("name", ["uyvy", "nv12", "yuv420", "rgb24", "gray8", "gray16", "defaults"])
def test_colour_bars_in_each_format(guest, name):
    frame = picture(guest, name)
    if frame.info.model == "gray":
        assert (np.diff(bars(frame)[0]) < 0).all() and bars(frame)[
            0, 0
        ] > 0.9 * frame.info.full_scale
    else:
        expected = 255 * BARS.T if frame.format == "rgb24" else YUV
        assert np.abs(bars(frame) - expected).max() <= VIVID_ERROR


def test_what_the_driver_refuses_shows_as_the_state(guest):
    assert "userptr: the driver refused" in camera(guest, "userptr-only")["reason"]
    assert "the camera has no 1000x1000" in camera(guest, "no-such-mode")["reason"]


def test_faults_are_told_and_outlived(guest):
    silent = camera(guest, "silent")
    assert silent["state"] == "waiting" and silent["dropped"]["broken"] == 1
    assert camera(guest, "unplugged")["state"] == "waiting"
    assert camera(guest, "replugged")["state"] == "streaming"


def test_the_installed_service(tmp_path):
    install = ["make", "install", f"BUILD={BUILD.relative_to(ROOT)}", "PREFIX=/usr"]
    subprocess.run([*install, f"DESTDIR={tmp_path}/root"], cwd=ROOT, check=True)
    run_guest(tmp_path, "-s", "-r", tmp_path / "root", HERE / "service.sh")
    assert camera(tmp_path, "service")["memory"] == "userptr"
    assert (tmp_path / "socket.txt").read_text() == "frisket frisket 660\n"
    assert sorted((tmp_path / "stopped.txt").read_text().split()) == [
        "ExecMainStatus=0",
        "Result=success",
    ]
