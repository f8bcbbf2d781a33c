"""The project file: a clip, its targets, and what has been tracked so far. docs/page.md describes the format."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from followspot.boxes import Box, as_box
from followspot.errors import InputError, naming
from followspot.fingerprints import fingerprint
from followspot.measuring.settings import Settings
from followspot.outputs import replacing
from followspot.targets import (
    MAX_FRAME,
    STATES,
    Row,
    State,
    Target,
    Track,
    Tracks,
    as_confidence,
    as_time,
    check_targets,
    gaps,
    united,
    within,
)
from followspot.video import Video, VideoFile, open_video
from followspot.video.identity import content_of

NAME, VERSION = "followspot-project", 2
SUFFIX = ".followspot.json"
_HEAD = 2**14  # bytes in which a saved project has said all about its video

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
    colour: _Whole | None = None
    named: bool = False


class _StoredVideo(msgspec.Struct):
    path: str
    width: _Whole
    height: _Whole
    frames: _Whole
    fps: float | None = None
    content: str | None = None


class _StoredMeasuring(msgspec.Struct):
    scale: str | None = None
    origin: str | None = None
    zones: list[str] = []
    capture_rate: float | None = None
    point: str | None = None
    rest_speed: float | None = None
    count_unsure: bool = False


class _StoredProject(msgspec.Struct):
    video: _StoredVideo
    targets: list[_StoredTarget]
    tracker: str = "spot"
    measuring: _StoredMeasuring = msgspec.field(default_factory=_StoredMeasuring)


@dataclass(frozen=True)
class Details:
    """What the page keeps of a target beyond what tracking needs."""

    colour: int | None = None  # a place in the page's palette
    is_named: bool = False  # by the user, who may well choose a number
    absences: tuple[range, ...] = ()  # as they were marked, so that ending one leaves those that it overlaps


@dataclass(frozen=True, eq=False, kw_only=True)
class Project(Tracks):
    video: Path
    fps: float | None  # the user's, in place of the footage's own times
    tracker: str
    width: int
    height: int
    frames: int
    content: str | None = None  # `content_of` its video
    details: Mapping[str, Details] = field(default_factory=dict)  # by name
    measuring: Settings = field(default_factory=Settings)

    def open_video(self, *, fps: float | None = None, threads: int | None = None) -> Video:
        video = open_video(self.video, fps=self.fps if fps is None else fps, threads=threads)
        self.check_belongs_to(video)
        return video

    def has_size_of(self, video: Video) -> bool:
        return (self.width, self.height, self.frames) == (video.width, video.height, video.count)

    def check_belongs_to(self, video: Video) -> None:
        with naming("the project belongs to another video"):
            if not self.has_size_of(video):
                raise InputError(
                    f"it was made for {self.frames} frames of {self.width}x{self.height}, "
                    f"but {video.name} has {video.count} of {video.width}x{video.height}"
                )
            if self.content and self.content != content_of(video):
                raise InputError(
                    f"{video.name} has changed since; open that video in followspot ui, which offers the old boxes"
                )


def content_named_in(path: Path) -> str | None:
    """A project's `content`, without reading its rows."""
    with path.open("rb") as file:
        match = re.search(rb'"content"\s*:\s*"(\w+)"', file.read(_HEAD))
    return match[1].decode() if match else None


def from_json(content: object, folder: Path) -> Project:
    """`folder` is the file's own."""
    stored = msgspec.convert(content, _StoredProject, strict=False)
    clip, video = stored.video, folder / stored.video.path
    if video.exists() and not (video.is_file() or video.is_dir()):
        raise InputError(f"its video {video} is not a file or a folder")
    tracks, details = [], {}
    for entry in stored.targets:
        with naming(f"target {str(entry.name)[:40]!r}"):
            tracks.append(track := _track(entry, clip.frames))
        absences = tuple(range(first, min(last + 1, clip.frames)) for first, last in entry.absent)
        details[track.name] = Details(entry.colour, entry.named or not track.name.isdecimal(), absences)
    check_targets(track.target for track in tracks)
    size: dict[str, Any] = {"width": clip.width, "height": clip.height, "frames": clip.frames}
    project = Project(
        tracks, video=video, fps=clip.fps, tracker=stored.tracker, content=clip.content, details=details, **size
    )
    measuring = Settings().updated(**msgspec.structs.asdict(stored.measuring))
    return _in_cropped_pixels(replace(project, measuring=measuring))


def _in_cropped_pixels(project: Project) -> Project:
    """Before 0.3.0, a container's crop was not applied, so boxes counted from the corner of the whole picture."""
    video = None
    with suppress(InputError, OSError):  # reported by whoever needs the video
        video = open_video(project.video, threads=1) if project.video.is_file() else None
    if not isinstance(video, VideoFile) or not any(video.margins):
        return project
    if video.uncropped[2:] != (project.width, project.height):
        return project
    shift = np.array([*video.uncropped[:2], 0, 0])
    tracks = []
    for track in project.tracks:
        boxes = {frame: as_box(box + shift) for frame, box in track.target.boxes.items()}
        moved = track.with_columns(box=track.boxes + shift)
        tracks.append(replace(moved, target=replace(track.target, boxes=boxes), unfinished=track.unfinished))
    return replace(project, tracks=tracks, width=video.width, height=video.height)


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
    rows = (_row(target.name, *stored) for stored in entry.rows)
    track = Track.from_rows(target, rows)
    given = {row.frame: row.box for row in track.only(State.GIVEN)}
    if given != boxes or tuple(track.only(State.ABSENT).spans()) != target.absent:
        track = track.between(0, 0)  # the boxes were edited, so the rows are out of date
    return replace(track, unfinished=united([*_spans(entry.unfinished, count), *gaps(track.spans(), count)]))


def _row(name: str, frame: int, time: _Number, *rest: Any) -> Row:
    *numbers, confidence, state = rest
    box = None if state is State.ABSENT else as_box(numbers)
    return Row(frame, as_time(time), name, box, as_confidence(confidence), state)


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

    @property
    def is_changed_elsewhere(self) -> bool:
        return self._signature() != self._seen

    def save(self, project: Project) -> None:
        if self.is_changed_elsewhere and self.path.exists():
            raise InputError(f"another program has changed {self.path}; open it again to go on")
        entries = [(track, project.details.get(track.name, Details())) for track in project.tracks]
        known = {fingerprint(*entry): entry for entry in entries}
        self._encoded = {key: self._encoded.get(key) or _encode(*entry) for key, entry in known.items()}
        video, folder = project.video.absolute(), self.path.absolute().parent
        path = (video.relative_to(folder) if video.is_relative_to(folder) else video).as_posix()
        size = {"width": project.width, "height": project.height, "frames": project.frames}
        content = {"content": project.content} if project.content else {}
        # A path may not be valid Unicode.
        clip = {"path": msgspec.Raw(json.dumps(path)), **size, "fps": project.fps, **content}
        # Releases that read only version 1 would lose the settings for measuring, and can open all other projects.
        head = {"format": NAME, "version": 1, "video": clip, "tracker": project.tracker}
        if measuring := project.measuring.as_options():
            head |= {"version": VERSION, "measuring": measuring}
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


def _encode(track: Track, details: Details) -> msgspec.Raw:
    """With a row a line, so that it can be edited by hand. NaN becomes null."""
    columns = [column.tolist() for column in (track.frames, track.times, *track.boxes.T, track.confidences)]
    rows = list(zip(*columns, map(STATES.__getitem__, track.state_codes.tolist()), strict=True))
    absences = details.absences if united(details.absences) == track.target.absent else track.target.absent
    entry = {
        "name": track.name,
        **({"named": True} if details.is_named and track.name.isdecimal() else {}),
        **({} if details.colour is None else {"colour": details.colour}),
        "boxes": [_StoredBox(*given) for given in track.target.boxes.items()],
        "absent": [(span[0], span[-1]) for span in absences],
        "unfinished": [(span[0], span[-1]) for span in track.unfinished],
        "rows": msgspec.Raw(msgspec.json.encode(rows).replace(b"[", b"\n[") + b"\n"),
    }
    return msgspec.Raw(msgspec.json.encode(entry))
