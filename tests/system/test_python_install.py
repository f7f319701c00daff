"""Each way of installing the Python package brings libfrisket, and needs no checkout afterwards."""

import os
import shutil
import subprocess
import sys

import pytest

from support.daemon import BUILD, IS_SANITIZED, ROOT, simple_config

PROGRAM = """
import frisket, importlib.metadata, importlib.resources
with frisket.connect() as daemon:
    print(next(daemon.frames("out", timeout=30)).array.shape)
print(frisket.__version__, importlib.metadata.version("frisket"))
print(importlib.resources.files("frisket").joinpath("py.typed").is_file())
print(next(line.split()[-1] for line in open("/proc/self/maps") if "libfrisket" in line))
"""


def pip(*arguments, cwd):
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", *arguments]
    done = subprocess.run([*command, "--no-deps"], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def source_for(way, checkout):
    if way == "wheel":
        pip("wheel", "./ipc/python", "-w", checkout.parent, cwd=checkout)
        (wheel,) = checkout.parent.glob("frisket-*-cp310-abi3-linux_*.whl")
        return wheel
    if way == "git":
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
            subprocess.run([*git, *words], cwd=checkout, check=True)
        return f"git+file://{checkout}#subdirectory=ipc/python"
    return "./ipc/python"


@pytest.mark.skipif(IS_SANITIZED, reason="pip builds the same library in either run")
@pytest.mark.parametrize("way", ["folder", "wheel", "git"])
def test_installing(start, tmp_path, way):
    checkout, site = tmp_path / "checkout", tmp_path / "site"
    shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns(".*", "build", "__pycache__"))
    pip("install", "--target", site, source_for(way, checkout), cwd=checkout)
    shutil.rmtree(checkout)

    env = {name: value for name, value in os.environ.items() if not name.startswith("FRISKET")}
    env |= {"PYTHONPATH": str(site), "FRISKET_SOCKET": str(start(simple_config()).socket_path)}
    output = subprocess.check_output([sys.executable, "-c", PROGRAM], env=env, cwd="/", text=True)
    version = subprocess.check_output([BUILD / "frisketctl", "--version"], text=True).split()[1]
    library = str(site / "frisket/libfrisket.so")
    assert output.splitlines() == ["(90, 160, 2)", f"{version} {version}", "True", library]
