"""What ops and `outside` should give, in plain NumPy and SciPy."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from support import filters
from support.masks import by_group, masks_of, widen
from support.pictures import ALL_FORMATS, channel_shapes, up

RESHAPING = ("convert", "crop", "bin", "resize")


def neutral(picture, level):
    """The colour of a grey level."""
    rest = {"yuv": [128, 128], "rgb": [level, level, 255], "complex": [0]}
    return [level, *rest.get(picture.info.model, [])][: len(picture.channels)]


def levels(picture):
    """Black and white, a value for each channel."""
    is_limited = picture.info.model == "yuv" and not picture.full_range
    low, high = (16, 235) if is_limited else (0, picture.info.full_scale)
    return neutral(picture, low), neutral(picture, high)


def is_light(picture, index):
    """Unlike chroma and alpha."""
    return index == 0 or (index < 3 and picture.info.model != "yuv")


def rounded(picture, channels, format=None):
    """`.exact` keeps the values as they were before rounding."""
    info = ALL_FORMATS[format or picture.format]
    exact = channels
    if info.dtype is not np.float32:
        exact = [np.clip(channel, 0, info.full_scale) for channel in channels]
        channels = [np.rint(channel) for channel in exact]
    channels = [channel.astype(info.dtype) for channel in channels]
    full_range = picture.full_range and info.model == picture.info.model
    format = format or picture.format
    return replace(picture, format=format, channels=channels, exact=exact, full_range=full_range)


def flat(picture, color):
    pairs = zip(picture.channels, color, strict=True)
    return rounded(picture, [np.full(channel.shape, value) for channel, value in pairs])


def point_op(picture, index, op):
    values, info = picture.channels[index].astype(np.float32), picture.info
    black, white = (color[index] for color in levels(picture))
    match op["op"]:
        case "fill":
            color = op.get("color", [])
            color = color if isinstance(color, list) else neutral(picture, color)
            return np.full(values.shape, color[index] if index < len(color) else black)
        case "threshold":
            return np.where(values > np.float32(op["level"]), white, black)
        case _ if not is_light(picture, index):
            return values
        case "linear":
            offset = 0 if info.model == "complex" and index else op.get("offset", 0)
            return values * np.float32(op.get("gain", 1)) + np.float32(offset)
        case "gamma":
            unit = np.maximum(values.astype(float) - black, 0) / (white - black)
            return np.where(unit > 0, black + (white - black) * unit ** (1 / op["gamma"]), values)
        case "lut":
            return np.interp(values, np.linspace(0, info.full_scale, len(op["table"])), op["table"])


def window_op(picture, index, op, mask):
    values, radius = picture.channels[index].astype(float), op.get("radius", 1)
    black, white = (color[index] for color in levels(picture))
    steps, size = filters.steps(picture, index), filters.window(picture, index, radius)
    match op["op"]:
        case "box" | "gaussian" if op.get("within_mask"):
            inside = by_group(mask, steps) * 1.0
            sums, weights = (
                filters.smooth(v, picture, index, op) for v in (values * inside, inside)
            )
            return np.where(weights > 0, sums / np.maximum(weights, 1e-300), black)
        case "box" | "gaussian":
            return filters.smooth(values, picture, index, op)
        case "median":
            return ndimage.median_filter(values, size[1], mode="nearest")
        case "pixelate":
            side = [op.get("size", 16) // step for step in steps]
            return filters.repeat(
                filters.block_means(values, side, values.shape), side, values.shape
            )
        case "erode" | "dilate" if not is_light(picture, index):
            return values
        case "erode":
            return ndimage.minimum_filter(values, size, mode="nearest")
        case "dilate":
            return ndimage.maximum_filter(values, size, mode="nearest")
        case _ if not is_light(picture, index):
            return np.full(values.shape, black)
        case "sobel":
            return filters.sobel(values)
        case "adaptive_threshold":
            mean = filters.smooth(values, picture, index, op)
            return np.where(values > mean - op.get("offset", 0), white, black)


def resampling_op(picture, index, op):
    values, (down, across) = picture.channels[index].astype(float), filters.steps(picture, index)
    if op["op"] == "resize":
        return filters.resize(values, picture, index, op, levels(picture)[0][index])
    if op["op"] == "crop":
        top, left, height, width = filters.crop_box(picture, op)
        return values[top // down :, left // across :][: up(height, down), : up(width, across)]
    factor = op.get("factor", 2)
    shapes = channel_shapes(picture.format, picture.width // factor, picture.height // factor)
    return filters.block_means(values, (factor, factor), shapes[index])


def apply_op(picture, op, mask=None):
    """Any op that has no memory."""
    kind, indices = op["op"], range(len(picture.channels))
    if kind in ("stats", "blobs"):
        return picture
    if kind == "convert":
        return rounded(picture, filters.convert(picture, op["format"]), op["format"])
    if kind == "fold":
        pieces = [(c * mask.astype(float)).reshape(-1, op["size"]) for c in picture.channels]
        format = "c64" if picture.format == "c64" else "f32"
        return rounded(picture, [p.sum(axis=0, keepdims=True) for p in pieces], format)
    if kind in RESHAPING:
        return rounded(picture, [resampling_op(picture, index, op) for index in indices])
    if kind in ("fill", "threshold", "linear", "gamma", "lut"):
        return rounded(picture, [point_op(picture, index, op) for index in indices])
    return rounded(picture, [window_op(picture, index, op, mask) for index in indices])


def carry_mask(mask, picture, op):
    """A pixel is in it when any pixel that it covers is. `picture` is the op's input."""
    match op["op"]:
        case "fold":
            return mask.reshape(-1, op["size"]).any(axis=0, keepdims=True)
        case "crop":
            top, left, height, width = filters.crop_box(picture, op)
            return mask[top : top + height, left : left + width]
        case "bin":
            factor = op.get("factor", 2)
            blocks = by_group(mask, (factor, factor))
            return blocks[: picture.height // factor, : picture.width // factor]
        case "resize":
            covers = []
            for start, length, old, new in zip(
                *filters.placement(picture, op),
                mask.shape,
                (op["height"], op["width"]),
                strict=True,
            ):
                outputs, inputs = np.arange(new)[:, None] - start, np.arange(old)
                reaches = (outputs + 1) * old > inputs * length
                covers.append(reaches & (outputs * old < (inputs + 1) * length))
            return covers[0] * 1.0 @ mask @ covers[1].T > 0
    return mask


def select(mask, inside, outside):
    def choose(first, second):
        groups = [filters.steps(inside, index) for index in range(len(first))]
        return [
            np.where(by_group(mask, g), a, b) for g, a, b in zip(groups, first, second, strict=True)
        ]

    exact = choose(inside.exact or inside.channels, outside.exact or outside.channels)
    return replace(inside, channels=choose(inside.channels, outside.channels), exact=exact)


def time_average(pictures, count):
    recent = (pictures[max(at - count + 1, 0) : at + 1] for at in range(len(pictures)))
    stacks = (zip(*(picture.channels for picture in last), strict=True) for last in recent)
    return [rounded(pictures[0], [np.mean(c, axis=0, dtype=float) for c in s]) for s in stacks]


def run_pipeline(frames, pipeline, masks=None):
    """The pictures and the masks that the pipeline should publish."""
    masks = masks_of(frames, pipeline.get("mask")) if masks is None else masks
    masks = [widen(mask, frames[0].info.group) for mask in masks]
    results, kept, outside = frames, frames, pipeline.get("outside", "clear")
    for op in pipeline.get("ops", []):
        if not op.get("enabled", True):
            continue
        before = results[0]
        if op["op"] == "time_average":
            results = time_average(results, op["frames"])
        else:
            results = [apply_op(p, op, mask) for p, mask in zip(results, masks, strict=True)]
        masks = [widen(carry_mask(mask, before, op), results[0].info.group) for mask in masks]
        if op["op"] in RESHAPING and outside == "keep":
            kept = [apply_op(picture, op) for picture in kept]
    black = flat(results[0], levels(results[0])[0])
    pictures = [black]
    for result, camera, mask in zip(results, kept, masks, strict=True):
        shown = {"clear": black, "keep": camera, "hold": pictures[-1]}[outside]
        pictures.append(select(mask, result, shown))
    return pictures[1:], np.array(masks)


def assert_close(picture, expected, slack=0.0):
    """Integers must be nearest to the exact value, but for a near tie, or `slack` levels more."""
    assert picture.format == expected.format
    for got, exact in zip(picture.channels, expected.exact, strict=True):
        assert got.shape == exact.shape
        if picture.info.dtype is np.float32:
            np.testing.assert_allclose(got, exact, rtol=2e-5, atol=2e-5 + slack)
        else:
            limit = 0.5 + slack + 1e-6 * picture.info.full_scale
            assert np.abs(got.astype(float) - exact).max() <= limit
