"""The daemon as a process: starting, stopping, memory, and failures of the GPU."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support.daemon import (
    BUILD,
    IS_SANITIZED,
    ROOT,
    RpcError,
    push_camera,
    run_daemon,
    simple_config,
    wait_until,
)
from support.library import NO_DAEMON, LibraryError, Reader, Writer
from support.pictures import gray

needs_standin = pytest.mark.skipif(
    not (BUILD / "tests/frisketd-standin").exists(), reason="this build has no CUDA engine"
)
unsanitized = pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer has its own allocator")


def test_systemd_hears_of_the_start_and_the_stop(start):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.settimeout(30)
        manager.bind(f"\0frisket-test-{os.getpid()}")
        daemon = start(simple_config(), env={"NOTIFY_SOCKET": f"@frisket-test-{os.getpid()}"})
        assert manager.recv(1000).startswith(b"READY=1\n")
        Reader(daemon).hold()
        daemon.stop()
        assert manager.recv(1000) == b"STOPPING=1"
    assert not daemon.socket_path.exists()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_the_unit_is_well_formed(tmp_path):
    text = (ROOT / "systemd/frisket.service").read_text()
    (tmp_path / "frisket.service").write_text(
        text.replace("/usr/bin/frisketd", f"{BUILD}/frisketd")
    )
    command = ["systemd-analyze", "verify", "--recursive-errors=no", tmp_path / "frisket.service"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_second_daemon_leaves_the_first_its_socket(start, tmp_path):
    daemon = start({})
    done = run_daemon(tmp_path, {}, "--runtime-dir", daemon.runtime.name)
    assert done.returncode == 1 and "another frisketd" in done.stderr
    assert daemon.connect().call("status")["generation"] == 1


def resident_bytes(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+) kB", status)[1]) * 1024


@unsanitized
def test_a_camera_needs_little_beyond_its_buffers_and_ring(start, engine):
    if engine == "standin":
        pytest.skip("the stand-in maps everything twice")
    cudas_own = resident_bytes(start({}, engine)) if engine == "cuda" else 0
    mask = [{"type": "motion"}, {"type": "grow", "pixels": 8}]
    daemon = start(simple_config({"pattern": "scene", "fps": 100}, mask=mask), engine)
    daemon.wait_for_frames(50)
    frames = (6 + 8) * 1920 * 1080 * 2
    assert resident_bytes(daemon) - cudas_own - frames < 32e6


@unsanitized
def test_the_frame_path_allocates_nothing(start, tmp_path):
    counter = tmp_path / "count"
    counter.write_bytes(bytes(8))
    env = {
        "LD_PRELOAD": str(BUILD / "tests/count_allocations.so"),
        "ALLOCATION_COUNT": str(counter),
    }
    blur = {"type": "rect", "width": 0.3, "height": 0.3, "style": "pixelate"}
    steps = [{"type": "motion"}, {"type": "range", "min": 200}, {"type": "grow", "pixels": 2}]
    steps += [{"type": "linger", "frames": 3}, {"type": "client", "combine": "and"}]
    config = simple_config(push_camera(privacy={"a": blur}), mask=steps, ops=[{"op": "linear"}])
    daemon = start(config, env=env)
    feed, reader = Writer(daemon), Reader(daemon)
    counts = []
    for number in range(200):
        feed.write(gray(np.full((32, 64), number, np.uint8)), np.ones((32, 64), bool))
        reader.read()
        counts.append(int.from_bytes(counter.read_bytes(), "little"))
    assert counts[5] == counts[-1] > 0


def test_changes_and_readers_leave_no_descriptor_behind(start, engine):
    daemon = start(simple_config(), engine)
    daemon.wait_for_frames()

    def descriptors():
        return len(os.listdir(f"/proc/{daemon.process.pid}/fd"))

    before = descriptors()
    for _ in range(10):
        added = {"camera": "in", "mask": [{"type": "client"}]}
        patch = {"cameras": {"in": push_camera()}, "pipelines": {"p": added}}
        daemon.call("config.patch", patch=patch)
        clients = [Reader(daemon), Reader(daemon, "p"), Writer(daemon, "in")]
        clients.append(Writer(daemon, "in", mask={}))
        daemon.call("config.patch", patch={"cameras": {"in": None}, "pipelines": {"p": None}})
        for client in clients:
            client.close()
    wait_until(lambda: descriptors() == before)


@needs_standin
def test_a_failed_kernel_publishes_nothing_and_ends_the_process(start):
    daemon = start(simple_config(push_camera()), "standin", env={"STANDIN_FAIL": "kernel:40"})
    feed, reader = Writer(daemon), Reader(daemon)
    with pytest.raises(LibraryError) as caught:
        for number in range(1, 50):
            picture = gray(np.full((32, 64), number, np.uint8))
            feed.write(picture)
            assert reader.read(2).picture == picture
    assert caught.value.code == NO_DAEMON
    assert daemon.process.wait(30) == 1 and "the engine has failed" in daemon.log()


@needs_standin
@pytest.mark.parametrize("call", ["cudaHostRegister:2", "cudaMalloc:6", "cudaMalloc:7"])
def test_too_little_memory_refuses_the_change(start, call):
    daemon = start(simple_config(), "standin", env={"STANDIN_FAIL": call})
    with pytest.raises(RpcError, match="bytes are needed"):
        daemon.set("/pipelines/out/slots", 3)
    daemon.wait_for_frames(5)
    assert daemon.set("/pipelines/out/slots", 3) == 2
