"""`SpotNet` as the three graphs that the tracker runs: `features`, `predict` and `remember`."""

from pathlib import Path

import torch
from torch import Tensor

from followspot.networks.mobilenet import PIXEL_CENTRE, PIXEL_SCALE, normalised
from followspot.networks.spot import Features, Memory, SpotNet
from followspot.training.export import save_graph, take_bytes, to_int8, to_onnx


@torch.no_grad()
def export_spot(network: SpotNet, images: Tensor, folder: Path) -> None:
    """Typical crops, [count, RGB, side, side] in 0..255, set the ranges of the int8 layers."""

    def predict(fine: Tensor, coarse: Tensor, signal: Tensor, filters: Tensor, tokens: Tensor) -> tuple[Tensor, ...]:
        response = network.respond(signal, filters)
        logits, boxes = network.decode(network.predict(Features(fine, coarse, signal), response, tokens))
        return logits.sigmoid()[0], boxes[0], response[0].flatten(1)

    network.eval()
    crops = [{"image": normalised(image[None])} for image in images]
    graph = to_int8(to_onnx(network, network.features, crops[0], Features._fields), crops)
    save_graph(take_bytes(graph, "image", PIXEL_CENTRE, PIXEL_SCALE), folder / "features.onnx")

    features = network.features(crops[0]["image"])
    lesson = {"coarse": features.coarse, "signal": features.signal, "box": torch.ones(1, 4), "is_first": torch.ones(1)}
    save_graph(to_onnx(network, network.remember, lesson, Memory._fields), folder / "remember.onnx")

    memory = network.remember(**lesson)
    known = {"filters": torch.stack([memory.cross] * 2, 2), "tokens": torch.cat([memory.tokens] * 2, -1)}
    graph = to_onnx(network, predict, features._asdict() | known, ["scores", "boxes", "response"])
    save_graph(graph, folder / "predict.onnx")
