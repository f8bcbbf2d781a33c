"""What a user can do to a clip's targets. Each edit makes a new `Plan`, so undoing it is keeping the old one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from followspot.boxes import box_in_frame
from followspot.errors import InputError
from followspot.trackers import create
from followspot.tracks.model import Target, as_frame, as_name, check_target_count
from followspot.video import Video


@dataclass(frozen=True)
class Plan:
    targets: Mapping[int, Target]  # by a number that outlives renaming
    tracker: str

    def target(self, key: int) -> Target:
        if key not in self.targets:
            raise InputError("that target has been removed")
        return self.targets[key]

    def changed(self, key: int, **changes: Any) -> "Plan":
        return replace(self, targets={**self.targets, key: replace(self.target(key), **changes)})


def add(plan: Plan, video: Video, frame: int, box: Any) -> Plan:
    check_target_count(len(plan.targets) + 1)
    taken = {target.name for target in plan.targets.values()}
    name = next(name for name in map(str, count(len(taken) + 1)) if name not in taken)
    target = Target(name, {_frame_of(video, frame): box_in_frame(box, video.width, video.height)})
    return replace(plan, targets={**plan.targets, max(plan.targets, default=0) + 1: target})


def correct(plan: Plan, video: Video, target: int, frame: int, box: Any) -> Plan:
    """A box on an absent frame says that the target is back."""
    plan = mark_present(plan, video, target, frame)
    return plan.changed(
        target, boxes={**plan.target(target).boxes, frame: box_in_frame(box, video.width, video.height)}
    )


def remove_box(plan: Plan, video: Video, target: int, frame: int) -> Plan:
    boxes = {other: box for other, box in plan.target(target).boxes.items() if other != frame}
    return plan.changed(target, boxes=boxes) if boxes else remove(plan, video, target)


def remove(plan: Plan, _video: Video, target: int) -> Plan:
    return replace(plan, targets={key: other for key, other in plan.targets.items() if key != target})


def rename(plan: Plan, _video: Video, target: int, name: str) -> Plan:
    name = as_name(name)
    if any(other.name == name for key, other in plan.targets.items() if key != target):
        raise InputError(f"another target is named {name!r}")
    return plan.changed(target, name=name)


def mark_absent(plan: Plan, video: Video, target: int, first: int, last: int) -> Plan:
    span = range(_frame_of(video, first), _frame_of(video, last) + 1)
    if not span:
        raise InputError(f"the last frame, {last}, comes before the first, {first}")
    old = plan.target(target)
    boxes = {frame: box for frame, box in old.boxes.items() if frame not in span}
    if not boxes:
        raise InputError(f"frames {first} to {last} hold every box of this target; leave one of them out")
    return plan.changed(target, boxes=boxes, absent=[*old.absent, span])


def mark_present(plan: Plan, video: Video, target: int, frame: int) -> Plan:
    """Ends an absence just before `frame`."""
    frame = _frame_of(video, frame)
    return plan.changed(
        target, absent=[range(span.start, frame) if frame in span else span for span in plan.target(target).absent]
    )


def use_tracker(plan: Plan, _video: Video, name: str) -> Plan:
    create(name)  # names an unknown tracker or a missing extra
    return replace(plan, tracker=name)


EDITS: dict[str, Callable[..., Plan]] = {
    edit.__name__: edit for edit in (add, correct, remove_box, remove, rename, mark_absent, mark_present, use_tracker)
}


def _frame_of(video: Video, frame: Any) -> int:
    if as_frame(frame) >= video.count:
        raise video.no_such_frame(frame)
    return frame
