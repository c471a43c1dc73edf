"""`mxcluster cameras`: a Ray actor for each camera."""

import math
import os
import socket
import threading
import time
from typing import Any

import ray

from mxbase import Error, InvalidArgumentError, _native
from mxbase.cluster._ownership import owning
from mxbase.cluster._plan import STATE_FOLDER, Plan, say
from mxbase.cluster._session import WAIT_SECONDS, Session, outcome_of
from mxbase.cluster._share import Outcome, Share

# A camera that waits for a node would never answer.
_STOP_SECONDS = 15


class Camera:
    """After a restart Ray calls `run` again by itself."""

    def __init__(self, name: str, share: Share) -> None:
        self._name = name
        self._share = share
        self._lock = threading.Lock()
        self._running: _native.ShareRun | None = None
        self._stopped = False

    def run(self) -> Outcome:
        folder = self._share.output_folder / self._name
        try:
            running = self._share.open(folder)
            with owning(folder / STATE_FOLDER / "owner"):
                running.keep_counters(str(folder / STATE_FOLDER / "counters.json"))
                with self._lock:
                    self._running = running
                    if self._stopped:
                        running.stop()
                say(f"'{self._name}' runs on {socket.gethostname()}, in process {os.getpid()}")
                return Outcome.of(running.run())
        except (Error, OSError) as error:
            return Outcome(error=str(error))

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            if self._running:
                self._running.stop()


def _start(plan: Plan, session: Session, index: int) -> Any:
    actor_class: Any = ray.remote(Camera)
    return actor_class.options(
        max_restarts=-1, max_task_retries=-1, max_concurrency=2, scheduling_strategy="SPREAD", **session.resources
    ).remote(plan.sources[index].name, session.share(plan.split.share(index), plan.folder))


def run(plan: Plan, session: Session) -> int:
    for source in plan.sources:
        if not source.live:
            raise InvalidArgumentError(f"'{source.name}' is not live, and `mxcluster cameras` takes only cameras")
    for output in plan.outputs:
        output.check_inside_folder()
    failed = False
    with session.joined(), plan.holding_folder():
        session.warn_unless_room_for(len(plan.sources))
        actors = [_start(plan, session, index) for index in range(len(plan.sources))]
        running = {actor.run.remote(): index for index, actor in enumerate(actors)}
        deadline = math.inf
        while running and time.monotonic() < deadline:
            if session.signal and deadline == math.inf:
                say("stopping, and finishing the outputs")
                deadline = time.monotonic() + _STOP_SECONDS
                for index in running.values():
                    actors[index].stop.remote()
            for finished in ray.wait(list(running), timeout=WAIT_SECONDS)[0]:
                index = running.pop(finished)
                outcome = outcome_of(finished)
                ray.kill(actors[index])  # Frees its cores for one that waits.
                name = plan.sources[index].name
                say(f"error: {name}: {outcome.error}" if outcome.error else f"{name}: {outcome.totals()}")
                failed = failed or bool(outcome.error)
        for index in running.values():
            say(f"warning: {plan.sources[index].name}: had no worker, or did not stop within {_STOP_SECONDS} s")
    return int(failed)
