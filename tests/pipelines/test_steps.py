"""The entity index, thinning and dealing, without Beam."""

from collections import Counter
from dataclasses import asdict

import numpy as np
import pyarrow as pa
import pytest

from pipelines.build.job import BuildJob, KeyedUnit
from pipelines.build.settings import Filters
from pipelines.build.steps import row_keys, shards, thin
from pipelines.build.steps.entities import NO_ENTITY, EntityIndex, write_entities
from pipelines.build.steps.label import shard_rows
from pipelines.build.steps.shards import even_bounds
from pipelines.dataset.cache import Cache
from schemas import parquet
from schemas.keys import mix, text_key, text_keys
from schemas.tables import PAGE


def job_with(folder, name, rows_in_units, **filters):
    """A job as mining leaves it, but for the cached tables themselves."""
    job = BuildJob("0", str(folder), Cache(str(folder)), Filters(**filters))
    units = [KeyedUnit(str(n), "text", "") for n in range(len(rows_in_units))]
    mined = {unit.key: {"tables": {name: rows}} for unit, rows in zip(units, rows_in_units, strict=True)}
    job.write("units", list(map(asdict, units)))
    job.write("mined", mined)
    return job


def page(title, *types, to=None, revision=1, doubt=None):
    row = {"title": title, "title_key": text_key(title), "revision": revision, "types": types, "doubt": doubt}
    return row | {"target_key": to and text_key(to)}


def test_the_index_follows_redirects_to_the_newest_page(tmp_path):
    chain = [page(f"R{n}", to=f"R{n - 1}" if n else "Oslo") for n in range(8)]
    tables = [
        [page("Oslo", "village"), page("Bergen", "port", revision=5), page("Moved", "city"), *chain],
        [page("Bergen", "farm"), page("Oslo", "city", revision=2), page("Moved", to="Bergen", revision=2)],
        [page("A", to="B"), page("B", to="A"), page("Lost", to="Atlantis"), page("Vague", doubt="no_copula")],
        [page("Port", to="Oslo", doubt="redirect_to_section"), page("Hazy", to="Vague"), page("Ann", "poet")],
    ]
    job = job_with(tmp_path, "pages", list(map(len, tables)), shard_rows=2)
    for unit, rows in zip(job.units(), tables, strict=True):
        parquet.write_table(job.cache.table(unit.key, "pages"), pa.Table.from_pylist(rows, PAGE))
    written = write_entities(job)
    assert (written["entities"], written["drops"]) == (3, {"repeated_page": 3, "no_copula": 1})
    assert [len(parquet.read_table(f"{job.work}/{name}")) for name in written["files"]] == [1, 2]

    index = EntityIndex(job.work)
    found = index.entities(index.numbers(text_keys(["Ann", "R7", "Moved", "Oslo"]))).to_pydict()
    assert found["title"] == ["Ann", "Oslo", "Bergen", "Oslo"]
    assert found["types"] == [["poet"], ["city"], ["port"], ["city"]]
    reasons = [NO_ENTITY[number] for number in index.numbers(text_keys(["A", "Lost", "?", "Hazy", "Port"]))]
    assert reasons == [
        "redirect_loop",
        *["target_not_in_dump"] * 2,
        "target_has_no_type",
        "redirect_to_section",
    ]


@pytest.mark.parametrize(
    ("buckets", "files_at_once", "per_mention", "per_type"),
    [(1, 100, 4, 30), (3, 1, 4, 30), (3, 2, 4, 0), (5, 100, 0, 0)],
)
def test_thinning_and_dealing_in_parts_keep_what_one_pass_would(
    tmp_path, monkeypatch, buckets, files_at_once, per_mention, per_type
):
    monkeypatch.setattr(row_keys, "_MENTIONS_IN_BUCKET", 3001 // buckets + 1)
    monkeypatch.setattr(row_keys, "_LEAST_IN_TASK", 300)
    monkeypatch.setattr(thin, "_FILES_AT_ONCE", files_at_once)
    monkeypatch.setattr(thin, "_PENDING_KEYS", 10)
    numbers = np.random.default_rng(0).integers(1500, size=3000).astype(np.uint64)
    keys = np.zeros(len(numbers), row_keys.ROW_KEY)
    keys["id"], keys["type"], keys["phrase"] = (
        mix(numbers, 0),
        mix(numbers % 7, 10**6),
        mix(numbers % (numbers % 7 + 1) ** 3, 2 * 10**6),
    )
    keys["task"], keys["row"] = np.divmod(np.arange(3000), 300)
    keys["doc"] = mix(np.arange(3000, dtype=np.uint64), 1)
    keys["partition"], keys["is_negative"] = numbers % 2, numbers % 7 > 2

    kept, seen, phrases, types = [], set(), Counter(), Counter()
    for key in sorted(keys, key=lambda key: (key["id"], key["doc"])):
        phrase = key["type"], key["phrase"]
        has_room = phrases[phrase] < (per_mention or 3000) and types[key["type"]] < (per_type or 3000)
        if key["id"] not in seen and has_room:
            phrases[phrase] += 1
            types[key["type"]] += 1
            kept.append(key)
        seen.add(key["id"])
    expected = []
    for partition in (0, 1):
        positives, negatives = (
            [k for k in kept if (k["partition"], k["is_negative"]) == (partition, kind)] for kind in (0, 1)
        )
        expected += sorted(
            (int(k["task"]), int(k["row"])) for k in positives + negatives[: round(len(positives) / 4)]
        )

    job = job_with(
        tmp_path, "mentions", [150] * 20, max_per_mention=per_mention, max_per_type=per_type, shard_rows=25
    )
    for number, part in enumerate(np.split(keys, 10)):
        name, columns = row_keys.labelled_name(number), {"start": part["task"], "end": part["row"]}
        parquet.write_table(f"{job.work}/{name}.parquet", shard_rows(part["id"], columns))
        groups = row_keys.buckets_of(part, job.filters, buckets)
        job.write(name, {"buckets": row_keys.write_sorted(f"{job.work}/{name}.keys", part, groups)})
    assert [len(task.ranges) for task in thin.plan(job)] == [10] * buckets
    drops, written = sum((thin.run(job, task) for task in thin.plan(job)), Counter()), []
    for task in shards.plan(job):
        shards.run(job, task)
        table = parquet.read_table(f"{job.work}/{task.shard.path}")
        assert len(table) == task.shard.rows <= 25
        written += zip(table["start"].to_pylist(), table["end"].to_pylist(), strict=True)
    assert written == expected
    assert drops.total() + job.read("shards")["drops"]["text: other_share"] == len(keys) - len(written)


@pytest.mark.parametrize(("rows", "sizes"), [(0, []), (1, [1]), (10, [10]), (11, [5, 6]), (31, [7, 8, 8, 8])])
def test_even_bounds(rows, sizes):
    assert [stop - start for start, stop in even_bounds(rows, 10)] == sizes
