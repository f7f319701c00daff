"""Draws boxes round what moves, and saves a short video. It runs against frisket.json.

Usage: with_opencv.py FILE.avi [FRAMES]
"""

import itertools
import sys

import cv2

import frisket

if len(sys.argv) < 2:
    sys.exit(__doc__)
count = int(sys.argv[2]) if len(sys.argv) > 2 else 90
video = cv2.VideoWriter()

with frisket.connect() as daemon:
    for frame in itertools.islice(daemon.frames("color", mode="next", timeout=5), count):
        picture = frame.array.copy()  # the frame itself is read-only
        mask = frame.mask.view("uint8")
        frame.release()  # raises if the copy was torn

        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        for contour in contours:
            cv2.rectangle(picture, cv2.boundingRect(contour), (0, 255, 0), 2)
        if not video.isOpened():
            size = frame.width, frame.height
            if not video.open(sys.argv[1], cv2.VideoWriter.fourcc(*"MJPG"), frame.fps, size):
                sys.exit(f"cannot write {sys.argv[1]}")
        video.write(picture)

video.release()
