"""Images as users give them, and the patches that trackers cut from them."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from followspot.errors import InputError
from followspot.levels import Levels, is_deep

Pixels = NDArray[np.uint8]
OUTSIDE = 114  # the grey that stands for whatever lies beyond the picture
_BOTH_ROWS = np.array([[0], [1]])
_WEIGHTS = np.array([range(256, 0, -1), range(256)], np.uint16)  # of two pixels, by the place between them
_HALF, _BYTE = np.array(128, np.uint16), np.array(8, np.uint16)  # NumPy would convert plain numbers on each call


class Picture(Protocol):
    """An image that gives its pixels a region at a time: an array, or a video frame not yet converted to RGB."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, region: tuple[slice, slice], /) -> NDArray[Any]: ...


def as_picture(image: Any) -> Picture:
    """Checks an RGB, RGBA or grey image of 8 or 16 bits. Arrays are neither copied nor converted."""
    if isinstance(image, Image.Image):
        if image.mode.startswith("I"):
            return np.asarray(image).clip(0, 2**16 - 1).astype(np.uint16)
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
    return _as_rgb(picture[:, :])


def thumbnail(picture: Picture, side: int) -> Pixels:
    """Evenly spaced RGB pixels, about `side` along each side."""
    down, across = (max(length // side, 1) for length in picture.shape[:2])
    return _as_rgb(picture[down // 2 :: down, across // 2 :: across])


def _as_rgb(pixels: NDArray[Any]) -> Pixels:
    if is_deep(pixels):
        pixels = Levels().fitting(pixels).to_bytes(pixels)
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.shape[2] == 3 and pixels.strides[1:] == (3, 1):
        return pixels
    # NumPy packs scattered pixels three times faster a channel at a time.
    packed = np.empty((*pixels.shape[:2], 3), np.uint8)
    for channel in range(3):
        packed[..., channel] = pixels[..., channel % pixels.shape[2]]
    return packed


def crop(picture: Picture, region: Sequence[float], width: int, height: int, outside: int = OUTSIDE) -> Pixels:
    """The region x, y, w, h resampled to RGB [height, width, 3], grey outside the picture.

    It reads four pixels for each one that it writes, so its cost does not grow with the picture or the region.
    """
    rows = _Taps.along(region[1], region[3], height, picture.shape[0])
    columns = _Taps.along(region[0], region[2], width, picture.shape[1])
    if rows is None or columns is None:
        return np.full((height, width, 3), outside, np.uint8)
    source = _as_rgb(picture[rows.source, columns.source])
    # Only a tap with no weight can lie past the last row or column, so clipping does no harm.
    lines = source.take(rows.before + _BOTH_ROWS, 0, mode="clip").reshape(2, len(rows.before), -1).astype(np.uint16)
    lines *= rows.weights[..., None]
    blended = _rounded_sum(lines[0], lines[1])
    samples = (3 * columns.before).repeat(3) + _samples_of_pixels(len(columns.before))
    left, right = blended.take(samples[0], 1, mode="clip"), blended.take(samples[1], 1, mode="clip")
    weights = columns.weights.repeat(3, 1)
    left *= weights[0]
    right *= weights[1]
    inside = _rounded_sum(left, right).astype(np.uint8).reshape(len(left), -1, 3)
    if inside.shape[:2] == (height, width):
        return inside
    patch = np.full((height, width, 3), outside, np.uint8)
    patch[rows.target, columns.target] = inside
    return patch


class _Taps(NamedTuple):
    """Along one axis, the two neighbouring source pixels that make each output pixel."""

    source: slice
    target: slice
    before: NDArray[np.intp]  # the first pixel, within `source`
    weights: NDArray[np.uint16]  # of both pixels, out of 256

    @classmethod
    def along(cls, start: float, length: float, outputs: int, limit: int) -> "_Taps | None":
        scale = length / outputs
        first, stop = max(math.ceil(-start / scale - 0.5), 0), min(math.ceil((limit - start) / scale - 0.5), outputs)
        if first >= stop:
            return None
        # When shrinking, the two taps stand half an output pixel apart, which damps aliasing.
        step = max(round(scale / 2), 1)
        begin, end = (start + (first + 0.5) * scale - 0.5) / step, (start + (stop - 0.5) * scale - 0.5) / step
        last = (limit - 1) // step
        low, high = min(max(int(begin), 0), last), min(max(int(end) + 1, 0), last)
        stride, offset = 256 * scale / step, 256 * (begin - low) + 0.5
        position = np.arange(offset, offset + stride * (stop - first - 0.5), stride).astype(np.intp)
        if begin < 0 or end > last:
            position = np.minimum(np.maximum(position, 0), 256 * (high - low))
        source = slice(low * step, high * step + 1, step)
        return cls(source, slice(first, stop), position >> 8, _WEIGHTS.take(position & 255, 1))


@lru_cache(maxsize=256)
def _samples_of_pixels(count: int) -> NDArray[np.intp]:
    """From a pixel's first byte to each of its channels, and to its right neighbour's, for `count` pixels."""
    return np.tile(np.arange(6).reshape(2, 3), count)


def _rounded_sum(first: NDArray[np.uint16], second: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """Divided by 256, in the place of `first`."""
    first += second
    first += _HALF
    first >>= _BYTE
    return first
