"""COCO box AP of both detectors, beside the usual Python loop on the same images."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import HERE, Harness, Run, execute
from report import Row

MIN_SCORE = 0.01
NMS_IOU = 0.65
YOLOX_TOLERANCE = 0.003
DETR_LEAST = 0.385


def measure(harness: Harness) -> Iterator[Row]:
    if not (data := os.environ.get("MXBASE_TEST_DATA")):
        yield Row("COCO AP", "skipped: MXBASE_TEST_DATA is not set")
        return
    coco = Path(data) / "coco"
    images = [coco / "val2017"]

    def score(run: Run) -> float:
        (results,) = run.output.glob("*.jsonl")
        return float(execute(sys.executable, HERE / "coco_ap.py", coco / "instances.json", results).stdout)

    def ours(model: str, precision: str, *, specialize: bool = True) -> float:
        keys = {"precision": precision, "specialize": specialize, "min_score": MIN_SCORE, "nms_iou": NMS_IOU}
        return score(harness.mxpipe(images, model=model, **keys))

    usual = score(harness.peer("usual", images, "--min-score", MIN_SCORE, "--nms-iou", NMS_IOU))
    yield Row("COCO AP, yolox-nano, `usual` loop", f"{usual:.4f}")
    for precision, specialize in (("fp32", False), ("fp32", True), ("auto", True)):
        ap = ours("yolox-nano", precision, specialize=specialize)
        name = f"COCO AP, yolox-nano, {precision}, {'specialized' if specialize else 'as shipped'}"
        yield Row(name, f"{ap:.4f}", f"within {YOLOX_TOLERANCE} of `usual`", abs(ap - usual) <= YOLOX_TOLERANCE)
    for precision in ("fp32", "auto"):
        ap = ours("detr-resnet-50", precision)
        yield Row(f"COCO AP, detr-resnet-50, {precision}", f"{ap:.4f}", f"at least {DETR_LEAST}", ap >= DETR_LEAST)
