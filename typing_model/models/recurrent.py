"""`bilstm` (Choi et al. 2018, section 4) and its baseline `attentive` (Shimaoka et al. 2017)."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from schemas.example import Example
from schemas.tokens import tokenize
from typing_model.hardware import autocast, has_bf16
from typing_model.models.interface import OnePassModel, Task, mean_rows
from typing_model.models.parts.subwords import Pieces, padded, span_mask
from typing_model.models.parts.vectors import load_vectors
from typing_model.settings import Settings
from typing_model.training.loader import Inputs

_CONTEXT = 25  # tokens on each side
_POSITION, _HIDDEN, _ATTENTION = 50, 100, 100
_CHARACTER, _FILTERS, _FILTER_WIDTH, _MENTION_BYTES = 100, 50, 5, 128
_INPUT_DROPOUT, _MENTION_DROPOUT = 0.2, 0.5
_UNKNOWN = 0  # its vector is zeros
_NAME_SCALE = 8.0  # at the start, the logit by which a type leads when its name is the mention


class Words:
    def __init__(self, rows: dict[str, int]) -> None:
        self.rows = rows

    def __call__(self, word: str) -> list[int]:
        return [self._row(token) for token in tokenize(word)] or [_UNKNOWN]

    def _row(self, token: str) -> int:
        find = self.rows.get
        return find(token) or find(token.lower()) or find(token.title(), _UNKNOWN)


class Tokens:
    def __init__(self, spec: dict[str, Any]) -> None:
        self.pieces = Pieces(Words(spec["words"]))

    def __call__(self, examples: Sequence[Example]) -> Inputs:
        rows, spans = [], []
        for example in examples:
            left, mention, right = self.pieces.around(example, _CONTEXT, _CONTEXT)
            mention = mention or [_UNKNOWN]
            rows.append(left + mention + right)
            spans.append((len(left), len(left) + len(mention)))
        ids, present = padded(rows)
        spellings = [example.mention.encode(errors="replace")[:_MENTION_BYTES] for example in examples]
        width = max(_FILTER_WIDTH, *map(len, spellings))
        characters = np.array(spellings, f"S{width}").view(np.uint8).reshape(len(rows), width)
        return {
            "ids": ids,
            "present": present,
            "inside": span_mask(spans, ids.shape[1]),
            "characters": torch.from_numpy(characters),
        }


class BothWays(nn.Module):
    """A bidirectional LSTM that padding cannot reach. Two plain LSTMs are faster than a packed one."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(width, _HIDDEN, batch_first=True)
        self.backwards = nn.LSTM(width, _HIDDEN, batch_first=True)

    def forward(self, inputs: Tensor, present: Tensor) -> Tensor:
        rows, width = present.shape
        places = torch.arange(width, device=inputs.device)
        mirror = torch.where(present, present.sum(1, keepdim=True) - 1 - places, places)
        index = (mirror + width * torch.arange(rows, device=inputs.device)[:, None]).flatten()

        def flipped(values: Tensor) -> Tensor:
            return values.reshape(rows * width, -1).index_select(0, index).view(rows, width, -1)

        # An LSTM cannot emulate bf16 on a CPU that lacks it, and on a GPU autocast would run it in fp16.
        is_native = inputs.device.type == "cpu" and has_bf16(inputs.device)
        with nullcontext() if is_native else autocast(inputs.device, "fp32"):
            return torch.cat([self.forwards(inputs)[0], flipped(self.backwards(flipped(inputs))[0])], dim=2)


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.rate = nn.Sequential(
            nn.Linear(width, _ATTENTION), nn.ReLU(), nn.Linear(_ATTENTION, 1, bias=False)
        )

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        """The weighted sum of the states that are present; zeros if none is."""
        ratings = self.rate(states)[..., 0].float().masked_fill(~present, -1e9)
        return ((ratings.softmax(1) * present)[:, None] @ states)[:, 0]


def _gathered(ids: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's run of chosen ids moved to the row's start, and which places it fills."""
    counts = chosen.sum(1, keepdim=True)
    places = torch.arange(max(1, int(counts.max())), device=ids.device)
    first = chosen.int().argmax(1, keepdim=True)
    return ids.gather(1, (first + places).clamp(max=ids.shape[1] - 1)), places < counts


class _OverWordVectors(OnePassModel):
    """Features start with the mention's word vector, so that types can start from their names."""

    suits_bf16 = False
    encode: Tokens
    vectors: Tensor

    def __init__(self, task: Task, spec: dict[str, Any], other_features: int) -> None:
        super().__init__(task, spec, spec["shape"][1] + other_features)
        self.register_buffer("vectors", torch.zeros(spec["shape"], dtype=torch.float16))
        self.encode = Tokens(spec)

    @classmethod
    def create(cls, task: Task, settings: Settings, sample: Sequence[Example]) -> Self:
        words, table = load_vectors(settings.vectors)
        spec = {
            "words": {word: row + 1 for word, row in words.items()},
            "shape": [len(table) + 1, table.shape[1]],
        }
        model = cls(task, spec)  # type: ignore[call-arg]
        model.vectors[1:] = torch.from_numpy(table)
        names = model.embed_names(task.names())
        weights = torch.zeros_like(model.types.weight)
        length = names.norm(dim=1).mean().clamp(min=1e-6)
        weights[:, : names.shape[1]] = functional.normalize(names - names.mean(0)) * _NAME_SCALE / length
        model.start_types(weights, torch.zeros(len(names)), sample)
        return model

    def embed(self, ids: Tensor) -> Tensor:
        return functional.embedding(ids, self.vectors).float()

    def embed_names(self, names: list[str]) -> Tensor:
        return mean_rows(self.vectors, [self.encode.pieces.of_type(name) for name in names])

    def drop(self, values: Tensor, share: float) -> Tensor:
        """Dropout with one mask for all of a row's tokens: a mask for each is slow on a CPU."""
        shape = (len(values), *[1] * (values.ndim - 2), values.shape[-1])
        return values * functional.dropout(values.new_ones(shape), share, self.training)


class BiLstm(_OverWordVectors):
    def __init__(self, task: Task, spec: dict[str, Any]) -> None:
        super().__init__(task, spec, _FILTERS + 2 * _HIDDEN)
        width = spec["shape"][1]
        self.positions = nn.Embedding(3, _POSITION)  # before, inside or after the mention
        self.lstm = BothWays(width + _POSITION)
        self.context_attention = Attention(2 * _HIDDEN)
        self.mention_attention = Attention(width)
        self.characters = nn.Embedding(256, _CHARACTER, padding_idx=0)
        self.convolution = nn.Conv1d(_CHARACTER, _FILTERS, _FILTER_WIDTH)

    def features(self, inputs: Inputs) -> Tensor:
        ids, present, inside = inputs["ids"], inputs["present"], inputs["inside"]
        sides = 2 * (inside.cumsum(1) > 0).long() - inside.long()
        tokens = self.drop(torch.cat([self.embed(ids), self.positions(sides)], dim=2), _INPUT_DROPOUT)
        context = self.context_attention(self.lstm(tokens, present), present)
        mention_ids, filled = _gathered(ids, inside)
        words = self.mention_attention(self.embed(mention_ids), filled)
        mention = torch.cat([words, self._spelling(inputs["characters"].long())], dim=1)
        return torch.cat([self.drop(mention, _MENTION_DROPOUT), context], dim=1)

    def _spelling(self, characters: Tensor) -> Tensor:
        # A filter's answer to each byte at each of its places is worked out once, not once for each use.
        answers = torch.einsum("bc,fcw->wbf", self.characters.weight, self.convolution.weight).flatten(0, 1)
        windows = characters.unfold(1, _FILTER_WIDTH, 1)
        windows = windows + 256 * torch.arange(_FILTER_WIDTH, device=characters.device)
        lengths = (characters > 0).sum(1, keepdim=True).clamp(min=_FILTER_WIDTH)
        inside = torch.arange(windows.shape[1], device=characters.device) <= lengths - _FILTER_WIDTH
        found = functional.embedding_bag(windows[inside], answers.float(), mode="sum")
        assert self.convolution.bias is not None
        return (torch.segment_reduce(found, "max", lengths=inside.sum(1)) + self.convolution.bias).relu()


class Attentive(_OverWordVectors):
    def __init__(self, task: Task, spec: dict[str, Any]) -> None:
        super().__init__(task, spec, 2 * _HIDDEN)
        self.left, self.right = BothWays(spec["shape"][1]), BothWays(spec["shape"][1])
        self.attention = Attention(2 * _HIDDEN)

    def features(self, inputs: Inputs) -> Tensor:
        ids, present, inside = inputs["ids"], inputs["present"], inputs["inside"]
        before = inside.cumsum(1) == 0
        states, filled = [], []
        for lstm, side in ((self.left, before), (self.right, present & ~before & ~inside)):
            side_ids, side_filled = _gathered(ids, side)
            states.append(lstm(self.drop(self.embed(side_ids), _INPUT_DROPOUT), side_filled))
            filled.append(side_filled)
        context = self.attention(torch.cat(states, dim=1), torch.cat(filled, dim=1))
        mention = torch.segment_reduce(self.embed(ids[inside]), "mean", lengths=inside.sum(1))
        return torch.cat([self.drop(mention, _MENTION_DROPOUT), context], dim=1)
