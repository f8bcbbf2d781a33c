"""Samples for `spot`: a target's first frame, a recent frame, and a frame to search, which may lack it."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from followspot.crops import OUTSIDE
from followspot.training.augment import Camera, Dice, Pose, View, per_image, scenery, view
from followspot.training.canvases import SPAN, Canvases


class Triples(NamedTuple):
    """Each of the first two fields holds the first, the recent and the searched frames, in that order."""

    images: Tensor  # [3, batch, RGB, side, side] in 0..255
    boxes: Tensor  # [3, batch, 4]: cx, cy, w, h in pixels
    present: Tensor  # [batch]: whether the searched frame shows the target


class _Frame(NamedTuple):
    shift: float  # the most that the target lies off centre, in crop sides
    zoom: float  # deviation of its log size
    rival_odds: float
    removal_odds: float = 0.0  # the target is taken away, covered, or swapped for another thing


_FRAMES = (_Frame(0.02, 0.03, 0.15), _Frame(0.12, 0.18, 0.3), _Frame(0.34, 0.2, 0.5, 0.15))


@dataclass(frozen=True)
class TripleSampler:
    canvases: Canvases
    crop_size: int
    context: float  # the crop's side, in mean sides of the target
    video_share: float = 0.3

    def __call__(self, count: int, held_out: bool) -> Triples:
        canvases, dice = self.canvases, Dice(count, self.canvases.pixels.device)
        track = canvases.draw_tracks(count, held_out, self.video_share)
        start, length = canvases.starts[track], canvases.lengths[track]
        is_still = length == 1
        searched = dice.below(length)
        gap = ((1 + 25 * dice.uniform() ** 2) * dice.normal(1).sign()).long()
        moments = (dice.below(length), (searched + gap).abs().minimum(length - 1), searched)

        # Stills are sorted by class, so a neighbour is a look-alike.
        pool = (canvases.held_out == held_out).nonzero()[:, 0]
        neighbour = pool[(torch.searchsorted(pool, track) + 1 + dice.below(6)) % len(pool)]
        is_alike = is_still & dice.chance(0.7)
        rival_track = torch.where(is_alike, neighbour, canvases.draw_tracks(count, held_out, self.video_share))
        rival = canvases.starts[rival_track]
        is_twin = dice.chance(0.2) | (rival_track == track)

        deformation = torch.where(is_still, 1.0, 0.5)  # a video brings its own
        mirror = dice.normal(1).sign()
        cut_out = dice.chance(0.5) & canvases.masked[start]
        extend = dice.chance(0.85) & is_still  # a photo ends sooner than a video frame would
        camera = Camera.random(dice)
        scene_index = canvases.scenes[dice.below(len(canvases.scenes))]
        scene_zoom = 0.7 + dice.uniform(1)

        images, boxes = [], []
        for frame, moment in zip(_FRAMES, moments, strict=True):
            is_first = frame is _FRAMES[0]
            facing = mirror * torch.where(dice.chance(0.25 * is_first), -1, 1)
            removed = dice.chance(frame.removal_odds)
            swapped = removed & ~cut_out & ~is_twin & dice.chance(0.35)
            index = torch.where(swapped, rival, start + moment)
            pose = self._pose(dice, frame.shift, frame.zoom, deformation, facing)
            target = view(canvases, index, pose, self.crop_size)

            elsewhere = canvases.scenes[dice.below(len(canvases.scenes))]
            behind = torch.where(dice.chance(0.5 * is_first), elsewhere, scene_index)
            panned, zoomed = dice.normal(0.08, 2), scene_zoom * dice.normal(0.08, 2).exp()
            scene = scenery(canvases, behind, panned, zoomed, self.crop_size)
            shown = torch.where(per_image(cut_out), target.mask * per_image(~removed), target.in_picture)
            image = torch.lerp(torch.where(per_image(cut_out | extend), scene, OUTSIDE / 255), target.image, shown)
            if frame.removal_odds:
                image = _occlude(dice, image, scene, target.box, removed & ~cut_out & ~swapped)
                present = ~removed

            other_pose = self._pose(dice, 0.55, 0.15, deformation, facing)
            other = view(canvases, torch.where(is_twin, start + dice.below(length), rival), other_pose, self.crop_size)
            # A twin differs only in colour, which a grey camera cannot show.
            wanted = dice.chance(frame.rival_odds) & (~is_twin | camera.colourful.flatten())
            images.append(camera.film(_add_rival(dice, image, target, other, wanted, is_twin)) * 255)
            boxes.append(target.box)
        boxes[1] = _misjudge(dice, boxes[1])
        return Triples(torch.stack(images), torch.stack(boxes) * self.crop_size, present)

    def _pose(self, dice: Dice, shift: float, zoom: float, deformation: Tensor, facing: Tensor) -> Pose:
        centre = 0.5 + (2 * dice.uniform(2) - 1) * shift * dice.uniform(1).sqrt()
        stretch = (dice.normal(zoom, 1) + dice.normal(0.13 * deformation[:, None], 2)).exp() * SPAN / self.context
        stretch[:, 0] *= facing
        return Pose(centre, stretch, dice.normal(0.14 * deformation * (1 + 2 * dice.chance(0.1))), 0.008 * deformation)


def _occlude(dice: Dice, image: Tensor, scene: Tensor, box: Tensor, wanted: Tensor) -> Tensor:
    """Puts a slab over the whole target."""
    side = image.shape[-1]
    reach = box[:, 2:, None] * (0.6 + 0.5 * dice.uniform(2, 1) ** 2)
    axis = (torch.arange(side, device=dice.device) + 0.5) / side
    across, down = ((reach - (axis - box[:, :2, None]).abs()) * side / 3).clamp(0, 1).unbind(1)
    slab = (across[:, None] * down[..., None])[:, None] * per_image(wanted)
    # The target's own surroundings make the most lifelike occluder.
    return torch.lerp(image, torch.where(dice.chance(0.5, 1, 1, 1), image.roll((side // 2,) * 2, (2, 3)), scene), slab)


def _add_rival(dice: Dice, image: Tensor, target: View, rival: View, wanted: Tensor, is_twin: Tensor) -> Tensor:
    recoloured = torch.lerp(rival.image.roll(1, 1), dice.uniform(3, 1, 1), 0.4)
    apart = ((target.box[:, :2] - rival.box[:, :2]).abs() / rival.box[:, 2:]).amax(1)
    in_front = dice.chance(0.6) & (apart > 0.35)
    cover = rival.mask * (1 - target.mask * per_image(~in_front)) * per_image(wanted & (~is_twin | (apart > 0.5)))
    return torch.lerp(image, torch.where(per_image(is_twin), recoloured, rival.image), cover)


def _misjudge(dice: Dice, box: Tensor) -> Tensor:
    """The recent box is the tracker's own guess, so the network learns not to trust it fully."""
    error = dice.normal(dice.uniform(1), 4)
    size = box[:, 2:] * (0.25 * error[:, 2:] + dice.normal(0.12, 1)).exp()
    return torch.cat([box[:, :2] + 0.16 * error[:, :2] * box[:, 2:], size], 1)
