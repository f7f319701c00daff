"""frisketctl."""

import json
import subprocess

import cv2
import numpy as np
import pytest

from support.daemon import BUILD, ROOT, push_camera, raw_camera, simple_config, wait_until
from support.library import Reader, Writer
from support.pictures import BARS, gray, random_picture


def still_camera(tmp_path, format):
    picture = random_picture(np.random.default_rng(1), format, 37, 11)
    return picture, raw_camera(tmp_path, [picture], loop=True, fps=100)


def planar(picture):
    return b"FRAME\n" + b"".join(channel.tobytes() for channel in picture.channels)


def test_status_for_people_and_for_scripts(start):
    config = simple_config()
    config["cameras"]["door"] = {"device": "video-absent"}
    daemon = start(config)
    daemon.wait_for_frames()
    wait_until(lambda: b"No such file" in daemon.ctl("status").stdout)
    rows = [line.split()[:2] for line in daemon.ctl("status").stdout.decode().splitlines()]
    assert ["door", "waiting"] in rows and ["out", "streaming"] in rows
    assert json.loads(daemon.ctl("status", "--json").stdout)["engine"] == "cpu"


def test_changes(start, tmp_path):
    daemon = start(simple_config(ops=[{"op": "linear"}]))
    (tmp_path / "patch.json").write_text('{"gpu": {"streams": 2}}')
    commands = [
        ["set", "/pipelines/out/outside", "keep"],
        ["set", "/pipelines/out/ops/0/offset", "-5"],
        ["set", "/pipelines/out/mask", '[{"type": "all"}]'],
        ["remove", "/pipelines/out/mask"],
        ["patch", '{"memory_limit_mb": 99}'],
        ["patch", tmp_path / "patch.json"],
        ["patch"],
    ]
    for generation, words in enumerate(commands, 2):
        done = daemon.ctl(*words, input=b'{"log_level": "error"}')
        assert done.stdout == f"generation {generation}\n".encode(), done.stderr
    expected = simple_config(ops=[{"op": "linear", "offset": -5}], outside="keep")
    expected |= {"memory_limit_mb": 99, "gpu": {"streams": 2}, "log_level": "error"}
    assert json.loads(daemon.ctl("config").stdout) == expected
    assert json.loads(daemon.ctl("call", "config.get", "{}").stdout)["config"] == expected


@pytest.mark.parametrize(
    "words, status, message",
    [
        (["set", "/pipelines/out/outside", "kept"], 1, '/outside: unknown value "kept"'),
        (["set", "/pipelines/out/ops", '[{"op": 1},]'], 2, "no comma after"),
        (["set", "/gpu"], 2, "usage: frisketctl"),
        (["stats"], 2, 'did you mean "status"'),
        (["status", "--raw"], 2, 'unknown option "raw"; allowed: json'),
        (["cat", "out", "--frames", "0"], 2, "--frames takes"),
        (["cat", "absent"], 4, "allowed: out"),
        (["call", "nothing"], 1, "unknown method"),
        (["watch", "frames"], 1, 'did you mean "frame"'),
        (["feed", "cam", "--raw"], 1, "is a pattern camera"),
    ],
)
def test_mistakes(start, words, status, message):
    done = start(simple_config()).ctl(*words)
    assert done.returncode == status and message in done.stderr.decode()


def test_no_daemon(tmp_path):
    env = {"FRISKET_SOCKET": str(tmp_path / "absent")}
    done = subprocess.run([BUILD / "frisketctl", "status"], env=env, capture_output=True, text=True)
    assert done.returncode == 3 and "start frisketd" in done.stderr


def test_watch(start):
    lines = start(simple_config()).ctl("watch", "frame", "--frames", 3).stdout.splitlines()
    sequences = [json.loads(line)["params"]["sequence"] for line in lines]
    assert sequences == list(range(sequences[0], sequences[0] + 3))


@pytest.mark.parametrize(
    "format, tag",
    [
        ("yuyv", "422"),
        ("uyvy", "422"),
        ("nv12", "420jpeg"),
        ("gray8", "mono"),
        ("gray16", "mono16"),
    ],
)
def test_cat_writes_y4m(start, tmp_path, format, tag):
    picture, camera = still_camera(tmp_path, format)
    header, frames = (
        start(simple_config(camera)).ctl("cat", "out", "--frames", 2).stdout.split(b"\n", 1)
    )
    assert header.decode().split()[:7] == [
        "YUV4MPEG2",
        "W37",
        "H11",
        "F100:1",
        "Ip",
        "A1:1",
        f"C{tag}",
    ]
    assert frames == planar(picture) * 2


def test_cat_asks_for_raw_where_y4m_cannot_serve(start, tmp_path):
    picture, camera = still_camera(tmp_path, "rgb24")
    daemon = start(simple_config(camera))
    done = daemon.ctl("cat", "out")
    assert (done.returncode, done.stdout) == (2, b"") and b"add --raw" in done.stderr
    assert daemon.ctl("cat", "out", "--raw", "--frames", 3).stdout == picture.to_bytes() * 3


def test_cat_repeats_frames_to_keep_time(start):
    daemon = start(simple_config(push_camera(width=2, height=1)))
    Writer(daemon).write(gray(np.array([[5, 6]], np.uint8)))
    wait_until(lambda: daemon.pipeline()["state"] == "streaming")
    assert daemon.ctl("cat", "out", "--raw", "--fps", 200, "--frames", 9).stdout == b"\x05\x06" * 9


@pytest.mark.parametrize("format", ["yuyv", "nv12", "rgb24"])
def test_snapshot_has_the_right_colours(start, tmp_path, format):
    camera = {
        "pattern": "bars",
        "width": 80,
        "height": 4,
        "format": format,
        "color_matrix": "bt709",
    }
    assert start(simple_config(camera)).ctl("snapshot", "out", tmp_path / "a.png").returncode == 0
    assert np.abs(cv2.imread(tmp_path / "a.png")[2, 5::10, ::-1] - 255 * BARS).max() <= 2


def test_feed_reads_y4m_and_masks(start):
    step = {"type": "client", "name": "zone", "wait_ms": 60000}
    daemon = start(simple_config(push_camera("uyvy", 38, 11), mask=[step], outside="keep"))
    reader = Reader(daemon)
    frames = [random_picture(np.random.default_rng(n), "uyvy", 38, 11) for n in range(2)]
    stream = b"YUV4MPEG2 W38 H11 C422\n" + b"".join(map(planar, frames))
    masks = b"YUV4MPEG2 W2 H1 Cmono\nFRAME\n\xff\xffFRAME\n\0\0"
    assert daemon.ctl("feed", "cam", input=stream).returncode == 0
    assert daemon.ctl("feed", "cam", "--mask=zone", input=masks).returncode == 0
    got = [reader.read() for _ in frames]
    assert [(f.picture, f.tag, f.coverage) for f in got] == [(frames[0], 0, 1), (frames[1], 1, 0)]


@pytest.mark.parametrize(
    "options, stream, message",
    [
        ([], b"YUV4MPEG2 W4 H4 Cmono\n", "the stream is 4x4 gray8, but the camera cam takes 64x32"),
        ([], bytes(2048), "packed frames need --raw"),
        (["--raw"], bytes(100), "ends in the middle of a frame"),
    ],
    ids=["size", "raw", "short"],
)
def test_feed_refuses_what_does_not_fit(start, options, stream, message):
    daemon = start(simple_config(push_camera()))
    done = daemon.ctl("feed", "cam", *options, input=stream)
    assert done.returncode == 1 and message in done.stderr.decode()
    assert daemon.camera()["captured"] == 0


def test_the_demo(tmp_path):
    command = [ROOT / "docs/demo.sh", BUILD, tmp_path]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "streaming" in output
    lit = cv2.imread(tmp_path / "demo-motion.png").any(axis=2)
    assert lit.shape == (1080, 1920) and 0.005 < lit.mean() < 0.25
