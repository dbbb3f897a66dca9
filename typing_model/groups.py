"""The shards that a manifest lists, sorted into the groups that batches are drawn from."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from schemas import files
from schemas.errors import UfetError
from schemas.example import Example
from schemas.manifest import Manifest, Shard
from schemas.registry import CORPORA, SOURCES
from typing_model.settings import GROUPS

# Row groups shuffled together. With about 8,192 rows in each, this bounds the loader's memory.
POOL_BLOCKS = 16
_GROUP_OF = {"kb": "linking", "wiki_definition": "linking", "gazetteer": "knowledge", "function": "knowledge"}
_COLUMNS = ["text", "start", "end", "types", "scores", "true_types", "false_types"]


def group_of(source: str, manifest: Manifest) -> str:
    if source == "kb" and manifest.ontology != "ufet":
        return "crowd"  # under its own ontology, a labelled file's rows are complete
    return _GROUP_OF.get(source, source)


def shards_by_group(manifest: Manifest, split: str, without: Iterable[str] = ()) -> dict[str, list[Shard]]:
    """The shards with rows left when these groups, sources and corpora are taken out."""
    left_out = set(without)
    known = {*GROUPS, *SOURCES, *CORPORA, *(corpus for shard in manifest.shards for corpus in shard.corpora)}
    if unknown := sorted(left_out - known):
        raise UfetError(f"--without {unknown[0]}: name one of {', '.join(sorted(known))}")
    groups: dict[str, list[Shard]] = {}
    for shard in manifest.select(split=split):
        group = group_of(shard.source, manifest)
        corpora = {name: rows for name, rows in shard.corpora.items() if name not in left_out}
        if not left_out & {group, shard.source} and (rows := sum(corpora.values())):
            groups.setdefault(group, []).append(Shard(shard.path, shard.source, split, rows, corpora))
    return groups


@contextmanager
def _parquet(path: str) -> Iterator[pq.ParquetFile]:
    with files.open_raw(path) as stream:
        try:
            yield pq.ParquetFile(stream)
        except (pa.ArrowInvalid, KeyError) as error:
            raise UfetError(f"{path}: not a whole shard ({error}); run `ufet build` again") from error


class _Block(NamedTuple):
    path: str
    row_group: int
    rows: int
    corpora: tuple[str, ...] | None  # the ones to keep, if the file holds others too

    def read(self, parquet: pq.ParquetFile, columns: list[str]) -> pa.Table:
        if self.corpora is None:
            return parquet.read_row_group(self.row_group, columns, use_threads=False)
        table = parquet.read_row_group(self.row_group, [*columns, "corpus"], use_threads=False)
        return table.filter(pc.field("corpus").isin(self.corpora)).select(columns)

    def load(self) -> pa.Table:
        with _parquet(self.path) as parquet:
            stored = parquet.schema_arrow.names  # format 1 has no verdicts
            return self.read(parquet, [name for name in _COLUMNS if name in stored])


def _blocks(folder: str, shard: Shard) -> list[_Block]:
    path = f"{folder}/{shard.path}"
    with _parquet(path) as parquet:
        corpora = None if parquet.metadata.num_rows == shard.rows else tuple(shard.corpora)
        counts = [parquet.metadata.row_group(index).num_rows for index in range(parquet.num_row_groups)]
        blocks = [_Block(path, index, rows, corpora) for index, rows in enumerate(counts)]
        if corpora:
            blocks = [block._replace(rows=len(block.read(parquet, ["start"]))) for block in blocks]
    if sum(block.rows for block in blocks) != shard.rows:
        raise UfetError(f"{path}: does not hold the rows that the manifest lists; run `ufet build` again")
    return [block for block in blocks if block.rows]


class RowStream:
    """An endless shuffle of some shards, in which any place can be read without reading those before it.

    Each pass shuffles the row groups, then the rows within each pool of them. Only one pool is in memory.
    `by_sentence` keeps the rows of a sentence together, for a model that reads it once for them all.
    """

    def __init__(self, folder: str, shards: list[Shard], seed: int, by_sentence: bool = False) -> None:
        with ThreadPoolExecutor(8) as threads:  # an object store answers slowly, but many at once
            found = threads.map(lambda shard: _blocks(folder, shard), shards)
            self._blocks = [block for blocks in found for block in blocks]
        self._sizes = np.array([block.rows for block in self._blocks])
        self._seed, self._by_sentence = seed, by_sentence
        self._held: tuple[list[int], pa.Table, np.ndarray] | None = None
        self.rows = int(self._sizes.sum())

    def read(self, start: int, count: int) -> pa.Table:
        parts = []
        while count:
            epoch, place = divmod(start, self.rows)
            order = np.random.default_rng([self._seed, epoch]).permutation(len(self._blocks))
            pools = np.array_split(order, -(-len(order) // POOL_BLOCKS))
            sizes = [int(self._sizes[pool].sum()) for pool in pools]
            index = int(np.searchsorted(np.cumsum(sizes), place, side="right"))
            place -= sum(sizes[:index])
            table, runs = self._pool(sorted(pools[index]))
            turns = np.random.default_rng([self._seed, epoch, index + 1]).permutation(runs[-1] + 1)
            shuffled = np.argsort(turns[runs], kind="stable") if self._by_sentence else turns
            parts.append(table.take(shuffled[place : place + count]))
            start, count = start + len(parts[-1]), count - len(parts[-1])
        return pa.concat_tables(parts, promote_options="default")

    def sample(self, limit: int) -> list[Example]:
        """Up to `limit` distinct rows."""
        table = self.read(0, min(limit, self.rows))
        self._held = None
        return examples_of(table, with_types=True)

    def _pool(self, blocks: list[int]) -> tuple[pa.Table, np.ndarray]:
        """The rows, and for each the number of the run of rows that is shuffled as one."""
        if self._held is None or self._held[0] != blocks:
            self._held = None  # free the last pool before reading the next
            loaded = [self._blocks[index].load() for index in blocks]
            table = pa.concat_tables(loaded, promote_options="default").combine_chunks()
            runs = np.arange(len(table))
            if self._by_sentence:
                runs[1:] = pc.not_equal(table["text"][1:], table["text"][:-1]).to_numpy().cumsum()
            self._held = blocks, table, runs
        return self._held[1:]


def examples_of(table: pa.Table, with_types: bool) -> list[Example]:
    columns = [table[name].to_numpy().tolist() for name in ("text", "start", "end")]
    if with_types:
        columns.append([tuple(types) for types in table["types"].to_pylist()])
    return list(map(Example, *columns, strict=False))
