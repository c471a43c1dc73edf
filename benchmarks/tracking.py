"""The tracker's accuracy with its default settings, and its cost."""

import configparser
import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import HERE, Harness, Record, Run, execute, shipped, test_data
from report import Row

TRUE_CROSSINGS = {"in": 18, "out": 14}
OBJECTS = 50
MOST_MILLISECONDS = 0.2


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
    for kind in ("gt", "det"):
        rows = (line.split(",", 1) for line in next((sequence / kind).glob("*.txt")).read_text().splitlines())
        (folder / kind).mkdir(parents=True)
        (folder / kind / f"{kind}.txt").write_text(
            "".join(f"{numbers[int(n)]},{rest}\n" for n, rest in rows if int(n) in numbers)
        )
    (folder / "seqinfo.ini").write_text(f"[Sequence]\nseqLength={len(numbers)}\n")
    size = [int(facts["imWidth"]), int(facts["imHeight"])]
    return {"detections": str(folder / "det/det.txt"), "size": size, "fps": float(facts["frameRate"]) / step}


def mot17(harness: Harness, data: Path) -> Iterator[Row]:
    for step, name, target in ((1, "MOT17 second halves", 68.5), (3, "The same, every third frame", 66.5)):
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
    met = figures["HOTA"] >= 55 and figures["MOTA"] >= 78 and figures["miscount"] <= 2
    yield Row("`count-people.yaml` on `vtest.avi`", text, "HOTA 55, MOTA 78, within 2 of 18 and 14", met)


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
    yield from cost(harness)
