"""How much of the true people on vtest.avi `redact` covers with its default keys, and how much of the picture."""

from collections import defaultdict
from collections.abc import Iterator

import cv2
import numpy as np

from harness import Harness, Record, test_data
from report import Row


def measure(harness: Harness) -> Iterator[Row]:
    people = defaultdict(list)
    for frame, _, x, y, width, height, *_ in np.loadtxt(test_data() / "mot/MOT15/PETS09-S2L1/gt/gt.txt", delimiter=","):
        people[int(frame) - 1].append((max(0, int(x)), max(0, int(y)), int(x + width), int(y + height)))
    stages: list[Record] = [
        {"type": "detect", "model": "yolox-nano", "classes": ["person"]},
        {"type": "write_images", "path": "plain{frame}.ppm", "unredacted": True},
        {"type": "redact"},
        {"type": "write_images", "path": "hidden{frame}.ppm"},
    ]
    output = harness.pipeline({"stages": stages}, "-i", test_data() / "video/vtest.avi").output
    covered, hidden = [], []
    for frame, boxes in people.items():
        plain, redacted = (cv2.imread(str(output / f"{name}{frame}.ppm")) for name in ("plain", "hidden"))
        # Some pixels of a patch keep their color by chance.
        changed = cv2.morphologyEx(np.any(plain != redacted, axis=2).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5)))
        hidden.append(changed.mean())
        covered += [changed[top:bottom, left:right].mean() for left, top, right, bottom in boxes]
    well, bare, share = np.mean(np.array(covered) >= 0.9), sum(part < 0.1 for part in covered), np.mean(hidden)
    result = f"{well:.1%} of boxes are nine tenths covered, {bare} bare; {share:.1%} of the picture is hidden"
    yield Row(
        "`redact` on `vtest.avi`", result, "99%, none, under 15%", bool(well >= 0.99 and bare == 0 and share < 0.15)
    )
