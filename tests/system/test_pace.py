"""Ceilings, overload, many readers and several GPUs."""

import os
import select
import signal
import time

import numpy as np
import pytest

from support.daemon import IS_SANITIZED, PATIENCE, push_camera, refusal, simple_config, wait_until
from support.driver import FLAG_MONOTONIC, Mode, ScriptedCamera
from support.library import Reader, Writer
from support.pictures import gray, random_picture

RNG = np.random.default_rng(8)
SLOW_OPS = [{"op": "median", "radius": 3}] if IS_SANITIZED else [{"op": "median", "radius": 7}] * 5
PIXELATED = {"all": {"type": "rect", "width": 1, "height": 1, "style": "pixelate"}}


@pytest.mark.parametrize(
    ("camera_fps", "ceiling", "taken"),
    [
        (30, 10, range(0, 60, 3)),
        (30, 20, [n for n in range(60) if n % 3 != 1]),
        (30000 / 1001, 15, range(0, 60, 2)),
        (30, 30, range(60)),
        (30, 1000, range(60)),
        (30, 0.01, [0]),
    ],
)
def test_a_ceiling_takes_evenly_spaced_frames(batch, camera_fps, ceiling, taken):
    frames = [gray(np.full((4, 4), number, np.uint8)) for number in range(60)]
    outputs = batch(frames, {"few": {"fps": ceiling}, "all": {}}, fps=camera_fps)
    assert outputs["few"].pictures == [frames[number] for number in taken]
    assert outputs["all"].pictures == frames


def test_a_ceiling_is_the_rate_that_readers_are_told_and_drops_nothing(start):
    daemon = start(simple_config(fps=20))
    reader = Reader(daemon)
    frames = [reader.read() for _ in range(8)]
    assert {frame.fps for frame in frames} == {20}
    assert frames[-1].timestamp_us - frames[0].timestamp_us >= 6 * 50_000
    assert not any(daemon.pipeline()["dropped"].values())


def test_a_ceiling_works_for_a_writer_whose_clock_stands_still(start):
    daemon = start(simple_config(push_camera(), fps=50))
    feed, picture = Writer(daemon), random_picture(RNG, "gray8", 64, 32)
    wait_until(lambda: feed.write(picture, timestamp_us=7) or daemon.pipeline()["published"] > 3)


def test_an_overloaded_camera_drops_its_oldest_frames(start):
    camera = {"pattern": "scene", "width": 320, "height": 240, "format": "gray8", "fps": 1000}
    daemon = start(simple_config(camera, ops=SLOW_OPS))
    reader = Reader(daemon)
    frames = [reader.read() for _ in range(10)]
    assert frames[-1].driver_sequence - frames[0].driver_sequence > 20
    assert daemon.camera()["dropped"]["late"] > 10
    # Six buffers' worth of backlog, however long the overload has lasted.
    assert min(frame.dequeued_us - frame.timestamp_us for frame in frames[5:]) < 8000


def test_a_driver_s_stale_frames_give_way_to_its_newest(start, tmp_path):
    mode = Mode("GREY", 16, 4, (64,))
    camera = ScriptedCamera(start, tmp_path, [mode], timeout_ms=60_000)
    camera.stream(bytes(64))
    camera.daemon.process.send_signal(signal.SIGSTOP)
    os.waitpid(camera.daemon.process.pid, os.WUNTRACED)
    stale_us = time.monotonic_ns() // 1000 - 2_000_000
    for value in range(1, 6):
        camera.send(bytes([value] * 64), flags=FLAG_MONOTONIC, timestamp_us=stale_us + value)
    camera.daemon.process.send_signal(signal.SIGCONT)
    assert camera.reader.read().picture.to_bytes() == bytes([5] * 64)
    assert camera.daemon.camera()["dropped"]["late"] == 4


def test_a_slow_pipeline_does_not_starve_a_quick_one(start):
    config = simple_config(push_camera("gray16", 640, 480, when_full="drop"))
    config["pipelines"]["slow"] = {"camera": "cam", "ops": SLOW_OPS}
    daemon = start(config)
    feed, quick, slow = Writer(daemon), Reader(daemon), Reader(daemon, "slow")
    count = 0
    while daemon.pipeline("slow")["published"] < 2:
        picture = gray(np.full((480, 640), count, np.uint16))
        feed.write(picture)
        assert quick.read().picture == picture
        count += 1
    first, second = slow.read(), slow.read()
    assert second.sequence - first.sequence > 6, "more frames than the camera has buffers"
    assert second.picture == gray(np.full((480, 640), second.sequence, np.uint16))
    assert not any(daemon.pipeline()["dropped"].values())

    def is_accounted_for():
        status = daemon.pipeline("slow")
        return status["published"] + status["dropped"]["late"] == count

    wait_until(is_accounted_for)


def test_a_writer_that_waits_loses_nothing_to_a_slow_pipeline(start, engine):
    """Each frame's blocks are its own, though later frames are measured meanwhile."""
    config = simple_config(push_camera("gray8", 128, 96, privacy=PIXELATED), slots=32)
    config["pipelines"]["slow"] = {"camera": "cam", "ops": SLOW_OPS, "slots": 32}
    daemon = start(config, engine)
    feed, slow = Writer(daemon), Reader(daemon, "slow")
    pictures = [gray(np.full((96, 128), 10 * number, np.uint8)) for number in range(20)]
    for picture in pictures:
        feed.write(picture)
    assert [slow.read().picture for _ in pictures] == pictures


@pytest.mark.parametrize("pipelines", [1, 2])
def test_a_writer_that_leaves_has_all_its_frames_published(start, engine, pipelines):
    config = simple_config(push_camera("gray8", 128, 96), ops=SLOW_OPS)
    if pipelines == 2:
        config["pipelines"]["quick"] = {"camera": "cam"}
    daemon = start(config, engine)
    assert daemon.ctl("feed", "cam", "--raw", input=bytes(128 * 96 * 12)).returncode == 0
    wait_until(lambda: daemon.pipeline()["published"] == 12)
    wait_until(lambda: "has left" in str(daemon.camera()["reason"]))


def start_beside_slow(start, slow_count=1, **camera):
    bars = {"pattern": "bars", "width": 640, "height": 480, "format": "gray16", "fps": 100}
    config = simple_config(bars | camera)
    for index in range(slow_count):
        config["pipelines"][f"slow{index}"] = {"camera": "cam", "ops": SLOW_OPS}
    return start(config)


@pytest.mark.parametrize(("buffers", "slow_count"), [(2, 1), (3, 3)])
def test_slow_pipelines_leave_a_buffer_and_each_gets_its_turn(start, buffers, slow_count):
    # The quick one must take less than a frame time.
    daemon = start_beside_slow(start, slow_count, buffers=buffers, fps=20 if IS_SANITIZED else 100)
    for index in range(slow_count):
        daemon.wait_for_frames(2, f"slow{index}")
    wait_until(lambda: daemon.pipeline()["published"] > 3 * daemon.pipeline("slow0")["published"])


def test_a_change_to_one_pipeline_waits_for_no_other_s_job(start):
    config = simple_config(push_camera("gray16", 1920, 1080))
    config["pipelines"]["slow"] = {"camera": "cam", "ops": SLOW_OPS * 2}
    daemon = start(config)
    Writer(daemon).write()
    wait_until(lambda: daemon.pipeline()["published"] == 1)
    daemon.set("/pipelines/out/outside", "keep")
    assert daemon.pipeline("slow")["published"] == 0
    daemon.kill()


def test_other_pipelines_go_on_while_a_change_waits_for_a_slow_job(start):
    daemon = start_beside_slow(start)
    daemon.wait_for_frames(1, "slow0")
    before = daemon.pipeline()["published"], daemon.pipeline("slow0")["published"]
    for outside in ["keep", "hold", "clear"]:
        daemon.wait_for_frames(2)
        daemon.set("/pipelines/slow0/outside", outside)
    after = daemon.pipeline()["published"], daemon.pipeline("slow0")["published"]
    assert after[0] - before[0] > 3 * (after[1] - before[1]) > 0


def test_a_busy_camera_is_not_taken_for_a_stuck_one(start):
    config = simple_config({"pattern": "scene", "width": 320, "height": 180, "fps": 100_000})
    config["pipelines"]["other"] = {"camera": "cam", "ops": [{"op": "median"}]}
    daemon = start(config | {"stall_timeout_ms": 1000})
    time.sleep(1.6)
    daemon.wait_for_frames(name="other")


def test_pipelines_with_one_ceiling_take_the_same_frames_whenever_they_start(start):
    daemon = start(simple_config(fps=20, slots=64))
    first = Reader(daemon)
    for _ in range(3):
        first.read()
    daemon.set("/pipelines/late", {"camera": "cam", "fps": 20})
    daemon.wait_for_frames(name="late")
    late = Reader(daemon, "late")
    taken = [late.read().sequence for _ in range(4)]
    seen = [first.read().sequence]
    while seen[-1] < taken[-1]:
        seen.append(first.read().sequence)
    assert set(taken) <= set(seen)


def test_a_change_waits_for_a_slow_job_and_then_hides_its_frame(start):
    config = simple_config(push_camera("gray16", 320, 240))
    config["pipelines"]["slow"] = {"camera": "cam", "ops": SLOW_OPS}
    daemon = start(config)
    feed, quick = Writer(daemon), Reader(daemon)
    white, black = (gray(np.full((240, 320), level, np.uint16)) for level in (65535, 0))
    feed.write(white)
    assert quick.read().picture == white
    daemon.set("/cameras/cam/privacy/all", {"type": "rect", "width": 1, "height": 1})
    assert daemon.pipeline("slow")["published"] == 1
    slow = Reader(daemon, "slow", "latest")
    feed.write(white)
    assert slow.read().picture == black
    feed.write(white)
    daemon.call("config.remove", path="/pipelines/slow")
    feed.write(white)
    assert [quick.read().sequence for _ in range(3)] == [1, 2, 3]


@pytest.mark.parametrize("engine", ["standin"], indirect=True)
def test_a_hung_job_beside_another_pipeline_ends_the_daemon(start, engine):
    config = simple_config() | {"stall_timeout_ms": 300}
    config["pipelines"]["other"] = {"camera": "cam"}
    daemon = start(config, engine, env={"STANDIN_FAIL": "hang:6"})
    assert daemon.process.wait(PATIENCE) == 1
    assert "stuck" in daemon.log()


def test_each_of_many_readers_is_woken_for_each_frame(start):
    config = simple_config(push_camera())
    config["pipelines"]["other"] = {"camera": "cam"}
    daemon = start(config)
    feed, readers = Writer(daemon), []
    for count in [1, 3, 12, 2]:
        while len(readers) > count:
            readers.pop().close()
        readers.extend(Reader(daemon) for _ in range(count - len(readers)))
        for _ in range(3):
            feed.write(picture := random_picture(RNG, "gray8", 64, 32))
            wait_until(lambda: len(select.select(readers, [], [], 0)[0]) == len(readers))
            assert all(reader.read().picture == picture for reader in readers)


@pytest.mark.parametrize("engine", ["standin"], indirect=True)
@pytest.mark.parametrize("ops", [[], [{"op": "box"}], [{"op": "stats"}]])
def test_a_camera_moves_between_gpus(start, engine, ops):
    """The stand-in has two, and fails work that mixes their streams or memory."""
    everything = [{"type": "range", "min": 0}]
    config = simple_config(push_camera(gpu=1), ops=ops, mask=everything)
    config["cameras"]["other"] = {"pattern": "bars", "width": 64, "height": 32}
    config["pipelines"]["other"] = {"camera": "other"}
    daemon = start(config, engine)
    feed, reader = Writer(daemon), Reader(daemon)
    for gpu in [1, 0, 1]:
        daemon.set("/cameras/cam/gpu", gpu)
        feed.write(picture := gray(np.full((32, 64), 50 + gpu, np.uint8)))
        assert reader.read().picture == picture
    daemon.wait_for_frames(name="other")
    error = refusal(daemon.set, "/cameras/cam/gpu", 2)
    assert (error.path, "this host has 2" in error.message) == ("/cameras/cam/gpu", True)


def test_the_cpu_engine_runs_a_config_that_names_a_gpu(start):
    start(simple_config({"pattern": "bars", "width": 64, "height": 32, "gpu": 5})).wait_for_frames()
