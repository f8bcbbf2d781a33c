"""Where clips are found, and where the page puts what it makes. It never replaces a file of the user's."""

import filecmp
import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from followspot.demo import write_demo_clip
from followspot.formats.project import SUFFIX

_VIDEO_SUFFIXES = {".avi", ".gif", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".mts", ".ts", ".webm", ".wmv"}
_MOST_LISTED = 6


def own_folder() -> Path:
    """For clips that a browser hands over without their path, and for projects of clips in read-only folders."""
    return Path.home() / "followspot-projects"


def project_for(video: Path) -> Path:
    beside = video.with_name(video.name + SUFFIX)
    place = hashlib.sha256(os.fsencode(video)).hexdigest()[:8]
    elsewhere = own_folder() / f"{video.name}-{place}{SUFFIX}"
    if elsewhere.exists() or not os.access(video.parent, os.W_OK):
        elsewhere.parent.mkdir(exist_ok=True)
        return elsewhere
    return beside


def free_path(folder: Path, stem: str, suffix: str) -> Path:
    return next(path for path in _numbered(folder, stem, suffix) if not os.path.lexists(path))


def keep_upload(upload: Path, name: str) -> Path:
    """The same clip handed over again is the same file, so the work on it goes on."""
    for path in _numbered(own_folder(), Path(name).stem, Path(name).suffix):
        if not path.exists():
            return upload.rename(path)
        if filecmp.cmp(upload, path, shallow=False):
            return path
    raise AssertionError("there is always another number")


def demo_clip() -> Path:
    if not (clip := own_folder() / "demo-balloons.mp4").exists():
        clip.parent.mkdir(exist_ok=True)
        write_demo_clip(clip)
    return clip


def suggestions() -> list[Path]:
    """The newest videos in the folder that the command was started in, and among those handed over before."""
    times = {}
    for folder in Path(), own_folder():
        with suppress(OSError):
            for file in folder.absolute().iterdir():
                if file.suffix.lower() in _VIDEO_SUFFIXES and file.name[0] != "." and file.is_file():
                    times[file] = file.stat().st_mtime
    return sorted(times, key=lambda file: -times[file])[:_MOST_LISTED]


def _numbered(folder: Path, stem: str, suffix: str) -> Iterator[Path]:
    return (folder / f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
