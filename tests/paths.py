"""Tracks with exact truth, for the tests of measuring."""

import numpy as np

from followspot import Box, Row, State

SIZE = 30


def rows_along(centres, times=None, *, name="a", noise=0.0, seed=0, states=None, size=SIZE):
    """`states` gives some frames a state, or "doubtful". Times are at 30 frames a second unless given."""
    centres = np.asarray(centres, float) + np.random.default_rng(seed).normal(0, noise, np.shape(centres))
    times = np.arange(len(centres)) / 30 if times is None else times
    rows = []
    for frame, (centre, time) in enumerate(zip(centres.tolist(), times, strict=True)):
        state = (states or {}).get(frame, "tracked")
        box = None if state == "absent" else Box.around(*centre, size, size)
        confidence = {"tracked": 0.9, "doubtful": 0.5}.get(state, 0)
        rows.append(Row(frame, time, name, box, confidence, State(state.replace("doubtful", "tracked"))))
    return rows


def line(count, start=(100.5, 200.5), step=(3, 0)):
    return np.add(start, np.outer(np.arange(count), step))


def length_of(points):
    return np.hypot(*np.diff(points, axis=0).T).sum()
