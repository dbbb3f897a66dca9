"""What readers give and rules take."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from schemas.errors import UfetError


class WrongFormatError(UfetError):
    """The file is not of the reader's format: skipped and listed in a folder, refused when named."""


@dataclass(frozen=True)
class Unit:
    """The part of a file that one worker mines. Its reader alone knows what the bounds count."""

    path: str
    start: int = 0
    stop: int | None = None
    weight: int = 0  # roughly the bytes of text in it, to spread work evenly


class Link(NamedTuple):
    """An anchor in its clean sentence."""

    text: str
    start: int
    end: int
    target: str  # a normalised Wikipedia title, before redirects
    doubt: str | None = None
    is_italic: bool | None = None  # None where the page's type says nothing


class Document(NamedTuple):
    """Prose to mine for head words, and any links to Wikipedia in it."""

    id: str
    paragraphs: list[str]
    links: tuple[Link, ...] = ()
    place: str = ""  # where it begins in its file: "line 12", "row 3", "record 3"


class Original(NamedTuple):
    """A document with the user's own text behind it, for results that point back into that text."""

    place: str
    text: str  # unchanged: a paragraph's lines with their endings, a record's text, a page's HTML
    start: int  # the characters before `text` in its file; 0 for a record, a message or a page
    paragraphs: list[str]
    fields: dict[str, Any]  # the record's other keys or columns


class Article(NamedTuple):
    """A Wikipedia article."""

    id: str
    title: str
    revision: int  # 0 if unknown; the highest wins when files repeat a page
    definition: str  # the first sentence; empty if there is none
    subject: tuple[int, int] | None  # offsets of the bold name in `definition`
    links: tuple[Link, ...] = ()
    place: str = ""


class Redirect(NamedTuple):
    title: str
    revision: int
    target: str
    to_section: bool


class Skipped(NamedTuple):
    """Sound input that is left out on purpose, counted under its reason."""

    reason: str
    count: int = 1  # type: ignore[assignment]
    is_record: bool = True  # else a part of one, such as a link


class Broken(NamedTuple):
    """A record that cannot be used, in a file that otherwise can."""

    place: str
    reason: str


class LineCount(NamedTuple):
    """How many lines end in a unit's own range. A later unit counts its places from there."""

    lines: int


Record = Document | Article | Redirect | Skipped | Broken | LineCount
Found = Original | Skipped | Broken | LineCount  # what a format of text gives


def line_place(unit: Unit, number: int) -> str:
    """A unit in mid-file cannot know how many lines stand before it."""
    return f"line {number} after byte {unit.start}" if unit.start else f"line {number}"


def place_in_file(place: str, lines_before: int) -> str:
    """`place` counted from the file's start, given the `LineCount`s of the units before its own."""
    found = re.fullmatch(r"line (\d+) after byte \d+", place)
    return f"line {int(found[1]) + 1 + lines_before}" if found else place


class Mention(NamedTuple):
    """What a rule found in a sentence. Offsets are characters of that sentence."""

    start: int
    end: int
    head_start: int
    head_end: int
    kind: str  # one of schemas.tables.MENTION_KINDS
    candidates: tuple[str, ...]  # the singular head, then noun compounds that end in it
    doubt: str | None  # why a rule would not label it
