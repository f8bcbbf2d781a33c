"""The crops along each target's lane. Most are cut while tracking, when their frames cost nothing."""

import threading

import numpy as np

from followspot.boxes import Box
from followspot.targets import Row, State, Track, rounded_box
from followspot.ui import pictures
from followspot.video import Frame, Video

_CUT_WHILE_TRACKING = 200  # for a target, at most
_MOST_KEPT = 5000  # at about 5 kB each


class Strips:
    def __init__(self, video: Video, reader: pictures.SideReader) -> None:
        self._video, self._reader = video, reader
        self._step = max(2, -(-video.count // _CUT_WHILE_TRACKING))
        self._kept: dict[tuple[int, Box], bytes] = {}  # oldest first
        self._lock = threading.Lock()

    def note(self, frame: Frame, row: Row) -> None:
        if row.box and row.frame % self._step == 0:
            self._cut(frame, rounded_box(row))

    def crop_for(self, rows: Track) -> tuple[Row, bytes] | None:
        """One row to stand for these, and its crop: the least sure of those that are quick to get."""
        rows = rows.only(State.GIVEN, State.TRACKED, State.LOST)
        doubts = rows.only(State.LOST) or rows.doubtful()
        if not (rows := doubts or rows):
            return None
        for row in sorted(rows.take(rows.frames % self._step == 0), key=lambda row: row.confidence):
            if kept := self._kept.get((row.frame, rounded_box(row))):
                return row, kept
        # The middle is the same frame for every target, so one decoding serves them all.
        best = int(rows.frames[np.argmin(rows.confidences) if doubts else len(rows) // 2])
        choices = self._video.key_before(best), self._video.key_before(int(rows.frames[-1])), best
        row = next(filter(None, map(rows.at, choices)))
        box = rounded_box(row)
        return row, self._kept.get((row.frame, box)) or self._cut(self._reader.frame(row.frame), box)

    def _cut(self, frame: Frame, box: Box) -> bytes:
        crop = pictures.close_up(frame, box, float(self._video.pixel_aspect))
        with self._lock:
            self._kept[frame.index, box] = crop
            if len(self._kept) > _MOST_KEPT:
                del self._kept[next(iter(self._kept))]
        return crop
