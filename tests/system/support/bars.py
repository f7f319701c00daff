"""Colour bars, by the formulas of BT.601 and BT.709."""

import numpy as np

from support.pictures import BARS

# Vivid's own bars are this far from the standards' values.
VIVID_ERROR = 4


def yuv_bars(matrix, range):
    red, blue = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722)}[matrix]
    black, white, swing = {"limited": (16, 235, 224), "full": (0, 255, 255)}[range]
    luma = BARS @ [red, 1 - red - blue, blue]
    return np.array(
        [
            black + (white - black) * luma,
            128 + swing * (BARS[:, 2] - luma) / (2 - 2 * blue),
            128 + swing * (BARS[:, 0] - luma) / (2 - 2 * red),
        ]
    )


def bars_of(picture, row=0.5):
    """Each channel's value at the centre of each bar."""
    centres = (np.arange(8) + 0.5) / 8
    return np.array(
        [c[int(row * len(c)), (centres * c.shape[1]).astype(int)] for c in picture.channels], float
    )
