"""Peak resident memory and device allocations on the four cameras, and again at ten times their length."""

from collections.abc import Iterator

import clips
from harness import BenchmarkError, Harness
from report import Row

LENGTH_FACTOR = 10
MOST_MEGABYTES = 400
MOST_GROWTH = 0.05
WARM_UP_FRAMES = 100


def measure(harness: Harness) -> Iterator[Row]:
    cameras = clips.cameras(harness.clips)
    folder = harness.new_folder()
    short = harness.mxpipe(cameras)
    long = harness.mxpipe([clips.repeated(camera, LENGTH_FACTOR, folder) for camera in cameras])
    if long.summary()["frames"] != LENGTH_FACTOR * short.summary()["frames"]:
        raise BenchmarkError(f"the long run does not have {LENGTH_FACTOR} times the frames of the short one")

    for run in (short, long):
        summary, peak = run.summary(), run.process.peak_megabytes
        work = f"four cameras, {summary['frames']} frames"
        yield Row(
            f"Peak resident memory, {work}", f"{peak:.0f} MB", f"under {MOST_MEGABYTES} MB", peak < MOST_MEGABYTES
        )
        yield Row(
            f"Device allocations, {work}",
            f"{summary['device_allocations']}, the last at frame {summary['last_allocation_frame']}",
            f"none after frame {WARM_UP_FRAMES}",
            summary["last_allocation_frame"] <= WARM_UP_FRAMES,
        )
    growth = long.process.peak_megabytes / short.process.peak_megabytes - 1
    name = f"Growth in memory at {LENGTH_FACTOR} times the length"
    yield Row(name, f"{growth:+.1%}", f"at most {MOST_GROWTH:.0%}", growth <= MOST_GROWTH)
