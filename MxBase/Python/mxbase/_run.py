"""A run on a thread of its own, so that the caller's thread stays free for results and for Ctrl-C."""

import atexit
import os
import threading
from collections.abc import Callable

from mxbase import _native
from mxbase._errors import RunError
from mxbase._result import Result
from mxbase._summary import Summary, summary_from

# No wait is longer than this, since Python runs signal handlers only between waits.
WAIT_SECONDS = 0.1

_unfinished: set["Run"] = set()


class Run:
    def __init__(self, native: _native.Pipeline, explained: Callable[[BaseException], BaseException]) -> None:
        self.summary: Summary | None = None
        self._native = native
        self._explained = explained
        self._error: BaseException | None = None
        self._over = threading.Event()

    def start(self) -> None:
        # Python would wait for any other kind of thread before the exit handler below could stop the run.
        thread = threading.Thread(target=self._run, name="mxbase run", daemon=True)
        _unfinished.add(self)
        try:
            thread.start()
        except RuntimeError:
            _unfinished.discard(self)
            raise

    def wait(self) -> Summary:
        """Raises what went wrong."""
        try:
            self._wait()
        except BaseException:
            self.abandon()
            raise
        if self._error:
            raise self._explained(self._error)
        assert self.summary
        if self.summary.failed:
            raise RunError(self.summary)
        return self.summary

    def abandon(self) -> None:
        """Ends the run and finishes its outputs, for a caller that no longer listens."""
        if self in _unfinished:
            self._native.stop()
            self._native.drop_results()
            self._wait()

    def _wait(self) -> None:
        while not self._over.wait(WAIT_SECONDS):
            pass

    def _run(self) -> None:
        try:
            self.summary = summary_from(self._native.run())
        except BaseException as error:
            self._error = error
        finally:
            self._over.set()
            _unfinished.discard(self)


class Results:
    """Letting go of it ends the run, as `break` does."""

    def __init__(self, native: _native.Pipeline, run: Run) -> None:
        self._native = native
        self._run = run
        self._exhausted = False

    def __iter__(self) -> "Results":
        return self

    def __next__(self) -> Result:
        if not self._exhausted:
            try:
                while (found := self._native.next_result(WAIT_SECONDS)) is None:
                    if self._native.out_of_results():
                        break
                else:
                    return Result(found)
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
