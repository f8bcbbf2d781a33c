"""Boxes and ovals as masks. Each is solid up to its edge, and fades over `feather` pixels beyond it."""

import numpy as np
from numpy.typing import NDArray

from followspot.targets.curves import Values
from followspot.video import DrawableFrame, Mask

OUTWARDS = np.array([-1, -1, 1, 1])  # for left, top, right and bottom


def box_mask(drawable: DrawableFrame, corners: Values, feather: float) -> Mask:
    xs, ys = _pixels_in(drawable, corners + OUTWARDS * feather)
    left, top, right, bottom = corners.tolist()
    across = _opacity(np.maximum(left - xs, xs - right), feather)
    down = _opacity(np.maximum(top - ys, ys - bottom), feather)
    alpha = np.multiply.outer(down.astype(np.uint16), across.astype(np.uint16) + 1) >> 8
    return _mask(xs, ys, alpha.astype(np.uint8))


def oval_mask(drawable: DrawableFrame, corners: Values, feather: float) -> Mask:
    """It touches the sides of `corners`."""
    xs, ys = _pixels_in(drawable, corners + OUTWARDS * feather)
    (x, y), (across, down) = corners.reshape(2, 2).mean(0).tolist(), ((corners[2:] - corners[:2]) / 2).tolist()
    u, v = ((xs - x) / across) ** 2, ((ys - y) / down)[:, None] ** 2
    radius = np.sqrt(u + v)
    slope = np.sqrt(u / across**2 + v / down**2) / (radius + 1e-9)  # of the radius, by pixel
    return _mask(xs, ys, _opacity((radius - 1) / (slope + 1e-9), feather))


def _pixels_in(drawable: DrawableFrame, corners: Values) -> list[NDArray[np.float32]]:
    """The centres of the columns and of the rows, in whole pairs so that they share no chroma with others."""
    pairs = corners.reshape(2, 2).clip(0, size := (drawable.width, drawable.height)) / 2
    starts, stops = 2 * np.floor(pairs[0]), np.minimum(2 * np.ceil(pairs[1]), size)
    return [np.arange(start + 0.5, stop, dtype=np.float32) for start, stop in zip(starts, stops, strict=True)]


def _opacity(outside: NDArray[np.float32], feather: float) -> NDArray[np.uint8]:
    """From how many pixels lie between each place and the shape."""
    return np.asarray(np.clip(128 + 255 * (feather / 2 - outside) / max(feather, 1), 0, 255), np.uint8)


def _mask(xs: NDArray[np.float32], ys: NDArray[np.float32], alpha: NDArray[np.uint8]) -> Mask:
    return Mask(int(xs[0]), int(ys[0]), alpha) if alpha.size else Mask(0, 0, alpha)
