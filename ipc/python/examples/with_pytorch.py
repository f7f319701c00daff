"""Runs a network on each newest frame. It runs against frisket.json.

The pipeline does the resizing and the conversion to planar floats.

Usage: with_pytorch.py [FRAMES]
"""

import itertools
import sys

import torch

import frisket

count = int(sys.argv[1]) if len(sys.argv) > 1 else 90
device = "cuda" if torch.cuda.is_available() else "cpu"

# Put your own model here. This one gives the mean of red, green and blue.
model = torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten()).to(device).eval()

with frisket.connect() as daemon, torch.inference_mode():
    for frame in itertools.islice(daemon.frames("tensor", timeout=5), count):
        # This copies to the device. from_numpy() would allow writes to read-only memory.
        batch = torch.tensor(frame.array, device=device).unsqueeze(0)
        frame.release()
        scores = model(batch)[0].tolist()
        print(frame.sequence, *(f"{score:.3f}" for score in scores))
