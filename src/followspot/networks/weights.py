"""Weights on disk. They are safetensors, so opening one runs no code."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from followspot.errors import InputError
from followspot.outputs import replacing

FORMAT = "1"
OPTIMISER = "optimiser/"  # a checkpoint's other tensors start with this


def save_weights(path: Path, network: nn.Module) -> None:
    """Kernels and matrices go in float16; the few statistics and biases need float32's range."""
    write_tensors(path, {name: each.half() if each.ndim > 1 else each for name, each in network.state_dict().items()})


def load_weights(path: Path, network: nn.Module) -> None:
    tensors, _ = read_tensors(path)
    try:
        network.load_state_dict({name: tensor for name, tensor in tensors.items() if not name.startswith(OPTIMISER)})
    except RuntimeError:
        raise InputError(f"{path} holds the weights of another network") from None


def write_tensors(path: Path, tensors: dict[str, Tensor], **notes: str) -> None:
    with replacing(path) as partial:
        save_file(
            {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, partial, notes | {"format": FORMAT}
        )


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    if not path.is_file():
        raise InputError(f"no weights at {path}")
    try:
        with safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, file.metadata() or {}  # noqa: SIM118
    except SafetensorError:
        raise InputError(f"{path} is not a safetensors file") from None
