"""Joining lines, where a hyphen at the end of one may belong to its word or to the typesetter."""

import re
from collections.abc import Container, Iterable
from functools import cache

from extractors.readers import prose

_LETTER = r"[^\W\d_]"
# Text from a PDF may have had its lines joined already, which leaves a space after the hyphen.
_BREAK = re.compile(rf"-(?<={_LETTER}-)([\n ])(?=({_LETTER}+))")
_LETTERS = re.compile(rf"{_LETTER}+")
_LONGEST_WORD = 40


def joined(lines: Iterable[str]) -> str:
    text = "\n".join(map(str.strip, lines))
    return prose.unwrap(_BREAK.sub(_mended, text).split("\n"))


@cache
def _english_words() -> Container[str]:
    from spellchecker import SpellChecker

    return SpellChecker().word_frequency.dictionary


def _mended(match: re.Match[str]) -> str:
    space, tail = match.groups()
    head = _LETTERS.findall(match.string, max(0, match.start() - _LONGEST_WORD), match.start())[-1]
    if tail[0].isupper() != head.isupper():  # "anti-American", "UN-backed"
        return match[0]
    words = _english_words()
    is_compound = head.lower() in words and tail.lower() in words
    is_word = (head + tail).lower() in words
    is_solid = (is_word or not is_compound) if space == "\n" else (is_word and not is_compound)
    return "" if is_solid else match[0]
