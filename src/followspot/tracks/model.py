"""What the user gives (`Target`), and what comes back (`Row`, gathered into `Track` and `Tracks`)."""

import math
import operator
import re
import sys
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import merge
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from followspot.boxes import Box, as_box
from followspot.errors import InputError, choose
from followspot.trackers.base import State

MAX_TARGETS = 1000
MAX_NAME_LENGTH = 200
MAX_FRAME = 2**31 - 1
END = sys.maxsize  # as a range's stop: to the end of the video
STATES = list(State)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Target:
    """One object to follow. Each box beyond the first is a correction; in `absent` frames it is not looked for."""

    name: str
    boxes: Mapping[int, Box]  # by frame
    absent: Sequence[range] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", as_name(self.name))
        boxes = {as_frame(frame): as_box(box) for frame, box in self.boxes.items()}
        object.__setattr__(self, "boxes", dict(sorted(boxes.items())))
        object.__setattr__(self, "absent", united(self.absent))
        for frame in filter(self.is_absent, self.boxes):
            raise InputError(f"target {self.name!r} has a box on frame {frame}, where it is also marked absent")

    def is_absent(self, frame: int) -> bool:
        place = bisect_right(self.absent, frame, key=lambda span: span.start)
        return place > 0 and frame in self.absent[place - 1]


class Row(NamedTuple):
    """One target on one frame: a line of the CSV."""

    frame: int
    time: float | None
    id: str  # the target's name
    box: Box | None  # None where absent
    confidence: float
    state: State

    def numbers(self) -> tuple[float, ...]:
        """Frame, time, x, y, w, h, confidence and state, with NaN for None: a tenth of the memory of a `Row`."""
        time = math.nan if self.time is None else self.time
        return self.frame, time, *(self.box or [math.nan] * 4), self.confidence, STATES.index(self.state)

    @classmethod
    def from_numbers(cls, name: str, numbers: Sequence[float]) -> "Row":
        frame, time, x, y, w, h, confidence, state = numbers
        box = None if math.isnan(x) else Box(x, y, w, h)
        return cls(int(frame), None if math.isnan(time) else time, name, box, confidence, STATES[int(state)])


@dataclass(frozen=True, eq=False)
class Track:
    """A target's rows in frame order, held as one array."""

    target: Target
    table: NDArray[np.float64]  # [rows, 8], see `Row.numbers`
    unfinished: Sequence[range] = ()  # in a project, frames whose rows are missing or not final

    @property
    def name(self) -> str:
        return self.target.name

    @property
    def frames(self) -> NDArray[np.int64]:
        return self.table[:, 0].astype(np.int64)

    @property
    def boxes(self) -> NDArray[np.float64]:
        return self.table[:, 2:6]

    def only(self, *states: State) -> "Track":
        return Track(self.target, self.table[np.isin(self.table[:, 7], [STATES.index(state) for state in states])])

    def found(self) -> "Track":
        """The rows whose box can be believed."""
        return self.only(State.GIVEN, State.TRACKED)

    def runs(self) -> list["Track"]:
        """Split wherever a frame has no row."""
        parts = np.split(self.table, np.flatnonzero(np.diff(self.table[:, 0]) > 1) + 1)
        return [Track(self.target, part) for part in parts if len(part)]

    def spans(self) -> list[range]:
        return [range(int(run.table[0, 0]), int(run.table[-1, 0]) + 1) for run in self.runs()]

    def between(self, start: int, stop: int) -> "Track":
        first, last = (bisect_left(self.table[:, 0], frame) for frame in (start, stop))
        return Track(self.target, self.table[first:last])

    def at(self, frame: int) -> Row | None:
        return next(iter(self.between(frame, frame + 1)), None)

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[Row]:
        return (Row.from_numbers(self.name, numbers.tolist()) for numbers in self.table)


@dataclass(frozen=True, eq=False)
class Tracks:
    """All of a clip's tracks. `video` is set by files that name their clip."""

    tracks: list[Track] = field(default_factory=list)
    video: Path | None = None

    @classmethod
    def from_rows(cls, rows: Iterable[Row], targets: Iterable[Target] = (), video: Path | None = None) -> "Tracks":
        """Rows come in any order, and a later one replaces an earlier one for the same target and frame.

        A target that is not among `targets` is made from its given and absent rows.
        """
        known = {target.name: target for target in targets}
        numbers: dict[str, array[float]] = {name: array("d") for name in known}
        for row in rows:
            if row.id not in numbers:
                check_target_count(len(numbers) + 1)
                numbers[row.id] = array("d")
            numbers[row.id].extend(row.numbers())
        tracks = []
        for name, values in numbers.items():
            table = np.frombuffer(values, np.float64).reshape(-1, 8)
            if (np.diff(table[:, 0]) <= 0).any():
                table = table[::-1][np.unique(table[::-1, 0], return_index=True)[1]]
            track = Track(Target(name, {}), table)
            tracks.append(Track(known[name] if name in known else _given_in(track), table))
        return cls(tracks, video)

    @property
    def targets(self) -> list[Target]:
        return [track.target for track in self.tracks]

    @property
    def last_frame(self) -> int:
        return max((int(track.table[-1, 0]) for track in self.tracks if len(track)), default=-1)

    def found(self) -> "Tracks":
        return Tracks([track.found() for track in self.tracks], self.video)

    def named(self, names: Sequence[str]) -> "Tracks":
        """These targets alone, or all if none is named."""
        known = {track.name: track for track in self.tracks}
        return Tracks([choose("target", name, known) for name in dict.fromkeys(names or known)], self.video)

    def single(self, purpose: str) -> Track:
        """The believable rows of the only target."""
        if len(self.tracks) > 1:
            names = ", ".join(track.name for track in self.tracks[:20])
            raise InputError(f"{purpose} takes one target; choose it with --target from {names}")
        if not len(found := self.tracks[0].found()):
            raise InputError(f"target {found.name!r} has no box on any frame")
        return found

    def rows(self) -> Iterator[Row]:
        """In frame order."""
        return merge(*self.tracks, key=lambda row: row.frame)

    def numbered(self) -> dict[str, int]:
        """For formats that count their targets from 1. Names that are such numbers already are kept."""
        return numbered([track.name for track in self.tracks])


def _given_in(track: Track) -> Target:
    boxes = {row.frame: row.box for row in track.only(State.GIVEN) if row.box}
    absent = track.only(State.ABSENT).spans()
    if not len(track.only(State.TRACKED, State.LOST)):  # a box file, where one absent row lasts until the next row
        frames = [*track.frames.tolist(), END]
        absent = [
            span if len(span) > 1 else range(span.start, frames[bisect_right(frames, span.start)]) for span in absent
        ]
    return Target(track.name, boxes, absent)


def numbered(names: Sequence[str]) -> dict[str, int]:
    if all(re.fullmatch(r"[1-9][0-9]{0,8}", name) for name in names):
        return {name: int(name) for name in names}
    return {name: number for number, name in enumerate(names, 1)}


def as_name(value: Any) -> str:
    name = str(value).strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH or _UNPRINTABLE.search(name):
        raise InputError(f"a name is 1 to {MAX_NAME_LENGTH} printable characters, not {name[:40]!r}")
    return name


def as_frame(value: Any) -> int:
    if not hasattr(value, "__index__") or not 0 <= value <= MAX_FRAME:
        raise InputError(f"a frame is a whole number from 0 to {MAX_FRAME}, not {value!r}")
    return operator.index(value)


def check_target_count(count: int) -> None:
    if count > MAX_TARGETS:
        raise InputError(f"there are more than {MAX_TARGETS} targets, which is the limit")


def united(spans: Iterable[range]) -> tuple[range, ...]:
    """The same frames as few ranges as possible, in order."""
    spans = list(spans)
    if not all(isinstance(span, range) and span.step == 1 for span in spans):
        raise InputError("stretches of frames are ranges, such as [range(100, 150)]")
    joined: list[range] = []
    for span in sorted(filter(None, spans), key=lambda span: span.start):
        if joined and span.start <= joined[-1].stop:
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, span.stop))
        else:
            joined.append(span)
    return tuple(joined)


def describe_spans(spans: Sequence[range], most: int | None = None) -> str:
    """Such as '3, 10-25 and 4 more'."""
    listed = ", ".join(f"{span.start}-{span[-1]}" if len(span) > 1 else str(span.start) for span in spans[:most])
    return listed + (f" and {len(spans) - most} more" if most and len(spans) > most else "")
