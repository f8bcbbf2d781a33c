"""One run of a tracker over a video, for any number of targets."""

import inspect
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, nullcontext
from functools import partial

from followspot.boxes import box_in_frame
from followspot.engine.joining import join_legs
from followspot.engine.planning import Leg, plan_legs, plan_stretches
from followspot.engine.row_store import in_frame_order
from followspot.engine.sweeping import Sweeper
from followspot.errors import InputError, choose, naming
from followspot.machine import check_threads, usable_cores
from followspot.targets import END, Row, Target, check_targets
from followspot.trackers import TRACKERS, create
from followspot.trackers.base import Tracker
from followspot.video import Progress, Video


class TrackingRun:
    """Checks its input when it is made. Read it through `rows` or `updates`; close the generator to stop."""

    def __init__(
        self,
        video: Video,
        targets: Iterable[Target],
        frames: range = range(END),
        tracker: str | Callable[[], Tracker] = "spot",
        threads: int | None = None,
        **options: object,
    ) -> None:
        self.video, self.targets = video, list(targets)
        self._names, self._start = [target.name for target in self.targets], frames.start
        if not frames:
            raise InputError(f"the range is empty: it starts on frame {frames.start} and ends on {frames.stop - 1}")
        if not self.targets:
            raise InputError("there is no target to track")
        check_targets(self.targets)
        check_threads(threads)
        stretches = [(target.name, stretch) for target in self.targets for stretch in plan_stretches(target, frames)]
        legs = [leg for name, stretch in stretches for leg in plan_legs(name, stretch, rewinds=video.rewinds)]
        for leg in legs:
            self._check_origin(leg)
        # Threads go to the tracker if there is one target, and otherwise each takes a share of the targets.
        workers = min(threads or usable_cores(), len(self.targets))
        is_ours = isinstance(tracker, str)
        share = threads // workers if threads else 1 if is_ours and workers > 1 else None
        if not video.rewinds:
            video.needed_frames = {frame for leg in legs for frame in (leg.frames[0], leg.frames[-1])}
        make = _maker(tracker, share, options)
        self.sweeper = Sweeper(video.for_tracking() if is_ours else video, legs, make, workers)

    def rows(self, progress: Progress | None = None) -> Generator[Row, None, None]:
        """Final rows in frame order, so those before a target's box come only when the backward sweep is over."""
        if not self.video.rewinds:
            yield from self._rows_in_one_pass(progress)
            return
        with closing(self._joined(progress)) as joined:
            yield from in_frame_order((row for row, is_final in joined if is_final), self._names, self._start)

    def updates(self, progress: Progress | None = None) -> Generator[Row, None, None]:
        """Rows as they are computed, backward ones first. Between two boxes a frame comes twice: keep the later row."""
        with closing(self._joined(progress)) as joined:
            yield from (row for row, _ in joined)

    def _joined(self, progress: Progress | None) -> Generator[tuple[Row, bool], None, None]:
        return join_legs(self.sweeper.steps(progress), self._names, self._start, self.sweeper.cuts)

    def _rows_in_one_pass(self, progress: Progress | None) -> Generator[Row, None, None]:
        """Each frame's rows come at once, since the frames before it may have been dropped or lost."""
        places = {name: place for place, name in enumerate(self._names)}
        try:
            with closing(self.sweeper.steps(progress)) as steps:
                for step in steps:
                    yield from sorted((row for _, row in step), key=lambda row: places[row.id])
        finally:
            self.video.report_losses()

    def _check_origin(self, leg: Leg) -> None:
        origin = leg.frames.start
        if origin and self.video.rewinds and origin >= self.video.count:
            raise self.video.no_such_frame(origin)
        is_obvious = len(self.targets) == 1 and len(self.targets[0].boxes) == 1
        with nullcontext() if is_obvious else naming(f"target {leg.name!r}, frame {origin}"):
            box_in_frame(leg.box, self.video.width, self.video.height, may_be_corners=False)


def _maker(
    tracker: str | Callable[[], Tracker], threads: int | None, options: dict[str, object]
) -> Callable[[], Tracker]:
    """A tracker gets `threads` only if it names them."""
    taken = inspect.signature(choose("tracker", tracker, TRACKERS) if isinstance(tracker, str) else tracker).parameters
    share = {"threads": threads} if threads and "threads" in taken else {}
    if isinstance(tracker, str):
        return partial(create, tracker, **options, **share)
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in taken.values()):
        for option in options.keys() - taken.keys():
            raise InputError(f"the tracker has no option {option!r}; it takes {', '.join(taken) or 'none'}")
    return partial(tracker, **options, **share)
