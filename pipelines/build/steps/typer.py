"""From mined nouns and the labels of labelled files to the types of a build."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.build.job import KeyedUnit
from pipelines.build.steps.vocabulary import nouns_of_label
from schemas.keys import Keys, text_keys
from schemas.ontology import OTHER, Ontology


class Typed(NamedTuple):
    """For each row of a table."""

    types: pa.Array
    type_key: Keys  # of the first noun that counted; the cap on a type goes by it
    has_types: Any
    is_negative: Any  # labelled /other only because the ontology has no place for its noun


class Typer:
    def __init__(self, ontology: Ontology | None, vocabulary: list[str], given: Iterable[str] | None) -> None:
        self._ontology, self._is_open = ontology, given is None
        # An ontology's labels are the vocabulary, and a given list then says which nouns may lead to them.
        nouns = given if ontology else vocabulary
        self._nouns = None if nouns is None else frozenset(nouns)

    def mined(self, mentions: pa.Table) -> Typed:
        def convert(names: list[str], rows: int) -> tuple[Iterable[str], str, bool]:
            nouns = self._known(names)
            types = self._types(nouns)
            is_negative = bool(nouns) and not types
            return (OTHER,) if is_negative else types, "".join(nouns[:1]), is_negative

        names = self._ontology.names if self._ontology else None
        return _by_distinct_list(_respelt(mentions, names) if names else mentions["candidates"], convert)

    def of_user(self, label: str) -> Sequence[str]:
        """The types for a label from a gazetteer or a function. A mined vocabulary takes any in."""
        if self._ontology is None:
            return [label] if self._is_open else self._known([label])
        own = self._ontology.canonical(label) or self._ontology.canonical(f"/{label}")
        return (*self._ontology.ancestors(own), own) if own else self._ontology.labels_for(label)

    def labelled(self, unit: KeyedUnit, labels: pa.ChunkedArray, unknown: Counter[str]) -> Typed:
        """Counts in `unknown` each label that the file's ontology, or the vocabulary, does not have."""

        def convert(names: list[str], rows: int) -> tuple[Iterable[str], str, bool]:
            types: list[str] = []
            for name in names:
                found = self._label_types(unit, name)
                if found is None:
                    unknown[name] += rows
                types += found or ()
            return dict.fromkeys(types), " ".join(sorted(set(types))), False

        typed = _by_distinct_list(labels, convert)
        if unit.source != "crowd":
            return typed
        # `"types": []` says that the mention has none of the types, which is worth learning.
        return typed._replace(has_types=typed.has_types | (pc.list_value_length(labels).to_numpy() == 0))

    def scores(self, unit: KeyedUnit, labels: pa.ChunkedArray, scores: pa.ChunkedArray) -> pa.Array:
        """A teacher's scores in step with the types of `labelled`. Of labels that merge, the best counts."""
        if scores.null_count == len(scores):
            return scores.combine_chunks()
        types_of = cache(lambda label: self._label_types(unit, label) or ())

        def convert(names: list[str], values: list[float] | None) -> list[float] | None:
            if values is None:
                return None
            best: dict[str, float] = {}
            for name, value in zip(names, values, strict=True):
                for found in types_of(name):
                    best[found] = max(value, best.get(found, 0))
            return list(best.values())

        return pa.array(map(convert, labels.to_pylist(), scores.to_pylist(), strict=False), scores.type)

    def passes_through(self, unit: KeyedUnit) -> bool:
        """Whether the file's labels are of the build's own ontology, so that its rows stay as they are."""
        if self._ontology is None or unit.corpus == "written":
            return unit.corpus == "crowd"
        return unit.corpus == self._ontology.name or self._ontology.name not in ("figer", "ontonotes")

    def _label_types(self, unit: KeyedUnit, label: str) -> Iterable[str] | None:
        is_own = self._ontology and (unit.corpus == "crowd" or self.passes_through(unit))
        if self._ontology and is_own and (own := self._ontology.canonical(label)):
            return (own,)
        nouns = nouns_of_label(unit, label)
        if nouns is None:
            return None
        types = self._types(self._known(nouns))
        return types if types or self._ontology or unit.corpus != "crowd" else None

    def _known(self, nouns: Iterable[str]) -> list[str]:
        return [noun for noun in nouns if self._nouns is None or noun.lower() in self._nouns]

    def _types(self, nouns: list[str]) -> list[str]:
        if self._ontology is None:
            return nouns
        # A compound says more than its head: a "sea lion" is not what "lion" maps to.
        compounds = [noun for noun in nouns if "_" in noun and self._ontology.labels_for(noun)]
        covered = {compound.rpartition("_")[2] for compound in compounds}
        return list(
            dict.fromkeys(t for noun in nouns if noun not in covered for t in self._ontology.labels_for(noun))
        )


def as_typed(types: pa.ChunkedArray) -> Typed:
    """For rows whose types are settled."""
    return _by_distinct_list(types, lambda names, rows: (names, names[0], False))


def _respelt(mentions: pa.Table, names: dict[str, str]) -> pa.ChunkedArray:
    """The candidates, with an ontology's capitals where the mention has them too: "a TV show"."""
    candidates = mentions["candidates"].combine_chunks()
    nouns = candidates.flatten().to_pylist()
    places = np.flatnonzero(pc.is_in(candidates.flatten(), pa.array(list(names))))
    rows = mentions.select(["text", "start", "end"]).take(pc.list_parent_indices(candidates).take(places))
    for place, row in zip(places, rows.to_pylist(), strict=True):
        # The first letter of a sentence is a capital anyway.
        start = max(row["start"], 1) if names[nouns[place]][1:].islower() else row["start"]
        if names[nouns[place]] in row["text"][start : row["end"]].replace(" ", "_").replace("-", "_"):
            nouns[place] = names[nouns[place]]
    offsets = pc.subtract(candidates.offsets, candidates.offsets[0])
    return pa.chunked_array([pa.ListArray.from_arrays(offsets, pa.array(nouns, pa.string()))])


def _by_distinct_list(
    lists: pa.ChunkedArray, convert: Callable[[list[str], int], tuple[Iterable[str], str, bool]]
) -> Typed:
    """Python sees each distinct list once, with the number of rows that hold it."""
    encoded = pc.binary_join(lists, "\n").combine_chunks().dictionary_encode()
    indices = encoded.indices.to_numpy()
    counts = np.bincount(indices).tolist()
    converted = [
        convert(joined.split(), rows)
        for joined, rows in zip(encoded.dictionary.to_pylist(), counts, strict=True)
    ]
    types = pa.array([list(entry[0]) for entry in converted], pa.list_(pa.string()))
    return Typed(
        types.take(indices),
        text_keys(entry[1] for entry in converted)[indices],
        (types.value_lengths().to_numpy() > 0)[indices],
        np.array([entry[2] for entry in converted], bool)[indices],
    )
