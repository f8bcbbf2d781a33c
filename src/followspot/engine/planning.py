"""Which tracker runs over which frames, worked out from a target's boxes and absent marks alone."""

from dataclasses import dataclass
from itertools import pairwise

from followspot.boxes import Box
from followspot.errors import InputError
from followspot.targets import END, Target, within


@dataclass(frozen=True)
class Stretch:
    """A target's boxes cut a clip into stretches. Each can be tracked without the others."""

    frames: range  # from a box, or the start, up to just before the next box, or the end
    box_before: Box | None  # on `frames.start`
    box_after: Box | None  # on `frames.stop`
    absent: tuple[range, ...]

    def as_target(self, name: str) -> Target:
        ends = {self.frames.start: self.box_before, self.frames.stop: self.box_after}
        return Target(name, {frame: box for frame, box in ends.items() if box}, self.absent)


@dataclass(frozen=True)
class Leg:
    """One tracker's way from a given box, forwards or backwards."""

    name: str
    box: Box
    frames: range  # in the order they are visited; the first holds the box
    absent: tuple[range, ...]
    is_shared: bool  # a leg from the other end covers the same frames


def plan_stretches(target: Target, frames: range) -> list[Stretch]:
    """They cover `frames`. Boxes outside those are not used."""
    boxes = {frame: box for frame, box in target.boxes.items() if frame in frames}
    if not boxes:
        since = f" from frame {frames.start}" if frames.start else ""
        until = f" up to frame {frames[-1]}" if frames.stop < END else ""
        raise InputError(f"target {target.name!r} has no box{since}{until}")
    return [
        Stretch(range(start, stop), boxes.get(start), boxes.get(stop), within(target.absent, range(start, stop)))
        for start, stop in pairwise(sorted({frames.start, *boxes, frames.stop}))
    ]


def plan_legs(name: str, stretch: Stretch, *, rewinds: bool) -> list[Leg]:
    """Every box starts a forward leg, even if that is only its own frame."""
    start, stop = stretch.frames.start, stretch.frames.stop
    if not (stretch.box_before or rewinds):
        raise InputError(f"these frames can't be read backwards from the box on frame {stop}; start on that frame")
    ahead, back, is_shared = range(start, stop), range(stop, start - 1, -1), False
    if stretch.box_before and stretch.box_after and rewinds:
        # Both legs cover the whole stretch, unless the target is absent: then they meet where it comes back.
        meeting, is_shared = stretch.absent[-1].stop if stretch.absent else start + 1, not stretch.absent
        ahead, back = ahead if is_shared else range(start, meeting), range(stop, meeting - 1, -1)
    legs = [Leg(name, stretch.box_before, ahead, stretch.absent, is_shared)] if stretch.box_before else []
    if stretch.box_after and rewinds and len(back) > 1:
        legs.append(Leg(name, stretch.box_after, back, stretch.absent, is_shared))
    return legs
