"""The one rule by which pixels of more than 8 bits become bytes.

Laboratory cameras fill a small part of 16 bits, where the top 8 would show next to nothing. So a clip's range of values
is stretched. It is taken from the first, middle and last frame, or from the frames so far where they pass only once.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_ENOUGH = 2**14  # values that span a quarter of 16 bits are not stretched
_ROOM = 0.25  # of the range, for brighter frames
_MOST_OUTSIDE = 0.02  # of a frame; a small light may burn out, so that it does not dim all the rest


def sampled_frames(count: int) -> list[int]:
    """Those that set a clip's levels."""
    return sorted({0, count // 2, count - 1})


@dataclass(frozen=True)
class Levels:
    """The darkest and brightest values seen."""

    low: float = math.inf
    high: float = -math.inf

    def including(self, frames: Iterable[NDArray[Any]]) -> "Levels":
        """A value counts only where two neighbours reach it, which leaves out a sensor's hot and dead pixels."""
        low, high = self.low, self.high
        for pixels in frames:
            values = np.nan_to_num(np.atleast_3d(pixels)[..., :3], posinf=0, neginf=0)
            pair = (values[:, :-1], values[:, 1:]) if values.shape[1] > 2 else (values, values)
            low, high = min(low, float(np.maximum(*pair).min())), max(high, float(np.minimum(*pair).max()))
            if _is_wide(pixels, high - low):
                break  # no other frame could change the result
        return Levels(low, high)

    def fitting(self, pixels: NDArray[Any]) -> "Levels":
        """These same levels, so that nothing flickers, unless they would turn much of this frame black or white."""
        if self.low < self.high:
            if _is_wide(pixels, self.high - self.low):
                return self
            few, room = np.atleast_3d(pixels)[::8, ::8, :3], _ROOM * (self.high - self.low)
            if ((few < self.low - room) | (few > self.high + room)).mean() <= _MOST_OUTSIDE:
                return self
        return self.including([pixels])

    def to_bytes(self, pixels: NDArray[Any]) -> NDArray[np.uint8]:
        span = max(self.high - self.low, 0)
        if _is_wide(pixels, span or _ENOUGH):
            return (pixels >> 8).astype(np.uint8)
        scaled = (pixels.astype(np.float32) - self.low) * (256 / (1 + _ROOM) / (span or 1))
        return np.nan_to_num(scaled, copy=False).clip(0, 255).astype(np.uint8)


def _is_wide(pixels: NDArray[Any], span: float) -> bool:
    return pixels.itemsize == 2 and span >= _ENOUGH


@dataclass(frozen=True, slots=True, eq=False)
class LevelledPicture:
    """An array of deep pixels that gives bytes for the region that is asked for."""

    pixels: NDArray[Any]
    levels: Levels

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape

    def __getitem__(self, region: tuple[slice, slice]) -> NDArray[np.uint8]:
        return self.levels.to_bytes(self.pixels[region])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[:, :], dtype)


def is_deep(picture: Any) -> bool:
    return getattr(picture, "itemsize", 1) > 1
