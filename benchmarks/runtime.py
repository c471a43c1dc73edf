"""The cost of a launch, and a fused chain of five element-wise operators against five OpenCV calls."""

from collections.abc import Iterator
from itertools import product

from harness import Harness
from microbenchmarks import Results
from report import Row

MOST_MICROSECONDS = 2
LEAST_SPEEDUP = 3
PEERS = {"": "with an output for each call", "_in_place": "in place"}


def measure(harness: Harness) -> Iterator[Row]:
    results = Results("runtime_benchmark", harness.rounds)
    direct, replayed = (1000 * results.milliseconds(f"Enqueue/{way}") for way in ("direct", "replayed"))
    target = f"under {MOST_MICROSECONDS} µs"
    yield Row("Enqueue a prepared operator", f"{direct:.2f} µs", target, direct < MOST_MICROSECONDS)
    yield Row("Replay a graph of one operator", f"{replayed:.2f} µs")
    for kind, (suffix, way) in product(("uint8", "float32"), PEERS.items()):
        ours, theirs = results.milliseconds(f"ChainFused/{kind}"), results.milliseconds(f"ChainInOpenCv/{kind}{suffix}")
        agree = results.largest(f"ChainFused/{kind}", "max_difference") <= 1e-3
        result = f"{ours:.2f} ms against {theirs:.2f}: {theirs / ours:.1f}x{'' if agree else ', but they differ'}"
        met = agree and theirs / ours >= LEAST_SPEEDUP
        yield Row(f"Five fused operators, {kind}, against OpenCV {way}", result, f"at least {LEAST_SPEEDUP}x", met)
