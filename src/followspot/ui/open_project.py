"""The open clip: its targets and their history, their rows, and the file that they are saved in."""

import base64
import secrets
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from followspot.engine.planning import Stretch, plan_stretches
from followspot.errors import FollowspotError, InputError, describe_and_log
from followspot.formats.project import Project
from followspot.targets import Track, united
from followspot.ui.changes import Change
from followspot.ui.finding import Work
from followspot.ui.history import History
from followspot.ui.measuring import MeasuredRows, describe_settings
from followspot.ui.pictures import FrameCache, SideReader
from followspot.ui.setups import Setup
from followspot.ui.stretch_rows import StretchRows
from followspot.ui.strips import Strips
from followspot.ui.tracking import BackgroundTracking
from followspot.video import Video

_SPARE_ROWS = 500_000  # kept for undo and redo, at 72 bytes each


class OpenProject:
    """While `lock` is held, no edit comes between two looks at it."""

    def __init__(self, video: Video, frames: FrameCache, work: Work) -> None:
        self.id = secrets.token_hex(4)
        self.video, self.frames, self.file = video, frames, work.file
        self.work = replace(work, saved=None)
        self.side_reader = SideReader(video)
        self.strips = Strips(video, self.side_reader)
        self.measured = MeasuredRows(video)
        self.tracking = BackgroundTracking(video, self.strips.note, self._on_run_end)
        self.lock = threading.RLock()
        self._failures: list[str] = []
        if video.is_cut_short:
            self._failures.append(f"the file is cut short, so only its first {video.count} frames can be used")
        self._times = np.array(video.times, np.float64)
        self._kept: dict[tuple[int, str, Stretch], StretchRows] = {}  # the least recently used come first
        self._rows: dict[int, list[StretchRows]] = {}
        self.next_key = 1
        self._history = History(Setup.of(work.saved) if work.saved else Setup(), self._adopt)
        rows = self._rows_of(self.setup)
        for parts, track in zip(rows.values(), work.saved.tracks if work.saved else [], strict=True):
            for part in parts:
                part.restore(track)
        self._show(rows)

    @property
    def setup(self) -> Setup:
        return self._history.setup

    @property
    def revision(self) -> int:
        return self._history.revision

    def edit(self, change: Callable[[Setup], Setup], gesture: str | None = None) -> Change | None:
        """`change` makes a setup from the present one. It counts only once it is on the disk."""
        with self.lock:
            return self._history.edit(change, gesture)

    def undo(self, revision: int | None = None) -> Change | None:
        """With a `revision`, only the edit that led to it."""
        with self.lock:
            if revision not in (None, self.revision):
                raise InputError("there has been another edit since; use Undo at the top to go back step by step")
            return self._history.undo()

    def redo(self) -> Change | None:
        with self.lock:
            return self._history.redo()

    def stop(self) -> None:
        if self.tracking.is_running:
            self.tracking.stop()
            self._on_run_end(None)

    def close(self) -> None:
        """Saves, and frees its memory. It can still be used."""
        self.stop()
        self.frames.close()

    def snapshot(self) -> Project:
        with self.lock:
            return self._project(self.setup, self._rows)

    def measure(self) -> dict[str, Any]:
        with self.lock:
            project, keys = self.snapshot(), list(self.setup.targets)
        return self.measured.measure(project, keys)

    def rows_between(self, key: int, start: int, stop: int) -> Track:
        with self.lock:
            return Track.joined(self.setup.target(key), [part.between(start, stop) for part in self._rows[key]])

    def unfinished_parts(self, key: int) -> list[StretchRows]:
        return [part for part in self._rows[key] if part.status != "done"]

    def describe(self, since: int) -> dict[str, Any]:
        """All that the page shows. Of the rows, only those that changed after change number `since`."""
        with self.lock:
            is_running = self.tracking.is_running
            latest = max((part.last_change for parts in self._rows.values() for part in parts), default=0)
            share, speed = self.tracking.progress()
            return {
                "id": self.id,
                "change": latest,
                "revision": self.revision,
                "clip": self._describe_clip() if since < 0 else None,
                "tracker": self.setup.tracker,
                "measuring": describe_settings(self.setup.measuring),
                "targets": [self._describe_target(key, since) for key in self.setup.targets],
                "running": is_running,
                "share": share,
                "speed": speed,
                "canUndo": bool(self._history.earlier),
                "canRedo": bool(self._history.undone),
                "saved": self.file.path.exists(),
                "failures": self._failures[:],
            }

    def _describe_clip(self) -> dict[str, Any]:
        video, source, stranger = self.video, self.work.source, self.work.stranger
        return {
            "name": video.path and video.path.name,
            "project": str(self.file.path),
            "source": source and str(source),
            "stranger": stranger and {"name": stranger[0].name, "fits": stranger[1].has_size_of(video)},
            "width": video.width,
            "height": video.height,
            "pixelAspect": float(video.pixel_aspect),
            "fps": video.fps,
            "times": _packed(self._times),
        }

    def _describe_target(self, key: int, since: int) -> dict[str, Any]:
        target, parts = self.setup.targets[key], self._rows[key]
        is_finished = not self.unfinished_parts(key)  # looked at before the rows, as in `_project`
        changed = Track.joined(target, [part.track(since) for part in parts])
        return {
            "id": key,
            "name": target.name if self.setup.details[key].is_named else "",
            "label": self.setup.label(key),
            "colour": self.setup.colour(key),
            "boxes": list(target.boxes.items()),
            "absent": [(span[0], span[-1]) for span in target.absent],
            "finished": is_finished,
            "cleared": [(part.frames.start, part.frames.stop) for part in parts if part.shown_since > since],
            "frames": _packed(changed.frames),
            "values": _packed(np.column_stack([changed.boxes, changed.confidences, changed.state_codes])),
        }

    def _adopt(self, setup: Setup) -> None:
        rows = self._rows_of(setup)
        self.file.save(self._project(setup, rows))
        self._show(rows)

    def _rows_of(self, setup: Setup) -> dict[int, list[StretchRows]]:
        def rows(key: int, stretch: Stretch) -> StretchRows:
            found = self._kept.pop((key, setup.tracker, stretch), None)
            if not found:
                found = StretchRows(stretch, setup.tracker, self._times)
                for earlier in self._rows.get(key, []):
                    found.heed(earlier)
            self._kept[key, setup.tracker, stretch] = found
            return found

        return {
            key: [rows(key, stretch) for stretch in plan_stretches(target, range(self.video.count))]
            for key, target in setup.targets.items()
        }

    def _show(self, rows: dict[int, list[StretchRows]]) -> None:
        shown = {part for parts in self._rows.values() for part in parts}
        wanted = [part for parts in rows.values() for part in parts]
        for part in set(wanted) - shown:
            part.show()
        self._rows, self.next_key = rows, max(self.next_key, max(rows, default=0) + 1)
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
        return Project(
            tracks,
            video=video.path,
            fps=video.given_fps,
            tracker=setup.tracker,
            width=video.width,
            height=video.height,
            frames=video.count,
            content=self.work.content,
            measuring=setup.measuring,
            details={target.name: setup.details[key] for key, target in setup.targets.items()},
        )

    def _on_run_end(self, failure: str | None) -> None:
        with self.lock:
            self._failures += filter(None, [failure])
            try:
                self.file.save(self.snapshot())
            except (FollowspotError, OSError) as error:
                self._failures.append(f"the tracked frames were not saved: {describe_and_log(error)}")


def _packed(numbers: NDArray[np.number]) -> str:
    return base64.b64encode(numbers.astype("<f8").tobytes()).decode()
