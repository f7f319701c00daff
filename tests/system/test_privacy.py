import mmap
import os

import numpy as np
import pytest

from support import reference
from support.daemon import RpcError, push_camera, run_daemon, simple_config, wait_until
from support.generate import ops_for, random_pipeline
from support.library import BROKEN, Reader, Writer
from support.masks import draw, widen
from support.pictures import FORMATS, Picture, gray, random_picture

SHAPES = {
    "window": {"type": "rect", "x": 0.61, "y": 0, "width": 0.39, "height": 0.43},
    "door": {"type": "polygon", "points": [[0, 0.5], [0.33, 0.61], [0.11, 1.2]]},
}
LEFT_HALF = {"type": "rect", "width": 0.5, "height": 1}


def hidden_by(shapes, picture):
    drawn = [draw(shape, picture.width, picture.height) for shape in shapes.values()]
    return widen(np.any(drawn, axis=0), picture.info.group)


def blacken(hidden, picture):
    black = reference.flat(picture, reference.levels(picture)[0])
    return reference.select(hidden, black, picture)


@pytest.mark.parametrize("format", FORMATS)
def test_hidden_pixels_change_no_byte_of_anything(batch, engine, format):
    rng = np.random.default_rng(list(format.encode()))
    still = random_picture(rng, format, 173, 91)
    frames = [still] * 4 + [random_picture(rng, format, 173, 91) for _ in range(4)]
    hidden = hidden_by(SHAPES, still)
    others = [reference.select(hidden, random_picture(rng, format, 173, 91), f) for f in frames]
    checked = {f"p{index}": random_pipeline(rng, format) for index in range(6)} | {"plain": {}}
    pipelines = checked | {"motion": {"mask": [{"type": "motion"}], "outside": "keep"}}
    for index, op in enumerate(ops_for(rng, format, 173, 91)):
        pipelines[f"op{index}"] = {"ops": [op]}
    blur = {"type": "ellipse", "x": 0.4, "y": 0.2, "width": 0.4, "height": 0.5, "style": "pixelate"}

    for privacy in (SHAPES | {"blur": blur}, SHAPES):
        first = batch(frames, pipelines, engine, privacy=privacy)
        second = batch(others, pipelines, engine, privacy=privacy)
        for name in pipelines:
            assert first[name].raw == second[name].raw
            assert np.array_equal(first[name].masks, second[name].masks)
            for one, other in zip(first[name].events, second[name].events, strict=True):
                assert (one["results"], one["coverage"]) == (other["results"], other["coverage"])

    seen = [blacken(hidden, frame) for frame in frames]
    for name, pipeline in checked.items():
        assert first[name].pictures == reference.run_pipeline(seen, pipeline)[0]


@pytest.mark.parametrize("format", FORMATS)
def test_pixelate_shows_the_means_of_whole_blocks(batch, engine, format):
    frames = [random_picture(np.random.default_rng(seed), format, 70, 40) for seed in range(6)]
    shape = {"type": "rect", "units": "px", "x": 30, "y": 20, "width": 39, "height": 3}
    privacy = {"face": shape | {"style": "pixelate"}}
    output = batch(frames, {"out": {}}, engine, privacy=privacy)["out"]
    info = FORMATS[format]
    for frame, picture in zip(frames, output.pictures, strict=True):
        for index, (channel, shown) in enumerate(
            zip(frame.channels, picture.channels, strict=True)
        ):
            down, across = info.group if index else (1, 1)
            expected = channel.astype(float)
            for left, right in [(16, 32), (32, 48), (48, 70)]:  # the last takes the remainder
                block = expected[16 // down :, left // across : right // across]
                block[:] = block.mean()
            assert np.abs(shown - expected).max() <= (1e-5 if info.dtype is np.float32 else 0.51)


def test_after_the_reply_no_slot_shows_what_a_new_shape_hides(start, engine):
    config = simple_config(push_camera(width=128), outside="hold", mask=[{"type": "client"}])
    config["pipelines"]["gone"] = {"camera": "cam"}
    daemon = start(config, engine)
    feed, reader = Writer(daemon), Reader(daemon)
    rings = []
    for name in ("out", "gone"):
        connection = daemon.connect()
        connection.call("frames.open", pipeline=name)
        rings.append(mmap.mmap(connection.fds[0], 0, prot=mmap.PROT_READ))
    secret = gray(np.full((32, 128), 0xAB, np.uint8))
    for _ in range(10):
        feed.write(secret, np.ones((32, 128), bool))
        reader.read()
    feed.write(secret, np.ones((32, 128), bool))
    held = reader.hold()
    assert all(b"\xab" * 64 in ring[:] for ring in rings)

    patch = {"cameras": {"cam": {"privacy": {"left": LEFT_HALF}}}, "pipelines": {"gone": None}}
    daemon.call("config.patch", patch=patch)

    assert not any(b"\xab" * 8 in ring[:] for ring in rings)
    assert held.release() == BROKEN
    feed.write(secret, np.zeros((32, 128), bool))
    assert not reader.read().picture.channels[0].any(), "`hold` kept its history"
    feed.write(secret, np.ones((32, 128), bool))
    assert reader.read().picture.channels[0][0].tolist() == [0] * 64 + [0xAB] * 64


def ring_mappings(daemon):
    with open(f"/proc/{daemon.process.pid}/maps") as maps:
        return maps.read().count("frisket-ring")


def test_a_new_shape_wipes_a_ring_that_ended_earlier(start, engine):
    daemon = start(simple_config(push_camera(width=128)), engine)
    feed, reader = Writer(daemon), Reader(daemon)
    connection = daemon.connect()
    connection.call("frames.open", pipeline="out")
    ring = mmap.mmap(connection.fds[0], 0, prot=mmap.PROT_READ)
    feed.write(gray(np.full((32, 128), 0xAB, np.uint8)))
    held = reader.hold()
    daemon.set("/pipelines/out/ops", [{"op": "convert", "format": "rgb24"}])
    assert b"\xab" * 64 in ring[:]

    daemon.set("/cameras/cam/privacy/left", LEFT_HALF)

    assert b"\xab" * 8 not in ring[:]
    assert held.release() == BROKEN


def test_ended_rings_are_let_go_as_readers_move_on(start):
    daemon = start(simple_config(push_camera()))
    following, leaving = daemon.connect(), daemon.connect()
    leaving.call("frames.open", pipeline="out")
    for width in range(10, 15):
        daemon.set("/pipelines/out/ops", [{"op": "resize", "width": width, "height": 8}])
        following.call("frames.open", pipeline="out")
    assert ring_mappings(daemon) == 2
    leaving.close()
    wait_until(lambda: ring_mappings(daemon) == 1, "the first ring to go")


def test_a_new_shape_wipes_the_history_of_masks(start):
    steps = [{"type": "range", "min": 1}, {"type": "linger", "frames": 100}]
    daemon = start(simple_config(push_camera(), mask=steps))
    feed, reader = Writer(daemon), Reader(daemon)
    bright = gray(np.full((32, 64), 200, np.uint8))
    feed.write(bright)
    assert reader.read().mask.all()
    daemon.set("/cameras/cam/privacy/left", LEFT_HALF)
    feed.write(bright)
    assert reader.read().mask[0].tolist() == [False] * 32 + [True] * 32


def test_a_writer_that_keeps_writing_after_its_commit_leaks_nothing(start, engine):
    daemon = start(simple_config(push_camera(privacy={"left": LEFT_HALF})), engine)
    feed, reader = Writer(daemon), Reader(daemon)
    for _ in range(50):
        rows = feed.write().array
        for level in range(1, 20):
            rows[:] = level
        assert not reader.read().picture.channels[0][:, :32].any()


def test_removing_a_shape_shows_a_looping_file_whole_again(start, tmp_path):
    (tmp_path / "still.raw").write_bytes(b"\x50" * 64)
    camera = {"file": "still.raw", "width": 8, "height": 8, "format": "gray8", "loop": True}
    daemon = start(simple_config(camera | {"fps": 500, "privacy": {"left": LEFT_HALF}}))
    assert Reader(daemon).read().picture.channels[0][0].tolist() == [0] * 4 + [0x50] * 4
    daemon.set("/cameras/cam/privacy/left/enabled", False)
    assert (Reader(daemon).read().picture.channels[0] == 0x50).all()


OFF_FRAME = {"type": "rect", "units": "px", "x": 500, "width": 9, "height": 9}


def test_a_shape_that_covers_nothing_is_refused(start, tmp_path):
    done = run_daemon(tmp_path, simple_config(push_camera(privacy={"a": OFF_FRAME})), "--check")
    assert done.returncode == 2 and "/cameras/cam/privacy/a: " in done.stderr
    with pytest.raises(RpcError, match="covers no pixel"):
        start(simple_config()).set("/cameras/cam/privacy/a", OFF_FRAME)


def test_a_shape_that_turns_out_to_cover_nothing_fails_the_camera(start, tmp_path):
    camera = {"file": "late.y4m", "loop": True, "fps": 200, "privacy": {"a": OFF_FRAME}}
    daemon = start(simple_config(camera))
    (tmp_path / "part").write_bytes(b"YUV4MPEG2 W8 H8 Cmono\nFRAME\n" + b"\x50" * 64)
    os.rename(tmp_path / "part", tmp_path / "late.y4m")
    wait_until(lambda: daemon.camera()["captured"] > 5)
    assert daemon.camera()["state"] == "failed" and "covers no pixel" in daemon.camera()["reason"]
    assert daemon.pipeline()["published"] == 0

    daemon.set("/cameras/cam/privacy/a", LEFT_HALF)
    assert Reader(daemon).read().picture.channels[0][0].tolist() == [0] * 4 + [0x50] * 4
    assert daemon.camera()["state"] == "streaming"


def test_a_shape_on_a_mosaic_hides_whole_quads(batch, engine):
    frame = Picture("rggb8", [np.full((6, 8), 200, np.uint8)])
    dot = {"type": "rect", "units": "px", "x": 3, "y": 3, "width": 1, "height": 1}
    shown = batch([frame], {"out": {}}, engine, privacy={"dot": dot})["out"].pictures[0]
    assert np.argwhere(shown.channels[0] == 0).tolist() == [[2, 2], [2, 3], [3, 2], [3, 3]]
