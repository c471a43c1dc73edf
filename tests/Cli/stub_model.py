"""An ONNX detector with YOLOX-Nano's shapes that takes no time, and finds one object in any picture."""

import hashlib
import json
import struct

from workspace import ROOT

SIDE = 416
ANCHORS = sum((SIDE // stride) ** 2 for stride in (8, 16, 32))
LABELS = ROOT / "models/coco.txt"
CLASSES = LABELS.read_text().splitlines()
OUTPUT_SHAPE = (1, ANCHORS, 5 + len(CLASSES))
FLOAT32 = 1
INTEGER_ATTRIBUTE = 2


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    """One Protocol Buffers field. The numbers in the calls below are those of onnx.proto."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    payload = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def port(name, shape):
    dimensions = b"".join(field(1, field(1, size)) for size in shape)
    return field(1, name) + field(2, field(1, field(1, FLOAT32) + field(2, dimensions)))


def node(operator, inputs, output):
    return b"".join(field(1, name) for name in inputs) + field(2, output) + field(4, operator)


def weights(label="person", score=1.0):
    """The output is min(answer, brightest pixel): it depends on the input, yet is the answer unless all is black."""
    first_anchor = [1.0] * 4 + [score] + [float(name == label) for name in CLASSES]
    values = struct.pack(f"<{len(first_anchor)}f", *first_anchor).ljust(4 * ANCHORS * len(first_anchor), b"\0")
    answer = b"".join(field(1, size) for size in OUTPUT_SHAPE) + field(2, FLOAT32) + field(8, "answer")
    drop_axes = field(5, field(1, "keepdims") + field(3, 0) + field(20, INTEGER_ATTRIBUTE))
    graph = [
        field(1, node("ReduceMax", ["images"], "brightest") + drop_axes),
        field(1, node("Min", ["answer", "brightest"], "output")),
        field(2, "stub"),
        field(5, answer + field(9, values)),
        field(11, port("images", (1, 3, SIDE, SIDE))),
        field(12, port("output", OUTPUT_SHAPE)),
    ]
    return field(1, 7) + field(7, b"".join(graph)) + field(8, field(2, 13))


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
