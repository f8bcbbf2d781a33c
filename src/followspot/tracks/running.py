"""Running trackers over a video: one sweep backwards and one forwards, shared by all targets."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from followspot.boxes import box_in_frame
from followspot.errors import InputError, check_count
from followspot.machine import MAX_THREADS, usable_cores
from followspot.trackers import create
from followspot.trackers.base import State, Tracker
from followspot.tracks.formats import read_tracks
from followspot.tracks.joining import Joiner
from followspot.tracks.model import END, Row, Target, as_frame, check_target_count, united
from followspot.tracks.plan import Leg, plan_legs
from followspot.tracks.shelf import Shelf, in_frame_order
from followspot.video import Frame, Video, as_video

Rows = Generator[Row, None, None]
Progress = Callable[[int, int | None], None]  # frames done, and about how many there are

_SEEK_GAP = 100  # frames; a shorter gap between legs is decoded through, as a seek would do the same


def track(
    video: Any,
    box: Any = None,
    *,
    frame: int = 0,
    targets: Iterable[Target] | str | os.PathLike[str] | None = None,
    start: int = 0,
    stop: int | None = None,
    tracker: str | Callable[[], Tracker] = "spot",
    threads: int | None = None,
    fps: float | None = None,
    **options: Any,
) -> Rows:
    """Follows `box` from `frame` both ways, and yields a `Row` for each target on each frame, in frame order.

    `video` is a path or an iterable of frames. `box` may be a dictionary of names and boxes. For corrections and absent
    marks give `targets` instead: `Target`s, or a box file. `options` go to the tracker. Input is checked at once, and
    frames are read as rows are taken.
    """
    if (box is None) == (targets is None):
        raise InputError("give either a box or targets")
    check_threads(threads)
    clip = as_video(video, fps=fps, threads=threads)
    if targets is None:
        boxes = box if isinstance(box, Mapping) else {"1": box}
        targets = [Target(name, {frame: value}) for name, value in boxes.items()]
    elif isinstance(targets, str | os.PathLike):
        targets = read_tracks(Path(targets), clip).targets
    return Run(clip, targets, start=start, stop=stop, tracker=tracker, threads=threads, **options).rows()


def check_threads(threads: int | None) -> None:
    if threads is not None:
        check_count("threads", threads, MAX_THREADS)


class Run:
    """Checks a job when it is made. Read it through `rows` or `updates`; close the generator to stop."""

    def __init__(
        self,
        video: Video,
        targets: Iterable[Target],
        *,
        start: int = 0,
        stop: int | None = None,
        tracker: str | Callable[[], Tracker] = "spot",
        threads: int | None = None,
        **options: Any,
    ) -> None:
        self.video, self.targets = video, list(targets)
        self._names = [target.name for target in self.targets]
        self._start, self._stop = as_frame(start), END if stop in (None, END) else as_frame(stop)
        if self._stop <= start:
            raise InputError(f"the range is empty: it starts on frame {start} and ends on frame {self._stop - 1}")
        _check_names(self._names)
        legs = [plan_legs(target, start, self._stop, rewinds=video.rewinds) for target in self.targets]
        self._legs = list(chain(*legs))
        for leg in self._legs:
            self._check_origin(leg)
        # Threads go to the tracker if there is one target, and otherwise each takes a share of the targets.
        self._workers = min(threads or usable_cores(), len(self.targets))
        if threads is not None:
            options["threads"] = threads // self._workers
        self._create = partial(create, tracker, **options) if isinstance(tracker, str) else tracker
        self._idle = [self._create()]

    def rows(self, progress: Progress | None = None) -> Rows:
        """Final rows in frame order, so those before a target's box come only when the backward sweep is over."""
        with closing(self._compute(progress)) as computed:
            yield from in_frame_order((row for row, is_final in computed if is_final), self._names, self._start)

    def updates(self, progress: Progress | None = None) -> Rows:
        """Rows as they are computed, backward ones first. Between two boxes a frame comes twice: keep the later row."""
        with closing(self._compute(progress)) as computed:
            yield from (row for row, _ in computed)

    def _check_origin(self, leg: Leg) -> None:
        origin = leg.frames.start
        if origin and self.video.rewinds and origin >= self.video.count:
            raise self.video.no_such_frame(origin)
        try:
            box_in_frame(leg.box, self.video.width, self.video.height)
        except InputError as error:
            is_obvious = len(self.targets) == 1 and len(self.targets[0].boxes) == 1
            raise error if is_obvious else InputError(f"target {leg.name!r}, frame {origin}: {error}") from None

    def _compute(self, progress: Progress | None) -> Generator[tuple[Row, bool], None, None]:
        sweeps = [(span, step) for step in (-1, 1) for span in _spans(self._legs, step)[::step]]
        count = self.video.expected_count
        total = sum(len(span[: max(count - span.start, 0)]) for span, _ in sweeps) if count else None
        joiners: dict[str, Joiner] = {}
        with (
            closing(Shelf(self._names, self._start)) as forward,
            closing(Shelf(self._names, self._start)) as backward,
            ThreadPoolExecutor(self._workers, "followspot-track") as pool,
        ):
            steps = chain.from_iterable(self._sweep(span, step, pool) for span, step in sweeps)
            for done, results in enumerate(steps, 1):
                for leg, row in results:
                    if leg.frames.step < 0:
                        if leg.is_shared:
                            backward.put(row)
                        if row.state is not State.GIVEN:  # that row belongs to the forward leg
                            yield row, not leg.is_shared
                    elif row.state is State.GIVEN:
                        joiners[leg.name] = Joiner(leg.name, row.frame, leg.frames.stop, forward, backward)
                        yield row, True
                    elif leg.is_shared:
                        yield from ((joined, True) for joined in joiners[leg.name].add(row))
                    else:
                        yield row, True
                if progress:
                    progress(done, total)

    def _sweep(self, span: range, step: int, pool: ThreadPoolExecutor) -> Iterator[list[tuple[Leg, Row]]]:
        """Reads `span` once, and yields for each frame the rows of the legs that cross it."""
        waiting = [leg for leg in self._legs if leg.frames.step == step and leg.frames.start in span]
        waiting.sort(key=lambda leg: -step * leg.frames.start)
        followers: list[_Follower] = []
        read = self.video.frames if step > 0 else self.video.frames_backwards
        with closing(read(span.start, None if span.stop == END else span.stop)) as frames:
            for frame in frames:
                while waiting and waiting[-1].frames.start == frame.index:
                    followers.append(_Follower(waiting.pop(), self._idle.pop() if self._idle else self._create()))
                shares = [followers[first :: self._workers] for first in range(min(self._workers, len(followers)))]
                others = [pool.submit(_step_all, share, frame) for share in shares[1:]]
                yield [*chain(_step_all(followers[:: self._workers], frame), *(other.result() for other in others))]
                self._idle += [each.tracker for each in followers if each.leg.frames[-1] == frame.index]
                followers = [each for each in followers if each.leg.frames[-1] != frame.index]
        if waiting:
            raise InputError(f"{self.video.name} ends before the box on frame {waiting[-1].frames.start}")


class _Follower:
    def __init__(self, leg: Leg, tracker: Tracker) -> None:
        self.leg, self.tracker = leg, tracker

    def step(self, frame: Frame) -> Row:
        leg = self.leg
        if frame.index == leg.frames.start:
            if len(leg.frames) > 1:
                self.tracker.init(frame, leg.box)
            return Row(frame.index, frame.time, leg.name, leg.box, 1.0, State.GIVEN)
        if any(frame.index in span for span in leg.absent):
            return Row(frame.index, frame.time, leg.name, None, 0.0, State.ABSENT)
        result = self.tracker.update(frame)
        return Row(frame.index, frame.time, leg.name, result.box, result.confidence, result.state)


def _step_all(followers: list[_Follower], frame: Frame) -> list[tuple[Leg, Row]]:
    return [(follower.leg, follower.step(frame)) for follower in followers]


def _spans(legs: Sequence[Leg], step: int) -> list[range]:
    """The stretches that a sweep in this direction has to read."""
    rising = [leg.frames[::step] for leg in legs if leg.frames.step == step]
    widened = united(range(frames.start, frames.stop + _SEEK_GAP) for frames in rising)
    return [range(span.start, span.stop - _SEEK_GAP) for span in widened]


def _check_names(names: Sequence[str]) -> None:
    if not names:
        raise InputError("there is no target to track")
    check_target_count(len(names))
    name, uses = Counter(names).most_common(1)[0]
    if uses > 1:
        raise InputError(f"two targets are named {name!r}")
