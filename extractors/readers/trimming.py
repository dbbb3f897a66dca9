"""Cutting wikitext down to its prose paragraphs, in linear time, before the tokenizer sees it.

Most of an article's markup is in references, infoboxes, tables and lists, none of which gives a sentence.
"""

import re
from collections.abc import Iterator

from extractors.readers import templates
from extractors.readers.prose import word_set
from extractors.readers.sentences import HOLE

MAX_NESTING = 60


class NestingError(ValueError):
    def __init__(self) -> None:
        super().__init__(f"markup nested more than {MAX_NESTING} deep")


_SILENT_ELEMENTS = word_set("ref references includeonly templatestyles templatedata section indicator")
_BLOCK_ELEMENTS = word_set("""
    gallery table timeline imagemap pre source syntaxhighlight poem score graph mapframe
""")
_CLOSERS = {
    name: re.compile(rf"</{name}\s*>", re.I)
    for name in sorted(_SILENT_ELEMENTS | _BLOCK_ELEMENTS | word_set("math chem ce hiero nowiki"))
}
_ELEMENT = re.compile(rf"<({'|'.join(_CLOSERS)})(?:[\s/][^<>]*)?>", re.I | re.A)
_BLOCK_TAG = re.compile(r"</?(?:div|p|center|blockquote|hr|ul|ol|li|dl|dd|dt|h\d|tr|td|th)\b[^<>]*>", re.I)
_TAG = re.compile(r"</?([A-Za-z]\w*+)(?:[^<>]*+>)?")
_INLINE_TAGS = word_set("""
    b i u s em strong small big sub sup span font abbr cite code tt var kbd q dfn bdi ins del mark noinclude
    onlyinclude wbr
""")
_BRACES = re.compile(r"\{\{(?:[^{}]*+\}\})?|\}\}")  # a template with none inside it is found whole
_BRACKETS = re.compile(r"\[\[|\]\](?!\](?!\]))|\n(?=\n)")  # a caption may end in an external link
_FILE = re.compile(r"\[\[ *(?:file|image) *:", re.I)
_TABLE_EDGE = re.compile(r"\n[ :]*+(?:(\{\|)|\|\})")
_TEMPLATE_NAME = re.compile(r"[^|{}]{0,80}")
_SWITCH = re.compile(r"__[A-Z]+__")
# Categories and, in old dumps, the article's other languages.
_FILING = re.compile(r"\[\[ *+(?:[Cc]ategory *|[a-z]{2,3}(?:-[a-z]+){0,2}):[^\[\]]*+\]\](?= *+(?:\n|\[\[|$))")
_APPENDIX = re.compile(
    r"\n== *(?:see also|references|external links|further reading|bibliography|footnotes) *==", re.I
)
_NOT_PROSE = frozenset("*#:;=|!-")


def lead_and_body(wikitext: str) -> tuple[str, str]:
    """What stands before the first heading, and from there to the references. Comments are removed."""
    first, *commented = wikitext.split("<!--")
    kept = [first]
    for part in commented:
        _, closer, rest = part.partition("-->")
        if closer:
            # A comment on a line of its own does not break the paragraph.
            kept.append(rest[1:] if rest[:1] == "\n" == kept[-1][-1:] else rest)
    text = "".join(kept)
    lead, heading, body = text.partition("\n==")
    return lead, heading + body


def paragraphs(wikitext: str) -> Iterator[str]:
    """Prose, in which only links, quotes, entities and templates that have words are still markup."""
    if appendix := _APPENDIX.search(wikitext):
        wikitext = wikitext[: appendix.start()]
    text = _without_files(_without_tables("\n" + _without_templates(_without_elements(wikitext))))
    text = _TAG.sub(_tag_text, _BLOCK_TAG.sub("\n\n", _FILING.sub("", _SWITCH.sub("", text))))
    lines: list[str] = []
    for line in map(str.strip, [*text.split("\n"), ""]):
        if line and line[0] not in _NOT_PROSE:
            lines.append(line)
        elif lines:
            yield " ".join(lines)
            lines = []


def _tag_text(tag: re.Match[str]) -> str:
    name = tag[1].lower() if tag[0][-1] == ">" else ""
    return "" if name in _INLINE_TAGS else " " if name == "br" else HOLE


def _without_elements(text: str) -> str:
    kept, done = [], 0
    never_closed: set[str] = set()
    while tag := _ELEMENT.search(text, done):
        name = tag[1].lower()
        kept.append(text[done : tag.start()])
        done, content = tag.end(), ""
        if not tag[0].endswith("/>"):
            closer = None if name in never_closed else _CLOSERS[name].search(text, done)
            if closer is None:
                never_closed.add(name)
                kept.append(HOLE)
                continue
            done, content = closer.end(), text[done : closer.start()]
        if name == "nowiki":
            kept.append(re.sub(r"[\[\]{}<>|'*#:;=]", lambda sign: f"&#{ord(sign[0])};", content))
        elif name not in _SILENT_ELEMENTS:
            kept.append("\n\n" if name in _BLOCK_ELEMENTS else templates.SYMBOL)
    return "".join([*kept, text[done:]])


def _without_templates(text: str) -> str:
    # Pairs are found first, so that braces which are never closed cost one sentence and not the page.
    opened: list[int] = []
    outermost: list[tuple[int, int]] = []
    for brace in _BRACES.finditer(text):
        if brace[0] == "{{":
            opened.append(brace.start())
            if len(opened) > MAX_NESTING:
                raise NestingError
        elif brace[0] != "}}":
            outermost.append(brace.span())
        elif opened:
            start = opened.pop()
            while outermost and outermost[-1][0] > start:
                outermost.pop()
            outermost.append((start, brace.end()))
    kept: list[str] = []
    done = 0
    for start, end in outermost:
        kept += text[done:start], _template_text(text, start, end, follows_template=start == done)
        done = end
    return "".join([*kept, text[done:]])


def _template_text(text: str, start: int, end: int, follows_template: bool) -> str:
    """The template itself if it has words to render, else what stands in for it."""
    name = templates.canonical(_TEMPLATE_NAME.match(text, start + 2)[0])  # type: ignore[index]
    if templates.has_words(name):
        return text[start:end].replace("\n", " ")
    stand_in = templates.stand_in(name)
    if stand_in != HOLE:
        return stand_in
    before, after = text[max(0, start - 3) : start].rstrip(" ")[-1:], text[end : end + 6].lstrip(" ")
    begins_line = before in ("", "\n") or (follows_template and before == "}")
    ends_line = after[:1] in ("", "\n")
    if begins_line and (
        ends_line or after.startswith(("{{", "[[F", "[[I", "'''")) or "\n" in text[start:end]
    ):
        return ""  # an infobox, a hatnote or a banner
    is_note = before == "." and (ends_line or text[start - 1] == ".")
    return "" if is_note else HOLE


def _without_tables(text: str) -> str:
    kept, done, depth = [], 0, 0
    for edge in _TABLE_EDGE.finditer(text):
        if edge[1]:
            if not depth:
                kept.append(text[done : edge.start()])
                done = edge.start()
            depth += 1
        elif depth:
            depth -= 1
            done = done if depth else edge.end()
    # Where a template closed the table, its rows are dropped line by line.
    return "\n\n".join([*kept, text[done:].replace("\n{|", "\n|") if depth else text[done:]])


def _without_files(text: str) -> str:
    kept, done = [], 0
    while file := _FILE.search(text, done):
        kept.append(text[done : file.start()])
        depth = 0
        for bracket in _BRACKETS.finditer(text, file.start()):
            done = bracket.end()
            depth += {"[[": 1, "]]": -1}.get(bracket[0], -depth)  # an empty line ends an unclosed one
            if not depth:
                break
        else:
            done = len(text)
    return "".join([*kept, text[done:]])
