"""E-mail, as one message in a file or many in an mbox: the body that a mail program shows."""

import email
import email.policy
import re
from collections.abc import Iterator

from extractors.readers import units
from extractors.readers.text import plain
from extractors.records import Broken, Found, Skipped, Unit

MAX_MESSAGE_CHARACTERS = 100_000_000  # with its attachments
_FIELDS = ("from", "date", "subject")
_ENVELOPE = re.compile(r"From \S+ .{0,20}?\w{3} +\d\d? \d\d:\d\d")
_HEADERS = re.compile(r"(?:[\w-]+:.*+\n(?:[ \t].*+\n)*+)++")
_MAILER_HEADER = re.compile(r"^(?:MIME-Version|Content-Transfer-Encoding|Message-ID):", re.I | re.M)


def is_mailbox(start: str) -> bool:
    return bool(_ENVELOPE.match(start) and _HEADERS.match(start.partition("\n")[2]))


def is_message(start: str, suffix: str) -> bool:
    """A memo may begin with "From:" too, so without the suffix it takes a header that only programs write."""
    headers = _HEADERS.match(start)
    return bool(headers and (suffix == ".eml" or _MAILER_HEADER.search(headers[0])))


def read_mailbox(unit: Unit, head: units.Head) -> Iterator[Found]:
    for block in units.blocks(unit, head, _ENVELOPE.match, MAX_MESSAGE_CHARACTERS):
        yield _message(block) if isinstance(block, units.Block) else block


def read_message(unit: Unit, head: units.Head) -> Iterator[Found]:
    for block in units.blocks(unit, head, lambda line: False, MAX_MESSAGE_CHARACTERS):
        yield _message(block) if isinstance(block, units.Block) else block


def _message(block: units.Block) -> Found:
    from extractors.readers.web import pages

    data = block.text.lstrip().encode("utf-8", "surrogateescape")
    try:
        message = email.message_from_bytes(data, policy=email.policy.default)
        body = message.get_body(("plain", "html"))
        if body is None:
            return Skipped("empty_document")
        fields = {name: str(message[name] or "") for name in _FIELDS}
        fields["id"] = str(message["message-id"] or "").strip("<> ")
        text = pages.decode(body.get_payload(decode=True), body.get_content_charset())  # type: ignore[arg-type]
        is_html = body.get_content_subtype() == "html"
    # The standard parser notes most defects, but some malformed headers make it fail in these ways.
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        return Broken(block.place, f"not a readable message ({error})")
    if is_html and pages.is_too_deep(text):
        return Broken(block.place, pages.TOO_DEEP)
    return plain.record(block.place, pages.all_text(text) if is_html else text, fields)
