"""mxpipe bench. The figures depend on the machine, so these check counts, and how the figures relate."""

import json
import select
import signal
import subprocess
from collections import defaultdict
from itertools import pairwise

import pytest

import media
from event_servers import Receiver
from live_run import wait_for, write_pipeline
from walkers import COUNT, walkers
from workspace import DETECT

FRAMES = 40
FEW = ["--set", f"decode.max_frames={FRAMES}"]
# The run ends by its frames, and all of them count.
EXACT = [*FEW, "--warmup", 0, "--seconds", 500]
BRIEF = [*FEW, "--warmup", 0, "--seconds", 1]
DETECTOR = {"type": "detect", "model": "yolox-nano"}


@pytest.fixture
def scratch(workspace):
    folder = workspace.folder / "scratch"
    folder.mkdir()
    workspace.environment["TMPDIR"] = str(folder)
    return folder


def bench(workspace, *arguments, status=0):
    return json.loads(workspace.mxpipe("bench", *arguments, "--json", status=status).stdout)


def by_name(report):
    return {stage["name"]: stage for stage in report["stages"]}


def test_the_figures_agree_with_each_other(workspace, clip):
    report = bench(workspace, DETECT, "-i", f"a={clip}", "-i", f"b={clip}", "--threads", 2, *EXACT)
    assert (report["frames"], report["sources"], report["workers"], report["failures"]) == (2 * FRAMES, 2, 2, [])
    assert report["fps"] == pytest.approx(report["frames"] / report["seconds"], rel=1e-3)
    latency = report["latency_ms"]
    assert 0 < latency["p50"] <= latency["p90"] <= latency["p99"] <= latency["max"] <= 1020 * report["seconds"]
    assert latency["p50"] / 2.04 <= latency["mean"] <= latency["max"]
    assert report["cpu_ms_per_frame"] > 0
    assert report["memory_mb"] > 1

    stages = by_name(report)
    assert next(iter(stages)) == "decode"
    assert {stage["frames"] for stage in stages.values()} == {2 * FRAMES}
    assert sum(stage["share"] for stage in stages.values()) == pytest.approx(1, abs=1e-4)
    runs = {name: stage["model_runs"] for name, stage in stages.items() if stage["model_runs"]}
    assert runs == {"detect.infer": 2 * FRAMES}

    decode, inference, both = (report["floor"][row] for row in ("decode", "inference", "both"))
    assert 0 < inference["ms_per_frame"] <= stages["detect.infer"]["ms_per_frame"]
    assert both["ms_per_frame"] == pytest.approx(decode["ms_per_frame"] + inference["ms_per_frame"], abs=1e-5)
    assert both["fps"] == pytest.approx(min(decode["fps"], 2000 / both["ms_per_frame"]), rel=1e-3)
    assert decode["reached"] == pytest.approx(report["fps"] / decode["fps"], abs=1e-5)


def test_inference_counts_only_what_ran(workspace, clip):
    pipeline = write_pipeline(workspace, {"a": str(clip), "b": str(clip)}, [DETECTOR | {"sources": ["a"]}])
    report = bench(workspace, pipeline, *EXACT)
    assert (report["frames"], by_name(report)["detect.infer"]["model_runs"]) == (2 * FRAMES, FRAMES)
    pipeline = write_pipeline(workspace, {"a": str(clip)}, [{"type": "draw"}])
    assert bench(workspace, pipeline, *EXACT)["floor"]["inference"] is None


def test_frames_that_a_detector_skips_cost_no_inference(workspace, clip):
    pipeline = write_pipeline(workspace, {"a": str(clip)}, [DETECTOR | {"interval": 0.2}, {"type": "track"}])
    report = bench(workspace, pipeline, *EXACT)
    infer = by_name(report)["detect.infer"]
    assert 0 < infer["model_runs"] == infer["frames"] < report["frames"] / 2
    assert report["floor"]["inference"]["ms_per_frame"] <= infer["ms_per_frame"]


def test_the_readable_report(workspace, clip):
    text = workspace.mxpipe("bench", DETECT, "-i", clip, *FEW, "--warmup", 500).stdout
    assert text.startswith(f"{FRAMES} frames of 1 source(s)")
    starts = [line.split("  ")[0] for line in text.splitlines()]
    for row in (
        "rate",
        "latency",
        "CPU",
        "memory",
        "decode",
        "detect.infer",
        "decode alone",
        "inference alone",
        "both",
    ):
        assert row in starts
    assert "ended during the warm-up" in text
    assert "temporary folder, and deleted: write_jsonl" in text


def test_seconds_end_a_file_that_loops(workspace):
    pipeline = write_pipeline(workspace, {"hall": walkers(workspace, 1)}, COUNT)
    report = bench(workspace, pipeline, "--seconds", 1, "--warmup", 0.1)
    assert report["warmed_up"]
    assert report["seconds"] >= 1


def test_outputs_and_servers_are_left_alone(workspace, clip, scratch):
    kept = workspace.folder / "kept"
    kept.mkdir()
    workspace.out.mkdir()
    workspace.environment |= {"HOME": str(kept), "KEPT": str(kept)}
    precious = [kept / name for name in ("a.jsonl", "b.jsonl", "c.mp4", "d.txt", "e.db", "f.csv", "g.outbox", "0.jpg")]
    precious.append(workspace.out / "results.jsonl")
    for path in precious:
        path.write_text("precious")
    with Receiver() as receiver:
        writers = [
            {"type": "write_jsonl", "name": "usual"},
            {"type": "write_jsonl", "name": "piped", "path": "-"},
            {"type": "write_jsonl", "name": "absolute", "path": str(kept / "a.jsonl")},
            {"type": "write_jsonl", "name": "set"},
            {"type": "write_video", "name": "home", "path": "~/c.mp4"},
            {"type": "write_mot", "name": "variable", "path": "${KEPT}/d.txt"},
            {"type": "store_events", "name": "upward", "path": "../../kept/e.db"},
            {"type": "write_counts", "name": "counts", "path": str(kept / "f.csv")},
            {"type": "write_images", "name": "images", "path": str(kept / "{frame}.jpg")},
            {"type": "record_clips", "name": "clips"},
            {"type": "publish_video", "name": "stream", "url": f"rtsp://{receiver.mute_address}/a", "bitrate": 100},
        ]
        senders = [
            {"type": "webhook", "url": receiver.url, "outbox": str(kept / "g.outbox")},
            {"type": "publish_mqtt", "url": receiver.mute_address},
        ]
        zone = {"type": "zone", "polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}
        pipeline = write_pipeline(workspace, {"hall": str(clip)}, [DETECTOR, *COUNT, zone, *writers, *senders])
        report = bench(workspace, pipeline, *EXACT, "--set", f"set.path={kept / 'b.jsonl'}")
        assert receiver.requests == []
        assert select.select([receiver.mute], [], [], 0)[0] == []
    names = [writer["name"] for writer in writers]
    assert report["outputs"] == {"temporary": names, "left_out": ["webhook", "publish_mqtt"]}
    assert {by_name(report)[name]["frames"] for name in names} == {FRAMES}
    assert {*kept.iterdir(), *workspace.out.iterdir()} == set(precious)
    assert {path.read_text() for path in precious} == {"precious"}
    assert list(scratch.iterdir()) == []


def test_the_trace_has_a_slice_for_each_stage_and_frame(workspace, clip):
    name = 'the "hall"'
    report = bench(workspace, DETECT, "-i", f"{name}={clip}", "--threads", 2, *EXACT, "--trace", "trace.json")
    events = json.loads((workspace.folder / "trace.json").read_text())["traceEvents"]
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    slices = [event for event in events if event["ph"] == "X"]
    assert {event["args"]["source"] for event in slices} == {name}

    frames, spans = defaultdict(list), defaultdict(list)
    for event in slices:
        spans[event["tid"]].append((event["ts"], event["ts"] + event["dur"]))
        on_worker = tracks[event["tid"]] in ("worker 1", "worker 2")
        assert on_worker == (event["cat"] != "write")
        if "frame" in event["args"]:
            frames[event["cat"], event["name"]].append(event["args"]["frame"])
    for key in [("read", "decode"), ("write", "write_jsonl"), *(("stage", stage) for stage in by_name(report))]:
        assert sorted(set(frames[key]) if key[0] == "write" else frames[key]) == list(range(FRAMES)), key
    for track in spans.values():
        assert all(end <= start + 0.002 for (_, end), (start, _) in pairwise(sorted(track)))


@pytest.mark.parametrize("trace", ["pipeline.yaml", "own.mp4"])
def test_a_trace_cannot_replace_an_input(workspace, trace):
    pipeline = write_pipeline(workspace, {"a": str(media.make_clip(workspace.folder / "own.mp4"))}, [])
    before = (workspace.folder / trace).read_bytes()
    assert "input" in workspace.mxpipe("bench", pipeline, "--trace", trace, status=2).stderr
    assert (workspace.folder / trace).read_bytes() == before


def test_the_search_for_cameras_gives_the_most_that_kept_up(workspace, clip):
    stages = [DETECTOR | {"sources": ["hall"]}, {"type": "write_video", "path": "one.mp4"}, {"type": "record_clips"}]
    pipeline = write_pipeline(workspace, {"hall": str(clip)}, stages)
    search = bench(workspace, pipeline, *BRIEF, "--cameras", "--max-cameras", 3)["cameras"]
    outcomes = {trial["cameras"]: trial["kept_up"] for trial in search["trials"]}
    assert len(outcomes) == len(search["trials"])
    assert search["count"] == max([0, *(count for count, kept_up in outcomes.items() if kept_up)])
    assert search["at_limit"] == (search["count"] == 3)
    assert search["at_limit"] or not outcomes[search["count"] + 1]
    assert "1%" in search["criterion"]
    for trial in search["trials"]:
        assert not trial["kept_up"] or trial["worst_dropped_share"] <= 0.01
        # Paced copies give no more than 25 frames a second, beyond what was on its way.
        assert trial["frames"] <= trial["cameras"] * 25 * (trial["seconds"] + 2)


def test_no_machine_keeps_up_with_a_frame_every_nanosecond(workspace):
    line = {"source": "a", "width": 10, "height": 10, "objects": [], "events": []}
    lines = [json.dumps(line | {"frame": frame, "time": frame * 1e-9}) + "\n" for frame in range(2000)]
    pipeline = write_pipeline(workspace, {"a": {"detections": workspace.write("fast.jsonl", "".join(lines))}}, [])
    search = bench(workspace, pipeline, *BRIEF, "--cameras")["cameras"]
    assert (search["count"], [trial["cameras"] for trial in search["trials"]]) == (0, [1])


def test_only_recordings_are_copied_as_cameras(workspace):
    with Receiver() as receiver:
        camera = f"rtsp://admin:secret@{receiver.mute_address}/main"
        result = workspace.mxpipe("bench", DETECT, "-i", f"door={camera}", "--cameras", status=2)
    assert "'door' is live" in result.stderr
    assert "secret" not in result.stderr


def test_a_failed_source_is_reported(workspace, clip):
    broken = workspace.write("broken.mp4", "no video")
    report = bench(workspace, DETECT, "-i", clip, "-i", broken, *EXACT, status=1)
    assert report["frames"] == FRAMES
    assert [failure.split(":")[0] for failure in report["failures"]] == ["broken"]
    result = workspace.mxpipe("bench", DETECT, "-i", broken, status=1)
    assert (result.stdout, "no frame came through" in result.stderr) == ("", True)


def test_a_camera_that_never_answers_ends_the_bench(workspace):
    with Receiver() as receiver:
        camera = {"uri": f"rtsp://{receiver.mute_address}/main", "connect_timeout": 0.1}
        result = workspace.mxpipe("bench", write_pipeline(workspace, {"door": camera}, []), status=1)
    assert "door: it never came up" in result.stderr


@pytest.mark.parametrize("option", [("--seconds", 0), ("--seconds", "nan"), ("--warmup", -1), ("--max-cameras", 2)])
def test_wrong_options(workspace, clip, option):
    assert option[0] in workspace.mxpipe("bench", DETECT, "-i", clip, *option, status=2).stderr


def test_ctrl_c_leaves_nothing_behind(workspace, clip, scratch):
    command = [workspace.program, "bench", DETECT, "-i", clip, "--seconds", 500, "--trace", scratch / "trace.json"]
    with workspace.start(*command, stdout=subprocess.PIPE) as process:
        try:
            wait_for(lambda: list(scratch.rglob("*.jsonl")))
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == b""
        finally:
            process.kill()
    assert process.returncode == 128 + signal.SIGINT
    assert list(scratch.iterdir()) == []
