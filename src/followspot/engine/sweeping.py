"""Reading a video once backwards and once forwards, with every leg's tracker taking each frame as it passes."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import chain

from followspot.boxes import Box
from followspot.cuts import CutDetector
from followspot.engine.following import Follower
from followspot.engine.neighbours import Neighbours
from followspot.engine.planning import Leg
from followspot.errors import InputError
from followspot.targets import END, Row, united
from followspot.trackers.aware import AwareTracker
from followspot.trackers.base import Tracker
from followspot.video import DamagedVideoError, Frame, Progress, Video

Step = list[tuple[Leg, Row]]  # the rows that one frame makes final

_SEEK_GAP = 100  # frames; a shorter gap between legs is decoded through, as a seek would do the same
_PIXELS_FOR_A_TARGET = 250_000  # converting so many at once takes as long as converting one target's crops


class Sweeper:
    """`workers` threads each take a share of the legs on a frame."""

    def __init__(self, video: Video, legs: Sequence[Leg], create: Callable[[], Tracker], workers: int) -> None:
        self._video, self._legs, self._create, self._workers = video, legs, create, workers
        self.last_seen: tuple[Frame, Box] | None = None  # for a preview: a frame, and one target's box on it
        self.cuts: list[int] = []  # the first frames of shots, falling; noticed only where two legs are joined
        self._unused = [create()]  # made now, so that a wrong name or option is refused at once
        self.keeps_targets_apart = isinstance(self._unused[0], AwareTracker)
        self._has_neighbours = self.keeps_targets_apart and len({leg.name for leg in legs}) > 1

    def steps(self, progress: Progress | None) -> Generator[Step, None, None]:
        """All the backward ones come first."""
        sweeps = [(span, direction) for direction in (-1, 1) for span in self._spans(direction)[::direction]]
        count = self._video.expected_count
        total = sum(len(span[: max(count - span.start, 0)]) for span, _ in sweeps) if count else None
        with ThreadPoolExecutor(self._workers, "followspot-track") as pool:
            for done, step in enumerate(chain.from_iterable(self._sweep(*sweep, pool) for sweep in sweeps), 1):
                yield step
                if progress:
                    progress(min(done, total or done), total)

    def _spans(self, direction: int) -> list[range]:
        """The frames that have to be read in this direction."""
        rising = [leg.frames[::direction] for leg in self._legs if leg.frames.step == direction]
        widened = united(range(frames.start, frames.stop + _SEEK_GAP) for frames in rising)
        return [range(span.start, span.stop - _SEEK_GAP) for span in widened]

    def _sweep(self, span: range, direction: int, pool: ThreadPoolExecutor) -> Iterator[Step]:
        waiting = [leg for leg in self._legs if leg.frames.step == direction and leg.frames.start in span]
        waiting.sort(key=lambda leg: -direction * leg.frames.start)
        active: list[Follower] = []
        ended: dict[str, Follower] = {}  # on the frame before
        neighbours, cuts = Neighbours(), CutDetector()
        read = self._video.frames if direction > 0 else self._video.frames_backwards
        damage = None
        try:
            with closing(read(span.start, None if span.stop == END else span.stop)) as frames:
                for frame in frames:
                    while waiting and waiting[-1].frames.start == frame.index:
                        active.append(self._follower(waiting.pop(), ended))
                    self._unused += [each.tracker for each in ended.values()]
                    if direction < 0 and any(each.leg.is_shared for each in active) and cuts.is_cut(frame):
                        self.cuts.append(frame.index + 1)
                    yield self._step(active, frame, pool)
                    ended = {each.leg.name: each for each in active if each.leg.frames[-1] == frame.index}
                    if self._has_neighbours:
                        neighbours.update(active, frame.index)
                    active = [each for each in active if each.leg.frames[-1] != frame.index]
        except DamagedVideoError as error:
            damage = error
        if rest := [(each.leg, row) for each in active for row in each.waiting_rows()]:
            yield rest
        if damage:
            raise damage
        if waiting:
            raise InputError(f"{self._video.name} ends before the box on frame {waiting[-1].frames.start}")

    def _follower(self, leg: Leg, ended: dict[str, Follower]) -> Follower:
        tracker = self._unused.pop() if self._unused else self._create()
        # A leg that no other one crosses gets a second opinion from the leg before it.
        has_witness = (
            not leg.is_shared and leg.name in ended and min(len(leg.frames), len(ended[leg.name].leg.frames)) > 1
        )
        return Follower(leg, tracker, self._video.rewinds, ended.pop(leg.name) if has_witness else None)

    def _step(self, active: list[Follower], frame: Frame, pool: ThreadPoolExecutor) -> Step:
        if len(active) > 2 + frame.shape[0] * frame.shape[1] / _PIXELS_FOR_A_TARGET:
            frame = frame.in_rgb()
        shares = [active[first :: self._workers] for first in range(1, min(self._workers, len(active)))]
        others = [pool.submit(_rows, share, frame) for share in shares]
        step = [*chain(_rows(active[:: self._workers], frame), *(other.result() for other in others))]
        self.last_seen = next(((frame, each.box) for each in reversed(active) if each.box), self.last_seen)
        return step


def _rows(followers: list[Follower], frame: Frame) -> Step:
    return [(each.leg, row) for each in followers for row in each.rows_on(frame)]
