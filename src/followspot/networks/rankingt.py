"""RankingT's networks (Cevikalp et al., 2019): two ways to a box's features, and the dense layers that score them."""

from collections.abc import Container

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, interpolate

from followspot.networks.layers import conv_norm, inverted_bottleneck
from followspot.networks.mobilenet import MobileNetV4, normalised
from followspot.networks.resnet import ResNet18

_SCENE_CELLS = 20  # about the side of a region that is not widened


class CropLayers(nn.Sequential):
    """As published: VGG-M's first three convolutions, on a crop of each box."""

    SIDE, PADDING = 107, 1.3  # MDNet's crop, and how much more than the box it shows
    outputs, dense_width = 512 * 9, 512

    def __init__(self) -> None:
        super().__init__(
            *(nn.Conv2d(3, 96, 7, 2), nn.MaxPool2d(3, 2), nn.ReLU(inplace=True)),
            *(nn.Conv2d(96, 256, 5, 2), nn.MaxPool2d(3, 2), nn.ReLU(inplace=True)),
            *(nn.Conv2d(256, 512, 3), nn.ReLU(inplace=True), nn.Flatten()),
        )


class MapLayers(nn.Module):
    """As in RT-MDNet: one map of the region, pooled for each box."""

    TARGET_SIDE, PADDING, BINS, STRIDE, MULTIPLE = 64, 1.2, 5, 8, 32
    outputs: int
    dense_width = 64

    def of_pixels(self, pixels: Tensor) -> Tensor:
        """The maps of RGB bytes [batch, height, width, 3]."""
        return self(normalised(pixels.to(next(self.parameters()).device).permute(0, 3, 1, 2)))

    def pool(self, maps: Tensor, boxes: Tensor) -> Tensor:
        """The features of boxes [batch, count, 4], which are x, y, w, h in pixels of the maps' images."""
        return roi_align(maps, padded(boxes, self.PADDING) / self.STRIDE, self.BINS)


class MobileNetLayers(MapLayers):
    """MobileNetV4 at three strides, joined at the finest. Training starts them from `spot`'s."""

    CHANNELS = 64
    outputs = CHANNELS * MapLayers.BINS**2

    def __init__(self) -> None:
        super().__init__()
        self.backbone = MobileNetV4()
        self.from8, self.from16, self.from32 = (conv_norm(width, self.CHANNELS) for width in MobileNetV4.widths)
        self.narrow = nn.Conv2d(2 * self.CHANNELS, self.CHANNELS, 1)
        self.refine = inverted_bottleneck(self.CHANNELS, 2 * self.CHANNELS, self.CHANNELS, 0, 3)
        nn.init.zeros_(self.refine.get_parameter("2.1.weight"))  # so that at first it changes nothing

    def wide(self, image: Tensor) -> Tensor:
        at8, at16, at32 = self.backbone(image)
        return torch.cat([self.from8(at8), _doubled(self.from16(at16) + _doubled(self.from32(at32)))], 1)

    def cells(self, image: Tensor) -> Tensor:
        return self.refine(self.narrow(self.wide(image)))

    def forward(self, image: Tensor) -> Tensor:
        return scaled(self.cells(image))


class ResNetLayers(MapLayers):
    """The layers of weights that were trained before version 0.4."""

    MULTIPLE, CHANNELS = 16, 160
    outputs = CHANNELS * MapLayers.BINS**2

    def __init__(self) -> None:
        super().__init__()
        self.backbone = ResNet18()
        self.narrow = nn.Conv2d(128 + 256, self.CHANNELS, 1, bias=False)

    def forward(self, image: Tensor) -> Tensor:
        at8, at16 = self.backbone(image)
        return 0.35 * _standard(self.narrow(torch.cat([_standard(at8), _doubled(_standard(at16))], 1)).float())


def map_layers(names: Container[str]) -> MapLayers:
    """The layers that weights with these names belong to."""
    return ResNetLayers() if "layers.backbone.conv1.weight" in names else MobileNetLayers()


def scaled(cells: Tensor) -> Tensor:
    """What stands out from the scene, at one strength in any light.

    The scene is the middle of the map, so that a box's features stay the same when the region widens.
    """
    top, left = (max(side - _SCENE_CELLS, 0) // 2 for side in cells.shape[2:])
    middle = (..., slice(top, top + _SCENE_CELLS), slice(left, left + _SCENE_CELLS))
    cells = cells.float() - cells[middle].float().mean((2, 3), keepdim=True)
    power = cells[middle].square().mean((1, 2, 3), keepdim=True)
    return cells * (0.55 * (power + 1e-4).rsqrt())  # the factor suits the online learning rate


def _doubled(features: Tensor) -> Tensor:
    return interpolate(features, scale_factor=2.0, mode="bilinear")


def _standard(features: Tensor) -> Tensor:
    features = features - features.mean((2, 3), keepdim=True)
    return features * (features.square().mean((1, 2, 3), keepdim=True) + 1e-4).rsqrt()


def padded(boxes: Tensor, factor: float) -> Tensor:
    margins = boxes[..., 2:] * (factor - 1)
    return boxes + torch.cat([margins / -2, margins], -1)


def roi_align(maps: Tensor, boxes: Tensor, bins: int) -> Tensor:
    """Maps read at the bins' centres of boxes [batch, count, 4], which are x, y, w, h with cells on whole numbers."""
    batch, channels, rows, columns = maps.shape
    # Boxes go along the last axis until the end, as products along a short axis are several times slower.
    flat = boxes.flatten(0, 1).T.contiguous()
    places = flat[:2, None] + flat[2:, None] * ((torch.arange(bins, device=boxes.device)[:, None] + 0.5) / bins)
    before = places.floor()
    across, down = torch.stack([1 - (places - before), places - before], 2)
    x, y = torch.stack([before, before + 1], 2).int()
    first_rows = torch.arange(batch, dtype=y.dtype, device=y.device).repeat_interleave(boxes.shape[1]) * rows
    x, y = x.clamp(0, columns - 1), (y.clamp(0, rows - 1) + first_rows) * columns
    cells, shares = (
        each.flatten(0, 3).T.reshape(-1, 4)
        for each in (y[:, None, :, None] + x[:, None], down[:, None, :, None] * across[:, None])
    )
    table = maps.permute(0, 2, 3, 1).reshape(-1, channels)
    pooled = embedding_bag(cells, table, mode="sum", per_sample_weights=shares)
    return pooled.view(*boxes.shape[:2], bins**2 * channels)


class RankingNet(nn.Module):
    def __init__(self, layers: CropLayers | MapLayers) -> None:
        super().__init__()
        width = layers.dense_width
        self.layers = layers
        self.dense = nn.Sequential(nn.Linear(layers.outputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.branch = nn.Linear(width, 1)

    def head(self) -> nn.Sequential:
        """From features to scores: the layers that learn while tracking."""
        return nn.Sequential(self.dense, self.branch, nn.Flatten(0))
