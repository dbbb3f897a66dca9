"""Lists of names and their types. A name matches a whole mention, in the same letter case."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import batched

import numpy as np
import pyarrow as pa

from pipelines.build.knowledge import Mention
from schemas import files, parquet
from schemas.errors import UfetError
from schemas.keys import text_keys
from schemas.vocabulary import normalise_type

ENTRY = pa.schema([("key", pa.uint64()), ("labels", pa.list_(pa.string()))])
_ARTICLE = re.compile(r"(?:the|an?) (?=\S)", re.IGNORECASE)
_NAME_COLUMNS = {"name", "names", "mention", "entity", "text", "term", "pattern"}
_TYPE_COLUMNS = {"type", "types", "label", "labels", "category", "class"}
_TYPE = re.compile(r"(?=.*[^\W\d_])[\w/.&+'’() -]+")
_LAYOUT = "write a name, a tab, and its types with commas between them"


def read_entries(path: str, on_broken: Callable[[str, str], None]) -> Iterator[pa.Table]:
    labels_of = cache(_labels)  # a million names have few types

    def entries() -> Iterator[tuple[str, list[str]]]:
        for number, name, types in _rows(path):
            if name and (labels := labels_of(types)):
                yield _spelling(name), labels
            else:
                on_broken(f"line {number}", _LAYOUT)

    yield ENTRY.empty_table()
    for batch in batched(entries(), 100_000, strict=False):
        names, labels = zip(*batch, strict=True)
        yield pa.table([text_keys(names), labels], schema=ENTRY)


def _rows(path: str) -> Iterator[tuple[int, str, str]]:
    """Each line's number, name and types. The first line tells the delimiter, and may name the columns."""
    delimiter, name_at, types_at, width = "", 0, 1, 2
    for number, line in enumerate(files.read_lines(path), 1):
        line = line.lstrip("\ufeff")
        if not line.strip(' \t,;"') or (line.lstrip().startswith("#") and "\t" not in line):
            continue
        if not delimiter:
            delimiter = next((mark for mark in "\t;," if mark in line), "")
            if not delimiter or line.lstrip().startswith(("{", "[")):
                raise UfetError(f"{path}, line {number}: {line[:60]!r} is not a gazetteer's line; {_LAYOUT}")
            header = [cell.lower() for cell in _cells(line, delimiter)]
            found = [
                [at for at, cell in enumerate(header) if cell in s] for s in (_NAME_COLUMNS, _TYPE_COLUMNS)
            ]
            if all(found):
                name_at, types_at, width = found[0][0], found[1][0], len(header)
                continue
        cells = _cells(line, delimiter)
        cells += [""] * (width - len(cells))
        # A further cell could be a count, an id, or the rest of a name that has a comma in it.
        yield number, cells[name_at], "" if any(cells[width:]) else cells[types_at]
    if not delimiter:
        raise UfetError(f"{path}: holds no names; {_LAYOUT}")


def _cells(line: str, delimiter: str) -> list[str]:
    cells = line.split(delimiter)
    if '"' in line:
        with suppress(csv.Error):  # the quotes belong to the name
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    return [cell.strip() for cell in cells]


def _labels(types: str) -> list[str]:
    names = [name.strip() for name in re.split("[,;|]", types) if name.strip()]
    return list(map(normalise_type, names)) if all(map(_TYPE.fullmatch, names)) else []


def _spelling(name: str) -> str:
    """An article has a capital only at the start of a sentence, or of a line in a list."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name).replace("’", "'")
    name = " ".join(name.split())
    return name[0].lower() + name[1:] if name.startswith(("The ", "A ", "An ")) else name


def _spellings(mention: Mention) -> tuple[str, str]:
    """The two names that would mean this mention. Either may be empty."""
    if mention.kind == "pronoun":
        return "", ""
    name = _spelling(mention.text)
    if article := _ARTICLE.match(name):
        return name, name[article.end() :]
    if mention.kind == "nominal" and not any(map(str.isalnum, mention.before)):
        # The sentence gave it its capital: "Turkey is dry" is not about the country.
        return "" if name[1:].islower() else name, name[:1].lower() + name[1:]
    return name, ""


class Gazetteer:
    source = "gazetteer"

    def __init__(self, name: str, path: str, cached: str) -> None:
        self.name, self.path = name, path
        entries = parquet.read_table(cached).sort_by("key")
        self._keys, self._labels = entries["key"].to_numpy(), entries["labels"].combine_chunks()

    def label(self, mentions: Sequence[Mention]) -> Iterator[tuple[int, Sequence[str]]]:
        keys = text_keys(name for mention in mentions for name in _spellings(mention))
        starts, stops = (np.searchsorted(self._keys, keys, side).reshape(-1, 2) for side in ("left", "right"))
        is_listed = starts < stops
        for number in np.flatnonzero(is_listed.any(axis=1)).tolist():
            closest = is_listed[number].argmax()
            yield number, self._labels[starts[number, closest] : stops[number, closest]].flatten().to_pylist()
