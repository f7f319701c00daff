"""The limits of docs/control.md: a quick refusal past each, and cost in step with size below."""

import json
import math
import re
import resource
import threading
import time
from contextlib import suppress

import numpy as np
import pytest

from support.daemon import IS_SANITIZED, push_camera, refusal, simple_config, wait_until
from support.library import Reader, Writer
from support.pictures import gray

TINY = push_camera(width=2, height=2, buffers=2)
STATUS = b'{"jsonrpc": "2.0", "id": 1, "method": "status"}\n'


def cameras(count):
    return {"cameras": {f"c{index}": TINY for index in range(count)}}


def pipelines(count):
    many = {f"p{index}": {"camera": "cam", "slots": 2} for index in range(count)}
    return {"cameras": {"cam": TINY}, "pipelines": many}


def steps(count):
    shapes = [{"type": "ellipse", "x": x / 100, "width": 0.3, "height": 1} for x in range(count)]
    return simple_config(push_camera(), mask=shapes)


def points(count):
    turns = np.linspace(0, 2 * math.pi, count, endpoint=False)
    corners = (0.5 + 0.4 * np.c_[np.cos(turns), np.sin(turns)]).tolist()
    return simple_config(push_camera(), mask=[{"type": "polygon", "points": corners}])


def sockets(count):
    return simple_config(TINY) | {"sockets": {f"s{n}": {"read": ["out"]} for n in range(count)}}


LIMITS = [(cameras, 1024), (pipelines, 2048), (steps, 64), (points, 4096), (sockets, 256)]


@pytest.fixture(autouse=True)
def many_descriptors():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < 8192:
        pytest.skip("this needs a limit of 8,192 descriptors")
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


@pytest.fixture
def capped(start):
    """A daemon that can have only 200 MB more, and 5 s of processor time."""
    daemon = start(simple_config() | {"sockets": {"guest": {"read": ["out"]}}})
    daemon.set("/log_level", "error")
    if not IS_SANITIZED:
        with open(f"/proc/{daemon.process.pid}/statm") as sizes:
            data = int(sizes.read().split()[5]) * resource.getpagesize()
        resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (data + 200_000_000,) * 2)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_CPU, (5, 5))
    yield daemon
    daemon.wait_for_frames()


@pytest.mark.parametrize("make, limit", LIMITS)
def test_one_past_a_limit_is_refused_and_so_is_ten_times(capped, make, limit):
    for count in (limit + 1, 10 * limit):
        assert f" to {limit} " in refusal(capped.set, "", make(count)).message
    assert "at most 2048 keys" in refusal(capped.call, "config.patch", patch=cameras(9999)).message


def test_a_slip_among_many_names_is_found_and_the_list_says_what_it_leaves_out(start):
    daemon = start(pipelines(300))
    message = refusal(daemon.call, "frames.open", pipeline="p299x").message
    assert 'did you mean "p299"' in message
    listed, more = re.fullmatch(r".*allowed: (.*) and (\d+) more", message).groups()
    assert len(set(listed.split(", ")) & pipelines(300)["pipelines"].keys()) + int(more) == 300


def test_lines_and_nesting(capped):
    for connection, limit in (capped.connect(), 4 << 20), (capped.limited("guest").control, 16384):
        connection.socket.sendall(b"[" * limit + b"\n")
        assert "nest more than 32" in connection.read()["error"]["message"]
        connection.socket.sendall(STATUS.rjust(limit + 1))
        assert "result" in connection.read()
        with suppress(ConnectionError):
            connection.socket.sendall(b" " * (10 * limit))
        assert f"{limit} bytes a line" in connection.read()["error"]["message"]


def test_the_costliest_line_is_refused_even_if_memory_runs_out(capped):
    assert refusal(capped.set, "/gpu", [0] * 1_300_000).code in (-32602, -32000)


def test_connections_are_counted_for_each_socket(capped):
    guests = [capped.limited("guest") for _ in range(1025)]
    assert "limit of 1024 connections" in guests[-1].control.read()["error"]["message"]
    assert guests[-2].call("status")
    own = [capped.connect() for _ in range(2048)]
    assert "limit of 2048 connections" in own[-1].read()["error"]["message"]
    assert own[-2].call("status")


def test_a_limited_socket_cannot_take_every_readers_place(capped):
    guest = capped.limited("guest")
    for client, count in (guest, 192), (capped, 256 - 192):
        for _ in range(count):
            client.call("frames.open", pipeline="out")
        assert refusal(client.call, "frames.open", pipeline="out").code == -32004


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer has costs of its own")
@pytest.mark.parametrize("make, limit", LIMITS)
def test_ten_times_the_input_costs_about_ten_times_as_much(start, make, limit):
    daemon = start({}, saves=True)

    def cost(count):
        config = make(count) | {"log_level": "error"}
        before = daemon.usage().seconds
        daemon.set("", config)
        daemon.call("status")
        daemon.call("config.reset")
        return daemon.usage().seconds - before

    small, large = (min(cost(count) for _ in range(3)) for count in (limit // 10, limit))
    print(f"{make.__name__}: {small * 1e3:.1f} ms, and {large * 1e3:.1f} ms")
    assert large < 30 * small  # the square would be 100


def test_floods_delay_no_frame_and_starve_no_client(start):
    daemon = start(simple_config(push_camera()))
    wait_until(lambda: daemon.camera()["granted"])
    change = {"jsonrpc": "2.0", "id": 1, "method": "config.patch", "params": {"patch": {}}}
    lines = [STATUS, b"nonsense\n", json.dumps(change).encode() + b"\n"]
    is_over = threading.Event()

    def flood(peer, line, reads):
        peer.settimeout(0.01)
        unsent = b""
        while not is_over.is_set():
            with suppress(TimeoutError):
                unsent = unsent or line * 1000
                unsent = unsent[peer.send(unsent) :]
            with suppress(TimeoutError):
                peer.recv(reads << 20)

    deaf = daemon.connect()
    deaf.call("subscribe")
    feed, reader = Writer(daemon), Reader(daemon)
    floods = [(daemon.connect().socket, line, reads) for line in lines for reads in (0, 1)]
    threads = [threading.Thread(target=flood, args=arguments) for arguments in floods]
    before = daemon.usage().resident
    for thread in threads:
        thread.start()
    try:
        delays, waits = [], []
        for number in range(200):
            feed.write(gray(np.zeros((32, 64), np.uint8)), tag=number)
            frame = reader.read()
            assert (frame.tag, frame.missed) == (number, 0)
            delays.append(frame.published_us - frame.dequeued_us)
            started = time.monotonic()
            daemon.call("status")
            waits.append(time.monotonic() - started)
    finally:
        is_over.set()
        for thread in threads:
            thread.join()
    print(f"median: {np.median(delays)} us a frame, {np.median(waits) * 1e3:.1f} ms a status")
    assert np.median(delays) < 20_000 and np.median(waits) < 0.5
    assert IS_SANITIZED or daemon.usage().resident < before + 10e6


def test_a_subscriber_that_is_always_behind_still_gets_its_answers(start):
    daemon = start(simple_config({"pattern": "bars", "width": 8, "height": 2, "fps": 1e6}))
    slow = daemon.connect()
    slow.call("subscribe")
    daemon.wait_for_frames(5000)
    slow.socket.sendall(STATUS)
    heard = b""
    while b'"result"' not in heard:
        assert len(heard) < 2 << 20  # the queue and the kernel's buffer, several times over
        heard += slow.socket.recv(16384)
        daemon.wait_for_frames(200)
