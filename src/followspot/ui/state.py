"""Which clip is open. A new one takes its place only when it has proved readable."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from followspot.errors import InputError, describe_and_log, naming
from followspot.formats.project import Project, ProjectFile
from followspot.formats.sources import read_project
from followspot.ui.exports import BackgroundExport
from followspot.ui.open_project import OpenProject
from followspot.ui.pictures import FrameCache
from followspot.ui.places import project_for
from followspot.video import IMAGE_SUFFIXES, Video, is_live, open_video

_QUICK_OPENING = 0.6  # seconds that opening may take before the page is shown the first frame alone


@dataclass(eq=False)
class Opening:
    """Some files must be decoded to the end before their frames can be counted."""

    video: Video
    frames: FrameCache
    failure: str | None = None


class ServerState:
    def __init__(self) -> None:
        self.project: OpenProject | None = None
        self.opening: Opening | None = None
        self.export: BackgroundExport | None = None
        self._lock = threading.Lock()

    def open(self, name: str, fps: float | None = None) -> None:
        """`name` is a video, a folder of images or a project file."""
        if is_live(name):
            raise InputError("the page has to go back and forth in a clip; record a camera or a stream to a file first")
        path = Path(os.path.abspath(os.path.expanduser(name)))  # noqa: PTH100, PTH111 (no links followed, no errors)
        file = ProjectFile(path)
        if saved := read_project(path):
            video = open_video(saved.video, fps=fps or saved.fps)
        else:
            video, file = open_video(path, fps=fps), ProjectFile(project_for(path))
            saved = read_project(file.path) if file.path.exists() else None
            if saved and saved.fps and not fps and (path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES):
                video = open_video(path, fps=saved.fps)
        self.opening = opening = Opening(video, FrameCache(video))
        counting = threading.Thread(target=self._finish_opening, args=[opening, file, saved], daemon=True)
        counting.start()
        counting.join(_QUICK_OPENING)
        if opening.failure:
            self.opening = None
            raise InputError(opening.failure)

    def current(self, identity: str) -> OpenProject:
        if (project := self.project) is None or project.id != identity:
            raise InputError("another clip has been opened meanwhile")
        return project

    def start_export(self, start: Callable[[], BackgroundExport]) -> None:
        with self._lock:
            if self.export and self.export.status in ("waiting", "writing"):
                raise InputError("another export is being written; wait for it, or cancel it")
            self.export = start()

    def describe(self, identity: str, since: int) -> dict[str, Any]:
        opening, project, export = self.opening, self.project, self.export
        return {
            "opening": opening and {"name": Path(opening.video.name).name, "failure": opening.failure},
            "project": project and project.describe(since if identity == project.id else -1),
            "export": export and export.describe(),
        }

    def close(self) -> None:
        if self.export:
            self.export.cancel()
        if self.project:
            self.project.stop()
            self.project.frames.close()

    def _finish_opening(self, opening: Opening, file: ProjectFile, saved: Project | None) -> None:
        try:
            if not opening.video.count:
                raise InputError(f"cannot read {opening.video.name}: it has no frames")
            if saved:
                with naming(f"{file.path} belongs to another video, so rename or remove it"):
                    saved.check_belongs_to(opening.video)
            with self._lock:
                if self.opening is opening:
                    old = self.project
                    if old and old.file.path == file.path:
                        old.stop()  # which saves
                        file = ProjectFile(file.path)
                        saved = read_project(file.path) if file.path.exists() else None
                    self.project, self.opening = OpenProject(opening.video, opening.frames, file, saved), None
                    if old:
                        old.stop()
                        old.frames.close()
        except Exception as error:  # or the page would wait for ever
            opening.failure = describe_and_log(error)
