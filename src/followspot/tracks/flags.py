"""Targets and moments as people type them: `face=10,20,30,40@4.5s`, `face=100-150`."""

import re
from collections.abc import Iterable, Sequence
from itertools import count

from followspot.boxes import Box, as_box
from followspot.errors import InputError
from followspot.tracks.model import END, Target, as_frame, as_name, check_target_count
from followspot.video import Video

_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?|\.\d+) ?s?")


def parse_seconds(text: str) -> float | None:
    """Such as 4.5, 4.5s, 1:02.5 or 1:00:00."""
    if not (match := _TIME.fullmatch(text.strip())):
        return None
    hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.groups())
    return 3600 * hours + 60 * minutes + seconds


def parse_moment(text: str, video: Video) -> int:
    """A frame number, or a time with an `s` or a colon."""
    text = text.strip()
    if re.fullmatch(r"\d{1,18}", text):
        return as_frame(int(text))
    if (seconds := parse_seconds(text)) is None or not (":" in text or text.endswith("s")):
        raise InputError(f"{text!r} is neither a frame number from 0, such as 120, nor a time, such as 4.5s or 1:02.5")
    return video.frame_at(seconds)


def parse_targets(
    video: Video, boxes: Sequence[str], frames: Sequence[str], absences: Sequence[str], known: Iterable[Target] = ()
) -> list[Target]:
    """Adds `[NAME=]X,Y,W,H[@MOMENT]` and `[NAME=]FROM-[TO]` to the `known` targets, over whatever those say there."""
    if len(frames) not in (0, 1, len(boxes)) or (frames and not boxes):
        raise InputError("--frame says where a --box is: give one for all boxes, or one for each")
    moments = frames if len(frames) > 1 else [frames[0] if frames else "0"] * len(boxes)
    given = [_parse_box(text, moment, video) for text, moment in zip(boxes, moments, strict=True)]
    if len({frame for name, frame, _ in given if name is None}) > 1:
        raise InputError(
            "boxes on different frames need names, as in --box cat=10,20,30,40@50: "
            "the same name makes a correction, and another name another target"
        )
    targets = {target.name: target for target in known}
    taken = {*targets, *(name for name, _, _ in given)}
    free_names = (name for name in map(str, count(1)) if name not in taken)
    added: dict[str, dict[int, Box]] = {}
    for name, frame, box in given:
        if added.setdefault(name or next(free_names), {}).setdefault(frame, box) != box:
            raise InputError(f"target {name!r} has two boxes on frame {frame}")
    names = list({**targets, **added})
    check_target_count(len(names))
    absent = [_parse_absence(text, names, video) for text in absences]
    return [
        _overlaid(targets.get(name), Target(name, added.get(name, {}), [span for who, span in absent if who == name]))
        for name in names
    ]


def _split_name(text: str) -> tuple[str | None, str]:
    name, equals, rest = text.rpartition("=")
    return as_name(name) if equals else None, rest


def _parse_box(text: str, moment: str, video: Video) -> tuple[str | None, int, Box]:
    name, rest = _split_name(text)
    numbers, at, own_moment = rest.partition("@")
    box = as_box(numbers)
    return name, parse_moment(own_moment if at else moment, video), box


def _parse_absence(text: str, names: list[str], video: Video) -> tuple[str, range]:
    name, rest = _split_name(text)
    if name not in names and (name or len(names) != 1):
        raise InputError(f"--absent {text} must start with NAME= for one of the targets: {', '.join(names[:20])}")
    first, dash, last = rest.partition("-")
    start = parse_moment(first or "0", video)
    stop = parse_moment(last, video) + 1 if last else END if dash else start + 1
    if stop <= start or not rest:
        raise InputError(f"--absent {text} is no stretch of frames such as 100-150")
    return name or names[0], range(start, stop)


def _overlaid(under: Target | None, over: Target) -> Target:
    if under is None:
        return over
    boxes = {frame: box for frame, box in under.boxes.items() if not over.is_absent(frame)}
    # A new box inside an absent stretch ends it.
    absent = [range(span.start, min([span.stop, *filter(span.__contains__, over.boxes)])) for span in under.absent]
    return Target(over.name, {**boxes, **over.boxes}, [*absent, *over.absent])
