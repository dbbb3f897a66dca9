"""`ufet teach`: a teacher gives mined mentions their full set of types."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from pipelines.dataset.folder import BuildFolder
from pipelines.runners import progress
from pipelines.runners.options import check_options
from pipelines.runners.staging import stage
from pipelines.runners.step import Step
from pipelines.teach import commit, prepare, scoring, shards
from pipelines.teach.choosing import pool, sample
from pipelines.teach.job import TeachJob
from pipelines.teach.plan import plan_job
from pipelines.teach.settings import TeachSettings
from pipelines.teach.teachers import release_teachers
from pipelines.teach.teachers.questions import estimate_tokens
from schemas import files
from schemas.lock import lock_folder
from schemas.manifest import Manifest
from schemas.ontology import OTHER

ENOUGH_ROWS = 20  # of one type, for a model to learn it
_ROWS_FOR_A_WORKER = 2_000
type Path = str | os.PathLike[str]


class Taught(NamedTuple):
    manifest: Manifest
    was_up_to_date: bool

    @property
    def scarce_types(self) -> dict[str, int]:
        """The types that the corpus has too few mentions of to teach, with their rows, the fewest first."""
        counts = (self.manifest.teacher or {}).get("types", {})
        scarce = (name for name, rows in counts.items() if rows < ENOUGH_ROWS and name != OTHER)
        return {name: counts[name] for name in sorted(scarce, key=counts.get)}


def steps(turns: int) -> list[Step]:
    """Cached mentions -> buckets of fit ones -> chunks of chosen ones -> scored chunks -> shards."""
    found = [Step("Prepare", prepare.plan, prepare.run), Step("Pool", pool.plan, pool.run)]
    for turn in range(turns):
        found += [
            Step(f"Choose {turn + 1}", sample.plan, partial(sample.run, turn)),
            Step(f"Teach {turn + 1}", partial(scoring.plan, turn), scoring.run),
        ]
    return [*found, Step("Write", shards.plan, shards.run), Step("Commit", commit.plan, commit.run)]


def teach(shards: Path, teacher: Path | Sequence[Path] = (), **options: Any) -> Taught:
    """Add teacher rows to a folder that `build` wrote. The keywords are the command's options."""
    settings, folder = TeachSettings(**options), BuildFolder(os.fspath(shards))
    names = [os.fspath(name) for name in ([teacher] if isinstance(teacher, str | os.PathLike) else teacher)]
    check_options(settings.beam_options)
    Manifest.read(folder.path)  # before the lock, which would make the folder
    with lock_folder(folder.path):
        manifest = Manifest.read(folder.path)
        job, slices = plan_job(folder, manifest, names, settings)
        types = {name: manifest.descriptions.get(name, "") for name in manifest.types}
        was_done = not settings.estimate and commit.take_up(job, folder, manifest)
        if not was_done:
            print(_announcement(job, types, slices), file=sys.stderr)
            if settings.estimate:
                return Taught(manifest, False)
            files.write_json(f"{job.work}/types.json", types)
            files.write_json(f"{job.work}/slices.json", [list(each) for each in slices])
            _run(job, settings.beam_options)
            manifest = Manifest.read(folder.path)
        # Not before the job is over: a runner may repeat a task that has succeeded.
        folder.sweep(manifest, job.work)
    return Taught(manifest, was_done)


def _announcement(job: TeachJob, types: dict[str, str], slices: list[pool.Slice]) -> str:
    if not job.endpoint:
        return f"Teaching up to {job.rows:,} mentions with {job.title}, on {job.device}."
    requests, sent, answered = estimate_tokens(types, pool.first_examples(slices), job.rows)
    return (
        f"Teaching up to {job.rows:,} mentions with {job.title} sends their sentences to {job.endpoint.url}: "
        f"about {sent:,} tokens in and {answered:,} out, in {requests:,} requests, less any answers kept."
    )


def _run(job: TeachJob, beam_options: Sequence[str]) -> None:
    from pipelines.runners.launch import run_job

    for digest, path in job.teachers if job.is_staged else ():
        stage(path, job.staged(digest))
    awaited = {
        job.table("taught", chunk): stop - start
        for turn in range(job.turns)
        for bucket in range(job.buckets)
        for chunk, (start, stop) in job.chunk_bounds(turn, bucket, job.quota(turn, bucket)).items()
    }
    shares_one_teacher = job.device != "cpu" and not job.is_staged
    tasks = 1 if shares_one_teacher else max(job.rows // _ROWS_FOR_A_WORKER, 1)
    try:
        with progress.watch("Teaching", f"{job.work}/taught", awaited, " rows"):
            run_job(job, steps(job.turns), beam_options, tasks, needs_torch=True)
    finally:
        release_teachers()
