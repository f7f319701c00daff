"""The units of `frisketctl web` and `frisketctl mqtt` under real systemd, in QEMU."""

import subprocess
from pathlib import Path

import pytest
from guest import run_guest, save_examples

from support.daemon import BUILD, ROOT
from support.manual import example


@pytest.mark.timeout(700)
def test_each_works_inside_its_sandbox(tmp_path):
    """bridges.sh has the checks."""
    install = ["make", "install", f"BUILD={BUILD.relative_to(ROOT)}"]
    subprocess.run([*install, f"DESTDIR={tmp_path}/root"], cwd=ROOT, check=True)
    save_examples(
        tmp_path,
        install=example("service.md", "make install"),
        web=example("web.md", "systemctl enable"),
        metrics=example("monitoring.md", "systemctl enable"),
        web_settings=example("web.md", "[Service]"),
        mqtt_settings=example("monitoring.md", "[Service]"),
    )
    script = Path(__file__).with_name("bridges.sh")
    output = run_guest(tmp_path, "-s", "-t", "600", "-r", tmp_path / "root", script)
    assert output.endswith("== done\n")
