"""The pool: the fit mentions in a random part of the corpus, dealt into buckets by sentence."""

from itertools import batched
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from extractors.mining import places_in_file
from pipelines.build.steps.label import splits_of
from pipelines.dataset.folder import BuildFolder
from pipelines.dataset.held_out import load_held_out
from pipelines.teach.choosing.likeness import Likeness
from pipelines.teach.job import TeachJob
from schemas import files, parquet
from schemas.errors import UfetError
from schemas.example import Example
from schemas.keys import mix, text_keys
from schemas.manifest import Manifest
from schemas.tables import SHARD
from schemas.tokens import sentence_key

_AS_IN_SHARDS = (
    "corpus",
    "doc_id",
    "text",
    "start",
    "end",
    "head_start",
    "head_end",
    "kind",
    "entity",
    "file",
    "place",
)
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
BUCKET_ROWS = 1_000_000
_SENTENCE_CHARACTERS = (30, 400)  # shorter ones give no context, and longer ones are mostly lists


class Slice(NamedTuple):
    """Rows of a file of cached mentions, or of a shard of typed links."""

    path: str
    start: int
    stop: int
    corpus: str | None  # None for a shard, whose rows say this and the rest themselves
    file: str | None
    lines_before: int


def all_slices(folder: BuildFolder, manifest: Manifest) -> list[Slice]:
    """Links come from their shards, since the cache does not know their types."""
    origins = {
        folder.resolve(entry["path"]): (entry["corpus"], entry.get("file"), entry.get("lines_before", 0))
        for entry in manifest.mention_files
        if entry["corpus"] != "wikipedia"  # its articles give links alone
    }
    for shard in manifest.select("wiki_definition", "train"):
        origins[folder.resolve(shard.path)] = None, None, 0
    if not origins:
        raise UfetError(
            f"{folder.path}: has no mined mentions to teach. Build it with --text or another corpus."
        )
    return [
        Slice(path, start, min(start + _SLICE_ROWS, size), *origin)
        for (path, origin), size in zip(origins.items(), files.at_once(_row_count, origins), strict=True)
        for start in range(0, size, _SLICE_ROWS)
    ]


def _row_count(path: str) -> int:
    if not parquet.is_whole(path):
        raise UfetError(f"{path}: is gone or cut. Run `ufet build` again to restore it.")
    with files.open_raw(path) as stream:
        return pq.read_metadata(stream).num_rows


def draw_slices(slices: list[Slice], rows: int, seed: int) -> list[Slice]:
    """Enough slices to choose `rows` from."""
    names = text_keys(f"{each.path.rpartition('/')[2]} {each.start}" for each in slices)
    order = np.argsort(mix(names, seed))
    totals = np.cumsum([slices[place].stop - slices[place].start for place in order])
    count = np.searchsorted(totals, max(_POOL_FACTOR * rows, _LEAST_POOL)) + 1
    return [slices[place] for place in sorted(order[:count])]


def first_examples(slices: list[Slice]) -> list[Example]:
    """Some mentions, with about as many in a sentence as are taught."""
    rows = next(parquet.read_groups(slices[0].path, ["text", "start", "end"]))[:4_000:2]
    return [Example(**row) for row in rows.to_pylist() if len(row["text"]) <= _SENTENCE_CHARACTERS[1]]


def drawn_slices(job: TeachJob) -> list[Slice]:
    return [Slice(*each) for each in files.read_json(f"{job.work}/slices.json")]


def plan(job: TeachJob) -> list[tuple[int, tuple[Slice, ...]]]:
    return list(enumerate(batched(drawn_slices(job), _SLICES_IN_A_TASK, strict=False)))


def run(job: TeachJob, task: tuple[int, tuple[Slice, ...]]) -> None:
    number, slices = task
    if files.exists(job.table("pool", f"{job.buckets - 1:05}-{number:05}")):
        return
    held_out = load_held_out(f"{job.work}/held_out.parquet")
    likeness, types = Likeness(**files.read_json(f"{job.work}/likeness.json")), job.types()
    found = [POOL.empty_table()]
    for each in slices:
        for table in parquet.read_rows(each.path, np.arange(each.start, each.stop)):
            lengths = pc.utf8_length(table["text"]).to_numpy()
            table = table.filter((lengths >= _SENTENCE_CHARACTERS[0]) & (lengths <= _SENTENCE_CHARACTERS[1]))
            table = table.filter(~held_out.holds(table["text"]))
            table = _mined(table, each, job, types) if each.corpus else _linked(table)
            sentence_weights, mention_weights = likeness.log_weights(table)
            found.append(_with(table, sentence_weight=sentence_weights, mention_weight=mention_weights))
    pool = pa.concat_tables(found)
    buckets = pool["sentence_key"].to_numpy() % job.buckets
    for bucket in range(job.buckets):
        parquet.write_table(job.table("pool", f"{bucket:05}-{number:05}"), pool.filter(buckets == bucket))


def _with(table: pa.Table, **columns: Any) -> pa.Table:
    """In the pool's schema. What neither the table nor `columns` has is null."""
    columns = dict(zip(table.column_names, table.columns, strict=True)) | columns
    return pa.table({f.name: columns.get(f.name, pa.nulls(len(table), f.type)) for f in POOL}, POOL)


def _mined(table: pa.Table, origin: Slice, job: TeachJob, types: dict[str, str]) -> pa.Table:
    is_fit = pc.and_(table["doubt"].is_null(), pc.not_equal(table["kind"], "link")).to_numpy()
    table = table.filter(is_fit & (splits_of(table["doc_key"].to_numpy(), job.filters) == 0))
    nouns: list[Any] = [
        candidates if kind == "nominal" else []
        for kind, candidates in zip(table["kind"].to_pylist(), table["candidates"].to_pylist(), strict=True)
    ]
    labels = [[noun for noun in candidates if noun in types] for candidates in nouns]
    heads = [(known[-1:] or found or [""])[0] for known, found in zip(labels, nouns, strict=True)]
    table = _with(
        table,
        corpus=pa.repeat(origin.corpus, len(table)),
        file=pa.repeat(pa.scalar(origin.file, pa.string()), len(table)),
        types=labels,
        text_key=text_keys(table["text"].to_pylist()),
        group=np.where([*map(bool, heads)], text_keys(heads), table["phrase_key"].to_numpy()),
    )
    return _with(table, place=places_in_file(table["place"], origin.lines_before))


def _linked(table: pa.Table) -> pa.Table:
    table = table.filter(pc.equal(table["kind"], "link"))  # rows from labelled files have no kind
    texts = table["text"].to_pylist()
    return _with(
        table,
        span_key=mix(text_keys(texts), table["start"], table["end"]),
        text_key=text_keys(texts),
        sentence_key=np.fromiter(map(sentence_key, texts), np.uint64),
        group=text_keys(pc.list_element(table["types"], 0).to_pylist()),
    )


def read_bucket(job: TeachJob, bucket: int) -> pa.Table:
    """Each sentence in one spelling, and each span of it once, with a sentence's rows together."""
    paths = (job.table("pool", f"{bucket:05}-{number:05}") for number, _ in plan(job))
    pool = pa.concat_tables(files.at_once(parquet.read_table, paths))
    # "link" sorts first, so a name that is also a link keeps its label.
    order = ("sentence_key", "text_key", "start", "end", "kind", "doc_id", "file", "place")
    pool = pool.sort_by([(name, "ascending") for name in order])
    sentences, texts, spans = (pool[name].to_numpy() for name in ("sentence_key", "text_key", "span_key"))
    is_first_spelling = texts == texts[np.searchsorted(sentences, sentences)]
    return pool.filter(is_first_spelling & (spans != np.append(np.uint64(0), spans)[:-1]))
