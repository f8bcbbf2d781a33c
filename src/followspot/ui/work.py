"""The open clip: its targets and their history, their rows, and the file that they are saved in."""

import base64
import secrets
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from followspot.errors import FollowspotError
from followspot.tracks.model import Track, united
from followspot.tracks.project import Project, ProjectFile
from followspot.ui.edits import Plan
from followspot.ui.messages import explain
from followspot.ui.pictures import Viewer
from followspot.ui.stretches import NO_ROW, Changes, Rows, Stretch, stretches_of
from followspot.ui.tracking import Tracking
from followspot.video import Video
from followspot.video.images import ImageSequence

_MOST_UNDOS = 200
_SPARE_ROWS = 500_000  # kept for undo and redo, at 72 bytes each


class Work:
    def __init__(self, video: Video, viewer: Viewer, file: ProjectFile, saved: Project | None) -> None:
        self.id = secrets.token_hex(4)
        self.video, self.viewer, self.file = video, viewer, file
        self.tracking = Tracking(video, self._on_run_end)
        self._failures: list[str] = []
        if video.is_cut_short:
            self._failures.append(f"the file is cut short, so only its first {video.count} frames can be used")
        self._times = np.array(video.times, np.float64)
        self._lock = threading.RLock()
        self._changes = Changes()
        self._kept: dict[tuple[int, Stretch], Rows] = {}  # the least recently used come first
        self._rows: dict[int, list[Rows]] = {}
        self._undone: list[Plan] = []
        self._earlier: list[Plan] = []
        tracks = dict(enumerate(saved.tracks if saved else [], 1))
        self.plan = Plan({key: track.target for key, track in tracks.items()}, saved.tracker if saved else "spot")
        rows = self._rows_of(self.plan)
        for key, track in tracks.items():
            for part in rows[key]:
                part.restore(track)
        self._show(self.plan, rows)

    def edit(self, change: Callable[[Plan], Plan]) -> None:
        """`change` makes a plan from the present one. It counts only once it is on the disk."""
        with self._lock:
            old = self.plan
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

    def project(self) -> Project:
        with self._lock:
            return self._project(self.plan, self._rows)

    def describe(self, since: int) -> dict[str, Any]:
        """All that the page shows. Of the rows, only those that changed after change number `since`."""
        with self._lock:
            latest, is_running = self._changes.latest, self.tracking.is_running
            share, speed = self.tracking.progress()
            return {
                "id": self.id,
                "change": latest,
                "clip": self._describe_clip() if since < 0 else None,
                "tracker": self.plan.tracker,
                "targets": [self._describe_target(key, since) for key in self.plan.targets],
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
            "project": str(self.file.path),
            "width": video.width,
            "height": video.height,
            "pixelAspect": float(video.pixel_aspect),
            "fps": video.fps,
            "times": _packed(self._times),
        }

    def _describe_target(self, key: int, since: int) -> dict[str, Any]:
        target = self.plan.targets[key]
        return {
            "id": key,
            "name": target.name,
            "boxes": list(target.boxes.items()),
            "absent": [(span[0], span[-1]) for span in target.absent],
            "finished": all(part.status == "done" for part in self._rows[key]),
            "rows": _packed(np.concatenate([part.changed_since(since) for part in self._rows[key]])),
        }

    def _travel(self, source: list[Plan], destination: list[Plan]) -> None:
        with self._lock:
            if source:
                old = self.plan
                self._adopt(source[-1])
                source.pop()
                destination.append(old)

    def _adopt(self, plan: Plan) -> None:
        rows = self._rows_of(plan)
        self.file.save(self._project(plan, rows))
        self._show(plan, rows)

    def _rows_of(self, plan: Plan) -> dict[int, list[Rows]]:
        def rows(key: int, stretch: Stretch) -> Rows:
            found = self._kept.pop((key, stretch), None) or Rows(stretch, self._times, self._changes)
            self._kept[key, stretch] = found
            return found

        return {
            key: [rows(key, stretch) for stretch in stretches_of(target, plan.tracker, self.video.count)]
            for key, target in plan.targets.items()
        }

    def _show(self, plan: Plan, rows: dict[int, list[Rows]]) -> None:
        shown = {part for parts in self._rows.values() for part in parts}
        wanted = [part for parts in rows.values() for part in parts]
        for part in set(wanted) - shown:
            part.touch()
        self.plan, self._rows = plan, rows
        self.tracking.want(wanted)
        spare = 0
        for key in reversed(list(self._kept)[: len(self._kept) - len(wanted)]):
            spare += len(self._kept[key].table)
            if spare > _SPARE_ROWS:
                del self._kept[key]

    def _project(self, plan: Plan, rows: dict[int, list[Rows]]) -> Project:
        tracks = []
        for key, target in plan.targets.items():
            # Looked at first, so that rows which arrive meanwhile can't make a stretch seem finished.
            unfinished = united(part.stretch.frames for part in rows[key] if part.status != "done")
            with self._changes.lock:
                table = np.concatenate([part.table for part in rows[key]])
            tracks.append(Track(target, table[table[:, 7] != NO_ROW], unfinished))
        video = self.video
        assert video.path
        fps = video.fps if isinstance(video, ImageSequence) else None
        size = {"width": video.width, "height": video.height, "frames": video.count}
        return Project(tracks, video=video.path, fps=fps, tracker=plan.tracker, **size)

    def _on_run_end(self, failure: str | None) -> None:
        with self._lock:
            self._failures += filter(None, [failure])
            try:
                self.file.save(self.project())
            except (FollowspotError, OSError) as error:
                self._failures.append(f"the tracked frames were not saved: {explain(error)}")


def _packed(numbers: NDArray[np.float64]) -> str:
    return base64.b64encode(numbers.astype("<f8").tobytes()).decode()
