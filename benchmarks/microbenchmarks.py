"""Runs a Google Benchmark program, with its repetitions interleaved at random."""

import json
from statistics import median

from harness import PROGRAMS, BenchmarkError, Record, execute

REPETITIONS_PER_ROUND = 5
MILLISECONDS = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3}


class Results:
    def __init__(self, program: str, rounds: int) -> None:
        process = execute(
            PROGRAMS / program,
            "--benchmark_format=json",
            "--benchmark_min_time=0.2",
            f"--benchmark_repetitions={rounds * REPETITIONS_PER_ROUND}",
            "--benchmark_enable_random_interleaving=true",
        )
        self.runs = [run for run in json.loads(process.stdout)["benchmarks"] if run["run_type"] == "iteration"]

    def repetitions(self, name: str) -> list[Record]:
        found = [run for run in self.runs if f"{run['name']}/".startswith(f"{name}/")]
        if not found or any(run.get("error_occurred") for run in found):
            raise BenchmarkError(f"the benchmark {name} did not run")
        return found

    def milliseconds(self, name: str) -> float:
        return median(float(run["real_time"]) * MILLISECONDS[run["time_unit"]] for run in self.repetitions(name))

    def largest(self, name: str, counter: str) -> float:
        return max(float(run[counter]) for run in self.repetitions(name))
