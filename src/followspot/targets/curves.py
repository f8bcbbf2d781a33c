"""Smoothing a track, and thinning it to a few keys."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from followspot.targets.rows import Track
from followspot.trackers.base import State

Values = NDArray[np.float64]

_LONGEST_SEGMENT = 1024  # frames between keys; it keeps thinning linear in a track's length


def gaussian(values: Values, sigma: float) -> Values:
    """Smooths [n, k] along n. The ends are mirrored through their own points, so steady motion stays as it is."""
    radius = min(math.ceil(3 * sigma), len(values) - 1)
    if radius < 1:
        return values
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    padded = np.pad(values, ((radius, radius), (0, 0)), "reflect", reflect_type="odd")
    return np.column_stack([np.convolve(column, kernel / kernel.sum(), "valid") for column in padded.T])


def interpolated(at: NDArray[np.int64], frames: NDArray[np.int64], values: Values) -> Values:
    """Straight lines between the rows of `values`, held before the first and after the last."""
    return np.column_stack([np.interp(at, frames, column) for column in values.T])


def smoothed(track: Track, sigma: float) -> Track:
    """Each stretch between given boxes and losses is smoothed on its own, which keeps its ends where they are."""
    result = track.boxes.copy()
    given = set(track.only(State.GIVEN).frames.tolist())
    for span in track.found().spans():
        first = int(np.searchsorted(track.frames, span.start))
        knots = sorted({0, len(span) - 1, *(place for place, frame in enumerate(span) if frame in given)})
        for start, end in pairwise(knots):
            boxes = result[first + start : first + end + 1]
            centres, sizes = (
                gaussian(boxes[:, :2] + boxes[:, 2:] / 2, sigma),
                np.exp(gaussian(np.log(boxes[:, 2:]), sigma)),
            )
            boxes[1:-1] = np.hstack([centres - sizes / 2, sizes])[1:-1]
    return track.with_columns(box=result)


def thinned(segment: Track, error: float | None, decimals: int = 2) -> Track:
    """The rows to keep as keys, so that straight lines between them miss no edge or side by more than `error` pixels.

    It allows for keys being written with `decimals`. Given boxes stay. This is Douglas and Peucker's method.
    """
    if error is None:
        return segment
    exact, written = (
        np.hstack([boxes, boxes[:, :2] + boxes[:, 2:]]) for boxes in (segment.boxes, segment.boxes.round(decimals))
    )
    keep = np.isin(segment.frames, segment.only(State.GIVEN).frames)
    keep[::_LONGEST_SEGMENT] = keep[-1] = True
    keys = np.flatnonzero(keep).tolist()
    pending = list(pairwise(keys))
    while pending:
        start, end = pending.pop()
        if end - start > 1:
            shares = np.arange(1, end - start)[:, None] / (end - start)
            misses = np.abs(written[start] + shares * (written[end] - written[start]) - exact[start + 1 : end]).max(1)
            if misses[worst := int(misses.argmax())] > error:
                keep[middle := start + 1 + worst] = True
                pending += [(start, middle), (middle, end)]
    return segment.take(keep)
