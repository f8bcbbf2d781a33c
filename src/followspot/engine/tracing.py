"""A clip on disk has a future: after a find, track back into the gap, and check that the two ends meet."""

from collections import deque
from typing import Any

from followspot.boxes import iou
from followspot.engine.disputes import AGREEMENT
from followspot.targets import Row, State
from followspot.trackers.aware import AwareTracker
from followspot.video import Frame

_MOST_FRAMES, _MOST_PIXELS = 120, 40 * 1920 * 1080  # that wait in memory; the targets of a run share them
_MOST_REJECTIONS = 3  # in one gap
_ELSEWHERE = 0.05  # IoU


class GapTracer:
    """Takes a leg's rows in order, and holds the lost ones back for as long as a find could still change them."""

    def __init__(self, tracker: AwareTracker[Any]) -> None:
        self._tracker = tracker
        self._before: tuple[Frame, Row] | None = None  # the last frame before the gap, unless that was too long ago
        self._gap: deque[tuple[Frame, Row]] = deque()
        self._rejections = 0

    def add(self, frame: Frame, row: Row) -> list[Row]:
        """The rows that are final now."""
        if row.state is State.TRACKED and self._tracker.has_just_found:
            row = self._traced(row)
        if row.state is State.LOST:
            self._gap.append((frame, row))
            if len(self._gap) <= min(_MOST_FRAMES, _MOST_PIXELS / (frame.shape[0] * frame.shape[1])):
                return []
            self._before = None
            return [self._gap.popleft()[1]]
        self._before, self._rejections = (frame, row) if row.box else None, 0
        return [*self.flush(), row]

    def flush(self) -> list[Row]:
        rows = [row for _, row in self._gap]
        self._gap.clear()
        return rows

    def _traced(self, find: Row) -> Row:
        earlier = [*reversed(self._gap), *([self._before] if self._before else [])]
        boxes = list(self._tracker.trace_back(frame for frame, _ in earlier))
        if self._before and len(boxes) == len(earlier):
            last = self._before[1]
            assert last.box
            overlap = iou(boxes[-1], last.box)
            if overlap >= AGREEMENT:
                find = find._replace(confidence=self._tracker.confirm_find())
            elif overlap < _ELSEWHERE and not last.is_doubtful and self._rejections < _MOST_REJECTIONS:
                self._rejections += 1
                result = self._tracker.reject_find()
                return find._replace(box=result.box, confidence=result.confidence, state=result.state)
        for place, box in zip(reversed(range(len(self._gap))), boxes, strict=False):
            frame, row = self._gap[place]
            self._gap[place] = frame, row._replace(box=box, confidence=find.confidence, state=State.TRACKED)
        return find
