"""PyTorch's side of running RankingT: shared networks, and leaving the caller's own PyTorch settings as they were."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import pad

from followspot.errors import InputError
from followspot.networks.rankingt import CropLayers, MapLayers, RankingNet, map_layers, scaled
from followspot.networks.weights import load_weights, read_tensors
from followspot.trackers.rankingt.settings import GRAPH, NO_RANKING_HEAD, Settings
from followspot.trackers.runtime import load_graph, onnxruntime


class GraphLayers(MapLayers):
    """`MobileNetLayers` in int8, which a CPU runs several times as fast."""

    def __init__(self, graph: onnxruntime.InferenceSession) -> None:
        super().__init__()
        self._graph = graph

    def of_pixels(self, pixels: Tensor) -> Tensor:
        (cells,) = self._graph.run(None, {"image": pad(pixels, (0, 1)).numpy()})
        return scaled(torch.from_numpy(cells).permute(0, 3, 1, 2))


def load_network(folder: Path, settings: Settings, device: str | None, threads: int) -> RankingNet:
    """Tracking changes only a copy of the head, so every tracker and thread can use the same network."""
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    known = ["cuda", *gpus, "cpu"] if gpus else ["cpu"]
    if device is not None and device not in known:
        raise InputError(f"this PyTorch has no device {device!r}; choose from {', '.join(known)}")
    files = [folder / "weights.safetensors", *([] if settings.batch.pairs else [folder / NO_RANKING_HEAD])]
    if not files[0].is_file():
        raise InputError(f"no weights at {files[0]}")
    if not files[-1].is_file():
        raise InputError(f"without=ranking needs weights=FOLDER from: followspot train {settings.model} --no-ranking")
    stamped = tuple((file.resolve(), file.stat().st_mtime_ns) for file in files)
    device = device or known[0]
    has_graph = settings.shared_map and device == "cpu" and (folder / GRAPH).exists()
    return _load(stamped, settings.shared_map, device, load_graph(folder / GRAPH, threads) if has_graph else None)


@lru_cache(maxsize=4)
def _load(
    files: tuple[tuple[Path, int], ...], shared_map: bool, device: str, graph: onnxruntime.InferenceSession | None
) -> RankingNet:
    with torch.inference_mode(False):
        with torch.device("meta"):  # random starting values would use up the caller's random numbers
            network = RankingNet(map_layers(read_tensors(files[0][0])[0]) if shared_map else CropLayers())
        network.to_empty(device=device).float().requires_grad_(False)
        for (file, _), part in zip(files, (network, network.head()), strict=False):
            load_weights(file, part)
        if graph:
            network.layers = GraphLayers(graph)
        return network.eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]


@contextmanager
def running(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    if threads != before:
        torch.set_num_threads(threads)
    try:
        with torch.inference_mode(False), torch.no_grad():
            yield
    finally:
        if threads != before:
            torch.set_num_threads(before)
