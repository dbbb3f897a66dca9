"""Deal the rows that stayed into shards of even size, and write them. The dealing reads counts, not rows."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np

from pipelines.build.job import BuildJob
from pipelines.build.steps import row_keys, thin
from pipelines.build.steps.row_keys import KEPT_KEY, Range
from schemas import files, parquet
from schemas.manifest import Shard
from schemas.registry import SOURCES, SPLITS
from schemas.tables import SHARD

ROW_GROUP_ROWS = 8_192  # the unit in which the trainer shuffles


class Task(NamedTuple):
    shard: Shard
    ranges: list[
        tuple[int, int, int]
    ]  # a bucket, and where it has the keys of the tasks that the shard spans
    skip: int  # of their rows in order, so many belong to earlier shards
    surplus_from: int | None  # negatives with this id or a higher one are left out


def even_bounds(rows: int, most: int) -> list[tuple[int, int]]:
    """As few ranges as hold `rows`, with sizes that differ by one at most."""
    count = -(-rows // most)
    return list(pairwise(rows * index // count for index in range(count + 1))) if rows else []


def shard_path(source: str, split: str, fingerprint: str, number: int) -> str:
    return f"shards/source={source}/split={split}/ufet-{fingerprint}-{number:05}.parquet"


def marker(job: BuildJob, shard: Shard) -> str:
    """Written last. It holds the shard's entry in the manifest."""
    return f"{job.work}/{shard.path}.json"


def plan(job: BuildJob) -> list[Task]:
    if not job.has("shards"):
        job.write("shards", _deal(job))
    return [Task(Shard(**shard), *rest) for shard, *rest in job.read("shards")["tasks"]]


def _deal(job: BuildJob) -> dict[str, Any]:
    corpora = [units[0].corpus for units in row_keys.unit_groups(job)]
    kept = job.read_all(map(thin.kept_name, range(row_keys.bucket_count(job))))
    # For each partition, the rows that each bucket has of each labelling task, and where they begin.
    counts: dict[int, Any] = defaultdict(lambda: np.zeros((len(kept), len(corpora)), np.int64))
    firsts: dict[tuple[int, int], int] = {}
    for bucket, result in enumerate(kept):
        for group, start, stop in result["groups"]:
            partition, task = divmod(group, len(corpora))
            counts[partition][bucket, task] = stop - start
            firsts.setdefault((partition, bucket), start)
    tasks, drops = [], Counter[str]()
    for partition, (source, split) in enumerate(product(SOURCES, SPLITS)):
        if partition not in counts:
            continue
        sizes = counts[partition].sum(axis=0)
        surplus = _surplus_negatives(job, kept, partition, int(sizes.sum()))
        surplus_from = int(surplus["id"].min()) if len(surplus) else None
        drops.update(thin.count_by_corpus(surplus["task"], corpora, "other_share"))
        before = np.append(0, np.cumsum(sizes - np.bincount(surplus["task"], minlength=len(corpora))))
        offsets = np.pad(counts[partition].cumsum(axis=1), ((0, 0), (1, 0)))
        offsets += np.array([[firsts.get((partition, bucket), 0)] for bucket in range(len(kept))])
        for number, (start, stop) in enumerate(even_bounds(int(before[-1]), job.filters.shard_rows)):
            first, last = np.searchsorted(before, start, "right") - 1, np.searchsorted(before, stop)
            ranges = [
                (b, *pair) for b, pair in enumerate(offsets[:, [first, last]].tolist()) if pair[0] < pair[1]
            ]
            shard = Shard(shard_path(source, split, job.fingerprint, number), source, split, stop - start, {})
            tasks.append([shard, ranges, start - int(before[first]), surplus_from])
    return {"tasks": tasks, "drops": drops}


def _surplus_negatives(job: BuildJob, kept: list[dict[str, Any]], partition: int, rows: int) -> Any:
    ranges = [
        Range(f"{job.work}/{thin.kept_name(bucket)}.negatives", start, stop)
        for bucket, result in enumerate(kept)
        for group, start, stop in result["negatives"]
        if group == partition
    ]
    negatives, share = row_keys.read_ranges(ranges, KEPT_KEY), job.filters.other_share
    allowed = round((rows - len(negatives)) * share / (1 - share)) if share < 1 else rows
    return negatives[np.argsort(negatives["id"])[allowed:]]


def run(job: BuildJob, task: Task) -> dict[str, int] | None:
    shard = task.shard
    if files.exists(marker(job, shard)):
        return None
    ranges = (Range(f"{job.work}/{thin.kept_name(b)}.keys", start, stop) for b, start, stop in task.ranges)
    keys = row_keys.read_ranges(ranges, KEPT_KEY)
    if task.surplus_from is not None:
        keys = keys[~keys["is_negative"] | (keys["id"] < np.uint64(task.surplus_from))]
    keys = keys[np.lexsort((keys["row"], keys["task"]))[task.skip : task.skip + shard.rows]]
    corpora: Counter[str] = Counter()
    with parquet.table_writer(f"{job.work}/{shard.path}", SHARD, ROW_GROUP_ROWS) as writer:
        for number in np.unique(keys["task"]).tolist():
            path = f"{job.work}/{row_keys.labelled_name(number)}.parquet"
            for table in parquet.read_rows(path, keys["row"][keys["task"] == number]):
                writer.write(table)
                corpora.update(parquet.value_counts(table["corpus"]))
    files.write_json(marker(job, shard), replace(shard, corpora=dict(sorted(corpora.items()))))
    return {f"{shard.source} {shard.split} rows": shard.rows}
