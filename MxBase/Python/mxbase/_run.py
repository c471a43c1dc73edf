"""A run on threads of its own, so that the caller's thread stays free for results and for Ctrl-C."""

import atexit
import os
import threading
from collections.abc import Callable, Sequence
from functools import partial

from mxbase import _native
from mxbase._result import Result
from mxbase._stage import StageType
from mxbase._summary import RunError, Summary, summary_from

# No wait is longer than this, since Python runs signal handlers only between waits.
WAIT_SECONDS = 0.1
# How long an abandoned run waits for its stage functions, which may themselves be waiting for the caller.
_GRACE_SECONDS = 2.0

_unfinished: set["Run"] = set()


class Run:
    def __init__(
        self,
        native: _native.Pipeline,
        stages: Sequence[StageType],
        explained: Callable[[BaseException], BaseException],
    ) -> None:
        self.summary: Summary | None = None
        self._native = native
        self._stages = stages
        self._explained = explained
        self._errors: list[BaseException] = []
        self._threads: list[threading.Thread] = []
        self._reported = False
        self._begun = threading.Event()
        self._over = threading.Event()

    @property
    def error(self) -> BaseException | None:
        """What kept the run from starting, or what a stage's function raised."""
        return self._errors[0] if self._errors else None

    def start(self) -> None:
        for stage in self._stages:
            self._start_thread(f"mxbase {stage.name}", partial(self._serve, stage))
        self._start_thread("mxbase run", self._run)
        self._begun.wait()

    def wait(self) -> Summary:
        """Raises what went wrong."""
        try:
            self._wait()
        except BaseException:
            self.abandon()
            raise
        self._reported = True
        if error := self.error:
            raise error
        assert self.summary
        if self.summary.failed:
            raise RunError(self.summary)
        return self.summary

    def finish(self) -> None:
        """Ends the run, and raises what went wrong unless the caller has heard of it."""
        self._native.close_results()
        self._native.stop()
        if self._begun.is_set() and not self._reported:
            self.wait()

    def abandon(self) -> None:
        """Ends the run and finishes its outputs, for a caller that no longer listens."""
        if self not in _unfinished:
            return
        self._native.close_results()
        self._native.stop()
        # The garbage collector may drop an iterator on one of the run's own threads, which cannot wait for the run.
        if threading.current_thread() in self._threads:
            return
        self._over.wait(_GRACE_SECONDS)
        for stage in self._stages:
            stage.close()
        self._wait()

    def _start_thread(self, name: str, work: Callable[[], None]) -> None:
        # Python would wait for any other kind of thread before the exit handler below could stop the run.
        thread = threading.Thread(target=work, name=name, daemon=True)
        self._threads.append(thread)
        thread.start()

    def _wait(self) -> None:
        while not self._over.wait(WAIT_SECONDS):
            pass

    def _run(self) -> None:
        _unfinished.add(self)
        self._begun.set()
        try:
            self.summary = summary_from(self._native.run())
        except BaseException as error:
            self._errors.append(self._explained(error))
        finally:
            self._native.close_results()
            for stage in self._stages:
                stage.close()
            self._over.set()
            _unfinished.discard(self)

    def _serve(self, stage: StageType) -> None:
        try:
            while not stage.closed:
                stage.serve(WAIT_SECONDS)
        except BaseException as error:
            self._errors.append(error)
            self._native.stop()
            stage.close()


class Results:
    """Letting go of it ends the run, as `break` does."""

    def __init__(self, native: _native.Pipeline, run: Run) -> None:
        self._native = native
        self._run = run
        self._exhausted = False

    def __iter__(self) -> "Results":
        return self

    def __next__(self) -> Result:
        if self._exhausted:
            raise StopIteration
        try:
            while not self._native.out_of_results():
                if found := self._native.next_result(WAIT_SECONDS):
                    result = Result(found)
                    # A function's exception says more than the frames that it has failed.
                    if not (result.error and self._run.error):
                        return result
        except BaseException:
            self._exhausted = True
            self._run.abandon()
            raise
        self._exhausted = True
        self._run.wait()
        raise StopIteration

    def __del__(self) -> None:
        self._run.abandon()


@atexit.register
def _abandon_all() -> None:
    for run in _unfinished.copy():
        run.abandon()


# A child has none of the threads, so it must not wait for them.
os.register_at_fork(after_in_child=_unfinished.clear)
