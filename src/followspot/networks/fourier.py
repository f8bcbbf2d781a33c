"""The Fourier transform of small square maps as matrix products, which any ONNX provider runs quickly."""

import math

import torch
from torch import Tensor, nn


class Fourier(nn.Module):
    """Spectra are real tensors [batch, frequencies, 2 (real, imaginary), channels], of the non-redundant half."""

    down: Tensor
    across: Tensor
    back: Tensor

    def __init__(self, side: int) -> None:
        super().__init__()
        self.side, self.half_side = side, side // 2 + 1
        steps = torch.arange(side, dtype=torch.float64)
        angles = -2 * math.pi * steps[:, None] * steps / side
        cos, sin = angles.cos(), angles.sin()
        down = torch.stack([cos, sin], 1)[: self.half_side].flatten(0, 1)
        across = torch.stack([torch.cat([cos, -sin], 1), torch.cat([sin, cos], 1)], 1).flatten(0, 1)
        phases = angles[:, None, : self.half_side, None] + angles[None, :, None, :]
        # Every row of the half spectrum but the first and the last also stands for its mirror image.
        repeats = torch.where(steps[: self.half_side] % (side / 2) == 0, 1, 2).view(-1, 1, 1)
        back = (torch.stack([phases.cos(), phases.sin()], -1) * repeats / side**2).reshape(side**2, -1)
        for name, matrix in (("down", down), ("across", across), ("back", back)):
            self.register_buffer(name, matrix.float(), persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        """The spectra of maps [batch, channels, side, side]."""
        channels = maps.shape[1]
        columns = self.down @ maps.permute(0, 2, 3, 1).reshape(-1, self.side, self.side * channels)
        spectra = self.across @ columns.reshape(-1, self.half_side, 2 * self.side, channels)
        return spectra.reshape(-1, self.half_side * self.side, 2, channels)

    def inverse(self, spectra: Tensor) -> Tensor:
        channels = spectra.shape[-1]
        return (spectra.flatten(1, 2).transpose(1, 2) @ self.back.T).reshape(-1, channels, self.side, self.side)
