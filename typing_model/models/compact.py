"""`compact`: a small sentence encoder, trained whole, that reads a sentence once for all its mentions."""

from collections.abc import Sequence
from itertools import batched
from typing import Any, Self

import torch
from torch import Tensor, nn

from schemas.errors import UfetError
from schemas.example import Example
from typing_model.hardware import to_device
from typing_model.models.interface import SentenceEncoderModel, Task
from typing_model.models.parts.implications import count_implications
from typing_model.models.parts.pretrained import Pretrained
from typing_model.models.parts.questions import Questions
from typing_model.models.parts.reader import QUESTION_TOKENS, Reader
from typing_model.settings import Settings
from typing_model.training.loader import Inputs

_NAMES_A_BATCH = 256


class Compact(SentenceEncoderModel):
    is_calibrated = True
    encode: Questions

    def __init__(self, task: Task, spec: dict[str, Any]) -> None:
        super().__init__(task, spec, spec["config"]["hidden_size"])
        self.encode = Questions(spec["tokenizer"])
        self.reader = Reader(spec["config"], self.encode.question_ids(), answers=QUESTION_TOKENS)
        self.reader.words.requires_grad_(False)

    @classmethod
    def create(cls, task: Task, settings: Settings, sample: Sequence[Example]) -> Self:
        pretrained = Pretrained(settings.backbone_name).pinned()
        if not pretrained.is_readable:
            raise UfetError(f"--backbone {pretrained.name}: not BERT or RoBERTa; give --model bracketed")
        spec = pretrained.describe() | {"tokenizer": pretrained.tokenizer}
        model = cls(task, spec | {"implications": count_implications(task.types, sample)})
        model.reader.take_pretrained(pretrained.tensors)
        return model.started(sample)

    def mention_state(self, inputs: Inputs) -> Tensor:
        return self.reader(**inputs).float().mean(1)

    @torch.no_grad()
    def embed_names(self, names: list[str]) -> Tensor:
        alone = (Example(name.replace("_", " "), 0, len(name)) for name in names)
        batches = (self.encode(batch) for batch in batched(alone, _NAMES_A_BATCH, strict=False))
        states = [self.mention_state(to_device(batch, self.types.weight.device)) for batch in batches]
        return nn.functional.normalize(torch.cat(states))

    def learning_rate_factor(self, parameter_name: str) -> float:
        return 50.0 if parameter_name.endswith(".pull") else super().learning_rate_factor(parameter_name)

    def quantisable(self) -> list[nn.Module]:
        return [self.reader.layers]
