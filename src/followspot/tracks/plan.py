"""Which tracker runs over which frames, worked out from a target's boxes and absent marks alone."""

from bisect import bisect_right
from dataclasses import dataclass

from followspot.boxes import Box
from followspot.errors import InputError
from followspot.tracks.model import END, Target


@dataclass(frozen=True)
class Leg:
    """One tracker's way from a given box, forwards or backwards."""

    name: str
    box: Box
    frames: range  # in the order they are visited; the first holds the box
    absent: tuple[range, ...] = ()
    is_shared: bool = False  # a leg from the other end covers the same frames


def plan_legs(target: Target, start: int = 0, stop: int = END, *, rewinds: bool = True) -> list[Leg]:
    """Every box starts a forward leg, even if that is only its own frame."""
    given = [frame for frame in target.boxes if start <= frame < stop]
    if not given:
        where = f" from frame {start}" if start else ""
        raise InputError(f"target {target.name!r} has no box{where}{f' up to frame {stop - 1}' if stop < END else ''}")
    if given[0] > start and not rewinds:
        raise InputError(f"these frames can't be read backwards from the box on frame {given[0]}; start on that frame")

    def leg(origin: int, end: int, is_shared: bool = False) -> Leg:
        frames = range(origin, end, 1 if end > origin else -1)
        return Leg(target.name, target.boxes[origin], frames, _absent_within(target, frames), is_shared)

    legs = [leg(given[0], start - 1)] if given[0] > start else []
    for before, after in zip(given, [*given[1:], stop], strict=True):
        absent = _absent_within(target, range(before, after))
        if after == stop or after == before + 1 or not rewinds:
            legs.append(leg(before, after))
        elif not absent:
            legs += [leg(before, after, is_shared=True), leg(after, before, is_shared=True)]
        else:  # each box is followed up to where the target is absent
            legs += [leg(before, absent[-1].stop), leg(after, absent[-1].stop - 1)]
    return [leg for leg in legs if leg.frames.step > 0 or len(leg.frames) > 1]


def _absent_within(target: Target, frames: range) -> tuple[range, ...]:
    low, high = sorted((frames[0], frames[-1]))
    first = bisect_right(target.absent, low, key=lambda span: span.stop)
    last = bisect_right(target.absent, high, key=lambda span: span.start)
    return tuple(range(max(span.start, low), min(span.stop, high + 1)) for span in target.absent[first:last])
