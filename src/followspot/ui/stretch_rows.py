"""The page keeps rows by stretch: an edit tracks only the stretches that it changes, and undoing it tracks nothing."""

import threading
from itertools import count
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from followspot.boxes import iou
from followspot.engine.disputes import Witness
from followspot.engine.planning import Stretch
from followspot.targets import Row, State, Track, TrackBuffer, rounded_box, within

Status = Literal["waiting", "running", "stopped", "done"]

_lock = threading.Lock()
_changes = count(1)  # numbers every change to any row, so that a page can ask for those it has not seen


class StretchRows:
    """What one tracker has made of one stretch so far."""

    def __init__(self, stretch: Stretch, tracker: str, times: NDArray[np.float64]) -> None:
        self.stretch, self.frames, self.tracker = stretch, stretch.frames, tracker
        target = stretch.as_target("unnamed")  # its rows outlive renaming
        self._buffer = TrackBuffer(target, self.frames, times)
        self._changed = np.zeros(len(self.frames), np.int64)
        self.shown_since = self.last_change = 0

        # Absent frames at an end with no box need no decoding.
        untracked = self._buffer.empty_frames()
        needed = [*untracked[:1], *untracked[-1:], *target.boxes]
        self.to_read = range(min(needed), max(needed) + 1)
        self.status: Status = "waiting" if untracked else "done"
        self.company = {self}  # the stretches of its last run, whose trackers knew of each other
        self._earlier: tuple[Track, Witness] | None = None

    def heed(self, earlier: "StretchRows") -> None:
        """If a correction has cut this from an open-ended stretch, that one is a second opinion, as in a whole run."""
        own, other = self.stretch, earlier.stretch
        is_open = (not own.box_after and not other.box_after) or (not own.box_before and not other.box_before)
        if (
            is_open
            and (earlier.status, earlier.tracker) == ("done", self.tracker)
            and len(earlier.frames) > len(own.frames)
        ):
            ((frame, box),) = own.as_target("unnamed").boxes.items()
            self._earlier = track, witness = earlier.track(), Witness()
            witness.checked(Row(frame, None, "", box, 1, State.GIVEN), track.at(frame))

    def shares_object_with(self, other: "StretchRows") -> bool:
        """Whether both have tracked the same thing for a few frames."""
        start, stop = max(self.frames.start, other.frames.start), min(self.frames.stop, other.frames.stop)
        first, second = (rows.between(start, max(start, stop)).only(State.TRACKED) for rows in (self, other))
        _, here, there = np.intersect1d(first.frames, second.frames, assume_unique=True, return_indices=True)
        return bool(np.count_nonzero(iou(first.boxes[here], second.boxes[there]) > 0.5) > 2)

    def restore(self, saved: Track) -> None:
        self._buffer.put_all(saved.between(self.frames.start, self.frames.stop))
        if not within(saved.unfinished, self.frames):
            self.status = "done"

    def put(self, row: Row) -> None:
        """Rounded as in the CSV, so that the project file holds exactly what the page exports."""
        if row.box and row.frame in self.frames:
            if self._earlier:
                row = self._earlier[1].checked(row, self._earlier[0].at(row.frame))
            with _lock:
                self._buffer.put(row._replace(box=rounded_box(row), confidence=round(row.confidence, 3)))
                self._changed[row.frame - self.frames.start] = self.last_change = next(_changes)

    def show(self) -> None:
        """It takes the place of whatever the page has on these frames."""
        with _lock:
            self._changed[:] = self.shown_since = self.last_change = next(_changes)

    def track(self, since: int = -1) -> Track:
        """The rows that changed after change number `since`."""
        with _lock:
            return self._buffer.track(self._changed > since if self.last_change > since else slice(0))

    def between(self, start: int, stop: int) -> Track:
        with _lock:
            return self._buffer.track(slice(max(start - self.frames.start, 0), max(stop - self.frames.start, 0)))
