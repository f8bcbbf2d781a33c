"""Tracking stretches in the background, a few at a time."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial

from followspot.boxes import Box
from followspot.crops import Picture
from followspot.trackers import create
from followspot.trackers.base import Result, Tracker
from followspot.tracks.running import Run
from followspot.ui.messages import explain
from followspot.ui.stretches import Rows
from followspot.video import Video

_MOST_RUNS = 3
_PIXELS_AT_ONCE = 3 * 1920 * 1088  # each run has a decoder, and those hold most of the memory
_YOUNG = 10  # seconds in which a run would rather start again than make a new target wait


@dataclass(eq=False)
class _Job:
    """Stretches over the same frames, which share their decoding."""

    members: list[Rows]
    began: float = field(default_factory=time.monotonic)
    is_cancelled: bool = False
    done: int = 0
    total: int = 0
    watched: Tracker | None = None  # the one that the glimpse follows
    glimpse: tuple[Picture, Box] | None = None

    def note(self, done: int, total: int | None) -> None:
        self.done, self.total = done, total or 0


class _Watched(Tracker):
    def __init__(self, name: str, job: _Job) -> None:
        self._tracker, self._job = create(name), job

    def _start(self, picture: Picture, box: Box) -> None:
        self._tracker.init(picture, box)
        self._job.watched = self

    def _follow(self, picture: Picture) -> Result:
        result = self._tracker.update(picture)
        if self._job.watched is self:
            self._job.glimpse = picture, result.box
        return result


class Tracking:
    """`on_end` is called after each run, with a message if it failed."""

    def __init__(self, video: Video, on_end: Callable[[str | None], None]) -> None:
        self._video, self._on_end = video, on_end
        self._most_runs = min(_MOST_RUNS, max(1, _PIXELS_AT_ONCE // (video.width * video.height)))
        self._lock = threading.Lock()
        self._wanted: list[Rows] = []
        self._jobs: list[_Job] = []

    @property
    def glimpse(self) -> tuple[Picture, Box] | None:
        """What a tracker has just seen."""
        return next(filter(None, [job.glimpse for job in self._jobs]), None)

    @property
    def is_running(self) -> bool:
        return any(rows.status in ("waiting", "running") for rows in self._wanted)

    def progress(self) -> tuple[float, float]:
        """The share of all wanted frames that is tracked, and frames a second."""
        with self._lock:
            shares = {rows: min(job.done / (job.total or 1), 1) for job in self._jobs for rows in job.members}
            done = sum(len(rows.table) * (rows.status == "done" or shares.get(rows, 0)) for rows in self._wanted)
            speed = sum(job.done / max(time.monotonic() - job.began, 0.01) for job in self._jobs)
            return done / (sum(len(rows.table) for rows in self._wanted) or 1), speed

    def want(self, wanted: Sequence[Rows]) -> None:
        with self._lock:
            self._wanted = list(wanted)
            still_wanted = set(wanted)
            waiting = {_company(rows) for rows in wanted if rows.status == "waiting"}
            for job in self._jobs[:]:
                can_share = _company(job.members[0]) in waiting and time.monotonic() - job.began < _YOUNG
                if can_share or still_wanted.isdisjoint(job.members):
                    self._cancel(job)
            self._start_waiting()

    def stop(self) -> None:
        with self._lock:
            for job in self._jobs[:]:
                self._cancel(job)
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

    def _cancel(self, job: _Job) -> None:
        job.is_cancelled = True
        self._jobs.remove(job)
        for rows in job.members:
            rows.status = "waiting"

    def _start_waiting(self) -> None:
        groups: dict[tuple[str, range], list[Rows]] = {}
        for rows in self._wanted:
            if rows.status == "waiting":
                groups.setdefault(_company(rows), []).append(rows)
        room = max(self._most_runs - len(self._jobs), 0)
        for members in list(groups.values())[::-1][:room]:  # newest target first
            for rows in members:
                rows.status = "running"
            self._jobs.append(job := _Job(members))
            threading.Thread(target=self._run, args=[job], name="followspot-page-tracking").start()

    def _run(self, job: _Job) -> None:
        tracker, frames = _company(job.members[0])
        targets = [rows.stretch.as_target(str(place)) for place, rows in enumerate(job.members)]
        failure = None
        try:
            watched = partial(_Watched, tracker, job)
            run = Run(self._video, targets, start=frames.start, stop=frames.stop, tracker=watched)
            with closing(run.updates(job.note)) as updates:
                for row in updates:
                    if job.is_cancelled:
                        return
                    job.members[int(row.id)].put(row)
        except Exception as error:  # or the page would wait for ever
            failure = f"tracking stopped: {explain(error)}"
        with self._lock:
            if job.is_cancelled:
                return
            self._jobs.remove(job)
            for rows in job.members:
                rows.status = "stopped" if failure else "done"
            self._start_waiting()
        self._on_end(failure)


def _company(rows: Rows) -> tuple[str, range]:
    return rows.stretch.tracker, rows.to_read
