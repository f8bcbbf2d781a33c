"""Cutting crops from the bank. Lengths in a crop are in its own sides, and colours run from 0 to 1."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import interpolate

from followspot.training.bank import Bank


class Pose(NamedTuple):
    """Where an object goes in a crop."""

    centre: Tensor  # [batch, 2]
    matrix: Tensor  # [batch, 2, 2]: from pixels of its picture to the crop
    bend: Tensor  # [batch]: how far a smooth random warp moves pixels

    @classmethod
    def upright(cls, shift: Tensor, zoom: Tensor) -> "Pose":
        """Off centre by `shift`, and stretched along each axis by `zoom`, where a negative one mirrors."""
        return cls(0.5 + shift, zoom.expand(-1, 2).diag_embed(), torch.zeros_like(shift[:, 0]))


class Crop(NamedTuple):
    image: Tensor  # [batch, RGB, side, side]
    mask: Tensor  # [batch, 1, side, side]: the object, or an ellipse where it has no mask
    in_picture: Tensor  # 0 beyond the edge of the photo or frame


def rotation(angle: Tensor) -> Tensor:
    cos, sin = angle.cos(), angle.sin()
    return torch.stack([cos, -sin, sin, cos], 1).view(-1, 2, 2)


def bounds(points: Tensor) -> Tensor:
    """cx, cy, w, h around each row of points [batch, count, 2]."""
    low, high = points.amin(1), points.amax(1)
    return torch.cat([(low + high) / 2, high - low], 1)


def cut(bank: Bank, items: Tensor, pose: Pose, side: int) -> Crop:
    box, place = bank.boxes[items][..., None, None], bank.places[items]
    axis = (torch.arange(side, device=items.device) + 0.5) / side
    bends = torch.randn(len(items), 2, 6, 6, device=items.device) * pose.bend.view(-1, 1, 1, 1)
    bends = interpolate(bends, side, mode="bilinear") - pose.centre[..., None, None]
    across, down = bends[:, 0] + axis, bends[:, 1] + axis[:, None]
    a, b, c, d = pose.matrix.view(-1, 4, 1, 1).unbind(1)
    area = a * d - b * c
    dx, dy = (d * across - b * down) / area, (a * down - c * across) / area
    step = (area.abs().rsqrt() / side / 2).round().clamp(min=1)
    x, y = box[:, 0] + dx, box[:, 1] + dy
    image, mask = _sample(bank.pixels, place, x, y, step)
    inside = (x >= 0) & (x < place[:, 1, None, None]) & (y >= 0) & (y < place[:, 2, None, None])
    ellipse = ((1 - (2 * dx / box[:, 2]) ** 2 - (2 * dy / box[:, 3]) ** 2) * 8).clamp(0, 1)
    mask = torch.where(place[:, 3, None, None] > 0, mask, ellipse) * inside
    return Crop(image, mask[:, None], inside[:, None].float())


def scenery(bank: Bank, items: Tensor, shift: Tensor, zoom: Tensor, side: int) -> Tensor:
    """Backgrounds: each item's picture, mirrored at its edges, moved by `shift` and `zoom` crops wide."""
    place = bank.places[items]
    axis = (torch.arange(side, device=items.device) + 0.5) / side - 0.5
    shares = 1 - ((0.5 + (axis - shift[..., None]) / zoom[..., None]).remainder(2) - 1).abs()
    x, y = (shares * place[:, 1:3, None]).unbind(1)
    return _sample(bank.pixels, place, x[:, None], y[..., None], 1)[0]


def _sample(pixels: Tensor, place: Tensor, x: Tensor, y: Tensor, step: Tensor | int) -> tuple[Tensor, Tensor]:
    """Colours and mask at these places, from the same four pixels, `step` apart, that a tracker's `crop` reads."""
    start, width, height, number = place[..., None, None].unbind(1)
    x, y = (x - 0.5) / step, (y - 0.5) / step
    left, top = x.floor(), y.floor()
    columns = [((left + n) * step).long().clamp(min=0).minimum(width - 1) for n in (0, 1)]
    rows = [start + ((top + n) * step).long().clamp(min=0).minimum(height - 1) * width for n in (0, 1)]
    taps = [pixels[row + column] for row in rows for column in columns]

    def blend(values: list[Tensor]) -> Tensor:
        a, b, c, d = (value.float() for value in values)
        return a.lerp(b, x - left).lerp(c.lerp(d, x - left), y - top)

    colours = [blend([tap >> shift & 255 for tap in taps]) / 255 for shift in (0, 8, 16)]
    return torch.stack(colours, 1), blend([(tap >> 24 & 255) == number.int() for tap in taps])
