"""followspot's JSON: the CSV's rows, grouped by target. A project begins the same way, so it is read from here too."""

import json
import re
from typing import TextIO

import msgspec

from followspot.boxes import Box, as_box
from followspot.errors import InputError
from followspot.formats import project, tracks_jsonl
from followspot.formats.base import BoxFile, Export, Format, SizedTracks, text_file, write_json
from followspot.targets import Row, State, Tracks, as_confidence, as_frame, as_name, as_time, rounded_box
from followspot.text import as_text

NAME, VERSION = "followspot-tracks", 1
_VERSIONS = {NAME: VERSION, project.NAME: project.VERSION}


class _StoredRow(msgspec.Struct):
    frame: int
    time: float | None
    box: Box | None
    confidence: float
    state: State

    def as_row(self, name: str) -> Row:
        box = None if self.state is State.ABSENT else as_box(self.box or ())
        return Row(as_frame(self.frame), as_time(self.time), name, box, as_confidence(self.confidence), self.state)


class _StoredTarget(msgspec.Struct):
    id: str
    rows: list[_StoredRow]


class _StoredVideo(msgspec.Struct):
    width: int
    height: int
    frames: int | None = None


def _stored(row: Row) -> dict[str, object]:
    box = row.box and rounded_box(row)
    return msgspec.structs.asdict(_StoredRow(row.frame, row.time, box, round(row.confidence, 3), row.state))


def _write(export: Export, file: TextIO) -> None:
    video = export.video
    clip = video and {"width": video.width, "height": video.height, "fps": video.fps, "frames": video.count}
    targets = [{"id": track.name, "rows": map(_stored, track)} for track in export.tracks.tracks]
    write_json({"format": NAME, "version": VERSION, "video": clip, "targets": targets}, file)


def _read(file: BoxFile, _video: object) -> Tracks:
    try:
        content = json.load(as_text(file.data))  # msgspec's parser would refuse a path that is not valid Unicode
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON: {error}") from None
    if not isinstance(content, dict) or (name := str(content.get("format"))) not in _VERSIONS:
        raise InputError("it is neither followspot's tracks nor a followspot project")
    if (version := content.get("version")) not in range(1, _VERSIONS[name] + 1):
        raise InputError(
            f"its format is version {version!r:.20}, and this followspot reads {_VERSIONS[name]}; upgrade followspot"
        )
    try:
        if name == project.NAME:
            return project.from_json(content, file.path.absolute().parent)
        targets = msgspec.convert(content.get("targets", []), list[_StoredTarget], strict=False)
        clip = msgspec.convert(content.get("video"), _StoredVideo | None, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"a field is wrong: {error}".replace("`", "'")) from None
    tracks = Tracks.from_rows(row.as_row(as_name(target.id)) for target in targets for row in target.rows)
    return SizedTracks(tracks.tracks, **msgspec.structs.asdict(clip)) if clip else tracks


def _recognises(start: str) -> bool:
    return bool(re.match(r'\s*\{\s*"', start)) and not tracks_jsonl.FORMAT.recognises(start)


FORMAT = Format(".json", text_file, _write, read=_read, recognises=_recognises)
