"""The manual's reference page and pictures are what the daemon gives. `make docs` rewrites them.

Its links lead somewhere, and each of its examples has a test.
"""

import ast
import json
import os
import re
import subprocess

import cv2
import numpy as np
import pytest

from support.daemon import BUILD, ROOT
from support.manual import PAGES, blocks, example, page_text
from support.pictures import Picture

DOCS = ROOT / "docs"
UPDATES = "UPDATE_DOCS" in os.environ


def describe_values(schema):
    if "enum" in schema or "examples" in schema:
        return ", ".join(f"`{word}`" for word in schema.get("enum") or schema["examples"])
    if "minimum" in schema:
        kind = "whole number" if schema["type"] == "integer" else "number"
        is_bounded = schema["maximum"] < 1e30
        return f"{kind}, {schema['minimum']:,} to {schema['maximum']:,}" if is_bounded else kind
    if "maxItems" in schema:
        return f"list of {schema['minItems']} to {schema['maxItems']:,}"
    if "maxProperties" in schema:
        return f"up to {schema['maxProperties']:,}, by name"
    if "pattern" in schema:
        return "name"
    return {"boolean": "true or false", "string": "path"}.get(schema.get("type"), "number or list")


def table(schema, keys):
    rows = ["| Key | Values | Default | Meaning |", "|---|---|---|---|"]
    for key in keys:
        entry, prefix = schema["properties"][key], f"{key}."
        members = {prefix + k: v for k, v in entry.get("properties", {}).items()} or {key: entry}
        for name, member in members.items():
            meaning, _, unset = member["description"].removesuffix(".").partition(". Default: ")
            default = f"`{json.dumps(member['default'])}`" if "default" in member else unset
            default = "required" if key in schema["required"] else default.replace('"', "")
            rows.append(f"| `{name}` | {describe_values(member)} | {default} | {meaning} |")
    return ["\n".join(rows)] if keys else []


def family(schema, has_kinds=True):
    """The keys that kinds share come once, and then each kind's own."""
    parts = [f"## {schema['title']}"]
    if "oneOf" not in schema:
        return parts + table(schema, list(schema["properties"]))
    kinds = schema["oneOf"]
    shared = [k for k, v in kinds[0]["properties"].items() if "const" not in v]
    shared = [k for k in shared if k == "combine" or all(k in o["properties"] for o in kinds)]
    if not has_kinds:
        names = ", ".join(f"`{kind['title']}`" for kind in kinds)
        return [*parts, f"A mask step of type {names}, with these keys:", *table(kinds[0], shared)]
    parts += table(kinds[0], shared)
    for kind in kinds:
        own = [k for k, v in kind["properties"].items() if k not in shared and "const" not in v]
        picture = f"pictures/{schema['title'].split()[0].lower()}-{kind['title']}.png"
        parts += [f"### `{kind['title']}`", kind["description"], *table(kind, own)]
        parts += [f"![{kind['title']}]({picture})"] if schema["title"] == "Op" else []
    return parts


def reference_page():
    top = json.loads(subprocess.check_output([BUILD / "frisketd", "--schema"]))
    camera, pipeline = (
        top["properties"][k]["additionalProperties"] for k in ("cameras", "pipelines")
    )
    parts = [
        "# Config reference",
        "`make docs` writes this page from the daemon's parameter tables, as `frisketd --schema`\n"
        "does the JSON Schema. [config.md](config.md) has the rules.",
        *family(top),
        *family(camera),
        *family(camera["oneOf"][0]["properties"]["privacy"]["additionalProperties"], False),
        *family(pipeline),
        *family(pipeline["properties"]["mask"]["items"]),
        *family(pipeline["properties"]["ops"]["items"]),
        *family(top["properties"]["sockets"]["additionalProperties"]),
    ]
    return "\n\n".join(parts) + "\n"


def test_the_reference_is_current():
    if UPDATES:
        (DOCS / "reference.md").write_text(reference_page())
    assert (DOCS / "reference.md").read_text() == reference_page(), "run make docs"


def scene(number):
    """A still background, and a ball that rolls in after the first frames."""
    y, x = np.mgrid[:144, :256]
    rgb = np.dstack([70 + x // 3, 120 + y // 3, 200 - x // 3 - y // 3]).astype(np.uint8)
    rgb[(x // 16 + y // 16) % 2 == 0] += 20
    rgb[20:70, 170:236] = (250, 240, 190)
    rgb[42:47, 170:236] = rgb[20:70, 201:205] = (90, 50, 40)
    rgb[np.hypot(x - 8 * (number - 25), y - 100) < 20] = (200, 20, 20)
    return Picture("rgb24", list(rgb.transpose(2, 0, 1)))


BOX = {"x": 0.15, "y": 0.15, "width": 0.5, "height": 0.6}
STAR = [[0.5, 0.05], [0.68, 0.93], [0.22, 0.38], [0.78, 0.38], [0.32, 0.93]]
POLYGON = {"type": "polygon", "points": STAR}
MASKS = {
    "all": [{"type": "all"}],
    "rect": [{"type": "rect", **BOX}],
    "ellipse": [{"type": "ellipse", **BOX}],
    "polygon": [POLYGON],
    "image": [{"type": "image", "file": "stripes.png"}],
    "range": [{"type": "range", "min": 200}],
    "motion": [{"type": "motion"}],
    "invert": [POLYGON, {"type": "invert"}],
    "grow": [POLYGON, {"type": "grow", "pixels": 8}],
    "shrink": [POLYGON, {"type": "shrink", "pixels": 5}],
    "linger": [{"type": "range", "max": 75, "min": 70}, {"type": "linger", "frames": 8}],
    "subtract": [{"type": "ellipse", **BOX}, POLYGON | {"combine": "subtract"}],
    "client": [{"type": "image", "file": "boxes.png"}],  # what a detector might send
}
OPS = {
    "linear": [{"op": "linear", "gain": 2, "offset": -150}],
    "threshold": [{"op": "threshold", "level": 128}],
    "fill": [{"op": "fill", "color": [255, 160, 0]}],
    "gamma": [{"op": "gamma", "gamma": 2.2}],
    "lut": [{"op": "lut", "table": [255 - value for value in range(256)]}],
    "flatfield": [{"op": "flatfield", "flat": "flat.npy"}],
    "time_average": [{"op": "time_average", "frames": 6}],
    "convert": [{"op": "convert", "format": "gray8"}],
    "box": [{"op": "box", "radius": 5}],
    "gaussian": [{"op": "gaussian", "sigma": 3}],
    "median": [{"op": "median", "radius": 6}],
    "sobel": [{"op": "sobel"}],
    "erode": [{"op": "erode", "radius": 4}],
    "dilate": [{"op": "dilate", "radius": 4}],
    "pixelate": [{"op": "pixelate", "size": 12}],
    "adaptive_threshold": [{"op": "adaptive_threshold", "radius": 6, "offset": 4}],
    "crop": [{"op": "crop", "x": 0.3, "y": 0.1, "width": 0.65, "height": 0.8}],
    "bin": [{"op": "bin", "factor": 2}],
    "resize": [{"op": "resize", "width": 320, "height": 120}],
    "stats": [{"op": "stats"}],
    "blobs": [
        {"op": "convert", "format": "gray8"},
        {"op": "threshold", "level": 200},
        {"op": "blobs"},
    ],
    "fold": [
        {"op": "convert", "format": "f32"},
        {"op": "fold", "size": 256},
        {"op": "linear", "gain": 1 / 90},
        {"op": "convert", "format": "gray8"},
    ],
}
PRIVACY = {
    "black": {"type": "rect", "x": 0.64, "y": 0.1, "width": 0.3, "height": 0.42},
    "blocks": {
        "type": "rect",
        "x": 0.3,
        "y": 0.5,
        "width": 0.25,
        "height": 0.4,
        "style": "pixelate",
    },
}


def check_picture(name, picture):
    path = DOCS / "pictures" / f"{name}.png"
    bgr = np.dstack((picture.channels * 3)[2::-1])
    bgr = bgr.repeat(24 if len(bgr) == 1 else 1, axis=0)  # a folded frame is one row
    if UPDATES:
        path.parent.mkdir(exist_ok=True)
        cv2.imwrite(path, bgr, [cv2.IMWRITE_PNG_COMPRESSION, 9])
    assert np.array_equal(cv2.imread(path), bgr), f"{name}: run make docs"


def test_the_pictures_are_current(batch, tmp_path):
    cv2.imwrite(tmp_path / "stripes.png", np.array([[255, 0] * 4, [0] * 8, [0, 255] * 4], np.uint8))
    boxes = np.zeros((18, 32), np.uint8)
    boxes[9:16, 11:17] = boxes[2:9, 21:30] = 255
    cv2.imwrite(tmp_path / "boxes.png", boxes)
    frames = [scene(number) for number in range(40)]
    spot = [{"type": "ellipse", "x": 0.25, "y": 0.08, "width": 0.72, "height": 0.86}]
    pipelines = {f"mask-{name}": {"mask": steps} for name, steps in MASKS.items()}
    for name, output in batch(frames, pipelines).items():
        check_picture(name, output.pictures[-1])
    np.save(
        tmp_path / "flat.npy",
        np.tile(np.linspace(60, 250, 256, dtype=np.uint8)[:, None], (144, 1, 3)),
    )
    pipelines = {
        f"op-{name}": {"mask": spot, "ops": ops, "outside": "clear" if name == "fold" else "keep"}
        for name, ops in OPS.items()
    }
    for name, output in batch(frames, pipelines).items():
        check_picture(name, output.pictures[-1])
    check_picture("privacy", batch(frames[-1:], {"out": {}}, privacy=PRIVACY)["out"].pictures[0])


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-").lower() for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page_text(page)):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"


# A page, words that its blocks have, and why no test takes them from the page.
NOT_RUN = [
    (
        "README.md",
        "make test",
        "it installs packages and runs these tests; test_ctl.py has the demo",
    ),
    ("architecture.md", "──▶", "a diagram"),
    ("motion.md", "frisket-bench", "a benchmark, on footage that is not in the checkout"),
    ("performance.md", "bench", "the benchmark takes many minutes, and a GPU"),
    ("python.md", "pip wheel", "test_python_install.py already builds in these three slow ways"),
]


def claimed_blocks():
    """Those that a test asks for with `example(page, words)`."""
    for path in (ROOT / "tests").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            match node:
                case ast.Call(ast.Name("example"), [ast.Constant(page), ast.Constant(words)]):
                    yield page, example(page, words)


def test_every_example_has_a_test_or_a_reason():
    unclaimed = {(page, block) for page in PAGES for block in blocks(page)} - set(claimed_blocks())
    for page, words, reason in NOT_RUN:
        excused = {(page, block) for block in blocks(page) if words in block}
        assert excused and excused <= unclaimed, f"{page} no longer needs this excuse: {reason}"
        unclaimed -= excused
    assert not unclaimed, "run each with support.manual.example(), or add it to NOT_RUN"
