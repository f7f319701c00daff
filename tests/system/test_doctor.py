"""frisketctl doctor. The VM tests have it on real nodes, users and groups."""

import json

import pytest

from support.daemon import BUILD, simple_config, wait_until, write_config

HAS_CUDA = (BUILD / "tests/frisketd-standin").exists()


def examine(daemon, *more):
    """The faults, each as its finding and its cure, by subject."""
    words = ["doctor", "--config", daemon.folder / "frisket.json", "--root", daemon.folder, *more]
    done = daemon.ctl(*words, "--json")
    faults = {}
    for entry in json.loads(done.stdout):
        if not entry["ok"]:
            faults.setdefault(entry["subject"], []).append(f"{entry['finding']} => {entry['cure']}")
    assert done.returncode == bool(faults)
    assert daemon.ctl(*words).stdout.decode().count("cure:") == sum(map(len, faults.values()))
    return {subject: "\n".join(lines) for subject, lines in faults.items()}


def test_a_sound_host_has_no_fault(start):
    assert examine(start(simple_config())) == {}


def test_it_checks_the_running_daemons_own_files(start, tmp_path, monkeypatch):
    daemon = start(simple_config(), saves=True)
    daemon.command[daemon.command.index("--config") + 1] = "frisket.json"
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        daemon.restart()
    done = daemon.ctl("doctor", "--root", tmp_path)
    assert done.returncode == 0 and f"{tmp_path}/frisket.json: the config" in done.stdout.decode()
    daemon.state_path.write_text("{")
    done = daemon.ctl("doctor", "--root", tmp_path)
    assert done.returncode == 1 and str(daemon.state_path) in done.stdout.decode()


def test_a_limited_socket_is_sound_and_shows_no_path(start, tmp_path):
    daemon = start(simple_config() | {"sockets": {"guest": {"read": ["out"]}}}, saves=True)
    daemon.wait_for_frames()
    guest = daemon.limited("guest")
    done = daemon.ctl("doctor", "--socket", guest.socket_path, "--root", tmp_path)
    assert done.returncode == 0 and b"unchecked" in done.stdout
    assert str(tmp_path) not in done.stdout.decode() + json.dumps(guest.call("status"))


def test_a_daemon_that_is_stopped_or_dead(start):
    daemon = start({})
    daemon.kill()
    assert "no daemon answers" in examine(daemon)["socket"]
    daemon.socket_path.unlink()
    assert "systemctl enable --now frisket" in examine(daemon)["socket"]


def test_a_bad_config_a_missing_group_and_damaged_state(start):
    daemon = start({}, saves=True)
    daemon.state_path.write_text("{")
    assert "move it away" in examine(daemon, "--state-dir", daemon.state_path.parent)["config"]
    daemon.stop()
    write_config(daemon.folder, {"camras": {}, "sockets": {"a": {"group": "no-such-group"}}})
    faults = examine(daemon)
    assert 'did you mean "cameras"' in faults["config"]
    assert "groupadd no-such-group" in faults["groups"]
    (daemon.folder / "frisket.json").unlink()
    assert "--config" in examine(daemon)["config"]


def test_a_camera_that_is_not_there(start):
    daemon = start(simple_config({"device": "/dev/absent"}))
    wait_until(lambda: "No such file" in daemon.camera()["reason"])
    faults = examine(daemon)
    assert "plug the camera in" in faults["device"] and "cam: waiting" in faults["camera"]


@pytest.mark.skipif(not HAS_CUDA, reason="this build has no CUDA engine")
def test_each_step_towards_a_working_gpu(start, tmp_path):
    def put(path, text=""):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)

    def put_driver(version):
        line = f"NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  {version}  Release Build"
        put("proc/driver/nvidia/version", f"{line}\nGCC version:  gcc version 12.2.0\n")

    daemon = start({}, "auto", env={"CUDA_VISIBLE_DEVICES": ""})
    put("sys/bus/pci/devices/0000:01:00.0/vendor", "0x10de\n")
    put("sys/bus/pci/devices/0000:01:00.0/class", "0x030200\n")
    assert "no driver is loaded" in examine(daemon)["gpu"]
    put_driver("470.82.01")
    assert "version 470 => install NVIDIA's driver" in examine(daemon)["gpu"]
    put_driver("595.10")
    put("dev/nvidiactl")
    assert "nvidia-uvm: No such file or directory => install nvidia-m" in examine(daemon)["gpu"]
    put("dev/nvidia-uvm")
    assert list(examine(daemon)) == ["engine"]
