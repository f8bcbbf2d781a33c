"""A target's boxes cut a clip into stretches, and a stretch's rows depend on nothing outside it.

So rows are kept by stretch: an edit re-tracks only the stretches that it changes, and undoing it tracks nothing.
"""

import threading
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from followspot.boxes import Box
from followspot.trackers.base import State
from followspot.tracks.formats.table import rounded
from followspot.tracks.model import STATES, Row, Target, Track

NO_ROW = -1  # in the state column
Status = Literal["waiting", "running", "stopped", "done"]


@dataclass(frozen=True)
class Stretch:
    tracker: str
    frames: range  # from a box up to just before the next
    boxes: tuple[tuple[int, Box], ...]  # those at its ends
    absent: tuple[range, ...]

    def as_target(self, name: str) -> Target:
        return Target(name, dict(self.boxes), self.absent)


def stretches_of(target: Target, tracker: str, count: int) -> list[Stretch]:
    stretches = []
    for start, stop in pairwise(sorted({0, *target.boxes, count})):
        boxes = tuple((frame, target.boxes[frame]) for frame in (start, stop) if frame in target.boxes)
        absent = tuple(span for span in target.absent if start <= span.start < stop)
        stretches.append(Stretch(tracker, range(start, stop), boxes, absent))
    return stretches


class Changes:
    """Numbers every change to any row, so that a page can ask for those it has not seen."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.latest = 0

    def next(self) -> int:
        self.latest += 1
        return self.latest


class Rows:
    """What is known of one stretch: a line of `Row.numbers` for each frame."""

    def __init__(self, stretch: Stretch, times: NDArray[np.float64], changes: Changes) -> None:
        self.stretch, self._changes = stretch, changes
        frames = stretch.frames
        self.table = np.full((len(frames), 8), np.nan)
        self.table[:, 0], self.table[:, 1], self.table[:, 7] = frames, times[frames.start : frames.stop], NO_ROW
        for span in stretch.absent:
            self.table[span.start - frames.start : span.stop - frames.start, 6:] = 0, STATES.index(State.ABSENT)
        if (first := stretch.boxes[0])[0] == frames.start:
            self.table[0, 2:] = *first[1], 1, STATES.index(State.GIVEN)
        self._changed = np.zeros(len(frames), np.int64)
        self._last_change = 0

        # Absent frames at an end with no box need no decoding.
        untracked = (frames.start + np.flatnonzero(self.table[:, 7] == NO_ROW)).tolist()
        needed = [*untracked[:1], *untracked[-1:], *dict(stretch.boxes)]
        self.to_read = range(min(needed), max(needed) + 1)
        self.status: Status = "waiting" if untracked else "done"

    def restore(self, saved: Track) -> None:
        frames = self.stretch.frames
        known = saved.between(frames.start, frames.stop)
        self.table[known.frames - frames.start, 2:] = known.table[:, 2:]
        if not any(span.start < frames.stop and frames.start < span.stop for span in saved.unfinished):
            self.status = "done"

    def put(self, row: Row) -> None:
        """Rounded as in the CSV, so that the project file holds exactly what the page exports."""
        if row.box and row.frame in self.stretch.frames:
            place = row.frame - self.stretch.frames.start
            with self._changes.lock:
                self.table[place, 2:] = *rounded(row), round(row.confidence, 3), STATES.index(row.state)
                self._changed[place] = self._last_change = self._changes.next()

    def touch(self) -> None:
        with self._changes.lock:
            self._changed[:] = self._last_change = self._changes.next()

    def changed_since(self, change: int) -> NDArray[np.float64]:
        with self._changes.lock:
            return self.table[self._changed > change] if self._last_change > change else self.table[:0]
