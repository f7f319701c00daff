"""Builds libfrisket with the project's Makefile, and puts it in the wheel."""

import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

NEEDS = (
    "libfrisket did not build. It needs a C compiler, make, pkg-config and cJSON; "
    "on Debian or Ubuntu: apt install gcc make pkg-config libcjson-dev"
)


class LibraryHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # that loads the checkout's own build
        self.folder = tempfile.mkdtemp(prefix="frisket-wheel")
        library = f"{self.folder}/libfrisket.so"
        settings = [f"BUILD={self.folder}", "CUDA=0", "PACKAGES=libcjson", "CFLAGS=-O3"]
        try:
            subprocess.run(
                ["make", *settings, library],
                cwd=Path(self.root).parents[1],
                env=os.environ | {"MAKEFLAGS": ""},  # in case a make runs pip
                check=True,
            )
        except (OSError, subprocess.CalledProcessError):
            shutil.rmtree(self.folder)
            raise SystemExit(NEEDS) from None
        build_data["force_include"][library] = "frisket/libfrisket.so"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{sysconfig.get_platform().replace('-', '_')}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if version != "editable":
            shutil.rmtree(self.folder)
