"""Copying a plane of samples from a place between samples."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BITS = 6  # of the weights, so that bytes can be summed in 16 bits
_STRIP = 2**18  # samples at a time, which stay in the processor's cache


def copy_shifted(source: NDArray[Any], target: NDArray[Any], top: float, left: float, outside: int, depth: int) -> None:
    """Bicubic, and several times as fast as Pillow, which can't know that all pixels share their weights."""
    if abs(source.strides[0]) < abs(source.strides[1]):  # work along the rows as they lie in memory
        source, target, top, left = source.T, target.T, left, top
    (row, down), (column, across) = (divmod(round(place * 2**_BITS), 2**_BITS) for place in (top, left))
    rows, columns = (
        range(max(-start, 0), min(have - start, wanted))
        for start, have, wanted in zip((row, column), source.shape, target.shape, strict=True)
    )
    if (len(rows), len(columns)) != target.shape:
        target[:] = outside
    if not (rows and columns):
        return
    if not (down or across):
        part = source[row + rows.start : row + rows.stop, column + columns.start : column + columns.stop]
        target[rows.start : rows.stop, columns.start : columns.stop] = part
        return
    height = math.ceil(_STRIP / len(columns))
    for strip in (rows[start : start + height] for start in range(0, len(rows), height)):
        taps = _with_neighbours(source, row + strip.start, len(strip), column + columns.start, len(columns), depth)
        shifted = _blended(_blended(taps, down).T, across).T
        target[strip.start : strip.stop, columns.start : columns.stop] = shifted.clip(0, 2**depth - 1, out=shifted)


def _with_neighbours(source: NDArray[Any], top: int, height: int, left: int, width: int, depth: int) -> NDArray[Any]:
    """With one more sample before and two after, on both axes. The edge's own are repeated."""
    part = source[max(top - 1, 0) : top + height + 2, max(left - 1, 0) : left + width + 2]
    taps = np.empty((height + 3, width + 3), np.int16 if depth == 8 else np.int32)
    y, x = int(top == 0), int(left == 0)
    bottom, right = y + part.shape[0], x + part.shape[1]
    taps[y:bottom, x:right] = part
    taps[:y], taps[bottom:] = taps[y], taps[bottom - 1]
    taps[:, :x], taps[:, right:] = taps[:, x : x + 1], taps[:, right - 1 : right]
    return taps


def _blended(taps: NDArray[Any], fraction: int) -> NDArray[Any]:
    """Along the first axis, by Catmull and Rom's cubic."""
    count, t = len(taps) - 3, fraction / 2**_BITS
    result = taps[1 : count + 1]
    if not fraction:
        return result
    weights = {0: -t * (1 - t) ** 2, 2: t * (1 + 4 * t - 3 * t**2), 3: -(t**2) * (1 - t)}
    whole = {tap: round(weight * 2 ** (_BITS - 1)) for tap, weight in weights.items()}
    result = result * (2**_BITS - sum(whole.values()))
    for tap, weight in whole.items():
        result += taps[tap : tap + count] * weight
    result += 2 ** (_BITS - 1)
    result >>= _BITS
    return result
