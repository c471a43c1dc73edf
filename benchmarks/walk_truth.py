"""The ground truth of vtest.avi, carried over to the pixels and frames of walk.mp4."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from harness import test_data

TOP, HEIGHT, SCALE, STRETCH, FRAMES = 80, 432, 2.5, 3, 2380

Box = tuple[float, float, float, float]


def boxes() -> Iterator[tuple[int, int, Box]]:
    """Frame from 0, track, and corners. Someone who is more than half cut off is left out."""
    tracks = defaultdict(list)
    for line in (test_data() / "mot/MOT15/PETS09-S2L1/gt/gt.txt").read_text().splitlines():
        frame, track, *values = map(float, line.split(",")[:7])
        tracks[int(track)].append((int(frame - 1) * STRETCH, values))
    for track, known in tracks.items():
        known.sort()
        for (start, before), (end, after) in pairwise([*known, (known[-1][0] + 1, known[-1][1])]):
            for number in range(start, min(end, FRAMES)):
                share = (number - start) / (end - start)
                x, y, width, height, counts = (a + (b - a) * share for a, b in zip(before, after, strict=True))
                top, bottom = (min(max(edge - TOP, 0), HEIGHT) for edge in (y, y + height))
                if counts == 1 and bottom - top >= height / 2:
                    yield number, track, (x * SCALE, top * SCALE, (x + width) * SCALE, bottom * SCALE)


def write_sequence(folder: Path) -> Path:
    """In the layout of MOTChallenge."""
    (folder / "walk/gt").mkdir(parents=True)
    rows = (f"{n + 1},{track},{x},{y},{x1 - x},{y1 - y},1,-1,-1,-1\n" for n, track, (x, y, x1, y1) in sorted(boxes()))
    (folder / "walk/gt/gt.txt").write_text("".join(rows))
    (folder / "walk/seqinfo.ini").write_text(f"[Sequence]\nseqLength={FRAMES}\n")
    return folder
