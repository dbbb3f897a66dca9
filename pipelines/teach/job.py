"""What every task of a teach job is told, and where it leaves its files."""

from dataclasses import dataclass

from pipelines.build.settings import Filters
from schemas import files


@dataclass(frozen=True)
class TeachJob:
    fingerprint: str
    work: str
    teachers: tuple[str, ...]
    is_staged: bool
    device: str
    rows: int
    buckets: int  # the pool is dealt into these by sentence, and each gives its share of the rows
    chunk_rows: int
    seed: int
    filters: Filters

    def types(self) -> dict[str, str]:
        """The build's vocabulary, with the descriptions."""
        return files.read_json(f"{self.work}/types.json")

    def quota(self, bucket: int) -> int:
        return self.rows * (bucket + 1) // self.buckets - self.rows * bucket // self.buckets

    def chunks(self) -> dict[str, int]:
        """The name and the rows of each chunk that was chosen, in the order of the shards."""
        markers = (f"{self.work}/chosen/{bucket:05}.json" for bucket in range(self.buckets))
        return {name: rows for found in files.at_once(files.read_json, markers) for name, rows in found}

    def table(self, stage: str, chunk: str) -> str:
        return f"{self.work}/{stage}/{chunk}.parquet"
