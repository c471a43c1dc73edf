"""Exports Ultralytics' families and tasks, runs each file with no card, and compares with Ultralytics' own predictions.

pip install ultralytics onnx onnxslim onnxruntime openvino && python benchmarks/compare_exports.py FOLDER [PATTERN]

The weights are random. Exports and their predictions are kept in the folder. The status is 1 if a file disagrees.
"""

import json
import math
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from export_models import calibrate
from harness import MXPIPE, Record

SIDE, THRESHOLD, OBJECTS = 256, 0.25, 40
WAYS: dict[str, dict[str, object]] = {
    "plain": {},
    "nms": {"nms": True},
    "half": {"quantize": 16},
    "dynamic": {"dynamic": True},
    "openvino": {"format": "openvino"},
    "end-to-end": {"nms": False},
}
TASKS = {"": "detect", "-seg": "segment", "-pose": "pose", "-obb": "obb", "-cls": "classify"}
# With two classes a row of scores is as long as a finished box. The others have two values for a keypoint.
FAMILIES = {"yolov8n": (2, [17, 3]), "yolo11n": (3, [3, 2]), "yolo26n": (3, [6, 2])}
DETECTORS = ("yolov3-tiny", "yolov5n", "yolov6n", "yolov9t", "yolov10n", "yolo12n", "rtdetr-l")


def cases() -> Iterator[tuple[str, str]]:
    for model in [*(family + task for family in FAMILIES for task in TASKS), *DETECTORS]:
        for way in WAYS:
            lacks = way in ("nms", "end-to-end") and ("cls" in model or "rtdetr" in model)
            if not lacks and (way != "end-to-end" or model.startswith(("yolo26", "yolov10"))):
                yield model, way


def build(name: str, picture: Path) -> Any:
    """Its scores are spread and shifted, so that some dozens of boxes pass on the picture."""
    import ultralytics
    from ultralytics.nn.tasks import yaml_model_load
    from ultralytics.utils import YAML

    classes, keypoints = FAMILIES.get(name.split("-")[0], (2, []))
    YAML.save(f"{name}-own.yaml", yaml_model_load(f"{name}.yaml") | {"nc": classes, "kpt_shape": keypoints})
    torch.manual_seed(0)
    model = (ultralytics.RTDETR if "rtdetr" in name else ultralytics.YOLO)(f"{name}-own.yaml")
    calibrate(model.model)
    head = model.model.model[-1]
    branches = [getattr(head, part, None) or [] for part in ("cv3", "one2one_cv3")]
    scorers = [branch[-1] for part in branches for branch in part] + list(getattr(head, "dec_score_head", [])[-1:])
    # A head that gives distances outright could give negative ones.
    for part in ("cv2", "one2one_cv2") if getattr(head, "reg_max", 0) == 1 else ():
        for branch in getattr(head, part):
            branch[-1].weight.data *= 0.1
            branch[-1].bias.data.uniform_(1.5, 3)
    pixels = cv2.resize(cv2.imread(str(picture)), (SIDE, SIDE))[..., ::-1].transpose(2, 0, 1) / 255

    def spread(layer: Any, _: object, logits: Any) -> None:
        axis = -1 if logits.dim() == 3 else 1
        each = logits.movedim(axis, 0).flatten(1)
        gain = 1 / each.std(1)
        layer.weight *= gain.view(-1, *[1] * (layer.weight.dim() - 1))
        share = 0.03 if axis == -1 else OBJECTS / (SIDE / 8) ** 2 / classes
        layer.bias.copy_((layer.bias - each.quantile(1 - share, 1)) * gain + math.log(THRESHOLD / (1 - THRESHOLD)))

    hooks = [layer.register_forward_hook(spread) for layer in scorers]
    with torch.no_grad():
        model.model(torch.tensor(pixels[None], dtype=torch.float32))
    for hook in hooks:
        hook.remove()
    return model


def predict(exported: Path, name: str, picture: Path) -> Record:
    import ultralytics

    task = next(task for ending, task in reversed(TASKS.items()) if name.endswith(ending))
    model = ultralytics.RTDETR(exported) if "rtdetr" in name else ultralytics.YOLO(exported, task=task)
    (result,) = model.predict(
        picture, imgsz=SIDE, conf=THRESHOLD, max_det=9999, rect=False, retina_masks=True, verbose=False
    )
    if result.probs is not None:
        return {"class": result.probs.top1, "score": float(result.probs.top1conf)}
    limits = result.orig_shape[::-1] * 2
    found = result.boxes if result.obb is None else result.obb
    objects = [
        {"class_id": int(each.cls), "score": float(each.conf), "box": np.clip(each.xyxy[0], 0, limits).tolist()}
        for each in found
    ]
    for i, each in enumerate(objects):
        if result.obb is not None:
            each["corners"] = found.xyxyxyxy[i].tolist()
        if result.keypoints is not None:
            each["keypoints"] = result.keypoints.xy[i].tolist()
    return {"objects": objects, "size": result.orig_shape[::-1]}


def export(name: str, way: str, picture: Path) -> None:
    """Into the working folder, with what Ultralytics predicts from it."""
    exported = Path(build(name, picture).export(**{"format": "onnx", "imgsz": SIDE} | WAYS[way]))
    Path("expected.json").write_text(json.dumps(predict(exported, name, picture) | {"model": str(exported)}))


def overlap(one: Record, other: Record) -> float:
    def polygon(found: Record) -> Any:
        x0, y0, x1, y1 = found["box"]
        return np.array(found.get("corners", [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]), np.float32)

    shared = cv2.intersectConvexConvex(polygon(one), polygon(other))[0]
    areas = cv2.contourArea(polygon(one)) + cv2.contourArea(polygon(other))
    return float(min(shared / max(areas - shared, 1e-9), 1)) if one["class_id"] == other["class_id"] else 0


def compare(expected: Record, got: Record) -> tuple[str, bool]:
    if "class" in expected:
        ((best,),) = got["classes"].values()
        return "same class", best["class_id"] == expected["class"] and abs(best["score"] - expected["score"]) < 0.01
    width, height = expected["size"]

    # Ultralytics drops an object whose mask is empty. Rounding decides on those at the threshold, and blurs slivers.
    def counts(found: Record) -> bool:
        x0, y0, x1, y1 = found["box"]
        masks = found.get("masks", {}).values()
        shown = all(np.dot(mask["runs"][::2], mask["runs"][1::2]) > 0 for mask in masks)
        return bool(found["score"] > THRESHOLD + 0.005 and min(x1 - x0, y1 - y0) > 8 and shown)

    def agreement(found: Record, others: list[Record]) -> float:
        partner = max(others, key=lambda other: overlap(found, other), default=None)
        if partner is None or len(partner.get("keypoints", [])) != len(found.get("keypoints", [])):
            return 0
        points = [
            np.clip([p[:2] for p in each.get("keypoints", [[0, 0]])], 0, (width, height)) for each in (found, partner)
        ]
        return overlap(found, partner) if np.abs(points[0] - points[1]).max() < 1 else 0

    theirs, ours = (
        [agreement(found, other["objects"]) for found in filter(counts, side["objects"])]
        for side, other in ((expected, got), (got, expected))
    )
    if theirs and min(theirs + ours) >= 0.99:
        return f"{min(theirs + ours):.3f} ({len(theirs)})", True
    return f"{sum(each >= 0.99 for each in theirs)} of {len(theirs)}", False


def run(picture: Path) -> tuple[str, bool]:
    expected = json.loads(Path("expected.json").read_text())
    stage = {"type": "classify"} if "class" in expected else {"type": "detect", "min_score": THRESHOLD}
    keys = {"model": expected["model"], "precision": "fp32", "specialize": False}
    Path("pipeline.yaml").write_text(json.dumps({"stages": [stage | keys, {"type": "write_jsonl", "path": "-"}]}))
    done = subprocess.run([MXPIPE, "run", "pipeline.yaml", "-i", picture], capture_output=True, text=True)
    return compare(expected, json.loads(done.stdout)) if done.returncode == 0 else (done.stderr.strip(), False)


def main() -> int:
    folder, pattern = Path(sys.argv[1]).absolute(), "".join(sys.argv[2:3])
    folder.mkdir(parents=True, exist_ok=True)
    os.environ.update(YOLO_CONFIG_DIR=str(folder), YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")
    import ultralytics

    ultralytics.settings.update({"sync": False})
    # Not square, so that the letterbox matters, and without loss, so that both sides get the same pixels.
    picture = folder / "picture.png"
    cv2.imwrite(str(picture), cv2.imread(str(ultralytics.ASSETS / "bus.jpg")))
    table: dict[str, dict[str, str]] = {}
    for name, way in cases():
        if pattern not in f"{name}/{way}":
            continue
        place = folder / name / way
        if not (place / "expected.json").exists():
            shutil.rmtree(place, ignore_errors=True)
            place.mkdir(parents=True)
            with chdir(place):
                export(name, way, picture)
        with chdir(place):
            text, agrees = run(picture)
        table.setdefault(name, {})[way] = text if agrees else f"**{text}**"
    print(f"| Ultralytics {ultralytics.__version__} |", " | ".join(WAYS), "|\n" + "|---" * (len(WAYS) + 1) + "|")
    for name, cells in table.items():
        print(f"| {name} |", " | ".join(cells.get(way, "") for way in WAYS), "|")
    return int(any("**" in cell for cells in table.values() for cell in cells.values()))


if __name__ == "__main__":
    sys.exit(main())
