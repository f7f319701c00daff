"""What mask steps should give, in plain NumPy and SciPy."""

import numpy as np
from scipy import ndimage

from support.pictures import up


def by_group(mask, group):
    """Whether each group of pixels has any that is set."""
    height, width = mask.shape
    rows, columns = up(height, group[0]), up(width, group[1])
    padded = np.pad(mask, ((0, rows * group[0] - height), (0, columns * group[1] - width)))
    return padded.reshape(rows, group[0], columns, group[1]).any(axis=(1, 3))


def widen(mask, group):
    wide = by_group(mask, group).repeat(group[0], 0).repeat(group[1], 1)
    return wide[: mask.shape[0], : mask.shape[1]]


def luma(picture):
    if picture.info.model == "complex":
        return np.hypot(*picture.channels)
    if picture.info.model != "rgb":
        return picture.channels[0]
    red, green, blue = (channel.astype(float) for channel in picture.channels[:3])
    return 0.299 * red + 0.587 * green + 0.114 * blue


def inside_polygon(x, y, points, even_odd=False):
    """By the angle that the outline turns about each point."""
    turned = np.zeros(np.broadcast(x, y).shape)
    for (x0, y0), (x1, y1) in zip(points, [*points[1:], points[0]], strict=True):
        cross = (x0 - x) * (y1 - y) - (y0 - y) * (x1 - x)
        turned += np.arctan2(cross, (x0 - x) * (x1 - x) + (y0 - y) * (y1 - y))
    turns = np.rint(turned / (2 * np.pi)).astype(int)
    return turns % 2 == 1 if even_odd else turns != 0


def draw(step, width, height):
    y, x = np.mgrid[:height, :width] + 0.5
    if step.get("units") != "px":
        x, y = x / width, y / height
    if step["type"] == "all":
        return np.ones((height, width), bool)
    if step["type"] == "polygon":
        return inside_polygon(x, y, step["points"], step.get("fill_rule") == "evenodd")
    across, down = (x - step.get("x", 0)) / step["width"], (y - step.get("y", 0)) / step["height"]
    if step["type"] == "rect":
        return (across >= 0) & (across < 1) & (down >= 0) & (down < 1)
    return np.hypot(across - 0.5, down - 0.5) < 0.5


def masks_of(frames, steps):
    """One mask a frame, before widening."""
    width, height = frames[0].width, frames[0].height
    masks = np.full((len(frames), height, width), steps is None)
    for step in steps or []:
        kind = step["type"]
        if not step.get("enabled", True):
            continue
        if kind == "invert":
            masks = ~masks
        elif kind in ("grow", "shrink"):
            size = (1, 2 * step["pixels"] + 1, 2 * step["pixels"] + 1)
            extreme = ndimage.maximum_filter if kind == "grow" else ndimage.minimum_filter
            masks = extreme(masks, size, mode="nearest")
        elif kind == "linger":
            starts = (max(at - step["frames"], 0) for at in range(len(frames)))
            masks = np.array([masks[start : at + 1].any(0) for at, start in enumerate(starts)])
        else:
            if kind == "range":
                values = np.array([luma(frame) for frame in frames], float)
                drawn = (values >= step.get("min", -np.inf)) & (values <= step.get("max", np.inf))
            else:
                drawn = draw(step, width, height)
            combined = {"or": masks | drawn, "and": masks & drawn, "subtract": masks & ~drawn}
            masks = combined[step.get("combine", "or")]
    return masks
