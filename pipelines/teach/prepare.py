"""What the later tasks share, each worked out once."""

from collections.abc import Callable

from pipelines.dataset.held_out import HeldOut
from pipelines.teach.choosing import pool
from pipelines.teach.choosing.likeness import Likeness, read_some
from pipelines.teach.job import TeachJob
from pipelines.teach.knowledge import write_known
from schemas import files
from schemas.manifest import Manifest


def plan(job: TeachJob) -> list[str]:
    return list(_TASKS)


def run(job: TeachJob, name: str) -> None:
    if not files.exists(f"{job.work}/{name}"):
        _TASKS[name](job, Manifest.read(job.folder), f"{job.work}/{name}")


def _write_likeness(job: TeachJob, manifest: Manifest, path: str) -> None:
    labelled = [f"{job.folder}/{shard.path}" for shard in manifest.select("crowd", "train")]
    likeness = Likeness({}, {})
    if labelled and job.is_weighted:
        mined = list(dict.fromkeys(each.path for each in pool.drawn_slices(job)))
        likeness = Likeness.between(read_some(labelled), read_some(mined))
    files.write_json(path, vars(likeness))


def _write_held_out(job: TeachJob, manifest: Manifest, path: str) -> None:
    HeldOut.of_dataset(job.folder, manifest).write(path)


_TASKS: dict[str, Callable[[TeachJob, Manifest, str], None]] = {
    "likeness.json": _write_likeness,
    "held_out.parquet": _write_held_out,
    "known.parquet": lambda job, manifest, path: write_known(job.folder, manifest, path),
}
