"""MOTChallenge text. Frames, ids and coordinates count from 1, but CVAT counts its coordinates from 0."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from typing import TextIO

from followspot.boxes import as_box
from followspot.errors import InputError
from followspot.formats.base import BoxFile, Export, Format, text_file
from followspot.formats.sheets import HEADER_LINES
from followspot.numerals import NumberReader, as_number, cells_of, delimiter_of
from followspot.targets import Row, State, Tracks, as_frame, numbered, rounded_box
from followspot.text import lines_of

_COLUMNS = ("frame", "id", "left", "top", "width", "height", "confidence", "class", "visibility", "z")
_NEEDED_COLUMNS, _GROUND_TRUTH_COLUMNS = 6, 9
_POLYGON_COLUMNS = 8
_SHAPE = "a MOT row is frame,id,left,top,width,height and up to four more numbers"
# As CVAT and Datumaro spell a row, with a point in every coordinate. MOTChallenge's are whole numbers.
_CVAT_ROW = re.compile(r"\d+,-?\d+(,-?\d+\.(0|\d*[1-9])){4},[01],-?\d+,[01]\.(0|\d*[1-9])")


def _write(export: Export, file: TextIO) -> None:
    numbers = numbered(export.tracks.names)
    for row in export.tracks.found().rows():
        x, y, w, h = rounded_box(row)
        box = ",".join(f"{value:.12g}" for value in (x + 1, y + 1, w, h))
        file.write(f"{row.frame + 1},{numbers[row.id]},{box},{row.confidence:.3f},-1,-1,-1\n")


def _is_row(line: str) -> bool:
    """One cell may be spoilt, so that the reader can name it."""
    cells = cells_of(line)
    return len(cells) >= _NEEDED_COLUMNS and [*map(as_number, cells)].count(None) <= 1


def _is_title(line: str) -> bool:
    """Words, in too few cells for a header or a row."""
    has_words = None in map(as_number, cells_of(line) or [""])
    return line.startswith("#") or (has_words and not _is_row(line) and len(re.findall(r"[^,;\t|\r\n]+", line)) <= 3)


def _recognises(start: str) -> bool:
    """MOT has no header, so its first line after any title is a row."""
    return _is_row(next(dropwhile(_is_title, start.splitlines()[:HEADER_LINES]), ""))


def _read(file: BoxFile, _video: object) -> Tracks:
    return Tracks.from_rows(_rows(lines_of(file.data), has_labels=file.lies_beside("labels.txt")))


def _rows(lines: Iterable[str], *, has_labels: bool) -> Iterator[Row]:
    reader, origin, width = None, 1, 0
    for number, line in dropwhile(lambda pair: _is_title(pair[1]), enumerate(lines, 1)):
        if line.startswith("#") or not (cells := cells_of(line)):
            continue
        if reader is None:
            reader, width = NumberReader(delimiter_of(line)), min(len(cells), _GROUND_TRUTH_COLUMNS)
            is_from_cvat = len(cells) == _GROUND_TRUTH_COLUMNS and (has_labels or _CVAT_ROW.fullmatch(",".join(cells)))
            origin = 0 if is_from_cvat else 1
            if len(cells) == _POLYGON_COLUMNS and _is_polygon([as_number(cell) or 0 for cell in cells]):
                raise InputError("its lines look like a polygon's corners, as in VOT; give a table of frame,x,y,w,h")
        try:
            if len(cells) < width:
                raise InputError("it is cut short; delete it, or fill in all its cells")
            if len(cells) > len(_COLUMNS):
                raise InputError(_SHAPE)
            if row := _row(reader.read_all(_COLUMNS, cells, number), origin):
                yield row
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    if reader:
        reader.finish()


def _row(values: list[float], origin: int) -> Row | None:
    if len(values) < _NEEDED_COLUMNS or not (values[0].is_integer() and values[1].is_integer()):
        raise InputError(_SHAPE)
    frame, name, x, y, w, h, *rest = values
    if frame < 1 or name < 0:
        raise InputError("MOT counts frames from 1, and each box needs an id; or add a header line")
    if len(values) == _GROUND_TRUTH_COLUMNS and not rest[0]:  # there, 0 means "ignore this row"
        return None
    box = as_box((round(x - origin, 9), round(y - origin, 9), w, h))
    confidence = rest[0] if rest and 0 <= rest[0] <= 1 else 1.0  # detectors score on scales of their own
    return Row(as_frame(int(frame) - 1), None, str(int(name)), box, confidence, State.GIVEN)


def _is_polygon(values: list[float]) -> bool:
    """The seventh is no confidence, or the four points make a rectangle, whose diagonals share their middle."""
    x1, y1, x2, y2, x3, y3, x4, y4 = values
    return abs(x4) > 1 or max(abs(x1 + x3 - x2 - x4), abs(y1 + y3 - y2 - y4)) <= 2


FORMAT = Format(".txt", text_file, _write, read=_read, recognises=_recognises)
