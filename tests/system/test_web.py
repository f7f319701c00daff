"""`frisketctl web`, as programs see it: who is let in, the live stream, and changes."""

import http.client
import json
import os
import pty
import re
import signal
import socket
import ssl
import subprocess
import threading
from pathlib import Path

import cv2
import numpy as np
import pytest

from support.daemon import BUILD, PATIENCE, ROOT, push_camera, simple_config, wait_until
from support.library import Writer
from support.pictures import BARS, gray
from support.web import Background, make_certificate, web_starter

WISH = {"pipelines": ["out"], "width": 640, "fps": 30}
LEFT_HALF = {"type": "rect", "width": 0.5, "height": 1}
WHITE = gray(np.full((32, 64), 255, np.uint8))


@pytest.fixture
def serve(tmp_path, start):
    yield from web_starter(tmp_path)


@pytest.fixture
def nowhere(tmp_path):
    return tmp_path / "none.sock"


def run_web(socket_path, *options):
    command = [BUILD / "frisketctl", "--socket", socket_path, "web", "--listen", "0", *options]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)


def test_all_but_the_pages_files_need_the_token(start, serve, tmp_path):
    web = serve(start(simple_config()).socket_path, "--metrics-token-file", tmp_path / "second")
    second = (tmp_path / "second").read_text().strip()
    change = {"path": "/pipelines/out/outside", "value": "keep"}
    requests = [("/", None), ("/metrics", None), ("/api/live", WISH), ("/api/change", change)]

    def statuses(token):
        header = token and f"Bearer {token}"
        return [web.request(*request, Authorization=header).status for request in requests]

    for wrong in (None, " ", web.token[:-1], web.token + "0", web.token[::-1]):
        assert statuses(wrong) == [200, 401, 401, 401]
    assert statuses(second) == [200, 200, 401, 401]
    assert statuses(web.token) == [200, 200, 200, 200]
    assert web.token not in web.log() + Path(f"/proc/{web.process.pid}/cmdline").read_text()


def test_other_hosts_and_origins_are_refused(serve, nowhere):
    web = serve(nowhere, "--host", "cameras.test", "--no-token")
    for host in ("localhost:9", "127.0.0.1", "[::1]:80", "Cameras.Test:443"):
        assert web.request("/metrics", Host=host, Origin=f"https://{host}").status == 200
    for host in ("other.test", "localhost.other.test", "127.0.0.2", "localhost:1@other.test", ""):
        assert web.request("/", Host=host).status == 403
    for origin in ("http://other.test", "null", f"http://127.0.0.1:{web.port + 1}", web.url):
        assert web.request("/api/live", WISH, Origin=origin).status == 403
    assert "frame-ancestors 'none'" in web.request("/").getheader("Content-Security-Policy")


def test_the_token_is_made_once_and_shown_only_to_a_terminal(tmp_path, nowhere):
    env = {"HOME": str(tmp_path)}
    web = Background(tmp_path / "log", nowhere, "web", "--listen", "0", env=env)
    path = Path(web.wait_for_log(r"token is in (.*)\n")[1])
    web.finish()
    token = path.read_text().strip()
    assert path == tmp_path / ".local/state/frisket/web-token"
    assert path.stat().st_mode & 0o777 == 0o600
    assert re.fullmatch("[0-9a-f]{32}", token) and token not in web.log()

    ours, theirs = pty.openpty()
    with subprocess.Popen(web.process.args, stdout=theirs, env=env) as again, open(ours) as screen:
        os.close(theirs)
        line = screen.readline()
        again.terminate()
    assert re.search(rf"http://127.0.0.1:\d+/#token={token}$", line)


def test_a_token_file_as_editors_save_it(serve, tmp_path, nowhere):
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfa-token-of-my-own\r\n")
    assert (
        serve(nowhere).request("/metrics", Authorization="bearer a-token-of-my-own").status == 200
    )
    for text, cause in [("", "one line"), ("a\nb", "one line"), ("qwerty", "at least 16")]:
        (tmp_path / "token").write_text(text)
        done = run_web(nowhere, "--token-file", tmp_path / "token")
        assert done.returncode == 2 and cause in done.stderr and "qwerty" not in done.stderr


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--listen", "0.0.0.0:0", "--no-token"], "only for a loopback"),
        (["--listen", "http://localhost"], "--listen takes"),
        (["--listen", "70000"], "--listen takes"),
        (["--host", "cameras.test:80"], "a name alone"),
        (["--cert", "x.pem"], "go together"),
        (["--no-token", "--cert", __file__, "--key", __file__], "must be a pair"),
        (["--token", "hunter2"], "use --token-file"),
        (["visitors"], "too many arguments"),
    ],
)
def test_wrong_usage(nowhere, options, cause):
    done = run_web(nowhere, *options)
    assert done.returncode == 2 and cause in done.stderr


def test_a_port_that_is_taken(serve, nowhere):
    done = run_web(nowhere, "--no-token", "--listen", str(serve(nowhere).port))
    assert done.returncode == 1 and "already in use; choose another" in done.stderr


def test_https(serve, tmp_path, nowhere):
    certificate, key = make_certificate(tmp_path, "web")
    web = serve(nowhere, "--cert", certificate, "--key", key)
    context = ssl.create_default_context(cafile=certificate)
    connection = http.client.HTTPSConnection("127.0.0.1", web.port, context=context)
    connection.request("GET", "/")
    assert web.url.startswith("https:") and b"<title>Frisket" in connection.getresponse().read()
    connection.close()


def test_bad_requests_get_a_sentence(start, serve):
    web = serve(start(simple_config()).socket_path)
    for body in ("", "{", "[" * 100, [], WISH | {"fps": 0}, WISH | {"pipelines": ["out"] * 65}):
        assert web.request("/api/live", body).status == 400
    assert web.request("/api/live", WISH | {"camera": 1}).status == 400
    assert web.request("/api/live").status == 405
    assert web.request("/api/change", "", **{"Content-Length": str(1 << 40)}).status == 413
    assert web.request("/../frisket.json").status == 404
    assert web.watch().next("frame").picture.shape == (90, 160, 3)


@pytest.mark.parametrize("format", ["yuyv", "nv12", "bgra", "rgbf32p"])
def test_pictures_are_reduced_and_keep_their_colours(start, serve, format):
    camera = {"pattern": "bars", "width": 642, "height": 362, "format": format}
    web = serve(start(simple_config(camera)).socket_path)
    picture = web.watch(width=160).next("frame").picture
    assert picture.shape == (91, 161, 3)
    assert np.abs(picture[45, 10::20] - 255 * BARS).max() <= 8


def test_a_mask_comes_with_its_place_and_its_results(start, serve):
    line = {"type": "rect", "units": "px", "x": 41, "y": 9, "width": 1, "height": 10}
    crop = {"op": "crop", "units": "px", "x": 32, "y": 0, "width": 32, "height": 24}
    daemon = start(simple_config(push_camera(), mask=[line], ops=[crop, {"op": "stats"}]))
    Writer(daemon).write(WHITE)
    frame = serve(daemon.socket_path).watch(masks=True, width=16).next("frame")
    expected = np.zeros((12, 16), bool)
    expected[4:10, 4] = True
    assert np.array_equal(frame.mask, expected)
    assert frame.head["area"] == {"x": 32, "y": 0, "width": 32, "height": 24}
    assert np.ravel(frame.head["results"]["stats"]["count"]).tolist() == [10]


def test_frames_that_follow_a_config_obey_its_privacy_areas(start, serve):
    camera = {"pattern": "bars", "width": 320, "height": 180, "fps": 300}
    daemon = start(simple_config(camera))
    stream = serve(daemon.socket_path).watch()
    for _ in range(15):
        wait_until(lambda: stream.next("frame").picture[:, :150].max() > 200)
        generation = daemon.set("/cameras/cam/privacy", {"left": LEFT_HALF})
        while stream.next("config").head["generation"] < generation:
            pass
        assert stream.next("frame").picture[:, :140].max() < 10
        daemon.call("config.remove", path="/cameras/cam/privacy")


def test_a_new_viewer_gets_no_picture_from_before_a_privacy_area(start, serve):
    daemon = start(simple_config(push_camera()))
    web, writer = serve(daemon.socket_path), Writer(daemon)
    writer.write(WHITE)
    assert web.watch().next("frame").picture.min() > 250
    daemon.set("/cameras/cam/privacy", {"left": LEFT_HALF})
    stream = web.watch()
    assert [stream.read().head["type"] for _ in range(3)] == ["config", "status", "status"]
    writer.write(WHITE)
    picture = stream.next("frame").picture
    assert picture[:, :32].max() < 5 and picture[:, 32:].min() > 250


def test_a_viewer_that_stops_reading_holds_nothing_up(start, serve):
    daemon = start(simple_config({"pattern": "scene", "width": 1280, "height": 720, "fps": 60}))
    web = serve(daemon.socket_path)
    stalled = web.watch()

    def is_idle():
        return any(one["lag"] > 60 and one["holds"] == 0 for one in daemon.pipeline()["readers"])

    wait_until(is_idle, "the stream to fill, and to hold no frame")
    newest = daemon.camera()["captured"]
    assert web.watch().next("frame").head["sequence"] >= newest - 30
    stalled.close()


def test_with_no_viewer_nothing_is_read(start, serve):
    daemon = start(simple_config(mask=[LEFT_HALF]))
    web = serve(daemon.socket_path)
    config = daemon.call("config.get")["config"]
    assert daemon.pipeline()["readers"] == []

    stream = web.watch(camera="cam", masks=True)
    frames = [stream.next("frame") for _ in range(20)]
    whole = next(frame for frame in frames if frame.picture is not None)
    assert whole.picture[:, 100:].mean() > 50
    assert all(frame.mask[:, :80].all() for frame in frames if frame.head["pipeline"] == "out")
    assert whole.head["pipeline"] not in web.request("/metrics").read().decode()
    stream.close()

    wait_until(lambda: daemon.call("config.get")["config"] == config, "the pipeline to go")
    wait_until(lambda: daemon.pipeline()["readers"] == [], "the reader to go")


def test_the_whole_picture_outlives_a_reset_and_not_a_killed_server(start, serve):
    daemon = start(simple_config())
    web = serve(daemon.socket_path)
    stream = web.watch(pipelines=[], camera="cam")
    stream.next("frame")
    daemon.call("config.reset")
    daemon.wait_for_frames(100)
    newest = daemon.camera()["captured"]
    wait_until(lambda: stream.next("frame").head["sequence"] > newest)

    def pipelines():
        return daemon.call("status")["pipelines"]

    web.kill()
    wait_until(lambda: [one["readers"] for one in pipelines().values()] == [[], []])
    daemon.set("/pipelines/live-page-lobby", {"camera": "cam"})
    serve(daemon.socket_path)
    assert set(pipelines()) == {"out", "live-page-lobby"}


def test_it_lives_through_the_daemons_absence_and_stops_with_viewers(start, serve):
    daemon = start(simple_config())
    web = serve(daemon.socket_path)
    stream = web.watch()
    stream.next("frame")
    daemon.kill()
    wait_until(lambda: stream.read() is None, "the stream to end")
    refusal = web.request("/api/live", WISH)
    assert refusal.status == 503 and b"frisketd" in refusal.read()

    daemon.start()
    stream = web.watch(camera="cam")
    stream.next("frame")
    web.process.send_signal(signal.SIGINT)
    assert web.process.wait(PATIENCE) == 0
    assert list(daemon.call("status")["pipelines"]) == ["out"]


def test_a_change_needs_what_it_replaces(start, serve):
    daemon = start(simple_config())
    web = serve(daemon.socket_path)
    path = "/cameras/cam/privacy"

    def change(**body):
        response = web.request("/api/change", {"path": path} | body)
        return response.status, response.read().decode()

    status, answer = change(value={"a": LEFT_HALF})
    assert (status, json.loads(answer)) == (200, {"generation": 2})
    assert change(value={"b": LEFT_HALF})[0] == 409
    status, answer = change(was={"a": LEFT_HALF}, value={"a": LEFT_HALF | {"x": 2}})
    assert status == 400 and "covers no" in answer
    assert daemon.call("config.get")["config"]["cameras"]["cam"]["privacy"] == {"a": LEFT_HALF}
    assert change(was={"a": LEFT_HALF})[0] == 200
    assert "privacy" not in daemon.call("config.get")["config"]["cameras"]["cam"]
    for other in ("", "/cameras/cam", "/cameras/cam/file", "/pipelines/out/ops/mask", 5):
        assert change(path=other, value="x")[0] == 403


def test_changes_elsewhere_do_not_hold_up_an_edit(start, serve):
    daemon = start(simple_config(outside="clear"))
    web, is_done = serve(daemon.socket_path), threading.Event()

    def keep_changing():
        while not is_done.wait(0.01):
            daemon.set("/pipelines/out/mask", [LEFT_HALF])

    other = threading.Thread(target=keep_changing)
    other.start()
    steps = [{"was": "clear", "value": "keep"}, {"was": "keep", "value": "clear"}] * 30
    path = {"path": "/pipelines/out/outside"}
    try:
        assert {web.request("/api/change", path | step).status for step in steps} == {200}
    finally:
        is_done.set()
        other.join()


def test_read_only(start, serve):
    daemon = start(simple_config())
    web = serve(daemon.socket_path, "--read-only")
    assert (
        web.request("/api/change", {"path": "/pipelines/out/outside", "value": "keep"}).status
        == 403
    )
    assert web.request("/api/live", WISH | {"camera": "cam"}).status == 403
    assert web.watch().next("frame").picture.any()
    assert daemon.call("status")["generation"] == 1


def test_a_limited_socket_serves_metrics_and_explains_the_page(start, serve):
    daemon = start(simple_config() | {"sockets": {"viewer": {"read": ["out"]}}})
    web = serve(daemon.socket_path.parent / "viewer/frisket.sock")
    assert (
        'frisket_pipeline_frames_total{pipeline="out"}' in web.request("/metrics").read().decode()
    )
    refusal = web.request("/api/live", WISH)
    assert refusal.status == 503 and b"config.get" in refusal.read()


@pytest.mark.parametrize("unit", ["frisket-web.service", "frisket-mqtt.service"])
def test_the_units_are_sandboxed(unit):
    command = ["systemd-analyze", "security", "--offline=true", "--threshold=15"]
    done = subprocess.run([*command, ROOT / "systemd" / unit], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_counter_of_copied_bytes_sums_them_across_a_change_of_source(start, serve, tmp_path):
    sampling = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422]
    jpeg = cv2.imencode(".jpg", np.zeros((16, 32, 3), np.uint8), sampling)[1].tobytes()
    (tmp_path / "clip.mjpeg").write_bytes(5 * jpeg)
    daemon = start(simple_config({"file": "clip.mjpeg", "fps": 100}))
    wait_until(lambda: daemon.camera()["captured"] == 5)
    daemon.set("/cameras/cam", {"pattern": "bars", "width": 32, "height": 16, "fps": 100})
    wait_until(lambda: daemon.camera()["captured"] > 5)
    metrics = serve(daemon.socket_path).request("/metrics").read().decode()
    assert f'frisket_camera_copied_bytes_total{{camera="cam"}} {5 * 32 * 16 * 2}\n' in metrics


def test_systemd_is_told_once_the_token_and_the_port_are_there(tmp_path, nowhere):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "notify"))
        manager.settimeout(PATIENCE)
        words = ["web", "--listen", "0", "--token-file", tmp_path / "token"]
        env = {"NOTIFY_SOCKET": str(tmp_path / "notify")}
        web = Background(tmp_path / "log", nowhere, *words, env=env)
        try:
            assert manager.recv(64) == b"READY=1"
            assert (tmp_path / "token").read_text() and "The live page is at" in web.log()
        finally:
            web.finish()
