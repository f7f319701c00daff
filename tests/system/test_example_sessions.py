"""The manual's commands and Python programs, typed into a terminal beside a real daemon."""

import json
import re
import urllib.request

import cv2
import numpy as np
import pytest
import test_mqtt
import test_service

from support import reference
from support.daemon import PATIENCE, push_camera, read_output, wait_until
from support.driver import Mode, ScriptedCamera
from support.library import Reader
from support.manual import adapt, commands, example
from support.pictures import BARS, gray
from support.terminal import Terminal

broker = test_mqtt.broker
prefix = test_service.prefix


@pytest.fixture
def terminal(tmp_path, start):
    """It asks for `start` so that the commands end before their daemons do."""
    terminal = Terminal(tmp_path)
    yield terminal
    terminal.finish()


def visitors(camera=None, **pipeline):
    camera = {"pattern": "bars", "width": 128, "height": 16, "fps": 100} | (camera or {})
    return {"cameras": {"door": camera}, "pipelines": {"visitors": {"camera": "door", **pipeline}}}


def assert_bars(rgb, slack):
    centres = rgb[len(rgb) // 2, rgb.shape[1] // 16 :: rgb.shape[1] // 8]
    assert np.abs(centres - 255 * BARS).max() <= slack


def test_the_readme_with_a_camera(terminal, tmp_path):
    scripted = {'"/dev/video0"': '"a.camera", "timeout_ms": 0'}
    (tmp_path / "door.json").write_text(adapt(example("README.md", '"door"'), scripted))

    def start_as_the_page_does(_config, _engine, env):
        return terminal.start_daemon(example("README.md", "--config door.json"), env)

    camera = ScriptedCamera(start_as_the_page_does, tmp_path, [Mode("YUYV", 160, 90)])
    daemon = camera.daemon
    white = bytes([235, 128]) * 160 * 90

    def film_until(condition):
        def has_happened():
            if camera.is_drained():
                camera.send(white)
            return condition()

        wait_until(has_happened)

    film_until(lambda: daemon.pipeline("visitors")["published"] > 1)
    session = example("README.md", "export FRISKET_SOCKET")
    output = terminal.run(session)
    assert re.search(r"^door +streaming", output, re.M) and output.endswith("generation 2\n")

    terminal.use(daemon)
    reader = Reader(daemon, "visitors")
    program = terminal.begin_python(example("README.md", "import frisket"))
    film_until(lambda: program.output().endswith(" 0.0\n") or program.process.poll() is not None)
    program.wait_for(r"^\d+ \(90, 160, 3\) 0.0$")
    kept = np.full((90, 160, 3), 255)
    kept[:36, 112:] = 0
    assert np.array_equal(np.dstack(reader.read().picture.channels), kept)


def test_the_configuration_pages_clip_in_a_batch(terminal, tmp_path):
    config = example("config.md", '"highlights"')
    (tmp_path / "job.json").write_text(config)
    luma = np.full((3, 32, 48), 100, np.uint8)
    for number, plane in enumerate(luma):
        plane[10:14, 10 * number : 10 * number + 5] = 220
    frames = b"".join(b"FRAME\n" + plane.tobytes() for plane in luma)
    (tmp_path / "clip.y4m").write_bytes(b"YUV4MPEG2 W48 H32 F30:1 Cmono\n" + frames)
    terminal.run(example("config.md", "--batch"))
    output = read_output(tmp_path / "results", "highlights")
    pipeline = json.loads(config)["pipelines"]["highlights"]
    pictures, masks = reference.run_pipeline([gray(plane) for plane in luma], pipeline)
    assert output.pictures == pictures and np.array_equal(output.masks, masks)


def test_the_control_pages_commands(terminal, start):
    terminal.use(start(visitors()))
    change, call = commands(example("control.md", "frisketctl set"))
    assert terminal.run(change) == "generation 2\n"
    assert json.loads(terminal.run(call)) == {"generation": 2, "config": visitors(outside="keep")}


def test_a_request_through_socat(terminal, start):
    terminal.use(start(visitors()))
    # By itself it waits only half a second for the answer.
    request = adapt(example("protocol.md", "socat"), {"socat": f"socat -t {PATIENCE}"})
    reply = json.loads(terminal.run(request))
    assert reply["id"] == 1 and list(reply["result"]["pipelines"]) == ["visitors"]


def test_a_change_is_saved_and_shown(terminal, start):
    daemon = terminal.use(start(visitors(), saves=True))
    transcript = example("service.md", "config --diff")
    typed = re.findall(r"^\$ (.*)", transcript, re.M)
    assert "".join(f"$ {line}\n{terminal.run(line)}" for line in typed) == transcript
    daemon.restart()
    assert daemon.config() == visitors(slots=4)


def assert_ffplay_shows(terminal, command, picture):
    player = terminal.begin(command)
    player.wait_for(rf"Video: rawvideo.* {picture}")
    player.wait_for(r"^ *\d+\.\d+ M-V")  # its clock starts with the first frame shown
    player.close()


def assert_gstreamer_shows_bars(terminal, command, width, height):
    """One frame goes to a file in place of a window."""
    sink = "video/x-raw,format=RGB ! filesink location=shown.rgb"
    terminal.run(adapt(command, {"cat visitors": "cat visitors --frames 1", "autovideosink": sink}))
    assert_bars(np.fromfile(terminal.folder / "shown.rgb", np.uint8).reshape(height, width, 3), 5)


def test_frisketctls_first_commands(terminal, start, tmp_path):
    left_half = [{"type": "rect", "width": 0.5, "height": 1}]
    daemon = terminal.use(start(visitors(mask=left_half)))
    daemon.wait_for_frames(name="visitors")
    *others, play = commands(example("frisketctl.md", "now.jpg"))
    assert re.search(r"^visitors +streaming", terminal.run("\n".join(others)), re.M)
    white, *_, blue, _ = cv2.imread(tmp_path / "now.jpg")[8, 8::16].astype(int)
    assert white[0] < 230, "the mask is tinted"
    assert np.abs(blue - [255, 0, 0]).max() <= 12, "the scene shows round it"
    assert_ffplay_shows(terminal, play, "yuv422p.* 128x16")


def test_recording_and_showing_y4m(terminal, start, tmp_path):
    terminal.use(start(visitors()))
    record, show = commands(example("frisketctl.md", "visitors.mp4"))
    terminal.run(adapt(record, {"--frames 300": "--frames 6"}))
    video = cv2.VideoCapture(str(tmp_path / "visitors.mp4"))
    assert (video.get(cv2.CAP_PROP_FPS), video.get(cv2.CAP_PROP_FRAME_COUNT)) == (30, 6)
    assert_bars(video.read()[1][..., ::-1], 12)
    assert_gstreamer_shows_bars(terminal, show, 128, 16)


def test_showing_raw_frames(terminal, start):
    terminal.use(start(visitors({"width": 1920, "height": 1080, "format": "rgb24", "fps": 10})))
    play, show = commands(example("frisketctl.md", "rawvideoparse"))
    assert_ffplay_shows(terminal, play, "rgb24, 1920x1080")
    assert_gstreamer_shows_bars(terminal, show, 1920, 1080)


def test_feeding_from_ffmpeg_and_gstreamer(terminal, start):
    cameras = {"bench": push_camera("yuv420", 1280, 720)}
    daemon = terminal.use(start({"cameras": cameras, "pipelines": {"out": {"camera": "bench"}}}))
    reader = Reader(daemon)
    terminal.run("ffmpeg -f lavfi -i color=red:size=64x36 -frames:v 3 clip.mp4")
    from_ffmpeg, from_gstreamer = commands(example("frisketctl.md", "feed bench"))
    terminal.run(from_ffmpeg)
    frames = [reader.read() for _ in range(3)]
    assert [frame.tag for frame in frames] == [0, 1, 2]
    red = [np.median(channel) for channel in frames[-1].picture.channels]
    assert red == pytest.approx([81, 90, 240], abs=2)
    wait_until(lambda: daemon.camera("bench")["writer"]["pid"] is None, "the first writer to go")
    terminal.run(adapt(from_gstreamer, {"videotestsrc": "videotestsrc num-buffers=1"}))
    assert reader.read().picture.channels[0][0, 0] == 235, "its first bar is white"


def test_reading_from_python(terminal, start):
    terminal.use(start(visitors(mask=[{"type": "rect", "width": 0.25, "height": 1}])))
    program = terminal.begin_python(example("python.md", "import frisket"))
    first, second = program.wait_for(r"\A" + r"(\d+) \(16, 128, 2\) 0.25\n" * 2).groups()
    assert int(first) < int(second)


def test_the_python_examples_session(terminal, tmp_path):
    terminal.start_daemon(example("python.md", "--runtime-dir"))
    terminal.run(adapt(example("python.md", "with_opencv.py"), {"boxes.avi": "boxes.avi 2"}))
    assert cv2.VideoCapture(str(tmp_path / "boxes.avi")).read()[1].shape == (720, 1280, 3)


CONNECT = "import frisket, numpy\ndaemon = frisket.connect()\n"


def test_writing_from_python(terminal, start):
    optional = {"type": "client", "missing": "all", "wait_ms": 0}
    awaited = {"type": "client", "name": "objects", "wait_ms": 60000}
    config = {
        "cameras": {"instrument": push_camera("f32", 4, 2), "street": push_camera("gray8", 8, 2)},
        "pipelines": {
            "measured": {"camera": "instrument", "mask": [optional]},
            "seen": {"camera": "street"},
            "found": {"camera": "street", "mask": [awaited]},
        },
    }
    daemon = terminal.use(start(config))
    measured, found = Reader(daemon, "measured"), Reader(daemon, "found")
    assert daemon.ctl("feed", "street", "--raw", input=bytes(16)).returncode == 0
    names = (
        "pixels = numpy.arange(8.0).reshape(2, 4)\n"
        "mask = pixels % 2 == 1\n"
        "found = numpy.indices((180, 320))[1] < 80\n"
        "frame = daemon.snapshot('seen')\n"
    )
    terminal.begin_python(CONNECT + names + example("python.md", "daemon.feed(")).wait()
    written = [measured.read() for _ in range(2)]
    assert [(frame.tag, frame.picture.channels[0].tolist()) for frame in written] == [
        (1, [[0, 1, 0, 3], [0, 5, 0, 7]]),
        (2, [[0.5] * 4] * 2),
    ]
    assert found.read().mask.tolist() == [[True] * 2 + [False] * 6] * 2


def test_methods_and_events_from_python(terminal, start):
    daemon = terminal.use(start(visitors()))
    program = terminal.begin_python(CONNECT + example("python.md", "daemon.events("))
    wait_until(lambda: daemon.config() == visitors(outside="keep"), "the change")
    names = (f"absent-{number}.y4m" for number in range(10**6))

    def has_heard():
        """Nothing shows when it has subscribed, so the fault comes again and again."""
        daemon.set("/cameras/door", {"file": next(names)})
        wait_until(lambda: "No such file" in (daemon.camera("door")["reason"] or ""))
        return re.search(r"^camera waiting .*No such file", program.output(), re.M)

    wait_until(has_heard, "the event")
    daemon.stop()
    assert "frisket.NoDaemon" in program.wait(status=1)


def test_building_a_c_program_either_way(terminal, start, prefix, tmp_path):
    terminal.use(start(visitors({"fps": 1000})))
    (tmp_path / "program.c").write_text(example("library.md", "int main"))
    installed, from_checkout = commands(example("library.md", "cc program.c"))
    places = f"export PKG_CONFIG_PATH={prefix}/lib/pkgconfig LD_LIBRARY_PATH={prefix}/lib"
    for build in (f"{places}\n{installed}", from_checkout):
        assert terminal.run(f"{build}\n./a.out\nrm a.out").count(": 235\n") == 100


def test_trying_the_live_page(terminal):
    serve_frames, serve_page = commands(example("web.md", "demo.json"))
    terminal.start_daemon(adapt(serve_frames, {" &": ""}))
    server = terminal.begin(f"{serve_page} --listen 127.0.0.1:0")
    link, token_path = server.wait_for(r"(http://\S+)\nIts token is in (.*)\n").groups()
    token = (terminal.folder / token_path).read_text().strip()
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    browser.addheaders = [("Authorization", f"Bearer {token}")]
    assert b"<title>Frisket" in browser.open(link, timeout=PATIENCE).read()
    assert b'pipeline="moving"' in browser.open(f"{link}metrics", timeout=PATIENCE).read()


def test_watching_the_broker(broker, terminal, start):
    broker.start()
    terminal.use(start(visitors()))
    ports = {
        "--broker 127.0.0.1": f"--broker 127.0.0.1:{broker.port}",
        "-h 127.0.0.1": f"-h 127.0.0.1 -p {broker.port}",
    }
    session = terminal.begin(adapt(example("monitoring.md", "mosquitto_sub"), ports))
    session.wait_for(r"^frisket/[^/]+/state online$")
    session.wait_for(r'^frisket/[^/]+/pipelines/visitors \{"state": ?"streaming"')
