"""`mxpipe schema`, as an editor would use it."""

import json
import os
import subprocess

import pytest
import yaml
from jsonschema import Draft7Validator

from workspace import ROOT


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(subprocess.check_output([os.environ["MXPIPE"], "schema"]))
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


def test_every_shipped_pipeline_is_valid(validator):
    pipelines = [*(ROOT / "pipelines").glob("*.yaml"), ROOT / "samples/sepia.yaml"]
    assert len(pipelines) > 10
    for pipeline in pipelines:
        assert [error.message for error in validator.iter_errors(yaml.safe_load(pipeline.read_text()))] == [], pipeline


@pytest.mark.parametrize(
    "text",
    [
        "stages: []",
        "{sources: a.mp4, stages: []}",
        "{sources: [{uri: a.mp4, max_fps: '${RATE}'}], stages: []}",
        "{sources: {app: {push: true}}, stages: [{type: draw, name: 7, labels: 'off', sources: app}]}",
        "stages: [{type: detect, model: yolox-nano, classes: [person, 2], min_scores: {person: 0.5}}]",
        "stages: [{type: op, op: rotate, degrees: 90}, {type: op, op: resize, width: 64, height: 64}]",
    ],
)
def test_what_mxpipe_takes_is_valid(workspace, validator, text):
    validator.validate(yaml.safe_load(text))
    workspace.environment["RATE"] = "5"
    workspace.write("a.mp4", "")
    workspace.mxpipe("check", workspace.write("p.yaml", text))


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("version: 1", "$"),
        ("{version: 2, stages: []}", "$.version"),
        ("{stages: [], source: a.mp4}", "$"),
        ("{sources: {a: {url: a.mp4}}, stages: []}", "$.sources.a"),
        ("{sources: {a: {uri: 'rtsp://127.0.0.1/a', transport: ftp}}, stages: []}", "$.sources.a.transport"),
        ("stages: [draw]", "$.stages[0]"),
        ("stages: [{name: draw}]", "$.stages[0]"),
        ("stages: [{type: drwa}]", "$.stages[0].type"),
        ("stages: [{type: detect}]", "$.stages[0]"),
        ("stages: [{type: draw, min_score: 0.5}]", "$.stages[0]"),
        ("stages: [{type: draw, labels: maybe}]", "$.stages[0].labels"),
        ("stages: [{type: filter, min_score: 1.5}]", "$.stages[0].min_score"),
        ("stages: [{type: decode, max_frames: 1.5}]", "$.stages[0].max_frames"),
        ("stages: [{type: filter, min_size: [1, 1, 1]}]", "$.stages[0].min_size"),
        ("stages: [{type: filter, inside: [[0, 0], [1, 1], [1]]}]", "$.stages[0].inside[2]"),
        ("stages: [{type: op, op: flop}]", "$.stages[0].op"),
        ("stages: [{type: op, op: flip, degrees: 90}]", "$.stages[0]"),
    ],
)
def test_a_mistake_is_found_at_its_place(workspace, validator, text, place):
    assert {error.json_path for error in validator.iter_errors(yaml.safe_load(text))} == {place}
    workspace.mxpipe("check", workspace.write("p.yaml", text), status=2)
