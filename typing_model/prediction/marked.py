"""Sentences and files in which the user has marked the mentions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from schemas import files
from schemas.errors import UfetError
from typing_model.mentions import LOCATING_KEYS, examples_of
from typing_model.prediction.passages import COLUMNS, Mention, Passage, Source, kept_fields

_JSON_OBJECT = re.compile(r'\s*\{\s*"[^"]*"\s*:')
_JSON_INSIDE = re.compile(rf"\s*\[?{_JSON_OBJECT.pattern}|\[\s*$")
_USED_KEYS = ("text", "tokens", "left_context_token", "right_context_token", *LOCATING_KEYS)


@dataclass
class Marked(Source):
    sentences: Sequence[str]
    patterns: Sequence[str]

    def check(self) -> int:
        return sum(len(passage.text) for passage in self.passages())

    def passages(self) -> Iterator[Passage]:
        for sentence in self.sentences:
            yield from _passages({"text": sentence})
        for path in (path for pattern in self.patterns for path in files.expand(pattern)):
            for number, record in _records(path):
                try:
                    yield from _passages(record)
                except UfetError as error:
                    raise UfetError(f"{path}, line {number}: {error}") from error


def _passages(record: dict[str, Any]) -> Iterator[Passage]:
    if examples := examples_of(record):
        name, fields = kept_fields(record, _USED_KEYS, COLUMNS)
        yield Passage(examples[0].text, [Mention(example) for example in examples], fields, name)


def _records(path: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """A file is JSON lines if its first line is an object; otherwise each line is a text."""
    is_json = None
    for number, line in enumerate(files.read_lines(path), 1):
        if not line.strip():
            continue
        place = f"{path}, line {number}: "
        if is_json is None:
            is_json = _JSON_OBJECT.match(line) is not None
        if not is_json and _JSON_INSIDE.match(line):
            raise UfetError(f"{place}JSON inside an array or below other text; write one object on each line")
        if is_json and not _JSON_OBJECT.match(line):
            raise UfetError(f"{place}not a JSON object, as the lines before it are")
        try:
            yield number, orjson.loads(line) if is_json else {"text": line.strip()}
        except orjson.JSONDecodeError as error:
            raise UfetError(f"{place}not a whole JSON object ({error.msg})") from error
