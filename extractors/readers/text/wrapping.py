"""Which line breaks of plain text end a paragraph, and which only wrap it.

Each break is judged from the lines around it, so a file may mix layouts, and may be read from any point.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, takewhile
from operator import attrgetter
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
_RAGGED = 0.55

_QUOTE = re.compile(r"(?:> ?)+")
# A rule or a fence, a heading, a bullet, a number: what begins a line without being one of its words.
_MARKER = re.compile(
    r"(?P<rule>[-=*_~`]{3,}\w*$|--$)|(?P<heading>#{1,6}\s)|[-*+•◦▪‣●]\s|(?P<number>\(?\d\d?[.)]\s)"
)
_PAGE_NUMBER = re.compile(r"\W*(?:page|p\.)? ?(?:\d{1,4}|[ivx]{2,6})(?: ?(?:of|/) ?\d+)?\W*$", re.I)
_NUMBERED_HEAD = re.compile(r"^\d{1,4}\s|\s\d{1,4}$")
_DANGLING = prose.word_set("the a an of and or but to by from with at as its his their than")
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
    marker: re.Match[str] | None
    is_open: bool  # its last sentence has not ended
    dangles: bool  # and cannot end here
    turns_page: bool  # it is a page's number, or follows a form feed
    # Of the break before it:
    stands_apart: bool = True  # as an item or a heading does
    runs_on: bool = False  # the words show that a sentence goes on
    left_open: int = 0  # the length of the line before, if that was running text in mid-sentence
    needed: int = 0  # the width at which its first word would have fitted on that line

    @property
    def is_title(self) -> bool:
        words = [word for word in self.text[:_WIDEST].split() if len(word) > 3]
        return 3 * sum(word[0].islower() for word in words) <= len(words)


_runs_on = attrgetter("runs_on")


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
    start = first.marker.end() if first.marker else 0
    words = hyphens.joined([first.text[start:], *(row.text for row in rest)])
    return Paragraph(first.line, first.line.text + "".join(r.before + r.line.text for r in rest), words)


def _rows(lines: Iterable[Line]) -> Iterator[_Row]:
    before, gap = "", 0
    for line in lines:
        text, depth = line.text.strip(), 0
        if not (text.isascii() and text.isprintable()):
            text = prose.visible(text[:-1] + "-" if text.endswith(("\xad", "\u2010")) else text).strip()
        if quote := _QUOTE.match(text):
            text, depth = text[quote.end() :].lstrip(), quote[0].count(">")
        if not text and not files.has_bad_bytes(line.text):
            before += line.text if gap < _LONGEST_GAP else ""
            gap += 1
            continue
        end = text[-40:]
        word = end.rpartition(" ")[2]
        is_open = word.isalpha() or _is_open(end)
        dangles = word in _DANGLING or (word.endswith("-") and word[-2:-1].isalnum())
        turns_page = "\f" in before or line.text.startswith("\f") or _is_page_number(text)
        yield _Row(line, before, gap, depth, text, _MARKER.match(text), is_open, dangles, turns_page)
        before, gap = "", 0


def _is_open(end: str) -> bool:
    return not has_final_stop(prose.without_notes(end).rstrip("*_ ")) or ends_in_abbreviation(end)


def _is_page_number(text: str) -> bool:
    return len(text) < 20 and bool(_PAGE_NUMBER.match(text))


def _across_pages(rows: Iterator[_Row]) -> Iterator[_Row]:
    """Where a page ends in mid-sentence, its foot and the next one's head are passed over."""
    ahead = deque(islice(rows, _MOST_FURNITURE + 1))
    while ahead:
        row = ahead.popleft()
        ahead.extend(islice(rows, _MOST_FURNITURE + 1 - len(ahead)))
        yield row
        if not (ahead and row.is_open and len(row.text) >= _NARROWEST):
            continue
        if (ahead[0].turns_page or not _resumes(ahead[0])) and (passed := _interruption(row, list(ahead))):
            following = passed.pop()
            following.before = "".join(other.before + other.line.text for other in passed) + following.before
            following.gap = 0
            for _ in passed:
                ahead.popleft()


def _interruption(last: _Row, ahead: list[_Row]) -> list[_Row]:
    """The rows between two pages, and then the one that goes on with `last`; none if no page ends here."""
    ahead = list(takewhile(lambda row: row.gap < _LONGEST_GAP, ahead))
    # A sentence that plainly resumes shows more to be furniture: notes, and heads that hold the number.
    resumed = next((n for n, row in enumerate(ahead) if _resumes(row)), 0)
    notes = list(takewhile(lambda row: not (row.is_open or row.turns_page), ahead[:resumed]))
    heads = ahead[len(notes) : resumed]
    if resumed and all(_is_furniture(row, last) for row in heads):
        has_number = any(_NUMBERED_HEAD.search(row.text) and row.gap for row in heads)
        if has_number or any(row.turns_page for row in ahead[: resumed + 1]):
            return ahead[: resumed + 1]
    passed = ahead[: next((n + 1 for n, row in enumerate(ahead) if not _is_furniture(row, last)), 0)]
    return passed if any(row.turns_page for row in passed) else []


def _resumes(row: _Row) -> bool:
    return row.text[:1].islower() and not _is_page_number(row.text)


def _is_furniture(row: _Row, last: _Row) -> bool:
    if _is_page_number(row.text):
        return True
    if row.text[:1].islower() or not row.is_open or row.dangles or len(row.text) > _WIDEST:
        return False
    # Running text that is still open would fill its line.
    return len(row.text) < 0.7 * len(last.text) or row.is_title or "   " in row.text


def _linked(rows: Iterable[_Row]) -> Iterator[_Row]:
    """Rows with what the two lines at each break say of it."""
    last = None
    for row in rows:
        if last and not _stands_apart(last, row):
            word = row.text.partition(" ")[0]
            row.stands_apart = False
            row.needed = len(last.text) + 1 + len(word) if len(last.text) <= _WIDEST else 0
            if last.is_open:
                row.runs_on = word[:1].islower() or last.dangles or _ends_with_a_name(last, row, word)
                row.left_open = len(last.text) if row.runs_on or not last.is_title else 0
        yield row
        last = row


def _stands_apart(last: _Row, row: _Row) -> bool:
    is_ended = not last.is_open or last.text.endswith(":")
    if (row.gap and is_ended) or row.gap >= _LONGEST_GAP or row.depth != last.depth:
        return True
    kind_before = last.marker and last.marker.lastgroup
    if kind_before in ("rule", "heading"):
        return True
    # A wrapped sentence may happen to end in a number: "... on page" and "12. The ..."
    return bool(row.marker and (row.marker.lastgroup != "number" or is_ended or kind_before == "number"))


def _ends_with_a_name(last: _Row, row: _Row, word: str) -> bool:
    """A long line and the short rest of its sentence, as in "... from New" and "York on Monday." """
    is_rest = not row.gap and row.text.endswith(".") and len(row.text) <= len(last.text)
    is_long = 2 * _NARROWEST <= len(last.text) <= _WIDEST
    return is_rest and is_long and last.text[-1] != ":" and not is_opener(word) and not last.is_title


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
    if row.runs_on and last.marker and row.line.text[0].isspace() and not row.gap:  # an item's hanging indent
        return True
    if row.stands_apart or not any(map(_runs_on, window)) or not _is_prose(window):
        return False
    is_tied = last.dangles or last.text.endswith(",") or row.text.partition(" ")[0] in _CONNECTIVE
    if row.runs_on and is_tied and row.text[:1].islower():
        return not row.gap or len(last.text) >= _NARROWEST
    # The paragraph at hand: the lines around the break that are spaced as these two are.
    first, stop = at - 1, at + 1
    while first and window[first].gap == row.gap and not window[first].stands_apart:
        first -= 1
    while stop < len(window) and window[stop].gap == row.gap and not window[stop].stands_apart:
        stop += 1
    # If each of its lines begins with a capital, only its neighbours can show the width.
    has_evidence = not last.is_open or any(map(_runs_on, window[first + 1 : stop]))
    width = _width(window[first:stop] if has_evidence else window, row.gap)
    if row.runs_on and not row.gap:
        return bool(width) or _is_one_sentence(window, at)
    return bool(width) and row.needed > _FULL * width


def _is_one_sentence(window: list[_Row], at: int) -> bool:
    """Whether ragged lines lead from a capital to a full stop, as they do when wrapped by hand."""
    first, stop = at, at + 1
    while first and window[first].runs_on:
        first -= 1
    while stop < len(window) and window[stop].runs_on and not window[stop].gap:
        stop += 1
    rows = window[first:stop]
    longest = max(len(row.text) for row in rows)
    is_framed = not rows[0].text.islower() and not rows[-1].is_open
    return is_framed and all(row.needed > _RAGGED * longest for row in rows[1:])


def _is_prose(rows: Sequence[_Row]) -> bool:
    """Without full stops (titles, transcripts, lists), a small letter says nothing of a line break."""
    return any(not row.is_open or ". " in row.text for row in rows) or sum(row.dangles for row in rows) > 2


def _width(rows: Sequence[_Row], gap: int) -> int:
    """The column at which `rows` wrap, or 0. Wrapping fills lines evenly; messages on a line each do not."""
    breaks = [row for row in rows[1:] if row.left_open and row.gap == gap]
    running = list(filter(_runs_on, breaks))
    if not running or 3 * len(running) < len(breaks):
        return 0
    lengths = sorted([len(running[-1].text), *[row.left_open for row in breaks]])
    if all(row.text.islower() for row in rows):
        # Where nothing has a capital, every line seems to run on, and only exact wrapping counts.
        width = lengths[-1]
        is_even = len(breaks) > 1 and all(row.needed > width for row in breaks)
    else:
        width = lengths[-1 - len(lengths) // 5]
        is_even = len([row for row in breaks if row.needed > _FULL * width]) >= 0.75 * len(breaks)
    return width if is_even and width >= _NARROWEST else 0
