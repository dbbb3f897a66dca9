"""Web pages, as HTML files, in WARC archives or as the text of WET files."""

import re
from collections.abc import Iterator

from extractors.readers import prose, units
from extractors.readers.anchors import Anchors
from extractors.readers.web import archive, main_text, pages
from extractors.records import Broken, Document, Original, Record, Skipped, Unit, WrongFormatError
from schemas import files

MAX_PAGE_BYTES = 50_000_000
_HTML_NAME = re.compile(r"\.[xs]?html?(?:\.(?:gz|bz2|xz|zst))?$", re.I)
_HTML_TAG = re.compile(r"<(?:!doctype html|html|head|body)\b", re.I)
_TEXT_SHARE = 10  # a crawl is mostly markup and scripts
_MOST_UNITS = 8


def plan(path: str) -> list[Unit]:
    head = units.head_of(path)
    is_markup = head.text.lstrip().startswith("<") and _HTML_TAG.search(head.text)
    if not (_is_warc(head) or is_markup or (_HTML_NAME.search(path) and "\0" not in head.text)):
        raise WrongFormatError(f"{path}: neither an HTML page nor a WARC archive")
    share = 1 if "WARC-Type: conversion" in head.text else _TEXT_SHARE
    most = _MOST_UNITS * _TEXT_SHARE // share if _is_warc(head) else 1
    return units.turns(path, units.text_size(path, head) // share, most)


def read(unit: Unit, links: bool = True) -> Iterator[Record]:
    for page in _pages(unit):
        anchors = Anchors()
        found = _original(page, anchors, links, with_wikipedia=False)
        if isinstance(found, Original):
            name = found.fields.get("url") or prose.content_id(found.paragraphs)
            yield Document(name, found.paragraphs, tuple(anchors.links), found.place)
            yield from anchors.skipped()
        else:
            yield found


def originals(path: str) -> Iterator[Original | Skipped | Broken]:
    """The pages of a whole file, each with its decoded HTML."""
    plan(path)
    return (_original(page, Anchors(), links=False, with_wikipedia=True) for page in _pages(Unit(path)))


def _is_warc(head: units.Head) -> bool:
    return head.data.startswith(b"WARC/")


def _pages(unit: Unit) -> Iterator[archive.Page | Skipped | Broken]:
    if _is_warc(units.head_of(unit.path)):
        yield from archive.read(unit, MAX_PAGE_BYTES + 1)
    else:
        with files.open_bytes(unit.path) as stream:
            yield archive.Page("line 1", "", stream.read(MAX_PAGE_BYTES + 1))


def _original(
    page: archive.Page | Skipped | Broken, anchors: Anchors, links: bool, with_wikipedia: bool
) -> Original | Skipped | Broken:
    if not isinstance(page, archive.Page):
        return page
    if len(page.body) > MAX_PAGE_BYTES:
        return Broken(page.place, f"a page of more than {MAX_PAGE_BYTES:,} bytes")
    url, text = prose.tidy(page.url), pages.decode(page.body, page.charset)
    if page.is_html and pages.is_too_deep(text):
        return Broken(page.place, pages.TOO_DEEP)
    tree = main_text.parse(text) if page.is_html else None
    if not with_wikipedia and main_text.is_wikipedia(url, tree):
        return Skipped("wikipedia_page")
    blocks = main_text.blocks_of_page(tree, anchors) if tree else main_text.blocks_of_text(text)
    if not blocks:
        return Skipped("no_main_text")
    # Templates often leave lang="en" on a page in another language, so the words decide.
    if not prose.is_english(" ".join(blocks)):
        return Skipped("not_english")
    paragraphs = list(main_text.paragraphs(blocks, anchors if links else None))
    return Original(page.place, text, 0, paragraphs, {"url": url} if url else {})
