"""Reading a video once backwards and once forwards, with every leg's tracker taking each frame as it passes."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from inspect import signature
from itertools import chain

from followspot.boxes import Box
from followspot.engine.planning import Leg
from followspot.errors import InputError
from followspot.targets import END, Row, united
from followspot.trackers.base import State, Tracker
from followspot.video import Frame, Progress, Video

Step = list[tuple[Leg, Row]]  # the row of each leg that crosses one frame

_SEEK_GAP = 100  # frames; a shorter gap between legs is decoded through, as a seek would do the same


@dataclass
class _ActiveLeg:
    leg: Leg
    tracker: Tracker
    last_frame: int = 0  # that the tracker saw

    def row_on(self, frame: Frame) -> Row:
        leg = self.leg
        if any(frame.index in span for span in leg.absent):
            return Row(frame.index, frame.time, leg.name, None, 0.0, State.ABSENT)
        elapsed, self.last_frame = abs(frame.index - self.last_frame), frame.index
        if frame.index == leg.frames.start:
            if len(leg.frames) > 1:
                self.tracker.init(frame, leg.box)
            return Row(frame.index, frame.time, leg.name, leg.box, 1.0, State.GIVEN)
        update = self.tracker.update
        result = update(frame, elapsed) if elapsed > 1 and "elapsed" in signature(update).parameters else update(frame)
        return Row(frame.index, frame.time, leg.name, result.box, result.confidence, result.state)


class Sweeper:
    """`workers` threads each take a share of the legs on a frame."""

    def __init__(self, video: Video, legs: Sequence[Leg], create: Callable[[], Tracker], workers: int) -> None:
        self._video, self._legs, self._create, self._workers = video, legs, create, workers
        self.last_seen: tuple[Frame, Box] | None = None  # for a preview: a frame, and one target's box on it
        self._idle = [create()]  # made now, so that a wrong name or option is refused at once

    def steps(self, progress: Progress | None) -> Generator[Step, None, None]:
        """All the backward ones come first."""
        sweeps = [(span, direction) for direction in (-1, 1) for span in self._spans(direction)[::direction]]
        count = self._video.expected_count
        total = sum(len(span[: max(count - span.start, 0)]) for span, _ in sweeps) if count else None
        with ThreadPoolExecutor(self._workers, "followspot-track") as pool:
            for done, step in enumerate(chain.from_iterable(self._sweep(*sweep, pool) for sweep in sweeps), 1):
                yield step
                if progress:
                    progress(done, total)

    def _spans(self, direction: int) -> list[range]:
        """The frames that have to be read in this direction."""
        rising = [leg.frames[::direction] for leg in self._legs if leg.frames.step == direction]
        widened = united(range(frames.start, frames.stop + _SEEK_GAP) for frames in rising)
        return [range(span.start, span.stop - _SEEK_GAP) for span in widened]

    def _sweep(self, span: range, direction: int, pool: ThreadPoolExecutor) -> Iterator[Step]:
        waiting = [leg for leg in self._legs if leg.frames.step == direction and leg.frames.start in span]
        waiting.sort(key=lambda leg: -direction * leg.frames.start)
        active: list[_ActiveLeg] = []
        read = self._video.frames if direction > 0 else self._video.frames_backwards
        with closing(read(span.start, None if span.stop == END else span.stop)) as frames:
            for frame in frames:
                while waiting and waiting[-1].frames.start == frame.index:
                    active.append(_ActiveLeg(waiting.pop(), self._idle.pop() if self._idle else self._create()))
                shares = [active[first :: self._workers] for first in range(1, min(self._workers, len(active)))]
                others = [pool.submit(_step, share, frame) for share in shares]
                step = [*chain(_step(active[:: self._workers], frame), *(other.result() for other in others))]
                self.last_seen = next(((frame, row.box) for _, row in reversed(step) if row.box), self.last_seen)
                yield step
                self._idle += [each.tracker for each in active if each.leg.frames[-1] == frame.index]
                active = [each for each in active if each.leg.frames[-1] != frame.index]
        if waiting:
            raise InputError(f"{self._video.name} ends before the box on frame {waiting[-1].frames.start}")


def _step(active: list[_ActiveLeg], frame: Frame) -> Step:
    return [(each.leg, each.row_on(frame)) for each in active]
