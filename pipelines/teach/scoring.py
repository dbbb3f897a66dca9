"""Have a teacher score the chosen mentions, join its view with the rule's, and write the shards."""

import threading
from collections import Counter
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from pipelines.build.steps.shards import ROW_GROUP_ROWS, even_bounds, shard_path
from pipelines.runners.staging import local_copy
from pipelines.teach import sample
from pipelines.teach.sample import TeachJob
from schemas import files, parquet
from schemas.errors import UfetError
from schemas.example import Example
from schemas.manifest import Shard
from schemas.tables import SHARD

if TYPE_CHECKING:
    from typing_model.prediction.predictor import Predictor

LEAST_SCORE, MOST_TYPES = 0.02, 64
RULE_SCORE = 0.6  # people list a mention's own head word a little over half the time
# A teacher gives a type that it never saw a low score even where it fits, but still ranks it near the top.
_PLAUSIBLE_SHARE, _LEAST_PLAUSIBLE = 0.03, 5
_loading = threading.Lock()


def plan_chunks(job: TeachJob) -> range:
    """Small chunks, so that little is lost when the job is stopped."""
    if not files.exists(f"{job.work}/chunks.json"):
        origins = job.origins()
        pool = pa.concat_tables(
            parquet.read_table(job.chunk("pool", number)) for number in range(len(origins))
        )
        chosen = sample.choose(pool, job.rows)
        if not len(chosen):
            raise UfetError(
                "No mined mention is fit to teach: all are doubted, held out or in very short sentences."
            )
        bounds = even_bounds(len(chosen), job.chunk_rows)
        for number, (start, stop) in enumerate(bounds):
            parquet.write_table(job.chunk("chosen", number), chosen[start:stop])
        files.write_json(f"{job.work}/chunks.json", bounds)
    return range(len(files.read_json(f"{job.work}/chunks.json")))


def run_chunk(job: TeachJob, number: int) -> None:
    marker = f"{job.chunk('taught', number)}.json"
    if files.exists(marker):
        return
    chosen, origins = parquet.read_table(job.chunk("chosen", number)), job.origins()
    owners = chosen["origin"].to_numpy()
    rows = pa.concat_tables(
        sample.read_chosen(origins[o], chosen.filter(owners == o)) for o in np.unique(owners)
    )
    with _loading:
        teacher = _load_teacher(job)
    examples = map(Example, *(rows[name].to_pylist() for name in ("text", "start", "end")), strict=False)
    counts: Counter[str] = Counter()
    joined = [
        join_views(scores, [teacher.columns[name] for name in rule or ()], teacher.threshold, counts)
        for (_, scores), rule in zip(teacher.scored(examples), rows["types"].to_pylist(), strict=True)
    ]
    for name, values in (
        ("types", [[teacher.types[column] for column in columns] for columns, _ in joined]),
        ("scores", [scores for _, scores in joined]),
    ):
        rows = rows.set_column(SHARD.get_field_index(name), name, pa.array(values, SHARD.field(name).type))
    parquet.write_table(job.chunk("taught", number), rows)
    files.write_json(marker, {"counts": counts, "threshold": teacher.threshold})


def join_views(
    scores: Any, rule: list[int], threshold: float, counts: Counter[str]
) -> tuple[list[int], list[float]]:
    """A row's columns and their scores, best first."""
    joined = scores.copy()
    for column in rule:
        if (scores > scores[column]).sum() < max(_PLAUSIBLE_SHARE * len(scores), _LEAST_PLAUSIBLE):
            joined[column] = max(scores[column], RULE_SCORE, (1 + 9 * threshold) / 10)
            counts["rule labels kept"] += 1
        else:
            joined[column] = 0
            counts["rule labels contradicted"] += 1
    listed = np.flatnonzero(joined >= min(LEAST_SCORE, joined.max()))
    best = listed[np.argsort(-joined[listed], kind="stable")[:MOST_TYPES]]
    return best.tolist(), joined[best].tolist()


@lru_cache(maxsize=1)
def _load_teacher(job: TeachJob) -> Predictor:
    from typing_model.prediction.predictor import Predictor

    teacher = Predictor.load(local_copy(job.teacher) if job.is_staged else job.teacher, job.device)
    types = files.read_json(f"{job.work}/types.json")
    return teacher if teacher.types == types else teacher.with_types(types)


def plan_shards(job: TeachJob) -> list[tuple[int, int, int]]:
    rows = files.read_json(f"{job.work}/chunks.json")[-1][1]
    return [(number, *bounds) for number, bounds in enumerate(even_bounds(rows, job.filters.shard_rows))]


def run_shard(job: TeachJob, task: tuple[int, int, int]) -> None:
    number, start, stop = task
    path = shard_path("teacher", "train", job.fingerprint, number)
    corpora: Counter[str] = Counter()
    with parquet.table_writer(f"{job.work}/{path}", SHARD, ROW_GROUP_ROWS) as writer:
        for chunk, (first, last) in enumerate(files.read_json(f"{job.work}/chunks.json")):
            if first < stop and start < last:
                rows = parquet.read_table(job.chunk("taught", chunk))[max(start - first, 0) : stop - first]
                corpora.update(rows["corpus"].to_pylist())
                writer.write(rows)
    files.write_json(
        f"{job.work}/shard-{number}.json", Shard(path, "teacher", "train", stop - start, dict(corpora))
    )
