"""Weights on disk. They are safetensors, so opening one runs no code."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from followspot.errors import InputError
from followspot.outputs import replacing

FORMAT = "1"
OPTIMISER = "optimiser/"  # a checkpoint's other tensors start with this
_NOT_WEIGHTS = (OPTIMISER, "published.")  # older checkpoints of `spot-large` hold a copy of DINOv2


def own_tensors(network: nn.Module) -> dict[str, Tensor]:
    """All but those named in its `published`, which stay as their makers left them and are downloaded instead."""
    published = getattr(network, "published", ())
    return {name: each for name, each in network.state_dict().items() if name not in published}


def save_weights(path: Path, network: nn.Module) -> None:
    """Kernels and matrices go in float16; the few statistics and biases need float32's range."""
    write_tensors(path, {name: each.half() if each.ndim > 1 else each for name, each in own_tensors(network).items()})


def load_weights(path: Path, network: nn.Module) -> None:
    own = own_tensors(network)
    tensors = {name: each for name, each in network.state_dict().items() if name not in own}
    tensors |= {name: each for name, each in read_tensors(path)[0].items() if not name.startswith(_NOT_WEIGHTS)}
    try:
        network.load_state_dict(tensors)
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
            notes = file.metadata() or {}
            if (version := notes.get("format", FORMAT)).isdigit() and int(version) > int(FORMAT):
                raise InputError(f"{path} holds weights of version {version}, from a newer followspot")
            return {name: file.get_tensor(name) for name in file.keys()}, notes  # noqa: SIM118
    except SafetensorError:
        raise InputError(f"{path} is not a safetensors file") from None
