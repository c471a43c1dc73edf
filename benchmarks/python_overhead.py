"""What Python costs: count-people.yaml on four cameras, with a loop that reads every result's objects and picture."""

import sys
from collections.abc import Iterator
from statistics import median

import clips
from harness import HERE, MXPIPE, BenchmarkError, Harness, Run, execute, inputs_of
from report import Row, progress

PIPELINE = HERE.parent / "pipelines/count-people.yaml"
LEAST_SHARE = 0.95

LOOP = """
import sys
sys.path.insert(0, sys.argv[1])
import mxbase

for result in mxbase.Pipeline(sys.argv[2], output_folder=sys.argv[3], inputs=sys.argv[4:]):
    result.objects, result.events, result.lines, result.picture
"""


def measure(harness: Harness) -> Iterator[Row]:
    cameras = clips.cameras(harness.clips)
    execute(MXPIPE, "models", "fetch", "yolox-nano")

    def run(side: str) -> Run:
        output = harness.new_folder()
        if side == "mxpipe":
            return Run(execute(MXPIPE, "run", PIPELINE, "-o", output, *inputs_of(cameras)), output)
        return Run(
            execute(sys.executable, "-c", LOOP, HERE.parent / "build/python", PIPELINE, output, *cameras), output
        )

    runs: dict[str, list[Run]] = {"mxpipe": [], "Python": []}
    for round_number in range(harness.rounds):
        for side in reversed(runs) if round_number % 2 else runs:
            runs[side].append(run(side))
            progress(f"  round {round_number + 1}, {side}: {runs[side][-1].process.seconds:.1f} s")
    frames, *others = {one.frames() for side in runs.values() for one in side}
    if others:
        raise BenchmarkError(f"the sides wrote different numbers of frames: {frames} and {others}")

    rates = {side: frames / median(one.process.seconds for one in runs[side]) for side in runs}
    for side, rate in rates.items():
        cpu = 1000 * median(one.process.cpu_seconds for one in runs[side]) / frames
        yield Row(f"`count-people.yaml` on four cameras, {side}", f"{rate:.1f} frames/s, {cpu:.2f} ms of CPU a frame")
    share = rates["Python"] / rates["mxpipe"]
    yield Row("Python against `mxpipe run`", f"{share:.3f}x", f"at least {LEAST_SHARE}x", share >= LEAST_SHARE)
