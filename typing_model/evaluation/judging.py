"""Scoring a model on labelled mentions, and scoring a file of predictions."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from schemas import files
from schemas.errors import UfetError
from schemas.example import Example
from schemas.tokens import sentence_key
from schemas.vocabulary import normalise_type
from typing_model.evaluation import metrics
from typing_model.evaluation.metrics import Outcome
from typing_model.mentions import KINDS, kind_of
from typing_model.prediction.label_sets import built_in_ontology

if TYPE_CHECKING:
    from typing_model.prediction.predictor import Predictor

_BEST_KEPT = 256  # scores kept for each mention, besides those that pass the threshold
_RARE_LIMIT = 10
FREQUENCIES = ("never", "rarely", "often")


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


def _best_scores(predictor: Predictor, judged: Sequence[Judged]) -> tuple[np.ndarray, np.ndarray]:
    """Each mention's best scores, and which of them are of gold types."""
    golds = ([predictor.columns.get(name, -1) for name in row.example.types] for row in judged)
    is_gold = [np.isin(row.columns[:_BEST_KEPT], gold) for row, gold in zip(judged, golds, strict=True)]
    return np.stack([row.scores[:_BEST_KEPT] for row in judged]), np.stack(is_gold)


def tune_threshold(predictor: Predictor, judged: Sequence[Judged]) -> float:
    fallbacks = [predictor.fallback(_dense(predictor, row)) for row in judged]
    hits = [
        column is not None and predictor.types[column] in row.example.types
        for row, column in zip(judged, fallbacks, strict=True)
    ]
    gold_counts = np.array([len(set(row.example.types)) for row in judged])
    scores, is_gold = _best_scores(predictor, judged)
    return metrics.best_threshold(scores, is_gold, gold_counts, None if None in fallbacks else np.array(hits))


def outcomes_of(predictor: Predictor, judged: Sequence[Judged]) -> list[Outcome]:
    decisions = (frozenset(predictor.decide(_dense(predictor, row))) for row in judged)
    return [
        Outcome(frozenset(row.example.types), predicted, row.reciprocal_ranks)
        for row, predicted in zip(judged, decisions, strict=True)
    ]


def report(predictor: Predictor, judged: Sequence[Judged]) -> dict[str, Any]:
    """The paper's metrics, then the same by kind of mention and by a type's count in training."""
    outcomes = outcomes_of(predictor, judged)
    kinds = [kind_of(row.example.mention) for row in judged]

    def frequency(name: str) -> str:
        count = predictor.header.seen.get(name, 0)
        return FREQUENCIES[(count > 0) + (count > _RARE_LIMIT)]

    return {
        **metrics.summarise(outcomes),
        "threshold": predictor.threshold,
        "calibration_error": metrics.calibration_error(*_best_scores(predictor, judged)),
        "by_kind": {
            kind: metrics.macro_scores([o for o, own in zip(outcomes, kinds, strict=True) if own == kind])
            for kind in KINDS
        },
        "by_frequency": metrics.scores_by_type(outcomes, frequency, FREQUENCIES),
    }


def read_gold(pattern: str) -> list[Example]:
    from schemas.labelled import read_labelled

    examples = [example for path in files.expand(pattern) for example in read_labelled(path)]
    if not any(example.types for example in examples):
        raise UfetError(f"{pattern}: holds no labelled mentions")
    return examples


def read_tuning(pattern: str, gold: Sequence[Example]) -> list[Example]:
    """Mentions to choose a threshold on: all if they are the gold ones, else those of other sentences."""
    examples = read_gold(pattern)
    if examples == list(gold):
        return examples
    judged_on = {sentence_key(example.text) for example in gold}
    apart = [example for example in examples if sentence_key(example.text) not in judged_on]
    if not apart:
        raise UfetError(f"{pattern}: all of its sentences are in the gold file; tune on others")
    if len(apart) < len(examples):
        shared = len(examples) - len(apart)
        print(f"{pattern}: left out {shared:,} mentions whose sentence is in the gold file", file=sys.stderr)
    return apart


def labels_to_score(predictor: Predictor, gold: Sequence[Example], pattern: str) -> list[str] | None:
    """The labels of the gold file's ontology, if the model was trained for another label set."""
    labels = sorted({name for example in gold for name in example.types})
    ontology = built_in_ontology(labels)
    own = predictor.header.ontology
    if own == "ufet" and ontology:
        has_other = ontology.other in labels or ontology.name == "ontonotes"
        return [label for label in ontology.labels if has_other or label != ontology.other]
    if not predictor.columns.keys() & labels:
        raise UfetError(
            f"{pattern}: none of its types (such as {labels[0]}) is the model's; list them with --types"
        )
    return None


def respell(examples: Sequence[Example], labels: list[str]) -> list[Example]:
    """Gold paths in the spelling of `labels`: FIGER's are published in two."""
    ontology = built_in_ontology(labels)
    if ontology is None:
        return list(examples)
    spellings = {ontology.canonical(label) or label: label for label in labels}
    return [
        replace(example, types=tuple(spellings.get(ontology.canonical(n) or n, n) for n in example.types))
        for example in examples
    ]


def choi_predictions(predictor: Predictor, judged: Sequence[Judged]) -> dict[str, Any]:
    """Example id to gold and predicted types. An id that is missing or taken gets the row's number."""
    written: dict[str, Any] = {}
    for number, row in enumerate(judged, 1):
        key = row.example.id
        if not key or key in written:
            key = f"{key}#{number}"
        written[key] = {
            "gold": list(row.example.types),
            "pred": list(predictor.decide(_dense(predictor, row))),
        }
    return written


def read_predictions(path: str) -> Iterator[Outcome]:
    """A file in Choi's format."""
    stored = files.read_json(path)
    if not isinstance(stored, dict) or not stored:
        raise UfetError(f'{path}: expected one JSON object of ids, each with "gold" and "pred" lists')
    for key, entry in stored.items():
        lists = [entry.get(name) if isinstance(entry, dict) else None for name in ("gold", "pred")]
        if not all(isinstance(names, list) and all(isinstance(n, str) for n in names) for names in lists):
            raise UfetError(f'{path}, example {key}: needs "gold" and "pred", each a list of types')
        gold, predicted = (frozenset(map(normalise_type, entry[name])) for name in ("gold", "pred"))
        yield Outcome(gold, predicted)
