"""Finding the work on a clip by the clip's content, under whatever name and by whatever way it is opened."""

import filecmp
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from followspot.errors import InputError
from followspot.formats.project import SUFFIX, Project, ProjectFile, content_named_in
from followspot.formats.sources import read_project
from followspot.ui import places
from followspot.video import Video
from followspot.video.identity import content_of

_MOST_SUGGESTED = 8


@dataclass(frozen=True)
class Work:
    """Where a clip's work is saved, and what there is of it."""

    file: ProjectFile
    content: str
    saved: Project | None = None
    source: Path | None = None  # the project of the same footage elsewhere, if `saved` was read from there
    stranger: tuple[Path, Project] | None = None  # a project that has this clip's name but is of other footage


def find_work(video: Video, named: Path | None = None) -> Work:
    """`named` is the project that the user asked for, if any."""
    assert video.path
    content = content_of(video)
    usual = named or places.project_for(video.path)
    file = ProjectFile(usual)  # made first, so that it notices any change after the reading
    saved = read_project(usual) if usual.exists() else None
    if saved and named:
        saved.check_belongs_to(video)
    if saved and saved.has_size_of(video) and saved.content in (None, content):
        return Work(file, content, saved)
    twins = [
        (twin, project) for twin, project in _projects_of(content, video.path.parent) if project.has_size_of(video)
    ]
    for twin, project in twins:
        if project.video.resolve() == video.path.resolve():
            return Work(twin, content, project)
    fresh = ProjectFile(places.free_path(usual.parent, usual.name.removesuffix(SUFFIX), SUFFIX))
    for twin, project in twins:
        if project.tracks:
            return Work(fresh, content, project, source=twin.path)
    return Work(fresh, content, stranger=(usual, saved) if saved and saved.tracks else None)


def original_of(upload: Video) -> Path | None:
    """A file that is known here and has the same bytes. Those that were worked on last come first."""
    assert upload.path
    content = content_of(upload)
    worked_on = [project.video for _, project in _projects_of(content, Path())]
    at_hand = sorted(places.videos_at_hand(), key=lambda clip: not clip.with_name(clip.name + SUFFIX).exists())
    for clip in [*worked_on, *(clip for clip, _ in _opened_before(content)), *at_hand]:
        with suppress(OSError):
            if filecmp.cmp(upload.path, clip, shallow=False):
                return clip.absolute()
    return None


def remember(clip: Path, work: Work) -> None:
    """A note for each project, so that two servers never write one file. The page also works without them."""
    with suppress(OSError):
        _notes().mkdir(0o700, parents=True, exist_ok=True)
        name = f"{work.content}-{hashlib.sha256(os.fsencode(work.file.path)).hexdigest()[:8]}"
        (_notes() / name).write_text(json.dumps([str(clip), str(work.file.path)]), "ascii")


def suggestions() -> list[Path]:
    """Clips that were worked on, and then the videos at hand."""
    recent = (clip for clip, project in _opened_before("*", 50) if os.path.exists(clip) and os.path.exists(project))  # noqa: PTH110 (no errors)
    return list(dict.fromkeys([*recent, *places.videos_at_hand()]))[:_MOST_SUGGESTED]


def _projects_of(content: str, near: Path) -> Iterator[tuple[ProjectFile, Project]]:
    """Newest first. Those that can't be read are passed over, as nobody asked for them."""
    paths = {project for _, project in _opened_before(content)}
    for path in (path for folder in {near.absolute(), places.own_folder()} for path in folder.glob(f"*{SUFFIX}")):
        with suppress(OSError):
            if path.is_file() and content_named_in(path) == content:
                paths.add(path)
    for path in _newest_first(paths):
        with suppress(InputError, OSError):
            file, project = ProjectFile(path), read_project(path)
            if project and project.content in (None, content):
                yield file, project


def _opened_before(content: str, most: int | None = None) -> Iterator[tuple[Path, Path]]:
    """Clips and their projects, newest first."""
    for note in _newest_first(_notes().glob(f"{content}-*"))[:most]:
        with suppress(OSError, ValueError, TypeError):
            clip, project = map(Path, json.loads(note.read_bytes()))
            yield clip, project


def _newest_first(paths: Iterable[Path]) -> list[Path]:
    times = {}
    for path in paths:
        with suppress(OSError):
            times[path] = path.stat().st_mtime_ns
    return sorted(times, key=lambda path: -times[path])


def _notes() -> Path:
    return Path.home() / ".followspot" / "opened"
