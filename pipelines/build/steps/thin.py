"""Remove duplicates, and cap each repeated mention and each type.

The lowest hashes stay. That choice does not depend on the order of the rows, so it can be made unit by unit
in bounded memory, and is the same on every runner.
"""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from pipelines.build.job import BuildJob
from pipelines.build.settings import Filters
from pipelines.build.steps import row_keys
from schemas import files, parquet
from schemas.keys import mix, rank_within

_PENDING_KEYS = 500_000
_FILES_AT_ONCE = 32
KEPT_COLUMNS = ["id", "unit", "row", "partition", "is_negative"]


def plan(job: BuildJob) -> range:
    return range(row_keys.bucket_count(job))


def kept_stem(job: BuildJob, bucket: int) -> str:
    return f"{job.work}/kept/{bucket:03}"


def run(job: BuildJob, bucket: int) -> None:
    if files.exists(f"{kept_stem(job, bucket)}.json"):
        return
    corpora = [unit.corpus for unit in row_keys.units_with_rows(job)]
    drops: Counter[str] = Counter()
    held = [np.empty(0, row_keys.ROW_KEY)]
    paths = [f"{row_keys.labelled_stem(job, number)}.keys" for number in range(len(corpora))]
    for first in range(0, len(paths), _FILES_AT_ONCE):
        stop = first + _FILES_AT_ONCE
        held += files.at_once(partial(row_keys.read_bucket, bucket=bucket), paths[first:stop])
        if sum(map(len, held[1:])) > max(_PENDING_KEYS, len(held[0])) or stop >= len(paths):
            kept, dropped = thin(np.concatenate(held), job.filters)
            for reason, units in dropped.items():
                drops.update(count_by_corpus(units, corpora, reason))
            held = [kept]
    table = pa.table({name: np.ascontiguousarray(held[0][name]) for name in KEPT_COLUMNS})
    parquet.write_table(f"{kept_stem(job, bucket)}.parquet", table)
    files.write_json(f"{kept_stem(job, bucket)}.json", drops)


def thin(keys: Any, filters: Filters) -> tuple[Any, dict[str, Any]]:
    """The keys that stay, and for each reason the units of those that go."""
    # Among copies the lowest document wins, so all mentions of a repeated sentence land in one split.
    keys = keys[np.lexsort((keys["unit"], keys["doc"], keys["id"]))]
    dropped = {}
    for reason, groups_of, most in (
        ("duplicate", lambda keys: keys["id"], 1),
        ("mention_cap", lambda keys: mix(keys["type"], keys["phrase"]), filters.max_per_mention),
        ("type_cap", lambda keys: keys["type"], filters.max_per_type),
    ):
        if most:
            stays = rank_within(groups_of(keys)) < most
            keys, dropped[reason] = keys[stays], keys["unit"][~stays]
    return keys, dropped


def count_by_corpus(units: Any, corpora: list[str], reason: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for corpus, count in zip(corpora, np.bincount(units, minlength=len(corpora)).tolist(), strict=True):
        counts[f"{corpus}: {reason}"] += count
    return +counts
