"""What FFTNet learns: the paper's loss and optimiser, and its export as the graphs `template` and `respond`."""

import tempfile
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any, ClassVar

import torch
from torch import Tensor

from followspot.datasets import Sequence
from followspot.networks.fftnet import MAP_SIZE, FFTNet, Template
from followspot.networks.losses import logistic_loss
from followspot.networks.mobilenet import PIXEL_CENTRE, PIXEL_SCALE, normalised
from followspot.networks.pretrained import fastest_float
from followspot.networks.weights import load_weights, save_weights
from followspot.trackers import create
from followspot.trackers.fftnet import fading, fading_window
from followspot.training.augment import Dice
from followspot.training.bank import Bank
from followspot.training.export import as_convolution, save_graph, take_bytes, to_int8, to_onnx
from followspot.training.pairs import PairSampler
from followspot.training.step import Measures, Task
from followspot.training.validation import tracking_auc

DENSE_RATE_SHARE = 0.01  # at the full rate, a unit's 6,250 weights drown its starting value in a few steps
WIDENING = 10.0  # cells of radius for each unit of misfit, so that PSR learns to favour the right scale
WINDOW_SHARE = 0.7
VALIDATION_FRAMES = 6000


@dataclass(frozen=True)
class FFTNetRecipe:
    leaves_out_otb: ClassVar[bool] = True
    rate: float = 1e-3  # the paper's, as is the next
    weight_decay: float = 5e-5
    radius: float = 3.0  # R, in cells of the map
    augment: bool = False
    video_share: float = 0.65

    def task(self, bank: Bank, held_out: list[Sequence], start: Path | None) -> "FFTNetTask":
        return FFTNetTask(self, bank, held_out, start)


def labels(shifts: Tensor, radii: Tensor) -> Tensor:
    """1 within each pair's radius, in cells, of the displaced target's centre, and -1 elsewhere."""
    cells = torch.arange(MAP_SIZE, device=shifts.device) - MAP_SIZE // 2
    across, down = (cells - shifts[..., None] * MAP_SIZE).square().unbind(1)
    return torch.where(across[:, None] + down[..., None] <= radii[:, None, None] ** 2, 1.0, -1.0)


def _windows(sizes: Tensor) -> Tensor:
    """The tracker's window for most pairs, and none for the others, so that the published form works too."""
    across, down = fading((torch.arange(51, device=sizes.device) - 25) / 51, sizes[..., None]).unbind(1)
    has_window = Dice(len(sizes), sizes.device).chance(WINDOW_SHARE, 1, 1)
    return (down[..., None] * across[:, None]).where(has_window, 1)


class FFTNetTask(Task):
    can_be_captured = True
    network: FFTNet

    def __init__(self, recipe: FFTNetRecipe, bank: Bank, held_out: list[Sequence], start: Path | None) -> None:
        super().__init__()
        self.recipe, self.held_out = recipe, held_out
        self.sample = PairSampler(bank, recipe.augment, recipe.video_share)
        self.network = FFTNet()
        if start:
            load_weights(start, self.network)
        self.network.to(bank.pixels.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def optimiser(self) -> torch.optim.Optimizer:
        weights = list(self.network.parameters())
        groups: list[dict[str, Any]] = [
            {"params": [each for each in weights if each.ndim != 2]},
            {"params": [each for each in weights if each.ndim == 2], "lr": self.recipe.rate * DENSE_RATE_SHARE},
        ]
        # The decay is decoupled: added to the tiny gradients of a mean over 6,561 cells, it would swamp them.
        return torch.optim.AdamW(groups, self.recipe.rate, weight_decay=self.recipe.weight_decay, fused=True)

    def forward(self, batch_size: int, held_out: bool) -> Measures:
        pairs = self.sample(batch_size, held_out)
        crops = [normalised(each).contiguous(memory_format=torch.channels_last) for each in pairs[:2]]
        device = crops[0].device
        with torch.autocast(device.type, torch.bfloat16, fastest_float(device) == torch.bfloat16, cache_enabled=False):
            logits = self.network(*crops, _windows(pairs.sizes) if self.recipe.augment else None).float()
        wanted = labels(pairs.shifts, self.recipe.radius + self.recipe.augment * WIDENING * pairs.misfits)
        hits = wanted.flatten(1).gather(1, logits.flatten(1).argmax(1, keepdim=True)) > 0
        return {"loss": logistic_loss(logits, wanted), "hits": hits.float().mean()}

    def validate(self) -> dict[str, float]:
        if not self.held_out:
            return {}
        with tempfile.TemporaryDirectory() as folder:
            self._export_graphs(Path(folder))
            return {"auc": tracking_auc(create("fftnet", weights=folder), self.held_out, VALIDATION_FRAMES)}

    def export(self, folder: Path) -> None:
        save_weights(folder / "weights.safetensors", self.network)
        self._export_graphs(folder)

    def _export_graphs(self, folder: Path) -> None:
        torch.manual_seed(0)
        targets, searched, *_ = self.sample(64, held_out=False)
        _export(deepcopy(self.network).cpu().eval(), normalised(targets.cpu()), normalised(searched.cpu()), folder)


@torch.no_grad()
def _export(network: FFTNet, targets: Tensor, searched: Tensor, folder: Path) -> None:
    """Typical pairs set the ranges of the int8 layers. The Fourier products stay in float."""

    def template(image: Tensor, window: Tensor) -> Template:
        return network.template(network.shared(image), window)

    def respond(image: Tensor, spectrum: Tensor, auto: Tensor) -> Tensor:
        return network.match(network.correlations(Template(spectrum, auto), network.shared(image))).sigmoid()

    for block in (*network.shared.children(), *network.matching.children()):
        name, norm = list(block.named_children())[-1]
        block.set_submodule(name, as_convolution(norm))
    windows = cycle([torch.ones(1, 51, 51), torch.from_numpy(fading_window(1, 1, 51))])
    firsts = [{"image": image[None], "window": window} for image, window in zip(targets, windows, strict=False)]
    seconds = [{"image": b[None]} | template(**a)._asdict() for a, b in zip(firsts, searched, strict=True)]
    graphs: list[tuple[Callable[..., Any], list[dict[str, Tensor]], tuple[str, ...]]]
    graphs = [(template, firsts, Template._fields), (respond, seconds, ("response",))]
    for function, feeds, outputs in graphs:
        graph = to_int8(to_onnx(network, function, feeds[0], outputs), feeds, ["Conv", "MaxPool", "LeakyRelu", "Gemm"])
        save_graph(take_bytes(graph, "image", PIXEL_CENTRE, PIXEL_SCALE), folder / f"{function.__name__}.onnx")
