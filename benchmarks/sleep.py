"""Cameras on which little happens: as files beside the Python loops, and as a site of live cameras."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from statistics import median
from threading import Timer

import cameras
import clips
from harness import HERE, MXPIPE, BenchmarkError, Harness, Record, Run, execute, inputs_of, shipped
from report import Row, progress

FAST, GATED, USUAL = "`count-people-fast`", "`gated`", "`usual`"
TARGETS = {USUAL: 20, GATED: 2.5}
# The constants were tuned on the seeds 0 and 1.
SEED = 7
QUIET_SECONDS, RATE, GROUPS, GROUP_FRAMES = 120, 21, 50, 50

Crossing = tuple[float, str]


def footage(harness: Harness, name: str, folder: Path) -> dict[Path, list[Crossing]]:
    if not (folder / f"{name}.json").exists():
        progress(f"filming the {name} cameras in {folder}; this takes a few minutes, once")
        execute(sys.executable, HERE / "quiet_footage.py", clips.walk(harness.clips), folder, name, SEED)
    truth = json.loads((folder / f"{name}.json").read_text())
    return {folder / f"{clip}.mp4": [(each["time"], each["direction"]) for each in truth[clip]] for clip in truth}


def count_found(true: list[Crossing], counted: list[Crossing]) -> int:
    return sum(any(way == its and abs(time - at) <= 1 for at, its in counted) for time, way in true)


def score(run: Run, truth: dict[Path, list[Crossing]]) -> tuple[str, bool]:
    events = [event for record in run.records() for event in record["events"]]
    counted = {clip: [(e["time"], e["direction"]) for e in events if e["source"] == clip.stem] for clip in truth}
    found, total = sum(count_found(truth[clip], counted[clip]) for clip in truth), sum(map(len, truth.values()))
    return f"{found} of {total} within 1 s, and {len(events) - found} other", found == total == len(events)


def share_asleep(run: Run) -> float:
    summary = run.summary()
    return float(sum(source.get("asleep", 0) for source in summary["sources"]) / summary["frames"])


def quiet(harness: Harness) -> Iterator[Row]:
    truth = footage(harness, "quiet", harness.clips)
    files = list(truth)
    sides: dict[str, Callable[[], Run]] = {
        # Its rate hardly depends on the clip, and one takes a minute.
        USUAL: lambda: harness.peer("usual", files[1:2]),
        GATED: lambda: harness.peer("gated", files, "--precision", "bf16"),
        FAST: lambda: harness.pipeline(shipped("count-people-fast"), *inputs_of(files)),
    }
    runs: dict[str, list[Run]] = {side: [] for side in sides}
    for number in range(harness.rounds):
        for side in reversed(sides) if number % 2 else sides:
            runs[side].append(sides[side]())
    rates = {side: [run.frames() / run.process.seconds for run in done] for side, done in runs.items()}
    for side, rate in rates.items():
        yield Row(f"Quiet cameras, {side}", f"{median(rate):.0f} frames/s ({min(rate):.0f} to {max(rate):.0f})")
    for peer, target in TARGETS.items():
        ratio = median(rates[FAST]) / median(rates[peer])
        yield Row(f"{FAST} against {peer}", f"{ratio:.2f}x", f"at least {target}x", ratio >= target)
    result, met = score(runs[FAST][-1], truth)
    yield Row("Its crossings", result, "all, and no other", met)
    yield Row("Its share of time asleep", f"{share_asleep(runs[FAST][-1]):.0%}")


def varied(harness: Harness) -> Iterator[Row]:
    for clip, crossings in footage(harness, "varied", harness.clips / "varied").items():
        asleep, awake = (
            harness.pipeline(shipped("count-people-fast"), "-i", clip, "--set", f"decode.sleep={flag}")
            for flag in ("true", "false")
        )
        result, met = score(asleep, {clip: crossings})
        gain = awake.process.cpu_seconds / asleep.process.cpu_seconds
        result += f" (awake: {score(awake, {clip: crossings})[0]}); asleep {share_asleep(asleep):.0%}; CPU 1/{gain:.1f}"
        yield Row(f"Crossings in `{clip.name}`", result, "all, and no other", met)


def listen(command: list[object], seconds: float) -> tuple[list[Record], float, float]:
    """Gives the crossings with the moment when each was `heard`, the cores that were busy, and the peak megabytes."""
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        Timer(seconds, os.kill, [child.pid, signal.SIGINT]).start()
        heard = [(time.time(), line) for line in child.stdout or () if b"line_crossed" in line]
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if not heard:
        raise BenchmarkError(f"mxpipe counted nobody, and ended with status {child.returncode}")
    events = [event | {"heard": moment} for moment, line in heard for event in json.loads(line)["events"]]
    crossings = [event for event in events if event["type"] == "line_crossed"]
    return crossings, (usage.ru_utime + usage.ru_stime) / seconds, usage.ru_maxrss * 1024 / 1e6


def site(harness: Harness) -> Iterator[Row]:
    """Each camera starts elsewhere in its clip. Those who are on their way at the start or the end do not count."""
    truth = footage(harness, "quiet", harness.clips)
    count, seconds, folder = harness.cameras, 60 * harness.minutes, harness.new_folder()
    reels = [(list(truth)[n % len(truth)], n * GROUPS // count * GROUP_FRAMES) for n in range(count)]
    with cameras.play(folder, [clips.rotated(*reel, harness.new_folder()) for reel in reels]) as server:
        inputs = [word for n, url in enumerate(server.urls) for word in ("-i", f"c{n}={url}")]
        outputs = ["-o", folder, "--summary", folder / "summary.json", "--set", "write_jsonl.path=-"]
        start = time.time()
        events, cores, megabytes = listen([MXPIPE, "run", "count-people-fast", *inputs, *outputs], seconds)
    for event in events:
        event["at"] = datetime.fromisoformat(event["timestamp"]).timestamp()
    found = total = other = 0
    for n, ((clip, first), began) in enumerate(zip(reels, server.began, strict=True)):
        laps = range(seconds // QUIET_SECONDS + 3)
        true = [(began - first / RATE + lap * QUIET_SECONDS + at, way) for lap in laps for at, way in truth[clip]]
        due = [each for each in true if start + 10 < each[0] < start + seconds - 10]
        counted = [(event["at"], event["direction"]) for event in events if event["source"] == f"c{n}"]
        found, total = found + count_found(due, counted), total + len(due)
        other += len(counted) - count_found(true, counted)
    summary = json.loads((folder / "summary.json").read_text())
    dropped, asleep = (sum(each.get(key, 0) for each in summary["sources"]) for key in ("dropped", "asleep"))
    delays = sorted(event["heard"] - event["at"] for event in events)
    name = f"{count} quiet cameras for {harness.minutes} minutes"
    yield Row(f"{name}: crossings", f"{found} of {total}, and {other} other", "all", found == total and other == 0)
    yield Row(f"{name}: frames", f"{summary['frames']}, {asleep / summary['frames']:.0%} asleep, {dropped} dropped")
    slow = delays[len(delays) * 95 // 100]
    yield Row(f"{name}: delay of an alert", f"median {median(delays):.2f} s, 95% {slow:.2f} s, most {delays[-1]:.2f} s")
    yield Row(f"{name}: cost", f"{cores:.2f} cores; {megabytes:.0f} MB, or {megabytes / count:.1f} for each")
