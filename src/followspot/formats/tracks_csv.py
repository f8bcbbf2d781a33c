"""followspot's CSV, which also serves as a box file."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import IO, TextIO

from followspot.boxes import Box, as_box
from followspot.errors import InputError, choose, naming
from followspot.formats.base import Format, as_text, text_file
from followspot.formats.sheets import Sheet, escape_cell, unescape_cell
from followspot.targets import Row, State, Timed, Tracks, as_frame, as_name, parse_seconds, rounded_box

HEADER = ("frame", "time", "id", "x", "y", "w", "h", "confidence", "state")
BOX_COLUMNS = {
    "frame": "frames frameno framenumber frameindex frameid",
    "time": "seconds timestamp",
    "id": "trackid targetid objectid track",
    "name": "target object",
    "label": "",
    "x": "left x1 xmin xtl bbleft",
    "y": "top y1 ymin ytl bbtop",
    "w": "width bbwidth",
    "h": "height bbheight",
    "right": "x2 xmax xbr",
    "bottom": "y2 ymax ybr",
}
_COLUMNS = {**BOX_COLUMNS, "confidence": "conf score", "state": ""}
_STATES = {state.value: state for state in State}


def write_csv(rows: Iterable[Row], file: TextIO) -> None:
    """Each row is flushed, so that a reader, or an interrupted run, has whole rows."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(HEADER)
    for row in rows:
        time = "" if row.time is None else f"{row.time:.6f}"
        box = [repr(value).removesuffix(".0") for value in rounded_box(row)] if row.box else [""] * 4
        writer.writerow([row.frame, time, escape_cell(row.id), *box, f"{row.confidence:.3f}", row.state])
        file.flush()


def _read(file: IO[bytes], video: Timed | None) -> Tracks:
    with as_text(file) as lines:
        sheet = Sheet(lines, _COLUMNS, _is_header, "the columns frame, x, y, w and h")
        return Tracks.from_rows(_rows(sheet, video))


def _is_header(columns: set[str]) -> bool:
    has_box = {"x", "y"} <= columns and ({"w", "h"} <= columns or {"right", "bottom"} <= columns)
    return has_box and bool({"frame", "time"} & columns)


def _rows(sheet: Sheet, video: Timed | None) -> Iterator[Row]:
    are_named = None
    for line, cells in sheet:
        with naming(f"line {line}"):
            name = name_in(cells)
            if are_named not in (None, are_named := name is not None):
                raise InputError("some rows have an id and some don't; fill it in on every row")
            state = choose("state", cells.get("state", "").casefold() or "given", _STATES)
            box = None if state is State.ABSENT else box_in(sheet, line, cells)
            confidence = sheet.numbers.read("confidence", cells.get("confidence") or str(int(bool(box))), line)
            time = parse_seconds(cells.get("time", ""))
            yield Row(_frame(cells, time, video), time, name or "1", box, confidence, state)
    sheet.numbers.finish()


def name_in(cells: dict[str, str]) -> str | None:
    text = cells.get("id") or cells.get("name") or cells.get("label")
    return as_name(unescape_cell(text)) if text else None


def _frame(cells: dict[str, str], time: float | None, video: Timed | None) -> int:
    if cells.get("frame") or not cells.get("time"):
        if not (match := re.fullmatch(r"(\d{1,18})([.,]00?)?", text := cells.get("frame", ""))):
            raise InputError(f"frame must be a whole number from 0 with no separators, not {text!r}")
        return as_frame(int(match[1]))
    if time is None:
        raise InputError(f"time must be seconds, such as 4.5 or 1:02.5, not {cells['time']!r}")
    if video is None:
        raise InputError("a row with a time but no frame needs the video")
    return video.frame_at(time)


def box_in(sheet: Sheet, line: int, cells: dict[str, str]) -> Box:
    has_size = not ("right" in cells and "bottom" in cells) or ("w" in cells and "h" in cells)
    columns = ("x", "y", "w", "h") if has_size else ("x", "y", "right", "bottom")
    x, y, third, fourth = (sheet.numbers.read(column, cells.get(column, ""), line) for column in columns)
    return as_box((x, y, third, fourth) if has_size else (x, y, third - x, fourth - y))


_is_ours = re.compile(",".join(HEADER)).match
FORMAT = Format(".csv", text_file, write_rows=write_csv, read=_read, recognises=_is_ours)
