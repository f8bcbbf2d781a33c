"""What `spot`'s networks are asked on a batch of episodes, and how their answers are judged."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from followspot.networks.losses import focal_loss, overlaps, ranking_loss
from followspot.networks.mobilenet import normalised
from followspot.networks.spot import Features, TrackingNet, offsets, wanted_peak
from followspot.training.episodes import FRAMES, SEARCHES, Episodes

TWIN_SCORE = 0.5  # an exact copy may be the target, so it must stay a candidate


def search(network: TrackingNet, episodes: Episodes) -> tuple[Tensor, Tensor]:
    """The raw prediction and the filters' responses for each later frame."""
    count = len(episodes.images) // FRAMES
    seen = network.features(normalised(episodes.images).contiguous(memory_format=torch.channels_last))
    remembered = torch.cat([torch.arange(count, device=episodes.recent.device), episodes.recent])
    boxes = torch.cat([episodes.boxes[:count], episodes.recent_boxes])
    is_first = (torch.arange(len(boxes), device=boxes.device) < count).float()
    lessons = network.remember(seen.coarse[remembered], seen.signal[remembered], boxes, is_first)
    tokens, cross, auto = ((torch.cat([each[:count]] * SEARCHES), each[count:]) for each in lessons)
    # While tracking, the running filter is any blend of the first frame and later ones.
    share = torch.rand_like(auto[0][:, :1])
    filters = torch.stack([cross[0] / auto[0], torch.lerp(*cross, share) / torch.lerp(*auto, share)], 2)
    searched = Features(*(each[count:] for each in seen))
    response = network.respond(searched.signal, filters)
    return network.predict(searched, response, torch.cat(tokens, -1)), response


def losses(
    network: TrackingNet, episodes: Episodes, raw: Tensor, response: Tensor, ranking_weight: float
) -> dict[str, Tensor]:
    logits, boxes = network.decode(raw)
    truth, twin = episodes.boxes[-len(raw) :], episodes.twins[-len(raw) :]
    present, has_twin = (flags[-len(raw) :, None].float() for flags in (episodes.present, episodes.has_twin))
    distance = _squared_distance(network, truth)
    near, near_twin = _nearness(distance) * present, _nearness(_squared_distance(network, twin)) * has_twin
    wanted = torch.maximum((1.3 * near).clamp(max=1), TWIN_SCORE * (1.3 * near_twin).clamp(max=1))
    owner = torch.where((near_twin > near)[:, None], twin[..., None], truth[..., None])
    size_error = (boxes[:, 2:] / owner[:, 2:]).log().abs().mean(1)
    owned = torch.maximum(near, near_twin)
    top_logits, top_cells = logits.topk(24)
    top_ious = (overlaps(boxes.detach(), truth[..., None])[0] * present).gather(1, top_cells)

    score_loss = focal_loss(logits, wanted).sum() / wanted.sum().clamp(min=1)
    box_loss = ((1 - overlaps(boxes, owner)[1] + 0.7 * size_error) * owned).sum() / owned.sum().clamp(min=1)
    peak_loss = (response.flatten(2) - (wanted_peak(distance) * present)[:, None]).square().sum() / len(truth)
    # The top score goes into the tracker's confidence, so it is taught to be the chance that the top box is right.
    is_right = torch.maximum((top_ious[:, 0] > 0.3).float(), TWIN_SCORE * has_twin[:, 0])
    presence_loss = binary_cross_entropy_with_logits(top_logits[:, 0], is_right)
    loss = 2 * score_loss + 3 * box_loss + 0.02 * peak_loss + 0.3 * presence_loss
    return {
        "loss": loss + ranking_weight * ranking_loss(top_logits, top_ious * (1 - has_twin), least_gap=0.1),
        "iou": top_ious[:, 0].sum() / present.sum().clamp(min=1),
        "presence_loss": presence_loss.detach(),
    }


def _squared_distance(network: TrackingNet, box: Tensor) -> Tensor:
    """Of each cell, in sizes of the box. Even a thin target must own a few cells."""
    return offsets(network.cells8, torch.cat([box[:, :2], box[:, 2:].clamp(min=18)], 1)).square().sum(1).flatten(1)


def _nearness(squared_distance: Tensor) -> Tensor:
    return (squared_distance / -0.08).clamp(min=-30).exp()
