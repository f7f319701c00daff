"""Prints the median CPU time, in microseconds, of a turn of the usual loop over frames.

`paced` waits for each frame, and so meets cold caches. `busy` finds its frames waiting.

Usage: python_reader.py SOCKET WARM_FRAMES TIMED_FRAMES
"""

import importlib
import itertools
import json
import statistics
import sys
import time
from collections.abc import Iterator
from typing import Any

BURSTS, BURST_FRAMES, BURST_PAUSE = 8, 7, 0.12


def turns_us(reader: Iterator[Any], count: int) -> list[float]:
    marks = []
    for frame in itertools.islice(reader, count):
        pixels = frame.array
        marks.append(time.thread_time_ns())
    if pixels[0, 0, 0] != 235:
        sys.exit("the first bar is not white")
    return [(after - before) / 1000 for before, after in itertools.pairwise(marks)]


sys.path.insert(0, "ipc/python")
frisket = importlib.import_module("frisket")
warm, timed = map(int, sys.argv[2:])
with frisket.connect(sys.argv[1]) as daemon:
    with daemon.frames("out", timeout=5) as latest:
        paced = turns_us(latest, warm + timed + 1)[warm:]
    each = daemon.frames("out", mode="next", timeout=5)
    turns_us(each, warm)
    busy = []
    for _ in range(BURSTS):
        time.sleep(BURST_PAUSE)
        busy += turns_us(each, BURST_FRAMES)
print(json.dumps({"paced": statistics.median(paced), "busy": statistics.median(busy)}))
