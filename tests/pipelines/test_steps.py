"""The entity index, thinning and dealing, without Beam."""

from collections import Counter
from dataclasses import asdict

import numpy as np
import pyarrow as pa
import pytest

from pipelines.build.job import BuildJob, KeyedUnit
from pipelines.build.settings import Filters
from pipelines.build.steps import row_keys, thin
from pipelines.build.steps.entities import NO_ENTITY, EntityIndex, write_entities
from pipelines.build.steps.shards import even_bounds
from pipelines.dataset.cache import Cache
from schemas import files, parquet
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


@pytest.mark.parametrize(("buckets", "files_at_once"), [(1, 100), (3, 1)])
def test_thinning_in_parts_keeps_what_one_pass_would(tmp_path, monkeypatch, buckets, files_at_once):
    monkeypatch.setattr(row_keys, "_MENTIONS_IN_BUCKET", 3001 // buckets + 1)
    monkeypatch.setattr(thin, "_FILES_AT_ONCE", files_at_once)
    monkeypatch.setattr(thin, "_PENDING_KEYS", 10)
    numbers = np.random.default_rng(0).integers(1500, size=3000).astype(np.uint64)
    keys = np.zeros(len(numbers), row_keys.ROW_KEY)
    keys["id"], keys["type"], keys["phrase"] = (
        mix(numbers, 0),
        mix(numbers % 7, 10**6),
        mix(numbers % (numbers % 7 + 1) ** 3, 2 * 10**6),
    )
    keys["unit"], keys["row"] = np.divmod(np.arange(3000), 300)
    keys["doc"] = mix(np.arange(3000, dtype=np.uint64), 1)

    expected, seen, phrases, types = set(), set(), Counter(), Counter()
    for key in sorted(keys, key=lambda key: (key["id"], key["doc"])):
        phrase = key["type"], key["phrase"]
        if key["id"] not in seen and phrases[phrase] < 4 and types[key["type"]] < 30:
            phrases[phrase] += 1
            types[key["type"]] += 1
            expected.add((key["unit"], key["row"]))
        seen.add(key["id"])

    job = job_with(tmp_path, "mentions", [300] * 10, max_per_mention=4, max_per_type=30)
    assert len(thin.plan(job)) == buckets
    for number, part in enumerate(np.split(keys, 10)):
        row_keys.write_buckets(f"{row_keys.labelled_stem(job, number)}.keys", part, buckets)
    kept, drops = [], Counter()
    for bucket in thin.plan(job):
        thin.run(job, bucket)
        table = parquet.read_table(f"{thin.kept_stem(job, bucket)}.parquet")
        kept += zip(table["unit"].to_pylist(), table["row"].to_pylist(), strict=True)
        drops.update(files.read_json(f"{thin.kept_stem(job, bucket)}.json"))
    assert sorted(kept) == sorted(expected)
    assert len(drops) == 3 and drops.total() == len(keys) - len(kept)


@pytest.mark.parametrize(("rows", "sizes"), [(0, []), (1, [1]), (10, [10]), (11, [5, 6]), (31, [7, 8, 8, 8])])
def test_even_bounds(rows, sizes):
    assert [stop - start for start, stop in even_bounds(rows, 10)] == sizes
