"""Running `frisketctl web`, and asking it things as a program does."""

import http.client
import json
import re
import struct
import subprocess
from dataclasses import dataclass

import cv2
import numpy as np

from support.daemon import BUILD, PATIENCE, finish_all, wait_until


class Background:
    """A frisketctl command that runs until it is stopped."""

    def __init__(self, log_path, socket_path, *words, env=None):
        self.log_path = log_path
        command = [BUILD / "frisketctl", "--socket", socket_path, *map(str, words)]
        with log_path.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=env)

    def log(self):
        return self.log_path.read_text()

    def wait_for_log(self, pattern):
        def look():
            assert self.process.poll() is None, self.log()
            return re.search(pattern, self.log())

        return wait_until(look, pattern)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def finish(self):
        try:
            if self.process.returncode is None:
                self.process.terminate()
                assert self.process.wait(PATIENCE) == 0, self.log()
        finally:
            self.kill()


@dataclass
class Message:
    head: dict
    picture: np.ndarray | None  # RGB
    mask: np.ndarray | None


class Stream:
    def __init__(self, response):
        assert response.status == 200, response.read()
        self.response = response

    def read(self):
        """The next message, or None at the end."""
        if not (lengths := self.response.read(12)):
            return None
        sizes = struct.unpack(">3I", lengths)
        # To read nothing would wait for the next chunk.
        head, jpeg, png = (size and self.response.read(size) for size in sizes)
        picture = decode(jpeg)[:, :, ::-1] if jpeg else None
        return Message(json.loads(head), picture, decode(png)[:, :, 3] > 0 if png else None)

    def next(self, kind):
        while (message := self.read()).head["type"] != kind:
            pass
        return message

    def close(self):
        self.response.close()


def decode(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)


class Web(Background):
    def __init__(self, folder, socket_path, *options):
        self.token_path = folder / "token"
        words = ["web", "--listen", "127.0.0.1:0", "--token-file", self.token_path, *options]
        super().__init__(folder / "web.log", socket_path, *words)
        found = self.wait_for_log(r"https?://127.0.0.1:(\d+)/")
        self.url, self.port = found[0], int(found[1])
        self.token = self.token_path.read_text().strip() if self.token_path.exists() else None

    def request(self, path, body=None, **headers):
        """A header that is None is left out."""
        headers = {"Authorization": f"Bearer {self.token}", "Connection": "close"} | headers
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        connection.request(
            "GET" if body is None else "POST",
            path,
            json.dumps(body) if isinstance(body, dict | list) else body,
            {name: value for name, value in headers.items() if value is not None},
        )
        return connection.getresponse()

    def watch(self, **wish):
        wish = {"pipelines": ["out"], "width": 4000, "fps": 60} | wish
        return Stream(self.request("/api/live", wish))


def web_starter(folder):
    """For a fixture: yields what starts servers, and then checks that each stops cleanly."""
    started = []

    def start(socket_path, *options):
        started.append(Web(folder, socket_path, *options))
        return started[-1]

    yield start
    finish_all(started)


def make_certificate(folder, name):
    """Returns the paths of a certificate for 127.0.0.1, which is its own authority, and its key."""
    paths = folder / f"{name}.pem", folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-nodes", "-days", "2"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        [*command, "-out", paths[0], "-keyout", paths[1]], check=True, capture_output=True
    )
    return paths
