"""Arithmetic on single boxes, given as arrays cx, cy, w, h. Plain floats are quicker than NumPy at this size."""

import math

import numpy as np

from followspot.trackers.spot.network import Floats

SAME, APART = 0.5, 0.25  # overlaps from which two boxes show one thing, and under which they show two


def placed(centre: Floats, size: Floats) -> Floats:
    """The centre of one box with the size of another."""
    return np.concatenate([centre[:2], size[-2:]])


def scaled(box: Floats, factor: float) -> Floats:
    return box * (1, 1, factor, factor)


def overlap(first: Floats, second: Floats) -> float:
    """Intersection over union."""
    (x, y, w, h), (x2, y2, w2, h2) = first.tolist(), second.tolist()
    shared = max(min(w, w2, (w + w2) / 2 - abs(x - x2)), 0) * max(min(h, h2, (h + h2) / 2 - abs(y - y2)), 0)
    return shared / (w * h + w2 * h2 - shared)


def distance(box: Floats, other: Floats) -> float:
    """Between the centres, in mean sides of `box`."""
    (x, y, w, h), (x2, y2, *_) = box.tolist(), other.tolist()
    return math.hypot(x - x2, y - y2) / math.sqrt(w * h)
