"""Lays COCO's pictures out as 4K mosaics: coco_mosaic.py COCO_FOLDER OUTPUT_FOLDER

truth.json gets the boxes of each mosaic and of each picture, by file name.
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np

WIDTH, HEIGHT = 3840, 2160
COLUMNS, ROWS = 6, 5
CELL_WIDTH, CELL_HEIGHT = WIDTH // COLUMNS, HEIGHT // ROWS


def write_mosaics(coco: Path, folder: Path) -> None:
    instances = json.loads((coco / "instances.json").read_text())
    images = sorted(instances["images"], key=lambda image: image["id"])
    class_ids = sorted(category["id"] for category in instances["categories"])
    (folder / "mosaics").mkdir()
    truth: dict[str, list[object]] = {}
    for first in range(0, len(images), COLUMNS * ROWS):
        name = f"{first:04}.png"
        truth[name] = []
        mosaic = np.full((HEIGHT, WIDTH, 3), 114, np.uint8)
        for cell, image in enumerate(images[first : first + COLUMNS * ROWS]):
            left, top = cell % COLUMNS * CELL_WIDTH, cell // COLUMNS * CELL_HEIGHT
            scale = min(CELL_WIDTH / image["width"], CELL_HEIGHT / image["height"])
            width, height = round(image["width"] * scale), round(image["height"] * scale)
            pixels = cv2.imread(str(coco / "val2017" / image["file_name"]))
            mosaic[top : top + height, left : left + width] = cv2.resize(pixels, (width, height))
            truth[image["file_name"]] = []
            for note in instances["annotations"]:
                if note["image_id"] == image["id"] and not note["iscrowd"]:
                    x, y, w, h = note["bbox"]
                    class_id = class_ids.index(note["category_id"])
                    truth[image["file_name"]].append({"box": [x, y, x + w, y + h], "class_id": class_id})
                    box = [left + x * scale, top + y * scale, left + (x + w) * scale, top + (y + h) * scale]
                    truth[name].append({"box": box, "class_id": class_id})
        cv2.imwrite(str(folder / "mosaics" / name), mosaic)
    (folder / "truth.json").write_text(json.dumps(truth))


if __name__ == "__main__":
    write_mosaics(Path(sys.argv[1]), Path(sys.argv[2]))
