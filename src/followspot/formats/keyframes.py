"""What the formats for editing programs share: a target's keys, counted in the editor's frames."""

from fractions import Fraction
from itertools import pairwise

import numpy as np

from followspot.formats.base import Export
from followspot.targets import Track
from followspot.targets.curves import Values, thinned
from followspot.video import Video, VideoFile

SCALES = ("one", "both", "none")
_TIME_BASE = 1000  # a "rate" from here up is only the unit of the timestamps


def editing_rate(video: Video) -> float | None:
    """Where the rate varies, MLT and Blender count in the one that FFmpeg guesses, which is not the average."""
    if video.given_fps or not isinstance(video, VideoFile) or not video.has_timestamps:
        return video.fps
    container, stream = video.open_container()
    with container:
        guess = stream.guessed_rate
    return float(guess) if guess and 1 <= guess < _TIME_BASE else video.fps


def as_ratio(rate: float) -> Fraction:
    """29.97 stands for 30000/1001."""
    ntsc = Fraction(round(rate * 1.001) * 1000, 1001)
    return ntsc if abs(ntsc - rate) < 1e-4 * rate else Fraction(rate).limit_denominator(10**5)


def segments_of(export: Export) -> list[Track]:
    """Editors count frames at one steady rate, so each of their frames gets the box on show at that time."""
    track = export.tracks.single("a keyframe format")
    if export.video and export.video.times[0] is not None:
        track = track.with_columns(time=np.array(export.video.times)[track.frames])
    if not export.rate or np.isnan(track.times).any():
        return track.segments()
    parts = []
    for segment in track.segments():
        starts = np.rint(segment.times * export.rate)
        frames = np.arange(starts[0], starts[-1] + 1)
        parts.append(segment.take(np.searchsorted(starts, frames, "right") - 1).with_columns(frame=frames))
    track = Track.joined(track.target, parts)
    return track.take(np.unique(track.frames, return_index=True)[1]).segments()


def keys_of(export: Export, *, holding: bool = False) -> Track:
    """For straight lines between keys. With `holding`, a further key keeps the box in place through each loss."""
    parts = [thinned(segment, export.thin) for segment in segments_of(export)]
    holds = [
        before.take(slice(-1, None)).with_columns(frame=after.frames[0] - 1)
        for before, after in pairwise(parts if holding else [])
    ]
    keys = Track.joined(parts[0].target, parts + holds)
    return keys.take(np.argsort(keys.frames))


def scales_of(keys: Track, scale: str) -> Values:
    """Across and down, as shares of the first box. One scale for both follows the area, so nothing is stretched."""
    sizes = keys.boxes[:, 2:].round(2).clip(0.01)
    shares = sizes / sizes[0]
    return shares if scale == "both" else np.sqrt(shares * shares[:, ::-1])
