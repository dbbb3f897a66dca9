"""Tidying and judging running text, for every reader."""

import html
import re
import unicodedata
from collections.abc import Iterable

from xxhash import xxh3_64_hexdigest

MAX_DOCUMENT_CHARACTERS = 20_000_000
TOO_LONG = f"longer than {MAX_DOCUMENT_CHARACTERS:,} characters"
_SAMPLE = 5000


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Soft hyphens, direction marks, lone surrogates and the like. Joiners stay, as some scripts need them.
UNSEEN = r"\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ud800-\udfff"
_INVISIBLE = re.compile(rf"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b{UNSEEN}]")
# `html.unescape` alone would also change "R&D&copy" and query strings.
_ENTITY = re.compile(r"&(?:\w{2,31}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
_LIGATURE = re.compile("[ﬀ-ﬆ]")
# Each kind begins with its own first character, which lets the search skip all others quickly.
_NOTE_MARK = re.compile(
    r"""\[(?:\d{1,3}(?:[,–-]\ ?\d{1,3}){0,20}|\^[\w-]{1,30}|(?<=\S\[)[a-rt-z]|(?:note|nb)\ \d{1,3}|edit
            |[a-z]{1,20}\ needed)\](?![^\W\d])  # but not an editor's plural, as in "cause[s]"
    |[¹²³⁰⁴-⁹†‡](?:(?<=[^\W\d]{3}.)|(?<=[^\W\d][.,;:!?"”’].))[¹²³⁰⁴-⁹†‡]*  # but not the power in km²
    |\((?<=[a-z.,]\()\d\d?\)|\*(?<=[a-z.,]{3}\*)\*{0,2}(?![^\s.,;:])
    |[1-9](?<=[a-z]{4}[.,].)\d?(?=\ [A-Z]|$)  # a raised number, as a PDF gives it back""",
    re.X,
)
_STUCK_DASH = re.compile(r"""(?<=[,;:.!?"'”’)])(?:--+|—+)(?=\S)|(?<=\w)(?:--+|—+)(?=["'“‘(])""")
_WRAPPED_HYPHEN = re.compile(r"-(?<=\w-)\n(?!(?:and|or|to)\b)")
_ENGLISH = word_set("""
    the of and to is that for it with was are this be by from have has had not but which they you we he she
    his her their its at were been would said who
""")
# Common in Spanish, Portuguese, French, Italian, German or Dutch, and rare in English.
_FOREIGN = word_set("""
    de la el los las del que y en por para con una un es se le les des et est une du dans il di che della
    der die und das ist nicht den mit von zu ein het een van em não uma os da
""")


def visible(text: str) -> str:
    """`text` with nothing invisible, its accents composed and its ligatures spelt out."""
    text = text if text.isprintable() else _INVISIBLE.sub("", text)
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _LIGATURE.sub(lambda m: unicodedata.normalize("NFKC", m[0]), text))


def tidy(text: str) -> str:
    return " ".join(visible(text).split())


def without_notes(text: str) -> str:
    """`text` without the marks that point to notes and references."""
    return _NOTE_MARK.sub("", text)


def with_free_dashes(text: str) -> str:
    """Tokenizers take a dash that touches punctuation ("a fox,--a vixen") for a part of the next word."""
    return _STUCK_DASH.sub(r" \g<0> ", text) if "--" in text or "—" in text else text


def decode_entities(text: str) -> str:
    return _ENTITY.sub(lambda match: html.unescape(match[0]), text) if "&" in text else text


def unwrap(lines: Iterable[str]) -> str:
    """Hard-wrapped lines as one; a word broken at its hyphen gets no space."""
    return _WRAPPED_HYPHEN.sub("-", "\n".join(map(str.strip, lines))).replace("\n", " ")


def content_id(paragraphs: list[str]) -> str:
    """An id for a document that has none. It does not change with the file's name, layout or units."""
    return xxh3_64_hexdigest(" ".join(paragraphs).encode())


def _function_words(text: str) -> tuple[int, int, int]:
    """How many words are English function words, foreign ones, and any at all."""
    words = text.lower().split()
    return sum(word in _ENGLISH for word in words), sum(word in _FOREIGN for word in words), len(words)


def is_foreign(text: str) -> bool:
    """Whether another language of western Europe clearly prevails."""
    english, foreign, _ = _function_words(text[:_SAMPLE])
    return foreign > 2 * english + 2


def is_english(text: str) -> bool:
    """Whether English function words are as common as in prose. For text that could be in any language."""
    english, foreign, words = _function_words(text[:_SAMPLE])
    return english > foreign and english >= max(words, len(text[:_SAMPLE]) // 8) // 12
