"""Steps of a box that are not motion: across a cut, or onto something else."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from followspot.shots import cuts_in
from followspot.targets import Track, Tracks
from followspot.video import Video

_LEAST_JUMP = 0.2  # of the box's size
_MOST_MISSES = 10  # jumps in a row, largest first, that are no cuts
_LEAD = 3  # frames from which the detector learns how much usually changes
_LEAP_SIZES, _LEAP_CONTRAST = 2.0, 5.0
_BESIDE = 3  # steps on either side; a clip may repeat each frame a few times


def leaps_in(track: Track) -> NDArray[np.int64]:
    """The frames that it reaches by one step of several sizes, among much smaller ones."""
    steps = np.hypot(*np.diff(track.centres, axis=0).T) * (np.diff(track.frames) == 1)
    if len(steps) <= _BESIDE:
        return track.frames[:0]
    far = np.flatnonzero(steps > _LEAP_SIZES * track.boxes[1:, 2:].max(1))
    beside = np.delete(sliding_window_view(np.pad(steps, _BESIDE), 2 * _BESIDE + 1)[far], _BESIDE, 1)
    return track.frames[1:][far[steps[far] > _LEAP_CONTRAST * beside.max(1)]]


def cuts_at_jumps(tracks: Tracks, video: Video, is_cut: dict[int, bool]) -> list[int]:
    """The first frames of new shots. Only a few jumps are looked at, as decoding takes far longer than measuring.

    `is_cut` keeps what is found on each frame, for the next time.
    """
    jumps: list[tuple[float, int]] = []
    for track in tracks.found().tracks:
        steps = np.diff(np.hstack([track.centres, track.boxes[:, 2:]]), axis=0)
        changes = np.pad(np.linalg.norm(np.diff(steps, axis=0), axis=1), 1, constant_values=np.inf)
        if len(steps) > 1:
            sizes = np.minimum(changes[:-1], changes[1:]) / np.sqrt(track.boxes[1:, 2:].prod(1))
            is_jump = (sizes > _LEAST_JUMP) & (np.diff(track.frames) == 1)
            jumps += zip(sizes[is_jump].tolist(), track.frames[1:][is_jump].tolist(), strict=True)
    cuts, misses = list[int](), 0
    for frame in dict.fromkeys(frame for _, frame in sorted(jumps, reverse=True)):
        if frame not in is_cut:
            is_cut[frame] = frame in cuts_in(video, range(max(frame - _LEAD, 0), frame + 1))
        if is_cut[frame]:
            cuts, misses = [*cuts, frame], 0
        elif (misses := misses + 1) == _MOST_MISSES:
            break
    return sorted(cuts)
