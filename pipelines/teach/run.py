"""`ufet teach`: a trained model gives mined mentions their full set of types."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, NamedTuple

from pipelines.build.commit import teaching_basis
from pipelines.build.inputs import digest_of
from pipelines.build.settings import Filters
from pipelines.build.steps.shards import even_bounds
from pipelines.dataset.card import dataset_card
from pipelines.dataset.folder import BuildFolder
from pipelines.runners import progress
from pipelines.runners.options import runner_name
from pipelines.runners.staging import stage
from pipelines.runners.step import Step
from pipelines.teach import pool, sample, scoring, shards
from pipelines.teach.job import TeachJob
from pipelines.teach.likeness import Likeness, read_some
from pipelines.teach.settings import TeachSettings
from schemas import files, parquet
from schemas.errors import UfetError
from schemas.keys import fingerprint
from schemas.manifest import Manifest, Shard
from typing_model.locate import READY, model_file

DEFAULT_ROWS = {"cpu": 75_000, "cuda": 5_000_000}
_CHUNK_ROWS = {"cpu": 1_000, "cuda": 50_000}
_ROWS_FOR_A_WORKER = 2_000

STEPS = [
    Step("Pool", pool.plan, pool.run),
    Step("Choose", sample.plan, sample.run),
    Step("Teach", scoring.plan, scoring.run),
    Step("Write", shards.plan, shards.run),
]
type Path = str | os.PathLike[str]


class Taught(NamedTuple):
    manifest: Manifest
    was_up_to_date: bool


def teach(shards: Path, teacher: Path | Sequence[Path] = READY, **options: Any) -> Taught:
    """Add teacher rows to a folder that `build` wrote. The keywords are the command's options."""
    settings, folder = TeachSettings(**options), BuildFolder(os.fspath(shards))
    teachers = [*map(os.fspath, [teacher] if isinstance(teacher, str | os.PathLike) else teacher)]
    Manifest.read(folder.path)
    weights = {fingerprint(digest_of(path)): path for path in map(files.absolute, map(model_file, teachers))}
    runner = runner_name(settings.beam_options)
    if runner == "dataflow" and files.is_local(folder.path):
        raise UfetError(f"{folder.path}: Dataflow's workers cannot reach a local path. Copy it to gs://.")
    device = settings.device or (_local_device() if runner == "local" else "cpu")
    rows = settings.rows or DEFAULT_ROWS[device]
    work = f"{folder.private}/teach"
    request = sorted(weights), device, rows, settings.seed, settings.unweighted
    with folder.locked(fingerprint(*request)):
        manifest = Manifest.read(folder.path)
        name = fingerprint(teaching_basis(manifest), *request)
        if manifest.teacher and manifest.teacher["fingerprint"] == name and folder.has_all(manifest):
            folder.sweep(manifest, work)
            return Taught(manifest, True)
        # The pool holds links of this very build's shards.
        job_work = f"{work}/{name}-{manifest.fingerprint}"
        is_staged = runner != "local"
        slices, buckets = pool.draw_slices(pool.all_slices(_origins(folder, manifest)), rows, settings.seed)
        job = TeachJob(
            fingerprint=name,
            work=job_work,
            teachers=tuple(
                stage(path, f"{job_work}/models/{digest}") if is_staged else path
                for digest, path in sorted(weights.items())
            ),
            is_staged=is_staged,
            device=device,
            rows=min(rows, sum(each.stop - each.start for each in slices)),
            buckets=buckets,
            chunk_rows=_CHUNK_ROWS[device],
            seed=settings.seed,
            filters=Filters(**{field.name: manifest.settings[field.name] for field in fields(Filters)}),
        )
        _prepare(job, folder, manifest, slices, settings)
        _run(job, settings)
        _commit(job, folder, manifest, " + ".join(teachers))
        folder.sweep(manifest, work)
    return Taught(manifest, False)


def _local_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def _origins(folder: BuildFolder, manifest: Manifest) -> dict[str, str | None]:
    """The files to draw from. A cache that holds links alone is passed over: they have no types there."""
    origins: dict[str, str | None] = {
        folder.resolve(entry["path"]): entry["corpus"]
        for entry in manifest.mention_files
        if entry["corpus"] != "wikipedia"
    }
    links = manifest.select("wiki_definition", "train")
    origins |= {folder.resolve(shard.path): None for shard in links}
    if not origins:
        raise UfetError(
            f"{folder.path}: has no mined mentions to teach. Build it with --text or another corpus."
        )
    for path, is_whole in zip(origins, files.at_once(parquet.is_whole, origins), strict=True):
        if not is_whole:
            raise UfetError(f"{path}: is gone or cut. Run `ufet build` again to restore it.")
    return origins


def _prepare(
    job: TeachJob, folder: BuildFolder, manifest: Manifest, slices: list[pool.Slice], settings: TeachSettings
) -> None:
    if files.exists(f"{job.work}/slices.json"):
        return
    types = {name: manifest.descriptions.get(name, "") for name in manifest.types}
    files.write_json(f"{job.work}/types.json", types)
    labelled = [folder.resolve(shard.path) for shard in manifest.select("crowd", "train")]
    likeness = Likeness({}, {})
    if labelled and not settings.unweighted:
        mined = list(dict.fromkeys(each.path for each in slices))
        likeness = Likeness.between(read_some(labelled), read_some(mined))
    files.write_json(f"{job.work}/likeness.json", vars(likeness))
    evaluation = [folder.resolve(shard.path) for shard in manifest.shards if shard.split != "train"]
    pool.write_barred(f"{job.work}/barred.parquet", folder.resolve(str(manifest.held_out_file)), evaluation)
    files.write_json(f"{job.work}/slices.json", [list(each) for each in slices])


def _run(job: TeachJob, settings: TeachSettings) -> None:
    from pipelines.runners.launch import run_job

    amount = "as asked" if settings.rows else f"the default on {job.device}"
    print(f"Teaching up to {job.rows:,} mentions ({amount}).", file=sys.stderr)
    awaited = {
        job.table("taught", f"{bucket:05}-{number:05}"): stop - start
        for bucket in range(job.buckets)
        for number, (start, stop) in enumerate(even_bounds(job.quota(bucket), job.chunk_rows))
    }
    shares_one_gpu = job.device == "cuda" and not job.is_staged
    tasks = 1 if shares_one_gpu else max(job.rows // _ROWS_FOR_A_WORKER, 1)
    with progress.watch("Teaching", f"{job.work}/taught", awaited, " rows"):
        run_job(job, STEPS, settings.beam_options, tasks, needs_torch=True)


def _commit(job: TeachJob, folder: BuildFolder, manifest: Manifest, teacher: str) -> None:
    written = [Shard(**files.read_json(f"{job.work}/shard-{task[0]}.json")) for task in shards.plan(job)]
    markers = list(files.at_once(files.read_json, (f"{job.work}/taught/{c}.json" for c in job.chunks())))
    counts = sum(
        (Counter(marker["counts"]) for marker in markers), Counter(rows=sum(s.rows for s in written))
    )
    replaced = manifest.teacher["files"] if manifest.teacher else []
    manifest.shards = [shard for shard in manifest.shards if shard.path not in replaced] + written
    manifest.notes = [note for note in manifest.notes if "`ufet teach`" not in note]
    manifest.teacher = {
        "fingerprint": job.fingerprint,
        "basis": teaching_basis(manifest),
        "model": teacher,
        "threshold": markers[0]["threshold"],
        "counts": dict(counts),
        "files": [shard.path for shard in written],
    }
    folder.commit(manifest, job.work, manifest.teacher["files"], {"README.md": dataset_card(manifest)})
