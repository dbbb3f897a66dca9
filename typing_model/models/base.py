"""`base`: a masked language model that fills the blank in "Here MENTION is a ___."."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from schemas.example import Example
from typing_model.models.interface import OnePassModel, Task, mean_rows
from typing_model.models.parts.backbone import fetch_backbone, rebuild_backbone
from typing_model.models.parts.encoder import freeze_lowest, is_packable, packed_states
from typing_model.models.parts.implications import count_implications
from typing_model.models.parts.questions import WIDTH_MULTIPLE
from typing_model.models.parts.subwords import Pieces, Subwords, padded
from typing_model.settings import Settings
from typing_model.training.loader import Inputs

_AUTO_CLASS = "AutoModelForMaskedLM"
_LEFT, _RIGHT, _REPEATED = 56, 40, 12  # pieces of context, and of the mention when it is said again
_FROZEN_SHARE = 0.25
_SEVERAL_PIECES_PENALTY = 2.0


class Prompts:
    def __init__(self, spec: dict[str, Any]) -> None:
        self.subwords = Subwords(spec["tokenizer"])
        self.pieces = Pieces(self.subwords)
        self.mask_id, self.pad_id = spec["mask_id"], spec["pad_id"]

    def __call__(self, examples: Sequence[Example]) -> Inputs:
        words, rows = self.pieces.of, []
        opening, bracket, here = self.subwords.opening, words("["), words("Here")
        question = [*words("is a"), self.mask_id, *words("."), *self.subwords.ending]
        for example in examples:
            left, mention, right = self.pieces.around(example, _LEFT, _RIGHT, closing="]")
            rows.append(opening + left + bracket + mention + right + here + mention[:_REPEATED] + question)
        ids, present = padded(rows, self.pad_id, WIDTH_MULTIPLE)
        return {"ids": ids, "present": present, "wanted": ids == self.mask_id}


class Base(OnePassModel):
    positive_weight = 2.0
    encode: Prompts

    def __init__(self, task: Task, spec: dict[str, Any], pretrained: Any = None) -> None:
        backbone = pretrained or rebuild_backbone(spec, _AUTO_CLASS)
        decoder = backbone.get_output_embeddings()
        super().__init__(task, spec, decoder.in_features)
        # The type vectors take the place of the decoder over word pieces, so "logits" are its input.
        decoder_name = next(name for name, module in backbone.named_modules() if module is decoder)
        backbone.set_submodule(decoder_name, nn.Identity())
        freeze_lowest(backbone, _FROZEN_SHARE)
        self.backbone = backbone
        self.encode = Prompts(spec)

    @classmethod
    def create(cls, task: Task, settings: Settings, sample: Sequence[Example]) -> Self:
        pretrained, spec = fetch_backbone(settings.backbone_name, _AUTO_CLASS)
        spec["implications"] = count_implications(task.types, sample)
        decoder = pretrained.get_output_embeddings().requires_grad_(False)
        model = cls(task, spec, pretrained)
        pieces = [model.encode.pieces.of_type(name) for name in task.names()]
        biases = torch.tensor([-_SEVERAL_PIECES_PENALTY * (len(name) > 1) for name in pieces])
        if decoder.bias is not None:
            biases += mean_rows(decoder.bias[:, None], pieces)[:, 0]
        model.start_types(mean_rows(decoder.weight, pieces), biases, sample)
        return model

    def features(self, inputs: Inputs) -> Tensor:
        ids, present, wanted = inputs["ids"], inputs["present"], inputs["wanted"]
        if not is_packable(self.backbone):
            return self.backbone(input_ids=ids, attention_mask=present.long()).logits[wanted]
        head = getattr(self.backbone, "lm_head", None) or self.backbone.cls
        return head(packed_states(self.backbone, ids, present, wanted))

    def embed_names(self, names: list[str]) -> Tensor:
        pieces = [self.encode.pieces.of_type(name) for name in names]
        return mean_rows(self.backbone.get_input_embeddings().weight, pieces)

    def quantisable(self) -> list[nn.Module]:
        return [self.backbone.base_model.encoder] if is_packable(self.backbone) else []
