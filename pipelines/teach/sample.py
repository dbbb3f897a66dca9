"""Choose the mentions that a teacher labels: the kinds that people label, varied, and none held out."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.build.settings import Filters
from pipelines.build.steps.gather import read_held_out
from pipelines.build.steps.label import shard_rows, splits_of
from pipelines.teach.likeness import COLUMNS, Likeness
from schemas import files, parquet
from schemas.keys import Keys, find, mix, rank_within, share_of_range, text_key, text_keys
from schemas.tables import SHARD
from schemas.tokens import sentence_key

# Close to the crowd's own mix. Links are names whose rule label is known.
KIND_SHARES = {"pronoun": 0.35, "nominal": 0.4, "name": 0.2, "link": 0.05}
_KINDS = list(KIND_SHARES)
_POOL_FACTOR, _LEAST_POOL = 3, 300_000  # how many mentions of a kind are weighed for each one taken
_SENTENCE_CHARACTERS = (30, 400)  # shorter ones give no context, and longer ones are mostly lists
_TYPED_COLUMNS = [*COLUMNS, "kind", "id", "types"]
_UNTYPED_COLUMNS = [*COLUMNS, "kind", "doubt", "doc_key", "sentence_key", "span_key", "phrase_key"]


class Origin(NamedTuple):
    """A file to draw from: a shard with rule labels, or cached mentions for their names and pronouns."""

    path: str
    corpus: str | None  # None for a shard, whose rows say it themselves
    rows: dict[str, int]  # of each kind


@dataclass(frozen=True)
class TeachJob:
    fingerprint: str
    work: str
    teacher: str
    is_staged: bool
    device: str
    rows: int
    chunk_rows: int
    seed: int
    filters: Filters
    held_out: str

    def origins(self) -> list[Origin]:
        return [Origin(*origin) for origin in files.read_json(f"{self.work}/origins.json")]

    def chunk(self, stage: str, number: int) -> str:
        return f"{self.work}/{stage}/{number:05}.parquet"


def write_barred(path: str, held_out: str, evaluation_shards: list[str]) -> None:
    """The build's held-out sentences, and those of its mined dev and test rows."""
    keys = [read_held_out(held_out)[0]]
    for shard in evaluation_shards:
        keys += [_sentence_keys(table) for table in parquet.read_groups(shard, ["text"])]
    parquet.write_table(path, pa.table({"sentence_key": np.unique(np.concatenate(keys))}))


def _sentence_keys(table: pa.Table) -> Keys:
    return np.fromiter(map(sentence_key, table["text"].to_pylist()), np.uint64)


def plan_pool(job: TeachJob) -> list[tuple[int, Origin, list[float]]]:
    origins = job.origins()
    totals = sum((Counter(origin.rows) for origin in origins), Counter[str]())
    rates = [
        max(_POOL_FACTOR * job.rows * KIND_SHARES[kind], _LEAST_POOL) / max(totals[kind], 1)
        for kind in _KINDS
    ]
    return [(number, origin, rates) for number, origin in enumerate(origins)]


def run_pool(job: TeachJob, task: tuple[int, Origin, list[float]]) -> None:
    """Leave the keys of a uniform sample of one file's fit mentions."""
    number, origin, rates = task
    if files.exists(job.chunk("pool", number)):
        return
    barred = parquet.read_table(job.held_out)[0].to_numpy()
    likeness = Likeness(**files.read_json(f"{job.work}/likeness.json"))
    pools, first = [], 0
    for table in parquet.read_groups(origin.path, _UNTYPED_COLUMNS if origin.corpus else _TYPED_COLUMNS):
        kinds = pc.index_in(table["kind"], pa.array(_KINDS)).fill_null(-1).to_numpy()
        lengths = pc.utf8_length(table["text"]).to_numpy()
        is_fit = np.isin(kinds, [_KINDS.index(kind) for kind in origin.rows])
        is_fit &= (lengths >= _SENTENCE_CHARACTERS[0]) & (lengths <= _SENTENCE_CHARACTERS[1])
        if origin.corpus:
            is_fit &= table["doubt"].is_null().to_numpy() & (
                splits_of(table["doc_key"].to_numpy(), job.filters) == 0
            )
            ids, groups, sentences = (
                table[name].to_numpy() for name in ("span_key", "phrase_key", "sentence_key")
            )
        else:
            ids, sentences = text_keys(table["id"].to_pylist()), _sentence_keys(table)
            groups = text_keys(pc.list_element(table["types"], 0).to_pylist())
        draws = mix(ids, job.seed)
        is_fit &= (find(barred, sentences) < 0) & (share_of_range(draws) < np.take(rates, kinds))
        columns = {"draw": draws, "group": groups, "sentence": sentences, "kind": kinds.astype(np.int8)}
        places = {
            "origin": np.full(len(table), number, np.int32),
            "row": np.arange(first, first + len(table)),
        }
        weights = likeness.log_weights(table.select(COLUMNS).filter(is_fit))
        pools.append(pa.table(columns | places).filter(is_fit).append_column("log_weight", [weights]))
        first += len(table)
    parquet.write_table(job.chunk("pool", number), pa.concat_tables(pools))


def choose(pool: pa.Table, rows: int) -> pa.Table:
    """Up to `rows` of the pool, by weight. A type or a phrase has room by the square root of its count."""
    pool = pool.sort_by([("draw", "ascending"), ("origin", "ascending"), ("row", "ascending")])
    pool = pool.filter(rank_within(pool["draw"].to_numpy()) == 0)
    draws, kinds = pool["draw"].to_numpy(), pool["kind"].to_numpy()
    groups = mix(pool["group"].to_numpy(), kinds)
    _, inverse, counts = np.unique(groups, return_inverse=True, return_counts=True)
    # Gumbel noise turns a ranking by log weight into a weighted sample.
    noise = np.log(-np.log1p(-share_of_range(mix(draws, 1))) + 1e-300)
    need = noise + np.log(counts[inverse]) / 2 - pool["log_weight"].to_numpy()
    # A second mention of the same kind in a sentence adds less than a new sentence does.
    order = np.lexsort((need, rank_within(mix(pool["sentence"].to_numpy(), kinds))))
    # The kinds take turns by their shares, so that one that runs out leaves its room to the others.
    turns = (rank_within(kinds[order]) + 0.5) / np.take(list(KIND_SHARES.values()), kinds[order])
    chosen = pool.take(order[np.argsort(turns, kind="stable")[:rows]])
    return chosen.select(["origin", "row", "draw"]).sort_by([("origin", "ascending"), ("row", "ascending")])


def read_chosen(origin: Origin, chosen: pa.Table) -> pa.Table:
    """Shard rows with the rule's types, or with none."""
    table = pa.concat_tables(parquet.read_rows(origin.path, chosen["row"].to_numpy()))
    columns: dict[str, Any] = {name: table[name] for name in SHARD.names if name in table.column_names}
    if origin.corpus:
        columns["corpus"] = pa.repeat(origin.corpus, len(table))
    return shard_rows(mix(chosen["draw"].to_numpy(), text_key("teacher")), columns)
