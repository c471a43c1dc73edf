"""What each exit status promises about the outputs."""

import json
import shutil
import signal
import subprocess

import pytest

import media
from workspace import DETECT, error_lines


def test_success_writes_under_the_output_folder(workspace, clip):
    result = workspace.detect("-i", f"door={clip}", "-o", "deep/er")
    assert {path.name for path in (workspace.folder / "deep/er").iterdir()} == {"door.mp4", "results.jsonl"}
    assert not workspace.out.exists()
    assert result.stdout == ""
    assert error_lines(result) == []


def test_one_unreadable_file_does_not_stop_the_rest(workspace, clip):
    videos = workspace.folder / "videos"
    videos.mkdir()
    shutil.copy(clip, videos / "a.mp4")
    (videos / "b.mp4").write_text("not a video")
    shutil.copy(clip, videos / "c.mp4")

    result = workspace.detect("-i", videos, status=1)

    assert any("b.mp4" in line for line in error_lines(result))
    for name in ("a", "c"):
        frames = [record["frame"] for record in workspace.records() if record["source"] == name]
        assert frames == list(range(media.CLIP_FRAMES))
        assert media.frame_count(workspace.out / f"{name}.mp4") == media.CLIP_FRAMES


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--no-such-option"], "--no-such-option"),
        (["--threads", "many"], "many"),
        (["--log-level", "loud"], "loud"),
        (["--settings", "absent.yaml"], "absent.yaml"),
        (["-i", "absent.mp4"], "absent.mp4"),
        (["--set", "detect.min_scor=0.5"], "'min_score'"),
        (["--set", "detect.min_score=2"], "min_score"),
        (["--set", "detct.min_score=0.5"], "'detect'"),
        (["--set", "detect.classes=[persn]"], "'person'"),
        (["--set", "detect.model=yolox-nan"], "'yolox-nano'"),
    ],
)
def test_a_mistake_is_named_and_touches_no_output(workspace, clip, arguments, named):
    workspace.out.mkdir()
    workspace.write("out/results.jsonl", "earlier results")
    assert named in workspace.detect("-i", clip, *arguments, status=2).stderr
    assert {path.name: path.read_text() for path in workspace.out.iterdir()} == {"results.jsonl": "earlier results"}


def test_weights_that_cannot_be_loaded_touch_no_output(workspace, clip):
    workspace.write("models/yolox-nano.onnx", "not a model")
    assert "yolox-nano" in workspace.detect("-i", clip, status=2).stderr
    assert not workspace.out.exists()


@pytest.mark.parametrize("arguments", [[], ["walk"], ["run"], ["run", "absent.yaml"], ["run", DETECT]], ids=str)
def test_an_incomplete_command_is_wrong_usage(workspace, arguments):
    result = workspace.mxpipe(*arguments, status=2)
    assert result.stderr.strip()
    assert not workspace.out.exists()


@pytest.mark.parametrize("output", ["results.jsonl", "clip.mp4"])
def test_a_full_disk_is_an_error(workspace, clip, output):
    workspace.out.mkdir()
    (workspace.out / output).symlink_to("/dev/full")
    result = workspace.detect("-i", clip, status=1)
    assert any(output in line and "No space left" in line for line in error_lines(result))


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_an_interrupted_run_finishes_its_outputs(workspace, long_clip, signal_number):
    command = [workspace.program, "run", DETECT, "-i", long_clip, "--set", "write_jsonl.path=-"]
    with workspace.start(*command, stdout=subprocess.PIPE) as process:
        # The results do not fit in the pipe, so the run cannot end before the signal is sent.
        first = process.stdout.readline()
        process.send_signal(signal_number)
        lines = [first, *process.stdout]

    assert process.returncode == 128 + signal_number
    assert [json.loads(line)["frame"] for line in lines] == list(range(len(lines)))
    assert len(lines) < media.LONG_CLIP_FRAMES
    assert media.frame_count(workspace.out / "long.mp4") == len(lines)
