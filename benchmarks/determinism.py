"""Whether results depend on the number of workers or of files, and whether one file keeps two cores busy."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import clips
from harness import Harness, Record
from report import Row

WORKER_COUNTS = (1, 2, 64)
FRAMES_PER_FILE = 12
LEAST_BUSY_CORES = 1.7


def results_by_source(harness: Harness, files: list[Path], workers: int, precision: str) -> dict[str, list[Record]]:
    limit = f"decode.max_frames={FRAMES_PER_FILE}"
    results = defaultdict(list)
    for record in harness.mxpipe(files, "--threads", workers, "--set", limit, precision=precision).records():
        results[record["source"]].append(record)
    return dict(results)


def compare(harness: Harness, files: list[Path], precision: str) -> Row:
    together = [results_by_source(harness, files, workers, precision) for workers in WORKER_COUNTS]
    alone = [results_by_source(harness, files[:1], workers, precision) for workers in WORKER_COUNTS]
    expected, first = together[0], files[0].stem
    objects = sum(len(record["objects"]) for records in expected.values() for record in records)
    same = (
        len(expected) == len(files)
        and objects > 0
        and all(results == expected for results in together)
        and all(results == {first: expected[first]} for results in alone)
    )
    name = f"Results with {', '.join(map(str, WORKER_COUNTS))} workers on 1 and {len(files)} files, {precision}"
    return Row(name, f"{'identical' if same else 'different'} ({objects} objects)", "identical", same)


def measure(harness: Harness) -> Iterator[Row]:
    cameras = clips.cameras(harness.clips)
    folder = harness.new_folder()
    files = [piece for camera in cameras for piece in clips.split_at_keyframes(camera, folder)]
    for precision in ("fp32", "auto"):
        yield compare(harness, files, precision)

    processes = [harness.mxpipe(cameras[:1], "--threads", 2).process for _ in range(harness.rounds)]
    busy = median(process.cpu_seconds / process.seconds for process in processes)
    yield Row(
        "Cores busy, one file, 2 workers", f"{busy:.2f}", f"at least {LEAST_BUSY_CORES}", busy >= LEAST_BUSY_CORES
    )
