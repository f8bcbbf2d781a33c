"""The true time of each frame."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from followspot.errors import InputError
from followspot.measuring.points import Values
from followspot.targets import Tracks
from followspot.video import Video

_ROUNDING, _COARSE_ROUNDING = 0.00075, 0.0075  # seconds; a spreadsheet may keep only two decimals
_MOST_ROUNDING = 0.25  # of a frame's time; a dropped frame puts others at least half of one off


@dataclass(frozen=True, eq=False)
class Clock:
    """The times of at least two frames. Others lie evenly between them, or beyond them at the nearest rate."""

    frames: Values
    times: Values

    @classmethod
    def of(cls, tracks: Tracks, video: Video | None, capture_rate: float | None) -> "Clock":
        """The tracks' own times come before the video's, since they hold any rate that was given for tracking."""
        if capture_rate:
            return cls(np.array([0.0, 1]), np.array([0, 1 / capture_rate]))
        frames = np.concatenate([track.frames for track in tracks.tracks])
        times = np.concatenate([track.times for track in tracks.tracks])
        frames, places = np.unique(frames[~np.isnan(times)], return_index=True)
        times = times[~np.isnan(times)][places]
        if video and video.times[0] is not None:
            exact = np.array(video.times, float)
            if len(frames) < 2 or (abs(exact[frames] - times) < _COARSE_ROUNDING).all():
                frames, times = np.arange(len(exact)), exact
        if len(frames) < 2:
            remedy = "" if video else ", or name a video that has times with `video`"
            fault = "a time on only one frame" if len(frames) else "no times"
            raise InputError(f"the tracks have {fault}; give the frames a second with `capture_rate`{remedy}")
        for frame in frames[1:][np.diff(times) <= 1e-3 * abs(np.median(np.diff(times)))]:
            raise InputError(f"time does not rise on frame {frame}; give the frames a second with `capture_rate`")
        # Times that were rounded, as WebM's are to a millisecond, would make steady motion look jerky.
        step, start = np.polyfit(frames - frames[0], times, 1)
        rounding = _COARSE_ROUNDING if (times == times.round(2)).all() else _ROUNDING
        is_even = abs(start + step * (frames - frames[0]) - times).max() < min(rounding, _MOST_ROUNDING * step)
        if is_even:
            times = np.linspace(times[0], times[0] + step * (frames[-1] - frames[0]), 2)
        return cls((frames[[0, -1]] if is_even else frames).astype(float), times)

    def at(self, frames: ArrayLike) -> Values:
        place = np.clip(np.searchsorted(self.frames, frames, "right") - 1, 0, len(self.frames) - 2)
        steps = np.diff(self.times) / np.diff(self.frames)
        return self.times[place] + (np.asarray(frames) - self.frames[place]) * steps[place]

    def lengths(self, frames: ArrayLike) -> Values:
        """How long each is on show."""
        return self.at(np.add(frames, 1)) - self.at(frames)

    def length_of(self, frames: range) -> float:
        return float(self.at(frames.stop) - self.at(frames.start))
