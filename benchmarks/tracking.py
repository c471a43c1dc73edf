"""The tracker's accuracy with its default settings, and its cost."""

import configparser
import json
import math
import random
import statistics
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from harness import HERE, Harness, Record, Run, execute, shipped, test_data
from report import Row

TRUE_CROSSINGS = {"in": 18, "out": 14}
OBJECTS = 50
MOST_MILLISECONDS = 0.2
# A part of vtest.avi, which is 768x576, as fractions: left, top, right, bottom.
YARD = (0.55, 0.2, 1, 0.7)
PILE_FRAMES = 20


def scores(truth: Path, results: Path) -> tuple[dict[str, float], str]:
    figures = json.loads(execute(sys.executable, HERE / "mot_score.py", truth, results).stdout)
    return figures, ", ".join(f"{name} {value:.1f}" for name, value in figures.items())


def cut_second_half(sequence: Path, step: int, folder: Path) -> dict[str, object]:
    """The detector was trained on the first halves. Returns the source that replays what is left."""
    info = configparser.ConfigParser()
    info.read(sequence / "seqinfo.ini")
    facts = info["Sequence"]
    length = int(facts["seqLength"])
    numbers = {old: new for new, old in enumerate(range(length // 2 + 2, length + 1, step), 1)}
    for kind, name in (("gt", "gt.txt"), ("det", "det_yolox.txt")):
        rows = (line.split(",", 1) for line in (sequence / kind / name).read_text().splitlines())
        (folder / kind).mkdir(parents=True)
        (folder / kind / f"{kind}.txt").write_text(
            "".join(f"{numbers[int(n)]},{rest}\n" for n, rest in rows if int(n) in numbers)
        )
    (folder / "seqinfo.ini").write_text(f"[Sequence]\nseqLength={len(numbers)}\n")
    size = [int(facts["imWidth"]), int(facts["imHeight"])]
    return {"detections": str(folder / "det/det.txt"), "size": size, "fps": float(facts["frameRate"]) / step}


def mot17(harness: Harness, data: Path) -> Iterator[Row]:
    for step, name, target in ((1, "MOT17 second halves", 69.1), (3, "The same, every third frame", 66.5)):
        truth = harness.new_folder()
        sources = {each.name: cut_second_half(each, step, truth / each.name) for each in (data / "mot/MOT17").iterdir()}
        stages = [{"type": "track"}, {"type": "write_mot", "path": "{source}.txt"}]
        figures, text = scores(truth, harness.pipeline({"sources": sources, "stages": stages}).output)
        yield Row(name, text, f"HOTA at least {target}", figures["HOTA"] >= target)


def score_counting(harness: Harness, name: str, truth: Path, *options: object) -> tuple[Run, dict[str, float], str]:
    """The figures include `miscount`, the larger error of the two directions."""
    counted = harness.pipeline(shipped(name) + '  - {type: write_mot, path: "{source}.txt"}', *options)
    figures, text = scores(truth, counted.output)
    line = counted.summary()["lines"]["middle"]
    figures["miscount"] = max(abs(line[way] - true) for way, true in TRUE_CROSSINGS.items())
    return counted, figures, f"{text}; {line['in']} in, {line['out']} out"


def count_people(harness: Harness, data: Path) -> Iterator[Row]:
    source = f"PETS09-S2L1={data / 'video/vtest.avi'}"
    _, figures, text = score_counting(harness, "count-people", data / "mot/MOT15", "-i", source)
    met = figures["HOTA"] >= 61 and figures["MOTA"] >= 78 and figures["miscount"] <= 1
    yield Row("`count-people.yaml` on `vtest.avi`", text, "HOTA 61, MOTA 78, within 1 of 18 and 14", met)


def people_in_yard(data: Path) -> Counter[int]:
    """By frame, from 0. People are where their feet are, also if hidden or in rows that MOT scorers leave out."""
    left, top, right, bottom = YARD
    counts: Counter[int] = Counter()
    for line in (data / "mot/MOT15/PETS09-S2L1/gt/gt.txt").read_text().splitlines():
        frame, _, x, y, width, height, *_ = map(float, line.split(","))
        if left <= (x + width / 2) / 768 <= right and top <= (y + height) / 576 <= bottom:
            counts[int(frame) - 1] += 1
    return counts


def zone_count(harness: Harness, data: Path) -> Iterator[Row]:
    left, top, right, bottom = YARD
    stages: list[Record] = [
        {"type": "detect", "model": "yolox-nano", "classes": ["person"], "min_score": 0.1},
        {"type": "track"},
        {"type": "zone", "polygon": [[left, top], [right, top], [right, bottom], [left, bottom]]},
        {"type": "write_jsonl"},
    ]
    records = harness.pipeline({"stages": stages}, "-i", data / "video/vtest.avi").records()
    truth = people_in_yard(data)
    error = statistics.fmean(abs(record["zones"]["zone"]["count"] - truth[record["frame"]]) for record in records)
    yield Row("A zone on `vtest.avi`", f"off by {error:.2f} people in a mean frame", "at most 0.35", error <= 0.35)


def pile_milliseconds(harness: Harness, boxes: int, spread: float) -> float:
    """For a frame of boxes that all overlap, as from a detector that suppresses none."""
    pile = harness.new_folder() / "pile.txt"
    offset = random.Random(1).uniform
    pile.write_text(
        "".join(
            f"{frame + 1},-1,{500 + offset(0, spread):.1f},{300 + offset(0, spread):.1f},200,400,0.9\n"
            for frame in range(PILE_FRAMES)
            for _ in range(boxes)
        )
    )
    source = {"detections": str(pile), "size": [1920, 1080], "fps": 25}
    stages = [{"type": "track"}, {"type": "zone", "polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}]
    summary = harness.pipeline({"sources": {"pile": source}, "stages": stages}).summary()
    return (
        1000
        * float(sum(stage["seconds"] for stage in summary["stages"] if stage["name"] in ("track", "zone")))
        / PILE_FRAMES
    )


def piles(harness: Harness) -> Iterator[Row]:
    for name, spread in (("Coinciding boxes", 0), ("Boxes within 150 pixels of each other", 150)):
        few, many = (pile_milliseconds(harness, boxes, spread) for boxes in (1000, 10_000))
        result = f"{few:.1f} ms a frame for 1,000, and {many:.1f} ms for 10,000"
        yield Row(name, result, "at most 20 times as long", many <= 20 * few)


def cost(harness: Harness) -> Iterator[Row]:
    """A crowd that walks to and fro, in a loop. Each pass ends all tracks and starts new ones."""
    crowd = harness.new_folder() / "crowd.txt"
    with crowd.open("w") as file:
        for frame in range(1, 1001):
            for n in range(OBJECTS):
                x, y = 900 + 850 * math.sin(frame / 250 + 2.4 * n), 450 + 400 * math.sin(frame / 400 + n * n)
                file.write(f"{frame},-1,{x:.1f},{y:.1f},60,150,0.9\n")
    stages: list[Record] = [
        {"type": "track"},
        {"type": "count_line", "from": [0.5, 0], "to": [0.5, 1]},
        {"type": "zone", "polygon": [[0.2, 0.2], [0.8, 0.2], [0.8, 0.8], [0.2, 0.8]]},
    ]
    for frames in (100_000, 1_000_000):
        source = {"detections": str(crowd), "size": [1920, 1080], "fps": 25, "loop": True, "max_frames": frames}
        done = harness.pipeline({"sources": {"crowd": source}, "stages": stages})
        each = {stage["name"]: 1000 * stage["seconds"] / frames for stage in done.summary()["stages"]}
        times = ", ".join(f"{stage['type']} {each[stage['type']]:.3f} ms" for stage in stages)
        result = f"{times}; {done.process.peak_megabytes:.0f} MB"
        yield Row(
            f"{OBJECTS} objects, {frames} frames",
            result,
            f"track under {MOST_MILLISECONDS} ms",
            each["track"] < MOST_MILLISECONDS,
        )


def measure(harness: Harness) -> Iterator[Row]:
    data = test_data()
    yield from mot17(harness, data)
    yield from count_people(harness, data)
    yield from zone_count(harness, data)
    yield from cost(harness)
    yield from piles(harness)
