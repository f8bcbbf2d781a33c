"""The Fourier transform of small square maps as matrix products, which any ONNX provider runs quickly."""

import math

import torch
from torch import Tensor, nn


class Fourier(nn.Module):
    """Spectra are real tensors [batch, frequencies, 2 (real, imaginary), channels], of the non-redundant half.

    The inverse rolls its maps by `roll` cells on both axes, which can put a correlation's origin in the middle.
    """

    down: Tensor
    across: Tensor
    back_across: Tensor
    back_down: Tensor

    def __init__(self, side: int, roll: int = 0) -> None:
        super().__init__()
        self.side, self.half_side = side, side // 2 + 1
        steps = torch.arange(side, dtype=torch.float64)
        angles = -2 * math.pi * steps[:, None] * steps / side
        cos, sin = angles.cos(), angles.sin()
        down = torch.stack([cos, sin], 1)[: self.half_side].flatten(0, 1)
        across = torch.stack([torch.cat([cos, -sin], 1), torch.cat([sin, cos], 1)], 1).flatten(0, 1)
        # A row of the half spectrum also stands for its mirror image, unless it is its own.
        repeats = torch.where(2 * steps[: self.half_side] % side == 0, 1, 2).repeat_interleave(2)
        back_across = across.T.unflatten(0, (2, side)).roll(roll, 1).flatten(0, 1) / side
        back_down = (down.T * repeats).roll(roll, 0) / side
        matrices = {"down": down, "across": across, "back_across": back_across, "back_down": back_down}
        for name, matrix in matrices.items():
            self.register_buffer(name, matrix.float().contiguous(), persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        """The spectra of maps [batch, channels, side, side]."""
        channels = maps.shape[1]
        columns = self.down @ maps.permute(0, 2, 3, 1).reshape(-1, self.side, self.side * channels)
        spectra = self.across @ columns.reshape(-1, self.half_side, 2 * self.side, channels)
        return spectra.reshape(-1, self.half_side * self.side, 2, channels)

    def inverse(self, spectra: Tensor) -> Tensor:
        channels = spectra.shape[-1]
        columns = self.back_across @ spectra.reshape(-1, self.half_side, 2 * self.side, channels)
        maps = self.back_down @ columns.reshape(-1, 2 * self.half_side, self.side * channels)
        return maps.reshape(-1, self.side, self.side, channels).permute(0, 3, 1, 2)


def conjugate_product(first: Tensor, second: Tensor) -> Tensor:
    """The spectrum of each channel's circular correlation: the sum over x of first(x) * second(x + shift)."""
    (a, b), (c, d) = first.split(1, 2), second.split(1, 2)
    return torch.cat([a * c + b * d, a * d - b * c], 2)
