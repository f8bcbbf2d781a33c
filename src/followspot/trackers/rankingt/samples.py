"""Random boxes: candidates to score, and a lesson's positives, negatives and pairs, by the paper's IoU rules."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from followspot.boxes import Box, iou

Boxes = NDArray[np.float64]  # [count, 4]: x, y, w, h

POSITIVE_ABOVE, NEGATIVE_BELOW = 0.7, 0.3
LEAST_PAIR_IOU, LEAST_GAP = 0.1, 0.4


class Counts(NamedTuple):
    positives: int
    negatives: int
    pairs: int

    @property
    def parts(self) -> tuple[int, int, int, int]:
        """Of a lesson's boxes: the positives, the negatives, each pair's better box, and each pair's worse one."""
        return self.positives, self.negatives, self.pairs, self.pairs


class Spread(NamedTuple):
    """Standard deviations."""

    shift: float  # in box sizes
    scale: float  # of the log size
    aspect: float


class Lesson(NamedTuple):
    boxes: Boxes  # in the order of `Counts.parts`
    gaps: NDArray[np.float64]  # between each pair's IoUs


_POSITIVE = Spread(0.05, 0.05, 0.04)
_BETTER = Spread(0.015, 0.02, 0.02)
_WORSE = Spread(0.14, 0.25, 0.2)
_ASKEW = Spread(0.4, 0.45, 0.25)


def region_of_interest(box: Box, area: float) -> Box:
    """The same margin all round, which gives a square box a region of `area` times its own."""
    margin = (area**0.5 - 1) * (box.w * box.h) ** 0.5
    return Box.around(*box.centre, box.w + margin, box.h + margin)


def around(box: Box, count: int, spread: Spread, random: Generator) -> Boxes:
    noise = random.standard_normal((count, 4)).clip(-2, 2)
    sizes = box[2:] * np.exp(spread.scale * noise[:, 2:3] + spread.aspect * noise[:, 3:] * (1, -1))
    return np.concatenate([box.centre + spread.shift * noise[:, :2] * box[2:] - sizes / 2, sizes], 1)


def across(region: Box, box: Box, count: int, spread: Spread, random: Generator) -> Boxes:
    """Boxes of about this size, anywhere in the region."""
    boxes = around(box, count, spread, random)
    boxes[:, :2] = region[:2] + random.random((count, 2)) * (region[2:] - boxes[:, 2:])
    return boxes


def draw_positives(target: Box, count: int, random: Generator) -> Boxes:
    def draw(count: int) -> Boxes:
        boxes = around(target, count, _POSITIVE, random)
        return boxes[iou(boxes, target) > POSITIVE_ABOVE]

    return _enough(draw, count)


def draw_lesson(target: Box, region: Box, counts: Counts, random: Generator, least_gap: float = LEAST_GAP) -> Lesson:
    """The region has to leave room for negatives."""

    def negatives(count: int) -> Boxes:
        far = across(region, target, count, Spread(0, 0.1, 0.05), random)
        boxes = np.where(random.random((count, 1)) < 0.5, far, around(target, count, _ASKEW, random))
        return boxes[iou(boxes, target) < NEGATIVE_BELOW]

    def pairs(count: int) -> Boxes:
        boxes = np.stack([around(target, count, spread, random) for spread in (_BETTER, _WORSE)], 1)
        better, worse = iou(boxes, target).T
        return boxes[(worse >= LEAST_PAIR_IOU) & (better - worse >= least_gap)]

    better, worse = _enough(pairs, counts.pairs).transpose(1, 0, 2)
    boxes = [draw_positives(target, counts.positives, random), _enough(negatives, counts.negatives), better, worse]
    return Lesson(np.concatenate(boxes), iou(better, target) - iou(worse, target))


def _enough(draw: Callable[[int], Boxes], count: int) -> Boxes:
    boxes = draw(3 * count)
    while len(boxes) < count:
        boxes = np.concatenate([boxes, draw(3 * count)])
    return boxes[:count]
