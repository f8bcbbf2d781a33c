"""Tracking stretches in the background, a few at a time."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from followspot.boxes import Box
from followspot.crops import Picture
from followspot.engine.run import TrackingRun
from followspot.errors import describe_and_log
from followspot.targets import Row
from followspot.ui.stretch_rows import StretchRows
from followspot.video import Frame, Video

_MOST_RUNS = 3
_PIXELS_AT_ONCE = 3 * 1920 * 1088  # each run has a decoder, and those hold most of the memory
_EARLY = 10  # seconds in which a run would rather start again than make a new target wait


@dataclass(eq=False)
class _Group:
    """Stretches over the same frames, which share their decoding."""

    members: list[StretchRows]
    began: float = field(default_factory=time.monotonic)
    is_cancelled: bool = False
    done: int = 0
    total: int = 0
    run: TrackingRun | None = None

    def note(self, done: int, total: int | None) -> None:
        self.done, self.total = done, total or 0


class BackgroundTracking:
    """`on_row` gets rows whose frame is at hand. `on_end` is called after each run, with a message if it failed."""

    def __init__(
        self, video: Video, on_row: Callable[[Frame, Row], None], on_end: Callable[[str | None], None]
    ) -> None:
        self._video, self._on_row, self._on_end = video, on_row, on_end
        self._most_runs = min(_MOST_RUNS, max(1, _PIXELS_AT_ONCE // (video.width * video.height)))
        self._lock = threading.Lock()
        self._wanted: list[StretchRows] = []
        self._groups: list[_Group] = []

    @property
    def glimpse(self) -> tuple[Picture, Box] | None:
        """What a tracker has just seen."""
        runs = filter(None, [group.run for group in self._groups])
        return next(filter(None, (run.sweeper.last_seen for run in runs)), None)

    @property
    def is_running(self) -> bool:
        return any(rows.status in ("waiting", "running") for rows in self._wanted)

    def progress(self) -> tuple[float, float]:
        """The share of all wanted frames that is tracked, and frames a second."""
        with self._lock:
            shares = {rows: min(group.done / (group.total or 1), 1) for group in self._groups for rows in group.members}
            done = sum(len(rows.frames) * (rows.status == "done" or shares.get(rows, 0)) for rows in self._wanted)
            speed = sum(group.done / max(time.monotonic() - group.began, 0.01) for group in self._groups)
            return done / (sum(len(rows.frames) for rows in self._wanted) or 1), speed

    def want(self, wanted: Sequence[StretchRows]) -> None:
        with self._lock:
            self._wanted = list(wanted)
            still_wanted = set(wanted)
            waiting = {_sharing_key(rows) for rows in wanted if rows.status == "waiting"}
            for group in self._groups[:]:
                can_share = _sharing_key(group.members[0]) in waiting and time.monotonic() - group.began < _EARLY
                if can_share or still_wanted.isdisjoint(group.members):
                    self._cancel(group)
            self._start_waiting()

    def stop(self) -> None:
        with self._lock:
            for group in self._groups[:]:
                self._cancel(group)
            for rows in self._wanted:
                if rows.status == "waiting":
                    rows.status = "stopped"

    def resume(self) -> None:
        with self._lock:
            for rows in self._wanted:
                if rows.status == "stopped":
                    rows.status = "waiting"
            self._start_waiting()

    @contextmanager
    def making_room(self) -> Iterator[None]:
        """Starts one run at a time, for as long as an encoder needs the memory."""
        usual, self._most_runs = self._most_runs, 1
        try:
            yield
        finally:
            with self._lock:
                self._most_runs = usual
                self._start_waiting()

    def _cancel(self, group: _Group) -> None:
        group.is_cancelled = True
        self._groups.remove(group)
        for rows in group.members:
            rows.status = "waiting"

    def _start_waiting(self) -> None:
        sharing: dict[tuple[str, range], list[StretchRows]] = {}
        for rows in self._wanted:
            if rows.status == "waiting":
                sharing.setdefault(_sharing_key(rows), []).append(rows)
        room = max(self._most_runs - len(self._groups), 0)
        for members in list(sharing.values())[::-1][:room]:  # newest target first
            for rows in members:
                rows.status = "running"
            self._groups.append(group := _Group(members))
            threading.Thread(target=self._run, args=[group], name="followspot-page-tracking").start()

    def _reunite(self, members: list[StretchRows]) -> None:
        """Targets that were tracked apart, and came to share an object, are tracked again in one run."""
        finished = {rows for rows in self._wanted if rows.status == "done"}
        for stranger in finished.difference(members):
            if stranger.status == "done" and any(
                rows in finished and rows.shares_object_with(stranger) for rows in members
            ):
                together = finished & (stranger.company | members[0].company)
                frames = range(min(it.to_read.start for it in together), max(it.to_read.stop for it in together))
                for rows in together:
                    rows.to_read, rows.status = frames, "waiting"
                members[0].company = together

    def _run(self, group: _Group) -> None:
        tracker, frames = _sharing_key(group.members[0])
        targets = [rows.stretch.as_target(str(place)) for place, rows in enumerate(group.members)]
        failure = None
        try:
            group.run = run = TrackingRun(self._video, targets, frames, tracker)
            with closing(run.updates(group.note)) as updates:
                for row in updates:
                    if group.is_cancelled:
                        return
                    if (seen := run.sweeper.last_seen) and seen[0].index == row.frame:
                        self._on_row(seen[0], row)
                    group.members[int(row.id)].put(row)
        except Exception as error:  # or the page would wait for ever
            failure = f"tracking stopped: {describe_and_log(error)}"
        with self._lock:
            if group.is_cancelled:
                return
            self._groups.remove(group)
            for rows in group.members:
                rows.status = "stopped" if failure else "done"
                rows.company = set(group.members)
            if not failure and run.sweeper.keeps_targets_apart:
                self._reunite(group.members)
            self._start_waiting()
        self._on_end(failure)


def _sharing_key(rows: StretchRows) -> tuple[str, range]:
    """Stretches with the same key can be tracked in one run."""
    return rows.tracker, rows.to_read
