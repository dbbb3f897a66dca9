"""The pages of a MediaWiki XML dump or export."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from lxml import etree

from extractors.readers import bzip2, prose, units
from extractors.records import Broken, Unit, WrongFormatError
from schemas import files
from schemas.errors import UfetError

MAX_PAGE_BYTES = 100_000_000
_BZIP2 = b"BZh"
_ROOT = re.compile(r"<mediawiki(?:\s[^<>]*)?>")
_LANGUAGE = re.compile(r"""xml:lang=["']([\w-]+)|<dbname>(\w{2,3})wiki</dbname>""")
_TAG = re.compile(rb"<(page|/page|/mediawiki)(?:\s[^<>]{0,200})?>")
_LONGEST_TAG = 220


class Page(NamedTuple):
    id: str
    title: str
    namespace: str | None  # dumps from before 2012 do not say
    revision: int
    redirect: str | None
    text: str


def plan(path: str) -> list[Unit]:
    """Ranges of the stored bytes for bzip2, else of the content. A page belongs where its tag begins."""
    head = units.head_of(path)
    if re.match(r"\d+:\d+:", head.text):
        raise WrongFormatError(f"{path}: the index of a multistream dump, which is not needed; name the dump")
    if not head.text.lstrip().startswith("<") or not _ROOT.search(head.text):
        raise WrongFormatError(f"{path}: not a Wikipedia XML dump or export (no <mediawiki> element)")
    if declared := _LANGUAGE.search(head.text):
        language = declared[1] or declared[2]
        if language.lower().partition("-")[0] not in ("en", "simple"):
            raise WrongFormatError(f"{path}: the dump's language is {language!r}; only English can be mined")
    if head.codec == _BZIP2 and not head.is_utf16:
        return units.even_units(path, files.size(path), units.text_size(path, head))
    return units.content_units(path, head)


def _chunks(unit: Unit) -> Iterator[tuple[bytes, bool]]:
    """Content from the unit's start to the end of the file, and whether each piece is the unit's own."""
    codec = units.codec_of(unit.path)
    if not unit.start and unit.stop is None and units.head_of(unit.path).is_utf16:
        yield from ((f"{line}\n".encode(), True) for line in files.read_lines(unit.path))
    elif codec == _BZIP2:
        with files.open_raw(unit.path) as raw:
            for offset, content in bzip2.blocks(raw, unit.start):
                yield content, unit.stop is None or offset < unit.stop
    else:
        with units.open_at(unit.path, codec, unit.start) as stream:
            if unit.stop is not None:
                for offset in range(unit.start, unit.stop, units.CHUNK_BYTES):
                    yield stream.read(min(units.CHUNK_BYTES, unit.stop - offset)), True
            for chunk in iter(partial(stream.read, units.CHUNK_BYTES), b""):
                yield chunk, unit.stop is None


def _pieces(unit: Unit) -> Iterator[tuple[bytes, bytes, bool]]:
    """The content cut at page tags: what precedes a tag, its name if any, and whether the unit owns it."""
    tail, owned = b"", 0
    for chunk, is_own in _chunks(unit):
        data, done = tail + chunk, 0
        owned = len(data) if is_own else owned
        for tag in _TAG.finditer(data):
            yield data[done : tag.start()], tag[1], tag.start() < owned
            done = tag.end()
        cut = max(done, len(data) - _LONGEST_TAG)  # a tag may go on in the next chunk
        yield data[done:cut], b"", is_own or cut < owned
        tail, owned = data[cut:], owned - cut


def pages(unit: Unit) -> Iterator[Page | Broken]:
    # Each page is parsed alone, so no DTD is read and no entity of one can be expanded.
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True)
    parts: list[bytes] | None = None
    size, is_closed = 0, False
    for content, tag, is_own in _pieces(unit):
        if parts is not None:
            if size <= MAX_PAGE_BYTES:
                parts.append(content)
            size += len(content)
            if not tag:
                continue
            if tag != b"/page":
                yield Broken(_place(b"".join(parts[:9])), "a <page> that is not closed")
            elif size > MAX_PAGE_BYTES:
                yield Broken(_place(b"".join(parts[:9])), f"a <page> of more than {MAX_PAGE_BYTES:,} bytes")
            else:
                yield _page(b"".join([b"<page>", *parts, b"</page>"]), parser)
            parts = None
        if tag:
            is_closed = tag == b"/mediawiki"
        if tag == b"page" and is_own:
            parts, size = [], 0
        elif not is_own and (tag == b"page" or is_closed):
            return
    # A unit that starts after the last tag has seen none, and cannot judge.
    if not is_closed and (parts is not None or size or not unit.start):
        raise UfetError(f"{unit.path}: the dump is cut short (it ends before </mediawiki>)")


def _place(xml: bytes) -> str:
    title = re.search(rb"<title>([^<]{1,300})", xml[:2000])
    return f"page {files.decode(title[1])!r}" if title else "a page without a title"


def _page(xml: bytes, parser: etree.XMLParser) -> Page | Broken:
    try:
        page = etree.fromstring(xml, parser)
    except etree.XMLSyntaxError as error:
        if files.has_bad_bytes(files.decode(xml)):
            return Broken(_place(xml), files.NOT_UTF8)
        return Broken(_place(xml), f"not well-formed XML ({error.error_log[0].message[:200]})")
    fields = {child.tag: child for child in page}
    title, identifier, namespace = (
        (fields[name].text or "").strip() if name in fields else "" for name in ("title", "id", "ns")
    )
    revisions = [(_number(item.findtext("id")), item) for item in page.iterchildren("revision")]
    if not title or not revisions:
        return Broken(_place(xml), "a <page> without a title or a revision")
    number, revision = max(reversed(revisions), key=lambda pair: pair[0])
    text = revision.findtext("text") or ""
    if len(text) > prose.MAX_DOCUMENT_CHARACTERS:
        return Broken(_place(xml), prose.TOO_LONG)
    redirect = fields["redirect"].get("title") if "redirect" in fields else None
    return Page(identifier or title, title, namespace or None, number, redirect, text)


def _number(text: str | None) -> int:
    return int(text) if text and re.fullmatch(r"\s*[0-9]{1,18}\s*", text) else 0
