"""One target's motion on the frames that count."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from followspot.measuring.calibration import Calibration
from followspot.measuring.clock import Clock
from followspot.measuring.jumps import leaps_in
from followspot.measuring.points import Flags, Values
from followspot.measuring.settings import Settings
from followspot.measuring.smoothing import Smoothed, smooth
from followspot.targets import Track

_REST_SIZES = 0.1  # a target at rest moves less of its size than this in a second,
_REST_FRAMES = 25  # or in this many frames of a time-lapse
_REST_NOISES = 4.0  # or than this, where the noise is great
_SHORTEST_REST = 0.2  # of that time; a ball does not rest at the top of its flight
_HOP_SIZES, _HOP_NOISES = 0.05, 3.0  # a slow target's distance counts in hops that jitter can't make
_EDGE_NOISES, _EDGE_SIZES = 2.0, 0.02  # how far past a zone's edge jitter may reach
_WHOLE_PIXELS = 12**-0.5  # the noise that rounding adds


@dataclass(frozen=True, eq=False)
class Motion:
    """Arrays with an entry for each frame that counts. Lengths are in the calibration's unit."""

    track: Track  # all its rows in the measured range
    frames: NDArray[np.int64]
    times: Values
    seconds: Values  # for which each frame is on show
    is_first: Flags  # after a gap, a cut or a leap
    pixels: Values
    position: Values
    velocity: Values
    acceleration: Values
    steps: Values  # the distance since the frame before
    is_resting: Flags
    is_in: dict[str, Flags]  # by zone
    leaps: list[int]  # frames that the box jumps to

    @property
    def speed(self) -> Values:
        return np.hypot(*self.velocity.T)

    @property
    def heading(self) -> Values:
        """Degrees anticlockwise from the x axis, from -180 to 180. NaN at rest."""
        return np.where(self.is_resting, np.nan, np.degrees(np.arctan2(self.velocity[:, 1], self.velocity[:, 0])))

    @property
    def step_seconds(self) -> Values:
        return np.where(self.is_first, 0, np.diff(self.times, prepend=0))

    @property
    def top_speed(self) -> float:
        """At a stretch's ends the velocity is extrapolated, so it counts only as far as the path bears it out."""
        shown = np.divide(self.steps, self.step_seconds, out=np.zeros(len(self.steps)), where=~self.is_first)
        return float(np.fmin(self.speed, np.maximum(shown, np.roll(shown, -1))).max(initial=0))


def motion_of(
    track: Track, settings: Settings, clock: Clock, calibration: Calibration, cuts: Sequence[int], pixel_aspect: float
) -> Motion:
    counted = track.found() if settings.count_unsure else track.sure()
    points = counted.boxes[:, :2] + counted.boxes[:, 2:] * (0.5, 1 if settings.point == "foot" else 0.5)
    is_on_floor = ~np.isnan(calibration.position(points)[:, 0])
    counted, points = counted.take(is_on_floor), points[is_on_floor]

    leaps = np.setdiff1d(leaps_in(counted), cuts).tolist()
    frames, times, seconds = counted.frames, clock.at(counted.frames), clock.lengths(counted.frames)
    is_first = (np.diff(frames, prepend=-2) > 1) | np.isin(frames, [*cuts, *leaps])
    size = float(np.median(np.sqrt(counted.boxes[:, 2:].prod(1)))) if len(frames) else 1.0
    is_rounded = (counted.boxes % 1 == 0).all()
    smoothed = smooth(times, points, is_first, size, _WHOLE_PIXELS if is_rounded else 0)
    position = calibration.position(smoothed.position)
    velocity, acceleration = calibration.derivatives(smoothed.position, smoothed.velocity, smoothed.acceleration)

    moment = max(1.0, _REST_FRAMES * float(np.median(seconds))) if len(frames) else 1.0
    is_slow = np.hypot(*smoothed.velocity.T) < np.maximum(_REST_SIZES * size, _REST_NOISES * smoothed.noise) / moment
    is_slow |= _is_only_noise(smoothed, is_first)
    is_resting = is_slow.copy() if settings.rest_speed is None else np.hypot(*velocity.T) < settings.rest_speed
    for run in _runs(is_resting, np.zeros_like(is_first)):
        is_resting[run] = seconds[run].sum() >= _SHORTEST_REST * moment

    steps = np.where(is_first, 0, np.nan_to_num(np.hypot(*np.diff(position, axis=0, prepend=0).T)))
    hops = np.maximum(_HOP_SIZES * size, _HOP_NOISES * smoothed.noise)
    for run in _runs(is_slow, is_first):
        is_whole = is_first[run.start] and (run.stop == len(frames) or is_first[run.stop])
        _count_in_hops(steps[run], smoothed.position[run], position[run], hops[run].mean(), is_whole)

    jitter = np.maximum(_EDGE_NOISES * smoothed.noise, _EDGE_SIZES * size)
    is_in = {zone.name: zone.holds(smoothed.position, jitter, pixel_aspect) for zone in settings.zones}
    return Motion(
        track,
        frames,
        times,
        seconds,
        is_first,
        smoothed.position,
        position,
        velocity,
        acceleration,
        steps,
        is_resting,
        is_in,
        leaps,
    )


def _is_only_noise(smoothed: Smoothed, is_first: Flags) -> Flags:
    """A short stretch can't be smoothed much, so it may seem quick although it goes nowhere."""
    starts = np.flatnonzero(is_first)
    counts = np.diff(starts, append=len(is_first))
    extent = np.maximum.reduceat(smoothed.position, starts) - np.minimum.reduceat(smoothed.position, starts)
    return np.repeat((np.hypot(*extent.T) < _HOP_NOISES * smoothed.noise[starts]) & (counts > 1), counts)


def _runs(flags: Flags, is_first: Flags) -> list[slice]:
    """The stretches where `flags` holds, split before each of `is_first`."""
    starts = np.flatnonzero(is_first | np.diff(flags, prepend=False)).tolist()
    return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], len(flags)], strict=False) if flags[start]]


def _count_in_hops(steps: Values, pixels: Values, position: Values, hop: float, is_whole: bool) -> None:
    """Replaces the steps within a slow stretch by straight hops of at least `hop` pixels, and one for the remainder.

    A target that makes no hop in the whole time that it is seen has not moved.
    """
    path, ends = pixels.tolist(), [0]
    for place, point in enumerate(path):
        if math.dist(point, path[ends[-1]]) >= hop:
            ends.append(place)
    if ends == [0] and is_whole:
        steps[1:] = 0
    elif len(path) > 1:
        ends = sorted({*ends, len(path) - 1})
        steps[1:] = np.repeat(np.hypot(*np.diff(position[ends], axis=0).T) / np.diff(ends), np.diff(ends))
