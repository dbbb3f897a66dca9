"""The Beam graph of a job. It uses only Create, ParDo and GroupByKey, which every runner translates.

Elements are tasks, not rows. Rows and counts travel as files, so a runner's shuffle holds next to nothing and
a retried bundle writes the same file again instead of doubling its rows.
"""

import errno
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import apache_beam as beam

from pipelines.runners import remote_worker
from pipelines.runners.step import Step
from pipelines.versions import code_version
from schemas.errors import UfetError

_MOST_SHOWN_FAILURES = 10
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FAILURE = re.compile(r"ufet-failure-([0-9a-f]+)\]")


def add_steps(
    pipeline: beam.Pipeline, job: Any, steps: Sequence[Step], lanes: int = 1, is_remote: bool = True
) -> None:
    """`lanes` is for runners that fix their parallelism by the size of the first collection."""
    version = code_version() if is_remote else None
    ready = pipeline | "Start" >> beam.Create(range(lanes)) | "Once" >> beam.Filter(lambda lane: lane == 0)
    for step in steps:
        ready = ready | step.name >> RunStep(job, step, version)


class RunStep(beam.PTransform):
    """From one element, which says that the step before is done, to one that says the same of this step."""

    def __init__(self, job: Any, step: Step, version: str | None) -> None:
        super().__init__()
        self.arguments = job, step, version

    def expand(self, ready: beam.PCollection) -> beam.PCollection:
        return (
            ready
            | "Plan" >> beam.FlatMap(_plan, *self.arguments).with_output_types(tuple[int, Any])
            # Without a shuffle here, the work would be fused behind the one element that lists it.
            | "Spread" >> beam.GroupByKey()
            | "Run" >> beam.Map(_run, *self.arguments).with_output_types(tuple[int, str])
            | "Wait" >> beam.GroupByKey()
            | "Check" >> beam.MapTuple(_check)
        )


def _plan(_: Any, job: Any, step: Step, version: str | None) -> Iterator[tuple[int, Any]]:
    try:
        if version:
            remote_worker.prepare(version)
        # A step with nothing to do still passes one element on.
        yield from enumerate(list(step.plan(job)) or [None])
    except UfetError as error:
        raise _carried(str(error)) from None


def _run(grouped: tuple[int, Iterable[Any]], job: Any, step: Step, version: str | None) -> tuple[int, str]:
    """A failure travels as data, so that the other tasks finish and their work is kept."""
    task = next(iter(grouped[1]))
    try:
        if version:
            remote_worker.prepare(version)
        if task is not None:
            step.run(job, task)
    except UfetError as error:
        if getattr(error.__cause__, "errno", None) in _NO_ROOM:
            raise _carried(str(error)) from None  # every other task would do its work in vain
        return 0, str(error)
    return 0, ""


def _check(key: int, failures: Iterable[str]) -> int:
    if messages := sorted(set(filter(None, failures))):
        more = len(messages) - _MOST_SHOWN_FAILURES
        raise _carried("\n".join(messages[:_MOST_SHOWN_FAILURES] + [f"and {more} more"] * (more > 0)))
    return key


def _carried(message: str) -> RuntimeError:
    """Runners wrap and escape an exception's text, each in its own way; hexadecimal survives them all."""
    return RuntimeError(f"{message} [ufet-failure-{message.encode().hex()}]")


def carried_failure(error: BaseException) -> UfetError | None:
    """The user's error inside a runner's exception, if there is one."""
    match = _FAILURE.search(str(error))
    return UfetError(bytes.fromhex(match[1]).decode()) if match else None
