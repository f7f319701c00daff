"""Seeded random pipelines."""

from support.pictures import ALL_FORMATS, FORMATS
from support.reference import run_pipeline


def random_shape(rng):
    kind = str(rng.choice(["rect", "ellipse", "polygon"]))
    if kind == "polygon":
        points = rng.uniform(-0.2, 1.2, (rng.integers(3, 9), 2)).tolist()
        rule = str(rng.choice(["nonzero", "evenodd"]))
        return {"type": kind, "points": points, "fill_rule": rule}
    x, y = rng.uniform(-0.2, 0.8, 2)
    width, height = rng.uniform(0.05, 0.9, 2)
    return {"type": kind, "x": x, "y": y, "width": width, "height": height}


def random_step(rng, format):
    info = FORMATS[format]
    choice = rng.integers(10)
    combine = {"combine": str(rng.choice(["or", "or", "and", "subtract"]))}
    if choice < 4:
        return random_shape(rng) | combine
    if choice < 6 and info.model in ("gray", "yuv"):  # whose luma may round either way
        low = rng.uniform(0, 0.8) * info.full_scale
        high = low + rng.uniform(0.01, 0.2) * info.full_scale
        return {"type": "range", "min": low, "max": high} | combine
    others = [
        {"type": "all"} | combine,
        {"type": "invert", "enabled": bool(rng.integers(4))},
        {"type": "grow", "pixels": int(rng.integers(4))},
        {"type": "shrink", "pixels": int(rng.integers(3))},
        {"type": "linger", "frames": int(rng.integers(5))},
    ]
    return others[rng.integers(len(others))]


def random_op(rng, format):
    scale = FORMATS[format].full_scale
    choice = rng.integers(8)
    if choice == 0:
        is_gray = FORMATS[format].model not in ("rgb", "yuv") or rng.integers(2)
        color = rng.uniform(0, scale, 3).tolist()
        return {"op": "fill", "color": color[0] if is_gray else color}
    if choice == 1 and format != "c64":
        return {"op": "threshold", "level": rng.uniform(0, scale), "enabled": bool(rng.integers(4))}
    return {"op": "linear", "gain": rng.uniform(-1, 3), "offset": rng.uniform(-0.5, 0.5) * scale}


def random_pipeline(rng, format):
    return {
        "mask": [random_shape(rng)] + [random_step(rng, format) for _ in range(rng.integers(4))],
        "ops": [random_op(rng, format) for _ in range(rng.integers(4))],
        "outside": str(rng.choice(["clear", "keep", "hold"])),
        "slots": int(rng.integers(2, 6)),
    }


def ops_for(rng, format, width, height):
    """One of each staged op that fits such frames, with random parameters."""
    info = ALL_FORMATS[format]

    def number(low, high):
        return int(rng.integers(low, high + 1))

    x, y = number(0, width - 1), number(0, height - 1)
    size = {"width": number(2, width + 3), "height": number(2, height + 3)}
    ops = [
        {"op": "time_average", "frames": number(1, 4)},
        {"op": "crop", "units": "px", "x": x, "y": y} | size,
        {"op": "convert", "format": str(rng.choice(list(FORMATS)))},
        {"op": "stats", "bins": 8},
        {"op": "blobs", "contours": True},
    ]
    if info.model != "complex":
        table = rng.uniform(0, info.full_scale, number(2, 9)).tolist()
        ops += [{"op": "gamma", "gamma": rng.uniform(0.3, 3)}, {"op": "lut", "table": table}]
    if info.model != "bayer":
        ops += [
            {"op": "box", "radius": number(1, 4)},
            {"op": "box", "radius": number(5, 127)},
            {"op": "box", "radius": number(1, 12), "within_mask": True},
            {"op": "gaussian", "sigma": rng.uniform(0.3, 6)},
            {"op": "gaussian", "sigma": rng.uniform(0.3, 3), "within_mask": True},
            {"op": "pixelate", "size": 2 * number(1, 12)},
            {"op": "bin", "factor": number(1, min(width, height, 5))},
            {"op": "resize", "width": number(1, 2 * width), "height": number(1, 2 * height)},
            {"op": "resize", "width": number(1, 300), "height": number(1, 90), "fit": "contain"},
        ]
    if info.model not in ("bayer", "complex"):
        offset = rng.uniform(-0.1, 0.1) * info.full_scale
        ops += [
            *({"op": "median", "radius": radius} for radius in (1, 2, number(3, 4))),
            {"op": "sobel"},
            {"op": "erode", "radius": number(1, 8)},
            {"op": "dilate", "radius": number(1, 40)},
            {"op": "adaptive_threshold", "radius": number(1, 20), "offset": offset},
        ]
    if info.model in ("gray", "complex"):
        divisors = [n for n in range(1, min(width * height, 16384) + 1) if width * height % n == 0]
        ops.append({"op": "fold", "size": int(rng.choice(divisors))})
    return ops


def random_chain(rng, picture, length):
    """Ops that each fit what the one before gives."""
    ops = []
    while len(ops) < length:
        fitting = ops_for(rng, picture.format, picture.width, picture.height)
        op = fitting[rng.integers(len(fitting))] | {"name": f"op{len(ops)}"}
        if op["op"] not in ("time_average", "fold") or rng.integers(2):
            ops.append(op)
            picture = run_pipeline([picture], {"ops": [op]})[0][0]
    return ops
