"""Boxes come back in the source's pixels, whatever was done to the picture on the way to the model."""

import json
import struct

import pytest

from stub_model import FLOAT32, INTEGER_ATTRIBUTE, field, node, port

pytestmark = pytest.mark.pixels

WIDTH, HEIGHT = 128, 64
BOX = [24, 8, 56, 32]
SIDE = 256
INTEGERS_ATTRIBUTE = 7


def constant(name, shape, values):
    head = b"".join(field(1, size) for size in shape) + field(2, FLOAT32) + field(8, name)
    return field(5, head + field(9, struct.pack(f"<{len(values)}f", *values)))


def locator():
    """An ONNX model with DETR's outputs that finds the white rectangle in a black picture."""
    graph = [
        constant("logits_in", (1, 1, 2), [9, 0]),
        constant("ramp", (SIDE,), [(n + 0.5) / SIDE for n in range(SIDE)]),
    ]

    def add(operator, inputs, output, *attributes):
        graph.append(field(1, node(operator, inputs, output) + b"".join(field(5, item) for item in attributes)))

    def integer(name, value):
        return field(1, name) + field(3, value) + field(20, INTEGER_ATTRIBUTE)

    def axes(*numbers):
        return field(1, "axes") + b"".join(field(8, number) for number in numbers) + field(20, INTEGERS_ATTRIBUTE)

    for name, across in (("x", 2), ("y", 3)):
        add("ReduceMax", ["images"], f"{name}_lit", axes(across), integer("keepdims", 0))
        add("ReduceMean", [f"{name}_lit"], f"{name}_size", axes(2))
        add("Mul", [f"{name}_lit", "ramp"], f"{name}_weighted")
        add("ReduceMean", [f"{name}_weighted"], f"{name}_moment", axes(2))
        add("Div", [f"{name}_moment", f"{name}_size"], f"{name}_center")
    add("Concat", ["x_center", "y_center", "x_size", "y_size"], "boxes", integer("axis", 2))
    add("Add", ["logits_in", "x_size"], "logits")
    graph += [field(2, "locator"), field(11, port("images", (1, 1, SIDE, SIDE)))]
    graph += [field(12, port("logits", (1, 1, 2))), field(12, port("boxes", (1, 1, 4)))]
    return field(1, 7) + field(7, b"".join(graph)) + field(8, field(2, 13))


def run(workspace, stages, preprocess=None, labels=("patch",), status=0):
    card = {
        "weights": {"file": "locator.onnx"},
        "preprocess": {"size": [SIDE, SIDE], "color": "gray", "divide_by": 255} | (preprocess or {}),
        "decoder": "detr",
        "labels": labels,
    }
    workspace.write("models/locator.yaml", json.dumps(card))
    (workspace.models / "locator.onnx").write_bytes(locator())
    x0, y0, x1, y1 = BOX
    pixels = bytes(255 * (x0 <= x < x1 and y0 <= y < y1) for y in range(HEIGHT) for x in range(WIDTH))
    (workspace.folder / "in.pgm").write_bytes(f"P5 {WIDTH} {HEIGHT} 255\n".encode() + pixels)
    workspace.write("p.yaml", json.dumps({"stages": [*stages, {"type": "write_jsonl"}]}))
    return workspace.mxpipe("run", "p.yaml", "-i", "in.pgm", status=status)


def op(name, **keys):
    return {"type": "op", "op": name, **keys}


DETECT = {"type": "detect", "model": "locator", "precision": "fp32"}
CROP = op("crop", x=16, y=4, width=64, height=40)
ON_THE_TENSOR = [
    {"type": "preprocess", "model": "locator", "layout": "nhwc"},
    op("rotate", degrees=90),
    op("transpose"),
    DETECT | {"type": "infer"},
    {"type": "postprocess", "model": "locator"},
]
CASES = {
    "letterbox": ([DETECT], {}),
    "top_left": ([DETECT], {"align": "top_left"}),
    "stretch": ([DETECT], {"fit": "stretch"}),
    "flip": ([op("flip"), DETECT], {}),
    "crop": ([CROP, DETECT], {}),
    "rotate": ([op("rotate", degrees=90), DETECT], {}),
    "resize": ([op("resize", width=64, height=128), DETECT], {}),
    "pad_and_letterbox": ([op("pad", left=20, top=6), op("letterbox", width=200, height=200), DETECT], {}),
    "chain": ([CROP, op("rotate", degrees=270), op("flip", direction="vertical"), DETECT], {}),
    "on_the_tensor": ([CROP, *ON_THE_TENSOR], {}),
}


@pytest.mark.parametrize("case", CASES)
def test_a_box_maps_back_to_the_source(workspace, case):
    run(workspace, *CASES[case])
    (record,) = workspace.records()
    assert (record["width"], record["height"]) == (WIDTH, HEIGHT)
    (found,) = record["objects"]
    assert found["box"] == pytest.approx(BOX, abs=0.2)


def test_a_box_is_drawn_where_the_object_now_is(workspace):
    draw = {"type": "draw", "labels": False, "scores": False}
    run(workspace, [DETECT, op("flip"), draw, {"type": "write_images", "path": "drawn.ppm"}])
    pixels = (workspace.out / "drawn.ppm").read_bytes()[-3 * WIDTH * HEIGHT :]
    colored = [divmod(n, WIDTH) for n in range(WIDTH * HEIGHT) if pixels[3 * n] != pixels[3 * n + 1]]
    rows, columns = zip(*colored, strict=True)
    x0, y0, x1, y1 = BOX
    assert [min(columns), min(rows), max(columns), max(rows)] == pytest.approx([WIDTH - x1, y0, WIDTH - x0, y1], abs=2)


@pytest.mark.parametrize(
    ("card", "named"),
    [({"preprocess": {"size": [64, 64]}}, "float32[1,1,64,64]"), ({"labels": ["cat", "dog"]}, "for 2 classes")],
)
def test_a_model_that_does_not_fit_its_card_touches_no_output(workspace, card, named):
    result = run(workspace, [DETECT], **card, status=2)
    assert result.stderr.count("does not fit its card") == 1
    assert "p.yaml:1:" in result.stderr
    assert named in result.stderr
    assert not workspace.out.exists()
