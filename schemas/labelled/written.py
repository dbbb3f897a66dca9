"""Sentences with their labels inside them, as `{mention|type type}`: the layout of the packaged training set.

Below a line `types: a; b: its description; c`, a mention has a third field, with those of the list that are
true of it, or `-`. The rest of the list is false of it.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from schemas.example import ExampleWithColumns
from schemas.vocabulary import split_description

PACKAGED = "packaged"  # names the set that comes with ufet, in place of a path
PACKAGED_FILES = str(Path(__file__).parent.parent / "data" / "written" / "*.txt")
_BRACED = re.compile(r"\{([^{}]*)\}")
_LIST = "types:"

Sentence = tuple[str, list[str]]  # a line, and the list that stands above it


def sentences(lines: Iterable[tuple[str, str]]) -> Iterator[tuple[str, Sentence]]:
    listed: list[str] = []
    for place, line in lines:
        if line.lower().startswith(_LIST):
            listed = [entry.strip() for entry in line[len(_LIST) :].split(";") if entry.strip()]
        elif not line.startswith("# "):
            yield place, (line, listed)


def sentence_examples(sentence: Sentence) -> list[ExampleWithColumns]:
    line, listed = sentence
    parts = _BRACED.split(line)
    if any("{" in part or "}" in part for part in parts):
        raise ValueError("the braces do not pair up, or one pair is inside another")
    text, marked = parts[0], []
    for braced, after in zip(parts[1::2], parts[2::2], strict=True):
        mention, *fields = (field.strip() for field in braced.split("|"))
        if len(fields) not in (1, 2):
            raise ValueError(f"expected {{mention|types}}, not {{{braced[:60]}}}")
        columns = _verdicts(fields[1], listed) if len(fields) == 2 else {}
        marked.append((len(text), len(text) + len(mention), tuple(fields[0].split()), columns))
        text += mention + after
    return [ExampleWithColumns(text, start, end, types, "", columns) for start, end, types, columns in marked]


def _verdicts(field: str, listed: list[str]) -> dict[str, list[str]]:
    entries = {split_description(entry)[0]: entry for entry in listed}
    true = [split_description(name)[0] for name in field.split(";") if name.strip() not in ("", "-")]
    if stranger := next((name for name in true if name not in entries), None):
        raise ValueError(f"{stranger} is not in the `{_LIST}` line above")
    return {
        "true_types": [entries[name] for name in true],
        "false_types": [entry for name, entry in entries.items() if name not in true],
    }
