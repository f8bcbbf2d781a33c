"""The trackers' losses. Boxes are cx, cy, w, h along axis 1."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, relu, softplus

KAPPA, GAMMA, WEIGHT_DECAY = 0.5, 4.5, 5e-4  # RankingT's


def overlaps(boxes: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and generalised IoU, with gradients."""
    distance, reach = (boxes[:, :2] - truth[:, :2]).abs(), (boxes[:, 2:] + truth[:, 2:]) / 2
    shared = torch.minimum(reach - distance, torch.minimum(boxes[:, 2:], truth[:, 2:])).clamp(min=0).prod(1)
    hull = torch.maximum(reach + distance, torch.maximum(boxes[:, 2:], truth[:, 2:])).prod(1)
    union = boxes[:, 2:].prod(1) + truth[:, 2:].prod(1) - shared
    return shared / union, shared / union - 1 + union / hull


def focal_loss(logits: Tensor, wanted: Tensor) -> Tensor:
    """Quality focal loss (Li et al., 2020), for each cell: the cells that are already right count for little."""
    return binary_cross_entropy_with_logits(logits, wanted, reduction="none") * (logits.sigmoid() - wanted).square()


def logistic_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """FFTNet's equation 12, for labels of 1 and -1."""
    return softplus(-labels * logits).mean()


def rankingt_loss(scores: Sequence[Tensor], gaps: Tensor, gamma: float = GAMMA) -> Tensor:
    """RankingT's equations 1 and 2, given each pair's gap in IoU. The optimiser adds the weight decay."""
    positives, negatives, better, worse = (part.flatten() for part in scores)
    return gamma * _misranking(better, worse, gaps).sum() + KAPPA * relu(1 - torch.cat([positives, -negatives])).sum()


def _misranking(better: Tensor, worse: Tensor, gaps: Tensor) -> Tensor:
    return gaps * relu(1 - better + worse)


def ranking_loss(scores: Tensor, ious: Tensor, least_gap: float) -> Tensor:
    """RankingT's term, over all pairs of each row: the better-framed candidate must score at least 1 higher."""
    gap = ious[:, :, None] - ious[:, None]
    return _misranking(scores[:, :, None], scores[:, None], gap * (gap >= least_gap)).mean()
