"""VOT's rotated boxes. Its toolkit counts whole pixels, which on small targets differs clearly from exact areas."""

import numpy as np
from numpy.typing import NDArray

from followspot.datasets.regions import Floats, Regions, bounds

_FAR = 2**20  # beyond any frame, and exact in float32


def upright_box(polygon: Floats) -> Floats:
    """The box that VOT trackers start from: the shape of the bounds, at the polygon's centre and with its area."""
    x, y = polygon[0::2], polygon[1::2]
    sides = np.array([np.ptp(x), np.ptp(y)])
    sides *= np.sqrt(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 / sides.prod())
    return np.array([x.mean() - sides[0] / 2, y.mean() - sides[1] / 2, *sides])


def pixel_iou(first: Regions, second: Regions, size: tuple[int, int]) -> Floats:
    """Shared pixels over covered pixels, inside the frame. Polygons are convex; 0 where a region is missing.

    A convex shape covers one span of each pixel row, so spans are counted and nothing is drawn.
    """
    width, height = size
    shapes = [_corners(first), _corners(second)]
    known = ~np.isnan(shapes[0].sum(1) + shapes[1].sum(1))
    shapes = [corners[known] for corners in shapes]
    rows_of_both = np.concatenate([corners[:, 1::2] for corners in shapes], 1)
    top = rows_of_both.min(1).clip(0, height).astype(int)
    counts = rows_of_both.max(1).clip(-1, height - 1).astype(int) + 1 - top
    rows = (np.arange(counts.sum()) + (top - counts.cumsum() + counts).repeat(counts)).astype(np.float32)
    (left, right), (other_left, other_right) = (_spans(corners, counts, rows, width) for corners in shapes)
    frame = np.arange(len(counts)).repeat(counts)
    shared = np.bincount(frame, (np.minimum(right, other_right) - np.maximum(left, other_left)).clip(0), len(counts))
    covered = np.bincount(frame, (right - left).clip(0) + (other_right - other_left).clip(0), len(counts)) - shared
    overlaps = np.zeros(len(known))
    overlaps[known] = shared / np.maximum(covered, 1)
    return overlaps


def _corners(regions: Regions) -> NDArray[np.float32]:
    """[N, 8]: the outermost pixels."""
    x, y, w, h = np.where((regions.boxes[:, 2:] > 0.5).all(1), regions.boxes.T.round(), np.nan)
    corners = np.stack([x, y, x + w - 1, y, x + w - 1, y + h - 1, x, y + h - 1], 1)
    if regions.polygons is not None:
        corners = np.where(np.isnan(regions.polygons), corners, regions.polygons.round())
    return corners.clip(-_FAR, _FAR).astype(np.float32)


def _spans(corners: NDArray, counts: NDArray, rows: NDArray, width: int) -> tuple[NDArray, NDArray]:
    """On each row, the first covered column and the one after the last."""
    x, y = corners[:, 0::2].T, corners[:, 1::2].T
    if (x[0] == x[3]).all() and (x[1] == x[2]).all() and (y[0] == y[1]).all() and (y[2] == y[3]).all():
        left, top, w, h = (values.repeat(counts) for values in bounds(corners).T)
        right = np.where((rows >= top) & (rows <= top + h), left + w, -1)
    else:
        left, right = np.full(len(rows), _FAR, np.float32), np.full(len(rows), -1, np.float32)
        for start, end in zip(range(4), (1, 2, 3, 0), strict=True):
            with np.errstate(divide="ignore", invalid="ignore"):  # a level edge gives NaN; its neighbours cover it
                along = (rows - y[start].repeat(counts)) / (y[end] - y[start]).repeat(counts)
                crossing = np.floor(x[start].repeat(counts) + along * (x[end] - x[start]).repeat(counts) + 1e-4)
            crosses = (along >= 0) & (along <= 1)
            np.minimum(left, crossing, out=left, where=crosses)
            np.maximum(right, crossing, out=right, where=crosses)
    return left.clip(0), (right + 1).clip(None, width)
