"""`tuned`: an adapter model, fitted to a user's own types from a few examples.

It starts from the very scores that `--types` would give, so that no example is spent on learning them again.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Self

import torch
from torch import Tensor, nn

from schemas.errors import UfetError
from schemas.example import Example
from typing_model.models.adapter import Adapter
from typing_model.models.interface import Scorer, Task, TypingModel
from typing_model.models.parts.losses import typing_loss
from typing_model.prediction.label_sets import LabelSet
from typing_model.settings import Settings
from typing_model.store import load_model
from typing_model.training.loader import Inputs, Labels

_NO_NOUN = -50.0  # below any real logit: it fills up each label's list of nouns
_OFFSET_RATE = 50.0


class Tuned(TypingModel):
    has_short_batches = True
    columns: Tensor

    def __init__(self, task: Task, spec: dict[str, Any], adapter: Adapter | None = None) -> None:
        super().__init__(task, spec)
        self.adapter = adapter or Adapter(Task(**spec["task"]), spec["adapter"])
        self.encode, self.borrowed = self.adapter.encode, self.adapter.borrowed
        labels = LabelSet(task.types, self.adapter.free_names())
        self._entries = labels.entries(spec["descriptions"])
        self.register_buffer("columns", torch.from_numpy(labels.columns), persistent=False)
        self.offsets = nn.Parameter(torch.zeros(len(task.types)))

    @classmethod
    def create(cls, task: Task, settings: Settings, sample: Sequence[Example]) -> Self:
        start = load_model(settings.init)[0] if settings.init else None
        adapter = start.adapter if isinstance(start, Tuned) else start
        if not isinstance(adapter, Adapter):
            raise UfetError("--model tuned needs an adapter model to start from, such as --init ready")
        spec = {"task": asdict(adapter.task), "adapter": adapter.spec, "descriptions": task.descriptions}
        return cls(task, spec, adapter)

    @classmethod
    def continued(cls, start: TypingModel, task: Task, settings: Settings, sample: Sequence[Example]) -> Self:
        return (
            start
            if isinstance(start, cls) and start.task.types == task.types
            else cls.create(task, settings, sample)
        )

    def forward(self, inputs: Inputs, labels: Labels) -> Tensor:
        self.adapter.age_names()
        return typing_loss(self._logits(self.adapter.logits_of(self._entries)(inputs)), labels, None, 1.0)

    def scorer(self, names: list[str] | None = None) -> Scorer:
        if names is not None:
            return self.adapter.scorer(names)
        noun_logits = self.adapter.logits_of(self._entries)
        return lambda inputs: self._logits(noun_logits(inputs)).sigmoid()

    def _logits(self, nouns: Tensor) -> Tensor:
        return nn.functional.pad(nouns, (0, 1), value=_NO_NOUN)[:, self.columns].amax(-1) + self.offsets

    def judges(self, names: list[str] | None = None) -> bool:
        return self.adapter.judges(self._entries if names is None else names)

    def learning_rate_factor(self, parameter_name: str) -> float:
        return (
            _OFFSET_RATE if parameter_name == "offsets" else self.adapter.learning_rate_factor(parameter_name)
        )

    def prepare_to_train(self, precision: str) -> None:
        self.adapter.prepare_to_train(precision)

    def prepare_to_predict(self) -> None:
        self.adapter.prepare_to_predict()

    def quantisable(self) -> list[nn.Module]:
        return self.adapter.quantisable()

    def read_once(self, example: Example) -> None:
        self.adapter.read_once(example)

    def free_names(self) -> list[str]:
        return self.adapter.free_names()
