"""Rows that wait for their turn. They wait in a temporary file, so that memory stays flat."""

import struct
import tempfile
from collections.abc import Iterable, Iterator, Sequence

from followspot.tracks.model import Row

_RECORD = struct.Struct("<?8d")
_MEMORY = 2**20


class Shelf:
    """A place for each target on each frame from `start`."""

    def __init__(self, names: Sequence[str], start: int) -> None:
        self._slots = {name: slot for slot, name in enumerate(names)}
        self._start = start
        self._file = tempfile.SpooledTemporaryFile(_MEMORY)  # noqa: SIM115 (see close)

    def put(self, row: Row) -> None:
        if self._seek(row.id, row.frame) > _MEMORY:
            self._file.rollover()  # before the write would fill the gap in memory
        self._file.write(_RECORD.pack(True, *row.numbers()))

    def get(self, name: str, frame: int) -> Row | None:
        self._seek(name, frame)
        record = self._file.read(_RECORD.size)
        return Row.from_numbers(name, _RECORD.unpack(record)[1:]) if record[:1] == b"\1" else None

    def close(self) -> None:
        self._file.close()

    def _seek(self, name: str, frame: int) -> int:
        return self._file.seek(((frame - self._start) * len(self._slots) + self._slots[name]) * _RECORD.size)


def in_frame_order(rows: Iterable[Row], names: Sequence[str], start: int) -> Iterator[Row]:
    """Passes each row on as soon as all before it have come."""
    shelf = Shelf(names, start)
    passed = waiting = 0

    def due() -> tuple[str, int]:
        return names[passed % len(names)], start + passed // len(names)

    try:
        for row in rows:
            if (row.id, row.frame) != due():
                shelf.put(row)
                waiting += 1
                continue
            yield row
            passed += 1
            while waiting and (shelved := shelf.get(*due())):
                yield shelved
                passed += 1
                waiting -= 1
    finally:
        shelf.close()
