"""followspot's JSON: the CSV's rows, grouped by target."""

import json
from collections.abc import Iterable
from typing import Any, TextIO

from followspot.tracks.formats.table import rounded
from followspot.tracks.model import Row, Tracks
from followspot.video import Video


def write_json(tracks: Tracks, file: TextIO, video: Video | None) -> None:
    clip = video and {"width": video.width, "height": video.height, "fps": video.fps, "frames": video.count}
    file.write(f'{{"format": "followspot-tracks", "version": 1, "video": {to_json(clip)}, "targets": [')
    for place, track in enumerate(tracks.tracks):
        file.write(f'{"," if place else ""}\n{{"id": {to_json(track.name)}, "rows": ')
        write_list(map(_entry, track), file)
        file.write("}")
    file.write("\n]}\n")


def _entry(row: Row) -> dict[str, Any]:
    box = rounded(row) if row.box else None
    return {
        "frame": row.frame,
        "time": row.time,
        "box": box,
        "confidence": round(row.confidence, 3),
        "state": row.state,
    }


def to_json(value: Any) -> str:
    """Safe inside a web page too."""
    return json.dumps(value).replace("<", "\\u003c")


def write_list(items: Iterable[Any], file: TextIO) -> None:
    """An item a line, without holding them all."""
    file.write("[")
    for place, item in enumerate(items):
        file.write(f"{',' if place else ''}\n  {to_json(item)}")
    file.write("\n]")
