"""Live cameras that die, overload the machine, or come and go, and a night's batch of clips."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean, median

import cameras
import clips
from harness import PROGRAMS, Harness, Record, execute
from report import Row

CAMERAS = 8
DYING = 2
EASY_RATE = 8
OVERLOAD = 3
OVERLOAD_SECONDS = 60
CYCLES = 500
MOST_AGE_MILLISECONDS = 500
MOST_UNFAIRNESS = 0.2
MOST_GROWTH = 0.05
DETECT = [{"type": "detect", "model": "yolox-nano"}, {"type": "write_jsonl"}]


def camera_clip(harness: Harness, height: int, rate: int, keyframe_every: int = 50) -> Path:
    """The frames of camera0.mp4 at another size and speed."""
    clip = harness.new_folder() / "camera.mp4"
    encoding = [*clips.ENCODING.split(), "-b:v", int(4e6 * rate / 21 * (height / 1080) ** 2), "-g", keyframe_every]
    clips.ffmpeg("-r", rate, "-i", clips.cameras(harness.clips)[0], "-vf", f"scale=-2:{height}", *encoding, clip)
    return clip


def soak(harness: Harness, urls: Sequence[str], stages: Sequence[object], *arguments: object) -> Record:
    folder = harness.new_folder()
    sources = {f"camera{number}": url for number, url in enumerate(urls)}
    (folder / "pipeline.yaml").write_text(json.dumps({"sources": sources, "stages": stages}))
    return dict(json.loads(execute(PROGRAMS / "soak_benchmark", folder / "pipeline.yaml", folder, *arguments).stdout))


def age_row(name: str, sources: Sequence[Record]) -> Row:
    ages = sorted(sum((Counter(dict(source["ages"])) for source in sources), Counter[int]()).elements())
    slowest = ages[len(ages) * 99 // 100]
    result = f"median {ages[len(ages) // 2]} ms, 99th percentile {slowest} ms"
    return Row(f"{name}: age of a result", result, f"under {MOST_AGE_MILLISECONDS} ms", slowest < MOST_AGE_MILLISECONDS)


def flatness_rows(name: str, samples: Sequence[Record]) -> Iterator[Row]:
    """Compares the second quarter of the run with the last. A camera that is down has no socket, hence the maximum."""
    quarter = len(samples) // 4
    for key, typical, allowed in (("megabytes", median, MOST_GROWTH), ("threads", max, 0), ("descriptors", max, 0)):
        early, late = (typical([sample[key] for sample in samples[n * quarter : (n + 1) * quarter]]) for n in (1, 3))
        yield Row(f"{name}: {key}", f"{early:.0f}, then {late:.0f}", "flat", late <= early * (1 + allowed))


def outages(harness: Harness) -> Iterator[Row]:
    clip = camera_clip(harness, 360, EASY_RATE, 2 * EASY_RATE)
    with (
        cameras.serve(harness.new_folder(), clip, CAMERAS - DYING) as steady,
        cameras.serve(harness.new_folder(), clip, DYING, dying=True) as dying,
    ):
        report = soak(harness, steady + dying, DETECT, 60 * harness.minutes)
    name = f"{CAMERAS} cameras for {harness.minutes} minutes"
    healthy = [report["sources"][f"camera{number}"] for number in range(CAMERAS - DYING)]
    # By the cameras' own timestamps, not by our counter of drops.
    lost = sum(
        max(round(step * EASY_RATE / 1000) - 1, 0) * count for source in healthy for step, count in source["steps"]
    )
    deaths = sum(source["outages"] for source in report["summary"]["sources"])
    frames = sum(source["frames"] for source in healthy)
    yield Row(f"{name}: frames lost by the steady ones", f"{lost} of {frames}, in {deaths} outages", "none", lost == 0)
    yield age_row(name, healthy)
    yield from flatness_rows(name, report["samples"])
    yield Row(f"{name}: time to stop", f"{report['stop_seconds']:.2f} s", "under 2 s", report["stop_seconds"] < 2)


def overload(harness: Harness) -> Iterator[Row]:
    for height in (360, 1080):
        alone = harness.mxpipe([camera_clip(harness, height, 21)] * 2, precision="auto").summary()
        rate = round(OVERLOAD * alone["frames"] / alone["seconds"] / CAMERAS)
        with cameras.serve(harness.new_folder(), camera_clip(harness, height, rate), CAMERAS) as urls:
            sources = list(soak(harness, urls, DETECT, OVERLOAD_SECONDS)["sources"].values())
        name = f"{OVERLOAD} times overload, {CAMERAS} cameras of {height}p at {rate} frames/s"
        yield age_row(name, sources)
        counts = [source["frames"] for source in sources] + [0] * (CAMERAS - len(sources))
        unfairness = max(abs(count / mean(counts) - 1) for count in counts)
        result = f"within {unfairness:.1%} of {mean(counts) / OVERLOAD_SECONDS:.1f} frames/s"
        yield Row(f"{name}: each one's share", result, f"within {MOST_UNFAIRNESS:.0%}", unfairness <= MOST_UNFAIRNESS)


def cycles(harness: Harness) -> Iterator[Row]:
    with cameras.serve(harness.new_folder(), camera_clip(harness, 360, 50, 2), 1) as urls:
        report = soak(harness, [], [*DETECT, {"type": "draw"}, {"type": "write_video"}], CYCLES, urls[0])
    yield from flatness_rows(f"{CYCLES} cameras added and removed", report["samples"])


def batch(harness: Harness) -> Iterator[Row]:
    clip = harness.new_folder() / "short.mp4"
    clips.ffmpeg("-i", camera_clip(harness, 360, 21), "-frames:v", 3, "-c", "copy", clip)
    for count in (200, 2000):
        folder = harness.new_folder()
        for number in range(count):
            os.link(clip, folder / f"{number}.mp4")
        yield Row(f"A batch of {count} clips: peak memory", f"{harness.mxpipe([folder]).process.peak_megabytes:.0f} MB")
