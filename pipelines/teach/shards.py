"""Join the taught chunks into shards of even size."""

from collections import Counter

from pipelines.build.steps.shards import ROW_GROUP_ROWS, even_bounds, shard_path
from pipelines.teach.job import TeachJob
from schemas import files, parquet
from schemas.manifest import Shard
from schemas.tables import SHARD


def plan(job: TeachJob) -> list[tuple[int, int, int]]:
    rows = sum(job.chunks().values())
    return [(number, *bounds) for number, bounds in enumerate(even_bounds(rows, job.filters.shard_rows))]


def run(job: TeachJob, task: tuple[int, int, int]) -> None:
    number, start, stop = task
    path, first = shard_path("teacher", "train", job.fingerprint, number), 0
    corpora: Counter[str] = Counter()
    with parquet.table_writer(f"{job.work}/{path}", SHARD, ROW_GROUP_ROWS) as writer:
        for chunk, size in job.chunks().items():
            if first < stop and start < first + size:
                rows = parquet.read_table(job.table("taught", chunk))[max(start - first, 0) : stop - first]
                corpora.update(rows["corpus"].to_pylist())
                writer.write(rows)
            first += size
    files.write_json(
        f"{job.work}/shard-{number}.json", Shard(path, "teacher", "train", stop - start, dict(corpora))
    )
