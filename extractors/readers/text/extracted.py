"""WikiExtractor's output: `<doc>` elements, each with its title and then a paragraph on each line."""

import html
import re
from collections.abc import Iterator

from extractors.readers import prose, units
from extractors.readers.text import markup, plain
from extractors.records import Broken, Found, Unit
from schemas.errors import UfetError

begins = re.compile(r"""\ufeff?<doc id="[^"]*"(?: \w+="[^"]*")*? (?:url|title)=""").match
_ATTRIBUTE = re.compile(r' (\w+)="(.*?)"(?= \w+="|>\s*$)')  # a title's own quotes are not escaped
_LONGEST_TAG = 2000
# What is left where it has cut out a pronunciation or a formula.
_EMPTY_BRACKETS = re.compile(r" \([\s,;]*\)|(?<=\()[\s,;]+")


def read(unit: Unit, head: units.Head) -> Iterator[Found]:
    for block in units.blocks(unit, head, begins, prose.MAX_DOCUMENT_CHARACTERS):
        if not isinstance(block, units.Block):
            yield block
        elif not block.text.isspace():
            yield _article(unit.path, block)


def _article(path: str, block: units.Block) -> Found:
    tag, *lines = block.text.strip().splitlines()
    if lines[-1:] != ["</doc>"]:
        if block.ends_file:
            raise UfetError(f"{path}, {block.place}: the file is cut short (its last <doc> is not closed)")
        return Broken(block.place, "a <doc> that is not closed")
    fields = {name: html.unescape(value) for name, value in _ATTRIBUTE.findall(tag[:_LONGEST_TAG])}
    has_title = html.unescape(lines[0]).strip() == fields.get("title")
    paragraphs = (
        paragraph for line in lines[has_title:-1] for paragraph in markup.clean(_EMPTY_BRACKETS.sub("", line))
    )
    return plain.original(block.place, block.text, block.start, paragraphs, fields)
