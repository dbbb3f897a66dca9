"""Tell a labelled file's layout from its content, and stream its examples."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import xxhash

from schemas import files
from schemas.errors import UfetError
from schemas.example import Example
from schemas.labelled import layouts, written
from schemas.labelled.columns import Columns
from schemas.labelled.layouts import Sentence
from schemas.labelled.offsets import RecordError
from schemas.vocabulary import normalise_type

_HEAD_BYTES = 1 << 18
_VARINT = rb"[\x80-\xff]{0,9}[\x00-\x7f]"
# A length, then the tags of `start` (which a writer may leave out when it is 0), `end` and `tokens`.
_PROTOBUF = re.compile(_VARINT + rb"(?:\x08" + _VARINT + rb")?\x10" + _VARINT + rb"\x1a")
_JSON_KEYS = (
    {"mention_span"},
    {"left_context_token"},
    {"tokens", "mentions"},
    {"text", "start", "end"},
    {"sent", "start", "end"},
)
_JSON_KEY = re.compile(r'"(\w+) *"\s*:')
_JSON_START = re.compile(r'[\[{\s]++"[^"\n]*+"\s*+[:,\]]')
_NFGEC_LINE = re.compile(r"-?\d+ *\t *-?\d+ *\t[^\t]+\t.+")
# Wikitext, LaTeX and code have bars in braces too, but seldom in every pair, and not before bare words.
_WRITTEN_LINE = re.compile(r"(?:[^{}]*+\{[^{}|]++\|[\w\s/.,'&-]*+(?:\|[^{}|]*+)?\})++[^{}]*+")

Records = Iterator[tuple[str, Any]]  # each with its place in the file
OnBroken = Callable[[str, str], None]


class NotLabelledError(UfetError):
    """The file has none of the labelled layouts: it is a licence, say, or a list of types."""


def read_labelled(
    path: str, freebase_map: str | None = None, on_broken: OnBroken | None = None
) -> Iterator[Example]:
    return (example for _, example in read_placed(path, freebase_map, on_broken))


def read_placed(
    path: str, freebase_map: str | None = None, on_broken: OnBroken | None = None
) -> Iterator[tuple[str, Example]]:
    """The file's mentions and their places in order, with repeats and those whose list of labels is empty.

    A broken record or mention is an error, unless `on_broken` is there to take its place and the reason.
    Freebase labels that `freebase_map` lacks come through as they are, so that callers can report them.
    """
    on_broken = on_broken or partial(_refuse, path)
    number = 0
    for place, sentence in _sentences(*_open_layout(path, freebase_map), on_broken):
        for fault in sentence.faults:
            on_broken(place, fault)
        digest = cache(lambda text: xxhash.xxh3_64_hexdigest(text.encode()))
        for example in sentence.examples:
            if not example.mention.strip():
                on_broken(place, "the mention is empty")
                continue
            number += 1
            types = tuple(dict.fromkeys(filter(None, map(normalise_type, example.types))))
            # The number keeps repeated mentions apart; the hash keeps files apart.
            yield place, replace(example, types=types, id=example.id or f"{digest(example.text)}:{number}")


def labelled_texts(path: str) -> Iterator[str]:
    """Every sentence of a labelled file, even one with no mention, no labels or wrong offsets."""
    records, parse = _open_layout(path, needs_labels=False)
    if parse is not _written_sentence:
        yield from (sentence.text for _, sentence in _sentences(records, parse, partial(_refuse, path)))
        return
    for _, line in _filled_lines(path):
        yield line  # prose can look just the same, so both readings count
        if _WRITTEN_LINE.fullmatch(line):
            yield re.sub(r"\{([^|]*)[^}]*\}", lambda marked: marked[1].strip(), line)


def _refuse(path: str, place: str, reason: str) -> None:
    raise UfetError(f"{path}, {place}: {reason}")


def _sentences(
    records: Records, parse: Callable[[Any], Sentence], on_broken: OnBroken
) -> Iterator[tuple[str, Sentence]]:
    for place, record in records:
        try:
            sentence = parse(record)
        except ValueError as error:
            on_broken(place, str(error))
        else:
            yield place, sentence


def _open_layout(
    path: str, freebase_map: str | None = None, needs_labels: bool = True
) -> tuple[Records, Callable[[Any], Sentence]]:
    with files.open_bytes(path) as stream:
        head = stream.read(_HEAD_BYTES)
    if _PROTOBUF.match(head):
        from schemas.labelled import figer

        mapping = figer.read_freebase_map(freebase_map) if freebase_map else None if needs_labels else {}
        return figer.messages(path), partial(figer.message_sentence, path=path, mapping=mapping)

    text = files.glimpse(head).replace("\r", "\n").strip()
    keys = set(_JSON_KEY.findall(text.lower()))
    if any(needed <= keys for needed in _JSON_KEYS):
        if re.match(r"\[\s*\{", text):
            return _array_items(path), layouts.json_sentence
        if text.startswith("{") or "\n{" in text:
            return _filled_lines(path), layouts.json_line
    if _JSON_START.match(text):
        raise NotLabelledError(f"{path}: not a labelled file (its JSON lacks `text`, `start` or `end`)")
    lines = [line for line in text.split("\n") if line.strip()]
    if _mostly(_NFGEC_LINE, [line.strip() for line in lines]):
        return _filled_lines(path), layouts.nfgec_line
    if _mostly(_WRITTEN_LINE, [line for _, (line, _) in written.sentences(("", line) for line in lines)]):
        return written.sentences(_filled_lines(path)), _written_sentence
    try:
        columns = Columns.find(lines)
    except RecordError as error:
        raise UfetError(f"{path}: {error}") from error
    if columns:
        return columns.sentences(files.read_lines(path)), columns.sentence
    expected = "expected JSON records, CoNLL or NFGEC columns, {mention|types} or FIGER's protocol buffers"
    raise NotLabelledError(f"{path}: not a labelled file ({expected if text else 'it is empty'})")


def _mostly(pattern: re.Pattern[str], lines: Sequence[str]) -> bool:
    return 2 * sum(pattern.fullmatch(line) is not None for line in lines) > len(lines)


def _written_sentence(record: Any) -> Sentence:
    examples: list[Example] = [*written.sentence_examples(record)]
    return Sentence(examples[0].text if examples else "", examples)


def _filled_lines(path: str) -> Records:
    for number, line in enumerate(files.read_lines(path), 1):
        # Files joined end to end keep their byte order marks.
        if line := line.strip().lstrip("\ufeff"):
            yield f"line {number}", line


def _array_items(path: str) -> Records:
    for number, record in enumerate(files.read_json(path), 1):
        yield f"item {number}", record
