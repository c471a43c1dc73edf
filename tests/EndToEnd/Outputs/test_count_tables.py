"""write_counts and write_mot."""

import csv
import shutil
from datetime import datetime
from itertools import pairwise

import pytest

from walkers import COUNT, live_walkers, run, walkers

COUNTS = {"type": "write_counts"}


def rows(workspace, **wanted):
    path = workspace.out / "counts.csv"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [row for row in csv.DictReader(lines) if wanted.items() <= row.items()]


def columns(table, *names):
    return [",".join(row[name] for name in names) for row in table]


def test_rows_hold_each_interval_with_zeros_and_the_seconds_observed(workspace):
    zone = {"type": "zone", "name": "floor", "polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}
    aside = {"type": "count_line", "name": "aside", "from": [0.1, 0], "to": [0.1, 1], "sources": ["hall"]}
    sources = {"hall": walkers(workspace, 4, start_time="2026-03-01T08:00:02Z"), "yard": walkers(workspace, 4)}
    run(workspace, sources, zone, aside, COUNTS | {"interval": 4, "time_zone": "UTC"})
    assert columns(rows(workspace, source="hall", name="door"), "start", "in", "out", "seconds_observed") == [
        "2026-03-01T08:00:00+00:00,1,0,2",
        "2026-03-01T08:00:04+00:00,2,0,4",
        "2026-03-01T08:00:08+00:00,1,0,2",
    ]
    assert columns(rows(workspace, name="aside"), "source", "in", "out") == ["hall,0,0"] * 3
    assert columns(rows(workspace, source="yard", name="door"), "start", "end", "in") == ["0,4,2", "4,8,2"]
    floor = rows(workspace, source="yard", kind="zone")
    assert sum(int(row["in"]) for row in floor) == sum(int(row["out"]) for row in floor) == 4
    assert all(int(row["peak"]) > 0 for row in floor)


@pytest.mark.parametrize(
    ("zone", "interval", "start", "boundaries"),
    [
        ("Europe/Paris", 3600, "03-29T00:59:59", "03-29T01:00+01:00 03-29T03:00+02:00 03-29T04:00+02:00"),
        ("Europe/Paris", 3600, "10-25T00:59:59", "10-25T02:00+02:00 10-25T02:00+01:00 10-25T03:00+01:00"),
        ("Europe/Paris", 86400, "10-25T22:59:59", "10-25T00:00+02:00 10-26T00:00+01:00 10-27T00:00+01:00"),
        ("Asia/Kolkata", 3600, "03-01T08:29:59", "03-01T13:00+05:30 03-01T14:00+05:30 03-01T15:00+05:30"),
        ("Australia/Lord_Howe", 3600, "04-04T15:29:59", "04-05T01:00+11:00 04-05T02:00+10:30 04-05T03:00+10:30"),
        ("America/Santiago", 86400, "09-06T03:59:59", "09-05T00:00-04:00 09-06T01:00-03:00 09-07T00:00-03:00"),
        ("UTC", 25200, "03-01T23:59:59", "03-01T21:00+00:00 03-02T00:00+00:00 03-02T07:00+00:00"),
    ],
)
def test_intervals_follow_the_local_clock(workspace, zone, interval, start, boundaries):
    source = walkers(workspace, 1, start_time=f"2026-{start}Z")
    run(workspace, {"hall": source}, COUNTS | {"interval": interval, "time_zone": zone})
    times = [datetime.fromisoformat(f"2026-{time}").isoformat() for time in boundaries.split()]
    expected = [f"{begin},{end},1" for begin, end in pairwise(times)]
    assert columns(rows(workspace), "start", "end", "seconds_observed") == expected


def test_a_time_zone_cannot_be_a_path(workspace):
    zones = workspace.folder / "zones"
    zones.mkdir()
    file = shutil.copy("/usr/share/zoneinfo/Europe/Paris", zones / "Own")
    workspace.environment["TZDIR"] = str(zones)
    sources = {"hall": walkers(workspace, 1)}
    run(workspace, sources, COUNTS | {"time_zone": "Own"})
    for path in (str(file), f"file:{file}", "../zones/Own"):
        assert "unknown time zone" in run(workspace, sources, COUNTS | {"time_zone": path}, status=2).stderr


def test_a_camera_that_never_came_up_gets_rows_with_nothing_observed(workspace, server, launch):
    sources = {"dead": {"uri": server.refusing_url().replace("http", "rtsp")}, "hall": live_walkers(workspace)}
    running = launch(sources, *COUNT, COUNTS | {"interval": 1, "max_gap": 0.5})
    running.until(lambda: rows(workspace, source="dead") and rows(workspace, source="hall"))
    running.interrupt()
    dead = rows(workspace, source="dead")
    assert set(columns(dead, "name", "in", "seconds_observed")) == {"door,0,0"}
    assert all(first["end"] == second["start"] for first, second in pairwise(dead))
    assert sum(float(row["seconds_observed"]) for row in rows(workspace, source="hall")) > 0


def test_a_restart_appends_under_one_header_and_names_stay_text(workspace):
    sources = {'=SUM(1,"2")': walkers(workspace, 2)}
    stages = [{"type": "store_events"}, COUNTS | {"if_exists": "append"}]
    run(workspace, sources, *stages)
    with (workspace.out / "counts.csv").open("a") as file:
        file.write("torn,li")
    run(workspace, sources, *stages)
    assert columns(rows(workspace), "source", "in") == ['\'=SUM(1,"2"),2'] * 2

    (workspace.out / "counts.csv").write_text("another,table\n")
    assert "its first line is not" in run(workspace, sources, *stages, status=2).stderr


def test_mot_holds_the_confirmed_tracks_of_each_source(workspace):
    sources = {"a": walkers(workspace, 2), "b": walkers(workspace, 2)}
    run(workspace, sources, {"type": "write_jsonl"}, {"type": "write_mot"})
    expected = [
        [record["frame"] + 1, found["track"], x0, y0, x1 - x0, y1 - y0, found["score"], -1, -1, -1]
        for record in workspace.records()
        for found in record["objects"]
        for x0, y0, x1, y1 in [found["box"]]
        if record["source"] == "a" and "track" in found
    ]
    written = [[float(field) for field in line.split(",")] for line in (workspace.out / "a.txt").read_text().split()]
    assert expected
    assert written == [pytest.approx(row, abs=0.021) for row in expected]
    assert (workspace.out / "b.txt").read_text() == (workspace.out / "a.txt").read_text()
    assert "both" in run(workspace, sources, {"type": "write_mot", "path": "all.txt"}, status=2).stderr
