"""The two ways from boxes in a picture to their features."""

import math
from collections.abc import Callable

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from followspot.boxes import Box
from followspot.crops import Picture, crop
from followspot.networks.mobilenet import normalised
from followspot.networks.rankingt import CropLayers, MapLayers, padded
from followspot.trackers.light import brightened
from followspot.trackers.rankingt.samples import Boxes

Describe = Callable[[Boxes], Tensor]
_CROPS_AT_ONCE = 32
_LONGEST_MAP = 512  # pixels


def describer(
    layers: CropLayers | MapLayers, picture: Picture, region: Box, target: Box, random: Generator
) -> Describe:
    """Gives the features of boxes that lie in the region and are about as large as the target."""
    if isinstance(layers, CropLayers):
        return lambda boxes: torch.cat(
            [_of_crops(layers, picture, some) for some in np.array_split(boxes, math.ceil(len(boxes) / _CROPS_AT_ONCE))]
        )

    needed = np.array(region[2:]) + np.array(target[2:]) * (layers.PADDING - 1)
    zoom = np.minimum(layers.TARGET_SIDE / math.sqrt(target.w * target.h), _LONGEST_MAP / needed)
    # A cell's features depend on how far away the map's edges are. With fixed margins, the model would learn that.
    before, after = random.integers(2, size=(2, 2)) * layers.MULTIPLE
    size = np.ceil(needed * zoom / layers.MULTIPLE) * layers.MULTIPLE + before + after
    shift = (after - before) / 2 + random.uniform(-layers.STRIDE, layers.STRIDE, 2)
    shown = Box.around(*region.centre + shift / zoom, *size / zoom)
    pixels = brightened(crop(picture, shown, int(size[0]), int(size[1])))
    features = layers.of_pixels(torch.tensor(pixels)[None])

    def pool(boxes: Boxes) -> Tensor:
        within = (boxes - (shown.x, shown.y, 0, 0)) * np.tile(zoom, 2)
        return layers.pool(features, torch.from_numpy(within).to(features)[None])[0]

    return pool


def _of_crops(layers: CropLayers, picture: Picture, boxes: Boxes) -> Tensor:
    shown = padded(torch.from_numpy(boxes), layers.PADDING).tolist()
    crops = torch.from_numpy(np.array([crop(picture, box, layers.SIDE, layers.SIDE) for box in shown]))
    return layers(normalised(crops.to(next(layers.parameters()).device).permute(0, 3, 1, 2)))
