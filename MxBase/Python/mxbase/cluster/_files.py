"""`mxcluster files`: a Ray task for each file."""

import itertools
import shutil
import time
import uuid
from collections.abc import Iterator, Sequence

import ray

from mxbase import Error, InvalidArgumentError
from mxbase.cluster._archive import Archive, attempts_in, files_in, sync
from mxbase.cluster._plan import Plan, say
from mxbase.cluster._session import WAIT_SECONDS, Session, outcome_of
from mxbase.cluster._share import Outcome, Share

# A file that kills its worker each time must fail in the end.
_RETRIES = 5
# Bounds Ray's memory for an archive of any size.
_MOST_SUBMITTED = 4096


def process_file(share: Share, senders: Sequence[str]) -> Outcome:
    attempt = attempts_in(share.output_folder) / uuid.uuid4().hex
    outboxes = [f"{name}.outbox={attempt}/{number}.outbox" for number, name in enumerate(senders)]
    try:
        running = share.open(attempt / "out", outboxes)
        (attempt / "out").mkdir(parents=True)
        outcome = Outcome.of(running.run(), attempt.name)
        for file in files_in(attempt / "out"):
            sync(file)
    except (Error, OSError) as error:
        outcome = Outcome(error=str(error))
    if outcome.error:
        shutil.rmtree(attempt, ignore_errors=True)
    return outcome


def _outcomes(plan: Plan, session: Session, left: Sequence[int]) -> Iterator[tuple[int, Outcome]]:
    task = ray.remote(process_file).options(max_retries=_RETRIES, **session.resources)
    senders = [output.name for output in plan.outputs if output.keeps_outbox]
    waiting = iter(left)
    submitted: dict[ray.ObjectRef[Outcome], int] = {}
    while not session.signal:
        for index in itertools.islice(waiting, _MOST_SUBMITTED - len(submitted)):
            submitted[task.remote(session.share(plan.split.share(index), plan.folder), senders)] = index
        if not submitted:
            return
        for finished in ray.wait(list(submitted), timeout=WAIT_SECONDS)[0]:
            yield submitted.pop(finished), outcome_of(finished)


def _begin(plan: Plan, archive: Archive, resume: bool) -> list[int]:
    resumes = resume and archive.can_resume()
    unfinished = set(plan.split.begin(str(archive.summary), resumes))
    archive.begin(resumes=resumes)
    left = [index for index, source in enumerate(plan.sources) if index in unfinished or archive.lacks(source.name)]
    for index in left:
        archive.forget(plan.sources[index].name)
    return left


def _record(plan: Plan, archive: Archive, index: int, outcome: Outcome) -> str:
    """Gives the failure, if any."""
    failure = outcome.error
    if not failure:
        try:
            archive.publish(plan.sources[index].name, outcome.attempt)
        except OSError as error:
            failure = f"cannot move its outputs into place: {error}"
    if failure:
        plan.split.record_failed(index, failure)
    else:
        plan.split.record_done(index, outcome.summary)
    return failure


def run(plan: Plan, session: Session, resume: bool) -> int:
    for source in plan.sources:
        if not source.ends:
            raise InvalidArgumentError(f"'{source.name}' is live or loops, and `mxcluster files` takes only files")
    archive = Archive(plan.folder, plan.outputs)
    with session.joined(), plan.holding_folder():
        start = time.monotonic()
        left = _begin(plan, archive, resume)
        session.warn_unless_room_for(min(1, len(left)))
        done = 0
        failures: list[str] = []
        for index, outcome in _outcomes(plan, session, left):
            name = plan.sources[index].name
            if failure := _record(plan, archive, index, outcome):
                failures.append(f"\n  {name}: {failure}")
            else:
                done += 1
            say(f"[{done + len(failures)}/{len(left)}] {name}: {'failed' if failure else outcome.totals()}")

        counts = {
            "done earlier": len(plan.sources) - len(left),
            "interrupted": len(left) - done - len(failures),
            "failed": len(failures),
        }
        failed = bool(failures)
        try:
            archive.finish([source.name for source in plan.sources])
        except OSError as error:
            say(f"error: cannot join the outputs that all files share; --resume tries again: {error}")
            failed = True
        plan.split.finish(time.monotonic() - start, failed, counts["interrupted"] > 0, counts["done earlier"])
    others = "".join(f", {count} {state}" for state, count in counts.items() if count)
    say(f"sources: {done} done{others}{''.join(failures)}")
    return 128 + session.signal if counts["interrupted"] else int(failed)
