"""`mxpipe models inspect`, model files that have no card, and `mxpipe models fetch`."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import stub_model

SIDE = 64
CELLS = sum((SIDE // stride) ** 2 for stride in (8, 16, 32))
NAMES = {0: "cat", 1: 'it\'s a "dog": #1', 2: "Bär"}
BOX = [32, 32, 16, 16]


def write_model(path, answers, metadata, shape=(1, 3, SIDE, SIDE)):
    """As the stub, it gives `answers` for any picture that is not black."""
    nodes = [
        helper.make_node("ReduceMax", ["images"], ["brightest"], keepdims=0),
        helper.make_node("Mul", ["brightest", "many"], ["limit"]),
    ]
    constants, outputs = [numpy_helper.from_array(np.float32(1e4), "many")], []
    for i, answer in enumerate(answers):
        nodes.append(helper.make_node("Min", [f"answer{i}", "limit"], [f"output{i}"]))
        constants.append(numpy_helper.from_array(np.float32(answer), f"answer{i}"))
        outputs.append(helper.make_tensor_value_info(f"output{i}", TensorProto.FLOAT, np.shape(answer)))
    inputs = [helper.make_tensor_value_info("images", TensorProto.FLOAT, shape)]
    graph = helper.make_graph(nodes, "model", inputs, outputs, constants)
    model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)])
    helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    path.write_bytes(model.SerializeToString())


def ultralytics(task, **more):
    return {"task": task, "imgsz": [SIDE, SIDE], "stride": 32, "names": NAMES, "license": "AGPL-3.0"} | more


def rows(count, first):
    return np.vstack([first, np.zeros((count - 1, len(first)))])[None]


def columns(first):
    return rows(CELLS, first).transpose(0, 2, 1)


def run(workspace, model, picture=None, stage="detect", status=0):
    if picture is None:
        picture = workspace.folder / "picture.png"
        cv2.imwrite(str(picture), np.full((2 * SIDE, 2 * SIDE, 3), 200, np.uint8))
    stages = f"  - {{type: {stage}, model: {model}}}\n  - {{type: write_jsonl, path: results.jsonl}}\n"
    pipeline = workspace.write("pipeline.yaml", "version: 1\nstages:\n" + stages)
    return workspace.mxpipe("run", pipeline, "-i", picture, status=status)


@pytest.fixture
def data():
    if not os.environ.get("MXBASE_TEST_DATA"):
        pytest.skip("MXBASE_TEST_DATA is not set")
    return Path(os.environ["MXBASE_TEST_DATA"]).resolve()


@pytest.mark.parametrize(
    ("decoder", "metadata", "answers"),
    [
        ("yolov8", ultralytics("detect"), [columns([*BOX, 0, 0.9, 0])]),
        ("yolov8_pose", ultralytics("pose", kpt_shape=[2, 3]), [columns(BOX + [0, 0.9, 0] + [30, 30, 1] * 2)]),
        ("yolov8_pose", ultralytics("pose", kpt_shape=[4, 2]), [columns(BOX + [0, 0.9, 0] + [30, 30] * 4)]),
        ("yolov8_segment", ultralytics("segment"), [columns(BOX + [0, 0.9, 0] + [1] * 32), np.ones((1, 32, 16, 16))]),
        ("end_to_end", ultralytics("detect"), [rows(300, [24, 24, 40, 40, 0.9, 1])]),
        ("rt_detr", ultralytics("detect"), [rows(300, [0.5, 0.5, 0.25, 0.25, 0, 0.9, 0])]),
        ("yolov5", {"stride": 32, "names": NAMES}, [rows(3 * CELLS, [*BOX, 1, 0, 0.9, 0])]),
    ],
)
def test_an_ultralytics_export_needs_no_card(workspace, decoder, metadata, answers):
    write_model(workspace.folder / "my.onnx", answers, metadata)
    text = workspace.mxpipe("models", "inspect", "my.onnx").stdout
    assert '"images" float32[1,3,64,64]' in text
    assert "needs no card" in text
    assert decoder in text
    run(workspace, "my.onnx")
    (found,) = workspace.records()[0]["objects"]
    assert (found["label"], found["box"]) == (NAMES[1], pytest.approx([48, 48, 80, 80]))
    assert found["score"] == pytest.approx(0.9, abs=0.01)
    assert len(found.get("keypoints", [])) == metadata.get("kpt_shape", [0])[0]


def test_an_ultralytics_classifier_of_open_size_takes_it_from_the_metadata(workspace):
    write_model(workspace.folder / "my.onnx", [[[0.1, 0.1, 0.8]]], ultralytics("classify"), ("n", 3, "h", "w"))
    text = workspace.mxpipe("models", "inspect", "my.onnx").stdout
    assert "float32[?,3,?,?]" in text
    assert "size: [64, 64]" in text
    assert "fit: center_crop" in text
    run(workspace, "my.onnx", stage="classify")
    assert NAMES[2] in (workspace.out / "results.jsonl").read_text()


def test_a_file_that_settles_nothing_says_which_keys_to_add(workspace):
    write_model(workspace.folder / "my.onnx", [[[0.1, 0.1, 0.8]]], {})
    keys = "preprocess.color, preprocess.fit, preprocess.divide_by, preprocess.mean, preprocess.std, decoder"
    assert f"does not settle {keys}" in run(workspace, "my.onnx", stage="classify", status=2).stderr

    card = workspace.mxpipe("models", "inspect", "my.onnx").stdout
    workspace.write("my.yaml", card)
    assert run(workspace, "my.onnx", stage="classify", status=2).stderr.count("FILL_IN") == 6
    for value in ("rgb", "stretch", "255", "0", "1", "classify"):
        card = card.replace("FILL_IN", value, 1)
    workspace.write("my.yaml", card + "labels: [a, b, third]\n")
    run(workspace, "my.onnx", stage="classify")
    assert "third" in (workspace.out / "results.jsonl").read_text()


@pytest.mark.parametrize(
    ("metadata", "key"), [(ultralytics("obb"), "decoder"), (ultralytics("detect", names="{0: 'cat'"), "labels")]
)
def test_metadata_that_cannot_be_used_leaves_the_key_open(workspace, metadata, key):
    write_model(workspace.folder / "my.onnx", [columns([*BOX, 0, 0.9, 0])], metadata)
    assert f"does not settle {key}." in run(workspace, "my.onnx", status=2).stderr


def test_what_is_no_model_is_named(workspace):
    (workspace.folder / "short.onnx").write_bytes(stub_model.weights()[:5000])
    write_model(workspace.folder / "table.onnx", [[[1.0]]], {}, (1, 8))
    for name in ("short.onnx", "table.onnx", "missing.onnx"):
        assert name in workspace.mxpipe("models", "inspect", name, status=2).stderr


@pytest.mark.parametrize(
    ("file", "card"),
    [
        ("yolox_nano.onnx", "../../../models/yolox-nano.yaml"),
        ("face_detection_yunet_2023mar.onnx", "../../../models/yunet.yaml"),
        ("copyleft/yolov5n.onnx", "cards/yolov5n.yaml"),
        ("copyleft/yolov8n_int8.onnx", "cards/yolov8n-int8.yaml"),
    ],
)
def test_a_real_detector_finds_the_same_without_its_card(workspace, data, file, card):
    workspace.environment["MXBASE_MODEL_PATH"] = str(data / "models")
    picture = workspace.folder / "frame.png"
    cv2.imwrite(str(picture), cv2.VideoCapture(str(data / "video/asl-walk.mkv")).read()[1])
    run(workspace, Path(__file__).parents[1] / "Support" / card, picture)
    expected = workspace.records()[0]["objects"]
    run(workspace, data / "models" / file, picture)
    assert expected
    assert workspace.records()[0]["objects"] == expected


@pytest.mark.parametrize(
    ("file", "lines"),
    [
        ("squeezenet_fp16.onnx", ["float16[1,3,224,224]", "decoder: FILL_IN  # classify or embed"]),
        ("person-reidentification-retail-0288.onnx", ["size: [128, 256]", "layout: nhwc"]),
        ("selfie_segmentation_landscape.onnx", ["size: [256, 144]", "perhaps segment"]),
        ("yunet_s_dynamic.onnx", ["[?,3,?,?]", "decoder: yunet"]),
    ],
)
def test_real_files_are_described(workspace, data, file, lines):
    text = workspace.mxpipe("models", "inspect", data / "models" / file).stdout
    assert [line for line in lines if line not in text] == []


def test_fetch_takes_several_names_and_checks_them_all_first(workspace):
    paths = workspace.mxpipe("models", "fetch", "yolox-nano", "detr-resnet-50").stdout.splitlines()
    assert [Path(path).name for path in paths] == ["yolox-nano.onnx", "detr-resnet-50.onnx"]
    result = workspace.mxpipe("models", "fetch", "yolox-nano", "yolox-nanu", status=2)
    assert "unknown model 'yolox-nanu'" in result.stderr
    assert result.stdout == ""
