"""The model that a run starts from: a new one, or that of `--init`."""

from collections import Counter
from dataclasses import replace

import torch

from schemas.manifest import Manifest
from typing_model.groups import RowStream
from typing_model.models.interface import Task, TypingModel
from typing_model.settings import DEFAULT_MODEL, Settings
from typing_model.store import Header, load_model, model_class, read_header

_SAMPLE_ROWS = 100_000


def with_model_chosen(settings: Settings, manifest: Manifest) -> Settings:
    """Unless one is named, the kind of model is that of `--init`. An adapter meets new types as `tuned`."""
    if not settings.init:
        return replace(settings, model=settings.model or DEFAULT_MODEL)
    start = read_header(settings.init)
    model = settings.model or start.model
    if model == start.model == "adapter" and start.types != manifest.types:
        model = "tuned"
    inherited = start.spec.get("backbone") if model == start.model else None
    return replace(settings, model=model, backbone=settings.backbone or inherited)


def new_model(
    manifest: Manifest, settings: Settings, streams: dict[str, RowStream]
) -> tuple[TypingModel, Header]:
    torch.manual_seed(settings.seed)
    task = Task(manifest.types, manifest.ontology, manifest.descriptions)
    labelled = [streams[group].sample(_SAMPLE_ROWS) for group in ("crowd", "written") if group in streams]
    # People's rows where there are any, since what one type implies is a matter of their habits.
    sample = labelled[0] if labelled else [replace(e, types=()) for e in streams[min(streams)].sample(64)]
    seen = Counter(name for examples in labelled for example in examples for name in example.types)
    if settings.init:
        start, start_header, _ = load_model(settings.init)
        model = model_class(settings.model).continued(start, task, settings, sample)
        seen |= Counter({name: start_header.seen.get(name, 0) for name in task.types})
    else:
        model = model_class(settings.model).create(task, settings, sample)
    header = Header(
        settings.model, task.types, task.ontology, model.spec, model.first_threshold(), dict(seen)
    )
    header.always_answers = not model.judges()
    if (
        manifest.teacher and "teacher" in streams and not labelled
    ):  # it learns the teacher's scale, and its "none"
        header.threshold = manifest.teacher["threshold"]
        header.always_answers = manifest.teacher.get("always_answers", True)
    header.progress = {"step": 0, "best": None, "history": []}
    return model, header
