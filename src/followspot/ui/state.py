"""Which clip is open. A new one takes its place only when it has proved readable."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from followspot.errors import InputError, describe_and_log
from followspot.formats.sources import read_project
from followspot.ui.exports import BackgroundExport, Order
from followspot.ui.finding import Work, find_work, remember
from followspot.ui.open_project import OpenProject
from followspot.ui.pictures import FrameCache
from followspot.ui.places import as_path
from followspot.ui.watching import Watch
from followspot.video import Video, is_live, open_video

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
        self.export: BackgroundExport | None = None  # the last one, which may outlast its clip's turn
        self.watch: Watch | None = None  # a camera or a stream, which the page shows in place of any clip
        self._lock = threading.Lock()

    def open(self, name: str, fps: float | None = None) -> None:
        """`name` is a video, a folder of images, a project file, a camera or a stream."""
        path = as_path(name)
        self.stop_watching()
        if address := next(filter(is_live, [name.strip(" \"'"), str(path)]), None):
            self.watch = Watch(address, fps)
            return
        saved = read_project(path)
        video = open_video(saved.video, fps=fps or saved.fps) if saved else open_video(path, fps=fps)
        self.opening = opening = Opening(video, FrameCache(video))
        counting = threading.Thread(target=self._finish_opening, args=[opening, path if saved else None], daemon=True)
        counting.start()
        counting.join(_QUICK_OPENING)
        if opening.failure:
            self.opening = None
            raise InputError(opening.failure)

    def current(self, identity: str) -> OpenProject:
        if (project := self.project) is None or project.id != identity:
            raise InputError("another clip has been opened meanwhile")
        return project

    def watched(self) -> Watch:
        if (watch := self.watch) is None:
            raise InputError("no camera or stream is open")
        return watch

    def reconnect(self) -> None:
        old = self.watched()
        old.close()
        self.watch = Watch(old.address, old.fps)

    def stop_watching(self) -> None:
        watch, self.watch = self.watch, None
        if watch:
            watch.close()

    def start_export(self, project: OpenProject, order: Order) -> None:
        with self._lock:
            if not order.keys_in(project.setup):
                raise InputError("choose at least one target")
            if self.export and self.export.is_busy:
                if not self.export.is_outdated:
                    raise InputError("another export is being written; wait for it, or cancel it")
                self.export.cancel()
            self.export = BackgroundExport(project, order, lambda: self._close_if_unused(project))

    def describe(self, identity: str, since: int) -> dict[str, Any]:
        opening, project, export = self.opening, self.project, self.export
        return {
            "isLive": self.watch is not None,
            "opening": opening and {"name": Path(opening.video.name).name, "failure": opening.failure},
            "project": project and project.describe(since if identity == project.id else -1),
            "export": export and export.describe(),
        }

    def close(self) -> None:
        self.stop_watching()
        if self.export:
            self.export.cancel()
        if self.project:
            self.project.close()

    def _in_use(self) -> list[OpenProject]:
        project, export = self.project, self.export
        return [*filter(None, [project, export.project if export and export.is_busy else None])]

    def _close_if_unused(self, project: OpenProject) -> None:
        if project not in self._in_use():
            project.close()

    def _finish_opening(self, opening: Opening, named: Path | None) -> None:
        try:
            if not opening.video.count:
                raise InputError(f"cannot read {opening.video.name}: it has no frames")
            with self._lock:
                if self.opening is opening:
                    old, self.project = self.project, self._project_for(opening, named)
                    if self.export and not self.export.is_busy and self.export.project is not self.project:
                        self.export = None
                    self.opening = None
                    if old:
                        self._close_if_unused(old)
        except Exception as error:  # or the page would wait for ever
            opening.failure = describe_and_log(error)

    def _project_for(self, opening: Opening, named: Path | None) -> OpenProject:
        """One that is in use goes on as it is, with its history and any export that waits for it."""
        video, frames = opening.video, opening.frames
        assert video.path
        remember(video.path, work := find_work(video, named))
        video = video.at_rate(video.given_fps or (work.saved.fps if work.saved else None))
        for project in self._in_use():
            if project.file.path.resolve() == work.file.path.resolve():
                if _is_unchanged(project, video, work):
                    frames.close()
                    project.tracking.resume()
                    return project
                project.stop()  # which saves
                work = find_work(video, named)
        return OpenProject(video, frames, work)


def _is_unchanged(project: OpenProject, video: Video, work: Work) -> bool:
    with project.lock:
        is_same_clip = (project.video.path, project.video.fps) == (video.path, video.fps)
        return is_same_clip and project.work.content == work.content and not project.file.is_changed_elsewhere
