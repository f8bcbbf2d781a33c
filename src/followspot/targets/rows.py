"""What tracking gives: a `Row` for a target on a frame, and a `Track` of all its rows."""

import math
import struct
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from followspot.boxes import Box
from followspot.doubt import SURE
from followspot.targets.target import Target
from followspot.trackers.base import State, is_doubtful

STATES = list(State)
# How rows are held, in a tenth of a `Row`'s memory and with NaN for None. No other module knows this layout.
_RECORD = np.dtype([("frame", "<i8"), ("time", "<f8"), ("box", "<f8", 4), ("confidence", "<f8"), ("state", "<i8")])
_PACKED = struct.Struct("<q6dq")
PACKED_SIZE = _PACKED.size
_NO_ROW = -1  # as the state of a buffer's empty place


class Row(NamedTuple):
    """One target on one frame: a line of the CSV."""

    frame: int
    time: float | None
    id: str  # the target's name
    box: Box | None  # None where absent
    confidence: float
    state: State

    @property
    def is_doubtful(self) -> bool:
        """Lost, or tracked with a confidence under 0.7."""
        return is_doubtful(self.state, self.confidence)


def rounded_box(row: Row) -> Box:
    """As it is written to files: a given box exactly, any other to a hundredth of a pixel."""
    assert row.box
    return row.box if row.state is State.GIVEN else Box(*[round(float(value), 2) + 0.0 for value in row.box])


def pack(row: Row) -> bytes:
    """All but the name, in `PACKED_SIZE` bytes."""
    time = math.nan if row.time is None else row.time
    return _PACKED.pack(row.frame, time, *(row.box or [math.nan] * 4), row.confidence, STATES.index(row.state))


def unpack(name: str, packed: bytes | memoryview) -> Iterator[Row]:
    for frame, time, x, y, w, h, confidence, state in _PACKED.iter_unpack(packed):
        box = None if math.isnan(x) else Box(x, y, w, h)
        yield Row(frame, None if math.isnan(time) else time, name, box, confidence, STATES[state])


@dataclass(frozen=True, eq=False)
class Track:
    """A target's rows in frame order. Iterate for `Row`s, or take a column as an array, with NaN for None."""

    target: Target
    _records: NDArray[np.void]
    unfinished: Sequence[range] = ()  # in a project, frames whose rows are missing or not final

    @classmethod
    def from_packed(cls, target: Target, packed: bytes | bytearray) -> "Track":
        """Rows come in any order, and a later one replaces an earlier one for the same frame."""
        records = np.frombuffer(packed, _RECORD)
        if (np.diff(records["frame"]) <= 0).any():
            records = records[::-1][np.unique(records["frame"][::-1], return_index=True)[1]]
        return cls(target, records)

    @classmethod
    def from_rows(cls, target: Target, rows: Iterable[Row]) -> "Track":
        return cls.from_packed(target, b"".join(map(pack, rows)))

    @classmethod
    def from_columns(cls, target: Target, frame: NDArray[np.int64], **columns: ArrayLike) -> "Track":
        """Rising frames, and all the other columns of `with_columns`."""
        return cls(target, np.zeros(len(frame), _RECORD)).with_columns(frame=frame, **columns)

    @classmethod
    def joined(cls, target: Target, parts: Sequence["Track"]) -> "Track":
        """The rows of `parts`, which follow each other."""
        return cls(target, np.concatenate([part._records for part in parts]))

    @property
    def name(self) -> str:
        return self.target.name

    @property
    def frames(self) -> NDArray[np.int64]:
        return self._records["frame"]

    @property
    def times(self) -> NDArray[np.float64]:
        return self._records["time"]

    @property
    def boxes(self) -> NDArray[np.float64]:
        return self._records["box"]

    @property
    def centres(self) -> NDArray[np.float64]:
        return self.boxes[:, :2] + self.boxes[:, 2:] / 2

    @property
    def confidences(self) -> NDArray[np.float64]:
        return self._records["confidence"]

    @property
    def state_codes(self) -> NDArray[np.int64]:
        """Places in `STATES`."""
        return self._records["state"]

    def take(self, places: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Track":
        return Track(self.target, self._records[places])

    def with_columns(self, **columns: ArrayLike) -> "Track":
        """A copy with other values for `frame`, `time`, `box`, `confidence` or `state` (its code)."""
        records = self._records.copy()
        for name, values in columns.items():
            records[name] = values
        return Track(self.target, records)

    def only(self, *states: State) -> "Track":
        return self.take(np.isin(self.state_codes, [STATES.index(state) for state in states]))

    def found(self) -> "Track":
        """The rows whose box can be believed."""
        return self.only(State.GIVEN, State.TRACKED)

    def sure(self) -> "Track":
        """The rows that have a box and are not doubtful."""
        found = self.found()
        return found.take(~np.isin(found.frames, found.doubtful().frames))

    def doubtful(self) -> "Track":
        """The rows that someone should look at."""
        is_lost, is_tracked = (self.state_codes == STATES.index(state) for state in (State.LOST, State.TRACKED))
        return self.take(is_lost | (is_tracked & (self.confidences < SURE)))

    def segments(self) -> list["Track"]:
        """Split wherever a frame has no row."""
        parts = np.split(self._records, np.flatnonzero(np.diff(self.frames) > 1) + 1)
        return [Track(self.target, part) for part in parts if len(part)]

    def spans(self) -> list[range]:
        return [range(part.frames[0], part.frames[-1] + 1) for part in self.segments()]

    def between(self, start: int, stop: int) -> "Track":
        return self.take(slice(bisect_left(self.frames, start), bisect_left(self.frames, stop)))

    def at(self, frame: int) -> Row | None:
        return next(iter(self.between(frame, frame + 1)), None)

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[Row]:
        return unpack(self.name, np.ascontiguousarray(self._records).data)


class TrackBuffer:
    """A place for a target's row on each of `frames`, to be filled in any order. Given and absent rows are there."""

    def __init__(self, target: Target, frames: range, times: NDArray[np.float64]) -> None:
        """`times` are those of all the clip's frames."""
        self._target, self._start = target, frames.start
        self._records = records = np.zeros(len(frames), _RECORD)
        records["frame"], records["time"] = frames, times[frames.start : frames.stop]
        records["box"], records["state"] = np.nan, _NO_ROW
        for span in target.absent:
            records["state"][span.start - frames.start : span.stop - frames.start] = STATES.index(State.ABSENT)
        for frame in filter(frames.__contains__, target.boxes):
            self.put(Row(frame, None, target.name, target.boxes[frame], 1.0, State.GIVEN))

    def put(self, row: Row) -> None:
        self.put_all(Track(self._target, np.frombuffer(pack(row), _RECORD)))

    def put_all(self, track: Track) -> None:
        """The places keep their own times."""
        places = track.frames - self._start
        for column in "box", "confidence", "state":
            self._records[column][places] = track._records[column]

    def track(self, places: NDArray[np.bool_] | slice) -> Track:
        """A copy of the rows that these places have so far."""
        records = self._records[places]
        return Track(self._target, records[records["state"] != _NO_ROW])

    def empty_frames(self) -> list[int]:
        return self._records["frame"][self._records["state"] == _NO_ROW].tolist()
