"""Finding look-alikes near the target, so that they are known negatives by the time a widened search meets them."""

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn

from followspot.boxes import Box, iou
from followspot.trackers.rankingt.features import Describe
from followspot.trackers.rankingt.samples import NEGATIVE_BELOW, Spread, across, around

_PLACES, _BEST_PLACES, _BOXES_AROUND_EACH = 1024, 8, 48
_APART_BELOW = 0.1  # in IoU with the target
_ANYWHERE, _AROUND = Spread(0, 0.03, 0.02), Spread(0.12, 0.08, 0.02)


def look_alikes(model: nn.Module, describe: Describe, region: Box, target: Box, random: Generator) -> Tensor:
    """Their features, with the highest score first.

    It takes a second, local search. A random box seldom frames a look-alike well enough to score high.
    """
    boxes = across(region, target, _PLACES, _ANYWHERE, random)
    boxes = boxes[iou(boxes, target) < _APART_BELOW]
    best = boxes[model(describe(boxes)).topk(_BEST_PLACES).indices.cpu().numpy()]
    boxes = np.concatenate([best, *(around(Box(*box), _BOXES_AROUND_EACH, _AROUND, random) for box in best)])
    features = describe(boxes[iou(boxes, target) < NEGATIVE_BELOW])
    return features[model(features).argsort(descending=True, stable=True)]
