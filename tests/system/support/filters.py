"""What the staged ops should give, from SciPy, OpenCV and the colour standards' formulas.

Each takes a Picture and the op, and returns unrounded channels."""

import cv2
import numpy as np
from scipy import ndimage

from support.pictures import ALL_FORMATS, channel_shapes, up

LUMA_WEIGHTS = {"bt601": (0.299, 0.587, 0.114), "bt709": (0.2126, 0.7152, 0.0722)}


def steps(picture, index):
    """How many pixels a sample of the channel spans, down and across."""
    return picture.info.group if picture.info.model == "yuv" and index else (1, 1)


def window(picture, index, radius):
    return [2 * up(radius, step) + 1 for step in steps(picture, index)]


def smooth(values, picture, index, op):
    if op["op"] == "gaussian":
        sigmas = [op.get("sigma", 1) / step for step in steps(picture, index)]
        return ndimage.gaussian_filter(values, sigmas, mode="nearest")
    size = window(picture, index, op.get("radius", 1))
    for axis in range(2):  # sums first, which are exact for integers
        values = ndimage.correlate1d(values, np.ones(size[axis]), axis, mode="nearest")
    return values / np.prod(size)


def block_means(values, side, shape):
    starts = [np.arange(0, length, step) for length, step in zip(values.shape, side, strict=True)]

    def sums(array):
        return np.add.reduceat(np.add.reduceat(array, starts[0], 0), starts[1], 1)

    return (sums(values) / sums(np.ones(values.shape)))[: shape[0], : shape[1]]


def repeat(values, side, shape):
    return values.repeat(side[0], 0).repeat(side[1], 1)[: shape[0], : shape[1]]


def resize_weights(length, old, new, count):
    """A row for each of `count` outputs, where `old` inputs span `new` outputs."""
    outputs, inputs = np.arange(count)[:, None], np.arange(length)
    if old < new:
        centres = np.clip((outputs + 0.5) * old / new - 0.5, 0, length - 1)
        return np.maximum(1 - np.abs(centres - inputs), 0)
    overlap = np.minimum((outputs + 1) * old, (inputs + 1) * new)
    overlap = np.maximum(overlap - np.maximum(outputs * old, inputs * new), 0)
    return overlap / overlap.sum(axis=1, keepdims=True)


def placement(picture, op):
    """For each axis: where the resized picture starts, and its length."""
    old, new = np.array([picture.height, picture.width]), np.array([op["height"], op["width"]])
    group, lengths = np.array(picture.info.group), new
    if op.get("fit") == "contain":
        fitted = np.maximum(np.floor(old * (new / old).min() + 0.5), 1).astype(int)
        lengths = np.minimum(up(fitted, group) * group, new)
    return (new - lengths) // 2 // group * group, lengths


def resize(values, picture, index, op, black):
    starts, lengths = placement(picture, op)
    step = np.array(steps(picture, index))
    first, end = starts // step, up(starts + lengths, step)
    down, across = (
        resize_weights(values.shape[axis], old, lengths[axis], end[axis] - first[axis])
        for axis, old in enumerate([picture.height, picture.width])
    )
    result = np.full(up(np.array([op["height"], op["width"]]), step), float(black))
    result[first[0] : end[0], first[1] : end[1]] = down @ values @ across.T
    return result


def demosaic(picture):
    colours = np.tile(np.reshape(list(picture.format[:4]), (2, 2)), picture.channels[0].shape)
    colours = colours[: picture.height, : picture.width]
    square = np.outer([1, 2, 1], [1, 2, 1]) / 4
    cross = np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]]) / 4
    return [
        ndimage.correlate(picture.channels[0] * (colours == name) * 1.0, kernel, mode="mirror")
        for name, kernel in zip("rgb", (square, cross, square), strict=True)
    ]


def to_unit_rgb(picture):
    info, shape = picture.info, picture.channels[0].shape
    if info.model == "bayer":
        return [channel / info.full_scale for channel in demosaic(picture)]
    if info.model == "rgb":
        return [channel / np.float64(info.full_scale) for channel in picture.channels[:3]]
    if info.model != "yuv":
        values = np.hypot(*picture.channels) if info.model == "complex" else picture.channels[0]
        return [values / np.float64(info.full_scale)] * 3
    kr, kg, kb = LUMA_WEIGHTS[picture.matrix]
    black, luma_span, chroma_span = (0, 255, 255) if picture.full_range else (16, 219, 224)
    y = (picture.channels[0] - float(black)) / luma_span
    cb, cr = (repeat((c - 128.0) / chroma_span, info.group, shape) for c in picture.channels[1:])
    red, blue = y + 2 * (1 - kr) * cr, y + 2 * (1 - kb) * cb
    return [red, (y - kr * red - kb * blue) / kg, blue]


def convert(picture, format):
    info = ALL_FORMATS[format]
    shapes = channel_shapes(format, picture.width, picture.height)
    if info.model == picture.info.model == "yuv":
        wide = [repeat(c * 1.0, picture.info.group, shapes[0]) for c in picture.channels[1:]]
        return [picture.channels[0], *(block_means(c, info.group, shapes[1]) for c in wide)]
    if info.model == picture.info.model == "complex":
        return picture.channels
    rgb = to_unit_rgb(picture)
    if info.model == "rgb":
        alpha = picture.channels[3:] or [np.full(shapes[0], 255)]
        return ([channel * info.full_scale for channel in rgb] + alpha)[: len(shapes)]
    kr, kg, kb = LUMA_WEIGHTS[picture.matrix]
    y = kr * rgb[0] + kg * rgb[1] + kb * rgb[2]
    if info.model != "yuv":
        return [y * info.full_scale, np.zeros(shapes[0])][: len(shapes)]
    chroma = [(rgb[2] - y) / (2 * (1 - kb)), (rgb[0] - y) / (2 * (1 - kr))]
    return [16 + 219 * y, *(128 + 224 * block_means(c, info.group, shapes[1]) for c in chroma)]


def sobel(values):
    slopes = [
        cv2.Sobel(values, cv2.CV_64F, dx, 1 - dx, borderType=cv2.BORDER_REPLICATE) for dx in (0, 1)
    ]
    return np.hypot(*slopes)


def crop_box(picture, op):
    """The top, left, height and width."""
    scale = (1, 1) if op.get("units") == "px" else (picture.height, picture.width)
    near = np.array([op.get("y", 0), op.get("x", 0)])
    edges = np.array([near, near + [op["height"], op["width"]]]) * scale
    start, end = np.clip(np.ceil(edges - 0.5), 0, [picture.height, picture.width]).astype(int)
    group = (2, 2) if picture.info.model == "bayer" else picture.info.group
    return *(start - start % group), *(end - start)
