"""What is cached of the inputs that need no parser: labelled files, gazetteers and text to hold out."""

from collections.abc import Iterable, Iterator
from itertools import batched, groupby, starmap
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from extractors.readers import READERS
from extractors.records import Broken, Document
from pipelines.build.job import BuildJob, KeyedUnit
from pipelines.build.knowledge.gazetteer import read_entries
from pipelines.dataset.held_out import GOLD_SOURCES, keys_of
from schemas.errors import UfetError
from schemas.example import Example, ExampleWithColumns
from schemas.labelled import NotLabelledError, labelled_texts, read_placed
from schemas.tables import SHARD

if TYPE_CHECKING:
    from extractors.mining import Tally

LABELLED_ROW = pa.schema(
    [
        *SHARD,  # only rows of an export have more than the mention, its id, place and types
        ("threshold", pa.float64()),  # the score from which a teacher's type counts as a label
    ]
)
Tables = Iterator[tuple[str, pa.Table]]  # each with the name of the cached table that it belongs to


def tables(job: BuildJob, unit: KeyedUnit, tally: Tally) -> Tables:
    path = unit.copy or unit.path
    if unit.source:
        yield from _labelled_tables(job, unit, path, tally)
    elif unit.corpus == "gazetteer":
        for table in read_entries(path, tally.set_aside):
            tally.counts["gazetteer names"] += len(table)
            yield "names", table
        tally.counts["records"] = tally.counts["gazetteer names"] + tally.counts["broken"]
    else:
        yield _held_out(_excluded_texts(path))


def _labelled_tables(job: BuildJob, unit: KeyedUnit, path: str, tally: Tally) -> Tables:
    examples = read_placed(path, job.freebase_map, tally.set_aside)
    for batch in batched(examples, 10_000, strict=False):
        tally.counts["labelled rows"] += len(batch)
        rows = list(starmap(_labelled_row, batch))
        yield "labelled", pa.Table.from_pylist(rows, LABELLED_ROW)
        if unit.split != "train":
            # Mined rows that come back from an export hold nothing out, as they did not when they were mined.
            yield _held_out(row["text"] for row in rows if unit.source in GOLD_SOURCES or "corpus" not in row)
    tally.counts["records"] = tally.counts["labelled rows"] + tally.counts["broken"]
    if unit.split != "train" and unit.source in GOLD_SOURCES:
        texts: list[str] = []  # those without a sound mention too
        try:
            texts.extend(labelled_texts(path))
        except UfetError:
            if not tally.counts["broken"]:  # else it stopped at a line that is listed already
                raise
        yield _held_out(texts)


def _labelled_row(place: str, example: Example) -> dict[str, Any]:
    columns = example.columns if isinstance(example, ExampleWithColumns) else {}
    return {
        "place": None if "corpus" in columns else place,  # an exported row keeps the origin that it had
        "doc_id": example.id,
        "text": example.text,
        "start": example.start,
        "end": example.end,
        "types": example.types,
        **columns,
    }


def _held_out(texts: Iterable[str]) -> tuple[str, pa.Table]:
    return "held", pa.table({"key": keys_of(text for text, _ in groupby(texts))})


def _excluded_texts(path: str) -> Iterator[str]:
    """A labelled file's sentences, or the paragraphs of any other text. No part may be passed over."""
    try:
        yield from labelled_texts(path)
    except NotLabelledError:
        reader = READERS["text"]
        for record in (record for unit in reader.plan(path) for record in reader.read(unit)):
            if isinstance(record, Broken):
                raise UfetError(f"{path}, {record.place}: {record.reason}") from None
            yield from record.paragraphs if isinstance(record, Document) else ()
