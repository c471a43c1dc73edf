"""picture_health and redact."""

import itertools
import os
from pathlib import Path

import pytest

import media
from live_run import write_pipeline

CAMERA = ["-c:v", "libx264", "-preset", "veryfast", "-g", 20, "-bf", 0]
BUSY = "crop=256:144:300:150"
QUIET = "crop=256:144:0:430"


def health(workspace, video, **keys):
    stages = [{"type": "picture_health", "min_duration": 3} | keys, {"type": "write_jsonl"}]
    workspace.mxpipe("run", write_pipeline(workspace, {"cam": str(video)}, stages))
    return [event for record in workspace.records() for event in record["events"]]


def filmed(workspace, video, filters, quality=23):
    media.ffmpeg("-i", video, "-vf", filters, "-frames:v", 100, *CAMERA, "-crf", quality, workspace.folder / "in.mp4")
    return workspace.folder / "in.mp4"


@pytest.mark.parametrize(
    ("problem", "effect"),
    [
        ("black", "drawbox=color=black:t=fill:"),
        ("covered", "drawbox=color=0x886655@0.97:t=fill:"),
        ("blurred", "gblur=sigma=4:steps=3:"),
    ],
)
def test_a_problem_is_announced_once_and_so_is_its_end(workspace, people_video, problem, effect):
    video = filmed(workspace, people_video, f"{BUSY},{effect}enable='between(n,20,69)+between(n,85,95)'")
    raised, recovered = health(workspace, video)
    assert (raised["type"], raised["time"], raised["duration"]) == (f"picture_{problem}", 5, 3)
    assert (recovered["type"], recovered["problem"], recovered["duration"]) == ("picture_recovered", problem, 5)


def test_a_frozen_tail(workspace, people_video):
    video = filmed(workspace, people_video, f"{BUSY},trim=end_frame=25,tpad=stop_mode=clone:stop=-1")
    (event,) = health(workspace, video)
    assert event["type"] == "picture_frozen"
    assert 5.4 <= event["time"] <= 9
    assert health(workspace, video, checks=["covered", "blurred"]) == []


@pytest.mark.parametrize(
    "rate", [["-crf", 18], ["-b:v", "1M", "-maxrate", "1M", "-bufsize", "1M"]], ids=["quality", "bitrate"]
)
def test_a_frozen_picture_that_the_encoder_keeps_refining(workspace, people_video, rate):
    still = f"{BUSY},trim=end_frame=1,tpad=stop_mode=clone:stop=-1,fps=25"
    media.ffmpeg("-i", people_video, "-vf", still, "-frames:v", 750, *CAMERA, *rate, workspace.folder / "in.mp4")
    assert [event["type"] for event in health(workspace, workspace.folder / "in.mp4", min_duration=10)] == [
        "picture_frozen"
    ]


def test_a_quiet_scene_is_not_frozen(workspace, people_video):
    assert health(workspace, filmed(workspace, people_video, QUIET, quality=30)) == []


@pytest.mark.parametrize("name", ["asl-walk.mkv", "car-detection.mp4"])
def test_real_footage_is_healthy(workspace, name):
    if not os.environ.get("MXBASE_TEST_DATA"):
        pytest.skip("needs MXBASE_TEST_DATA")
    assert health(workspace, Path(os.environ["MXBASE_TEST_DATA"]) / "video" / name, min_duration=1.5) == []


# The stub finds a person in the top left corner: 38 pixels square in a picture of this size.
WIDTH, HEIGHT = 832, 96
DETECT = {"type": "detect", "model": "yolox-nano"}


def redacted(workspace, pixel_format, *stages):
    """The rows of a noisy picture's green, before and after."""
    noise = f"color=gray:size={WIDTH}x{HEIGHT},noise=alls=100"
    output = ["-frames:v", 1, "-pix_fmt", pixel_format, "-c:v", "rawvideo", workspace.folder / "in.nut"]
    media.ffmpeg("-y", "-f", "lavfi", "-i", noise, *output)
    *earlier, redact = stages
    before = {"type": "write_images", "path": "before{frame}.ppm", "name": "before", "unredacted": True}
    after = {"type": "write_images", "path": "after{frame}.ppm"}
    other_branch = {"type": "write_images", "path": "other{frame}.ppm", "input": "before", "unredacted": True}
    graph = [DETECT, *earlier, before, {"type": "redact"} | redact, after, other_branch]
    workspace.mxpipe("run", write_pipeline(workspace, {"cam": "in.nut"}, graph))
    files = [(workspace.out / f"{name}0.ppm").read_bytes() for name in ("before", "after", "other")]
    assert files[2] == files[0]
    greens = [file[-3 * WIDTH * HEIGHT + 1 :: 3] for file in files[:2]]
    return [[green[y * WIDTH : (y + 1) * WIDTH] for y in range(HEIGHT)] for green in greens]


def changed_box(before, after):
    places = [(x, y) for y in range(HEIGHT) for x in range(WIDTH) if before[y][x] != after[y][x]]
    xs, ys = zip(*places, strict=True)
    return min(xs), min(ys), max(xs) + 1, max(ys) + 1


def roughness(rows):
    return sum(abs(a - b) for row in rows[:36] for a, b in itertools.pairwise(row[:36]))


@pytest.mark.parametrize(
    ("pixel_format", "method"),
    [("yuv420p", "blur"), ("nv12", "pixelate"), ("yuyv422", "blur")],
)
def test_redact_hides_the_box_and_its_margin_alone(workspace, pixel_format, method):
    before, after = redacted(workspace, pixel_format, {"method": method, "classes": ["person"]})
    assert changed_box(before, after) == pytest.approx((0, 0, 44, 44), abs=2)
    assert roughness(after) < roughness(before) / 20


def test_redact_follows_a_changed_picture(workspace):
    pictures = redacted(workspace, "bgr24", {"type": "op", "op": "flip"}, {"margin": 0})
    assert changed_box(*pictures) == (WIDTH - 38, 0, WIDTH, 38)


def test_redact_takes_chosen_classes_only(workspace):
    before, after = redacted(workspace, "yuv420p", {"classes": ["car"]})
    assert before == after
    pipeline = write_pipeline(workspace, {}, [DETECT, {"type": "redact", "classes": ["persons"]}])
    result = workspace.mxpipe("check", pipeline, status=2)
    assert "did you mean 'person'" in result.stdout + result.stderr
