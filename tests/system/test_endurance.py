"""Rough treatment, briefly and seeded. `make soak` runs the full counts, and prints the results."""

import itertools
import mmap
import os
import random
import signal
import subprocess
import threading
import time
from contextlib import suppress

import numpy as np
import pytest

from support.daemon import (
    BUILD,
    IS_SANITIZED,
    IS_SOAK,
    push_camera,
    refusal,
    simple_config,
    wait_until,
)
from support.library import Reader, Writer
from support.pictures import gray

pytestmark = pytest.mark.timeout(7200 if IS_SOAK else 300)


def hang_up(daemon, *clients):
    for client in clients:
        client.close()
        daemon.connections.remove(client)


def test_bad_readers_cost_the_others_no_frame(start, engine):
    """Some are stopped, some killed in mid-read, one holds all that it can, and one scribbles."""
    daemon = start(simple_config(push_camera(width=512, height=256), slots=4), engine)
    feed, good, hoarder = Writer(daemon), Reader(daemon), Reader(daemon)
    scribbler = daemon.connect()
    scribbler.call("frames.open", pipeline="out")
    page = mmap.mmap(scribbler.fds[1], 0)
    rng = np.random.default_rng(1)
    victims, frames = [], 20000 if IS_SOAK else 200
    try:
        for number in range(1, frames + 1):
            if number % 10 == 0:
                # A frame overfills the unread pipe, so this one blocks in the middle of it.
                command = daemon.ctl_command("cat", "out", "--raw")
                victims.append(subprocess.Popen(command, stdout=subprocess.PIPE))
                victims[rng.integers(len(victims))].send_signal(signal.SIGSTOP)
            if len(victims) > 4:
                with victims.pop(rng.integers(len(victims))) as victim:
                    victim.kill()
            page[:576] = rng.integers(max(number - 4, 0), number + 1, 72, np.uint64).tobytes()
            picture = gray(np.full((256, 512), number % 256, np.uint8))
            feed.write(picture, tag=number)
            frame = good.read()
            assert (frame.tag, frame.missed) == (number, 0) and frame.picture == picture
            hoarder.hold()
    finally:
        for victim in victims:
            with victim:
                victim.kill()
    assert not any(daemon.camera()["dropped"].values())
    wait_until(lambda: len(daemon.pipeline()["readers"]) == 3)
    print(f"\n{frames} frames beside {frames // 10} stopped and killed readers: none lost")


def test_no_torn_frame_is_reported_as_good(start):
    daemon = start(simple_config(push_camera(), slots=2))
    wait_until(lambda: daemon.camera()["granted"])
    reads = 10_000_000 if IS_SOAK else 20_000
    output = subprocess.check_output([BUILD / "tests/torn-reads", daemon.socket_path, str(reads)])
    good, broken, torn = map(int, output.split())
    print(f"\n{reads} reads: {good} good, {broken} reported as broken, {torn} torn and yet good")
    assert torn == 0 and good + broken == reads and good > 0 and broken > 0


def stripe(number):
    return {"type": "rect", "units": "px", "x": number % 64, "width": 1, "height": 32}


def test_every_acknowledged_change_survives_a_kill(start, tmp_path):
    np.save(tmp_path / "white.npy", np.full((32, 64), 255, np.uint8))
    camera = {"file": "white.npy", "loop": True, "fps": 500, "privacy": {"n0": stripe(0)}}
    daemon = start(simple_config(camera), saves=True)
    reader, rng = Reader(daemon, mode="latest"), random.Random(1)
    kills, number, unanswered = 1000 if IS_SOAK else 25, 0, 0
    for _ in range(kills):
        killer = threading.Timer(rng.uniform(0, 0.03), daemon.process.kill)
        killer.start()
        with suppress(ConnectionError, TypeError):
            while True:
                daemon.set("/cameras/cam/privacy", {f"n{number + 1}": stripe(number + 1)})
                number += 1
        killer.join()
        daemon.process.wait()
        killed_us = time.monotonic() * 1e6
        daemon.restart()
        (name,) = daemon.config()["cameras"]["cam"]["privacy"]
        assert name in (f"n{number}", f"n{number + 1}")
        unanswered += int(name[1:]) - number
        number = int(name[1:])
        while (frame := reader.read()).published_us < killed_us:
            pass
        assert np.flatnonzero(frame.picture.channels[0].max(axis=0) == 0) == [number % 64]
    assert number > 0
    print(f"\n{kills} kills in {number} changes: none lost; {unanswered} saved but not answered")


def churn(daemon, turn):
    """One round of all that a daemon meets, which leaves its config as it was."""
    added = {"camera": "in", "mask": [{"type": "client"}], "ops": [{"op": "box"}]}
    patch = {
        "cameras": {"in": push_camera(), "cam": {"privacy": {"a": stripe(turn)}}},
        "pipelines": {"p": added, "out": {"slots": 3 + turn % 4}},
        "sockets": {"guest": {"read": ["p"], "feed": ["in"]}},
    }
    daemon.call("config.patch", patch=patch, persist=turn % 2 == 0)
    wait_until(lambda: daemon.camera("in")["granted"])
    guest, watcher = daemon.limited("guest"), daemon.connect()
    watcher.call("subscribe")
    clients = [Reader(daemon), Reader(guest, "p"), Writer(guest, "in")]
    clients[2].write(gray(np.zeros((32, 64), np.uint8)), np.ones((32, 64), bool))
    clients[0].hold()
    clients[1].read()
    refusal(daemon.set, "/pipelines/out/ops", [{"op": "fill", "color": 999}])
    daemon.call("camera.restart", camera="cam")
    for method in ("config.reload", "config.diff", "config.reset", "status"):
        daemon.call(method)
    hang_up(daemon, guest.control, watcher, *clients)


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer keeps what is freed")
def test_frames_changes_and_reconnects_leave_nothing_behind(start):
    camera = {"pattern": "scene", "width": 320, "height": 180, "fps": 100}
    mask = [{"type": "motion"}, {"type": "grow", "pixels": 4}]
    config = simple_config(camera, mask=mask, ops=[{"op": "median"}, {"op": "stats"}])
    config["cameras"]["absent"] = {"device": "absent"}
    daemon = start(config | {"log_level": "error"}, saves=True)
    steady = Reader(daemon, mode="latest")
    steady.read()
    daemon.wait_for_frames(20)  # the descriptors that were handed over are closed by then
    at_rest = daemon.usage()
    seconds = float(os.environ.get("SOAK_SECONDS", 3600)) if IS_SOAK else 0
    started, resident = time.monotonic(), []
    for turn in itertools.count():
        churn(daemon, turn)
        for _ in range(10 if IS_SOAK else 1):
            steady.read()
        resident.append(daemon.usage().resident)
        if turn >= 100 and time.monotonic() > started + seconds:
            break
    wait_until(lambda: daemon.usage().descriptors <= at_rest.descriptors, "descriptors to close")
    # The allocator's pools fill in the first quarter.
    _, early, _, late = (np.median(part) for part in np.array_split(resident, 4))
    print(
        f"\n{time.monotonic() - started:.0f} s, {daemon.pipeline()['published']} frames,"
        f" {daemon.call('status')['generation']} changes, {5 * len(resident)} connections:"
        f" {early / 1e6:.2f} MB in the second quarter, {late / 1e6:.2f} MB in the last;"
        f" {at_rest.descriptors} descriptors before and after"
    )
    assert late < early + 1e6
    assert daemon.usage().threads <= at_rest.threads + 4  # libuv's workers start with a change
