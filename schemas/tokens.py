"""The one tokenizer and detokenizer, and a sentence hash that is blind to both."""

import re
import string
import unicodedata
from collections.abc import Sequence

import xxhash

_CLITIC = r"['’](?i:s|re|ve|ll|d|m)\b"
_NEGATION = r"(?i:n['’]t)\b"
_LETTER = r"[\w\u0300-\u036f]"  # with combining accents, which `\w` leaves out
_TOKEN = re.compile(
    rf"""
      (?:[A-Za-z]\.){{2,}}(?:-\w+)*
    | (?:Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Gov|Sen|Rep|Rev|Lt|Col|Sgt|Inc|Corp|Co|Ltd|vs|etc
        |Jan|Feb|Aug|Sept|Oct|Nov|Dec)\.(?!\.)
    | [A-Z]\.(?=\s[A-Z])
    | \w+?(?={_NEGATION}) | {_NEGATION} | {_CLITIC}
    | {_LETTER}+ (?: (?: [-&] | (?<=\d)[.,:/](?=\d) | (?!{_CLITIC})['’] ) {_LETTER}+ )*
    | \.{{2,}} | -{{2,}} | `` | '' | \S
    """,
    re.VERBOSE,
)

_ESCAPES = {
    "-lrb-": "(",
    "-rrb-": ")",
    "-lsb-": "[",
    "-rsb-": "]",
    "-lcb-": "{",
    "-rcb-": "}",
    "&amp;": "&",
    "&lt;": "<",
    "&gt;": ">",
    "&quot;": '"',
    "\\/": "/",
    "\\*": "*",
}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)), re.IGNORECASE | re.ASCII)
_QUOTES = {"``": '"', "''": '"', "`": "'"}
_JOINS_LEFT = re.compile(rf"[.,;:!?%)\]}}”’…]+|{_CLITIC}|{_NEGATION}|,\d{{3}}")
_JOINS_RIGHT = re.compile(r"[(\[{“‘#£€¥]|[A-Z]{0,2}\$|``?")
_NOT_ALPHANUMERIC = bytes(set(range(128)) - set((string.ascii_letters + string.digits).encode()))
_NOT_WORD = re.compile(r"[\W_]+")
_SPACED = bytes.maketrans(_NOT_ALPHANUMERIC, b" " * len(_NOT_ALPHANUMERIC))
_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d]+")  # and what else is unseen inside a word
_OTHER_MARK = re.compile(r"[^\x00-\x7f\w]")


def tokenize(text: str) -> list[str]:
    """Tokens as in the UFET release: punctuation and clitics apart, hyphenated words and numbers whole."""
    return _TOKEN.findall(text)


def detokenize(tokens: Sequence[str]) -> str:
    return detokenize_with_offsets(tokens)[0]


def detokenize_mention(
    left: Sequence[str], mention: Sequence[str], right: Sequence[str]
) -> tuple[str, int, int]:
    """Natural text, and the character offsets of the mention in it. `mention` must not be empty."""
    text, offsets = detokenize_with_offsets([*left, *mention, *right])
    return text, *character_span(text, offsets[len(left) : len(left) + len(mention)])


def character_span(text: str, offsets: Sequence[tuple[int, int]]) -> tuple[int, int]:
    """Where a run of tokens lies in the detokenised text, without any space at its edges."""
    end = offsets[-1][1]
    return end - len(text[offsets[0][0] : end].lstrip()), end


def detokenize_with_offsets(tokens: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """Natural text, and the start and end of each token in it."""
    pieces: list[str] = []
    offsets: list[tuple[int, int]] = []
    length, attached = 0, True
    for token, (joins_left, joins_right) in zip(tokens, _attachments(tokens), strict=True):
        word = unicodedata.normalize("NFC", token)
        if not word.isalnum():
            word = " ".join(_unescape(_QUOTES.get(word, word)).split())
        if word:
            if not (attached or joins_left):
                pieces.append(" ")
                length += 1
            pieces.append(word)
            attached = joins_right
        offsets.append((length, length + len(word)))
        length += len(word)
    return "".join(pieces), offsets


def _attachments(tokens: Sequence[str]) -> list[tuple[bool, bool]]:
    """For each token, whether it touches the one before it and the one after it."""
    attachments = []
    is_open = {'"': False, "'": False}
    last_apostrophe = max((i for i, token in enumerate(tokens) if token == "'"), default=-1)
    if "``" not in tokens:  # some corpora write both ends of a quotation as ''
        tokens = ['"' if token == "''" else token for token in tokens]
    for index, token in enumerate(tokens):
        if token.isalnum():
            attachments.append((False, False))
            continue
        token = _unescape(token)
        before = tokens[index - 1] if index else ""
        after = tokens[index + 1] if index + 1 < len(tokens) else ""
        if token in ("-", "/"):
            between_words = before.rstrip(".")[-1:].isalnum() and after[:1].isalnum()
            attachments.append((between_words, between_words))
        elif token in is_open:
            # A sentence may end a quotation that an earlier one began: `Not yet , " she said`.
            opens = not is_open[token] and bool(after) and not _JOINS_LEFT.fullmatch(after)
            if token == "'":
                opens = opens and index < last_apostrophe and not before.endswith("s")
            elif before == "," and after[:1].islower() and not any(is_open.values()):
                opens = opens and tokens[index + 1 : index + 60].count('"') % 2 == 1
            is_open[token] = opens
            attachments.append((not opens, opens))
        else:
            if token in _QUOTES:
                is_open[_QUOTES[token]] = token != "''"
            joins_left = token == "''" or bool(_JOINS_LEFT.fullmatch(token))
            attachments.append((joins_left, bool(_JOINS_RIGHT.fullmatch(token))))
    return attachments


def _unescape(text: str) -> str:
    if "B-" in text or "b-" in text or "&" in text or "\\" in text:
        return _ESCAPE.sub(lambda match: _ESCAPES[match[0].lower()], text)
    return text


def plain_words(text: str) -> bytes:
    """In lower case and without accents, with spaces in place of all but letters and digits."""
    text = _unescape(text)
    if not text.isascii():
        text = _OTHER_MARK.sub(" ", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return text.lower().encode().translate(_SPACED)


def sentence_key(text: str) -> int:
    """An unsigned 64-bit hash of the letters and digits alone, the same however a sentence is tokenised."""
    text = _unescape(text)
    if not text.isascii():
        text = _NOT_WORD.sub("", unicodedata.normalize("NFKD", text))
    return xxhash.xxh3_64_intdigest(text.lower().encode().translate(None, _NOT_ALPHANUMERIC))
