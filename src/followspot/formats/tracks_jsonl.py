"""JSON Lines: each row of the CSV as an object on a line of its own, for a program that reads them as they come."""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

import msgspec

from followspot.boxes import as_box
from followspot.errors import InputError, naming
from followspot.formats.base import BoxFile, Format, text_file, write_json
from followspot.targets import Row, State, Tracks, as_confidence, as_frame, as_name, as_time, rounded_box
from followspot.text import as_text


class _Line(msgspec.Struct):
    frame: int
    time: float | None
    id: str
    x: float | None
    y: float | None
    w: float | None
    h: float | None
    confidence: float
    state: State

    def as_row(self) -> Row:
        numbers = [value for value in (self.x, self.y, self.w, self.h) if value is not None]
        box = None if self.state is State.ABSENT else as_box(numbers)
        confidence = as_confidence(self.confidence)
        return Row(as_frame(self.frame), as_time(self.time), as_name(self.id), box, confidence, self.state)


def _write(rows: Iterable[Row], file: TextIO) -> None:
    for row in rows:
        x, y, w, h = rounded_box(row) if row.box else [None] * 4
        time = None if row.time is None else round(row.time, 6)
        line = _Line(row.frame, time, row.id, x, y, w, h, round(float(row.confidence), 3), row.state)
        write_json(msgspec.structs.asdict(line), file)
        file.flush()


def _rows(file: BoxFile) -> Iterator[Row]:
    decoder = msgspec.json.Decoder(_Line, strict=False)
    for number, line in enumerate(as_text(file.data), 1):
        if line.strip():
            with naming(f"line {number}"):
                try:
                    yield decoder.decode(line).as_row()
                except msgspec.DecodeError as error:
                    raise InputError(str(error).replace("`", "'")) from None


FORMAT = Format(
    ".jsonl",
    text_file,
    write_rows=_write,
    read=lambda file, _video: Tracks.from_rows(_rows(file)),
    recognises=re.compile(r'\s*\{(?=[^\n{}]*"frame")[^\n{}]*\}').match,
)
