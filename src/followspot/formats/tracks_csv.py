"""followspot's CSV, which also serves as a box file."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from followspot.boxes import Box, as_box
from followspot.errors import InputError, choose
from followspot.formats.base import BoxFile, Format, text_file
from followspot.formats.plain_csv import read_plain_csv
from followspot.formats.sheets import Sheet, escape_cell, unescape_cell
from followspot.numerals import as_number
from followspot.targets import (
    Row,
    State,
    Timed,
    Tracks,
    as_confidence,
    as_frame,
    as_name,
    as_time,
    parse_seconds,
    rounded_box,
)
from followspot.text import lines_of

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
    "confidence": "conf score",
    "state": "",
    "video": "clip videofile videopath",
}
WHOLE_FRAME = re.compile(r"(\d{1,18})([.,]00?)?")  # a spreadsheet may add decimals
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


def _read(file: BoxFile, video: Timed | None) -> Tracks:
    if tracks := read_plain_csv(file.data):
        return tracks
    sheet = Sheet(lines_of(file.data), BOX_COLUMNS, _is_header, "the columns frame, x, y, w and h")
    return Tracks.from_rows(_rows(sheet, video))


def _is_header(columns: set[str]) -> bool:
    has_box = {"x", "y"} <= columns and ({"w", "h"} <= columns or {"right", "bottom"} <= columns)
    return has_box and bool({"frame", "time"} & columns)


def _rows(sheet: Sheet, video: Timed | None) -> Iterator[Row]:
    are_named = clip = None
    for line, cells in sheet:
        try:
            check_whole(sheet, cells)
            if (clip := clip or cells.get("video")) and cells["video"] not in ("", clip):
                raise InputError(f"it has boxes for both {clip} and {cells['video']}; give it to followspot batch")
            name = name_in(cells)
            if are_named not in (None, are_named := name is not None):
                raise InputError("some rows have an id and some don't; fill it in on every row")
            state = state_in(cells)
            box = None if state is State.ABSENT else box_in(sheet, line, cells)
            confidence = _confidence_in(sheet, line, cells) if cells.get("confidence") else float(bool(box))
            time = _time_in(cells)
            yield Row(frame_in(cells, time, video), time, name or "1", box, confidence, state)
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
    sheet.numbers.finish()


def check_whole(sheet: Sheet, cells: dict[str, str]) -> None:
    """A row of results that lost its end, as on a full disk, would otherwise pass for a given box."""
    lacks_state = "confidence" in cells and cells.get("state") == ""
    if sheet.breaks_off or (lacks_state and (sheet.is_short or (sheet.is_unended and cells["confidence"]))):
        raise InputError("it is cut short; delete it, or fill in all its cells")


def name_in(cells: dict[str, str]) -> str | None:
    text = cells.get("id") or cells.get("name") or cells.get("label")
    return as_name(unescape_cell(text)) if text else None


def state_in(cells: dict[str, str]) -> State:
    return choose("state", cells.get("state", "").casefold() or "given", _STATES)


def _confidence_in(sheet: Sheet, line: int, cells: dict[str, str]) -> float:
    confidence = sheet.numbers.read("confidence", cells["confidence"], line)
    return 1 if confidence == -1 and "state" not in cells else as_confidence(confidence)  # MOT's way to give none


def _time_in(cells: dict[str, str]) -> float | None:
    """In another program's table, anything but seconds is passed over: it may be a clock's reading."""
    text = cells.get("time", "")
    if (seconds := parse_seconds(text)) is not None or text.casefold() in ("", "na", "nan"):
        return seconds
    if (seconds := as_number(text)) is None and "state" in cells and "confidence" in cells:
        raise InputError(f"time must be seconds, such as 4.5 or 1:02.5, not {text!r}")
    return as_time(seconds)


def frame_in(cells: dict[str, str], time: float | None, video: Timed | None) -> int:
    if cells.get("frame") or not cells.get("time"):
        if not (match := WHOLE_FRAME.fullmatch(text := cells.get("frame", ""))):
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
