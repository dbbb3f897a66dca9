"""Low-rank changes to frozen linear layers (Hu et al. 2022)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_SCALE = 2.0


class LowRank(nn.Module):
    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter(
            torch.empty(rank, frozen.in_features).uniform_(-1, 1) / frozen.in_features**0.5
        )
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs.to(self.frozen.weight.dtype)
        narrow = functional.linear(inputs, self.down)
        return self.frozen(inputs).addmm_(narrow, self.up.to(narrow.dtype).T, alpha=_SCALE)


def adapt(module: nn.Module, rank: int) -> None:
    for name, linear in list(module.named_modules()):
        if isinstance(linear, nn.Linear):
            module.set_submodule(name, LowRank(linear, rank))


@torch.no_grad()
def merge(module: nn.Module) -> None:
    """Fold each change into its layer, which then costs what it did before."""
    for name, adapted in list(module.named_modules()):
        if isinstance(adapted, LowRank):
            adapted.frozen.weight.data = adapted.frozen.weight.addmm(adapted.up, adapted.down, alpha=_SCALE)
            module.set_submodule(name, adapted.frozen)
