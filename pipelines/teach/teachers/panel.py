"""One or several trained models as a teacher."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from pipelines.runners.staging import local_copy
from pipelines.teach.job import TeachJob
from schemas.example import Example
from typing_model.prediction.predictor import Predictor

_SELDOM = 5  # labelled training rows of a type, below which a teacher's score for it means little


class Panel:
    """Scores the build's types by the mean of its models' log-odds."""

    def __init__(self, models: Sequence[Predictor], types: dict[str, str]) -> None:
        is_described = any(types.values())
        self._models = [
            model.with_types(types) if is_described or model.columns.keys() != types.keys() else model
            for model in models
        ]
        self._columns = [[model.columns[name] for name in types] for model in self._models]
        self.threshold = float(_pooled([model.threshold for model in self._models]))
        self.always_answers = all(model.always_answers for model in self._models)
        # A rule does not overrule a model that was asked what is true.
        self.weak_types = {
            name
            for name in (types if self.always_answers else ())
            if all(model.header.seen.get(name, 0) < _SELDOM for model in models)
        }

    @classmethod
    def load(cls, job: TeachJob, device: str) -> Panel:
        paths = [local_copy(job.staged(digest)) if job.is_staged else path for digest, path in job.teachers]
        return cls([Predictor.load(path, device) for path in paths], job.types())

    def score(self, examples: Sequence[Example], counts: Counter[str]) -> np.ndarray:
        pairs = zip(self._models, self._columns, strict=True)
        return _pooled([model.score(examples)[:, columns] for model, columns in pairs])


def _pooled(views: list[Any]) -> Any:
    if len(views) == 1:
        return views[0]
    scores = np.clip(views, 1e-12, 1 - 1e-7)
    return 1 / (1 + np.exp(np.mean(np.log1p(-scores) - np.log(scores), axis=0)))
