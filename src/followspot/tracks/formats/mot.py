"""MOTChallenge text. Frames, ids and coordinates count from 1."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from typing import TextIO

from followspot.boxes import as_box
from followspot.errors import InputError
from followspot.trackers.base import State
from followspot.tracks.formats.table import rounded, tracks_without_repeats
from followspot.tracks.model import Row, Tracks, as_frame

_GROUND_TRUTH_COLUMNS = 9


def write_mot(tracks: Tracks, file: TextIO) -> None:
    numbers = tracks.numbered()
    for row in tracks.found().rows():
        x, y, w, h = rounded(row)
        box = ",".join(f"{value:.12g}" for value in (x + 1, y + 1, w, h))
        file.write(f"{row.frame + 1},{numbers[row.id]},{box},{row.confidence:.3f},-1,-1,-1\n")


def is_title(line: str) -> bool:
    """Too few cells for a header or a row."""
    return line.startswith("#") or not (_numbers(line) or len(re.findall(r"[^,;\t|\r\n]+", line)) > 3)


def looks_like_mot(line: str) -> bool:
    return len(_numbers(line)) >= 6


def read_mot(lines: Iterable[str]) -> Tracks:
    return tracks_without_repeats(_rows(lines))


def _numbers(line: str) -> list[float]:
    text = line.strip()
    cells = re.split(r"[;\t]", text.replace(",", ".")) if re.search(r"[;\t]", text) else re.split(r" *, *| +", text)
    try:
        return [float(cell.strip('" ')) for cell in _without_trailing_blanks(cells)]
    except ValueError:
        return []


def _without_trailing_blanks(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip('" '):
        cells.pop()
    return cells


def _rows(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in dropwhile(lambda pair: is_title(pair[1]), enumerate(lines, 1)):
        if not line.strip(",; \t\r\n") or line.startswith("#"):
            continue
        try:
            values = _numbers(line)
            if not 6 <= len(values) <= 10 or not all(value.is_integer() for value in values[:2]):
                raise InputError("a MOT row is frame,id,left,top,width,height and up to four more numbers")
            frame, name, x, y, w, h, *rest = values
            if frame < 1 or name < 0:
                raise InputError("MOT counts frames from 1, and each box needs an id; or add a header line")
            if len(values) != _GROUND_TRUTH_COLUMNS or rest[0]:  # there, 0 means "ignore this row"
                box = as_box((round(x - 1, 9), round(y - 1, 9), w, h))
                confidence = rest[0] if rest and 0 <= rest[0] <= 1 else 1.0
                yield Row(as_frame(int(frame) - 1), None, str(int(name)), box, confidence, State.GIVEN)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
