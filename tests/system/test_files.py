"""File and pattern cameras, and `--batch`."""

import os

import numpy as np
import pytest

from support.bars import bars_of, yuv_bars
from support.daemon import raw_camera, read_output, run_daemon, simple_config, wait_until
from support.library import Reader
from support.pictures import FORMATS, random_picture


def y4m(frames, tag, more=""):
    header = f"YUV4MPEG2 W{frames[0].width} H{frames[0].height} F25:1 Ip C{tag}{more}\n".encode()
    return header + b"".join(b"FRAME\n" + b"".join(c.tobytes() for c in f.channels) for f in frames)


def some_frames(format="gray8", count=3):
    rng = np.random.default_rng(count)
    return [random_picture(rng, format, 37, 11) for _ in range(count)]


def run_batch_on(tmp_path, camera, output="output", **pipeline):
    config = simple_config(camera, **pipeline)
    return run_daemon(tmp_path, config, "--batch", "--output", tmp_path / output)


@pytest.mark.parametrize(
    "tag, format, asked",
    [
        ("420jpeg", "yuv420", {}),
        ("420mpeg2", "nv12", {"format": "nv12"}),
        ("422", "yuyv", {}),
        ("422", "uyvy", {"format": "uyvy"}),
        ("mono", "gray8", {}),
        ("mono16", "gray16", {"loop": True}),
    ],
)
def test_y4m_files(tmp_path, tag, format, asked):
    frames = some_frames(format)
    (tmp_path / "clip.y4m").write_bytes(y4m(frames, tag))
    assert run_batch_on(tmp_path, {"file": "clip.y4m"} | asked).returncode == 0
    output = read_output(tmp_path / "output", "out")
    assert output.pictures == frames
    assert [event["timestamp_us"] for event in output.events] == [0, 40000, 80000]


def test_a_full_range_file_has_its_own_black(tmp_path):
    (tmp_path / "clip.y4m").write_bytes(y4m(some_frames("yuv420"), "420", " XCOLORRANGE=FULL"))
    run_batch_on(tmp_path, {"file": "clip.y4m"}, ops=[{"op": "fill"}])
    assert not read_output(tmp_path / "output", "out").pictures[0].channels[0].any()


def test_a_cut_off_file_keeps_its_whole_frames_and_fails(tmp_path):
    frames = some_frames()
    (tmp_path / "clip.y4m").write_bytes(y4m(frames, "mono")[:-5])
    done = run_batch_on(tmp_path, {"file": "clip.y4m"})
    assert done.returncode == 1 and "after 2 frames" in done.stderr
    assert read_output(tmp_path / "output", "out").pictures == frames[:2]


RAW = {"width": 4, "height": 4, "format": "gray8"}


@pytest.mark.parametrize(
    "content, camera, message",
    [
        (b"x" * 33, RAW, "not a whole number of 4x4 gray8 frames of 16 bytes"),
        (b"x" * 32, {}, "raw frames need width, height and format"),
        (b"x" * 32, RAW | {"stride": 3}, "takes 4 bytes"),
        (b"YUV4MPEG2 W4 H4 C444\n", {}, "C444"),
        (b"YUV4MPEG2 W99999 H4\n", {}, "a side is 1 to 16384"),
        (b"YUV4MPEG2 W8 H4 Cmono\n", RAW, "the file is 8x4 gray8, not 4x4 gray8"),
        (None, RAW, "No such file"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(tmp_path, content, camera, message):
    if content:
        (tmp_path / "clip").write_bytes(content)
    done = run_batch_on(tmp_path, {"file": "clip"} | camera)
    assert done.returncode == 2 and message in done.stderr


def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "not a regular file" in run_batch_on(tmp_path, {"file": "pipe"} | RAW).stderr


def test_a_batch_never_overwrites_its_input(tmp_path):
    (tmp_path / "out.raw").write_bytes(b"x" * 16)
    done = run_batch_on(tmp_path, {"file": "out.raw"} | RAW, output=".")
    assert done.returncode == 2 and "would overwrite" in done.stderr
    assert (tmp_path / "out.raw").read_bytes() == b"x" * 16


def test_a_batch_never_overwrites_a_file_that_an_op_reads(tmp_path):
    np.save(tmp_path / "clip.npy", np.full((2, 8, 8), 50, np.uint8))
    np.save(tmp_path / "out.npy", dark := np.full((8, 8), 7, np.uint8))
    config = simple_config({"file": "clip.npy"}, ops=[{"op": "flatfield", "dark": "out.npy"}])
    done = run_daemon(tmp_path, config, "--batch", "--output", tmp_path, "--output-format", "npy")
    assert np.array_equal(np.load(tmp_path / "out.npy"), dark)
    assert done.returncode == 2 and "would overwrite" in done.stderr
    assert "/pipelines/out/ops/0/dark" in done.stderr


def test_a_full_disk_fails_the_batch(tmp_path):
    (tmp_path / "output").mkdir()
    (tmp_path / "output/out.raw").symlink_to("/dev/full")
    done = run_batch_on(tmp_path, raw_camera(tmp_path, some_frames(count=50)))
    assert done.returncode == 1 and "No space left" in done.stderr


def test_a_batch_needs_a_file_camera(tmp_path):
    done = run_batch_on(tmp_path, {"pattern": "bars"})
    assert done.returncode == 2 and "no pipeline has a file camera" in done.stderr


@pytest.mark.parametrize("count", [1, 4, 6, 7])  # either side of the 6 buffers
def test_a_file_loops(start, tmp_path, count):
    frames = some_frames(count=count)
    daemon = start(simple_config(raw_camera(tmp_path, frames, loop=True, fps=300)))
    reader = Reader(daemon)
    for _ in range(20):
        frame = reader.read()
        assert frame.driver_sequence == frame.sequence % count
        assert frame.picture == frames[frame.driver_sequence]


def test_a_file_that_ends_leaves_its_camera_waiting(start, tmp_path):
    daemon = start(simple_config(raw_camera(tmp_path, some_frames(), fps=300)))
    wait_until(lambda: daemon.camera()["reason"] == "the file has ended")
    assert daemon.camera()["state"] == daemon.pipeline()["state"] == "waiting"
    assert daemon.pipeline()["published"] == 3


@pytest.mark.parametrize("matrix", ["bt601", "bt709"])
@pytest.mark.parametrize("range", ["limited", "full"])
def test_all_bars_are_within_a_level_of_the_formulas(start, matrix, range):
    camera = {"pattern": "bars", "width": 160, "height": 6}
    daemon = start(simple_config(camera | {"color_matrix": matrix, "color_range": range}))
    assert np.abs(bars_of(Reader(daemon).read().picture) - yuv_bars(matrix, range)).max() <= 1


@pytest.mark.parametrize(
    "camera, red",
    [
        ({"format": "rgb24"}, [255, 0, 0]),
        ({"format": "nv12"}, [81, 90, 240]),
        ({"format": "uyvy", "color_matrix": "bt709"}, [63, 102, 240]),
        ({"format": "yuv420", "color_range": "full"}, [76, 85, 255]),
    ],
)
def test_the_bars_have_the_standards_values(start, camera, red):
    daemon = start(simple_config({"pattern": "bars", "width": 160, "height": 6} | camera))
    channels = Reader(daemon).read().picture.channels
    assert [channel[1, channel.shape[1] * 11 // 16] for channel in channels] == red


@pytest.mark.parametrize("format", FORMATS)
def test_the_scene_depends_on_the_time_alone(start, format):
    """Cameras with different numbers of buffers redraw from different earlier frames."""
    camera = {"pattern": "scene", "width": 161, "height": 91, "format": format, "fps": 100}
    daemon = start({"cameras": {}})
    pipelines = {name: {"camera": name, "slots": 64} for name in "ab"}
    cameras = {"a": camera | {"buffers": 2}, "b": camera | {"buffers": 5}}
    daemon.call("config.patch", patch={"cameras": cameras, "pipelines": pipelines})
    readers = [Reader(daemon, name) for name in "ab"]
    a, b = ({f.driver_sequence: f.picture for f in [r.read() for _ in range(25)]} for r in readers)
    both = sorted(a.keys() & b.keys())
    assert all(a[number] == b[number] for number in both)
    assert a[both[0]] != a[both[-1]]


def test_check_says_which_file_it_could_not_count(tmp_path):
    done = run_daemon(tmp_path, simple_config({"file": "absent.y4m"}), "--check")
    camera, total = done.stdout.splitlines()
    assert done.returncode == 0 and "absent.y4m: No such file" in camera
    assert total.endswith("besides 1 camera that is not counted")
