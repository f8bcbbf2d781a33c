"""RankingT's multi-domain pretraining: the layers are shared, and each video has a branch of its own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from followspot.boxes import Box
from followspot.crops import OUTSIDE, Pixels
from followspot.networks import resnet
from followspot.networks.losses import GAMMA, WEIGHT_DECAY, rankingt_loss
from followspot.networks.mobilenet import normalised
from followspot.networks.rankingt import CropLayers, MapLayers, RankingNet
from followspot.networks.weights import load_weights, save_weights
from followspot.trackers.rankingt.features import describer
from followspot.trackers.rankingt.samples import Counts, draw_lesson, region_of_interest
from followspot.trackers.rankingt.settings import NO_RANKING_HEAD, Settings
from followspot.training.augment import Camera, Dice, Pose, view
from followspot.training.canvases import SIZE, Canvases
from followspot.training.distilling import distil, keep_main_components
from followspot.training.loop import Measures
from followspot.training.pretrained import download

VIDEO_SHARE = 0.9999  # stills serve only where there are no videos


@dataclass(frozen=True)
class RankingRecipe:
    leaves_out_otb: ClassVar[bool] = True
    shared_map: bool = False
    ranking_weight: float = GAMMA
    rate: float = 5e-4
    convolution_rate_share: float = 0.1  # MDNet's

    def task(self, canvases: Canvases, start: Path | None) -> "RankingTask":
        return RankingTask(self, canvases, start)


class RankingTask:
    """A sample is one frame, with its positives, negatives and pairs."""

    def __init__(self, recipe: RankingRecipe, canvases: Canvases, start: Path | None) -> None:
        self.recipe, self.canvases = recipe, canvases
        counts = Counts(16, 48, 16) if recipe.shared_map else Counts(2, 6, 2)
        self.counts = counts if recipe.ranking_weight else counts._replace(pairs=0)
        self.shared = RankingNet(MapLayers() if recipe.shared_map else CropLayers())
        # A branch is the common one plus its video's own part. Stills and held-out videos have only the common one.
        has_branch = (canvases.lengths > 1) & ~canvases.held_out
        self.branch_of = has_branch.cumsum(0) * has_branch
        own = 0.1 * torch.randn(int(has_branch.sum()) + 1, self.shared.layers.dense_width)
        own[0] = 0
        self.branches = nn.Embedding.from_pretrained(own, freeze=False, padding_idx=0)
        self.network = nn.ModuleList([self.shared, self.branches])
        self.network.to(canvases.pixels.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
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

    def measure(self, batch_size: int, held_out: bool) -> Measures:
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
        canvases, dice = self.canvases, Dice(count, self.canvases.pixels.device)
        tracks = canvases.draw_tracks(count, held_out, VIDEO_SHARE)
        mirror = torch.stack([dice.normal(1).sign(), torch.ones(count, device=dice.device)], 1)
        pose = Pose.upright(dice.normal(0.01, 2), mirror)
        shown = view(canvases, canvases.starts[tracks] + dice.below(canvases.lengths[tracks]), pose, SIZE)
        images = torch.where(dice.chance(0.4, 1, 1, 1), Camera.random(dice).film(shown.image), shown.image)
        pixels = torch.where(shown.in_picture, images * 255, OUTSIDE).byte().permute(0, 2, 3, 1).contiguous()
        return tracks, pixels.cpu().numpy(), [Box.around(*box) for box in (shown.box * SIZE).tolist()]

    def _load_convolutions(self) -> None:
        layers, canvases = self.shared.layers, self.canvases
        chosen = canvases.starts[canvases.draw_tracks(128 if self.recipe.shared_map else 640, False, 0.3)]
        images = normalised(canvases.pixels[chosen, 32:-32, 32:-32, :3].permute(0, 3, 1, 2))
        teacher = layers.backbone if isinstance(layers, MapLayers) else resnet.ResNet18().to(images.device)
        teacher.load_timm(download(resnet.PRETRAINED))
        if isinstance(layers, MapLayers):
            keep_main_components(layers, images)
        else:
            distil(teacher, layers, images)
