"""A tracking job as it is typed, on the command line or in a line of a batch file."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from followspot.errors import InputError
from followspot.outputs import replacing
from followspot.trackers.base import State
from followspot.tracks.flags import parse_moment, parse_targets
from followspot.tracks.formats import read_project, read_tracks
from followspot.tracks.formats.table import write_csv
from followspot.tracks.model import Row, describe_spans
from followspot.tracks.running import Run, check_threads
from followspot.video import open_video


@dataclass(frozen=True)
class Job:
    video: str  # or a file of targets that names its video
    boxes: Sequence[str] = ()
    frames: Sequence[str] = ()
    absences: Sequence[str] = ()
    box_file: Path | None = None
    start: str | None = None
    end: str | None = None  # the last frame that is tracked
    tracker: str | None = None  # by default the project's, or spot
    threads: int | None = None
    provider: str | None = None
    fps: float | None = None

    def prepare(self) -> Run:
        check_threads(self.threads)
        if project := read_project(Path(self.video)):
            video, known = project.open_video(fps=self.fps, threads=self.threads), project.targets
        else:
            video, known = open_video(self.video, fps=self.fps, threads=self.threads), []
        if self.box_file:
            known = read_tracks(self.box_file, video).targets
        if not known and not self.boxes:
            raise InputError(
                f"give a box with --box X,Y,W,H, or draw one with: followspot ui {shlex.quote(video.name)}"
            )
        return Run(
            video,
            parse_targets(video, self.boxes, self.frames, self.absences, known),
            start=parse_moment(self.start, video) if self.start else 0,
            stop=parse_moment(self.end, video) + 1 if self.end else None,
            tracker=self.tracker or (project.tracker if project else "spot"),
            threads=self.threads,
            **({"provider": self.provider} if self.provider else {}),
        )

    def inputs(self, run: Run) -> list[Path]:
        return [*run.video.files, *filter(None, [self.box_file, run.video.path and Path(self.video)])]


def save_csv(rows: Iterable[Row], path: Path, *, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Writes rows as they come to `path.partial`, which stays if the run is cut short."""
    with (
        replacing(path, overwrite=overwrite, inputs=inputs, keep_partial=True) as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        write_csv(rows, file)


class Tally:
    """Watches rows go by in frame order, to sum them up in a line or two."""

    def __init__(self) -> None:
        self.frames = 0
        self.lost: dict[str, list[range]] = {}

    def watch(self, rows: Iterable[Row]) -> Iterator[Row]:
        frame = None
        for row in rows:
            self.frames += row.frame != frame
            frame = row.frame
            if row.state is State.LOST:
                spans = self.lost.setdefault(row.id, [])
                first = spans.pop().start if spans and spans[-1].stop == frame else frame
                spans.append(range(first, frame + 1))
            yield row

    def losses(self) -> list[str]:
        return [f"target {name!r} is lost on frames {describe_spans(spans, 8)}" for name, spans in self.lost.items()]
