"""A source behind a motion gate sleeps, and the stages still give what they give when it does not."""

import fcntl
import json
import os
import signal
import subprocess
import time

import numpy as np
import pytest

import color_models
import media
from live_run import write_pipeline
from service import parts, source_path
from walkers import events_of

WIDTH, HEIGHT = color_models.FILM_SIZE
FPS = 10
LINE = {"type": "count_line", "from": [0.5, 0], "to": [0.5, 1]}
JSONL = {"type": "write_jsonl"}


def film(workspace, seconds, paint, *options, group=2, noise=4):
    """Writes in.mp4: a dark scene with a clock and noise, on which `paint` gets the time and each picture."""
    random = np.random.default_rng(1)
    scene = random.integers(0, 40, (HEIGHT // 8, WIDTH // 8, 1)).repeat(8, 0).repeat(8, 1).repeat(3, 2)
    with (workspace.folder / "in.rgb").open("wb") as raw:
        for frame in range(seconds * FPS):
            picture = (scene + random.integers(0, noise, (HEIGHT, WIDTH, 1))).astype(np.uint8)
            picture[4:12, 20:26] = frame // FPS % 3 * 45
            paint(frame / FPS, picture)
            raw.write(picture.tobytes())
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{WIDTH}x{HEIGHT}", "-r", FPS, "-i", raw.name]
    codec = f"-c:v libx264 -preset veryfast -pix_fmt yuv420p -bf 0 -sc_threshold 0 -g {group * FPS}"
    media.ffmpeg(*source, *codec.split(), *options, workspace.folder / "in.mp4")


def walk(*stops, y=80):
    """Through stops of (seconds, x)."""
    times, places = zip(*stops, strict=True)

    def paint(now, picture):
        if times[0] <= now <= times[-1]:
            x = int(np.interp(now, times, places))
            picture[y : y + 64, x : x + 28] = (0, 255, 0)

    return paint


def gated(workspace):
    return [color_models.finder(workspace) | {"motion_gate": True}, {"type": "track"}]


def run(workspace, *stages, options=(), **keys):
    pipeline = write_pipeline(workspace, {"in": {"uri": "in.mp4"} | keys}, [*gated(workspace), *stages])
    workspace.mxpipe("run", pipeline, "--summary", "summary.json", *options)
    (source,) = json.loads((workspace.folder / "summary.json").read_text())["sources"]
    return source.get("asleep", 0) / source["frames"]


def happenings(workspace):
    return [(event["type"], pytest.approx(event["time"], abs=0.15)) for event in events_of(workspace.records())]


@pytest.mark.pixels
def test_tracks_and_counts_are_whole_on_any_number_of_threads(workspace):
    film(workspace, 30, walk((12.7, 10), (15.3, 280)))
    assert run(workspace, LINE, JSONL, sleep=False) == 0
    awake, crossings = workspace.records(), happenings(workspace)
    assert run(workspace, LINE, JSONL, options=["--threads", 1]) > 0.55
    asleep = workspace.records()
    assert [(each["frame"], each["time"]) for each in asleep] == [(each["frame"], each["time"]) for each in awake]
    assert [each["objects"] for each in asleep[127:153]] == [each["objects"] for each in awake[127:153]]
    assert happenings(workspace) == crossings == [("line_crossed", pytest.approx(14, abs=0.3))]
    run(workspace, LINE, JSONL, options=["--threads", 6])
    assert workspace.records() == asleep


def test_someone_who_stands_still_stays_in_the_zone_and_raises_its_timer(workspace):
    film(workspace, 60, walk((3, 10), (5, 150), (48, 150), (50, 290)), group=5)
    zone = {"type": "zone", "polygon": [[0.3, 0], [0.8, 0], [0.8, 1], [0.3, 1]]}
    stages = [zone, zone | {"name": "loitering", "min_duration": 30}, JSONL]
    run(workspace, *stages, sleep=False)
    awake = happenings(workspace)
    assert run(workspace, *stages) > 0.4
    assert happenings(workspace) == awake
    assert [kind for kind, _ in awake if kind.startswith("zone")] == ["zone_entered"] * 2 + ["zone_left"] * 2
    assert all(record["zones"]["zone"]["count"] == 1 for record in workspace.records()[60:480])


def test_someone_who_is_only_ever_among_waving_branches_is_counted(workspace):
    person = walk((20.3, 85), (23.3, 205))

    def paint(now, picture):
        picture[70:150, 80:240] = (60 * (np.sin(np.arange(160) / 3 + 5 * now) > 0))[:, None]
        person(now, picture)

    film(workspace, 34, paint)
    assert run(workspace, LINE, JSONL) > 0.5
    assert happenings(workspace) == [("line_crossed", pytest.approx(21.8, abs=0.4))]
    assert not any(record.get("asleep") for record in workspace.records()[203:233])


def test_motion_far_from_the_line_wakes_only_a_pipeline_that_keeps_all_objects(workspace):
    film(workspace, 20, walk((4, 0), (8, 100), (12, 0), (16, 100), (20, 0)))
    line = LINE | {"from": [0.9, 0.4], "to": [0.9, 1]}
    assert run(workspace, line, {"type": "write_counts"}) > 0.8
    assert run(workspace, line, JSONL) < 0.2


def test_a_clip_keeps_its_lead_in(workspace):
    film(workspace, 30, walk((20, 100), (22, 220)))
    assert run(workspace, LINE, {"type": "record_clips", "before": 8, "after": 3}) > 0.5
    (clip,) = workspace.out.rglob("*.mp4")
    assert media.frame_count(clip) == pytest.approx((24 - 12) * FPS, abs=3)
    assert clip.with_suffix(".jpg").exists()


@pytest.mark.parametrize("rate", ["-crf 20", "-b:v 500k -maxrate 500k -bufsize 500k"])
@pytest.mark.parametrize("problem", ["frozen", "black"])
def test_picture_health_notices_a_problem_that_begins_in_sleep(workspace, problem, rate):
    held = []

    def paint(now, picture):
        held[:] = held if now > 9 else [picture.copy() * (problem == "frozen")]
        picture[:] = held[0] if 9 <= now < 35 else picture

    film(workspace, 44, paint, *rate.split(), noise=14)
    assert run(workspace, {"type": "picture_health"}, JSONL) > 0.2
    times = {event["type"]: event["time"] for event in events_of(workspace.records())}
    assert times == {f"picture_{problem}": pytest.approx(25, abs=6.1), "picture_recovered": pytest.approx(37, abs=1.5)}


@pytest.mark.parametrize(
    ("stages", "keys", "said"),
    [
        ([LINE, JSONL], {}, "sleeps while nothing moves, if"),
        ([LINE, {"type": "draw"}, {"type": "record_clips"}], {}, "sleeps while nothing moves near its lines and zones"),
        ([{"type": "write_video"}], {"sleep": True}, "stays awake, since 'write_video' needs every frame"),
        ([{"type": "redact"}, JSONL], {}, "stays awake, since 'redact"),
        ([JSONL], {"sleep": False}, "stays awake, since it has 'sleep: false'"),
    ],
)
def test_explain_says_what_keeps_a_source_awake(workspace, stages, keys, said):
    film(workspace, 7, lambda *_: None)
    assert (run(workspace, *stages, **keys) > 0) == said.startswith("sleeps")
    assert said in workspace.mxpipe("explain", "pipeline.yaml").stdout


def test_bench_gives_the_share_of_time_asleep(workspace):
    film(workspace, 12, lambda *_: None)
    pipeline = write_pipeline(workspace, {"in": "in.mp4"}, [*gated(workspace), JSONL])
    report = workspace.mxpipe("bench", pipeline, "--seconds", 1, "--warmup", 0, "--json").stdout
    assert 0.2 < json.loads(report)["asleep"]["in"] < 1


def test_a_camera_sleeps_loses_nothing_and_wakes_for_a_viewer(workspace, rtsp_server, service):
    film(workspace, 16, walk((8.2, 60), (10, 240)), group=1)
    rtsp_server.start()
    sender = ["ffmpeg", "-nostdin", "-v", "fatal", "-re", "-stream_loop", "-1", "-i", workspace.folder / "in.mp4"]
    output = ["-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp", rtsp_server.url("door")]
    rtsp_server.feeders.append(subprocess.Popen([*sender, *output]))
    rtsp_server.wait_for_publisher("door")
    service.start({"door": {"uri": rtsp_server.url("door"), "max_delay": 60}}, *gated(workspace), LINE, JSONL)
    service.until(lambda: (source := service.source("door"))["asleep"] > 0 and source["lines"]["count_line"]["out"])
    assert 0 < service.metric("source_asleep_ratio", source="door") < 1

    stream = parts(service.open("GET", source_path("door", "/preview.mjpg")))
    for _ in range(10):
        next(stream)
    asleep = service.source("door")["asleep"]
    service.more_frames("door", 3 * FPS)
    assert service.source("door")["asleep"] == asleep
    service.stop()
    frames = [record for record in workspace.records() if record["frame"] is not None]
    assert [record["frame"] for record in frames] == list(range(len(frames)))
    # Each keeps the moment of its own arrival.
    assert len({record["timestamp"] for record in frames if record.get("asleep")}) > asleep / 2


def test_stopping_finishes_what_cameras_have_fallen_behind_with(workspace, launch):
    film(workspace, 40, walk((3.2, 100), (4.6, 220)))
    # Its reader holds the pipeline up, as a slow machine would.
    workspace.out.mkdir()
    os.mkfifo(workspace.out / "slow.jsonl")
    sources = {f"c{number}": {"uri": "in.mp4", "realtime": True} for number in range(8)}
    run = launch(sources, *gated(workspace), LINE, JSONL | {"path": "slow.jsonl"})
    with (workspace.out / "slow.jsonl").open() as results:
        fcntl.fcntl(results, fcntl.F_SETPIPE_SZ, 4096)
        results.readline()
        time.sleep(7)
        run.process.send_signal(signal.SIGINT)
        crossed = {event["source"] for line in results for event in json.loads(line)["events"] if "track" in event}
    assert (run.wait(), crossed) == (0, set(sources))


@pytest.mark.parametrize("api", ["vaapi", "qsv"])
def test_a_graphics_chip_decodes_as_the_cpu_does_or_is_named_as_missing(workspace, clip, api):
    stages = [{"type": "decode", "device": api}, JSONL]
    process = workspace.start(workspace.program, "run", write_pipeline(workspace, {"in": str(clip)}, stages), stderr=-1)
    errors = process.communicate()[1].decode()
    if process.returncode == 0:
        assert len(workspace.records()) == media.CLIP_FRAMES
    else:
        assert (process.returncode, f"'device: {api}'" in errors) == (1, True), errors
