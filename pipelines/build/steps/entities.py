"""The table of entities, and the index through which links find them.

Links are never shuffled to their targets. Every worker looks them up in one sorted array of title hashes,
so a popular target costs no more than a rare one.
"""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.build.job import BuildJob
from pipelines.build.steps.shards import even_bounds
from schemas import files, parquet
from schemas.keys import Keys, find
from schemas.tables import ENTITY

# In place of an entity's number, why a title has none.
NO_ENTITY = {
    -1: "target_not_in_dump",
    -2: "target_has_no_type",
    -3: "redirect_to_section",
    -4: "redirect_loop",
}
_NOT_IN_DUMP, _NO_TYPE, _TO_SECTION, _REDIRECT = NO_ENTITY
_MOST_REDIRECTS = 8


class EntityIndex:
    def __init__(self, work: str) -> None:
        titles = _read_arrow(f"{work}/titles.arrow")
        self._keys, self._numbers = titles["key"].chunk(0).to_numpy(), titles["number"].chunk(0).to_numpy()
        self._entities = _read_arrow(f"{work}/entities.arrow").to_batches()
        self._firsts = np.cumsum([0, *map(len, self._entities)])

    def numbers(self, title_keys: Keys) -> npt.NDArray[np.int32]:
        """The entity of each title, after redirects, or a key of NO_ENTITY."""
        places = find(self._keys, title_keys)
        numbers = np.full(len(places), _NOT_IN_DUMP, np.int32)
        numbers[places >= 0] = self._numbers[places[places >= 0]]
        return numbers

    def entities(self, numbers: npt.NDArray[np.int32]) -> pa.Table:
        """Title and types. Batch by batch, because Arrow's `take` would first copy the whole table."""
        distinct, inverse = np.unique(numbers, return_inverse=True)
        bounds = np.searchsorted(distinct, self._firsts)
        taken = [
            batch.take(distinct[start:stop] - first)
            for batch, first, (start, stop) in zip(
                self._entities, self._firsts[:-1], pairwise(bounds), strict=True
            )
            if start < stop
        ]
        return pa.Table.from_batches(taken, ENTITY.remove(1)).take(inverse)


@lru_cache(maxsize=1)
def load_index(work: str) -> EntityIndex:
    return EntityIndex(work)


def write_entities(job: BuildJob) -> dict[str, Any]:
    paths = [job.cache.table(unit.key, "pages") for unit, _ in job.tables("pages")]
    keys, numbers, is_entity, drops = _resolve_titles(paths)
    titles = pa.record_batch({"key": keys, "number": numbers})
    with (
        files.write_atomically(f"{job.work}/titles.arrow") as stream,
        pa.ipc.new_file(stream, titles.schema) as out,
    ):
        out.write(titles)

    rows, names = np.flatnonzero(is_entity), []
    firsts = np.cumsum([0, *(count for _, count in job.tables("pages"))])
    with (
        files.write_atomically(f"{job.work}/entities.arrow") as stream,
        pa.ipc.new_file(stream, ENTITY.remove(1)) as index,
    ):
        for number, (start, stop) in enumerate(even_bounds(len(rows), job.filters.shard_rows)):
            names.append(f"entities/ufet-{job.fingerprint}-{number:05}.parquet")
            with parquet.table_writer(f"{job.work}/{names[-1]}", ENTITY) as writer:
                written = []
                for table in _page_rows(paths, firsts, rows[start:stop]):
                    writer.write(table)
                    written.append(table.drop_columns("definition"))
            index.write(pa.concat_tables(written).combine_chunks())
    return {"files": names, "entities": len(rows), "drops": drops}


def _page_rows(paths: list[str], firsts: Any, rows: Any) -> Iterator[pa.Table]:
    for path, (first, stop) in zip(paths, pairwise(firsts), strict=True):
        own = rows[np.searchsorted(rows, first) : np.searchsorted(rows, stop)]
        if len(own):
            yield from parquet.read_rows(path, own - first, ENTITY.names)


def _resolve_titles(paths: list[str]) -> tuple[Keys, Any, Any, Counter[str]]:
    """Sorted title keys, the entity number of each, which page rows are entities, and the drops."""
    reasons: dict[str, int] = {}
    pages = np.concatenate([np.empty(0, _PAGE), *(_page_keys(path, reasons) for path in paths)])
    order = np.lexsort((-pages["revision"], pages["key"]))
    keys = pages["key"][order]
    is_newest = np.ones(len(keys), bool)
    is_newest[1:] = keys[1:] != keys[:-1]
    keys, order = keys[is_newest], order[is_newest]

    numbers = pages["state"][order].astype(np.int32)
    is_entity = np.zeros(len(pages), bool)
    is_entity[order[numbers == 0]] = True
    numbers[numbers == 0] = (np.cumsum(is_entity, dtype=np.int32) - 1)[order[numbers == 0]]
    untyped = np.bincount(pages["reason"][order[numbers == _NO_TYPE]], minlength=len(reasons))
    drops = Counter(dict(zip(reasons, untyped.tolist(), strict=True)))
    drops["repeated_page"] = len(pages) - len(keys)

    waiting = np.flatnonzero(numbers == _REDIRECT)
    targets = find(keys, pages["target"][order[waiting]])
    for _ in range(_MOST_REDIRECTS):
        numbers[waiting] = np.where(targets < 0, _NOT_IN_DUMP, numbers[targets])
        unsettled = numbers[waiting] == _REDIRECT
        waiting, targets = waiting[unsettled], targets[unsettled]
    return keys, numbers, is_entity, +drops


_PAGE = np.dtype([("key", "u8"), ("revision", "i8"), ("target", "u8"), ("state", "i1"), ("reason", "u1")])


def _page_keys(path: str, reasons: dict[str, int]) -> Any:
    table = parquet.read_table(path, ["title_key", "revision", "target_key", "doubt"])
    pages = np.zeros(len(table), _PAGE)
    pages["key"], pages["revision"] = table["title_key"], table["revision"]
    pages["target"] = table["target_key"].fill_null(0)
    is_redirect, is_doubted = (table[name].is_valid().to_numpy() for name in ("target_key", "doubt"))
    pages["state"] = np.where(
        is_redirect, np.where(is_doubted, _TO_SECTION, _REDIRECT), _NO_TYPE * is_doubted
    )
    for reason in table["doubt"].drop_null().unique().to_pylist():
        has_reason = pc.equal(table["doubt"], reason).fill_null(False).to_numpy()
        pages["reason"][has_reason] = reasons.setdefault(reason, len(reasons))
    return pages


def _read_arrow(path: str) -> pa.Table:
    """A local file is mapped, so that all workers share one copy."""
    if files.is_local(path):
        return pa.ipc.open_file(pa.memory_map(path)).read_all()
    with files.open_raw(path) as stream:
        return pa.ipc.open_file(stream.read()).read_all()
