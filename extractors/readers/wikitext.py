"""Rendering a trimmed paragraph of wikitext from mwparserfromhell's tokens.

Its tree of nodes would cost several times as much as the tokens, and is not needed for plain text.
"""

import re
from collections.abc import Iterator
from functools import partial

from mwparserfromhell.definitions import URI_SCHEMES
from mwparserfromhell.parser import CTokenizer, tokens, use_c
from mwparserfromhell.parser.tokenizer import Tokenizer

from extractors.readers import prose, templates
from extractors.readers.anchors import Anchors
from extractors.readers.sentences import BOLD, END, HOLE, split_sentences
from extractors.readers.templates import SOUND
from extractors.readers.trimming import MAX_NESTING, NestingError

_Tokenizer = CTokenizer if use_c else Tokenizer
_LONGEST_PIECE = 8000  # the tokenizer backtracks, so it is never given more at once
_PLAIN_LINK = re.compile(r"\[\[[^\[\]{}]*\]\]")
# The tokenizer tries "[[http://" both as a link and as an address, which doubles its time at each one.
_BRACKETED_ADDRESS = re.compile(rf"\[\[(?=//|\w++:)(?=//|(?i:{'|'.join(URI_SCHEMES)}):)")
_SIMPLE_LINK = re.compile(r"\[\[([^\[\]{}<>|&:/]++)(?:\|([^\[\]{}<>|&:]*+))?\]\]")
_NEEDS_TOKENS = re.compile(r"[\[{<&:=](?<!:(?= ))")
_BRACKET = re.compile(r"[\[\]{}]")
_QUOTES = re.compile(r"'''*")
_POSSESSIVE = re.compile(r"(?<=\S)'''(?:s\b| )")
_UNSEEN = re.compile(f"[{prose.UNSEEN}]")  # XML cannot hold the control codes that serve as marks
_TRAIL = re.compile(rf"{END}([a-z]+)")
_ASIDE = re.compile(r"\(((?:[^()]++|\([^()]*+\))*+)\)")
_UNSPOKEN = re.compile(rf"[{HOLE}{SOUND}ˈˌː]|[Pp]ronounced|[Pp]ronunciation|\bIPA\b|^\W*listen\W*$")
_SOUND_PHRASE = re.compile(
    rf"(?:,? (?:pronounced|IPA):? {SOUND},?| ?\[?{SOUND}\]?| /[^/ˈ]{{0,30}}ˈ[^/]{{1,40}}/)"
)
_TIGHT_STOP = re.compile(
    rf"\.(?<=[a-z{END})]\.)(?=(?:The|It|He|She|They|This|In) )"
)  # a reference stood there
_LOOSE_STOP = re.compile(r" (?=[,;]|\.(?: [A-Z]|$))")


def render(paragraph: str, anchors: Anchors) -> str:
    """Plain text with single spaces, in which links, bold type and holes are marked."""
    pieces = split_sentences(paragraph) if len(paragraph) > _LONGEST_PIECE else [paragraph]
    text = " ".join(_render_piece(piece, anchors) for piece in pieces)
    text = _TRAIL.sub(lambda trail: trail[1] + END, text if text.isascii() else _UNSEEN.sub("", text))
    text = " ".join((_ASIDE.sub(_spoken_aside, text) if "(" in text else text).split())
    if SOUND in text or "ˈ" in text:
        text = _SOUND_PHRASE.sub("", text)
    text = _TIGHT_STOP.sub(". ", text)
    return (_LOOSE_STOP.sub("", text) if " ," in text or " ." in text or " ;" in text else text).strip()


def _render_piece(piece: str, anchors: Anchors) -> str:
    if len(piece) > _LONGEST_PIECE:
        return HOLE
    _check_nesting(piece)
    if "''" in piece:
        piece = _QUOTES.sub(_Styles().mark, piece)
    # Most paragraphs hold no markup but simple links, and so need no tokenizer.
    parts = _SIMPLE_LINK.split(piece)
    if piece[:1] not in "*#;:-" and not _NEEDS_TOKENS.search("".join(parts[::3])):
        parts[1::3] = map(partial(_link, anchors), parts[1::3], parts[2::3], strict=True)
        del parts[2::3]
        return "".join(parts)
    piece = _BRACKETED_ADDRESS.sub(HOLE + "[", piece)
    stream = iter(_Tokenizer().tokenize(piece, 0, True))
    text, unexpected = _run(stream, anchors)
    return text + HOLE if unexpected else text


def _check_nesting(piece: str) -> None:
    if piece.count("[") + piece.count("{") <= MAX_NESTING:
        return
    depths = {"[": 0, "{": 0}
    for bracket in _BRACKET.findall(_PLAIN_LINK.sub("", piece)):
        kind = "[" if bracket in "[]" else "{"
        depths[kind] = max(0, depths[kind] + (1 if bracket == kind else -1))
        if depths[kind] > MAX_NESTING:
            raise NestingError


class _Styles:
    """Italics vanish. In "''Time'''s" the third quote is an apostrophe, not bold type."""

    is_italic = is_bold = False

    def mark(self, quotes: re.Match[str]) -> str:
        length = len(quotes[0])
        is_possessive = length == 3 and not self.is_bold and _POSSESSIVE.match(quotes.string, quotes.start())
        if length == 2 or (is_possessive and self.is_italic):
            self.is_italic = not self.is_italic
            return "'" * (length - 2)
        self.is_italic ^= length >= 5
        self.is_bold = not self.is_bold
        return "'" + BOLD if length == 4 else BOLD


def _spoken_aside(aside: re.Match[str]) -> str:
    """A bracket without those of its parts that are a pronunciation, a hole or nothing."""
    content = aside[1]
    if content.strip(" \t\xa0,;") == content != "" and not _UNSPOKEN.search(content):
        return aside[0]
    parts = [part.strip(" \t\xa0,") for part in content.split(";") if not _UNSPOKEN.search(part)]
    kept = "; ".join(filter(None, parts))
    is_balanced = kept.count("(") == kept.count(")") and kept.count(BOLD) % 2 == 0
    return f"({kept})" if kept and is_balanced else ""


def _run(stream: Iterator[tokens.Token], anchors: Anchors) -> tuple[str, type | None]:
    """The text up to the next separator or closing token of this level, and that token's type."""
    parts = []
    for token in stream:
        kind = type(token)
        if kind is tokens.Text:
            parts.append(token["text"])
        elif kind is tokens.WikilinkOpen:
            target, closer = _run(stream, anchors)
            words = _run(stream, anchors)[0] if closer is tokens.WikilinkSeparator else None
            parts.append(_link(anchors, target, words))
        elif kind is tokens.HTMLEntityStart:
            parts.append(_entity(stream))
        elif kind is tokens.TemplateOpen:
            parts.append(_template(stream, anchors))
        elif kind is tokens.ExternalLinkOpen:
            closer = _run(stream, anchors)[1]
            # One in brackets without words is a numbered note.
            is_named = closer is tokens.ExternalLinkSeparator
            parts.append(_run(stream, anchors)[0] if is_named else "" if token["brackets"] else HOLE)
        else:
            return "".join(parts), kind
    return "".join(parts), None


def _link(anchors: Anchors, target: str, words: str | None) -> str:
    return anchors.mark(target.lstrip(" :") if words is None else words, target) or HOLE


def _entity(stream: Iterator[tokens.Token]) -> str:
    spelling = "&"
    for token in stream:
        if type(token) is tokens.HTMLEntityEnd:
            break
        spelling += token.get("text") or token.get("char") or "#"
    return prose.visible(prose.decode_entities(spelling + ";"))


def _template(stream: Iterator[tokens.Token], anchors: Anchors) -> str:
    name, closer = _run(stream, anchors)
    values, named = [], {}
    while closer is tokens.TemplateParamSeparator:
        key, (value, closer) = "", _run(stream, anchors)
        if closer is tokens.TemplateParamEquals:
            key, (value, closer) = value.strip(), _run(stream, anchors)
        if not key or key.isdecimal():
            values.append(value.strip())
        elif value.strip():
            named[key] = value.strip()
    return templates.render(templates.canonical(name), values, named)
