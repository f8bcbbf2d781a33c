"""The network of `spot-large`: the first layers of DINOv2-small (Oquab et al., 2023) behind `SpotNet`'s interface.

The early layers see each crop alone, and the last few also attend to the remembered frames. DINOv2's matrices stay as
published, and each learns a correction of low rank (Hu et al., 2021), so only those are stored.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pixel_shuffle

from followspot.networks.dinov2 import WIDTH, Encoder, Layer
from followspot.networks.layers import conv_norm, inverted_bottleneck
from followspot.networks.spot import SIGNAL_WIDTH, Features, TrackingNet, offsets

FINE = 64


class Shape(NamedTuple):
    alone: int = 8  # layers
    joint: int = 3
    rank: int = 48  # with 0, the early layers stay as they are and the joint ones learn in full


FULL_RANK = Shape(6, 4, 0)  # of weights that have no corrections


class LargeNet(TrackingNet):
    def __init__(self, crop_size: int, shape: Shape) -> None:
        super().__init__(crop_size)
        self.side = crop_size // 16
        self.encoder = Encoder(self.side, shape.alone, shape.rank)
        if not shape.rank:
            self.encoder.requires_grad_(False)
        self.layers = nn.ModuleList(Layer(shape.rank) for _ in range(shape.joint))
        self.published = {name for name, weight in self.named_parameters() if not weight.requires_grad}
        self.to_fine, self.to_cells, self.to_signal = (
            nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * width)) for width in (FINE, FINE, SIGNAL_WIDTH)
        )
        self.edges = nn.Sequential(conv_norm(3, 16, 5, 4, relu=True), conv_norm(16, FINE, 3, 2))
        self.signal_norm = nn.BatchNorm2d(SIGNAL_WIDTH)
        self.mark = nn.Sequential(nn.Linear(6, 64), nn.ReLU())
        self.marks = nn.ModuleList(nn.Linear(64, 2 * WIDTH) for _ in range(shape.joint))
        self.response8 = conv_norm(2, FINE, 3)
        self.refine = nn.Sequential(*(inverted_bottleneck(FINE, 2 * FINE, FINE, size) for size in (5, 5, 3)), nn.ReLU())

    def features(self, image: Tensor) -> Features:
        early, late = self.encoder(image)
        fine = self._finer(self.to_fine(early)) + self.edges(image)
        return Features(fine, self._as_map(late), self.signal_norm(self._finer(self.to_signal(late))))

    def tokens(self, coarse: Tensor, box: Tensor, is_first: Tensor) -> Tensor:
        offset = offsets(self.cells16, box)
        inside = ((0.5 - offset.abs().amax(1, keepdim=True)) * 12).sigmoid()
        near = (-offset.square().sum(1, keepdim=True)).clamp(min=-30).exp()
        to_edges = ((0.5 - offset.abs()) * 4).tanh() * near
        facts = torch.cat([inside, 2 * offset * near, to_edges, is_first.view(-1, 1, 1, 1).expand_as(inside)], 1)
        x, mark = coarse.flatten(2).transpose(-1, -2), self.mark(2 * facts.flatten(2).transpose(-1, -2))
        pairs = (
            layer.get_submodule("key_value")(layer.get_submodule("norm1")(x)) + own(mark)
            for layer, own in zip(self.layers, self.marks, strict=True)
        )
        return torch.stack(list(pairs), 1).transpose(-1, -2)

    def predict(self, features: Features, response: Tensor, tokens: Tensor) -> Tensor:
        x = features.coarse.flatten(2).transpose(-1, -2)
        for layer, remembered in zip(self.layers, tokens.transpose(-1, -2).unbind(1), strict=True):
            x = layer(x, remembered)
        return self.out(self.refine(features.fine + self._finer(self.to_cells(x)) + self.response8(response)))

    def _as_map(self, tokens: Tensor) -> Tensor:
        return tokens.transpose(-1, -2).unflatten(2, (self.side, self.side))

    def _finer(self, tokens: Tensor) -> Tensor:
        return pixel_shuffle(self._as_map(tokens), 2)

    def load_dinov2(self, weights: dict[str, Tensor]) -> None:
        self.encoder.load_published(weights)
        for number, layer in enumerate(self.layers, len(self.encoder.layers)):
            assert isinstance(layer, Layer)
            layer.load_published(weights, number)
