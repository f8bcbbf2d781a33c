"""PyTorch's side of running RankingT: shared networks, and leaving the caller's own PyTorch settings as they were."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import torch

from followspot.errors import InputError
from followspot.networks.rankingt import CropLayers, MapLayers, RankingNet
from followspot.networks.weights import load_weights
from followspot.trackers.rankingt.settings import NO_RANKING_HEAD, Settings


def load_network(folder: Path, settings: Settings, device: str | None) -> RankingNet:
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
    return _load(stamped, settings.shared_map, device or known[0])


@lru_cache(maxsize=4)
def _load(files: tuple[tuple[Path, int], ...], shared_map: bool, device: str) -> RankingNet:
    with torch.inference_mode(False):
        with torch.device("meta"):  # random starting values would use up the caller's random numbers
            network = RankingNet(MapLayers() if shared_map else CropLayers())
        network.to_empty(device=device).float().requires_grad_(False)
        for (file, _), part in zip(files, (network, network.head()), strict=False):
            load_weights(file, part)
        return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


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
