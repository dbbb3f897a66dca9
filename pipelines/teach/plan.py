"""From what the user asks and what the folder holds to a job."""

from dataclasses import fields

from pipelines.build.inputs import digest_of
from pipelines.build.settings import Filters
from pipelines.dataset.folder import BuildFolder
from pipelines.dataset.shelf import teaching_basis
from pipelines.runners import gpus
from pipelines.runners.options import runner_name
from pipelines.teach.choosing import pool
from pipelines.teach.job import TeachJob
from pipelines.teach.settings import TeachSettings
from schemas import files
from schemas.code import code_digest
from schemas.errors import UfetError
from schemas.keys import fingerprint
from schemas.manifest import Manifest
from schemas.vocabulary import SHORT_LIST
from typing_model.locate import READY, model_file
from typing_model.settings import MODELS

DEFAULT_ROWS = {"cpu": 120_000, "cuda": 5_000_000, "endpoint": 10_000}
_SHORT_LIST_CPU_ROWS = 48_000  # few types need fewer rows, and their user is waiting
_CHUNK_ROWS = {"cpu": 1_000, "cuda": 50_000, "endpoint": 2_000}
_SEEKING_TURNS, _LEAST_IN_A_TURN = 4, 100
_CHOICE = 2.5  # with fewer cached rows than this for each one taught, there is little to seek


def plan_job(
    folder: BuildFolder, manifest: Manifest, names: list[str], settings: TeachSettings
) -> tuple[TeachJob, list[pool.Slice]]:
    runner, endpoint = runner_name(settings.beam_options), settings.language_model(names)
    if runner == "dataflow" and files.is_local(folder.path):
        raise UfetError(f"{folder.path}: Dataflow's workers cannot reach a local path. Copy it to gs://.")
    names = names or [READY]
    paths = [] if endpoint else [files.absolute(model_file(name)) for name in names]
    weights = sorted((fingerprint(digest_of(path)), path) for path in paths)
    device = "endpoint" if endpoint else _device(settings, runner)
    is_short = len(manifest.types) <= SHORT_LIST
    rows = settings.rows or (_SHORT_LIST_CPU_ROWS if is_short and device == "cpu" else DEFAULT_ROWS[device])
    slices = pool.draw_slices(pool.all_slices(folder, manifest), rows, settings.seed)
    cached = sum(each.stop - each.start for each in slices)
    seeks = is_short and _SEEKING_TURNS * _LEAST_IN_A_TURN <= rows < cached / _CHOICE
    imitated = [] if settings.unweighted else [e for e in manifest.inputs if e["corpus"] == "crowd"]
    name = fingerprint(
        teaching_basis(manifest),
        teaching_version(asks_endpoint=bool(endpoint)),
        [endpoint.url, endpoint.model, endpoint.request_fields] if endpoint else [d for d, _ in weights],
        sorted(entry["digest"] for entry in imitated if entry["split"] in (None, "train")),
        device,
        rows,
        settings.seed,
    )
    job = TeachJob(
        folder=folder.path,
        basis=teaching_basis(manifest),
        fingerprint=name,
        work=f"{folder.private}/teach/{name}-{fingerprint([*map(list, slices)])}",
        title=" + ".join(names),
        teachers=tuple(weights),
        endpoint=endpoint,
        is_staged=runner != "local",
        device=device,
        rows=min(rows, cached),
        turns=_SEEKING_TURNS if seeks else 1,
        buckets=-(-cached // pool.BUCKET_ROWS),
        chunk_rows=_CHUNK_ROWS[device],
        seed=settings.seed,
        is_weighted=not settings.unweighted,
        filters=Filters(**{field.name: manifest.settings[field.name] for field in fields(Filters)}),
    )
    return job, slices


def teaching_version(asks_endpoint: bool) -> str:
    """Of the code that decides which rows are taught and what they hold."""
    teachers = "pipelines.teach.teachers"
    # A model's class is found by its name, so no import leads to it.
    models = [] if asks_endpoint else [entry.implementation.partition(":")[0] for entry in MODELS.values()]
    return code_digest(
        *(f"pipelines.teach.{name}" for name in ("plan", "prepare", "shards")),
        *models,
        without=[
            *("pipelines.build", "pipelines.dataset.folder", "pipelines.dataset.shelf", "extractors"),
            *("typing_model.settings", "typing_model.training", "typing_model.locate", "openai"),
            f"{teachers}.panel" if asks_endpoint else f"{teachers}.endpoint",
        ],
    )


def _device(settings: TeachSettings, runner: str) -> str:
    if runner == "local" and not settings.device:
        import torch

        return "cuda" if torch.cuda.is_available() else "cpu"
    has_gpus = gpus.asked_for(settings.beam_options)
    if runner == "dataflow" and settings.device == "cuda" and not has_gpus:
        raise UfetError(
            "--device cuda on Dataflow needs workers with GPUs: give --dataflow_service_options "
            "'worker_accelerator=type:nvidia-l4;count:1;install-nvidia-driver:latest'"
        )
    return settings.device or ("cuda" if has_gpus else "cpu")
