"""Cameras, played by real servers that die, freeze and come back."""

import itertools
import json
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

import pytest

import media
from live_run import write_pipeline
from mjpeg_camera import MjpegCamera
from rtsp_server import USERNAME
from workspace import read_records

JSONL = {"type": "write_jsonl"}
VIDEO = {"type": "write_video", "preset": "ultrafast"}
# Whatever is escaped or cut, one of the two words would still show. MediaMTX's RTSP takes no ':'.
PASSWORD = "Zebra@/?#%41 +&='\"\\é[Quokka"
# Longer than any test waits, so whatever ends in time did not wait for them.
NO_DEADLINES = dict.fromkeys(["connect_timeout", "first_frame_timeout", "read_timeout"], 3600)


def assert_no_password(text):
    assert "Zebra" not in text
    assert "Quokka" not in text


def timestamp(record):
    return datetime.fromisoformat(record["timestamp"])


def assert_delivers(run):
    started = datetime.now(UTC).replace(microsecond=0)
    run.more_frames(8)
    assert run.interrupt() == 0
    first, *frames = run.records()
    assert (first["frame"], [event["type"] for event in first["events"]]) == (None, ["source_up"])
    assert {(frame["width"], frame["height"]) for frame in frames} == {(96, 64)}
    assert frames[0]["time"] < frames[-1]["time"]
    assert_in_order(run.records())
    assert started <= timestamp(frames[-1]) <= datetime.now(UTC)
    assert_no_password(run.everything_written())


def assert_in_order(records):
    assert all(a["time"] <= b["time"] for a, b in itertools.pairwise(records))
    numbers = [record["frame"] for record in records if record["frame"] is not None]
    assert numbers == sorted(set(numbers))


@pytest.mark.parametrize(
    ("protocol", "transport"), [("rtsp", "tcp"), ("rtsp", "udp"), ("rtsps", "tcp"), ("hls", "tcp")], ids=str
)
def test_each_protocol_delivers_with_an_awkward_password(launch, rtsp_server, protocol, transport):
    rtsp_server.start(tls=protocol == "rtsps", users={USERNAME: PASSWORD})
    rtsp_server.feed("door")
    keys = {"username": USERNAME, "password": PASSWORD, "transport": transport}
    if protocol == "rtsps":
        keys["ca_file"] = str(rtsp_server.folder / "server.crt")
    assert_delivers(launch({"door": {"uri": rtsp_server.url("door", protocol)} | keys}, JSONL))
    assert protocol == "hls" or f"with {transport.upper()}" in rtsp_server.log()


def test_mjpeg_over_http_delivers(launch):
    password = f"{PASSWORD}:"
    with MjpegCamera(f"{USERNAME}:{password}") as camera:
        assert_delivers(launch({"door": {"uri": camera.url, "username": USERNAME, "password": password}}, JSONL))


@pytest.mark.parametrize(
    ("password", "typed"),
    [(PASSWORD, quote(PASSWORD, safe="")), ("Zebra@/#? Quokka", "Zebra@/#? Quokka")],
    ids=["escaped", "as it is"],
)
def test_a_password_may_stand_in_the_url(workspace, launch, rtsp_server, password, typed):
    rtsp_server.start(users={USERNAME: password})
    rtsp_server.feed("door")
    assert_delivers(launch({"door": rtsp_server.url("door", credentials=f"{USERNAME}:{typed}")}, JSONL))
    assert_no_password(workspace.mxpipe("explain", "pipeline.yaml").stdout)


@pytest.mark.parametrize("protocol", ["rtsp", "hls"])
def test_a_wrong_password_is_reported_but_not_shown(launch, rtsp_server, protocol):
    rtsp_server.start(users={USERNAME: "another"})
    rtsp_server.feed("door")
    run = launch({"door": rtsp_server.url("door", protocol, f"{USERNAME}:{quote(PASSWORD, safe='')}")}, JSONL)
    run.until(run.events)
    run.interrupt()
    assert run.events() == ["source_down"]
    assert "401" in json.dumps(run.records()[0]["events"])
    assert_no_password(run.everything_written())


def test_a_recording_goes_on_when_the_camera_comes_back_at_another_size(launch, rtsp_server):
    rtsp_server.start()
    rtsp_server.feed("door")
    run = launch({"door": rtsp_server.url("door")}, JSONL, VIDEO)
    run.more_frames(5)
    rtsp_server.kill()
    run.until(lambda: "source_down" in run.events())
    before = run.frames()
    rtsp_server.start()
    rtsp_server.feed("door", (160, 120))
    run.more_frames(5)
    assert run.interrupt() == 0

    assert run.events() == ["source_up", "source_down", "source_up"]
    assert all(record["frame"] is None for record in run.records() if record["events"])
    assert_in_order(run.records())
    frames = run.frames()
    last, first = before[-1], frames[len(before)]
    assert (last["width"], first["width"]) == (96, 160)
    outage = (timestamp(first) - timestamp(last)).total_seconds()
    assert first["time"] - last["time"] == pytest.approx(outage, abs=0.25)
    times = [time for time, _ in media.packets(run.out / "door.mp4")]
    assert times == pytest.approx([frame["time"] - frames[0]["time"] for frame in frames], abs=0.001)
    assert media.frame_count(run.out / "door.mp4") == len(frames)


@pytest.mark.parametrize("transport", ["tcp", "udp"])
def test_a_frozen_camera_counts_as_down_until_it_thaws(launch, rtsp_server, transport):
    rtsp_server.start()
    rtsp_server.feed("door")
    run = launch({"door": {"uri": rtsp_server.url("door"), "transport": transport, "read_timeout": 0.5}}, JSONL)
    run.more_frames(3)
    rtsp_server.freeze()
    run.until(lambda: run.events()[-1] == "source_down")
    rtsp_server.thaw()
    run.more_frames(3)
    assert run.events()[-2:] == ["source_down", "source_up"]
    assert_in_order(run.records())


def test_a_kill_loses_nothing_of_a_camera_that_had_gone_quiet(launch, rtsp_server):
    rtsp_server.start()
    rtsp_server.feed("door")
    run = launch({"door": rtsp_server.url("door")}, VIDEO, JSONL)
    run.more_frames(5)
    rtsp_server.kill()
    run.until(lambda: "source_down" in run.events())
    run.until(lambda: len(media.packets(run.out / "door.mp4")) == len(run.frames()))
    run.kill()
    assert media.frame_count(run.out / "door.mp4") == len(run.frames())


def test_neither_the_others_nor_ctrl_c_wait_for_a_frozen_server(launch, rtsp_server):
    rtsp_server.start()
    rtsp_server.feed("door")
    with MjpegCamera() as camera:
        sources = {"door": {"uri": rtsp_server.url("door")} | NO_DEADLINES, "hall": camera.url}
        run = launch(sources, JSONL, VIDEO)
        run.more_frames(3, "door")
        rtsp_server.freeze()
        run.more_frames(10, "hall")
        assert run.interrupt() == 0
    for name in sources:
        assert media.frame_count(run.out / f"{name}.mp4") == len(run.frames(name))


def test_cameras_that_are_down_at_the_start_delay_nobody(launch, rtsp_server):
    rtsp_server.start()
    rtsp_server.freeze()
    with MjpegCamera() as camera:
        run = launch({"door": {"uri": rtsp_server.url("door")} | NO_DEADLINES, "hall": camera.url}, JSONL)
        run.more_frames(5, "hall")
        assert run.frames("door") == []
        rtsp_server.thaw()
        run.until(lambda: run.events("door") == ["source_down"])
        rtsp_server.feed("door")
        run.more_frames(3, "door")
    assert run.events("door") == ["source_down", "source_up"]


def test_a_camera_may_be_silent_for_as_long_as_read_timeout_allows(launch):
    with MjpegCamera(pauses=[0.04] * 40 + [3.5]) as camera:
        run = launch({"door": {"uri": camera.url} | NO_DEADLINES | {"first_frame_timeout": 3}}, JSONL)
        run.until(lambda: any(frame["frame"] > 45 for frame in run.frames()))
        assert run.events() == ["source_up"]


def test_hls_that_stops_is_down_and_none_of_it_plays_twice(workspace, launch, server):
    source = ["-f", "lavfi", "-i", "testsrc2=size=96x64:rate=25", "-t", 2, "-preset", "ultrafast", "-g", 25]
    media.ffmpeg(
        *source, "-hls_time", 1, "-hls_segment_filename", workspace.folder / "%d.ts", workspace.folder / "x.m3u8"
    )
    for name in ("0.ts", "1.ts"):
        server.serve(f"/{name}", (workspace.folder / name).read_bytes())

    def publish(segments, ending=""):
        listed = "".join(f"#EXTINF:1,\n{number}.ts\n" for number in range(segments))
        return server.serve("/door.m3u8", f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n{listed}{ending}".encode())

    def next_connection():
        before = server.requests.count("/0.ts")
        run.until(lambda: server.requests.count("/0.ts") > before)

    run = launch({"door": publish(1)}, JSONL)
    run.more_frames(1)
    publish(1, "#EXT-X-ENDLIST\n")
    next_connection()
    next_connection()
    publish(1)
    next_connection()
    publish(2, "#EXT-X-ENDLIST\n")
    run.until(lambda: len(run.events()) >= 4)
    assert run.events() == ["source_up", "source_down"] * 2
    assert run.frames()[-1]["frame"] == 49


def test_an_mp4_of_known_length_ends_and_another_is_a_camera(launch, server, clip):
    body = media.ffmpeg("-i", clip, "-c", "copy", "-movflags", "frag_keyframe+empty_moov", "-f", "mp4", "-")
    chunks = b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
    endless = server.serve("/endless.mp4", chunks, headers={"Content-Length": None, "Transfer-Encoding": "chunked"})
    run = launch({"camera": endless, "recording": server.serve("/whole.mp4", body)}, JSONL)
    run.until(lambda: run.events("camera").count("source_up") > 1 and run.frames("recording"))
    assert run.events("recording") == ["source_up"]


def test_files_in_a_mosaic_leave_a_camera_its_turn(workspace, launch, clip):
    workspace.environment["MXBASE_SETTINGS"] = workspace.write("settings.yaml", "threads: 1")
    files = {f"file{number}": {"uri": str(clip), "loop": True} for number in range(6)}
    with MjpegCamera() as camera:
        run = launch(
            files | {"door": camera.url}, JSONL | {"sources": ["door"]}, {"type": "mosaic", "size": [128, 128]}
        )
        run.more_frames(5, "door")


def test_a_camera_that_never_came_up_fails_the_run(launch, server):
    run = launch({"door": f"rtsp://127.0.0.1:{server.deaf_socket.getsockname()[1]}/door"}, JSONL)
    run.until(run.events)
    assert run.interrupt() == 1
    assert "sources: 0 done, 1 failed\n  door: it never came up" in run.log()


def test_a_missing_device_is_a_camera_that_is_down(launch):
    if Path("/dev/video99").exists():
        pytest.skip("this machine has a /dev/video99")
    run = launch({"usb": "/dev/video99"}, JSONL)
    run.until(run.events)
    run.interrupt()
    assert run.events() == ["source_down"]
    assert "No such file" in run.log()


def test_a_looped_file_goes_on_counting(workspace, clip):
    source = {"uri": str(clip), "loop": True, "max_frames": 12}
    workspace.mxpipe("run", write_pipeline(workspace, {"door": source}, [JSONL]))
    assert [record["frame"] for record in workspace.records()] == list(range(12))
    assert [record["time"] for record in workspace.records()] == pytest.approx([i / 25 for i in range(12)])


def test_a_file_in_real_time_takes_as_long_as_it_lasts(workspace, launch):
    run = launch({"door": {"uri": str(media.make_clip(workspace.folder / "door.mp4", 20)), "realtime": True}}, JSONL)
    started = datetime.now(UTC)
    assert run.wait() == 0
    last = run.frames()[-1]
    assert (last["frame"], last["time"]) == (19, pytest.approx(19 / 25, abs=0.1))
    assert (timestamp(last) - started).total_seconds() > 0.7


def test_a_restart_adds_segments_and_overwrites_none(workspace, launch, clip):
    sources = {name: {"uri": str(clip), "realtime": True, "loop": True} for name in ("door", "hall")}

    def record():
        count = len(list(workspace.out.glob("*.jsonl")))
        run = launch(sources, JSONL | {"segment": 0.3}, VIDEO | {"segment": 0.3})
        run.until(lambda: len(list(workspace.out.glob("*.jsonl"))) >= count + 3)
        assert run.interrupt() == 0
        return {path: path.read_bytes() for path in workspace.out.glob("*-*")}

    first, second = record(), record()
    assert first.items() < second.items()
    lines = [line for path in sorted(workspace.out.glob("*.jsonl")) for line in read_records(path)]
    frames = [line for line in lines if line["source"] == "door" and line["frame"] is not None]
    assert sum(len(media.packets(path)) for path in workspace.out.glob("door-*.mp4")) == len(frames)
