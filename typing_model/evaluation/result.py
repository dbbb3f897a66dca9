"""One model's answers for the gold mentions, and the report on them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from schemas.example import Example
from typing_model.evaluation import judging, metrics
from typing_model.evaluation.metrics import Outcome
from typing_model.mentions import KINDS, kind_of

if TYPE_CHECKING:
    from typing_model.prediction.predictor import Predictor

_RARE_LIMIT = 10
_FREQUENCIES = ("never", "rarely", "often")


@dataclass(frozen=True)
class Result:
    """It holds no model, so that several can be compared in the memory of one."""

    examples: list[Example]
    decisions: list[dict[str, float]]
    outcomes: list[Outcome]
    ranking: metrics.Ranking
    threshold: float
    seen: dict[str, int]  # each type's count in the labelled training rows

    @classmethod
    def of(cls, predictor: Predictor, judged: Sequence[judging.Judged]) -> Result:
        return cls(
            [row.example for row in judged],
            judging.decisions(predictor, judged),
            judging.outcomes_of(predictor, judged),
            judging.ranking_of(predictor, judged),
            predictor.threshold,
            predictor.header.seen,
        )

    def report(self) -> dict[str, Any]:
        """The paper's metrics, then the same by kind of mention and by a type's count in training."""
        by_kind: dict[str, list[Outcome]] = {kind: [] for kind in KINDS}
        for example, outcome in zip(self.examples, self.outcomes, strict=True):
            by_kind[kind_of(example.mention)].append(outcome)
        return {
            **metrics.summarise(self.outcomes),
            "threshold": self.threshold,
            "calibration_error": self.ranking.calibration_error(),
            "by_kind": {kind: metrics.macro_scores(outcomes) for kind, outcomes in by_kind.items()},
            "by_frequency": metrics.scores_by_type(self.outcomes, self._frequency, _FREQUENCIES),
        }

    def by_type(self) -> dict[str, dict[str, float]]:
        """Each type that is gold or predicted anywhere, the most often gold first."""
        gold = Counter(name for outcome in self.outcomes for name in outcome.gold)
        predicted = Counter(name for outcome in self.outcomes for name in outcome.predicted)
        hits = Counter(name for outcome in self.outcomes for name in outcome.gold & outcome.predicted)
        return {
            name: {
                "training": self.seen.get(name, 0),
                "gold": gold[name],
                "predicted": predicted[name],
                "precision": hits[name] / max(1, predicted[name]),
                "recall": hits[name] / max(1, gold[name]),
                "f1": 2 * hits[name] / (gold[name] + predicted[name]),
            }
            for name in sorted(gold | predicted, key=lambda name: (-gold[name], -predicted[name], name))
        }

    def worst(self, most: int) -> list[tuple[Example, dict[str, float]]]:
        """The mentions with the lowest F1 of their own; among equals, those most surely wrong."""
        errors = []
        for row, (outcome, decision) in enumerate(zip(self.outcomes, self.decisions, strict=True)):
            if outcome.gold != outcome.predicted:
                overlap = len(outcome.gold & outcome.predicted) / (len(outcome.gold) + len(decision))
                errors.append((overlap, -sum(decision[name] for name in decision.keys() - outcome.gold), row))
        return [(self.examples[row], self.decisions[row]) for *_, row in sorted(errors)[:most]]

    def _frequency(self, name: str) -> str:
        count = self.seen.get(name, 0)
        return _FREQUENCIES[(count > 0) + (count > _RARE_LIMIT)]
