"""Runs over frames that pass only once, of which some may be dropped or lost."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from followspot.engine.run import TrackingRun
from followspot.errors import InputError
from followspot.targets import Row, Target, Tracks
from followspot.video import DamagedVideoError, Frames, Progress, Video


def new_run(video: Video, targets: Iterable[Target], *arguments: Any, **options: Any) -> TrackingRun:
    """It takes what a `TrackingRun` does."""
    return (TrackingRun if video.rewinds else _OnePassRun)(video, targets, *arguments, **options)


class _OnePassRun(TrackingRun):
    def rows(self, progress: Progress | None = None) -> Generator[Row, None, None]:
        """Each frame's rows come at once, whether or not the frames before it had any."""
        boxed = {frame for target in self.targets for frame in target.boxes}
        self.video.needed_frames = boxed | {frame - 1 for frame in boxed}  # where legs begin and end
        places = {target.name: place for place, target in enumerate(self.targets)}
        try:
            with closing(self.sweeper.steps(progress)) as steps:
                for step in steps:
                    yield from sorted((row for _, row in step), key=lambda row: places[row.id])
        finally:
            self.video.report_losses()


class Recording(Video):
    """The rows of such a run, and what they show of its frames, for formats that are written at the end.

    `rows` ends well on Ctrl-C and where the source breaks off, which `damage` then tells of.
    """

    def __init__(self, source: Video, rows: Iterable[Row]) -> None:
        self.name, self.width, self.height = source.name, source.width, source.height
        self.pixel_aspect, self._source, self._rows = source.pixel_aspect, source, rows
        self.damage: DamagedVideoError | None = None
        self._times: Sequence[float | None] = []

    def rows(self) -> Iterator[Row]:
        tracks = Tracks.from_rows(self._until_the_end())
        if not tracks.tracks:
            raise self.damage or KeyboardInterrupt
        first = tracks.tracks[0]
        times = np.interp(np.arange(tracks.last_frame + 1), first.frames, first.times)
        self._times = [None] * len(times) if np.isnan(times).any() else times.tolist()
        yield from tracks.rows()

    def _until_the_end(self) -> Iterator[Row]:
        try:
            yield from self._rows
        except DamagedVideoError as error:
            self.damage = error
        except KeyboardInterrupt:
            pass

    @property
    def _own_fps(self) -> float | None:
        seconds = self._times[-1] if self._times else None
        return self._source.fps or (round((len(self._times) - 1) / seconds, 3) if seconds else None)

    @property
    def _own_times(self) -> Sequence[float | None]:
        return self._times

    def _forwards(self, start: int, stop: int | None) -> Frames:
        raise InputError(f"{self.name} can be read only once")
