"""Which clip is open. A new one takes its place only when it has proved readable."""

import os
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from followspot.errors import InputError
from followspot.tracks.project import Project, ProjectFile, read_project_file
from followspot.tracks.sheets import naming
from followspot.ui.exports import Export
from followspot.ui.messages import explain
from followspot.ui.pictures import Viewer
from followspot.ui.places import project_for
from followspot.ui.work import Work
from followspot.video import Video, open_video
from followspot.video.images import IMAGE_SUFFIXES
from followspot.video.live import is_live

_PATIENCE = 0.6  # seconds that opening may take before the page is shown the first frame alone


@dataclass(eq=False)
class Opening:
    """Some files must be decoded to the end before their frames can be counted."""

    video: Video
    viewer: Viewer
    failure: str | None = None


class Desk:
    def __init__(self) -> None:
        self.work: Work | None = None
        self.opening: Opening | None = None
        self.export: Export | None = None
        self._lock = threading.Lock()

    def open(self, name: str, fps: float | None = None) -> None:
        """`name` is a video, a folder of images or a project file."""
        if is_live(name):
            raise InputError("the page has to go back and forth in a clip; record a camera or a stream to a file first")
        path = Path(os.path.abspath(os.path.expanduser(name)))  # noqa: PTH100, PTH111 (no links followed, no errors)
        if path.suffix.lower() == ".json":
            file, saved = self._read(path)
            if saved is None:
                raise InputError(f"cannot read {path}: there is no such file")
            video = open_video(saved.video, fps=fps or saved.fps)
        else:
            video = open_video(path, fps=fps)
            file, saved = self._read(project_for(path))
            if saved and saved.fps and not fps and (path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES):
                video = open_video(path, fps=saved.fps)
        self.opening = opening = Opening(video, Viewer(video))
        counting = threading.Thread(target=self._finish_opening, args=[opening, file, saved], daemon=True)
        counting.start()
        counting.join(_PATIENCE)
        if opening.failure:
            self.opening = None
            raise InputError(opening.failure)

    def current(self, identity: str) -> Work:
        if (work := self.work) is None or work.id != identity:
            raise InputError("another clip has been opened meanwhile")
        return work

    def start_export(self, work: Work, /, **choices: Any) -> None:
        with self._lock:
            if self.export and self.export.status in ("waiting", "writing"):
                raise InputError("another export is being written; wait for it, or cancel it")
            self.export = Export(work, **choices)

    def describe(self, identity: str, since: int) -> dict[str, Any]:
        opening, work, export = self.opening, self.work, self.export
        return {
            "opening": opening and {"name": Path(opening.video.name).name, "failure": opening.failure},
            "work": work and work.describe(since if identity == work.id else -1),
            "export": export and export.describe(),
        }

    def close(self) -> None:
        if self.export:
            self.export.cancel()
        if self.work:
            self.work.stop()
            self.work.viewer.close()

    @staticmethod
    def _read(path: Path) -> tuple[ProjectFile, Project | None]:
        file = ProjectFile(path)
        with naming(f"cannot read {path}"):
            return file, read_project_file(path) if path.exists() else None

    def _finish_opening(self, opening: Opening, file: ProjectFile, saved: Project | None) -> None:
        try:
            if not opening.video.count:
                raise InputError(f"cannot read {opening.video.name}: it has no frames")
            if saved:
                with naming(f"{file.path} belongs to another video, so rename or remove it"):
                    saved.check_belongs_to(opening.video)
            with self._lock:
                if self.opening is opening:
                    old = self.work
                    if old and old.file.path == file.path:
                        old.stop()  # which saves
                        file, saved = self._read(file.path)
                    self.work, self.opening = Work(opening.video, opening.viewer, file, saved), None
                    if old:
                        old.stop()
                        old.viewer.close()
        except Exception as error:  # or the page would wait for ever
            opening.failure = explain(error)
