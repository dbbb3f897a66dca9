"""Plain text, in a file or in a record, as the paragraphs that a reader sees."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

from extractors.readers import prose, units
from extractors.readers.text import markup, wrapping
from extractors.records import Broken, Found, Original, Skipped, Unit, line_place
from schemas import files

_ODD_LINE_END = re.compile("[\v\x85\u2028\u2029]")


def read(unit: Unit, head: units.Head) -> Iterator[Found]:
    """Plain text does not mark where documents end, so each paragraph is one."""
    lines = units.Lines(unit, head, wrapping.REACH)
    for first, text, words in wrapping.paragraphs(lines, prose.MAX_DOCUMENT_CHARACTERS):
        place = line_place(unit, first.number)
        if first.is_late:
            break
        if first.is_early:
            continue
        if text is None:
            yield Broken(place, prose.TOO_LONG)
        else:
            yield original(place, text, first.start, markup.clean(markup.without_markdown(words)), {})
    yield from lines.count()


def paragraphs_of(text: str) -> list[str]:
    """The clean paragraphs of one record's text."""
    texts = io.StringIO(_ODD_LINE_END.sub("\n", text), newline="")
    lines = (units.Line(0, 0, line) for line in texts)
    return [
        paragraph
        for found in wrapping.paragraphs(lines, len(text))
        for paragraph in markup.clean(markup.without_markdown(found.words))
    ]


def original(
    place: str, text: str, start: int, paragraphs: Iterable[str], fields: dict[str, Any]
) -> Original | Skipped | Broken:
    if files.has_bad_bytes(text):
        return Broken(place, files.NOT_UTF8)
    paragraphs = list(paragraphs)
    return Original(place, text, start, paragraphs, fields) if paragraphs else Skipped("empty_document")


def record(place: str, text: Any, fields: dict[str, Any]) -> Original | Skipped | Broken:
    """A document that is one value: of a JSON object, a table's row or a message."""
    if text is None or text != text:  # pandas writes a gap as NaN
        return Skipped("empty_document")
    if not isinstance(text, str):
        return Broken(place, '"text" is not a string')
    if len(text) > prose.MAX_DOCUMENT_CHARACTERS:
        return Broken(place, prose.TOO_LONG)
    return original(place, text, 0, paragraphs_of(text), fields)
