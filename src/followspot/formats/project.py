"""The project file: a clip, its targets, and what has been tracked so far. docs/page.md describes the format."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import msgspec

from followspot.boxes import Box, as_box
from followspot.errors import InputError, naming
from followspot.fingerprints import fingerprint
from followspot.outputs import replacing
from followspot.targets import MAX_FRAME, STATES, Row, State, Target, Track, Tracks, check_targets, gaps, united, within
from followspot.video import Video, open_video

NAME, VERSION = "followspot-project", 1
SUFFIX = ".followspot.json"

_Whole = Annotated[int, msgspec.Meta(ge=0, le=MAX_FRAME)]
_Span = tuple[_Whole, _Whole]  # first and last
_Number = float | None


class _StoredBox(msgspec.Struct):
    frame: _Whole
    box: Box


class _StoredTarget(msgspec.Struct):
    name: str | int
    boxes: list[_StoredBox]
    absent: list[_Span] = []
    unfinished: list[_Span] = []
    rows: list[tuple[_Whole, _Number, _Number, _Number, _Number, _Number, float, State]] = []


class _StoredVideo(msgspec.Struct):
    path: str
    width: _Whole
    height: _Whole
    frames: _Whole
    fps: float | None = None


class _StoredProject(msgspec.Struct):
    video: _StoredVideo
    targets: list[_StoredTarget]
    tracker: str = "spot"


@dataclass(frozen=True, eq=False, kw_only=True)
class Project(Tracks):
    video: Path
    fps: float | None  # of images, which have no times of their own
    tracker: str
    width: int
    height: int
    frames: int

    def open_video(self, *, fps: float | None = None, threads: int | None = None) -> Video:
        video = open_video(self.video, fps=self.fps if fps is None else fps, threads=threads)
        with naming("the project belongs to another video"):
            self.check_belongs_to(video)
        return video

    def check_belongs_to(self, video: Video) -> None:
        if (self.width, self.height, self.frames) != (video.width, video.height, video.count):
            raise InputError(
                f"it was made for {self.frames} frames of {self.width}x{self.height}, "
                f"but {video.name} has {video.count} of {video.width}x{video.height}"
            )


def from_json(content: object, folder: Path) -> Project:
    """`folder` is the file's own."""
    stored = msgspec.convert(content, _StoredProject, strict=False)
    clip, video = stored.video, folder / stored.video.path
    if video.exists() and not (video.is_file() or video.is_dir()):
        raise InputError(f"its video {video} is not a file or a folder")
    tracks = []
    for entry in stored.targets:
        with naming(f"target {str(entry.name)[:40]!r}"):
            tracks.append(_track(entry, clip.frames))
    check_targets(track.target for track in tracks)
    size = {"width": clip.width, "height": clip.height, "frames": clip.frames}
    return Project(tracks, video=video, fps=clip.fps, tracker=stored.tracker, **size)


def _track(entry: _StoredTarget, count: int) -> Track:
    boxes = {given.frame: given.box for given in entry.boxes}
    if len(boxes) < len(entry.boxes):
        raise InputError("it has two boxes on one frame")
    if not boxes or max(boxes) >= count:
        raise InputError(f"it needs a box, and each must be on a frame from 0 to {count - 1}")
    frames = [row[0] for row in entry.rows]
    if frames != sorted(set(frames)) or max(frames, default=0) >= count:
        raise InputError(f"its rows must be on rising frames from 0 to {count - 1}")
    target = Target(str(entry.name), boxes, _spans(entry.absent, count))
    rows = (
        Row(frame, time, target.name, None if state is State.ABSENT else as_box(box), confidence, state)  # type: ignore[arg-type]
        for frame, time, *box, confidence, state in entry.rows
    )
    track = Track.from_rows(target, rows)
    given = {row.frame: row.box for row in track.only(State.GIVEN)}
    if given != boxes or tuple(track.only(State.ABSENT).spans()) != target.absent:
        track = track.between(0, 0)  # the boxes were edited, so the rows are out of date
    return replace(track, unfinished=united([*_spans(entry.unfinished, count), *gaps(track.spans(), count)]))


def _spans(pairs: list[_Span], count: int) -> tuple[range, ...]:
    if not all(first <= last and first < count for first, last in pairs):
        raise InputError(f"a stretch is [first, last], in that order, and starts before frame {count}")
    return within(united(range(first, last + 1) for first, last in pairs), range(count))


class ProjectFile:
    """Saves a project again and again: whole or not at all, and never over what another program wrote."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._seen = self._signature()
        self._encoded: dict[str, msgspec.Raw] = {}  # rows take long to spell, and an edit changes one target's

    def save(self, project: Project) -> None:
        if self._signature() not in (self._seen, None):
            raise InputError(f"another program has changed {self.path}; open it again to go on")
        tracks = {fingerprint(track): track for track in project.tracks}
        self._encoded = {key: self._encoded.get(key) or _encode(track) for key, track in tracks.items()}
        video, folder = project.video.absolute(), self.path.absolute().parent
        path = (video.relative_to(folder) if video.is_relative_to(folder) else video).as_posix()
        size = {"width": project.width, "height": project.height, "frames": project.frames}
        clip = {"path": msgspec.Raw(json.dumps(path)), **size, "fps": project.fps}  # a path may not be valid Unicode
        head = {"format": NAME, "version": VERSION, "video": clip, "tracker": project.tracker}
        with replacing(self.path) as partial, partial.open("wb") as file:
            file.write(msgspec.json.encode({**head, "targets": [*self._encoded.values()]}))
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        self._seen = self._signature()

    def _signature(self) -> tuple[int, int, int] | None:
        if not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size


def _encode(track: Track) -> msgspec.Raw:
    """With a row a line, so that it can be edited by hand. NaN becomes null."""
    columns = [column.tolist() for column in (track.frames, track.times, *track.boxes.T, track.confidences)]
    rows = list(zip(*columns, map(STATES.__getitem__, track.state_codes.tolist()), strict=True))
    entry = {
        "name": track.name,
        "boxes": [_StoredBox(*given) for given in track.target.boxes.items()],
        "absent": [(span[0], span[-1]) for span in track.target.absent],
        "unfinished": [(span[0], span[-1]) for span in track.unfinished],
        "rows": msgspec.Raw(msgspec.json.encode(rows).replace(b"[", b"\n[") + b"\n"),
    }
    return msgspec.Raw(msgspec.json.encode(entry))
