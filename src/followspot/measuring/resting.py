"""Telling a target that stays where it is from one that moves, and the distance that it makes meanwhile."""

from typing import NamedTuple

import numpy as np

from followspot.measuring.points import Flags, Values
from followspot.measuring.smoothing import Smoothed

_FEWEST_FRAMES = 25  # in a moment, which is otherwise a second
_SLOW_SIZES, _SLOW_NOISES = 0.1, 4.0  # in a moment
_SHORTEST_REST = 0.2  # of a moment; a ball does not rest at the top of its flight
_HOP_SIZES, _HOP_NOISES = 0.05, 3.0  # what jitter can't make
# A box whose size wobbles has a centre that wobbles too, and too slowly for that to look like jitter.
_WOBBLES, _MOST_WOBBLE = 6.0, 0.25  # the latter in sizes


class Slowness(NamedTuple):
    is_slow: Flags
    hops: Values  # on each frame, the least move in pixels that can be believed
    shortest_rest: float  # seconds


def slowness_of(smoothed: Smoothed, sides: Values, size: float, seconds: Values, is_first: Flags) -> Slowness:
    """`sides` are the boxes' widths and heights, and `seconds` the frames' lengths."""
    if not len(seconds):
        return Slowness(is_first, seconds, 0)
    tick = float(np.median(seconds))
    moment = max(1.0, _FEWEST_FRAMES * tick)
    radius = min(round(moment / tick / 2), len(seconds))
    is_slow = np.hypot(*smoothed.velocity.T) < np.maximum(_SLOW_SIZES * size, _SLOW_NOISES * smoothed.noise) / moment

    # A short stretch can't be smoothed much, so it may seem quick although it goes nowhere.
    starts = np.flatnonzero(is_first)
    counts = np.diff(starts, append=len(is_first))
    extent = np.maximum.reduceat(smoothed.position, starts) - np.minimum.reduceat(smoothed.position, starts)
    is_slow |= np.repeat((np.hypot(*extent.T) < _HOP_NOISES * smoothed.noise[starts]) & (counts > 1), counts)

    wobble = np.sqrt(_mean(((sides - _mean(sides, 2 * radius)) ** 2).mean(1), 2 * radius).clip(0))
    wobble = np.minimum(_WOBBLES * wobble, _MOST_WOBBLE * size)
    spread = (_mean(smoothed.position**2, radius) - _mean(smoothed.position, radius) ** 2).sum(1)
    is_slow |= _mean(spread < (wobble / 3) ** 2, radius // 2) > 0
    hops = np.maximum(np.maximum(_HOP_SIZES * size, _HOP_NOISES * smoothed.noise), wobble)
    return Slowness(is_slow, hops, _SHORTEST_REST * moment)


def lasting(flags: Flags, seconds: Values, shortest: float) -> Flags:
    kept = np.zeros_like(flags)
    for run in _runs(flags, kept):
        kept[run] = seconds[run].sum() >= shortest
    return kept


def steps_of(position: Values, pixels: Values, is_first: Flags, slowness: Slowness) -> Values:
    """The distance since the frame before. A slow stretch counts in straight hops, and one for its remainder.

    A target that makes no hop in the whole time that it is seen has not moved.
    """
    steps = np.where(is_first, 0, np.nan_to_num(np.hypot(*np.diff(position, axis=0, prepend=0).T)))
    points = (pixels @ (1, 1j)).tolist()
    for run in _runs(slowness.is_slow, is_first):
        path, hop, ends = points[run], slowness.hops[run].mean(), [0]
        for place, point in enumerate(path):
            if abs(point - path[ends[-1]]) >= hop:
                ends.append(place)
        if ends == [0] and is_first[run.start] and (run.stop == len(steps) or is_first[run.stop]):
            steps[run] = 0
        elif len(path) > 1:
            ends = sorted({*ends, len(path) - 1})
            lengths = np.nan_to_num(np.hypot(*np.diff(position[run][ends], axis=0).T))
            steps[run][1:] = np.repeat(lengths / np.diff(ends), np.diff(ends))
    return steps


def _runs(flags: Flags, is_first: Flags) -> list[slice]:
    """The stretches where `flags` holds, split before each of `is_first`."""
    starts = np.flatnonzero(is_first | np.diff(flags, prepend=False)).tolist()
    return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], len(flags)], strict=False) if flags[start]]


def _mean(values: Values | Flags, radius: int) -> Values:
    """Along the first axis. Near the ends, the window keeps its length."""
    length = min(2 * radius + 1, len(values))
    sums = np.cumsum(np.insert(values, 0, 0, 0), 0, float)
    return ((sums[length:] - sums[:-length]) / length)[
        np.clip(np.arange(len(values)) - radius, 0, len(values) - length)
    ]
