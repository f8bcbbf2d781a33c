"""`SpotNet` as the two graphs that the tracker runs: `look` on every frame, and `remember` now and then."""

from pathlib import Path

import torch
from torch import Tensor

from followspot.networks.mobilenet import PIXEL_CENTRE, PIXEL_SCALE, normalised
from followspot.networks.spot import SpotNet
from followspot.training.export import save_graph, take_bytes, to_int8, to_onnx

_INT8_PARTS = ("/backbone/", "/from8/", "/from16/", "/from32/")


def look(network: SpotNet, image: Tensor, filters: Tensor, tokens: Tensor) -> tuple[Tensor, ...]:
    features = network.features(image)
    response = network.respond(features.signal, filters)
    logits, boxes = network.decode(network.predict(features, response, tokens))
    return logits.sigmoid()[0], boxes[0], features.coarse, features.signal, response[0]


@torch.no_grad()
def export_spot(network: SpotNet, images: Tensor, boxes: Tensor, folder: Path) -> None:
    """`images` and `boxes`, laid out as in `Triples`, set the ranges of the int8 layers."""
    network.eval()
    feeds = []
    for first, searched, box in zip(images[0], images[2], boxes[0], strict=True):
        _, coarse, signal = network.features(normalised(first[None]))
        lesson = {"coarse": coarse, "signal": signal, "box": box[None], "is_first": torch.ones(1)}
        memory = network.remember(**lesson)
        filters, tokens = torch.stack([memory.cross / memory.auto] * 2, 2), torch.cat([memory.tokens] * 2, -1)
        feeds.append({"image": normalised(searched[None]), "filters": filters, "tokens": tokens})
    outputs = ["scores", "boxes", "coarse", "signal", "response"]
    graph = to_onnx(network, lambda *inputs: look(network, *inputs), feeds[0], outputs, {"tokens": [3]})
    graph = to_int8(graph, feeds, lambda name: name.startswith(_INT8_PARTS))
    save_graph(take_bytes(graph, "image", PIXEL_CENTRE, PIXEL_SCALE), folder / "look.onnx")
    save_graph(to_onnx(network, network.remember, lesson, memory._fields), folder / "remember.onnx")
