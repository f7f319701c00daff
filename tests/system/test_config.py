"""The config file, `--check` and `--schema`."""

import json
import re
import subprocess

import numpy as np
import pytest

from support.daemon import BUILD, ROOT, push_camera, run_daemon, simple_config
from support.generate import random_pipeline
from support.manual import PAGES, blocks

PATTERN = {"pattern": "bars"}

# A JSON Schema can find these too.
BAD_SHAPES = [
    ({"camras": {}}, '/camras: unknown key "camras" (did you mean "cameras"?)'),
    ([], "must be an object, not a list"),
    (simple_config({"width": 4}), "/cameras/cam: needs exactly one of these keys: device, file"),
    (simple_config(PATTERN | {"file": "a"}), "exactly one"),
    (simple_config(PATTERN | {"width": 16385}), "width: must be a whole number from 1 to 16384"),
    (simple_config(PATTERN | {"width": 1.5}), "whole number"),
    (simple_config(PATTERN | {"fps": "30"}), "/cameras/cam/fps: must be a number"),
    (simple_config(PATTERN | {"format": "yuvy"}), "allowed: gray8, "),
    (simple_config(PATTERN | {"loop": True}), '/cameras/cam/loop: unknown key "loop"'),
    (simple_config(outside="clean"), '(did you mean "clear"?); allowed: clear, keep, hold'),
    (simple_config(mask=[]), "leave the key out for every pixel"),
    (simple_config(mask=[{}]), '/pipelines/out/mask/0: needs "type", one of: all, rect'),
    (simple_config(ops=[{"op": "threshold"}]), '/pipelines/out/ops/0: needs "level"'),
    (simple_config(ops=[{"op": "linear"}] * 17), "0 to 16 entries"),
    ({"cameras": {"../x": PATTERN}}, "/cameras/..~1x: a name is"),
    (simple_config(ops=[{"op": "blur"}]), 'unknown op "blur"; allowed: linear, '),
    (simple_config(ops=[{"op": "meidan"}]), '(did you mean "median"?)'),
    ({"sockets": {"a": {"read": "out"}}}, "/sockets/a/read: must be a list of names"),
    ({"folders": ["/srv", 1]}, "/folders/1: must be a string"),
    ({"gpu": {"streams": 0}}, "/gpu/streams: must be a whole number from 1 to 16"),
]
BAD_MEANINGS = [
    (simple_config() | {"sockets": {"a": {"read": ["uot"]}}}, '/a/read: unknown pipeline "uot"'),
    ({"sockets": {"control.sock": {}}}, "taken by the control socket"),
    ({"pipelines": {"out": {"camera": "door"}}}, '/pipelines/out/camera: unknown camera "door"'),
    (simple_config({"push": True}), "needs width, height and format"),
    (simple_config(ops=[{"op": "fill", "color": 300}]), "0/color: 300 is outside"),
    (simple_config(ops=[{"op": "fill", "color": [1, 2]}]), "one for each of its 3 channels"),
    (simple_config(mask=[{"type": "all", "name": "a"}] * 2), "1/name: element 0 of this list"),
    (simple_config(PATTERN) | {"memory_limit_mb": 10}, "/memory_limit_mb: the config needs "),
    (b'{\n "gpu": {},\n}', "line 2, column 11: JSON allows no comma after"),
    (b"{\n // note\n}", "line 2, column 2: JSON has no comments"),
    (b'{"gpu": {} "cameras": {}}', "line 1, column 1"),
    (b'{"gpu": {}, "gpu": {}}', "/gpu: this key appears twice"),
    (b'{"gpu": {"streams": 1e999}}', "/gpu/streams: this number is too large"),
    (b'{"cameras": {"a": {"file": "a\\u0000b"}}}', "four hexadecimal digits"),
    (b"{} {}", "more text after"),
    ("{}".encode("utf-16"), "not UTF-8"),
    ("{“gpu”: {}}".encode(), "plain double quotes"),
    (b"", "the file is empty"),
    (b"[" * 100000, "nest more than 32"),
]


@pytest.fixture(scope="module")
def schema():
    jsonschema = pytest.importorskip("jsonschema")
    document = json.loads(subprocess.check_output([BUILD / "frisketd", "--schema"]))
    jsonschema.Draft202012Validator.check_schema(document)
    return jsonschema.Draft202012Validator(document)


@pytest.mark.parametrize("config, message", BAD_SHAPES + BAD_MEANINGS, ids=lambda x: repr(x)[:30])
def test_a_bad_config_exits_2_and_names_the_place(tmp_path, config, message):
    for mode in (["--check"], ["--runtime-dir", tmp_path]):
        done = run_daemon(tmp_path, config, *mode)
        assert done.returncode == 2
        assert f"{tmp_path}/frisket.json: " in done.stderr and message in done.stderr


def test_the_schema_agrees_with_the_validator(schema, tmp_path):
    assert not any(schema.is_valid(config) for config, _ in BAD_SHAPES)
    rng = np.random.default_rng(1)
    config = simple_config(push_camera("YUYV422"))
    for index in range(30):
        config["pipelines"][f"p{index}"] = {"camera": "cam"} | random_pipeline(rng, "yuyv")
    schema.validate(config)
    assert run_daemon(tmp_path, config, "--check").returncode == 0


def manual_configs():
    for page in PAGES:
        for block in blocks(page):
            if block.startswith('{\n  "cameras"'):
                yield pytest.param(block.encode(), id=page)
    for path in sorted((ROOT / "config/examples").glob("*.json")):
        yield pytest.param(path.read_bytes(), id=path.name)


@pytest.mark.parametrize("text", list(manual_configs()))
def test_the_examples_are_valid(schema, tmp_path, text):
    schema.validate(json.loads(text))
    done = run_daemon(tmp_path, text, "--check")
    assert done.returncode == 0, done.stderr


def test_a_file_saved_on_windows_is_the_same_config(tmp_path):
    text = json.dumps(simple_config(), indent="\t")
    clean = run_daemon(tmp_path, text.encode(), "--check")
    saved = run_daemon(tmp_path, text.replace("\n", "\r\n").encode("utf-8-sig"), "--check")
    assert (saved.returncode, saved.stdout) == (0, clean.stdout)


@pytest.mark.parametrize(
    "alias, name", [("Mono16", "gray16"), ("I420", "yuv420"), ("YUY2", "yuyv")]
)
def test_formats_go_by_other_names_too(tmp_path, alias, name):
    assert (
        f"64x32 {name};"
        in run_daemon(tmp_path, simple_config(push_camera(alias)), "--check").stdout
    )


def test_check_states_the_memory(tmp_path):
    done = run_daemon(tmp_path, simple_config(PATTERN | {"buffers": 4}, slots=5), "--check")
    stated = int(re.search(r"\((\d+) bytes\)", done.stdout)[1])
    assert stated == pytest.approx(9 * 1920 * 1080 * 2 + 7 * 1920 * 1080 / 8, rel=0.01)


def test_text_from_a_config_cannot_forge_a_log_line(tmp_path):
    done = run_daemon(tmp_path, {"a\ninfo: all is well": 1}, "--check")
    assert done.returncode == 2 and done.stderr.count("\n") == 1


def test_a_batch_refuses_a_mask_that_needs_a_client(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((8, 8), np.uint8))
    config = simple_config({"file": "a.npy"}, mask=[{"type": "all"}, {"type": "client"}])
    done = run_daemon(tmp_path, config, "--batch", "--output", tmp_path / "out")
    assert done.returncode == 2 and "/pipelines/out/mask/1: a batch has no socket" in done.stderr
    assert not (tmp_path / "out").exists()
    config["pipelines"]["out"]["mask"][1]["enabled"] = False
    config["sockets"] = {"a": {"read": ["out"]}}
    assert run_daemon(tmp_path, config, "--batch", "--output", tmp_path / "out").returncode == 0
