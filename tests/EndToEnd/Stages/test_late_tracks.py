"""What the tracker decides late, or against the detector, reaches the outputs as it really was."""

import pytest

import color_models
import media
from color_models import FILM_SIZE, FPS, film
from live_run import write_pipeline
from scenes import events

pytestmark = pytest.mark.pixels


def test_a_late_event_has_the_timestamp_and_the_clip_of_its_own_time(workspace):
    film(workspace, 6 * FPS, lambda n: [("red", (20 + 2 * n, 60, 50 + 2 * n, 130))] * (n <= 2 * FPS), "-g", 5)
    stages = [
        color_models.finder(workspace),
        {"type": "track"},
        {"type": "zone", "polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]},
        {"type": "record_clips", "events": ["zone_left"], "before": 1, "after": 1},
        {"type": "write_jsonl"},
    ]
    source = {"uri": "in.mp4", "start_time": "2026-03-01T09:00:00Z"}
    workspace.mxpipe("run", write_pipeline(workspace, {"in": source}, stages))
    (event,) = events(workspace, "zone_left")
    assert (event["time"], event["timestamp"][:19]) == (2, "2026-03-01T09:00:02")
    assert event["clip"] == f"clips/in/{5 * FPS + 1:06}.mp4"
    first = media.ffmpeg(
        "-i", workspace.out / event["clip"], "-frames:v", 1, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"
    )
    assert first == color_models.paint(FILM_SIZE, ("red", (20 + 2 * FPS, 60, 50 + 2 * FPS, 130))).tobytes()


def test_redact_hides_what_the_detector_named_even_if_the_vote_differs(workspace):
    pictures = [color_models.paint(FILM_SIZE, (color, (100, 60, 160, 130))) for color in ["red"] * 4 + ["green"]]
    stages = [
        {"type": "track"},
        {"type": "redact", "classes": ["green"]},
        {"type": "write_images", "path": "{frame}.ppm"},
    ]
    records = color_models.run(workspace, pictures, color_models.finder(workspace), *stages)
    assert [(found["label"], found["track"]) for found in records[4]["objects"]] == [("red", 1)]
    untouched = [(workspace.out / f"{n}.ppm").read_bytes().endswith(pictures[n].tobytes()) for n in range(5)]
    assert untouched == [True] * 4 + [False]
