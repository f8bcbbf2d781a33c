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
from followspot.errors import InputError, naming
from followspot.machine import check_threads, usable_cores
from followspot.targets import END, Row, Target, check_targets
from followspot.trackers import create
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
        make = _maker(tracker, threads and threads // workers, options)
        self.sweeper = Sweeper(video, legs, make, workers)

    def rows(self, progress: Progress | None = None) -> Generator[Row, None, None]:
        """Final rows in frame order, so those before a target's box come only when the backward sweep is over."""
        with closing(join_legs(self.sweeper.steps(progress), self._names, self._start, self.sweeper.cuts)) as joined:
            yield from in_frame_order((row for row, is_final in joined if is_final), self._names, self._start)

    def updates(self, progress: Progress | None = None) -> Generator[Row, None, None]:
        """Rows as they are computed, backward ones first. Between two boxes a frame comes twice: keep the later row."""
        with closing(join_legs(self.sweeper.steps(progress), self._names, self._start, self.sweeper.cuts)) as joined:
            yield from (row for row, _ in joined)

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
    """A class of the user's gets `threads` only if it names them."""
    share = {"threads": threads} if threads else {}
    if isinstance(tracker, str):
        return partial(create, tracker, **options, **share)
    taken = inspect.signature(tracker).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in taken.values()):
        for option in options.keys() - taken.keys():
            raise InputError(f"the tracker has no option {option!r}; it takes {', '.join(taken) or 'none'}")
    return partial(tracker, **options, **(share if "threads" in taken else {}))
