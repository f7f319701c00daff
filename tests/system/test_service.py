"""What systemd hears, the units, and what `make install` gives. tests/vm has the real thing."""

import os
import re
import shutil
import socket
import subprocess

import pytest

from support.daemon import (
    BUILD,
    IS_SANITIZED,
    PATIENCE,
    ROOT,
    Connection,
    daemon_command,
    simple_config,
    write_config,
)
from support.library import Reader

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="no systemd")


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def test_systemd_hears_of_the_start_the_cameras_and_the_stop(start):
    config = simple_config()
    config["cameras"]["door"] = {"device": "/dev/absent\nREADY=1"}
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.settimeout(PATIENCE)
        manager.bind(f"\0frisket-test-{os.getpid()}")
        env = {"NOTIFY_SOCKET": f"@frisket-test-{os.getpid()}", "WATCHDOG_USEC": "200000"}
        daemon = start(config, env=env)
        heard = iter(lambda: manager.recv(1000).decode(), None)
        assert next(heard) == "READY=1"
        status = (
            "STATUS=1 of 2 cameras and 1 of 1 pipelines streaming, on the CPU; "
            "camera door: waiting: cannot open /dev/absent?READY=1: No such file"
        )
        assert any(message.startswith(status) for message in heard)
        assert [next(heard) for _ in range(3)] == ["WATCHDOG=1"] * 3
        Reader(daemon).hold()
        daemon.process.terminate()
        assert "STOPPING=1" in heard
        assert daemon.process.wait(PATIENCE) == 0
    assert not daemon.socket_path.exists()


def test_an_inherited_socket_is_served_and_left_in_place(tmp_path):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path := tmp_path / "s"))
        listener.listen()
        early = Connection(path)
        script = 'LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3<&0 </dev/null'
        command = [*daemon_command(), "--config", write_config(tmp_path, {})]
        command += ["--runtime-dir", tmp_path]
        with subprocess.Popen(["sh", "-c", script, "sh", *command], stdin=listener) as process:
            try:
                assert early.call("status")["generation"] == 1
            finally:
                early.close()
                process.terminate()
    assert process.returncode == 0 and path.exists()
    assert not (tmp_path / "control.sock").exists()


def test_lines_in_the_journal_carry_their_priority(tmp_path):
    command = [*daemon_command(), "--check", "--config", write_config(tmp_path, [])]
    with (tmp_path / "log").open("w") as log:
        own = os.fstat(log.fileno())
        for stream in (f"{own.st_dev}:{own.st_ino}", "1:1"):
            subprocess.run(command, stderr=log, env=os.environ | {"JOURNAL_STREAM": stream})
    journal, elsewhere = (tmp_path / "log").read_text().splitlines()
    assert journal == "<3>" + elsewhere.removeprefix("error: ") and elsewhere.startswith("error: ")


@needs_systemd
def test_the_sandbox_scores_well():
    unit = ROOT / "systemd/frisket.service"
    output_of("systemd-analyze", "security", "--offline=true", "--threshold=15", unit)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if IS_SANITIZED:
        pytest.skip("a sanitized build is not for installing")
    prefix = tmp_path_factory.mktemp("prefix")
    # Other tests are running the programs, so nothing may be built again.
    built = [f"--old-file={BUILD.relative_to(ROOT)}/{name}" for name in os.listdir(BUILD)]
    output_of(
        "make", "install", *built, f"BUILD={BUILD.relative_to(ROOT)}", f"PREFIX={prefix}", cwd=ROOT
    )
    return prefix


@needs_systemd
def test_every_unit_is_installed_and_well_formed(prefix):
    units = sorted((prefix / "lib/systemd/system").iterdir())
    assert {"frisket.service", "frisket.socket"} < {unit.name for unit in units}
    assert not any("/usr/bin/frisket" in unit.read_text() for unit in units)
    output_of("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", *units)


def test_a_program_builds_against_the_installed_library(prefix, tmp_path):
    env = os.environ | {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    flags = output_of("pkg-config", "--cflags", "--libs", "frisket", env=env).split()
    (tmp_path / "a.c").write_text(
        "#include <frisket.h>\nint main(void) { struct frisket *daemon;"
        ' return frisket_connect("absent", &daemon) != FRISKET_NO_DAEMON; }'
    )
    output_of("cc", "a.c", *flags, f"-Wl,-rpath,{prefix}/lib", cwd=tmp_path)
    output_of("./a.out", cwd=tmp_path)


def commands():
    listing = output_of(BUILD / "frisketctl", "--help").split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


def test_the_man_pages_have_every_command_and_option(prefix):
    helps = {"man8/frisketd.8": [[BUILD / "frisketd"]]}
    helps["man1/frisketctl.1"] = [[BUILD / "frisketctl", name] for name in commands()]
    for page, programs in helps.items():
        text = (prefix / "share/man" / page).read_text().replace("\\-", "-")
        for program in programs:
            for word in [*program[1:], *re.findall(r"--[a-z-]+", output_of(*program, "--help"))]:
                assert word in text


def test_completion(prefix, start):
    daemon = start(simple_config())

    def complete(*words):
        script = (
            f". {prefix}/share/bash-completion/completions/frisketctl; "
            'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
            '_frisket "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"'
        )
        program = prefix / "bin" / words[0]
        return output_of("bash", "-c", script, "bash", program, *words[1:]).split()

    ctl = ["frisketctl", "--socket", daemon.socket_path]
    assert complete(*ctl, "") == commands()
    assert complete(*ctl, "config", "--d") == ["--diff"]
    assert complete(*ctl, "cat", "") == ["out"] and complete(*ctl, "feed", "c") == ["cam"]
    assert complete(*ctl, "snapshot", "out", "") == complete("frisketctl", "--socket", "") == []
    assert complete(*ctl, "cat", "--frames", "5", "--raw", "") == ["out"]
    # Bash parts a word at its =.
    assert complete("frisketctl", "--socket", "=", ctl[2], "cat", "--fps", "=", "5", "") == ["out"]
    assert complete("frisketd", "--sta") == ["--state-dir"]
