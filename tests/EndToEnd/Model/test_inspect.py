"""`mxpipe models inspect`, model files that have no card, and `mxpipe models fetch`."""

import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
import yaml
from onnx import TensorProto, helper, numpy_helper

import stub_model

SIDE = 64
CELLS = sum((SIDE // stride) ** 2 for stride in (8, 16, 32))
NAMES = {0: "cat", 1: 'it\'s a "dog": #1', 2: "Bär"}
BOX = [32, 32, 16, 16]


def write_model(path, answers, metadata, shape=(1, 3, SIDE, SIDE), names=("output0", "output1")):
    """As the stub, it gives `answers` for any picture that is not black."""
    nodes = [
        helper.make_node("ReduceMax", ["images"], ["brightest"], keepdims=0),
        helper.make_node("Mul", ["brightest", "many"], ["limit"]),
    ]
    constants, outputs = [numpy_helper.from_array(np.float32(1e4), "many")], []
    for i, answer in enumerate(answers):
        nodes.append(helper.make_node("Min", [f"answer{i}", "limit"], [names[i]]))
        constants.append(numpy_helper.from_array(np.float32(answer), f"answer{i}"))
        outputs.append(helper.make_tensor_value_info(names[i], TensorProto.FLOAT, np.shape(answer)))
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
        ("end_to_end", ultralytics("detect", head="RTDETRDecoder"), [rows(300, [0.5, 0.5, 0.25, 0.25, 0.9, 1])]),
        (
            "end_to_end",
            ultralytics("pose", kpt_shape=[3, 2], end2end=True),
            [rows(300, [24, 24, 40, 40, 0.9, 1] + [30] * 6)],
        ),
        ("end_to_end", ultralytics("obb", args={"nms": True}), [rows(300, [*BOX, 0.9, 1, np.pi / 2])]),
        ("yolov8_obb", ultralytics("obb"), [columns([*BOX, 0, 0.9, 0, np.pi / 2])]),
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
    ("metadata", "key"), [(ultralytics("depth"), "decoder"), (ultralytics("detect", names="{0: 'cat'"), "labels")]
)
def test_metadata_that_cannot_be_used_leaves_the_key_open(workspace, metadata, key):
    write_model(workspace.folder / "my.onnx", [columns([*BOX, 0, 0.9, 0])], metadata)
    assert f"does not settle {key}." in run(workspace, "my.onnx", status=2).stderr


def test_two_scores_are_told_from_a_score_and_a_class(workspace):
    metadata = ultralytics("detect", names={0: "cat", 1: "dog"}, description="Ultralytics rtdetr-l")
    write_model(workspace.folder / "my.onnx", [rows(300, [0.5, 0.5, 0.25, 0.25, 0.1, 0.9])], metadata)
    run(workspace, "my.onnx")
    assert [(found["label"], found["box"]) for found in workspace.records()[0]["objects"]] == [
        ("dog", [48, 48, 80, 80])
    ]


@pytest.mark.parametrize(("last", "settled"), [([0, 0, 0], True), ([0, 0, 0.4], False), ([30, 30, 0], False)])
def test_columns_with_no_metadata_are_scores_only_if_their_values_are(workspace, last, settled):
    write_model(workspace.folder / "my.onnx", [np.tile(np.array([*BOX, 0, *last])[None, :, None], CELLS)], {})
    assert settled or "yolov8_obb" in run(workspace, "my.onnx", status=2).stderr
    assert ("needs no card" in workspace.mxpipe("models", "inspect", "my.onnx").stdout) == settled


def test_yolox_that_decodes_its_own_boxes_is_not_decoded_again(workspace):
    answer = np.tile([*BOX, 0, 0, 0.9], (1, CELLS, 1))
    answer[0, 5, 4] = 1
    write_model(workspace.folder / "my.onnx", [answer], {}, names=["output"])
    run(workspace, "my.onnx")
    assert [found["box"] for found in workspace.records()[0]["objects"]] == [[48, 48, 80, 80]]
    workspace.write("my.yaml", workspace.mxpipe("models", "inspect", "my.onnx").stdout.replace("yolov5", "yolox"))
    assert "needs 'decoder: yolov5'" in run(workspace, "my.onnx", status=1).stderr


@pytest.mark.parametrize(
    ("names", "nothing", "decoder"),
    [(["logits", "pred_boxes"], 9, "detr"), (["labels", "dets"], -9, "rt_detr")],
)
def test_detr_and_rf_detr_need_no_card_and_no_mask(workspace, names, nothing, decoder):
    logits = np.full((1, 10, 91 + (decoder == "detr")), -9.0)
    logits[..., -1] = nothing
    logits[0, 3, 18] = 20
    write_model(workspace.folder / "my.onnx", [logits, np.tile([0.5, 0.5, 0.25, 0.25], (1, 10, 1))], {}, names=names)
    model = onnx.load(workspace.folder / "my.onnx")
    model.graph.input.append(helper.make_tensor_value_info("pixel_mask", TensorProto.INT64, (1, "h", "w")))
    model.graph.node[1].CopyFrom(helper.make_node("Mul", ["brightest", "unmasked"], ["limit"]))
    model.graph.node.insert(1, helper.make_node("ReduceSum", ["mask"], ["unmasked"], keepdims=0))
    model.graph.node.insert(1, helper.make_node("Cast", ["pixel_mask"], ["mask"], to=TensorProto.FLOAT))
    onnx.save(model, workspace.folder / "my.onnx")
    assert "mean: [0.485" in workspace.mxpipe("models", "inspect", "my.onnx").stdout
    run(workspace, "my.onnx")
    assert [(found["label"], found["box"]) for found in workspace.records()[0]["objects"]] == [
        ("dog", [48, 48, 80, 80])
    ]


def test_the_exporters_own_description_is_no_card(workspace):
    write_model(workspace.folder / "my.onnx", [columns([*BOX, 0, 0.9, 0])], ultralytics("detect"))
    workspace.write("my.yaml", "nc: 3\nbackbone: []\nhead: []\n")
    run(workspace, "my.onnx")
    assert workspace.labels() == {NAMES[1]}


def test_an_openvino_folder_has_its_task_beside_the_model(workspace):
    folder = workspace.folder / "best_openvino_model"
    folder.mkdir()
    answer = np.float32(np.tile(np.array([*BOX, 0, 0, 0, 30, 30])[None, :, None], CELLS))
    answer[0, 5, 0] = 0.9
    (folder / "best.bin").write_bytes(answer.tobytes())
    shutil.copy(Path(__file__).parents[1] / "Support/constant-columns.xml", folder / "best.xml")
    assert "yolov8_pose" in run(workspace, folder.name, status=2).stderr
    (folder / "metadata.yaml").write_text(yaml.safe_dump(ultralytics("pose", kpt_shape=[1, 2], args={"nms": False})))
    run(workspace, folder.name)
    (found,) = workspace.records()[0]["objects"]
    assert (found["label"], found["keypoints"]) == (NAMES[1], [[60, 60, 1]])


def test_a_real_deim_needs_no_card(workspace, data):
    weights, picture = data / "models/deimv2_hgnetv2_atto_coco.onnx", workspace.folder / "frame.png"
    pixels = cv2.VideoCapture(str(data / "video/vtest.avi")).read()[1]
    cv2.imwrite(str(picture), pixels)
    feed = {
        "images": cv2.dnn.blobFromImage(pixels, 1 / 255, (320, 320), swapRB=True),
        "orig_target_sizes": [[768, 576]],
    }
    labels, boxes, scores = (each[0] for each in onnxruntime.InferenceSession(weights).run(None, feed))
    run(workspace, f"{weights}, precision: fp32, min_score: 0.4, classes: [person]", picture)
    found = [each["box"] for each in workspace.records()[0]["objects"]]
    assert len(found) >= 2
    assert np.array(found) == pytest.approx(boxes[(scores > 0.4) & (labels == 0)], abs=0.5)


def test_a_real_yolov5_finds_the_same_from_its_bare_heads(workspace, data):
    weights, picture = data / "models/copyleft/yolov5n.onnx", workspace.folder / "frame.png"
    cv2.imwrite(str(picture), cv2.VideoCapture(str(data / "video/vtest.avi")).read()[1])
    heads = [node.output[0] for node in onnx.load(weights).graph.node if node.op_type == "Conv"][-3:]
    onnx.utils.extract_model(weights, workspace.folder / "my.onnx", ["images"], heads, check_model=False)
    assert "yolov5_heads" in run(workspace, "my.onnx", picture, status=2).stderr

    anchors = [[10, 13], [16, 30], [33, 23], [30, 61], [62, 45], [59, 119], [116, 90], [156, 198], [373, 326]]
    preprocess = {"size": [640, 640], "align": "center", "pad_value": 114, "divide_by": 255}
    card = {"weights": {"file": "my.onnx"}, "preprocess": preprocess}
    workspace.write("my.yaml", yaml.safe_dump(card | {"decoder": {"type": "yolov5_heads", "anchors": anchors}}))
    found = []
    for model in (weights, "my.onnx"):
        run(workspace, f"{model}, precision: fp32, specialize: false", picture)
        found.append(
            [[*each["box"], each["class_id"], 100 * each["score"]] for each in workspace.records()[0]["objects"]]
        )
    assert len(found[0]) >= 3
    assert np.array(found[1]) == pytest.approx(np.array(found[0]), abs=0.1)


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
