"""`frisketctl mqtt`, against a Mosquitto of the test's own."""

import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support.daemon import BUILD, PATIENCE, finish_all, push_camera, simple_config, wait_until
from support.library import Writer
from support.pictures import gray
from support.web import Background, make_certificate

STREAMING = {"state": "streaming", "reason": None}


class Broker:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        # Bound, and never listening, this keeps other tests off the port across restarts.
        self.claim = socket.socket()
        self.claim.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.claim.bind(("127.0.0.1", 0))
        self.port = self.claim.getsockname()[1]

    def start(self, *settings):
        lines = [f"user {getpass.getuser()}", f"listener {self.port} 127.0.0.1"]
        (self.folder / "broker.conf").write_text(
            "\n".join([*lines, *(settings or ["allow_anonymous true"]), ""])
        )
        program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
        log = self.folder / "broker.log"
        with log.open("w") as file:
            self.process = subprocess.Popen(
                [program, "-c", self.folder / "broker.conf"], stderr=file
            )
        self.processes.append(self.process)
        wait_until(lambda: " running" in log.read_text(), "the broker")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def subscribe(self, *options):
        path = self.folder / f"messages-{len(self.processes)}"
        command = ["mosquitto_sub", "-h", "127.0.0.1", "-p", str(self.port), "-t", "site/#"]
        with path.open("w") as file:
            self.processes.append(
                subprocess.Popen([*command, "-F", "%t %p", *options], stdout=file)
            )
        return Subscriber(path)

    def finish(self):
        for process in self.processes:
            process.kill()
            process.wait()
        self.claim.close()


class Subscriber:
    def __init__(self, path):
        self.path = path

    def messages(self, topic):
        lines = (line.partition(" ") for line in self.path.read_text().split("\n")[:-1])
        texts = [text for name, _, text in lines if name == f"site/{topic}"]
        return [json.loads(text) if text.startswith("{") else text for text in texts]

    def wait_for(self, topic, last):
        wait_until(lambda: self.messages(topic)[-1:] == [last], f"{last} in {topic}")

    def wait_for_state(self, topic, state):
        def states():
            return [message and message["state"] for message in self.messages(topic)]

        wait_until(lambda: states()[-1:] == [state], f"{state} in {topic}")


@pytest.fixture
def broker(tmp_path):
    broker = Broker(tmp_path)
    yield broker
    broker.finish()


@pytest.fixture
def relay(tmp_path, broker, start):
    started = []

    def begin(daemon, *options):
        words = ["mqtt", "--broker", f"127.0.0.1:{broker.port}", "--topic", "site", *options]
        started.append(
            Background(tmp_path / f"mqtt-{len(started)}.log", daemon.socket_path, *words)
        )
        return started[-1]

    yield begin
    finish_all(started)


def level(value):
    return gray(np.full((32, 64), value, np.uint8))


def test_states_are_retained_and_follow_the_config(start, broker, relay, tmp_path):
    broker.start()
    daemon = start(simple_config())
    mqtt, seen = relay(daemon), broker.subscribe()
    seen.wait_for("cameras/cam", STREAMING)
    seen.wait_for("pipelines/out", STREAMING)

    daemon.set("/cameras/gone", {"device": str(tmp_path / "unplugged")})
    wait_until(lambda: "unplugged" in str(seen.messages("cameras/gone")), "the reason")
    late = broker.subscribe()
    late.wait_for_state("cameras/gone", "waiting")
    late.wait_for("state", "online")

    daemon.call("config.remove", path="/cameras/gone")
    seen.wait_for("cameras/gone", "")
    assert seen.messages("cameras/cam").count(STREAMING) == 1
    assert seen.messages("results/out") == []
    mqtt.finish()
    seen.wait_for("state", "offline")


def test_what_went_while_it_was_killed_is_cleared(start, broker, relay):
    broker.start()
    daemon = start(simple_config())
    mqtt, seen = relay(daemon), broker.subscribe()
    seen.wait_for("pipelines/out", STREAMING)
    mqtt.kill()
    seen.wait_for("state", "offline")
    daemon.call("config.remove", path="/pipelines/out")
    relay(daemon)
    seen.wait_for("pipelines/out", "")
    seen.wait_for("state", "online")
    assert "" not in seen.messages("cameras/cam")


def test_every_result_arrives_exactly(start, broker, relay):
    broker.start()
    daemon = start(simple_config(push_camera(), ops=[{"op": "stats"}]))
    relay(daemon, "--status-every", "0.1")
    seen, writer = broker.subscribe(), Writer(daemon)
    seen.wait_for("state", "online")
    tags = [2**64 - 1 - number for number in range(200)]
    for value, tag in enumerate(tags):
        writer.write(level(value), tag=tag)
    wait_until(lambda: len(seen.messages("results/out")) == len(tags))
    results = seen.messages("results/out")
    assert [one["tag"] for one in results] == tags
    assert np.ravel([one["results"]["stats"]["mean"] for one in results]).tolist() == [*range(200)]
    wait_until(
        lambda: any(s["pipelines"]["out"]["published"] == 200 for s in seen.messages("status"))
    )
    assert seen.messages("status")[-1]["lost_results"] == 0


def test_a_rate_keeps_the_first_and_the_last_of_a_burst(start, broker, relay):
    broker.start()
    daemon = start(simple_config(push_camera(), ops=[{"op": "stats"}]))
    relay(daemon, "--rate", "1")
    seen, writer = broker.subscribe(), Writer(daemon)
    seen.wait_for("state", "online")
    for tag in range(100):
        writer.write(level(0), tag=tag)
    wait_until(lambda: [one["tag"] for one in seen.messages("results/out")][-1:] == [99])
    tags = [one["tag"] for one in seen.messages("results/out")]
    assert tags[0] == 0 and len(tags) < PATIENCE


def test_it_outlives_the_broker_and_the_daemon(start, broker, relay):
    daemon = start(simple_config(ops=[{"op": "stats"}]))
    daemon.stop()
    mqtt = relay(daemon, "--rate", "20")
    mqtt.wait_for_log("again: Connection refused")
    broker.start()
    seen = broker.subscribe()
    seen.wait_for("state", "no-daemon")
    daemon.start()
    seen.wait_for("cameras/cam", STREAMING)

    broker.kill()
    broker.start()
    seen = broker.subscribe()
    seen.wait_for("cameras/cam", STREAMING)
    seen.wait_for("state", "online")

    daemon.kill()
    seen.wait_for("state", "no-daemon")
    seen.wait_for_state("cameras/cam", "unknown")
    before = len(seen.messages("results/out"))
    daemon.start()
    seen.wait_for("cameras/cam", STREAMING)
    wait_until(lambda: len(seen.messages("results/out")) > before + 2, "results again")


def test_a_stalled_broker_loses_results_and_not_memory(start, broker, relay):
    broker.start()
    camera = {"pattern": "scene", "width": 64, "height": 36, "format": "rgb24", "fps": 1000}
    daemon = start(simple_config(camera, ops=[{"op": "stats", "bins": 1024}]))
    mqtt = relay(daemon, "--status-every", "0.1")
    mqtt.wait_for_log("sending to")
    broker.process.send_signal(signal.SIGSTOP)
    mqtt.wait_for_log("results were lost")
    broker.process.send_signal(signal.SIGCONT)
    seen = broker.subscribe("-T", "site/results/#")
    wait_until(lambda: any(status["lost_results"] > 0 for status in seen.messages("status")))


def test_a_password_and_tls(start, broker, relay, tmp_path):
    secret = "correct horse 7"
    certificate, key = make_certificate(tmp_path, "broker")
    own_certificate, own_key = make_certificate(tmp_path, "camera")
    subprocess.run(["mosquitto_passwd", "-b", "-c", tmp_path / "users", "site", secret], check=True)
    broker.start(
        f"password_file {tmp_path}/users",
        f"certfile {certificate}\nkeyfile {key}",
        f"cafile {own_certificate}\nrequire_certificate true",
    )
    daemon = start(simple_config())
    (tmp_path / "right").write_bytes(f"\ufeff{secret}\r\n".encode())
    (tmp_path / "wrong").write_text(secret + "!")
    login = ["--user", "site", "--cert", own_certificate, "--key", own_key, "--password-file"]
    trust = ["--ca-file", certificate]

    relay(daemon, *login, tmp_path / "right").wait_for_log("certificate verify failed")
    refused = relay(daemon, *login, tmp_path / "wrong", *trust)
    refused.wait_for_log("not authorised")
    refused.finish()
    accepted = relay(daemon, *login, tmp_path / "right", *trust)
    accepted.wait_for_log("sending to")
    command_line = Path(f"/proc/{accepted.process.pid}/cmdline").read_text()
    assert secret not in accepted.log() + refused.log() + command_line


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--broker", "mqtt://site:hunter2@127.0.0.1"], "not a URL"),
        (["--password=hunter2"], "use --password-file"),
        (["--password-file", "missing"], "cannot read missing"),
        (["--topic", "site/#"], "--topic takes"),
        (["--rate", "nan"], "--rate takes"),
        (["--cert", __file__], "go together"),
        (["extra"], "--broker HOST"),
    ],
)
def test_wrong_usage(broker, tmp_path, options, cause):
    command = [BUILD / "frisketctl", "--socket", tmp_path / "none", "mqtt"]
    command += ["--broker", f"127.0.0.1:{broker.port}", *options]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr and "hunter2" not in done.stderr
