"""From a corpus's files to rows."""

import logging
import os
from collections.abc import Callable, Iterator
from typing import Any

import apache_beam as beam

from extractors.readers import READERS
from extractors.records import Article, Broken, Document, Skipped, Unit
from extractors.tree import Parser
from pipelines.build.inputs import find_inputs
from pipelines.build.settings import Filters
from pipelines.build.units import cut_inputs
from pipelines.transforms.rows import PARAGRAPH_BREAK, Row, count, count_drop, mention_rows
from schemas import files
from schemas.errors import UfetError
from schemas.registry import CORPORA, MINED

_log = logging.getLogger("ufet")


class _Read(beam.PTransform):
    corpora: tuple[str, ...]
    rows_of: Callable[[str, Unit, float], Iterator[Row]]

    def __init__(
        self, corpus: str, *paths: str | os.PathLike[str], max_broken_share: float = Filters.max_broken_share
    ) -> None:
        super().__init__()
        if corpus not in self.corpora or not paths:
            names = ", ".join(self.corpora)
            raise UfetError(f"{type(self).__name__} takes a corpus ({names}), then files, folders or globs")
        self._corpus, self._paths = corpus, tuple(files.absolute(os.fspath(path)) for path in paths)
        self._share = max_broken_share

    def expand(self, start: beam.pvalue.PBegin) -> beam.PCollection:
        corpus, paths, share, rows_of = self._corpus, self._paths, self._share, self.rows_of
        return (
            start
            | beam.Impulse()
            | "Plan" >> beam.FlatMap(lambda _: _units(corpus, paths))
            | "Spread" >> beam.Reshuffle()
            | "Read"
            >> beam.FlatMap(lambda unit: rows_of(corpus, Unit(*unit), share)).with_output_types(
                dict[str, Any]
            )
        )


def _units(corpus: str, paths: tuple[str, ...]) -> list[tuple[str, int, int | None, int]]:
    inputs, skipped = find_inputs({corpus: paths}, lambda path: False, [])
    cut = cut_inputs(inputs, {corpus: ""}, None)
    if cut.unreadable:
        raise UfetError("\n".join(cut.unreadable))
    for cause in skipped + cut.skipped:
        _log.warning("Skipped %s", cause)
        count("skipped_files")
    return [(unit.path, unit.start, unit.stop, unit.weight) for unit in cut.units]


def _sound_records(corpus: str, unit: Unit, share: float, links: bool) -> Iterator[Document | Article]:
    records, broken = 0, []
    for record in READERS[corpus].read(unit, links):
        records += record.count * record.is_record if isinstance(record, Skipped) else 1
        match record:
            case Skipped():
                count_drop(record.reason, record.count)
            case Broken():
                count_drop("broken_record")
                broken.append(f"{unit.path}, {record.place}: {record.reason}")
            case Document() | Article():
                yield record
    if len(broken) > max(share * records, 1 if share else 0):
        raise UfetError(f"{broken[0]}. With {len(broken):,} broken records, it is past max_broken_share.")
    for cause in broken:
        _log.warning("Set aside %s", cause)


def _documents(corpus: str, unit: Unit, share: float) -> Iterator[Row]:
    for record in _sound_records(corpus, unit, share, links=False):
        text = record.definition if isinstance(record, Article) else PARAGRAPH_BREAK.join(record.paragraphs)
        count("documents" if text else "dropped_empty_document")
        if text:
            yield {"id": record.id, "text": text, "file": unit.path, "place": record.place, "is_clean": True}


def _links(corpus: str, unit: Unit, share: float) -> Iterator[Row]:
    def no_parser() -> Parser:
        raise AssertionError("links are not parsed")

    records = _sound_records(corpus, unit, share, links=True)
    without_prose = (Document(record.id, [], record.links, record.place) for record in records)
    return (row | {"file": unit.path} for row in mention_rows(without_prose, no_parser, "target"))


class ReadDocuments(_Read):
    """A row with `id`, `text`, `file` and `place` for each document, cleaned as `ufet build` cleans it.

    `corpus` is the name of that command's flag. Of a Wikipedia article, the text is its first sentence.
    """

    corpora, rows_of = MINED, staticmethod(_documents)


class ReadLinks(_Read):
    """A mention for each link to Wikipedia that no rule doubts. `target` is the title, before redirects."""

    corpora, rows_of = tuple(name for name in MINED if CORPORA[name].has_links), staticmethod(_links)
