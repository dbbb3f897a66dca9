"""A model on disk: one safetensors file with weights and header, so that it is replaced in one step."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

import orjson
import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from schemas import files
from schemas.errors import UfetError
from typing_model.locate import model_file
from typing_model.models.interface import Task, TypingModel
from typing_model.settings import MODELS

FORMAT_VERSION = 2
_HEADER, _WEIGHTS = "card", "weights."


@dataclass
class Header:
    """All that a model needs besides its weights."""

    model: str
    types: list[str]
    ontology: str
    spec: dict[str, Any]
    threshold: float = 0.5
    seen: dict[str, int] = field(default_factory=dict)  # each type's count in the labelled training rows
    progress: dict[str, Any] = field(default_factory=dict)  # in a checkpoint, where training stands
    always_answers: bool = True  # the best type is predicted even when it is under the threshold
    format_version: int = FORMAT_VERSION

    def __post_init__(self) -> None:
        if (self.format_version, self.model) == (1, "compact"):
            self.model = "bracketed"  # which is what that name meant in format 1

    def build(self) -> TypingModel:
        return model_class(self.model)(Task(self.types, self.ontology), self.spec)


def model_class(name: str) -> type[TypingModel]:
    return pkgutil.resolve_name(MODELS[name].implementation)


def save_model(
    path: str,
    model: TypingModel,
    header: Header,
    extra: dict[str, Tensor] | None = None,
    halved: bool = False,
) -> None:
    """`halved` stores 16 bits a weight, which is enough to predict with but not to resume from."""
    # Copied, because safetensors refuses weights that share memory.
    tensors = {
        _WEIGHTS + name: value.to(
            "cpu", torch.half if halved and value.is_floating_point() else None, copy=True
        )
        for name, value in model.state_dict().items()
    }
    described = bytearray(orjson.dumps(asdict(header), option=orjson.OPT_NON_STR_KEYS))
    tensors |= {_HEADER: torch.frombuffer(described, dtype=torch.uint8), **(extra or {})}
    with files.write_atomically(path) as stream:
        stream.write(safetensors.torch.save({name: value.contiguous() for name, value in tensors.items()}))


def load_model(name: str) -> tuple[TypingModel, Header, dict[str, Tensor]]:
    """The model, its header, and whatever else was saved with it."""
    path = model_file(name)
    with _checked(path):
        header, tensors = _read(path)
        model = header.build()
        names = [name for name in tensors if name.startswith(_WEIGHTS)]
        model.load_state_dict({name.removeprefix(_WEIGHTS): tensors.pop(name) for name in names})
    return model.eval(), header, tensors


def read_header(name: str) -> Header:
    path = model_file(name)
    with _checked(path):
        return _read(path)[0]


def _read(path: str) -> tuple[Header, dict[str, Tensor]]:
    with files.open_raw(path) as stream:
        tensors = safetensors.torch.load(stream.read())
    stored = orjson.loads(tensors.pop(_HEADER).numpy().tobytes())
    if stored["format_version"] > FORMAT_VERSION:
        raise UfetError(f"{path}: format {stored['format_version']} needs a newer release of ufet")
    return Header(**stored), tensors


@contextmanager
def _checked(path: str) -> Iterator[None]:
    try:
        yield
    except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        cause = f"{type(error).__name__}: {str(error).splitlines()[0]}"
        raise UfetError(f"{path}: damaged, or not a model that ufet wrote ({cause})") from error
