"""Have the teacher score the chosen mentions, and join its view with the rule's."""

from collections import Counter
from itertools import batched

import numpy as np

from pipelines.build.steps.label import shard_rows
from pipelines.teach.job import TeachJob
from pipelines.teach.teachers import load_teacher
from schemas import files, parquet
from schemas.errors import UfetError
from schemas.example import Example
from schemas.keys import mix, text_key

LEAST_SCORE, MOST_TYPES = 0.005, 100
RULE_SCORE = 0.6  # people list a mention's own head word a little over half the time
# A teacher gives a type that it never saw a low score even where it fits, but still ranks it near the top.
_PLAUSIBLE_SHARE, _LEAST_PLAUSIBLE = 0.03, 5
_BATCH_ROWS = 2_048  # their scores for every type are held at once


def plan(job: TeachJob) -> list[str]:
    if chunks := list(job.chunks()):
        return chunks
    raise UfetError("No mined mention is fit to teach: all are doubted, held out or in very short sentences.")


def run(job: TeachJob, chunk: str) -> None:
    marker = f"{job.work}/taught/{chunk}.json"
    if files.exists(marker):
        return
    chosen, teacher = parquet.read_table(job.table("chosen", chunk)), load_teacher(job)
    names = list(job.types())
    weak = {name: column for column, name in enumerate(names) if name in teacher.weak_types}
    examples = map(Example, *(chosen[name].to_pylist() for name in ("text", "start", "end")), strict=False)
    views = (row for batch in batched(examples, _BATCH_ROWS, strict=False) for row in teacher.score(batch))
    counts: Counter[str] = Counter()
    joined = [
        join_views(scores, [weak[name] for name in rule if name in weak], teacher.threshold, counts)
        for scores, rule in zip(views, chosen["types"].to_pylist(), strict=True)
    ]
    columns = dict(zip(chosen.column_names, chosen.columns, strict=True)) | {
        "types": [[names[column] for column in listed] for listed, _ in joined],
        "scores": [scores for _, scores in joined],
    }
    rows = shard_rows(mix(chosen["span_key"].to_numpy(), text_key("teacher")), columns)
    parquet.write_table(job.table("taught", chunk), rows)
    files.write_json(marker, {"counts": counts, "threshold": teacher.threshold})


def join_views(
    scores: np.ndarray, rule: list[int], threshold: float, counts: Counter[str]
) -> tuple[list[int], list[float]]:
    """A row's columns and their scores, best first. `rule` has the rule's labels that may be lifted."""
    joined = scores.copy()
    for column in rule:
        if (scores > scores[column]).sum() < max(_PLAUSIBLE_SHARE * len(scores), _LEAST_PLAUSIBLE):
            joined[column] = max(scores[column], RULE_SCORE, (1 + 9 * threshold) / 10)
            counts["rare rule labels lifted"] += 1
        else:
            counts["rare rule labels contradicted"] += 1
    listed = np.flatnonzero(joined >= min(LEAST_SCORE, joined.max()))
    best = listed[np.argsort(-joined[listed], kind="stable")[:MOST_TYPES]]
    return best.tolist(), joined[best].tolist()
