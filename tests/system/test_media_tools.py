"""`frisketctl cat` and `feed` with the real FFmpeg and GStreamer."""

import json
import re
import shlex
import subprocess

import numpy as np
import pytest

from support.daemon import push_camera, raw_camera, simple_config
from support.library import Reader
from support.manual import page_text
from support.pictures import BARS, random_picture

FFMPEG = "ffmpeg -v error -nostdin"
MANUAL = page_text("frisketctl.md")


def tool(command, input=b""):
    done = subprocess.run(shlex.split(command), input=input, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def cat(daemon, *options, name="out"):
    done = daemon.ctl("cat", name, "--frames", 2, *options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def probe(stream):
    return json.loads(tool("ffprobe -v error -show_streams -of json -", stream))["streams"][0]


def bars(format, **more):
    return {"pattern": "bars", "width": 128, "height": 16, "format": format, "fps": 100, **more}


def each_its_own_camera(cameras):
    return {"cameras": cameras, "pipelines": {name: {"camera": name} for name in cameras}}


def error_in_bars(rgb):
    frame = np.frombuffer(rgb, np.uint8).reshape(2, 16, 128, 3)[1]
    return np.abs(frame[8, 8::16] - 255 * BARS).max()


@pytest.mark.parametrize(
    "format, pix_fmt",
    [
        ("yuyv", "yuv422p"),
        ("uyvy", "yuv422p"),
        ("nv12", "yuv420p"),
        ("yuv420", "yuv420p"),
        ("gray8", "gray"),
        ("y10", "gray10le"),
        ("y12", "gray12le"),
        ("gray16", "gray16le"),
    ],
)
def test_ffmpeg_reads_every_sample_of_y4m(start, tmp_path, format, pix_fmt):
    picture = random_picture(np.random.default_rng(1), format, 37, 11)
    stream = cat(start(simple_config(raw_camera(tmp_path, [picture], loop=True, fps=100))))
    decoded = tool(f"{FFMPEG} -i - -pix_fmt {pix_fmt} -f rawvideo -", stream)
    assert decoded == b"".join(channel.tobytes() for channel in picture.channels) * 2


@pytest.mark.parametrize(
    "camera_fps, options, rate",
    [
        (60, [], "60/1"),
        (59.94, [], "60000/1001"),
        (12.5, [], "25/2"),
        (100, ["--fps", "24000/1001"], "24000/1001"),
        (100, ["--fps", "100/3"], "100/3"),
    ],
)
def test_ffmpeg_sees_the_rate(start, camera_fps, options, rate):
    seen = probe(cat(start(simple_config(bars("yuyv", fps=camera_fps))), *options))
    assert (seen["r_frame_rate"], seen["field_order"]) == (rate, "progressive")


@pytest.mark.parametrize("range, tag", [("limited", "tv"), ("full", "pc")])
def test_ffmpeg_sees_the_range_and_the_chroma(start, range, tag):
    stream = cat(start(simple_config(bars("nv12", color_range=range, color_matrix="bt601"))))
    seen = probe(stream)
    assert (seen["pix_fmt"], seen["color_range"], seen["chroma_location"]) == (
        "yuv420p",
        tag,
        "center",
    )
    assert error_in_bars(tool(f"{FFMPEG} -i - -pix_fmt rgb24 -f rawvideo -", stream)) <= 3


def test_the_advice_on_bt709_gives_the_right_colours(start):
    done = start(simple_config(bars("yuyv", color_matrix="bt709"))).ctl("cat", "out", "--frames", 2)
    advice = re.search(r"put (.*) before -i", done.stderr.decode())[1]
    assert (
        error_in_bars(tool(f"{FFMPEG} {advice} -i - -pix_fmt rgb24 -f rawvideo -", done.stdout))
        <= 3
    )


def test_the_advice_on_rgb_gives_the_right_colours(start):
    daemon = start(simple_config(bars("bgra")))
    advice = re.search(r"FFmpeg then needs: (.*)", daemon.ctl("cat", "out").stderr.decode())[1]
    rgb = tool(f"{FFMPEG} {advice} -i - -pix_fmt rgb24 -f rawvideo -", cat(daemon, "--raw"))
    assert error_in_bars(rgb) == 0


def test_the_manuals_names_for_raw_formats(start):
    rows = re.findall(r"^\| `(\w+)` \| `(\w+)` \| `([\w-]+)` \|$", MANUAL, re.MULTILINE)
    assert len(rows) == 10
    daemon = start(
        each_its_own_camera({row[0]: bars(row[0], color_matrix="bt601") for row in rows})
    )
    for format, ffmpeg, gstreamer in rows:
        raw = cat(daemon, "--raw", name=format)
        by_ffmpeg = (
            f"{FFMPEG} -f rawvideo -pix_fmt {ffmpeg} -s 128x16 -i - -pix_fmt rgb24 -f rawvideo -"
        )
        by_gstreamer = (
            f"gst-launch-1.0 -q fdsrc ! rawvideoparse format={gstreamer} width=128 height=16 "
            "! videoconvert ! video/x-raw,format=RGB ! fdsink sync=false"
        )
        for rgb in (tool(by_ffmpeg, raw), tool(by_gstreamer, raw)):
            if format.startswith("gray"):
                luma = np.frombuffer(rgb, np.uint8)[: 128 * 3].reshape(128, 3)[8::16, 1]
                assert np.abs(luma - 255 * BARS @ [0.299, 0.587, 0.114]).max() <= 3, format
            else:
                assert error_in_bars(rgb) <= 5, format


@pytest.mark.parametrize("format", ["yuyv", "nv12"])
def test_gstreamer_reads_y4m(start, format):
    stream = cat(start(simple_config(bars(format, color_matrix="bt601"))))
    convert = "videoconvert ! video/x-raw,format=RGB,framerate=100/1"
    rgb = tool(f"gst-launch-1.0 -q fdsrc ! y4mdec ! {convert} ! fdsink sync=false", stream)
    assert error_in_bars(rgb) <= 5


def fed(daemon, stream, *options):
    reader = Reader(daemon)
    done = daemon.ctl("feed", "cam", *options, input=stream)
    assert done.returncode == 0, done.stderr
    return [reader.read() for _ in range(3)]


@pytest.mark.parametrize(
    "format, pix_fmt, packed",
    [
        ("uyvy", "yuv422p", "uyvy422"),
        ("nv12", "yuv420p", "nv12"),
        ("gray8", "gray", "gray"),
        ("gray16", "gray16le", "gray16le"),
    ],
)
def test_feed_takes_ffmpegs_y4m(start, format, pix_fmt, packed):
    source = f"{FFMPEG} -f lavfi -i testsrc2=size=64x32 -frames:v 3 -pix_fmt {pix_fmt} -strict -1"
    stream = tool(f"{source} -f yuv4mpegpipe -")
    expected = tool(f"{FFMPEG} -i - -pix_fmt {packed} -f rawvideo -", stream)
    frames = fed(start(simple_config(push_camera(format))), stream)
    assert b"".join(frame.picture.to_bytes() for frame in frames) == expected


@pytest.mark.parametrize("stream_range, camera_range", [("full", "limited"), ("limited", "full")])
def test_feed_refuses_the_wrong_range(start, stream_range, camera_range):
    source = f"{FFMPEG} -f lavfi -i testsrc=size=64x32 -frames:v 3 -pix_fmt yuv420p"
    stream = tool(f"{source} -vf scale=out_range={stream_range} -f yuv4mpegpipe -")
    daemon = start(simple_config(push_camera("yuv420", color_range=camera_range)))
    done = daemon.ctl("feed", "cam", input=stream)
    assert done.returncode == 1 and f'"color_range": "{stream_range}"' in done.stderr.decode()
    daemon.set("/cameras/cam/color_range", stream_range)
    assert fed(daemon, stream)[0].color_range == stream_range


@pytest.mark.parametrize("encoder, options", [("y4menc !", []), ("", ["--raw"])])
def test_feed_takes_gstreamers_frames(start, encoder, options):
    caps = "video/x-raw,format=I420,width=64,height=32"
    source = f"gst-launch-1.0 -q videotestsrc num-buffers=3 pattern=ball ! {caps} !"
    stream = tool(f"{source} {encoder} fdsink sync=false")
    frames = fed(start(simple_config(push_camera("yuv420"))), stream, *options)
    assert b"".join(f.picture.to_bytes() for f in frames) == tool(f"{source} fdsink sync=false")
