"""Pushes NumPy arrays into a pipeline, and gets each one's result back: push_frames.py [MODEL]"""

import sys

import numpy as np

import mxbase


def main(model: str = "yolox-nano") -> None:
    config = {"sources": {"app": {"push": True}}, "stages": [{"type": "detect", "model": model}]}
    with mxbase.Pipeline(config) as pipeline:
        results = iter(pipeline)
        for number in range(3):
            picture = np.full((480, 640, 3), 100 + 50 * number, np.uint8)  # Your camera's BGR picture goes here.
            pipeline.push("app", picture, time=number / 25, tag=f"picture {number}")
            result = next(results)
            print(f"{result.tag}: {[found.label for found in result.objects]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
