"""The socket: requests, live changes and events."""

import json
import socket
import stat
import subprocess

import numpy as np
import pytest

from support.daemon import RpcError, push_camera, run_daemon, simple_config, wait_until
from support.library import Reader, Writer
from support.pictures import gray

GRAY = gray(np.full((32, 64), 100, np.uint8))
ZONE = {"type": "rect", "name": "zone", "width": 0.5, "height": 1}


def test_status(start, engine):
    daemon = start(simple_config(mask=[ZONE]), engine)
    reader = Reader(daemon)
    reader.read()
    daemon.wait_for_frames(20)
    status = daemon.call("status")
    camera, pipeline = status["cameras"]["cam"], status["pipelines"]["out"]
    assert status["engine"] == ("cpu" if engine == "cpu" else "cuda")
    assert camera["state"] == pipeline["state"] == "streaming"
    assert camera["asked"] == {"width": 160, "height": 90, "fps": 200}
    assert camera["granted"]["format"] == "yuyv" and camera["captured"] >= 20
    assert pipeline["coverage"] == 0.5 and pipeline["fps"] > 0
    assert 0 < pipeline["latency_us"]["p50"] <= pipeline["latency_us"]["p99"]
    assert (pipeline["bus_bytes"]["read"] > 0) == (engine != "cpu")
    assert [entry["lag"] >= 19 for entry in pipeline["readers"]] == [True]
    assert stat.S_IMODE(daemon.socket_path.stat().st_mode) == 0o660


def test_auto_says_why_it_chose_the_cpu(start, tmp_path):
    no_gpu = {"CUDA_VISIBLE_DEVICES": ""}
    status = start({}, "auto", env=no_gpu).call("status")
    assert status["engine"] == "cpu"
    assert "GPU" in status["engine_reason"] or "no CUDA" in status["engine_reason"]
    done = run_daemon(tmp_path, {}, "--runtime-dir", tmp_path, engine="cuda", env=no_gpu)
    assert done.returncode == 1 and status["engine_reason"] in done.stderr


def test_a_missing_camera_waits_and_the_rest_runs(start):
    config = simple_config()
    config["cameras"]["door"] = {"device": "video-absent"}
    config["pipelines"]["visitors"] = {"camera": "door"}
    daemon = start(config)
    wait_until(lambda: "No such file" in daemon.camera("door")["reason"])
    assert daemon.camera("door")["state"] == daemon.pipeline("visitors")["state"] == "waiting"
    daemon.wait_for_frames()


def test_a_node_that_is_no_camera_fails(start):
    daemon = start(simple_config({"device": "/dev/null"}))
    wait_until(lambda: daemon.camera()["state"] == "failed")
    assert "not a V4L2 device" in daemon.camera()["reason"]


def request(method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": "x", "method": method, "params": params}).encode()


def setting(path, value):
    return request("config.set", path=path, value=value)


TOO_BRIGHT = {"op": "fill", "color": 999}
BAD_REQUESTS = [
    (b"{nonsense", -32700, None),
    (b'"\xff"', -32700, None),
    (b"[]", -32600, None),
    (b'{"id": "x", "method": "status"}', -32600, None),
    (b'{"jsonrpc": "2.0", "id": "x", "method": "status", "params": [1]}', -32600, None),
    (request("statos"), -32601, None),
    (request("status", verbose=True), -32602, "/verbose"),
    (request("subscribe", events=["frames"]), -32602, "/events"),
    (request("config.set", path="/gpu"), -32602, None),
    (request("config.set", path=3, value=1), -32602, "/path"),
    (setting("gpu", 1), -32602, None),
    (setting("/pipelines/out/outside", "blur"), -32602, "/pipelines/out/outside"),
    (setting("/pipelines/out/mask/other/x", 0), -32602, "/pipelines/out/mask/other"),
    (setting("/pipelines/out/ops", [TOO_BRIGHT]), -32602, "/pipelines/out/ops/0/color"),
    (setting("/cameras/cam/width/x", 1), -32602, "/cameras/cam/width/x"),
    (request("config.remove", path="/cameras/cam"), -32602, "/cameras/cam"),
    (request("config.remove", path="/gpu"), -32602, "/gpu"),
    (request("config.patch", patch=None), -32602, None),
    (request("config.patch", patch={}, generation=7), -32002, None),
    (request("frames.open", pipeline="absent"), -32001, None),
    (request("feed.open", camera="cam"), -32602, "/camera"),
    (request("mask.open", camera="cam", name="absent"), -32001, None),
]


def test_a_bad_request_gets_an_error_and_changes_nothing(start):
    daemon = start(simple_config(mask=[ZONE]))
    before = daemon.call("config.get")
    for line, code, path in BAD_REQUESTS:
        daemon.control.socket.sendall(line + b"\n")
        answer = daemon.control.read()
        assert answer["id"] == ("x" if b'"x"' in line else None)
        error = RpcError(answer["error"])
        assert (error.code, error.path) == (code, path), line
    assert daemon.call("config.get") == before
    daemon.wait_for_frames()


def test_a_client_may_send_everything_and_then_close_its_side(start):
    """As `printf ... | socat` does."""
    connection = start(simple_config()).connect()
    silent = b'{"jsonrpc": "2.0", "method": "config.patch", "params": {"patch": {}}}'
    lines = [setting("/gpu/streams", 2), b"", silent, *[request("config.get")] * 500]
    connection.socket.sendall(b"\r\n".join(lines))
    connection.socket.shutdown(socket.SHUT_WR)
    answers = list(iter(connection.read, None))
    assert [answer["result"]["generation"] for answer in answers] == [2] + [3] * 500


def test_a_client_that_never_reads_holds_up_no_one(start):
    daemon = start(simple_config())
    flood = daemon.connect().socket
    flood.settimeout(0.3)
    with pytest.raises(TimeoutError):
        flood.sendall((request("status") + b"\n") * 200000)
    daemon.wait_for_frames(10)


def test_edits(start):
    daemon = start(simple_config(mask=[ZONE]))
    daemon.set("/pipelines/out/mask/zone/x", 0.25)
    daemon.set("/pipelines/out/mask/-", {"type": "invert"})
    daemon.set("/pipelines/out/ops/-", {"op": "fill"})
    daemon.set("/gpu/streams", 1)
    daemon.call("config.remove", path="/pipelines/out/mask/1")
    patch = {"cameras": {"cam": {"fps": None, "buffers": 3}}, "log_level": "debug"}
    assert daemon.call("config.patch", patch=patch, generation=6) == {"generation": 7}
    camera = {"pattern": "scene", "width": 160, "height": 90, "buffers": 3}
    expected = simple_config(camera, mask=[ZONE | {"x": 0.25}], ops=[{"op": "fill"}])
    assert daemon.call("config.get")["config"] == expected | {
        "gpu": {"streams": 1},
        "log_level": "debug",
    }


def test_each_frame_is_wholly_of_the_generation_that_it_names(start, engine):
    """The mask and the op change on every frame, while frames are on their way."""
    config = simple_config(push_camera(), slots=64)
    config["pipelines"]["other"] = {"camera": "cam", "slots": 64}
    daemon = start(config, engine)
    feed, reader, other = Writer(daemon), Reader(daemon), Reader(daemon, "other")
    for number in range(100):
        feed.write(GRAY, tag=number)
        generation = number + 2
        mask = [{"type": "rect", "units": "px", "width": 2 + generation % 50, "height": 32}]
        ops = [{"op": "linear", "offset": generation // 2}]
        daemon.call("config.patch", patch={"pipelines": {"out": {"mask": mask, "ops": ops}}})
        feed.write(GRAY, tag=number)
        for least in (generation - 1, generation):
            frame = reader.read()
            assert frame.generation >= least and frame.missed == 0 and frame.tag == number
            width = 2 + frame.generation % 50 if frame.generation > 1 else 64
            row = [100 + frame.generation // 2] * width + [0] * (64 - width)
            assert (frame.picture.channels[0] == row).all()
            assert np.array_equal(frame.mask, frame.picture.channels[0] > 0)
            untouched = other.read()
            assert untouched.sequence == frame.sequence and untouched.picture == GRAY


def test_what_a_change_does_not_touch_keeps_its_state(start, engine):
    lingering = [{"type": "range", "min": 1}, {"type": "linger", "frames": 100}]
    config = simple_config(push_camera(), mask=lingering)
    config["pipelines"]["held"] = {"camera": "cam", "mask": lingering[:1], "outside": "hold"}
    daemon = start(config, engine)
    feed, out, held = Writer(daemon), Reader(daemon), Reader(daemon, "held")
    dark = gray(np.zeros((32, 64), np.uint8))

    def step(picture):
        feed.write(picture)
        return out.read().coverage, held.read().picture

    assert step(GRAY) == (1, GRAY)
    daemon.set("/pipelines/out/mask/-", ZONE | {"combine": "and"})
    daemon.set("/gpu/streams", 2)
    assert step(dark) == (0.5, GRAY)
    daemon.set("/pipelines/held/mask/0/min", 2)
    daemon.set("/pipelines/out/mask/0/min", 2)
    assert step(dark) == (0, dark)


def test_a_change_that_fails_late_leaves_everything_running(start):
    daemon = start(simple_config())
    reader = Reader(daemon, mode="latest")
    patch = {
        "cameras": {"a": {"pattern": "bars"}, "z": push_camera()},
        "pipelines": {
            "out": {"outside": "keep"},
            "bad": {"camera": "z", "mask": [{"type": "image", "file": "absent.png"}]},
        },
    }
    with pytest.raises(RpcError, match="absent.png"):
        daemon.call("config.patch", patch=patch)
    assert list(daemon.call("status")["cameras"]) == ["cam"]
    assert reader.read().generation == 1


def test_changes_from_many_clients_each_get_a_generation(start):
    daemon = start(simple_config())
    connections = [daemon.connect() for _ in range(20)]
    for index, connection in enumerate(connections):
        connection.socket.sendall(setting(f"/pipelines/p{index}", {"camera": "cam"}) + b"\n")
    connections.pop().close()
    assert len({connection.read()["result"]["generation"] for connection in connections}) == 19
    wait_until(lambda: len(daemon.call("status")["pipelines"]) == 21)


def test_events(start):
    daemon = start(simple_config(push_camera(), mask=[ZONE]))
    feed, watcher = Writer(daemon), daemon.connect()
    watcher.call("subscribe", events=["frame", "pipeline", "config"])
    feed.write(GRAY, tag=2**64 - 1, timestamp_us=12345)
    while (state := watcher.next_event())["params"]["state"] != "streaming":
        pass
    assert state["method"] == "pipeline" and state["params"]["pipeline"] == "out"
    frame = watcher.next_event()["params"]
    assert frame.pop("published_us") >= frame.pop("dequeued_us") > 0
    assert frame == {
        **{"pipeline": "out", "sequence": 0, "generation": 1, "width": 64, "height": 32},
        **{"format": "gray8", "coverage": 0.5, "driver_sequence": 0, "tag": 2**64 - 1},
        **{"timestamp_us": 12345, "clock": "source", "results": {}},
    }
    daemon.set("/log_level", "error")
    assert watcher.next_event() == {
        "jsonrpc": "2.0",
        "method": "config",
        "params": {"generation": 2},
    }


def test_a_subscriber_that_falls_behind_is_told_how_many_it_lost(start):
    daemon = start(simple_config(push_camera(width=2, height=2)))
    watcher = daemon.connect()
    watcher.call("subscribe", events=["frame"])
    assert daemon.ctl("feed", "cam", "--raw", input=bytes(4 * 5000)).returncode == 0
    seen = lost = 0
    while seen + lost < 5000:
        event = watcher.next_event()
        if event["method"] == "lost":
            lost += event["params"]["count"]
        else:
            seen += 1
    assert seen + lost == 5000 and lost > 0


def test_a_still_is_shown_again_after_a_change(start, tmp_path):
    np.save(tmp_path / "a.npy", GRAY.channels[0])
    daemon = start(simple_config({"file": "a.npy"}))
    wait_until(lambda: daemon.call("frames.open", pipeline="out")["at_rest"])
    reader = Reader(daemon)
    generation = daemon.set("/pipelines/out/mask", [ZONE])
    assert reader.read().coverage == 0.5
    daemon.set("/log_level", "debug")
    assert daemon.call("frames.open", pipeline="out")["generation"] == generation


def test_a_patch_comes_from_standard_input_that_cannot_be_opened_again(start):
    """As a socket cannot, nor under sudo another user's pipe."""
    daemon = start(simple_config())
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(b'{"log_level": "error"}')
        ours.shutdown(socket.SHUT_WR)
        subprocess.run(daemon.ctl_command("patch"), stdin=theirs, check=True)
    assert daemon.config()["log_level"] == "error"


@pytest.mark.parametrize("noun", ["camera", "pipeline"])
def test_a_fault_that_is_cured_between_frames_ends_with_an_event(start, tmp_path, noun):
    beyond = {"x": 20, "width": 4, "height": 4, "units": "px"}
    path, value = {
        "camera": ("/cameras/cam/privacy", {"a": {"type": "rect"} | beyond}),
        "pipeline": ("/pipelines/out/ops", [{"op": "crop"} | beyond]),
    }[noun]
    daemon = start(simple_config({"file": "late.y4m", "fps": 0.001}))
    daemon.set(path, value)
    (tmp_path / "part").write_bytes(b"YUV4MPEG2 W8 H8 Cmono\n" + 3 * (b"FRAME\n" + bytes(64)))
    (tmp_path / "part").rename(tmp_path / "late.y4m")
    wait_until(lambda: daemon.camera()["captured"] == 1)
    assert getattr(daemon, noun)()["state"] == "failed"
    daemon.call("subscribe", events=[noun])
    daemon.call("config.remove", path=path)
    assert getattr(daemon, noun)()["state"] == "waiting"
    assert [event["params"]["state"] for event in daemon.control.events] == ["waiting"]
