"""A decoded frame that converts to RGB only the pixels that are asked for."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from followspot.crops import Pixels
from followspot.video.colour import Yuv


class Orientation(NamedTuple):
    """How stored pixels become upright: transposed first, then reversed along either axis."""

    transpose: bool = False
    flip_rows: bool = False
    flip_columns: bool = False

    @classmethod
    def of_matrix(cls, matrix: list[int]) -> "Orientation":
        """A display matrix takes the stored point (x, y) to (ax + cy, bx + dy)."""
        a, b, _, c, d = matrix[:5]
        return cls(True, b < 0, c < 0) if abs(b) > abs(a) else cls(False, d < 0, a < 0)

    @property
    def matrix(self) -> tuple[int, ...] | None:
        if not any(self):
            return None
        across, down = (-(1 << 16) if flips else 1 << 16 for flips in (self.flip_columns, self.flip_rows))
        a, b, c, d = (0, down, across, 0) if self.transpose else (across, 0, 0, down)
        return a, b, 0, c, d, 0, 0, 0, 1 << 30

    def upright(self, stored: NDArray[Any]) -> NDArray[Any]:
        """A view of an array of stored pixels."""
        turned = stored.swapaxes(0, 1) if self.transpose else stored
        return turned[:: -1 if self.flip_rows else 1, :: -1 if self.flip_columns else 1]


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """An upright RGB picture: slice it as `frame[top:bottom, left:right]`, or take it all with `np.asarray`."""

    index: int
    time: float | None  # seconds after the first frame
    stored: Yuv | Pixels
    orientation: Orientation = Orientation()  # noqa: RUF009 (a tuple)

    @property
    def shape(self) -> tuple[int, int, int]:
        height, width = self.stored.shape[:2]
        return (width, height, 3) if self.orientation.transpose else (height, width, 3)

    def __getitem__(self, region: tuple[slice, slice]) -> Pixels:
        if not isinstance(self.stored, Yuv):
            return self.orientation.upright(self.stored)[region]
        height, width, _ = self.shape
        transpose, flip_rows, flip_columns = self.orientation
        rows = range(height)[:: -1 if flip_rows else 1][region[0]]
        columns = range(width)[:: -1 if flip_columns else 1][region[1]]
        if not rows or not columns:
            return np.empty((len(rows), len(columns), 3), np.uint8)
        turn = Orientation(transpose, rows.step < 0, columns.step < 0)
        rows, columns = (span[::-1] if span.step < 0 else span for span in (rows, columns))
        return self.stored.to_rgb(*((columns, rows) if transpose else (rows, columns)), turn.upright)

    def in_rgb(self) -> "Frame":
        """The same pixels, all converted now."""
        return Frame(self.index, self.time, self[:, :]) if isinstance(self.stored, Yuv) else self

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self[:, :], dtype, order="C", copy=True) if copy else np.ascontiguousarray(self[:, :], dtype)
