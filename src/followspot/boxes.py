"""Box arithmetic. A box is x, y, w, h in pixels, counted from 0 at the top-left corner."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike, NDArray

from followspot.errors import InputError

SMALLEST_SIDE = 6.0  # pixels that a tracker may shrink a box to, unless the given one is smaller
_FURTHEST = 1e7  # pixels, hundreds of times the largest frame
_LEAST_IN_FRAME = 0.2  # of a box that would fit if it were two corners


class Box(NamedTuple):
    """Left, top, width and height, in pixels of the upright frame. It also has a `centre` and `corners`."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, cx: float, cy: float, w: float, h: float) -> "Box":
        return cls(cx - w / 2, cy - h / 2, w, h)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def corners(self) -> tuple[float, float, float, float]:
        return self.x, self.y, self.x + self.w, self.y + self.h

    def __str__(self) -> str:
        return ",".join(f"{value:g}" for value in self)


BoxLike = Iterable[SupportsFloat | str] | str


def as_box(value: BoxLike) -> Box:
    """Four numbers, or text such as '10,20,30,40', as a box with an area."""
    parts = re.split(r"\s*[,;]\s*|\s+", value.strip("()[] \t\r\n")) if isinstance(value, str) else value
    try:
        box = Box(*map(float, parts))
    except (TypeError, ValueError):
        shown = " ".join(repr(value).split())[:80]
        raise InputError(f"a box is four numbers X,Y,W,H, not {shown}") from None
    if not all(map(math.isfinite, box)):
        raise InputError(f"box {box} has a value that is not a finite number")
    if max(map(abs, box)) > _FURTHEST:
        raise InputError(f"box {box} has a value that is too large for pixels")
    if box.w <= 0 or box.h <= 0:
        raise InputError(f"box {box} has no area: its width and height must be above 0")
    return box


def box_in_frame(value: BoxLike, width: int, height: int, *, may_be_corners: bool = True) -> Box:
    """As `as_box`, for a box that must show some of a frame of this size.

    Numbers that a person typed `may_be_corners`, or shares of the frame; those are refused where it is plain.
    """
    box = as_box(value)
    left, top, right, bottom = box.corners
    if left >= width or top >= height or right <= 0 or bottom <= 0:
        raise InputError(f"box {box} lies outside the {width}x{height} frame")
    if may_be_corners and max(box) <= 1 and max(box.w, box.h) < 1:
        raise InputError(f"box {box} is smaller than a pixel; give pixels, not shares of the frame")
    fits_as_corners = 0 <= box.x < box.w <= width and 0 <= box.y < box.h <= height
    in_frame = (min(right, width) - left) * (min(bottom, height) - top) / (box.w * box.h)
    if may_be_corners and fits_as_corners and in_frame < _LEAST_IN_FRAME:
        meant = Box(box.x, box.y, box.w - box.x, box.h - box.y)
        raise InputError(f"box {box} falls off the {width}x{height} frame; if those are two corners, give {meant}")
    return box


def kept_in_frame(box: Box, last: Box, width: int, height: int) -> Box:
    """A tracker's next box: centred in the frame, and neither a speck nor larger than the frame unless `last` was."""
    size = np.clip(box[2:], np.minimum(last[2:], SMALLEST_SIDE), np.maximum(last[2:], (width, height)))
    return Box.around(*np.clip(box.centre, 0, (width, height)).tolist(), *size.tolist())


def iou(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """Intersection over union of boxes [..., 4] that broadcast; 0 where either is NaN or empty."""
    a, b = np.asarray(first, np.float64), np.asarray(second, np.float64)
    sides = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = np.maximum(sides[..., 0], 0) * np.maximum(sides[..., 1], 0)
    union = a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - shared
    return np.minimum(np.divide(shared, union, out=np.zeros_like(shared), where=union > 0), 1)
