"""An export or a render, written in the background by the functions that the commands use."""

import io
import secrets
import threading
import zipfile
from dataclasses import asdict, replace
from typing import Any

from followspot.effects import EFFECTS, render
from followspot.effects.base import Settings
from followspot.effects.paths import PICTURE_FORMATS
from followspot.errors import InputError, choose, describe_and_log
from followspot.formats import FORMATS
from followspot.formats.exporting import export
from followspot.targets import Tracks, describe_spans
from followspot.ui.open_project import OpenProject
from followspot.ui.places import free_path
from followspot.video import CONTAINERS, DamagedVideoError

CATALOGUE: dict[str, dict[str, Any]] = {
    name: {"group": "data", "suffixes": [kind.suffix], "options": dict.fromkeys(["smooth", *kind.options])}
    for name, kind in FORMATS.items()
} | {
    name: {
        "group": "picture",
        "suffixes": list(CONTAINERS if effect else PICTURE_FORMATS),
        "options": {key: value for key, value in asdict(Settings()).items() if effect and key in effect.uses},
    }
    for name, effect in EFFECTS.items()
}


class _CancelledError(Exception):
    pass


class BackgroundExport:
    """Waits for tracking to end, unless `as_is` stops it and accepts the frames that are tracked so far."""

    def __init__(
        self, project: OpenProject, kind: str, suffix: str, targets: list[str], options: dict[str, Any], as_is: bool
    ) -> None:
        entry = choose("export", kind, CATALOGUE)
        choose("file type", suffix, dict.fromkeys(entry["suffixes"]))
        for option in options:
            choose("option", option, entry["options"])
        if not targets:
            raise InputError("choose at least one target")
        assert project.video.path
        stem = project.video.path.stem + ("" if kind == "csv" else f"-{kind}")
        self.path = free_path(project.file.path.parent, stem, suffix)
        self.id, self.status, self.share, self.notes = secrets.token_hex(4), "waiting", 0.0, list[str]()
        self._cancelled = threading.Event()
        if as_is:
            project.stop()
        else:
            project.tracking.resume()
        self._thread = threading.Thread(target=self._run, args=[project, kind, targets, options, as_is])
        self._thread.start()

    def describe(self) -> dict[str, Any]:
        return {"id": self.id, "status": self.status, "share": self.share, "path": str(self.path), "notes": self.notes}

    def cancel(self) -> None:
        self._cancelled.set()
        self._thread.join()

    def zipped(self) -> bytes:
        """A folder, which a browser can't download as it is."""
        with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for file in sorted(self.path.iterdir()):
                archive.write(file, f"{self.path.name}/{file.name}")
        return buffer.getvalue()

    def _run(self, project: OpenProject, kind: str, targets: list[str], options: dict[str, Any], as_is: bool) -> None:
        try:
            while project.tracking.is_running and not as_is:
                self._note(project.tracking.progress()[0], 1)
                self._cancelled.wait(0.05)
            self.status, self.share = "writing", 0
            chosen = project.snapshot().named(targets).tracks
            for track in chosen:
                if track.unfinished and not as_is:
                    raise InputError("tracking stopped before the end; resume it, or export what is tracked so far")
                if track.unfinished:
                    self.notes.append(
                        f"{track.name!r} is not fully tracked on frames {describe_spans(track.unfinished)}"
                    )
            tracks = Tracks([replace(track, unfinished=()) for track in chosen])
            if kind in FORMATS:
                export(tracks, self.path, kind, video=project.video, **options)
            else:
                with project.tracking.making_room(), project.frames.making_room():
                    unsure = render(project.video, tracks, self.path, kind, progress=self._note, **options)
                outcome = "it may be in view" if options.get("when_lost") == "box" else "the whole picture is hidden"
                for name, spans in unsure.items():
                    self.notes.append(f"{name!r} is not found on frames {describe_spans(spans, 8)}, so {outcome} there")
            self.status = "done"
        except _CancelledError:
            self.status = "cancelled"
        except Exception as error:  # or the page would wait for ever
            is_kept = isinstance(error, DamagedVideoError) and self.path.exists()  # the frames up to the damage
            self.notes, self.status = [describe_and_log(error)], "done" if is_kept else "failed"

    def _note(self, done: float, total: int | None) -> None:
        if self._cancelled.is_set():
            raise _CancelledError
        self.share = done / (total or 1)
