"""Recordings whose timestamps, rate, shape or keyframes are not what they should be."""

import json
import struct

import pytest

import media
from live_run import write_pipeline

PICTURES = ["-f", "lavfi", "-i", "testsrc2=size=96x64:rate=10:duration=8", "-pix_fmt", "yuv420p"]
H264 = ["-c:v", "libx264", "-g", 25, "-sc_threshold", 0]
H265 = ["-c:v", "libx265", "-x265-params", "keyint=25:scenecut=0:open-gop=0:log-level=none:pools=none"]


def play(workspace, source, *options):
    pipeline = write_pipeline(workspace, {"in": source}, [{"type": "write_jsonl"}])
    return workspace.mxpipe("run", pipeline, *options).stderr, workspace.records()


def times(records):
    return [record["time"] for record in records]


@pytest.mark.parametrize(("hours", "count"), [(3, 1), (-3, 1), (3, 4)])
def test_stray_timestamps_move_nothing(workspace, hours, count):
    media.ffmpeg(*PICTURES, *H264, "-bf", 0, "-output_ts_offset", 5 * 3600, workspace.folder / "in.ts")
    stream = bytearray((workspace.folder / "in.ts").read_bytes())
    starts = [at for at in range(0, len(stream), 188) if stream[at + 1 : at + 3] == b"\x41\x00"]
    for packet in starts[45 : 45 + count]:
        # Each of these bits of a timestamp, from the 30th on, is about 3.3 hours.
        stream[packet + 13 + (1 + stream[packet + 4] if stream[packet + 3] & 0x20 else 0)] += 2 if hours > 0 else -2
    (workspace.folder / "in.ts").write_bytes(stream)
    log, records = play(workspace, "in.ts")
    assert times(records) == pytest.approx([n / 10 for n in range(80)])
    assert f"mended {count} stray" in log


@pytest.mark.parametrize("at", [39, 40, 41, 42, 78])
def test_real_pauses_stay_with_a_lone_frame_between_them(workspace, at):
    pauses = f"setpts=PTS+(gte(N\\,{at})+gt(N\\,{at}))*600/TB"
    media.ffmpeg(*PICTURES, "-vf", pauses, "-fps_mode", "vfr", *H264, workspace.folder / "in.mkv")
    expected = [n / 10 + 600 * (n >= at) + 600 * (n > at) for n in range(80)]
    assert times(play(workspace, "in.mkv")[1]) == pytest.approx(expected)


@pytest.mark.parametrize(("name", "codec"), [("in.mjpeg", ["-c:v", "mjpeg"]), ("in.h264", H264), ("in.avi", H264)])
def test_a_file_can_be_given_its_rate(workspace, name, codec):
    media.ffmpeg(*PICTURES, *codec, workspace.folder / name)
    assert times(play(workspace, {"uri": name, "fps": 4})[1]) == [n / 4 for n in range(80)]


def test_squeezed_video_can_be_given_its_shape(workspace, clip):
    stages = [{"type": "write_video"}]
    workspace.mxpipe("run", write_pipeline(workspace, {"in": {"uri": str(clip), "pixel_aspect": 2}}, stages))
    shown = media.ffmpeg("-i", workspace.out / "in.mp4", "-frames:v", 1, "-f", "yuv4mpegpipe", "-")
    assert b" A2:1 " in shown[:100]


def test_dav_time_runs_evenly(workspace):
    """Each frame has a date in whole seconds, and a count of milliseconds from any start."""
    picture = media.ffmpeg(*PICTURES, "-frames:v", 1, *H264, "-f", "h264", "-")
    extension = bytes([0x80, 0, 96 // 8, 64 // 8, 0x81, 0, 0x02, 10])
    frames = []
    for n in range(40):
        date = 26 << 26 | 3 << 22 | 1 << 17 | 8 << 12 | (730 + 100 * n) // 1000
        size = 24 + len(extension) + len(picture) + 8
        head = struct.pack("<4s4BIIIHBB", b"DHAV", 0xFD, 0, 0, 0, n, size, date, 5000 + 100 * n, len(extension), 0)
        frames.append(head + extension + picture + struct.pack("<4sI", b"dhav", size))
    (workspace.folder / "in.dav").write_bytes(b"".join(frames))
    assert times(play(workspace, "in.dav")[1]) == pytest.approx([n / 10 for n in range(40)])


@pytest.mark.parametrize(
    ("ending", "utc", "warns"),
    [
        ("+0200", "00:10", False),
        ("+01:00", "01:10", False),
        ("-0530", "07:40", False),
        ("-0003", "00:10", True),
        ("", "00:10", True),
    ],
)
def test_a_name_may_hold_an_offset_and_needs_one_when_clocks_go_back(workspace, clip, ending, utc, warns):
    name = f"cam_20261025_021000{ending}.mp4"
    (workspace.folder / name).write_bytes(clip.read_bytes())
    log, records = play(workspace, {"uri": name, "start_time": "from_name", "time_zone": "Europe/Paris"})
    assert (records[0]["timestamp"], "came twice" in log) == (f"2026-10-25T{utc}:00.000Z", warns)


@pytest.mark.parametrize("container", ["ts", "mkv"])
@pytest.mark.parametrize("codec", [[*H264, "-bf", 0], H264, H265], ids=["h264", "h264 reordered", "h265"])
def test_frames_without_their_keyframe_are_skipped_and_counted(workspace, codec, container):
    whole, damaged = (workspace.folder / f"{name}.{container}" for name in ("whole", "in"))
    media.ffmpeg(*PICTURES, *codec, whole)
    media.ffmpeg("-i", whole, "-c", "copy", "-bsf:v", "noise=drop='eq(n,25)'", damaged)
    assert len(play(workspace, whole.name)[1]) == 80
    _, records = play(workspace, damaged.name, "--summary", "summary.json")
    assert times(records) == pytest.approx([n / 10 for n in range(80) if not 25 <= n < 50])
    assert json.loads((workspace.folder / "summary.json").read_text())["sources"][0]["smeared"] == 24
