"""The Python package, as a program uses it."""

import asyncio
import gc
import itertools
import os
import pickle
import select
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from support.daemon import PATIENCE, push_camera, raw_camera, simple_config, wait_until
from support.library import LIBRARY, PACKAGE, frisket
from support.pictures import ALL_FORMATS, INTERLEAVED, gray, random_picture

FLAT = np.full((32, 64), 9, np.uint8)


@pytest.fixture
def pushed(start):
    """A daemon with a push camera, and a connection to it."""
    daemon = start(simple_config(push_camera(), slots=3))
    with frisket.connect(daemon.socket_path) as connection:
        yield daemon, connection


def python(daemon, *arguments, **options):
    env = os.environ | {"PYTHONPATH": str(PACKAGE), "FRISKET_SOCKET": str(daemon.socket_path)}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True, **options)


def as_documented(picture):
    """The planes that docs/python.md gives for the format."""
    first, *rest = picture.channels
    if picture.format == "c64":
        return [(first + 1j * rest[0]).astype(np.complex64)]
    if picture.format in INTERLEAVED:
        return [np.dstack([picture.channels[index] for index in INTERLEAVED[picture.format]])]
    if picture.format in ("yuyv", "uyvy"):
        return [picture.planes()[0].reshape(picture.height, -1, 2)]
    return [first, np.dstack(rest)] if picture.format == "nv12" else picture.channels


def test_every_format_goes_in_and_comes_out_as_documented(start):
    sizes = {"even": (38, 12), "odd": (7, 5), "dot": (1, 1)}
    cameras = {
        f"{format}-{name}": push_camera(format, *size, buffers=2)
        for format, info in ALL_FORMATS.items()
        for name, size in sizes.items()
        if name == "even" or info.model != "bayer"
    }
    pipelines = {name: {"camera": name} for name in cameras}
    daemon = start({"cameras": cameras, "pipelines": pipelines})
    rng = np.random.default_rng(1)
    for name, camera in cameras.items():
        picture = random_picture(rng, camera["format"], camera["width"], camera["height"])
        planes = as_documented(picture)
        with frisket.connect(daemon.socket_path) as connection:
            reader = connection.frames(name, "next", PATIENCE)
            assert connection.feed(name).write(planes if len(planes) > 1 else planes[0])
            frame = next(reader)
            for got, wanted in zip(frame.planes, planes, strict=True):
                np.testing.assert_array_equal(got, wanted, name, strict=True)
            whole = np.stack(planes) if frame.format == "rgbf32p" else planes[0]
            np.testing.assert_array_equal(frame.array, whole, name, strict=True)


def test_opencv_reads_the_arrays_as_they_are(start):
    daemon = start(simple_config({"pattern": "bars", "width": 80, "height": 4}))
    with frisket.connect(daemon.socket_path) as connection, connection.snapshot("out") as frame:
        red_bar = cv2.cvtColor(frame.array, cv2.COLOR_YUV2RGB_YUYV)[2, 55]
    assert np.abs(red_bar - np.array([255, 0, 0])).max() <= 2


def test_a_frame_has_its_details_mask_and_results(start):
    steps, ops = [{"type": "client"}], [{"op": "stats", "name": "light"}]
    daemon = start(simple_config(push_camera(), mask=steps, ops=ops))
    mask = np.random.default_rng(1).random(FLAT.shape) < 0.3
    with frisket.connect(daemon.socket_path) as connection:
        reader = connection.frames("out", "next", PATIENCE)
        before_us = time.monotonic() * 1e6
        connection.feed("cam").write(FLAT, mask, tag=2**64 - 1, timestamp_us=-5)
        frame = next(reader)
        np.testing.assert_array_equal(frame.mask, mask, strict=True)
        assert (frame.tag, frame.timestamp_us, frame.clock) == (2**64 - 1, -5, "source")
        assert (frame.sequence, frame.missed, frame.coverage) == (0, 0, mask.mean())
        assert before_us - 1 <= frame.dequeued_us <= frame.published_us <= time.monotonic() * 1e6
        assert np.ravel(frame.results["light"]["mean"]).tolist() == [9]
        assert repr(frame) == "<frisket.Frame 0: 64x32 gray8>"


def test_arrays_are_the_ring_itself_and_cannot_be_made_writable(pushed):
    _, connection = pushed
    feed, reader = connection.feed("cam"), connection.frames("out", "next", PATIENCE)
    feed.write(FLAT)
    frame = next(reader)
    kept = frame.array
    with pytest.raises(ValueError):
        kept[0, 0] = 1
    with pytest.raises(ValueError):
        kept.flags.writeable = True
    with pytest.raises(TypeError, match="array.copy"):
        pickle.dumps(frame)
    for _ in range(3):
        feed.write(FLAT + 1)
        next(reader)
    assert (kept == 10).all()
    with pytest.raises(ValueError, match="no longer held"):
        _ = frame.array


def test_arrays_that_are_kept_outlive_everything_and_then_let_go(start):
    def mappings():
        gc.collect()
        with open("/proc/self/maps") as maps:
            return maps.read().count("memfd:frisket")

    daemon = start(simple_config(push_camera()))
    before = mappings()
    with frisket.connect(daemon.socket_path) as connection:
        feed, reader = connection.feed("cam"), connection.frames("out", "next", PATIENCE)
        feed.write(FLAT)
        rows, writable = next(reader).array[5:], feed.buffers[1].array
    daemon.kill()
    del feed, reader, connection
    assert mappings() > before
    writable[:] = 1
    assert rows.sum() == 9 * 27 * 64
    del rows, writable
    assert mappings() <= before


def test_a_broken_hold_raises_as_the_loop_moves_on_and_the_loop_can_go_on(pushed):
    daemon, connection = pushed
    feed, reader = connection.feed("cam"), connection.frames("out", timeout=PATIENCE)
    feed.write(FLAT)
    frame = next(reader)
    frame.check()
    window = {"type": "rect", "x": 0, "y": 0, "width": 0.5, "height": 1}
    daemon.set("/cameras/cam/privacy/window", window)
    for use in (frame.check, lambda: frame.results, lambda: next(reader)):
        with pytest.raises(frisket.Broken, match="overwritten"):
            use()
    feed.write(FLAT)
    assert next(reader).array[0].tolist() == [0] * 32 + [9] * 32


def test_holds_end_when_frames_are_dropped_or_released_by_another_thread(pushed):
    daemon, connection = pushed
    feed, reader = connection.feed("cam"), connection.frames("out", "next")
    for _ in range(2):
        feed.write(FLAT)
    frames = [reader.acquire(PATIENCE) for _ in range(2)]
    assert daemon.pipeline()["readers"][0]["holds"] == 2
    with ThreadPoolExecutor() as pool:
        pool.submit(frames[0].release).result()
    assert daemon.pipeline()["readers"][0]["holds"] == 1
    del frames
    assert daemon.pipeline()["readers"][0]["holds"] == 0
    del reader
    wait_until(lambda: not daemon.pipeline()["readers"])


def test_a_slow_reader_gets_the_newest_each_time(start):
    daemon = start(simple_config())
    with frisket.connect(daemon.socket_path) as connection:
        published, last = 0, None
        for frame in itertools.islice(connection.frames("out"), 4):
            assert frame.sequence >= published - 1
            assert last is None or frame.missed == frame.sequence - last - 1 >= 20
            last = frame.sequence
            daemon.wait_for_frames(22)
            published = daemon.pipeline()["published"]


def test_a_loop_lives_through_a_change_of_size_and_a_restart(start):
    daemon = start(simple_config())
    steps = {160: lambda: daemon.set("/cameras/cam/width", 64), 64: daemon.kill}
    restart = threading.Timer(0.5, daemon.start)
    widths = []
    with frisket.connect(daemon.socket_path) as connection:
        for frame in connection.frames("out", timeout=PATIENCE):
            widths.append(frame.array.shape[1])
            if len(widths) == 3:
                break
            steps[frame.width]()
            if frame.width == 64:
                restart.start()
        restart.join()
        assert widths == [160, 64, 160]
        assert connection.call("config.get")["config"] == simple_config()


def test_a_timeout_tells_a_silent_camera_from_a_dead_daemon(pushed):
    daemon, connection = pushed
    reader = connection.frames("out", timeout=0.3)
    started = time.monotonic()
    with pytest.raises(TimeoutError, match="no frame"):
        next(reader)
    assert time.monotonic() - started >= 0.3
    daemon.kill()
    with pytest.raises(ConnectionError, match="start frisketd"):
        next(reader)


def test_a_snapshot_of_a_still_that_has_ended(start, tmp_path):
    daemon = start(simple_config(raw_camera(tmp_path, [gray(FLAT)])))
    wait_until(lambda: "ended" in (daemon.camera()["reason"] or ""))
    with frisket.connect(daemon.socket_path) as connection, connection.snapshot("out") as frame:
        assert np.array_equal(frame.array, FLAT)


def test_calls_events_and_their_errors(pushed):
    daemon, connection = pushed
    events = connection.events("config", timeout=PATIENCE)
    table = np.arange(256, dtype=np.uint8)
    ops = [{"op": "lut", "table": table}]
    assert connection.call("config.set", path="/pipelines/out/ops", value=ops) == {"generation": 2}
    assert next(events) == ("config", {"generation": 2})
    with pytest.raises(frisket.Refused, match='did you mean "keep"') as caught:
        connection.call("config.set", path="/pipelines/out/outside", value="kep")
    assert (caught.value.code, caught.value.path) == (-32602, "/pipelines/out/outside")
    with pytest.raises(frisket.NotFound, match='did you mean "out"'):
        connection.frames("outt")
    with pytest.raises(ValueError, match="null character"):
        connection.frames("out\0side")
    with pytest.raises(ValueError, match="allowed: latest"):
        connection.frames("out", "newest")
    daemon.stop()
    with pytest.raises(frisket.NoDaemon):
        next(events)
    connection.close()
    with pytest.raises(ValueError, match="connection is closed"):
        connection.call("status")


def test_a_call_that_timed_out_does_not_answer_the_next(pushed):
    daemon, _ = pushed
    with frisket.connect(daemon.socket_path, timeout=1) as connection:
        daemon.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, daemon.process.pid, os.WSTOPPED | os.WNOWAIT)
        try:
            with pytest.raises(frisket.Timeout):
                connection.call("status")
        finally:
            daemon.process.send_signal(signal.SIGCONT)
        assert "config" in connection.call("config.get")


def test_threads_share_a_connection(pushed):
    _, connection = pushed
    methods = ["status", "config.get"] * 100
    with ThreadPoolExecutor(4) as pool:
        assert ["config" in r for r in pool.map(connection.call, methods)] == [False, True] * 100


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"pixels": FLAT.T}, r"\(64, 32\) uint8, but the camera takes \(32, 64\) uint8"),
        ({"pixels": FLAT.astype(np.uint16)}, "uint16, but"),
        ({"pixels": FLAT[0]}, "but the camera takes"),
        ({"pixels": FLAT, "mask": FLAT / 10}, "compare it with a threshold"),
        ({"pixels": FLAT, "mask": FLAT[:8]}, r"must be \(32, 64\)"),
        ({"pixels": FLAT, "tag": -1}, "tag is -1"),
    ],
)
def test_what_does_not_fit_is_refused_and_costs_no_buffer(pushed, arguments, message):
    feed = pushed[1].feed("cam")
    with pytest.raises(ValueError, match=message):
        feed.write(**arguments)
    assert len({feed.acquire(PATIENCE).index for _ in feed.buffers}) == len(feed.buffers)


def test_writing_in_place_and_dropping(start):
    daemon = start(simple_config(push_camera(buffers=2, when_full="drop")))
    with frisket.connect(daemon.socket_path) as connection:
        feed, reader = connection.feed("cam"), connection.frames("out", "next", PATIENCE)
        buffer, _ = feed.acquire(), feed.acquire()
        assert feed.write(FLAT) is False
        buffer.array[:] = 77
        feed.commit(buffer, tag=3)
        with pytest.raises(frisket.Refused, match="already committed"):
            feed.commit(buffer)
        frame = next(reader)
        assert frame.tag == 3 and (frame.array == 77).all()
        daemon.stop()
        with pytest.raises(frisket.Closed):
            feed.write(FLAT)


def test_other_threads_run_during_a_wait_and_may_end_it(pushed):
    daemon, connection = pushed
    feed, reader = connection.feed("cam"), connection.frames("out")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(reader.acquire)
        time.sleep(0.05)
        feed.write(FLAT, tag=5)
        assert waiting.result(PATIENCE).tag == 5
        waiting = pool.submit(reader.acquire)
        time.sleep(0.05)
        connection.close()
        assert "closed" in str(waiting.exception(PATIENCE))
    wait_until(lambda: not daemon.pipeline()["readers"])


def test_threads_that_share_a_reader_get_each_frame_once(start):
    daemon = start(simple_config(push_camera(), slots=64))
    with frisket.connect(daemon.socket_path) as connection, ThreadPoolExecutor(4) as pool:
        feed, reader = connection.feed("cam"), connection.frames("out", "next")
        tags = pool.map(lambda _: reader.acquire(PATIENCE).tag, range(60))
        for tag in range(60):
            feed.write(FLAT, tag=tag)
            time.sleep(0.001)
        assert sorted(tags) == list(range(60))


def test_reading_leaks_no_objects(pushed):
    feed, reader = pushed[1].feed("cam"), pushed[1].frames("out", "next", PATIENCE)

    def blocks_after(count):
        for _ in range(count):
            feed.write(FLAT)
            frame = next(reader)
            assert frame.array.shape == frame.mask.shape and frame.results == {}
            with pytest.raises(frisket.Timeout):
                reader.acquire(0)
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(200)
    assert blocks_after(1000) - before < 500


def test_a_frame_or_reader_that_was_never_opened_raises():
    with pytest.raises(ValueError, match="no longer held"):
        _ = frisket.Frame().array
    with pytest.raises(ValueError, match="never opened"):
        next(frisket.Reader.__new__(frisket.Reader))


def test_a_build_without_the_extension_says_what_to_install(tmp_path):
    env = os.environ | {
        "PYTHONPATH": str(PACKAGE),
        "FRISKET_LIBRARY": shutil.copy(LIBRARY, tmp_path),
    }
    done = subprocess.run([sys.executable, "-c", "import frisket"], env=env, capture_output=True)
    assert b"ImportError" in done.stderr and b"apt install python3-dev" in done.stderr


def test_asyncio_waits_on_the_descriptor(pushed):
    feed, reader = pushed[1].feed("cam"), pushed[1].frames("out")

    async def main():
        loop, ready = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(reader, ready.set)
        loop.call_later(0.02, lambda: feed.write(FLAT, tag=8))
        await asyncio.wait_for(ready.wait(), PATIENCE)
        return reader.acquire(0).tag

    assert asyncio.run(main()) == 8


def test_writers_and_events_can_be_polled(pushed):
    daemon, connection = pushed
    feed, events = connection.feed("cam"), connection.events("config", timeout=0)
    buffers = [feed.acquire(PATIENCE) for _ in feed.buffers]
    assert select.select([feed, events], [], [], 0.02)[0] == []
    feed.commit(buffers[0])
    assert select.select([feed], [], [], PATIENCE)[0] and feed.acquire(0) is buffers[0]
    daemon.set("/log_level", "error")
    assert select.select([events], [], [], PATIENCE)[0] and next(events).kind == "config"
    with pytest.raises(frisket.Timeout):
        next(events)


@pytest.mark.parametrize(
    "wait",
    [
        "next(reader)",
        "next(events)",
        "[feed.acquire() for _ in range(99)]",
        "daemon.call('status')",
        "daemon.feed('cam')",
    ],
)
def test_ctrl_c_ends_any_wait_even_on_a_frozen_daemon(pushed, wait):
    daemon, _ = pushed
    script = f"""
import frisket, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
daemon = frisket.connect()
reader, events, feed = daemon.frames('out'), daemon.events('config'), daemon.feed('cam')
print(flush=True)
input()
try:
    print(flush=True)
    {wait}
except KeyboardInterrupt:
    print('interrupted')
"""
    with python(daemon, "-c", script, stdin=subprocess.PIPE) as child:
        child.stdout.readline()
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            print(file=child.stdin, flush=True)
            child.stdout.readline()
            time.sleep(0.1)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=8)[0] == "interrupted\n"
        finally:
            daemon.process.send_signal(signal.SIGCONT)
            child.kill()


def test_a_forked_child_and_the_end_of_the_program_do_no_harm(start):
    daemon = start(simple_config())
    script = """
import frisket, os, select, sys
daemon = frisket.connect()
reader = daemon.frames('out')
frame = next(reader)
if os.fork() == 0:
    sys.exit()
os.wait()
print(daemon.call('status')['pipelines']['out']['readers'][0]['holds'])
print(len(select.select([reader], [], [], 30)[0]))
kept = frame.array
"""
    child = python(daemon, "-W", "ignore", "-c", script, stderr=subprocess.STDOUT)
    assert (child.communicate(timeout=60)[0], child.returncode) == ("1\n1\n", 0)


@pytest.fixture
def example_daemon(start):
    return start((PACKAGE / "examples/frisket.json").read_bytes())


def test_the_opencv_example(example_daemon, tmp_path):
    child = python(example_daemon, PACKAGE / "examples/with_opencv.py", tmp_path / "a.avi", 12)
    assert child.wait(60) == 0
    video = cv2.VideoCapture(str(tmp_path / "a.avi"))
    pictures = [video.read()[1] for _ in range(12)]
    assert pictures[-1].shape == (720, 1280, 3) and not video.read()[0]
    assert (np.abs(pictures[-1] - np.array([0, 255, 0])).sum(axis=2) < 150).sum() > 200


def test_the_opencv_example_says_that_it_cannot_save(example_daemon, tmp_path):
    words = PACKAGE / "examples/with_opencv.py", tmp_path / "missing/a.avi", 2
    child = python(example_daemon, *words, stderr=subprocess.STDOUT)
    assert f"cannot write {words[1]}" in child.communicate(timeout=60)[0]
    assert child.returncode == 1


def test_the_pytorch_example(example_daemon):
    pytest.importorskip("torch")
    lines = python(example_daemon, PACKAGE / "examples/with_pytorch.py", 3).communicate()[0]
    means = np.loadtxt(lines.splitlines())[:, 1:]
    with frisket.connect(example_daemon.socket_path) as connection:
        wanted = connection.snapshot("tensor").array.mean(axis=(1, 2))
    assert means.shape == (3, 3) and np.abs(means - wanted).max() < 0.03


def test_the_detector_example_masks_the_frame_that_it_saw(example_daemon):
    example_daemon.set("/pipelines/found/mask/0/wait_ms", 2000)
    example_daemon.set("/pipelines/small/slots", 64)
    child = python(example_daemon, PACKAGE / "examples/detector.py")
    try:
        with frisket.connect(example_daemon.socket_path) as connection:
            small = connection.frames("small", "next", PATIENCE)
            seen = {}
            for found in connection.frames("found", timeout=PATIENCE):
                while max(seen, default=-1) < found.sequence:
                    frame = next(small)
                    seen[frame.sequence] = frame.array.copy()
                if (picture := seen.get(found.sequence)) is not None:
                    break
            wanted = picture >= np.percentile(picture, 90)
            assert np.array_equal(found.mask, wanted.repeat(4, 0).repeat(4, 1))
    finally:
        child.kill()
        child.communicate()
