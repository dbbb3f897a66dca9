"""The last step: put the job's shards into the folder's manifest, and any earlier teacher's on the shelf."""

from collections import Counter
from typing import Any

from pipelines.dataset.card import dataset_card
from pipelines.dataset.folder import BuildFolder, remove_work
from pipelines.dataset.shelf import teaching_basis
from pipelines.teach import shards
from pipelines.teach.job import TeachJob
from schemas import files
from schemas.errors import UfetError
from schemas.manifest import Manifest, Shard


def take_up(job: TeachJob, folder: BuildFolder, manifest: Manifest) -> bool:
    """Whether the job's rows were there already, in the manifest or on the shelf."""
    if (manifest.teacher or {}).get("fingerprint") == job.fingerprint:
        return folder.has_all(manifest)
    if was_shelved := folder.shelf.restore(manifest, job.fingerprint):
        _commit(job, folder, manifest, [])
    return was_shelved


def plan(job: TeachJob) -> list[str]:
    return [job.folder]


def run(job: TeachJob, path: str) -> None:
    folder, manifest, results = BuildFolder(path), Manifest.read(path), job.results()
    if (
        teaching_basis(manifest) != job.basis
    ):  # a job on a cluster outlives its launcher, and with it the lock
        raise UfetError(f"{path}: was built again while this job ran. Run the same command again.")
    written = [Shard(**files.read_json(shards.marker(job, number))) for number, _ in shards.plan(job)]
    if not written:
        remove_work(f"{job.work}/taught")  # so that the same command asks again
        raise UfetError(f"{job.title} gave no usable answer for any mention.")
    dropped = sum(shards.surplus_negatives(results).values())
    counts = Counter(rows=sum(shard.rows for shard in written))
    counts["of no type"] = sum(result["negatives"] for result in results.values()) - dropped
    counts["more of no type left out"] = dropped
    by_type = _total(results, "types")
    replaced = manifest.teacher["files"] if manifest.teacher else []
    manifest.shards = [shard for shard in manifest.shards if shard.path not in replaced] + written
    manifest.teacher = {
        "fingerprint": job.fingerprint,
        "model": job.title,
        **next(iter(results.values()))["teacher"],
        "counts": dict(counts + _total(results, "counts")),
        "types": {name: by_type[name] for name in manifest.types},
        "files": [shard.path for shard in written],
    }
    _commit(job, folder, manifest, manifest.teacher["files"])


def _commit(job: TeachJob, folder: BuildFolder, manifest: Manifest, new_files: list[str]) -> None:
    manifest.notes = [note for note in manifest.notes if "`ufet teach`" not in note]
    folder.commit(manifest, job.work, new_files, {"README.md": dataset_card(manifest)})
    folder.sweep(manifest)


def _total(results: dict[str, Any], name: str) -> Counter[str]:
    total: Counter[str] = Counter()
    for result in results.values():
        total.update(result[name])
    return total
