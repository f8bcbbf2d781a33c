"""Samples for FFTNet: a crop centred on a target, and a crop of the same size in which the target has moved."""

from typing import NamedTuple

import torch
from torch import Tensor

from followspot.crops import OUTSIDE
from followspot.networks.fftnet import CROP_SIZE
from followspot.trackers.fftnet import crop_side
from followspot.training.augment import Camera, Dice, per_image, softened
from followspot.training.bank import Bank, draw
from followspot.training.material import Kind
from followspot.training.views import Pose, cut, rotation, scenery

# The paper's motion model.
SHIFT_SCALE, GROWTH_SCALE, MOST_GROWTH = 1 / 5, 1 / 15, 0.3
LARGEST_OBJECT = 0.66  # of its photo's width or height, as in GOTURN, which the paper follows


class Pairs(NamedTuple):
    targets: Tensor  # [batch, RGB, side, side] in 0..255
    searched: Tensor
    shifts: Tensor  # [batch, 2]: of the target from the searched crop's centre, in crop sides
    growths: Tensor  # [batch, 2]: the target's width and height there, over the template's
    sizes: Tensor  # [batch, 2]: of the target in the template, in crop sides

    @property
    def misfits(self) -> Tensor:
        """How far each target's size is from the template's, as an absolute logarithm."""
        return self.growths.log().mean(1).abs()


def laplace_motion(dice: Dice, size: Tensor) -> tuple[Tensor, Tensor]:
    """Equations 10 and 11 for boxes of `size`, in crop sides. Half of a box is in the crop while its centre is."""
    return dice.laplace(SHIFT_SCALE * size, 0.5, 2), 1 + dice.laplace(GROWTH_SCALE, MOST_GROWTH, 2)


class PairSampler:
    """With `augment`, pairs show the changes that a fixed template meets and that successive frames never show."""

    def __init__(self, bank: Bank, augment: bool, video_share: float) -> None:
        self.bank, self.augment = bank, augment
        is_large = (bank.boxes[bank.starts, 2:] > LARGEST_OBJECT * bank.places[bank.starts, 1:3]).any(1)
        weights = bank.weights * torch.where(is_large & (bank.lengths == 1) & (not augment), 1e-9, 1)
        shares = {Kind.VIDEO: video_share, Kind.MASKED: 0.8 * (1 - video_share), Kind.BOXED: 0.2 * (1 - video_share)}
        self._odds = {held_out: bank.odds(shares, held_out, weights) for held_out in (False, True)}

    def __call__(self, count: int, held_out: bool) -> Pairs:
        dice, track = Dice(count, self.bank.pixels.device), draw(self._odds[held_out], count)
        start, length = self.bank.starts[track], self.bank.lengths[track]
        return self._hard(dice, start, length, held_out) if self.augment else self._published(dice, start, length)

    def _published(self, dice: Dice, start: Tensor, length: Tensor) -> Pairs:
        first = start + dice.below(length - 1)
        second, is_video = first + (length > 1), length[:, None] > 1
        shift, growth = laplace_motion(dice, self._size(first))
        moved, grown = self._real_motion(first, second)
        shift, growth = torch.where(is_video, moved.clamp(-0.5, 0.5), shift), torch.where(is_video, grown, growth)
        crops = (
            cut(self.bank, items, Pose.upright(offset, zoom), CROP_SIZE)
            for items, offset, zoom in (
                (first, 0 * shift, self._zoom(first)),
                (second, shift, self._zoom(second) * growth),
            )
        )
        targets, searched = (torch.where(each.in_picture > 0, each.image * 255, OUTSIDE) for each in crops)
        return Pairs(targets, searched, shift, growth, self._size(first))

    def _hard(self, dice: Dice, start: Tensor, length: Tensor, held_out: bool) -> Pairs:
        """The target bends and turns, and the light changes.

        Three quarters of a template is background, so a box readily stays behind with the scene. Most stills are
        therefore cut out and moved across one. In half of those the crop has stayed behind already, so that
        the network cannot tell the target's peak from the scene's by its place.
        """
        bank, is_still = self.bank, length == 1
        first = start + dice.below(length - 1)
        second = torch.lerp(first.float(), (start + dice.below(length)).float(), dice.uniform()).round().long()
        shift, growth = laplace_motion(dice, self._size(first))
        shift = shift * (0.3 + 0.7 * dice.uniform(1))  # one frame's motion, rather than five frames'
        growth = growth * dice.laplace(0.1, 0.4, 1).exp()
        cut_out = (bank.places[start, 3] > 0) & dice.chance(0.9)
        departure = torch.where(is_still[:, None], dice.normal(0.14, 2), self._real_motion(first, second)[0])
        stayed = (dice.chance(0.5) & (cut_out | ~is_still) & (departure.abs().amax(1) < 0.35))[:, None]
        shift = torch.where(stayed, departure, shift)
        pans = (0 * shift, torch.where(stayed, dice.normal(0.015, 2), shift + dice.normal(0.35 * dice.uniform(1), 2)))

        camera, is_poor, mirror = Camera.random(dice), dice.chance(0.35, 1, 1, 1), dice.sign()
        deformation = torch.where(is_still, 0.3 + 1.2 * dice.uniform(), 0.1)
        scene, other_scene = (bank.starts[draw(self._odds[held_out], dice.count)] for _ in range(2))
        scenes = scene, torch.where(stayed[:, 0] | dice.chance(0.5), scene, other_scene)
        place, scene_zoom = dice.normal(0.2, 2), 1.2 + dice.uniform(1)
        flip = torch.stack([mirror, torch.ones_like(mirror)], 1)
        shift = shift * flip
        images = []
        frames = ((first, self._zoom(first), 0 * shift), (second, self._zoom(second) * growth, shift))
        for (items, zoom, offset), pan, scene in zip(frames, pans, scenes, strict=True):
            stretch = zoom * dice.normal(0.04 * deformation[:, None], 2).exp() * flip
            pose = Pose(0.5 + offset, rotation(dice.normal(0.1 * deformation)) * stretch[:, None], 0.018 * deformation)
            target = cut(bank, items, pose, CROP_SIZE)
            behind = scenery(bank, scene, place + pan * flip, scene_zoom, CROP_SIZE)
            behind = torch.where(per_image(cut_out), behind, OUTSIDE / 255)
            image = torch.lerp(behind, target.image, torch.where(per_image(cut_out), target.mask, target.in_picture))
            image = torch.where(is_poor, camera.film(image), image * dice.normal(0.1, 1, 1, 1).exp())
            images.append(softened(image.clamp(max=1)) * 255)
        return Pairs(images[0], images[1], shift, growth, self._size(first))

    def _zoom(self, items: Tensor) -> Tensor:
        """A pixel's side, in sides of the crop around the item."""
        return 1 / crop_side(*self.bank.boxes[items, 2:].unbind(1))[:, None]

    def _size(self, items: Tensor) -> Tensor:
        return self.bank.boxes[items, 2:] * self._zoom(items)

    def _real_motion(self, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
        """In the crop around the first item, where the second lies and how much larger its own crop is."""
        before, after = self.bank.uncut_boxes[first], self.bank.uncut_boxes[second]
        side, later_side = (crop_side(*box[:, 2:].unbind(1))[:, None] for box in (before, after))
        return (after[:, :2] - before[:, :2]) / side, (later_side / side).expand(-1, 2)
