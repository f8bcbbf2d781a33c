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


def laplace_motion(dice: Dice, size: Tensor) -> tuple[Tensor, Tensor]:
    """Equations 10 and 11 for boxes of `size`, in crop sides. Half of a box is in the crop while its centre is."""
    return dice.laplace(SHIFT_SCALE * size, 0.5, 2), 1 + dice.laplace(GROWTH_SCALE, MOST_GROWTH, 2)


@dataclass(frozen=True)
class PairSampler:
    canvases: Canvases
    augment: bool  # a fixed template meets changes that successive frames and shifted stills never show
    video_share: float = 0.4

    def __call__(self, count: int, held_out: bool) -> Pairs:
        canvases, dice = self.canvases, Dice(count, self.canvases.pixels.device)
        track = canvases.draw_tracks(count, held_out, self.video_share, 1.1 if self.augment else LARGEST_OBJECT)
        start, length = canvases.starts[track], canvases.lengths[track]
        first = start + dice.below(length - 1)
        second = start + dice.below(length) if self.augment else first + (length > 1)
        if self.augment:  # nearer frames are the likelier
            second = torch.lerp(first.float(), second.float(), dice.uniform()).round().long()

        zoom, second_zoom = (1 / crop_side(*canvases.sizes[index].unbind(1))[:, None] for index in (first, second))
        shift, growth = laplace_motion(dice, canvases.sizes[first] * zoom)
        if self.augment:
            shift = shift * (0.2 + 0.8 * dice.uniform(1))  # one frame's motion, rather than five frames'
            return self._filmed(dice, (first, second), (zoom, second_zoom * growth), shift, length == 1)
        moved, grown = self._real_motion(first, second)
        shift = torch.where(length[:, None] > 1, (moved * zoom).clamp(-0.5, 0.5), shift)
        growth = torch.where(length[:, None] > 1, grown, growth)
        views = (
            view(canvases, index, Pose.upright(offset, stretch), CROP_SIZE)
            for index, offset, stretch in ((first, 0 * shift, zoom.expand(-1, 2)), (second, shift, zoom * growth))
        )
        targets, searched = (torch.where(each.in_picture, each.image * 255, OUTSIDE) for each in views)
        return Pairs(targets, searched, shift)

    def _real_motion(self, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
        """In sides of the first canvas, where the second lies and how large it is. Both show one frame's corners."""
        before, after = self.canvases.pictures[first], self.canvases.pictures[second]
        growth = (before[:, 2:] - before[:, :2]) / (after[:, 2:] - after[:, :2])
        return before[:, :2] - after[:, :2] * growth, growth

    def _filmed(
        self, dice: Dice, indices: tuple[Tensor, Tensor], zooms: tuple[Tensor, Tensor], shift: Tensor, is_still: Tensor
    ) -> Pairs:
        """The target bends and turns, and the light changes.

        Three quarters of a template is background, so most stills are cut out and moved across a scene that stays put:
        the network has to prefer the target's weak peak to the scene's strong one.
        """
        canvases, camera, mirror = self.canvases, Camera.random(dice), dice.normal(1).sign()
        deformation = torch.where(is_still, dice.uniform(), 0.1)
        cut_out, is_poor = per_image(is_still & dice.chance(0.85)), dice.chance(0.5, 1, 1, 1)
        scene, scene_zoom = canvases.scenes[dice.below(len(canvases.scenes))], 1.2 + dice.uniform(1).expand(-1, 2)
        travel = dice.normal(0.35 * dice.uniform(1), 2)
        images = []
        for index, zoom, offset, pan in zip(indices, zooms, (0 * shift, shift), (travel, shift), strict=True):
            stretch = zoom * (dice.normal(0.04, 1) + dice.normal(0.04 * deformation[:, None], 2)).exp()
            stretch[:, 0] *= mirror
            pose = Pose(0.5 + offset, stretch, dice.normal(0.1 * deformation), 0.008 * deformation)
            target = view(canvases, index, pose, CROP_SIZE)
            behind = torch.where(cut_out, scenery(canvases, scene, pan, scene_zoom, CROP_SIZE), OUTSIDE / 255)
            image = torch.lerp(behind, target.image, torch.where(cut_out, target.mask, target.in_picture))
            images.append(torch.where(is_poor, camera.film(image), image * dice.normal(0.1, 1, 1, 1).exp()) * 255)
            scene = torch.where(dice.chance(0.75), scene, canvases.scenes[dice.below(len(canvases.scenes))])
        return Pairs(images[0].clamp(max=255), images[1].clamp(max=255), shift)
