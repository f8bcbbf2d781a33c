"""Files that hold boxes or tracks. Readers are chosen by a file's suffix."""

import io
import zipfile
import zlib
from collections.abc import Callable
from itertools import chain, islice
from pathlib import Path

from followspot.errors import InputError
from followspot.tracks.formats.cvat import read_cvat
from followspot.tracks.formats.mot import is_title, looks_like_mot, read_mot
from followspot.tracks.formats.table import read_csv
from followspot.tracks.model import Tracks
from followspot.tracks.project import Project, read_project_file
from followspot.tracks.sheets import HEADER_LINES, naming, open_text
from followspot.video import Video

_LARGEST_ZIPPED = 2**30


def _read_text(path: Path, video: Video | None) -> Tracks:
    """MOT has no header, so its first line after any title is all numbers."""
    with open_text(path) as file:
        top = []
        for line in islice(file, HEADER_LINES):
            top.append(line)
            if not is_title(line):
                break
        lines = chain(top, file)
        return read_mot(lines) if top and looks_like_mot(top[-1]) else read_csv(lines, video)


def _read_xml(path: Path, video: Video | None) -> Tracks:
    with path.open("rb") as file:
        return read_cvat(file)


def _read_zip(path: Path, video: Video | None) -> Tracks:
    """What CVAT gives for 'CVAT for video' and for 'MOT'."""
    try:
        with zipfile.ZipFile(path) as archive:
            for entry in archive.infolist():
                name = entry.filename.rpartition("/")[2]
                if name in ("annotations.xml", "gt.txt") and entry.file_size <= _LARGEST_ZIPPED:
                    with archive.open(entry) as file:
                        is_xml = name.endswith("xml")
                        return read_cvat(file) if is_xml else read_mot(io.TextIOWrapper(file, encoding="utf-8-sig"))
    except (zipfile.BadZipFile, zlib.error, RuntimeError, UnicodeDecodeError) as error:
        raise InputError(f"it is not a readable zip: {error}") from None
    raise InputError("it holds no annotations.xml or gt.txt under 1 GiB")


READERS: dict[str, Callable[[Path, Video | None], Tracks]] = {
    ".csv": _read_text,
    ".tsv": _read_text,
    ".txt": _read_text,
    ".partial": _read_text,
    ".json": read_project_file,
    ".xml": _read_xml,
    ".zip": _read_zip,
}


def read_tracks(path: Path | str, video: Video | None = None) -> Tracks:
    """A box file or a file of results. `video` is needed only for rows that give a time and no frame."""
    path = Path(path)
    with naming(f"cannot read {path}"):
        if not path.is_file():
            raise InputError("there is no such file")
        if path.suffix.lower() not in READERS:
            raise InputError(f"a file of boxes ends in one of {', '.join(READERS)}")
        tracks = READERS[path.suffix.lower()](path, video)
        if not tracks.tracks:
            raise InputError("it holds no boxes")
    return tracks


def read_project(path: Path) -> Project | None:
    """The tracks of a file that names its own video, and so can stand in for it. Only JSON files do."""
    tracks = read_tracks(path) if path.suffix.lower() == ".json" else None
    return tracks if isinstance(tracks, Project) else None
