"""A predictor with the settings that the commands, the Python API and the spaCy component share."""

import os
from collections.abc import Iterable, Mapping
from copy import copy
from typing import TYPE_CHECKING, Any

from schemas.errors import UfetError
from schemas.vocabulary import described_types, read_described_types
from typing_model.locate import model_file

if TYPE_CHECKING:
    from typing_model.prediction.predictor import Predictor

type Model = str | os.PathLike[str] | Predictor
type Types = str | os.PathLike[str] | Iterable[str] | Mapping[str, str]  # a file, or what one would list


def read_labels(types: Types | None) -> dict[str, str] | None:
    if isinstance(types, str | os.PathLike):
        return read_described_types(os.fspath(types))
    return None if types is None else described_types(types)


def load_predictor(
    model: Model, types: Types | None = None, threshold: float | None = None, **options: Any
) -> Predictor:
    """`options` are those of `Predictor.load`. A predictor that is given is left as it is."""
    if threshold is not None and not 0 <= threshold <= 1:
        raise UfetError(f"threshold {threshold}: give a number from 0 to 1")
    labels = read_labels(types)
    if isinstance(model, str | os.PathLike):
        model_file(os.fspath(model))  # a slip shows before the slow import
        from typing_model.prediction.predictor import Predictor

        model = Predictor.load(model, **options)
    elif options:
        raise UfetError(f"{next(iter(options))} is chosen when a model is loaded, and this one already is")
    elif threshold is not None:
        model = copy(model)
    if threshold is not None:
        model.threshold = threshold
    return model.with_types(labels) if labels else model
