"""What `spot` learns: its loss, its optimiser and its starting weights."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from followspot.networks.losses import focal_loss, overlaps, ranking_loss
from followspot.networks.mobilenet import PRETRAINED, normalised
from followspot.networks.spot import Features, SpotNet, offsets, wanted_peak
from followspot.networks.weights import load_weights
from followspot.training.canvases import Canvases
from followspot.training.loop import Measures
from followspot.training.pretrained import download
from followspot.training.spot_export import export_spot
from followspot.training.triples import Triples, TripleSampler


@dataclass(frozen=True)
class SpotRecipe:
    leaves_out_otb: ClassVar[bool] = False
    crop_size: int = 128
    context: float = 2.7
    rate: float = 2e-3  # the prototype's, as are the next three
    backbone_rate_share: float = 0.1
    weight_decay: float = 0.03
    ranking_weight: float = 4.0
    fine_tune: bool = False  # keeps the early layers and all batch statistics, so that small batches on a CPU work

    def task(self, canvases: Canvases, start: Path | None) -> "SpotTask":
        return SpotTask(self, canvases, start)


class SpotTask:
    def __init__(self, recipe: SpotRecipe, canvases: Canvases, start: Path | None) -> None:
        self.recipe = recipe
        self.sample = TripleSampler(canvases, recipe.crop_size, recipe.context)
        self.network = SpotNet(recipe.crop_size)
        if start:
            load_weights(start, self.network)
        else:
            self.network.backbone.load_timm(download(PRETRAINED))
        self.network.to(canvases.pixels.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        for stage in (self.network.backbone.to8, self.network.backbone.to16):
            stage.requires_grad_(not recipe.fine_tune)

    def optimiser(self) -> torch.optim.Optimizer:
        backbone = list(self.network.backbone.parameters())
        head = [weight for name, weight in self.network.named_parameters() if not name.startswith("backbone.")]
        groups: list[dict[str, Any]] = [
            {"params": backbone, "lr": self.recipe.rate * self.recipe.backbone_rate_share},
            {"params": head},
        ]
        return torch.optim.AdamW(groups, self.recipe.rate, weight_decay=self.recipe.weight_decay, fused=True)

    def measure(self, batch_size: int, held_out: bool) -> Measures:
        if self.recipe.fine_tune:
            self.network.eval()
        triples = self.sample(batch_size, held_out)
        with torch.autocast("cuda", torch.bfloat16, enabled=triples.images.is_cuda):
            raw, response = self._run(triples)
        return self._judge(raw, response, triples.boxes[2], triples.present)

    def export(self, folder: Path) -> None:
        torch.manual_seed(0)
        examples = self.sample(96, held_out=False).images[2]
        export_spot(self.network.cpu(), examples.cpu(), folder)

    def _run(self, triples: Triples) -> tuple[Tensor, Tensor]:
        network, count = self.network, len(triples.present)
        images = normalised(triples.images.flatten(0, 1)).contiguous(memory_format=torch.channels_last)
        first, recent, searched = (
            Features(*maps) for maps in zip(*(f.split(count) for f in network.features(images)), strict=True)
        )
        flags = torch.ones(count, device=images.device)
        old = network.remember(first.coarse, first.signal, triples.boxes[0], flags)
        new = network.remember(recent.coarse, recent.signal, triples.boxes[1], flags * 0)
        # While tracking, the running filter is any blend of the first frame and later ones.
        share = torch.rand(count, 1, 1, 1, device=images.device)
        running = old.cross.lerp(new.cross, share) / old.auto.lerp(new.auto, share)
        response = network.respond(searched.signal, torch.stack([old.cross / old.auto, running], 2))
        return network.predict(searched, response, torch.cat([old.tokens, new.tokens], -1)), response

    def _judge(self, raw: Tensor, response: Tensor, truth: Tensor, present: Tensor) -> Measures:
        logits, boxes = self.network.decode(raw)
        shown = present[:, None].float()
        # Even a thin target must own a few cells.
        widened = torch.cat([truth[:, :2], truth[:, 2:].clamp(min=18)], 1)
        distance = offsets(self.network.cells8, widened).square().sum(1).flatten(1)
        near = (distance / -0.08).clamp(min=-30).exp() * shown
        wanted = (1.3 * near).clamp(max=1)
        iou, generalised_iou = overlaps(boxes, truth[..., None])
        size_error = (boxes[:, 2:] / truth[:, 2:, None]).log().abs().mean(1)
        top_logits, top_cells = logits.topk(24)
        top_ious = (iou.detach() * shown).gather(1, top_cells)

        score_loss = focal_loss(logits, wanted).sum() / wanted.sum().clamp(min=1)
        box_loss = ((1 - generalised_iou + 0.7 * size_error) * near).sum() / near.sum().clamp(min=1)
        peak_loss = (response.flatten(2) - (wanted_peak(distance) * shown)[:, None]).square().sum() / len(truth)
        # The top score goes into the tracker's confidence, so it is taught to be the chance that the top box is right.
        is_right = (top_ious[:, 0] > 0.3).float()
        presence_loss = nn.functional.binary_cross_entropy_with_logits(top_logits[:, 0], is_right)
        loss = 2 * score_loss + 3 * box_loss + 0.02 * peak_loss + 0.3 * presence_loss
        return {
            "loss": loss + self.recipe.ranking_weight * ranking_loss(top_logits, top_ious, least_gap=0.1),
            "iou": top_ious[:, 0].sum() / shown.sum().clamp(min=1),
            "presence_loss": presence_loss,
        }
