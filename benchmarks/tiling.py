"""Recall and precision on 4K mosaics of the COCO pictures, with tiles and without."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import HERE, Harness, Record, execute
from report import Row

LEAST_IOU = 0.5
LEAST_GAIN = 2


def iou(a: Sequence[float], b: Sequence[float]) -> float:
    shared = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


def count_hits(objects: list[Record], truth: list[Record]) -> int:
    """The best objects choose first, and each true box is found at most once."""
    left = list(truth)
    for found in sorted(objects, key=lambda found: -found["score"]):
        overlaps = [iou(found["box"], true["box"]) * (found["class_id"] == true["class_id"]) for true in left]
        if overlaps and max(overlaps) >= LEAST_IOU:
            del left[overlaps.index(max(overlaps))]
    return len(truth) - len(left)


def measure(harness: Harness) -> Iterator[Row]:
    if not (data := os.environ.get("MXBASE_TEST_DATA")):
        yield Row("Tiling", "skipped: MXBASE_TEST_DATA is not set")
        return
    folder = harness.new_folder()
    execute(sys.executable, HERE / "coco_mosaic.py", Path(data) / "coco", folder)
    truth = json.loads((folder / "truth.json").read_text())

    def score(pictures: Path, **keys: object) -> tuple[float, str]:
        records = harness.mxpipe([pictures], model="yolox-nano", **keys).records()
        pairs = [(record["objects"], truth[Path(record["file"]).name]) for record in records]
        hits = sum(count_hits(*pair) for pair in pairs)
        found = sum(len(objects) for objects, _ in pairs)
        total = sum(len(boxes) for _, boxes in pairs)
        return hits / total, f"recall {hits / total:.3f} of {total} objects, precision {hits / max(found, 1):.3f}"

    yield Row("The same pictures one by one", score(Path(data) / "coco/val2017")[1])
    plain, result = score(folder / "mosaics")
    yield Row("4K mosaics, no tiles", result)
    for tiles in ([3, 2], [6, 4], "auto"):
        recall, result = score(folder / "mosaics", tiles=tiles)
        target = f"at least {LEAST_GAIN} times that recall"
        yield Row(f"4K mosaics, `tiles: {tiles}`", result, target, recall > 0 and recall >= LEAST_GAIN * plain)
