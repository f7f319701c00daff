"""Builds libfrisket and the extension with the project's Makefile, and puts them in the wheel."""

import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FILES = ("libfrisket.so", "_native.abi3.so")
NEEDS = (
    "frisket did not build. It needs a C compiler, make, pkg-config, cJSON and Python's headers; "
    "on Debian or Ubuntu: apt install gcc make pkg-config libcjson-dev python3-dev"
)


class LibraryHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # that loads the checkout's own build
        self.folder = tempfile.mkdtemp(prefix="frisket-wheel")
        built = {f"{self.folder}/{name}": f"frisket/{name}" for name in FILES}
        settings = [f"BUILD={self.folder}", "CUDA=0", "PACKAGES=libcjson", "CFLAGS=-O3"]
        settings.append(f"PYTHON_INCLUDE={sysconfig.get_path('include')}")
        try:
            subprocess.run(
                ["make", *settings, *built],
                cwd=Path(self.root).parents[1],
                env=os.environ | {"MAKEFLAGS": ""},  # in case a make runs pip
                check=True,
            )
        except (OSError, subprocess.CalledProcessError):
            shutil.rmtree(self.folder)
            raise SystemExit(NEEDS) from None
        build_data["force_include"].update(built)
        build_data["pure_python"] = False
        build_data["tag"] = f"cp310-abi3-{sysconfig.get_platform().replace('-', '_')}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if version != "editable":
            shutil.rmtree(self.folder)
