"""The network of `spot`: features, a correlation filter, attention over remembered frames, and a box per cell.

Boxes here are cx, cy, w, h in pixels of the crop. No weight depends on the crop's size.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from followspot.networks.fourier import Fourier
from followspot.networks.layers import conv_norm, inverted_bottleneck
from followspot.networks.mobilenet import MobileNetV4

WIDTH, HEADS, LAYERS, SIGNAL_WIDTH = 64, 2, 2, 32
BOX_UNIT = 40.0  # about a target's side in the crop, so that the raw outputs stay near 0


class Features(NamedTuple):
    fine: Tensor  # stride 8
    coarse: Tensor  # stride 16
    signal: Tensor  # stride 8, for the correlation filter


class Lesson(NamedTuple):
    """What one frame teaches. Frames join along the last axis of `tokens`; `cross` and `auto` average."""

    tokens: Tensor  # [batch, layers, keys and values, cells]
    cross: Tensor  # cross-correlation of the wanted peak with the target: [batch, frequencies, 2, 2 * channels]
    auto: Tensor  # the target's auto-correlation plus the ridge: [batch, frequencies, 1, 1]


def cell_centres(crop_size: int, stride: int) -> Tensor:
    """x and y of each cell: [1, 2, cells down, cells across]."""
    axis = torch.arange(stride / 2, crop_size, stride)
    return torch.stack(torch.meshgrid(axis, axis, indexing="xy"))[None]


def offsets(cells: Tensor, box: Tensor) -> Tensor:
    """Each cell's offset from the box's centre, in box sizes."""
    return (cells - box[:, :2, None, None]) / box[:, 2:, None, None]


def wanted_peak(squared_offset: Tensor) -> Tensor:
    # The floor keeps the far cells out of denormal numbers, which are slow.
    return (squared_offset / -0.05).clamp(min=-30).exp()


class Reader(nn.Module):
    """One round of attention from the searched frame to the remembered ones."""

    def __init__(self) -> None:
        super().__init__()
        self.to_tokens = nn.Conv2d(WIDTH, 2 * WIDTH, 1)
        self.to_query = conv_norm(WIDTH, WIDTH)
        self.merge = conv_norm(2 * WIDTH, WIDTH)
        self.mix = inverted_bottleneck(WIDTH, 2 * WIDTH, WIDTH, 5)

    def forward(self, x: Tensor, tokens: Tensor) -> Tensor:
        depth = WIDTH // HEADS
        query = self.to_query(x).flatten(2).unflatten(1, (HEADS, depth))
        keys, values = tokens.unflatten(1, (2 * HEADS, depth)).split(HEADS, 1)
        attention = (query.transpose(2, 3) @ keys * depth**-0.5).softmax(-1)
        read = (values @ attention.transpose(2, 3)).reshape(x.shape)
        return self.mix(x + self.merge(torch.cat([read, read * x], 1)))


class TrackingNet(nn.Module, ABC):
    """What the tracker runs, and the correlation filter and output layer that all such networks share."""

    cells8: Tensor
    cells16: Tensor

    def __init__(self, crop_size: int) -> None:
        super().__init__()
        self.crop_size = crop_size
        self.fourier = Fourier(crop_size // 8)
        self.log_ridge = nn.Parameter(torch.tensor(6.0))
        self.out = nn.Conv2d(WIDTH, 5, 1)
        self.out.load_state_dict({"weight": self.out.weight / 10, "bias": torch.tensor([-3.0, 0, 0, 0, 0])})
        for stride in (8, 16):
            self.register_buffer(f"cells{stride}", cell_centres(crop_size, stride), persistent=False)

    @abstractmethod
    def features(self, image: Tensor) -> Features: ...

    @abstractmethod
    def tokens(self, coarse: Tensor, box: Tensor, is_first: Tensor) -> Tensor:
        """What attention reads of a remembered frame."""

    @abstractmethod
    def predict(self, features: Features, response: Tensor, tokens: Tensor) -> Tensor:
        """Per stride-8 cell, what `decode` reads: a score's logit, the way to the centre, and a log size."""

    def remember(self, coarse: Tensor, signal: Tensor, box: Tensor, is_first: Tensor) -> Lesson:
        distance = offsets(self.cells8, box).square().sum(1, keepdim=True)
        with torch.autocast(signal.device.type, enabled=False):
            target = self.fourier(signal.float() * (distance / -0.7).clamp(min=-30).exp())
            peak_real, peak_imaginary = self.fourier(wanted_peak(distance)).unbind(2)
        real = peak_real * target[:, :, 0] + peak_imaginary * target[:, :, 1]
        imaginary = peak_imaginary * target[:, :, 0] - peak_real * target[:, :, 1]
        # Laid out so that dot products with a spectrum multiply and sum the channels as complex numbers.
        cross = torch.stack([torch.cat([real, -imaginary], 2), torch.cat([imaginary, real], 2)], 2)
        auto = target.square().sum((2, 3), keepdim=True) + self.log_ridge.exp()
        return Lesson(self.tokens(coarse, box, is_first), cross, auto)

    def respond(self, signal: Tensor, filters: Tensor) -> Tensor:
        """The maps of two filters, each a `cross / auto`, stacked on axis 2."""
        with torch.autocast(signal.device.type, enabled=False):
            products = (self.fourier(signal.float()).flatten(2)[:, :, None, None] * filters).sum(-1)
            return self.fourier.inverse(products.transpose(2, 3))

    def decode(self, raw: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [batch, cells] and boxes [batch, 4, cells]."""
        logits, shift, log_size = raw.float().split([1, 2, 2], 1)
        boxes = torch.cat([self.cells8 + shift * BOX_UNIT, log_size.clamp(-3, 3).exp() * BOX_UNIT], 1)
        return logits.flatten(1), boxes.flatten(2)


class SpotNet(TrackingNet):
    def __init__(self, crop_size: int) -> None:
        super().__init__(crop_size)
        self.backbone = MobileNetV4()
        self.from8, self.from16, self.from32 = (conv_norm(width, WIDTH) for width in MobileNetV4.widths)
        self.to_signal = conv_norm(2 * WIDTH, SIGNAL_WIDTH)
        self.mark = nn.Sequential(nn.Conv2d(4, WIDTH, 1), nn.ReLU(), nn.Conv2d(WIDTH, WIDTH, 1))
        self.response16, self.response8 = conv_norm(2, WIDTH, 3, 2), conv_norm(2, WIDTH, 3)
        self.readers = nn.ModuleList(Reader() for _ in range(LAYERS))
        self.refine = nn.Sequential(*(inverted_bottleneck(WIDTH, WIDTH, WIDTH, kernel) for kernel in (5, 3)), nn.ReLU())

    def features(self, image: Tensor) -> Features:
        at8, at16, at32 = self.backbone(image)
        fine = self.from8(at8)
        coarse = self.from16(at16) + _enlarge(self.from32(at32))
        return Features(fine, coarse, self.to_signal(torch.cat([fine, _enlarge(coarse)], 1)))

    def tokens(self, coarse: Tensor, box: Tensor, is_first: Tensor) -> Tensor:
        offset = offsets(self.cells16, box)
        inside = ((0.5 - offset.abs().amax(1, keepdim=True)) * 12).sigmoid()
        direction = 2 * offset * (-offset.square().sum(1, keepdim=True)).clamp(min=-30).exp()
        marked = coarse + self.mark(torch.cat([inside, direction, is_first.view(-1, 1, 1, 1).expand_as(inside)], 1))
        return torch.stack([reader.get_submodule("to_tokens")(marked).flatten(2) for reader in self.readers], 1)

    def predict(self, features: Features, response: Tensor, tokens: Tensor) -> Tensor:
        x = features.coarse + self.response16(response)
        for reader, layer_tokens in zip(self.readers, tokens.unbind(1), strict=True):
            x = reader(x, layer_tokens)
        return self.out(self.refine(features.fine + _enlarge(x) + self.response8(response)))


def _enlarge(x: Tensor) -> Tensor:
    return interpolate(x, scale_factor=2.0)
