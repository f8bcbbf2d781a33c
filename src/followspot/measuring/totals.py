"""What a whole clip comes to, for each target, zone and pair. None stands for what no frame shows."""

from typing import Any

import numpy as np

from followspot.measuring.clock import Clock
from followspot.measuring.motion import Motion
from followspot.measuring.points import Values
from followspot.targets import State


def target_totals(motion: Motion, clock: Clock, frames: range) -> dict[str, Any]:
    track, timed = motion.track, float(motion.step_seconds.sum())
    distance, coverage = float(motion.steps.sum()), _share(motion.seconds.sum(), clock.length_of(frames))
    lost, absent = len(track.only(State.LOST)), len(track.only(State.ABSENT))
    accelerations = motion.acceleration[~np.isnan(motion.acceleration[:, 0])]
    start = float(clock.at(frames.start))
    return {
        "id": track.name,
        "distance": distance if timed else None,
        "mean_speed": distance / timed if timed else None,
        "top_speed": max(motion.top_speed, distance / timed) if timed else None,
        "rest_seconds": float(motion.seconds[motion.is_resting].sum()) if timed else None,
        "median_acceleration": np.median(accelerations, 0).tolist() if len(accelerations) else [None, None],
        "seconds": float(motion.seconds.sum()),
        "coverage": coverage,
        "distance_coverage": _share(timed, clock.length_of(frames[:-1])),
        "frames": {
            "counted": len(motion.frames),
            "doubtful": len(track) - len(motion.frames) - lost - absent,
            "lost": lost,
            "absent": absent,
            "untracked": len(frames) - len(track),
        },
        "unsure_counted": int(np.isin(motion.frames, track.doubtful().frames).sum()),
        "leaps": motion.leaps,
        "zones": {name: {**_zone_totals(motion, name, start), "coverage": coverage} for name in motion.is_in},
    }


def _zone_totals(motion: Motion, name: str, start: float) -> dict[str, Any]:
    """A target that is inside on both sides of a gap has not entered again."""
    if not len(is_in := motion.is_in[name]):
        return dict.fromkeys(["seconds", "entries", "first_entry", "distance"])
    entries = motion.times[is_in & np.diff(is_in, prepend=False)]
    return {
        "seconds": float(motion.seconds[is_in].sum()),
        "entries": len(entries),
        "first_entry": float(entries[0] - start) if len(entries) else None,
        "distance": float(motion.steps[is_in].sum()),
    }


def distances_between(first: Motion, second: Motion) -> Values:
    """On each of the first's frames; NaN where the second does not count."""
    if not len(second.frames):
        return np.full(len(first.frames), np.nan)
    places = np.minimum(np.searchsorted(second.frames, first.frames), len(second.frames) - 1)
    apart = np.hypot(*(first.position - second.position[places]).T)
    return np.where(second.frames[places] == first.frames, apart, np.nan)


def pair_totals(first: Motion, second: Motion, clock: Clock, frames: range) -> dict[str, Any]:
    is_known = ~np.isnan(apart := distances_between(first, second))
    apart, seconds = apart[is_known], first.seconds[is_known]
    return {
        "ids": [first.track.name, second.track.name],
        "mean_distance": float(np.average(apart, weights=seconds)) if len(apart) else None,
        "least_distance": float(apart.min()) if len(apart) else None,
        "greatest_distance": float(apart.max()) if len(apart) else None,
        "coverage": _share(seconds.sum(), clock.length_of(frames)),
    }


def _share(part: float, whole: float) -> float:
    return round(float(part) / whole, 6) if whole else 0.0
