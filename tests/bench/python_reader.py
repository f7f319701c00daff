"""Prints the median CPU time, in microseconds, of a turn of the usual loop over frames.

Usage: python_reader.py SOCKET WARM_FRAMES TIMED_FRAMES
"""

import importlib
import itertools
import statistics
import sys
import time

sys.path.insert(0, "ipc/python")
frisket = importlib.import_module("frisket")

warm, timed = map(int, sys.argv[2:])
marks = []
with frisket.connect(sys.argv[1]) as daemon:
    for frame in itertools.islice(daemon.frames("out", timeout=5), warm + timed + 1):
        pixels = frame.array
        marks.append(time.thread_time_ns())
    if pixels[0, 0, 0] != 235:
        sys.exit("the first bar is not white")
print(statistics.median(b - a for a, b in itertools.pairwise(marks[warm:])) / 1000)
