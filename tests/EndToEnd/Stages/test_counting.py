"""Lines, zones and filters, on replayed scenes."""

import json

import pytest

from scenes import FPS, events, path, replay, thing

TRACK = {"type": "track"}
DOOR = {"type": "count_line", "name": "door", "from": [0.5, 0.4], "to": [0.5, 0.8]}
YARD = {"type": "zone", "name": "yard", "polygon": [[0.5, 0.3], [0.9, 0.3], [0.9, 1], [0.5, 1]]}


def walking(*stops, **keys):
    return [[thing(x, y, **keys)] for x, y in path(*stops)]


def jittering(x, y):
    return [[thing(x + (6 if n % 2 else -6), y)] for n in range(100)]


def with_gap(frames, start, end, filler):
    return frames[:start] + [filler] * (end - start) + frames[end:]


ACROSS = walking((0, 700, 400), (4, 300, 400))
CROSSINGS = {
    "leftwards": (ACROSS, ["in"]),
    "there and back": (walking((0, 350, 400), (3, 650, 400), (4, 650, 400), (7, 350, 400)), ["out", "in"]),
    "jitter": (jittering(500, 400), []),
    "jitter on the way": (ACROSS[:20] + jittering(500, 400) + ACROSS[20:], ["in"]),
    "beside it": (walking((0, 700, 550), (4, 300, 550)), []),
    "around its end": (walking((0, 600, 400), (2, 600, 550), (4, 400, 550), (6, 400, 400), (8, 600, 400)), ["out"]),
    "in skipped frames": (with_gap(ACROSS, 13, 28, None), ["in"]),
    "while hidden": (with_gap(ACROSS, 13, 28, []), ["in"]),
    "never confirmed": (walking((0, 700, 400), (4, 300, 400), score=0.3), []),
}


@pytest.mark.parametrize("case", CROSSINGS)
def test_crossings(workspace, case):
    frames, expected = CROSSINGS[case]
    replay(workspace, frames, TRACK, DOOR)
    assert [event["direction"] for event in events(workspace)] == expected
    door = workspace.records()[-1]["lines"]["door"]
    assert (door["in"], door["out"]) == (expected.count("in"), expected.count("out"))


def test_counts_by_class_reach_the_summary_and_ids_repeat_only_in_a_rerun(workspace):
    frames = [[thing(700 - 10 * n, 400), thing(300 + 10 * n, 300, "dog")] for n in range(40)]
    stages = [TRACK, DOOR, DOOR | {"name": "dogs", "classes": ["dog"]}, DOOR | {"name": "ins", "direction": "in"}]
    result = replay(workspace, frames, *stages)
    assert "door: 1 in, 1 out" in result.stderr
    assert "dogs: 0 in, 1 out" in result.stderr
    assert "ins: 1 in, 0 out" in result.stderr
    assert workspace.records()[-1]["lines"]["door"]["classes"]["dog"] == {"in": 0, "out": 1}
    ids = [event["id"] for event in events(workspace)]
    assert len(set(ids)) == 4
    replay(workspace, frames, *stages)
    assert [event["id"] for event in events(workspace)] == ids


VISITS = {
    "through": (walking((0, 400, 400), (6, 1000, 400)), [4]),
    "jitter outside": (jittering(500, 400), []),
    "jitter after entering": (walking((0, 600, 400), (1, 500, 400)) + jittering(500, 400), [11]),
    "vanishing inside": (walking((0, 600, 400), (2, 700, 400)) + [[]] * 50, [2]),
    "inside at the end": (walking((0, 600, 400), (2, 700, 400)), [2]),
    "cut off by the picture": (walking((0, 600, 600), (2, 700, 600)), [2]),
}


@pytest.mark.parametrize("case", VISITS)
def test_visits(workspace, case):
    frames, dwells = VISITS[case]
    replay(workspace, frames, TRACK, YARD)
    visits = events(workspace, "zone_entered", "zone_left")
    assert [event["type"] for event in visits] == ["zone_entered", "zone_left"] * len(dwells)
    assert [event["dwell"] for event in visits[1::2]] == pytest.approx(dwells, abs=0.25)


def test_loitering_and_crowding_come_once(workspace):
    frames = [[thing(600, 400)] + [thing(800, 400)] * (30 <= n < 80) for n in range(160)]
    replay(workspace, frames, TRACK, YARD | {"loitering": 10, "crowding": 2, "debounce": 1})
    alerts = events(workspace, "loitering", "crowding", "crowding_ended")
    assert [(event["type"], event["time"]) for event in alerts] == [
        ("crowding", 4),
        ("loitering", 10),
        ("crowding_ended", 8.9),
    ]
    assert workspace.records()[50]["zones"] == {"yard": {"count": 2, "entered": 2}}


def test_speed_from_four_ground_points(workspace):
    ground = {"ground_points": [[0, 0], [1, 0], [1, 1], [0, 1]], "ground_meters": [[0, 0], [50, 0], [50, 30], [0, 30]]}
    replay(workspace, walking((0, 400, 400), (6, 1000, 400)), TRACK, YARD | ground | {"speed_limit": 4})
    assert workspace.records()[30]["objects"][0]["speed"] == pytest.approx(5, abs=0.05)
    assert [event["speed"] for event in events(workspace, "speeding", "zone_left")] == pytest.approx([5, 5], abs=0.1)


@pytest.mark.parametrize(
    ("keys", "kept"),
    [
        ({"classes": ["dog", "car"]}, ["dog", "car"]),
        ({"min_score": 0.5}, ["person", "car"]),
        ({"min_size": [0.03, 0.1]}, ["person", "car"]),
        ({"max_size": [100, 100], "units": "pixels"}, ["person", "dog"]),
        ({"inside": YARD["polygon"]}, ["dog"]),
        ({"outside": YARD["polygon"]}, ["person", "car"]),
    ],
)
def test_filter(workspace, keys, kept):
    frame = [thing(100, 400), thing(600, 400, "dog", (40, 30), 0.4), thing(300, 400, "car", (200, 90))]
    replay(workspace, [frame], {"type": "filter"} | keys)
    assert [found["label"] for found in workspace.records()[0]["objects"]] == kept


def test_a_relabelled_object_joins_its_untracked_self(workspace):
    frames = [[thing(100, 400, "car")]] * FPS + [[thing(100, 400, "truck")]]
    other = {"type": "filter", "input": "decode"}
    replay(workspace, frames, TRACK, other, DOOR | {"input": ["filter", "track"]})
    assert [(found["label"], found["track"]) for found in workspace.records()[-1]["objects"]] == [("car", 1)]


def test_branches_join_with_nothing_doubled_and_no_number_shared(workspace):
    stages = [TRACK | {"name": label, "input": "decode", "classes": [label]} for label in ("person", "dog")]
    replay(workspace, [[thing(100, 400), thing(600, 400, "dog")]] * FPS, *stages, DOOR | {"input": ["person", "dog"]})
    assert [found["track"] for found in workspace.records()[-1]["objects"]] == [1, 2]


@pytest.mark.parametrize(
    ("stages", "cause"),
    [
        ([DOOR], "put a 'track' stage"),
        ([{"type": "write_mot"}], "put a 'track' stage"),
        ([{"type": "record_clips", "events": ["zone_enterd"]}], "did you mean 'zone_entered'"),
        ([TRACK, DOOR | {"to": [320, 480]}], "units: pixels"),
        ([TRACK, DOOR | {"to": DOOR["from"]}], "same point"),
        ([TRACK, DOOR | {"classes": ["persn"]}], "did you mean 'person'"),
        ([TRACK, YARD | {"polygon": [[0, 0], [1, 1], [1, 0], [0, 1]]}], "crosses itself"),
        ([TRACK, YARD | {"polygon": [0, 0, 1, 1, 1, 0]}], "[x, y] points"),
        ([TRACK, YARD | {"without": "tie"}], "'associate'"),
        ([TRACK, {"type": "zone", "zones": {"a": [[0, 0], [1, 1], [0.5, 0.5]]}}], "encloses nothing"),
        ([TRACK, {"type": "zone", "zones": {" ": YARD["polygon"]}}], "a zone needs a name"),
        ([TRACK, DOOR | {"classes": [1.5]}], "'1.5'"),
        ([TRACK, YARD, {"type": "zone", "zones": {"yard": YARD["polygon"]}}], "named 'yard' too"),
    ],
)
def test_mistakes_are_named(workspace, stages, cause):
    pipeline = workspace.write(
        "pipeline.yaml", json.dumps({"stages": [{"type": "detect", "model": "yolox-nano"}, *stages]})
    )
    assert cause in workspace.mxpipe("check", pipeline, status=2).stderr


def test_keys_of_the_first_release_are_dropped_with_a_note(workspace):
    result = replay(workspace, ACROSS, TRACK | {"across_classes": True, "sure_score": 0.5}, DOOR)
    assert "track needs no 'across_classes' any more" in result.stderr
    assert "track needs no 'sure_score' any more" in result.stderr
    assert [event["direction"] for event in events(workspace)] == ["in"]


def test_a_late_crossing_counts_in_its_own_interval(workspace):
    frames = walking((0, 700, 400), (4, 300, 400), score=0.25) + walking((0, 300, 400), (2, 100, 400))
    replay(workspace, frames, TRACK, DOOR, {"type": "write_counts", "interval": 3})
    ((reported, event),) = ((record["time"], event) for record in workspace.records() for event in record["events"])
    assert (reported > 4, event["time"]) == (True, pytest.approx(2, abs=0.02))
    rows = (workspace.out / "counts.csv").read_text().splitlines()[1:]
    assert [row.split(",")[3:6] for row in rows] == [["0", "3", "1"], ["3", "6", "0"], ["6", "9", "0"]]


def test_a_filter_hides_the_earlier_boxes_of_a_track_too(workspace):
    frames = walking((0, 700, 400), (4, 300, 400), score=0.25) + walking((0, 300, 400), (2, 100, 400))
    replay(workspace, frames, TRACK, {"type": "filter", "inside": [[0, 0], [0.4, 0], [0.4, 1], [0, 1]]}, DOOR)
    assert workspace.records()[-1]["objects"][0]["track"] == 1
    assert events(workspace) == []


def test_a_crossing_whose_label_is_still_in_doubt_counts_at_the_end(workspace):
    frames = [[thing(560 - 10 * n, 400, "truck" if n % 3 == 0 else "car")] for n in range(11)]
    result = replay(workspace, frames, TRACK, DOOR, {"type": "store_events"})
    assert "door: 1 in, 0 out" in result.stderr
    last = workspace.records()[-1]
    assert (last["frame"], last["lines"]["door"]["classes"]) == (None, {"car": {"in": 1, "out": 0}})
