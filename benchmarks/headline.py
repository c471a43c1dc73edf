"""The two counting pipelines beside the Python loops, on the four cameras."""

import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import median

import clips
import walk_truth
from harness import MXPIPE, BenchmarkError, Harness, Record, Run, inputs_of, shipped
from report import Row, progress
from tiling import count_hits

CLIP_FRAMES = 400
EVERY, FAST, DECODE, TUNED, USUAL = (
    "`count-people`",
    "`count-people-fast`",
    "decode alone",
    "`tuned`",
    "`usual`",
)
TARGETS = {(EVERY, USUAL): 3.6, (EVERY, TUNED): 2.2, (FAST, USUAL): 6.5}
MOST_SECONDS_TO_FIRST_RESULT = 0.2
MOST_MEGABYTES = 150


def accuracy(run: Run, *, tracked: bool) -> str:
    """Of the people that a side reports, from the very run that was timed."""
    truth: dict[int, list[Record]] = defaultdict(list)
    for frame, _, box in walk_truth.boxes():
        truth[frame].append({"box": box, "class_id": 0})
    hits = reported = total = 0
    for record in run.records():
        true = truth[int(record["source"][-1]) * CLIP_FRAMES + record["frame"]]
        people = [each for each in record["objects"] if each["class_id"] == 0 and ("track" in each or not tracked)]
        hits, reported, total = hits + count_hits(people, true), reported + len(people), total + len(true)
    return f"recall {hits / total:.3f}, precision {hits / reported:.3f}"


def time_per_frame(run: Run) -> str:
    summary = run.summary()
    costs = {stage["name"]: stage["seconds"] for stage in summary["stages"]}
    costs["start-up and idle"] = len(os.sched_getaffinity(0)) * run.process.seconds - sum(costs.values())
    return ", ".join(f"{name} {1000 * seconds / summary['frames']:.2f}" for name, seconds in costs.items())


def seconds_to_first_result(harness: Harness, inputs: list[object]) -> float:
    command = [MXPIPE, "run", "count-people", *inputs, "-o", harness.new_folder(), "--set", "write_jsonl.path=-"]
    start = time.perf_counter()
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        line = child.stdout.readline() if child.stdout else b""
        seconds = time.perf_counter() - start
        child.kill()
    if not line:
        raise BenchmarkError("count-people gave no result")
    return seconds


def measure(harness: Harness) -> Iterator[Row]:
    cameras = clips.cameras(harness.clips)
    inputs = inputs_of(cameras)
    sides: dict[str, Callable[[], Run]] = {
        USUAL: lambda: harness.peer("usual", cameras),
        TUNED: lambda: harness.peer("tuned", cameras, "--precision", "bf16"),
        EVERY: lambda: harness.pipeline(shipped("count-people"), *inputs),
        FAST: lambda: harness.pipeline(shipped("count-people-fast"), *inputs),
        DECODE: lambda: harness.pipeline({"stages": [{"type": "write_jsonl"}]}, *inputs),
    }
    runs: dict[str, list[Run]] = {side: [] for side in sides}
    frames = len(cameras) * CLIP_FRAMES
    for number in range(harness.rounds):
        for side in reversed(sides) if number % 2 else sides:
            runs[side].append(run := sides[side]())
            if run.frames() != frames:
                raise BenchmarkError(f"{side} wrote {run.frames()} frames, not {frames}")
            progress(f"  round {number + 1}, {side}: {frames / run.process.seconds:.1f} frames a second")

    rates = {side: [frames / run.process.seconds for run in done] for side, done in runs.items()}
    for side, rate in rates.items():
        result = f"{median(rate):.0f} frames/s ({min(rate):.0f} to {max(rate):.0f})"
        if side != DECODE:
            result += f"; {accuracy(runs[side][-1], tracked=side in (EVERY, FAST))}"
        yield Row(f"Four cameras, {side}", result)
    for (side, peer), target in TARGETS.items():
        ratio = median(rates[side]) / median(rates[peer])
        yield Row(f"{side} against {peer}", f"{ratio:.2f}x", f"at least {target}x", ratio >= target)
    for side in (EVERY, FAST):
        yield Row(f"{side}, share of the rate of decoding", f"{median(rates[side]) / median(rates[DECODE]):.0%}")
        typical = sorted(runs[side], key=lambda run: run.process.seconds)[harness.rounds // 2]
        yield Row(f"{side}, ms a frame", time_per_frame(typical))
    first = median(seconds_to_first_result(harness, inputs) for _ in range(3 * harness.rounds))
    limit = MOST_SECONDS_TO_FIRST_RESULT
    yield Row(f"{EVERY}, from the start to the first result", f"{first:.3f} s", f"within {limit} s", first <= limit)
    peak = max(run.process.peak_megabytes for run in runs[EVERY])
    yield Row(f"{EVERY}, peak memory", f"{peak:.0f} MB", f"under {MOST_MEGABYTES} MB", peak < MOST_MEGABYTES)
