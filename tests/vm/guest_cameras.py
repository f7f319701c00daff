"""Runs in the guest, as root, against the kernel's vivid driver. test_vivid.py starts it."""

import json
import os
import random
import re
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from support.bars import VIVID_ERROR, bars_of, yuv_bars
from support.daemon import BUILD, daemon_starter, simple_config, wait_until
from support.library import TIMEOUT, LibraryError, Reader
from support.manual import example
from support.terminal import Terminal

DRIVER = Path("/sys/bus/platform/drivers/vivid")
STILL_BARS = {"osd_text_mode": 2, "test_pattern": "100_colorbar"}
SMALL = {"width": 320, "height": 180, "fps": 15}
HAS_STANDIN = (BUILD / "tests/frisketd-standin").exists()
needs_standin = pytest.mark.skipif(not HAS_STANDIN, reason="this build has no CUDA engine")


def load_vivid(parameters="n_devs=1 node_types=1"):
    subprocess.run(["rmmod", "vivid"], check=True)
    subprocess.run(["modprobe", "vivid", *parameters.split()], check=True)


def v4l2_ctl(*words):
    return subprocess.check_output(["v4l2-ctl", *words], text=True)


def webcam(device="/dev/video0", **more):
    return {"device": str(device), "controls": STILL_BARS, **SMALL, **more}


@pytest.fixture
def start(tmp_path):
    yield from daemon_starter(tmp_path)


def wait_for(daemon, state, words="", name="cam"):
    def matches():
        status = daemon.camera(name)
        return status["state"] == state and words in (status["reason"] or "") and status

    return wait_until(matches, f"{state}: {words}")


def use(daemon, camera, **pipeline):
    """Starts a camera afresh, and returns its status and a picture."""
    daemon.set("", {})
    daemon.set("", simple_config(camera, **pipeline))
    wait_for(daemon, "streaming")
    reader = Reader(daemon)
    picture = reader.read().picture
    reader.close()
    return daemon.camera(), picture


def check_bars(picture, matrix="bt601", range="limited"):
    for row in (0, 0.999):
        assert np.abs(bars_of(picture, row) - yuv_bars(matrix, range)).max() <= VIVID_ERROR


def test_multiplanar_devices_and_data_offsets(start):
    load_vivid("n_devs=1 node_types=1 multiplanar=2")
    daemon = start({})
    for memory in ("userptr", "mmap"):
        for format in ("yuyv", "nv12"):
            status, picture = use(daemon, webcam(format=format, memory=memory))
            assert (status["memory"], picture.format) == (memory, format)
            check_bars(picture)


def test_deep_and_mosaic_formats(start):
    load_vivid()
    daemon = start({})
    grey = use(daemon, webcam(format="gray8"))[1].channels[0].astype(int)
    for format, shift in [("y10", 2), ("y12", 4)]:
        assert np.array_equal(use(daemon, webcam(format=format))[1].channels[0] >> shift, grey)
    for format, red_at in [("rggb8", (0, 0)), ("bggr10", (1, 1)), ("grbg12", (0, 1))]:
        picture = use(daemon, webcam(format=format))[1]
        quad_of_red_bar = picture.channels[0][90:92, 220:222] > picture.info.full_scale / 2
        assert np.argwhere(quad_of_red_bar).tolist() == [list(red_at)]


def test_colour_comes_from_the_driver_unless_overridden(start):
    load_vivid()
    daemon = start({})
    for encoding, matrix in [(1, "bt601"), (2, "bt709")]:
        for quantization, range in [(1, "full"), (2, "limited")]:
            v4l2_ctl("-c", f"colorspace=1,y_cbcr_encoding={encoding},quantization={quantization}")
            status, picture = use(daemon, webcam())
            granted = status["granted"]
            assert (granted["color_matrix"], granted["color_range"]) == (matrix, range)
            check_bars(picture, matrix, range)
    granted = use(daemon, webcam(color_matrix="bt601", color_range="full"))[0]["granted"]
    assert (granted["color_matrix"], granted["color_range"]) == ("bt601", "full")


@needs_standin
def test_a_refusal_leads_to_the_next_path_and_the_same_pixels(start):
    load_vivid()
    daemon = start({}, "standin")
    status, expected = use(daemon, webcam(fps=5))
    assert status["memory"] == "userptr"
    check_bars(expected)
    for call in ("reqbufs", "qbuf", "streamon"):
        daemon.set("", {})
        v4l2_ctl("-c", f"inject_vidioc_{call}_error=1")
        status, picture = use(daemon, webcam(fps=5))
        assert (status["memory"], picture) == ("userptr-registered", expected), call


def test_controls_are_live_and_read_back(start):
    load_vivid()
    daemon = start({})
    status, _ = use(daemon, webcam(controls={"gain": 77, "gain_automatic": False}))
    assert status["controls"] == {"gain": 77, "gain_automatic": 0} and status["reason"] is None
    reader = Reader(daemon)
    while (before := reader.read().driver_sequence) < 20:
        continue
    daemon.set("/cameras/cam/controls/brightness", 200)
    wait_until(lambda: daemon.camera()["controls"].get("brightness") == 200)
    assert v4l2_ctl("-C", "brightness") == "brightness: 200\n"
    for controls, words in [
        ({"brightnes": 1}, "no control brightnes; the nearest is brightness"),
        ({"brightness": 256}, "brightness takes 0 to 255"),
        ({"test_pattern": "bras"}, "or 100_colorbar"),
    ]:
        daemon.set("/cameras/cam/controls", controls)
        wait_for(daemon, "streaming", words)
    last = Reader(daemon).read().sequence
    while (frame := reader.read()).sequence < last:
        assert frame.driver_sequence > before, "the camera was reopened"
        before = frame.driver_sequence

    daemon.set("/cameras/cam/controls", {"brightness": 90})
    wait_until(lambda: daemon.camera()["reason"] is None)
    v4l2_ctl("-c", "brightness=5")
    daemon.call("camera.restart", camera="cam")
    wait_until(lambda: v4l2_ctl("-C", "brightness") == "brightness: 90\n")


def test_the_manuals_command_sets_a_control(start, tmp_path):
    load_vivid()
    terminal = Terminal(tmp_path)
    terminal.use(start({"cameras": {"door": webcam()}, "pipelines": {"out": {"camera": "door"}}}))
    terminal.run(example("cameras.md", "frisketctl set"))
    wait_until(lambda: v4l2_ctl("-C", "brightness") == "brightness: 140\n")


def test_the_listing_skips_metadata_and_its_config_works(start):
    load_vivid("n_devs=1 node_types=0x20001")
    link = Path("/dev/v4l/by-id/usb-Example-video-index0")
    link.parent.mkdir(parents=True)
    link.symlink_to("../../video0")
    daemon = start({})
    assert Path("/dev/video1").exists()
    (listed,) = daemon.call("cameras.list")["cameras"]
    assert (listed["driver"], listed["stable_names"]) == ("vivid", [str(link)])
    assert set(listed["controls"]) <= set(re.findall(r"(\w+) 0x", v4l2_ctl("-l")))
    assert listed["controls"]["brightness"]["max"] == 255
    config = json.loads(daemon.ctl("cameras").stdout.split(b"patch:\n")[1])
    best = {"device": str(link), "width": 1920, "height": 1080, "format": "yuyv"}
    assert config["cameras"] == {"camera1": best}
    daemon.set("", config)
    assert wait_for(daemon, "streaming", name="camera1")["granted"]["fps"] == 30


def test_hdmi_follows_its_signal(start):
    load_vivid("n_devs=1 node_types=1 num_inputs=1 input_types=3")
    v4l2_ctl("-c", "dv_timings_signal_mode=4")
    v4l2_ctl("-c", "dv_timings=9")
    daemon = start(simple_config({"device": "/dev/video0", "format": "gray8"}))
    assert wait_for(daemon, "streaming")["granted"]["height"] == 720
    reader = Reader(daemon, mode="latest")
    for mode, words in [(1, "no signal"), (2, "unstable"), (3, "beyond its range")]:
        v4l2_ctl("-c", f"dv_timings_signal_mode={mode}")
        wait_for(daemon, "waiting", words)
    v4l2_ctl("-c", "dv_timings_signal_mode=4")
    wait_for(daemon, "streaming")
    v4l2_ctl("-c", "dv_timings=16")
    wait_until(lambda: reader.read().picture.height == 1080)


def test_faults_are_told_and_spare_other_cameras(start):
    load_vivid("n_devs=2 node_types=1,1")
    config = simple_config(webcam(timeout_ms=500))
    config["cameras"] |= {"other": webcam("/dev/video1"), "absent": webcam("/dev/video9")}
    config["pipelines"]["other"] = {"camera": "other"}
    daemon = start(config)
    wait_for(daemon, "waiting", "No such file or directory; plug the camera in", "absent")
    since = wait_for(daemon, "streaming", name="other")["since"]
    wait_for(daemon, "streaming")

    daemon.set("/cameras/second", webcam(controls={"brightness": 1}))
    wait_for(daemon, "waiting", "another program is using the camera", "second")
    assert v4l2_ctl("-C", "brightness") == "brightness: 128\n"
    daemon.call("config.remove", path="/cameras/second")

    v4l2_ctl("-c", "percentage_of_dropped_buffers=100")
    wait_for(daemon, "waiting", "a triggered camera needs 0")
    with pytest.raises(LibraryError) as caught:
        Reader(daemon, mode="latest").read(0.3)
    assert caught.value.code == TIMEOUT
    v4l2_ctl("-c", "percentage_of_dropped_buffers=0")
    wait_for(daemon, "streaming")

    for fault in ("inject_fatal_streaming_error", "disconnect"):
        listener = daemon.connect()
        listener.call("subscribe", events=["camera"])
        subprocess.run(["v4l2-ctl", "-c", f"{fault}=1"], capture_output=True)
        assert listener.next_event()["params"]["state"] != "streaming"
        wait_for(daemon, "streaming")
    other = daemon.camera("other")
    assert (other["state"], other["since"]) == ("streaming", since)
    assert daemon.pipeline("other")["published"] >= other["captured"] - 1


def test_a_forbidden_camera_names_the_group(start):
    load_vivid()
    daemon = start({})
    daemon.stop()
    os.chown("/dev/video0", 1, 1)
    os.chmod("/dev/video0", 0o600)
    daemon.command = ["setpriv", "--bounding-set=-dac_override", *daemon.command]
    daemon.start()
    daemon.set("/cameras/cam", webcam())
    wait_for(daemon, "failed", "Permission denied; add the daemon's user to the group video")


def test_a_sequence_that_wraps(start):
    load_vivid()
    v4l2_ctl("-c", "wrap_sequence_number=1")
    daemon = start({})
    daemon.call("subscribe", events=["frame"])
    daemon.set("", simple_config(webcam(fps=60, format="gray8")))
    events = [daemon.control.next_event()["params"]]
    while events[-1]["driver_sequence"] > 2**31:
        events.append(daemon.control.next_event()["params"])
    assert len(events) > 1 and [event["sequence"] for event in events] == list(range(len(events)))
    status = daemon.camera()
    while len(events) < status["captured"] + 1:
        events.append(daemon.control.next_event()["params"])
    steps = np.diff([event["driver_sequence"] for event in events]) % 2**32
    assert steps.max() < 1000 and status["dropped"]["driver"] <= (steps - 1).sum()


def test_cameras_that_swap_numbers_keep_their_shapes(start, tmp_path):
    load_vivid("n_devs=2 node_types=1,1")
    config = {"cameras": {}, "pipelines": {}}
    for name, x in [("left", 0), ("right", 0.5)]:
        shape = {"type": "rect", "x": x, "width": 0.5, "height": 1}
        config["cameras"][name] = webcam(tmp_path / name, controls={}, privacy={"half": shape})
        config["pipelines"][name] = {"camera": name}
    daemon = start(config)
    for nodes in ("01", "10"):  # the left camera shows squares, and the right one white
        for name, node, pattern in zip(["left", "right"], nodes, [4, 6], strict=True):
            v4l2_ctl("-d", node, "-c", f"osd_text_mode=2,test_pattern={pattern}")
            (tmp_path / name).symlink_to(f"/dev/video{node}")
        for name in config["cameras"]:
            wait_for(daemon, "streaming", name=name)
        left, right = (Reader(daemon, n).read().picture.channels[0] for n in config["cameras"])
        assert (left[:, :160] == 16).all() and (right[:, 160:] == 16).all()
        assert left[:, 160:].std() > 10 and np.ptp(right[:, :160]) == 0 and right[0, 0] > 200
        (DRIVER / "unbind").write_text("vivid.0")
        for name in config["cameras"]:
            (tmp_path / name).unlink()
            wait_for(daemon, "waiting", "No such file", name)
        (DRIVER / "bind").write_text("vivid.0")


def pinned_pages():
    Path("/proc/sys/vm/stat_refresh").write_text("1")
    counts = dict(line.split() for line in Path("/proc/vmstat").read_text().splitlines())
    return int(counts["nr_foll_pin_acquired"]) - int(counts["nr_foll_pin_released"])


def test_unplugging_leaves_nothing_behind(start, tmp_path):
    load_vivid()
    link, unplugged_pages = tmp_path / "stable", pinned_pages()
    link.symlink_to("/dev/video0")
    daemon = start(simple_config(webcam(link, fps=30)), "standin" if HAS_STANDIN else "cpu")
    wait_for(daemon, "streaming")
    reader, rng = Reader(daemon, mode="latest"), random.Random(5)
    process = Path(f"/proc/{daemon.process.pid}")

    def holdings():
        shared = (process / "maps").read_text().count(" rw-s ")
        return len(os.listdir(process / "fd")), shared, pinned_pages()

    reader.read()
    before, delays = holdings(), []
    assert before[2] > unplugged_pages
    for _ in range(int(os.environ["UNPLUG_CYCLES"])):
        time.sleep(rng.uniform(0, 0.07))
        (DRIVER / "unbind").write_text("vivid.0")
        link.unlink()
        if rng.random() < 0.5:
            wait_until(lambda: pinned_pages() == unplugged_pages, "the pages to be unpinned")
        (DRIVER / "bind").write_text("vivid.0")
        link.symlink_to(next(Path("/dev").glob("video*")))
        back_us = time.monotonic_ns() // 1000
        while (frame := reader.read()).dequeued_us < back_us:
            continue
        delays.append((frame.published_us - back_us) / 1e6)
        check_bars(frame.picture)
    assert holdings() == before
    print(f"\n{len(delays)} cycles; frames were back in {np.median(delays):.2f} s", end="")
    print(f", and at worst {max(delays):.2f} s")
