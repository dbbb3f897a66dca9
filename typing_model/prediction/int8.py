"""Linear layers in 8-bit integers, for prediction on x86 CPUs.

torch's own dynamic quantisation takes one scale for a whole batch, so a row's result would depend on
its neighbours. Here each token has its own scale.
"""

import torch
from torch import Tensor, nn

from schemas.example import Example
from typing_model.models.interface import TypingModel

# Without VNNI, two products are added in 16 bits: 8-bit inputs leave room for 7-bit weights.
_WEIGHT_LEVELS = 63
_INPUT_LEVELS = 127
_INPUT_ZERO = 128
_ANY_TEXT = Example("After the storm, she told the city council that Acme would rebuild it by March.", 17, 20)


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, sizes: Tensor | None = None) -> None:
        """`sizes` has how large each input gets. Half of an outsized one's excess moves into its weights."""
        super().__init__()
        self.damping = None if sizes is None else sizes.clamp(min=sizes.median() + 1e-6).rsqrt()
        weight = linear.weight.detach() / (1 if self.damping is None else self.damping)
        self.scales = weight.abs().amax(1).clamp(min=1e-12) / _WEIGHT_LEVELS
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        levels = (weight / self.scales[:, None]).round().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(levels, None)
        self.shift = torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        if self.damping is not None:
            inputs = inputs * self.damping
        largest = torch.maximum(inputs.amax(-1, keepdim=True), inputs.amin(-1, keepdim=True).neg_())
        steps = largest.clamp_(min=1e-12).div_(_INPUT_LEVELS)
        # torch converts floats straight to unsigned bytes one at a time, at a quarter of this speed.
        levels = (inputs / steps).add_(_INPUT_ZERO + 0.5).short().to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise(
            *(levels, 1.0, _INPUT_ZERO),
            *(self.packed, self.scales, self.zeros, None),
            *(1.0, 0, torch.float32, "none", [], ""),
        )
        return torch.addcmul(self.shift, products, steps, out=products)


@torch.no_grad()
def quantise(model: TypingModel) -> None:
    """A few channels of a normalised state are huge for any text, and would leave the rest too few levels."""
    parts = nn.ModuleList(model.quantisable())
    linears = {name: module for name, module in parts.named_modules() if isinstance(module, nn.Linear)}
    sizes: dict[nn.Module, Tensor] = {}
    for name, linear in linears.items():
        if "output" not in name:
            linear.register_forward_pre_hook(
                lambda module, given: sizes.update({module: given[0].abs().amax(0)})
            )
    model.read_once(_ANY_TEXT)
    for name, linear in linears.items():
        parts.set_submodule(name, Int8Linear(linear, sizes.get(linear)))
