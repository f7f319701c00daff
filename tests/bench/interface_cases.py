"""What interfaces.py times: each source, mask step, op and format, on a scene that moves."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from opencv import Array, cv2

Json = dict[str, Any]

CLIP_FRAMES = 7  # more than a camera's buffers, so that a looping file is read every time
AS_FAST_AS_IT_CAN = {"fps": 1e6}

# Samples a pixel, their type, and full scale. One Bayer order stands for all four.
FORMATS: dict[str, tuple[float, str, int]] = {
    **dict.fromkeys(["gray8", "rggb8"], (1, "u1", 255)),
    **dict.fromkeys(["y10", "rggb10"], (1, "u2", 1023)),
    **dict.fromkeys(["y12", "rggb12"], (1, "u2", 4095)),
    **dict.fromkeys(["gray16", "rggb16"], (1, "u2", 65535)),
    **dict.fromkeys(["yuyv", "uyvy"], (2, "u1", 255)),
    **dict.fromkeys(["nv12", "yuv420"], (1.5, "u1", 255)),
    **dict.fromkeys(["rgb24", "bgr24"], (3, "u1", 255)),
    **dict.fromkeys(["rgba", "bgra"], (4, "u1", 255)),
    "f32": (1, "f4", 1),
    "c64": (2, "f4", 1),
    "rgbf32p": (3, "f4", 1),
}

REGION = {"x": 0.2, "y": 0.3, "width": 0.5, "height": 0.4}
BRIGHT = {"type": "range", "min": 200}
STEPS: dict[str, list[Json]] = {
    "all": [{"type": "all"}],
    "rect": [{"type": "rect", **REGION}],
    "ellipse": [{"type": "ellipse", **REGION}],
    "polygon": [{"type": "polygon", "points": [[0.1, 0.3], [0.9, 0.2], [0.5, 1]]}],
    "range": [BRIGHT],
    "motion": [{"type": "motion"}],
    "client": [{"type": "client", "missing": "all", "wait_ms": 0}],
    "invert": [BRIGHT, {"type": "invert"}],
    "grow": [BRIGHT, {"type": "grow", "pixels": 21}],
    "shrink": [BRIGHT, {"type": "shrink", "pixels": 3}],
    "linger": [BRIGHT, {"type": "linger", "frames": 40}],
}
OPS: dict[str, Json] = {
    "linear": {"gain": 1.3},
    "gamma": {"gamma": 1.8},
    "lut": {"table": [0, 200, 100, 255]},
    "threshold": {"level": 90},
    "fill": {},
    "convert": {"format": "rgbf32p"},
    "time_average": {"frames": 5},
    "box": {"radius": 3},
    "gaussian": {"sigma": 1.5},
    "median": {"radius": 2},
    "sobel": {},
    "erode": {"radius": 2},
    "dilate": {"radius": 11},
    "pixelate": {"size": 12},
    "adaptive_threshold": {"radius": 9},
    "crop": REGION,
    "bin": {"factor": 3},
    "resize": {"width": 500, "height": 300},
    "stats": {"bins": 32},
}


def scene(width: int, height: int, number: int) -> Array:
    """From 0 to 255: a noisy slope, and a bright disc."""
    noise = np.random.default_rng(number).integers(0, 6, (height, width), np.uint8)
    picture: Array = noise + np.linspace(20, 120, width).astype(np.uint8)
    centre = (width * (3 + number) // 12, height // 2)
    cv2.circle(picture, centre, height // 5, (230,), -1)
    return picture


@dataclass
class Case:
    folder: Path
    width: int
    height: int
    format: str = "yuyv"
    pipeline: Json = field(default_factory=dict)
    source: str = "push"
    privacy: Json = field(default_factory=dict)

    def __post_init__(self) -> None:
        samples, self.type, self.scale = FORMATS[self.format]
        self.shape = (int(self.width * samples), self.height)
        self.frames = [self.draw(number) for number in range(CLIP_FRAMES)]
        self.frame_bytes = self.frames[0].nbytes
        self.is_pushed = self.source == "push"
        self.mode = {"width": self.width, "height": self.height, "format": self.format}
        self.clip = self.write_clip(CLIP_FRAMES)
        self.camera: Json = self.mode | {"push": True}
        if self.source == "pattern":
            self.camera = self.mode | {"pattern": "scene"} | AS_FAST_AS_IT_CAN
        elif not self.is_pushed:
            self.camera = self.file_camera(self.clip) | {"loop": True} | AS_FAST_AS_IT_CAN

    def draw(self, number: int) -> Array:
        picture = scene(*self.shape, number)
        return picture if self.type == "u1" else (picture * (self.scale / 255)).astype(self.type)

    def write_clip(self, count: int) -> Path:
        path = self.folder / f"clip.{'raw' if self.source in ('push', 'pattern') else self.source}"
        frames = [self.frames[number % CLIP_FRAMES] for number in range(count)]
        with path.open("wb") as file:
            if self.source == "npy":
                np.save(file, np.stack(frames))
            elif self.source == "png":
                file.write(cv2.imencode(".png", frames[0])[1].tobytes())
            elif self.source == "mjpeg":
                colored = [cv2.applyColorMap(frame, cv2.COLORMAP_PINK) for frame in self.frames]
                jpegs = [cv2.imencode(".jpg", frame)[1].tobytes() for frame in colored]
                file.writelines(jpegs[number % CLIP_FRAMES] for number in range(count))
            elif self.source == "y4m":
                file.write(f"YUV4MPEG2 W{self.width} H{self.height} F30:1 C422\n".encode())
                file.writelines(b"FRAME\n" + frame.tobytes() for frame in frames)
            else:
                file.writelines(frame.tobytes() for frame in frames)
        return path

    def file_camera(self, path: Path) -> Json:
        return {"file": str(path)} | (self.mode if path.suffix == ".raw" else {})

    def batch_camera(self, count: int) -> Json | None:
        if self.source in ("pattern", "png") or self.pipeline.get("mask") == STEPS["client"]:
            return None
        return self.file_camera(self.write_clip(count))

    def config(self, camera: Json) -> Json:
        return {
            "cameras": {"cam": camera | {"privacy": self.privacy}},
            "pipelines": {"out": {"camera": "cam", **self.pipeline}},
        }

    def arrays(self, like: tuple[Array, ...]) -> list[list[Array]]:
        """Each frame, cut into planes like these."""
        ends = np.cumsum([plane.nbytes for plane in like])[:-1]
        return [
            [
                part.view(plane.dtype).reshape(plane.shape)
                for part, plane in zip(np.split(frame.view("u1").ravel(), ends), like, strict=True)
            ]
            for frame in self.frames
        ]


def cases(folder: Path, width: int, height: int) -> dict[str, Callable[[], Case]]:
    case = partial(Case, folder, width, height)
    cv2.imwrite(str(folder / "mask.png"), scene(200, 150, 0))
    np.save(folder / "flat.npy", scene(width, height, 0))
    made: dict[str, Callable[[], Case]] = {}
    for source in ["push", "pattern", "raw", "y4m"]:
        made[f"source-{source}"] = partial(case, source=source)
    for source in ["npy", "png", "mjpeg"]:
        made[f"source-{source}"] = partial(case, "gray8", source=source)
    for style in ["black", "pixelate"]:
        shapes = {"area": {"type": "ellipse", "style": style, **REGION}}
        made[f"privacy-{style}"] = partial(case, privacy=shapes)
    image = [{"type": "image", "file": str(folder / "mask.png")}]
    for name, mask in (STEPS | {"image": image}).items():
        made[f"step-{name}"] = partial(case, pipeline={"mask": mask})
    for name, params in OPS.items():
        made[f"op-{name}"] = partial(case, pipeline={"ops": [{"op": name, **params}]})
    gray_ops: dict[str, list[Json]] = {
        "flatfield": [{"op": "flatfield", "flat": str(folder / "flat.npy")}],
        "fold": [{"op": "fold", "size": width // 2}],
        "blobs": [{"op": "threshold", "level": 200}, {"op": "blobs", "contours": True}],
    }
    for name, ops in gray_ops.items():
        made[f"op-{name}"] = partial(case, "gray8", {"ops": ops})
    for format in FORMATS:
        to = "gray8" if format == "rgb24" else "rgb24"
        made[f"format-{format}"] = partial(case, format, {"ops": [{"op": "convert", "format": to}]})
    return made
