"""`mxpipe verify` against tensors from an independent NumPy and OpenCV preprocessing, and from ONNX Runtime."""

import json
import os
import re
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import media
import stub_model

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

IMAGENET = {"divide_by": 255, "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}
YOLOX = {"size": [416, 416], "color": "bgr", "align": "top_left", "rounding": "down", "pad_value": 114}
YOLOV5 = {"size": [640, 640], "color": "rgb", "pad_value": 114, "divide_by": 255}
SQUEEZENET = {"size": [224, 224], "color": "bgr", "fit": "stretch", "mean": [104, 117, 123]}
REID = {"size": [128, 256], "color": "bgr", "fit": "stretch", "layout": "nhwc"}
SELFIE = {"size": [256, 144], "color": "rgb", "fit": "stretch", "layout": "nhwc", "divide_by": 255}
MODELS = {
    "yolox": ("yolox_nano.onnx", YOLOX),
    "yolov5": ("copyleft/yolov5n.onnx", YOLOV5),
    "yolov8": ("copyleft/yolov8n_int8.onnx", YOLOV5),
    "yunet": ("yunet_s_dynamic.onnx", {"size": [320, 256], "color": "bgr", "align": "top_left"}),
    "classify": ("squeezenet_fp16.onnx", SQUEEZENET),
    "embed": ("person-reidentification-retail-0288.onnx", REID),
    "segment": ("selfie_segmentation_landscape.onnx", SELFIE),
}
INTERPOLATIONS = {"bilinear": cv2.INTER_LINEAR, "area": cv2.INTER_AREA, "nearest": cv2.INTER_NEAREST_EXACT}
INTERPOLATIONS["bicubic"] = cv2.INTER_CUBIC


def preprocess(picture, keys):
    width, height = keys["size"]
    picture = picture[..., ::-1] if keys["color"] == "rgb" else picture
    scale = min(width / picture.shape[1], height / picture.shape[0])
    whole = int if keys.get("rounding") == "down" else round
    w, h = (width, height) if keys.get("fit") == "stretch" else (whole(n * scale) for n in picture.shape[1::-1])
    x, y = (0, 0) if keys.get("align") == "top_left" else ((width - w) // 2, (height - h) // 2)
    canvas = np.full((height, width, 3), keys.get("pad_value", 0), np.uint8)
    interpolation = INTERPOLATIONS[keys.get("interpolation", "bilinear")]
    canvas[y : y + h, x : x + w] = cv2.resize(picture, (w, h), interpolation=interpolation)
    tensor = ((canvas / keys.get("divide_by", 1) - keys.get("mean", 0)) / keys.get("std", 1)).astype(np.float32)
    return (tensor if keys.get("layout") == "nhwc" else tensor.transpose(2, 0, 1))[None]


def infer(model, tensor):
    session = onnxruntime.InferenceSession(model)
    port = session.get_inputs()[0]
    return session.run(None, {port.name: tensor.astype(np.float16 if "16" in port.type else np.float32)})[0]


def yolox_rows(output, scale, min_score=0.3, overlap=0.45):
    cells = np.array([(x, y, s) for s in (8, 16, 32) for y in range(416 // s) for x in range(416 // s)])
    rows = output[0]
    sizes = np.exp(rows[:, 2:4]) * cells[:, 2:] / scale
    corners = (rows[:, :2] + cells[:, :2]) * cells[:, 2:] / scale - sizes / 2
    scores, classes = rows[:, 4] * rows[:, 5:].max(1), rows[:, 5:].argmax(1)
    kept = cv2.dnn.NMSBoxesBatched(np.hstack([corners, sizes]), scores, classes.astype(np.int32), min_score, overlap)
    return np.column_stack([corners, corners + sizes, scores, classes])[kept]


class Case:
    """A card, a picture, and the arrays that the user's code saved."""

    def __init__(self, workspace, decoder, weights, keys, picture):
        self.workspace, self.decoder, self.weights, self.picture_file = workspace, decoder, weights, picture
        self.picture = cv2.imread(str(picture))
        self.keys = dict(keys)
        self.tensor = preprocess(self.picture, keys)

    def verify(self, *options, status, **arrays):
        card = {"weights": {"file": str(self.weights)}, "preprocess": self.keys, "decoder": self.decoder}
        self.workspace.write("card.yaml", json.dumps(card))
        for name, array in ({"input": self.tensor} | arrays).items():
            path = self.workspace.folder / f"{name}.npy"
            path.write_bytes(array) if isinstance(array, bytes) else np.save(path, array)
            options += (f"--{name}", path.name)
        result = self.workspace.mxpipe("verify", "card.yaml", self.picture_file, *options, status=status)
        return result.stderr if status == 2 else result.stdout

    def names_and_fixes(self, expected, **arrays):
        report = self.verify(status=1, **arrays)
        assert causes(report) == expected, report
        lines = lines_under("preprocess:", report)
        self.keys |= {key: value if value[0].isalpha() else json.loads(value) for key, value in lines.items()}
        self.verify(status=0, **arrays)
        return report


def causes(report):
    return re.findall(r"^  cause: ([a-z ]+):", report, re.MULTILINE)


def lines_under(title, report):
    return dict(line.strip().split(": ") for line in report.split(title + "\n")[1].split("\n\n")[0].splitlines())


def stage_options(report):
    return [f"--{key.replace('_', '-')}={value}" for key, value in lines_under("on the stage:", report).items()]


@pytest.fixture
def real(workspace):
    if not os.environ.get("MXBASE_TEST_DATA"):
        pytest.skip("MXBASE_TEST_DATA is not set")
    data = Path(os.environ["MXBASE_TEST_DATA"]).resolve()
    # A frame with people, of a size that every model has to scale and to pad.
    frame = cv2.VideoCapture(str(data / "video/vtest.avi")).read()[1]
    cv2.imwrite(str(workspace.folder / "frame.jpg"), frame)

    def real(decoder):
        file, keys = MODELS[decoder]
        return Case(workspace, decoder, data / "models" / file, keys, workspace.folder / "frame.jpg")

    return real


@pytest.fixture
def stub(workspace):
    random = np.random.default_rng(1)
    blobs = cv2.resize(random.uniform(30, 225, (6, 8, 3)), (640, 427), interpolation=cv2.INTER_LINEAR)
    cv2.imwrite(str(workspace.folder / "blobs.png"), (blobs + random.uniform(-30, 30, blobs.shape)).astype(np.uint8))
    return Case(workspace, "yolox", workspace.models / "yolox-nano.onnx", YOLOX, workspace.folder / "blobs.png")


@pytest.mark.parametrize(
    ("decoder", "mistake", "expected"),
    [
        ("yolox", {"color": "rgb"}, ["channel order"]),
        ("yolox", {"divide_by": 255}, ["scale"]),
        ("classify", {"mean": 0}, ["mean"]),
        ("yolov5", {"align": "top_left"}, ["pad position"]),
        ("yolox", {"pad_value": 0}, ["pad value"]),
        ("yolox", {"interpolation": "area"}, ["interpolation"]),
        ("yolox", {"color": "rgb", "align": "center"}, ["channel order", "pad position"]),
        ("segment", {"divide_by": 1, "interpolation": "nearest"}, ["scale", "interpolation"]),
    ],
)
def test_a_mistake_in_the_card_is_named_and_the_printed_lines_fix_it(real, decoder, mistake, expected):
    case = real(decoder)
    case.keys |= mistake
    report = case.names_and_fixes(expected, output=infer(case.weights, case.tensor))
    assert lines_under("preprocess:", report).keys() == mistake.keys()
    assert "We first differ at the input tensor" in report
    assert "raw output: same" in report


def test_lower_precision_in_the_users_code_is_told_from_other_weights(real):
    case = real("yolox")

    def output_with(change):
        model = onnx.load(case.weights)
        for weights in model.graph.initializer:
            if weights.data_type == onnx.TensorProto.FLOAT and len(weights.dims) == 4:
                changed = change(numpy_helper.to_array(weights)).astype(np.float32)
                weights.CopyFrom(numpy_helper.from_array(changed, weights.name))
        return infer(model.SerializeToString(), case.tensor)

    report = case.verify(output=output_with(lambda weights: weights.astype(np.float16)), status=1)
    assert causes(report) == ["precision"]
    assert "We first differ at the raw output" in report
    assert causes(case.verify(output=output_with(lambda weights: weights * 0.8), status=1)) == ["another model"]


def test_lower_precision_on_our_side_is_named_and_fixed(real):
    if not re.search(r"(avx512|amx)_bf16", Path("/proc/cpuinfo").read_text()):
        pytest.skip("this CPU has no bf16")
    case = real("yolox")
    output = infer(case.weights, case.tensor)
    # On some of these CPUs the native engine stays with fp32.
    engine = ("--engine", "openvino")
    report = case.verify(*engine, "--precision", "auto", output=output, status=1)
    assert causes(report) == ["precision"]
    assert "a stage computes in bf16" in case.verify(*engine, *stage_options(report), output=output, status=0)


@pytest.mark.skipif(not os.environ.get("MXBASE_ONNXRUNTIME"), reason="needs ONNX Runtime")
def test_the_engine_that_rounds_a_quantized_model_alike_is_named(real):
    case = real("yolov8")
    output = infer(case.weights, case.tensor)
    report = case.verify(output=output, status=1)
    assert causes(report) == ["precision"]
    assert stage_options(report) == ["--engine=onnxruntime"]
    case.verify(*stage_options(report), output=output, status=0)


def test_an_open_size_is_corrected_and_outputs_are_found_by_name(real):
    case = real("yunet")
    case.keys["size"] = [640, 640]
    case.names_and_fixes(["size"])
    names = ["kps_32", "obj_8"]
    for name, output in zip(
        names, onnxruntime.InferenceSession(case.weights).run(names, {"input": case.tensor}), strict=True
    ):
        np.save(case.workspace.folder / name, output)
    assert "raw output: same" in case.verify("--output", "kps_32.npy", "obj_8.npy", status=0)


def test_boxes_are_compared_and_thresholds_are_found(real):
    case = real("yolox")
    output, scale = infer(case.weights, case.tensor), 416 / case.picture.shape[1]
    rows = yolox_rows(output, scale)
    assert len(rows) >= 3
    assert f"{len(rows)} of your {len(rows)} objects" in case.verify(result=rows, status=0)
    others = yolox_rows(output, scale, min_score=0.05, overlap=0.9)
    report = case.verify(result=others, status=1)
    assert causes(report) == ["score threshold", "suppression"]
    assert "first differ at the decoded result" in report
    case.verify(*stage_options(report), result=others, status=0)
    assert causes(case.verify(result=np.add(rows, [0, 0, 0, 0, 0, 1]), status=1)) == ["class numbers"]
    assert causes(case.verify(result=yolox_rows(output, 1), status=1)) == ["coordinates"]


@pytest.mark.parametrize(
    ("decoder", "right", "wrong"),
    [
        ("classify", lambda output: output, lambda output: output.argmax() + 1),
        ("embed", lambda output: output, np.abs),
        ("segment", lambda output: output > 0.5, lambda output: output <= 0.5),
    ],
)
def test_other_results_are_compared(real, decoder, right, wrong):
    case = real(decoder)
    output = infer(case.weights, case.tensor)
    assert "decoded result: same" in case.verify(result=right(output), status=0)
    assert "decoded result: DIFFERS" in case.verify(result=wrong(output), status=1)


def test_a_card_that_is_wrong_in_everything_gets_the_usual_constants(stub):
    keys = {"size": [416, 416], "color": "rgb", "pad_value": 30, "interpolation": "area"} | IMAGENET
    stub.tensor = preprocess(stub.picture, keys)
    stub.names_and_fixes(["channel order", "scale", "mean", "pad position", "pad value", "interpolation"])
    assert keys.items() <= stub.keys.items()


def test_unusual_constants_are_measured(stub):
    stub.tensor = preprocess(stub.picture, YOLOX | {"fit": "stretch", "mean": [90, 140, 60], "std": [40, 70, 55]})
    stub.names_and_fixes(["scale", "mean", "fit"])
    assert stub.keys["mean"] == pytest.approx([90, 140, 60], abs=0.5)


def test_a_center_crop_is_found(stub):
    stub.tensor = preprocess(stub.picture[:, 106:533], YOLOX)
    stub.names_and_fixes(["fit"])
    assert stub.keys["fit"] == "center_crop"


def test_a_gray_picture_gets_a_note(stub):
    gray = stub.picture[..., [0, 0, 0]]
    cv2.imwrite(str(stub.picture_file), gray)
    assert "does not test the channel order" in stub.verify(input=preprocess(gray, YOLOX), status=0)


def test_what_no_card_can_say_is_reported_without_false_fixes(stub):
    report = stub.verify(input=preprocess(stub.picture[::-1], YOLOX), status=1)
    assert causes(report) == ["unknown"]
    assert "preprocess:" not in report
    report = stub.verify(input=preprocess(stub.picture, YOLOX | {"interpolation": "bicubic"}), status=1)
    assert set(causes(report)) == {"interpolation"}
    assert "bicubic" in report


@pytest.mark.parametrize(
    "save",
    [np.asfortranarray, np.float16, np.uint8, lambda x: x.astype(">f8"), lambda x: x[0].transpose(1, 2, 0)],
)
def test_any_type_and_layout_is_read(stub, save):
    assert "No difference found" in stub.verify(input=save(stub.tensor), status=0)


def test_bad_files_are_named(stub):
    stub.verify(status=0)
    good = (stub.workspace.folder / "input.npy").read_bytes()
    np.savez(stub.workspace.folder / "both.npz", stub.tensor)
    output = np.zeros(stub_model.OUTPUT_SHAPE)
    for arrays, message in [
        ({"input": b""}, "'input.npy' is not a .npy file"),
        ({"input": good[:40]}, "cut short within its header"),
        ({"input": good[:-1]}, "is cut short: the shape [1,3,416,416] needs"),
        ({"input": good.replace(b"(1, 3", b"(x, 3")}, "has no shape"),
        ({"input": (stub.workspace.folder / "both.npz").read_bytes()}, "is an archive"),
        ({"input": np.array([{}])}, "holds Python objects"),
        ({"input": stub.tensor.astype(np.complex64)}, "the type '<c8'"),
        ({"input": stub.tensor * np.nan}, "holds NaN"),
        ({"input": np.float32(1)}, "the input for one picture is"),
        ({"input": np.concatenate([stub.tensor] * 2)}, "has the shape [2,3,416,416]"),
        ({"input": stub.tensor[:, :, :288]}, "Save it at the size of the export"),
        ({"output": output[:, :, :84].transpose(0, 2, 1)}, "but the output 'output' has [1,3549,85]"),
        ({"result": np.zeros((3, 4))}, "[N,6]"),
    ]:
        assert message in stub.verify(status=2, **arrays)


def test_a_plain_picture_is_refused(stub):
    cv2.imwrite(str(stub.picture_file), np.full((300, 400, 3), 90, np.uint8))
    assert "too plain" in stub.verify(status=2)


@pytest.mark.parametrize("model", ["yolox-nano", "yunet", "person-reid"])
def test_the_native_engine_agrees_with_openvino_layer_by_layer(real_workspace, people_video, model):
    if not os.environ.get("MXBASE_TEST_DATA"):
        pytest.skip("needs the real models in MXBASE_TEST_DATA")
    media.ffmpeg("-i", people_video, "-frames:v", 1, real_workspace.folder / "frame.png")
    report = real_workspace.mxpipe("verify", model, "frame.png", "--against", "openvino").stdout
    assert int(re.match(r"layers: same; (\d+) tensors", report)[1]) > 50
    assert "--against" in real_workspace.mxpipe("verify", model, "frame.png", status=2).stderr
