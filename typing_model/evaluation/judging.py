"""From a model's scores for labelled mentions to its decisions, its outcomes and its best threshold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from schemas.example import Example
from typing_model.evaluation import metrics
from typing_model.evaluation.metrics import Outcome

if TYPE_CHECKING:
    from typing_model.prediction.predictor import Predictor

_BEST_KEPT = 256  # scores kept for each mention, besides those that pass the threshold


@dataclass(frozen=True)
class Judged:
    """What is kept of one mention's scores."""

    example: Example
    columns: np.ndarray  # of the best scores
    scores: np.ndarray
    reciprocal_ranks: dict[str, float]


def judge(predictor: Predictor, scored: Iterable[tuple[Example, np.ndarray]]) -> list[Judged]:
    judged = []
    for example, scores in scored:
        count = min(len(scores), max(_BEST_KEPT, int(np.count_nonzero(scores > predictor.threshold))))
        best = np.argpartition(-scores, count - 1)[:count]
        best = best[np.argsort(-scores[best], kind="stable")]
        gold = {name: scores[predictor.columns[name]] for name in example.types if name in predictor.columns}
        ranks = {name: 1 / max(1, int(np.count_nonzero(scores >= score))) for name, score in gold.items()}
        judged.append(Judged(example, best, scores[best], ranks))
    return judged


def _dense(predictor: Predictor, row: Judged) -> np.ndarray:
    scores = np.zeros(len(predictor.types), np.float32)
    scores[row.columns] = row.scores
    return scores


def ranking_of(predictor: Predictor, judged: Sequence[Judged]) -> metrics.Ranking:
    golds = ([predictor.columns.get(name, -1) for name in row.example.types] for row in judged)
    is_gold = [np.isin(row.columns[:_BEST_KEPT], gold) for row, gold in zip(judged, golds, strict=True)]
    fallbacks = [predictor.fallback(_dense(predictor, row)) for row in judged]
    hits = [
        column is not None and predictor.types[column] in row.example.types
        for row, column in zip(judged, fallbacks, strict=True)
    ]
    return metrics.Ranking(
        np.stack([row.scores[:_BEST_KEPT] for row in judged]),
        np.stack(is_gold),
        np.array([len(set(row.example.types)) for row in judged]),
        np.array([column is not None for column in fallbacks]),
        np.array(hits),
    )


def tune_threshold(predictor: Predictor, judged: Sequence[Judged]) -> float:
    return ranking_of(predictor, judged).best_threshold()


def decisions(predictor: Predictor, judged: Sequence[Judged]) -> list[dict[str, float]]:
    return [predictor.decide(_dense(predictor, row)) for row in judged]


def outcomes_of(predictor: Predictor, judged: Sequence[Judged]) -> list[Outcome]:
    return [
        Outcome.of(row.example.types, list(decision), row.reciprocal_ranks)
        for row, decision in zip(judged, decisions(predictor, judged), strict=True)
    ]
