"""CoNLL columns: a token and its tag on each line, and an empty line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from schemas.labelled.layouts import MAX_SENTENCE_TOKENS, Sentence, TokenSpan, token_sentence
from schemas.labelled.offsets import RecordError

# BIO and BIOES, with BILOU's and BMES's letters for the same parts.
_PREFIXED = re.compile(r"([BIMELSU])[-_](.+)", re.IGNORECASE)
_BEGINS, _ENDS = "BSU", "ELSU"
_OUTSIDE = ("O", "o")
_CHUNK = re.compile(r".-(?:NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|UCP)", re.IGNORECASE)
_HEADING = re.compile(r"(?:ner|bio|iob)?[-_ ]?(?:tag|label|type)?s?", re.IGNORECASE)

Row = list[str]


@dataclass(frozen=True)
class Columns:
    width: int
    token: int
    tag: int
    has_prefixes: bool  # without them, as in Few-NERD, a run of one tag is one mention

    @classmethod
    def find(cls, lines: Iterable[str]) -> Self | None:
        """Which column is which, by a file's first lines; None if they are not tagged tokens."""
        rows = [_cells(line) for line in lines if not _is_break(line) and not line.startswith("# ")]
        width, count = (Counter(map(len, rows)).most_common(1) or [(0, 0)])[0]
        if width < 2 or 2 * count <= len(rows):
            return None
        columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
        tagged = [index for index, cells in enumerate(columns) if _holds_tags(cells)]
        words = [index for index, cells in enumerate(columns) if index not in tagged and not _counts(cells)]
        used = [index for index in tagged if any(cell not in _OUTSIDE for cell in columns[index])]
        if not used or not words:
            return None
        if len(used) > 1:
            raise RecordError(f"columns {used[0] + 1} and {used[1] + 1} both hold tags; keep one of them")
        [tag] = used
        labels = [cell for cell in columns[tag] if cell not in _OUTSIDE]
        return cls(width, words[0], tag, 2 * sum(map(_is_prefixed, labels)) >= len(labels))

    def sentences(self, lines: Iterable[str]) -> Iterator[tuple[str, list[Row]]]:
        """The place and the rows of each sentence."""
        rows: list[Row] = []
        place = ""
        for number, line in enumerate(lines, 1):
            if _is_break(line):
                if rows:
                    yield place, rows
                rows = []
            elif rows:
                if len(rows) <= MAX_SENTENCE_TOKENS:
                    rows.append(_cells(line))
            elif not self._is_remark(row := _cells(line), is_first=not place):
                place, rows = f"the sentence at line {number}", [row]
        if rows:
            yield place, rows

    def _is_remark(self, row: Row, is_first: bool) -> bool:
        """A comment above a sentence, or the columns' names above the file."""
        if is_first and len(row) == self.width and _HEADING.fullmatch(row[self.tag]):
            return True
        return row[0].startswith("#") and self._tag(row) is None

    def _tag(self, row: Row) -> tuple[str, list[str]] | None:
        """The prefix and the labels, or None if the row is broken."""
        if len(row) != self.width:
            return None
        if (tag := row[self.tag]) in _OUTSIDE:
            return "O", []
        if not self.has_prefixes:
            return ("I", tag.lower().split(",")) if _is_name(tag) else None
        return (
            (found[1].upper(), found[2].lower().split(",")) if (found := _PREFIXED.fullmatch(tag)) else None
        )

    def sentence(self, rows: list[Row]) -> Sentence:
        spans: list[TokenSpan] = []
        faults = []
        is_open = False  # the last span may go on
        is_lost = False  # this may be the rest of a mention that a broken row began
        for index, row in enumerate(rows):
            if (tag := self._tag(row)) is None:
                example = "O or B-person" if self.has_prefixes else "O or person"
                faults.append(
                    f"expected {self.width} columns, with a tag such as {example} in column {self.tag + 1}, "
                    f"not {' '.join(row)[:60]!r}"
                )
                if is_open:
                    spans.pop()
                is_open, is_lost = False, True
                continue
            prefix, labels = tag
            goes_on = bool(labels) and prefix not in _BEGINS
            is_lost = is_lost and goes_on
            if is_open and goes_on and set(spans[-1][2]) == set(labels):
                spans[-1] = (spans[-1][0], index + 1, spans[-1][2])
            elif labels and not is_lost:
                spans.append((index, index + 1, labels))
            is_open = bool(labels) and not is_lost and prefix not in _ENDS
        sentence = token_sentence([row[self.token] if self.token < len(row) else "" for row in rows], spans)
        sentence.faults += faults
        return sentence


def _cells(line: str) -> Row:
    # Between tabs a token may hold a space, and anywhere it may hold a no-break space.
    line = line.rstrip(" \t").lstrip("\ufeff")
    if "\t" not in line:
        return re.findall(r"[^ ]+", line) or [""]
    return [_unquoted(cell.strip(" ")) for cell in line.split("\t")]


def _unquoted(cell: str) -> str:
    """A spreadsheet quotes some cells. A CSV reader would not do: a lone quotation mark is a token."""
    return cell[1:-1].replace('""', '"') if len(cell) > 2 and cell[0] == cell[-1] == '"' else cell


def _is_break(line: str) -> bool:
    return not line.strip() or line.lstrip("\ufeff ")[:10].upper() == "-DOCSTART-"


def _is_prefixed(tag: str) -> bool:
    return _PREFIXED.fullmatch(tag) is not None


def _is_name(tag: str) -> bool:
    return len(tag) > 1 and any(map(str.isalpha, tag))


def _holds_tags(cells: Sequence[str]) -> bool:
    labels = [cell for cell in cells if cell not in _OUTSIDE]
    if 2 * sum(_CHUNK.fullmatch(label) is not None for label in labels) > len(labels):
        return False
    has_outside = 5 * (len(cells) - len(labels)) >= len(cells)
    return 2 * sum(map(_is_name if has_outside else _is_prefixed, labels)) >= len(labels)


def _counts(cells: Sequence[str]) -> bool:
    """Whether the column numbers the tokens or the sentences."""
    return all(cell.isdecimal() for cell in cells[1:]) and len(cells) > 1
