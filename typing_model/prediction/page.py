"""Results as a page: the text, with its mentions marked."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from schemas import outputs, pages
from typing_model.prediction.passages import Passage

PAGE = pages.html("predict")
_TYPES_SHOWN = 3
_HUES = {"person": 140, "group": 175, "organization": 280, "location": 215, "place": 215, "time": 52}
_HUES |= {"object": 25, "event": 340}


class _Mark(NamedTuple):
    label: str
    scores: str
    hue: int


def with_scores(types: dict[str, float]) -> str:
    return ", ".join(f"{name} {score:.2f}" for name, score in types.items()) or "(no type)"


def write_page(output: outputs.Output, passages: Iterable[Passage]) -> None:
    paragraphs = ((passage.title, _runs(passage)) for passage in passages)
    pages.write(output, __package__, "typed.html.jinja", paragraphs=paragraphs)


def _runs(passage: Passage) -> Iterator[tuple[str, _Mark | Literal[False] | None]]:
    """Runs of text, each with what follows it: a mark that opens, None where one closes, False at the end."""
    spans = [(offset + example.start, offset + example.end) for example, offset, _ in passage.mentions]
    text, written, ends = passage.text, 0, list[int]()
    marked = sorted(zip(spans, passage.types, strict=True), key=lambda pair: (pair[0][0], -pair[0][1]))
    for (start, end), types in [*marked, ((len(text), 0), None)]:
        while ends and ends[-1] <= start:
            yield text[written : ends[-1]], None
            written = ends.pop()
        yield text[written:start], types is not None and _mark(types)
        written = start
        ends.append(min([end, *ends[-1:]]))  # elements cannot cross, so one ends with the mention around it


def _mark(types: dict[str, float]) -> _Mark:
    """Coloured by its general type, or by its best one on a list that has no general types."""
    shown = list(types)[:_TYPES_SHOWN]
    by_name = zlib.crc32("".join(shown[:1]).encode()) % 360
    hue = next((_HUES[name] for name in types if name in _HUES), by_name)
    return _Mark(", ".join(shown).replace("_", " "), with_scores(types), hue)
