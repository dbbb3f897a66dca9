"""Markdown files: the words of paragraphs, headings, items and cells, without code or front matter."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from extractors.readers import prose, units
from extractors.readers.text import hyphens, markup, plain
from extractors.records import Broken, Found, Unit, line_place

SUFFIXES = {".md", ".markdown", ".mdx", ".qmd", ".rmd"}
_PART_CHARACTERS = 250_000
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \r]*\n\w[\w -]*[:=].*?\n(?:\1|\.\.\.)[ \r]*$", re.S | re.M)
_NOT_PROSE = re.compile(r"<(?:!--|script|style|pre)", re.I)
_NOTE_LABEL = re.compile(r"^\[\^[^\]\s]+\]: *")


def read(unit: Unit, head: units.Head) -> Iterator[Found]:
    """Parses a part of the file at a time, so that memory does not grow with it."""
    references: dict[str, Any] = {}
    part: list[units.Line] = []
    size, enough = 0, _PART_CHARACTERS
    for line in chain(units.Lines(unit, head), [None]):
        if line:
            part.append(line)
            size += len(line.text)
            if size < enough:
                continue
        if size > prose.MAX_DOCUMENT_CHARACTERS:
            yield Broken(line_place(unit, part[0].number), prose.TOO_LONG)
            part = []
        tokens = markup.markdown_parser().parse(_source(part), references)
        # The last block may go on, so it is parsed again with the next part.
        starts = [token.map[0] for token in tokens if token.map and not token.level]
        done = starts[-1] if line and starts else len(part)
        for token in tokens:
            is_prose = token.type == "inline" or (
                token.type == "html_block" and not _NOT_PROSE.match(token.content.lstrip())
            )
            if is_prose and token.content and token.map and token.map[0] < done:
                yield _paragraph(unit, part[slice(*token.map)], token.content, references)
        del part[:done]
        size = sum(len(line.text) for line in part)
        enough = min(max(_PART_CHARACTERS, 2 * size), prose.MAX_DOCUMENT_CHARACTERS + 1)


def _source(lines: list[units.Line]) -> str:
    """One line for each of `lines`, so that the parser's line numbers index them."""
    text = "".join(line.text.rstrip("\r\n").replace("\r", " ") + "\n" for line in lines)
    front = _FRONT_MATTER.match(text) if lines and lines[0].number == 1 else None
    return "\n" * front[0].count("\n") + text[front.end() :] if front else text


def _paragraph(unit: Unit, lines: list[units.Line], content: str, references: dict[str, Any]) -> Found:
    words = markup.rendered(hyphens.joined(_NOTE_LABEL.sub("", content).split("\n")), references)
    text = "".join(line.text for line in lines)
    return plain.original(line_place(unit, lines[0].number), text, lines[0].start, markup.clean(words), {})
