"""Training `spot` and `spot-large`: their starting weights, optimiser and validation."""

import tempfile
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import torch

from followspot.datasets import Sequence
from followspot.networks import dinov2, mobilenet
from followspot.networks.pretrained import fastest_float, pretrained_weights
from followspot.networks.spot import SpotNet, TrackingNet
from followspot.networks.spot_large import FULL_RANK, LargeNet, Shape
from followspot.networks.weights import load_weights, read_tensors, save_weights
from followspot.trackers import create
from followspot.trackers.spot.tracker import Spot
from followspot.training.bank import Bank
from followspot.training.calibrating import fit_confidence
from followspot.training.episodes import Episodes, EpisodeSampler
from followspot.training.muon import Muon
from followspot.training.spot_export import export_spot
from followspot.training.spot_loss import losses, search
from followspot.training.step import Measures, Task
from followspot.training.validation import tracking_auc

_RATE_POWERS = {"backbone": 1, "layers": 1, "encoder": 2}  # of `pretrained_rate_share`, for these parts


@dataclass(frozen=True)
class SpotRecipe:
    leaves_out_otb: ClassVar[bool] = False
    tracker: str = "spot"
    crop_size: int = 128
    context: float = 2.7
    rate: float = 1e-3
    pretrained_rate_share: float = 0.3  # for layers that came from ImageNet or DINOv2
    weight_decay: float = 0.02
    ranking_weight: float = 4.0
    fine_tune: bool = False  # keeps more early layers and all batch statistics, so that little data does no harm
    validation_frames: int = 9000
    calibration_frames: int = 40_000

    def task(self, bank: Bank, held_out: list[Sequence], start: Path | None) -> "SpotTask":
        return SpotTask(self, bank, held_out, start)


LARGE = SpotRecipe(
    "spot-large",
    crop_size=160,
    context=3.2,
    rate=1.5e-3,
    validation_frames=2400,
    calibration_frames=12_000,
)


def starting_network(recipe: SpotRecipe, start: Path | None) -> TrackingNet:
    """The weights to start from say which network it is: the shipped `spot-large` has `spot`'s."""
    names = read_tensors(start)[0] if start else {}
    if recipe.tracker == "spot" or "from8.0.weight" in names:
        small = SpotNet(recipe.crop_size)
        if start:
            load_weights(start, small)
            small.backbone.to8[:3].requires_grad_(False)  # a third of a step's time, for little change
        else:
            small.backbone.load_timm(pretrained_weights(mobilenet.PRETRAINED))
        if recipe.fine_tune:
            small.backbone.to8.requires_grad_(False)
            small.backbone.to16.requires_grad_(False)
        return small
    large = LargeNet(recipe.crop_size, FULL_RANK if "layers.0.query.weight" in names else Shape())
    large.load_dinov2(pretrained_weights(dinov2.PRETRAINED))
    if start:
        load_weights(start, large)
    if recipe.fine_tune:
        large.encoder.requires_grad_(False)
    return large


class SpotTask(Task):
    can_be_captured = True
    network: TrackingNet

    def __init__(self, recipe: SpotRecipe, bank: Bank, held_out: list[Sequence], start: Path | None) -> None:
        super().__init__()
        self.recipe, self.held_out, self.device = recipe, held_out, bank.pixels.device
        self.sample = EpisodeSampler(bank, recipe.crop_size, recipe.context)
        self.network = starting_network(recipe, start)
        self.network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        # On a CPU, the gradients of small convolutions are slower in bfloat16, and quicker left to oneDNN.
        self._suits_bfloat16 = self.device.type == "cuda" or isinstance(self.network, LargeNet)
        self._measure: Callable[[Episodes], Measures] = self._losses

    def compile_parts(self) -> None:
        self.sample.paint = torch.compile(self.sample.paint, dynamic=False)
        if self._suits_bfloat16:
            self._measure = torch.compile(self._losses, dynamic=False)

    def optimiser(self) -> torch.optim.Optimizer:
        groups: dict[tuple[float, bool], list[torch.Tensor]] = {}
        for name, weight in self.network.named_parameters():
            share = self.recipe.pretrained_rate_share ** _RATE_POWERS.get(name.partition(".")[0], 0)
            if weight.requires_grad:
                groups.setdefault((share, weight.ndim > 1), []).append(weight)
        settings = [
            {"params": weights, "lr": self.recipe.rate * share, "weight_decay": self.recipe.weight_decay * decays}
            for (share, decays), weights in groups.items()
        ]
        return Muon(settings, betas=(0.9, 0.99), fused=True)

    def forward(self, batch_size: int, held_out: bool) -> Measures:
        if self.recipe.fine_tune:
            self.network.eval()
        return (self._losses if held_out else self._measure)(self.sample(batch_size, held_out))

    def _losses(self, episodes: Episodes) -> Measures:
        is_fast = self._suits_bfloat16 and fastest_float(self.device) == torch.bfloat16
        with torch.autocast(self.device.type, torch.bfloat16, enabled=is_fast, cache_enabled=False):
            raw, response = search(self.network, episodes)
        return losses(self.network, episodes, raw, response, self.recipe.ranking_weight)

    def validate(self) -> dict[str, float]:
        if not self.held_out:
            return {}
        with tempfile.TemporaryDirectory() as folder:
            self._export_graphs(Path(folder))
            tracker = create(self.recipe.tracker, weights=folder)
            return {"auc": tracking_auc(tracker, self.held_out, self.recipe.validation_frames)}

    def export(self, folder: Path) -> None:
        save_weights(folder / "weights.safetensors", self.network)
        self._export_graphs(folder)

    def calibrate(self, sequences: list[Sequence], folder: Path) -> None:
        tracker = create(self.recipe.tracker, weights=folder)
        assert isinstance(tracker, Spot)
        fit_confidence(tracker, sequences, self.recipe.calibration_frames, folder)

    def _export_graphs(self, folder: Path) -> None:
        torch.manual_seed(0)
        export_spot(deepcopy(self.network).cpu(), self.sample(24, held_out=False).images.cpu(), folder)
