"""Where clips are found, and where the page puts what it makes. It never replaces a file of the user's."""

import hashlib
import os
import re
from contextlib import suppress
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from followspot.demo import write_demo_clip
from followspot.formats.project import SUFFIX

_VIDEO_SUFFIXES = {".avi", ".gif", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".mts", ".ts", ".webm", ".wmv"}
_QUOTES = "\"'\u2018\u2019\u201c\u201d"


def own_folder() -> Path:
    """For clips that a browser hands over without their path, and for projects of clips in read-only folders."""
    return Path.home() / "followspot-projects"


def as_path(text: str) -> Path:
    """A path as file managers and terminals copy it: maybe in quotes, with escaped spaces, or as a `file:` address."""
    bare = text.strip().strip(_QUOTES)
    if bare.lower().startswith("file:"):
        address = urlsplit(bare, allow_fragments=False)
        bare = url2pathname(
            address.path if address.netloc in ("", "localhost") else f"//{address.netloc}{address.path}"
        )
    readings = text, bare, re.sub(r"\\(.)", r"\1", bare)
    chosen = next((each for each in readings if os.path.lexists(os.path.expanduser(each))), bare)  # noqa: PTH111
    return Path(os.path.abspath(os.path.expanduser(chosen)))  # noqa: PTH100, PTH111 (no links followed, no errors)


def project_for(video: Path) -> Path:
    beside = video.with_name(video.name + SUFFIX)
    place = hashlib.sha256(os.fsencode(video)).hexdigest()[:8]
    elsewhere = own_folder() / f"{video.name}-{place}{SUFFIX}"
    if elsewhere.exists() or not os.access(video.parent, os.W_OK):
        elsewhere.parent.mkdir(exist_ok=True)
        return elsewhere
    return beside


def free_path(folder: Path, stem: str, suffix: str) -> Path:
    paths = (folder / f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def demo_clip() -> Path:
    if not (clip := own_folder() / "demo-balloons.mp4").exists():
        clip.parent.mkdir(exist_ok=True)
        write_demo_clip(clip)
    return clip


def videos_at_hand() -> list[Path]:
    """Those in the folder that the command was started in and those handed over before, newest first."""
    times = {}
    for folder in Path(), own_folder():
        with suppress(OSError):
            for file in folder.absolute().iterdir():
                if file.suffix.lower() in _VIDEO_SUFFIXES and file.name[0] != "." and file.is_file():
                    times[file] = file.stat().st_mtime
    return sorted(times, key=lambda file: -times[file])
