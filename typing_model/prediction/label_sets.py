"""Label lists other than a model's own: plain words or an ontology's paths."""

from itertools import zip_longest

import numpy as np

from schemas.ontology import OTHER, Ontology, ontology_of
from schemas.vocabulary import SHORT_LIST, normalise_type


def parents(label: str) -> list[str]:
    """The paths above a path; none for a plain word."""
    if not label.startswith("/"):
        return []
    return [label[:place] for place, character in enumerate(label) if character == "/" and place]


def built_in_ontology(labels: list[str]) -> Ontology | None:
    return ontology_of(labels) if any(label.startswith("/") for label in labels) else None


def nouns_meaning(label: str, ontology: Ontology | None) -> list[str]:
    """The nouns for a label: the ontology table's if it has any, else the last part of its path."""
    known = ontology.canonical(label) if ontology else None
    if ontology and known and (same := [n for n in ontology.nouns(known) if known in ontology.labels_for(n)]):
        return same
    return [normalise_type(label.rstrip("/").rpartition("/")[2] if label.startswith("/") else label)]


class LabelSet:
    """A label scores as the best of its nouns and of the labels below it."""

    def __init__(self, labels: list[str], free_nouns: list[str]) -> None:
        """`free_nouns` cost nothing to score; those that an ontology puts under a label count for it."""
        ontology = built_in_ontology(labels)
        own = {label: [] if label == OTHER else nouns_meaning(label, ontology) for label in labels}
        if ontology:
            by_spelling = {ontology.canonical(label): label for label in labels if label != OTHER}
            for noun in free_nouns:
                for implied in by_spelling.keys() & ontology.labels_for(noun):
                    own[by_spelling[implied]].append(noun)
        for label in labels:
            for parent in own.keys() & parents(label):
                own[parent] += own[label]
        self.nouns = sorted({noun for nouns in own.values() for noun in nouns})
        index = {noun: place for place, noun in enumerate(self.nouns)}
        # Column -1 will be zeros, so that no label is left without a column.
        columns = [[-1, *{index[noun] for noun in nouns}] for nouns in own.values()]
        self._lists = columns
        self._columns = np.concatenate(columns)
        self._starts = np.cumsum([0, *map(len, columns[:-1])])

    @property
    def columns(self) -> np.ndarray:
        """For each label the columns of its nouns, filled up with -1."""
        return np.array(list(zip_longest(*self._lists, fillvalue=-1))).T

    def entries(self, descriptions: dict[str, str]) -> list[str]:
        """The nouns, each with the description of the label that it names. A long list goes without."""
        described = {nouns_meaning(label, None)[0]: text for label, text in descriptions.items() if text}
        if len(self.nouns) > SHORT_LIST:
            return self.nouns
        return [f"{noun}: {described[noun]}" if noun in described else noun for noun in self.nouns]

    def label_scores(self, noun_scores: np.ndarray) -> np.ndarray:
        with_zeros = np.pad(noun_scores, ((0, 0), (0, 1)))
        return np.maximum.reduceat(with_zeros[:, self._columns], self._starts, axis=1)
