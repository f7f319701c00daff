"""Saved changes, and how they meet edits to the file."""

import copy
import json
import resource
import signal

import numpy as np
import pytest

from support.daemon import push_camera, refusal, run_daemon, simple_config, wait_until, write_config
from support.library import Reader, Writer
from support.pictures import gray

LEFT = {"type": "rect", "width": 0.25, "height": 1}
RIGHT = LEFT | {"x": 0.75}
ZONE = {"type": "rect", "name": "zone", "width": 0.5, "height": 1}
CAMERA = push_camera(privacy={"left": LEFT})
FILE = simple_config(CAMERA, mask=[ZONE, {"type": "grow", "pixels": 1}], slots=4)


def edited(document, changes):
    """The document with a value, or None to remove it, at each of some paths."""
    document = copy.deepcopy(document)
    for path, value in changes.items():
        *steps, last = (int(step) if step.isdigit() else step for step in path.split("/")[1:])
        parent = document
        for step in steps:
            parent = parent[step] if isinstance(step, int) else parent.setdefault(step, {})
        if value is None:
            del parent[last]
        else:
            parent[last] = copy.deepcopy(value)
    return document


@pytest.fixture
def daemon(start):
    return start(FILE, saves=True)


def test_a_privacy_shape_outlives_the_process(start):
    daemon = start(simple_config(push_camera()), saves=True)
    daemon.set("/cameras/cam/privacy/right", RIGHT)
    daemon.restart()
    reader = Reader(daemon)
    wait_until(lambda: daemon.camera()["granted"])
    Writer(daemon).write(gray(np.full((32, 64), 9, np.uint8)))
    assert (reader.read().picture.channels[0] == [9] * 48 + [0] * 16).all()
    assert daemon.call("status")["overrides"] == ["/cameras/cam/privacy"]
    assert json.loads(daemon.state_path.read_text())["version"] == 1


def test_without_a_state_folder_nothing_is_saved(start):
    daemon = start(FILE)
    daemon.set("/pipelines/out/slots", 5)
    assert [change["saved"] for change in daemon.call("config.diff")["changes"]] == [False]
    daemon.call("config.reload")
    assert daemon.config()["pipelines"]["out"]["slots"] == 5
    daemon.restart()
    assert daemon.config() == FILE


OUT, SHAPES = "/pipelines/out", "/cameras/cam/privacy"
OTHER = {"camera": "cam"}
MERGES = {
    "apart": ({f"{OUT}/slots": 5}, {f"{OUT}/outside": "keep"}, {f"{OUT}/slots": 5}),
    "same key": ({f"{OUT}/slots": 5}, {f"{OUT}/slots": 6}, {}),
    "key removed": ({f"{OUT}/slots": 5}, {f"{OUT}/slots": None}, {}),
    "stays removed": ({f"{OUT}/slots": None}, {"/log_level": "debug"}, {f"{OUT}/slots": None}),
    "both add": ({"/pipelines/a": OTHER}, {"/pipelines/b": OTHER}, {"/pipelines/a": OTHER}),
    "shapes removed": ({f"{SHAPES}/right": RIGHT}, {SHAPES: None}, {SHAPES: {"right": RIGHT}}),
    "in a list": ({f"{OUT}/mask/0/x": 0.1}, {f"{OUT}/mask/1/pixels": 2}, {f"{OUT}/mask/0/x": 0.1}),
    "by name": (
        {f"{OUT}/mask": [{"type": "all"}, ZONE]},
        {f"{OUT}/mask/0/y": 0.2},
        {f"{OUT}/mask": [{"type": "all"}, ZONE | {"y": 0.2}]},
    ),
    "list rebuilt": ({f"{OUT}/mask/0/x": 0.1}, {f"{OUT}/mask": [{"type": "all"}]}, {}),
    "another type": ({f"{SHAPES}/left": {"type": "all"}}, {f"{SHAPES}/left/x": 0.1}, {}),
    "pipeline removed": ({f"{OUT}/slots": 5}, {OUT: None}, {}),
    "edited back in": ({OUT: None}, {f"{OUT}/slots": 6}, {}),
}


@pytest.mark.parametrize("how", ["restart", "reload"])
@pytest.mark.parametrize("over_socket, in_file, surviving", MERGES.values(), ids=MERGES)
def test_only_the_files_edits_override(daemon, how, over_socket, in_file, surviving):
    daemon.set("", edited(FILE, over_socket))
    write_config(daemon.folder, edited(FILE, in_file))
    daemon.restart() if how == "restart" else daemon.call("config.reload")
    expected = edited(edited(FILE, in_file), surviving)
    assert daemon.config() == expected
    daemon.restart()
    assert daemon.config() == expected


def test_shapes_from_the_file_and_the_socket_are_both_kept(start):
    daemon = start(simple_config(push_camera()), saves=True)
    daemon.set(f"{SHAPES}/right", RIGHT)
    write_config(daemon.folder, simple_config(CAMERA))
    daemon.restart()
    assert daemon.config()["cameras"]["cam"]["privacy"] == {"left": LEFT, "right": RIGHT}


@pytest.mark.parametrize("how", ["restart", "reload"])
def test_a_renamed_camera_keeps_the_shapes_that_were_set_over_the_socket(start, how):
    daemon = start({"cameras": {"cam": CAMERA}}, saves=True)
    daemon.set(f"{SHAPES}/right", RIGHT)
    write_config(daemon.folder, {"cameras": {"renamed": CAMERA, "other": {"pattern": "bars"}}})
    daemon.restart() if how == "restart" else daemon.call("config.reload")
    daemon.restart()
    assert daemon.config()["cameras"] == {
        "renamed": CAMERA | {"privacy": {"left": LEFT, "right": RIGHT}},
        "other": {"pattern": "bars"},
    }


def test_an_edit_that_may_be_a_rename_with_a_new_source_is_refused(start):
    daemon = start({"cameras": {"cam": {"device": "video0"}}}, saves=True)
    daemon.set(f"{SHAPES}/right", RIGHT)
    write_config(daemon.folder, {"cameras": {"door": {"device": "by-id"}}})
    assert "one at a time" in refusal(daemon.call, "config.reload").message
    for device in ["video0", "by-id"]:
        write_config(daemon.folder, {"cameras": {"door": {"device": device}}})
        daemon.call("config.reload")
    assert daemon.config()["cameras"] == {"door": {"device": "by-id", "privacy": {"right": RIGHT}}}
    write_config(daemon.folder, {})
    daemon.call("config.reload")
    assert not daemon.config().get("cameras")


def test_an_edit_overrides_once(daemon):
    daemon.set(f"{OUT}/slots", 5)
    write_config(daemon.folder, edited(FILE, {f"{OUT}/slots": 6}))
    daemon.restart()
    daemon.set(f"{OUT}/slots", 7)
    daemon.restart()
    assert daemon.config()["pipelines"]["out"]["slots"] == 7


def test_an_unsaved_change_is_not_saved_with_the_next(daemon):
    daemon.call("config.remove", path=f"{SHAPES}/left", persist=False)
    daemon.call("config.set", path=f"{OUT}/mask/zone/x", value=0.2, persist=False)
    daemon.set(f"{OUT}/mask/zone/x", 0.2)
    daemon.call("config.patch", patch={"cameras": {"cam": {"privacy": {"right": RIGHT}}}})
    assert daemon.ctl("config", "--diff").stdout.decode().splitlines() == [
        f"{SHAPES}/left (not saved)",
        '- {"type":"rect","width":0.25,"height":1}',
        f"{SHAPES}/right",
        '+ {"type":"rect","width":0.25,"height":1,"x":0.75}',
        f"{OUT}/mask/zone/x",
        "+ 0.2",
    ]
    assert json.loads(daemon.ctl("config", "--diff", "--json").stdout) == daemon.call("config.diff")
    daemon.restart()
    assert daemon.config() == edited(FILE, {f"{SHAPES}/right": RIGHT, f"{OUT}/mask/0/x": 0.2})


def test_an_unsaved_pipeline_is_not_saved_with_the_first_saved_one(start):
    daemon = start({"cameras": {"cam": CAMERA}}, saves=True)
    daemon.call("config.set", path="/pipelines/preview", value=OTHER, persist=False)
    daemon.set("/pipelines/kept", OTHER)
    daemon.restart()
    assert list(daemon.config()["pipelines"]) == ["kept"]


def test_a_saved_change_cannot_rest_on_an_unsaved_one(daemon):
    daemon.call("config.set", path="/cameras/b", value=push_camera(), persist=False)
    assert '"persist": false' in refusal(daemon.set, "/pipelines/b", {"camera": "b"}).message
    assert list(daemon.config()["pipelines"]) == ["out"]


def patch_of(path, value):
    for step in reversed(path.split("/")[1:]):
        value = {step: value}
    return value


@pytest.mark.parametrize("method", ["config.set", "config.patch"])
@pytest.mark.parametrize(
    "path, temporary, key, value",
    [
        ("/sockets/guest", {"read": ["out"]}, "masks", ["cam"]),
        ("/sockets/guest", {}, "masks", ["cam"]),
        ("/cameras/b", push_camera(), "buffers", 3),
        ("/cameras/b", push_camera(), "privacy", {"left": LEFT}),
        ("/pipelines/b", OTHER, "slots", 3),
        (f"{SHAPES}/right", RIGHT, "y", 0.5),
    ],
)
def test_a_part_of_a_temporary_thing_cannot_be_saved(daemon, method, path, temporary, key, value):
    def save(path, value):
        params = {"path": path, "value": value}
        daemon.call(method, **{"patch": patch_of(**params)} if "patch" in method else params)

    daemon.call("config.set", path=path, value=temporary, persist=False)
    if temporary or method == "config.set":  # a patch gives all there is of an empty one
        assert f"{path}: is temporary" in refusal(save, f"{path}/{key}", value).message
        assert daemon.config() == edited(FILE, {path: temporary})
        assert not daemon.state_path.exists()
    save(path, temporary | {key: value})
    daemon.restart()
    assert daemon.config() == edited(FILE, {path: temporary | {key: value}})


def test_a_saved_key_leaves_the_temporary_one_beside_it_unsaved(start):
    daemon = start(config := {"cameras": {"cam": {"device": "absent"}}}, saves=True)
    daemon.call("config.set", path="/cameras/cam/controls/gain", value=1, persist=False)
    daemon.set("/cameras/cam/controls/hue", 2)
    daemon.set("/sockets/new/masks", ["cam"])
    daemon.restart()
    saved = {"/cameras/cam/controls/hue": 2, "/sockets/new/masks": ["cam"]}
    assert daemon.config() == edited(config, saved)


def test_what_is_in_use_cannot_be_removed_and_its_users_are_named(daemon):
    daemon.set("/sockets/guest", {"read": ["out"], "feed": ["cam"]})
    error = refusal(daemon.call, "config.remove", path=OUT)
    assert error.path == OUT and 'pipeline "out" is still used by socket "guest";' in error.message
    error = refusal(daemon.call, "config.patch", patch={"cameras": None})
    assert 'camera "cam" is still used by pipeline "out", socket "guest";' in error.message
    daemon.set("/pipelines", {name: OTHER for name in ["out", *"abcdef"]})
    assert '"e" and 3 more' in refusal(daemon.call, "config.remove", path="/cameras/cam").message
    assert "unknown camera" in refusal(daemon.set, f"{OUT}/camera", "typo").message
    daemon.set("", {})


def test_reset(daemon):
    daemon.set(f"{OUT}/slots", 5)
    daemon.call("config.set", path="/log_level", value="debug", persist=False)
    assert daemon.call("config.reset") == {"generation": 4}
    assert daemon.config() == FILE and daemon.call("status")["overrides"] == []
    daemon.restart()
    assert daemon.config() == FILE


def test_sighup_reloads_and_a_bad_file_changes_nothing(start):
    daemon = start(simple_config(), saves=True)
    daemon.wait_for_frames()
    write_config(daemon.folder, b'{"cameras": {},}')
    assert "frisket.json: line 1, column 15" in refusal(daemon.call, "config.reload").message
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: daemon.log().count("cannot reload") == 2)
    write_config(daemon.folder, simple_config(outside="keep"))
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: daemon.config() == simple_config(outside="keep"))
    assert daemon.call("status")["generation"] == 2


def run_again(daemon, config, *mode):
    mode = mode or ["--runtime-dir", daemon.runtime.name]
    return run_daemon(daemon.folder, config, "--state-dir", daemon.state_path.parent, *mode)


def test_an_edit_that_breaks_a_saved_change_is_refused_with_the_way_out(daemon):
    daemon.set("/pipelines/b", OTHER)
    write_config(daemon.folder, {})
    message = refusal(daemon.call, "config.reload").message
    assert "/pipelines/b/camera" in message and "config --diff" in message
    daemon.stop()
    for mode in ([], ["--check"]):
        done = run_again(daemon, {}, *mode)
        assert done.returncode == 2 and f"{daemon.state_path}" in done.stderr


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda text: text[: len(text) // 2], "line "),
        (lambda text: "", "empty"),
        (lambda text: "{}", "it lacks"),
        (lambda text: json.dumps(json.loads(text) | {"version": 2}), "version 2"),
    ],
)
def test_unreadable_state_refuses_the_start_and_is_left_alone(daemon, damage, cause):
    daemon.set(f"{SHAPES}/right", RIGHT)
    daemon.stop()
    daemon.state_path.write_text(damaged := damage(daemon.state_path.read_text()))
    done = run_again(daemon, FILE)
    assert done.returncode == 2 and cause in done.stderr and "move it away" in done.stderr
    assert daemon.state_path.read_text() == damaged


def test_a_failed_write_refuses_the_change_and_keeps_the_old_state(daemon):
    """The VM tests do the same on a disk that is really full."""
    daemon.set(f"{OUT}/slots", 5)
    before = daemon.state_path.read_bytes(), daemon.call("config.get")
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (100, resource.RLIM_INFINITY))
    error = refusal(daemon.set, "/log_level", "debug")
    assert error.code == -32000 and "cannot save the change" in error.message
    assert (daemon.state_path.read_bytes(), daemon.call("config.get")) == before
    assert list(daemon.state_path.parent.iterdir()) == [daemon.state_path]
    daemon.call("config.set", path="/log_level", value="warning", persist=False)


def test_two_daemons_cannot_share_a_state_folder(daemon, tmp_path):
    done = run_again(daemon, FILE, "--runtime-dir", tmp_path)
    assert done.returncode == 1 and "another frisketd" in done.stderr


@pytest.mark.parametrize("kept", [0, 20])
def test_a_damaged_clip_fails_only_its_own_camera_at_a_start(start, tmp_path, kept):
    clip, camera = tmp_path / "a.npy", {"file": "a.npy", "loop": True}
    np.save(clip, np.ones((8, 8), np.uint8))
    daemon = start(config := simple_config(), saves=True)
    daemon.set("/cameras/clip", camera)
    daemon.set("/pipelines/replay", {"camera": "clip"})
    whole = clip.read_bytes()
    clip.write_bytes(whole[:kept])
    daemon.restart()
    daemon.wait_for_frames()
    wait_until(lambda: daemon.camera("clip")["state"] == "failed")
    daemon.set("/pipelines/replay/slots", 3)
    assert refusal(daemon.set, "/cameras/again", camera).path.startswith("/cameras/again")
    for mode in (["--check"], ["--batch", "--output", tmp_path / "output"]):
        done = run_again(daemon, config, *mode)
        assert done.returncode == 2 and "/cameras/clip" in done.stderr
    clip.write_bytes(whole)
    daemon.wait_for_frames(name="replay")


def test_a_batch_hides_the_saved_shapes(start, tmp_path):
    np.save(tmp_path / "a.npy", np.full((8, 8), 9, np.uint8))
    daemon = start(config := simple_config({"file": "a.npy"}), saves=True)
    daemon.set(f"{SHAPES}/left", LEFT)
    assert run_again(daemon, config, "--batch", "--output", tmp_path).returncode == 0
    assert (tmp_path / "out.raw").read_bytes() == bytes([0, 0] + [9] * 6) * 8
