"""The one check of character offsets that a user gives, in a file or through the Python API."""

import reprlib
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from numbers import Real
from typing import Any

from schemas.errors import UfetError

_CONVENTION = "Offsets count characters from 0, and `end` is the first one after the mention"
_quoted = reprlib.Repr(maxstring=60).repr


class RecordError(UfetError, ValueError):
    """A fault in one record or mention. Whoever knows the file and the place adds them."""


def whole_number(value: Any, name: str) -> int:
    """pandas writes 0 as 0.0 once a column has a gap."""
    if type(value) is int:
        return value
    if isinstance(value, Real) and not isinstance(value, bool) and value % 1 == 0:
        return int(float(value))
    raise RecordError(f"`{name}` must be a whole number")


def checked_span(text: str, start: Any, end: Any) -> tuple[int, int]:
    """The offsets as integers, if they hold whole words of `text` with no space at either end."""
    start, end = whole_number(start, "start"), whole_number(end, "end")
    if not (fault := _fault(text, start, end)):
        return start, end
    guesses = (
        f"; likely {cause}, for {_quoted(text[first:last])}"
        for cause, first, last in _other_readings(text, start, end)
        if not _fault(text, first, last)
    )
    raise RecordError(f"the mention from {start} to {end} {fault}{next(guesses, '')}. {_CONVENTION}")


def _fault(text: str, start: int, end: int) -> str | None:
    if not 0 <= start < end <= len(text):
        return f"does not fit its {len(text)} characters"
    if _is_inside_word(text, start) or _is_inside_word(text, end):
        return f"cuts a word ({_quoted(text[start:end])})"
    if text[start].isspace() or text[end - 1].isspace():
        return f"begins or ends with a space ({_quoted(text[start:end])})"
    return None


def _is_inside_word(text: str, offset: int) -> bool:
    """A word also ends at a mark, where its kind of character changes (`{10}km`, `#visit{Oslo}`), and
    anywhere in a script that has no letter case, since several of those have no spaces either."""
    if not 0 < offset < len(text):
        return False
    before, after = map(unicodedata.category, text[offset - 1 : offset + 1])
    if after == "Mn":  # an accent belongs to the letter before it
        return before in ("Lu", "Ll")
    return (before, after) in {("Ll", "Ll"), ("Lu", "Ll"), ("Mn", "Ll"), ("Lu", "Lu"), ("Nd", "Nd")}


def _other_readings(text: str, start: int, end: int) -> Iterator[tuple[str, int, int]]:
    for name, codec, width in (
        ("UTF-16 units, as JavaScript does", "utf-16-le", 2),
        ("UTF-8 bytes", "utf-8", 1),
    ):
        with suppress(UnicodeError):
            encoded = text.encode(codec)
            if 0 <= start < end <= len(encoded) // width:
                first, last = (len(encoded[: width * offset].decode(codec)) for offset in (start, end))
                yield f"the offsets count {name}", first, last
    yield "`end` is inclusive", start, end + 1
    yield "the offsets count from 1", start - 1, end - 1
    yield "the offsets count from 1 and `end` is inclusive", start - 1, end
    yield "`end` is one too far", start, end - 1
