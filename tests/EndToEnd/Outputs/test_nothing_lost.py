"""A result is neither lost nor doubled, whatever happens to the files around a run."""

import contextlib
import csv
import json
import os
import shutil
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest

from event_servers import Receiver
from live_run import write_pipeline
from service import API
from walkers import COUNT, events_of, live_walkers, run, walkers

JSONL = {"type": "write_jsonl"}
STORE = {"type": "store_events"}
ZONE = {"type": "zone", "name": "hall", "polygon": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}


def query(workspace, sql):
    with contextlib.closing(sqlite3.connect(workspace.out / "events.db")) as database:
        return database.execute(sql).fetchall()


def stored(workspace):
    """Crossings, as events and as the total."""
    events = "SELECT count(*) FROM events WHERE type = 'line_crossed'"
    return query(workspace, f"SELECT ({events}), sum(total_in) FROM totals WHERE label = ''")[0]


def crossings(records):
    return [event["id"] for event in events_of(records) if event["type"] == "line_crossed"]


@pytest.mark.parametrize("rotates", [False, True])
def test_results_go_on_after_their_files_are_taken_away(workspace, launch, rotates):
    running = launch({"a": live_walkers(workspace)}, *COUNT, STORE, JSONL)
    running.until(lambda: crossings(running.records()) and (workspace.out / "events.db").exists())
    if rotates:
        (workspace.out / "results.jsonl").rename(workspace.out / "old.jsonl")
    else:
        workspace.out.rename(workspace.folder / "gone")
        shutil.rmtree(workspace.folder / "gone")
    running.until(lambda: len(crossings(running.records())) >= 3)
    assert running.interrupt() == 0
    assert stored(workspace)[1] == running.frames()[-1]["lines"]["door"]["in"]


def test_resume_makes_deleted_results_again(workspace):
    sources = {"a": walkers(workspace, 2), "b": walkers(workspace, 3, "b.txt")}
    run(workspace, sources, STORE, JSONL)
    (workspace.out / "results.jsonl").unlink()
    run(workspace, sources, STORE, JSONL, options=["--resume"])
    assert (len(crossings(workspace.records())), stored(workspace)) == (5, (5, 5))


def test_a_second_process_is_kept_out_of_the_folder(workspace, launch):
    running = launch({"a": live_walkers(workspace)}, *COUNT, JSONL)
    running.more_frames(1)
    assert (
        "another run is writing to 'out'"
        in run(workspace, {"b": walkers(workspace, 1, "b.txt")}, JSONL, status=2).stderr
    )
    assert {record["source"] for record in running.records()} == {"a"}
    running.kill()
    run(workspace, {"b": walkers(workspace, 1, "b.txt")}, JSONL)


def test_a_recording_counts_once_and_another_under_its_name_adds(workspace):
    for count, total in ((2, 2), (2, 2), (3, 5), (2, 5), (3, 5)):
        run(workspace, {"door": walkers(workspace, count)}, ZONE, STORE, JSONL)
        last = workspace.records()[-1]
        assert (stored(workspace), last["lines"]["door"]["in"], last["zones"]["hall"]["entered"]) == (
            (total, total),
            total,
            total,
        )


def test_a_part_of_a_recording_does_not_replace_the_whole(workspace):
    run(workspace, {"door": walkers(workspace, 4)}, STORE)
    assert "its events stay" in run(workspace, {"door": walkers(workspace, 4, max_frames=25)}, STORE).stderr
    assert stored(workspace) == (4, 4)


def test_recordings_that_the_service_is_given_under_one_name_add_up(workspace, service):
    for count in (2, 3):
        rows = (workspace.folder / walkers(workspace, count)["detections"]).read_text().splitlines()
        head = {"width": 1000, "height": 4000}
        lines = [
            head
            | {
                "frame": n,
                "time": n / 10,
                "objects": [{"box": [x, y, x + 60, y + 80], "score": 0.9, "label": "person"}],
            }
            for n, (x, y) in enumerate(map(int, row.split(",")[2:4]) for row in rows)
        ]
        workspace.write(f"{count}.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    service.start({}, *COUNT, STORE, options=["--allow-folder", workspace.folder])
    for count in (2, 3, 2):
        service.add("door", f"{count}.jsonl")
        service.wait_for_state("door", "done")
        service.request("DELETE", f"{API}/sources/door", status=204)
    service.stop()
    assert stored(workspace) == (5, 5)


def test_a_database_of_the_first_release_is_added_to(workspace):
    workspace.out.mkdir()
    shutil.copy(Path(__file__).parents[1] / "Support" / "release-0.1/events.db", workspace.out)
    assert stored(workspace) == (1, 1)
    run(workspace, {"door": walkers(workspace, 2)}, ZONE, STORE)
    assert stored(workspace) == (3, 3)


def test_a_locked_database_holds_up_no_frame_and_loses_no_event(workspace, launch):
    running = launch({"a": live_walkers(workspace)}, *COUNT, STORE, JSONL)
    running.until(lambda: len(crossings(running.records())) >= 2)
    with contextlib.closing(sqlite3.connect(workspace.out / "events.db", isolation_level=None, timeout=60)) as other:
        other.execute("BEGIN IMMEDIATE")
        running.until(lambda: "events wait in memory" in running.log())
        running.more_frames(100)
    assert running.interrupt() == 0
    assert stored(workspace) == (len(crossings(running.records())),) * 2


def test_rows_and_zone_totals_survive_kills_and_restarts(workspace, launch):
    # A zone that is 12 hours from its midnight, so that all runs fall in one day.
    zone = f"Etc/GMT{time.gmtime().tm_hour - 12:+}"
    stages = [*COUNT, ZONE, STORE, {"type": "write_counts", "interval": 86400, "time_zone": zone}, JSONL]
    open_rows = workspace.out / "counts.csv.open"

    def counted(path):
        with contextlib.suppress(FileNotFoundError), path.open() as file:
            return [(row[2], int(row[5])) for row in csv.reader(file) if row[0] == "a"]
        return []

    reached = 0
    for kills in (True, False, True, False):
        running = launch({"a": live_walkers(workspace)}, *stages)
        running.until(lambda least=reached + 2: dict(counted(open_rows)).get("door", 0) >= least)
        running.kill() if kills else running.interrupt()
        reached = dict(counted(open_rows if kills else workspace.out / "counts.csv"))["door"]
    assert [name for name, _ in counted(workspace.out / "counts.csv")] == ["door", "hall"]
    assert not open_rows.exists()
    [(entries, total)] = query(
        workspace, "SELECT (SELECT count(*) FROM events WHERE type = 'zone_entered'), max(entered) FROM zones"
    )
    assert total == entries >= 6


@pytest.fixture
def small_disk(workspace):
    workspace.out.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", workspace.out], capture_output=True
    ).returncode:
        pytest.skip("cannot mount a small disk")
    yield workspace.out
    subprocess.run(["umount", "--lazy", workspace.out], check=True)


def test_a_full_disk_pauses_video_and_loses_no_event(workspace, small_disk, service, long_clip):
    sources = {"a": live_walkers(workspace), "v": {"uri": str(long_clip), "realtime": True, "loop": True}}
    with Receiver() as receiver:

        def received(kind):
            return {event["id"] for event in receiver.events if event["type"] == kind}

        outputs = [STORE, {"type": "webhook", "url": receiver.url}, {"type": "write_video", "sources": ["v"]}]
        service.start(sources, *COUNT, *outputs).until(
            lambda: received("line_crossed") and (small_disk / "v.mp4").exists()
        )
        with contextlib.suppress(OSError), (small_disk / "fill").open("wb", buffering=0) as fill:
            while True:
                fill.write(bytes(4096))
        wanted = len(received("line_crossed")) + 5
        service.until(lambda: received("disk_low") and len(received("line_crossed")) >= wanted)
        assert service.request("GET", "/healthz", status=503).json["disk_low"]
        (small_disk / "fill").unlink()
        service.until(lambda: received("disk_ok") and (small_disk / "v.2.mp4").exists())
        service.request("GET", "/healthz")
        service.stop()
        events, total = stored(workspace)
        assert events == total >= len(received("line_crossed")) >= total - 1


def test_only_what_is_asked_for_is_deleted(workspace):
    def segments():
        return sorted(path.name for path in workspace.out.iterdir())

    stage = JSONL | {"path": "{source}.jsonl", "segment": 2, "if_exists": "append"}
    run(workspace, {"a": walkers(workspace, 3)}, stage)
    for name in ("b-000000.jsonl", "a-20240131.jsonl"):
        workspace.write(f"out/{name}", "mine")
    for name in segments():
        if name != "a-000002.jsonl":
            os.utime(workspace.out / name, (0, time.time() - 3 * 86400))
    run(workspace, {"a": walkers(workspace, 1)}, stage | {"keep": 2})
    assert segments() == ["a-000002.jsonl", "a-000003.jsonl", "a-20240131.jsonl", "b-000000.jsonl"]
    run(workspace, {"a": walkers(workspace, 1)}, stage | {"max_gb": 1e-6})
    assert segments() == ["a-000004.jsonl", "a-20240131.jsonl", "b-000000.jsonl"]
    assert "need 'segment'" in run(workspace, {"a": walkers(workspace, 1)}, JSONL | {"keep": 1}, status=2).stderr


def test_old_clips_go_with_their_snapshots(workspace, clip):
    (workspace.out / "clips/a").mkdir(parents=True)
    for name in ("a/000007.mp4", "a/000007.jpg", "a/000007.2.mkv", "a/000008.txt"):
        workspace.write(f"out/clips/{name}", "old")
        os.utime(workspace.out / "clips" / name, (0, 0))
    workspace.mxpipe("run", write_pipeline(workspace, {"a": str(clip)}, [{"type": "record_clips", "keep": 1}]))
    assert [path.name for path in (workspace.out / "clips/a").iterdir()] == ["000008.txt"]


def test_old_events_go_and_the_totals_stay(workspace):
    run(workspace, {"a": walkers(workspace, 2, start_time="2001-01-01T00:00:00Z")}, STORE)
    run(workspace, {"a": walkers(workspace, 3)}, STORE | {"keep": 30})
    assert stored(workspace) == (3, 5)
    run(workspace, {"a": walkers(workspace, 1000)}, STORE | {"max_gb": 0.0002})
    events, total = stored(workspace)
    assert (100 < events < 600, total) == (True, 1005)
    assert json.loads(query(workspace, "SELECT json FROM events ORDER BY rowid DESC")[0][0])["track"] == 1005
