"""The mentions of whole documents, each with its place in the user's own text."""

import os
import sys
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from extractors.parsers import load_parser, resolve_parser
from extractors.parsers.batches import BatchedParser, pieces
from extractors.records import Original
from extractors.tree import Tree
from extractors.typeable import typeable_mentions
from pipelines.documents import reading
from pipelines.documents.alignment import Aligner
from schemas.errors import UfetError
from schemas.example import Example
from schemas.outputs import AnyPath
from typing_model.mentions import names_a_file
from typing_model.prediction.passages import COLUMNS, DOCUMENT_COLUMNS, Mention, Passage, Source, kept_fields


@dataclass
class _Document:
    file: str | None
    is_html: bool
    original: Original
    id: str = field(init=False)
    fields: dict[str, Any] = field(init=False)

    def __post_init__(self) -> None:
        try:
            self.id, self.fields = kept_fields(self.original.fields, (), Documents.columns)
        except UfetError as error:
            raise UfetError(
                f"{', '.join(filter(None, (self.file, self.original.place)))}: {error}"
            ) from error

    @cached_property
    def aligner(self) -> Aligner:
        return Aligner(self.original.text, self.original.paragraphs, self.is_html)

    def passage(self, paragraph: str, trees: list[Tree]) -> Passage:
        found: list[tuple[Example, int]] = []
        end = 0
        for tree in trees:
            offset = paragraph.index(tree.text, end)
            end = offset + len(tree.text)
            found += (
                (Example(tree.text, m.start, m.end, id=self.id), offset) for m in typeable_mentions(tree)
            )
        spans = self.aligner.spans(paragraph, [(at + e.start, at + e.end) for e, at in found])
        mentions = [Mention(*each, self._columns(span)) for each, span in zip(found, spans, strict=True)]
        label = self.id or self.fields.get("url") or (self.original.place if self.file is None else None)
        return Passage(
            paragraph, mentions, self.fields, " · ".join(map(str, filter(None, (self.file, label))))
        )

    def _columns(self, span: tuple[int, int] | None) -> dict[str, Any]:
        start, end = (self.original.start + offset for offset in span) if span else (None, None)
        return {"file": self.file, "doc_place": self.original.place, "doc_start": start, "doc_end": end}


class Documents(Source):
    columns = (*COLUMNS, *DOCUMENT_COLUMNS)

    def __init__(
        self,
        texts: reading.Text | Iterable[reading.Text],
        patterns: AnyPath | Iterable[AnyPath] = (),
        skip_broken: bool = False,
    ) -> None:
        first = texts[0] if isinstance(texts, list | tuple) and texts else texts
        if isinstance(first, os.PathLike) or (isinstance(first, str) and names_a_file(first)):
            raise UfetError(f"{first} is a path, not a text; give it as files=")
        if hasattr(texts, "columns"):  # whose items would be the columns' names
            raise UfetError('give a table as dicts, as from .to_dict("records") or .to_pylist()')
        self.texts = [texts] if isinstance(texts, str | Mapping) else texts
        self.patterns = [
            os.fspath(pattern)
            for pattern in ([patterns] if isinstance(patterns, str | os.PathLike) else patterns)
        ]
        self.skip_broken = skip_broken
        self._has_told = False

    def check(self) -> int | None:
        if not isinstance(self.texts, Collection):
            return None
        return sum(len(text) for document in self._documents() for text in document.original.paragraphs)

    def passages(self) -> Iterator[Passage]:
        with_parser: deque[tuple[_Document, str]] = deque()

        def paragraphs() -> Iterator[str]:
            for document in self._documents():
                for paragraph in document.original.paragraphs:
                    # Cut here, or the parser would hold all the trees of a book that is one long line.
                    for piece in pieces(paragraph, BatchedParser.piece_characters):
                        with_parser.append((document, piece))
                        yield piece

        for trees in load_parser(resolve_parser()).parse(paragraphs()):
            document, paragraph = with_parser.popleft()
            yield document.passage(paragraph, trees)

    def _documents(self) -> Iterator[_Document]:
        for number, text in enumerate(self.texts, 1):
            yield _Document(None, False, reading.from_text(text, number))
        for pattern in self.patterns:
            for found in reading.from_files(pattern, self.skip_broken, self._tell):
                yield _Document(*found)
        self._has_told = True

    def _tell(self, line: str) -> None:
        if not self._has_told:
            print(line, file=sys.stderr)
