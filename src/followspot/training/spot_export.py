"""A network as the three graphs that `spot` runs: `features`, `predict` and `remember`."""

from pathlib import Path

import onnx
import torch
from torch import Tensor

from followspot.networks.mobilenet import PIXEL_CENTRE, PIXEL_SCALE, normalised
from followspot.networks.spot import Features, Lesson, SpotNet, TrackingNet
from followspot.training.export import dense_to_int8, save_graph, take_bytes, take_fourth_channel, to_int8, to_onnx


@torch.no_grad()
def export_spot(network: TrackingNet, images: Tensor, folder: Path) -> None:
    """Typical crops, [count, RGB, side, side] in 0..255, set the ranges of the int8 layers."""

    def predict(fine: Tensor, coarse: Tensor, signal: Tensor, filters: Tensor, tokens: Tensor) -> tuple[Tensor, ...]:
        response = network.respond(signal, filters)
        logits, boxes = network.decode(network.predict(Features(fine, coarse, signal), response, tokens))
        return logits.sigmoid()[0], boxes[0], response[0].flatten(1)

    network.eval()
    save_graph(_features_graph(network, images), folder / "features.onnx")

    features = network.features(normalised(images[:1]))
    lesson = {"coarse": features.coarse, "signal": features.signal, "box": torch.ones(1, 4), "is_first": torch.ones(1)}
    save_graph(dense_to_int8(to_onnx(network, network.remember, lesson, Lesson._fields)), folder / "remember.onnx")

    memory = network.remember(**lesson)
    known = {"filters": torch.stack([memory.cross] * 2, 2), "tokens": torch.cat([memory.tokens] * 2, -1)}
    graph = to_onnx(network, predict, features._asdict() | known, ["scores", "boxes", "response"])
    save_graph(dense_to_int8(graph), folder / "predict.onnx")


def _features_graph(network: TrackingNet, images: Tensor) -> onnx.ModelProto:
    """It takes a crop's bytes as they are."""
    if isinstance(network, SpotNet):
        crops = [{"image": normalised(image[None])} for image in images]
        graph = to_int8(to_onnx(network, network.features, crops[0], Features._fields), crops)
        return take_fourth_channel(take_bytes(graph, "image", PIXEL_CENTRE, PIXEL_SCALE), "image")

    def features(image: Tensor) -> Features:
        return network.features(normalised(image.permute(0, 3, 1, 2)))

    return dense_to_int8(to_onnx(network, features, {"image": images[:1].permute(0, 2, 3, 1).byte()}, Features._fields))
