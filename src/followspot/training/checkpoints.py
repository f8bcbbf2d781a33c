"""Weights and training state on disk. They are safetensors, so opening one runs no code."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from followspot.errors import InputError
from followspot.outputs import replacing

FORMAT = "1"
_OPTIMISER = "optimiser/"


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    curves: list[dict[str, float]] = field(default_factory=list)


def save_weights(path: Path, network: nn.Module) -> None:
    """Kernels and matrices go in float16; the few statistics and biases need float32's range."""
    _write(path, {name: tensor.half() if tensor.ndim > 1 else tensor for name, tensor in network.state_dict().items()})


def load_weights(path: Path, network: nn.Module) -> None:
    tensors, _ = _read(path)
    try:
        network.load_state_dict({name: tensor for name, tensor in tensors.items() if not name.startswith(_OPTIMISER)})
    except RuntimeError:
        raise InputError(f"{path} holds the weights of another network") from None


def save_checkpoint(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, progress: Progress) -> None:
    moments = {
        f"{_OPTIMISER}{index}/{name}": tensor
        for index, state in optimiser.state_dict()["state"].items()
        for name, tensor in state.items()
    }
    _write(path, network.state_dict() | moments, progress=json.dumps(asdict(progress)))


def load_checkpoint(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> Progress:
    load_weights(path, network)
    tensors, notes = _read(path)
    if "progress" not in notes:
        raise InputError(f"{path} holds weights but no training state; give it as --weights instead")
    state: dict[int, dict[str, Any]] = {}
    for key, tensor in tensors.items():
        if key.startswith(_OPTIMISER):
            _, index, name = key.split("/")
            state.setdefault(int(index), {})[name] = tensor
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    # A fused optimiser needs its moments laid out in memory as their weights are, and the file has them packed.
    for weight, moments in optimiser.state.items():
        moments.update({name: torch.empty_like(weight).copy_(value) for name, value in moments.items() if value.ndim})
    return Progress(**json.loads(notes["progress"]))


def _write(path: Path, tensors: dict[str, Tensor], **notes: str) -> None:
    with replacing(path) as partial:
        save_file(
            {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, partial, notes | {"format": FORMAT}
        )


def _read(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    if not path.is_file():
        raise InputError(f"no weights at {path}")
    try:
        with safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, file.metadata() or {}  # noqa: SIM118
    except SafetensorError:
        raise InputError(f"{path} is not a safetensors file") from None
