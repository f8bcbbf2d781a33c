"""Images as users give them, and the patches that trackers cut from them."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from followspot.errors import InputError

Pixels = NDArray[np.uint8]


class Picture(Protocol):
    """An image that gives its pixels a region at a time: an array, or a video frame not yet converted to RGB."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, region: tuple[slice, slice], /) -> NDArray[Any]: ...


def as_picture(image: Any) -> Picture:
    """Checks an RGB, RGBA or grey image of 8 or 16 bits. Arrays are neither copied nor converted."""
    if isinstance(image, Image.Image):
        if image.mode.startswith("I"):
            return np.asarray(image).astype(np.uint16)
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    if not hasattr(image, "shape"):
        raise InputError(f"a frame is a NumPy array or a PIL image, not {type(image).__name__}")
    shape = tuple(image.shape)
    if len(shape) < 2 or shape[2:] not in ((), (1,), (3,), (4,)) or 0 in shape:
        raise InputError(f"a frame's shape is (height, width) with 1, 3 or 4 channels last, not {shape}")
    dtype = getattr(image, "dtype", np.dtype(np.uint8))
    if getattr(dtype, "kind", "") != "u" or dtype.itemsize > 2:
        raise InputError(f"a frame's pixels are NumPy uint8 or uint16, not {dtype}")
    return image


def to_rgb(picture: Picture) -> Pixels:
    """The whole picture as RGB uint8."""
    pixels = picture[:, :]
    if pixels.itemsize == 2:
        pixels = (pixels >> 8).astype(np.uint8)
    pixels = np.atleast_3d(pixels)
    return pixels.repeat(3, 2) if pixels.shape[2] == 1 else pixels[..., :3]
