"""What is cached of the inputs that need no parser: labelled files, and text to hold out."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from extractors.readers import READERS
from extractors.records import Broken, Document
from pipelines.build.job import BuildJob, KeyedUnit
from schemas.errors import UfetError
from schemas.example import Example, ExampleWithColumns
from schemas.labelled import NotLabelledError, read_labelled
from schemas.tables import MENTION, SHARD
from schemas.tokens import sentence_key

if TYPE_CHECKING:
    from extractors.mining import Tally

LABELLED_ROW = pa.schema(
    [
        *SHARD,  # only rows of an export have more than `doc_id`, `text`, `start`, `end` and `types`
        MENTION.field("sentence_key"),
        ("threshold", pa.float64()),  # the score from which a teacher's type counts as a label
    ]
)
Tables = Iterator[tuple[str, pa.Table]]  # each with the name of the cached table that it belongs to


def tables(job: BuildJob, unit: KeyedUnit, tally: Tally) -> Tables:
    return _labelled_tables(job, unit, tally) if unit.source else _excluded_tables(unit)


def _labelled_tables(job: BuildJob, unit: KeyedUnit, tally: Tally) -> Tables:
    examples = read_labelled(unit.path, job.freebase_map, tally.set_aside)
    while batch := list(islice(examples, 10_000)):
        tally.counts["labelled rows"] += len(batch)
        yield "labelled", pa.Table.from_pylist(list(map(_labelled_row, batch)), LABELLED_ROW)
    tally.counts["records"] = tally.counts["labelled rows"] + tally.counts["broken"]


def _labelled_row(example: Example) -> dict[str, Any]:
    return {
        "doc_id": example.id,
        "text": example.text,
        "start": example.start,
        "end": example.end,
        "types": example.types,
        "sentence_key": sentence_key(example.text),
        **(example.columns if isinstance(example, ExampleWithColumns) else {}),
    }


def _excluded_tables(unit: KeyedUnit) -> Tables:
    keys = set(map(sentence_key, _excluded_sentences(unit.path)))
    yield "excluded", pa.table({"sentence_key": pa.array(sorted(keys), pa.uint64())})


def _excluded_sentences(path: str) -> Iterator[str]:
    """A labelled file's sentences; of any other text, its lines, paragraphs and their sentences."""
    from extractors.readers.sentences import split_sentences

    try:
        yield from (example.text for example in read_labelled(path))
    except NotLabelledError:
        reader = READERS["text"]
        for record in (record for unit in reader.plan(path) for record in reader.read(unit)):
            if isinstance(record, Broken):
                raise UfetError(f"{path}, {record.place}: {record.reason}") from None
            for paragraph in record.paragraphs if isinstance(record, Document) else ():
                yield paragraph
                yield from split_sentences(paragraph)
