import os
import subprocess
from pathlib import Path

import pytest


def has_kernel_package():
    command = ["apt-cache", "show", "linux-image-6.12-amd64"]
    return subprocess.run(command, capture_output=True).returncode == 0


def save_examples(folder, **examples):
    """Puts the manual's blocks where the guest's script finds them, as NAME.example."""
    for name, text in examples.items():
        (folder / f"{name}.example").write_text(text)


def run_guest(folder, *arguments):
    if not os.environ.get("CI") and not has_kernel_package():
        pytest.skip("apt lacks the guest's kernel, Debian 12's linux-image-6.12-amd64")
    command = [Path(__file__).parent / "vm-run", "-w", folder, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
