"""RankingT's multi-domain pretraining: the layers are shared, and each video has a branch of its own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import grid_sample

from followspot.boxes import Box
from followspot.crops import OUTSIDE
from followspot.datasets import Sequence
from followspot.networks import resnet
from followspot.networks.losses import GAMMA, WEIGHT_DECAY, rankingt_loss
from followspot.networks.mobilenet import normalised
from followspot.networks.pretrained import pretrained_weights
from followspot.networks.rankingt import CropLayers, RankingNet, padded
from followspot.networks.weights import load_weights, save_weights
from followspot.trackers.rankingt.samples import Counts, draw_lesson, region_of_interest
from followspot.trackers.rankingt.settings import NO_RANKING_HEAD, Settings
from followspot.training.augment import Camera, Dice
from followspot.training.bank import Bank, draw
from followspot.training.distilling import distil
from followspot.training.material import Kind
from followspot.training.step import Measures, Task
from followspot.training.views import Pose, cut

SIDE, SPAN = 224, 4.0  # of a frame's crop: in pixels, and in mean sides of the target
_UNIT = Box(-0.5, -0.5, 1, 1)


@dataclass(frozen=True)
class RankingRecipe:
    leaves_out_otb: ClassVar[bool] = True
    ranking_weight: float = GAMMA
    rate: float = 3e-4
    convolution_rate_share: float = 0.1  # MDNet's
    branch_rate_factor: float = 10.0  # a branch learns only when its video is drawn

    def task(self, bank: Bank, held_out: list[Sequence], start: Path | None) -> "RankingTask":
        return RankingTask(self, bank, start)


class RankingTask(Task):
    """A sample is one frame, with its positives, negatives and pairs."""

    def __init__(self, recipe: RankingRecipe, bank: Bank, start: Path | None) -> None:
        super().__init__()
        self.recipe, self.bank = recipe, bank
        self._odds = {held_out: bank.odds({Kind.VIDEO: 1}, held_out) for held_out in (False, True)}
        self.counts = Counts(2, 6, 2 if recipe.ranking_weight else 0)
        self.shared = RankingNet(layers := CropLayers())
        # A branch is the common one plus its video's own part. Stills and held-out videos have only the common one.
        has_branch = (bank.kinds == Kind.VIDEO) & ~bank.held_out
        self.branch_of = has_branch.cumsum(0) * has_branch
        own = torch.zeros(int(has_branch.sum()) + 1, layers.dense_width)
        self.branches = nn.Embedding.from_pretrained(own, freeze=False, padding_idx=0)
        self.network = nn.ModuleList([self.shared, self.branches])
        self.network.to(bank.pixels.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        if start:
            load_weights(start, self.shared)
        else:
            teacher = resnet.ResNet18().to(bank.pixels.device)
            teacher.load_timm(pretrained_weights(resnet.PRETRAINED))
            distil(teacher, layers, torch.cat([self._frames(32, False)[1][..., 32:-32, 32:-32] for _ in range(20)]))

    def optimiser(self) -> torch.optim.Optimizer:
        recipe, shared = self.recipe, self.shared
        groups: list[dict[str, Any]] = [
            {"params": shared.layers.parameters(), "lr": recipe.rate * recipe.convolution_rate_share},
            {"params": shared.head().parameters()},
            {"params": self.branches.parameters(), "lr": recipe.rate * recipe.branch_rate_factor},
        ]
        return torch.optim.AdamW(groups, recipe.rate, weight_decay=WEIGHT_DECAY, fused=True)

    def forward(self, batch_size: int, held_out: bool) -> Measures:
        tracks, images, targets = self._frames(batch_size, held_out)
        boxes, gaps = self._lessons(targets)
        features = self.shared.layers(crops_of(images, padded(boxes, CropLayers.PADDING), CropLayers.SIDE))
        hidden = self.shared.dense(features).unflatten(0, (batch_size, -1))
        scores = (self.shared.branch(hidden) + hidden @ self.branches(self.branch_of[tracks])[..., None])[..., 0]
        positives, negatives, *_ = parts = scores.split(self.counts.parts, 1)
        return {
            "loss": rankingt_loss(parts, gaps, self.recipe.ranking_weight) / batch_size,
            "wins": (positives.amax(1) > negatives.amax(1)).float().mean(),
        }

    def export(self, folder: Path) -> None:
        """Without the videos' branches."""
        export_rankingt(self.shared, folder, has_ranking=bool(self.recipe.ranking_weight))

    def _frames(self, count: int, held_out: bool) -> tuple[Tensor, Tensor, Tensor]:
        """Tracks, a `normalised` image of each, and cx, cy, w, h of the target there."""
        bank, dice, tracks = self.bank, Dice(count, self.bank.pixels.device), draw(self._odds[held_out], count)
        items = bank.starts[tracks] + dice.below(bank.lengths[tracks])
        sizes = bank.boxes[items, 2:]
        zoom, mirror = (
            sizes.prod(1, True).rsqrt() / SPAN,
            torch.cat([dice.normal(1, 1).sign(), dice.uniform(1) ** 0], 1),
        )
        shown = cut(bank, items, pose := Pose.upright(dice.normal(0.01, 2), zoom * mirror), SIDE)
        images = torch.where(dice.chance(0.4, 1, 1, 1), Camera.random(dice).film(shown.image), shown.image)
        images = normalised(torch.where(shown.in_picture > 0, images * 255, OUTSIDE))
        return tracks, images, torch.cat([pose.centre, sizes * zoom], 1) * SIDE

    def _lessons(self, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Stretching keeps every IoU, so one large lesson about a square is shared out among the frames."""
        count, random = len(targets), np.random.default_rng(int(torch.randint(2**62, ())))
        total = Counts(*(count * each for each in self.counts))
        lesson = draw_lesson(_UNIT, region_of_interest(_UNIT, Settings.region_area), total, random)
        parts = zip(torch.from_numpy(lesson.boxes).to(targets).split(total.parts), self.counts.parts, strict=True)
        boxes = torch.cat([part.reshape(count, each, 4) for part, each in parts], 1) * targets[:, None, 2:].tile(2)
        boxes[..., :2] += targets[:, None, :2]
        return boxes, torch.from_numpy(lesson.gaps).to(targets)


def crops_of(images: Tensor, boxes: Tensor, side: int) -> Tensor:
    """Square images' boxes [batch, count, 4], which are x, y, w, h, as [batch * count, channels, side, side]."""
    steps = (torch.arange(side, device=images.device) + 0.5) / side
    x, y = ((boxes[..., :2, None] + boxes[..., 2:, None] * steps) * (2 / images.shape[-1]) - 1).unbind(2)
    grid = torch.stack(torch.broadcast_tensors(x[:, :, None], y[..., None]), -1).flatten(1, 2)
    return grid_sample(images, grid, align_corners=False).unflatten(2, (-1, side)).transpose(1, 2).flatten(0, 1)


def export_rankingt(network: RankingNet, folder: Path, has_ranking: bool) -> None:
    save_weights(folder / "weights.safetensors", network)
    if not has_ranking:
        save_weights(folder / NO_RANKING_HEAD, network.head())
