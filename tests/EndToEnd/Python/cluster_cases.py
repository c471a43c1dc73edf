"""mxcluster on a head and two worker nodes. test_cluster.py runs these."""

import json
import os
import re
import signal
import socket
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import media
import stub_model
from event_servers import Receiver
from live_run import PATIENCE_SECONDS, wait_for, write_pipeline
from local_cluster import LocalCluster, family_of
from mxbase import Error
from mxbase.cluster.__main__ import execute
from mxbase.cluster._plan import Plan
from rtsp_server import USERNAME
from walkers import COUNT, events_of, walkers
from workspace import Workspace, read_records

MXCLUSTER = [sys.executable, "-m", "mxbase.cluster"]


@pytest.fixture(scope="module")
def head():
    # A killed node refuses connections, and is soon given up. A slow one is not.
    return LocalCluster({"health_check_initial_delay_ms": 0, "health_check_period_ms": 200})


@pytest.fixture
def cluster(head):
    head.keep_nodes(2)
    return head


@pytest.fixture
def workspace(tmp_path, head):
    workspace = Workspace(tmp_path, Path(os.environ["MXPIPE"]).resolve())
    workspace.environment["RAY_ADDRESS"] = head.address
    return workspace


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


def plan_of(workspace, pipeline, *overrides):
    with mock.patch.dict(os.environ, workspace.environment):
        return Plan(str(workspace.folder / pipeline), [], str(workspace.out), overrides)


class Background:
    def __init__(self, workspace, *arguments):
        self.path = workspace.folder / "log"
        with self.path.open("w") as log:
            self.process = workspace.start(*MXCLUSTER, *arguments, stdout=log, stderr=log)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()

    def log(self):
        return self.path.read_text()

    def until(self, condition):
        def met():
            assert self.process.poll() is None, self.log()
            return condition()

        return wait_for(met, self.log)

    def expect(self, status):
        assert self.process.wait(10 * PATIENCE_SECONDS) == status, self.log()

    def workers(self, camera):
        return [int(number) for number in re.findall(rf"'{camera}' runs on .*, in process (\d+)", self.log())]


def writes(process, name):
    with suppress(OSError):
        files = [os.readlink(link) for link in Path(f"/proc/{process}/fd").iterdir()]
        return any("/attempts/" in file and file.endswith(name) for file in files)
    return False


def freeze_writer(cluster, name):
    """Stops a worker that is in the middle of such a file, and gives its process."""
    for process in [process for node in cluster.nodes for process in family_of(node) if writes(process, name)]:
        os.kill(process, signal.SIGSTOP)
        if writes(process, name):
            return process
        os.kill(process, signal.SIGCONT)
    return None


def outputs(folder):
    files = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    skipped = (".cluster", "summary")
    return {name: path.read_bytes() for name, path in files.items() if not name.startswith(skipped)}


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def statuses(folder):
    return {source["name"]: source["status"] for source in summary(folder)["sources"]}


def assert_same_as_one_process(workspace, *arguments, status=0):
    single = workspace.folder / "single"
    workspace.mxpipe("run", *arguments, "-o", single, "--threads", 1, status=status)
    (single / "webhook.outbox").unlink(missing_ok=True)
    ours, expected = outputs(workspace.out), outputs(single)
    assert sorted(ours) == sorted(expected)
    order = list(statuses(single))
    source_of = {
        "results.jsonl": lambda line: json.loads(line)["source"],
        "counts.csv": lambda line: line.decode().split(",")[0],
    }
    for name, content in expected.items():
        if name in source_of:
            # One process mixes the lines of its sources.
            lines = content.splitlines(keepends=True)
            places = [["source", *order].index(source_of[name](line)) for line in lines]
            content = b"".join(line for _, line in sorted(zip(places, lines, strict=True), key=lambda pair: pair[0]))
        assert ours[name] == content, name
    for key in ("frames", "objects", "failed", "lines", "sources"):
        assert summary(workspace.out).get(key) == summary(single).get(key)


def test_an_archive_is_the_same_as_from_one_process_though_a_node_is_killed(workspace, cluster):
    names = ["monday/door.avi", "tuesday/door.avi", "tuesday/yard {x}.avi"]
    for number, name in enumerate(names):
        (path := workspace.folder / "night" / name).parent.mkdir(parents=True, exist_ok=True)
        media.first_frames(os.environ["MXBASE_TEST_VIDEO"], 16 + number, path)
    (workspace.folder / "night/monday/broken.avi").write_text("no video")
    stages = [
        {"type": "detect", "model": os.environ["MXBASE_TEST_MODEL"], "classes": ["person"]},
        *COUNT,
        {"type": "write_jsonl"},
        {"type": "write_counts", "interval": 1},
        {"type": "write_mot"},
        {"type": "draw"},
        {"type": "write_video"},
    ]
    arguments = [write_pipeline(workspace, {}, stages), "-i", "night/monday", "-i", "night/tuesday"]
    with Background(workspace, "files", *arguments) as running:
        worker = running.until(lambda: freeze_writer(cluster, "results.jsonl"))
        cluster.signal_node(cluster.node_of(worker), signal.SIGKILL)
        running.expect(1)
    assert re.search(r"sources: 3 done, 1 failed\n  broken: .*broken\.avi", running.log())
    assert {"monday/door.mp4", "tuesday/door.txt", "yard {x}.mp4", "counts.csv"} < set(outputs(workspace.out))
    assert len(workspace.records()) == 16 + 17 + 18
    assert all(record["objects"] for record in workspace.records())
    assert_same_as_one_process(workspace, *arguments, status=1)
    assert not (workspace.out / ".cluster/attempts").exists()


def test_resume_does_only_what_is_left(workspace, cluster, receiver):
    workspace.environment["TOKEN"] = "a${b}$${c}"
    sources = {name: walkers(workspace, 2, f"{name}.txt") for name in "abc"}
    hook = {"type": "webhook", "url": receiver.url, "token": "${TOKEN}", "drain": 3600, "sources": ["b", "c"]}
    pipeline = write_pipeline(workspace, sources, [*COUNT, {"type": "write_jsonl"}, {"type": "write_mot"}, hook])
    # A file is not done while its events wait.
    held = {"b", "c"}
    receiver.answer = lambda event: 503 if event["source"] in held else 200

    def waits_after(name):
        return receiver.requests and statuses(workspace.out)[name] == "done"

    with Background(workspace, "files", pipeline) as running:
        running.until(lambda: waits_after("a"))
        with pytest.raises(Error, match="another mxcluster"), plan_of(workspace, pipeline).holding_folder():
            pass
        running.process.send_signal(signal.SIGINT)
        running.expect(130)
    assert set(outputs(workspace.out)) == {"a.txt", "results.jsonl"}
    assert {record["source"] for record in workspace.records()} == {"a"}
    first = (workspace.out / "a.txt").stat().st_mtime_ns

    held.remove("b")
    with Background(workspace, "files", pipeline, "--resume") as running:
        running.until(lambda: waits_after("b"))
        running.process.kill()
    assert set(outputs(workspace.out)) == {"a.txt", "b.txt", "results.jsonl"}

    held.clear()
    assert "1 done, 2 done earlier" in workspace.execute(*MXCLUSTER, "files", pipeline, "--resume").stderr
    assert (workspace.out / "a.txt").stat().st_mtime_ns == first
    sent = {event["id"] for event in events_of(workspace.records()) if event["source"] != "a"}
    assert {event["id"] for event in receiver.events} == sent
    assert len(sent) == 4
    assert {headers["Authorization"] for _, headers in receiver.requests} == {"Bearer a${b}$${c}"}
    assert_same_as_one_process(workspace, pipeline)
    with pytest.raises(Error, match="stages have changed"):
        plan_of(workspace, pipeline, "track.max_age=9").split.begin(str(workspace.out / "summary.json"), True)


@pytest.mark.parametrize(
    ("command", "stage", "keys", "options", "message"),
    [
        ("files", {"type": "store_events"}, {}, [], "'store_events' adds to one database"),
        ("files", {"type": "write_jsonl", "path": "../a.jsonl"}, {}, [], "inside the output folder"),
        ("files", {"type": "write_jsonl", "if_exists": "append"}, {}, [], "writes each file whole"),
        ("files", {"type": "write_mot", "path": "all.txt"}, {}, [], "needs {source}"),
        ("files", {"type": "mosaic"}, {}, [], "needs all its sources"),
        ("files", {"type": "draw"}, {"loop": True}, [], "takes only files"),
        ("files", {"type": "draw"}, {}, ["--address", "local"], "of a running cluster"),
        ("cameras", {"type": "draw"}, {}, [], "takes only cameras"),
        ("cameras", {"type": "write_jsonl", "path": "-"}, {"realtime": True}, [], "inside the output folder"),
    ],
)
def test_refusals_touch_nothing(workspace, capsys, command, stage, keys, options, message):
    source = {"uri": os.environ["MXBASE_TEST_VIDEO"]} | keys
    detect = {"type": "detect", "model": os.environ["MXBASE_TEST_MODEL"]}
    pipeline = write_pipeline(workspace, {"a": source, "b": source}, [detect, *COUNT, stage])
    assert execute([command, str(workspace.folder / pipeline), "-o", str(workspace.out), *options]) == 2
    assert message in capsys.readouterr().err
    assert not workspace.out.exists()


def test_a_shipped_pipeline_is_found_by_its_name(workspace):
    model = f"detect.model={os.environ['MXBASE_TEST_MODEL']}"
    plan = Plan("count-people", [os.environ["MXBASE_TEST_VIDEO"]], str(workspace.out), [model])
    assert "write_jsonl" in [output.name for output in plan.outputs]


def test_flags_cannot_be_abbreviated(capsys):
    with pytest.raises(SystemExit):
        execute(["files", "absent.yaml", "--res"])
    assert "unrecognized arguments: --res" in capsys.readouterr().err


def test_a_cluster_that_is_not_there_is_named(workspace, capsys):
    pipeline = workspace.folder / write_pipeline(workspace, {"a": walkers(workspace, 1)}, COUNT)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert execute(["files", str(pipeline), "-o", str(workspace.out), "--address", address]) == 2
    assert f"cannot join a Ray cluster at '{address}'" in capsys.readouterr().err


def install_pacer(folder):
    """A detector whose one person stands the further to the right the brighter the picture is."""
    fixed, moving = np.zeros((2, *stub_model.OUTPUT_SHAPE), np.float32)
    fixed[0, 0, :6] = [0, 26, 3, 3, 1, 1]
    moving[0, 0, 0] = stub_model.SIDE / 8 / 255
    graph = helper.make_graph(
        [
            helper.make_node("ReduceMax", ["images"], ["brightest"], keepdims=0),
            helper.make_node("Mul", ["moving", "brightest"], ["shift"]),
            helper.make_node("Add", ["fixed", "shift"], ["output"]),
        ],
        "pacer",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, (1, 3, stub_model.SIDE, stub_model.SIDE))],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, stub_model.OUTPUT_SHAPE)],
        [numpy_helper.from_array(fixed, "fixed"), numpy_helper.from_array(moving, "moving")],
    )
    model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)])
    (folder / "pacer.onnx").write_bytes(model.SerializeToString())
    stub_model.write_card(folder, "pacer", {"file": "pacer.onnx"})
    return {"type": "detect", "model": "pacer.yaml"}


def lives(folder):
    """The frames' results of each worker that a camera has had."""
    path = folder / "results.jsonl"
    found = []
    for record in map(json.loads, path.read_text().split("\n")[:-1] if path.exists() else []):
        if record["frame"] is not None:
            if not found or record["frame"] <= found[-1][-1]["frame"]:
                found.append([])
            found[-1].append(record)
    return found


def crossings(counted):
    return counted["lines"]["door"]["in"] + counted["lines"]["door"]["out"]


def test_a_camera_comes_back_on_another_node_and_its_counts_go_on(workspace, cluster, rtsp_server):
    password = "hunter2-of-the-hall"
    rtsp_server.start(users={USERNAME: password})
    rtsp_server.feed("hall", (64, 64), "geq='126+50*sin(PI*T)':128:128")
    url = rtsp_server.url("hall", credentials=f"{USERNAME}:{password}")
    pipeline = write_pipeline(workspace, {}, [install_pacer(workspace.folder), *COUNT, {"type": "write_jsonl"}])
    hall = workspace.out / "hall"

    def saved():
        return json.loads((hall / ".cluster/counters.json").read_text())

    def counts_in_life(number):
        found = lives(hall)
        return len(found) >= number and len(events_of(found[number - 1])) >= 2

    with Background(workspace, "cameras", pipeline, "-i", f"hall={url}") as running:
        running.until(lambda: counts_in_life(1) and running.workers("hall") and crossings(saved()) >= 2)
        node = cluster.node_of(running.workers("hall")[0])
        cluster.signal_node(node, signal.SIGKILL)
        before = saved()
        running.until(lambda: counts_in_life(2) and len(running.workers("hall")) == 2)
        assert cluster.node_of(running.workers("hall")[1]) != node

        # As a successor does, when Ray has given up a node that still runs.
        (hall / ".cluster/owner").write_text("another")
        running.until(lambda: len(lives(hall)) == 3)
        assert password not in Path(f"/proc/{running.process.pid}/cmdline").read_text()
        running.process.send_signal(signal.SIGINT)
        running.expect(0)

    first, second, third = lives(hall)
    # A kill may fall between the writing of a crossing and its saving.
    assert crossings(before) - 1 <= crossings(first[-1]) <= crossings(before) + 1
    assert crossings(second[0]) == crossings(before) >= 2
    assert crossings(second[-1]) == crossings(before) + len(events_of(second))
    assert min(event["track"] for event in events_of(second)) > before["last_track"]
    assert crossings(saved()) == crossings(third[-1]) > crossings(before)
    files = [path for folder in (cluster.logs, workspace.out) for path in folder.rglob("*") if path.is_file()]
    assert any(b"'hall' runs on" in path.read_bytes() for path in files)
    assert [path for path in [*files, running.path] if password.encode() in path.read_bytes()] == []


def test_each_camera_has_a_folder_and_one_that_fails_is_named(workspace, cluster):
    sources = {name: walkers(workspace, 2, fps=50, realtime=True, max_delay=60) for name in ("a", "b", "c")}
    pipeline = write_pipeline(workspace, sources, [*COUNT, {"type": "write_jsonl"}, {"type": "store_events"}])
    counters = {"version": 1, "last_track": 7, "lines": {"door": {"in": 40, "out": 0, "classes": {}}}}
    for name, text in (("a", json.dumps(counters)), ("c", "{")):
        (workspace.out / name / ".cluster").mkdir(parents=True)
        (workspace.out / name / ".cluster/counters.json").write_text(text)
    log = workspace.execute(*MXCLUSTER, "cameras", pipeline, status=1).stderr
    assert "room for 2 source(s)" in log
    assert re.search(r"error: c: .*counters\.json' is damaged", log)
    for name, total, tracks in (("a", 42, [8, 9]), ("b", 2, [1, 2])):
        assert [event["track"] for event in events_of(read_records(workspace.out / name / "results.jsonl"))] == tracks
        with closing(sqlite3.connect(workspace.out / name / "events.db")) as database:
            assert database.execute("SELECT source, total_in FROM totals WHERE label = ''").fetchall() == [
                (name, total)
            ]
