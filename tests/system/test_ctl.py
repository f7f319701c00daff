"""frisketctl."""

import json
import os
import pty
import re
import shlex
import signal
import subprocess
import time

import cv2
import numpy as np
import pytest

from support.daemon import BUILD, ROOT, push_camera, raw_camera, simple_config, wait_until
from support.library import Reader, Writer
from support.manual import page_text
from support.pictures import ALL_FORMATS, BARS, gray, random_picture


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
        (["cat", "out", "--fps", "1/0"], 2, "--fps takes"),
        (["cat", "out", "--frames"], 2, "--frames needs a value"),
        (["cat", "out", "--rwa"], 2, 'unknown option "rwa"'),
        (["cat", "out", "more"], 2, "too many arguments; for example: frisketctl cat"),
        (["snapshot", "outt", "a.png"], 4, 'did you mean "out"'),
        (["snapshot", "out", "a.gif"], 2, "a png or a jpg, and not a gif"),
        (["snapshot", "out", "/proc/absent/a.png"], 1, "cannot write /proc/absent/a.png: No such"),
        (["feed", "camm", "--raw"], 4, 'did you mean "cam"'),
        (["set", "/log_level", "error", "--generation", "7"], 1, "generation"),
        (["call", "status", "[1]"], 2, "go by name"),
        (["call", "nothing"], 1, "unknown method"),
        (["watch", "frames"], 1, 'did you mean "frame"'),
        (["feed", "cam", "--raw"], 1, "is a pattern camera"),
    ],
)
def test_mistakes(start, words, status, message):
    done = start(simple_config()).ctl(*words)
    assert done.returncode == status and message in done.stderr.decode()


def test_changes_for_scripts(start):
    daemon = start(simple_config(ops=[{"op": "linear"}]))
    commands = [
        ["set", "--json", "/pipelines/out/ops/0/offset", "-0.5", "--temporary"],
        ["remove", "/pipelines/out/ops", "--generation=2", "--json"],
        ["reset", "--json"],
    ]
    for generation, words in enumerate(commands, 2):
        assert json.loads(daemon.ctl(*words).stdout) == {"generation": generation}
    assert daemon.ctl("reload").stdout.startswith(b"generation ")
    assert json.loads(daemon.ctl("config").stdout) == simple_config(ops=[{"op": "linear"}])


def help_text(*words):
    return subprocess.check_output([BUILD / "frisketctl", *words], text=True)


def test_every_command_has_help_with_an_example_that_parses(tmp_path):
    manual = page_text("frisketctl.md")
    listing = help_text("--help").split("Commands:")[1].split("Options:")[0]
    names = re.findall(r"^  (\w+) ", listing, re.MULTILINE)
    assert {"status", "cat", "snapshot", "feed", "doctor", "web"} < set(names)
    for name in names:
        text = help_text(name, "--help")
        assert text == help_text("help", name) and f"`{name}" in manual
        example = re.search(r"\nExample:\n +(?:\S+ )*?frisketctl ([^|<>\n]*)", text)[1]
        if name in ("doctor", "web", "mqtt"):
            continue  # they run with no daemon, and have pages of their own
        assert [o for o in re.findall(r"^  (--\w+)", text, re.MULTILINE) if o not in manual] == []
        command = [BUILD / "frisketctl", "--socket", tmp_path / "absent", *shlex.split(example)]
        assert subprocess.run(command, capture_output=True).returncode == 3


def test_no_daemon(tmp_path):
    env = {"FRISKET_SOCKET": str(tmp_path / "absent")}
    done = subprocess.run([BUILD / "frisketctl", "status"], env=env, capture_output=True, text=True)
    assert done.returncode == 3 and "start frisketd" in done.stderr


def test_watch(start):
    lines = start(simple_config()).ctl("watch", "frame", "--frames", 3).stdout.splitlines()
    sequences = [json.loads(line)["params"]["sequence"] for line in lines]
    assert sequences == list(range(sequences[0], sequences[0] + 3))


def test_watch_on_a_terminal_is_for_people(start):
    screen, terminal = pty.openpty()
    command = start(simple_config()).ctl_command("watch", "frame", "--frames", 1)
    subprocess.run(command, stdout=terminal, check=True, timeout=60)
    line = os.read(screen, 999).decode()
    os.close(screen)
    os.close(terminal)
    assert re.match(r"\d\d:\d\d:\d\d  frame +out  #\d+  160x90 yuyv  100.0% masked  \d+ us", line)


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


def test_cat_never_rewrites_pages_that_its_reader_has_passed_on(start, tmp_path):
    """A reader that splices holds the very pages that cat gave, long after the pipe is empty."""
    frames = [gray(np.full((512, 1024), number, np.uint8)) for number in range(7)]
    daemon = start(simple_config(raw_camera(tmp_path, frames, loop=True, fps=50), slots=64))
    size, sidings = 512 * 1024, [os.pipe() for _ in range(6)]
    command = daemon.ctl_command("cat", "out", "--raw", "--frames", 6)
    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0) as child:
        for _, siding in sidings:
            left = size - os.splice(child.stdout.fileno(), siding, 4096)
            while left:
                left -= len(child.stdout.read(left))
    firsts = [set(os.read(siding, 4096)) for siding, _ in sidings]
    for fd in np.ravel(sidings):
        os.close(fd)
    assert firsts == [{(min(firsts[0]) + index) % 7} for index in range(6)]


def test_cat_ends_a_recording_on_a_whole_frame_and_outlives_a_restart(start, tmp_path):
    daemon, path = start(simple_config()), tmp_path / "a.y4m"
    frame_bytes = len("FRAME\n") + 160 * 90 * 2
    with (
        path.open("wb") as file,
        subprocess.Popen(daemon.ctl_command("cat", "out"), stdout=file) as child,
    ):
        wait_until(lambda: path.stat().st_size > frame_bytes)
        daemon.kill()
        daemon.start()
        size = path.stat().st_size
        wait_until(lambda: path.stat().st_size > size + 20 * frame_bytes)
        child.send_signal(signal.SIGINT)
    assert child.returncode == 0
    assert len(path.read_bytes().split(b"\n", 1)[1]) % frame_bytes == 0


def test_cat_keeps_time_and_refuses_a_change_of_size(start):
    daemon = start(simple_config())
    started = time.monotonic()
    assert len(daemon.ctl("cat", "out", "--raw", "--fps", 10, "--frames", 4).stdout) == 4 * 28800
    assert time.monotonic() - started >= 0.3
    command = daemon.ctl_command("cat", "out", "--raw")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.read(1)
        daemon.set("/cameras/cam/width", 64)
        assert b"changed its size" in child.communicate(timeout=30)[1] and child.returncode == 1


@pytest.mark.parametrize("words", [["cat", "out"], ["snapshot", "out", "-"]])
def test_a_timeout_gives_the_daemons_reason(start, words):
    daemon = start(simple_config({"file": "absent.y4m"}))
    wait_until(lambda: "No such file" in (daemon.camera()["reason"] or ""))
    done = daemon.ctl(*words, "--timeout", 0.2)
    assert (done.returncode, done.stdout) == (5, b"") and b"absent.y4m: No such file" in done.stderr


def snapshot(daemon, *options, name="out"):
    done = daemon.ctl("snapshot", name, "-", *options)
    assert done.returncode == 0, done.stderr
    return cv2.imdecode(np.frombuffer(done.stdout, np.uint8), cv2.IMREAD_UNCHANGED)


@pytest.mark.parametrize("loop", [True, False], ids=["slow camera", "still"])
def test_a_snapshot_straight_after_a_change_shows_it(start, tmp_path, loop):
    still = gray(np.full((8, 8), 10, np.uint8))
    daemon = start(simple_config(raw_camera(tmp_path, [still], loop=loop, fps=5)))
    wait_until(lambda: loop or "ended" in (daemon.camera()["reason"] or ""))
    assert (snapshot(daemon) == 10).all()
    for gain in (2, 3, 4):
        daemon.ctl("set", "/pipelines/out/ops", json.dumps([{"op": "linear", "gain": gain}]))
        assert (snapshot(daemon) == 10 * gain).all()


def test_a_snapshot_of_what_was_fed_until_the_settings_change(start, tmp_path):
    daemon = start(simple_config(push_camera(width=2, height=1), ops=[{"op": "stats"}]))
    daemon.ctl("feed", "cam", "--raw", input=b"\1\2\3\5")
    wait_until(lambda: daemon.pipeline()["published"] == 2)
    assert snapshot(daemon).tolist() == [[3, 5]]
    details = json.loads(daemon.ctl("snapshot", "out", tmp_path / "a.png", "--json").stdout)
    assert details["tag"] == 1 and np.ravel(details["results"]["stats"]["mean"]).tolist() == [4]
    daemon.set("/pipelines/out/ops", [{"op": "linear", "gain": 2}])
    assert daemon.ctl("snapshot", "out", "-", "--timeout", 0.2).returncode == 5


def shown(picture):
    """As 8-bit BGR, by the formulas of BT.601."""
    first, *rest = (np.float64(channel) for channel in picture.channels)
    if picture.info.model == "yuv":
        tall, wide = picture.info.group
        blue, red = (
            (c.repeat(tall, 0).repeat(wide, 1)[: picture.height, : picture.width] - 128) / 224
            for c in rest
        )
        luma = (first - 16) / 219
        bgr = [luma + 1.772 * blue, luma - 0.344136 * blue - 0.714136 * red, luma + 1.402 * red]
    elif picture.info.model == "rgb":
        bgr = [channel / picture.info.full_scale for channel in (rest[1], rest[0], first)]
    else:
        bgr = [(np.hypot(first, *rest) if rest else first) / picture.info.full_scale] * 3
    return np.clip(np.dstack(bgr) * 255, 0, 255)


def test_a_snapshot_of_every_format(start):
    cameras = {format: push_camera(format, 302, 6) for format in ALL_FORMATS}
    daemon = start({"cameras": cameras, "pipelines": {name: {"camera": name} for name in cameras}})
    for format in ALL_FORMATS:
        picture = random_picture(np.random.default_rng(1), format, 302, 6)
        Writer(daemon, format).write(picture)
        got = snapshot(daemon, name=format)
        if got.ndim == 2:
            assert np.array_equal(got, picture.channels[0]), format
        else:
            assert np.abs(got[..., :3] - shown(picture)).max() <= 0.51, format


def test_a_snapshot_as_a_jpeg(start, tmp_path):
    daemon = start(simple_config({"pattern": "bars", "width": 256, "height": 64}))
    assert daemon.ctl("snapshot", "out", tmp_path / "a.JPG").returncode == 0
    assert (tmp_path / "a.JPG").read_bytes()[:3] == b"\xff\xd8\xff"
    assert np.abs(cv2.imread(tmp_path / "a.JPG")[9, 16::32, ::-1] - 255 * BARS).max() <= 4
    coarse, fine = (
        daemon.ctl("snapshot", "out", "-", "--format=jpg", "--quality", q) for q in (5, 100)
    )
    assert 0 < len(coarse.stdout) < len(fine.stdout)


def test_a_snapshot_with_its_mask_drawn(start, tmp_path):
    box = {"type": "rect", "units": "px", "x": 60, "y": 3, "width": 10, "height": 5}
    camera = raw_camera(tmp_path, [gray(np.full((12, 99), 100, np.uint8))])
    expected = np.full((12, 99, 3), 100)
    expected[3:8, 60:70] = (128, 255, 0)
    expected[4:7, 61:69] = (107, 139, 75)  # a quarter of that colour
    daemon = start(simple_config(camera, mask=[box], outside="keep"))
    assert np.array_equal(snapshot(daemon, "--mask"), expected)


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


def test_feed_keeps_time_counts_and_stops(start):
    daemon = start(simple_config(push_camera(width=1, height=1)))
    started = time.monotonic()
    done = daemon.ctl("feed", "cam", "--raw", "--fps=10", "--frames=4", "--json", input=bytes(9))
    assert json.loads(done.stdout) == {"frames": 4, "dropped": 0}
    assert time.monotonic() - started >= 0.3


def test_feed_outlives_a_restart(start):
    daemon = start(simple_config(push_camera(width=1, height=1)))
    reader, command = Reader(daemon), daemon.ctl_command("feed", "cam", "--raw")
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as child:
        for level in (1, 2):
            child.stdin.write(bytes([level]))
            assert reader.read().picture.channels[0] == level
            if level == 1:
                daemon.kill()
                daemon.start()
    assert child.returncode == 0


@pytest.mark.parametrize(
    "options, stream, message",
    [
        ([], b"YUV4MPEG2 W4 H4 Cmono\n", "the stream is 4x4 gray8, but the camera cam takes 64x32"),
        ([], bytes(2048), "packed frames need --raw"),
        (["--raw"], bytes(100), "ends in the middle of a frame"),
        ([], b"", "standard input is empty"),
    ],
    ids=["size", "raw", "short", "empty"],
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
