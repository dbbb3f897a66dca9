"""The Beam graph of a job. It uses only Create, ParDo and GroupByKey, which every runner translates.

Elements are tasks, not rows. Rows and counts travel as files, so a runner's shuffle holds next to nothing and
a retried bundle writes the same file again instead of doubling its rows.
"""

import errno
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import apache_beam as beam
from apache_beam.metrics import Metrics

from pipelines.runners import remote_worker
from pipelines.runners.failures import carried
from pipelines.runners.step import Step
from pipelines.versions import code_version
from schemas.errors import OutageError, UfetError

_MOST_SHOWN_FAILURES = 10
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def add_steps(
    pipeline: beam.Pipeline,
    job: Any,
    steps: Sequence[Step],
    lanes: int = 1,
    is_remote: bool = True,
    call: Callable[..., list] = operator.call,
) -> None:
    """`lanes` is for runners that fix their parallelism by the size of the first collection.

    A worker runs each of the job's functions through `call(function, *arguments)`.
    """
    version = code_version() if is_remote else None
    ready = pipeline | "Start" >> beam.Create(range(lanes)) | "Once" >> beam.Filter(lambda lane: lane == 0)
    for step in steps:
        ready = ready | step.name >> RunStep(call, job, step, version)


class RunStep(beam.PTransform):
    """From one element, which says that the step before is done, to one that says the same of this step."""

    def __init__(self, call: Callable[..., list], job: Any, step: Step, version: str | None) -> None:
        super().__init__()
        self.call, self.arguments = call, (job, step, version)

    def expand(self, ready: beam.PCollection) -> beam.PCollection:
        return (
            ready
            | "Plan" >> self._each(_plan, *self.arguments).with_output_types(tuple[int, Any])
            # Without a shuffle here, the work would be fused behind the one element that lists it.
            | "Spread" >> beam.GroupByKey()
            | "Run" >> self._each(_run, *self.arguments).with_output_types(tuple[int, str])
            | "Wait" >> beam.GroupByKey()
            | "Check" >> self._each(_check)
        )

    def _each(self, function: Callable[..., list], *arguments: Any) -> beam.PTransform:
        call = self.call
        return beam.FlatMap(lambda element: call(function, element, *arguments))


def _plan(_: Any, job: Any, step: Step, version: str | None) -> list[tuple[int, Any]]:
    try:
        if version:
            remote_worker.prepare(version)
        tasks = list(step.plan(job))
    except UfetError as error:
        raise carried(str(error)) from None
    Metrics.counter(step.name, "tasks").inc(len(tasks))
    return list(enumerate(tasks or [None]))  # a step with nothing to do still passes one element on


def _run(grouped: tuple[int, Iterable], job: Any, step: Step, version: str | None) -> list[tuple[int, str]]:
    """Bad data travels as an element, so that the other tasks finish and their work is kept."""
    task = next(iter(grouped[1]))
    try:
        if version:
            remote_worker.prepare(version)
        if task is not None:
            for name, count in {**(step.run(job, task) or {}), "tasks done": 1}.items():
                Metrics.counter(step.name, name).inc(int(count))
    except UfetError as error:
        # No fault of the data: the bundle fails, for the runner to retry. Other tasks would fare no better.
        if isinstance(error, OutageError) or getattr(error.__cause__, "errno", None) in _NO_ROOM:
            raise carried(str(error)) from None
        return [(0, str(error))]
    return [(0, "")]


def _check(grouped: tuple[int, Iterable[str]]) -> list[int]:
    if messages := sorted(set(filter(None, grouped[1]))):
        more = len(messages) - _MOST_SHOWN_FAILURES
        raise carried("\n".join(messages[:_MOST_SHOWN_FAILURES] + [f"and {more} more"] * (more > 0)))
    return [0]
