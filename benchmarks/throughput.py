"""What the pipeline itself costs: all sides run the same model, as shipped and in fp32, on every frame."""

from collections.abc import Iterator
from statistics import median

import clips
from harness import BenchmarkError, Harness
from report import Row, progress

SIDES = ("mxpipe", "floor", "tuned", "usual")
LEAST_SHARE_OF_FLOOR = 0.95


def measure(harness: Harness) -> Iterator[Row]:
    cameras = clips.cameras(harness.clips)
    rates: dict[str, list[float]] = {side: [] for side in SIDES}
    frame_counts: set[int] = set()
    for round_number in range(harness.rounds):
        # Reversing the order spreads a drift in the machine's speed over all sides.
        for side in reversed(SIDES) if round_number % 2 else SIDES:
            run = harness.mxpipe(cameras, specialize=False) if side == "mxpipe" else harness.peer(side, cameras)
            frames = run.frames()
            frame_counts.add(frames)
            rates[side].append(frames / run.process.seconds)
            progress(f"  round {round_number + 1}, {side}: {rates[side][-1]:.1f} frames a second")
    if len(frame_counts) != 1:
        raise BenchmarkError(f"the sides wrote different numbers of frames: {sorted(frame_counts)}")

    for side, rate in rates.items():
        yield Row(f"Four cameras, `{side}`", f"{median(rate):.1f} frames/s ({min(rate):.1f} to {max(rate):.1f})")
    ratios = {side: median(rates["mxpipe"]) / median(rate) for side, rate in rates.items()}
    met = ratios["floor"] >= LEAST_SHARE_OF_FLOOR
    yield Row("`mxpipe` against `floor`", f"{ratios['floor']:.3f}x", f"at least {LEAST_SHARE_OF_FLOOR}x", met)
    for side in ("tuned", "usual"):
        yield Row(f"`mxpipe` against `{side}`", f"{ratios[side]:.2f}x")
