"""What each way of saving work gains, and what it costs in accuracy, on walk.mp4."""

from collections.abc import Iterator

import clips
import walk_truth
from harness import Harness
from report import Row
from tracking import score_counting

CHANGES = (
    "detect.precision=fp32",
    "detect.specialize=false",
    "detect.interval=0.15",
    "detect.interval=auto",
    "detect.motion_gate=true",
    "decode.skip_loop_filter=true",
)


def measure(harness: Harness) -> Iterator[Row]:
    walk = clips.walk(harness.clips)
    truth = walk_truth.write_sequence(harness.new_folder())

    def score(name: str, *options: str) -> tuple[str, bool]:
        run, figures, text = score_counting(harness, name, truth, "-i", walk, *options)
        met = figures["HOTA"] >= 48 and figures["MOTA"] >= 76 and figures["miscount"] <= 2
        return f"{text}; {1000 * run.process.cpu_seconds / run.frames():.2f} ms of CPU a frame", met

    for name in ("count-people", "count-people-fast"):
        result, met = score(name)
        yield Row(f"`{name}.yaml` on `walk.mp4`", result, "HOTA 48, MOTA 76, within 2 of 18 and 14", met)
    for change in CHANGES:
        yield Row(f"`count-people.yaml` with `{change}`", score("count-people", "--set", change)[0])
