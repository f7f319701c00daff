"""On a real GPU: CUDA fits within the unit's sandbox, and its failures end the process."""

import os
import re
import socket
import tempfile
from pathlib import Path

import numpy as np
import pytest

from support.daemon import BUILD, daemon_starter, push_camera, simple_config, wait_until
from support.faults import outlive_engine_failure
from support.library import Reader, Writer
from support.pictures import gray

ENGINE = os.environ.get("FRISKET_ENGINES", "cuda")

# What the unit leaves writable, and what it hides.
WRITABLE = r"/dev/(nvidia.*|null|zero|u?random|shm/.*)|/proc/(self|\d+)/.*|/tmp/.*"
HIDDEN = r"/(home|root|run/user)/.*|/proc/(kmsg|kcore|kallsyms)"


@pytest.fixture
def start():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o777)
        yield from daemon_starter(Path(folder))


def test_cuda_fits_within_the_sandbox(start):
    with tempfile.TemporaryDirectory(dir="/tmp") as cache:
        os.chmod(cache, 0o777)
        env = {"LD_PRELOAD": str(BUILD / "tests/sandbox.so"), "CUDA_CACHE_PATH": cache}
        env["SANDBOX_CALLS"] = str(BUILD / "tests/allowed-calls.txt")
        daemon = start(simple_config(push_camera()), ENGINE, env=env, saves=True)
        wait_until(lambda: daemon.camera()["granted"])
        feed, reader = Writer(daemon), Reader(daemon)
        for ops in ([{"op": "linear"}], [{"op": "median"}, {"op": "stats"}]):
            daemon.set("/pipelines/out", {"camera": "cam", "ops": ops, "slots": 3 + len(ops)})
            feed.write(picture := gray(np.full((32, 64), 9, np.uint8)))
            assert reader.read().picture == picture
        maps = Path(f"/proc/{daemon.process.pid}/maps").read_text().splitlines()
        daemon.stop()
    seen = sorted(set(re.findall(r"^sandbox: (\w+) (.*)", daemon.log(), re.M)))
    print(*seen, *(line for line in maps if " rwx" in line), sep="\n")
    assert ("socket", str(int(socket.AF_UNIX))) in seen
    for verb, what in seen:
        assert verb != "refused", f"the unit does not allow system call {what}"
        assert verb != "socket" or int(what) == socket.AF_UNIX
        assert verb != "writes" or re.fullmatch(WRITABLE, what)
        assert not re.fullmatch(HIDDEN, what)
        assert not what.startswith("/dev/") or re.fullmatch(WRITABLE, what)


@pytest.mark.parametrize("fault, cause", [("address", "illegal"), ("hang", "stall_timeout_ms")])
def test_a_failed_kernel_publishes_nothing_and_ends_the_process(start, fault, cause):
    assert cause in outlive_engine_failure(start, "faulty", {"FAULT": fault}, fault == "hang")
