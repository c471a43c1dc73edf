"""record_clips. Its events come from picture_health, which announces `picture_black` after half a second of black."""

import contextlib
import functools
import select
import shutil
import socket
import subprocess
import threading

import pytest

import media
from live_run import PATIENCE_SECONDS, write_pipeline
from rtsp_server import HOST

RATE = 10
ALARM = {"type": "picture_health", "checks": ["covered"], "min_duration": 0.5}
RECORD = {"type": "record_clips", "events": ["picture_black"], "before": 1, "after": 1}
WRITE = {"type": "write_jsonl"}
H264 = ["-c:v", "libx264", "-g", 10, "-sc_threshold", 0, "-x264-params", "b-adapt=0"]
H265 = ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "keyint=10:scenecut=0:log-level=none:pools=none"]


def make_video(path, codec=H264, dark="between(n,40,51)", frames=70):
    """A corner is never black, so that no two frames are alike."""
    cover = f"drawbox=color=black:t=fill:enable='{dark}'"
    graph = f"testsrc2=size=128x96:rate={RATE},split[a][b];[a]{cover}[c];[b]scale=12:12[d];[c][d]overlay"
    media.ffmpeg("-filter_complex", graph, "-frames:v", frames, *codec, path)
    return path


@functools.cache
def checksums(path):
    lines = media.ffmpeg("-xerror", "-i", path, "-fps_mode", "passthrough", "-f", "framemd5", "-").decode().splitlines()
    return [line.split()[-1] for line in lines if not line.startswith("#")]


def span(clip, video):
    """The first and last of the video's frames that the clip shows, exactly and with none missing."""
    shown, original = checksums(clip), checksums(video)
    first = original.index(shown[0])
    assert shown == original[first : first + len(shown)]
    return first, first + len(shown) - 1


def recorded(records):
    return [event for record in records for event in record["events"] if "snapshot" in event]


def record(workspace, source, *options, **keys):
    workspace.mxpipe(*options, "run", write_pipeline(workspace, {"cam": source}, [ALARM, RECORD | keys, WRITE]))
    return recorded(workspace.records())


@pytest.mark.parametrize(
    ("name", "codec", "ending"),
    [
        ("no-decoding-times.mkv", H264, ".mp4"),
        ("no-times.h264", [*H264, "-bf", 0], ".mp4"),
        ("open-gop.mp4", H265, ".mp4"),
        ("mjpeg.avi", ["-c:v", "mjpeg"], ".mp4"),
        ("old.avi", ["-c:v", "msmpeg4", "-g", 10, "-sc_threshold", 10**9], ".mkv"),
    ],
)
def test_a_clip_holds_the_sources_own_frames(workspace, name, codec, ending):
    video = make_video(workspace.folder / name, codec)
    (event,) = record(workspace, name)
    assert (event["clip"], event["snapshot"]) == (f"clips/cam/000046{ending}", "clips/cam/000046.jpg")
    first, last = span(workspace.out / event["clip"], video)
    assert first == (36 if "mjpeg" in name else 30)
    assert 56 <= last <= 60
    times = sorted(time for time, _ in media.packets(workspace.out / event["clip"]))
    assert times == pytest.approx([n / RATE for n in range(len(times))], abs=0.002)


def test_thinned_frames_leave_the_clip_whole_and_workers_change_nothing(workspace):
    video = make_video(workspace.folder / "in.mp4", [*H264, "-bf", 0])
    clips = []
    for workers in (1, 4):
        (event,) = record(workspace, {"uri": "in.mp4", "max_fps": 1}, "--threads", workers)
        clips.append((workspace.out / event["clip"]).read_bytes())
    assert span(workspace.out / event["clip"], video) == (40, 60)
    assert clips[0] == clips[1]


def test_rotation_is_kept_and_the_end_of_the_file_ends_the_clip(workspace):
    plain = make_video(workspace.folder / "plain.mp4", frames=50)
    media.ffmpeg("-i", plain, "-c", "copy", "-metadata:s:v", "rotate=90", workspace.folder / "in.mp4")
    (event,) = record(workspace, "in.mp4")
    assert span(workspace.out / event["clip"], workspace.folder / "in.mp4") == (30, 49)
    assert media.probe(workspace.out / event["snapshot"])["width"] == 96


def test_overlapping_events_extend_a_clip_up_to_its_maximum(workspace):
    video = make_video(workspace.folder / "in.mp4", [*H264, "-bf", 0], dark="lt(mod(n,20),8)", frames=130)
    events = record(workspace, "in.mp4", after=2, max_duration=7)
    assert [event["clip"][-7:-4] for event in events] == ["006"] * 3 + ["066"] * 3 + ["126"]
    assert len({event["snapshot"] for event in events}) == len(events)
    clips = sorted(workspace.out.glob("clips/cam/*.mp4"))
    assert [span(clip, video) for clip in clips] == [(0, 66), (50, 126), (110, 129)]


def test_a_clip_goes_on_where_a_file_loops(workspace):
    video = make_video(workspace.folder / "in.mp4", [*H264, "-bf", 0], frames=50)
    (event,) = record(workspace, {"uri": "in.mp4", "loop": True, "max_frames": 70})
    assert checksums(workspace.out / event["clip"]) == (2 * checksums(video))[30:57]


def without_parameter_sets(port):
    """Relays one RTSP connection, and hides the parameter sets in its description. Gives its own port."""
    listener = socket.create_server((HOST, 0))
    listener.settimeout(PATIENCE_SECONDS)

    def relay():
        with (
            contextlib.suppress(OSError),
            listener,
            listener.accept()[0] as viewer,
            socket.create_connection((HOST, port)) as server,
        ):
            while True:
                ready = select.select([viewer, server], [], [])[0][0]
                if not (data := ready.recv(65536)):
                    return
                (server if ready is viewer else viewer).sendall(data.replace(b"sprop-", b"other-"))

    threading.Thread(target=relay, daemon=True).start()
    return listener.getsockname()[1]


@pytest.mark.parametrize("ending", ["outage", "stop"])
def test_a_cameras_clip_plays_when_it_is_cut_short(workspace, rtsp_server, launch, ending):
    """The stream has B-frames, and its parameter sets come in band."""
    video = make_video(workspace.folder / "in.ts", H264 if ending == "outage" else H265, dark="gt(n,20)", frames=300)
    rtsp_server.start()
    output = ["-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp", rtsp_server.url("cam")]
    rtsp_server.feeders.append(
        subprocess.Popen(["ffmpeg", "-nostdin", "-v", "fatal", "-readrate", "6", "-i", video, *output])
    )
    rtsp_server.wait_for_publisher("cam")
    url = f"rtsp://{HOST}:{without_parameter_sets(rtsp_server.ports['rtsp'])}/cam"
    run = launch({"cam": {"uri": url, "max_fps": 2}}, ALARM, RECORD | {"after": 600}, WRITE)
    (event,) = run.until(lambda: recorded(run.records()))
    run.more_frames(2)
    if ending == "outage":
        rtsp_server.kill()
        run.until(lambda: "source_down" in run.events())
    run.interrupt()
    shown, original = checksums(workspace.out / event["clip"]), checksums(video)
    first = original.index(shown[0])
    # The cut may fall between a frame and the B-frames that are shown before it.
    assert shown[:-4] == original[first : first + len(shown) - 4]
    assert len(shown) >= 12


def test_pictures_get_a_snapshot_alone(workspace):
    media.ffmpeg("-f", "lavfi", "-i", "color=black:size=32x32", "-frames:v", 1, workspace.folder / "1.png")
    shutil.copy(workspace.folder / "1.png", workspace.folder / "2.png")
    (event,) = record(workspace, "*.png")
    assert "clip" not in event
    assert (workspace.out / event["snapshot"]).exists()


def test_mistakes(workspace):
    mistakes = {
        "'../{frame}.mp4' must stay inside the output folder": {"path": "../{frame}.mp4"},
        "'/clips/{frame}.mp4' must stay inside the output folder": {"path": "/clips/{frame}.mp4"},
        "must hold {frame}": {"path": "clip.mp4"},
        "at least 3": {"max_duration": 2},
        "belong to no frame": {"events": ["source_down"]},
    }
    stages = [RECORD | keys for keys in mistakes.values()]
    result = workspace.mxpipe("check", write_pipeline(workspace, {}, stages), status=2)
    for complaint in mistakes:
        assert complaint in result.stdout + result.stderr
