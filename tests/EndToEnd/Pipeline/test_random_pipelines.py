"""Whatever passes `check` ends with a result or a message, never with a crash."""

import json
import random
import subprocess

import pytest

from workspace import TIMEOUT_SECONDS

MODEL = {"model": "yolox-nano"}


def any_stage(rng):
    def side():
        return rng.choice([1, 2, 31, 64, 416, 700, 5000, 7700, 16000])

    def small():
        return rng.choice([1, 2, 31, 64, 416])

    def point():
        return [rng.choice([0, 0.5, 1, -0.4]), rng.choice([0, 0.3, 1])]

    return rng.choice(
        [
            {
                "type": "op",
                "op": "crop",
                "x": rng.choice([0, side()]),
                "y": rng.choice([0, side()]),
                "width": small(),
                "height": small(),
            },
            {"type": "op", "op": "resize", "width": small(), "height": small()},
            {"type": "op", "op": "pad", "left": small(), "bottom": small()},
            {"type": "op", "op": rng.choice(["flip", "transpose", "sum"])},
            {"type": "op", "op": "convert_color", "to": rng.choice(["gray", "rgb", "nv12"])},
            {"type": "detect"} | MODEL,
            {"type": "detect", "interval": rng.choice([0.2, "auto"])} | MODEL,
            {"type": rng.choice(["preprocess", "infer", "postprocess"])} | MODEL,
            {"type": "track"},
            {"type": "count_line", "from": point(), "to": point()},
            {"type": "zone", "polygon": [point(), point(), point()]},
            {"type": "filter", "inside": [point(), point(), point()]},
            {"type": "mosaic", "size": [128, 128]},
            {"type": rng.choice(["redact", "draw", "picture_health"])},
            {"type": rng.choice(["write_video", "write_images", "record_clips"]), "unredacted": True},
            {"type": rng.choice(["write_jsonl", "write_mot", "write_counts", "store_events"])},
        ]
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_checked_pipeline_does_not_crash(workspace, clip, seed):
    def status_of(command, stages):
        pipeline = workspace.write(
            "p.yaml", json.dumps({"sources": {"a": str(clip), "b": str(clip)}, "stages": stages})
        )
        process = workspace.start(
            workspace.program, command, pipeline, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        _, log = process.communicate(timeout=TIMEOUT_SECONDS)
        assert process.returncode in (0, 1, 2), (stages, log)
        return process.returncode

    rng = random.Random(seed)
    longest = 0
    for _ in range(4):
        stages = []
        for number in range(9):
            stage = any_stage(rng) | {"name": f"s{number}"}
            if stages and rng.random() < 0.2:
                stage["input"] = [each["name"] for each in rng.sample(stages, min(len(stages), rng.randint(1, 2)))]
            if rng.random() < 0.15:
                stage["sources"] = ["a"]
            added = [stage, *[{"type": "track", "name": f"t{number}"}] * ("interval" in stage)]
            if status_of("check", stages + added) == 0:
                stages += added
        status_of("run", stages)
        longest = max(longest, len(stages))
    assert longest >= 4


def test_a_crop_outside_the_picture_is_named(workspace, clip):
    stages = [{"type": "op", "op": "crop", "x": 7700, "width": 400, "height": 400}, {"type": "detect"} | MODEL]
    pipeline = workspace.write("p.yaml", json.dumps({"sources": [str(clip)], "stages": stages}))
    assert "reaches outside the picture" in workspace.mxpipe("run", pipeline, status=1).stderr
