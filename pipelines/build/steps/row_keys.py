"""The shuffle between labelling and thinning. Only keys move, and they go through files, not the runner."""

from typing import Any

import numpy as np

from pipelines.build.job import BuildJob, KeyedUnit
from schemas import files

ROW_KEY = np.dtype(
    [
        ("id", "<u8"),
        ("type", "<u8"),
        ("phrase", "<u8"),
        ("doc", "<u8"),
        ("unit", "<u4"),
        ("row", "<u4"),
        ("partition", "u1"),  # numbers the pairs of source and split
        ("is_negative", "?"),
    ]
)
_OFFSET = np.dtype("<i8")
_MENTIONS_IN_BUCKET = 2_000_000
_MOST_BUCKETS = 256


def units_with_rows(job: BuildJob) -> list[KeyedUnit]:
    return [unit for unit, _ in job.tables("mentions") + job.tables("labelled")]


def bucket_count(job: BuildJob) -> int:
    mentions = sum(rows for _, rows in job.tables("mentions") + job.tables("labelled"))
    return min(mentions // _MENTIONS_IN_BUCKET + 1, _MOST_BUCKETS)


def labelled_stem(job: BuildJob, number: int) -> str:
    return f"{job.work}/labelled/{number:05}"


def write_buckets(path: str, keys: Any, buckets: int) -> None:
    """Rows of one type share a bucket. The file starts with the offset of each bucket's keys."""
    bucket_of = (keys["type"] % np.uint64(buckets)).astype(np.int16)
    sizes = np.bincount(bucket_of, minlength=buckets) * ROW_KEY.itemsize
    with files.write_atomically(path) as stream:
        stream.write(np.cumsum([(buckets + 1) * _OFFSET.itemsize, *sizes], dtype=_OFFSET).tobytes())
        stream.write(keys[np.argsort(bucket_of, kind="stable")].tobytes())


def read_bucket(path: str, bucket: int) -> Any:
    header = files.read_range(path, bucket * _OFFSET.itemsize, (bucket + 2) * _OFFSET.itemsize)
    start, stop = np.frombuffer(header, _OFFSET).tolist()
    return np.frombuffer(files.read_range(path, start, stop), ROW_KEY)
