"""1080p I420 to a 416x416 letterboxed float tensor on one thread: the fused pass against OpenCV's four calls."""

import json
from collections.abc import Iterator
from statistics import median

from harness import PROGRAMS, BenchmarkError, Harness, Record, execute
from report import Row

REPETITIONS_PER_ROUND = 5
LEAST_SPEEDUP = 5
MOST_DIFFERENCE = 2
MILLISECONDS = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3}


def repetitions(results: list[Record], name: str) -> list[Record]:
    found = [run for run in results if run["run_type"] == "iteration" and run["name"].split("/")[0] == name]
    if not found or any(run.get("error_occurred") for run in found):
        raise BenchmarkError(f"the benchmark {name} did not run")
    return found


def median_milliseconds(runs: list[Record]) -> float:
    return median(float(run["real_time"]) * MILLISECONDS[run["time_unit"]] for run in runs)


def measure(harness: Harness) -> Iterator[Row]:
    process = execute(
        PROGRAMS / "preprocess_benchmark",
        "--benchmark_format=json",
        f"--benchmark_repetitions={harness.rounds * REPETITIONS_PER_ROUND}",
        "--benchmark_enable_random_interleaving=true",
    )
    results = json.loads(process.stdout)["benchmarks"]
    fused = repetitions(results, "Fused")
    ours, theirs = median_milliseconds(fused), median_milliseconds(repetitions(results, "OpenCv"))
    difference = max(run["max_difference"] for run in fused)
    yield Row("Preprocessing 1080p, OpenCV", f"{theirs:.3f} ms")
    yield Row("Preprocessing 1080p, fused", f"{ours:.3f} ms")
    yield Row(
        "Fused against OpenCV", f"{theirs / ours:.2f}x", f"at least {LEAST_SPEEDUP}x", theirs / ours >= LEAST_SPEEDUP
    )
    yield Row(
        "Largest difference from unfused, in levels",
        f"{difference:.3g}",
        f"at most {MOST_DIFFERENCE}",
        difference <= MOST_DIFFERENCE,
    )
