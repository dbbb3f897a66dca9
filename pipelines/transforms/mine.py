"""From documents to their mentions."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import apache_beam as beam

from extractors.parsers import ParserSettings, load_parser, resolve_parser
from extractors.readers import prose
from extractors.readers.text import plain
from extractors.records import Document, Original, Record
from pipelines.transforms.rows import PARAGRAPH_BREAK, Row, mention_rows
from schemas.errors import UfetError
from schemas.labelled.layouts import record_id

_BATCH_CHARACTERS = 200_000


class MineMentions(beam.PTransform):
    """A row for each nominal, name and pronoun that no rule doubts, as `ufet build` mines them.

    A document is a string, or a dict with `text` and an optional `id`. The arguments are those of the
    command's `--parser`, `--parser-model`, `--parser-device` and `--parser-arithmetic`.
    """

    def __init__(
        self,
        parser: str = "spacy",
        model: str | None = None,
        device: str | None = None,
        arithmetic: str | None = None,
    ) -> None:
        super().__init__()
        self._settings = resolve_parser(parser, model, device, arithmetic)

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        batches = beam.BatchElements(
            _BATCH_CHARACTERS, _BATCH_CHARACTERS, element_size_fn=lambda row: len(str(row["text"])) + 1
        )
        return (
            documents
            | "Check" >> beam.Map(_as_row).with_output_types(dict[str, Any])
            | "Batch" >> batches
            | "Mine" >> beam.FlatMap(_mine, self._settings).with_output_types(dict[str, Any])
        )


def _is_gap(value: Any) -> bool:
    return value is None or value != value  # pandas writes one as NaN


def _as_row(document: Any) -> Any:
    row = {"text": document} if isinstance(document, str) else document
    if not isinstance(row, Mapping) or "text" not in row:
        raise UfetError(f"MineMentions takes strings, or dicts with `text`, and got {document!r:.100}")
    if not (isinstance(row["text"], str) or _is_gap(row["text"])):
        raise UfetError(f"MineMentions: `text` must be a string, not {row['text']!r:.100}")
    return dict(row)


def _mine(batch: Any, settings: ParserSettings) -> Iterator[Any]:
    return mention_rows(map(_record, batch), partial(load_parser, settings), "candidates")


def _record(row: Row) -> Record:
    place = str(row.get("place") or "")
    if row.get("is_clean") and row["text"]:  # a second cleaning would decode "&amp;lt;" twice
        paragraphs = row["text"].split(PARAGRAPH_BREAK)
    elif isinstance(found := plain.record(place, row["text"], row), Original):
        paragraphs = found.paragraphs
    else:
        return found
    name = "" if _is_gap(row.get("id")) else record_id(row)
    return Document(name or prose.content_id(paragraphs), paragraphs, place=place)
