"""The English prose of a page, and the links in it to Wikipedia. Resiliparse tells it from the furniture."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import cast

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import DocumentNode, ElementNode, HTMLTree

from extractors.links import target_from_url
from extractors.readers import prose
from extractors.readers.anchors import Anchors, unmarked
from extractors.readers.sentences import HOLE, has_final_stop, split_sentences

_NOT_PROSE = """
    h1, h2, h3, h4, h5, h6, pre, figcaption, caption, th, dt, rt, del, address, dialog, [role$=dialog],
    .sr-only, .screen-reader-text, [class$=d-none], [style*="-999"],
    .byline, [class$=caption], [class^=newsletter]
"""
_extract = partial(
    extract_plain_text,
    main_content=True,
    comments=False,
    list_bullets=False,
    alt_texts=False,
    skip_elements=[_NOT_PROSE],
)
# "comments-open" and "has-sidebar" say what an element has, not what it is.
_STATE = re.compile(
    r"(?<!\S)(?:(?:has|with|without|no|category|tag)[-_]\S+|\S+[-_](?:open|closed|enabled|disabled))(?!\S)"
)
_STATEFUL = ", ".join(
    f"[class*={name}]"
    for name in ("comment", "sidebar", "footer", "related", "cookie", "nav", "share", "social")
)
_CONTENT = re.compile(r"\s*(?:post|article|h?entry|story|content)(?:[-_]+(?:body|content|text))?(?!\S)")
_MARKED = "sup, math, a[href^='#'], span[class*=note], a[href*=wikipedia i], time, p label, p button"
_OWN_MARKS = re.compile(r"[\x01-\x05]|&#(?:0*[1-5](?!\d)|[xX]0*[1-5](?![\da-fA-F]));?")
_BETWEEN_MARKS = re.compile(r"[^\x01-\x05]+")
_NOTE = re.compile(r"[\s\[(]*(?:\d[\d,–\s-]{0,20}|[a-z*†‡§])[\s\])]*")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_BLOCK_END = re.compile(r"\n\n|\t|\n(?![a-z])")  # a sentence may run on after a <br>
# Notices have no markup in common, but they all address the visitor about the site.
_NOTICE = [
    re.compile(r"\b(?:cookies?|javascript)\b", re.I),
    re.compile(r"\b(?:we|our|you|your|please|this (?:web ?)?site)\b", re.I),
    re.compile(
        r"\b(?:accept|agree|consent|enabled?|disabled|cookie (?:policy|settings)|use[sd]? (?:\w+ )?cookies"
        r"|cookies (?:to|on your|help))\b",
        re.I,
    ),
]
_NOTICE_OPENING = re.compile(r"©|Copyright |We and our (?:\d+ )?partners|We \w+ (?:about )?your privacy")
_LONGEST_NOTICE = 600
_SENTENCE_END = re.compile(r"[a-z)][.!?](?![a-z])")
_MOST_IN_LINKS = 0.5
_FEWEST_SPACES = 3
_WIKIPEDIA = re.compile(r"(?:https?:)?//(?:[\w-]+\.)*wikipedia\.org(?:[:/]|$)", re.I)


def parse(html: str) -> HTMLTree:
    return HTMLTree.parse(_OWN_MARKS.sub(" ", html))


def is_wikipedia(url: str, tree: HTMLTree | None) -> bool:
    if _WIKIPEDIA.match(url) or tree is None:
        return bool(_WIKIPEDIA.match(url))
    canonical = (link.get_attribute("href") or "" for link in _select(tree.document, "link[rel=canonical]"))
    return any(map(_WIKIPEDIA.match, canonical)) or (tree.title or "").endswith(
        (" - Wikipedia", "Wikipedia, the free encyclopedia")
    )


def blocks_of_page(tree: HTMLTree, anchors: Anchors) -> list[str]:
    """Runs of whole sentences, with their links marked."""
    _mark(tree, anchors)
    _drop_lone_links(tree)
    _spare_content(tree)
    if blocks := _sentences(_BLOCK_END.split(_extract(tree))):
        return blocks
    # An application keeps its words in <noscript>, and a wrapper's name can hide all that is in it.
    for element in _select(tree.document, "[class], [id]"):
        _unname(element)
    return _sentences(_BLOCK_END.split(_extract(tree, noscript=True)))


def blocks_of_text(text: str) -> list[str]:
    """The same of a page whose text a crawler has extracted, with a block on each line."""
    return _sentences(_OWN_MARKS.sub(" ", text).splitlines())


def paragraphs(blocks: list[str], anchors: Anchors | None) -> Iterator[str]:
    for block in blocks:
        if prose.is_foreign(block):
            continue
        if anchors:
            anchors.collect(block)
        if HOLE in block or "\ufffd" in block:
            block = " ".join(s for s in split_sentences(block) if HOLE not in s and "\ufffd" not in s)
        if block:
            yield unmarked(block)


def _select(root: DocumentNode | ElementNode | None, selector: str) -> Sequence[ElementNode]:
    # Iterating over the library's own list takes quadratic time.
    return root.query_selector_all(selector).values() if root else ()


def _mark(tree: HTMLTree, anchors: Anchors) -> None:
    """Write into the text what the extractor would lose: notes, formulas, dates and links."""
    # Innermost first, so that no element is changed after the one that held it.
    for element in reversed(_select(tree.document, _MARKED)):
        words = element.text or ""
        if element.tag in ("time", "label", "button"):  # left out, they would leave a gap in their sentence
            element.replace_with(tree.create_text_node(words))  # type: ignore[arg-type]
        elif element.tag == "math":
            element.text = HOLE
        elif target := target_from_url(element.get_attribute("href") or ""):
            element.text = anchors.mark(" ".join(re.split(r"\s+", words)), target)
        elif element.tag == "sup" and words.isdecimal():
            element.text = words.translate(_RAISED)  # a note or a power, as `without_notes` finds
        elif _NOTE.fullmatch(words[:40]) and (element.tag == "sup" or _touches_a_word(element)):
            element.text = ""


def _touches_a_word(link: ElementNode) -> bool:
    return not (link.prev and (link.prev.text or "")[-1:].isspace())


def _drop_lone_links(tree: HTMLTree) -> None:
    """A block that is all one link leads to another page."""
    for link in reversed(_select(tree.document, ":is(p, li, div, td) > a[href]:only-child")):
        if link.parent and (link.parent.text or "").strip() == (link.text or "").strip():
            link.text = ""


def _spare_content(tree: HTMLTree) -> None:
    """Take from the page's content the names that would make it pass for furniture."""
    for element in _select(tree.document, _STATEFUL):
        names = element.class_name or ""
        content = _CONTENT.match(names)
        element.class_name = content[0] if content else _STATE.sub("", names)
    for selector in ("main, [role=main]", "[itemprop=articleBody]", "h1"):
        found = _select(tree.document, selector)
        holder = found[0] if len(found) == 1 else None
        while holder:
            _unname(holder)
            holder = holder.parent_element
    # The extractor takes a list with a few links, or near the top of the tree, for a menu.
    for items in _select(tree.document, "ul:not([role])"):
        words = (items.text or "").strip()
        in_links = sum(len(link.text or "") for link in _select(items, "a"))
        if _SENTENCE_END.search(words) and in_links < _MOST_IN_LINKS * len(words):
            block = cast(ElementNode, tree.create_element("div"))
            for name in items.attribute_names:
                block.set_attribute(name, items.get_attribute(name) or "")
            block.append(*items.child_nodes.values())
            items.replace_with(block)


def _unname(element: ElementNode) -> None:
    for name in ("class", "id"):
        if element.has_attribute(name):
            element.set_attribute(name, "")


def _sentences(blocks: list[str]) -> list[str]:
    """The blocks that read as prose, each once, less any last words that end no sentence."""
    kept: dict[str, str] = {}
    for block in blocks:
        if block.count(" ") < _FEWEST_SPACES:
            continue
        text = _BETWEEN_MARKS.sub(lambda match: prose.visible(match[0]), block)
        text = " ".join(prose.with_free_dashes(prose.without_notes(text)).split())
        if not has_final_stop(text):
            text = " ".join(list(split_sentences(text))[:-1])
        if text.count(" ") >= _FEWEST_SPACES and not _is_notice(text):
            kept.setdefault(unmarked(text), text)
    return list(kept.values())


def _is_notice(text: str) -> bool:
    if _NOTICE_OPENING.match(text):
        return True
    return len(text) <= _LONGEST_NOTICE and all(pattern.search(text) for pattern in _NOTICE)
