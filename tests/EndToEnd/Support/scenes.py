"""Made-up people and cars, saved as detections for a pipeline to replay."""

import itertools
import json

WIDTH, HEIGHT, FPS = 1000, 600, 10


def thing(x, y, label="person", size=(40, 100), score=0.9):
    """It stands on the point."""
    return {"box": [x - size[0] / 2, y - size[1], x + size[0] / 2, y], "score": score, "class_id": 0, "label": label}


def path(*stops):
    """A point for each frame, through stops of (seconds, x, y)."""
    points = []
    for (start, x0, y0), (end, x1, y1) in itertools.pairwise(stops):
        steps = round((end - start) * FPS)
        points += [(x0 + (x1 - x0) * step / steps, y0 + (y1 - y0) * step / steps) for step in range(steps)]
    return [*points, stops[-1][1:]]


def save(workspace, frames, name="scene"):
    """`frames` holds a list of objects for each frame, or None for one that is skipped."""
    head = {"source": name, "width": WIDTH, "height": HEIGHT}
    lines = [
        head | {"frame": n, "time": n / FPS, "objects": found} for n, found in enumerate(frames) if found is not None
    ]
    return {"detections": workspace.write(f"{name}.jsonl", "".join(json.dumps(line) + "\n" for line in lines))}


def replay(workspace, frames, *stages, status=0):
    pipeline = {"sources": {"scene": save(workspace, frames)}, "stages": [*stages, {"type": "write_jsonl"}]}
    return workspace.mxpipe("run", workspace.write("pipeline.yaml", json.dumps(pipeline)), status=status)


def events(workspace, *types):
    return [
        event for record in workspace.records() for event in record["events"] if not types or event["type"] in types
    ]
