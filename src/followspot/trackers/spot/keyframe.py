"""Matching plain pixels by correlation: far cheaper than the network, and exact while nothing changes."""

import math
from functools import cached_property, lru_cache

import numpy as np

from followspot.crops import OUTSIDE, Picture, Pixels, crop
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


def similarity_map(patch: Floats, window: Floats) -> Floats:
    """For each place of the patch's corner inside the square window: 1 for a copy, about 0 for something unrelated.

    Both are `planes`. Mean brightness is ignored; contrast and colour count.
    """
    side = window.shape[1]
    down, across = (_running_sums(side, length) for length in patch.shape[1:])
    spectrum = (_spectrum(window, side) * _spectrum(patch, side).conj()).sum(0)
    products = np.fft.irfft(np.fft.ifft(spectrum, axis=0)[: len(down)])[:, : len(across)] * side**2
    # A row at a time, since BLAS would start threads for the whole product.
    sums, squares = (down[:, None] @ np.array([[window[0]], [(window * window).sum(0)]]) @ across.T)[:, :, 0]
    return _similarity(products, squares - sums**2 / patch[0].size, _energy(patch))


def _similarity(products: Floats, energies: Floats, patch_energy: float) -> Floats:
    return 2 * products / (np.maximum(energies, 0) + patch_energy)


def _energy(patch: Floats) -> float:
    return float(np.vdot(patch, patch)) + _NOISE * patch[0].size


def _spectrum(patch: Floats, side: int) -> np.ndarray:
    """Divided by `side`. Without a `norm` NumPy works in double precision, and `rfft2` has slow checks."""
    return np.fft.fft(np.fft.rfft(patch, side, norm="ortho"), side, axis=1, norm="ortho")


@lru_cache(maxsize=128)
def _running_sums(side: int, length: int) -> Floats:
    """The matrix that sums each run of `length` values."""
    shape = (side - length + 1, side)
    return np.tri(*shape, length - 1, np.float32) - np.tri(*shape, -1, np.float32)


class Keyframe:
    """The target as the network last saw it."""

    SIDE, REACH = 20, 5  # of the template, and how far it may shift, in its own pixels
    WINDOW = SIDE + 2 * REACH
    _BANDS = _running_sums(WINDOW, SIDE).astype(float)
    _ROWS = np.add.outer(np.arange(2 * REACH + 1), np.arange(SIDE))
    _COLUMNS = np.subtract.outer(np.arange(WINDOW), np.arange(2 * REACH + 1)).clip(0, SIDE - 1)
    _SHIFTS = np.arange(-REACH, REACH + 1)
    _RELUCTANCE = 0.001 * (_SHIFTS**2 + _SHIFTS[:, None] ** 2)  # along an edge, all shifts match alike
    _FROM_CENTRE = np.linspace(-1, 1, SIDE) * (SIDE - 1) / SIDE
    _IS_MIDDLE = (np.hypot(_FROM_CENTRE, _FROM_CENTRE[:, None]) < 0.75).ravel()
    _MIDDLE = _IS_MIDDLE / _IS_MIDDLE.sum() - ~_IS_MIDDLE / (~_IS_MIDDLE).sum()  # less the rim
    _SLOPE = np.asarray(np.gradient(np.eye(SIDE), axis=0))
    _ONES = np.ones((SIDE, SIDE))

    def __init__(self, picture: Picture, box: Floats) -> None:
        self._outside = _level_at_edge(picture, box)
        pixels = self._cut(picture, box, self.SIDE)
        self._channel = self._telling_channel(pixels)
        grey = self._mixed(pixels)
        self._grey = grey = grey - grey.sum() / grey.size
        # How the patch changes as the target moves left, moves up or shrinks, by one pixel at its edge.
        across, down = grey @ self._SLOPE.T, self._SLOPE @ grey
        outwards = across * self._FROM_CENTRE + down * self._FROM_CENTRE[:, None]
        # All that `_refine` needs of a patch is its products with these. The rest is quicker in plain floats.
        self._basis = np.array([across, down, outwards, grey, self._ONES]).reshape(5, -1)
        *self._overlaps, (*_, squares, _), _ = (self._basis @ self._basis.T).tolist()
        self._energy = squares + _NOISE * grey.size
        self._inverse = _damped_inverse(self._overlaps)

    def find(self, picture: Picture, near: Floats) -> tuple[Floats, float]:
        """The target's box to a fraction of a pixel, and its similarity to the keyframe."""
        window = self._mixed(self._cut(picture, near, self.WINDOW))
        (dx, dy, growth), similarity = self._refine(window, self.REACH, self.REACH)
        if similarity < 0.9 or max(abs(dx), abs(dy)) > 0.5:  # it is not quite where it was expected
            matches = self._matches(window) - self._RELUCTANCE
            (dx, dy, growth), similarity = self._refine(window, *divmod(int(matches.argmax()), len(matches)))
        x, y, w, h = near.tolist()
        zoom = 1 + growth * 2 / self.SIDE
        box = x + dx * _extent(w) / self.SIDE, y + dy * _extent(h) / self.SIDE, w * zoom, h * zoom
        return np.array(box), similarity

    def _matches(self, window: Floats) -> Floats:
        """The `similarity_map`, by products of matrices: at this size they take a quarter of the FFT's time."""
        products = window.take(self._ROWS, 0).reshape(len(self._ROWS), -1) @ self._slid
        sums, squares = self._BANDS @ np.array([window, window * window]) @ self._BANDS.T
        return _similarity(products, squares - sums * sums / self.SIDE**2, self._energy)

    @cached_property
    def _slid(self) -> Floats:
        return (self._grey.take(self._COLUMNS, 1) * self._BANDS.T).reshape(-1, len(self._ROWS))

    def _refine(self, window: Floats, row: int, column: int) -> tuple[tuple[float, float, float], float]:
        """One Gauss-Newton step from a whole pixel: the shift and growth, and the similarity that they reach."""
        patch = window[row : row + self.SIDE, column : column + self.SIDE].ravel()
        *products, shared, total = (self._basis @ patch).tolist()
        mean = total / len(patch)
        a, b, c = [
            own + mean * ones - product for (*_, own, ones), product in zip(self._overlaps, products, strict=True)
        ]
        dx, dy, growth = [min(max(p * a + q * b + r * c, -1), 1) for p, q, r in self._inverse]
        similarity = (2 * shared + a * dx + b * dy + c * growth) / (float(patch @ patch) - mean * total + self._energy)
        return (column + dx - self.REACH, row + dy - self.REACH, growth), similarity

    def _mixed(self, pixels: Pixels) -> Floats:
        return (pixels.reshape(-1, 3).astype(float) @ self._channel).reshape(pixels.shape[:2])

    def _cut(self, picture: Picture, box: Floats, side: int) -> Pixels:
        x, y, w, h = box.tolist()
        width, height = (_extent(length) * side / self.SIDE for length in (w, h))
        return crop(picture, (x - width / 2, y - height / 2, width, height), side, side, self._outside)

    def _telling_channel(self, pixels: Pixels) -> Floats:
        """Grey, plus the colour by which the target stands out. In grey alone an orange ball can vanish."""
        contrast = (self._MIDDLE @ pixels.reshape(-1, 3).astype(float)).tolist()
        brightness = sum(contrast) / 3
        tint = [each - brightness for each in contrast]
        gain = math.copysign(1, brightness) / (math.hypot(*tint) + 30)
        return np.array([1 / 3 + gain * each for each in tint])


def _damped_inverse(rows: list[list[float]]) -> list[tuple[float, float, float]]:
    """Of the symmetric 3 by 3 matrix in the corner. `np.linalg.inv` takes many times as long."""
    (a, b, c, *_), (_, d, e, *_), (_, _, f, *_) = rows
    damping = 0.02 * (a + d + f) + 1
    a, d, f = a + damping, d + damping, f + damping
    p, q, r, s, t, u = d * f - e * e, c * e - b * f, b * e - c * d, a * f - c * c, b * c - a * e, a * d - b * b
    scale = 1 / (a * p + b * q + c * r)
    return [(x * scale, y * scale, z * scale) for x, y, z in ((p, q, r), (q, s, t), (r, t, u))]


def _level_at_edge(picture: Picture, box: Floats) -> int:
    """The grey to pad with. Against any other, the frame's edge would match itself even after the target has gone."""
    (x, y, w, h), (height, width) = box.tolist(), picture.shape[:2]
    left, top, right, bottom = max(x - w, 0), max(y - h, 0), min(x + w, width), min(y + h, height)
    if left > 0 and top > 0 and right < width and bottom < height:
        return OUTSIDE
    return int(crop(picture, (left, top, right - left, bottom - top), 8, 8).mean())


def _extent(length: float) -> float:
    """The pixels that a keyframe spans. A speck has too few of its own to match."""
    return max(length * MARGIN, 8.0)
