"""The real models as their authors' Python runs them, in OpenCV, ONNX Runtime and NumPy. It reads no card.

Each function takes the model and a BGR picture, and returns fields as the results name them.
"""

import functools
import os

import cv2
import numpy as np
import onnx

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

MIN_SCORE = 0.25
NMS_IOU = 0.45
STRIDES = (8, 16, 32)


def widened(path):
    """The model with float32 wherever it has float16 inside."""
    model = onnx.load(path)
    attributes = [attribute for node in model.graph.node for attribute in node.attribute]
    for tensor in [*model.graph.initializer, *(attribute.t for attribute in attributes)]:
        if tensor.data_type == onnx.TensorProto.FLOAT16:
            tensor.CopyFrom(onnx.numpy_helper.from_array(np.float32(onnx.numpy_helper.to_array(tensor)), tensor.name))
    for attribute in attributes:
        if attribute.name == "to" and attribute.i == onnx.TensorProto.FLOAT16:
            attribute.i = onnx.TensorProto.FLOAT
    del model.graph.value_info[:]
    return model.SerializeToString()


def load(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def infer(model, batch, outputs=None):
    return [output[0] for output in model.run(outputs, {model.get_inputs()[0].name: batch})]


def planar(picture):
    return picture.transpose(2, 0, 1)[None].astype(np.float32)


def letterbox(picture, side, pad, *, centered=False, whole=round):
    """The canvas, and what takes its points back to the picture: each axis by its own, rounded, scale."""
    size = np.array(picture.shape[1::-1])
    scale = side / size.max()
    width, height = (whole(length * scale + 1e-6 * (whole is int)) for length in size)
    left, top = ((side - width) // 2, (side - height) // 2) if centered else (0, 0)
    canvas = np.full((side, side, 3), pad, np.uint8)
    canvas[top : top + height, left : left + width] = cv2.resize(picture, (width, height))
    return canvas, lambda points: (points - (left, top)) * size / (width, height)


def cells(side, stride):
    rows, columns = np.divmod(np.arange((side // stride) ** 2), side // stride)
    return np.column_stack([columns, rows])


def select(picture, back, centers, sizes, scores, keypoints=None):
    """Takes each row's best class, and suppresses overlaps within each class."""
    classes, best = scores.argmax(1), scores.max(1)
    corners = centers - sizes / 2
    objects = []
    for row in cv2.dnn.NMSBoxesBatched(np.hstack([corners, sizes]), best, classes, MIN_SCORE, NMS_IOU):
        box = back(np.stack([corners[row], corners[row] + sizes[row]])).clip(0, picture.shape[1::-1])
        if (box[1] > box[0]).all():
            found = {"box": box.ravel(), "score": best[row], "class_id": classes[row]}
            objects.append(found if keypoints is None else found | {"keypoints": back(keypoints[row])})
    return {"objects": objects}


def yolox(model, picture):
    canvas, back = letterbox(picture, 416, 114, whole=int)
    (rows,) = infer(model, planar(canvas))
    grid = np.vstack([cells(416, stride) for stride in STRIDES])
    strides = np.repeat(STRIDES, [(416 // stride) ** 2 for stride in STRIDES])[:, None]
    return select(
        picture, back, (rows[:, :2] + grid) * strides, np.exp(rows[:, 2:4]) * strides, rows[:, 4:5] * rows[:, 5:]
    )


def yolov5(model, picture):
    canvas, back = letterbox(picture, 640, 114, centered=True)
    rows = infer(model, planar(canvas[..., ::-1]) / 255)[0].astype(np.float32)
    return select(picture, back, rows[:, :2], rows[:, 2:4], rows[:, 4:5] * rows[:, 5:])


def yolov8(model, picture):
    canvas, back = letterbox(picture, 640, 114, centered=True)
    rows = infer(model, planar(canvas[..., ::-1]) / 255)[0].T
    return select(picture, back, rows[:, :2], rows[:, 2:4], rows[:, 4:])


def yunet(model, picture, side):
    canvas, back = letterbox(picture, side, 0)
    names = [f"{kind}_{stride}" for stride in STRIDES for kind in ("cls", "obj", "bbox", "kps")]
    outputs = dict(zip(names, infer(model, planar(canvas), names), strict=True))
    levels = []
    for stride in STRIDES:
        grid, boxes = cells(side, stride), outputs[f"bbox_{stride}"]
        scores = np.sqrt(outputs[f"cls_{stride}"].clip(0, 1) * outputs[f"obj_{stride}"].clip(0, 1))
        keypoints = (outputs[f"kps_{stride}"].reshape(-1, 5, 2) + grid[:, None]) * stride
        levels.append(((boxes[:, :2] + grid) * stride, np.exp(boxes[:, 2:]) * stride, scores, keypoints))
    return select(picture, back, *(np.concatenate(parts) for parts in zip(*levels, strict=True)))


def squeezenet(model, picture):
    batch = planar(cv2.resize(picture, (224, 224)) - np.float32([104, 117, 123]))
    return {"classes": infer(model, batch.astype(np.float16))[0].ravel().astype(float)}


def person_reid(model, picture):
    (embedding,) = infer(model, cv2.resize(picture, (128, 256))[None].astype(np.float32))
    return {"embedding": embedding / np.linalg.norm(embedding)}


def selfie(model, picture):
    (probabilities,) = infer(model, cv2.resize(picture, (256, 144))[None, ..., ::-1].astype(np.float32) / 255)
    return {"masks": probabilities[..., 0] > 0.5}


# For each card: the stage that takes it, the file, and the function above.
MODELS = {
    "yolox-nano": ("detect", "yolox_nano.onnx", yolox),
    "yolov5n": ("detect", "copyleft/yolov5n.onnx", yolov5),
    "yolov8n-int8": ("detect", "copyleft/yolov8n_int8.onnx", yolov8),
    "yunet": ("detect", "face_detection_yunet_2023mar.onnx", functools.partial(yunet, side=640)),
    "yunet-320": ("detect", "yunet_s_dynamic.onnx", functools.partial(yunet, side=320)),
    "squeezenet": ("classify", "squeezenet_fp16.onnx", squeezenet),
    "person-reid": ("embed", "person-reidentification-retail-0288.onnx", person_reid),
    "selfie-segmentation": ("segment", "selfie_segmentation_landscape.onnx", selfie),
}
