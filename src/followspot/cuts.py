"""Noticing cuts, from about a thousand pixels of each frame."""

import math

import numpy as np
from numpy.typing import NDArray

from followspot.crops import Picture, thumbnail

_SIDE = 32  # samples along each side of a frame
_GREY = np.full(3, 1 / 3, np.float32)
_NOISE = 4.0  # grey levels: a flat picture's layout says nothing
_LEAST_CHANGE, _SURPRISE = 0.4, 3.0
_LEAST_AREA = 0.3  # of the picture; on a plain ground, things that move change the layout but little of the area
_SHAKE = 5  # samples by which the camera may jerk between frames


class CutDetector:
    """A cut changes the layout of light and dark far more than recent frames did, widely, and not by a shift."""

    def __init__(self) -> None:
        self._last = np.zeros((0, 0), np.float32)
        self._usual = 0.0

    def is_cut(self, picture: Picture) -> bool:
        """Whether this frame starts a new shot. Give it every frame, in either direction."""
        grey = thumbnail(picture, _SIDE).astype(np.float32) @ _GREY
        grey -= grey.sum() / grey.size
        last, self._last = self._last, grey
        if last.shape != grey.shape:
            return False
        floor = _NOISE**2 * grey.size
        scale = math.sqrt((np.vdot(grey, grey) + floor) * (np.vdot(last, last) + floor))
        change = 1 - (float(np.vdot(grey, last)) + floor) / scale
        least = max(_LEAST_CHANGE, min(_SURPRISE * self._usual, self._usual + 0.45))
        self._usual += 0.3 * (change - self._usual)
        if change < least or np.mean(abs(grey - last - np.median(grey - last)) > 2 * _NOISE) < _LEAST_AREA:
            return False
        return 1 - (_best_product(grey, last) + floor) / scale > 0.85 * _LEAST_CHANGE


def _best_product(first: NDArray[np.floating], second: NDArray[np.floating]) -> float:
    products = np.fft.irfft2(np.fft.rfft2(first) * np.fft.rfft2(second).conj(), first.shape)
    return float(np.roll(products, _SHAKE, (0, 1))[: 2 * _SHAKE + 1, : 2 * _SHAKE + 1].max())
