"""libfrisket as a C or C++ programmer meets it."""

import ctypes as c
import grp
import json
import os
import re
import socket
import subprocess
import sys

import pytest

from support.daemon import BUILD, ROOT, push_camera, simple_config
from support.library import LIBRARY, PACKAGE, frisket
from support.manual import example

HEADER = (ROOT / "ipc/client/frisket.h").read_text()
binding = frisket._library


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, timeout=60, **options)


def build(folder, compiler, source, *options):
    """As docs/library.md does it, from the built header alone."""
    places = [f"-I{LIBRARY.parent}", f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}"]
    strict = ["-Wall", "-Wextra", "-pedantic", "-Werror", *options]
    output_of(compiler, *strict, "-", *places, "-lfrisket", "-o", folder / "program", input=source)
    return folder / "program"


def with_socket(daemon):
    return os.environ | {"FRISKET_SOCKET": str(daemon.socket_path)}


def test_it_exports_what_the_header_declares_and_needs_only_cjson():
    declared = set(re.findall(r"^\w[\w *]*\b(frisket_\w+)\(", HEADER, re.MULTILINE))
    assert set(output_of("nm", "-Dj", "--defined-only", LIBRARY).split()) == declared
    dynamic = output_of("readelf", "-d", LIBRARY)
    assert "soname: [libfrisket.so.0]" in dynamic
    needed = set(re.findall(r"Shared library: \[(lib\w+)", dynamic))
    assert needed == {"libcjson", "libc"}


@pytest.mark.parametrize("compiler, language", [("gcc", "c"), ("g++", "c++")])
def test_the_manuals_program_runs_as_c_and_as_cpp(start, tmp_path, compiler, language):
    source = example("library.md", "int main")
    standard = "-std=c99" if language == "c" else "-std=c++11"
    program = build(tmp_path, compiler, source, standard, "-x", language)
    config = simple_config({"pattern": "bars", "width": 80, "height": 4, "fps": 200})
    config["pipelines"] = {"visitors": config["pipelines"]["out"]}
    lines = output_of(program, env=with_socket(start(config))).splitlines()
    assert len(lines) == 100 and all(line.endswith(": 235") for line in lines)


def test_python_declares_the_structs_as_the_header_does(tmp_path):
    structs = {
        "plane": binding.Plane,
        "picture": binding.Picture,
        "buffer": binding.Buffer,
        "mask_options": binding.MaskOptions,
        "memory": binding.Memory,
    }
    lines, expected = [], []
    for name, struct in structs.items():
        lines.append(f"sizeof(struct frisket_{name})")
        expected.append(c.sizeof(struct))
        for field, _ in struct._fields_:
            lines.append(f"offsetof(struct frisket_{name}, {field})")
            expected.append(getattr(struct, field).offset)
    body = "".join(f'printf("%zu\\n", {line});' for line in lines)
    source = f"#include <frisket.h>\n#include <stdio.h>\nint main(void) {{ {body} }}\n"
    assert list(map(int, output_of(build(tmp_path, "gcc", source, "-x", "c")).split())) == expected


def test_the_reading_example_follows_a_change_of_size_and_a_restart(start):
    daemon = start(simple_config({"pattern": "bars", "width": 80, "height": 4, "format": "rgb24"}))
    command = [BUILD / "examples/read_frames", "out"]
    with subprocess.Popen(command, env=with_socket(daemon), stdout=subprocess.PIPE) as child:
        try:
            assert child.stdout.readline().endswith(b": 80x4 rgb24, mean 127.5\n")
            daemon.set("/cameras/cam/height", 6)
            assert any(b"80x6" in line for line in child.stdout)
            daemon.kill()
            daemon.start()
            assert any(b"80x4" in line for line in child.stdout)
            daemon.call("config.remove", path="/pipelines/out")
            assert child.wait(30) == 0
        finally:
            child.kill()


def test_the_polling_example(start):
    daemon = start(simple_config())
    command = [BUILD / "examples/poll_loop", "out"]
    with subprocess.Popen(command, env=with_socket(daemon), stdout=subprocess.PIPE) as child:
        try:
            assert child.stdout.readline().startswith(b"frame ")
            daemon.set("/log_level", "error")
            event = next(line for line in child.stdout if not line.startswith(b"frame "))
            assert json.loads(event)["params"] == {"generation": 2}
            daemon.stop()
            child.communicate(timeout=30)
            assert child.returncode == 0
        finally:
            child.kill()


def test_events_that_are_never_taken_are_counted_and_not_hoarded(start):
    daemon = start(simple_config({"pattern": "bars", "width": 8, "height": 2, "fps": 50000}))
    with frisket.connect(daemon.socket_path) as connection:
        handle = connection._handle
        connection.call("subscribe", events=["frame"])
        while connection.call("status")["pipelines"]["out"]["published"] < 30000:
            pass
        connection.call("subscribe", events=[])
        texts, text = [], c.c_void_p()
        while binding.next_event(handle.pointer(), 0, text) == binding.OK:
            texts.append(binding.take_text(text))
    assert sum(map(len, texts)) < 5 << 20
    events = [json.loads(text) for text in texts]
    kept = sum(event["method"] == "frame" for event in events)
    lost = sum(event["params"].get("count", 0) for event in events)
    assert lost > 0 and kept + lost > 20000


def test_a_flood_of_events_does_not_keep_a_call_past_its_timeout(start):
    path = start(simple_config()).socket_path.with_name("flood")
    events = b'{"jsonrpc":"2.0","method":"config","params":{"generation":1}}\n' * 1000
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(path))
        server.listen()
        with frisket.connect(path, timeout=0) as connection, server.accept()[0] as client:
            client.sendall(events + b'{"jsonrpc":"2.0","id":1,"result":{}}\n')
            with pytest.raises(frisket.Timeout, match="only events"):
                connection.call("status")
            assert binding.reply(connection._handle.pointer(), 30000, None) == binding.OK


def test_no_daemon_gets_a_sentence(tmp_path):
    with pytest.raises(frisket.NoDaemon, match="absent: No such file.*; start frisketd, or name"):
        frisket.connect(tmp_path / "absent")


@pytest.mark.parametrize("closed", ["socket", "folder"])
def test_no_permission_names_the_group_to_join(start, closed):
    daemon = start(simple_config(push_camera()))
    barrier = daemon.socket_path if closed == "socket" else daemon.socket_path.parent
    script = "import frisket, os; os.getuid() or os.setuid(65534); frisket.connect()"
    daemon.socket_path.parent.chmod(0o755)
    barrier.chmod(0)
    try:
        env = with_socket(daemon) | {"PYTHONPATH": str(PACKAGE)}
        done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True)
    finally:
        barrier.chmod(0o700)
    group = grp.getgrgid(barrier.stat().st_gid).gr_name
    sentence = f"no permission to use {daemon.socket_path}; join the socket's group, {group}, and"
    assert f"frisket.NoDaemon: {sentence}" in done.stderr.decode()
