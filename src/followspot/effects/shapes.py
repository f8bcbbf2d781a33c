"""Boxes, ovals and outlines as masks. Each is solid up to its edge, and fades over `feather` pixels beyond it."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from followspot.boxes import Box
from followspot.targets.curves import Values
from followspot.video import DrawableFrame, Mask

OUTWARDS = np.array([-1, -1, 1, 1])  # for left, top, right and bottom
_FEATHER_STEPS = 20  # enough for a soft edge to look smooth


def box_mask(drawable: DrawableFrame, corners: Values, feather: float) -> Mask:
    xs, ys = _pixels_in(drawable, corners + OUTWARDS * feather)
    left, top, right, bottom = corners.tolist()
    across = _opacity(np.maximum(left - xs, xs - right), feather)
    down = _opacity(np.maximum(top - ys, ys - bottom), feather)
    alpha = np.tile(across, (len(down), 1))
    alpha[down < 255] = np.multiply.outer(down[down < 255].astype(np.uint16), across.astype(np.uint16) + 1) >> 8
    return _mask(xs, ys, alpha)


def oval_mask(drawable: DrawableFrame, corners: Values, feather: float) -> Mask:
    """It touches the sides of `corners`. Its soft edge is narrower where it is."""
    xs, ys = _pixels_in(drawable, corners + OUTWARDS * feather)
    (x, y), (across, down) = corners.reshape(2, 2).mean(0).tolist(), ((corners[2:] - corners[:2]) / 2).tolist()
    step = max(int(feather / _FEATHER_STEPS), 1)
    columns, rows = (places[::step] + (step - 1) / 2 for places in (xs, ys))
    radius = np.sqrt(np.add.outer(((rows - y) / down) ** 2, ((columns - x) / across) ** 2))
    alpha = _opacity((radius - 1) * max(across, down) - (step - 1), feather)
    return _mask(xs, ys, alpha.repeat(step, 1)[:, : len(xs)].repeat(step, 0)[: len(ys)])


def outline_mask(
    drawable: DrawableFrame, region: Box, logits: NDArray[np.float32], margin: float, feather: float
) -> Mask:
    """`logits` are stretched over `region`."""
    cell = np.divide(region[2:], len(logits))
    reach = margin + feather
    xs, ys = _pixels_in(drawable, np.array(region.corners) + OUTWARDS * reach)
    if not (xs.size and ys.size and logits.max() > 0):
        return _mask(xs[:0], ys[:0], np.empty((0, 0), np.uint8))
    # Near the edge, a logit over its slope is the distance to it.
    slope = np.hypot(*np.gradient(logits, *cell[::-1]))
    outside = (-logits / (slope + 1e-6)).clip(-1.5 * cell.max(), 1.5 * cell.max())
    border = np.ceil((reach + 2) / cell).astype(int) + 1
    outside = np.pad(outside, border[::-1, None].repeat(2, 1), constant_values=cell.min() / 2)
    is_inside = outside < 0
    beyond, within = (_distances(each, cell) for each in (is_inside, ~is_inside))
    is_at_edge = np.maximum(beyond, within) <= 1.5 * cell.max()
    outside = np.where(is_at_edge, outside, np.where(is_inside, cell.min() / 2 - within, beyond - cell.min() / 2))
    corners = np.array([[xs[0], ys[0]], [xs[-1] + 1, ys[-1] + 1]]) - 0.5
    part = ((corners - region[:2]) / cell + border).clip(0, outside.shape[::-1]).ravel().tolist()
    enlarged = Image.fromarray(outside.astype(np.float32)).resize((len(xs), len(ys)), Image.Resampling.BILINEAR, part)
    return _mask(xs, ys, _opacity(np.asarray(enlarged) - np.float32(margin), feather))


def _distances(inside: NDArray[np.bool_], cell: Values) -> Values:
    """From each cell to the nearest that is inside: first along the columns, then across them."""
    squares = np.where(inside, 0, np.inf)
    for step in cell[::-1]:
        places, nearest = np.arange(len(squares))[:, None] * step, np.full_like(squares, np.inf)
        for row in np.flatnonzero(np.isfinite(squares).any(1)):
            np.minimum(nearest, squares[row] + (places - places[row]) ** 2, out=nearest)
        squares = nearest.T
    return np.sqrt(squares)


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
