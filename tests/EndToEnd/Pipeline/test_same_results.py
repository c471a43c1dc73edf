"""What must make no difference to a real detector's results."""

import pytest

from workspace import DETECT, ROOT


def results(workspace, pipeline, *arguments):
    workspace.mxpipe("run", pipeline, "--set", "decode.max_frames=3", *arguments)
    records = sorted(workspace.records(), key=lambda record: record["source"])
    assert records
    assert all(record["objects"] for record in records)
    return records


def test_the_number_of_workers(real_workspace, real_model, people_video):
    stages = f"[{{type: detect, model: {real_model}}}, {{type: write_jsonl}}]"
    pipeline = real_workspace.write("p.yaml", f"stages: {stages}")
    inputs = ["-i", f"a={people_video}", "-i", f"b={people_video}"]
    one, two, many = (results(real_workspace, pipeline, *inputs, "--threads", count) for count in (1, 2, 64))
    assert [record["frame"] for record in one] == [0, 1, 2] * 2
    assert one == two == many


def test_spelling_detect_out_in_basic_stages(real_workspace, real_model, people_video):
    if real_model != "yolox-nano":
        pytest.skip("the basic stages spell out the preprocessing of yolox-nano")
    short, spelled = (
        results(real_workspace, pipeline, "-i", people_video)
        for pipeline in (DETECT, ROOT / "pipelines/detect-basic-stages.yaml")
    )
    for record in short + spelled:
        for found in record["objects"]:
            del found["stage"]
    assert short == spelled
