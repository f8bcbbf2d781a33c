"""Samples for `spot`. An episode is a target's first frame and three later ones, each of which is searched.

Each later frame is also the recent memory of the next, so the features of four crops serve three searches. Tensors
hold all first frames, then all second ones, and so on. No shape depends on chance, so that a step can be captured.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from followspot.crops import OUTSIDE
from followspot.training.augment import Camera, Dice, per_image, softened
from followspot.training.bank import ELLIPSE, Bank, draw
from followspot.training.material import Kind
from followspot.training.views import Pose, bounds, cut, rotation, scenery

SEARCHES = 3
FRAMES = 1 + SEARCHES
SHARES = {Kind.VIDEO: 0.58, Kind.MASKED: 0.15, Kind.BOXED: 0.19, Kind.DRAWN: 0.08}


class Episodes(NamedTuple):
    """Boxes are cx, cy, w, h in pixels."""

    images: Tensor  # [frames * batch, RGB, side, side] in 0..255
    boxes: Tensor  # [frames * batch, 4]
    present: Tensor  # [frames * batch]
    twins: Tensor  # [frames * batch, 4]: the box of an exact copy of the target
    has_twin: Tensor
    recent: Tensor  # [searches * batch]: which image each search remembers, beside the first
    recent_boxes: Tensor  # [searches * batch, 4]: the box there, as a tracker would have it


class _Layers(NamedTuple):
    """What each image is made of, from the back to the front."""

    scene: tuple[Tensor, Tensor, Tensor]  # item, shift and zoom
    floor: Tensor  # how far the scene fades to a plain floor
    shows_scene: Tensor  # beyond the target's picture, in place of grey
    target: tuple[Tensor, Pose]
    is_cut_out: Tensor
    is_erased: Tensor
    rival: tuple[Tensor, Pose]
    has_rival: Tensor
    rival_in_front: Tensor
    rival_is_recoloured: Tensor
    bar: Tensor  # [4]: a stripe's normal, its distance from the corner, and half its width
    camera: Camera


class EpisodeSampler:
    def __init__(self, bank: Bank, crop_size: int, context: float) -> None:
        self.bank, self.crop_size, self.context = bank, crop_size, context
        self.paint: Callable[[_Layers], Tensor] = self._paint
        self._ellipse = torch.from_numpy(ELLIPSE).to(bank.boxes.device)
        self._odds = {
            held_out: [
                bank.odds(shares, held_out)
                for shares in (SHARES, {Kind.MASKED: 1, Kind.DRAWN: 0.02}, {**SHARES, Kind.DRAWN: 0})
            ]
            for held_out in (False, True)
        }

    def __call__(self, count: int, held_out: bool) -> Episodes:
        bank, device = self.bank, self.bank.boxes.device
        once, each = Dice(count, device), Dice(FRAMES * count, device)
        later = torch.arange(FRAMES * count, device=device) >= count
        track = draw(self._odds[held_out][0], count)
        start, length, kind = bank.starts[track], bank.lengths[track], bank.kinds[track]
        items = self._moments(once, start, length)
        is_still, is_drawn = length == 1, kind == Kind.DRAWN
        turns = is_drawn | ((kind == Kind.MASKED) & once.chance(0.2))
        is_cut_out = _shared(turns | ((bank.places[start, 3] > 0) & once.chance(0.55)))
        strength = _shared(torch.where(is_still, 1.0, 0.45))  # a video brings its own changes

        shape = _shape(once, each, turns, turns & ~is_drawn, strength)
        outline = self._framing(once, items, is_still, turns) @ shape.mT
        # A tracker's error in size is in its recent box and in its later crops at once. Unless training shows that, the
        # network trusts them all, and a small bias feeds back until the box has swollen.
        drift = _shared((once.normal(0.25, 1) + once.normal(0.17, 2) + 0.03) * (0.3 + 0.9 * once.uniform(1)))
        is_far = later & each.chance(0.07)  # a wider or closer search, as after a dart or a cut
        error = (
            drift.mean(1) + each.normal(_shared(0.06 + 0.1 * once.uniform())) + is_far * (1.3 * each.uniform() - 0.6)
        )
        zoom = self._fit(outline) * torch.where(later, -error, each.normal(0.03)).exp()
        matrix, box = shape * zoom[:, None, None], bounds(outline) * zoom[:, None]
        centre = _placed(each, later, (matrix @ bank.rivals[items][..., None])[..., 0] * ~is_cut_out[:, None])
        pose, box = Pose(centre - box[:, :2], matrix, 0.02 * strength), torch.cat([centre, box[:, 2:]], 1)

        is_hidden = later & each.chance(0.06)
        is_swapped = is_hidden & ~is_cut_out & each.chance(0.5) & _shared(track != track.roll(1))
        present = ((centre - 0.5).abs().amax(1) < 0.5) & ~is_hidden
        shown = (items, *pose)
        shown_items, *shown_pose = (_where(is_swapped, part.roll(1, 0), part) for part in shown)

        is_twin = turns | (is_still & once.chance(0.15))
        rival, rival_pose, rival_box = self._rival(once, each, track, is_twin, turns, pose, held_out)
        apart = (rival_box[:, :2] - centre).abs()
        in_front = each.chance(0.65) & ((apart / rival_box[:, 2:]).amax(1) > 0.35)
        is_clear = (apart / box[:, 2:]).amax(1) > torch.where(bank.places[items, 3] > 0, 0.3, 0.8)
        odds = torch.where(later, 0.42, 0.12) * torch.where(_shared(is_still | turns), 1, 0.55)
        has_rival = each.chance(odds) & (in_front | is_clear)
        is_recoloured = _shared(is_twin & ~turns & once.chance(0.7))
        camera = Camera(*map(_shared, Camera.random(once)))
        has_twin = has_rival & _shared(is_twin) & ~(is_recoloured & camera.colourful.flatten())

        layers = _Layers(
            self._scene(once, each, held_out),
            _shared(turns * (0.3 + once.uniform()).clamp(max=0.97)),
            is_cut_out | _shared(once.chance(torch.where(is_still, 0.85, 0.25))),
            (shown_items, Pose(*shown_pose)),
            is_cut_out,
            is_hidden & is_cut_out,
            (rival, rival_pose),
            has_rival,
            in_front,
            is_recoloured,
            _bar(each, box, torch.where(later, 0.08, 0.01), is_hidden & ~is_cut_out & ~is_swapped),
            camera,
        )
        images = softened(self.paint(layers)) * 255
        can_recall = present & ~is_far & ((centre - 0.5).abs().amax(1) < 0.3)
        recent, recent_boxes = _recalled(each, box, drift, can_recall)
        side = self.crop_size
        return Episodes(images, box * side, present, rival_box * side, has_twin, recent, recent_boxes * side)

    def _moments(self, once: Dice, start: Tensor, length: Tensor) -> Tensor:
        """Any first frame, and later ones that lie close together."""
        middle = once.below(length)
        gaps = ((1 + once.uniform() ** 2 * (length / 4).clamp(max=15)).long() * sign for sign in (-1, 1))
        before, after = (length - 1 - (length - 1 - (middle + gap).abs()).abs() for gap in gaps)
        return _shared(start) + torch.cat([once.below(length), before, middle, after]).clamp(min=0)

    def _framing(self, once: Dice, items: Tensor, is_still: Tensor, turns: Tensor) -> Tensor:
        """The outline that the user meant, in pixels: people box a part of a thing too, and box loosely or tightly."""
        sizes = self.bank.boxes[items, 2:]
        whole = sizes[: once.count]
        is_part = is_still & ~turns & once.chance(0.25) & (whole.amin(1) > 45)
        share = whole.prod(1, True).sqrt() * (0.3 + 0.25 * once.uniform(1)) * once.normal(0.2, 2).exp() / whole
        share = share.clamp(max=1)
        place = (1 - share) * torch.stack([(once.uniform() - once.uniform()) / 2, 0.5 - once.uniform().sqrt()], 1)
        part = place[:, None] + share[:, None] * self._ellipse
        is_loose = once.chance(0.3, 1, 1)
        looseness = ((once.normal(0.08, 1, 2) + once.normal(0.08, 1, 1)) * is_loose).exp()
        loose = self.bank.outlines[items] * _shared(looseness) + _shared(once.normal(0.04, 1, 2) * is_loose)
        # A box without the limbs, or the legs, stays about right in a video too.
        kept = 1 - once.uniform(1, 2) ** 2 * 0.5
        trimmed = self._ellipse * kept - (1 - kept) * pad(once.uniform(1, 1).sqrt() / 2, (1, 0))
        framed = _where(_shared(once.chance(0.15) & (whole.amin(1) > 16) & ~turns), _shared(trimmed), loose)
        return _where(_shared(is_part), _shared(part), framed) * sizes[:, None]

    def _fit(self, outline: Tensor) -> Tensor:
        """The zoom at which a tracker would look at this outline."""
        size = bounds(outline)[:, 2:]
        return 1 / torch.maximum(self.context * size.prod(1).sqrt(), 1.2 * size.amax(1))

    def _rival(
        self, once: Dice, each: Dice, track: Tensor, is_twin: Tensor, turns: Tensor, beside: Pose, held_out: bool
    ) -> tuple[Tensor, Pose, Tensor]:
        """Something to paste near the target: its twin, a look-alike, or anything."""
        bank, (anything, masked, _) = self.bank, self._odds[held_out]
        # Photos are sorted by class, so the next few are look-alikes.
        near = (track + 1 + once.below(4)) % len(bank.starts)
        is_alike = (bank.kinds[track] == Kind.MASKED) & (bank.kinds[near] == Kind.MASKED) & once.chance(0.7)
        other = torch.where(once.chance(0.6), draw(masked, once.count), draw(anything, once.count))
        other = torch.where(is_twin, track, torch.where(is_alike & (bank.held_out[near] == held_out), near, other))
        items = _shared(bank.starts[other] + once.below(bank.lengths[other]))
        outline = bank.outlines[items] * bank.boxes[items, None, 2:]
        turned = rotation(each.normal(torch.where(_shared(turns), 3, 0.14)))
        own = turned * (self._fit(outline) * each.normal(0.2).exp())[:, None, None]
        matrix = _where(_shared(is_twin), turned @ beside.matrix, own)
        centre = 0.5 + (2 * each.uniform(2) - 1) * 0.6 * each.uniform(1).sqrt()
        return items, Pose(centre, matrix, beside.bend), bounds(outline @ matrix.mT + centre[:, None])

    def _scene(self, once: Dice, each: Dice, held_out: bool) -> tuple[Tensor, Tensor, Tensor]:
        """Later frames share a background, and half of the first frames have it too."""
        tracks = (draw(self._odds[held_out][2], once.count) for _ in range(2))
        usual, other = (self.bank.starts[some] + once.below(self.bank.lengths[some]) for some in tracks)
        items = torch.cat([torch.where(once.chance(0.5), usual, other), usual.repeat(SEARCHES)])
        shift = _shared(once.normal(0.2, 2)) + each.normal(0.12, 2)
        return items, shift, _shared(0.9 + 1.6 * once.uniform(1)) * each.normal(0.08, 1).exp()

    def _paint(self, layers: _Layers) -> Tensor:
        side = self.crop_size
        target, rival = cut(self.bank, *layers.target, side), cut(self.bank, *layers.rival, side)
        count = len(target.image) // FRAMES
        level = (target.image * target.mask)[:count].mean((1, 2, 3)) / (target.mask[:count].mean((1, 2, 3)) + 1e-6)
        floor = _shared(level + (0.45 - level).sign() * (0.2 + 0.5 * torch.rand_like(level))).clamp(0, 1)
        scene = scenery(self.bank, *layers.scene, side).lerp(per_image(floor), per_image(layers.floor))

        shows_scene, body = per_image(layers.shows_scene), target.mask * per_image(~layers.is_erased)
        image = scene.lerp(target.image, torch.where(per_image(layers.is_cut_out), body, target.in_picture))
        recoloured = 0.65 * rival.image.roll(1, 1) + 0.35 * torch.rand_like(rival.image[..., :1, :1])
        cover = rival.mask * (1 - body * per_image(~layers.rival_in_front)) * per_image(layers.has_rival)
        image = image.lerp(torch.where(per_image(layers.rival_is_recoloured), recoloured, rival.image), cover)
        axis = (torch.arange(side, device=image.device) + 0.5) / side
        across, down, distance, width = map(per_image, layers.bar.unbind(1))
        image = image.lerp(
            scene, ((width - (across * axis + down * axis[:, None] - distance).abs()) * side).clamp(0, 1)
        )
        return torch.where(shows_scene | (target.in_picture > 0), layers.camera.film(image), OUTSIDE / 255)


def _shared(values: Tensor) -> Tensor:
    """One value for each episode, repeated for its frames."""
    return torch.cat([values] * FRAMES)


def _where(condition: Tensor, these: Tensor, others: Tensor) -> Tensor:
    return torch.where(condition.view(-1, *[1] * (these.ndim - 1)), these, others)


def _shape(once: Dice, each: Dice, turns: Tensor, is_squeezed: Tensor, strength: Tensor) -> Tensor:
    """How each frame's picture is mirrored, stretched and turned. What `turns` may point any way in its first frame."""
    facing = once.sign()
    facing = torch.cat([facing * torch.where(once.chance(0.2), -1, 1), facing.repeat(SEARCHES)])
    thinness = _shared((-1.3 * once.uniform() * is_squeezed).exp())
    upright = torch.where(turns, 7 * once.uniform(), once.chance(0.06) * once.sign() * torch.pi / 2)
    since_first = once.normal(torch.where(turns, 3, 0.9 * once.chance(0.04)))
    heading = torch.cat([upright, (upright + since_first).repeat(SEARCHES)])
    angle = heading + each.normal(torch.where(_shared(turns), 0.25, 0.14 * strength))
    stretch = each.normal(0.12 * strength[:, None], 2).exp() * torch.stack([facing, thinness], 1)
    return rotation(angle) * stretch[:, None]


def _placed(each: Dice, later: Tensor, to_rival: Tensor) -> Tensor:
    """The target's centre. Some searches are aimed at a real rival, and a few at the picture's other parts."""
    reach = torch.where(later, torch.where(each.chance(0.5), 0.42, 0.2), 0.02)[:, None]
    shift = (2 * each.uniform(2) - 1) * reach * each.uniform(1).sqrt()
    is_aimed = later & each.chance(0.25) & (to_rival.abs().amax(1) > 0)
    shift = _where(is_aimed, shift / 3 - to_rival * (0.4 + 0.7 * each.uniform(1)), shift)
    away = normalize(each.normal(1, 2), p=torch.inf) * (0.8 + each.uniform(1) / 2)
    return 0.5 + shift + away * (later & each.chance(0.03))[:, None]


def _bar(each: Dice, box: Tensor, odds: Tensor, hides_all: Tensor) -> Tensor:
    """A stripe across the target: thin, like a post, or wide enough to hide it."""
    normal = normalize(each.normal(1, 2))
    extent = (normal * box[:, 2:]).norm(dim=1)
    distance = (normal * box[:, :2]).sum(1) + (each.uniform() - 0.5) * extent * ~hides_all
    width = torch.where(hides_all, 0.65 + 0.4 * each.uniform(), (0.05 + 0.22 * each.uniform()) * each.chance(odds))
    return torch.cat([normal, torch.stack([distance, width * extent], 1)], 1)


def _recalled(each: Dice, boxes: Tensor, drift: Tensor, can_recall: Tensor) -> tuple[Tensor, Tensor]:
    """For each search, another later frame of its episode if that shows the target well, and else the first frame."""
    count = each.count // FRAMES
    searches = torch.arange(SEARCHES * count, device=each.device)
    other = count + searches.roll(count)
    recent = torch.where((can_recall & each.chance(0.92))[other], other, searches % count)
    slip = each.normal(0.17, 2) * each.uniform(1) * boxes[:, 2:]
    guessed = torch.cat([boxes[:, :2] + slip, boxes[:, 2:] * (drift + each.normal(0.05, 2)).exp()], 1)
    return recent, _where(recent < count, boxes[recent], guessed[recent])
