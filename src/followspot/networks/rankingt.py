"""RankingT's networks (Cevikalp et al., 2019): two ways to a box's features, and the dense layers that score them."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, interpolate

from followspot.networks.resnet import ResNet18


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

    TARGET_SIDE, PADDING, BINS, STRIDE, MULTIPLE, CHANNELS = 64, 1.2, 5, 8, 16, 160
    outputs, dense_width = CHANNELS * BINS**2, 64

    def __init__(self) -> None:
        super().__init__()
        self.backbone = ResNet18()
        self.narrow = nn.Conv2d(128 + 256, self.CHANNELS, 1, bias=False)

    def wide(self, image: Tensor) -> Tensor:
        at8, at16 = self.backbone(image)
        return torch.cat([_standard(at8), interpolate(_standard(at16), scale_factor=2.0, mode="bilinear")], 1)

    def forward(self, image: Tensor) -> Tensor:
        return 0.35 * _standard(self.narrow(self.wide(image)))  # the factor suits the online learning rate


def _standard(features: Tensor) -> Tensor:
    """What stands out from the scene, at one strength in any light."""
    features = features - features.mean((2, 3), keepdim=True)
    return features * (features.square().mean((1, 2, 3), keepdim=True) + 1e-4).rsqrt()


def roi_align(features: Tensor, boxes: Tensor, bins: int) -> Tensor:
    """A map [channels, rows, columns] read at the bins' centres. Boxes are x, y, w, h, with cells on whole numbers."""
    channels, rows, columns = features.shape
    steps = (torch.arange(bins, device=boxes.device) + 0.5) / bins
    places = boxes[:, :2, None] + boxes[:, 2:, None] * steps
    before = places.floor()
    weights = torch.stack([1 - (places - before), places - before], -1)
    taps = torch.stack([before, before + 1], -1).int()
    x, y = taps[:, 0].clamp(0, columns - 1), taps[:, 1].clamp(0, rows - 1)
    cells = y[:, :, None, :, None] * columns + x[:, None, :, None]
    shares = weights[:, 1, :, None, :, None] * weights[:, 0, None, :, None]
    table = features.permute(1, 2, 0).reshape(-1, channels)
    pooled = embedding_bag(cells.view(-1, 4), table, mode="sum", per_sample_weights=shares.view(-1, 4))
    return pooled.view(len(boxes), -1)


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
