"""YOLOX's preprocessing and decoding for the peers, in NumPy and OpenCV."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

SIDE = 416
PAD_VALUE = 114
# The column, row and stride of each row of the output.
ANCHORS = np.array(
    [(x, y, stride) for stride in (8, 16, 32) for y in range(SIDE // stride) for x in range(SIDE // stride)], np.float32
)


def fit(width: int, height: int) -> tuple[float, int, int]:
    """The scale, width and height of a picture inside the model's input."""
    scale = SIDE / max(width, height)
    return scale, int(width * scale), int(height * scale)


def letterbox(picture: Array) -> tuple[Array, float]:
    scale, width, height = fit(picture.shape[1], picture.shape[0])
    canvas = np.full((SIDE, SIDE, 3), PAD_VALUE, np.uint8)
    canvas[:height, :width] = cv2.resize(picture, (width, height))
    return canvas, scale


def decode(output: Array, scale: float, min_score: float, nms_iou: float) -> list[dict[str, Any]]:
    """Takes each anchor's best class, then suppresses overlaps within each class."""
    candidates = np.flatnonzero(output[:, 4] >= min_score)
    if len(candidates) == 0:
        return []
    rows, anchors = output[candidates], ANCHORS[candidates]
    classes = rows[:, 5:].argmax(1)
    scores = rows[:, 4] * rows[np.arange(len(rows)), 5 + classes]
    strides = anchors[:, 2:] / scale
    sizes = np.exp(rows[:, 2:4]) * strides
    corners = (rows[:, :2] + anchors[:, :2]) * strides - sizes / 2
    kept = cv2.dnn.NMSBoxesBatched(np.hstack([corners, sizes]), scores, classes, min_score, nms_iou)
    boxes = np.hstack([corners, corners + sizes]).astype(float).round(2)
    return [{"box": boxes[i].tolist(), "score": float(scores[i]), "class_id": int(classes[i])} for i in kept]
