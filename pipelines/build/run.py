"""`ufet build`: from input files to a folder of shards."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pipelines.build.plan import Plan, Work
from pipelines.build.settings import BuildSettings
from pipelines.runners.options import check_options
from pipelines.runners.step import Step
from schemas.errors import UfetError
from schemas.lock import lock_folder
from schemas.manifest import Manifest


@dataclass(frozen=True)
class BuildResult:
    manifest: Manifest
    parsed_units: int  # in this run; the others came from the cache
    was_up_to_date: bool = False


def build_dataset(out: str | os.PathLike[str], **options: Any) -> BuildResult:
    """Takes the command's options as keywords: `build_dataset("data", text="notes/", max_per_type=500)`."""
    settings = BuildSettings.of(out=out, **options)
    check_options(settings.beam_options)
    plan = Plan(settings)
    folder = plan.folder
    with lock_folder(folder.path):
        earlier = folder.manifest()
        if earlier and earlier.fingerprint == plan.fingerprint and folder.has_all(earlier):
            result = BuildResult(earlier, 0, was_up_to_date=True)
        else:
            work = plan.lay_out(earlier)
            _run(work, settings.beam_options)
            result = BuildResult(Manifest.read(folder.path), sum(unit.is_parsed for unit in work.pending))
        # Not before the job is over: a runner may repeat a task that has succeeded.
        folder.sweep(result.manifest, f"{folder.private}/build")
    return result


def steps() -> list[Step]:
    """The pipeline, top to bottom."""
    from pipelines.build.steps import commit, gather, label, mine, shards, thin

    return [
        Step("Mine", mine.plan, mine.run),
        Step("Gather", gather.plan, gather.run),
        Step("Label", label.plan, label.run),
        Step("Thin", thin.plan, thin.run),
        Step("Write", shards.plan, shards.run),
        Step("Commit", commit.plan, commit.run),
    ]


def _run(work: Work, beam_options: Sequence[str]) -> None:
    """With an unreadable file the job ends after mining, which keeps the work on the other files."""
    from pipelines.runners import progress
    from pipelines.runners.launch import run_job

    job, chosen = work.job, steps()[:1] if work.unreadable else steps()
    awaited = {job.cache.marker(unit.key): unit.weight for unit in work.pending}
    with progress.watch("Mining", f"{job.cache.folder}/_done", awaited, "B"):
        run_job(job, chosen, beam_options, work.workers, work.needs_torch)
    if work.unreadable:
        raise UfetError("\n".join(work.unreadable))
