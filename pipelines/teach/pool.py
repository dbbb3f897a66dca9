"""The pool: the fit mentions in a random part of the corpus, dealt into buckets by sentence."""

from itertools import batched
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipelines.build.steps.gather import read_held_out
from pipelines.build.steps.label import splits_of
from pipelines.teach.job import TeachJob
from pipelines.teach.likeness import Likeness
from schemas import files, parquet
from schemas.keys import Keys, find, mix, text_keys
from schemas.tables import SHARD
from schemas.tokens import sentence_key

_AS_IN_SHARDS = ("corpus", "doc_id", "text", "start", "end", "head_start", "head_end", "kind", "entity")
POOL = pa.schema(
    [
        *map(SHARD.field, _AS_IN_SHARDS),
        SHARD.field("types"),  # the rule's, often none
        ("span_key", pa.uint64()),
        ("text_key", pa.uint64()),
        ("sentence_key", pa.uint64()),
        ("group", pa.uint64()),  # of the rule's type or the head word; for a name or pronoun, of the phrase
        ("sentence_weight", pa.float32()),  # both are logs
        ("mention_weight", pa.float32()),
    ]
)
_POOL_FACTOR, _LEAST_POOL = 10, 2_000_000  # how many cached rows are read for each one that is taught
_SLICE_ROWS, _SLICES_IN_A_TASK = 32_768, 16
_BUCKET_ROWS = 1_000_000
_SENTENCE_CHARACTERS = (30, 400)  # shorter ones give no context, and longer ones are mostly lists


class Slice(NamedTuple):
    """Rows of a file of cached mentions, or of a shard of typed links."""

    path: str
    corpus: str | None  # None for a shard, whose rows say it themselves
    start: int
    stop: int


def all_slices(corpus_by_path: dict[str, str | None]) -> list[Slice]:
    sizes = files.at_once(_row_count, corpus_by_path)
    return [
        Slice(path, corpus, start, min(start + _SLICE_ROWS, size))
        for (path, corpus), size in zip(corpus_by_path.items(), sizes, strict=True)
        for start in range(0, size, _SLICE_ROWS)
    ]


def _row_count(path: str) -> int:
    with files.open_raw(path) as stream:
        return pq.read_metadata(stream).num_rows


def draw_slices(slices: list[Slice], rows: int, seed: int) -> tuple[list[Slice], int]:
    """Enough slices to choose `rows` from, and how many buckets they fill."""
    names = text_keys(f"{each.path.rpartition('/')[2]} {each.start}" for each in slices)
    order = np.argsort(mix(names, seed))
    totals = np.cumsum([slices[place].stop - slices[place].start for place in order])
    count = min(int(np.searchsorted(totals, max(_POOL_FACTOR * rows, _LEAST_POOL))) + 1, len(slices))
    return [slices[place] for place in sorted(order[:count])], -(-int(totals[count - 1]) // _BUCKET_ROWS)


def write_barred(path: str, held_out: str, evaluation_shards: list[str]) -> None:
    """The build's held-out sentences, and those of its mined dev and test rows."""
    keys = [read_held_out(held_out)[0]]
    for shard in evaluation_shards:
        keys += [_sentence_keys(table) for table in parquet.read_groups(shard, ["text"])]
    parquet.write_table(path, pa.table({"sentence_key": np.unique(np.concatenate(keys))}))


def _sentence_keys(table: pa.Table) -> Keys:
    return np.fromiter(map(sentence_key, table["text"].to_pylist()), np.uint64)


def plan(job: TeachJob) -> list[tuple[int, tuple[Slice, ...]]]:
    slices = (Slice(*each) for each in files.read_json(f"{job.work}/slices.json"))
    return list(enumerate(batched(slices, _SLICES_IN_A_TASK, strict=False)))


def run(job: TeachJob, task: tuple[int, tuple[Slice, ...]]) -> None:
    number, slices = task
    if files.exists(job.table("pool", f"{job.buckets - 1:05}-{number:05}")):
        return
    barred = parquet.read_table(f"{job.work}/barred.parquet")[0].to_numpy()
    likeness, types = Likeness(**files.read_json(f"{job.work}/likeness.json")), job.types()
    found = [POOL.empty_table()]
    for each in slices:
        for table in parquet.read_rows(each.path, np.arange(each.start, each.stop)):
            lengths = pc.utf8_length(table["text"]).to_numpy()
            table = table.filter((lengths >= _SENTENCE_CHARACTERS[0]) & (lengths <= _SENTENCE_CHARACTERS[1]))
            columns = _mined(table, each.corpus, job, types) if each.corpus else _linked(table)
            columns["sentence_weight"], columns["mention_weight"] = likeness.log_weights(pa.table(columns))
            table = pa.table({name: columns[name] for name in POOL.names}, POOL)
            found.append(table.filter(find(barred, table["sentence_key"].to_numpy()) < 0))
    pool = pa.concat_tables(found)
    buckets = pool["sentence_key"].to_numpy() % job.buckets
    for bucket in range(job.buckets):
        parquet.write_table(job.table("pool", f"{bucket:05}-{number:05}"), pool.filter(buckets == bucket))


def _mined(table: pa.Table, corpus: str, job: TeachJob, types: dict[str, str]) -> dict[str, Any]:
    is_fit = pc.and_(table["doubt"].is_null(), pc.not_equal(table["kind"], "link")).to_numpy()
    table = table.filter(is_fit & (splits_of(table["doc_key"].to_numpy(), job.filters) == 0))
    nouns = [
        candidates if kind == "nominal" else []
        for kind, candidates in zip(table["kind"].to_pylist(), table["candidates"].to_pylist(), strict=True)
    ]
    labels = [[noun for noun in candidates if noun in types] for candidates in nouns]
    heads = [(known[-1:] or found or [""])[0] for known, found in zip(labels, nouns, strict=True)]
    return {name: table[name] for name in POOL.names if name in table.column_names} | {
        "corpus": pa.repeat(corpus, len(table)),
        "entity": pa.nulls(len(table), pa.string()),
        "types": pa.array(labels, SHARD.field("types").type),
        "text_key": text_keys(table["text"].to_pylist()),
        "group": np.where([*map(bool, heads)], text_keys(heads), table["phrase_key"].to_numpy()),
    }


def _linked(table: pa.Table) -> dict[str, Any]:
    table = table.filter(pc.equal(table["kind"], "link"))  # rows from labelled files have no kind
    texts = text_keys(table["text"].to_pylist())
    return {name: table[name] for name in (*_AS_IN_SHARDS, "types")} | {
        "span_key": mix(texts, table["start"], table["end"]),
        "text_key": texts,
        "sentence_key": _sentence_keys(table),
        "group": text_keys(pc.list_element(table["types"], 0).to_pylist()),
    }


def read_bucket(job: TeachJob, bucket: int) -> pa.Table:
    """Each sentence in one spelling, and each span of it once, with a sentence's rows together."""
    paths = (job.table("pool", f"{bucket:05}-{number:05}") for number, _ in plan(job))
    pool = pa.concat_tables(files.at_once(parquet.read_table, paths))
    # "link" sorts first, so a name that is also a link keeps its label.
    order = ("sentence_key", "text_key", "start", "end", "kind", "doc_id")
    pool = pool.sort_by([(name, "ascending") for name in order])
    sentences, texts, spans = (pool[name].to_numpy() for name in ("sentence_key", "text_key", "span_key"))
    is_first_spelling = texts == texts[np.searchsorted(sentences, sentences)]
    return pool.filter(is_first_spelling & (spans != np.append(np.uint64(0), spans)[:-1]))
