"""Setting up a run from what the user names: a video or a project, and boxes or a file of them."""

import os
from collections.abc import Callable, Generator, Iterable, Mapping
from functools import cached_property
from pathlib import Path

from followspot.boxes import BoxLike, as_box, box_in_frame
from followspot.engine.run import TrackingRun
from followspot.errors import InputError
from followspot.formats import read_tracks
from followspot.formats.sources import read_project
from followspot.measuring.settings import Settings
from followspot.targets import END, Row, Target, as_frame
from followspot.trackers.base import Tracker
from followspot.video import Video, VideoLike, as_live, as_video, open_video


def track(
    video: VideoLike,
    box: BoxLike | Mapping[str, BoxLike] | None = None,
    *,
    frame: int = 0,
    targets: Iterable[Target] | str | os.PathLike[str] | None = None,
    start: int = 0,
    stop: int | None = None,
    tracker: str | Callable[[], Tracker] = "spot",
    threads: int | None = None,
    fps: float | None = None,
    live: bool = False,
    **options: object,
) -> Generator[Row, None, None]:
    """Follows `box` from `frame` both ways, and yields a `Row` for each target on each frame, in frame order.

    `video` is a path or an iterable of frames. `box` may be a dictionary of names and boxes. For corrections and absent
    marks give `targets` instead: `Target`s, or a box file. `options` go to the tracker. Input is checked at once, and
    frames are read as rows are taken. With `live`, each frame is the source's newest, and those before it get no rows.
    """
    if (box is None) == (targets is None):
        raise InputError("give either a box or targets")
    clip = as_video(video, fps=fps, threads=threads)
    if box is not None:
        boxes = box if isinstance(box, Mapping) else {"1": box}
        targets = [Target(name, {frame: as_box(value)}) for name, value in boxes.items()]
        _check_typed(targets, clip)
    elif isinstance(targets, str | os.PathLike):
        targets = (known := read_tracks(Path(targets), clip)).targets
        _check_typed([] if known.video else targets, clip)
    frames = range(as_frame(start), END if stop is None or stop == END else as_frame(stop))
    return TrackingRun(as_live(clip) if live else clip, targets or (), frames, tracker, threads, **options).rows()


def _check_typed(targets: Iterable[Target], video: Video) -> None:
    """Refuses what is plainly not x, y, w, h in pixels. Boxes that were drawn on the page need no such doubt."""
    for box in (box for target in targets for box in target.boxes.values()):
        if box.x < video.width and box.y < video.height and min(box.corners[2:]) > 0:  # a run names the others
            box_in_frame(box, video.width, video.height)


class Clip:
    """A video or a project by its name, and what a project or a box file knows of it. It is opened on first use."""

    def __init__(
        self, name: str, box_file: Path | None = None, fps: float | None = None, threads: int | None = None
    ) -> None:
        self._name, self._box_file, self._threads = name, box_file, threads
        self._project = project = read_project(Path(name))
        self.path = project.video if project else Path(name)
        self.fps = project.fps if project and fps is None else fps
        self.tracker = project.tracker if project else "spot"
        self.measuring = project.measuring if project else Settings()
        self.inputs = [Path(name), *filter(None, [box_file])]  # beside the video's own files

    @cached_property
    def video(self) -> Video:
        if self._project:
            return self._project.open_video(fps=self.fps, threads=self._threads)
        return open_video(self._name, fps=self.fps, threads=self._threads)

    def known_targets(self) -> list[Target]:
        if self._box_file:
            return read_tracks(self._box_file, self).targets
        return self._project.targets if self._project else []

    def check_typed(self, targets: Iterable[Target]) -> None:
        drawn = self._project.targets if self._project else []
        _check_typed((target for target in targets if target not in drawn), self.video)

    def frame_at(self, seconds: float) -> int:
        return self.video.frame_at(seconds)
