"""Writers: rotation, appending, and what is left after a kill."""

import os
import shutil
import subprocess

import pytest

import media
from live_run import write_pipeline
from workspace import error_lines, read_records


@pytest.fixture(scope="module")
def ramp(tmp_path_factory):
    """60 frames at 25 a second, each brighter than the last."""
    path = tmp_path_factory.mktemp("media") / "ramp.mp4"
    source = ["-f", "lavfi", "-i", "color=size=32x32:rate=25,geq=lum=20+3*N:cb=128:cr=128", "-frames:v", 60]
    media.ffmpeg(*source, "-c:v", "libx264", "-qp", 0, "-pix_fmt", "yuv420p", path)
    return path


def ramp_frames(video):
    luma = media.ffmpeg("-i", video, "-fps_mode", "passthrough", "-f", "rawvideo", "-")[:: 32 * 32 * 3 // 2]
    return [round((value - 20) / 3) for value in luma]


def run(workspace, sources, *stages, status=0):
    return workspace.mxpipe("run", write_pipeline(workspace, sources, stages), status=status)


def names(workspace):
    return sorted(str(path.relative_to(workspace.out)) for path in workspace.out.rglob("*") if path.is_file())


def test_segments_hold_each_frame_once_and_each_plays_alone(workspace, ramp):
    video = {"type": "write_video", "segment": 1, "crf": 1}
    run(workspace, {"door": str(ramp)}, video, {"type": "write_jsonl", "segment": 1})
    for number, frames in enumerate([range(25), range(25, 50), range(50, 60)]):
        assert ramp_frames(workspace.out / f"door-{number:06}.mp4") == list(frames)
        assert media.packets(workspace.out / f"door-{number:06}.mp4")[0] == (0, True)
        assert [line["frame"] for line in read_records(workspace.out / f"results-{number:06}.jsonl")] == list(frames)
    assert len(names(workspace)) == 6


def test_paths_take_the_number_and_the_time(workspace, ramp):
    source = {"uri": str(ramp), "start_time": "2026-03-01T08:59:59+01:00"}
    video = {"type": "write_video", "segment": 2, "path": "{source}/{time}.mp4"}
    run(workspace, {"door": source}, video, {"type": "write_jsonl", "segment": 2, "path": "{segment:02}/r.jsonl"})
    assert names(workspace) == ["00/r.jsonl", "01/r.jsonl", "door/20260301T075959Z.mp4", "door/20260301T080001Z.mp4"]


def test_replacing_leaves_no_segment_of_the_earlier_run(workspace, ramp):
    run(workspace, {"door": str(ramp)}, {"type": "write_video", "segment": 0.5})
    workspace.write("out/door-202603.mp4", "someone else's")
    run(workspace, {"door": str(ramp)}, {"type": "write_video", "segment": 2})
    assert names(workspace) == ["door-000000.mp4", "door-000001.mp4", "door-202603.mp4"]


def test_appending_counts_on_from_the_highest_number(workspace, ramp):
    workspace.out.mkdir()
    workspace.write("out/door-000007.mp4", "earlier")
    run(workspace, {"door": str(ramp)}, {"type": "write_video", "segment": 2, "if_exists": "append"})
    assert names(workspace) == ["door-000007.mp4", "door-000008.mp4", "door-000009.mp4"]
    assert (workspace.out / "door-000007.mp4").read_text() == "earlier"


def test_a_segment_never_replaces_an_input(workspace, ramp):
    workspace.out.mkdir()
    source = shutil.copy(ramp, workspace.out / "door-000001.mp4")
    result = run(workspace, {"door": str(source)}, {"type": "write_video", "segment": 1}, status=1)
    assert "would overwrite an input" in result.stderr
    assert source.read_bytes() == ramp.read_bytes()


@pytest.mark.parametrize(("writer", "name"), [("write_video", "door-{}.mp4"), ("write_jsonl", "results-{}.jsonl")])
def test_the_segment_after_a_full_disk_is_written(workspace, ramp, writer, name):
    workspace.out.mkdir()
    (workspace.out / name.format("000001")).symlink_to("/dev/full")
    result = run(workspace, {"door": str(ramp)}, {"type": writer, "segment": 1}, status=1)
    assert any("No space left" in line for line in error_lines(result))
    last = workspace.out / name.format("000002")
    assert (media.frame_count(last) if writer == "write_video" else len(read_records(last))) == 10


def test_a_pause_too_long_for_mp4_starts_a_new_file(workspace):
    source = workspace.folder / "lapse.mkv"
    media.ffmpeg("-f", "lavfi", "-i", "testsrc2=size=32x32:rate=1/25200", "-frames:v", 2, "-c:v", "mjpeg", source)
    run(workspace, {"lapse": str(source)}, {"type": "write_video"})
    assert [media.frame_count(path) for path in workspace.out.glob("*.mp4")] == [1, 1]


@pytest.mark.parametrize(
    ("stage", "named"),
    [
        ({"type": "write_video", "path": "{source}-{time}.mp4"}, "start_time"),
        ({"type": "write_video", "path": "{source}-{segment:x}.mp4"}, "{segment:06}"),
        ({"type": "write_video", "segment": 0}, "segment"),
        ({"type": "write_jsonl", "segment": 1, "path": "-"}, "needs the path of a file"),
        ({"type": "write_jsonl", "segment": 1}, "{source}"),
    ],
)
def test_a_mistake_is_named(workspace, ramp, stage, named):
    assert named in run(workspace, {"a": str(ramp), "b": str(ramp)}, stage, status=2).stderr
    assert not workspace.out.exists()


@pytest.mark.parametrize(
    ("before", "kept"),
    [("", 0), ('{"a":1}\n', 1), ('{"a":1}', 1), ('{"a":1}\n{"so', 1), ('{"so', 0), ('{"a":1}\n' + "\0" * 200_000, 1)],
    ids=["empty", "whole", "no line break", "torn", "only torn", "zeros"],
)
def test_appending_repairs_the_last_line(workspace, clip, before, kept):
    workspace.out.mkdir()
    workspace.write("out/results.jsonl", before)
    run(workspace, {"door": str(clip)}, {"type": "write_jsonl", "if_exists": "append"})
    assert workspace.records()[:kept] == [{"a": 1}] * kept
    assert [record["frame"] for record in workspace.records()[kept:]] == list(range(media.CLIP_FRAMES))


def test_a_kill_costs_the_video_only_its_last_second(workspace, long_clip):
    stages = [{"type": "write_video"}, {"type": "write_jsonl"}, {"type": "write_jsonl", "path": "-"}]
    pipeline = write_pipeline(workspace, {"door": str(long_clip)}, stages)
    video = workspace.out / "door.mp4"
    with workspace.start(workspace.program, "run", pipeline, stdout=subprocess.PIPE) as process:
        # The rest does not fit in the pipe, so the run cannot end first.
        for _ in range(200):
            process.stdout.readline()
        process.kill()
    assert (workspace.out / "results.jsonl").read_text().endswith("\n")
    assert media.frame_count(video) >= len(workspace.records()) - 2 * 25 - 2 * os.cpu_count()


@pytest.fixture
def half_done(workspace, clip):
    """Gives the arguments that resume a batch in which `a` is done and `a,` has failed."""
    (workspace.folder / "clips").mkdir()
    shutil.copy(clip, workspace.folder / "clips/a.mp4")
    workspace.write("clips/a,.mp4", "not a video")
    stages = [{"type": "write_jsonl"}, {"type": "write_video", "segment": 1}]
    command = ["run", write_pipeline(workspace, {}, stages), "-i", "clips", "--resume"]
    workspace.mxpipe(*command, status=1)
    shutil.copy(clip, workspace.folder / "clips/a,.mp4")
    return command


def test_resuming_drops_only_what_the_unfinished_source_left(workspace, half_done):
    results = workspace.out / "results.jsonl"
    done = results.read_text()
    results.write_text('{"source":"a,","frame":0}\n' * 5000 + done + '{"source":"a,","fra')
    results.chmod(0o600)
    for number in range(3):
        workspace.write(f"out/a,-{number:06}.mp4", "stale")
    workspace.mxpipe(*half_done)
    assert results.read_text().startswith(done)
    assert [(line["source"], line["frame"]) for line in workspace.records()] == [
        (source, frame) for source in ("a", "a,") for frame in range(media.CLIP_FRAMES)
    ]
    assert results.stat().st_mode & 0o777 == 0o600
    assert names(workspace) == ["a,-000000.mp4", "a-000000.mp4", "results.jsonl", "summary.json"]


def test_appending_cannot_be_resumed(workspace, clip):
    pipeline = write_pipeline(workspace, {"door": str(clip)}, [{"type": "write_jsonl", "if_exists": "append"}])
    workspace.mxpipe("run", pipeline, "--summary", "out/summary.json")
    before = workspace.records()
    assert "if_exists: append" in workspace.mxpipe("run", pipeline, "--resume", status=2).stderr
    assert workspace.records() == before
