"""The labelled mentions that a model is judged on, and the labels that it is asked for."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from schemas import files
from schemas.errors import UfetError
from schemas.example import Example
from schemas.labelled import layouts, read_labelled
from schemas.tokens import sentence_key
from schemas.vocabulary import normalise_type
from typing_model.prediction.label_sets import built_in_ontology

if TYPE_CHECKING:
    from typing_model.prediction.predictor import Predictor

type Gold = str | os.PathLike[str] | Iterable[Mapping[str, Any] | Example]


def path_of(source: object) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def name_of(gold: Gold) -> str:
    return path_of(gold) or "the labelled records"


def read_gold(gold: Gold) -> list[Example]:
    if isinstance(gold, str | os.PathLike):
        examples = [example for path in files.expand(os.fspath(gold)) for example in read_labelled(path)]
    else:
        examples = [example for number, record in enumerate(gold, 1) for example in _given(number, record)]
    if not any(example.types for example in examples):
        raise UfetError(f"{name_of(gold)}: no mention has `types`")
    return examples


def _given(number: int, record: Mapping[str, Any] | Example) -> list[Example]:
    examples = [record] if isinstance(record, Example) else []
    if not examples:
        try:
            sentence = layouts.json_sentence(record)
            if sentence.faults:
                raise ValueError(sentence.faults[0])
        except ValueError as error:
            raise UfetError(f"labelled record {number}: {error}") from error
        examples = sentence.examples
    return [replace(e, types=tuple(dict.fromkeys(map(normalise_type, e.types)))) for e in examples]


def read_tuning(tuning: Gold, gold: Sequence[Example]) -> list[Example]:
    """Mentions to choose a threshold on: all if they are the gold ones, else those of other sentences."""
    examples, name = read_gold(tuning), name_of(tuning)
    if examples == list(gold):
        return examples
    judged_on = {sentence_key(example.text) for example in gold}
    apart = [example for example in examples if sentence_key(example.text) not in judged_on]
    if not apart:
        raise UfetError(f"{name}: all of its sentences are in the gold file; tune on others")
    if len(apart) < len(examples):
        shared = len(examples) - len(apart)
        print(f"{name}: left out {shared:,} mentions whose sentence is in the gold file", file=sys.stderr)
    return apart


def labels_to_score(predictor: Predictor, gold: Sequence[Example], source: str) -> list[str] | None:
    """The labels of the gold file's ontology, if the model was trained for another label set."""
    labels = sorted({name for example in gold for name in example.types})
    ontology = built_in_ontology(labels)
    own = predictor.header.ontology
    if own == "ufet" and ontology:
        has_other = ontology.other in labels or ontology.name == "ontonotes"
        return [label for label in ontology.labels if has_other or label != ontology.other]
    if not predictor.columns.keys() & labels:
        raise UfetError(
            f"{source}: none of its types (such as {labels[0]}) is the model's; list them with --types"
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


def within(examples: Sequence[Example], labels: list[str], source: str) -> list[Example]:
    """Gold types that are on the user's list. A mention that is left with none has none of the types."""
    listed, examples = set(labels), respell(examples, labels)
    unlisted = Counter(name for example in examples for name in example.types if name not in listed)
    kept = [replace(e, types=tuple(name for name in e.types if name in listed)) for e in examples]
    if unlisted:
        commonest = ", ".join(name for name, _ in unlisted.most_common(3))
        if not any(example.types for example in kept):
            raise UfetError(f"{source}: none of its types (such as {commonest}) is in the list of types")
        note = f"left out {unlisted.total():,} labels that the list of types lacks, such as {commonest}"
        print(f"{source}: {note}", file=sys.stderr)
    return kept
