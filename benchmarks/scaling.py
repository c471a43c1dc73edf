"""The cost of a frame, and the memory, with 4 live sources and with 32."""

from collections.abc import Iterator
from statistics import median

import clips
from harness import BenchmarkError, Harness, Process, shipped
from report import Row

FEW, MANY = 4, 32
FRAMES, RATE = 1920, 96
MOST_GROWTH = 0.15
MOST_MEGABYTES = 40


def measure(harness: Harness) -> Iterator[Row]:
    cameras = clips.cameras(harness.clips)

    def run(sources: int) -> Process:
        """Both counts get the same frames at the same total rate. Played in real time, all sources are open at once."""
        starts = [clips.retimed(camera, FRAMES // MANY, RATE / sources, harness.new_folder()) for camera in cameras]
        files = [clips.repeated(start, MANY // sources, harness.new_folder()) for start in starts]
        # All start with a keyframe at the same moment, which the default delay would answer by dropping frames.
        lines = (f'  s{n}: {{uri: "{files[n % len(files)]}", realtime: true, max_delay: 5}}\n' for n in range(sources))
        done = harness.pipeline(shipped("count-people") + "sources:\n" + "".join(lines))
        if done.frames() < 0.99 * FRAMES:
            raise BenchmarkError(f"{sources} sources lost {FRAMES - done.frames()} of {FRAMES} frames")
        return done.process

    rounds = [(run(FEW), run(MANY)) for _ in range(harness.rounds)]
    few, many = (median(each.cpu_seconds for each in side) for side in zip(*rounds, strict=True))
    result = f"{1000 * many / FRAMES:.2f} ms against {1000 * few / FRAMES:.2f} ms: {many / few - 1:+.1%}"
    yield Row(f"CPU a frame, {MANY} sources against {FEW}", result, "within 15%", many / few - 1 <= MOST_GROWTH)
    low, high = (median(each.peak_megabytes for each in side) for side in zip(*rounds, strict=True))
    each = (high - low) / (MANY - FEW)
    result = f"{each:.1f} MB ({low:.0f} MB to {high:.0f} MB)"
    yield Row("Memory for each further 1080p source", result, f"under {MOST_MEGABYTES} MB", each < MOST_MEGABYTES)
