"""Following boxes on a camera or a stream while the page shows it."""

import threading
import time
import uuid
from collections import deque
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

from followspot.boxes import BoxLike, box_in_frame
from followspot.effects.palette import css_colour_at
from followspot.errors import InputError, describe_and_log
from followspot.formats.tracks_csv import write_csv
from followspot.targets import Row
from followspot.trackers import create
from followspot.trackers.base import Result, State, Tracker
from followspot.ui import places
from followspot.ui.recent_frames import RecentFrames
from followspot.video import Frame, NewestFrames, open_video

_PATIENCE = 1.0  # seconds that a request waits for a new picture
_RATE_SAMPLE = 30  # frames


@dataclass
class _Followed:
    tracker: Tracker
    index: int  # of the last frame that it saw
    result: Result

    def see(self, frame: Frame) -> None:
        if frame.index > self.index:
            self.result, self.index = self.tracker.update(frame, frame.index - self.index), frame.index


class Sight(NamedTuple):
    frame: Frame
    rows: list[Row]


class Watch:
    """One thread takes the newest frame, tracks every target on it, and adds their rows to a CSV."""

    def __init__(self, address: str, fps: float | None = None) -> None:
        self.id, self.address, self.fps = uuid.uuid4().hex, address, fps
        self.video = NewestFrames(open_video(address, fps=fps))
        self.recent = RecentFrames(self.video.width * self.video.height)
        self.tracker = "spot"
        self.file: Path | None = None  # made with the first row
        self._sight: Sight | None = None
        self._ending: str | None = None
        self._targets: dict[str, _Followed] = {}
        self._names = map(str, count(1))
        self._moments: deque[float] = deque(maxlen=_RATE_SAMPLE)
        self._news = threading.Condition()
        self._is_wanted = True
        self._thread = threading.Thread(target=self._run, name="followspot-page-live", daemon=True)
        self._thread.start()

    def follow(self, index: int, box: BoxLike, name: str | None = None) -> None:
        """Adds a target, or starts one afresh, from a box on a recent frame. It returns when that has caught up."""
        if self._ending or not self._sight:
            raise InputError(self._ending or "there is no picture yet")
        if name is not None and name not in self._targets:
            raise InputError("that target has been removed")
        given = box_in_frame(box, self.video.width, self.video.height, may_be_corners=False)
        tracker, frames = create(self.tracker), self.recent.since(index)
        first = next(frames)
        target = _Followed(tracker, first.index, tracker.init(first, given))
        for frame in frames:
            target.see(frame)
        self._targets[name or next(self._names)] = target

    def remove(self, name: str) -> None:
        self._targets.pop(name, None)

    def use_tracker(self, name: str) -> None:
        create(name)  # names an unknown tracker or a missing extra
        self.tracker = name
        for key, target in list(self._targets.items()):
            self.follow(target.index, target.result.box, key)

    def sight_after(self, index: int) -> Sight | None:
        with self._news:
            self._news.wait_for(lambda: self._sight and self._sight.frame.index > index, _PATIENCE)
        return sight if (sight := self._sight) and sight.frame.index > index else None

    def describe(self, sight: Sight | None) -> dict[str, Any]:
        video, moments = self.video, list(self._moments)
        return {
            "id": self.id,
            "name": video.name,
            "size": [video.width, video.height],
            "pixelAspect": float(video.pixel_aspect),
            "tracker": self.tracker,
            "rate": (len(moments) - 1) / (time.monotonic() - moments[0]) if len(moments) > 1 else 0,
            "dropped": video.dropped,
            "file": self.file and str(self.file),
            "ending": self._ending,
            "frame": sight and sight.frame.index,
            "targets": sight and [_described(row) for row in sight.rows],
        }

    def close(self) -> None:
        """Waits a little, so that a camera is free to be opened again."""
        self._is_wanted = False
        self._thread.join(_PATIENCE)

    def _run(self) -> None:
        try:
            with closing(self._rows()) as rows:
                if first := next(rows, None):
                    places.own_folder().mkdir(exist_ok=True)
                    path = places.free_path(places.own_folder(), time.strftime("live-%Y-%m-%d-%H%M%S"), ".csv")
                    with path.open("x", encoding="utf-8", newline="") as file:
                        self.file = path
                        write_csv(chain([first], rows), file)
            self._ending = f"{self.video.name} has ended"
        except Exception as error:  # or the page would wait for ever
            self._ending = describe_and_log(error)

    def _rows(self) -> Generator[Row, None, None]:
        with closing(self.video.frames()) as frames:
            for frame in frames:
                if not self._is_wanted:
                    return
                self.recent.add(frame)
                rows = []
                for name, target in list(self._targets.items()):
                    target.see(frame)
                    result = target.result
                    rows.append(Row(frame.index, frame.time, name, result.box, result.confidence, result.state))
                self._moments.append(time.monotonic())
                with self._news:
                    self._sight = Sight(frame, rows)
                    self._news.notify_all()
                yield from rows


def _described(row: Row) -> dict[str, Any]:
    state = "doubtful" if row.is_doubtful and row.state is State.TRACKED else row.state
    return {"name": row.id, "box": row.box, "state": state, "colour": css_colour_at(int(row.id) - 1)}
