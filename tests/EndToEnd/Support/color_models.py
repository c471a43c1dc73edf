"""Tiny ONNX models that look at pure red, green and blue, so that a test knows what each crop must give."""

import json

import numpy as np
from onnx import TensorProto, helper, numpy_helper

import media
from live_run import write_pipeline

COLORS = ["red", "green", "blue"]
SIDE = 128
FILM_SIZE = (320, 192)
FPS = 20
node = helper.make_node


def install(workspace, name, nodes, outputs, constants, **card):
    graph = helper.make_graph(
        nodes,
        name,
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, ("N", 3, SIDE, SIDE))],
        [helper.make_tensor_value_info(key, TensorProto.FLOAT, ("N", *shape)) for key, shape in outputs.items()],
        [numpy_helper.from_array(np.float32(value), key) for key, value in constants.items()],
    )
    model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 11)])
    (workspace.models / f"{name}.onnx").write_bytes(model.SerializeToString())
    preprocess = {"size": [SIDE, SIDE], "fit": "stretch", "divide_by": 255} | card.pop("preprocess", {})
    card |= {"weights": {"file": f"{name}.onnx"}, "preprocess": preprocess}
    workspace.write(f"models/{name}.yaml", json.dumps(card))
    return {"model": name, "name": name, "precision": "fp32"}


def finder(workspace, name="finder", **card):
    """A stage with DETR's outputs that puts one box around all there is of each color."""
    nodes = []
    for axis, across in (("x", 2), ("y", 3)):
        nodes += [
            node("ReduceMax", ["images"], [f"{axis}_lit"], axes=[across], keepdims=0),
            node("ReduceMean", [f"{axis}_lit"], [f"{axis}_size"], axes=[2]),
            node("Mul", [f"{axis}_lit", "ramp"], [f"{axis}_weighted"]),
            node("ReduceMean", [f"{axis}_weighted"], [f"{axis}_moment"], axes=[2]),
            node("Max", [f"{axis}_size", "tiny"], [f"{axis}_divisor"]),
            node("Div", [f"{axis}_moment", f"{axis}_divisor"], [f"{axis}_center"]),
        ]
    nodes += [
        node("Concat", ["x_center", "y_center", "x_size", "y_size"], ["boxes"], axis=2),
        node("ReduceMax", ["x_lit"], ["brightest"], axes=[2]),
        node("Mul", ["brightest", "own_class"], ["votes"]),
        node("Add", ["votes", "no_object"], ["logits"]),
    ]
    constants = {
        "ramp": (np.arange(SIDE) + 0.5) / SIDE,
        "tiny": 1e-6,
        "own_class": 20 * np.eye(3, 4),
        "no_object": [0, 0, 0, 10],
    }
    card = {"decoder": "detr", "labels": COLORS} | card
    return {"type": "detect"} | install(workspace, name, nodes, {"logits": (3, 4), "boxes": (3, 4)}, constants, **card)


def classifier(workspace, name="color", **card):
    """Each color's score is its share of what is not black. A black picture gives NaN."""
    nodes = [
        node("ReduceMean", ["images"], ["means"], axes=[2, 3], keepdims=0),
        node("ReduceSum", ["means"], ["sum"], axes=[1]),
        node("Div", ["means", "sum"], ["scores"]),
    ]
    card = {"decoder": "classify", "labels": COLORS} | card
    return {"type": "classify"} | install(workspace, name, nodes, {"scores": (3,)}, {}, **card)


def thumbnail(workspace, name="thumbnail", **card):
    """The embedding is the picture at 2x2 pixels, channels first."""
    half = [SIDE // 2] * 2
    nodes = [
        node("AveragePool", ["images"], ["small"], kernel_shape=half, strides=half),
        node("Flatten", ["small"], ["embedding"]),
    ]
    return {"type": "embed"} | install(workspace, name, nodes, {"embedding": (12,)}, {}, decoder="embed", **card)


def paint(size, *patches):
    """RGB pixels: black, with each (color, box) painted over those before it."""
    pixels = np.zeros((size[1], size[0], 3), np.uint8)
    for color, (x0, y0, x1, y1) in patches:
        pixels[y0:y1, x0:x1] = 255 * np.eye(3)[COLORS.index(color)]
    return pixels


def film(workspace, frames, patches_at, *options):
    """Writes in.mp4, without loss."""
    raw = workspace.folder / "in.rgb"
    raw.write_bytes(b"".join(paint(FILM_SIZE, *patches_at(n)).tobytes() for n in range(frames)))
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "{}x{}".format(*FILM_SIZE), "-r", FPS, "-i", raw]
    media.ffmpeg(*source, "-c:v", "libx264rgb", "-qp", 0, "-preset", "ultrafast", *options, workspace.folder / "in.mp4")


def run(workspace, pictures, *stages, options=(), status=0):
    """The pictures are one source, a second apart. Gives the records, or the log of a run that fails."""
    folder = workspace.folder / "in"
    folder.mkdir(exist_ok=True)
    for number, pixels in enumerate(pictures):
        (folder / f"{number:03}.ppm").write_bytes(b"P6 %d %d 255\n" % pixels.shape[1::-1] + pixels.tobytes())
    pipeline = write_pipeline(workspace, {"in": "in"}, [*stages, {"type": "write_jsonl"}])
    result = workspace.mxpipe("run", pipeline, *options, status=status)
    return result.stderr if status else workspace.records()
