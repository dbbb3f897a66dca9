"""After mining: check that the inputs were sound, and settle what every labelling task shares."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from pipelines.build.job import BuildJob, KeyedUnit
from pipelines.build.steps.entities import write_entities
from pipelines.build.steps.vocabulary import mine_vocabulary
from schemas import files, parquet
from schemas.errors import UfetError
from schemas.keys import Keys


def plan(job: BuildJob) -> list[str]:
    units = job.units()
    markers = files.at_once(files.read_json, (job.cache.marker(unit.key) for unit in units))
    counts: dict[str, Counter[str]] = {}
    first_broken: dict[str, list[str]] = {}
    for unit, marker in zip(units, markers, strict=True):
        counts.setdefault(unit.path, Counter()).update(marker["counts"])
        if marker["broken"]:
            first_broken.setdefault(unit.path, marker["broken"][0])
    share = job.filters.max_broken_share
    for path, (place, reason) in first_broken.items():
        broken, records = counts[path]["broken"], counts[path]["records"]
        # In a short file one record is a large share, but it is still just one slip.
        if broken > max(share * records, 1 if share else 0):
            raise UfetError(
                f"{path}: {broken:,} of {records:,} records are broken, more than the {share:.0%} that "
                f"--max-broken-share allows. The first is at {place}: {reason}"
            )
    job.write("mined", {unit.key: marker for unit, marker in zip(units, markers, strict=True)})
    return list(_TASKS)


def run(job: BuildJob, name: str) -> None:
    if not job.has(name):
        job.write(name, _TASKS[name](job))


def held_out_name(job: BuildJob) -> str:
    return f"held_out/ufet-{job.fingerprint}.parquet"


def read_held_out(path: str) -> tuple[Keys, Keys]:
    """The sorted keys of all held-out sentences, and of those that `--exclude` named."""
    table = parquet.read_table(path)
    keys = table["sentence_key"].to_numpy()
    return keys, keys[table["excluded"].to_numpy()]


def _write_held_out(job: BuildJob) -> dict[str, Any]:
    def keys_in(tables: Iterable[pa.Table]) -> Keys:
        columns = [table["sentence_key"].to_numpy() for table in tables]
        return np.unique(np.concatenate([np.empty(0, np.uint64), *columns]))

    def gold_rows(unit: KeyedUnit) -> pa.Table:
        table = parquet.read_table(job.cache.table(unit.key, "labelled"), ["sentence_key", "corpus"])
        # Mined rows that come back from an export hold nothing out, as they did not when they were mined.
        return table if unit.source in ("crowd", "kb") else table.filter(table["corpus"].is_null())

    excluded = keys_in(
        parquet.read_table(job.cache.table(p.key, "excluded")) for p, _ in job.tables("excluded")
    )
    gold = keys_in(gold_rows(unit) for unit, _ in job.tables("labelled") if unit.split != "train")
    keys = np.union1d(excluded, gold)
    table = pa.table({"sentence_key": keys, "excluded": np.isin(keys, excluded)})
    parquet.write_table(f"{job.work}/{held_out_name(job)}", table)
    return {"sentences": len(keys), "digest": str(int(np.bitwise_xor.reduce(keys, initial=0)))}


_TASKS: dict[str, Callable[[BuildJob], Any]] = {
    "entities": write_entities,
    "vocabulary": mine_vocabulary,
    "held_out": _write_held_out,
}
