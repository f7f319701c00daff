"""Draws latency against mask coverage.

usage: build/frisket-bench --json 'yuyv-[0-9]*' | plot_coverage.py PICTURE
"""

import json
import re
import sys

from matplotlib.figure import Figure

LINES = {
    "peer_us": ("Copying everything", "#888888", "-"),
    "frisket_us": ("Frisket", "#1f5fbf", "o-"),
    "floor_us": ("The link's floor", "#1f5fbf", ":"),
}


def main(picture: str) -> None:
    by_percent = {}
    for outcome in map(json.loads, sys.stdin):
        if match := re.fullmatch(r"yuyv-(\d+)", outcome["case"]):
            by_percent[int(match[1])] = outcome
    percents = sorted(by_percent)
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    for key, (label, color, style) in LINES.items():
        times = [by_percent[percent][key] for percent in percents]
        axes.plot(percents, times, style, color=color, label=label)
    axes.set(xlabel="Masked, %", ylabel="Microseconds a frame", xlim=(0, 102), ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="center left", frameon=False)
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])
