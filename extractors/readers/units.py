"""Cutting a file into byte ranges, and reading each run of lines in exactly one of them."""

import codecs
import io
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, NamedTuple

from extractors.records import Broken, LineCount, Unit, WrongFormatError, line_place
from schemas import files
from schemas.errors import UfetError

UNIT_BYTES = 3_000_000
MAX_UNITS = 4000
CHUNK_BYTES = 1 << 20
_HEAD_BYTES = 1 << 16
# By magic number: how much prose usually shrinks, and the most units. A unit of a compressed file
# has to decompress all that stands before it, so slow codecs get few units.
_CODECS = {b"\x1f\x8b": (2.6, 64), b"\x28\xb5\x2f\xfd": (2.8, 128), b"BZh": (3.4, 8), b"\xfd7zXZ": (3.6, 16)}


class Head(NamedTuple):
    """The start of a file's content: enough to tell its format."""

    data: bytes
    text: str
    codec: bytes  # the compression's magic number; empty for a plain file

    @property
    def is_whole_file(self) -> bool:
        return len(self.data) < _HEAD_BYTES

    @property
    def is_utf16(self) -> bool:
        return self.data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))

    @property
    def has_byte_lines(self) -> bool:
        """Whether the byte 0x0A ends its lines, so that reading can start anywhere."""
        return not self.is_utf16 and (b"\n" in self.data or b"\r" not in self.data)


class Line(NamedTuple):
    number: int  # as `line_place` counts
    start: int  # the characters before it, in a unit that begins its file
    text: str  # with its ending, and any bad bytes as `files.decode` marks them
    is_cut: bool = False  # too long to be read whole
    is_early: bool = False  # a block that begins here belongs to the unit before
    is_late: bool = False  # or to the unit after


class Block(NamedTuple):
    """Lines that belong together: a paragraph, a record, a document."""

    place: str
    start: int
    text: str
    ends_file: bool


def codec_of(path: str) -> bytes:
    with files.open_raw(path) as raw:
        magic = raw.read(8)
    return next((codec for codec in _CODECS if magic.startswith(codec)), b"")


def head_of(path: str) -> Head:
    with files.open_bytes(path) as stream:
        data = stream.read(_HEAD_BYTES)
    text = files.glimpse(data)
    if not text.strip() and len(data) < _HEAD_BYTES:
        raise WrongFormatError(f"{path}: the file is empty")
    return Head(data, text, codec_of(path))


def text_size(path: str, head: Head) -> int:
    """Roughly the bytes that the file holds when decompressed."""
    return int(files.size(path) * (_CODECS[head.codec][0] if head.codec else 1))


def even_units(path: str, extent: int, weight: int, most: int = MAX_UNITS) -> list[Unit]:
    """Equal ranges over `extent`. The last is open-ended, so an estimate of the extent will do."""
    number = max(1, min(most, extent, round(weight / UNIT_BYTES)))
    bounds = [extent * i // number for i in range(number)]
    return [Unit(path, a, b, weight // number) for a, b in zip(bounds, [*bounds[1:], None], strict=True)]


def content_units(path: str, head: Head) -> list[Unit]:
    """Ranges of the decompressed content."""
    size = text_size(path, head)
    most = _CODECS[head.codec][1] if head.codec else MAX_UNITS
    return even_units(path, size, size, most if head.has_byte_lines else 1)


@contextmanager
def open_at(path: str, codec: bytes, offset: int) -> Iterator[IO[bytes]]:
    """The decompressed content from `offset` on."""
    if not codec:
        with files.open_raw(path) as raw:
            raw.seek(offset)
            yield io.BufferedReader(raw, _HEAD_BYTES)  # type: ignore[type-var]
        return
    with files.open_bytes(path) as stream:
        while offset and (skipped := len(stream.read(min(offset, CHUNK_BYTES)))):
            offset -= skipped
        yield stream


class Lines:
    """Each line that begins after a unit's start, to the end of the file.

    Whether a line begins a block may depend on the `reach` lines of text before it. A unit has not seen
    those for its first lines, so the unit before it takes the blocks that begin there.
    """

    def __init__(self, unit: Unit, head: Head, reach: int = 1) -> None:
        self._unit, self._head, self._reach = unit, head, reach
        self._own = 0

    def __iter__(self) -> Iterator[Line]:
        unit, reach = self._unit, self._reach
        stop = math.inf if unit.stop is None else unit.stop
        start, seen, seen_past_stop = 0, 0 if unit.start else reach, 0
        read = self._byte_lines() if self._head.has_byte_lines else self._decoded_lines()
        for number, (offset, text, is_cut) in enumerate(read, 1):
            if offset <= stop:
                self._own += offset > 0
            elif not seen:
                return
            yield Line(number, start, text, is_cut, seen < reach, seen_past_stop >= reach)
            start += len(text)
            if not text.isspace():
                seen += 1
                seen_past_stop += offset > stop

    def count(self) -> Iterator[LineCount]:
        """To be asked once the unit's blocks are read."""
        if self._unit.stop is not None:
            yield LineCount(self._own)

    def _byte_lines(self) -> Iterator[tuple[int, str, bool]]:
        offset = self._unit.start
        with open_at(self._unit.path, self._head.codec, offset) as stream:
            while line := stream.readline(files.MAX_LINE_CHARACTERS):
                begins, offset, rest = offset, offset + len(line), line
                while not rest.endswith(b"\n") and (rest := stream.readline(CHUNK_BYTES)):
                    offset += len(rest)
                if begins > self._unit.start:
                    yield begins, files.decode(line), offset - begins > len(line)
                elif not begins:
                    yield 0, files.decode(line.removeprefix(codecs.BOM_UTF8)), offset > len(line)

    def _decoded_lines(self) -> Iterator[tuple[int, str, bool]]:
        with files.open_bytes(self._unit.path) as raw:
            encoding = "utf-16" if self._head.is_utf16 else "utf-8-sig"
            stream = io.TextIOWrapper(raw, encoding, "surrogateescape", newline="")
            try:
                while line := stream.readline(files.MAX_LINE_CHARACTERS):
                    rest, is_cut = line, False
                    while not rest.endswith(("\r", "\n")) and (rest := stream.readline(CHUNK_BYTES)):
                        is_cut = True
                    yield 0, line, is_cut
            except UnicodeDecodeError as error:
                raise UfetError(f"{self._unit.path}: the UTF-16 text is cut short or damaged") from error


def blocks(
    unit: Unit, head: Head, begins: Callable[[str], object], limit: int
) -> Iterator[Block | Broken | LineCount]:
    """The unit's blocks, for a format in which a line itself shows that it `begins` one."""
    lines = Lines(unit, head)
    texts: list[str] = []
    first, size = None, 0.0
    for line in chain(lines, [None]):
        if line is None or line.number == 1 or begins(line.text):
            if first and not first.is_early:
                place = line_place(unit, first.number)
                block = Block(place, first.start, "".join(texts), line is None)
                yield block if size <= limit else Broken(place, f"longer than {limit:,} characters")
            if line is None or line.is_late:
                break
            first, texts, size = line, [], 0
        size += math.inf if line.is_cut else len(line.text)
        if size <= limit:
            texts.append(line.text)
    yield from lines.count()


def turns(path: str, weight: int, most: int) -> list[Unit]:
    """Units that take records in turn, for a file whose records can only be found from its start."""
    number = max(1, min(most, round(weight / UNIT_BYTES)))
    return [Unit(path, turn, number, weight // number) for turn in range(number)]


def has_turn(unit: Unit, record_number: int) -> bool:
    return record_number % (unit.stop or 1) == unit.start
