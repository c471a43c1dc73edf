"""Boxes come back in the source's pixels, whatever was done to the picture on the way to the model."""

import json

import pytest

import color_models

pytestmark = pytest.mark.pixels

WIDTH, HEIGHT = 128, 64
BOX = [24, 8, 56, 32]


def run(workspace, stages, preprocess=None, labels=color_models.COLORS, status=0):
    color_models.finder(workspace, "locator", preprocess={"fit": "letterbox"} | (preprocess or {}), labels=labels)
    pixels = color_models.paint((WIDTH, HEIGHT), ("red", BOX))
    (workspace.folder / "in.ppm").write_bytes(f"P6 {WIDTH} {HEIGHT} 255\n".encode() + pixels.tobytes())
    workspace.write("p.yaml", json.dumps({"stages": [*stages, {"type": "write_jsonl"}]}))
    return workspace.mxpipe("run", "p.yaml", "-i", "in.ppm", status=status)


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
    # The picture itself has only red.
    colored = [divmod(n, WIDTH) for n in range(WIDTH * HEIGHT) if pixels[3 * n + 1] or pixels[3 * n + 2]]
    rows, columns = zip(*colored, strict=True)
    x0, y0, x1, y1 = BOX
    assert [min(columns), min(rows), max(columns), max(rows)] == pytest.approx([WIDTH - x1, y0, WIDTH - x0, y1], abs=2)


@pytest.mark.parametrize(
    ("card", "named"),
    [({"preprocess": {"size": [64, 64]}}, "3,64,64]"), ({"labels": ["cat", "dog"]}, "the card has 2 labels")],
)
def test_a_model_that_does_not_fit_its_card_touches_no_output(workspace, card, named):
    result = run(workspace, [DETECT], **card, status=2)
    assert result.stderr.count("does not fit its card") == 1
    assert "p.yaml:1:" in result.stderr
    assert named in result.stderr
    assert not workspace.out.exists()
