"""What an edit did, in words. It is read from the setups before and after, so no edit can remove something unsaid."""

from collections.abc import Sequence
from typing import NamedTuple

from followspot.targets import END, describe_spans, gaps, united
from followspot.ui.measuring import describe_change
from followspot.ui.setups import Setup


class Change(NamedTuple):
    text: str
    target: int | None = None
    frame: int | None = None  # where it shows
    is_loss: bool = False  # some of the user's work went with it
    revision: int = 0  # of the history, just after it


def change_between(old: Setup, new: Setup) -> Change:
    if added := [key for key in new.targets if key not in old.targets]:
        return Change(f"added {', '.join(map(new.label, added))}", added[0], min(new.targets[added[0]].boxes))
    for key in old.targets.keys() - new.targets.keys():
        boxes = old.targets[key].boxes
        count = f" and your {len(boxes)} boxes of it" if len(boxes) > 1 else ""
        return Change(f"removed {old.label(key)}{count}", key, min(boxes), is_loss=True)
    if old.tracker != new.tracker:
        return Change(f"changed the tracker from {old.tracker} to {new.tracker}", is_loss=bool(new.targets))
    if old.measuring != new.measuring:
        text, is_loss = describe_change(old.measuring, new.measuring)
        return Change(text, is_loss=is_loss)
    # A rename may also give an unnamed target another number.
    for key in sorted(new.targets, key=lambda key: not new.details[key].is_named):
        if (old.label(key), old.targets[key].name) != (new.label(key), new.targets[key].name):
            return Change(f"renamed {old.label(key)} to {new.label(key)}", key)
        if (old.targets[key], old.details[key]) != (new.targets[key], new.details[key]):
            return _change_of_frames(old, new, key)
    return Change("changed nothing")


def _change_of_frames(old: Setup, new: Setup, key: int) -> Change:
    before, after, label = old.targets[key], new.targets[key], new.label(key)
    placed = _as_spans([frame for frame, box in after.boxes.items() if before.boxes.get(frame) != box])
    removed = _as_spans([frame for frame in before.boxes if frame not in after.boxes])
    ended = gaps([*gaps(before.absent, END), *after.absent], END)
    marked = [span for span in new.details[key].absences if span not in old.details[key].absences and not ended]
    deeds = {
        "put a box of {} on": placed,
        "marked {} absent on": marked,
        f"removed your {'boxes' if _are_several(removed) else 'box'} of {{}} on": removed,
        "removed the absence of {} on": ended,
    }
    done = [(words, spans) for words, spans in deeds.items() if spans]
    text = ", and ".join(
        f"{words.format('it' if place else label)} frame{'s' * _are_several(spans)} {describe_spans(spans, 6)}"
        for place, (words, spans) in enumerate(done)
    )
    return Change(text, key, done[0][1][0].start if done else None, is_loss=bool(removed or ended))


def _as_spans(frames: list[int]) -> Sequence[range]:
    return united(range(frame, frame + 1) for frame in frames)


def _are_several(spans: Sequence[range]) -> bool:
    return sum(map(len, spans)) > 1
