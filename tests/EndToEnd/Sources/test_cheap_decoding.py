"""skip_loop_filter, skip_unreferenced and decode_threads."""

import json
import re

import pytest

import media
from test_many_sources import MOVING, by_source, run

pytestmark = pytest.mark.pixels

PICTURES = {"type": "write_images", "path": "{source}/{frame}.ppm"}
X264 = ["-c:v", "libx264", "-x264-params", "bframes=3:b-adapt=0:open-gop=1:keyint=12:scenecut=0:repeat-headers=1"]
X265 = ["-c:v", "libx265", "-x265-params", "bframes=3:b-adapt=0:keyint=12:log-level=none:pools=none"]
REORDERED = {
    "h264.mp4": X264,
    "h264.mkv": X264,
    "h264.ts": X264,
    "h265.mp4": X265,
    "ten-bits.mkv": [*X264, "-pix_fmt", "yuv420p10le"],
    "mpeg2.ts": ["-c:v", "mpeg2video", "-bf", 2],
}


def make(workspace, name, codec):
    media.ffmpeg(*MOVING, *codec, workspace.folder / name)
    return name


def moments(records):
    return [(record["frame"], record["time"]) for record in records if record["frame"] is not None]


def picture(workspace, source, frame):
    return (workspace.out / source / f"{frame}.ppm").read_bytes()


def assert_part_of_all(workspace, source):
    records = by_source(workspace)
    everything = dict(moments(records["all"]))
    for frame, time in moments(records[source]):
        assert time == everything[frame]
        assert picture(workspace, source, frame) == picture(workspace, "all", frame)
    return moments(records[source])


@pytest.mark.parametrize("name", REORDERED)
def test_skipped_frames_leave_the_others_as_they_were(workspace, name):
    make(workspace, name, REORDERED[name])
    skip = {"uri": name, "skip_unreferenced": True}
    sources = {"all": name, "one": skip | {"decode_threads": 1}, "four": skip | {"decode_threads": 4}}
    run(workspace, sources | {"thin": skip | {"max_fps": 5}}, PICTURES)
    kept = assert_part_of_all(workspace, "one")
    assert 25 <= len(kept) <= 60
    assert assert_part_of_all(workspace, "four") == kept
    assert len(assert_part_of_all(workspace, "thin")) == 20


@pytest.mark.parametrize("name", ["cut.mp4", "cut.ts", "raw.h264", "no-times.avi"])
def test_skipping_counts_only_frames_that_would_be_shown(workspace, name):
    """A cut opens with frames that an edit list hides, or that are predicted from what is gone."""
    whole = workspace.folder / make(workspace, "whole.mp4", X264)
    media.ffmpeg(*(["-ss", 1.1] if "cut" in name else []), "-i", whole, "-c", "copy", workspace.folder / name)
    run(workspace, {"all": name, "some": {"uri": name, "skip_unreferenced": True}}, PICTURES)
    assert len(assert_part_of_all(workspace, "some")) >= 30


def test_skipping_goes_on_counting_in_a_loop(workspace):
    loop = {"uri": make(workspace, "a.mkv", X264), "loop": True}
    sources = {"all": loop | {"max_frames": 400}, "some": loop | {"max_frames": 130, "skip_unreferenced": True}}
    run(workspace, sources, PICTURES)
    assert assert_part_of_all(workspace, "some")[-1][0] > 200


def test_a_live_source_does_not_call_skipped_frames_dropped(workspace):
    name = make(workspace, "a.mp4", X264)
    live = {"uri": name, "realtime": True, "max_delay": 600, "max_frames": 15, "skip_unreferenced": True}
    run(workspace, {"all": name, "live": live}, PICTURES, options=["--summary", "summary.json"])
    assert assert_part_of_all(workspace, "live")[-1][0] > 20
    summary = json.loads((workspace.folder / "summary.json").read_text())
    assert [source.get("dropped", 0) for source in summary["sources"]] == [0, 0]


def test_skip_loop_filter_gives_what_ffmpeg_gives(workspace):
    name = make(workspace, "a.mp4", [*X264, "-crf", 35])
    media.ffmpeg("-skip_loop_filter", "all", "-i", workspace.folder / name, "-c:v", "ffv1", workspace.folder / "b.mkv")
    sources = {"all": {"uri": "b.mkv"}, "skipped": name, "filtered": {"uri": name, "skip_loop_filter": False}}
    run(workspace, sources, PICTURES, options=["--set", "decode.skip_loop_filter=true"])
    assert len(assert_part_of_all(workspace, "skipped")) == 100
    assert picture(workspace, "filtered", 50) != picture(workspace, "skipped", 50)


@pytest.mark.parametrize("jumps", [False, True])
@pytest.mark.parametrize("b_frames", [0, 3])
def test_threads_change_no_frame(workspace, b_frames, jumps):
    video = workspace.folder / make(workspace, "a.ts", ["-c:v", "libx264", "-bf", b_frames, "-g", 10])
    video.write_bytes(video.read_bytes() * (2 if jumps else 1))
    one, many = ({"uri": "a.ts", "decode_threads": threads} for threads in (1, 16))
    sources = {"all": one, "many": many, "thin": one | {"max_fps": 4}, "thin-many": many | {"max_fps": 4}}
    skip = {"skip_unreferenced": True}
    run(workspace, sources | {"some": one | skip, "some-many": many | skip}, PICTURES)
    assert assert_part_of_all(workspace, "some-many") == assert_part_of_all(workspace, "some")
    assert len(assert_part_of_all(workspace, "many")) == (200 if jumps else 100)
    assert assert_part_of_all(workspace, "thin-many") == assert_part_of_all(workspace, "thin")


@pytest.mark.parametrize(
    ("sources", "keys", "expected"), [(1, {}, 4), (2, {}, 2), (3, {}, 1), (1, {"decode_threads": 3}, 3)]
)
def test_files_share_out_the_workers(workspace, clip, sources, keys, expected):
    files = {f"s{i}": {"uri": str(clip)} | keys for i in range(sources)}
    result = run(workspace, files, options=["--threads", 4, "--log-level", "debug"])
    assert re.findall(r"decoding with (\d+) thread", result.stderr) == [str(expected)] * sources
