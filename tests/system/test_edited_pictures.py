"""Pictures that privacy shapes, mask steps and ops name, when they change under a daemon."""

import cv2
import numpy as np
import pytest

from support.daemon import push_camera, refusal, simple_config, wait_until
from support.library import BROKEN, OK, Reader, Writer
from support.pictures import gray

IMAGE = {"type": "image", "file": "a.png"}
CORNER = {"type": "rect", "units": "px", "x": 63, "y": 31, "width": 1, "height": 1}

# A config; what a pixel of 100 becomes where the picture is white, and where it is black.
USES = {
    "privacy": (simple_config(push_camera(privacy={"drawn": IMAGE})), 0, 100),
    "mask": (simple_config(push_camera(), mask=[IMAGE]), 100, 0),
    "dark": (simple_config(push_camera(), ops=[{"op": "flatfield", "dark": "a.png"}]), 0, 100),
    "flat": (simple_config(push_camera(), ops=[{"op": "flatfield", "flat": "a.png"}]), 100, 0),
}


def paint(folder, columns):
    picture = np.zeros((32, 64), np.uint8)
    picture[:, :columns] = 255
    cv2.imwrite(folder / "a.png", picture)


class Rig:
    """A daemon whose picture starts white in its first 8 columns, and a writer that stays."""

    def __init__(self, start, folder, config, engine="cpu"):
        paint(folder, 8)
        self.daemon = start(config, engine)
        wait_until(lambda: self.daemon.camera()["granted"])
        self.writer = Writer(self.daemon)

    def hold(self, value=100):
        reader = Reader(self.daemon)
        published = self.daemon.pipeline()["published"]
        self.writer.write(gray(np.full((32, 64), value, np.uint8)))
        wait_until(lambda: self.daemon.pipeline()["published"] > published)
        while (frame := reader.hold()).sequence < published:
            frame.release()
        return frame.copy_out()

    def row(self, value=100):
        return self.hold(value).picture.channels[0][0].tolist()


@pytest.mark.parametrize("config, white, black", USES.values(), ids=USES)
def test_a_reload_takes_an_edited_picture(start, tmp_path, engine, config, white, black):
    rig = Rig(start, tmp_path, config, engine)
    for columns in (8, 40, 8):
        paint(tmp_path, columns)
        rig.daemon.call("config.reload")
        assert rig.row() == [white] * columns + [black] * (64 - columns)


@pytest.mark.parametrize("columns, outcome", [(8, OK), (64, BROKEN)])
def test_only_new_contents_wipe_the_ring(start, tmp_path, columns, outcome):
    rig = Rig(start, tmp_path, USES["privacy"][0])
    held = rig.hold()
    paint(tmp_path, columns)
    rig.daemon.call("config.reload")
    assert held.copy_out().picture.channels[0].any() == (outcome == OK)
    assert held.release() == outcome


@pytest.mark.parametrize("fate", ["saved again", "deleted"])
def test_a_picture_with_no_new_contents_costs_no_history(start, tmp_path, fate):
    ops = [{"op": "flatfield", "dark": "a.png"}, {"op": "time_average", "frames": 2}]
    rig = Rig(start, tmp_path, simple_config(push_camera(privacy={"drawn": IMAGE}), ops=ops))
    rig.row(100)
    paint(tmp_path, 8) if fate == "saved again" else (tmp_path / "a.png").unlink()
    rig.daemon.call("config.reload")
    assert rig.row(200) == [0] * 8 + [150] * 56
    assert ("a.png is gone" in rig.daemon.log()) == (fate == "deleted")


@pytest.mark.parametrize("config, white, black", USES.values(), ids=USES)
def test_a_deleted_picture_stays_in_force_through_changes(start, tmp_path, config, white, black):
    rig = Rig(start, tmp_path, config)
    (tmp_path / "a.png").unlink()
    rig.daemon.set("/cameras/cam/privacy/corner", CORNER)
    rig.daemon.set("/pipelines/out/slots", 3)
    rig.daemon.call("config.reload")
    rig.daemon.call("config.reset")
    assert rig.row() == [white] * 8 + [black] * 56


def test_a_damaged_picture_fails_the_reload_and_no_other_change(start, tmp_path):
    rig = Rig(start, tmp_path, USES["privacy"][0])
    (tmp_path / "a.png").write_bytes(b"")
    assert refusal(rig.daemon.call, "config.reload").path == "/cameras/cam/privacy/drawn/file"
    rig.daemon.set("/pipelines/out/slots", 3)
    assert rig.row() == [0] * 8 + [100] * 56


def test_a_change_to_its_camera_takes_an_edited_picture(start, tmp_path):
    rig = Rig(start, tmp_path, USES["privacy"][0])
    rig.daemon.set("/cameras/cam/privacy/drawn/enabled", False)
    paint(tmp_path, 40)
    rig.daemon.set("/cameras/cam/privacy/drawn/enabled", True)
    assert rig.row() == [0] * 40 + [100] * 24


def test_a_reload_leaves_a_cameras_own_file_open(start, tmp_path):
    np.save(tmp_path / "clip.npy", np.full((2, 32, 64), 100, np.uint8))
    paint(tmp_path, 8)
    daemon = start(simple_config({"file": "clip.npy", "loop": True, "privacy": {"drawn": IMAGE}}))
    daemon.wait_for_frames()
    np.save(tmp_path / "new.npy", np.full((2, 32, 64), 7, np.uint8))
    (tmp_path / "new.npy").replace(tmp_path / "clip.npy")
    paint(tmp_path, 40)
    daemon.call("config.reload")
    assert Reader(daemon).read().picture.channels[0][0].tolist() == [0] * 40 + [100] * 24


def test_a_picture_past_the_limit_is_refused_unread(start, tmp_path):
    daemon = start(simple_config())
    with (tmp_path / "a.png").open("wb") as file:
        file.truncate(2_000_000_001)
    error = refusal(daemon.set, "/pipelines/out/mask", [IMAGE])
    assert error.path == "/pipelines/out/mask/0/file" and "the limit is" in error.message
