"""A shell in a built checkout, for typing the manual's commands into."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

from support.daemon import BUILD, PATIENCE, ROOT, Daemon, finish_all, wait_until
from support.library import PACKAGE

# The manual's runtime folders, which a real daemon on this host may be using.
RUNTIME_FOLDER = re.compile(r"/(tmp|run)/frisket\b")


class Job:
    """Commands that run in a process group of their own, and stop at the first failure."""

    def __init__(self, text, folder, env, log_path):
        self.log_path = log_path
        with log_path.open("w") as log:
            self.process = subprocess.Popen(
                ["bash", "-e", "-o", "pipefail", "-c", text],
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def output(self):
        return self.log_path.read_text(errors="replace")

    def wait_for(self, pattern):
        def look():
            has_ended = self.process.poll() is not None
            found = re.search(pattern, self.output(), re.M)
            assert found or not has_ended, self.output()
            return found

        return wait_until(look, pattern)

    def wait(self, status=0):
        assert self.process.wait(4 * PATIENCE) == status, self.output()
        return self.output()

    def close(self):
        if self.process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


class TypedDaemon(Daemon):
    """A daemon that one of the manual's commands starts."""

    def __init__(self, terminal, line, env):
        self.line = line
        # As arguments, so that a preloaded driver reaches only the daemon.
        self.settings = [f"{name}={value}" for name, value in env.items()]
        super().__init__({}, terminal.folder, "cpu")

    def start(self):
        line = RUNTIME_FOLDER.sub(self.runtime.name, self.line)
        self.command = ["env", "-C", self.folder, *self.settings, *shlex.split(line)]
        super().start()


class Terminal:
    def __init__(self, folder):
        self.folder = folder
        self.runtime = folder / "no-daemon"
        self.jobs = []
        self.daemons = []
        (folder / "build").symlink_to(BUILD)
        for name in ("config", "ipc"):
            (folder / name).symlink_to(ROOT / name)
        self.env = os.environ | {
            "PATH": f"{BUILD}:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "FRISKET_SOCKET": str(self.runtime / "control.sock"),
            "PYTHONPATH": str(PACKAGE),
            "PYTHONUNBUFFERED": "1",
            "XDG_STATE_HOME": str(folder / "home-state"),
            "SDL_VIDEODRIVER": "dummy",
            "SDL_AUDIODRIVER": "dummy",
        }

    def use(self, daemon):
        """Later commands find this daemon with no `export`, as they would the service."""
        self.runtime = daemon.socket_path.parent
        self.env["FRISKET_SOCKET"] = str(daemon.socket_path)
        return daemon

    def start_daemon(self, line, env=None):
        """Later commands must name its socket themselves."""
        daemon = TypedDaemon(self, line, env or {})
        self.daemons.append(daemon)
        self.runtime = daemon.socket_path.parent
        return daemon

    def begin(self, text):
        text = RUNTIME_FOLDER.sub(str(self.runtime), text)
        job = Job(text, self.folder, self.env, self.folder / f"job-{len(self.jobs)}.log")
        self.jobs.append(job)
        return job

    def begin_python(self, program):
        (self.folder / "program.py").write_text(program)
        return self.begin("python program.py")

    def run(self, text):
        return self.begin(text).wait()

    def finish(self):
        for job in self.jobs:
            job.close()
        finish_all(self.daemons)
