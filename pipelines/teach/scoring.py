"""Have the teacher score the chosen mentions, a chunk at a time."""

from collections import Counter
from itertools import batched

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.build.steps.label import shard_rows
from pipelines.teach.job import TeachJob
from pipelines.teach.knowledge import look_up
from pipelines.teach.labels import Labeller, Labels
from pipelines.teach.teachers import Teacher, borrow_teacher
from schemas import files, parquet
from schemas.errors import UfetError
from schemas.example import Example
from schemas.keys import mix, text_key

_RULES = {"nominal": "head_word", "link": "wiki_definition"}
_BATCH_ROWS = 2_048  # their scores for every type are held at once


def plan(turn: int, job: TeachJob) -> list[list[str]]:
    """A language model's chunks are one task, so that its limit on requests holds on any runner."""
    chunks = list(job.chunks([turn]))
    if not chunks and not turn:
        raise UfetError(
            "No mined mention is fit to teach: all are doubted, held out or in very short sentences."
        )
    return [chunks] if job.endpoint else [[chunk] for chunk in chunks]


def run(job: TeachJob, chunks: list[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    if waiting := [chunk for chunk in chunks if not files.exists(job.taught_marker(chunk))]:
        with borrow_teacher(job) as teacher:
            for chunk in waiting:
                counts.update(_teach(job, chunk, teacher))
    return counts


def _teach(job: TeachJob, chunk: str, teacher: Teacher) -> dict[str, int]:
    chosen, counts = parquet.read_table(job.table("chosen", chunk)), Counter[str]()
    labeller = Labeller(list(job.types()), teacher.weak_types, teacher.threshold, counts)
    examples = map(Example, *(chosen[name].to_pylist() for name in ("text", "start", "end")), strict=False)
    views = (
        row for batch in batched(examples, _BATCH_ROWS, strict=False) for row in teacher.score(batch, counts)
    )
    given = look_up(parquet.read_table(f"{job.work}/known.parquet"), chosen)
    rules = chosen.select(["types", "kind"]).to_pylist()
    labels = {
        number: labeller.label(view, rule["types"], _RULES.get(rule["kind"], ""), own)
        for number, (view, rule, own) in enumerate(zip(views, rules, given, strict=True))
        if not np.isnan(view).any()
    }
    counts["left unanswered"] = len(chosen) - len(labels)
    chosen = chosen.take(np.array(list(labels), int))
    columns = dict(zip(chosen.column_names, chosen.columns, strict=True))
    columns |= {name: [getattr(row, name) for row in labels.values()] for name in Labels._fields}
    rows = shard_rows(mix(chosen["span_key"].to_numpy(), text_key("teacher")), columns)
    parquet.write_table(job.table("taught", chunk), rows)
    is_label = pc.list_flatten(rows["scores"]).to_numpy() >= np.float32(teacher.threshold)
    is_negative = best_scores(rows) < np.float32(teacher.threshold)
    result = {
        "rows": len(rows),
        "negatives": 0 if teacher.always_answers else int(is_negative.sum()),
        "types": parquet.value_counts(pc.list_flatten(rows["types"]).filter(is_label)),
        "counts": counts,
        "teacher": {"threshold": teacher.threshold, "always_answers": teacher.always_answers},
    }
    files.write_json(job.taught_marker(chunk), result)
    return {"rows": len(rows), **counts}


def best_scores(rows: pa.Table) -> np.ndarray:
    return np.array([scores[0] if scores else 0 for scores in rows["scores"].to_pylist()], np.float32)
