"""The pages of a WARC archive, or of a WET file, which holds their text alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fastwarc.warc import ArchiveIterator, WarcRecord, WarcRecordType

from extractors.readers import units
from extractors.records import Broken, Skipped, Unit
from schemas import files
from schemas.errors import UfetError

_PAGE_RECORDS = (WarcRecordType.response, WarcRecordType.resource, WarcRecordType.conversion)
_MARKUP_AFTER_HEADERS = re.compile(rb"(?:[^\r\n]++\r?\n)++\s++(?:\xef\xbb\xbf)?<[!?a-zA-Z]")
_NOT_HTML = Skipped("not_html")


class Page(NamedTuple):
    place: str
    url: str
    body: bytes
    charset: str | None = None
    is_html: bool = True


def read(unit: Unit, most_bytes: int) -> Iterator[Page | Skipped | Broken]:
    """The unit's pages, each cut off after `most_bytes`."""
    number = pages = 0
    with files.open_bytes(unit.path) as stream:
        try:
            for number, record in enumerate(
                ArchiveIterator(stream, parse_http=False, stream_detect=False), 1
            ):
                # Turns count pages only, because a crawl repeats request, response and metadata.
                is_page = record.record_type in _PAGE_RECORDS
                is_own = is_page and units.has_turn(unit, pages)
                pages += is_page
                length = record.content_length
                stored = record.reader.read(min(length, most_bytes)) if is_own else b""
                # The library takes a cut for the end of the archive.
                if "Content-Length" not in record.headers or len(stored) + record.consume() < length:
                    raise UfetError(f"{unit.path}: the archive is cut short inside record {number}")
                if is_own:
                    yield _page(f"record {number}", record, stored, most_bytes)
        except OSError as error:
            raise UfetError(f"{unit.path}: cut short or damaged after record {number} ({error})") from error


def _page(place: str, record: WarcRecord, stored: bytes, most_bytes: int) -> Page | Skipped | Broken:
    url = (record.headers.get("WARC-Target-URI") or "").strip("<>")
    content_type = (record.headers.get("Content-Type") or "").lower()
    if not record.is_http:
        is_text = record.record_type == WarcRecordType.conversion and content_type.startswith("text/plain")
        return Page(place, url, stored, None, not is_text) if is_text or "html" in content_type else _NOT_HTML
    # Some crawlers store the body decoded, under the headers that it was sent with.
    is_decoded = _MARKUP_AFTER_HEADERS.match(stored)
    record.set_bytes_payload(stored)
    try:
        record.parse_http("none" if is_decoded else "all", quirks_mode=True)
        if record.http_headers.status_code != 200:
            return Skipped("http_error")
        if "html" not in (record.http_content_type or "").lower():
            return _NOT_HTML
        body = stored if len(stored) == most_bytes else record.reader.read(most_bytes)
    except OSError as error:
        return Broken(place, f"the response cannot be decoded ({error})")
    return Page(place, url, body, record.http_charset)
