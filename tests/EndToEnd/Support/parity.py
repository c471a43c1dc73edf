"""Compares mxpipe with references.py on real models and pictures. As a program, it prints the worst figures."""

import argparse
import json
import math
import os
import tempfile
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

import references
from workspace import Workspace

ENGINES = ("native", "openvino", "onnxruntime")
CARDS = Path(__file__).parent / "cards"
# Each model on whole pictures, and these on each person that YOLOX finds.
CASES = [(model, False) for model in references.MODELS] + [
    (model, True) for model in ("yunet-320", "squeezenet", "person-reid", "selfie-segmentation")
]
# These compute this float16 network in float32, so Python has to as well.
WIDENED = {("yolov5n", "native"), ("yolov5n", "openvino")}
QUANTIZED = "yolov8n-int8"

AT_LEAST = {"box IoU": 0.95, "same top class": 1, "cosine": 0.99, "mask cells alike": 0.99}
AT_MOST = {"score gap": 0.02, "keypoint gap": 0.02}


def iou(a, b):
    shared = np.prod((np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(0))
    return shared / (np.prod(np.subtract(a[2:], a[:2])) + np.prod(np.subtract(b[2:], b[:2])) - shared)


class Comparison:
    """Every figure of one model on one engine."""

    def __init__(self):
        self.figures = defaultdict(list)
        # Objects, classes, embeddings, and masks that are not empty.
        self.compared = 0

    def worst(self):
        return {name: float((np.min if name in AT_LEAST else np.max)(values)) for name, values in self.figures.items()}

    def misses(self):
        """For each bound that is not met, how often."""
        counts = {
            name: sum(not AT_LEAST.get(name, 0) <= value <= AT_MOST.get(name, math.inf) for value in values)
            for name, values in self.figures.items()
        }
        return {name: count for name, count in counts.items() if count}

    def add(self, ours, theirs, region):
        """`theirs` is in the pixels of `region`, the part of the picture that the reference was shown."""
        if "objects" in theirs:
            self.add_objects(ours.get("objects", []), [moved(found, region[:2]) for found in theirs["objects"]])
        if "classes" in theirs:
            self.add_classes(ours["classes"]["subject"], theirs["classes"])
        if "embedding" in theirs:
            self.compared += 1
            self.figures["cosine"].append(
                np.dot(ours["embedding"], theirs["embedding"]) / np.linalg.norm(ours["embedding"])
            )
        if "masks" in theirs:
            self.add_mask(ours["masks"]["subject"], theirs["masks"], region)

    def add_objects(self, ours, theirs):
        """Pairs them one to one. One may lack a partner only if the allowed gap could put that under the threshold."""
        pairs = [
            (iou(a["box"], b["box"]), i, j)
            for i, a in enumerate(ours)
            for j, b in enumerate(theirs)
            if a["class_id"] == b["class_id"]
        ]
        our_rest, their_rest = dict(enumerate(ours)), dict(enumerate(theirs))
        for overlap, i, j in sorted(pairs, reverse=True):
            if overlap > references.NMS_IOU and i in our_rest and j in their_rest:
                self.add_pair(our_rest.pop(i), their_rest.pop(j), overlap)
        for found in [*our_rest.values(), *their_rest.values()]:
            if found["score"] > references.MIN_SCORE + AT_MOST["score gap"]:
                self.compared += 1
                self.figures["box IoU"].append(0)

    def add_pair(self, ours, theirs, overlap):
        self.compared += 1
        self.figures["box IoU"].append(overlap)
        self.figures["score gap"].append(abs(ours["score"] - theirs["score"]))
        if "keypoints" in theirs:
            distances = np.linalg.norm(np.array(ours["keypoints"])[:, :2] - theirs["keypoints"], axis=1)
            self.figures["keypoint gap"].append(distances.max() / math.dist(theirs["box"][:2], theirs["box"][2:]))

    def add_classes(self, ours, scores):
        self.compared += 1
        self.figures["same top class"].append(scores[ours[0]["class_id"]] == scores.max())
        self.figures["score gap"].append(max(abs(one["score"] - scores[one["class_id"]]) for one in ours))

    def add_mask(self, ours, cells, region):
        self.compared += bool(cells.any())
        our_cells = np.repeat(ours["runs"][0::2], ours["runs"][1::2]).reshape(ours["size"][::-1])
        self.figures["box IoU"].append(iou(ours["box"], region))
        self.figures["mask cells alike"].append(np.mean(our_cells == cells))


def moved(found, corner):
    keypoints = {"keypoints": found["keypoints"] + corner} if "keypoints" in found else {}
    return found | keypoints | {"box": found["box"] + np.tile(corner, 2)}


def pictures(data, count=None):
    """COCO pictures. Those with the most people who are near come first, since some models see nothing else."""
    truth = json.loads((data / "coco/instances.json").read_text())
    people = [note["image_id"] for note in truth["annotations"] if note["category_id"] == 1 and note["area"] > 5000]
    images = sorted(truth["images"], key=lambda image: (-people.count(image["id"]), image["id"]))
    return [data / "coco/val2017" / image["file_name"] for image in images[:count]]


def card_of(model):
    card = CARDS / f"{model}.yaml"
    return str(card) if card.exists() else model


def run(workspace, data, files, card, stage_type, engine, within):
    keys = {"detect": {"min_score": references.MIN_SCORE, "nms_iou": references.NMS_IOU}, "classify": {"top_k": 5}}
    common = {"engine": engine, "precision": "fp32", "specialize": False}
    stages = [{"type": stage_type, "name": "subject", "model": card} | common | keys.get(stage_type, {})]
    if within:
        stages[0]["within"] = ["person"]
        stages.insert(0, {"type": "detect", "model": "yolox-nano", "classes": ["person"], "min_score": 0.5} | common)
    pipeline = {
        "sources": {f"s{n}": str(file) for n, file in enumerate(files)},
        "stages": [*stages, {"type": "write_jsonl"}],
    }
    workspace.environment["MXBASE_MODEL_PATH"] = str(data / "models")
    workspace.mxpipe("run", workspace.write("parity.yaml", json.dumps(pipeline)))
    records = {record["source"]: record for record in workspace.records()}
    return [records[source] for source in pipeline["sources"]]


def compare(workspace, data, files, model, engine, *, within=False, card=None, widen=True):
    stage_type, weights, reference = references.MODELS[model]
    records = run(workspace, data, files, card or card_of(model), stage_type, engine, within)
    path = data / "models" / weights
    session = references.load(references.widened(path) if widen and (model, engine) in WIDENED else path)
    comparison = Comparison()
    for file, record in zip(files, records, strict=True):
        picture = cv2.imread(str(file))
        for ours in record["objects"] if within else [record]:
            box = ours.get("box", [0, 0, *picture.shape[1::-1]])
            # The results have two decimals, so a side at .50 does not tell to which pixel it was rounded.
            if any(side % 1 == 0.5 for side in box):
                continue
            x0, y0, x1, y1 = region = [round(side) for side in box]
            comparison.add(ours, reference(session, picture[y0:y1, x0:x1]), region)
    return comparison


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mxpipe", type=Path)
    parser.add_argument("--pictures", type=int, default=32)
    parser.add_argument("--models", nargs="+", default=list(references.MODELS))
    parser.add_argument("--engines", nargs="+", default=ENGINES)
    parser.add_argument("--as-saved", action="store_true", help="never widen float16 for Python")
    arguments = parser.parse_args()
    data = Path(os.environ["MXBASE_TEST_DATA"]).resolve()
    files = pictures(data, arguments.pictures)
    print("| model | engine | compared | worst | out of bounds |\n|---|---|---|---|---|")
    for model, within in CASES:
        for engine in arguments.engines if model in arguments.models else ():
            if (model, engine) == (QUANTIZED, "native"):
                continue
            with tempfile.TemporaryDirectory() as folder:
                workspace = Workspace(Path(folder), arguments.mxpipe.resolve())
                comparison = compare(workspace, data, files, model, engine, within=within, widen=not arguments.as_saved)
            worst = ", ".join(f"{name} {value:.4f}" for name, value in comparison.worst().items())
            misses = ", ".join(f"{name}: {count}" for name, count in comparison.misses().items())
            name = f"{model} within people" if within else model
            print(f"| {name} | {engine} | {comparison.compared} | {worst} | {misses} |", flush=True)


if __name__ == "__main__":
    main()
