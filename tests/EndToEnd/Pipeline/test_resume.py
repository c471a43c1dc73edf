"""summary.json, and picking a batch up where it stopped."""

import json
import os
import shutil
import time
from collections import Counter
from pathlib import Path

import pytest

import media
from workspace import TIMEOUT_SECONDS

PIPELINE = "stages: [{type: write_jsonl}]"


@pytest.fixture
def batch(workspace, clip):
    (workspace.folder / "night").mkdir()
    for name in "abc":
        shutil.copy(clip, workspace.folder / f"night/{name}.mp4")
    return ["run", workspace.write("pipeline.yaml", PIPELINE), "-i", "night"]


def summary(workspace):
    return json.loads((workspace.out / "summary.json").read_text())


def statuses(workspace):
    return {source["name"]: source["status"] for source in summary(workspace)["sources"]}


def lines(workspace):
    return Counter(record["source"] for record in workspace.records())


def test_resume_does_only_what_is_new_failed_or_changed(workspace, batch, clip):
    workspace.write("night/d.mp4", "still being copied")
    workspace.mxpipe(*batch, status=1)
    assert statuses(workspace) == {"a": "done", "b": "done", "c": "done", "d": "failed"}

    night = workspace.folder / "night"
    (night / "a.mp4").unlink()
    (night / "c.mp4").unlink()
    media.make_clip(night / "c.mp4", 9)
    for name in "de":
        shutil.copy(clip, night / f"{name}.mp4")
    assert "3 done, 1 done earlier" in workspace.mxpipe(*batch, "--resume").stderr
    assert statuses(workspace) == dict.fromkeys("abcde", "done")
    assert lines(workspace) == {"a": 5, "b": 5, "c": 9, "d": 5, "e": 5}
    assert summary(workspace)["frames"] == 29

    assert "4 done earlier" in workspace.mxpipe(*batch, "--resume").stderr
    assert lines(workspace).total() == 29


def test_resume_after_a_kill_gives_every_frame_once(workspace, batch, long_clip):
    # A pipe that is never closed holds the last file half done.
    stream = media.ffmpeg("-i", long_clip, "-c", "copy", "-f", "matroska", "-")
    last = workspace.folder / "night/z.mkv"
    os.mkfifo(last)
    with workspace.start(workspace.program, *batch) as process, last.open("wb") as pipe:
        pipe.write(stream[: len(stream) // 2])
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while list(statuses(workspace).values()).count("done") < 3 and time.monotonic() < deadline:
            time.sleep(0.05)
        process.kill()
    assert statuses(workspace)["z"] == "pending"
    assert 0 < lines(workspace)["z"] < media.LONG_CLIP_FRAMES

    last.unlink()
    last.write_bytes(stream)
    assert "1 done, 3 done earlier" in workspace.mxpipe(*batch, "--resume").stderr
    assert lines(workspace) == {"a": 5, "b": 5, "c": 5, "z": media.LONG_CLIP_FRAMES}


@pytest.mark.parametrize(
    ("options", "content", "cause"),
    [
        (["--set", "decode.max_fps=1"], None, "stages have changed"),
        (["--set", "decode.loop=true"], None, "live or loops"),
        ([], "{", "damaged"),
        ([], '{"version": 2}', "version 2"),
    ],
)
def test_what_cannot_be_resumed_is_named_and_left_alone(workspace, batch, options, content, cause):
    workspace.mxpipe(*batch)
    if content:
        workspace.write("out/summary.json", content)
    before = {path: path.read_bytes() for path in workspace.out.iterdir()}
    assert cause in workspace.mxpipe(*batch, "--resume", *options, status=2).stderr
    assert {path: path.read_bytes() for path in workspace.out.iterdir()} == before


def test_a_webhooks_secrets_stay_out_of_the_checksum(workspace, batch, server):
    url = f"http://127.0.0.1:{server.server_port}/"
    checksums = set()
    for secret in ("old", "new"):
        hook = {"type": "webhook", "url": url, "token": secret, "headers": {"X-Key": secret}}
        workspace.write("pipeline.yaml", json.dumps({"stages": [hook]}))
        workspace.mxpipe(*batch)
        checksums.add(summary(workspace)["pipeline"])
    assert len(checksums) == 1


def test_resume_refuses_when_a_new_file_renames_a_finished_one(workspace, batch, clip):
    workspace.mxpipe(*batch)
    shutil.copy(clip, workspace.folder / "night/a.mov")
    assert "was named 'a' and is now" in workspace.mxpipe(*batch, "--resume", status=2).stderr
    assert lines(workspace) == dict.fromkeys("abc", 5)


def test_a_batch_of_the_first_release_resumes_though_its_keys_are_retired(workspace):
    release = Path(__file__).parents[1] / "Support" / "release-0.1"
    shutil.copytree(release, workspace.folder, dirs_exist_ok=True)
    workspace.out.mkdir()
    shutil.copy(release / "summary.json", workspace.out)
    workspace.write("out/results.jsonl", "")
    assert "2 done earlier" in workspace.mxpipe("run", "tracking.yaml", "--resume").stderr
