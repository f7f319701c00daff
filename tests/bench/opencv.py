"""OpenCV on one thread, for the benchmark's scripts. Run it to learn whether it is installed."""

from typing import Any

import cv2
from numpy.typing import NDArray

cv2.setNumThreads(1)

Array = NDArray[Any]

__all__ = ["Array", "cv2"]
