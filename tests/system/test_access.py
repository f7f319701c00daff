"""Limited sockets, and `folders`."""

import grp
import json
import mmap
import os
import stat
import struct

import cv2
import numpy as np
import pytest

from support.daemon import push_camera, refusal, simple_config, wait_until, write_config
from support.library import CLOSED, NOT_FOUND, LibraryError, Reader, Writer
from support.pictures import gray

GRAY = gray(np.full((32, 64), 100, np.uint8))
CONFIG = {
    "cameras": {
        "cam": push_camera(),
        "secret-cam": {"pattern": "bars", "width": 64, "height": 32, "fps": 100},
        "secret-absent": {"device": "/dev/secret-node"},
    },
    "pipelines": {
        "out": {"camera": "cam"},
        "bars": {"camera": "secret-cam"},
        "late": {"camera": "secret-absent"},
        "secret-out": {"camera": "cam", "mask": [{"type": "client"}]},
    },
    "sockets": {
        "viewer": {"read": ["out", "bars", "late"]},
        "secret-source": {"feed": ["cam"], "masks": ["cam"]},
    },
}


@pytest.fixture
def daemon(start):
    daemon = start(CONFIG)
    wait_until(lambda: daemon.camera()["granted"])
    return daemon


def test_each_socket_gives_its_rights_and_no_others(daemon):
    viewer, source = daemon.limited("viewer"), daemon.limited("secret-source")
    reader = Reader(viewer)
    huge = {"camera": "cam", "width": 16384, "height": 16384}
    assert "at most 4194304 pixels" in refusal(source.call, "mask.open", **huge).message
    Writer(source, mask={})
    Writer(source).write(GRAY)
    assert reader.read().picture == GRAY
    assert refusal(source.call, "frames.open", pipeline="out").code == -32001
    for method in ("feed.open", "mask.open"):
        assert refusal(viewer.call, method, camera="cam").code == -32001
    shown = [client.call("status") for client in (viewer, source)]
    assert [sorted(status["cameras"]) for status in shown] == [[], ["cam"]]
    assert [sorted(status["pipelines"]) for status in shown] == [["bars", "late", "out"], []]


def test_a_limited_socket_reveals_nothing_else(daemon):
    viewer = daemon.limited("viewer")
    viewer.call("subscribe")
    Reader(daemon)
    daemon.set("/cameras/secret-cam/fps", 50)
    daemon.call("camera.restart", camera="secret-cam")
    Writer(daemon).write(GRAY, np.ones((32, 64), bool))
    wait_until(
        lambda: daemon.pipeline("secret-out")["published"] and daemon.pipeline()["published"]
    )
    heard = [status := viewer.call("status")]
    assert status["pipelines"]["out"]["readers"] == []

    methods = refusal(daemon.call, "?").message.split("allowed: ")[1].split(", ")
    shared = {"status", "subscribe", "frames.open", "feed.open", "mask.open"}
    for method in set(methods) - shared:
        heard.append((error := refusal(viewer.call, method)).message)
        assert error.code == -32601
    for method, key in (
        ("frames.open", "pipeline"),
        ("feed.open", "camera"),
        ("mask.open", "camera"),
    ):
        names = ("secret-out", "secret-cam", "secret-oot", "secret-xyz")
        errors = [refusal(viewer.call, method, **{key: name}) for name in names]
        answers = {(e.code, e.message.replace(n, "")) for e, n in zip(errors, names, strict=True)}
        assert len(answers) == 1
        heard += answers
    heard.append(refusal(viewer.call, "frames.open", pipeline="late").message)

    assert {event["method"] for event in viewer.control.events} == {"frame", "pipeline"}
    assert "secret" not in json.dumps([heard, viewer.control.events])


def test_a_reader_that_loses_its_right_sees_no_later_frame(daemon):
    """Not even through the ring that it has mapped."""
    viewer, feed = daemon.limited("viewer"), Writer(daemon)
    viewer.call("frames.open", pipeline="out")
    ring = mmap.mmap(viewer.control.fds[0], 0, prot=mmap.PROT_READ)
    revoked, allowed, untouched = Reader(viewer), Reader(daemon), Reader(viewer, "bars", "latest")
    held = untouched.hold()
    daemon.set("/sockets/viewer/read", ["bars"])
    feed.write(GRAY)
    assert allowed.read().picture == GRAY
    assert struct.unpack_from("Q", ring, 32) == (0,) and GRAY.to_bytes()[:64] not in ring[:]
    with pytest.raises(LibraryError) as caught:
        revoked.read()
    assert caught.value.code == NOT_FOUND and held.release() == 0


@pytest.mark.parametrize("mask", [None, {}])
def test_a_writer_that_loses_its_right_is_cut_off(daemon, mask):
    source = daemon.limited("secret-source")
    writer, other = Writer(source, mask=mask), Writer(source, mask={} if mask is None else None)
    daemon.set(f"/sockets/secret-source/{'feed' if mask is None else 'masks'}", [])
    with pytest.raises(LibraryError) as caught:
        writer.write()
    assert caught.value.code == CLOSED
    other.write()


def test_a_feeder_that_loses_its_right_sees_no_later_frame(daemon):
    """Not even through the buffers that it has mapped, where no privacy shape hides anything."""
    source = daemon.limited("secret-source")
    source.call("feed.open", camera="cam")
    buffers = mmap.mmap(source.control.fds[0], 0)
    reader = Reader(daemon)
    daemon.set("/sockets/secret-source/feed", [])
    Writer(daemon).write(GRAY)
    assert reader.read().picture == GRAY
    assert buffers.find(GRAY.to_bytes()[:64]) == -1


def test_taking_away_a_right_that_was_never_used_disturbs_no_feeder(daemon):
    feed, reader = Writer(daemon), Reader(daemon)
    daemon.set("/sockets/secret-source/feed", [])
    feed.write(GRAY)
    assert reader.read().picture == GRAY


def test_the_folder_outlives_the_socket_and_the_daemon(daemon):
    viewer = daemon.limited("viewer")
    folder = viewer.socket_path.parent.stat()
    assert stat.S_IMODE(viewer.socket_path.stat().st_mode) == 0o660
    reader = Reader(viewer, "bars", "latest")
    daemon.restart()
    reader.read()
    viewer = daemon.limited("viewer")
    daemon.call("config.remove", path="/sockets/viewer")
    assert viewer.control.read() is None and os.listdir(viewer.socket_path.parent) == []
    assert viewer.socket_path.parent.stat().st_ino == folder.st_ino


def test_a_socket_is_made_whole_or_not_at_all(daemon):
    group = grp.getgrgid(os.getgroups()[-1] if os.getgroups() else os.getgid())
    patch = {"sockets": {"a": {"group": group.gr_name}, "b": {"group": "no-such-group"}}}
    assert refusal(daemon.call, "config.patch", patch=patch).path == "/sockets/b/group"
    assert os.listdir(daemon.socket_path.parent / "a") == []
    daemon.set("/sockets/a", {"group": str(group.gr_gid)})
    assert daemon.limited("a").socket_path.stat().st_gid == group.gr_gid
    for name in ("..", "../a", "a/b", "a\ninfo: forged"):
        assert "a name is" in refusal(daemon.set, "/sockets", {name: {}}).message


@pytest.fixture
def outside(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    cv2.imwrite(folder / "a.png", np.full((32, 64), 200, np.uint8))
    return folder


def test_no_path_from_a_socket_leaves_the_folders(start, tmp_path, outside):
    daemon = start(simple_config(push_camera()))
    (tmp_path / "link.png").symlink_to(outside / "a.png")
    (tmp_path / "dangling.png").symlink_to(outside / "absent.png")
    (tmp_path / "door").symlink_to(outside)
    paths = [f"{outside}/a.png", f"../{outside.name}/a.png", f"absent/../../{outside.name}/a.png"]
    paths += ["link.png", "dangling.png", "door/a.png", "door/absent.png", "door/../x"]
    paths += [f"{tmp_path}-sibling/a.png", f"/dev/..{outside}/a.png"]
    for path in paths:
        uses = {
            "/cameras/b/file": path,
            "/cameras/b/device": path,
            "/pipelines/out/mask": [{"type": "image", "file": path}],
            "/pipelines/out/ops": [{"op": "flatfield", "dark": path}],
        }
        for place, value in uses.items():
            error = refusal(daemon.set, place, value)
            assert "leads outside" in error.message and error.path.startswith(place)
    assert refusal(daemon.set, "/folders", ["/"]).path == "/folders"
    daemon.set("/cameras/b", {"device": "/dev/v4l/by-id/not-plugged-in"})
    daemon.set("/cameras/c", {"file": "not/there/yet.y4m"})


def test_a_link_made_after_the_change_is_not_followed(start, tmp_path, outside):
    daemon = start({}, saves=True)
    daemon.set("", simple_config({"file": "late.png", "loop": True}))
    (tmp_path / "late.png").symlink_to(outside / "a.png")
    for _ in range(2):
        wait_until(lambda: "leads outside" in daemon.camera()["reason"])
        assert daemon.camera()["captured"] == 0
        daemon.set("/log_level", "debug")
        daemon.restart()


def test_the_file_may_point_anywhere_and_name_other_folders(start, outside):
    daemon = start(config := simple_config({"file": f"{outside}/a.png", "loop": True}))
    daemon.set("/cameras/cam/fps", 100)
    daemon.wait_for_frames()
    (outside / "b.png").symlink_to("a.png")
    refusal(daemon.set, "/cameras/cam/file", f"{outside}/b.png")
    write_config(daemon.folder, config | {"folders": [str(outside)]})
    daemon.call("config.reload")
    daemon.set("/cameras/cam/file", f"{outside}/b.png")
    refusal(daemon.set, "/cameras/cam/file", "beside-the-config.png")
    refusal(daemon.call, "config.remove", path="/folders")
    write_config(daemon.folder, config)
    assert refusal(daemon.call, "config.reload").path == "/cameras/cam/file"
    daemon.call("camera.restart", camera="cam")
    daemon.wait_for_frames(3)
