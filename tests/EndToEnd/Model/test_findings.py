"""Keypoints, classes, texts, masks, embeddings and nested objects: in the results and across branches."""

import json
import random

import pytest

from live_run import write_pipeline

WRITE = {"type": "write_jsonl"}
THING = {"box": [1, 2, 30, 40], "score": 0.5, "class_id": 0, "label": "thing", "stage": "things"}
MASK = {"box": [0, 0, 8, 8], "size": [2, 2], "runs": [0, 1, 1, 3]}


def line(frame=0, **fields):
    return json.dumps({"frame": frame, "time": frame, "width": 64, "height": 48, "objects": []} | fields) + "\n"


def replay(workspace, text, *stages):
    source = {"detections": workspace.write("saved.jsonl", text)}
    workspace.mxpipe("run", write_pipeline(workspace, {"saved": source}, [*stages, WRITE]))
    return workspace.records()


def random_attributes(rng):
    width, height = rng.randint(1, 9), rng.randint(1, 9)
    runs = []
    for cell in rng.choices([0, 1, 65535], k=width * height):
        runs += [runs.pop() + 1] if runs and runs[-2] == cell else [cell, 1]
    kinds = {
        "classes": {"kind": [{"class_id": n, "label": f"é{n}", "score": 0.25} for n in range(rng.randint(0, 3))]},
        "texts": {"plate": {"text": 'A"1', "score": 0.75}, "sign": {"text": "", "score": 0}},
        "masks": {"outline": {"box": [1.5, 2, 9, 7], "size": [width, height], "runs": runs}},
        "embedding": [round(rng.uniform(-1, 1), 5) for _ in range(4)],
    }
    return {key: value for key, value in kinds.items() if rng.random() < 0.5}


def random_object(rng, depth):
    found = THING | random_attributes(rng)
    if rng.random() < 0.5:
        found["keypoints"] = [[rng.randint(-50, 5000) / 100, 3, 0.5] for _ in range(rng.randint(1, 17))]
    if depth > 0 and rng.random() < 0.7:
        found["objects"] = [random_object(rng, depth - 1) for _ in range(rng.randint(1, 3))]
    return found


@pytest.mark.parametrize("joined", [False, True])
def test_whatever_was_found_survives_a_replay_and_a_join(workspace, joined):
    rng = random.Random(7)
    frames = [random_attributes(rng) | {"objects": [random_object(rng, 3) for _ in range(2)]} for _ in range(30)]
    branches = [{"type": "filter", "name": name, "input": "decode"} for name in "ab"]
    stages = [*branches, {"type": "filter", "input": ["a", "b"]}] if joined else []
    records = replay(workspace, "".join(line(n, **frame) for n, frame in enumerate(frames)), *stages)
    keys = {"objects", "classes", "texts", "masks", "embedding"}
    assert [{key: record[key] for key in keys & record.keys()} for record in records] == frames


def test_bad_findings_are_named(workspace):
    deep = THING
    for _ in range(16):
        deep = THING | {"objects": [deep]}
    large = MASK | {"size": [4096, 4096], "runs": [1, 4096 * 4096]}
    cases = [
        (line(objects=[deep]), "deeper than the limit of 16"),
        (line(objects=[THING | {"objects": 10000 * [THING]}]), "more objects than the limit"),
        (line(objects=[THING | {"objects": [THING | {"box": [5, 5, 1, 1]}]}]), "negative width"),
        (line(objects=[THING | {"keypoints": [[1, 2]]}]), "three numbers"),
        (line(objects=[THING | {"keypoints": [[1, 1e30, 1]]}]), "'keypoints' must be within"),
        (line(objects=3 * [THING | {"masks": {"a": large}}]), "more cells than the limit"),
        (line(masks={"a": MASK | {"runs": [1, 5]}}), "cover 5 cells, and its 'size' has 4"),
        (line(masks={"a": MASK | {"runs": [1, 4, 1]}}), "in pairs"),
        (line(masks={"a": MASK | {"runs": [70000, 4]}}), "from 0 to 65535"),
        (line(masks=[MASK]), "'masks' must be a map"),
        (line(classes={"a": "red"}), "each of 'classes'"),
        (line(texts={"a": "AB"}), "each of 'texts'"),
        ('{"embedding":' + 200000 * "[" + 200000 * "]" + "," + line()[1:], "'embedding' must be a list of numbers"),
    ]
    sources = {f"s{n}": {"detections": workspace.write(f"{n}.jsonl", text)} for n, (text, _) in enumerate(cases)}
    log = workspace.mxpipe("run", write_pipeline(workspace, sources, [WRITE]), status=1).stderr.splitlines()
    for number, (_, complaint) in enumerate(cases):
        assert any(f"s{number}: " in entry and complaint in entry for entry in log), complaint


def test_filter_goes_by_the_best_class(workspace):
    def car(*labels):
        return THING | {"classes": {"color": [{"class_id": 0, "label": label, "score": 0.5} for label in labels]}}

    objects = [car("red", "blue"), car("blue", "red"), car(), THING]
    (record,) = replay(workspace, line(objects=objects), {"type": "filter", "classified_as": ["red"]})
    assert record["objects"] == objects[:1]
