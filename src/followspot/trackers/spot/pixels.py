"""Matching plain pixels by Fourier correlation: far cheaper than the network, and exact while nothing changes."""

from functools import lru_cache

import numpy as np

from followspot.crops import Picture, Pixels, crop
from followspot.trackers.spot.network import Floats

MARGIN = 1.15  # a template shows a little more than the box, so that a plain target has edges
GREY = np.full((1, 3), 1 / 3, np.float32)
COLOUR = np.array([GREY[0], (0.7, -0.7, 0), (0.35, 0.35, -0.7)], np.float32)
_NOISE = 2.0  # in squared grey levels: flat patches match nothing


class Template:
    """A patch to look for in square windows. Its mean brightness is ignored; its contrast and colour count."""

    def __init__(self, patch: Pixels, window_side: int, channels: Floats) -> None:
        self._channels, self._shape = channels, patch.shape[:2]
        planes = self._planes(patch)
        planes[0] -= planes[0].sum() / planes[0].size
        self._energy = float((planes * planes).sum()) + _NOISE * planes[0].size
        self._spectrum = np.fft.rfft2(planes, (window_side, window_side)).conj()

    def similarity(self, window: Pixels) -> Floats:
        """For each place of the patch's corner inside the window: 1 for a copy, about 0 for something unrelated."""
        planes = self._planes(window)
        planes[0] -= planes[0, 0, 0]  # keeps the sums of squares within float32's precision
        down, across = (_running_sums(len(window), length) for length in self._shape)
        products = np.fft.irfft2((np.fft.rfft2(planes) * self._spectrum).sum(0))[: len(down), : len(across)]
        squares = down @ (planes * planes).sum(0) @ across.T
        energy = squares - (down @ planes[0] @ across.T) ** 2 / (self._shape[0] * self._shape[1])
        return 2 * products / (np.maximum(energy, 0) + self._energy)

    def _planes(self, pixels: Pixels) -> Floats:
        return (self._channels @ pixels.reshape(-1, 3).T.astype(np.float32)).reshape(-1, *pixels.shape[:2])


@lru_cache(maxsize=128)
def _running_sums(side: int, length: int) -> Floats:
    """The matrix that sums each run of `length` values."""
    shape = (side - length + 1, side)
    return np.tri(*shape, length - 1, np.float32) - np.tri(*shape, -1, np.float32)


class Keyframe:
    """The target as the network last saw it."""

    SIDE, REACH = 20, 6  # of the template, and how far it may shift, in its own pixels
    _SHIFTS = np.arange(-REACH, REACH + 1)
    _RELUCTANCE = 0.001 * (_SHIFTS**2 + _SHIFTS[:, None] ** 2)  # along an edge, all shifts match alike

    def __init__(self, picture: Picture, box: Floats) -> None:
        self._pixel = box[2:] * (MARGIN / self.SIDE)
        self._template = Template(self._cut(picture, box[:2], self.SIDE), self.SIDE + 2 * self.REACH, GREY)

    def find(self, picture: Picture, near: Floats) -> tuple[Floats, float]:
        """The target's centre to a fraction of a pixel, and the similarity there."""
        similarity = self._template.similarity(self._cut(picture, near, self.SIDE + 2 * self.REACH))
        row, column = divmod(int((similarity - self._RELUCTANCE).argmax()), len(similarity))
        if max(abs(row - self.REACH), abs(column - self.REACH)) == self.REACH:
            return near, 0.0
        dx, gain_x = _summit(*similarity[row, column - 1 : column + 2].tolist())
        dy, gain_y = _summit(*similarity[row - 1 : row + 2, column].tolist())
        shift = (column + dx - self.REACH, row + dy - self.REACH)
        return near + self._pixel * shift, min(float(similarity[row, column]) + gain_x + gain_y, 1.0)

    def _cut(self, picture: Picture, centre: Floats, side: int) -> Pixels:
        (x, y), (width, height) = centre.tolist(), (self._pixel * side).tolist()
        return crop(picture, (x - width / 2, y - height / 2, width, height), side, side)


def _summit(before: float, middle: float, after: float) -> tuple[float, float]:
    """Where the parabola through three values peaks, and how far above the middle one."""
    offset = min(max((after - before) / max(4 * middle - 2 * (before + after), 1e-6), -0.5), 0.5)
    return offset, offset * (after - before) / 4
