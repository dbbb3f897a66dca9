"""Ontologies of path-like labels, and the tables that tie each label to nouns of the vocabulary."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from schemas import files
from schemas.errors import UfetError
from schemas.vocabulary import normalise_type

BUILT_IN = ("ontonotes", "figer")
OTHER = "/other"
_LABEL = re.compile(r"/?[\w.&+'-]+(?:/[\w.&+'-]+)*")
_NOUN = re.compile(r"[\w.&+'’-]+")


class Row(NamedTuple):
    """A line of a table. Its nouns are in lower case, and its names as they were written."""

    label: str
    same: tuple[str, ...] = ()  # nouns that mean the label
    narrower: tuple[str, ...] = ()  # nouns that imply it
    broader: tuple[str, ...] = ()  # nouns that it implies


class Ontology:
    """A table, completed with any parent labels that it leaves out and with `/other` for negatives."""

    def __init__(self, name: str, rows: Iterable[Row]) -> None:
        self.name = name
        self.other: str | None = OTHER
        self._nouns: dict[str, tuple[str, ...]] = {}
        self._labels_by_noun: dict[str, tuple[str, ...]] = {}
        for row in [*rows, Row(OTHER)]:
            if not any(row[1:]) and row.label != OTHER:  # alone on its line, it means its last word
                row = Row(row.label, (row.label.rpartition("/")[2],))
            lineage = (*self.ancestors(row.label), row.label)
            for label in lineage:
                self._nouns.setdefault(label, ())
            self._nouns[row.label] += row.same + row.broader
            for noun in row.same + row.narrower:
                self._labels_by_noun[noun] = _unique(self.labels_for(noun) + lineage)
        self.labels = list(self._nouns)
        # These keep their capitals, so that Turkey does not type "a turkey".
        self.names = {
            noun.lower(): noun for noun in self._labels_by_noun if noun.lower() not in self._labels_by_noun
        }
        self._by_spelling = {_loose(label): label for label in reversed(self.labels)}

    def canonical(self, label: str) -> str | None:
        """The table's spelling of `label`, whatever its case, underscores and hyphens; None if unknown."""
        label = normalise_type(label)
        return label if label in self._nouns else self._by_spelling.get(_loose(label))

    def ancestors(self, label: str) -> tuple[str, ...]:
        """The labels above `label`, from the top down."""
        return tuple(label[:index] for index, character in enumerate(label) if character == "/" and index)

    def nouns(self, label: str) -> tuple[str, ...]:
        """The nouns that hold for anything with this label, those of its ancestors included."""
        known = self.canonical(label)
        lineage = (known, *reversed(self.ancestors(known))) if known else ()
        return _unique(noun for each in lineage for noun in self._nouns[each])

    def labels_for(self, noun: str) -> tuple[str, ...]:
        """The labels of anything that `noun` describes, with their ancestors."""
        return self._labels_by_noun.get(noun, ())


def load_ontology(name_or_path: str) -> Ontology:
    """A built-in ontology by name, or a user's own table."""
    if name_or_path.lower() in BUILT_IN:
        return _built_in(name_or_path.lower())
    if not files.exists(name_or_path):
        raise UfetError(
            f"{name_or_path}: no such file; the built-in ontologies are ufet, ontonotes and figer"
        )
    rows = list(_read_table(name_or_path))
    if not rows:
        raise UfetError(f"{name_or_path}: holds no labels")
    # The file's name is kept whole, so that a copy called figer.tsv is not taken for the built-in table.
    return Ontology(files.absolute(name_or_path).rpartition("/")[2], _with_names_apart(rows))


def ontology_of(labels: Iterable[str]) -> Ontology | None:
    """The built-in ontology that knows the most of these labels; None if neither knows any."""
    distinct = set(labels)
    known = {name: sum(bool(_built_in(name).canonical(label)) for label in distinct) for name in BUILT_IN}
    best = max(known, key=known.__getitem__)
    return _built_in(best) if known[best] else None


@cache
def _built_in(name: str) -> Ontology:
    return Ontology(name, _read_table(str(Path(__file__).parent / "data" / f"{name}.tsv")))


def _read_table(path: str) -> Iterator[Row]:
    columns, has_rows = list(Row._fields), False
    for number, line in enumerate(files.read_lines(path), 1):
        if not line.strip() or line.lstrip(' "').startswith("#"):
            continue
        line = unicodedata.normalize("NFC", line.rstrip())
        try:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter="\t", strict=True))]
            names = [cell.lower() for cell in cells]
            if "label" in names and (names[0] == "label" or set(names) <= set(Row._fields)):
                if not set(names) <= set(Row._fields) or len(set(names)) < len(names):
                    raise ValueError(f"the columns are {', '.join(Row._fields)}, each at most once")
                if has_rows:
                    raise ValueError("the header must come first; begin the lines above it with #")
                columns = names
            else:
                has_rows = True
                yield _row(columns, cells)
        except (ValueError, csv.Error) as error:
            raise UfetError(f"{path}, line {number}: {error}") from error


def _row(columns: list[str], cells: list[str]) -> Row:
    if len(cells) > len(columns):
        raise ValueError(f"more than {len(columns)} columns; put commas between the nouns of one column")
    by_column = dict(zip(columns, cells, strict=False))
    written = by_column.pop("label", "")
    label = normalise_type(written).rstrip("/")
    # Alone on its line, "/person/doctor physician" more likely lacks a tab than names one label.
    if not _LABEL.fullmatch(label) or (len(cells) == 1 and " " in written):
        raise ValueError(f"{written[:60]!r} is not a label such as /person/doctor; put tabs between columns")
    nouns = {
        column: tuple(filter(None, ("_".join(noun.split()) for noun in cell.split(","))))
        for column, cell in by_column.items()
    }
    for noun in (noun for column in nouns.values() for noun in column):
        if not _NOUN.fullmatch(noun):
            raise ValueError(f"{noun[:60]!r} is not a noun; put commas between nouns")
    return Row(label, **nouns)


def _with_names_apart(rows: list[Row]) -> list[Row]:
    """A capital marks a name, unless the word plainly is a noun of its label, or all nouns have one."""
    figer = _built_in("figer")

    def is_plain(entry: str, row: Row) -> bool:
        meanings = {
            entry.lower(),
            *(n for label in figer.labels_for(entry.lower()) for n in figer.nouns(label)),
        }
        return not meanings.isdisjoint(row.label.split("/"))

    entries = [(entry, row) for row in rows for column in row[1:] for entry in column]
    is_a_habit = not any(entry.islower() for entry, _ in entries) and any(starmap(is_plain, entries))

    def spelt(entries: tuple[str, ...], row: Row) -> tuple[str, ...]:
        return tuple(entry.lower() if is_a_habit or is_plain(entry, row) else entry for entry in entries)

    return [Row(row.label, *(spelt(column, row) for column in row[1:])) for row in rows]


def _loose(label: str) -> str:
    return label.replace("_", "").replace("-", "").rstrip("/")


def _unique(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))
