"""Looks at a small copy of each frame, and sends back a mask for that same frame.

It runs against frisket.json until Ctrl-C. The pipeline `found` then shows what it finds.
"""

import contextlib
import time

import numpy as np
from numpy.typing import NDArray

import frisket


def detect(gray: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Put your own detector here. This one finds the brightest tenth."""
    return np.greater_equal(gray, np.percentile(gray, 90))


def serve() -> None:
    with frisket.connect() as daemon:
        masks = None
        for frame in daemon.frames("small"):
            if masks is None:
                masks = daemon.masks("street", "objects", width=frame.width, height=frame.height)
            found = detect(frame.array)
            frame.release()
            masks.write(found, frame.sequence)


with contextlib.suppress(KeyboardInterrupt):
    while True:
        try:
            serve()
        except (frisket.NoDaemon, frisket.Closed, frisket.Broken) as error:
            print(error, flush=True)
            time.sleep(1)
