"""A run's state on disk: the weights, the optimiser's moments and the progress."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import nn

from followspot.errors import InputError
from followspot.networks.weights import OPTIMISER, load_weights, own_tensors, read_tensors, write_tensors


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    curves: list[dict[str, float]] = field(default_factory=list)


def save_checkpoint(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, progress: Progress) -> None:
    moments = {
        f"{OPTIMISER}{index}/{name}": tensor
        for index, state in optimiser.state_dict()["state"].items()
        for name, tensor in state.items()
    }
    write_tensors(path, own_tensors(network) | moments, progress=json.dumps(asdict(progress)))


def load_checkpoint(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> Progress:
    load_weights(path, network)
    tensors, notes = read_tensors(path)
    if "progress" not in notes:
        raise InputError(f"{path} holds weights but no training state; start from it in another folder")
    state: dict[int, dict[str, Any]] = {}
    for key, tensor in tensors.items():
        if key.startswith(OPTIMISER):
            _, index, name = key.split("/")
            state.setdefault(int(index), {})[name] = tensor
    groups = [dict(group) for group in optimiser.param_groups]
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    optimiser.param_groups = groups  # loading copies the rates, which a captured step holds as tensors
    # A fused optimiser needs its moments laid out in memory as their weights are, and the file has them packed.
    for weight, moments in optimiser.state.items():
        moments.update({name: torch.empty_like(weight).copy_(value) for name, value in moments.items() if value.ndim})
    return Progress(**json.loads(notes["progress"]))
