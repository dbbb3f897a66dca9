"""`bracketed`: as `compact`, for any encoder. It reads a sentence anew for each mention, set in brackets."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from schemas.errors import UfetError
from schemas.example import Example
from typing_model.hardware import to_device
from typing_model.models.interface import SentenceEncoderModel, Task
from typing_model.models.parts.backbone import fetch_backbone, rebuild_backbone
from typing_model.models.parts.encoder import drop_no_attention, freeze_lowest, is_packable, packed_states
from typing_model.models.parts.implications import count_implications
from typing_model.models.parts.questions import WIDTH_MULTIPLE
from typing_model.models.parts.subwords import Pieces, Subwords, padded, span_mask
from typing_model.settings import Settings
from typing_model.training.loader import Inputs

_AUTO_CLASS = "AutoModel"
_LEFT, _RIGHT = 32, 24  # pieces of context
_NAMES_A_BATCH = 256


class Brackets:
    def __init__(self, spec: dict[str, Any]) -> None:
        self.subwords = Subwords(spec["tokenizer"])
        self.pieces = Pieces(self.subwords)
        self.pad_id = spec["pad_id"]

    def __call__(self, examples: Sequence[Example]) -> Inputs:
        rows, spans, bracket = [], [], self.pieces.of("[")
        for example in examples:
            left, mention, right = self.pieces.around(example, _LEFT, _RIGHT, closing="]")
            before, marked = self.subwords.opening + left, bracket + mention
            rows.append(before + marked + right + self.subwords.ending)
            spans.append((len(before), len(before) + len(marked)))
        ids, present = padded(rows, self.pad_id, WIDTH_MULTIPLE)
        return {"ids": ids, "present": present, "wanted": span_mask(spans, ids.shape[1])}

    def names(self, names: list[str]) -> Inputs:
        rows = [
            self.subwords.opening + self.pieces.of_type(name)[:16] + self.subwords.ending for name in names
        ]
        ids, present = padded(rows, self.pad_id)
        return {"ids": ids, "present": present, "wanted": present}


class Bracketed(SentenceEncoderModel):
    positive_weight = 2.0
    encode: Brackets

    def __init__(self, task: Task, spec: dict[str, Any], pretrained: Any = None) -> None:
        backbone = pretrained or rebuild_backbone(spec, _AUTO_CLASS)
        super().__init__(task, spec, backbone.config.hidden_size)
        freeze_lowest(backbone, 0)
        drop_no_attention(backbone)
        self.backbone = backbone
        self.encode = Brackets(spec)

    @classmethod
    def create(cls, task: Task, settings: Settings, sample: Sequence[Example]) -> Self:
        pretrained, spec = fetch_backbone(settings.backbone_name, _AUTO_CLASS)
        spec["implications"] = count_implications(task.types, sample)
        spec["context_layers"] = settings.context_layers
        if settings.context_layers is not None and not is_packable(pretrained):
            raise UfetError("--context-layers needs a BERT or RoBERTa backbone")
        return cls(task, spec, pretrained).started(sample)

    @torch.no_grad()
    def embed_names(self, names: list[str]) -> Tensor:
        batches = (names[start : start + _NAMES_A_BATCH] for start in range(0, len(names), _NAMES_A_BATCH))
        inputs = (to_device(self.encode.names(batch), self.types.weight.device) for batch in batches)
        return nn.functional.normalize(torch.cat([self.mention_state(batch) for batch in inputs]))

    def quantisable(self) -> list[nn.Module]:
        return [self.backbone.encoder] if is_packable(self.backbone) else []

    def mention_state(self, inputs: Inputs) -> Tensor:
        ids, present, wanted = inputs["ids"], inputs["present"], inputs["wanted"]
        if is_packable(self.backbone):
            layers = self.spec.get("context_layers")
            states = packed_states(self.backbone, ids, present, wanted, context_layers=layers)
        else:
            states = self.backbone(input_ids=ids, attention_mask=present.long()).last_hidden_state[wanted]
        return torch.segment_reduce(states.float(), "mean", lengths=wanted.sum(1))
