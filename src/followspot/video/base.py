"""What every source of frames offers."""

import copy
import math
import queue
import threading
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Collection, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from followspot.errors import InputError
from followspot.video.frame import Frame

T = TypeVar("T")
Frames = Generator[Frame, None, None]
Progress = Callable[[int, int | None], None]  # takes how many are done, and about how many there are

MAX_SIDE = 16384
MAX_PIXELS = 8192 * 8192  # twice 8K
TIME_TOLERANCE = 0.0005  # times are typed, and stored by some containers, to the millisecond


class DamagedVideoError(InputError):
    """Raised after the last frame that could be decoded."""


class Video(ABC):
    """Frames counted from 0 in display order. Each pass reads on its own, so threads can share one `Video`."""

    name: str
    path: Path | None = None
    width: int
    height: int
    given_fps: float | None = None  # the user's, which replaces the source's own times
    pixel_aspect: Fraction = Fraction(1)  # an upright pixel's width over its height
    expected_count: int | None = None  # from the header, which may be wrong: good for progress bars only
    rewinds = True  # false where frames can be read only once
    is_cut_short = False  # the file ends before its header says that it should
    needed_frames: Collection[int] = ()  # a source that drops or loses frames gives these all the same

    @property
    def files(self) -> list[Path]:
        """What is read, and so must never be written."""
        return [self.path] if self.path else []

    @property
    def fps(self) -> float | None:
        """Frames a second; the average where that varies. None if the source has no times."""
        return self.given_fps or self._own_fps

    @property
    def times(self) -> Sequence[float | None]:
        """Every frame's time. The first use reads through a video file."""
        return self._given_times if self.given_fps else self._own_times

    @property
    def count(self) -> int:
        """The exact number of frames."""
        return len(self._own_times)

    def at_rate(self, fps: float | None) -> "Video":
        """The same frames, evenly spaced at this rate if there is one."""
        if fps is None:
            return self
        if not 0 < fps < math.inf:
            raise InputError(f"the frame rate must be above 0, not {fps:g}")
        video = copy.copy(self)
        video.given_fps = fps
        vars(video).pop("_given_times", None)
        return video

    def for_tracking(self) -> "Video":
        """The same frames, decoded sooner where that costs only small errors that our trackers don't mind."""
        return self

    def frames(self, start: int = 0, stop: int | None = None) -> Frames:
        """Frames `start` to `stop - 1`, decoded a little ahead on another thread."""
        return read_ahead(self.frames_on_demand(start, stop))

    def frames_on_demand(self, start: int = 0, stop: int | None = None) -> Frames:
        """The same frames, each read only when it is asked for."""
        return self._timed(self._forwards(max(start, 0), stop))

    def frames_backwards(self, start: int = 0, stop: int | None = None) -> Frames:
        """The same frames as `frames(start, stop)`, last first, in bounded memory."""
        stop = self.count if stop is None else min(stop, self.count)
        return read_ahead(self._timed(self._backwards(max(start, 0), stop)))

    def frame(self, index: int) -> Frame:
        """One frame. To step through neighbours, keep one of the iterators instead."""
        if index >= 0:
            with closing(self._timed(self._forwards(index, index + 1))) as frames:
                for frame in frames:
                    return frame
        raise self.no_such_frame(index)

    def key_before(self, index: int) -> int:
        """The last frame up to `index` that can be read without decoding earlier ones."""
        return index

    def frame_at(self, seconds: float) -> int:
        """The frame that a player shows at this time."""
        times: Sequence[Any] = self.times
        if times[0] is None:
            raise InputError(f"{self.name} has no timestamps; give a frame number, or a frame rate with `fps`")
        end = times[-1] + (times[-1] - times[-2] if len(times) > 1 else 0)
        if not 0 <= seconds <= end + TIME_TOLERANCE:
            raise InputError(f"{self.name} has no frame at {seconds:g} s: it lasts {end:.3f} s")
        return bisect_right(times, seconds + TIME_TOLERANCE) - 1

    def report_losses(self) -> None:  # noqa: B027 (most sources have none)
        """Logs a warning with the number of frames that were dropped or lost so far."""

    def no_such_frame(self, index: int) -> InputError:
        return InputError(f"{self.name} has no frame {index}: its frames are 0 to {self.count - 1}")

    @property
    def _own_fps(self) -> float | None:
        return None

    @property
    def _own_times(self) -> Sequence[float | None]:
        raise InputError(
            f"{self.name} can be read only once and forwards, so it has no times to look up; give frame numbers"
        )

    @cached_property
    def _given_times(self) -> Sequence[float]:
        assert self.given_fps
        return [index / self.given_fps for index in range(self.count)]

    def _timed(self, frames: Frames) -> Frames:
        with closing(frames):
            for frame in frames:
                yield replace(frame, time=frame.index / self.given_fps) if self.given_fps else frame

    @abstractmethod
    def _forwards(self, start: int, stop: int | None) -> Frames: ...

    def _backwards(self, start: int, stop: int) -> Frames:
        for index in reversed(range(start, stop)):
            yield self.frame(index)


def check_size(name: object, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise InputError(
            f"{name} is {width}x{height}; the limit is {MAX_SIDE} pixels a side and {MAX_PIXELS // 10**6} megapixels"
        )


def read_ahead(items: Generator[T, None, None], depth: int = 4) -> Generator[T, None, None]:
    """Runs a generator on its own thread, at most `depth` items ahead. Its errors arrive in order."""
    ready: queue.Queue[tuple[T] | BaseException | None] = queue.Queue(depth)
    unwanted = threading.Event()

    def produce() -> None:
        ending = None
        try:
            with closing(items):
                for item in items:
                    ready.put((item,))
                    if unwanted.is_set():
                        break
        except BaseException as error:
            ending = error
        ready.put(ending)

    threading.Thread(target=produce, name="followspot-read-ahead", daemon=True).start()
    try:
        while isinstance(message := ready.get(), tuple):
            yield message[0]
        if message is not None:
            raise message
    finally:
        unwanted.set()
        while not ready.empty():  # makes room, so that the thread can finish
            ready.get()
