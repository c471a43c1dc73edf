"""The table of results, and the hardware that they are from."""

import os
import platform
import re
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Row:
    measure: str
    result: str
    target: str = ""
    met: bool | None = None


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def hardware() -> str:
    info = Path("/proc/cpuinfo").read_text()
    name = re.search(r"^model name\s*: (.*)", info, re.MULTILINE)
    words = set(info.split())
    features = [flag for flag in ("avx2", "avx512f", "avx512vbmi", "avx512_bf16", "amx_bf16", "sve") if flag in words]
    gibibytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    cores = len(os.sched_getaffinity(0))
    return ", ".join([name[1] if name else platform.machine(), f"{cores} cores", f"{gibibytes:.0f} GiB", *features])


def markdown(rows: list[Row], rounds: int) -> str:
    verdicts = {True: "yes", False: "**no**", None: ""}
    lines = [
        f"Hardware: {hardware()}. Rounds: {rounds}.",
        "",
        "| measure | result | target | met |",
        "|---|---|---|---|",
    ]
    lines += [f"| {row.measure} | {row.result} | {row.target} | {verdicts[row.met]} |" for row in rows]
    return "\n".join(lines)
