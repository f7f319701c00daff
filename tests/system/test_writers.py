"""Push cameras, and masks from other programs."""

import os
import struct
import subprocess

import numpy as np
import pytest

from support import library, reference
from support.daemon import BUILD, ROOT, push_camera, simple_config, wait_until
from support.library import LibraryError, Reader, Writer
from support.pictures import FORMATS, gray, random_picture

GRAY = gray(np.full((32, 64), 100, np.uint8))
LEFT = np.tile(np.arange(64) < 20, (32, 1))
PATIENT = {"type": "client", "wait_ms": 60000}


def random_boxes(rng, width, height):
    mask = np.zeros((height, width), bool)
    for _ in range(rng.integers(3)):
        x, y = rng.integers(width), rng.integers(height)
        mask[y : y + rng.integers(1, 40), x : x + rng.integers(1, 300)] = True
    return mask


@pytest.mark.parametrize("format", FORMATS)
def test_frames_and_masks_come_back_by_their_tags(start, engine, format):
    rng = np.random.default_rng(list(format.encode()))
    ops = [{"op": "linear", "gain": 0.5, "offset": 1}]
    pipelines = {
        "clear": {"mask": [{"type": "client"}], "ops": ops},
        "hold": {"mask": [{"type": "client"}, {"type": "grow", "pixels": 0}], "outside": "hold"},
    }
    config = {
        "cameras": {"cam": push_camera(format, 601, 141)},
        "pipelines": {name: p | {"camera": "cam", "slots": 5} for name, p in pipelines.items()},
    }
    daemon = start(config, engine)
    feed, readers = Writer(daemon), {name: Reader(daemon, name) for name in pipelines}
    frames = [random_picture(rng, format, 601, 141) for _ in range(12)]
    masks = [random_boxes(rng, 601, 141) for _ in frames]
    expected = {n: reference.run_pipeline(frames, p, masks=masks) for n, p in pipelines.items()}
    for first in range(0, 12, 3):
        for number in range(first, first + 3):
            feed.write(frames[number], masks[number], tag=number + 1000)
        for name, reader in readers.items():
            for number in range(first, first + 3):
                frame = reader.read()
                assert frame.tag == number + 1000
                assert frame.picture == expected[name][0][number]
                assert np.array_equal(frame.mask, expected[name][1][number])


def test_the_example_program(start, engine):
    daemon = start((ROOT / "config/examples/push.json").read_bytes(), engine)
    env = os.environ | {"FRISKET_SOCKET": str(daemon.socket_path)}
    lines = subprocess.check_output([BUILD / "examples/round_trip"], env=env, text=True)
    assert lines.splitlines() == [f"tag {n}: {n * 0.5 + 1:g}" for n in range(1, 101)]


def test_bits_past_the_width_of_a_pushed_mask_are_ignored(start):
    daemon = start(simple_config(push_camera(width=3, height=1), mask=[{"type": "client"}]))
    feed, reader = Writer(daemon), Reader(daemon)
    buffer = feed.acquire()
    np.lib.stride_tricks.as_strided(buffer.mask_rows, (1, 32))[:] = 0xFF  # the padding too
    feed.commit(buffer, has_mask=True)
    assert reader.read().coverage == 1


@pytest.mark.parametrize("is_bytes", [False, True])
@pytest.mark.parametrize("width, height", [(64, 32), (16, 8), (201, 97)])
def test_a_detector_sends_a_mask_of_any_size_for_the_frame_that_it_saw(
    start, is_bytes, width, height
):
    config = simple_config(push_camera(), mask=[PATIENT | {"name": "people"}])
    config["pipelines"]["whole"] = {"camera": "cam"}
    daemon = start(config)
    options = {"width": width, "height": height, "is_bytes": is_bytes}
    feed, detector = Writer(daemon), Writer(daemon, name="people", mask=options)
    whole, masked = Reader(daemon, "whole"), Reader(daemon)
    found = np.random.default_rng(1).random((3, height, width)) < 0.5
    for _ in found:
        feed.write(GRAY)
    seen = [whole.read().sequence for _ in found]
    assert daemon.pipeline()["published"] == 0
    for sequence in reversed(seen):
        detector.write(mask=found[sequence], sequence=sequence)
    centres = np.ix_((2 * np.arange(32) + 1) * height // 64, (2 * np.arange(64) + 1) * width // 128)
    for mask in found:
        assert np.array_equal(masked.read().picture.channels[0], mask[centres] * 100)


def test_a_late_mask_costs_its_own_pipeline_alone(start):
    config = simple_config(mask=[PATIENT])
    config["pipelines"]["whole"] = {"camera": "cam"}
    daemon = start(config)
    Writer(daemon, mask={})
    daemon.wait_for_frames(30, "whole")
    wait_until(lambda: "the writer is late" in daemon.pipeline()["reason"])
    pipeline = daemon.pipeline()
    assert pipeline["state"] == "waiting" and pipeline["published"] == 0
    assert pipeline["dropped"]["no_mask"] > 20
    assert daemon.camera()["mask_writers"] == [
        {"name": None, "pid": os.getpid(), "fault": None, "commits": 0}
    ]


@pytest.mark.parametrize("missing, coverage", [("all", 1), ("none", 0)])
def test_what_stands_in_for_a_missing_mask(start, missing, coverage):
    step = {"type": "client", "wait_ms": 1, "missing": missing}
    daemon = start(simple_config(push_camera(), mask=[step]))
    feed, reader = Writer(daemon), Reader(daemon)
    feed.write(GRAY)
    assert reader.read().coverage == coverage
    wait_until(lambda: "has not connected" in daemon.pipeline()["reason"])
    assert daemon.pipeline()["stand_in_masks"] == 1


def test_the_latest_mask_serves_until_it_is_too_old(start):
    step = {"type": "client", "sync": "latest", "max_age_ms": 600000}
    daemon = start(simple_config(push_camera(), mask=[step]))
    feed, masks, reader = Writer(daemon), Writer(daemon, mask={}), Reader(daemon)
    masks.write(mask=LEFT)
    masks.close()
    wait_until(lambda: daemon.camera()["mask_writers"][0]["fault"] == "has left")
    for carried, wanted in [(None, LEFT), (None, LEFT), (~LEFT, ~LEFT), (None, ~LEFT)]:
        feed.write(GRAY, carried)
        assert np.array_equal(reader.read().mask, wanted)
    daemon.set("/pipelines/out/mask/0/max_age_ms", 1)
    with pytest.raises(LibraryError):
        reader.read(0.01)
    feed.write(GRAY)
    wait_until(lambda: daemon.pipeline()["dropped"]["no_mask"] == 1)


def test_a_carried_mask_serves_only_the_steps_that_it_is_for(start):
    config = simple_config(push_camera(), mask=[{"type": "client", "name": "zone"}])
    config["pipelines"]["other"] = {"camera": "cam", "mask": [{"type": "client", "wait_ms": 0}]}
    daemon = start(config)
    feed, reader = Writer(daemon, name="zone"), Reader(daemon)
    feed.write(GRAY, LEFT)
    assert np.array_equal(reader.read().mask, LEFT)
    wait_until(lambda: daemon.pipeline("other")["dropped"]["no_mask"] == 1)


def test_one_writer_at_a_time_and_the_next_gets_every_buffer(start):
    daemon = start(simple_config(push_camera(buffers=3)))
    first, reader = Writer(daemon), Reader(daemon)
    with pytest.raises(LibraryError, match=f"process {os.getpid()} is already the writer"):
        Writer(daemon)
    first.write(GRAY, tag=1)
    first.acquire().array[:9] = 7  # half written, and never committed
    first.close()
    assert reader.read().tag == 1
    wait_until(lambda: daemon.camera()["reason"] == "the writer has left")
    second = Writer(daemon)
    assert sorted(second.acquire().index for _ in range(3)) == [0, 1, 2]
    assert daemon.camera()["captured"] == 1


@pytest.mark.parametrize(
    "message, fault",
    [
        (b"hello", "no commit"),
        (struct.pack("II536x", 0, 0x80), "no commit"),
        (struct.pack("II536x", 99, 0), "not its own"),
    ],
)
def test_a_writer_of_nonsense_is_disconnected_and_status_says_so(start, message, fault):
    config = simple_config(push_camera(), mask=[{"type": "client"}])
    daemon = start(config)
    wait_until(lambda: daemon.camera()["granted"])
    for method in ("feed.open", "mask.open"):
        connection = daemon.connect()
        connection.call(method, camera="cam")
        with pytest.raises(PermissionError):
            os.ftruncate(connection.fds[0], 0)
        os.write(connection.fds[1], message)
    wait_until(lambda: fault in daemon.camera()["reason"])
    wait_until(lambda: fault in (daemon.camera()["mask_writers"][0]["fault"] or ""))
    feed, reader = Writer(daemon), Reader(daemon)
    feed.write(GRAY, LEFT)
    assert np.array_equal(reader.read().mask, LEFT)


@pytest.mark.parametrize("when_full, code", [("wait", library.TIMEOUT), ("drop", library.FULL)])
def test_when_no_buffer_is_free(start, when_full, code):
    daemon = start(simple_config(push_camera(buffers=2, when_full=when_full)))
    feed = Writer(daemon)
    buffers = [feed.acquire(), feed.acquire()]
    with pytest.raises(LibraryError) as caught:
        feed.acquire(0.02)
    assert caught.value.code == code
    feed.commit(buffers[0])
    wait_until(lambda: daemon.camera()["captured"] == 1)
    assert daemon.camera()["dropped"]["full"] == (when_full == "drop")


def test_a_writer_learns_that_its_camera_has_changed(start):
    daemon = start(simple_config(push_camera(buffers=2)))
    feed = Writer(daemon)
    feed.acquire()
    feed.acquire()
    daemon.set("/cameras/cam/width", 16)
    with pytest.raises(LibraryError) as caught:
        feed.acquire()
    assert caught.value.code == library.CLOSED
    assert Writer(daemon).acquire().array.shape == (32, 16)
