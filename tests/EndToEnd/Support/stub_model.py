"""An ONNX detector with YOLOX-Nano's shapes that takes no time, and finds one object in any picture."""

import hashlib
import json

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from workspace import ROOT

SIDE = 416
ANCHORS = sum((SIDE // stride) ** 2 for stride in (8, 16, 32))
LABELS = ROOT / "models/coco.txt"
CLASSES = LABELS.read_text().splitlines()
OUTPUT_SHAPE = (1, ANCHORS, 5 + len(CLASSES))


def weights(label="person", score=1.0):
    """The output is min(answer, brightest pixel): it depends on the input, yet is the answer unless all is black."""
    answer = np.zeros(OUTPUT_SHAPE, np.float32)
    answer[0, 0] = [1.0] * 4 + [score] + [float(name == label) for name in CLASSES]
    graph = helper.make_graph(
        [
            helper.make_node("ReduceMax", ["images"], ["brightest"], keepdims=0),
            helper.make_node("Min", ["answer", "brightest"], ["output"]),
        ],
        "stub",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, (1, 3, SIDE, SIDE))],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, OUTPUT_SHAPE)],
        [numpy_helper.from_array(answer, "answer")],
    )
    return helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)]).SerializeToString()


def write_card(folder, name, source):
    card = {
        "description": "A stub for tests.",
        "weights": source,
        "preprocess": {"size": [SIDE, SIDE], "color": "bgr", "fit": "letterbox", "align": "top_left", "pad_value": 114},
        "decoder": "yolox",
        "labels": str(LABELS),
    }
    (folder / f"{name}.yaml").write_text(json.dumps(card))


def install(folder, name, label="person"):
    (folder / f"{name}.onnx").write_bytes(weights(label))
    write_card(folder, name, {"file": f"{name}.onnx"})


def install_remote(folder, name, url, content):
    """Writes a card alone, whose weights have to be downloaded."""
    write_card(folder, name, {"file": f"remote-{name}.onnx", "url": url, "sha256": hashlib.sha256(content).hexdigest()})
