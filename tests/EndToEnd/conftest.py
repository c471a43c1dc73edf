"""Fixtures for the command-line tests. `./mx test` sets the variables that they read."""

import os
import shutil
from pathlib import Path

import pytest

import media
import stub_model
from file_server import FileServer
from live_run import LiveRun
from rtsp_server import RtspServer
from service import Service
from workspace import Workspace


def required(variable):
    if not os.environ.get(variable):
        pytest.fail(f"{variable} is not set; run the tests with ./mx test", pytrace=False)
    return os.environ[variable]


@pytest.fixture
def workspace(tmp_path):
    """Has an empty cache, and stubs in place of both shipped detectors, so nothing can be downloaded by accident."""
    workspace = Workspace(tmp_path, Path(required("MXPIPE")).resolve())
    workspace.isolate()
    for name in ("yolox-nano", "detr-resnet-50"):
        stub_model.install(workspace.models, name)
    return workspace


@pytest.fixture
def real_workspace(tmp_path):
    """Sees the user's own models and cache."""
    return Workspace(tmp_path, Path(required("MXPIPE")).resolve())


@pytest.fixture
def real_model():
    return required("MXBASE_TEST_MODEL")


@pytest.fixture
def people_video():
    return Path(required("MXBASE_TEST_VIDEO"))


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    return media.make_clip(tmp_path_factory.mktemp("media") / "clip.mp4")


@pytest.fixture(scope="session")
def long_clip(tmp_path_factory):
    return media.make_clip(tmp_path_factory.mktemp("media") / "long.mp4", media.LONG_CLIP_FRAMES)


@pytest.fixture
def server():
    with FileServer() as server:
        yield server


@pytest.fixture
def rtsp_server(tmp_path):
    """Not started yet."""
    program = os.environ.get("MXBASE_TEST_MEDIAMTX") or shutil.which("mediamtx")
    if not program:
        pytest.skip("needs MediaMTX: put mediamtx on PATH, or micromamba, with which ./mx test installs it")
    server = RtspServer(program, tmp_path / "mediamtx")
    yield server
    server.kill()


@pytest.fixture
def service(workspace):
    """Not started yet."""
    service = Service(workspace)
    with service.cleanup:
        yield service


@pytest.fixture
def launch(workspace):
    """Starts a pipeline in the background. Whatever still runs when the test ends is killed."""
    runs = []

    def launch(sources, *stages):
        runs.append(LiveRun(workspace, sources, stages))
        return runs[-1]

    yield launch
    for run in runs:
        run.kill()
