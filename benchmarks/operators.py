"""Every operator beside OpenCV at 1080p on one thread, with the launch and the wait on our side of the clock."""

from collections import defaultdict
from collections.abc import Iterator

from harness import PROGRAMS, Harness, execute
from report import Row, progress

LEAST_SPEED = 0.9
TYPES = ("uint8", "float16", "float32")


def span(speeds: list[float]) -> str:
    ends = dict.fromkeys(f"{speed:.2f}" for speed in sorted(speeds)[:1] + sorted(speeds)[-1:])
    return " to ".join(ends)


def measure(harness: Harness) -> Iterator[Row]:
    speeds: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    cases = []
    for line in execute(PROGRAMS / "operator_benchmark", harness.rounds).stdout.splitlines():
        name, element, ours, theirs, variant, label = line.split("\t")
        speed = float(theirs) / float(ours)
        progress(f"  {speed:6.2f}x {float(ours) * 1e3:8.3f} ms  {label} ({variant})")
        speeds[name][element].append(speed)
        cases.append((speed, label))

    print("Speed as a multiple of OpenCV's, from an operator's slowest case to its fastest.\n")
    print(f"| operator | {' | '.join(TYPES)} |\n|---|{'---|' * len(TYPES)}")
    for name, by_type in speeds.items():
        print(f"| `{name}` | {' | '.join(span(by_type[element]) for element in TYPES)} |")
    print()

    target = f"at least {LEAST_SPEED}x"
    lowest = min(cases)[0]
    yield Row(f"Slowest of {len(cases)} operator cases against OpenCV", f"{lowest:.2f}x", target, lowest >= LEAST_SPEED)
    yield from (Row(label, f"{speed:.2f}x", target, met=False) for speed, label in cases if speed < LEAST_SPEED)
