"""Files that hold boxes or tracks. Each format has a module, and one entry here for writing and reading alike."""

import zipfile
import zlib
from pathlib import Path
from typing import IO

from followspot.errors import InputError, naming
from followspot.formats import coco, cvat, keyframes, mot, tracks_csv, tracks_json, yolo
from followspot.formats.base import Format
from followspot.targets import Timed, Tracks

FORMATS: dict[str, Format] = {
    "csv": tracks_csv.FORMAT,
    "json": tracks_json.FORMAT,
    "mot": mot.FORMAT,
    "cvat": cvat.FORMAT,
    "coco": coco.FORMAT,
    "yolo": yolo.FORMAT,
    "mlt": keyframes.MLT,
    "after-effects": keyframes.AFTER_EFFECTS,
}
FORMAT_OF_SUFFIX = {".csv": "csv", ".json": "json", ".xml": "cvat"}

_READ_AS = FORMAT_OF_SUFFIX | dict.fromkeys([".tsv", ".txt", ".partial"], "csv")  # if no format recognises the file
_START = 2**15  # bytes that a format is recognised by
_ZIPPED = ("annotations.xml", "gt.txt")  # what CVAT gives for 'CVAT for video' and for 'MOT'
_LARGEST_ZIPPED = 2**30


def read_tracks(path: Path | str, video: Timed | None = None) -> Tracks:
    """A box file or a file of results. `video` is needed only for rows that give a time and no frame."""
    path = Path(path)
    with naming(f"cannot read {path}"):
        if not path.is_file():
            raise InputError("there is no such file")
        with path.open("rb") as file:
            tracks = _read_zip(file) if path.suffix.lower() == ".zip" else _read(file, video)
        if not tracks.tracks and not tracks.video:  # a project may be empty
            raise InputError("it holds no boxes")
    return tracks


def _read(file: IO[bytes], video: Timed | None) -> Tracks:
    start = file.read(_START).decode("utf-8-sig", "replace")
    file.seek(0)
    by_suffix = FORMATS.get(_READ_AS.get(Path(file.name).suffix.lower(), ""))
    kind = next((kind for kind in FORMATS.values() if kind.recognises(start)), by_suffix)
    if kind is None or kind.read is None:
        raise InputError(f"a file of boxes ends in one of {', '.join(_READ_AS)}, .zip")
    return kind.read(file, video)


def _read_zip(file: IO[bytes]) -> Tracks:
    try:
        with zipfile.ZipFile(file) as archive:
            for entry in archive.infolist():
                if entry.filename.rpartition("/")[2] in _ZIPPED and entry.file_size <= _LARGEST_ZIPPED:
                    with archive.open(entry) as inner:
                        return _read(inner, None)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"it is not a readable zip: {error}") from None
    raise InputError(f"it holds no {' or '.join(_ZIPPED)} under 1 GiB")
