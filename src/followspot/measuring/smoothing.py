"""Position, velocity and acceleration from jittery points, by a Whittaker-Eilers filter of varying strength.

The filter's penalty is on the third derivative, so steady acceleration passes unchanged, also at the ends.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from whittaker_eilers import WhittakerSmoother

from followspot.measuring.points import Flags, Values

_Points = NDArray[np.complex128]  # x + iy

_REACHES = 1, 2, 4, 8, 16, 32, 64  # frames: one over the filter's cut-off, in radians a frame
_APART = 1e6  # between pieces on the filter's axis, so that one call smooths each on its own
_FEWEST = 5  # points from which noise can be told
_NOISE_BLOCK = 64  # frames over which the noise counts as the same
_CHANGE = 0.85  # about twice what noise alone changes from one strength to the next, in noises over the reach's root
# A tracker's box also wanders slowly, which looks like no noise but would swamp the derivatives.
_WANDER_NOISES, _WANDER_SIZES = 20.0, 0.05
_WANDER_SHARES = 0.0, 0.15, 1.0  # allowed for in position, velocity and acceleration
_CORNER_WANDER = 0.3
_CORNER_RADII = 3, 6, 12, 24  # frames on either side
_CORNER_NOISES = 4.5  # which noise alone reaches on one frame in 25,000
_CORNER_MISFIT = 0.5  # as a corner may lie between two frames


class Smoothed(NamedTuple):
    position: Values  # [n, 2], as are the next two
    velocity: Values  # NaN for a point that stands alone
    acceleration: Values  # NaN for fewer than three
    noise: Values  # [n]: the standard deviation of each coordinate


class _Pieces:
    """Runs of points that are smoothed apart. Each array has an entry for each point."""

    def __init__(self, is_first: Flags) -> None:
        starts = np.flatnonzero(is_first)
        self.is_first, self.places, self.number = is_first, np.arange(len(is_first)), np.cumsum(is_first) - 1
        self.first, self.last = starts[self.number], np.append(starts[1:], len(is_first))[self.number] - 1
        self.length = self.last - self.first + 1
        self.room = np.minimum(self.places - self.first, self.last - self.places)  # on both sides

    def window(self, radius: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        return np.maximum(self.places - radius, self.first), np.minimum(self.places + radius, self.last) + 1


def smooth(times: Values, points: Values, is_first: Flags, size: float, least_noise: float = 0) -> Smoothed:
    """`is_first` marks each point that has nothing to do with the one before. `size` is the target's.

    Ever stronger filters are tried, and each point keeps the last one that moves its surroundings no more than noise
    explains.
    """
    path, pieces = points[:, 0] + 1j * points[:, 1], _Pieces(is_first)
    noise = np.full(len(path), max(least_noise, 1e-4 * size))
    if (pieces.length >= _FEWEST).any():
        tick = float(np.median(np.diff(times)[~is_first[1:]]))
        noise = np.maximum(noise, _noise(times, path, pieces))
        wander = np.minimum(_WANDER_NOISES * noise, _WANDER_SIZES * size)
        pieces = _split_at_corners(path, pieces, np.maximum(noise, _CORNER_WANDER * wander))
        results = _blended(times, tick, path, pieces, noise, wander)
    else:
        results = [path, *_derivatives(times, path, pieces)]
    position, velocity, acceleration = (np.column_stack([each.real, each.imag]) for each in results)
    return Smoothed(position, velocity, acceleration, noise)


def _blended(
    times: Values, tick: float, path: _Points, pieces: _Pieces, noise: Values, wander: Values
) -> list[_Points]:
    results = [path.copy(), *_derivatives(times, path, pieces)]
    weights = np.ones((len(results), len(path)))
    for reach in _REACHES:
        fits = _filtered(times, tick, path, pieces, reach)
        moved, near = fits[0] - path, pieces.window(reach)
        change = _mean((moved.real**2 + moved.imag**2) / 2, *pieces.window(3 * reach)).clip(0)
        from_noise = (_CHANGE * noise) ** 2 * (4 if reach == 1 else 1 / reach)
        for result, fit, weight, share in zip(results, fits, weights, _WANDER_SHARES, strict=True):
            # Fading from one strength into the next leaves no steps in the path.
            weight *= _mean((2 - np.sqrt(change / (from_noise + (share * wander) ** 2))).clip(0, 1), *near)
            result += weight * (fit - result)
        path = fits[0]
    return results


def _filtered(times: Values, tick: float, path: _Points, pieces: _Pieces, reach: int) -> list[_Points]:
    """With its two derivatives. `path` has been through half this reach, so a few of its points say it all."""
    strides = np.clip(pieces.length // _FEWEST, 1, max(reach // 2, 1))
    is_short_of_end = pieces.last - pieces.places > strides // 2
    is_kept = (((pieces.places - pieces.first) % strides == 0) & is_short_of_end) | (pieces.places == pieces.last)
    knots, coarse = times[is_kept], _Pieces(pieces.is_first[is_kept])
    # A reach beyond the piece's length would change nothing but the rounding errors.
    reaches = np.minimum(reach, pieces.length[is_kept])
    axis = (knots - knots[coarse.first]) / (tick * reaches)
    axis += coarse.number * (_APART + axis.max())
    # A third divided difference is a sixth of the derivative.
    smoother = WhittakerSmoother(36, 3, len(knots), axis.tolist())
    x, y = (np.array(smoother.smooth(part.tolist())) for part in (path[is_kept].real, path[is_kept].imag))
    fits = [x + 1j * y, *_derivatives(knots, x + 1j * y, coarse)]
    if is_kept.all():
        return fits
    position, velocity, acceleration = (np.interp(times, knots, fit) for fit in fits)
    before = np.cumsum(is_kept) - 1
    sag = (times - knots[before]) * (knots[before + ~is_kept] - times) / 2
    return [np.where(is_kept, position, position - sag * acceleration), velocity, acceleration]


def _noise(times: Values, path: _Points, pieces: _Pieces) -> Values:
    """From medians of the fourth difference: over the whole track, or nearby where that is more."""
    difference, gain = path, (-1.0) ** pieces.places
    for order in range(1, 5):
        spans = times[order:] - times[:-order]
        difference, gain = np.diff(difference) / spans, np.diff(gain) / spans
    places = np.flatnonzero(pieces.room >= 2)
    sizes = abs(difference / gain)[places - 2] / 0.616  # the median that noise of 1 gives
    count = len(sizes) // _NOISE_BLOCK
    if not count:
        return np.full(len(path), np.median(sizes))
    nearby = np.median(sizes[: count * _NOISE_BLOCK].reshape(count, _NOISE_BLOCK), 1)
    middles = places[_NOISE_BLOCK // 2 :: _NOISE_BLOCK][:count]
    return np.maximum(np.interp(pieces.places, middles, nearby), np.median(sizes))


def _split_at_corners(path: _Points, pieces: _Pieces, noise: Values) -> _Pieces:
    """At each bounce or sudden turn, start or stop: where a kink explains what a curve can't."""
    for radius in _CORNER_RADII:
        if not (has_room := pieces.room >= radius).any():
            break
        offsets = np.linspace(-1, 1, 2 * radius + 1)
        cubic = np.vander(offsets, 4)
        beyond_cubic = np.eye(len(offsets)) - cubic @ np.linalg.pinv(cubic)
        shapes = np.array([abs(offsets), offsets**4]) @ beyond_cubic
        kink_shape, curve_shape = shapes / np.linalg.norm(shapes, axis=1, keepdims=True)
        kink = abs(np.convolve(path, kink_shape, "same")) * has_room
        peaks = np.flatnonzero(kink > _CORNER_NOISES * noise)
        peaks = peaks[sliding_window_view(np.pad(kink, radius), len(offsets))[peaks].argmax(1) == radius]
        around = sliding_window_view(path, len(offsets))[peaks - radius]
        unexplained = (abs(around @ beyond_cubic) ** 2).sum(1) - kink[peaks] ** 2
        allowed = 4 * len(offsets) * noise[peaks] ** 2 + _CORNER_MISFIT * kink[peaks] ** 2
        peaks = peaks[(unexplained < allowed) & (kink[peaks] > abs(around @ curve_shape))]
        is_first = pieces.is_first.copy()
        is_first[peaks + (kink[peaks + 1] > kink[peaks - 1])] = True
        pieces = _Pieces(is_first)
    return pieces


def _mean(values: Values, start: NDArray[np.intp], stop: NDArray[np.intp]) -> Values:
    sums = np.concatenate([[0], np.cumsum(values)])
    return (sums[stop] - sums[start]) / (stop - start)


def _derivatives(times: Values, path: _Points, pieces: _Pieces) -> tuple[_Points, _Points]:
    """Those of the parabola through each point and its two nearest in the piece."""
    a = np.maximum(np.minimum(pieces.places - 1, pieces.last - 2), pieces.first)
    b, c = np.minimum(a + 1, pieces.last), np.minimum(a + 2, pieces.last)
    with np.errstate(invalid="ignore"):
        before, after = (path[b] - path[a]) / (times[b] - times[a]), (path[c] - path[b]) / (times[c] - times[b])
        acceleration = 2 * (after - before) / (times[c] - times[a])
    return before + np.where(b == c, 0, acceleration) * (times - (times[a] + times[b]) / 2), acceleration
