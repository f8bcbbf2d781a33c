"""MOTChallenge text. Frames, ids and coordinates count from 1."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from typing import IO, TextIO

from followspot.boxes import as_box
from followspot.errors import InputError, naming
from followspot.formats.base import Export, Format, as_text, text_file
from followspot.formats.sheets import HEADER_LINES
from followspot.numerals import NumberReader, as_number, cells_of, delimiter_of
from followspot.targets import Row, State, Tracks, as_frame, numbered, rounded_box

_COLUMNS = ("frame", "id", "left", "top", "width", "height", "confidence", "class", "visibility", "z")
_NEEDED_COLUMNS, _GROUND_TRUTH_COLUMNS = 6, 9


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


def _read(file: IO[bytes], _video: object) -> Tracks:
    with as_text(file) as lines:
        return Tracks.from_rows(_rows(lines))


def _rows(lines: Iterable[str]) -> Iterator[Row]:
    reader = None
    for number, line in dropwhile(lambda pair: _is_title(pair[1]), enumerate(lines, 1)):
        if line.startswith("#") or not (cells := cells_of(line)):
            continue
        reader = reader or NumberReader(delimiter_of(line))
        with naming(f"line {number}"):
            values = [reader.read(column, cell, number) for column, cell in zip(_COLUMNS, cells, strict=False)]
            if not _NEEDED_COLUMNS <= len(cells) <= len(_COLUMNS) or not all(map(float.is_integer, values[:2])):
                raise InputError("a MOT row is frame,id,left,top,width,height and up to four more numbers")
            frame, name, x, y, w, h, *rest = values
            if frame < 1 or name < 0:
                raise InputError("MOT counts frames from 1, and each box needs an id; or add a header line")
            if len(values) != _GROUND_TRUTH_COLUMNS or rest[0]:  # there, 0 means "ignore this row"
                box = as_box((round(x - 1, 9), round(y - 1, 9), w, h))
                confidence = rest[0] if rest and 0 <= rest[0] <= 1 else 1.0
                yield Row(as_frame(int(frame) - 1), None, str(int(name)), box, confidence, State.GIVEN)
    if reader:
        reader.finish()


FORMAT = Format(".txt", text_file, _write, read=_read, recognises=_recognises)
