"""The shared ring, through libfrisket and by hand."""

import fcntl
import mmap
import os
import select
import threading

import numpy as np
import pytest

from support import library
from support.daemon import push_camera, simple_config, wait_until
from support.library import LibraryError, Reader, Writer
from support.pictures import gray


class Rig:
    """A push camera whose frames are filled with their number."""

    def __init__(self, daemon):
        self.daemon, self.feed, self.count = daemon, Writer(daemon), 0

    def publish(self, count=1):
        for _ in range(count):
            self.count += 1
            self.feed.write(gray(np.full((32, 64), self.count, np.uint8)))
        wait_until(lambda: self.daemon.pipeline()["published"] == self.count)


@pytest.fixture
def rig(start):
    return Rig(start(simple_config(push_camera(), slots=4)))


def number_of(frame):
    pixels = frame.picture.channels[0]
    assert (pixels == pixels[0, 0]).all()
    return pixels[0, 0]


def failure_of(reader, timeout=0):
    with pytest.raises(LibraryError) as caught:
        reader.read(timeout)
    return caught.value.code


def test_latest_gives_the_newest_and_never_twice(rig):
    rig.publish(2)
    reader = Reader(rig.daemon, mode="latest")
    assert number_of(reader.read()) == 2
    assert failure_of(reader) == library.TIMEOUT
    rig.publish(3)
    frame = reader.read()
    assert (number_of(frame), frame.missed) == (5, 2)


def test_next_gives_each_frame_and_counts_its_gaps(rig):
    rig.publish()
    reader = Reader(rig.daemon)
    rig.publish(7)
    frames = [reader.read() for _ in range(4)]
    assert [(number_of(frame), frame.missed) for frame in frames] == [
        (5, 3),
        (6, 0),
        (7, 0),
        (8, 0),
    ]


def test_the_last_frame_of_a_camera_that_stopped_is_not_offered_as_new(rig):
    rig.publish()
    rig.feed.close()
    wait_until(lambda: rig.daemon.pipeline()["state"] == "waiting")
    assert failure_of(Reader(rig.daemon, mode="latest")) == library.TIMEOUT


def test_the_daemon_writes_around_held_frames(rig):
    reader = Reader(rig.daemon)
    rig.publish(2)
    held = [reader.hold(), reader.hold()]
    rig.publish(20)
    assert [number_of(frame.copy_out()) for frame in held] == [1, 2]
    assert [frame.release() for frame in held] == [library.OK] * 2


def test_the_greediest_reader_loses_a_hold_first_and_is_told(rig):
    modest, greedy = Reader(rig.daemon), Reader(rig.daemon)
    rig.publish(4)
    oldest = modest.hold()
    hoard = [greedy.hold() for _ in range(4)]
    rig.publish()
    assert sorted(r["broken_holds"] for r in rig.daemon.pipeline()["readers"]) == [0, 1]
    assert number_of(oldest.copy_out()) == 1 and oldest.release() == library.OK
    assert [frame.release() == library.BROKEN for frame in hoard] == [False, True, False, False]


def test_holds_end_with_the_connection(rig):
    reader = Reader(rig.daemon)
    rig.publish()
    frame = reader.hold()
    reader.close()
    wait_until(lambda: not rig.daemon.pipeline()["readers"])
    rig.publish(4)
    assert frame.release() == library.BROKEN


def test_the_descriptor_can_be_polled_across_a_restart(start):
    daemon = start(simple_config(push_camera()))
    rig, reader = Rig(daemon), Reader(daemon)
    assert select.select([reader], [], [], 0.05)[0] == []
    rig.publish()
    assert select.select([reader], [], [], 30)[0] == [reader]
    assert number_of(reader.read(0)) == 1

    daemon.kill()
    assert select.select([reader], [], [], 30)[0] == [reader]
    assert failure_of(reader) == library.NO_DAEMON
    daemon.start()
    Rig(daemon).publish(2)
    assert select.select([reader], [], [], 30)[0] == [reader]
    assert [number_of(reader.read(0)) for _ in range(2)] == [1, 2]
    assert failure_of(reader, 0.05) == library.TIMEOUT


def test_blocking_and_polling_can_be_mixed(rig):
    reader = Reader(rig.daemon)
    for number in (1, 3, 5):
        later = threading.Timer(0.02, rig.publish)
        later.start()
        assert number_of(reader.read()) == number
        later.join()
        assert failure_of(reader, 0.01) == library.TIMEOUT
        assert select.select([reader], [], [], 0)[0] == []
        rig.publish()
        assert select.select([reader], [], [], 30)[0] == [reader]
        assert number_of(reader.read(0)) == number + 1


def test_a_reader_follows_a_change_of_format_and_keeps_what_it_holds(start, engine):
    daemon = start(simple_config(), engine)
    reader = Reader(daemon, mode="latest")
    old = reader.hold().copy_out()
    before = old.picture
    daemon.call("config.patch", patch={"cameras": {"cam": {"width": 64, "format": "rgb24"}}})
    new = reader.read()
    assert (new.picture.format, new.picture.width, new.generation) == ("rgb24", 64, 2)
    assert new.sequence > old.sequence
    assert old.copy_out().picture == before and old.release() == library.OK


def test_next_counts_the_frames_that_an_ended_ring_took_with_it(rig):
    reader = Reader(rig.daemon)
    rig.publish(3)
    assert reader.read().sequence == 0
    corner = {"type": "rect", "x": 0, "y": 0, "width": 0.1, "height": 0.1}
    patch = {"cameras": {"cam": {"privacy": {"a": corner}}}, "pipelines": {"out": {"slots": 5}}}
    rig.daemon.call("config.patch", patch=patch)
    rig.publish()
    frame = reader.read()
    assert (frame.sequence, frame.missed) == (3, 2)


def test_a_new_reader_gets_no_frame_from_replaced_settings(rig):
    rig.publish()
    rig.daemon.set("/log_level", "error")
    assert number_of(Reader(rig.daemon, mode="latest").read()) == 1
    rig.daemon.set("/pipelines/out/ops", [{"op": "linear", "gain": 10}])
    reader = Reader(rig.daemon, mode="latest")
    assert failure_of(reader) == library.TIMEOUT
    rig.publish()
    assert number_of(reader.read()) == 20


def test_a_reader_waits_for_a_camera_whose_size_is_unknown(start, tmp_path):
    daemon = start(simple_config({"file": "late.y4m", "loop": True}))
    reader = Reader(daemon)
    assert failure_of(reader, 0.1) == library.TIMEOUT
    (tmp_path / "part").write_bytes(b"YUV4MPEG2 W8 H8 Cmono\nFRAME\n" + b"\x07" * 64)
    os.rename(tmp_path / "part", tmp_path / "late.y4m")
    assert number_of(reader.read()) == 7


def test_a_wrong_or_removed_name_is_not_found(rig):
    with pytest.raises(LibraryError, match='did you mean "out"'):
        Reader(rig.daemon, "outt")
    reader = Reader(rig.daemon)
    rig.daemon.call("config.remove", path="/pipelines/out")
    assert failure_of(reader, 30) == library.NOT_FOUND


def open_by_hand(daemon):
    connection = daemon.connect()
    connection.call("frames.open", pipeline="out")
    return connection.fds


def test_a_reader_can_harm_neither_the_ring_nor_the_others(rig):
    ring_fd, page_fd, wake_fd = open_by_hand(rig.daemon)
    reader = Reader(rig.daemon)
    with pytest.raises(PermissionError):
        mmap.mmap(ring_fd, 0)
    for fd in (ring_fd, page_fd):
        with pytest.raises(PermissionError):
            os.ftruncate(fd, 0)
    fcntl.fcntl(wake_fd, fcntl.F_SETFL, 0)
    page = mmap.mmap(page_fd, 0)
    rng = np.random.default_rng(1)
    for number in range(1, 101):
        page[:576] = rng.integers(max(number - 4, 0), number + 1, 72, np.uint64).tobytes()
        rig.publish()
        frame = reader.read()
        assert (number_of(frame), frame.missed) == (number, 0)
