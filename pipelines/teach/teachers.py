"""One or several trained models as a teacher."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from pipelines.runners.staging import local_copy
from pipelines.teach.job import TeachJob
from schemas.example import Example

if TYPE_CHECKING:
    from typing_model.prediction.predictor import Predictor

_SELDOM = 5  # labelled training rows of a type, below which a teacher's score for it means little
_loading = threading.Lock()


class Panel:
    """Scores the build's types by the mean of its models' log-odds."""

    def __init__(self, models: Sequence[Predictor], types: dict[str, str]) -> None:
        are_at_home = [model.columns.keys() == types.keys() and not any(types.values()) for model in models]
        self._models = [
            model if is_at_home else model.with_types(types)
            for model, is_at_home in zip(models, are_at_home, strict=True)
        ]
        self._columns = [[model.columns[name] for name in types] for model in self._models]
        self.threshold = float(_pooled([model.threshold for model in self._models]))
        # Asked about other types, a model says what is true, and no rule knows that better.
        self.weak_types = {
            name
            for name in (types if all(are_at_home) else ())
            if all(model.header.seen.get(name, 0) < _SELDOM for model in models)
        }

    def score(self, examples: Sequence[Example]) -> np.ndarray:
        pairs = zip(self._models, self._columns, strict=True)
        return _pooled([model.score(examples)[:, columns] for model, columns in pairs])


def _pooled(views: list[Any]) -> Any:
    if len(views) == 1:
        return views[0]
    scores = np.clip(views, 1e-12, 1 - 1e-7)
    return 1 / (1 + np.exp(np.mean(np.log1p(-scores) - np.log(scores), axis=0)))


def load_teacher(job: TeachJob) -> Panel:
    with _loading:
        return _load(job)


@lru_cache(maxsize=1)
def _load(job: TeachJob) -> Panel:
    from typing_model.prediction.predictor import Predictor

    paths = map(local_copy, job.teachers) if job.is_staged else job.teachers
    return Panel([Predictor.load(path, job.device) for path in paths], job.types())
