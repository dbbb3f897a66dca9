"""English Gigaword: a run of SGML `DOC` elements, of which only stories are prose."""

import re
from collections.abc import Iterator
from itertools import groupby

from extractors.readers import prose, units
from extractors.records import Broken, Document, Record, Skipped, Unit, WrongFormatError
from schemas import files
from schemas.errors import UfetError

_DOC_START = re.compile(r"\ufeff?\s*<DOC[\s>]", re.I)
_DOC_TAG = re.compile(r"<DOC(\s[^<>]*)?>", re.I)
_DOC_END = re.compile(r"</DOC\s*>", re.I)
_ATTRIBUTE = re.compile(r"""\b(id|type)\s*=\s*["']?([^"'\s]*)""", re.I)
_TEXT_TAG = re.compile(r"</?TEXT\s*>", re.I)
_PARAGRAPH_TAG = re.compile(r"</?P\s*>", re.I)
_OTHER_TAG = re.compile(r"</?[A-Za-z][^<>]{0,200}>")
_OTHER_TYPES = ("advis", "multi", "other")

_SPELT_OUT = {
    "AT SIGN": "@",
    "ASTERISK": "*",
    "BEGIN BRACKET": "[",
    "END BRACKET": "]",
    "EQUALS SIGN": "=",
    "PLUS SIGN": "+",
    "POUND SIGN": "#",
    "TILDE": "~",
    "UNDERSCORE": "_",
}
_SYMBOL = re.compile(rf"\(({'|'.join(_SPELT_OUT)})\)")
# The desk speaks to editors by name, or says in capitals what this version of the story changes.
_TO_EDITORS = (
    r"(?i:(?:(?:attn|attention|note to)[.:]? (?:\w+ )?)?(?:eds?|editors?)(?:'s note|' note)?)"
    r"\.?(?::| ?--| _ )"
)
_CHANGE = (
    r"(?:UPDAT|CORRECT|RECAST|ADD|SUB|FIX|CLARIFI|DELET|INSERT|RESTOR|REWORD|EDIT|TRIM|CHANG)(?:E?S|ING)\b"
)
_DESK_NOTE = re.compile(
    r"\((?:MORE|END|ENDIT|(?:END ?|UN)?ITAL(?:ICS?)?|(?:END ?|UN)?BOLD|[ABP][CM]-[A-Z][^()]{0,200}"
    r"|(?:BEGIN|END|OPTIONAL|STORY CAN|CAN TRIM|FIRST|SECOND|THIRD) (?=[^()]{0,80}?"
    r"(?:TRIM|OPTIONAL|ITAL|BOLD|HERE|ADD|TAKE))[^a-z()]{1,200}"
    rf"|(?:{_TO_EDITORS}|{_CHANGE})[^()]{{0,500}})\)"
)
_DESK_PARAGRAPH = re.compile(
    rf"\(?(?:{_TO_EDITORS}|{_CHANGE}|[ABP][CM]-[A-Z]|NYT-\d\d-|c\. ?\d{{4}} [A-Z]"
    r"|(?:For use by|Distributed by) .{0,60}News Service)"
    r"|\([^()]{0,300}\b(?i:grafs?|lede|writethru)\b[^()]{0,300}\)$"
)
_DATELINE = re.compile(r"[A-Z]{2}[\w .,'/-]{0,60}\((?:AP|AFP|Xinhua|CNA)\) ?(?:--?|—) ")


def plan(path: str) -> list[Unit]:
    head = units.head_of(path)
    if re.search(r"<FILE[\s>]", head.text[:500]):
        raise WrongFormatError(f"{path}: Annotated Gigaword holds parses, not text; use the plain edition")
    if not _DOC_START.match(head.text):
        raise WrongFormatError(f"{path}: not a Gigaword file (it does not begin with a <DOC> tag)")
    if re.match(r"\s*<doc [^\n]*title=", head.text):
        raise WrongFormatError(f"{path}: this is WikiExtractor's output; use --text")
    return units.content_units(path, head)


def read(unit: Unit, links: bool = True) -> Iterator[Record]:
    limit = prose.MAX_DOCUMENT_CHARACTERS
    for block in units.blocks(unit, units.head_of(unit.path), _DOC_START.match, limit):
        if not isinstance(block, units.Block):
            yield block
            continue
        *elements, rest = _DOC_END.split(block.text.replace("\r\n", "\n").replace("\r", "\n"))
        yield from (_record(block.place, element) for element in elements)
        if rest.strip() and block.ends_file:
            raise UfetError(
                f"{unit.path}, {block.place}: the file is cut short (its last <DOC> is not closed)"
            )
        if rest.strip():
            yield Broken(block.place, "text outside a closed <DOC>")


def _record(place: str, element: str) -> Record:
    tag = _DOC_TAG.search(element)
    attributes = {name.lower(): value for name, value in _ATTRIBUTE.findall(tag[0] if tag else "")}
    if not attributes.get("id") or not attributes.get("type"):
        return Broken(place, "a <DOC> without an id or a type")
    kind = attributes["type"].lower()
    if kind != "story":
        return Skipped(f"gigaword_{kind if kind in _OTHER_TYPES else 'other'}")
    if files.has_bad_bytes(element):
        return Broken(place, files.NOT_UTF8)
    parts = _TEXT_TAG.split(element)
    if len(parts) % 2 == 0:
        return Broken(place, "a <TEXT> that is not closed")
    paragraphs = [p for text in parts[1::2] for p in map(_clean, _PARAGRAPH_TAG.split(text)) if p]
    if not paragraphs:
        return Skipped("empty_document")
    if prose.is_foreign(" ".join(paragraphs[:8])):
        return Skipped("not_english")
    return Document(attributes["id"], paragraphs, place=place)


def _clean(paragraph: str) -> str:
    if not paragraph.strip():
        return ""
    text = prose.unwrap(line for line, _ in groupby(_OTHER_TAG.sub("", paragraph).split("\n")))
    text = prose.tidy(prose.decode_entities(text))
    if _DESK_PARAGRAPH.match(text) and not _DESK_NOTE.match(text):
        return ""
    text = text.replace("``", '"').replace("''", '"').replace(" _ ", " -- ")
    if "(" in text:
        text = _SYMBOL.sub(lambda match: _SPELT_OUT[match[1]], _DESK_NOTE.sub("", text))
        if dateline := _DATELINE.match(text):
            text = text[dateline.end() :]
    return " ".join(text.split())
