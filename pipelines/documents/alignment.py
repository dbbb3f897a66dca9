"""From a place in a reader's clean paragraph back to the user's unchanged text.

Both are reduced to their letters: no spaces, markup or invisible characters, and entities, ligatures and
accents spelt out. A paragraph is then nearly always a plain substring of the original. One that the reader
changed in another way, as by dropping a note mark, is followed letter by letter from a part that matches.
"""

import html
import io
import re
import unicodedata
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache

type Span = tuple[int, int]

_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|title|svg)\b.*?(?:</\1\s*>|\Z)"
    r"|<[/!]?[a-z][^<>]*>|\]\([^\s()\[\]]+\)|[`*_]|\x1b\[[\d;]*m",
    re.IGNORECASE | re.DOTALL,
)
_OPENER = re.compile(r"<[/!]?\w*|\]\(|[`*_]")
_PIECE = re.compile(r"([!-%'-~]+)|&#?\w{1,31};|\S")
_LOST = -1
_FIRST_REACH = 256
_PROBES = (12, 4, 1)  # letters; the longer a probe, the further off it is believed
_ANCHOR_LETTERS, _ANCHORS = 16, 8
_LEAST_SHARE_FOUND = 0.8


class _Letters:
    """A text's letters, and the characters that each comes from."""

    def __init__(self, text: str) -> None:
        letters, self.starts, self.ends = io.StringIO(), array("i"), array("i")
        for piece in _PIECE.finditer(text):
            start, end = piece.span()
            if piece[1]:
                letters.write(piece[1])
                self.starts.extend(range(start, end))
                self.ends.extend(range(start + 1, end + 1))
            else:
                count = letters.write(_spelt_out(piece[0]))
                self.starts.extend([start] * count)
                self.ends.extend([end] * count)
        self.text = letters.getvalue()


@lru_cache(1 << 14)
def _spelt_out(piece: str) -> str:
    letters = unicodedata.normalize("NFKD", html.unescape(piece))
    return "".join(letter for letter in letters if letter.isprintable() and letter != " ")


class Aligner:
    """Ask it about the paragraphs in their order."""

    def __init__(self, original: str, paragraphs: Iterable[str], is_html: bool = False) -> None:
        # What looks like markup is text if the reader kept it, but a page has to escape such a tag.
        kept = {opener for text in paragraphs for opener in _OPENER.findall(text)}
        if is_html:
            kept = {opener for opener in kept if opener[0] != "<"}

        def blank(markup: re.Match[str]) -> str:
            opener = _OPENER.match(markup[0])
            return markup[0] if opener and opener[0] in kept else " " * len(markup[0])

        self._original = _Letters(_MARKUP.sub(blank, original))
        self._cursor = 0

    def spans(self, paragraph: str, spans: Iterable[Span]) -> list[Span | None]:
        """Where each span of the paragraph stands in the original; None if no letter of it is there."""
        clean, found = _Letters(paragraph), list[Span | None]()
        places = self._places(clean.text)
        self._cursor = max(places, default=_LOST) + 1 or self._cursor
        for start, end in spans:
            inside = places[bisect_left(clean.starts, start) : bisect_left(clean.starts, end)]
            inside = [place for place in inside if place != _LOST]
            found.append(
                (self._original.starts[inside[0]], self._original.ends[inside[-1]]) if inside else None
            )
        return found

    def _places(self, letters: str) -> Sequence[int]:
        """The nearest match wins, even over a better one further on: texts repeat themselves."""
        original, reach, stop = self._original.text, _FIRST_REACH, 0
        while stop < len(original):
            stop = self._cursor + 2 * len(letters) + reach
            if places := _match(letters, original, self._cursor, stop):
                return places
            reach *= 16
        return _match(letters, original, 0, self._cursor + len(letters))


def _match(letters: str, original: str, start: int, stop: int) -> Sequence[int]:
    """The place of each letter between `start` and `stop`, or nothing if too few are there."""
    if (found := original.find(letters, start, stop)) < 0:
        return _near_match(letters, original, start, stop)
    # This may be a later repeat of a paragraph that has a note mark in it.
    earlier = _near_match(letters, original, start, found) if found - start > len(letters) else ()
    is_whole = earlier and _LOST not in earlier and earlier[-1] < found
    return earlier if is_whole else range(found, found + len(letters))


def _near_match(letters: str, original: str, start: int, stop: int) -> Sequence[int]:
    size = max(1, min(_ANCHOR_LETTERS, len(letters) // 4))
    for at in range(0, len(letters) - size + 1, max(size, len(letters) // _ANCHORS)):
        found = start - 1
        for _ in range(_ANCHORS):  # a heading may share these words
            if (found := original.find(letters[at : at + size], found + 1, stop)) < 0:
                break
            before = original[max(start, found - 4 * at - _FIRST_REACH) : found]
            backward = _follow(letters[:at][::-1], before[::-1], 0)
            places = [place if place == _LOST else found - 1 - place for place in reversed(backward)]
            places += _follow(letters[at:], original, found)
            if len(places) - places.count(_LOST) >= _LEAST_SHARE_FOUND * len(places):
                return places
    return ()


def _follow(letters: str, original: str, place: int) -> list[int]:
    """Walk both from a point where they agree, and pass over what only one of them has."""
    places = []
    for at, letter in enumerate(letters):
        if not original.startswith(letter, place):
            probes = (letters[at : at + size] for size in _PROBES)
            ahead = (original.find(probe, place, place + 6 * len(probe) ** 2) for probe in probes)
            if (found := next((found for found in ahead if found >= 0), _LOST)) == _LOST:
                places.append(_LOST)
                continue
            place = found
        places.append(place)
        place += 1
    return places
