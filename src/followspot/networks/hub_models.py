"""What the models that run through `transformers` share: quiet, checked loading, and ImageNet's input."""

from collections.abc import Callable
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor
from torch.nn.functional import interpolate
from transformers.utils import logging

from followspot.crops import Pixels
from followspot.errors import InputError
from followspot.networks.mobilenet import IMAGENET_MEAN, IMAGENET_STD
from followspot.networks.pretrained import fastest_float, model_folder


def load_model(
    kind: Any, name: str, device: torch.device, adjust: Callable[[Any], None], renames: dict[str, str] | None = None
) -> Any:
    """The model `name` as the class `kind`, after `adjust` has changed its configuration."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every shape, and these vary
    folder = model_folder(name)
    try:
        adjust(config := kind.config_class.from_pretrained(folder))
        model, found = kind.from_pretrained(
            folder, config=config, dtype=fastest_float(device), key_mapping=renames, output_loading_info=True
        )
        if not found["missing_keys"]:
            return model.to(device).eval()
    except (OSError, RuntimeError, ValueError, SafetensorError):
        pass
    raise InputError(f"the model {name} is damaged, or is not a {kind.__name__}")


def model_input(model: Any, image: Pixels, height: int, width: int) -> Tensor:
    """An RGB image, stretched to this size, as a batch of one."""
    pixels = torch.tensor(image, device=model.device).permute(2, 0, 1)[None].float()
    pixels = interpolate(pixels, (height, width), mode="bilinear", antialias=True)
    mean, deviation = (pixels.new_tensor(values).view(3, 1, 1) for values in (IMAGENET_MEAN, IMAGENET_STD))
    return ((pixels - mean) / deviation).to(model.dtype)
