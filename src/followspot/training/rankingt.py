"""RankingT's multi-domain pretraining: the layers are shared, and each video has a branch of its own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from followspot.boxes import Box
from followspot.crops import OUTSIDE, Pixels
from followspot.datasets import Sequence
from followspot.networks import resnet
from followspot.networks.losses import GAMMA, WEIGHT_DECAY, rankingt_loss
from followspot.networks.mobilenet import normalised
from followspot.networks.pretrained import pretrained_weights
from followspot.networks.rankingt import CropLayers, MapLayers, RankingNet
from followspot.networks.weights import load_weights, save_weights
from followspot.trackers.rankingt.features import describer
from followspot.trackers.rankingt.samples import Counts, draw_lesson, region_of_interest
from followspot.trackers.rankingt.settings import NO_RANKING_HEAD, Settings
from followspot.training.augment import Camera, Dice
from followspot.training.bank import Bank, draw
from followspot.training.distilling import distil, keep_main_components
from followspot.training.material import Kind
from followspot.training.step import Measures, Task
from followspot.training.views import Pose, cut

SIDE, SPAN = 224, 5.0  # of a frame's crop: in pixels, and in mean sides of the target


@dataclass(frozen=True)
class RankingRecipe:
    leaves_out_otb: ClassVar[bool] = True
    shared_map: bool = False
    ranking_weight: float = GAMMA
    rate: float = 5e-4
    convolution_rate_share: float = 0.1  # MDNet's

    def task(self, bank: Bank, held_out: list[Sequence], start: Path | None) -> "RankingTask":
        return RankingTask(self, bank, start)


class RankingTask(Task):
    """A sample is one frame, with its positives, negatives and pairs."""

    def __init__(self, recipe: RankingRecipe, bank: Bank, start: Path | None) -> None:
        super().__init__()
        self.recipe, self.bank = recipe, bank
        self._odds = {held_out: bank.odds({Kind.VIDEO: 1}, held_out) for held_out in (False, True)}
        counts = Counts(16, 48, 16) if recipe.shared_map else Counts(2, 6, 2)
        self.counts = counts if recipe.ranking_weight else counts._replace(pairs=0)
        self.shared = RankingNet(MapLayers() if recipe.shared_map else CropLayers())
        # A branch is the common one plus its video's own part. Stills and held-out videos have only the common one.
        has_branch = (bank.kinds == Kind.VIDEO) & ~bank.held_out
        self.branch_of = has_branch.cumsum(0) * has_branch
        own = 0.1 * torch.randn(int(has_branch.sum()) + 1, self.shared.layers.dense_width)
        own[0] = 0
        self.branches = nn.Embedding.from_pretrained(own, freeze=False, padding_idx=0)
        self.network = nn.ModuleList([self.shared, self.branches])
        self.network.to(bank.pixels.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        if start:
            load_weights(start, self.shared)
        else:
            self._load_convolutions()
        self.shared.layers.requires_grad_(not recipe.shared_map)

    def optimiser(self) -> torch.optim.Optimizer:
        rate, shared = self.recipe.rate, self.shared
        groups: list[dict[str, Any]] = [
            {"params": shared.layers.parameters(), "lr": rate * self.recipe.convolution_rate_share},
            {"params": [*shared.dense.parameters(), *shared.branch.parameters(), *self.branches.parameters()]},
        ]
        return torch.optim.Adam(groups, rate, weight_decay=WEIGHT_DECAY, fused=True)

    def forward(self, batch_size: int, held_out: bool) -> Measures:
        tracks, images, targets = self._frames(batch_size, held_out)
        random = np.random.default_rng(int(torch.randint(2**62, ())))
        features, gaps = [], []
        for image, target in zip(images, targets, strict=True):
            region = region_of_interest(target, Settings.region_area)
            lesson = draw_lesson(target, region, self.counts, random)
            features.append(describer(self.shared.layers, image, region, target)(lesson.boxes))
            gaps.append(torch.from_numpy(lesson.gaps))
        hidden = self.shared.dense(torch.stack(features))
        scores = (self.shared.branch(hidden) + hidden @ self.branches(self.branch_of[tracks])[..., None])[..., 0]
        positives, negatives, *_ = parts = scores.split(self.counts.parts, 1)
        return {
            "loss": rankingt_loss(parts, torch.cat(gaps).to(scores), self.recipe.ranking_weight) / batch_size,
            "wins": (positives.amax(1) > negatives.amax(1)).float().mean(),
        }

    def export(self, folder: Path) -> None:
        """Without the videos' branches."""
        save_weights(folder / "weights.safetensors", self.shared)
        if not self.recipe.ranking_weight:
            save_weights(folder / NO_RANKING_HEAD, self.shared.head())

    def _frames(self, count: int, held_out: bool) -> tuple[Tensor, Pixels, list[Box]]:
        bank, dice, tracks = self.bank, Dice(count, self.bank.pixels.device), draw(self._odds[held_out], count)
        items = bank.starts[tracks] + dice.below(bank.lengths[tracks])
        sizes = bank.boxes[items, 2:]
        zoom, mirror = (
            sizes.prod(1, True).rsqrt() / SPAN,
            torch.cat([dice.normal(1, 1).sign(), dice.uniform(1) ** 0], 1),
        )
        shown = cut(bank, items, pose := Pose.upright(dice.normal(0.01, 2), zoom * mirror), SIDE)
        images = torch.where(dice.chance(0.4, 1, 1, 1), Camera.random(dice).film(shown.image), shown.image)
        pixels = torch.where(shown.in_picture > 0, images * 255, OUTSIDE).byte().permute(0, 2, 3, 1).contiguous()
        boxes = torch.cat([pose.centre, sizes * zoom], 1) * SIDE
        return tracks, pixels.cpu().numpy(), [Box.around(*box) for box in boxes.tolist()]

    def _load_convolutions(self) -> None:
        layers, device = self.shared.layers, self.bank.pixels.device
        pixels = np.concatenate([self._frames(32, False)[1] for _ in range(4 if self.recipe.shared_map else 20)])
        images = normalised(torch.from_numpy(pixels[:, 32:-32, 32:-32]).to(device).permute(0, 3, 1, 2))
        teacher = layers.backbone if isinstance(layers, MapLayers) else resnet.ResNet18().to(images.device)
        teacher.load_timm(pretrained_weights(resnet.PRETRAINED))
        if isinstance(layers, MapLayers):
            keep_main_components(layers, images)
        else:
            distil(teacher, layers, images)
