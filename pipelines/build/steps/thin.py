"""Remove duplicates, and cap each repeated mention and each type.

The lowest hashes stay. That choice does not depend on the order of the rows, so it can be made unit by unit
in bounded memory, and is the same on every runner.
"""

from collections import Counter
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.recfunctions import repack_fields

from pipelines.build.job import BuildJob
from pipelines.build.settings import Filters
from pipelines.build.steps import row_keys
from pipelines.build.steps.row_keys import KEPT_KEY, ROW_KEY, Range
from schemas.keys import mix, rank_within

_PENDING_KEYS = 500_000
_FILES_AT_ONCE = 32


class Task(NamedTuple):
    bucket: int
    ranges: list[tuple[int, int, int]]  # a labelling task, and where its file has this bucket's keys
    corpora: list[str]  # of every labelling task


def plan(job: BuildJob) -> list[Task]:
    corpora = [units[0].corpus for units in row_keys.unit_groups(job)]
    tasks = [Task(bucket, [], corpora) for bucket in range(row_keys.bucket_count(job))]
    for number, result in enumerate(job.read_all(map(row_keys.labelled_name, range(len(corpora))))):
        for bucket, start, stop in result["buckets"]:
            tasks[bucket].ranges.append((number, start, stop))
    return tasks


def kept_name(bucket: int) -> str:
    return f"kept/{bucket:03}"


def run(job: BuildJob, task: Task) -> Counter[str] | None:
    name = kept_name(task.bucket)
    if job.has(name):
        return None
    drops: Counter[str] = Counter()
    held = [np.empty(0, ROW_KEY)]
    ranges = [
        Range(f"{job.work}/{row_keys.labelled_name(n)}.keys", start, stop) for n, start, stop in task.ranges
    ]
    for some in batched(ranges, _FILES_AT_ONCE, strict=False):
        held.append(row_keys.read_ranges(some, ROW_KEY))
        if sum(map(len, held[1:])) > max(_PENDING_KEYS, len(held[0])) or some[-1] == ranges[-1]:
            kept, dropped = thin(np.concatenate(held), job.filters)
            for reason, tasks in dropped.items():
                drops.update(count_by_corpus(tasks, task.corpora, reason))
            held = [kept]
    keys, partitions = (
        repack_fields(held[0][list(KEPT_KEY.names or ())]),
        held[0]["partition"].astype(np.int64),
    )
    groups, is_negative = partitions * len(task.corpora) + keys["task"], keys["is_negative"]
    result = {
        "groups": row_keys.write_sorted(f"{job.work}/{name}.keys", keys, groups),
        "negatives": row_keys.write_sorted(
            f"{job.work}/{name}.negatives", keys[is_negative], partitions[is_negative]
        ),
    }
    job.write(name, {**result, "drops": drops})
    return drops


def thin(keys: Any, filters: Filters) -> tuple[Any, dict[str, Any]]:
    """The keys that stay, and for each reason the labelling tasks of those that go."""
    # Among copies the lowest document wins, so all mentions of a repeated sentence land in one split.
    keys = keys[np.lexsort((keys["task"], keys["doc"], keys["id"]))]
    dropped = {}
    for reason, groups_of, most in (
        ("duplicate", lambda keys: keys["id"], 1),
        ("mention_cap", lambda keys: mix(keys["type"], keys["phrase"]), filters.max_per_mention),
        ("type_cap", lambda keys: keys["type"], filters.max_per_type),
    ):
        if most:
            stays = rank_within(groups_of(keys)) < most
            keys, dropped[reason] = keys[stays], keys["task"][~stays]
    return keys, dropped


def count_by_corpus(tasks: Any, corpora: list[str], reason: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for corpus, count in zip(corpora, np.bincount(tasks, minlength=len(corpora)).tolist(), strict=True):
        counts[f"{corpus}: {reason}"] += count
    return +counts
