"""The shipped pipelines for a shop, a car park and a building site, with saved detections in place of their cameras."""

import csv
import json
import re

from scenes import FPS, events, path, save, thing
from workspace import ROOT


def run_job(workspace, name, sources):
    text = (ROOT / f"pipelines/{name}.yaml").read_text()
    stages = re.sub(r"^  - \{type: (detect|decode),.*\n", "", text[text.index("\nstages:") :], flags=re.MULTILINE)
    workspace.mxpipe("run", workspace.write("job.yaml", f"sources: {json.dumps(sources)}{stages}"))


def test_shop(workspace):
    def crossing(*stops):
        return [[thing(x, y)] for x, y in path(*stops)]

    leftwards, downwards = crossing((0, 950, 400), (9, 50, 400)), crossing((0, 500, 150), (4, 500, 550))
    scenes = {
        "front": leftwards,
        "back": leftwards,
        "stairs": downwards,
        "lift": downwards,
        "cafe": [[]] * 300,
        "tills": leftwards,
    }
    start = {"start_time": "2026-07-01T08:14:40Z"}
    run_job(workspace, "shop", {name: save(workspace, frames, name) | start for name, frames in scenes.items()})
    rows = list(csv.DictReader((workspace.out / "counts.csv").read_text().splitlines()))
    assert sorted((row["name"], row["start"][11:16], row["in"], row["out"]) for row in rows) == [
        ("back_door", "09:00", "0", "1"),
        ("cafe_gate", "09:00", "0", "0"),
        ("cafe_gate", "09:15", "0", "0"),
        ("checkout", "09:00", "1", "0"),
        ("front_door", "09:00", "1", "0"),
        ("lift_door", "09:00", "1", "0"),
        ("upstairs", "09:00", "0", "1"),
    ]


def test_car_park(workspace):
    def car(x, label="car"):
        return thing(x, 140, label, (110, 100))

    def scene(second):
        # One stays, but is hidden for 13 s. One straddles two bays and then leaves.
        stays = [] if 20 <= second < 33 else [car(150, "truck" if second % 7 < 1 else "car")]
        straddles = [car(490 + 8 * (round(second * FPS) % 3))] if second < 30 else []
        passes = [thing(second * 200 - 3000, 560, "car", (110, 100))] if 15 < second < 20 else []
        return stays + straddles + passes

    run_job(workspace, "car-park", {"lot": save(workspace, [scene(n / FPS) for n in range(60 * FPS)], "lot")})
    changes = [(event["name"], event["occupied"]) for event in events(workspace, "occupancy_changed")]
    assert changes == [("A02", True), ("A05", True), ("A05", False)]
    assert [event["name"] for event in events(workspace, "zone_entered")] == ["A02", "A05"]
    zones = workspace.records()[10 * FPS]["zones"]
    assert (len(zones), sum(zone["count"] for zone in zones.values())) == (40, 2)


def test_building_site(workspace):
    def scene(n):
        people = [thing(500, 400), thing(515, 410)] + [thing(800, 400)] * (n < 3 * FPS)
        # The first wears a helmet, which the detector often misses and which lies in the second's box too.
        helmets = [thing(503, 318, "helmet", (16, 16))] * (n % 2) + [thing(517, 325, "helmet", (16, 16))] * (n == 20)
        return people + helmets

    run_job(workspace, "building-site", {"gate": save(workspace, [scene(n) for n in range(20 * FPS)], "gate")})
    (alert,) = events(workspace, "zone_entered")
    assert alert["track"] == 2
    assert 5 <= alert["time"] <= 5.5
    wearer, *_, helmet = workspace.records()[1]["objects"]
    assert (wearer["with"], helmet["owner"]) == (["helmet"], wearer["track"])
