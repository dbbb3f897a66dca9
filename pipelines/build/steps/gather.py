"""After mining: check that the inputs were sound, and settle what every labelling task shares."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from extractors.records import place_in_file
from pipelines.build.job import BuildJob, KeyedUnit
from pipelines.build.steps.entities import write_entities
from pipelines.build.steps.vocabulary import mine_vocabulary
from pipelines.dataset.held_out import HeldOut, union
from schemas import files, parquet
from schemas.errors import UfetError


def plan(job: BuildJob) -> list[str]:
    units = job.units()
    markers = files.at_once(files.read_json, (job.cache.marker(unit.key) for unit in units))
    for _, group in groupby(zip(units, markers, strict=True), lambda pair: (pair[0].corpus, pair[0].path)):
        lines = 0
        (first, *_), own = zip(*group, strict=True)
        for marker in own:
            # A unit in mid-file could not know its lines' numbers.
            marker["lines_before"], lines = lines, lines + marker.get("lines", 0)
            marker["broken"] = [
                (place_in_file(at, marker["lines_before"]), why) for at, why in marker["broken"]
            ]
        _check_broken(first, own, job.filters.max_broken_share)
    job.write("mined", {unit.key: marker for unit, marker in zip(units, markers, strict=True)})
    return list(_TASKS)


def _check_broken(unit: KeyedUnit, markers: Sequence[dict[str, Any]], share: float) -> None:
    broken, records = (
        sum(marker["counts"].get(name, 0) for marker in markers) for name in ("broken", "records")
    )
    # In a short file one record is a large share, but it is still just one slip.
    if broken <= max(share * records, 1 if share else 0):
        return
    listed = [entry for marker in markers for entry in marker["broken"]]
    # One letter in an old encoding must not fail a folder of text. Its paragraphs are listed all the same.
    if unit.is_named or not unit.is_parsed or any(reason != files.NOT_UTF8 for _, reason in listed):
        raise UfetError(
            f"{unit.path}: {broken:,} of {records:,} records are broken, more than the {share:.0%} that "
            f"--max-broken-share allows. The first is at {listed[0][0]}: {listed[0][1]}"
        )


def run(job: BuildJob, name: str) -> None:
    if not job.has(name):
        job.write(name, _TASKS[name](job))


def held_out_name(job: BuildJob) -> str:
    return f"held_out/ufet-{job.fingerprint}.parquet"


def _write_held_out(job: BuildJob) -> dict[str, Any]:
    keys = {
        unit: parquet.read_table(job.cache.table(unit.key, "held"))[0].to_numpy()
        for unit, _ in job.tables("held")
    }
    held_out = HeldOut(union(keys.values()))
    excluded = union(own for unit, own in keys.items() if unit.corpus == "exclude")
    held_out.write(f"{job.work}/{held_out_name(job)}", excluded)
    return {"digest": str(int(np.bitwise_xor.reduce(held_out.keys, initial=0)))}


_TASKS: dict[str, Callable[[BuildJob], Any]] = {
    "entities": write_entities,
    "vocabulary": mine_vocabulary,
    "held_out": _write_held_out,
}
