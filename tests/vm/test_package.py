"""The Debian package under real systemd, with a real V4L2 driver, in QEMU."""

import shutil
import subprocess
from pathlib import Path

import pytest
from guest import run_guest, save_examples

from support.daemon import BUILD, ROOT
from support.manual import example


@pytest.mark.timeout(1500)
def test_the_package_from_installation_to_purge(tmp_path, monkeypatch):
    """service.sh has the checks."""
    monkeypatch.setenv("DPKG_DEB_COMPRESSOR_TYPE", "none")  # the guest is slow
    for version in ("1", "2"):
        make = ["make", "-s", "deb", f"BUILD={BUILD.relative_to(ROOT)}", f"DEB_FOLDER={tmp_path}"]
        subprocess.run([*make, f"DEB_VERSION={version}"], cwd=ROOT, check=True)
    save_examples(tmp_path, install=example("service.md", "make deb"))
    shutil.copy(Path(__file__).parent / "service.sh", tmp_path)
    output = run_guest(tmp_path, "-s", "-t", "1200", "./service.sh", ROOT)
    print(output)
    assert output.endswith(" s: done\n")
