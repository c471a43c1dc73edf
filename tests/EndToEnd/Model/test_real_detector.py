"""A real detector on real video."""

import pytest

import media

pytestmark = pytest.mark.pixels

FRAMES = 3
WIDTH, HEIGHT = 768, 576


def gray_pixels(video):
    pixels = media.ffmpeg("-i", video, "-frames:v", 1, "-f", "rawvideo", "-pix_fmt", "gray", "-")
    assert len(pixels) == WIDTH * HEIGHT
    return pixels


def test_finds_people_and_writes_a_video_for_browsers(real_workspace, real_model, people_video):
    limit = f"decode.max_frames={FRAMES}"
    real_workspace.detect("-i", people_video, "--set", f"detect.model={real_model}", "--set", limit)

    records = real_workspace.records()
    assert [(record["source"], record["frame"]) for record in records] == [("vtest", n) for n in range(FRAMES)]
    for record in records:
        assert (record["width"], record["height"]) == (WIDTH, HEIGHT)
        people = [found for found in record["objects"] if found["label"] == "person" and found["score"] > 0.5]
        assert 2 <= len(people) <= 6
        assert {person["class_id"] for person in people} == {0}
        # The middles of two people, by the PETS 2009 ground truth.
        for x, y in ((277, 262), (647, 282)):
            assert any(x0 < x < x1 < x0 + 80 and y0 < y < y1 < y0 + 120 for x0, y0, x1, y1 in boxes(people))

    annotated = real_workspace.out / "vtest.mp4"
    video = media.probe(annotated)
    assert "mp4" in video["format_name"]
    assert (video["codec_name"], video["pix_fmt"]) == ("h264", "yuv420p")
    assert (video["width"], video["height"], int(video["nb_read_frames"])) == (WIDTH, HEIGHT, FRAMES)

    # Compression moves few pixels this far; boxes and captions move many.
    changed = sum(abs(a - b) > 60 for a, b in zip(gray_pixels(people_video), gray_pixels(annotated), strict=True))
    assert 500 < changed < WIDTH * HEIGHT // 10


def boxes(objects):
    return [found["box"] for found in objects]
