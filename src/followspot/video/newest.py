"""Keeping up with a source: a reader that is late gets the newest frame, and those before it are dropped."""

import copy
import logging
import threading
import time
from collections import deque
from collections.abc import Collection, Sequence
from contextlib import closing
from pathlib import Path

from followspot.errors import InputError
from followspot.video.base import Frames, Video
from followspot.video.frame import Frame
from followspot.video.memory import FramesInMemory


class NewestFrames(Video):
    """Frames keep their numbers and times. A source that could be read at any speed is played at its own."""

    rewinds = False
    taken = dropped = 0  # frames of the latest pass

    def __init__(self, source: Video) -> None:
        if source.rewinds and not source.fps:
            raise InputError(f"`live` plays {source.name} in real time, but it has no frame rate; give one with `fps`")
        self._source = source
        self.name, self.path, self.width, self.height = source.name, source.path, source.width, source.height
        self.pixel_aspect = source.pixel_aspect

    @property
    def files(self) -> list[Path]:
        return self._source.files

    @property
    def _own_fps(self) -> float | None:
        return self._source.fps

    @property
    def _own_times(self) -> Sequence[float | None]:
        return self._source.times

    def frames(self, start: int = 0, stop: int | None = None) -> Frames:
        """Nothing is read ahead, since a frame that waits grows old."""
        return self.frames_on_demand(start, stop)

    def _forwards(self, start: int, stop: int | None) -> Frames:
        self.taken = self.dropped = 0
        self._source.needed_frames = self.needed_frames
        shelf = _Shelf({start, *self.needed_frames})
        frames = self._arriving(start, stop)
        threading.Thread(target=shelf.fill, args=[frames], name="followspot-live", daemon=True).start()
        try:
            while taken := shelf.take():
                self.taken, self.dropped = self.taken + 1, self.dropped + taken[1]
                yield taken[0]
        finally:
            shelf.is_wanted = False

    def _arriving(self, start: int, stop: int | None) -> Frames:
        source, origin = self._source, None
        with closing(source.frames_on_demand(start, stop)) as frames:
            for frame in frames:
                if source.rewinds and frame.time is not None:
                    origin = time.monotonic() - frame.time if origin is None else origin
                    time.sleep(max(0, origin + frame.time - time.monotonic()))
                # The caller's iterable may fill the same buffer again while this frame is being tracked.
                yield copy.deepcopy(frame) if isinstance(source, FramesInMemory) else frame

    def report_losses(self) -> None:
        self._source.report_losses()
        if self.dropped:
            message = "%s: dropped %d of %d frames to keep up"
            logging.getLogger("followspot").warning(message, self.name, self.dropped, self.dropped + self.taken)


class _Shelf:
    """Between two threads. A new frame replaces the one that waits, unless that one is needed."""

    def __init__(self, needed: Collection[int]) -> None:
        self.is_wanted = True
        self._needed = needed
        self._waiting: deque[tuple[Frame, int]] = deque()  # each with the number that it has replaced
        self._change = threading.Condition()
        self._has_ended = False
        self._error: BaseException | None = None

    def fill(self, frames: Frames) -> None:
        try:
            with closing(frames):
                for frame in frames:
                    with self._change:
                        replaces = self._waiting and self._waiting[-1][0].index not in self._needed
                        self._waiting.append((frame, self._waiting.pop()[1] + 1 if replaces else 0))
                        self._change.notify()
                    if not self.is_wanted:
                        break
        except BaseException as error:
            self._error = error
        with self._change:
            self._has_ended = True
            self._change.notify()

    def take(self) -> tuple[Frame, int] | None:
        with self._change:
            self._change.wait_for(lambda: self._waiting or self._has_ended)
            if self._waiting:
                return self._waiting.popleft()
        if self._error:
            raise self._error
        return None
