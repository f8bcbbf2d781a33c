"""The open clip: its targets and their history, their rows, and the file that they are saved in."""

import base64
import secrets
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from followspot.boxes import Box
from followspot.engine.planning import Stretch, plan_stretches
from followspot.errors import FollowspotError, InputError, describe_and_log
from followspot.formats.project import Project, ProjectFile
from followspot.targets import Target, Track, check_targets, united
from followspot.targets.edits import free_names
from followspot.ui.pictures import FrameCache
from followspot.ui.stretch_rows import StretchRows
from followspot.ui.tracking import BackgroundTracking
from followspot.video import ImageSequence, Video

_MOST_UNDOS = 200
_SPARE_ROWS = 500_000  # kept for undo and redo, at 72 bytes each


@dataclass(frozen=True)
class Setup:
    """All that the user has chosen. Each edit makes a new one, so to undo is to go back to the old."""

    targets: Mapping[int, Target]  # by a number that outlives renaming
    tracker: str

    def target(self, key: int) -> Target:
        if key not in self.targets:
            raise InputError("that target has been removed")
        return self.targets[key]

    def with_target(self, key: int, target: Target | None) -> "Setup":
        """None removes it, and so does a target without boxes."""
        targets = {other: each for other, each in {**self.targets, key: target}.items() if each and each.boxes}
        check_targets(targets.values())
        return replace(self, targets=targets)

    def with_new_target(self, boxes: Mapping[int, Box]) -> "Setup":
        name = next(free_names([target.name for target in self.targets.values()], len(self.targets) + 1))
        return self.with_target(max(self.targets, default=0) + 1, Target(name, boxes))


class OpenProject:
    def __init__(self, video: Video, frames: FrameCache, file: ProjectFile, saved: Project | None) -> None:
        self.id = secrets.token_hex(4)
        self.video, self.frames, self.file = video, frames, file
        self.tracking = BackgroundTracking(video, self._on_run_end)
        self._failures: list[str] = []
        if video.is_cut_short:
            self._failures.append(f"the file is cut short, so only its first {video.count} frames can be used")
        self._times = np.array(video.times, np.float64)
        self._lock = threading.RLock()
        self._kept: dict[tuple[int, str, Stretch], StretchRows] = {}  # the least recently used come first
        self._rows: dict[int, list[StretchRows]] = {}
        self._undone: list[Setup] = []
        self._earlier: list[Setup] = []
        tracks = dict(enumerate(saved.tracks if saved else [], 1))
        self.setup = Setup({key: track.target for key, track in tracks.items()}, saved.tracker if saved else "spot")
        rows = self._rows_of(self.setup)
        for key, track in tracks.items():
            for part in rows[key]:
                part.restore(track)
        self._show(self.setup, rows)

    def edit(self, change: Callable[[Setup], Setup]) -> None:
        """`change` makes a setup from the present one. It counts only once it is on the disk."""
        with self._lock:
            old = self.setup
            if (new := change(old)) != old:
                self._adopt(new)
                self._earlier, self._undone = [*self._earlier, old][-_MOST_UNDOS:], []

    def undo(self) -> None:
        self._travel(self._earlier, self._undone)

    def redo(self) -> None:
        self._travel(self._undone, self._earlier)

    def stop(self) -> None:
        if self.tracking.is_running:
            self.tracking.stop()
            self._on_run_end(None)

    def snapshot(self) -> Project:
        with self._lock:
            return self._project(self.setup, self._rows)

    def describe(self, since: int) -> dict[str, Any]:
        """All that the page shows. Of the rows, only those that changed after change number `since`."""
        with self._lock:
            is_running = self.tracking.is_running
            latest = max((part.last_change for parts in self._rows.values() for part in parts), default=0)
            share, speed = self.tracking.progress()
            return {
                "id": self.id,
                "change": latest,
                "clip": self._describe_clip() if since < 0 else None,
                "tracker": self.setup.tracker,
                "targets": [self._describe_target(key, since) for key in self.setup.targets],
                "running": is_running,
                "share": share,
                "speed": speed,
                "canUndo": bool(self._earlier),
                "canRedo": bool(self._undone),
                "saved": self.file.path.exists(),
                "failures": self._failures[:],
            }

    def _describe_clip(self) -> dict[str, Any]:
        video = self.video
        return {
            "name": video.path and video.path.name,
            "width": video.width,
            "height": video.height,
            "pixelAspect": float(video.pixel_aspect),
            "fps": video.fps,
            "times": _packed(self._times),
        }

    def _describe_target(self, key: int, since: int) -> dict[str, Any]:
        target, parts = self.setup.targets[key], self._rows[key]
        changed = Track.joined(target, [part.track(since) for part in parts])
        return {
            "id": key,
            "name": target.name,
            "boxes": list(target.boxes.items()),
            "absent": [(span[0], span[-1]) for span in target.absent],
            "finished": all(part.status == "done" for part in parts),
            "cleared": [(part.frames.start, part.frames.stop) for part in parts if part.shown_since > since],
            "frames": _packed(changed.frames),
            "values": _packed(np.column_stack([changed.boxes, changed.confidences, changed.state_codes])),
        }

    def _travel(self, source: list[Setup], destination: list[Setup]) -> None:
        with self._lock:
            if source:
                old = self.setup
                self._adopt(source[-1])
                source.pop()
                destination.append(old)

    def _adopt(self, setup: Setup) -> None:
        rows = self._rows_of(setup)
        self.file.save(self._project(setup, rows))
        self._show(setup, rows)

    def _rows_of(self, setup: Setup) -> dict[int, list[StretchRows]]:
        def rows(key: int, stretch: Stretch) -> StretchRows:
            found = self._kept.pop((key, setup.tracker, stretch), None)
            found = found or StretchRows(stretch, setup.tracker, self._times)
            self._kept[key, setup.tracker, stretch] = found
            return found

        return {
            key: [rows(key, stretch) for stretch in plan_stretches(target, range(self.video.count))]
            for key, target in setup.targets.items()
        }

    def _show(self, setup: Setup, rows: dict[int, list[StretchRows]]) -> None:
        shown = {part for parts in self._rows.values() for part in parts}
        wanted = [part for parts in rows.values() for part in parts]
        for part in set(wanted) - shown:
            part.show()
        self.setup, self._rows = setup, rows
        self.tracking.want(wanted)
        spare = 0
        for key in reversed(list(self._kept)[: len(self._kept) - len(wanted)]):
            spare += len(self._kept[key].frames)
            if spare > _SPARE_ROWS:
                del self._kept[key]

    def _project(self, setup: Setup, rows: dict[int, list[StretchRows]]) -> Project:
        tracks = []
        for key, target in setup.targets.items():
            # Looked at first, so that rows which arrive meanwhile can't make a stretch seem finished.
            unfinished = united(part.frames for part in rows[key] if part.status != "done")
            tracks.append(replace(Track.joined(target, [part.track() for part in rows[key]]), unfinished=unfinished))
        video = self.video
        assert video.path
        fps = video.fps if isinstance(video, ImageSequence) else None
        size = {"width": video.width, "height": video.height, "frames": video.count}
        return Project(tracks, video=video.path, fps=fps, tracker=setup.tracker, **size)

    def _on_run_end(self, failure: str | None) -> None:
        with self._lock:
            self._failures += filter(None, [failure])
            try:
                self.file.save(self.snapshot())
            except (FollowspotError, OSError) as error:
                self._failures.append(f"the tracked frames were not saved: {describe_and_log(error)}")


def _packed(numbers: NDArray[np.number]) -> str:
    return base64.b64encode(numbers.astype("<f8").tobytes()).decode()
