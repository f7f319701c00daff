"""Times every source, mask step, op and format through --batch, C, Python and frisketctl.

usage: interfaces.py BUILD ENGINE [PATTERN]

The figure is microseconds a frame, when frames follow each other. Each interface writes every
frame in and takes every result. The floor is one copy of the frame and one of the result.
"""

import contextlib
import fnmatch
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import frisket
import numpy as np
from interface_cases import CLIP_FRAMES, Case, cases

SIZES = [(334, 250), (2592, 1944)]
WARMING = 10
IN_FLIGHT = 3
SECONDS = 0.1  # for each figure, within these bounds
LEAST_FRAMES, MOST_FRAMES = 12, 400


@dataclass
class Trial:
    build: Path
    engine: str
    folder: Path
    daemon: frisket.Daemon
    case: Case
    frames: int = LEAST_FRAMES
    result_bytes: int = 0

    def start(self) -> None:
        config = self.case.config(self.case.camera)
        self.daemon.call("config.set", path="", value=self.settings())
        self.daemon.call("config.set", path="", value=self.settings() | config)

    def settings(self) -> dict[str, object]:
        return {"log_level": "error"}


def period(times: list[float]) -> float:
    return (times[-1] - times[WARMING - 1]) / (len(times) - WARMING)


def through_python(trial: Trial) -> float:
    case, times = trial.case, []
    with frisket.connect() as daemon:
        reader = daemon.frames("out", mode="next")
        feed = daemon.feed("cam") if case.is_pushed else None
        clip = case.arrays(feed.buffers[0].planes) if feed else []
        for step in range(-IN_FLIGHT, WARMING + trial.frames):
            if feed:
                planes = clip[step % CLIP_FRAMES]
                feed.write(planes if len(planes) > 1 else planes[0])
            if step >= 0:
                frame = reader.acquire(60)
                trial.result_bytes = sum(plane.nbytes for plane in frame.planes)
                with contextlib.suppress(frisket.Broken):
                    frame.release()
                times.append(time.perf_counter() * 1e6)
    return period(times)


def through_c(trial: Trial) -> float:
    command = [str(trial.build / "tests/pump"), str(WARMING), str(trial.frames)]
    command += [str(trial.case.clip), str(CLIP_FRAMES)] if trial.case.is_pushed else []
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def through_ctl(trial: Trial) -> float:
    ctl, clip = str(trial.build / "frisketctl"), trial.case.clip.read_bytes()
    cat = subprocess.Popen([ctl, "cat", "out", "--raw"], stdout=subprocess.PIPE, bufsize=0)
    feed = None
    if trial.case.is_pushed:
        feed = subprocess.Popen([ctl, "feed", "cam", "--raw"], stdin=subprocess.PIPE, bufsize=0)

    def supply() -> None:
        with contextlib.suppress(BrokenPipeError):
            while feed and feed.stdin:
                feed.stdin.write(clip)

    supplier = threading.Thread(target=supply)
    supplier.start()
    room, times = memoryview(bytearray(trial.result_bytes)), []
    assert cat.stdout
    for _ in range(WARMING + trial.frames):
        filled = 0
        while filled < len(room):
            count = os.readv(cat.stdout.fileno(), [room[filled:]])
            assert count > 0, "frisketctl cat has ended"
            filled += count
        times.append(time.perf_counter() * 1e6)
    for process in filter(None, [cat, feed]):
        process.kill()
        process.wait()
    supplier.join()
    return period(times)


def through_batch(trial: Trial) -> float | None:
    trial.daemon.call("config.set", path="", value=trial.settings())
    camera = trial.case.batch_camera(WARMING + trial.frames)
    if not camera:
        return None
    config = trial.folder / "batch.json"
    config.write_text(json.dumps(trial.settings() | trial.case.config(camera)))
    with tempfile.TemporaryDirectory(dir=trial.folder) as output:
        options = ["--config", str(config), "--engine", trial.engine, "--batch", "--output", output]
        subprocess.run([trial.build / "frisketd", *options], check=True)
        events = (Path(output) / "out.jsonl").read_text().splitlines()
    return period([json.loads(event)["published_us"] for event in events])


def copying_time(size: int) -> float:
    """Among more memory than the caches hold."""
    count = min(max(2, (128 << 20) // size), 100)
    source, target = np.ones((2, count, size), np.uint8)
    start = time.perf_counter()
    for index in range(count):
        np.copyto(target[index], source[index])
    return (time.perf_counter() - start) / count * 1e6


def measure(trial: Trial) -> dict[str, float]:
    trial.start()
    frames = SECONDS * 1e6 / through_python(trial)
    trial.frames = int(min(max(frames, LEAST_FRAMES), MOST_FRAMES))
    interfaces: dict[str, Callable[[Trial], float | None]] = {
        "c": through_c,
        "python": through_python,
        "ctl": through_ctl,
        "batch": through_batch,
    }
    times = {"floor": copying_time(trial.case.frame_bytes) + copying_time(trial.result_bytes)}
    for name, run in interfaces.items():
        trial.start()
        if (time_us := run(trial)) is not None:
            times[name] = time_us
    return times


@contextlib.contextmanager
def running_daemon(build: Path, engine: str, folder: Path) -> Iterator[frisket.Daemon]:
    config = folder / "frisket.json"
    config.write_text('{"log_level": "error"}')
    options = ["--config", str(config), "--engine", engine, "--runtime-dir", str(folder)]
    process = subprocess.Popen([build / "frisketd", *options])
    os.environ["FRISKET_SOCKET"] = str(folder / "control.sock")
    try:
        while not (folder / "control.sock").exists() and process.poll() is None:
            time.sleep(0.01)
        with frisket.connect() as daemon:
            yield daemon
    finally:
        process.terminate()
        process.wait()


def rank(results: dict[str, dict[str, float]], against: str) -> None:
    gaps = [
        (time_us / times[against], name, interface)
        for name, times in results.items()
        for interface, time_us in times.items()
        if interface not in ("floor", against)
    ]
    print(f"\nFurthest from {against} (the median is {np.median([g[0] for g in gaps]):.1f}x):")
    for gap, name, interface in sorted(gaps, reverse=True)[:12]:
        print(f"{gap:7.1f}x  {name} through {interface}")


def main(build: str, engine: str, pattern: str = "*") -> None:
    results = {}
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm") as folder,
        running_daemon(Path(build), engine, Path(folder)) as daemon,
    ):
        for width, height in SIZES:
            for name, make in cases(Path(folder), width, height).items():
                if not fnmatch.fnmatch(name := f"{name}-{width}x{height}", pattern):
                    continue
                results[name] = measure(Trial(Path(build), engine, Path(folder), daemon, make()))
                figures = "".join(f"{key} {value:8.0f}  " for key, value in results[name].items())
                print(f"{name:36}{figures}", flush=True)
    rank(results, "floor")
    rank(results, "c")


if __name__ == "__main__":
    main(*sys.argv[1:])
