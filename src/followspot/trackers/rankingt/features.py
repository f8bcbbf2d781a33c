"""The two ways from boxes in a picture to their features. Tracking and pretraining both use them."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from followspot.boxes import Box
from followspot.crops import Picture, Pixels, crop
from followspot.networks.mobilenet import normalised
from followspot.networks.rankingt import CropLayers, MapLayers, roi_align
from followspot.trackers.light import brightened
from followspot.trackers.rankingt.samples import Boxes

Describe = Callable[[Boxes], Tensor]
_CROPS_AT_ONCE = 32
_LONGEST_MAP = 512  # pixels


def describer(layers: CropLayers | MapLayers, picture: Picture, region: Box, target: Box) -> Describe:
    """Gives the features of boxes that lie in the region and are about as large as the target."""
    device = next(layers.parameters()).device

    def run(images: Pixels) -> Tensor:
        return layers(normalised(torch.from_numpy(images).to(device).permute(0, 3, 1, 2)))

    def padded(boxes: Boxes) -> Boxes:
        margins = boxes[:, 2:] * (layers.PADDING - 1)
        return boxes + np.concatenate([margins / -2, margins], 1)

    if isinstance(layers, CropLayers):
        side = layers.SIDE
        return lambda boxes: torch.cat(
            [
                run(np.array([crop(picture, box, side, side) for box in padded(some).tolist()]))
                for some in np.array_split(boxes, math.ceil(len(boxes) / _CROPS_AT_ONCE))
            ]
        )

    needed = np.array(region[2:]) + np.array(target[2:]) * (layers.PADDING - 1)
    # Halfway to a square, so that a thin target spans a few cells without looking strange.
    zoom = layers.TARGET_SIDE / np.sqrt(np.array(target[2:]) * math.sqrt(target.w * target.h))
    zoom = np.minimum(zoom, _LONGEST_MAP / needed)
    size = np.ceil(needed * zoom / layers.MULTIPLE) * layers.MULTIPLE
    shown = Box.around(*region.centre, *size / zoom)
    features = run(brightened(crop(picture, shown, int(size[0]), int(size[1]))).copy()[None])[0]

    def pool(boxes: Boxes) -> Tensor:
        cells = (padded(boxes) - (shown.x, shown.y, 0, 0)) * np.tile(zoom / layers.STRIDE, 2)
        return roi_align(features, torch.from_numpy(cells).float().to(device), layers.BINS)

    return pool
