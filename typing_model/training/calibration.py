"""Platt's scaling: a score becomes the share of such types that people list. No order changes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional

from typing_model.evaluation.judging import Judged

_LEAST_SCORE = 0.02  # the mass of lower ones would decide the fit, and nobody reads them
_PRIOR = 5.0  # toward no change, which a handful of dev rows then cannot overrule


def calibrate(judged: Sequence[Judged], types: list[str]) -> tuple[list[float], list[Judged]]:
    """The scale and the shift of the logits, and the same mentions with their new scores."""
    scores = torch.tensor(np.concatenate([row.scores for row in judged]), dtype=torch.double)
    is_gold = torch.tensor([types[column] in row.example.types for row in judged for column in row.columns])
    logits, counted = scores.logit(1e-7), scores >= _LEAST_SCORE
    change = torch.zeros(2, dtype=torch.double, requires_grad=True)
    optimiser = torch.optim.LBFGS([change], line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        fitted = logits[counted] * change[0].exp() + change[1]
        total = functional.binary_cross_entropy_with_logits(
            fitted, is_gold[counted].double(), reduction="sum"
        )
        total = total + _PRIOR * change.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    scale, shift = change[0].exp().item(), change[1].item()
    rows = (logits * scale + shift).sigmoid().float().split([len(row.scores) for row in judged])
    return [scale, shift], [replace(row, scores=new.numpy()) for row, new in zip(judged, rows, strict=True)]
