"""Seeded random pipelines."""

from support.pictures import FORMATS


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
