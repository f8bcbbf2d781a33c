"""Rows that are needed later. They wait in a temporary file, so that memory stays flat."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

from followspot.errors import naming_when_full
from followspot.targets.rows import PACKED_SIZE, Row, pack, unpack

_FILLED = b"\1"  # before each row, since an empty place reads as zeros
_MOST_IN_MEMORY = 2**20  # bytes


class RowStore:
    """A place for each target on each frame from `start`."""

    def __init__(self, names: Sequence[str], start: int) -> None:
        self._slots = {name: slot for slot, name in enumerate(names)}
        self._start = start
        self._file = tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115 (see close)

    def put(self, row: Row) -> None:
        with naming_when_full(tempfile.gettempdir()):
            if self._seek(row.id, row.frame) > _MOST_IN_MEMORY:
                self._file.rollover()  # before the write would fill the gap in memory
            self._file.write(_FILLED + pack(row))
            self._file.flush()

    def get(self, name: str, frame: int) -> Row | None:
        self._seek(name, frame)
        return next(unpack(name, self._file.read(PACKED_SIZE))) if self._file.read(1) == _FILLED else None

    def close(self) -> None:
        self._file.close()

    def _seek(self, name: str, frame: int) -> int:
        return self._file.seek(((frame - self._start) * len(self._slots) + self._slots[name]) * (1 + PACKED_SIZE))


def in_frame_order(rows: Iterable[Row], names: Sequence[str], start: int) -> Iterator[Row]:
    """Passes each row on as soon as all before it have come."""
    passed = waiting = 0

    def due() -> tuple[str, int]:
        return names[passed % len(names)], start + passed // len(names)

    with closing(RowStore(names, start)) as store:
        for row in rows:
            if (row.id, row.frame) != due():
                store.put(row)
                waiting += 1
                continue
            yield row
            passed += 1
            while waiting and (stored := store.get(*due())):
                yield stored
                passed += 1
                waiting -= 1
