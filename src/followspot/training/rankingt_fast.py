"""Pretraining `rankingt-fast`. A video's own branch is fitted to two of its frames, and judged on two others.

The fit is a ridge regression, through which gradients pass (Bertinetto et al., 2019). So the convolutions learn
features from which a few frames teach a target well, which is what tracking asks of them.
"""

from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import onnx
import torch
from torch import Tensor
from torch.nn.functional import relu

from followspot.datasets import Sequence
from followspot.networks.losses import GAMMA, KAPPA, overlaps, ranking_loss
from followspot.networks.mobilenet import PIXEL_CENTRE, PIXEL_SCALE, normalised
from followspot.networks.rankingt import MapLayers, MobileNetLayers, RankingNet, map_layers
from followspot.networks.weights import load_weights, read_tensors
from followspot.trackers.rankingt.samples import NEGATIVE_BELOW, POSITIVE_ABOVE
from followspot.trackers.rankingt.settings import GRAPH
from followspot.trackers.runtime import WEIGHTS
from followspot.training.augment import Dice
from followspot.training.bank import Bank
from followspot.training.distilling import keep_main_components
from followspot.training.episodes import FRAMES, Episodes, EpisodeSampler
from followspot.training.export import save_graph, take_bytes, take_fourth_channel, to_int8, to_onnx
from followspot.training.muon import Muon
from followspot.training.rankingt import export_rankingt
from followspot.training.step import Measures, Task

SIDE = 160  # of a crop, in pixels
NEAR, ANYWHERE, HARD = 64, 96, 12  # boxes in each frame; the hard ones are the negatives that score highest
RIDGE = 0.5  # in squared lengths of a box's features
BIAS_INPUT = 8.0  # large enough that the ridge hardly holds the bias back
SLOPE, LEAST_GAP = 7.5, 0.15  # of the fitted score against IoU; between the IoUs of a pair


@dataclass(frozen=True)
class FastRankingRecipe:
    leaves_out_otb: ClassVar[bool] = True
    ranking_weight: float = GAMMA
    rate: float = 1.2e-3
    backbone_rate_share: float = 0.2
    weight_decay: float = 0.02
    fine_tune: bool = False  # keeps the convolutions as they are

    def task(self, bank: Bank, held_out: list[Sequence], start: Path | None) -> "FastRankingTask":
        return FastRankingTask(self, bank, start)


class FastRankingTask(Task):
    """A sample is an episode of four frames."""

    network: RankingNet

    def __init__(self, recipe: FastRankingRecipe, bank: Bank, start: Path | None) -> None:
        super().__init__()
        self.recipe, self.sample = recipe, EpisodeSampler(bank, SIDE, SIDE / MapLayers.TARGET_SIDE)
        self.layers = map_layers(read_tensors(start)[0] if start else ())
        self.network = RankingNet(self.layers)
        self.network.to(bank.pixels.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.layers.requires_grad_(not recipe.fine_tune)
        if start:
            untrained = deepcopy(self.network.head().state_dict())
            load_weights(start, self.network)
            if recipe.fine_tune and not recipe.ranking_weight:
                self.network.head().load_state_dict(untrained)  # or they would keep what ranking taught them
        else:
            assert isinstance(self.layers, MobileNetLayers)
            own, spot = self.layers.state_dict(), read_tensors(WEIGHTS / "spot" / "weights.safetensors")[0]
            self.layers.load_state_dict(
                own | {name: spot[name] for name in own if name.startswith(("backbone", "from"))}
            )
            keep_main_components(self.layers.eval(), normalised(self.sample(32, False).images))

    def optimiser(self) -> torch.optim.Optimizer:
        recipe, groups = self.recipe, list[dict[str, Any]]()
        for name, part in (*self.layers.named_children(), ("head", self.network.head())):
            rate = recipe.rate * (recipe.backbone_rate_share if name == "backbone" else 1)
            groups.append({"params": part.parameters(), "lr": rate})
        return Muon(groups, betas=(0.9, 0.99), weight_decay=recipe.weight_decay, fused=True)

    def forward(self, batch_size: int, held_out: bool) -> Measures:
        if self.recipe.fine_tune:
            self.layers.eval()
        episodes = self.sample(batch_size, held_out)
        images, boxes = normalised(episodes.images), _random_boxes(episodes.boxes)
        with torch.autocast(images.device.type, torch.bfloat16, enabled=images.is_cuda):
            maps = self.layers(images.contiguous(memory_format=torch.channels_last))
        features = self.layers.pool(maps, torch.cat([boxes[..., :2] - boxes[..., 2:] / 2, boxes[..., 2:]], -1))
        ious = _ious(boxes, episodes.boxes) * episodes.present[:, None]
        shared = self.network.branch(self.network.dense(features))[..., 0]
        scores = self._scores(features, shared, ious, episodes)
        misranked_alone = _misranked(shared, ious)  # so that the shared layers know a good frame for any target

        judged = slice(2 * batch_size, None)
        is_twin = ((_ious(boxes, episodes.twins) > NEGATIVE_BELOW) & episodes.has_twin[:, None])[judged]
        ious, present = ious[judged], episodes.present[judged]
        is_positive, is_negative = ious > POSITIVE_ABOVE, (ious < NEGATIVE_BELOW) & ~is_twin
        missed = (relu(1 - scores) * is_positive).sum() / is_positive.sum().clamp(min=1)
        mistaken = (relu(1 + scores) * is_negative).topk(HARD).values.mean()
        misranked = 2 * _misranked(scores, ious) + misranked_alone
        chosen = ious.gather(1, scores.argmax(1, keepdim=True))[:, 0]
        return {
            "loss": KAPPA * (missed + mistaken) + self.recipe.ranking_weight * misranked,
            "iou": chosen.sum() / present.sum().clamp(min=1),
        }

    def export(self, folder: Path) -> None:
        export_rankingt(self.network, folder, has_ranking=bool(self.recipe.ranking_weight))
        if isinstance(self.layers, MobileNetLayers):
            torch.manual_seed(0)
            save_graph(_int8_graph(deepcopy(self.layers).cpu(), self.sample(16, False).images.cpu()), folder / GRAPH)

    def _scores(self, features: Tensor, shared: Tensor, ious: Tensor, episodes: Episodes) -> Tensor:
        """Of the last two frames' boxes: the shared dense layers' scores, plus the fitted branch's."""
        count = len(features) // FRAMES
        wanted = SLOPE * (ious.clamp(NEGATIVE_BELOW, 1 if self.recipe.ranking_weight else POSITIVE_ABOVE) - 0.5)
        known, judged = features.chunk(2)
        known = torch.cat(known.chunk(2), 1)
        # Half of the fits have the first frame alone, as a tracker has at its start.
        is_known = episodes.present[: 2 * count] & (torch.arange(2 * count, device=ious.device) < 1.5 * count)
        is_known = torch.cat(is_known[:, None, None].expand(-1, features.shape[1], 1).chunk(2), 1)
        errors = torch.cat((wanted - shared)[: 2 * count, :, None].chunk(2), 1)
        products = known @ known.mT + BIAS_INPUT**2
        ridge = RIDGE * products.detach().diagonal(0, 1, 2).mean() * torch.eye(known.shape[1], device=known.device)
        shares = torch.linalg.solve(products * (is_known & is_known.mT) + ridge, errors * is_known)
        branch, bias = shares.mT @ known, BIAS_INPUT**2 * shares.sum(1)
        fitted = (judged.unflatten(0, (2, count)) * branch).sum(3) + bias
        return shared[2 * count :] + fitted.flatten(0, 1)


def _misranked(scores: Tensor, ious: Tensor) -> Tensor:
    return ranking_loss(scores[:, :NEAR], ious[:, :NEAR].clamp(min=NEGATIVE_BELOW), LEAST_GAP)


def _int8_graph(layers: MobileNetLayers, images: Tensor) -> onnx.ModelProto:
    """From the bytes of a crop of any size to its cells, with channels last in both. `images` set the ranges."""
    crops = [{"image": normalised(image[None])} for image in images]
    graph = to_onnx(layers, lambda image: layers.cells(image).permute(0, 2, 3, 1), crops[0], ["cells"])
    graph = take_fourth_channel(take_bytes(to_int8(graph, crops), "image", PIXEL_CENTRE, PIXEL_SCALE), "image")
    del graph.graph.value_info[:]
    for value in (*graph.graph.input, *graph.graph.output):
        for axis in (1, 2):
            value.type.tensor_type.shape.dim[axis].dim_param = f"{value.name}{axis}"
    return graph


def _random_boxes(targets: Tensor) -> Tensor:
    """For each cx, cy, w, h: boxes from a close fit to a poor one, and then boxes of its size anywhere in the crop."""
    dice, centre, size = Dice(len(targets), targets.device), targets[:, None, :2], targets[:, None, 2:]
    spread = 0.02 + 0.33 * dice.uniform(NEAR, 1) ** 1.5
    stretch = (spread * (dice.normal(0.8, NEAR, 1) + dice.normal(0.7, NEAR, 2))).exp()
    near = torch.cat([centre + size * spread * dice.normal(0.8, NEAR, 2), size * stretch], 2)
    places = SIDE * (0.1 + 0.8 * dice.uniform(ANYWHERE, 2))
    return torch.cat([near, torch.cat([places, size * dice.normal(0.1, ANYWHERE, 2).exp()], 2)], 1)


def _ious(boxes: Tensor, truth: Tensor) -> Tensor:
    return overlaps(boxes.mT, truth[..., None])[0]
