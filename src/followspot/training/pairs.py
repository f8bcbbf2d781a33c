"""Samples for FFTNet: a crop centred on a target, and a crop of the same size in which the target has moved."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from followspot.crops import OUTSIDE
from followspot.networks.fftnet import CROP_SIZE
from followspot.trackers.fftnet import crop_side
from followspot.training.augment import Camera, Dice, Pose, per_image, scenery, view
from followspot.training.canvases import Canvases

# The paper's motion model.
SHIFT_SCALE, GROWTH_SCALE, MOST_GROWTH = 1 / 5, 1 / 15, 0.3
LARGEST_OBJECT = 0.66  # of its photo's width or height, as in GOTURN, which the paper follows


class Pairs(NamedTuple):
    targets: Tensor  # [batch, RGB, side, side] in 0..255
    searched: Tensor
    shifts: Tensor  # [batch, 2]: of the target from the searched crop's centre, in crop sides
    growths: Tensor  # [batch, 2]: the target's width and height there, over the template's

    @property
    def misfits(self) -> Tensor:
        """How far each target's size is from the template's, as an absolute logarithm."""
        return self.growths.log().mean(1).abs()


def laplace_motion(dice: Dice, size: Tensor) -> tuple[Tensor, Tensor]:
    """Equations 10 and 11 for boxes of `size`, in crop sides. Half of a box is in the crop while its centre is."""
    return dice.laplace(SHIFT_SCALE * size, 0.5, 2), 1 + dice.laplace(GROWTH_SCALE, MOST_GROWTH, 2)


@dataclass(frozen=True)
class PairSampler:
    canvases: Canvases
    augment: bool  # a fixed template meets changes that successive frames and shifted stills never show
    video_share: float = 0.4

    def __call__(self, count: int, held_out: bool) -> Pairs:
        dice = Dice(count, self.canvases.pixels.device)
        track = self.canvases.draw_tracks(count, held_out, self.video_share, 1.1 if self.augment else LARGEST_OBJECT)
        start, length = self.canvases.starts[track], self.canvases.lengths[track]
        return (self._hard if self.augment else self._published)(dice, start, length)

    def _published(self, dice: Dice, start: Tensor, length: Tensor) -> Pairs:
        first = start + dice.below(length - 1)
        second, zoom = first + (length > 1), self._zoom(first)
        shift, growth = laplace_motion(dice, self.canvases.sizes[first] * zoom)
        moved, grown = self._real_motion(first, second)
        shift = torch.where(length[:, None] > 1, (moved * zoom).clamp(-0.5, 0.5), shift)
        growth = torch.where(length[:, None] > 1, grown, growth)
        views = (
            view(self.canvases, index, Pose.upright(offset, stretch), CROP_SIZE)
            for index, offset, stretch in ((first, 0 * shift, zoom.expand(-1, 2)), (second, shift, zoom * growth))
        )
        targets, searched = (torch.where(each.in_picture, each.image * 255, OUTSIDE) for each in views)
        return Pairs(targets, searched, shift, growth)

    def _hard(self, dice: Dice, start: Tensor, length: Tensor) -> Pairs:
        """The target bends and turns, and the light changes.

        Three quarters of a template is background, so a box readily stays behind with the scene. Most stills are
        therefore cut out and moved across one. In half of those the crop has stayed behind already, so that
        the network cannot tell the target's peak from the scene's by its place.
        """
        canvases, is_still = self.canvases, length == 1
        first = start + dice.below(length - 1)
        second = torch.lerp(first.float(), (start + dice.below(length)).float(), dice.uniform() ** 2).round().long()
        zoom = self._zoom(first)
        shift, growth = laplace_motion(dice, canvases.sizes[first] * zoom)
        shift = shift * (0.3 + 0.7 * dice.uniform(1))  # one frame's motion, rather than five frames'
        growth = growth * dice.laplace(0.1, 0.4, 1).exp()
        cut_out = is_still & dice.chance(0.9)
        departure = torch.where(is_still[:, None], dice.normal(0.14, 2), self._real_motion(first, second)[0] * zoom)
        stayed = ((dice.chance(0.5) & cut_out | ~is_still) & (departure.abs().amax(1) < 0.35))[:, None]
        shift = torch.where(stayed, departure, shift)
        pans = (0 * shift, torch.where(stayed, dice.normal(0.015, 2), shift + dice.normal(0.35 * dice.uniform(1), 2)))

        camera, is_poor, mirror = Camera.random(dice), dice.chance(0.35, 1, 1, 1), dice.normal(1).sign()
        deformation = torch.where(is_still, 0.3 + 1.2 * dice.uniform(), 0.1)
        scene, scene_zoom = canvases.scenes[dice.below(len(canvases.scenes))], 1.2 + dice.uniform(1).expand(-1, 2)
        place, flip = dice.normal(0.2, 2), torch.stack([mirror, torch.ones_like(mirror)], 1)
        shift = shift * flip
        images = []
        frames = ((first, zoom, 0 * shift), (second, self._zoom(second) * growth, shift))
        for (index, size, offset), pan in zip(frames, pans, strict=True):
            stretch = size * dice.normal(0.04 * deformation[:, None], 2).exp() * flip
            pose = Pose(0.5 + offset, stretch, dice.normal(0.1 * deformation), 0.008 * deformation)
            target = view(canvases, index, pose, CROP_SIZE)
            behind = scenery(canvases, scene, place + pan * flip, scene_zoom, CROP_SIZE)
            behind = torch.where(per_image(cut_out), behind, OUTSIDE / 255)
            image = torch.lerp(behind, target.image, torch.where(per_image(cut_out), target.mask, target.in_picture))
            images.append(torch.where(is_poor, camera.film(image), image * dice.normal(0.1, 1, 1, 1).exp()) * 255)
            is_kept = stayed[:, 0] | dice.chance(0.5)
            scene = torch.where(is_kept, scene, canvases.scenes[dice.below(len(canvases.scenes))])
        return Pairs(images[0].clamp(max=255), images[1].clamp(max=255), shift, growth)

    def _zoom(self, index: Tensor) -> Tensor:
        """A canvas's side, in sides of the crop around its target."""
        return 1 / crop_side(*self.canvases.sizes[index].unbind(1))[:, None]

    def _real_motion(self, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
        """In sides of the first canvas, where the second lies and how large it is. Both show one frame's corners."""
        before, after = self.canvases.pictures[first], self.canvases.pictures[second]
        growth = (before[:, 2:] - before[:, :2]) / (after[:, 2:] - after[:, :2])
        return before[:, :2] - after[:, :2] * growth, growth
