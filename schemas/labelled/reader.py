"""Tell a labelled file's layout from its content, and stream its examples."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import webencodings
import xxhash

from schemas import files
from schemas.errors import UfetError
from schemas.example import Example
from schemas.labelled import layouts, written
from schemas.vocabulary import normalise_type

_HEAD_BYTES = 1 << 18
_VARINT = rb"[\x80-\xff]{0,9}[\x00-\x7f]"
# A length, then the tags of `start` (which a writer may leave out when it is 0), `end` and `tokens`.
_PROTOBUF = re.compile(_VARINT + rb"(?:\x08" + _VARINT + rb")?\x10" + _VARINT + rb"\x1a")
_JSON_KEYS = ({"mention_span"}, {"left_context_token"}, {"tokens", "mentions"}, {"text", "start", "end"})
_JSON_KEY = re.compile(r'"(\w+)"\s*:')
_NFGEC_LINE = re.compile(r"^ *\d+ *\t *\d+ *\t[^\t\n]+\t", re.MULTILINE)
_TAGGED_LINE = re.compile(r"^[^\t\n]+\t *(?:O|[BI]-\S+)[ \t]*$", re.MULTILINE | re.IGNORECASE)

Records = Iterator[tuple[str, Any]]  # each with its place in the file


class NotLabelledError(UfetError):
    """The file has none of the labelled layouts: it is a licence, say, or a list of types."""


def read_labelled(
    path: str, freebase_map: str | None = None, on_broken: Callable[[str, str], None] | None = None
) -> Iterator[Example]:
    """The file's mentions in order, repeats and unlabelled ones included.

    A broken record is an error, unless `on_broken` is there to take its place and the reason.
    Freebase labels that `freebase_map` lacks come through as they are, so that callers can report them.
    """
    records, parse = _open_layout(path, freebase_map)
    number = 0
    for place, record in records:
        try:
            examples = parse(record)
            if not all(example.mention.strip() for example in examples):
                raise ValueError("the mention is empty")
        except ValueError as error:
            if on_broken is None:
                raise UfetError(f"{path}, {place}: {error}") from error
            on_broken(place, str(error))
            continue
        for example in examples:
            number += 1
            names = (normalise_type(name) for name in example.types)
            types = tuple(dict.fromkeys(filter(None, names)))
            # The number keeps repeated mentions apart; the hash keeps files apart.
            identity = example.id or f"{xxhash.xxh3_64_hexdigest(example.text.encode())}:{number}"
            yield replace(example, types=types, id=identity)


def _open_layout(path: str, freebase_map: str | None) -> tuple[Records, Callable[[Any], Sequence[Example]]]:
    with files.open_bytes(path) as stream:
        head = stream.read(_HEAD_BYTES)
    if _PROTOBUF.match(head):
        from schemas.labelled import figer

        mapping = figer.read_freebase_map(freebase_map) if freebase_map else None
        return figer.messages(path), partial(figer.message_examples, path=path, mapping=mapping)

    text = webencodings.decode(head, "utf-8")[0].replace("\r", "\n").strip()
    keys = set(_JSON_KEY.findall(text.lower()))
    if any(needed <= keys for needed in _JSON_KEYS):
        if re.match(r"\[\s*\{", text):
            return _array_items(path), layouts.json_record
        if text.startswith("{") or "\n{" in text:
            return _filled_lines(path), layouts.json_line
    if written.MARKED_MENTION.search(text):
        return written.sentences(_filled_lines(path)), written.sentence_examples
    if _NFGEC_LINE.search(text):
        return _filled_lines(path), layouts.nfgec_line
    if 2 * len(_TAGGED_LINE.findall(text)) > sum(bool(line.strip()) for line in text.split("\n")):
        return layouts.tagged_sentences(files.read_lines(path)), layouts.tagged_sentence
    cause = "expected UFET or AFET JSON lines, NFGEC or FIGER's layouts" if text else "it is empty"
    raise NotLabelledError(f"{path}: not a labelled file ({cause})")


def _filled_lines(path: str) -> Records:
    for number, line in enumerate(files.read_lines(path), 1):
        # Files joined end to end keep their byte order marks.
        if line := line.strip().lstrip("\ufeff"):
            yield f"line {number}", line


def _array_items(path: str) -> Records:
    for number, record in enumerate(files.read_json(path), 1):
        yield f"item {number}", record
