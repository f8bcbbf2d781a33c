"""Lines against time, thinned to what a screen can show. The report and the page draw the same ones."""

from typing import NamedTuple

import numpy as np

from followspot.measuring.measurements import Measurements
from followspot.measuring.motion import Motion
from followspot.measuring.points import Values
from followspot.measuring.totals import distances_between
from followspot.measuring.wording import with_symbols


class Plot(NamedTuple):
    title: str
    lines: list[Values]  # for each target, a value on each of its frames that count


def plots_of(measured: Measurements) -> dict[str, Plot]:
    unit, motions = measured.unit, measured.motions
    plots = {
        "speed": Plot(f"Speed ({unit}/s)", [motion.speed for motion in motions]),
        "distance": Plot(f"Distance ({unit})", [np.cumsum(motion.steps) for motion in motions]),
        "heading": Plot("Heading (degrees)", [motion.heading for motion in motions]),
    }
    for axis, name in enumerate("xy"):
        plots[name] = Plot(f"{name} ({unit})", [motion.position[:, axis] for motion in motions])
        plots[f"v{name}"] = Plot(f"{name} velocity ({unit}/s)", [motion.velocity[:, axis] for motion in motions])
        plots[f"a{name}"] = Plot(
            f"{name} acceleration ({unit}/s^2)", [motion.acceleration[:, axis] for motion in motions]
        )
    if measured.paired:
        nearest = [
            np.fmin.reduce([distances_between(motion, other) for other in motions if other is not motion])
            for motion in motions
        ]
        plots["nearest"] = Plot(f"Distance to the nearest target ({unit})", nearest)
    return {key: plot._replace(title=with_symbols(plot.title)) for key, plot in plots.items()}


def thinned(motion: Motion, values: Values, frames: range, columns: int) -> list[Values]:
    """Unbroken lines of (frame, value) within `frames`, with the least and the greatest value of each column."""
    places = np.flatnonzero((motion.frames >= frames.start) & (motion.frames < frames.stop) & ~np.isnan(values))
    if not len(places):
        return []
    shown, values = motion.frames[places], values[places]
    column = (shown - frames.start) * columns // len(frames)
    # A gap within one column would not show.
    is_break = (motion.is_first[places] | (np.diff(places, prepend=-2) > 1)) & (np.diff(column, prepend=-1) > 0)
    starts = np.flatnonzero(np.diff(column, prepend=-1))
    counts = np.diff(starts, append=len(places))
    kept = [starts]
    for extreme in np.minimum, np.maximum:
        hits = np.flatnonzero(values == np.repeat(extreme.reduceat(values, starts), counts))
        kept.append(hits[np.searchsorted(hits, starts)])
    keep = np.unique(np.concatenate(kept))
    return np.split(np.column_stack([shown[keep], values[keep]]), np.flatnonzero(is_break[keep])[1:])
