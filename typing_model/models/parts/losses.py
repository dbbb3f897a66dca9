"""The objectives: logistic losses for the one-pass models, and a ranking loss for LITE."""

import torch
from torch import Tensor
from torch.nn import functional

from schemas.vocabulary import BINS
from typing_model.training.loader import Labels


def typing_loss(logits: Tensor, labels: Labels, bins: Tensor | None, positive_weight: float) -> Tensor:
    """Each row's binary cross-entropy, summed over the types.

    Given each type's bin, a rule-labelled row counts only in the bins where it has a type: the
    multitask objective of Choi et al. Teacher probabilities are targets as they stand.
    """
    logits = logits.float()
    # Every type as a negative, then a correction for the few listed: no dense target is needed.
    negative = functional.softplus(logits)
    listed = logits[labels.rows, labels.types]
    weight = torch.where(labels.by_teacher[labels.rows], 1.0, positive_weight)
    correction = labels.values * (weight * functional.softplus(-listed) - functional.softplus(listed))
    if bins is None:
        return negative.sum(1).index_add(0, labels.rows, correction)
    counted = (~labels.by_rule)[:, None].repeat(1, len(BINS))
    counted[labels.rows, bins[labels.types]] = True
    with torch.autocast(logits.device.type, enabled=False):
        by_bin = negative @ functional.one_hot(bins, len(BINS)).float()
    return (by_bin * counted).sum(1).index_add(0, labels.rows, correction)


def ranking_loss(scores: Tensor, is_true: Tensor, margin: float) -> Tensor:
    """Over pairs of a true and a false label, how far the true one is on average from leading by `margin`."""
    shortfalls = functional.relu(scores[~is_true][None, :] - scores[is_true][:, None] + margin)
    return shortfalls.sum() / max(1, shortfalls.numel())
