"""Wikilinks as UMass expanded it: Thrift records of links, each with up to 25 words on either side."""

import io
import re
from collections.abc import Iterator
from itertools import count
from typing import IO, Any

import ftfy
from thrift.protocol.TBase import TBase
from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.Thrift import TException, TType
from thrift.transport.TTransport import CReadableTransport

from extractors.links import target_from_url
from extractors.readers import prose, units
from extractors.readers.anchors import Anchors, is_whole_sentence, unmarked
from extractors.readers.sentences import ends_in_abbreviation, split_sentences
from extractors.records import Broken, Document, Record, Skipped, Unit, WrongFormatError
from schemas import files
from schemas.errors import UfetError

MAX_STRING_BYTES = 100_000_000
MAX_LIST_ITEMS = 1_000_000
_WINDOW_WORDS = 25
_MOST_UNITS = 16
_FIRST_FIELDS = (b"\x08\x00\x01", b"\x0b\x00\x02")  # the type and number of `doc_id`, or of `url`


def _struct(fields: dict[int, tuple[int, str, Any]]) -> list[Any]:
    """A struct as Thrift's decoder wants it described. Fields that are not named are skipped."""
    defaults = {name: None for _, name, _ in fields.values()}
    spec = [None] * (max(fields) + 1)
    for number, field in fields.items():
        spec[number] = (number, *field, None)  # type: ignore[call-overload]
    return [type("Struct", (TBase,), {**defaults, "thrift_spec": tuple(spec)}), tuple(spec)]


def _string(name: str) -> tuple[int, str, Any]:
    return TType.STRING, name, "BINARY"  # decoded later: one bad byte must not end the shard


_CONTEXT = _struct({1: _string("left"), 2: _string("right"), 3: _string("middle")})
_MENTION = _struct(
    {1: _string("wiki_url"), 2: _string("anchor_text"), 4: (TType.STRUCT, "context", _CONTEXT)}
)
_ITEM = _struct(
    {
        1: (TType.I32, "doc_id", None),
        2: _string("url"),
        5: (TType.LIST, "mentions", (TType.STRUCT, _MENTION, False)),
    }
)


class _Transport(CReadableTransport):
    """Feeds Thrift's C decoder. Unlike the library's own, it can tell a clean end from a cut."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._buffer = stream, io.BytesIO()

    @property
    def cstringio_buf(self) -> io.BytesIO:
        return self._buffer

    def cstringio_refill(self, partial: bytes, length: int) -> io.BytesIO:
        if length > MAX_STRING_BYTES:
            raise ValueError(f"a field of more than {MAX_STRING_BYTES:,} bytes")
        data = partial + self._stream.read(max(length, units.CHUNK_BYTES))
        if len(data) < length:
            raise EOFError("it ends inside a record")
        self._buffer = io.BytesIO(data)
        return self._buffer

    def has_more(self) -> bool:
        if self._buffer.read(1):
            self._buffer.seek(-1, io.SEEK_CUR)
            return True
        data = self._stream.read(units.CHUNK_BYTES)
        self._buffer = io.BytesIO(data)
        return bool(data)


def plan(path: str) -> list[Unit]:
    head = units.head_of(path)
    if head.text.lstrip().startswith("URL\t"):
        raise WrongFormatError(
            f"{path}: this is Google's release of Wikilinks, which has no text. Use the expanded "
            "release from UMass (iesl.cs.umass.edu/downloads/wiki-link/context-only/)"
        )
    if not head.data.startswith(_FIRST_FIELDS):
        raise WrongFormatError(f"{path}: not a Thrift shard of the UMass Wikilinks release")
    return units.turns(path, units.text_size(path, head), _MOST_UNITS)


def read(unit: Unit, links: bool = True) -> Iterator[Record]:
    with files.open_bytes(unit.path) as stream:
        transport = _Transport(stream)
        protocol = TBinaryProtocolAccelerated(
            transport,
            string_length_limit=MAX_STRING_BYTES,
            container_length_limit=MAX_LIST_ITEMS,
            fallback=False,
        )
        for number in count(1):
            if not transport.has_more():
                return
            item = _ITEM[0]()
            try:
                item.read(protocol)
            except (TException, OverflowError, TypeError, ValueError, RecursionError) as error:
                # Records have no frames, so nothing after a bad length can be found.
                raise UfetError(f"{unit.path}, record {number}: damaged or past a limit ({error})") from error
            if item.doc_id is None and item.url is None:
                raise UfetError(f"{unit.path}, record {number}: not a Wikilinks record")
            if units.has_turn(unit, number):
                yield from _records(f"record {number}", item, links)


def _text(data: bytes | None) -> str:
    text = files.decode(data or b"")
    # The crawler decoded every page with one character set.
    return prose.tidy(prose.decode_entities(text if text.isascii() else ftfy.fix_encoding(text)))


def _records(place: str, item: Any, links: bool) -> Iterator[Record]:
    mentions = item.mentions or []
    contexts = [(mention, mention.context) for mention in mentions if mention.context]
    if (
        sum(len(part or b"") for _, c in contexts for part in (c.left, c.middle, c.right))
        > prose.MAX_DOCUMENT_CHARACTERS
    ):
        yield Broken(place, prose.TOO_LONG)
        return
    if len(contexts) < len(mentions):
        yield Skipped("link_without_context", len(mentions) - len(contexts), is_record=False)
    anchors = Anchors()
    sentences: dict[str, None] = {}  # the windows of neighbouring links overlap
    for mention, context in contexts:
        parts = (context.left, context.middle or mention.anchor_text, context.right, mention.wiki_url)
        if files.has_bad_bytes(files.decode(b" ".join(filter(None, parts)))):
            yield Skipped("context_not_utf8", is_record=False)
            continue
        left, anchor, right, address = map(_text, parts)
        window = _joined(left, anchors.mark(anchor, target_from_url(address) or ""), right)
        if not prose.is_english(window):
            yield Skipped("context_not_english_prose", is_record=False)
            continue
        if links:
            anchors.collect(window, may_be_cut=True)
        sentences.update(dict.fromkeys(_whole_sentences(window, left, right)))
    if sentences or anchors.links:
        identifier = _text(item.url) if item.doc_id is None else str(item.doc_id)
        yield Document(identifier, list(sentences), tuple(anchors.links), place)
    else:
        yield Skipped("empty_document")
    yield from anchors.skipped()


def _joined(left: str, anchor: str, right: str) -> str:
    """The release trimmed each side, so spaces around the anchor have to be guessed."""
    opens_quote = left == '"' or left.endswith((' "', '("'))
    before = (
        ""
        if opens_quote or left.endswith(("(", "[", "“", "‘", "/")) or re.search(r"\w-$", left[-2:])
        else " "
    )
    after = "" if re.match(r"""[.,;:!?)\]”’/]|'s\b|e?s\b(?!\.\w)|-\w|["'](?!\w)""", right) else " "
    return f"{left}{before}{anchor}{after}{right}".strip()


def _whole_sentences(window: str, left: str, right: str) -> list[str]:
    sentences = [unmarked(sentence) for sentence in split_sentences(window)]
    # A full side was cut by the word count, perhaps just before a name or just after "Mr."
    if left.count(" ") + 1 >= _WINDOW_WORDS:
        del sentences[:1]
    if right.count(" ") + 1 >= _WINDOW_WORDS and ends_in_abbreviation(right):
        del sentences[-1:]
    return [sentence for sentence in sentences if is_whole_sentence(sentence)]
