"""What every task of a teach job is told, and where it leaves its files."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any

from pipelines.build.settings import Filters
from pipelines.build.steps.shards import even_bounds
from pipelines.teach.settings import Endpoint
from schemas import files


@dataclass(frozen=True)
class TeachJob:
    folder: str
    basis: str
    fingerprint: str
    work: str
    title: str  # the teachers, as the user named them
    teachers: tuple[tuple[str, str], ...]  # the digest and the file of each trained model
    endpoint: Endpoint | None
    is_staged: bool
    device: str
    rows: int
    turns: int  # of choosing and teaching; each learns from those before it where to look
    buckets: int  # the pool is dealt into these by sentence, and each gives its share of the rows
    chunk_rows: int  # few, so that little is lost when the job is stopped
    seed: int
    is_weighted: bool
    filters: Filters

    def types(self) -> dict[str, str]:
        """The build's vocabulary, with the descriptions."""
        return files.read_json(f"{self.work}/types.json")

    def staged(self, digest: str) -> str:
        """Where remote workers find a teacher."""
        return f"{self.work}/models/{digest}"

    def quota(self, turn: int, bucket: int) -> int:
        part, parts = turn * self.buckets + bucket, self.turns * self.buckets
        return self.rows * (part + 1) // parts - self.rows * part // parts

    def chunk_bounds(self, turn: int, bucket: int, rows: int) -> dict[str, tuple[int, int]]:
        bounds = even_bounds(rows, self.chunk_rows)
        return {f"{turn}-{bucket:05}-{number:05}": pair for number, pair in enumerate(bounds)}

    def chosen_marker(self, turn: int, bucket: int) -> str:
        return f"{self.work}/chosen/{turn}-{bucket:05}.json"

    def chunks(self, turns: Iterable[int], buckets: Iterable[int] | None = None) -> dict[str, int]:
        """The name and the rows of each chunk that was chosen."""
        markers = [self.chosen_marker(*part) for part in product(turns, buckets or range(self.buckets))]
        return {
            name: rows for found in files.at_once(files.read_json, markers) for name, rows in found.items()
        }

    def table(self, stage: str, chunk: str) -> str:
        return f"{self.work}/{stage}/{chunk}.parquet"

    def taught_marker(self, chunk: str) -> str:
        return f"{self.work}/taught/{chunk}.json"

    def results(self) -> dict[str, Any]:
        """The marker of each taught chunk, in the order of the shards."""
        chunks = self.chunks(range(self.turns))
        return dict(zip(chunks, files.at_once(files.read_json, map(self.taught_marker, chunks)), strict=True))
