"""A model that is fitted to the pipeline finds what it finds as shipped."""

import json

import pytest

import media
from live_run import write_pipeline


@pytest.fixture
def detect(real_model):
    if real_model != "yolox-nano":
        pytest.skip("needs yolox-nano")
    return {"type": "detect", "model": real_model, "precision": "fp32", "min_score": 0.3}


def picture(workspace, video, name, filters):
    media.ffmpeg("-i", video, "-vf", filters, "-frames:v", 1, workspace.folder / name)
    return name


def found(workspace, sources, stage):
    workspace.mxpipe("run", write_pipeline(workspace, sources, [stage, {"type": "write_jsonl"}]))
    return {record["source"]: record["objects"] for record in workspace.records()}


def explain(workspace, source, *stages):
    pipeline = write_pipeline(workspace, {"in": source}, [*stages, {"type": "write_jsonl"}])
    return workspace.mxpipe("explain", pipeline).stdout


def test_the_rewritten_graph_gives_the_same_objects(real_workspace, detect, people_video):
    sources = {"square": picture(real_workspace, people_video, "square.png", "crop=576:576")}
    plan = explain(real_workspace, sources["square"], detect)
    assert "the native engine" in plan
    assert "the head is computed only where a box can pass" in plan
    assert "to fit the picture" not in plan
    rewritten, plain = (found(real_workspace, sources, detect | {"specialize": on})["square"] for on in (True, False))
    assert len(plain) >= 2
    for one, other in zip(rewritten, plain, strict=True):
        assert one["label"] == other["label"]
        assert one["score"] == pytest.approx(other["score"], abs=0.002)
        assert one["box"] == pytest.approx(other["box"], abs=0.1)


def test_each_shape_of_picture_gets_its_own_input(real_workspace, detect, people_video):
    sources = {
        "wide": picture(real_workspace, people_video, "wide.png", "crop=768:432:0:80"),
        "tall": picture(real_workspace, people_video, "tall.png", "crop=324:576:220:0"),
    }
    assert "the input is 416x240" in explain(real_workspace, sources["wide"], detect)
    assert "the input is 240x416" in explain(real_workspace, sources["tall"], detect)
    fitted, plain = (found(real_workspace, sources, detect | {"specialize": on}) for on in (True, False))
    for source, objects in plain.items():
        sure = [each for each in objects if each["score"] > 0.6]
        assert sure
        for each in sure:
            assert any(other["box"] == pytest.approx(each["box"], abs=3) for other in fitted[source])


def test_it_can_be_turned_off(real_workspace, detect, people_video):
    plan = explain(real_workspace, str(people_video), detect | {"specialize": False})
    assert "specialized" not in plan
    assert "float32[1,3,416,416]" in plan


def test_a_stage_between_sees_the_tensors_of_the_file(real_workspace, detect, people_video):
    model = {"model": detect["model"]}
    parts = [{"type": kind} | model for kind in ("preprocess", "infer", "postprocess")]
    unchanged = {"type": "op", "op": "multiply", "value": 1}
    assert "specialized" in explain(real_workspace, str(people_video), *parts)
    assert "specialized" not in explain(real_workspace, str(people_video), parts[0], unchanged, *parts[1:])


def test_a_wrong_input_size_is_still_a_mistake(real_workspace, detect):
    model = {"model": detect["model"]}
    stages = [{"type": "preprocess", "size": [320, 320]} | model, {"type": "infer"} | model]
    stages += [{"type": "postprocess"} | model, {"type": "write_jsonl"}]
    result = real_workspace.mxpipe("check", real_workspace.write("p.yaml", json.dumps({"stages": stages})), status=2)
    assert "takes float32[3,416,416]" in result.stderr
