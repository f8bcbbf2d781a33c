"""All of a clip's tracks."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from heapq import merge
from pathlib import Path

from followspot.errors import InputError, choose
from followspot.targets.rows import Row, Track, pack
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
        given: dict[tuple[str, int], int] = {}
        for row in rows:
            if row.state is State.GIVEN and given.setdefault((row.id, row.frame), hash(row.box)) != hash(row.box):
                raise InputError(f"target {row.id!r} has two boxes on frame {row.frame}; give each target its own id")
            if row.id not in packed:
                check_target_count(len(packed) + 1)
                packed[row.id] = bytearray()
            packed[row.id] += pack(row)
        tracks = [Track.from_packed(Target(name, {}), data) for name, data in packed.items()]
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


def _given_in(track: Track) -> Target:
    boxes = {row.frame: row.box for row in track.only(State.GIVEN) if row.box}
    absent = track.only(State.ABSENT).spans()
    if not len(track.only(State.TRACKED, State.LOST)):  # a box file, where one absent row lasts until the next row
        frames = [*track.frames.tolist(), END]
        absent = [
            span if len(span) > 1 else range(span.start, frames[bisect_right(frames, span.start)]) for span in absent
        ]
    return Target(track.name, boxes, absent)
