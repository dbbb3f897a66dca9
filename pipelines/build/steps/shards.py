"""Deal the rows that stayed into shards of even size, and write them."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise, product
from typing import Any

import numpy as np
import pyarrow as pa

from pipelines.build.job import BuildJob
from pipelines.build.steps import row_keys, thin
from schemas import files, parquet
from schemas.manifest import Shard
from schemas.tables import SHARD, SOURCES, SPLITS

ROW_GROUP_ROWS = 8_192  # the unit in which the trainer shuffles


def even_bounds(rows: int, most: int) -> list[tuple[int, int]]:
    """As few ranges as hold `rows`, with sizes that differ by one at most."""
    count = -(-rows // most)
    return list(pairwise(rows * index // count for index in range(count + 1))) if rows else []


def shard_path(source: str, split: str, fingerprint: str, number: int) -> str:
    return f"shards/source={source}/split={split}/ufet-{fingerprint}-{number:05}.parquet"


def marker(job: BuildJob, shard: Shard) -> str:
    """Written last. It holds the shard's entry in the manifest."""
    return f"{job.work}/{shard.path}.json"


def plan(job: BuildJob) -> list[Shard]:
    if not files.exists(f"{job.work}/shards.json"):
        _deal(job)
    return [Shard(**shard) for shard in job.read("shards")["shards"]]


def _deal(job: BuildJob) -> None:
    corpora = [unit.corpus for unit in row_keys.units_with_rows(job)]
    kept = pa.concat_tables(parquet.read_table(f"{thin.kept_stem(job, b)}.parquet") for b in thin.plan(job))
    partitions = kept["partition"].to_numpy()
    shards = []
    drops: Counter[str] = Counter()
    for partition, (source, split) in enumerate(product(SOURCES, SPLITS)):
        rows = kept.filter(partitions == partition)
        surplus = _surplus_negatives(rows, job.filters.other_share)
        drops.update(thin.count_by_corpus(rows["unit"].to_numpy()[surplus], corpora, "other_share"))
        rows = (
            rows.select(["unit", "row"])
            .filter(~surplus)
            .sort_by([("unit", "ascending"), ("row", "ascending")])
        )
        for number, (start, stop) in enumerate(even_bounds(len(rows), job.filters.shard_rows)):
            path = shard_path(source, split, job.fingerprint, number)
            parquet.write_table(f"{job.work}/dealt/{path}", rows[start:stop])
            shards.append(Shard(path, source, split, stop - start, corpora={}))
    files.write_json(f"{job.work}/shards.json", {"shards": shards, "drops": drops})


def _surplus_negatives(rows: pa.Table, share: float) -> Any:
    negatives = np.flatnonzero(rows["is_negative"].to_numpy())
    allowed = round((len(rows) - len(negatives)) * share / (1 - share)) if share < 1 else len(rows)
    surplus = np.zeros(len(rows), bool)
    surplus[negatives[np.argsort(rows["id"].to_numpy()[negatives])[allowed:]]] = True
    return surplus


def run(job: BuildJob, shard: Shard) -> None:
    if files.exists(marker(job, shard)):
        return
    dealt = parquet.read_table(f"{job.work}/dealt/{shard.path}")
    units, rows = dealt["unit"].to_numpy(), dealt["row"].to_numpy()
    corpora: Counter[str] = Counter()
    with parquet.table_writer(f"{job.work}/{shard.path}", SHARD, ROW_GROUP_ROWS) as writer:
        for number in np.unique(units).tolist():
            for table in parquet.read_rows(
                f"{row_keys.labelled_stem(job, number)}.parquet", rows[units == number]
            ):
                writer.write(table)
                corpora.update(parquet.value_counts(table["corpus"]))
    files.write_json(marker(job, shard), replace(shard, corpora=dict(sorted(corpora.items()))))
