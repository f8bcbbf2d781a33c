"""One target's motion on the frames that count."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from followspot.measuring.calibration import Calibration
from followspot.measuring.clock import Clock
from followspot.measuring.jumps import leaps_in
from followspot.measuring.points import Flags, Values
from followspot.measuring.resting import lasting, slowness_of, steps_of
from followspot.measuring.settings import Settings
from followspot.measuring.smoothing import smooth
from followspot.targets import Track
from followspot.targets.curves import interpolated

_EDGE_NOISES, _EDGE_SIZES = 2.0, 0.02  # how far past a zone's edge jitter may reach
_LONGEST_DOUBT, _OFF_PATH_SIZES = 5, 0.25  # frames that the sure ones around them can vouch for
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


def _believed(track: Track) -> Track:
    """The sure rows, and each short run of unsure ones that lies on the line between the sure rows around it."""
    found, sure = track.found(), track.sure()
    if not len(sure):
        return sure
    off_path = np.hypot(*(found.centres - interpolated(found.frames, sure.frames, sure.centres)).T)
    is_near = off_path <= _OFF_PATH_SIZES * np.sqrt(found.boxes[:, 2:].prod(1))
    after = np.searchsorted(sure.frames, found.frames)  # the number of its gap, for an unsure row
    is_sure = np.isin(found.frames, sure.frames)
    lengths = np.diff(sure.frames, prepend=-np.inf, append=np.inf) - 1
    is_bridged = (lengths <= _LONGEST_DOUBT) & (
        np.bincount(after[is_near & ~is_sure], minlength=len(lengths)) == lengths
    )
    return found.take(is_sure | is_bridged[after])


def motion_of(
    track: Track, settings: Settings, clock: Clock, calibration: Calibration, cuts: Sequence[int], pixel_aspect: float
) -> Motion:
    counted = track.found() if settings.count_unsure else _believed(track)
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

    slowness = slowness_of(smoothed, counted.boxes[:, 2:], size, seconds, is_first)
    is_slow = slowness.is_slow if settings.rest_speed is None else np.hypot(*velocity.T) < settings.rest_speed
    is_resting = lasting(is_slow, seconds, slowness.shortest_rest)
    steps = steps_of(position, smoothed.position, is_first, slowness)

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
