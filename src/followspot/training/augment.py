"""Random changes to batches of images [batch, channels, side, side] in 0..1, made on the training device."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate


@dataclass(frozen=True)
class Dice:
    """Random values for each sample of a batch, shaped [batch, *shape]."""

    count: int
    device: torch.device

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(self.count, *shape, device=self.device)

    def normal(self, deviation: float | Tensor, *shape: int) -> Tensor:
        return torch.randn(self.count, *shape, device=self.device) * deviation

    def laplace(self, scale: float | Tensor, limit: float, *shape: int) -> Tensor:
        """As if drawn again until it lies within the limit."""
        draw = 2 * self.uniform(*shape) - 1
        return -scale * draw.sign() * torch.log1p(draw.abs() * torch.as_tensor(-limit / scale).expm1())

    def chance(self, odds: float | Tensor, *shape: int) -> Tensor:
        return self.uniform(*shape) < odds

    def sign(self) -> Tensor:
        return torch.where(self.chance(0.5), 1.0, -1.0)

    def below(self, limit: int | Tensor) -> Tensor:
        return (self.uniform() * limit).long()


def per_image(values: Tensor) -> Tensor:
    return values.view(-1, 1, 1, 1)


class Camera(NamedTuple):
    """What the frames of one imagined video have in common."""

    tint: Tensor
    colourful: Tensor
    contrast: Tensor

    @classmethod
    def random(cls, dice: Dice) -> "Camera":
        colourful = dice.chance(0.9, 1, 1, 1)
        exposure = (0.3 + 5 * dice.uniform(1, 1, 1)).clamp(max=1) * (
            1 + dice.uniform(1, 1, 1) * dice.chance(0.1, 1, 1, 1)
        )
        contrast = (0.35 + 3 * dice.uniform(1, 1, 1)).clamp(max=1)
        return cls((dice.normal(0.1, 3, 1, 1) * colourful).exp() * exposure, colourful, contrast)

    def film(self, image: Tensor) -> Tensor:
        """One frame: the camera's look, plus this moment's light and noise."""
        dice, side = Dice(len(image), image.device), image.shape[-1]
        image = torch.lerp(image.mean(1, keepdim=True), image, dice.normal(0.15, 1, 1, 1).exp() * self.colourful)
        image = 0.42 + (image - 0.42) * self.contrast
        flash = torch.where(dice.chance(0.07, 1, 1, 1), 3, 1)
        light = (dice.normal(0.17, 1, 1, 1) + dice.normal(0.03, 3, 1, 1) * self.colourful) * flash
        shade = interpolate(dice.normal(0.1, 1, 4, 4), side, mode="bilinear").exp()
        image = (image * shade * (light.exp() * self.tint)).clamp(1e-3, 1)
        image = (image.log() * dice.normal(0.15, 1, 1, 1).exp()).exp()
        grain = (dice.uniform(1, side, side) - 0.5) * 0.07 * dice.uniform(1, 1, 1) ** 3
        return (image + grain).clamp(0, 1)


def softened(images: Tensor) -> Tensor:
    """Some of the images smeared, out of focus or coarse. How many is fixed, so that a step can be captured."""
    side, kinds = images.shape[-1], ((1, 9, 1), (9, 1, 1), (3, 3, 1), (5, 5, 1), (2, 2, 2), (3, 3, 3))
    order = torch.rand(len(images), device=images.device).argsort()
    each = round(len(images) / 26)
    for chosen, (rows, columns, stride) in zip(order.split(each) if each else (), kinds, strict=False):
        padding = (rows // 2, columns // 2) if stride == 1 else 0
        soft = avg_pool2d(images[chosen], (rows, columns), stride, padding, True, False)
        images[chosen] = (
            interpolate(soft, scale_factor=stride, mode="bilinear")[..., :side, :side] if stride > 1 else soft
        )
    return images
