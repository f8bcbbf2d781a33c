"""Public models, by their name on Hugging Face or from a folder."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from followspot.errors import FollowspotError, InputError

FILES = ("config.json", "model.safetensors")


def model_folder(name: str) -> Path:
    """The folder with the model's `FILES`, which are downloaded the first time."""
    folder = Path(name)
    if not folder.is_dir():
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils import disable_progress_bars, logging

        logging.set_verbosity_error()
        try:
            with disable_progress_bars():  # one worker: a new connection fails on a very long HF_HUB_ETAG_TIMEOUT
                folder = Path(snapshot_download(name, allow_patterns=list(FILES), max_workers=1))
        except Exception as error:  # its HTTP client's errors share no base with its own
            raise FollowspotError(
                f"the model {name} is not a folder and cannot be downloaded from Hugging Face "
                f"({type(error).__name__}); check its name and the network"
            ) from None
    if missing := [file for file in FILES if not (folder / file).is_file()]:
        raise InputError(f"the model {name} has no {missing[0]}")
    return folder


def pretrained_weights(name: str) -> dict[str, Tensor]:
    return load_file(model_folder(name) / "model.safetensors")


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fastest_float(device: torch.device) -> torch.dtype:
    """On a CPU with instructions for it, bfloat16 halves the time; on others it is far slower than float32."""
    has_bfloat16 = device.type == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.bfloat16 if has_bfloat16 else torch.float32
