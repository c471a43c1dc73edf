"""How long a camera on a Ray cluster is away after its worker has died."""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cameras
from harness import HERE, MXPIPE, BenchmarkError, Harness, execute
from local_cluster import LocalCluster
from report import Row
from soak import camera_clip

TARGET_SECONDS = 15
PATIENCE_SECONDS = 180
# As docs/cluster.md advises.
HEALTH_CHECKS = {"health_check_period_ms": 500, "health_check_timeout_ms": 1500, "health_check_failure_threshold": 3}
DEATHS = {"process": "its process is killed", "node": "its node is killed", "silence": "its node falls silent"}


def measure(harness: Harness) -> Iterator[Row]:
    clip = camera_clip(harness, 360, 21)
    execute(MXPIPE, "models", "fetch", "yolox-nano")
    for options, rounds in (([], harness.rounds), (["--defaults"], 1)):
        trial = [sys.executable, __file__, clip, "--rounds", rounds, *options]
        seconds = json.loads(execute(sys.executable, HERE / "isolated.py", *trial).stdout.splitlines()[-1])
        for death, text in DEATHS.items():
            longest = max(seconds[death])
            if options:
                yield Row(f"A camera is back after {text}, with Ray's default health checks", f"{longest:.1f} s")
            else:
                result = f"{min(seconds[death]):.1f} to {longest:.1f} s"
                yield Row(f"A camera is back after {text}", result, f"{TARGET_SECONDS} s", longest <= TARGET_SECONDS)


class Watched:
    """`mxcluster cameras`, counting people on one camera."""

    def __init__(self, address: str, url: str, folder: Path) -> None:
        self._results = folder / "door/results.jsonl"
        self._log = folder / "log"
        command = [sys.executable, "-m", "mxbase.cluster", "cameras", str(HERE.parent / "pipelines/count-people.yaml")]
        options = ["-i", f"door={url}", "-o", str(folder), "--address", address]
        with self._log.open("w") as log:
            self._process = subprocess.Popen([*command, *options], stdout=log, stderr=log)

    def workers(self) -> list[int]:
        return [int(number) for number in re.findall(r"runs on .*, in process (\d+)", self._log.read_text())]

    def lives(self) -> int:
        """How many workers have written a frame's result. Each counts frames from 0."""
        lines = self._results.read_text().split("\n")[:-1] if self._results.exists() else []
        frames = [frame for line in lines if (frame := json.loads(line)["frame"]) is not None]
        return sum(after < before for before, after in zip([sys.maxsize, *frames], frames, strict=False))

    def wait_for(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if time.monotonic() > deadline or self._process.poll() is not None:
                raise BenchmarkError(f"the camera did not come:\n{self._log.read_text()}")
            time.sleep(0.1)


def seconds_away(cluster: LocalCluster, watched: Watched, death: str) -> float:
    """From the death to the first result of the next worker."""
    cluster.keep_nodes(2)
    watched.wait_for(lambda: 0 < watched.lives() == len(watched.workers()))
    time.sleep(6)  # Ray does not check a node in its first five seconds.
    lives, worker = watched.lives(), watched.workers()[-1]
    node = cluster.node_of(worker)
    start = time.monotonic()
    if death == "process":
        os.kill(worker, signal.SIGKILL)
    else:
        cluster.signal_node(node, signal.SIGKILL if death == "node" else signal.SIGSTOP)
    watched.wait_for(lambda: watched.lives() > lives)
    seconds = time.monotonic() - start
    if death == "silence":
        cluster.signal_node(node, signal.SIGKILL)
    return seconds


def trial() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("clip", type=Path)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--defaults", action="store_true")
    arguments = parser.parse_args()
    os.environ["PYTHONPATH"] = str(HERE.parent / "build/python")
    cluster = LocalCluster({} if arguments.defaults else HEALTH_CHECKS)
    folder = Path(tempfile.mkdtemp(dir=Path.home()))
    with cameras.serve(folder, arguments.clip, 1) as urls:
        watched = Watched(cluster.address, urls[0], folder)
        seconds = {death: [seconds_away(cluster, watched, death) for _ in range(arguments.rounds)] for death in DEATHS}
    print(json.dumps(seconds))


if __name__ == "__main__":
    trial()
