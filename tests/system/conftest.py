"""FRISKET_BUILD names the build to test, and FRISKET_ENGINES the engines to test it on."""

import os

import pytest

from support.daemon import BUILD, daemon_starter, run_batch

ENGINES = os.environ.get("FRISKET_ENGINES", "cpu,standin").split(",")


@pytest.fixture(params=ENGINES)
def engine(request):
    """`standin` is the CUDA engine on a stand-in runtime, which runs kernels on the host."""
    if request.param == "standin" and not (BUILD / "tests/frisketd-standin").exists():
        pytest.skip("this build has no CUDA engine")
    return request.param


@pytest.fixture
def start(tmp_path):
    yield from daemon_starter(tmp_path)


@pytest.fixture
def batch(tmp_path):
    def run(frames, pipelines, engine="cpu", **camera):
        return run_batch(tmp_path, frames, pipelines, engine, **camera)

    return run
