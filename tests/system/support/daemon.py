"""Running frisketd and frisketctl as users do."""

import json
import os
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from support.pictures import split_frames, up

ROOT = Path(__file__).resolve().parents[3]
BUILD = ROOT / os.environ.get("FRISKET_BUILD", "build")
IS_SANITIZED = "san" in BUILD.name
PATIENCE = 30
IS_SOAK = "SOAK" in os.environ  # `make soak` runs the full counts


def daemon_command(engine="cpu"):
    if engine in ("standin", "faulty"):
        return [BUILD / f"tests/frisketd-{engine}", "--engine", "cuda"]
    return [BUILD / "frisketd", "--engine", engine]


def write_config(folder, config):
    path = folder / "frisket.json"
    path.write_bytes(config if isinstance(config, bytes) else json.dumps(config).encode())
    return path


def run_daemon(folder, config, *arguments, engine="cpu", env=None):
    command = [*daemon_command(engine), "--config", write_config(folder, config), *arguments]
    env = os.environ | (env or {})
    return subprocess.run(command, capture_output=True, text=True, timeout=200, env=env)


def wait_until(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.005)
    return value


def finish_all(started):
    """In order. One that fails its checks leaves none of the others running."""
    with ExitStack() as stack:
        for one in reversed(started):
            stack.callback(one.finish)


def refusal(function, *arguments, **keywords):
    with pytest.raises(RpcError) as caught:
        function(*arguments, **keywords)
    return caught.value


def simple_config(camera=None, **pipeline):
    """A camera `cam` with a pipeline `out`."""
    camera = camera or {"pattern": "scene", "width": 160, "height": 90, "fps": 200}
    return {"cameras": {"cam": camera}, "pipelines": {"out": {"camera": "cam", **pipeline}}}


def push_camera(format="gray8", width=64, height=32, **more):
    return {"push": True, "format": format, "width": width, "height": height, **more}


class RpcError(Exception):
    def __init__(self, error):
        super().__init__(error)
        self.code, self.message = error["code"], error["message"]
        self.path = error.get("data", {}).get("path")


class Connection:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        try:
            self.socket.connect(str(path))
        except OSError:
            self.socket.close()
            raise
        self.buffer, self.fds, self.events = b"", [], []

    def close(self):
        self.socket.close()

    def read(self):
        """The next message, or None at the end."""
        while b"\n" not in self.buffer:
            data, fds, _, _ = socket.recv_fds(self.socket, 1 << 16, 8)
            if not data:
                return None
            self.buffer += data
            self.fds += fds
        line, self.buffer = self.buffer.split(b"\n", 1)
        return json.loads(line)

    def call(self, method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.socket.sendall(json.dumps(request).encode() + b"\n")
        while "id" not in (message := self.read()):
            self.events.append(message)
        if "error" in message:
            raise RpcError(message["error"])
        return message["result"]

    def next_event(self):
        return self.events.pop(0) if self.events else self.read()


class Daemon:
    def __init__(self, config, folder, engine, env=None, saves=False):
        self.runtime = tempfile.TemporaryDirectory(prefix="frisket")  # a socket's path is short
        os.chmod(self.runtime.name, folder.stat().st_mode)  # for a daemon that gives up root
        self.socket_path = Path(self.runtime.name) / "control.sock"
        self.log_path = folder / f"{Path(self.runtime.name).name}.log"
        self.folder, self.state_path = folder, folder / "state/state.json"
        self.command = [*daemon_command(engine), "--config", write_config(folder, config)]
        self.command += ["--runtime-dir", self.runtime.name]
        self.command += ["--state-dir", self.state_path.parent] if saves else []
        self.env = os.environ | (env or {})
        self.connections = []
        self.start()

    def start(self):
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(self.command, stderr=log, env=self.env)
        self.control = wait_until(self.try_to_connect, "the socket")

    def try_to_connect(self):
        assert self.process.poll() is None, self.log()
        try:
            return self.connect()
        except (FileNotFoundError, ConnectionRefusedError):
            return None

    def connect(self):
        self.connections.append(Connection(self.socket_path))
        return self.connections[-1]

    def limited(self, name):
        """Stands for the daemon, to a client of that limited socket."""
        path = self.socket_path.parent / name / "frisket.sock"
        self.connections.append(control := Connection(path))
        return SimpleNamespace(
            socket_path=path, connections=self.connections, control=control, call=control.call
        )

    def config(self):
        return self.call("config.get")["config"]

    def restart(self):
        self.kill()
        self.control.close()
        self.connections.remove(self.control)
        self.start()

    def usage(self):
        """What the process holds, and the processor time that it has used."""
        folder = Path(f"/proc/{self.process.pid}")
        status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
        return SimpleNamespace(
            resident=int(status["VmRSS"].split()[0]) * 1024,
            descriptors=len(os.listdir(folder / "fd")),
            threads=int(status["Threads"]),
            seconds=time.clock_gettime(~self.process.pid << 3 | 2),  # clock_getcpuclockid()
        )

    def log(self):
        return self.log_path.read_text()

    def call(self, method, **params):
        return self.control.call(method, **params)

    def set(self, path, value):
        return self.call("config.set", path=path, value=value)["generation"]

    def camera(self, name="cam"):
        return self.call("status")["cameras"][name]

    def pipeline(self, name="out"):
        return self.call("status")["pipelines"][name]

    def wait_for_frames(self, count=1, name="out"):
        goal = self.pipeline(name)["published"] + count
        wait_until(lambda: self.pipeline(name)["published"] >= goal, f"frames from {name}")

    def ctl_command(self, *words):
        return [BUILD / "frisketctl", "--socket", self.socket_path, *map(str, words)]

    def ctl(self, *words, input=b""):
        return subprocess.run(
            self.ctl_command(*words), input=input, capture_output=True, timeout=60
        )

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0, self.log()

    def finish(self):
        try:
            if self.process.returncode is None:
                self.stop()
        finally:
            self.kill()
            for connection in self.connections:
                connection.close()
            self.runtime.cleanup()


@dataclass
class Output:
    pictures: list
    masks: np.ndarray
    events: list
    raw: bytes


def read_output(folder, name):
    events = [json.loads(line) for line in (folder / f"{name}.jsonl").read_text().splitlines()]
    format, width, height = (events[0][key] for key in ("format", "width", "height"))
    raw = (folder / f"{name}.raw").read_bytes()
    bits = np.fromfile(folder / f"{name}.mask", np.uint8).reshape(len(events), height, up(width, 8))
    masks = np.unpackbits(bits, axis=2, bitorder="little")
    assert not masks[:, :, width:].any()
    return Output(split_frames(raw, format, width, height), masks[:, :, :width] > 0, events, raw)


def raw_camera(folder, frames, **camera):
    padding = np.random.default_rng(len(frames))
    with (folder / "input.raw").open("wb") as file:
        for frame in frames:
            file.write(frame.to_bytes(camera.get("stride", 0), padding))
    size = {"width": frames[0].width, "height": frames[0].height}
    return {"file": "input.raw", "format": frames[0].format, **size, **camera}


def run_batch(folder, frames, pipelines, engine="cpu", **camera):
    """Runs the frames through the pipelines, and returns an Output for each."""
    config = {
        "cameras": {"cam": raw_camera(folder, frames, **camera)},
        "pipelines": {name: {"camera": "cam", **p} for name, p in pipelines.items()},
    }
    done = run_daemon(folder, config, "--batch", "--output", folder / "output", engine=engine)
    assert done.returncode == 0, done.stderr
    return {name: read_output(folder / "output", name) for name in pipelines}


def daemon_starter(folder):
    """For a fixture: yields what starts daemons, and then checks that each stops cleanly."""
    started = []

    def start(config, engine="cpu", **options):
        started.append(Daemon(config, folder, engine, **options))
        return started[-1]

    yield start
    finish_all(started)
