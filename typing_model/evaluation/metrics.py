"""The metrics of Choi et al. (2018), as their code computes them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from schemas.vocabulary import BINS, bin_of

_THRESHOLDS_TRIED = 400
CALIBRATION_FLOOR = 0.05


@dataclass(frozen=True)
class Outcome:
    """One mention's gold and predicted types and, when scores are known, each gold type's 1/rank."""

    gold: frozenset[str]
    predicted: frozenset[str]
    reciprocal_ranks: dict[str, float] | None = None

    def only(self, keep: Callable[[str], bool]) -> Outcome:
        gold, predicted = frozenset(filter(keep, self.gold)), frozenset(filter(keep, self.predicted))
        return Outcome(gold, predicted, self.reciprocal_ranks)


def _harmonic_mean(precision: Any, recall: Any) -> Any:
    return 2 * precision * recall / np.maximum(precision + recall, 1e-12)


def _mean(values: list[float]) -> float:
    return fmean(values) if values else 0.0


def label_bin(label: str) -> str:
    """A type's bin; for an ontology's path, the bin of its depth."""
    return BINS[min(label.count("/"), len(BINS)) - 1] if label.startswith("/") else bin_of(label)


def macro_scores(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """Precision over the mentions with a prediction, recall and MRR over those with gold types."""
    precision = _mean([len(o.gold & o.predicted) / len(o.predicted) for o in outcomes if o.predicted])
    recall = _mean([len(o.gold & o.predicted) / len(o.gold) for o in outcomes if o.gold])
    scores = {"precision": precision, "recall": recall, "f1": float(_harmonic_mean(precision, recall))}
    ranked = [(o.gold, o.reciprocal_ranks) for o in outcomes if o.reciprocal_ranks is not None]
    if ranked:
        scores["mrr"] = _mean([fmean(ranks.get(name, 0) for name in gold) for gold, ranks in ranked if gold])
    return scores


def scores_by_type(
    outcomes: Sequence[Outcome], class_of: Callable[[str], str], classes: Sequence[str]
) -> dict[str, dict[str, float]]:
    """The one overall decision and the gold types, filtered to each class of types in turn."""

    def within(name: str) -> list[Outcome]:
        return [outcome.only(lambda label: class_of(label) == name) for outcome in outcomes]

    return {name: macro_scores(within(name)) for name in classes}


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    hits = sum(len(o.gold & o.predicted) for o in outcomes)
    labels = sum(len(o.gold) + len(o.predicted) for o in outcomes)
    return {
        "examples": len(outcomes),
        **macro_scores(outcomes),
        "accuracy": _mean([o.gold == o.predicted for o in outcomes]),
        "micro_f1": 2 * hits / max(1, labels),
        **scores_by_type(outcomes, label_bin, BINS),
    }


def best_threshold(
    scores: np.ndarray, is_gold: np.ndarray, gold_counts: np.ndarray, fallback_hits: np.ndarray | None
) -> float:
    """The threshold with the best macro F1, given each mention's highest scores.

    `fallback_hits` says whether the answer given when nothing passes is right; None if none is given.
    """
    # No threshold worth trying lets through more than a few times the gold types.
    levels = np.unique(np.sort(scores, axis=None)[-4 * int(gold_counts.sum()) - 1 :]).astype(np.float64)
    between = (levels + np.append(0, levels[:-1])) / 2
    thresholds = between[:: -(-len(between) // _THRESHOLDS_TRIED)]

    def f1(threshold: float) -> float:
        passed = scores > threshold
        counts, hits = passed.sum(1), (passed & is_gold).sum(1)
        if fallback_hits is not None:
            counts, hits = np.maximum(counts, 1), np.where(counts > 0, hits, fallback_hits)
        precision = (hits / np.maximum(counts, 1)).sum() / max(1, np.count_nonzero(counts))
        recall = (hits / np.maximum(gold_counts, 1)).sum() / max(1, np.count_nonzero(gold_counts))
        return _harmonic_mean(precision, recall)

    return float(max(thresholds, key=f1))


def calibration_error(scores: np.ndarray, is_gold: np.ndarray) -> float:
    """Expected calibration error in ten bins. Near-zero scores are left out: their mass would hide it."""
    counted = scores >= CALIBRATION_FLOOR
    bins = np.minimum(scores[counted] * 10, 9).astype(int)
    gaps = np.bincount(bins, scores[counted] - is_gold[counted])
    return float(np.abs(gaps).sum() / max(1, len(bins)))
