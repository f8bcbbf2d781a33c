"""From the teacher's masks to boxes, and which of them to believe."""

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor
from torch.nn.functional import interpolate

SPECK = 0.001  # the share of a mask that may lie beyond each edge of its box
LEAST_FRAMES = 6


def bounds(logits: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Each mask's x, y, w, h and its area, in shares of the picture."""
    masks = interpolate(logits.flatten(0, -3)[None], scale_factor=4, mode="bilinear")[0] > 0
    ends = []
    for profile in (masks.sum(1), masks.sum(2)):
        share = profile.cumsum(1) / profile.sum(1, keepdim=True).clamp(min=1)
        ends.append(torch.stack([(share <= SPECK).sum(1), (share < 1 - SPECK).sum(1) + 1]) / profile.shape[1])
    (left, right), (top, bottom) = ends
    areas = masks.float().mean((1, 2))
    boxes = torch.stack([left, top, right - left, bottom - top], 1) * (areas > 0)[:, None]
    return boxes.view(*logits.shape[:-2], 4).cpu().numpy(), areas.view(logits.shape[:-2]).cpu().numpy()


def head_of(person: Tensor, aspect: float) -> Tensor:
    """A person's mask down to the neck, or an empty mask. Pointing at a head more often outlines hair or a hat.

    `aspect` is the picture's width over its height.
    """
    mask = (person > 0).cpu().numpy()
    top = int(mask.any(1).argmax())
    widths = mask[top:].sum(1) * aspect
    depths = np.arange(len(widths))
    brow = np.maximum.accumulate(widths)[depths // 2]  # the head's width, if it ends at this depth
    ends = (depths > np.maximum(0.95 * brow, 3)) & ((abs(widths - brow) > 0.3 * brow) | (depths > 1.5 * brow))
    length = int(ends.argmax()) if ends.argmax() < 0.75 * np.count_nonzero(widths) else 0
    head = person.clone()
    head[top + length :] = -10
    return head


def believed(boxes: np.ndarray, quality: np.ndarray, presence: np.ndarray) -> np.ndarray | None:
    """One thing's boxes in pixels, NaN where it is hidden or doubtful, and from where the mask may have left it."""
    sizes, centres = np.log(np.maximum(boxes[:, 2:], 1)), boxes[:, :2] + boxes[:, 2:] / 2
    good = (presence > 1) & (quality > 0.6) & (boxes[:, 2:].min(1) > 6)
    good[0], last = True, 0  # the first mask was given
    for now in np.flatnonzero(good).tolist():
        jump = (abs(centres[now] - centres[last]) / boxes[last, 2:].clip(12)).max()
        if now - last > 5 or jump > 2.5 or (sizes[now] - sizes[last]).sum() > 0.9:
            good[now:] = False
            break
        last = now
    # A mask that briefly takes in a neighbour, or loses a limb, stands out from the sizes around it.
    nearby = sliding_window_view(np.pad(sizes, ((4, 4), (0, 0)), constant_values=np.nan), 9, axis=0)
    oddness = sizes - np.nanmedian(nearby, -1)
    good &= (abs(oddness).max(1) < 0.4) & (abs(oddness.sum(1)) < 0.5)
    if good.sum() < LEAST_FRAMES or quality[good].mean() < 0.72:
        return None
    return np.where(good[:, None], boxes, np.nan)
