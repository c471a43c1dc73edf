"""Models that look `within` the objects of earlier ones."""

import json

import numpy as np
import pytest

import color_models
from color_models import SIDE, classifier, finder, node, paint, run, thumbnail

pytestmark = pytest.mark.pixels

SIZE = (256, 128)
RED, GREEN, BLUE = [32, 16, 160, 80], [64, 24, 128, 56], [80, 32, 96, 40]
NESTED = paint(SIZE, ("red", RED), ("green", GREEN), ("blue", BLUE))
TRACK = {"type": "track", "color": False}
TURNS = {
    "upright": [],
    "rotated": [{"type": "op", "op": "rotate", "degrees": 90}],
    "cropped_and_flipped": [
        {"type": "op", "op": "crop", "x": 16, "y": 8, "width": 200, "height": 100},
        {"type": "op", "op": "flip"},
    ],
}


def scores(found, stage="color"):
    return {entry["label"]: entry["score"] for entry in found["classes"][stage] if entry["score"] > 0}


@pytest.mark.parametrize("turn", TURNS)
def test_results_nest_in_the_sources_pixels(workspace, turn):
    find = finder(workspace, preprocess={"fit": "letterbox", "pad_value": 0})
    (record,) = run(
        workspace,
        [NESTED],
        find | {"classes": ["red"]},
        *TURNS[turn],
        find | {"name": "second", "classes": ["green"], "within": ["red"]},
        find | {"name": "third", "classes": ["blue"], "within": ["green"]},
    )
    found = record
    for stage, box in (("finder", RED), ("second", GREEN), ("third", BLUE)):
        (found,) = found["objects"]
        assert found["stage"] == stage
        assert found["box"] == pytest.approx(box, abs=0.3)


@pytest.mark.parametrize("batch", [1, 2, 4])
def test_each_object_gets_its_own_result_whatever_the_batch(workspace, batch):
    apart = paint(SIZE, ("red", [0, 0, 40, 40]), ("green", [60, 50, 120, 90]), ("blue", [200, 100, 256, 128]))
    (record,) = run(workspace, [apart], finder(workspace), classifier(workspace, batch=batch) | {"within": [0, 1, 2]})
    assert {found["label"]: scores(found) for found in record["objects"]} == {
        color: {color: 1} for color in color_models.COLORS
    }
    assert "classes" not in record


def test_only_the_named_classes_are_looked_at(workspace):
    (record,) = run(workspace, [NESTED], finder(workspace), classifier(workspace) | {"within": "blue"})
    assert [found["label"] for found in record["objects"] if "classes" in found] == ["blue"]


@pytest.mark.parametrize(("margin", "blue"), [(0, 1), (0.5, 0.25), (-0.25, 1)])
def test_a_margin_shows_the_surroundings(workspace, margin, blue):
    look = classifier(workspace) | {"within": "blue", "margin": margin, "top_k": 3}
    (record,) = run(workspace, [NESTED], finder(workspace) | {"classes": "blue"}, look)
    assert scores(record["objects"][0])["blue"] == pytest.approx(blue, abs=0.01)


def test_an_object_outside_the_picture_gets_no_result(workspace):
    crop = {"type": "op", "op": "crop", "x": 128, "y": 0, "width": 128, "height": 128}
    look = classifier(workspace) | {"within": ["red", "blue"]}
    (record,) = run(workspace, [NESTED], finder(workspace), crop, look)
    assert [found["label"] for found in record["objects"] if "classes" in found] == ["red"]


def pose(workspace, keypoints):
    """A stage that finds one `thing` with these keypoints in any picture of its own size."""
    answer = np.zeros((1, 5 + 3 * len(keypoints), 336))
    answer[0, :, 0] = [64, 64, 100, 100, 0.9, *(value for point in keypoints for value in (*point, 1))]
    nodes = [
        node("ReduceMin", ["images"], ["darkest"], keepdims=0),
        node("Max", ["answer", "darkest"], ["output"]),
    ]
    outputs = {"output": answer.shape[1:]}
    card = {"decoder": "yolov8_pose", "labels": ["thing"]}
    return {"type": "detect"} | color_models.install(workspace, "pose", nodes, outputs, {"answer": answer}, **card)


@pytest.mark.parametrize(("quarters", "turn"), [(0, "upright"), (1, "upright"), (2, "rotated"), (3, "rotated")])
def test_landmarks_turn_an_object_upright(workspace, quarters, turn):
    upright = paint((SIDE, SIDE), ("red", [32, 32, 64, 64]), ("green", [64, 32, 96, 64]), ("blue", [32, 64, 64, 96]))
    keypoints = [(48, 48), (80, 48), (48, 80)]
    for _ in range(quarters):
        keypoints = [(y, SIDE - x) for x, y in keypoints]
    embed = thumbnail(workspace, preprocess={"landmarks": [[32, 32], [96, 32], [32, 96]]})
    stages = [pose(workspace, keypoints), *TURNS[turn], embed | {"within": "thing", "by_landmarks": True}]
    (record,) = run(workspace, [np.rot90(upright, quarters)], *stages)
    assert record["objects"][0]["embedding"] == pytest.approx(np.eye(3, 4).flatten() / 3**0.5, abs=0.01)


def test_landmarks_need_keypoints(workspace):
    log = run(
        workspace, [NESTED], finder(workspace), thumbnail(workspace) | {"within": "red", "by_landmarks": True}, status=1
    )
    assert "needs 5 keypoints for the model 'thumbnail', but a 'red' has 0" in log


def framed(color, shift=0):
    """A red frame with a colored middle."""
    return paint(SIZE, ("red", [32 + shift, 16, 160 + shift, 80]), (color, [48 + shift, 24, 144 + shift, 72]))


@pytest.mark.parametrize(("every", "period"), [(1, 1), (3, 3)])
def test_a_track_is_looked_at_now_and_then_and_the_results_vote(workspace, every, period):
    colors = ["green"] * 4 + ["blue"] * 11
    look = classifier(workspace) | {"within": "red", "margin": -0.25, "every": every, "top_k": 2}
    records = run(workspace, map(framed, colors), finder(workspace) | {"classes": "red"}, TRACK, look)
    objects = [record["objects"][0] for record in records]
    first = next(number for number, found in enumerate(objects) if "track" in found)
    assert first < 4
    for number in range(first, len(colors)):
        seen = colors[first : number + 1 : period]
        assert scores(objects[number]) == pytest.approx({c: seen.count(c) / len(seen) for c in seen}, abs=0.01)


@pytest.mark.parametrize("tracked", [False, True])
def test_frames_stand_alone_without_tracks_or_with_every_0(workspace, tracked):
    colors = ["green", "blue", "blue", "green", "blue"]
    look = classifier(workspace) | {"within": "red", "margin": -0.25, "every": 0 if tracked else 10}
    records = run(workspace, map(framed, colors), finder(workspace) | {"classes": "red"}, *[TRACK] * tracked, look)
    assert [scores(record["objects"][0]) for record in records] == [{color: 1} for color in colors]


def test_nested_objects_move_with_their_track_between_runs(workspace):
    find = finder(workspace)
    look = find | {"name": "inner", "classes": "green", "within": "red", "every": 100}
    pictures = [framed("green" if number < 4 else "blue", 4 * number) for number in range(10)]
    (last,) = run(workspace, pictures, find | {"classes": "red"}, TRACK, look)[-1]["objects"]
    assert last["objects"][0]["box"] == pytest.approx([48 + 36, 24, 144 + 36, 72], abs=2)


def test_a_track_keeps_its_votes_when_objects_appear_in_it(workspace):
    find = finder(workspace)
    inner = find | {"name": "inner", "classes": "green", "within": "red"}
    look = classifier(workspace) | {"within": ["red", "green"], "every": 100}
    pictures = [framed("red")] * 4 + [framed("green")]
    (last,) = run(workspace, pictures, find | {"classes": "red"}, TRACK, inner, look)[-1]["objects"]
    assert (scores(last), scores(last["objects"][0])) == ({"red": 1}, {"green": 1})


def test_stages_share_a_model_and_results_do_not_depend_on_threads(workspace):
    find = finder(workspace)
    stages = [
        find | {"classes": "red"},
        TRACK,
        find | {"name": "inner", "classes": ["green", "blue"], "within": "red"},
        classifier(workspace) | {"within": ["green", "blue"], "every": 2},
    ]
    pictures = [framed(["green", "blue"][number // 5 % 2], number) for number in range(40)]
    one, many = (run(workspace, pictures, *stages, options=["--threads", threads]) for threads in (1, 8))
    assert one == many
    assert all(record["objects"][0]["objects"][0]["classes"] for record in one)


def test_nan_from_a_model_is_named(workspace):
    look = classifier(workspace) | {"within": "red", "margin": -0.4}
    hollow = framed("green") * np.uint8([1, 0, 0])
    log = run(workspace, [hollow], finder(workspace), look, status=1)
    assert "the model 'color'" in log
    assert "NaN" in log


@pytest.mark.parametrize(
    ("keys", "card", "named"),
    [
        ({"within": "gren"}, {}, "green"),
        ({"margin": 0.1}, {}, "'margin' needs 'within'"),
        ({"within": "red", "margin": 0.1, "by_landmarks": True}, {}, "set the margin"),
        ({"within": "red", "type": "embed"}, {}, "is one for the stage 'classify'"),
        ({"within": "red"}, {"labels": ["red", "green"]}, "does not fit its card"),
    ],
    ids=json.dumps,
)
def test_a_mistake_is_named_before_the_run(workspace, keys, card, named):
    assert named in run(workspace, [NESTED], finder(workspace), classifier(workspace, **card) | keys, status=2)
    assert not workspace.out.exists()
