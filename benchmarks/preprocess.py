"""1080p I420 to a 416x416 letterboxed float tensor on one thread: the fused pass against OpenCV's four calls."""

from collections.abc import Iterator

from harness import Harness
from microbenchmarks import Results
from report import Row

LEAST_SPEEDUP = 5
MOST_DIFFERENCE = 2


def measure(harness: Harness) -> Iterator[Row]:
    results = Results("preprocess_benchmark", harness.rounds)
    ours, theirs = results.milliseconds("Fused"), results.milliseconds("OpenCv")
    difference = results.largest("Fused", "max_difference")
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
