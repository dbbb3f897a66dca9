"""Which line breaks of plain text end a paragraph, and which only wrap it."""

import re
from itertools import pairwise
from typing import NamedTuple

from extractors.readers import prose
from extractors.readers.sentences import ends_in_abbreviation, has_final_stop

_SAMPLE = 20_000
_WIDEST_WRAP = 140
_ITEM = re.compile(r"(?:[-*•]|#{1,6}|\d{1,2}[.)])\s|[-=*_]{3,}$")
_DANGLING = re.compile(r"(?:,|\w-|\b(?:the|a|an|of|and|or|but|to|by|from|with|at|as|its|his|their|than))$")


def _is_open(line: str) -> bool:
    return not has_final_stop(line) or ends_in_abbreviation(line)


def _runs_on(line: str, following: str) -> bool:
    """Whether the words themselves show a sentence going on in the next line."""
    return _is_open(line) and (following[0].islower() or bool(_DANGLING.search(line[-8:])))


class Layout(NamedTuple):
    """How a text breaks its lines, judged from its start."""

    width: int  # the column at which it wraps; 0 if each line stands alone
    is_punctuated: bool

    @classmethod
    def of(cls, text: str) -> Layout:
        sample = text[: 2 * _SAMPLE].replace("\r\n", "\n")[:_SAMPLE]
        lines = [line.strip() for line in sample.splitlines()]
        pairs = [(a, b) for a, b in pairwise(lines) if a and b]
        # Without full stops (titles, transcripts, lists), a small letter says nothing of a line break.
        stops = len(re.findall(r"[.!?](?!\w)", sample))
        is_punctuated = stops * 8 > len(pairs)
        broken = sorted(len(a) for a, b in pairs if len(a) <= _WIDEST_WRAP and _runs_on(a, b))
        # Wrapping makes lines of nearly one length; short messages, one on each line, do not.
        is_even = bool(broken) and broken[len(broken) // 4] >= 0.7 * broken[len(broken) * 3 // 4]
        is_wrapped = is_punctuated and is_even and len(broken) * 4 > len(pairs)
        return cls(broken[len(broken) // 2] if is_wrapped else 0, is_punctuated)

    def continues(self, previous: str, line: str) -> bool:
        previous, line = previous.strip(), line.strip()
        if not previous or not line or not self.is_punctuated:
            return False
        if _ITEM.match(line) and (not line[0].isdigit() or not _is_open(previous) or previous[-1] == ":"):
            return False
        if not self.width:
            return line[0].islower() and bool(_DANGLING.search(previous[-8:]))
        # A wrapped line is full: the next word would not have fitted.
        is_full = (
            0.85 * self.width < len(previous) + len(line.split(None, 1)[0]) and len(previous) <= _WIDEST_WRAP
        )
        return is_full or _runs_on(previous, line)

    def paragraphs(self, text: str) -> list[str]:
        groups: list[list[str]] = []
        for previous, line in pairwise(["", *text.splitlines()]):
            if self.continues(previous, line):
                groups[-1].append(line)
            elif line.strip():
                groups.append([line])
        return [prose.unwrap(lines) for lines in groups]
