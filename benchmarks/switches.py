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

    scored: list[dict[str, float]] = []

    def score(name: str, *options: str) -> tuple[str, bool]:
        run, figures, text = score_counting(harness, name, truth, "-i", walk, *options)
        scored.append(figures | {way: run.summary()["lines"]["middle"][way] for way in ("in", "out")})
        met = figures["HOTA"] >= 48 and figures["MOTA"] >= 76 and figures["miscount"] <= 2
        return f"{text}; {1000 * run.process.cpu_seconds / run.frames():.2f} ms of CPU a frame", met

    def is_close(key: str, within: float) -> bool:
        return abs(scored[-1][key] - scored[0][key]) <= within

    result, met = score("count-people")
    yield Row("`count-people.yaml` on `walk.mp4`", result, "HOTA 48, MOTA 76, within 2 of 18 and 14", met)
    result, met = score("count-people-fast")
    met = met and is_close("HOTA", 2) and is_close("in", 1) and is_close("out", 1)
    yield Row("`count-people-fast.yaml`", result, "the same; HOTA within 2 of that, and counts within 1", met)
    for change in CHANGES:
        yield Row(f"`count-people.yaml` with `{change}`", score("count-people", "--set", change)[0])
