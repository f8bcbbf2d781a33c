"""All of a clip's tracks."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from heapq import merge
from pathlib import Path

from followspot.boxes import iou
from followspot.errors import InputError, choose
from followspot.targets.rows import PACKED_SIZE, Row, Track, pack, unpack
from followspot.targets.spans import END
from followspot.targets.target import Target, as_name, check_target_count
from followspot.trackers.base import State


@dataclass(frozen=True, eq=False)
class Tracks:
    """`video` is set by files that name their clip."""

    tracks: list[Track] = field(default_factory=list)
    video: Path | None = None

    @classmethod
    def from_rows(cls, rows: Iterable[Row]) -> "Tracks":
        """Rows come in any order. Each target is made from its given and absent rows."""
        packed: dict[str, bytearray] = {}
        for row in rows:
            if row.id not in packed:
                check_target_count(len(packed) + 1)
                packed[row.id] = bytearray()
            packed[row.id] += pack(row)
        tracks = [_track_of(name, data) for name, data in packed.items()]
        return cls([replace(track, target=_given_in(track)) for track in tracks])

    @classmethod
    def from_tracks(cls, tracks: Iterable[Track]) -> "Tracks":
        return cls([replace(track, target=_given_in(track)) for track in tracks])

    @property
    def names(self) -> list[str]:
        return [track.name for track in self.tracks]

    @property
    def targets(self) -> list[Target]:
        return [track.target for track in self.tracks]

    @property
    def last_frame(self) -> int:
        return max((int(track.frames[-1]) for track in self.tracks if len(track)), default=-1)

    def found(self) -> "Tracks":
        return Tracks([track.found() for track in self.tracks], self.video)

    def named(self, names: Sequence[str]) -> "Tracks":
        """These targets alone, or all if none is named."""
        known = {track.name: track for track in self.tracks}
        return Tracks(
            [choose("target", name, known) for name in dict.fromkeys(map(as_name, names or known))], self.video
        )

    def single(self, purpose: str) -> Track:
        """The believable rows of the only target."""
        if len(self.tracks) > 1:
            raise InputError(f"{purpose} takes one target; choose it with `targets` from {', '.join(self.names[:20])}")
        if not len(found := self.tracks[0].found()):
            raise InputError(f"target {found.name!r} has no box on any frame")
        return found

    def rows(self) -> Iterator[Row]:
        """In frame order."""
        return merge(*self.tracks, key=lambda row: row.frame)


def _track_of(name: str, packed: bytearray) -> Track:
    """Two rows on a frame are two objects under one id, unless one is the user's correction of the other."""
    track = Track.from_packed(Target(name, {}), packed)
    if len(track) * PACKED_SIZE == len(packed):
        return track
    kept: dict[int, Row] = {}
    moved: set[int] = set()  # frames with a correction that lies elsewhere; a run of them is another object
    for row in unpack(name, memoryview(packed)):
        found, said = sorted((kept.get(row.frame, row), row), key=_is_users)
        kept[row.frame] = said
        if found.box and said.box and found.box != said.box:
            if is_elsewhere := not iou(found.box, said.box):
                moved.add(row.frame)
            if _is_users(found) == _is_users(said) or (is_elsewhere and moved & {row.frame - 1, row.frame + 1}):
                raise InputError(f"target {name!r} has two boxes on frame {row.frame}; give each target its own id")
    return Track.from_rows(track.target, kept.values())


def _is_users(row: Row) -> bool:
    return row.state in (State.GIVEN, State.ABSENT)


def _given_in(track: Track) -> Target:
    boxes = {row.frame: row.box for row in track.only(State.GIVEN) if row.box}
    absent = track.only(State.ABSENT).spans()
    if not len(track.only(State.TRACKED, State.LOST)):  # a box file, where one absent row lasts until the next row
        frames = [*track.frames.tolist(), END]
        absent = [
            span if len(span) > 1 else range(span.start, frames[bisect_right(frames, span.start)]) for span in absent
        ]
    return Target(track.name, boxes, absent)
