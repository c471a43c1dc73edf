"""`./mx`. The demo builds nothing here, because MXPIPE names a ready program."""

import shutil

import pytest

import media
import stub_model
from workspace import ROOT

MX = ROOT / "mx"
# Each stub gives another score, which tells the tests which of them ran.
DEFAULT_WEIGHTS = stub_model.weights(score=0.875)
FALLBACK_WEIGHTS = stub_model.weights(score=0.75)


@pytest.fixture(autouse=True)
def remote_detectors(workspace, server):
    stub_model.install_remote(workspace.models, "yolox-nano", server.url("/default"), DEFAULT_WEIGHTS)
    stub_model.install_remote(workspace.models, "detr-resnet-50", server.url("/fallback"), FALLBACK_WEIGHTS)


def scores(workspace):
    return {found["score"] for record in workspace.records() for found in record["objects"]}


def demo(workspace, *arguments, status=0):
    return workspace.execute(MX, "demo", "-o", workspace.out, *arguments, status=status)


def test_demo_uses_the_default_model_and_ends_by_naming_its_outputs(workspace, server, clip):
    server.serve("/default", DEFAULT_WEIGHTS)
    shutil.copy(clip, workspace.folder / "front door.v2.mp4")
    result = demo(workspace, "front door.v2.mp4")
    video, results = (line.split(maxsplit=1)[1] for line in result.stdout.splitlines()[-2:])
    assert media.frame_count(video) == media.CLIP_FRAMES
    assert results == str(workspace.out / "results.jsonl")
    assert scores(workspace) == {0.875}
    assert "downloading" in result.stderr
    assert server.requests == ["/default"]


def test_demo_falls_back_with_one_line(workspace, server, clip):
    server.serve("/fallback", FALLBACK_WEIGHTS)
    result = demo(workspace, clip)
    (notice,) = [line for line in (result.stdout + result.stderr).splitlines() if "yolox-nano" in line]
    assert "detr-resnet-50" in notice
    assert "404" in notice
    assert scores(workspace) == {0.75}


def test_demo_fails_when_neither_model_can_be_fetched(workspace, server, clip):
    result = demo(workspace, clip, status=2)
    assert server.requests == ["/default", "/fallback"]
    assert result.stdout == ""
    assert not workspace.out.exists()


def test_demo_takes_the_model_named(workspace, server, clip):
    server.serve("/default", DEFAULT_WEIGHTS)
    server.serve("/fallback", FALLBACK_WEIGHTS)
    demo(workspace, "--model", "detr-resnet-50", clip)
    assert scores(workspace) == {0.75}
    assert server.requests == ["/fallback"]


def test_demo_never_falls_back_from_the_model_named(workspace, server, clip):
    server.serve("/fallback", FALLBACK_WEIGHTS)
    demo(workspace, "--model", "yolox-nano", clip, status=2)
    assert server.requests == ["/default"]


@pytest.mark.parametrize(("model", "looks"), [("detr-resnet-50", 7), ("yolox-nano", 65)])
def test_demo_goes_through_the_whole_video_and_lets_only_the_slow_model_rest(workspace, model, looks):
    stub_model.install(workspace.models, model)
    (workspace.cache / "mxbase").mkdir(parents=True)
    media.make_clip(workspace.cache / "mxbase/vtest.avi", 65)
    demo(workspace, "--model", model)
    assert len(workspace.records()) == 65
    assert sum(any("predicted" not in each for each in record["objects"]) for record in workspace.records()) == looks


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["dmeo"], "dmeo"),
        (["demo", "--model"], "--model"),
        (["demo", "--fast"], "--fast"),
        (["demo", "absent.mp4"], "absent.mp4"),
        (["build", "relaese"], "relaese"),
        (["test", "relaese"], "relaese"),
    ],
)
def test_wrong_usage_is_named(workspace, arguments, named):
    assert named in workspace.execute(MX, *arguments, status=2).stderr


def test_help_lists_the_commands(workspace):
    first_words = {line.split()[0] for line in workspace.execute(MX, "help").stdout.splitlines() if line}
    assert {"demo", "test", "build", "bench"} <= first_words
