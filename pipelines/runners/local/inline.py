"""One worker: Beam schedules on a thread of its own, and hands each task to the thread that called.

So Ctrl-C stops the task itself. On one of Beam's threads it would go on writing, and abort Python's exit.
"""

import queue
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from functools import partial
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from pipelines.runners import graph
from pipelines.runners.step import Step

# Beam pickles whatever it runs, so a name has to stand for the caller.
_callers: dict[str, _Caller] = {}


class _Caller:
    def __init__(self) -> None:
        self.errands: queue.SimpleQueue[tuple[Callable[[], list], Future[list]] | None] = queue.SimpleQueue()
        self.has_left: Future[list] = Future()


def run(job: Any, steps: Sequence[Step], arguments: Sequence[str]) -> None:
    name = uuid.uuid4().hex
    pipeline = beam.Pipeline(FnApiRunner(), PipelineOptions(list(arguments)))
    graph.add_steps(pipeline, job, steps, is_remote=False, call=partial(_hand_over, name))
    caller = _callers[name] = _Caller()
    with ThreadPoolExecutor(1) as scheduler:
        try:
            finished = scheduler.submit(pipeline.run)
            finished.add_done_callback(lambda _: caller.errands.put(None))
            for errand, answer in iter(caller.errands.get, None):
                answer.set_result(errand())
            finished.result()
        finally:
            # From here on every errand gives no element, so the pipeline runs dry at once, and in silence.
            del _callers[name]
            caller.has_left.set_result([])


def _hand_over(name: str, function: Callable[..., list], *arguments: Any) -> list:
    if not (caller := _callers.get(name)):
        return []
    answer: Future[list] = Future()
    caller.errands.put((partial(function, *arguments), answer))
    return next(as_completed([answer, caller.has_left])).result()
