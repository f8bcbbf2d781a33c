"""The project file: a clip, its targets, and what has been tracked so far. docs/page.md describes the format."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from followspot.boxes import as_box
from followspot.errors import InputError
from followspot.outputs import replacing
from followspot.trackers.base import State
from followspot.tracks.model import STATES, Target, Track, Tracks, as_frame, check_target_count, united
from followspot.tracks.sheets import naming
from followspot.video import Video, open_video

FORMAT, VERSION = "followspot-project", 1
SUFFIX = ".followspot.json"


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


def read_project_file(path: Path, _video: Video | None = None) -> Project:
    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON in UTF-8: {error}") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError("it is not a followspot project; of exported tracks, give the CSV")
    if content.get("version") != VERSION:
        version = repr(content.get("version"))[:20]
        raise InputError(f"its format is version {version}, and this followspot reads {VERSION}; upgrade followspot")
    try:
        return _project(content, path.absolute().parent)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"the field {error} is missing") from None
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"a field has the wrong form: {error}") from None


def _project(content: dict[str, Any], folder: Path) -> Project:
    clip = content["video"]
    video = folder / clip["path"]
    if video.exists() and not (video.is_file() or video.is_dir()):
        raise InputError(f"its video {video} is not a file or a folder")
    width, height, frames = (as_frame(clip[key]) for key in ("width", "height", "frames"))
    check_target_count(len(content["targets"]))
    tracks: dict[str, Track] = {}
    for entry in content["targets"]:
        with naming(f"target {str(entry['name'])[:40]!r}"):
            track = _track(entry, frames)
            if tracks.setdefault(track.name, track) is not track:
                raise InputError("two targets have this name")
    fps = None if clip.get("fps") is None else float(clip["fps"])
    tracker = str(content.get("tracker", "spot"))
    return Project([*tracks.values()], video=video, fps=fps, tracker=tracker, width=width, height=height, frames=frames)


def _track(entry: dict[str, Any], frames: int) -> Track:
    boxes = {as_frame(given["frame"]): as_box(given["box"]) for given in entry["boxes"]}
    if len(boxes) < len(entry["boxes"]):
        raise InputError("it has two boxes on one frame")
    if not boxes or max(boxes) >= frames:
        raise InputError(f"it needs a box, and each must be on a frame from 0 to {frames - 1}")
    if not isinstance(entry["name"], str | int):
        raise InputError("a name is text")
    target = Target(str(entry["name"]), boxes, _spans(entry.get("absent", []), frames))
    rows = [[*numbers, STATES.index(State(state))] for *numbers, state in entry.get("rows", [])]
    table = np.array(rows, np.float64).reshape(len(rows), 8)
    track = Track(target, table, _spans(entry.get("unfinished", []), frames))
    present = track.only(State.GIVEN, State.TRACKED, State.LOST)
    if not (np.isfinite(present.table[:, 2:]).all() and (present.boxes[:, 2:] > 0).all()):
        raise InputError("a row's box has no area, or a value that is not a number")
    if not ((table[:, 0] % 1 == 0).all() and (np.diff([-1, *table[:, 0], frames]) > 0).all()):
        raise InputError(f"its rows must be on rising frames from 0 to {frames - 1}")
    given = {row.frame: row.box for row in track.only(State.GIVEN)}
    if given != boxes or tuple(track.only(State.ABSENT).spans()) != target.absent:
        return Track(target, table[:0], (range(frames),))  # the boxes were edited, so the rows are out of date
    return replace(track, unfinished=united([*track.unfinished, *_gaps(track.spans(), frames)]))


def _spans(pairs: Any, frames: int) -> tuple[range, ...]:
    spans = [range(as_frame(first), min(as_frame(last) + 1, frames)) for first, last in pairs]
    if not all(spans):
        raise InputError(f"a stretch is [first, last], in that order, and starts before frame {frames}")
    return united(spans)


def _gaps(spans: Sequence[range], frames: int) -> list[range]:
    return list(map(range, [0, *(span.stop for span in spans)], [*(span.start for span in spans), frames]))


class ProjectFile:
    """Saves a project again and again: whole or not at all, and never over what another program wrote."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._seen = self._signature()
        self._encoded: dict[bytes, str] = {}  # rows take long to spell, and an edit changes one target's

    def save(self, project: Project) -> None:
        if self._signature() not in (self._seen, None):
            raise InputError(f"another program has changed {self.path}; open it again to go on")
        keys = [hashlib.sha256(track.table.tobytes()).digest() for track in project.tracks]
        self._encoded = {
            key: self._encoded.get(key) or _encode_rows(track) for key, track in zip(keys, project.tracks, strict=True)
        }
        with replacing(self.path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            file.write(f'{json.dumps(self._head(project))[:-1]},\n"targets": [')
            for place, (key, track) in enumerate(zip(keys, project.tracks, strict=True)):
                file.write(f'{"," if place else ""}\n{json.dumps(_entry(track))[:-1]},\n"rows": {self._encoded[key]}}}')
            file.write("\n]}\n")
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        self._seen = self._signature()

    def _head(self, project: Project) -> dict[str, Any]:
        video, folder = project.video.absolute(), self.path.absolute().parent
        path = video.relative_to(folder) if video.is_relative_to(folder) else video
        size = {"width": project.width, "height": project.height, "frames": project.frames}
        clip = {"path": path.as_posix(), **size, "fps": project.fps}
        return {"format": FORMAT, "version": VERSION, "video": clip, "tracker": project.tracker}

    def _signature(self) -> tuple[int, int, int] | None:
        if not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size


def _entry(track: Track) -> dict[str, Any]:
    return {
        "name": track.name,
        "boxes": [{"frame": frame, "box": box} for frame, box in track.target.boxes.items()],
        "absent": [[span[0], span[-1]] for span in track.target.absent],
        "unfinished": [[span[0], span[-1]] for span in track.unfinished],
    }


def _encode_rows(track: Track) -> str:
    rows = [[int(frame), *numbers, STATES[int(state)]] for frame, *numbers, state in track.table.tolist()]
    return json.dumps(rows, separators=(",", ":")).replace("NaN", "null").replace("],[", "],\n[")
