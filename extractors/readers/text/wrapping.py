"""Which line breaks of plain text end a paragraph, and which only wrap it.

Each break is judged from the lines around it, so a file may mix layouts, and may be read from any point.
"""

import math
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import NamedTuple

from extractors.readers import prose
from extractors.readers.sentences import ends_in_abbreviation, has_final_stop, is_opener
from extractors.readers.text import hyphens
from extractors.readers.units import Line
from schemas import files

_NEAR = 8  # lines on each side of a break
_MOST_FURNITURE = 5  # lines between two pages
REACH = (_NEAR + 2) * (_MOST_FURNITURE + 1)
_LONGEST_GAP = 100
_NARROWEST, _WIDEST = 25, 400
_FULL = 0.8  # of the width; lines of proportional type differ that much in their number of letters

_QUOTE = re.compile(r"(?:> ?)+")
_BULLET = re.compile(r"(?:[-*+•◦▪‣●]|#{1,6})\s+")
_NUMBER = re.compile(r"\(?\d{1,2}[.)]\s+")
_RULE = re.compile(r"[-=*_~`]{3,}\w*$|--$")
_PAGE_NUMBER = re.compile(
    r"\W*(?:page|p\.)? ?(?:\d{1,4}|[ivx]{2,6})(?: ?(?:of|/) ?\d+)?\W*$|.*\bpage \d+\W*$", re.I
)
_STOP = re.compile(r"[.!?](?!\w)")
_DANGLING = re.compile(r"(?:,|\w-|\b(?:the|a|an|of|and|or|but|to|by|from|with|at|as|its|his|their|than))$")
_CONNECTIVE = prose.word_set("and or but because which who whom whose that than of to with from while until")


class Paragraph(NamedTuple):
    first: Line
    text: str | None  # unchanged, from its first line to its last; None if that is past the limit
    words: str  # its lines, joined


@dataclass(slots=True)
class _Row:
    """A line that is not blank."""

    line: Line
    before: str  # what was passed over since the last row: blank lines, page furniture
    gap: int  # blank lines before it
    depth: int  # of quotation, as in mail
    text: str
    is_open: bool  # its last sentence has not ended
    dangles: bool  # and cannot end here
    stands_apart: bool = False  # from the row before, as an item or a heading does
    runs_on: bool = False  # its words show that it goes on with the row before

    @property
    def first_word(self) -> str:
        return self.text[:_WIDEST].partition(" ")[0]

    @property
    def is_title(self) -> bool:
        words = [word for word in self.text[:_WIDEST].split() if len(word) > 3]
        return 3 * sum(word[0].islower() for word in words) <= len(words)


def paragraphs(lines: Iterable[Line], limit: int) -> Iterator[Paragraph]:
    rows: list[_Row] = []
    size = 0
    for window, at in _windows(_linked(_across_pages(_rows(lines)))):
        row = window[at]
        if rows and not _continues(window, at):
            yield _paragraph(rows, size <= limit)
            rows, size = [], 0
        size += limit + 1 if row.line.is_cut else len(row.line.text) + (len(row.before) if rows else 0)
        if size <= limit or not rows:
            rows.append(row)
    if rows:
        yield _paragraph(rows, size <= limit)


def _paragraph(rows: list[_Row], fits: bool) -> Paragraph:
    first, *rest = rows
    if not fits:
        return Paragraph(first.line, None, "")
    marker = _BULLET.match(first.text) or _NUMBER.match(first.text) or _RULE.match(first.text)
    words = hyphens.joined([first.text[marker.end() if marker else 0 :], *(row.text for row in rest)])
    return Paragraph(first.line, first.line.text + "".join(r.before + r.line.text for r in rest), words)


def _rows(lines: Iterable[Line]) -> Iterator[_Row]:
    before, gap = "", 0
    for line in lines:
        text = line.text.strip()
        text = prose.visible(text[:-1] + "-" if text.endswith(("\xad", "\u2010")) else text).strip()
        quote = _QUOTE.match(text)
        text = text[quote.end() :].lstrip() if quote else text
        if not text and not files.has_bad_bytes(line.text):
            before += line.text if gap < _LONGEST_GAP else ""
            gap += 1
            continue
        end = text[-40:]
        is_open = not has_final_stop(prose.without_notes(end).rstrip("*_ ")) or ends_in_abbreviation(end)
        dangles = is_open and bool(_DANGLING.search(end, max(0, len(end) - 6)))
        yield _Row(line, before, gap, quote[0].count(">") if quote else 0, text, is_open, dangles)
        before, gap = "", 0


def _across_pages(rows: Iterator[_Row]) -> Iterator[_Row]:
    """Where a page ends in mid-sentence, its number and the running heads are passed over."""
    ahead = deque(islice(rows, _MOST_FURNITURE + 1))
    while ahead:
        row = ahead.popleft()
        ahead.extend(islice(rows, _MOST_FURNITURE + 1 - len(ahead)))
        yield row
        if not row.is_open or len(row.text) < _NARROWEST:
            continue
        count = next((n for n, other in enumerate(ahead) if not _is_furniture(other, row)), None)
        if count is None:
            continue
        *furniture, following = islice(ahead, count + 1)
        passed = "".join(other.before + other.line.text for other in furniture) + following.before
        has_number = any(_PAGE_NUMBER.match(other.text) for other in furniture)
        is_near = all(other.gap < _LONGEST_GAP for other in (*furniture, following))
        if (has_number or "\f" in passed or "\f" in following.line.text[:1]) and is_near:
            following.before, following.gap = passed, 0
            for _ in furniture:
                ahead.popleft()


def _is_furniture(row: _Row, last: _Row) -> bool:
    if len(row.text) < 20 and _PAGE_NUMBER.match(row.text):
        return True
    if row.text[:1].islower() or not row.is_open or row.dangles or len(row.text) > _WIDEST:
        return False
    # Running text that is still open would fill its line.
    return len(row.text) < 0.7 * len(last.text) or row.is_title or "   " in row.text


def _linked(rows: Iterable[_Row]) -> Iterator[_Row]:
    """Rows with what the two lines at each break say of it."""
    last = None
    for row in rows:
        row.stands_apart = last is None or _stands_apart(last, row)
        if last and last.is_open and not row.stands_apart:
            row.runs_on = row.text[:1].islower() or last.dangles or _ends_with_a_name(last, row)
        yield row
        last = row


def _stands_apart(last: _Row, row: _Row) -> bool:
    is_ended = not last.is_open or last.text.endswith(":")
    return bool(
        (row.gap and is_ended)
        or row.gap >= _LONGEST_GAP
        or row.depth != last.depth
        or _BULLET.match(row.text)
        or (_NUMBER.match(row.text) and (is_ended or _NUMBER.match(last.text)))
        or _RULE.match(row.text)
        or _RULE.match(last.text)
        or last.text.startswith(("# ", "##"))
    )


def _ends_with_a_name(last: _Row, row: _Row) -> bool:
    """A long line and the short rest of its sentence, as in "... from New" and "York on Monday." """
    is_rest = not row.gap and row.text.endswith(".") and len(row.text) <= len(last.text)
    return (
        is_rest and len(last.text) >= 2 * _NARROWEST and not is_opener(row.first_word) and not last.is_title
    )


def _windows(rows: Iterator[_Row]) -> Iterator[tuple[list[_Row], int]]:
    """Each row among its neighbours, with its index there."""
    window = list(islice(rows, _NEAR))
    at = 0
    for row in chain(rows, [None] * len(window)):
        if row:
            window.append(row)
        yield window, at
        if at < _NEAR:
            at += 1
        else:
            del window[0]


def _continues(window: list[_Row], at: int) -> bool:
    last, row = window[at - 1], window[at]
    if row.stands_apart or not any(other.runs_on for other in window):
        return False
    # The paragraph at hand: the lines around the break that are spaced as these two are.
    first, stop = at - 1, at + 1
    while first and window[first].gap == row.gap and not window[first].stands_apart:
        first -= 1
    while stop < len(window) and window[stop].gap == row.gap and not window[stop].stands_apart:
        stop += 1
    paragraph = window[first:stop]
    if not _is_prose(window):
        return False
    if row.text[:1].islower() and last.is_open and (last.dangles or row.first_word in _CONNECTIVE):
        return not row.gap or len(last.text) >= _NARROWEST
    # If each of its lines begins with a capital, only its neighbours can show the width.
    has_evidence = any(other.runs_on for other in paragraph[1:])
    width = _width(paragraph if has_evidence or not last.is_open else window, row.gap)
    return bool(width) and (_is_full(last, row, width) or (row.runs_on and not row.gap))


def _is_prose(rows: Sequence[_Row]) -> bool:
    """Without full stops (titles, transcripts, lists), a small letter says nothing of a line break."""
    return any(not row.is_open or _STOP.search(row.text) for row in rows) or sum(r.dangles for r in rows) > 2


def _is_full(last: _Row, row: _Row, width: float, share: float = _FULL) -> bool:
    """Whether the next word would not have fitted."""
    return len(last.text) + 1 + len(row.first_word) > share * width and len(last.text) <= _WIDEST


def _width(rows: Sequence[_Row], gap: int) -> int:
    """The column at which `rows` wrap, or 0. Wrapping fills lines evenly; messages on a line each do not."""
    breaks = [
        (last, row)
        for last, row in pairwise(rows)
        if last.is_open and row.gap == gap and not row.stands_apart
        if row.runs_on or not last.is_title
    ]
    running = [row for _, row in breaks if row.runs_on]
    if not running or 3 * len(running) < len(breaks):
        return 0
    lengths = sorted([*(len(last.text) for last, _ in breaks), len(running[-1].text)])
    if all(row.text.islower() for row in rows):
        # Where nothing has a capital, every line seems to run on, and only exact wrapping counts.
        width, share, needed = lengths[-1], 1.0, max(2, len(breaks))
    else:
        width, share, needed = lengths[-1 - len(lengths) // 5], _FULL, math.ceil(0.75 * len(breaks))
    is_even = sum(_is_full(last, row, width, share) for last, row in breaks) >= needed
    return width if is_even and width >= _NARROWEST else 0
