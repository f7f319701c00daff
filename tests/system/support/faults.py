"""What must follow a failure of the GPU, real or staged."""

import numpy as np
import pytest

from support.daemon import PATIENCE, push_camera, simple_config, wait_until
from support.library import NO_DAEMON, LibraryError, Reader, Writer
from support.pictures import gray


def outlive_engine_failure(start, engine, env, hangs):
    """`env` spoils one of the first 50 frames. Returns the log."""
    config = simple_config(push_camera()) | ({"stall_timeout_ms": 1500} if hangs else {})
    daemon = start(config, engine, env=env, saves=True)
    daemon.set("/pipelines/out/slots", 5)
    daemon.call("subscribe", events=["pipeline"])
    wait_until(lambda: daemon.camera()["granted"])
    feed, reader = Writer(daemon), Reader(daemon)
    with pytest.raises(LibraryError) as caught:
        for number in range(1, 50):
            feed.write(picture := gray(np.full((32, 64), number, np.uint8)))
            assert reader.read(5).picture == picture
    assert caught.value.code == NO_DAEMON
    assert daemon.process.wait(PATIENCE) == 1 and "the engine has failed" in daemon.log()
    last = [*daemon.control.events, *iter(daemon.control.read, None)][-1]["params"]
    assert (last["pipeline"], last["state"]) == ("out", "failed")

    daemon.restart()
    wait_until(lambda: daemon.camera()["granted"])
    Writer(daemon).write(picture)
    assert reader.read().picture == picture
    assert daemon.config()["pipelines"]["out"]["slots"] == 5
    return daemon.log()
