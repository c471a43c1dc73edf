"""`interval` and `motion_gate` let the detector rest, and the tracker fills the frames between."""

import json

import pytest

import color_models
from color_models import FPS, film
from live_run import write_pipeline

pytestmark = pytest.mark.pixels


def walker(x, y=60):
    return (x, y, x + 30, y + 70)


def run(workspace, *options, after=(), **keys):
    stages = [color_models.finder(workspace) | keys, {"type": "track"}, *after, {"type": "write_jsonl"}]
    workspace.mxpipe("run", write_pipeline(workspace, {"in": "in.mp4"}, stages), *options)
    return [record for record in workspace.records() if record["frame"] is not None]


def detected(records):
    return [record["frame"] for record in records if any("predicted" not in each for each in record["objects"])]


def test_the_frames_between_have_predicted_boxes_that_follow_the_object(workspace):
    film(workspace, 60, lambda n: [("red", walker(20 + 3 * n))])
    line = {"type": "count_line", "from": [0.5, 0], "to": [0.5, 1]}
    records = run(workspace, interval=0.2, after=[line])
    assert detected(records) == list(range(0, 60, 4))
    for record in records[12:]:
        (only,) = record["objects"]
        assert (only["track"], only["label"], only["stage"]) == (1, "red", "finder")
        assert only["box"] == pytest.approx(walker(20 + 3 * record["frame"]), abs=5)
    assert records[-1]["lines"]["count_line"]["out"] == 1


@pytest.mark.parametrize("keys", [{"motion_gate": True}, {"interval": "auto"}])
def test_someone_who_stands_still_is_kept_with_few_detections(workspace, keys):
    film(workspace, 200, lambda n: [("red", walker(20 + 3 * min(n, 20)))])
    records = run(workspace, **keys)
    assert all([each["track"] for each in record["objects"]] == [1] for record in records)
    assert records[-1]["objects"][0]["box"] == pytest.approx(walker(80), abs=4)
    assert 3 <= sum(frame > 30 for frame in detected(records)) <= 5


def test_someone_who_has_gone_leaves_the_zone_although_nothing_moves(workspace):
    film(workspace, 200, lambda n: [("red", walker(20 + 3 * n))] * (n < 30))
    zone = {"type": "zone", "polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}
    records = run(workspace, motion_gate=True, after=[zone])
    (left,) = (record["time"] for record in records for event in record["events"] if event["type"] == "zone_left")
    assert left == pytest.approx(30 / FPS + 3, abs=0.2)


def test_a_helmet_with_no_track_excuses_its_wearer_between_detections(workspace):
    film(workspace, 100, lambda n: [("red", walker(20 + n))] + [("green", (28 + n, 64, 42 + n, 78))] * (n < 60))
    stages = [
        color_models.finder(workspace) | {"interval": 0.25},
        {"type": "track", "classes": ["red"]},
        {"type": "associate", "classes": ["green"], "to": ["red"]},
        {"type": "zone", "polygon": [[0, 0], [1, 0], [1, 1], [0, 1]], "without": "green", "min_duration": 1},
        {"type": "write_jsonl"},
    ]
    workspace.mxpipe("run", write_pipeline(workspace, {"in": "in.mp4"}, stages))
    records = workspace.records()
    assert records[55]["objects"][0]["with"] == ["green"]
    (alert,) = (record["time"] for record in records for event in record["events"] if event["type"] == "zone_entered")
    assert alert == pytest.approx(60 / FPS + 1, abs=0.2)


def test_redact_cannot_come_before_the_frames_are_filled(workspace):
    detect, track, redact = color_models.finder(workspace) | {"interval": 0.2}, {"type": "track"}, {"type": "redact"}
    workspace.mxpipe("check", workspace.write("p.yaml", json.dumps({"stages": [detect, track, redact]})))
    wrong = workspace.write("p.yaml", json.dumps({"stages": [detect, redact, track]}))
    assert "'track' stage for that class before 'redact'" in workspace.mxpipe("check", wrong, status=2).stderr


@pytest.mark.parametrize("others", [0, 1])
@pytest.mark.parametrize("entry", [30, 31, 33])
def test_someone_who_enters_is_seen_within_three_tenths_of_a_second(workspace, others, entry):
    def patches_at(n):
        return [("red", walker(20 + n))] * others + [("green", walker(280 - n + entry))] * (n >= entry)

    film(workspace, 50, patches_at)
    records = run(workspace, interval="auto")
    first = next(record for record in records if any(each["label"] == "green" for each in record["objects"]))
    assert 0 <= first["time"] - entry / FPS <= 0.3


def test_auto_gives_the_same_results_on_any_number_of_threads(workspace):
    film(workspace, 120, lambda n: [("red", walker(20 + 2 * n)), ("blue", walker(280 - n * n // 60, 100))])
    one, many = (run(workspace, "--threads", threads, interval="auto") for threads in (1, 6))
    assert one == many
    assert 20 < len(detected(one)) <= 60


def test_every_picture_of_a_folder_is_detected(workspace):
    pictures = [color_models.paint(color_models.FILM_SIZE, ("red", walker(20)))] * 3
    records = color_models.run(
        workspace, pictures, color_models.finder(workspace) | {"interval": 10}, {"type": "track"}
    )
    assert detected(records) == [0, 1, 2]


@pytest.mark.parametrize(
    ("keys", "tracks", "named"),
    [
        ({"interval": 0.2}, False, "need a later 'track' stage"),
        ({"motion_gate": True}, False, "need a later 'track' stage"),
        ({"interval": "often"}, True, "'auto' or seconds"),
        ({"interval": -1}, True, "'auto' or seconds"),
    ],
)
def test_a_mistake_is_named(workspace, keys, tracks, named):
    stages = [color_models.finder(workspace) | keys, *[{"type": "track"}] * tracks, {"type": "write_jsonl"}]
    assert (
        named in workspace.mxpipe("check", workspace.write("p.yaml", json.dumps({"stages": stages})), status=2).stderr
    )
