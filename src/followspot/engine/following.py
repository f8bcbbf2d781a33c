"""One leg under way: its tracker, and the checks that its rows pass before they are final."""

from inspect import signature

from followspot.boxes import Box
from followspot.engine.disputes import Witness
from followspot.engine.planning import Leg
from followspot.engine.tracing import GapTracer
from followspot.targets import Row
from followspot.trackers.aware import AwareTracker
from followspot.trackers.base import State, Tracker
from followspot.video import Frame


class Follower:
    """`earlier` is the leg that ended where this one starts. It goes on beside this one, as a second opinion."""

    def __init__(self, leg: Leg, tracker: Tracker, may_wait: bool, earlier: "Follower | None" = None) -> None:
        self.leg, self.tracker = leg, tracker
        self.box: Box | None = None  # on the last frame, unless the target was lost or absent
        self._last_frame = leg.frames.start
        self._earlier, self._witness = earlier, Witness()
        self._gaps = GapTracer(tracker) if may_wait and isinstance(tracker, AwareTracker) else None
        if earlier:
            earlier._earlier = None

    def rows_on(self, frame: Frame) -> list[Row]:
        """The rows that this frame makes final, in the leg's order."""
        leg = self.leg
        if any(frame.index in span for span in leg.absent):
            row = Row(frame.index, frame.time, leg.name, None, 0.0, State.ABSENT)
        else:
            if frame.index == leg.frames.start:
                if len(leg.frames) > 1:
                    self.tracker.init(frame, leg.box)
                row = Row(frame.index, frame.time, leg.name, leg.box, 1.0, State.GIVEN)
            else:
                row = self._tracked(frame)
            row = self._witness.checked(row, self._earlier._tracked(frame) if self._earlier else None)
        self.box = None if row.state is State.LOST or len(leg.frames) == 1 else row.box
        if not self._gaps:
            return [row]
        return self._gaps.add(frame, row) + (self.waiting_rows() if frame.index == leg.frames[-1] else [])

    def waiting_rows(self) -> list[Row]:
        return self._gaps.flush() if self._gaps else []

    def _tracked(self, frame: Frame) -> Row:
        elapsed, self._last_frame = abs(frame.index - self._last_frame), frame.index
        update = self.tracker.update
        result = update(frame, elapsed) if elapsed > 1 and "elapsed" in signature(update).parameters else update(frame)
        return Row(frame.index, frame.time, self.leg.name, result.box, result.confidence, result.state)
