"""Writes each fuzzer's first inputs into FOLDER/NAME/."""

import io
import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PIXELS = np.random.default_rng(1).integers(0, 256, (16, 16, 3), np.uint8)


def y4m():
    sizes = {"420jpeg": 24, "422": 32, "mono": 16, "mono12": 32}
    for chroma, size in sizes.items():
        header = f"YUV4MPEG2 W4 H4 F30:1 Ip A1:1 C{chroma} XCOLORRANGE=FULL\n".encode()
        yield header + (b"FRAME\n" + bytes(size)) * 2


def npy():
    for dtype in ("u1", "u2", "f4", "f8", "c8", "c16"):
        for shape in ((2, 5), (2, 5, 3), (2, 3, 2, 5)):
            np.save(file := io.BytesIO(), np.ones(shape, dtype))
            yield file.getvalue()


def mjpeg():
    for sampling in (0x221111, 0x211111, 0x111111):
        frame = cv2.imencode(".jpg", PIXELS, [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling])[1]
        yield frame.tobytes() + b"\r\n--frame\r\n" + frame.tobytes()
    yield cv2.imencode(".jpg", PIXELS[..., 0])[1].tobytes()


def variants(family, selector):
    """One of each kind in the schema, with its numbers at their least."""
    for kind in family["items"]["oneOf"]:
        numbers = {k: v["minimum"] for k, v in kind["properties"].items() if "minimum" in v}
        yield {selector: kind["title"], **numbers}


def config():
    for path in sorted((ROOT / "config/examples").glob("*.json")):
        yield path.read_bytes()
    schema = json.loads(subprocess.check_output([sys.argv[2], "--schema"]))
    keys = schema["properties"]["pipelines"]["additionalProperties"]["properties"]
    pipelines = [{"mask": [step]} for step in variants(keys["mask"], "type")]
    pipelines += [{"ops": [op]} for op in variants(keys["ops"], "op")]
    for pipeline in pipelines:
        document = {
            "cameras": {"c": {"device": "v", "controls": {"gain": 1}}},
            "pipelines": {"p": {"camera": "c", **pipeline}},
            "sockets": {"s": {"read": ["p"], "masks": ["c"], "group": "g"}},
            "folders": ["/srv"],
        }
        yield json.dumps(document).encode()


def request():
    calls = [
        ("config.set", {"path": "/pipelines/p/mask/zone/x", "value": 0.5}),
        ("config.set", {"path": "/pipelines/p/ops/-", "value": {"op": "box"}}),
        ("config.set", {"path": "/cameras/c/privacy/a~1b", "value": {"type": "all"}}),
        ("config.remove", {"path": "/pipelines/p/mask/1"}),
        ("config.patch", {"patch": {"cameras": {"c": {"fps": None}}, "gpu": {"streams": 2}}}),
        ("subscribe", {"events": ["frame", "caf\u00e9"]}),
    ]
    for method, params in calls:
        yield json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()


for maker in (y4m, npy, mjpeg, config, request):
    folder = Path(sys.argv[1]) / maker.__name__
    folder.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(maker()):
        (folder / f"seed-{index}").write_bytes(seed)
