"""The costly step: read one piece of input, and cache what any later labelling could need of it."""

import gc
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from extractors import mining
from extractors.readers import READERS
from extractors.records import Document, Unit
from pipelines.build.job import BuildJob, Piece
from pipelines.runners.staging import worker_parser
from schemas import files, parquet
from schemas.errors import UfetError
from schemas.example import Example, ExampleWithColumns
from schemas.labelled import NotLabelledError, read_labelled
from schemas.tables import MENTION, SHARD
from schemas.tokens import sentence_key

LABELLED_ROW = pa.schema(
    [
        *SHARD,  # only rows of an export have more than `doc_id`, `text`, `start`, `end` and `types`
        MENTION.field("sentence_key"),
        ("threshold", pa.float64()),  # the score from which a teacher's type counts as a label
    ]
)
Tables = Iterator[tuple[str, pa.Table]]  # each with the name of the cached table that it belongs to


def plan(job: BuildJob) -> list[Piece]:
    """Heaviest first within each corpus, so that dealing the pieces out in turn is fair.

    The launcher fixed the list: a runner that loses a worker plans again, and must get the same one.
    """
    keys = set(files.read_json(f"{job.work}/pending.json"))
    pending = [piece for piece in job.pieces() if piece.key in keys]
    return sorted(pending, key=lambda piece: (piece.corpus, -piece.weight))


def run(job: BuildJob, piece: Piece) -> None:
    if files.exists(job.cache.marker(piece)):
        return
    tally = mining.Tally()
    read = _corpus_tables if piece.is_parsed else _labelled_tables if piece.source else _excluded_tables
    writers: dict[str, parquet.TableWriter] = {}
    nouns: Counter[str] = Counter()
    with ExitStack() as stack:
        # Mining makes millions of objects and next to no cycles; looking for them takes a fifth of its time.
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(200_000)
        for name, table in read(job, piece, tally):
            if name not in writers:
                writers[name] = stack.enter_context(
                    parquet.table_writer(job.cache.table(piece, name), table.schema)
                )
            writers[name].write(table)
            nouns.update(_count_nouns(table))
    tables = {name: writer.rows for name, writer in writers.items()}
    if nouns:
        tables["nouns"] = len(nouns)
        parquet.write_table(
            job.cache.table(piece, "nouns"), pa.table({"noun": list(nouns), "count": list(nouns.values())})
        )
    files.write_json(job.cache.marker(piece), {**vars(tally), "tables": tables})


def _count_nouns(table: pa.Table) -> dict[str, int]:
    for column in {"candidates", "types"}.intersection(table.column_names):
        names = (
            table[column].filter(table["doubt"].is_null()) if "doubt" in table.column_names else table[column]
        )
        return parquet.value_counts(pc.list_flatten(names))
    return {}


def _corpus_tables(job: BuildJob, piece: Piece, tally: mining.Tally) -> Tables:
    records = READERS[piece.corpus].read(Unit(piece.path, piece.start, piece.stop, piece.weight), job.links)
    for table in mining.mine(records, partial(worker_parser, job.parser, job.parser_copy), tally):
        name = "mentions" if table.schema == MENTION else "pages"
        if name == "mentions":
            for kind, count in parquet.value_counts(table["kind"].filter(table["doubt"].is_null())).items():
                tally.counts[f"{kind} mentions"] += count
        yield name, table


def _labelled_tables(job: BuildJob, piece: Piece, tally: mining.Tally) -> Tables:
    examples = read_labelled(piece.path, job.freebase_map, tally.set_aside)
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


def _excluded_tables(job: BuildJob, piece: Piece, tally: mining.Tally) -> Tables:
    keys = set(map(sentence_key, _excluded_sentences(piece.path)))
    yield "excluded", pa.table({"sentence_key": pa.array(sorted(keys), pa.uint64())})


def _excluded_sentences(path: str) -> Iterator[str]:
    """A labelled file's sentences; of any other text, its lines, paragraphs and their sentences."""
    from extractors.readers.sentences import split_sentences

    try:
        yield from (example.text for example in read_labelled(path))
    except NotLabelledError:
        reader = READERS["text"]
        for record in (record for unit in reader.plan(path) for record in reader.read(unit)):
            if isinstance(record, mining.Broken):
                raise UfetError(f"{path}, {record.place}: {record.reason}") from None
            for paragraph in record.paragraphs if isinstance(record, Document) else ():
                yield paragraph
                yield from split_sentences(paragraph)
