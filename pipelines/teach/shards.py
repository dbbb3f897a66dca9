"""Join the taught chunks into shards of even size, with a bounded share of mentions that have no type."""

from collections import Counter
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pipelines.build.steps.shards import ROW_GROUP_ROWS, even_bounds, shard_path
from pipelines.teach.choosing.sample import race
from pipelines.teach.job import TeachJob
from pipelines.teach.scoring import best_scores
from schemas import files, parquet
from schemas.keys import text_keys
from schemas.manifest import Shard
from schemas.tables import SHARD

_NEGATIVES_FOR_A_POSITIVE, _FEW_NEGATIVES = 2, 1_000
_CLEAR_NEGATIVE = 0.05  # its weight; a near miss adds its best score to that, and so is likelier to stay


class Part(NamedTuple):
    """Rows of a chunk, counted after its surplus negatives have gone."""

    chunk: str
    surplus: int
    threshold: float
    start: int
    stop: int


def surplus_negatives(results: dict[str, Any]) -> dict[str, int]:
    """How many each chunk loses."""
    rows, negatives = (sum(result[name] for result in results.values()) for name in ("rows", "negatives"))
    surplus = max(negatives - max(_NEGATIVES_FOR_A_POSITIVE * (rows - negatives), _FEW_NEGATIVES), 0)
    totals = accumulate((result["negatives"] for result in results.values()), initial=0)
    bounds = pairwise(surplus * total // max(negatives, 1) for total in totals)
    return {chunk: stop - start for chunk, (start, stop) in zip(results, bounds, strict=True)}


def plan(job: TeachJob) -> list[tuple[int, list[Part]]]:
    results = job.results()
    surplus = surplus_negatives(results)
    firsts = [*accumulate((results[chunk]["rows"] - lost for chunk, lost in surplus.items()), initial=0)]
    tasks = []
    for number, (start, stop) in enumerate(even_bounds(firsts[-1], job.filters.shard_rows)):
        parts = [
            Part(chunk, lost, results[chunk]["teacher"]["threshold"], max(start - first, 0), stop - first)
            for (chunk, lost), (first, last) in zip(surplus.items(), pairwise(firsts), strict=True)
            if first < stop and start < last
        ]
        tasks.append((number, parts))
    return tasks


def marker(job: TeachJob, number: int) -> str:
    return f"{job.work}/shard-{number}.json"


def run(job: TeachJob, task: tuple[int, list[Part]]) -> None:
    number, parts = task
    if files.exists(marker(job, number)):
        return
    path = shard_path("teacher", "train", job.fingerprint, number)
    corpora: Counter[str] = Counter()
    with parquet.table_writer(f"{job.work}/{path}", SHARD, ROW_GROUP_ROWS) as writer:
        for part in parts:
            rows = parquet.read_table(job.table("taught", part.chunk))
            rows = (_thinned(rows, part, job.seed) if part.surplus else rows)[part.start : part.stop]
            corpora.update(rows["corpus"].to_pylist())
            writer.write(rows)
    files.write_json(marker(job, number), Shard(path, "teacher", "train", corpora.total(), dict(corpora)))


def _thinned(rows: pa.Table, part: Part, seed: int) -> pa.Table:
    best = best_scores(rows)
    times = race(text_keys(rows["id"].to_pylist()), best + _CLEAR_NEGATIVE, seed)
    times[best >= np.float32(part.threshold)] = -1
    return rows.take(np.sort(np.argsort(times, kind="stable")[: len(rows) - part.surplus]))
