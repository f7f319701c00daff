"""V4L2 cameras behind a scripted driver. tests/vm has the faults that vivid can cause."""

import errno
import functools
import time

import numpy as np
import pytest

from support.daemon import BUILD, IS_SANITIZED, RpcError, simple_config, wait_until
from support.driver import FLAG_ERROR, FLAG_MONOTONIC, USERPTR, Mode, Refusal, ScriptedCamera
from support.library import Reader
from support.pictures import random_picture

RNG = np.random.default_rng(5)
YUYV = Mode("YUYV", 96, 40, (96 * 40 * 2,))
FOURCCS = {
    **{"gray8": "GREY", "y10": "Y10 ", "y12": "Y12 ", "gray16": "Y16 "},
    **{"yuyv": "YUYV", "uyvy": "UYVY", "nv12": "NV12", "yuv420": "YU12"},
    **{"rgb24": "RGB3", "bgr24": "BGR3", "rgba": "AB24", "bgra": "AR24"},
    **{"rggb8": "RGGB", "rggb10": "RG10", "rggb12": "RG12", "rggb16": "RG16"},
    **{"grbg8": "GRBG", "grbg10": "BA10", "grbg12": "BA12", "grbg16": "GR16"},
    **{"gbrg8": "GBRG", "gbrg10": "GB10", "gbrg12": "GB12", "gbrg16": "GB16"},
    **{"bggr8": "BA81", "bggr10": "BG10", "bggr12": "BG12", "bggr16": "BYR2"},
}


@pytest.fixture
def scripted(start, tmp_path):
    return functools.partial(ScriptedCamera, start, tmp_path)


def noise(format="yuyv"):
    return random_picture(RNG, format, 96, 40)


def paths_of(engine):
    registered = [] if engine == "cpu" else ["userptr-registered"]
    return ["userptr", *registered, "mmap", "mmap-copy"]


def check_pixels(camera):
    """Goes round the buffers twice, and returns the camera's status."""
    status = camera.stream(noise().to_bytes())
    for _ in range(12):
        picture = noise()
        assert camera.deliver(picture.to_bytes()).picture == picture
    return status


@pytest.mark.parametrize("call", ["REQBUFS", "QBUF", "STREAMON"])
@pytest.mark.parametrize("refusals", range(4))
def test_a_refusal_leads_to_the_next_path_and_the_same_pixels(scripted, engine, call, refusals):
    paths = paths_of(engine)
    refusals = min(refusals, len(paths) - 1)
    status = check_pixels(scripted([YUYV], engine, Refusal(call, errno.EFAULT, refusals)))
    assert status["memory"] == paths[refusals], status["memory_reason"]
    assert status["copied_bytes"] == (YUYV.sizes[0] if status["memory"] == "mmap-copy" else 0)
    reasons = status["memory_reason"].split("; ") if refusals else []
    assert [reason.split(":")[0] for reason in reasons] == paths[:refusals]
    assert all("Bad address" in reason for reason in reasons)


def test_a_refusal_at_the_first_frame_leads_to_the_next_path(scripted, engine):
    status = check_pixels(scripted([YUYV], engine, Refusal("DQBUF", errno.EIO, memory=USERPTR)))
    assert status["memory"] == "mmap"
    assert "userptr: the driver refused to give a frame" in status["memory_reason"]


def test_a_path_that_stays_silent_is_given_up(scripted):
    refusal = Refusal("DQBUF", errno.EAGAIN, memory=USERPTR)
    status = check_pixels(scripted([YUYV], refusal=refusal, timeout_ms=500))
    assert status["memory"] == "mmap" and "userptr: no frame came" in status["memory_reason"]


def test_a_bad_start_of_the_camera_costs_it_no_path(scripted, engine):
    camera = scripted([YUYV], engine)
    for _ in range(20):
        camera.send(b"")
    wait_until(lambda: camera.daemon.camera()["memory"] == paths_of(engine)[1])
    assert check_pixels(camera)["memory"] == "userptr"


def test_userptr_fails_rather_than_copy(scripted, engine):
    refusal = Refusal("QBUF", errno.EFAULT, memory=USERPTR)
    camera = scripted([YUYV], engine, refusal, memory="userptr")
    assert 'mmap-copy: "memory" is "userptr"' in camera.wait_for_reason()
    assert camera.daemon.camera()["state"] == "failed"


@pytest.mark.parametrize("format", FOURCCS)
def test_poisoned_padding_and_oversized_buffers_change_nothing(scripted, engine, format):
    picture, stride = noise(format), 96 * 4 + 6
    data = picture.to_bytes(stride, RNG)
    camera = scripted([Mode(FOURCCS[format], 96, 40, (len(data) + 5000,), stride)], engine)
    assert camera.stream(data)["granted"]["stride"] == stride
    assert camera.deliver(picture.to_bytes(stride, RNG) + RNG.bytes(5000)).picture == picture


@pytest.mark.parametrize("memory", ["userptr", "mmap"])
def test_two_memory_planes_with_offsets_of_their_own(scripted, engine, memory):
    mode = Mode("NM12", 96, 40, (100 * 40 + 130, 100 * 20 + 7), 100)
    camera = scripted([mode], engine, multiplanar=True, memory=memory)
    for send in [camera.stream] + [camera.deliver] * 8:
        picture = noise("nv12")
        data = picture.to_bytes(100, RNG)
        frame = send(data[:4000], data[4000:], offsets=(130, 7))
        assert send == camera.stream or frame.picture == picture


def test_bad_buffers_are_requeued_and_counted(scripted):
    camera, data = scripted([YUYV]), noise().to_bytes()
    camera.stream(data)
    for _ in range(10):
        camera.send(data, flags=FLAG_ERROR)
        for bad in [b"", b"", data[:-1], data[:1], data[:999]]:
            camera.send(bad)
        camera.sequence += 4
        picture = noise()
        assert camera.deliver(picture.to_bytes()).picture == picture
    counts = {"broken": 10, "empty": 20, "short": 30, "driver": 40, "late": 0, "full": 0}
    assert camera.daemon.camera()["dropped"] == counts


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer has its own allocator")
def test_taking_frames_allocates_nothing(scripted, tmp_path):
    counter = tmp_path / "count"
    counter.write_bytes(bytes(8))
    libraries = f"{BUILD}/tests/count_allocations.so {BUILD}/tests/scripted_driver.so"
    camera = scripted([YUYV], env={"LD_PRELOAD": libraries, "ALLOCATION_COUNT": str(counter)})
    data = noise().to_bytes()
    camera.stream(data)
    counts = []
    for _ in range(200):
        camera.send(data[:-1])
        camera.deliver(data)
        counts.append(int.from_bytes(counter.read_bytes(), "little"))
    assert counts[100] == counts[-1] > 0


def test_a_wrap_or_a_step_of_the_clock_changes_no_order_and_no_count(scripted):
    camera, data = scripted([YUYV]), noise().to_bytes()
    camera.stream(data)
    camera.sequence = 2**32 - 3  # a step back, as when a driver restarts
    wall_us, now_us = time.time_ns() // 1000, time.monotonic_ns() // 1000
    stamps = [wall_us, wall_us - 3600 * 10**6, wall_us + 10**12, 2**62, wall_us, now_us]
    frames = [camera.deliver(data, timestamp_us=t, flags=FLAG_MONOTONIC) for t in stamps]
    assert [frame.timestamp_us for frame in frames] == stamps
    assert [frame.clock for frame in frames] == [1, 1, 1, 1, 1, 0]  # the source's; the host's
    assert (np.diff([frame.sequence for frame in frames]) == 1).all()
    assert not any(camera.daemon.camera()["dropped"].values())


WEBCAM = [
    Mode("YUYV", 640, 480),
    Mode("YUYV", 1280, 720, fps=10),
    Mode("YUYV", 1920, 1080, fps=5),
    Mode("H264", 1920, 1080),
    Mode("MJPG", 640, 480),
    Mode("MJPG", 1280, 720),
    Mode("MJPG", 1920, 1080),
    Mode("MJPG", 3840, 2160),
]


@pytest.mark.parametrize(
    "asked, expected",
    [
        ({}, (1920, 30, "mjpeg")),
        ({"width": 640}, (640, 30, None)),
        ({"format": "yuyv"}, (640, 30, None)),
        ({"fps": 5}, (1920, 5, None)),
        ({"format": "MJPG", "height": 480}, (640, 30, "mjpeg")),
    ],
)
def test_the_mode_is_picked_for_what_is_left_out(scripted, asked, expected):
    modes = [Mode(m.fourcc, m.width, m.height, (m.width * m.height * 2,), 0, m.fps) for m in WEBCAM]
    daemon = scripted(modes, **asked).daemon
    granted = wait_until(lambda: daemon.camera()["granted"])
    assert (granted["width"], granted["fps"], granted["decoded_from"]) == expected


def test_a_mode_that_is_not_granted_fails_with_the_nearest(scripted):
    camera = scripted(WEBCAM, width=1280, height=700, format="yuyv")
    reason = camera.wait_for_reason()
    assert "no 1280x700 yuyv; its nearest modes are 1280x720 mjpeg at 30 fps" in reason
    assert camera.daemon.camera()["state"] == "failed"


def test_a_rate_that_is_not_granted_is_told(scripted):
    status = check_pixels(scripted([YUYV], fps=60))
    assert (status["asked"]["fps"], status["granted"]["fps"]) == (60, 30)
    assert "runs at 30 fps, not 60; its nearest modes are 96x40 yuyv at 30" in status["reason"]


def test_a_full_usb_bus_is_explained(scripted):
    reason = scripted(WEBCAM, refusal=Refusal("STREAMON", errno.ENOSPC)).wait_for_reason()
    assert "USB bus lacks the bandwidth" in reason and "1280x720 mjpeg at 30 fps" in reason
    assert "1920x1080 mjpeg" not in reason and "3840" not in reason


def test_libv4l2_converts_when_there_is_nothing_else(scripted):
    picture = noise()
    picture.channels[1:] = [np.tile(chroma[0], (40, 1)) for chroma in picture.channels[1:]]
    yvyu = np.frombuffer(picture.to_bytes(), np.uint8).reshape(-1, 4)[:, [0, 3, 2, 1]].tobytes()
    camera = scripted([Mode("YVYU", 96, 40, YUYV.sizes, 192)])
    status = camera.stream(yvyu)
    assert (status["memory"], status["granted"]["format"]) == ("libv4l2", "yuv420")
    expected = [picture.channels[0], *(chroma[::2] for chroma in picture.channels[1:])]
    assert all(map(np.array_equal, camera.deliver(yvyu).picture.channels, expected))


def test_a_camera_with_nothing_readable_says_so(scripted):
    assert "no format that Frisket or libv4l2" in scripted([Mode("H264", 64, 64)]).wait_for_reason()


def test_a_restart_reopens_one_camera(start):
    daemon = start(simple_config())
    reader = Reader(daemon)
    while (last := reader.read().driver_sequence) < 20:
        continue
    assert daemon.call("camera.restart", camera="cam") == {}
    while (number := reader.read().driver_sequence) > last:
        last = number
        assert last < 2000
    with pytest.raises(RpcError, match='did you mean "cam"'):
        daemon.call("camera.restart", camera="can")


@pytest.mark.parametrize(
    "camera, path",
    [
        ({"device": "x", "controls": {"gain": 1.5}}, "controls/gain"),
        ({"device": "x", "controls": {"gain": None}}, "controls/gain"),
        ({"device": "x", "controls": [1]}, "controls"),
        ({"pattern": "bars", "format": "mjpeg"}, "format"),
    ],
)
def test_bad_settings_are_refused(start, camera, path):
    with pytest.raises(RpcError) as caught:
        start({}).set("/cameras/cam", camera)
    assert caught.value.path == f"/cameras/cam/{path}"
