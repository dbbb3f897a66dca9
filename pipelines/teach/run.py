"""`ufet teach`: a trained model gives mined mentions their full set of types."""

import sys
from collections import Counter
from dataclasses import fields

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
from pipelines.teach import sample, scoring
from pipelines.teach.likeness import Likeness, read_some
from pipelines.teach.sample import Origin, TeachJob
from pipelines.teach.settings import TeachSettings
from schemas import files
from schemas.errors import UfetError
from schemas.keys import fingerprint
from schemas.manifest import Manifest, Shard
from typing_model.locate import model_file

DEFAULT_ROWS = {"cpu": 75_000, "cuda": 5_000_000}
_CHUNK_ROWS = {"cpu": 1_000, "cuda": 50_000}
_ROWS_FOR_A_WORKER = 2_000
_RULE_KINDS = {"head_word": "nominal", "wiki_definition": "link"}

STEPS = [
    Step("Sample", sample.plan_pool, sample.run_pool),
    Step("Teach", scoring.plan_chunks, scoring.run_chunk),
    Step("Write", scoring.plan_shards, scoring.run_shard),
]


def teach(settings: TeachSettings) -> tuple[Manifest, bool]:
    """The folder's new manifest, and whether its teacher shards were up to date already."""
    folder = BuildFolder(settings.shards)
    Manifest.read(folder.path)
    weights = files.absolute(model_file(settings.teacher))
    digest = fingerprint(digest_of(weights))
    runner = runner_name(settings.beam_options)
    if runner == "dataflow" and files.is_local(folder.path):
        raise UfetError(f"{folder.path}: Dataflow's workers cannot reach a local path. Copy it to gs://.")
    device = settings.device or (_local_device() if runner == "local" else "cpu")
    rows = settings.rows or DEFAULT_ROWS[device]
    work = f"{folder.private}/teach"
    request = digest, device, rows, settings.seed, settings.unweighted
    with folder.locked(fingerprint(*request)):
        manifest = Manifest.read(folder.path)
        name = fingerprint(teaching_basis(manifest), *request)
        if manifest.teacher and manifest.teacher["fingerprint"] == name and folder.has_all(manifest):
            folder.sweep(manifest, work)
            return manifest, True
        # The sample holds row numbers of this very build's shards.
        job_work = f"{work}/{name}-{manifest.fingerprint}"
        is_staged = runner != "local"
        job = TeachJob(
            fingerprint=name,
            work=job_work,
            teacher=stage(weights, f"{job_work}/models/{digest}") if is_staged else weights,
            is_staged=is_staged,
            device=device,
            rows=rows,
            chunk_rows=_CHUNK_ROWS[device],
            seed=settings.seed,
            filters=Filters(**{field.name: manifest.settings[field.name] for field in fields(Filters)}),
            held_out=f"{job_work}/barred.parquet",
        )
        _run(job, folder, manifest, settings)
        _commit(job, folder, manifest, settings.teacher)
        folder.sweep(manifest, work)
    return manifest, False


def _local_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def _origins(folder: BuildFolder, manifest: Manifest) -> list[Origin]:
    origins = [
        Origin(folder.resolve(shard.path), None, {kind: shard.rows})
        for source, kind in _RULE_KINDS.items()
        for shard in manifest.select(source, "train")
    ]
    origins += [
        Origin(
            folder.resolve(entry["path"]),
            entry["corpus"],
            {kind: entry[kind] for kind in ("name", "pronoun")},
        )
        for entry in manifest.mention_files
        if entry["name"] or entry["pronoun"]
    ]
    if not origins:
        raise UfetError(
            f"{folder.path}: has no mined mentions to teach. Build it with --text or another corpus."
        )
    if missing := next((origin.path for origin in origins if not files.exists(origin.path)), None):
        raise UfetError(f"{missing}: is gone. Run `ufet build` again to restore it.")
    return origins


def _run(job: TeachJob, folder: BuildFolder, manifest: Manifest, settings: TeachSettings) -> None:
    from pipelines.runners.launch import run_job

    origins = _origins(folder, manifest)
    mentions = sum(sum(origin.rows.values()) for origin in origins)
    rows = min(job.rows, mentions)
    amount = "as asked" if settings.rows else f"the default on {job.device}"
    print(
        f"Teaching up to {rows:,} of {mentions:,} mentions ({rows / mentions:.1%}; {amount}).",
        file=sys.stderr,
    )
    files.write_json(f"{job.work}/origins.json", [list(origin) for origin in origins])
    files.write_json(f"{job.work}/types.json", manifest.types)
    labelled = [folder.resolve(shard.path) for shard in manifest.select("crowd", "train")]
    likeness = Likeness({}, {})
    if labelled and not settings.unweighted:
        likeness = Likeness.between(read_some(labelled), read_some([origin.path for origin in origins]))
    files.write_json(f"{job.work}/likeness.json", vars(likeness))
    evaluation = [folder.resolve(shard.path) for shard in manifest.shards if shard.split != "train"]
    sample.write_barred(job.held_out, folder.resolve(str(manifest.held_out_file)), evaluation)
    chunks = even_bounds(rows, job.chunk_rows)
    awaited = {job.chunk("taught", number): stop - start for number, (start, stop) in enumerate(chunks)}
    shares_one_gpu = job.device == "cuda" and not job.is_staged
    tasks = 1 if shares_one_gpu else max(rows // _ROWS_FOR_A_WORKER, 1)
    with progress.watch("Teaching", f"{job.work}/taught", awaited, " rows"):
        run_job(job, STEPS, settings.beam_options, tasks, needs_torch=True)


def _commit(job: TeachJob, folder: BuildFolder, manifest: Manifest, teacher: str) -> None:
    shards = [
        Shard(**files.read_json(f"{job.work}/shard-{task[0]}.json")) for task in scoring.plan_shards(job)
    ]
    markers = [files.read_json(f"{job.chunk('taught', number)}.json") for number in scoring.plan_chunks(job)]
    counts = sum((Counter(marker["counts"]) for marker in markers), Counter(rows=sum(s.rows for s in shards)))
    replaced = manifest.teacher["files"] if manifest.teacher else []
    manifest.shards = [shard for shard in manifest.shards if shard.path not in replaced] + shards
    manifest.notes = [note for note in manifest.notes if "`ufet teach`" not in note]
    manifest.teacher = {
        "fingerprint": job.fingerprint,
        "model": teacher,
        "threshold": markers[0]["threshold"],
        "counts": dict(counts),
        "files": [shard.path for shard in shards],
    }
    folder.commit(manifest, job.work, manifest.teacher["files"], {"README.md": dataset_card(manifest)})
