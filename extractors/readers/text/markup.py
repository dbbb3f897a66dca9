"""Markup that strays into plain text: simple HTML, and Markdown's emphasis and links."""

import re
from functools import cache
from typing import TYPE_CHECKING

from extractors.readers import prose

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_ATTRIBUTES = r"(?:\s[\w-]+=[^<>]{0,500})?\s?/?>"
_BREAK_TAG = re.compile(rf"</?(?:br|hr|p|div|[uo]l|li|h[1-6]|blockquote|table|t[rdh]){_ATTRIBUTES}", re.I)
# A bare word in angle brackets may be a placeholder, so without attributes only common tags count.
_INLINE_TAG = re.compile(
    r"<(?:sup>\W?\d{1,3}\W?</sup|!--[^<>]*--|/\w+|[biuas]|em|strong|span|code|su[bp]|small|mark|kbd"
    r"|\w+\s[\w-]+=[^<>]{0,500})>",
    re.I,
)
_MARKDOWN = re.compile(
    r"\]\(|[*_](?<![\w*].)[*_]{0,2}[^\s*_][^*_]{0,300}(?<=\S)[*_]|`(?<![\w`].)[^\s`'][^`']{0,100}`(?![\w`])"
)
MAX_MARKDOWN_CHARACTERS = 50_000  # the parser's time grows faster than a paragraph's length


def clean(text: str) -> list[str]:
    """One paragraph as it is read; several if it has tags that break it, none if it has no words."""
    text = prose.decode_entities(text)
    parts = [_INLINE_TAG.sub("", part) for part in _BREAK_TAG.split(text)] if "<" in text else [text]
    tidied = (prose.tidy(prose.with_free_dashes(prose.without_notes(part))) for part in parts)
    return [paragraph for paragraph in tidied if paragraph]


@cache
def markdown_parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # Inline markup is parsed by `rendered`, a paragraph at a time.
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("inline")


def without_markdown(text: str) -> str:
    """A paragraph of plain text, without its emphasis and links if it shows any."""
    return rendered(text, {}) if any(sign in text for sign in "*_`]") and _MARKDOWN.search(text) else text


def rendered(text: str, references: dict[str, object]) -> str:
    """The words of a Markdown paragraph. Its HTML is left for `clean`."""
    if len(text) > MAX_MARKDOWN_CHARACTERS:
        return text
    parser = markdown_parser()
    tokens: list[Token] = parser.inline.parse(text, parser, references, [])
    return "".join(
        " " if token.type.endswith("break") else token.content for token in tokens if token.type != "image"
    )
