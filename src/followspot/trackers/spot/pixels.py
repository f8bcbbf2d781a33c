"""Matching plain pixels by Fourier correlation: far cheaper than the network, and exact while nothing changes."""

from functools import lru_cache

import numpy as np

from followspot.crops import Picture, Pixels, crop
from followspot.trackers.spot.network import Floats

MARGIN = 1.15  # a template shows a little more than the box, so that a plain target has edges
GREY = np.full((1, 3), 1 / 3, np.float32)
COLOUR = np.array([GREY[0], (0.7, -0.7, 0), (0.35, 0.35, -0.7)], np.float32)
_NOISE = 1.0  # in squared grey levels: flat patches match nothing


def planes(pixels: Pixels, channels: Floats) -> Floats:
    """Brightness less its mean, then any colour planes."""
    mixed = channels @ pixels.reshape(-1, 3).T.astype(np.float32)
    mixed[0] -= mixed[0].sum() / mixed.shape[1]
    return mixed.reshape(-1, *pixels.shape[:2])


class Template:
    """A patch's `planes`, to look for in square windows. Mean brightness is ignored; contrast and colour count."""

    def __init__(self, patch: Floats, window_side: int) -> None:
        self.planes = patch
        self.energy = float(np.vdot(patch, patch)) + _NOISE * patch[0].size
        self._spectrum = np.fft.rfft2(patch, (window_side, window_side)).conj()

    def similarity(self, window: Floats) -> Floats:
        """For each place of the patch's corner inside the window: 1 for a copy, about 0 for something unrelated."""
        down, across = (_running_sums(window.shape[1], length) for length in self.planes.shape[1:])
        products = np.fft.irfft2((np.fft.rfft2(window) * self._spectrum).sum(0))[: len(down), : len(across)]
        squares = down @ (window * window).sum(0) @ across.T
        energy = squares - (down @ window[0] @ across.T) ** 2 / self.planes[0].size
        return 2 * products / (np.maximum(energy, 0) + self.energy)


@lru_cache(maxsize=128)
def _running_sums(side: int, length: int) -> Floats:
    """The matrix that sums each run of `length` values."""
    shape = (side - length + 1, side)
    return np.tri(*shape, length - 1, np.float32) - np.tri(*shape, -1, np.float32)


class Keyframe:
    """The target as the network last saw it."""

    SIDE, REACH = 20, 5  # of the template, and how far it may shift, in its own pixels
    _SHIFTS = np.arange(-REACH, REACH + 1)
    _RELUCTANCE = 0.001 * (_SHIFTS**2 + _SHIFTS[:, None] ** 2)  # along an edge, all shifts match alike
    _FROM_CENTRE = np.linspace(-1, 1, SIDE, dtype=np.float32) * (SIDE - 1) / SIDE
    _SLOPE = np.gradient(np.eye(SIDE, dtype=np.float32), axis=0)

    def __init__(self, picture: Picture, box: Floats) -> None:
        self._template = Template(self._cut(picture, box, self.SIDE), self.SIDE + 2 * self.REACH)
        grey = self._template.planes[0]
        across, down = grey @ self._SLOPE.T, self._SLOPE @ grey
        outwards = across * self._FROM_CENTRE + down * self._FROM_CENTRE[:, None]
        # How the patch changes as the target moves right, moves down or grows, by one pixel at its edge.
        self._changes = -np.array([across, down, outwards]).reshape(3, -1)
        overlap = self._changes @ self._changes.T
        self._inverse = np.linalg.inv(overlap + np.eye(3) * (0.02 * overlap.trace() + 1))

    def find(self, picture: Picture, near: Floats) -> tuple[Floats, float]:
        """The target's box to a fraction of a pixel, and its similarity to the keyframe."""
        window = self._cut(picture, near, self.SIDE + 2 * self.REACH)
        similarity = self._template.similarity(window)
        row, column = divmod(int((similarity - self._RELUCTANCE).argmax()), len(similarity))
        # One Gauss-Newton step from the best whole pixel.
        patch = window[0, row : row + self.SIDE, column : column + self.SIDE].ravel()
        patch = patch - patch.sum() / len(patch)
        pull = self._changes @ (patch - self._template.planes.ravel())
        step = (self._inverse @ pull).clip(-1, 1)
        explained = step @ pull / (patch @ patch + self._template.energy)
        dx, dy, growth = step.tolist()
        shift = np.array([column + dx - self.REACH, row + dy - self.REACH]) * (MARGIN / self.SIDE)
        box = np.concatenate([near[:2] + shift * near[2:], near[2:] * (1 + growth * 2 / self.SIDE)])
        return box, float(similarity[row, column] + explained)

    def _cut(self, picture: Picture, box: Floats, side: int) -> Floats:
        x, y, width, height = box.tolist()
        width, height = (length * MARGIN * side / self.SIDE for length in (width, height))
        return planes(crop(picture, (x - width / 2, y - height / 2, width, height), side, side), GREY)
