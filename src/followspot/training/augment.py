"""Random changes to batches of images [batch, channels, side, side] in 0..1, made on the training device."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, grid_sample, interpolate

from followspot.training.canvases import Canvases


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

    def below(self, limit: int | Tensor) -> Tensor:
        return (self.uniform() * limit).long()


def per_image(values: Tensor) -> Tensor:
    return values.view(-1, 1, 1, 1)


class Pose(NamedTuple):
    """Where a canvas goes in a crop, whose side is 1."""

    centre: Tensor  # [batch, 2]
    stretch: Tensor  # [batch, 2]: the canvas's sides; a negative one mirrors it
    angle: Tensor  # [batch]
    bend: Tensor  # [batch]: how far a smooth random warp moves pixels

    @classmethod
    def upright(cls, shift: Tensor, stretch: Tensor) -> "Pose":
        """Off centre by `shift`, and neither turned nor bent."""
        none = shift.new_zeros(len(shift))
        return cls(0.5 + shift, stretch, none, none)


class View(NamedTuple):
    image: Tensor
    mask: Tensor  # the object
    in_picture: Tensor  # false beyond the edge of the photo or frame
    box: Tensor  # cx, cy, w, h


def view(canvases: Canvases, index: Tensor, pose: Pose, side: int) -> View:
    dice = Dice(len(index), index.device)
    axis = (torch.arange(side, device=index.device) + 0.5) / side
    cos, sin = pose.angle.cos()[:, None], pose.angle.sin()[:, None]
    across, down = (((axis - pose.centre[:, i, None]) / pose.stretch[:, i, None])[:, None] for i in (0, 1))
    across, down = across * torch.stack([cos, sin], 1), down * torch.stack([-sin, cos], 1)
    bends = interpolate(dice.normal(per_image(pose.bend), 2, 9, 9), side, mode="bilinear")
    places = bends + across[:, :, None] + down[..., None]
    source = canvases.pixels.index_select(0, index).permute(0, 3, 1, 2).float()
    layers = grid_sample(source, places.permute(0, 2, 3, 1) * 2, padding_mode="reflection", align_corners=False) / 255
    corners = canvases.pictures[index][..., None, None]
    within = (places > corners[:, :2]) & (places < corners[:, 2:])
    size = canvases.sizes[index]
    turned = torch.hypot(size * cos, size.flip(1) * sin) * pose.stretch.abs()
    return View(layers[:, :3], layers[:, 3:], within[:, :1] & within[:, 1:], torch.cat([pose.centre, turned], 1))


def scenery(canvases: Canvases, index: Tensor, shift: Tensor, stretch: Tensor, side: int) -> Tensor:
    """Backgrounds, from the canvases that show a whole picture."""
    return view(canvases, index, Pose.upright(shift, stretch), side).image


class Camera(NamedTuple):
    """What the frames of one imagined video have in common."""

    tint: Tensor
    colourful: Tensor
    contrast: Tensor
    pixel_size: Tensor  # above 1 for a small target, which the crop enlarges

    @classmethod
    def random(cls, dice: Dice) -> "Camera":
        colourful = dice.chance(0.88, 1, 1, 1)
        exposure = (0.25 + 4 * dice.uniform(1, 1, 1)).clamp(max=1)
        contrast = (0.3 + 2 * dice.uniform(1, 1, 1)).clamp(max=1)
        coarseness = dice.uniform()
        pixel_size = 1 + (coarseness < 0.27).long() + (coarseness < 0.1).long()
        return cls((dice.normal(0.12, 3, 1, 1) * colourful).exp() * exposure, colourful, contrast, pixel_size)

    def film(self, image: Tensor) -> Tensor:
        """One frame: the camera's look, plus this moment's light, blur and noise."""
        dice, side = Dice(len(image), image.device), image.shape[-1]
        grey = image.mean(1, keepdim=True)
        image = torch.lerp(grey, image, dice.normal(0.2, 1, 1, 1).exp() * self.colourful)
        image = torch.lerp(image.mean((2, 3), keepdim=True), image, self.contrast)
        for factor in (2, 3):
            chosen = self.pixel_size == factor
            small = avg_pool2d(image[chosen], factor, ceil_mode=True)
            image[chosen] = interpolate(small, scale_factor=factor, mode="bilinear")[..., :side, :side]
        blur = dice.below(20)
        for number, (rows, columns) in enumerate(((1, 9), (9, 1), (3, 3), (3, 3), (3, 3), (5, 5))):
            chosen = blur == number
            image[chosen] = avg_pool2d(image[chosen], (rows, columns), 1, (rows // 2, columns // 2), False, False)
        flash = torch.where(dice.chance(0.1, 1, 1, 1), 3, 1)
        light = (dice.normal(0.2, 1, 1, 1) + dice.normal(0.03, 3, 1, 1) * self.colourful) * flash
        shade = interpolate(dice.normal(0.12, 1, 4, 4), side, mode="bilinear").exp()
        image = (image * shade * (light.exp() * self.tint)).clamp_(1e-3, 1).log_()
        image = image.mul_(dice.normal(0.18, 1, 1, 1).exp()).exp_()
        return image.add_(dice.normal(0.025 * dice.uniform(1, 1, 1) ** 2, 1, side, side)).clamp_(0, 1)
