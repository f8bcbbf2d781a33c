"""Files that hold boxes or tracks. Each format has a module, and one entry here for writing and reading alike."""

from pathlib import Path

from followspot.errors import InputError, naming
from followspot.formats import (
    after_effects,
    blender,
    coco,
    cvat,
    mlt,
    mot,
    nodes,
    tracks_csv,
    tracks_json,
    tracks_jsonl,
    yolo,
)
from followspot.formats.archives import unzip
from followspot.formats.base import BoxFile, Format
from followspot.targets import Timed, Tracks
from followspot.text import as_text, read_bytes

FORMATS: dict[str, Format] = {
    "csv": tracks_csv.FORMAT,
    "json": tracks_json.FORMAT,
    "jsonl": tracks_jsonl.FORMAT,
    "mot": mot.FORMAT,
    "cvat": cvat.FORMAT,
    "coco": coco.FORMAT,
    "yolo": yolo.FORMAT,
    "mlt": mlt.KEYS,
    "shotcut": mlt.SHOTCUT,
    "after-effects": after_effects.FORMAT,
    "fusion": nodes.FUSION,
    "nuke": nodes.NUKE,
    "blender": blender.FORMAT,
}
_READ_BY_SUFFIX = {".csv": "csv", ".json": "json", ".jsonl": "jsonl", ".xml": "cvat"}
FORMAT_OF_SUFFIX = _READ_BY_SUFFIX | {".mlt": "shotcut", ".setting": "fusion", ".nk": "nuke", ".py": "blender"}

_READ_AS = _READ_BY_SUFFIX | dict.fromkeys([".tsv", ".txt", ".partial"], "csv")  # if no format recognises the file
_START = 2**15  # bytes that a format is recognised by


def read_tracks(path: Path | str, video: Timed | None = None) -> Tracks:
    """A box file or a file of results. `video` is needed only for rows that give a time and no frame."""
    path = Path(path)
    with naming(f"cannot read {path}"):
        if not path.is_file():
            raise InputError("there is no such file")
        is_zip = path.suffix.lower() == ".zip"
        file = unzip(path) if is_zip else BoxFile(path, read_bytes(path), lambda name: path.with_name(name).exists())
        tracks = _read(file, video)
        if not tracks.tracks and not tracks.video:  # a project may be empty
            raise InputError("it holds no boxes")
    return tracks


def _read(file: BoxFile, video: Timed | None) -> Tracks:
    start = as_text(file.data[:_START]).read()
    by_suffix = FORMATS.get(_READ_AS.get(file.path.suffix.lower(), ""))
    kind = next((kind for kind in FORMATS.values() if kind.recognises(start)), by_suffix)
    if kind is None or kind.read is None:
        raise InputError(f"a file of boxes ends in one of {', '.join(_READ_AS)}, .zip")
    return kind.read(file, video)
