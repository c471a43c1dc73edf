"""Downloading weights, against a server on the loopback interface."""

from pathlib import Path

import pytest

import stub_model
from workspace import error_lines

WEIGHTS = stub_model.weights("dog")


def fetch(workspace):
    return Path(workspace.mxpipe("models", "fetch", "remote").stdout.strip())


@pytest.fixture
def published(workspace, server):
    stub_model.install_remote(workspace.models, "remote", server.serve("/weights", WEIGHTS), WEIGHTS)


@pytest.mark.usefixtures("published")
def test_weights_are_downloaded_into_the_cache_once(workspace, server):
    path = fetch(workspace)
    assert path.is_relative_to(workspace.cache / "mxbase/models")
    assert path.read_bytes() == WEIGHTS
    assert workspace.cached_files() == [path]
    assert fetch(workspace) == path
    assert server.requests == ["/weights"]


@pytest.mark.usefixtures("published")
def test_run_downloads_on_first_use_and_says_so(workspace, clip):
    result = workspace.detect("-i", clip, "--set", "detect.model=remote")
    assert "downloading remote-remote.onnx" in result.stderr
    assert workspace.labels() == {"dog"}


@pytest.mark.usefixtures("published")
def test_weights_in_a_model_folder_are_not_downloaded(workspace, server):
    local = workspace.models / "remote-remote.onnx"
    local.write_bytes(WEIGHTS)
    assert fetch(workspace) == local
    assert server.requests == []


@pytest.mark.usefixtures("published")
def test_a_damaged_cache_is_replaced(workspace, server):
    fetch(workspace).write_bytes(WEIGHTS[:-1] + b"x")
    assert fetch(workspace).read_bytes() == WEIGHTS
    assert server.requests == ["/weights", "/weights"]


def test_a_redirect_is_followed(workspace, server):
    url = server.serve("/moved", b"see there", 302, {"Location": server.serve("/weights", WEIGHTS)})
    stub_model.install_remote(workspace.models, "remote", url, WEIGHTS)
    assert fetch(workspace).read_bytes() == WEIGHTS


@pytest.mark.parametrize(
    ("make_url", "reason"),
    [
        pytest.param(lambda server: server.url("/absent"), "404", id="not found"),
        pytest.param(lambda server: server.refusing_url(), "connect", id="refused"),
        pytest.param(lambda server: server.serve("/w", WEIGHTS[::-1]), "SHA-256", id="wrong checksum"),
        pytest.param(
            lambda server: server.serve("/w", WEIGHTS[:1000], headers={"Content-Length": len(WEIGHTS)}),
            f"{len(WEIGHTS) - 1000} bytes",
            id="truncated",
        ),
        pytest.param(
            lambda server: server.serve("/w", b"", 302, {"Location": server.url("/w")}), "redirects", id="redirect loop"
        ),
    ],
)
def test_a_failed_download_is_one_error_and_leaves_nothing(workspace, server, make_url, reason):
    url = make_url(server)
    stub_model.install_remote(workspace.models, "remote", url, WEIGHTS)
    result = workspace.mxpipe("models", "fetch", "remote", status=2)
    (error,) = error_lines(result)
    assert url in error
    assert reason in error.replace(url, "")
    assert result.stdout == ""
    assert workspace.cached_files() == []


def test_run_never_swaps_a_model(workspace, server, clip):
    stub_model.install_remote(workspace.models, "yolox-nano", server.url("/absent"), WEIGHTS)
    stub_model.install_remote(workspace.models, "detr-resnet-50", server.serve("/other", WEIGHTS), WEIGHTS)
    result = workspace.detect("-i", clip, status=2)
    assert "yolox-nano" in result.stderr
    assert server.requests == ["/absent"]
    assert not workspace.out.exists()
