"""The Python API. Each function is a thin call inward, which imports what it needs when it runs.

`options` are the command's flags, as keywords: `--max-per-type 50` is `max_per_type=50`.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from schemas.errors import UfetError

if TYPE_CHECKING:
    from pipelines.build.run import BuildResult
    from pipelines.documents.reading import Text
    from pipelines.teach.run import Taught
    from schemas.outputs import AnyPath
    from typing_model.prediction.loading import Model, Types
    from typing_model.prediction.predictor import Predictor
    from typing_model.prediction.results import Results


def load(
    model: Model = "ready", *, types: Types | None = None, threshold: float | None = None, **options: Any
) -> Predictor:
    """A model that types marked mentions: `load().predict("{They} must appear in court.")`."""
    from typing_model.prediction.loading import load_predictor

    return load_predictor(model, types, threshold, **options)


def type_documents(
    texts: Text | Iterable[Text] = (),
    *,
    files: AnyPath | Iterable[AnyPath] = (),
    model: Model = "ready",
    types: Types | None = None,
    threshold: float | None = None,
    skip_broken: bool = False,
    **options: Any,
) -> Results:
    """Find and type the mentions of `texts` (strings, or dicts with `text`) and `files` (paths or globs).

    The results stream as dicts, or go to a file with `.save(path)`.
    """
    from pipelines.documents.finding import Documents
    from typing_model.prediction.results import Results

    source = Documents(texts, files, skip_broken)
    return Results(source, lambda: load(model, types=types, threshold=threshold, **options), types)


def build(out: AnyPath, **options: Any) -> BuildResult:
    """Mine and label a corpus into shards: `build("data", text="notes/")`."""
    from pipelines.build.run import build_dataset

    return build_dataset(out, **options)


def teach(shards: AnyPath, teacher: AnyPath | Sequence[AnyPath] = (), **options: Any) -> Taught:
    """Give the mined mentions of a build their full sets of types. With no teacher named, `ready` does."""
    from pipelines.teach import run

    return run.teach(shards, teacher, **options)


def train(shards: AnyPath, out: AnyPath, **options: Any) -> dict[str, Any]:
    """Train a model into `out`, or resume there. Returns what its training.json holds."""
    from typing_model.settings import Settings
    from typing_model.training import run

    options = _as_train_reads_them(options)
    settings = Settings(
        **{name: options.pop(name) for name in Settings.__dataclass_fields__ & options.keys()}
    )
    return run.train(os.fspath(shards), os.fspath(out), settings, **options)


def evaluate(
    model: Model | Sequence[Model], gold: AnyPath | Iterable[Mapping[str, Any]], **options: Any
) -> dict[str, Any]:
    """Score a model, or several, on labelled mentions. Returns what `evaluate --json` prints."""
    from typing_model.evaluation import run

    return run.evaluate(model, gold, **options)


def _as_train_reads_them(options: dict[str, Any]) -> dict[str, Any]:
    """The command's parameters are where each setting's choices and range are written down."""
    import click

    from typing_model.commands.train import train as command

    parameters, checked = {parameter.name: parameter for parameter in command.params}, {}
    for name, value in options.items():
        if name not in parameters:
            raise TypeError(f"train() got an unexpected keyword argument {name!r}")
        if value is None:
            continue
        if isinstance(value, Mapping):
            value = [f"{key}={item}" for key, item in value.items()]
        if parameters[name].multiple:
            value = [value] if isinstance(value, str) else list(value)
        else:
            value = str(value)
        try:
            checked[name] = parameters[name].process_value(click.Context(command), value)
        except click.BadParameter as error:
            raise UfetError(f"{name}: {error.message}") from error
    return checked
