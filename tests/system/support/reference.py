"""What masks, ops and `outside` should give, in plain NumPy and SciPy."""

import numpy as np
from scipy import ndimage

from support.pictures import Picture, up


def neutral(picture, level):
    """The colour of a grey level."""
    rest = {"yuv": [128, 128], "rgb": [level, level, 255], "complex": [0]}
    return [level, *rest.get(picture.info.model, [])][: len(picture.channels)]


def levels(picture, full_range=False):
    """Black and white, a value for each channel."""
    is_limited = picture.info.model == "yuv" and not full_range
    low, high = (16, 235) if is_limited else (0, picture.info.full_scale)
    return neutral(picture, low), neutral(picture, high)


def is_light(picture, index):
    """Unlike chroma and alpha."""
    return index == 0 or (index < 3 and picture.info.model != "yuv")


def quantise(values, info):
    if info.dtype is np.float32:
        return values.astype(np.float32)
    return np.clip(np.rint(values), 0, info.full_scale).astype(info.dtype)


def flat(picture, color):
    pairs = zip(picture.channels, color, strict=True)
    channels = [quantise(np.full(c.shape, value), picture.info) for c, value in pairs]
    return Picture(picture.format, channels)


def apply_op(picture, op, full_range=False):
    info = picture.info
    black, white = levels(picture, full_range)
    if op["op"] == "fill":
        color = op.get("color", black)
        if not isinstance(color, list):
            color = neutral(picture, color)
        return flat(picture, color + black[len(color) :])
    channels = []
    for index, channel in enumerate(picture.channels):
        values = channel.astype(np.float32)
        if op["op"] == "threshold":
            values = np.where(values > np.float32(op["level"]), white[index], black[index])
        elif is_light(picture, index):
            offset = 0 if info.model == "complex" and index else op.get("offset", 0)
            values = values * np.float32(op.get("gain", 1)) + np.float32(offset)
        channels.append(quantise(values, info))
    return Picture(picture.format, channels)


def by_group(mask, group):
    """Whether each group of pixels has any that is set."""
    height, width = mask.shape
    rows, columns = up(height, group[0]), up(width, group[1])
    padded = np.pad(mask, ((0, rows * group[0] - height), (0, columns * group[1] - width)))
    return padded.reshape(rows, group[0], columns, group[1]).any(axis=(1, 3))


def widen(mask, group):
    wide = by_group(mask, group).repeat(group[0], 0).repeat(group[1], 1)
    return wide[: mask.shape[0], : mask.shape[1]]


def select(mask, inside, outside):
    channels = []
    for index, (a, b) in enumerate(zip(inside.channels, outside.channels, strict=True)):
        is_chroma = inside.info.model == "yuv" and index > 0
        channels.append(np.where(by_group(mask, inside.info.group) if is_chroma else mask, a, b))
    return Picture(inside.format, channels)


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


def run_pipeline(frames, pipeline, full_range=False, masks=None):
    """The pictures and the masks that the pipeline should publish."""
    info = frames[0].info
    masks = masks_of(frames, pipeline.get("mask")) if masks is None else masks
    masks = np.array([widen(mask, info.group) for mask in masks])
    black = flat(frames[0], levels(frames[0], full_range)[0])
    pictures = [black]
    for frame, mask in zip(frames, masks, strict=True):
        result = frame
        for op in pipeline.get("ops", []):
            result = apply_op(result, op, full_range) if op.get("enabled", True) else result
        outside = {"clear": black, "keep": frame, "hold": pictures[-1]}
        pictures.append(select(mask, result, outside[pipeline.get("outside", "clear")]))
    return pictures[1:], masks
