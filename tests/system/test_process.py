"""The daemon as a process: starting, stopping, memory, and failures of the GPU."""

import os
import re

import numpy as np
import pytest

from support.daemon import (
    BUILD,
    IS_SANITIZED,
    RpcError,
    push_camera,
    refusal,
    run_daemon,
    simple_config,
    wait_until,
)
from support.faults import outlive_engine_failure
from support.library import Reader, Writer
from support.pictures import gray

needs_standin = pytest.mark.skipif(
    not (BUILD / "tests/frisketd-standin").exists(), reason="this build has no CUDA engine"
)
unsanitized = pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer has its own allocator")


def test_a_second_daemon_leaves_the_first_its_socket(start, tmp_path):
    daemon = start({})
    done = run_daemon(tmp_path, {}, "--runtime-dir", daemon.runtime.name)
    assert done.returncode == 1 and "another frisketd" in done.stderr
    assert daemon.connect().call("status")["generation"] == 1


@unsanitized
def test_a_camera_needs_little_beyond_its_buffers_and_ring(start, engine):
    if engine == "standin":
        pytest.skip("the stand-in maps everything twice")
    cudas_own = start({}, engine).usage().resident if engine == "cuda" else 0
    mask = [{"type": "motion"}, {"type": "grow", "pixels": 8}]
    daemon = start(simple_config({"pattern": "scene", "fps": 100}, mask=mask), engine)
    daemon.wait_for_frames(50)
    frames = (6 + 8) * 1920 * 1080 * 2
    assert daemon.usage().resident - cudas_own - frames < 32e6


@unsanitized
@pytest.mark.parametrize("picture", ["plain", "checkered"])
def test_check_states_what_is_used_but_for_the_room_of_blobs(start, tmp_path, picture):
    checkered = np.indices((1080, 1920)).sum(0) % 2 * 255
    frame = checkered if picture == "checkered" else np.full_like(checkered, 255)
    np.save(tmp_path / "a.npy", np.stack([frame.astype(np.uint8)] * 8))
    ops = [{"op": "time_average", "frames": 8}, {"op": "blobs"}]
    config = simple_config({"file": "a.npy", "loop": True, "fps": 100}, ops=ops)
    idle = start({})
    idle.call("status")
    daemons_own = idle.usage().resident
    daemon = start(config)
    daemon.wait_for_frames(10)
    stated = int(re.search(r"(\d+) bytes", run_daemon(tmp_path, config, "--check").stdout)[1])
    untouched = 0 if picture == "checkered" else 8 * frame.size
    assert daemon.usage().resident - daemons_own == pytest.approx(stated - untouched, rel=0.05)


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
    before = daemon.usage().descriptors
    for _ in range(10):
        added = {"camera": "in", "mask": [{"type": "client"}]}
        patch = {"cameras": {"in": push_camera()}, "pipelines": {"p": added}}
        daemon.call("config.patch", patch=patch)
        clients = [Reader(daemon), Reader(daemon, "p"), Writer(daemon, "in")]
        clients.append(Writer(daemon, "in", mask={}))
        daemon.call("config.patch", patch={"cameras": {"in": None}, "pipelines": {"p": None}})
        for client in clients:
            client.close()
    wait_until(lambda: daemon.usage().descriptors == before)


@needs_standin
@pytest.mark.parametrize("fault", ["kernel", "hang"])
def test_a_failed_kernel_publishes_nothing_and_ends_the_process(start, fault):
    log = outlive_engine_failure(start, "standin", {"STANDIN_FAIL": f"{fault}:40"}, fault == "hang")
    assert ("stall_timeout_ms" in log) == (fault == "hang")


@needs_standin
def test_a_lasting_error_ends_the_process_though_no_frame_flows(start):
    daemon = start(simple_config(push_camera()), "standin", env={"STANDIN_FAIL": "device:3"})
    wait_until(lambda: daemon.camera()["granted"])  # its ring and its buffers are the first two
    with pytest.raises((TypeError, ConnectionError)):
        daemon.set("/pipelines/out/slots", 3)
    assert daemon.process.wait(30) == 1 and "cannot use the GPU" in daemon.log()


def test_the_memory_limit_names_the_bytes_and_keeps_the_old_pipeline(start):
    daemon = start(simple_config(push_camera(width=1000, height=1000)) | {"memory_limit_mb": 20})
    reader = Reader(daemon)
    error = refusal(daemon.set, "/pipelines/out/slots", 64)
    needed = int(re.search(r"needs (\d+) bytes", error.message)[1])
    assert error.path == "/memory_limit_mb" and 1 < needed / ((6 + 64) * 1.125e6) < 1.1
    Writer(daemon).write(gray(np.zeros((1000, 1000), np.uint8)))
    assert reader.read().generation == 1


def test_the_memory_limit_holds_for_a_camera_whose_size_comes_later(start, tmp_path):
    daemon = start(simple_config({"file": "late.y4m", "loop": True}) | {"memory_limit_mb": 10})
    (tmp_path / "part").write_bytes(b"YUV4MPEG2 W1000 H1000 Cmono\nFRAME\n" + bytes(10**6))
    os.rename(tmp_path / "part", tmp_path / "late.y4m")
    wait_until(lambda: "the config needs" in daemon.camera()["reason"])
    daemon.set("/memory_limit_mb", 20)
    daemon.wait_for_frames()


def test_more_memory_than_the_host_has_is_refused_before_it_is_touched(start):
    daemon = start(simple_config() | {"memory_limit_mb": 10**9})
    huge = {"camera": "cam", "slots": 64, "ops": [{"op": "convert", "format": "rgbf32p"}]}
    huge["ops"].append({"op": "resize", "width": 16384, "height": 16384})
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") > 64 * 12 * 16384**2:
        pytest.skip("this host has room for the largest ring")
    assert "bytes are needed" in refusal(daemon.set, "/pipelines/huge", huge).message
    daemon.wait_for_frames(5)


@needs_standin
@pytest.mark.parametrize("call", ["cudaHostRegister:2", "cudaMalloc:6", "cudaMalloc:7"])
def test_too_little_memory_refuses_the_change(start, call):
    daemon = start(simple_config(), "standin", env={"STANDIN_FAIL": call})
    with pytest.raises(RpcError, match="bytes are needed"):
        daemon.set("/pipelines/out/slots", 3)
    daemon.wait_for_frames(5)
    assert daemon.set("/pipelines/out/slots", 3) == 2
