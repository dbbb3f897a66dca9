"""The metrics of Choi et al. (2018), as their code computes them, and for mentions that have no type."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from schemas.vocabulary import BINS, bin_of

_THRESHOLDS_TRIED = 400
_CALIBRATION_FLOOR = 0.05
FIRST_TYPE = "first_type_accuracy"


@dataclass(frozen=True)
class Outcome:
    """One mention's gold and predicted types and, when scores are known, each gold type's 1/rank."""

    gold: frozenset[str]
    predicted: frozenset[str]
    reciprocal_ranks: dict[str, float] | None = None
    is_first_right: bool = False
    has_no_type: bool = False  # as opposed to none left by `only`

    @classmethod
    def of(
        cls, gold: Sequence[str], predicted: Sequence[str], ranks: dict[str, float] | None = None
    ) -> Outcome:
        return cls(frozenset(gold), frozenset(predicted), ranks, [*gold[:1]] == [*predicted[:1]], not gold)

    def only(self, keep: Callable[[str], bool]) -> Outcome:
        gold, predicted = frozenset(filter(keep, self.gold)), frozenset(filter(keep, self.predicted))
        return Outcome(gold, predicted, self.reciprocal_ranks)


def _ratio(part: Any, whole: Any) -> Any:
    return part / np.maximum(whole, 1e-12)


def harmonic_mean(precision: Any, recall: Any) -> Any:
    return _ratio(2 * precision * recall, precision + recall)


class Tally(NamedTuple):
    """Counts for each mention, from which every headline figure follows."""

    hits: np.ndarray
    predicted: np.ndarray
    gold: np.ndarray
    has_no_type: np.ndarray
    is_first_right: np.ndarray

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Tally:
        rows = [
            (len(o.gold & o.predicted), len(o.predicted), len(o.gold), o.has_no_type, o.is_first_right)
            for o in outcomes
        ]
        return cls(*np.array(rows, int).reshape(-1, len(cls._fields)).T)

    def figures(self, weights: np.ndarray | None = None) -> dict[str, Any]:
        """`weights` says how often each mention counts; with a row for each resample, so has each figure."""

        def total(values: np.ndarray) -> Any:
            return values.sum() if weights is None else weights @ values.astype(float)

        # For a mention that has no type, saying so is one right answer, and anything else a wrong one.
        rightly_none = (self.has_no_type > 0) & (self.predicted == 0)
        precisions = _ratio(self.hits, self.predicted) + rightly_none
        precision = _ratio(total(precisions), total((self.predicted > 0) | rightly_none))
        recalls = _ratio(self.hits, self.gold) + rightly_none
        recall = _ratio(total(recalls), total(self.gold + self.has_no_type > 0))
        mentions = total(np.ones_like(self.hits))
        return {
            "precision": precision,
            "recall": recall,
            "f1": harmonic_mean(precision, recall),
            "accuracy": _ratio(total(2 * self.hits == self.gold + self.predicted), mentions),
            "micro_f1": _ratio(2 * total(self.hits), total(self.gold + self.predicted)),
            FIRST_TYPE: _ratio(total(self.is_first_right), mentions),
        }


def label_bin(label: str) -> str:
    """A type's bin; for an ontology's path, the bin of its depth."""
    return BINS[min(label.count("/"), len(BINS)) - 1] if label.startswith("/") else bin_of(label)


def macro_scores(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """Precision over the mentions with a prediction, recall and MRR over those with gold types."""
    figures = Tally.of(outcomes).figures()
    scores = {name: float(figures[name]) for name in ("precision", "recall", "f1")}
    ranked = [(o.gold, o.reciprocal_ranks) for o in outcomes if o.reciprocal_ranks is not None]
    if ranked:
        means = [fmean(ranks.get(name, 0) for name in gold) for gold, ranks in ranked if gold]
        scores["mrr"] = fmean(means or [0])
    return scores


def scores_by_type(
    outcomes: Sequence[Outcome], class_of: Callable[[str], str], classes: Sequence[str]
) -> dict[str, dict[str, float]]:
    """The one overall decision and the gold types, filtered to each class of types in turn."""

    def within(name: str) -> list[Outcome]:
        return [outcome.only(lambda label: class_of(label) == name) for outcome in outcomes]

    return {name: macro_scores(within(name)) for name in classes}


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    figures = Tally.of(outcomes).figures()
    summary = {"examples": len(outcomes), **macro_scores(outcomes)}
    summary |= {name: float(figures[name]) for name in ("accuracy", "micro_f1")}
    if typeless := [not outcome.predicted for outcome in outcomes if outcome.has_no_type]:
        summary[FIRST_TYPE] = float(figures[FIRST_TYPE])
        summary |= {"typeless_examples": len(typeless), "typeless_accuracy": fmean(typeless)}
    return {**summary, **scores_by_type(outcomes, label_bin, BINS)}


class CalibrationBin(NamedTuple):
    mean_score: float
    share_right: float
    scores: int


@dataclass(frozen=True)
class Ranking:
    """Each mention's highest scores: enough to try any threshold."""

    scores: np.ndarray
    is_gold: np.ndarray
    gold_counts: np.ndarray
    has_fallback: np.ndarray  # whether the mention gets an answer when no score passes
    is_fallback_gold: np.ndarray

    def figures_at(self, threshold: float) -> dict[str, Any]:
        passed = self.scores > threshold
        counts, hits = passed.sum(1), (passed & self.is_gold).sum(1)
        hits = np.where(counts > 0, hits, self.is_fallback_gold)
        counts = np.maximum(counts, self.has_fallback)
        return Tally(hits, counts, self.gold_counts, self.gold_counts == 0, np.zeros_like(hits)).figures()

    def thresholds(self, most: int = _THRESHOLDS_TRIED) -> np.ndarray:
        # No threshold worth trying lets through more than a few times the gold types.
        highest = np.sort(self.scores, axis=None)[-4 * int(self.gold_counts.sum()) - 1 :]
        levels = np.unique(highest).astype(np.float64)
        between = (levels + np.append(0, levels[:-1])) / 2
        return between[:: -(-len(between) // most)]

    def best_threshold(self) -> float:
        return float(max(self.thresholds(), key=lambda threshold: self.figures_at(threshold)["f1"]))

    def calibration(self) -> list[CalibrationBin]:
        """Those of ten bins that have scores. Near-zero scores are left out: their mass would hide a gap."""
        counted = self.scores >= _CALIBRATION_FLOOR
        scores, is_gold = self.scores[counted], self.is_gold[counted]
        bins = np.minimum(scores * 10, 9).astype(int)
        members = (bins == number for number in np.unique(bins))
        return [
            CalibrationBin(float(scores[m].mean()), float(is_gold[m].mean()), int(m.sum())) for m in members
        ]

    def calibration_error(self) -> float:
        bins = self.calibration()
        gaps = sum(abs(each.mean_score - each.share_right) * each.scores for each in bins)
        return gaps / max(1, sum(each.scores for each in bins))
