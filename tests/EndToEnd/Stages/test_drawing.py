"""Each kind of result, from a model's output to the results and the drawn picture."""

import json

import cv2
import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save_model

import media
from live_run import write_pipeline

SIDE = 64
# The picture is this many times as large as the models' input.
SCALE = 4
GRAY = 64
BOX = [32, 32, 32, 32, 0.9]


def install(workspace, decoder, labels, *answers):
    """A model that gives `answers` for any picture, and is named after its decoder."""
    arrays = {f"y{n}": np.float32(answer)[None] for n, answer in enumerate(answers)}
    graph = helper.make_graph(
        [helper.make_node("ReduceMax", ["x"], ["brightest"], keepdims=0)]
        + [helper.make_node("Min", [f"{name}_answer", "brightest"], [name]) for name in arrays],
        decoder,
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, (1, 3, SIDE, SIDE))],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, array.shape) for name, array in arrays.items()],
        [numpy_helper.from_array(array, f"{name}_answer") for name, array in arrays.items()],
    )
    model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)])
    save_model(model, workspace.models / f"{decoder}.onnx")
    card = {"weights": {"file": f"{decoder}.onnx"}, "preprocess": {"size": [SIDE, SIDE]}, "decoder": decoder}
    (workspace.models / f"{decoder}.yaml").write_text(json.dumps(card | {"labels": labels}))
    return {"model": decoder, "precision": "fp32"}


def column(*values):
    return np.hstack(values)[:, None]


def drawn(workspace, *stages, pixel_format="bgr24", **keys):
    """The frame's results, and which of its pixels were painted."""
    video = workspace.folder / f"{pixel_format}.nut"
    if not video.exists():
        gray = f"color=0x{3 * f'{GRAY:02x}'}:size={SCALE * SIDE}x{SCALE * SIDE}"
        media.ffmpeg("-f", "lavfi", "-i", gray, "-frames:v", 1, "-pix_fmt", pixel_format, "-c:v", "rawvideo", video)
    writers = [{"type": "draw"} | keys, {"type": "write_images", "path": "{frame}.png"}, {"type": "write_jsonl"}]
    workspace.mxpipe("run", write_pipeline(workspace, {"cam": str(video)}, [*stages, *writers]))
    (record,) = workspace.records()
    return record, np.abs(cv2.imread(str(workspace.out / "0.png")).astype(int) - GRAY).max(axis=2) > 20


def test_a_skeleton_joins_the_keypoints_that_were_seen(workspace):
    points = np.zeros((17, 3))
    # Both shoulders, and a left elbow that is hidden.
    points[5:8] = [(24, 24, 1), (40, 24, 1), (24, 40, 0.25)]
    stage = {"type": "detect"} | install(workspace, "yolov8_pose", ["person"], column(BOX, points.ravel()))
    record, painted = drawn(workspace, stage)
    assert record["objects"][0]["keypoints"] == (points * (SCALE, SCALE, 1)).tolist()
    assert painted[96, 96:160].all()
    assert not painted[102:188, 68:188].any()
    assert not drawn(workspace, stage, keypoints=False)[1][68:188, 68:188].any()


@pytest.mark.parametrize("pixel_format", ["bgr24", "yuv420p", "nv12"])
def test_an_outline_is_tinted_inside_its_box(workspace, pixel_format):
    left_half = np.where(np.arange(16) < 8, 1, -1) * np.ones((1, 16, 1))
    stage = {"type": "detect"} | install(workspace, "yolov8_segment", ["person"], column(BOX, 1), left_half)
    record, painted = drawn(workspace, stage, pixel_format=pixel_format)
    assert record["objects"][0]["masks"] == {
        "detect": {"box": [64, 64, 192, 192], "size": [8, 8], "runs": 8 * [1, 4, 0, 4]}
    }
    assert painted[64:192, 64:128].all()
    assert not painted[68:188, 130:188].any()
    assert not painted[:, :62].any()


def test_a_mask_of_the_frame_follows_a_flipped_picture(workspace):
    stage = {"type": "segment"} | install(workspace, "segment", ["road"], [[[1, 0], [0, 0]]])
    record, painted = drawn(workspace, stage, {"type": "op", "op": "flip"})
    assert record["masks"] == {"segment": {"box": [0, 0, 256, 256], "size": [2, 2], "runs": [1, 1, 0, 3]}}
    assert painted[:64, 130:].all()
    assert not painted[:, :126].any()


def test_classes_and_texts_are_stacked_in_the_corner(workspace):
    classify = {"type": "classify"} | install(workspace, "classify", ["day", "night"], [0.25, 0.75])
    read = {"type": "read_text"} | install(workspace, "ctc", ["A", "B"], np.eye(3)[[1, 1, 0, 1, 2]])
    record, both = drawn(workspace, classify, read)
    assert record["classes"] == {"classify": [{"class_id": 1, "label": "night", "score": 0.75}]}
    assert record["texts"] == {"read_text": {"text": "AAB", "score": 1}}
    assert both[:, 0].sum() == 2 * drawn(workspace, classify)[1][:, 0].sum() > 0
    assert not drawn(workspace, classify, read, labels=False)[1].any()


def test_a_nested_object_is_drawn_within_its_parent(workspace):
    model = install(workspace, "yolov8", ["thing"], column(BOX))
    stages = [{"type": "detect"} | model, {"type": "detect", "name": "inner", "within": ["thing"]} | model]
    record, painted = drawn(workspace, *stages, labels=False, scores=False)
    assert record["objects"][0]["objects"][0]["box"] == [96, 96, 160, 160]
    assert np.flatnonzero(painted[128]).tolist() == [64, 65, 96, 97, 158, 159, 190, 191]


def test_a_turned_box_is_drawn_by_its_corners_and_keeps_them_through_tracking_and_replay(workspace):
    stage = {"type": "detect"} | install(workspace, "yolov8_obb", ["ship"], column(32, 32, 40, 10, 0.9, np.pi / 4))
    record, painted = drawn(workspace, stage, {"type": "track"}, labels=False, trails=0)
    (ship,) = record["objects"]
    corners = [[85.57, 57.29], [198.71, 170.43], [170.43, 198.71], [57.29, 85.57]]
    assert (ship["track"], np.array(ship["corners"])) == (1, pytest.approx(np.array(corners), abs=0.02))
    assert (painted[114, 142], painted[198, 58]) == (True, False)
    (workspace.out / "results.jsonl").rename(workspace.folder / "saved.jsonl")
    workspace.mxpipe(
        "run", write_pipeline(workspace, {"cam": {"detections": "saved.jsonl"}}, [{"type": "write_jsonl"}])
    )
    assert workspace.records()[0]["objects"][0]["corners"] == ship["corners"]
