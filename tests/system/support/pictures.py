"""Frames as NumPy arrays, written from the formats' definitions and not from Frisket's tables."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Format:
    dtype: type
    model: str
    full_scale: float
    group: tuple = (1, 1)  # the height and width of the pixels that share chroma


FORMATS = {
    "gray8": Format(np.uint8, "gray", 255),
    "gray16": Format(np.uint16, "gray", 65535),
    "f32": Format(np.float32, "gray", 1),
    "yuyv": Format(np.uint8, "yuv", 255, (1, 2)),
    "uyvy": Format(np.uint8, "yuv", 255, (1, 2)),
    "nv12": Format(np.uint8, "yuv", 255, (2, 2)),
    "yuv420": Format(np.uint8, "yuv", 255, (2, 2)),
    "rgb24": Format(np.uint8, "rgb", 255),
    "bgr24": Format(np.uint8, "rgb", 255),
    "rgba": Format(np.uint8, "rgb", 255),
    "bgra": Format(np.uint8, "rgb", 255),
    "rgbf32p": Format(np.float32, "rgb", 1),
    "y10": Format(np.uint16, "gray", 1023),
    "y12": Format(np.uint16, "gray", 4095),
    "c64": Format(np.float32, "complex", 1),
}
BAYER = {
    f"{order}{bits}": Format(np.uint8 if bits == 8 else np.uint16, "bayer", 2**bits - 1)
    for order in ("rggb", "grbg", "gbrg", "bggr")
    for bits in (8, 10, 12, 16)
}
ALL_FORMATS = FORMATS | BAYER

# The channels of formats that interleave them, in the order of memory.
INTERLEAVED = {
    "rgb24": [0, 1, 2],
    "bgr24": [2, 1, 0],
    "rgba": [0, 1, 2, 3],
    "bgra": [2, 1, 0, 3],
    "c64": [0, 1],
}

# The colour bars: white, yellow, cyan, green, magenta, red, blue and black.
BARS = np.array([[1, 1, 0, 0, 1, 1, 0, 0], [1, 1, 1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 1, 0, 1, 0]]).T


def up(value, divisor):
    return -(-value // divisor)


def channel_shapes(format, width, height):
    info = ALL_FORMATS[format]
    if info.model == "yuv":
        chroma = (up(height, info.group[0]), up(width, info.group[1]))
        return [(height, width), chroma, chroma]
    return [(height, width)] * len(INTERLEAVED.get(format, range(3 if info.model == "rgb" else 1)))


@dataclass
class Picture:
    """One array for each channel: Y; Y, Cb, Cr; R, G, B and perhaps A; or real and imaginary."""

    format: str
    channels: list
    full_range: bool = False  # these two say how to read YUV
    matrix: str = "bt601"
    exact: list | None = None

    @property
    def info(self):
        return ALL_FORMATS[self.format]

    @property
    def height(self):
        return self.channels[0].shape[0]

    @property
    def width(self):
        return self.channels[0].shape[1]

    def planes(self):
        first, *rest = self.channels
        if self.format in ("yuyv", "uyvy"):
            luma = np.pad(first, ((0, 0), (0, self.width % 2)), mode="edge")
            even, odd = luma[:, 0::2], luma[:, 1::2]
            yuyv = self.format == "yuyv"
            parts = [[even, rest[0], odd, rest[1]] if yuyv else [rest[0], even, rest[1], odd]]
        elif self.format == "nv12":
            parts = [[first], rest]
        elif self.format in INTERLEAVED:
            parts = [[self.channels[index] for index in INTERLEAVED[self.format]]]
        else:
            parts = [[channel] for channel in self.channels]
        return [np.stack(part, axis=-1).reshape(len(part[0]), -1) for part in parts]

    def to_bytes(self, stride=0, rng=None):
        """With a stride, rows are padded with noise, as V4L2 lays planes out."""
        data = b""
        for index, plane in enumerate(self.planes()):
            rows = np.ascontiguousarray(plane).view(np.uint8)
            wanted = up(stride, 2) if self.format == "yuv420" and index else stride
            padding = max(wanted - rows.shape[1], 0)
            if padding:
                rows = np.hstack([rows, rng.integers(0, 256, (len(rows), padding), np.uint8)])
            data += rows.tobytes()
        return data

    def __eq__(self, other):
        pairs = zip(self.channels, other.channels, strict=True)
        return self.format == other.format and all(
            np.array_equal(a, b, equal_nan=True) for a, b in pairs
        )


def random_picture(rng, format, width, height):
    info = ALL_FORMATS[format]
    shapes = channel_shapes(format, width, height)
    if info.dtype is np.float32:
        return Picture(format, [rng.uniform(-0.5, 1.5, s).astype(np.float32) for s in shapes])
    return Picture(format, [rng.integers(0, info.full_scale + 1, s, info.dtype) for s in shapes])


def frame_bytes(format, width, height):
    shapes = channel_shapes(format, width, height)
    return len(Picture(format, [np.zeros(s, ALL_FORMATS[format].dtype) for s in shapes]).to_bytes())


def from_bytes(data, format, width, height):
    samples = np.frombuffer(data, ALL_FORMATS[format].dtype)
    shapes = channel_shapes(format, width, height)
    if format in ("yuyv", "uyvy"):
        rows = samples.reshape(height, -1)
        luma, chroma = (0, 1) if format == "yuyv" else (1, 0)
        channels = [rows[:, luma::2][:, :width], rows[:, chroma::4], rows[:, chroma + 2 :: 4]]
    elif format == "nv12":
        first, rest = np.split(samples, [width * height])
        channels = [first, rest[0::2], rest[1::2]]
    elif format in INTERLEAVED:
        channels = list(samples.reshape(-1, len(shapes)).T[INTERLEAVED[format]])
    else:
        channels = np.split(samples, np.cumsum([h * w for h, w in shapes])[:-1])
    return Picture(format, [c.reshape(s) for c, s in zip(channels, shapes, strict=True)])


def split_frames(data, format, width, height):
    size = frame_bytes(format, width, height)
    assert len(data) % size == 0
    starts = range(0, len(data), size)
    return [from_bytes(data[at : at + size], format, width, height) for at in starts]


def gray(array):
    formats = {np.uint8: "gray8", np.uint16: "gray16", np.float32: "f32"}
    return Picture(formats[array.dtype.type], [array])
