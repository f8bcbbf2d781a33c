"""Every change that a user can make to a target, whether by option, by batch file or on the page.

Each gives a new target, so to undo one is to keep the old. What is said later wins over what was said before.
"""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from followspot.boxes import Box
from followspot.errors import InputError
from followspot.targets.target import Target, check_target_count


class NewBox(NamedTuple):
    name: str | None  # None for a target of its own
    frame: int
    box: Box


class NewAbsence(NamedTuple):
    name: str | None  # None for the only target
    frames: range


def add_boxes(target: Target, boxes: Mapping[int, Box]) -> Target:
    """A box on an absent frame says that the target is back."""
    return replace(mark_present(target, boxes), boxes={**target.boxes, **boxes})


def remove_box(target: Target, frame: int) -> Target:
    return replace(target, boxes={other: box for other, box in target.boxes.items() if other != frame})


def rename(target: Target, name: str) -> Target:
    return replace(target, name=name)


def mark_absent(target: Target, spans: Sequence[range]) -> Target:
    """Boxes on those frames go."""
    marked = Target(target.name, {}, spans)
    boxes = {frame: box for frame, box in target.boxes.items() if not marked.is_absent(frame)}
    if target.boxes and not boxes:
        raise InputError(f"the absent frames hold every box of target {target.name!r}; leave one of them out")
    return replace(target, boxes=boxes, absent=[*target.absent, *spans])


def mark_present(target: Target, frames: Iterable[int]) -> Target:
    """Each absence ends just before the first of these frames that it holds."""
    back = list(filter(target.is_absent, frames))
    absent = [range(span.start, min(filter(span.__contains__, back), default=span.stop)) for span in target.absent]
    return replace(target, absent=absent)


def free_names(taken: Container[str], first: int = 1) -> Iterator[str]:
    """For targets that the user has not named."""
    return (name for name in map(str, count(first)) if name not in taken)


def merged(
    known: Iterable[Target], boxes: Sequence[NewBox], absences: Sequence[NewAbsence], how_to_name: str
) -> list[Target]:
    """The `known` targets and any new ones, with boxes and absences that were given together and so must agree."""
    if len({new.frame for new in boxes if new.name is None}) > 1:
        raise InputError(
            f"boxes on different frames need names, {how_to_name}: "
            "the same name makes a correction, and another name another target"
        )
    targets = {target.name: target for target in known}
    unused = free_names({*targets, *(new.name for new in boxes if new.name)})
    added: dict[str, dict[int, Box]] = {name: {} for name in targets}
    for name, frame, box in boxes:
        if added.setdefault(name or next(unused), {}).setdefault(frame, box) != box:
            raise InputError(f"target {name!r} has two boxes on frame {frame}")
    check_target_count(len(added))
    absent: dict[str, list[range]] = {name: [] for name in added}
    for name, frames in absences:
        if name not in added and (name or len(added) != 1):
            raise InputError(f"an absence must start with NAME= for one of the targets: {', '.join([*added][:20])}")
        absent[name or next(iter(added))].append(frames)
    for name in added:
        new = Target(name, added[name], absent[name])
        targets[name] = mark_absent(add_boxes(targets[name], new.boxes), new.absent) if name in targets else new
    return list(targets.values())
