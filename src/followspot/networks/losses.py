"""Losses over candidate boxes, given as cx, cy, w, h along axis 1."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, relu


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


def ranking_loss(scores: Tensor, ious: Tensor, least_gap: float) -> Tensor:
    """RankingT's term, over all pairs of each row: the better-framed candidate must score at least 1 higher."""
    gap = ious[:, :, None] - ious[:, None]
    return (gap * (gap >= least_gap) * relu(1 - scores[:, :, None] + scores[:, None])).mean()
