"""A row's labels, from the teacher's scores, the rule's label and the user's own knowledge."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from pipelines.teach.knowledge import Given
from schemas.vocabulary import SHORT_LIST

LEAST_SCORE, MOST_TYPES = 0.005, 100
RULE_SCORE = 0.6  # people list a mention's own head word a little over half the time
# A teacher gives a type that it never saw a low score even where it fits, but still ranks it near the top.
_PLAUSIBLE_SHARE, _LEAST_PLAUSIBLE = 0.03, 5


class Labels(NamedTuple):
    types: list[str]  # best first
    scores: list[float]
    given_by: list[list[str]] | None  # for each type, what gave it if the teacher did not


class Labeller:
    def __init__(
        self, types: list[str], weak_types: set[str], threshold: float, counts: Counter[str]
    ) -> None:
        self._types, self._weak_types, self._threshold, self._counts = types, weak_types, threshold, counts
        self._columns = {name: column for column, name in enumerate(types)}

    def label(self, view: np.ndarray, rule_types: list[str], rule: str, own: Given) -> Labels:
        scores, givers = view.copy(), {}
        for column in (self._columns[name] for name in rule_types if name in self._weak_types):
            if (view > view[column]).sum() < max(_PLAUSIBLE_SHARE * len(view), _LEAST_PLAUSIBLE):
                scores[column] = max(view[column], RULE_SCORE, (1 + 9 * self._threshold) / 10)
                givers[column] = [rule]
                self._counts["rare rule labels lifted"] += 1
            else:
                self._counts["rare rule labels contradicted"] += 1
        if known := {self._columns[name]: names for name, names in own.items()}:
            agrees = view[list(known)].max() >= self._threshold
            self._counts["agree with your labels" if agrees else "overruled by your labels"] += 1
            if not agrees and len(view) <= SHORT_LIST:
                scores[:] = 0  # it has misread the mention, and what it chose instead would compete
            scores[list(known)] = 1
            givers |= known
        listed = np.flatnonzero((scores >= min(LEAST_SCORE, scores.max())) & (scores > 0))
        best = listed[np.argsort(-scores[listed], kind="stable")[:MOST_TYPES]].tolist()
        givers = {column: names for column, names in givers.items() if view[column] < self._threshold}
        return Labels(
            [self._types[column] for column in best],
            scores[best].tolist(),
            [givers.get(column, []) for column in best] if givers else None,
        )
