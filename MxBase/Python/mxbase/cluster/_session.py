"""The command's connection to a cluster."""

import logging
import math
import os
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from mxbase import Error, InvalidArgumentError
from mxbase.cluster._plan import say
from mxbase.cluster._share import Outcome, Share

# No wait is longer than this, so that a signal is soon acted on.
WAIT_SECONDS = 0.2


class Session:
    def __init__(self, address: str | None, cpus: float, gpus: float) -> None:
        self._address = address or os.environ.get("RAY_ADDRESS") or "auto"
        self._cpus = cpus
        self._gpus = gpus
        self.resources: dict[str, Any] = {"num_cpus": cpus, "num_gpus": gpus}
        self.signal = 0

    @contextmanager
    def joined(self) -> Iterator[None]:
        """Meanwhile Ctrl-C and SIGTERM only set `signal`. Leaving ends every task and actor."""
        # Ray would let the variable overrule "auto", and starts a cluster for "local".
        os.environ.pop("RAY_ADDRESS", None)
        if self._address == "local" or "://" in self._address:
            raise InvalidArgumentError(f"the address must be HOST:PORT of a running cluster, not '{self._address}'")
        try:
            if self._address != "auto":
                _knock(self._address)
            ray.init(address=self._address, logging_level=logging.WARNING)
        except (OSError, RuntimeError, ValueError, RayError) as error:
            raise Error(f"cannot join a Ray cluster at '{self._address}': {error}") from None
        try:
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, self._on_signal)
            yield
        finally:
            ray.shutdown()

    def share(self, packed: bytes, folder: Path) -> Share:
        return Share(packed, Path.cwd(), folder, math.ceil(self._cpus))

    def warn_unless_room_for(self, sources: int) -> None:
        """It is no error, since nodes may still join."""
        room = 0.0
        for node in ray.nodes():
            has = node["Resources"] if node["Alive"] else {}
            by_gpus = has.get("GPU", 0) / self._gpus if self._gpus else math.inf
            room += math.floor(min(has.get("CPU", 0) / self._cpus, by_gpus) + 1e-6)
        if room < sources:
            say(f"warning: with these --cpus and --gpus the cluster has room for {room:.0f} source(s); the others wait")

    def _on_signal(self, number: int, _frame: object) -> None:
        self.signal = number
        signal.signal(number, signal.SIG_DFL)


def _knock(address: str) -> None:
    """Ray itself would keep trying a wrong address for minutes."""
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise ValueError("expected HOST:PORT")
    socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()


def outcome_of(task: "ray.ObjectRef[Outcome]") -> Outcome:
    try:
        outcome: Outcome = ray.get(task)
        return outcome
    except RayTaskError as error:
        return Outcome(error=f"{type(error.cause).__name__}: {error.cause}")
    except RayError as error:
        return Outcome(error=f"Ray gave up on it: {str(error).splitlines()[0]}")
