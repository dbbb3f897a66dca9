"""The shuffles from labelling to thinning to the shards. Only keys move, and through files, not the runner.

A task sorts its keys by where they go, and leaves one file. Each later task reads its own range of that.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from pipelines.build.job import BuildJob, KeyedUnit
from pipelines.build.settings import Filters
from schemas import files
from schemas.keys import mix

KEPT_KEY = np.dtype([("id", "<u8"), ("task", "<u4"), ("row", "<u4"), ("is_negative", "?")])
ROW_KEY = np.dtype(
    [
        *KEPT_KEY.descr,  # `task` is the labelling task, and `row` the place in its file
        ("type", "<u8"),
        ("phrase", "<u8"),
        ("doc", "<u8"),
        ("partition", "u1"),  # numbers the pairs of source and split
    ]
)
# Requests number tasks times buckets, so units are labelled in groups, though enough for many workers.
_LEAST_IN_TASK, _MOST_IN_TASK, _WANTED_TASKS = 50_000, 2_000_000, 64
_MENTIONS_IN_BUCKET = 2_000_000
_MOST_BUCKETS = 512


class Range(NamedTuple):
    """Keys in a file."""

    path: str
    start: int
    stop: int


def unit_groups(job: BuildJob) -> list[list[KeyedUnit]]:
    """The units of each labelling task: neighbours of one mined corpus, or one labelled file."""
    mined = job.tables("mentions")
    size = min(max(sum(rows for _, rows in mined) // _WANTED_TASKS, _LEAST_IN_TASK), _MOST_IN_TASK)
    groups: list[list[KeyedUnit]] = []
    held = 0
    for unit, rows in mined:
        if not groups or held + rows > size or unit.corpus != groups[-1][0].corpus:
            groups.append([])
            held = 0
        groups[-1].append(unit)
        held += rows
    return groups + [[unit] for unit, _ in job.tables("labelled")]


def bucket_count(job: BuildJob) -> int:
    mentions = sum(rows for _, rows in job.tables("mentions") + job.tables("labelled"))
    return min(mentions // _MENTIONS_IN_BUCKET + 1, _MOST_BUCKETS)


def buckets_of(keys: Any, filters: Filters, buckets: int) -> Any:
    """Rows that one cap counts together share a bucket. Without that cap, a frequent type is spread out."""
    if filters.max_per_type:
        return keys["type"] % np.uint64(buckets)
    return (mix(keys["type"], keys["phrase"]) if filters.max_per_mention else keys["id"]) % np.uint64(buckets)


def labelled_name(task: int) -> str:
    return f"labelled/{task:05}"


def write_sorted(path: str, keys: Any, groups: Any) -> list[tuple[int, int, int]]:
    """Gives the number, start and stop of each group that has keys."""
    with files.write_atomically(path) as stream:
        stream.write(keys[np.argsort(groups, kind="stable")].tobytes())
    numbers, counts = np.unique(groups, return_counts=True)
    stops = counts.cumsum()
    return list(zip(numbers.tolist(), (stops - counts).tolist(), stops.tolist(), strict=True))


def read_ranges(ranges: Iterable[Range], kind: np.dtype) -> Any:
    """Each is in a file of its own."""
    bounds = {path: (start * kind.itemsize, stop * kind.itemsize) for path, start, stop in ranges}
    parts = files.at_once(lambda path: files.read_range(path, *bounds[path]), bounds)
    return np.frombuffer(b"".join(parts), kind)
