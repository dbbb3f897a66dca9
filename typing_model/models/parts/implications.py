"""What one type says of another in the labelled rows: people who write "senator" also write "politician"."""

from collections import Counter
from collections.abc import Sequence
from itertools import permutations
from typing import Any

import torch
from torch import Tensor, nn

from schemas.example import Example

_KEPT = 24  # implied types for each type
_PREMISES = 32  # a mention's best types, which lend support to others
_UNSEEN_ROWS = 2  # added to a type's count, so that one row proves little
_WEIGHT = 2.5  # in logits, from no support to full support


def count_implications(types: list[str], labelled: Sequence[Example]) -> list[Any]:
    """For each type seen with others: its index, theirs, and the share of its rows that have each."""
    index = {name: place for place, name in enumerate(types)}
    rows = [sorted({index[name] for name in example.types}) for example in labelled]
    counts = Counter(column for row in rows for column in row)
    beside: dict[int, Counter[int]] = {}
    for row in rows:
        for premise, implied in permutations(row, 2):
            beside.setdefault(premise, Counter())[implied] += 1
    table = []
    for premise, found in sorted(beside.items()):
        best = sorted(found, key=lambda column: (-found[column], column))[:_KEPT]
        table.append([premise, best, [round(found[c] / (counts[premise] + _UNSEEN_ROWS), 3) for c in best]])
    return table


class Implications(nn.Module):
    """Raises a type that a likely type implies, and lowers the rest. It has no part in training."""

    implied: Tensor
    shares: Tensor

    def __init__(self, type_count: int, table: list[Any]) -> None:
        super().__init__()
        self.register_buffer("implied", torch.zeros(type_count, _KEPT, dtype=torch.long), persistent=False)
        self.register_buffer("shares", torch.zeros(type_count, _KEPT), persistent=False)
        for premise, implied, shares in table:
            self.implied[premise, : len(implied)] = torch.tensor(implied)
            self.shares[premise, : len(shares)] = torch.tensor(shares)
        self.is_empty = not table

    def forward(self, logits: Tensor) -> Tensor:
        """The first columns are the model's own types. Any others have no support."""
        if self.is_empty:
            return logits
        best = logits[:, : len(self.implied)].topk(min(_PREMISES, len(self.implied)))
        lent = (best.values.sigmoid()[..., None] * self.shares[best.indices]).flatten(1)
        support = torch.zeros_like(logits).scatter_reduce_(
            1, self.implied[best.indices].flatten(1), lent, "amax"
        )
        return logits.add(support, alpha=_WEIGHT).sub_(_WEIGHT / 2)
