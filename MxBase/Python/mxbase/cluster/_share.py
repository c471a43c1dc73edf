"""One source's work, as it goes to a worker and comes back."""

import json
import os
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from mxbase import Error, _native
from mxbase.cluster._plan import STATE_FOLDER


@dataclass(frozen=True)
class Share:
    # It may hold passwords, and Ray prints arguments in some messages.
    packed: bytes = field(repr=False)
    working_folder: Path
    output_folder: Path
    threads: int

    def open(self, folder: Path, overrides: Sequence[str] = ()) -> _native.ShareRun:
        """On the worker. Relative outputs go under `folder`."""
        if not (self.output_folder / STATE_FOLDER).is_dir():
            raise Error(f"the node '{socket.gethostname()}' does not share the folder '{self.output_folder}'")
        # Results name files as they were typed. Only relative paths need this folder.
        with suppress(OSError):
            os.chdir(self.working_folder)
        return _native.ShareRun(self.packed, str(folder), overrides, self.threads)


@dataclass(frozen=True)
class Outcome:
    summary: str = ""
    error: str = ""
    # Where a file's outputs wait.
    attempt: str = ""

    @staticmethod
    def of(summary: str, attempt: str = "") -> "Outcome":
        run = json.loads(summary)
        error = run["sources"][0].get("error", "an output failed; its log names it") if run["failed"] else ""
        return Outcome(summary, error, attempt)

    def totals(self) -> str:
        run = json.loads(self.summary)
        lines = [f"; {name}: {line['in']} in, {line['out']} out" for name, line in run.get("lines", {}).items()]
        return f"{run['frames']} frames, {run['objects']} objects{''.join(lines)}"
