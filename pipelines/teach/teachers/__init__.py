"""What can teach: trained models, or a language model behind an endpoint."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

import numpy as np

from pipelines.runners import gpus
from pipelines.teach.job import TeachJob
from schemas.example import Example


class Teacher(Protocol):
    threshold: float
    always_answers: bool  # else it says what is true, and that may be none of the types
    weak_types: set[str]  # those for which a rule's label says more than the teacher's score

    def score(self, examples: Sequence[Example], counts: Counter[str]) -> np.ndarray:
        """For each example, the probability of each of the build's types; NaN if it gave no answer."""


_loading = threading.Lock()
_loaded: dict[str, tuple[TeachJob, Teacher]] = {}  # by device


@contextmanager
def borrow_teacher(job: TeachJob) -> Iterator[Teacher]:
    """A process loads its models once for the CPU, or once for each GPU."""
    if job.endpoint:
        from pipelines.teach.teachers.endpoint import LanguageModel

        with LanguageModel(job.endpoint, job.types(), f"{job.folder}/.ufet/answers") as teacher:
            yield teacher
        return
    from pipelines.teach.teachers.panel import Panel

    with gpus.borrow(job.device) as device:
        with _loading:
            if device not in _loaded or _loaded[device][0] != job:
                _loaded[device] = job, Panel.load(job, device)
            _, panel = _loaded[device]
        yield panel


def release_teachers() -> None:
    _loaded.clear()
