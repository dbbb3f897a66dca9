"""Whether any named type is true of a mention. That is another question than whether people would list it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from schemas.vocabulary import split_description

ALTERNATIVES = 4
_VIEWS = 5  # of a name: its words, its head, its description, and two summaries of what kind of thing it is
_RANK = 64
_RATE = 20.0  # the few mixing weights have far to go in few steps
_AFTER_HEAD = re.compile(r" (?:of|for|in|at|on|to|with|from|by|that|who|which) .*")
_BETWEEN_ALTERNATIVES = re.compile(r" or | and |/|, ")
_SYNONYM_WORDS = 3


class Name(NamedTuple):
    """The texts that stand for an entry of a list of types."""

    words: str
    description: str
    heads: list[str]  # of each alternative in "castle or palace", and of each synonym

    @classmethod
    def of(cls, entry: str) -> Name:
        stored, description = split_description(entry)
        words = stored.replace("_", " ").strip() or stored
        phrases = _BETWEEN_ALTERNATIVES.split(_AFTER_HEAD.sub("", words))[::-1]
        synonyms = _BETWEEN_ALTERNATIVES.split(description)
        if all(len(synonym.split()) <= _SYNONYM_WORDS for synonym in synonyms):
            phrases += [_AFTER_HEAD.sub("", synonym) for synonym in synonyms]
        heads = [phrase.split()[-1] for phrase in phrases if phrase.strip()] or [words]
        return cls(words, description, (heads * ALTERNATIVES)[:ALTERNATIVES])


class Truth(nn.Module):
    """A name comes as rows of a vector and a bias: one for each view of it, then one for each alternative."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.shift = nn.Sequential(nn.Linear(width, _RANK), nn.GELU(), nn.Linear(_RANK, width + 1))
        self.name_bias = nn.Linear(_VIEWS * width, 1)
        for parameter in (*self.shift[-1].parameters(), *self.name_bias.parameters()):
            nn.init.zeros_(parameter)
        self.mix = nn.Parameter(torch.tensor([0.15, 0.1, 0.15, 0.2, 0.25, 0.15]) / _RATE)
        self.start = nn.Parameter(torch.tensor(-2.0 / _RATE))

    def forward(self, features: Tensor, names: Tensor) -> Tensor:
        """The logit of each name for each mention."""
        with torch.autocast(features.device.type, enabled=False):
            features, mix = features.float(), self.mix * _RATE
            shift = self.shift(features)
            mentions = functional.pad(features + shift[:, :-1], (0, 1), value=1.0)
            views, alternatives = names[:, :_VIEWS], names[:, _VIEWS:]
            best = (mentions @ alternatives.flatten(0, 1).T).unflatten(1, (-1, ALTERNATIVES)).amax(-1)
            biases = self.name_bias(views[..., :-1].flatten(1)).T + shift[:, -1:] + self.start * _RATE
            return mentions @ (mix[:-1] @ views).T + mix[-1] * best + biases


def verdict_matrix(verdicts: Sequence[dict[str, bool]]) -> tuple[list[str], Tensor]:
    """Every entry that was asked, and a column for each: 1 for true, 0 for false and -1 for not asked."""
    entries = list(dict.fromkeys(entry for row in verdicts for entry in row))
    return entries, torch.tensor([[float(row.get(entry, -1)) for entry in entries] for row in verdicts])


def truth_loss(logits: Tensor, verdicts: Tensor) -> Tensor:
    """For each row, a logistic loss on each type asked, and a choice of the true ones among them and none."""
    targets = verdicts.clamp(min=0)
    logits = logits.masked_fill(verdicts < 0, -30.0)
    each = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none").sum(1)
    choices = torch.cat([targets, 1 - targets.amax(1, keepdim=True)], 1)
    choices = choices / choices.sum(1, keepdim=True)
    return each + functional.cross_entropy(functional.pad(logits, (0, 1)), choices, reduction="none")
