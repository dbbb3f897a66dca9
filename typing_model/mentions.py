"""Mentions as users give them: in {braces}, or as records with offsets."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from schemas import files
from schemas.errors import UfetError
from schemas.example import Example
from schemas.labelled.layouts import json_record, record_id

type Given = str | Mapping[str, Any] | Example

MAX_MENTION_CHARACTERS = 1000
KINDS = ("name", "nominal", "pronoun")
# The keys that say where a mention is, in each of the labelled layouts.
LOCATING_KEYS = frozenset({"start", "end", "mention_span", "mentions"})
_BRACE = re.compile(r"(?<!\\)(\\*)([{}])")
_PATH = re.compile(r"(?:gs|s3)://\S+|[^\s{:]+(?:/|\.(?:txt|md|jsonl?|parquet|html?|warc|gz))")
_PRONOUNS = frozenset(
    """i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she
    her hers herself it its itself they them their theirs themselves this that these those""".split()  # noqa: SIM905
)
_NAME_PARTS = frozenset({"the", "of", "and", "for", "de", "al", "van", "von"})


def examples_of(given: Given) -> list[Example]:
    """The mentions of a text with braces, or of a record with `text` and either braces or offsets."""
    if isinstance(given, Example):
        return [given]
    record = {"text": given} if isinstance(given, str) else given
    if not isinstance(record, Mapping):
        raise UfetError(f"give a string or a dict with `text`, not a {type(given).__name__}")
    known = {plain_key(key): value for key, value in record.items()}
    name = record_id(known)
    examples = json_record(known) if _has_offsets(known) else parse_braces(text_of(known))
    if examples and files.has_bad_bytes(examples[0].text):
        raise UfetError(f"{_quoted(examples[0].text)}: {files.NOT_UTF8}")
    return [replace(example, id=name) for example in examples] if name else examples


def _has_offsets(record: Mapping[str, Any]) -> bool:
    return any(record.get(key) is not None for key in LOCATING_KEYS)


def names_a_file(text: str) -> bool:
    """Whether what was given as a text is rather the name of one."""
    return bool(_PATH.fullmatch(text)) or os.path.exists(text)


def plain_key(key: object) -> str:
    return str(key).strip().lower()


def text_of(record: Mapping[str, Any]) -> str:
    if "text" not in record:
        raise UfetError(f"no `text`; the keys are {', '.join(record)[:200] or 'none'}")
    if not isinstance(record["text"], str):
        raise UfetError("`text` must be a string")
    return record["text"]


def parse_braces(sentence: str) -> list[Example]:
    r"""An example for each {mention}, all with the same text, which has lost its braces.

    \{ and \} are braces of the text itself. Before a brace, two backslashes stand for one.
    """
    parts: list[list[str]] = [[]]
    marks, copied = "", 0
    for match in _BRACE.finditer(sentence):
        backslashes, is_escaped = divmod(len(match[1]), 2)
        parts[-1] += sentence[copied : match.start()], "\\" * backslashes, match[2] * is_escaped
        copied = match.end()
        if not is_escaped:
            parts.append([])
            marks += match[2]
    parts[-1].append(sentence[copied:])
    if marks != "{}" * (len(marks) // 2):
        raise UfetError(
            f"{_quoted(sentence)}: the braces do not pair up, or one pair is inside another; "
            r"write \{ and \} for braces of the text itself"
        )
    if not marks:
        raise UfetError(f"{_quoted(sentence)}: put the mention in {{braces}}, or pass --find-mentions")
    runs = ["".join(part) for part in parts]
    text, examples, start = "".join(runs), [], 0
    for before, braced in zip(runs[::2], runs[1::2], strict=False):
        mention = braced.strip()
        if not 0 < len(mention) <= MAX_MENTION_CHARACTERS:
            raise UfetError(
                f"{_quoted(sentence)}: a mention has from 1 to {MAX_MENTION_CHARACTERS:,} characters"
            )
        first = start + len(before) + braced.index(mention)
        examples.append(Example(text, first, first + len(mention)))
        start += len(before) + len(braced)
    return examples


def _quoted(sentence: str) -> str:
    return repr(sentence if len(sentence) <= 80 else f"{sentence[:77]}...")


def kind_of(mention: str) -> str:
    """Name, nominal or pronoun, judged by spelling alone: labelled files do not say."""
    if mention.lower() in _PRONOUNS and mention != "US":
        return "pronoun"
    words = [word for word in mention.split() if word[0].isalpha() and word not in _NAME_PARTS]
    return "name" if words and all(word[0].isupper() for word in words) else "nominal"
