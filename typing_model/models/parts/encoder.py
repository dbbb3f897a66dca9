"""Run a Hugging Face encoder for the few positions that a model reads, and nothing more.

BERT and RoBERTa run packed: no matrix product touches padding, and the last layer computes only the
wanted positions. Every other architecture goes through its own `forward`, with the same result.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from typing_model.models.parts.questions import WIDTH_MULTIPLE

PACKABLE = {"bert", "roberta", "xlm-roberta"}


def is_packable(model: Any) -> bool:
    return model.config.model_type in PACKABLE


def freeze_lowest(model: Any, share: float) -> None:
    """Freeze the embeddings and this share of the layers. Autograd then stops above them."""
    model.get_input_embeddings().requires_grad_(False)
    getattr(model.base_model, "embeddings", nn.Identity()).requires_grad_(False)
    stacks = (module for module in model.base_model.modules() if isinstance(module, nn.ModuleList))
    layers = next(stacks, nn.ModuleList())
    layers[: int(len(layers) * share)].requires_grad_(False)


def drop_no_attention(model: Any) -> None:
    """With dropout, attention on a CPU falls back to a much slower kernel."""
    for name, module in model.named_modules():
        if name.endswith("attention.self.dropout"):
            module.p = 0.0


def packed_states(
    model: Any,
    ids: Tensor,
    present: Tensor,
    wanted: Tensor,
    *,
    segments: Tensor | None = None,
    positions: Tensor | None = None,
    visible: Tensor | None = None,
    context_layers: int | None = None,
) -> Tensor:
    """The last layer's state at each `wanted` position, in row order.

    `visible[row, i, j]` says whether token i may attend to token j; by default it sees its whole row.
    Past `context_layers`, the other tokens keep their states, and the wanted ones go on attending to those.
    """
    body = model.base_model
    width = ids.shape[1]
    tokens = _Layout(present, model.config.num_attention_heads)
    kept = tokens.kept
    first_position = getattr(body.embeddings, "padding_idx", -1) + 1  # RoBERTa counts from after its pad id
    places = kept % width if positions is None else positions.flatten()[kept]
    states = body.embeddings(
        input_ids=ids.flatten()[kept][None],
        position_ids=(places + first_position)[None],
        token_type_ids=(torch.zeros_like(kept) if segments is None else segments.flatten()[kept])[None],
    )[0]
    allowed = present[:, None, None, :] if visible is None else visible[:, None]
    layers = body.encoder.layer
    whole = len(layers) - 1 if context_layers is None else min(context_layers, len(layers) - 1)
    for layer in layers[:whole]:
        states = _run_layer(layer, states, tokens, states, tokens, allowed)
    chosen = wanted.flatten()[kept].nonzero()[:, 0]
    if visible is None:
        counts = wanted.sum(1, keepdim=True)
        room = -(-int(counts.max()) // WIDTH_MULTIPLE) * WIDTH_MULTIPLE
        wanted = torch.arange(room, device=ids.device) < counts
    queries = _Layout(wanted, tokens.heads)
    context, states = states, states.index_select(0, chosen)
    for depth, layer in enumerate(layers[whole:]):
        if depth:
            context = context.index_copy(0, chosen, states)
        states = _run_layer(layer, states, queries, context, tokens, allowed)
    return states


class _Layout:
    """Moves states between a packed list and the padded rows that attention needs."""

    def __init__(self, filled: Tensor, heads: int) -> None:
        self.shape, self.heads = filled.shape, heads
        self.kept = filled.flatten().nonzero()[:, 0]
        # Padding reads some real token's values: they are masked as keys and thrown away as queries.
        self.sources = (filled.flatten().cumsum(0) - 1).clamp(min=0)

    def by_head(self, packed: Tensor) -> Tensor:
        return packed.index_select(0, self.sources).view(*self.shape, self.heads, -1).transpose(1, 2)

    def packed(self, by_head: Tensor) -> Tensor:
        return by_head.transpose(1, 2).reshape(self.shape.numel(), -1).index_select(0, self.kept)


def _run_layer(
    layer: Any, states: Tensor, queries: _Layout, context: Tensor, tokens: _Layout, allowed: Tensor
) -> Tensor:
    attention = layer.attention.self
    mixed = functional.scaled_dot_product_attention(
        queries.by_head(attention.query(states)),
        tokens.by_head(attention.key(context)),
        tokens.by_head(attention.value(context)),
        attn_mask=allowed,
        dropout_p=attention.dropout.p if layer.training else 0.0,
    )
    states = layer.attention.output(queries.packed(mixed), states)
    return layer.output(layer.intermediate(states), states)
