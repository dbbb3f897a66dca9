"""The costly step: read one unit of input, and cache what any later labelling could need of it."""

import gc
from collections import Counter
from contextlib import ExitStack
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from extractors import mining
from extractors.readers import READERS
from extractors.records import Unit
from pipelines.build.inputs import check_unchanged
from pipelines.build.job import BuildJob, KeyedUnit
from pipelines.build.steps import given
from pipelines.runners.staging import worker_parser
from schemas import files, parquet
from schemas.tables import MENTION


def plan(job: BuildJob) -> list[KeyedUnit]:
    """Heaviest first within each corpus, so that dealing the units out in turn is fair.

    The launcher fixed the list: a runner that loses a worker plans again, and must get the same one.
    """
    keys = set(job.read("pending"))
    pending = [unit for unit in job.units() if unit.key in keys]
    return sorted(pending, key=lambda unit: (unit.corpus, -unit.weight))


def run(job: BuildJob, unit: KeyedUnit) -> dict[str, int] | None:
    if files.exists(job.cache.marker(unit.key)):
        return None
    tally = mining.Tally()
    read = _corpus_tables if unit.is_parsed else given.tables
    writers: dict[str, parquet.TableWriter] = {}
    nouns: Counter[str] = Counter()
    with ExitStack() as stack:
        # Mining makes millions of objects and next to no cycles; looking for them takes a fifth of its time.
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(200_000)
        for name, table in read(job, unit, tally):
            if name not in writers:
                writers[name] = stack.enter_context(
                    parquet.table_writer(job.cache.table(unit.key, name), table.schema)
                )
            writers[name].write(table)
            nouns.update(_count_nouns(table))
    tables = {name: writer.rows for name, writer in writers.items()}
    if nouns:
        tables["nouns"] = len(nouns)
        parquet.write_table(
            job.cache.table(unit.key, "nouns"), pa.table({"noun": list(nouns), "count": list(nouns.values())})
        )
    if not unit.copy:
        check_unchanged(unit.path, unit.stamp)
    files.write_json(job.cache.marker(unit.key), {**vars(tally), "tables": tables})
    return {
        **tally.counts,
        "units": 1,
        **{f"{unit.corpus}: {why}": count for why, count in tally.drops.items()},
    }


def _count_nouns(table: pa.Table) -> dict[str, int]:
    for column in {"candidates", "types"}.intersection(table.column_names):
        names = (
            table[column].filter(table["doubt"].is_null()) if "doubt" in table.column_names else table[column]
        )
        return parquet.value_counts(pc.list_flatten(names))
    return {}


def _corpus_tables(job: BuildJob, unit: KeyedUnit, tally: mining.Tally) -> given.Tables:
    records = READERS[unit.corpus].read(Unit(unit.path, unit.start, unit.stop, unit.weight), job.links)
    for table in mining.mine(records, partial(worker_parser, job.parser, job.parser_copy), tally):
        name = "mentions" if table.schema == MENTION else "pages"
        if name == "mentions":
            for kind, count in parquet.value_counts(table["kind"].filter(table["doubt"].is_null())).items():
                tally.counts[f"{kind} mentions"] += count
        yield name, table
