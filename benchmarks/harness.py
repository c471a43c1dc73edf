"""Runs mxpipe and the peers, and times each in the same way: as a whole process, start-up included."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE.parent / "build/bin"
MXPIPE = PROGRAMS / "mxpipe"

Record = dict[str, Any]


class BenchmarkError(Exception):
    """A section cannot be measured; the others still are."""


@dataclass(frozen=True)
class Process:
    stdout: str
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def test_data() -> Path:
    if not (data := os.environ.get("MXBASE_TEST_DATA")):
        raise BenchmarkError("this needs MXBASE_TEST_DATA, a folder with coco/, mot/ and video/ in it")
    return Path(data)


def shipped(name: str) -> str:
    return (HERE.parent / f"pipelines/{name}.yaml").read_text()


def inputs_of(paths: Sequence[Path]) -> list[object]:
    return [word for path in paths for word in ("-i", path)]


def execute(*command: object) -> Process:
    """A child's peak memory starts at its parent's, so this process must stay small and import no NumPy."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        start = time.perf_counter()
        try:
            child = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
        except OSError as error:
            raise BenchmarkError(f"cannot start {words[0]}: {error.strerror}") from error
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        if child.returncode != 0:
            raise BenchmarkError(f"{shlex.join(words)} ended with status {child.returncode}:\n{stderr.read()}")
        return Process(stdout.read(), seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


@dataclass(frozen=True)
class Run:
    process: Process
    output: Path

    def records(self) -> list[Record]:
        lines = (line for path in sorted(self.output.glob("*.jsonl")) for line in path.read_text().splitlines())
        return [record for record in map(json.loads, lines) if record["frame"] is not None]

    def frames(self) -> int:
        return len(self.records())

    def summary(self) -> Record:
        return dict(json.loads((self.output / "summary.json").read_text()))


@dataclass
class Harness:
    rounds: int
    minutes: int
    cameras: int
    clips: Path
    exported: Path
    scratch: Path

    @cached_property
    def yolox_weights(self) -> Path:
        return Path(execute(MXPIPE, "models", "fetch", "yolox-nano").stdout.strip())

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def mxpipe(self, inputs: Sequence[Path], *options: object, model: str = "yolox-nano", **detect: object) -> Run:
        """Detects in every frame and writes JSON Lines. By default it does the same work as the peers."""
        stage = {"type": "detect", "model": model, "precision": "fp32", "min_score": 0.3, "nms_iou": 0.45}
        # A download must not be timed.
        execute(MXPIPE, "models", "fetch", model)
        return self.pipeline({"stages": [stage | detect, {"type": "write_jsonl"}]}, *inputs_of(inputs), *options)

    def pipeline(self, pipeline: object, *options: object) -> Run:
        """Takes the text of a pipeline file, or its data."""
        output = self.new_folder()
        file = output / "pipeline.yaml"
        file.write_text(pipeline if isinstance(pipeline, str) else json.dumps(pipeline))
        return Run(execute(MXPIPE, "run", file, "-o", output, "--summary", output / "summary.json", *options), output)

    def peer(self, side: str, inputs: Sequence[Path], *options: object) -> Run:
        output = self.new_folder()
        command = [sys.executable, HERE / "peers.py", side, *inputs, "--model", self.yolox_weights, "-o", output]
        return Run(execute(*command, *options), output)
