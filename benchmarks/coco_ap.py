"""Prints the COCO box AP of a results file, over every annotated image: coco_ap.py INSTANCES.json RESULTS.jsonl"""

import contextlib
import json
import sys
from pathlib import Path

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def average_precision(instances: Path, results: Path) -> float:
    truth = COCO(instances)
    image_ids = {image["file_name"]: image_id for image_id, image in truth.imgs.items()}
    category_ids = sorted(truth.cats)
    detections = []
    for record in map(json.loads, results.read_text().splitlines()):
        for found in record["objects"]:
            left, top, right, bottom = found["box"]
            detections.append(
                {
                    "image_id": image_ids[Path(record["file"]).name],
                    "category_id": category_ids[found["class_id"]],
                    "bbox": [left, top, right - left, bottom - top],
                    "score": found["score"],
                }
            )
    if not detections:
        return 0.0
    evaluation = COCOeval(truth, truth.loadRes(detections), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return float(evaluation.stats[0])


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        score = average_precision(Path(sys.argv[1]), Path(sys.argv[2]))
    print(score)
