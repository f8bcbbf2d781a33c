"""Backbones from Hugging Face, for training only."""

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

from followspot.errors import FollowspotError


def download(name: str) -> dict[str, Tensor]:
    try:
        return load_file(hf_hub_download(name, "model.safetensors"))
    except Exception as error:  # its HTTP client's errors share no base with its own
        raise FollowspotError(f"cannot download {name} ({type(error).__name__}); give --weights WEIGHTS") from None
