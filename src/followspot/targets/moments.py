"""Moments as people write them, in options and in tables alike: `120`, `4.5s`, `1:02.5`, `face=100-150`."""

import re
from typing import Protocol

from followspot.errors import InputError
from followspot.numerals import as_number
from followspot.targets.edits import NewAbsence
from followspot.targets.spans import END
from followspot.targets.target import as_frame, as_name

_TIME = re.compile(r"(?:(?:(\d{1,9}):)?(\d{1,9}):)?([\d.,]+) ?s?")


class Timed(Protocol):
    """A video, or anything else that knows the frame on show at a time."""

    def frame_at(self, seconds: float) -> int: ...


def parse_seconds(text: str) -> float | None:
    """Such as 4.5, 4.5s, 1:02.5 or 1:00:00."""
    if not (match := _TIME.fullmatch(text.strip())) or (seconds := as_number(match[3])) is None:
        return None
    if (match[2] and seconds >= 60) or (match[1] and int(match[2]) >= 60):
        return None
    return 3600 * int(match[1] or 0) + 60 * int(match[2] or 0) + seconds


def parse_moment(text: str, video: Timed) -> int:
    """A frame number, or a time with an `s` or a colon."""
    text = text.strip()
    if re.fullmatch(r"\d{1,18}", text):
        return as_frame(int(text))
    if (seconds := parse_seconds(text)) is None or not (":" in text or text.endswith("s")):
        raise InputError(f"{text!r} is neither a frame number from 0, such as 120, nor a time, such as 4.5s or 1:02.5")
    return video.frame_at(seconds)


def parse_range(first: str | None, last: str | None, video: Timed) -> range:
    """Both ends are included. Without them, it runs from the video's start or to its end."""
    return range(parse_moment(first or "0", video), parse_moment(last, video) + 1 if last else END)


def parse_absence(text: str, video: Timed) -> NewAbsence:
    """`[NAME=]FROM-[TO]`, or one moment."""
    name, rest = split_name(text)
    first, dash, last = rest.partition("-")
    if not rest or not (frames := parse_range(first, last if dash else first, video)):
        raise InputError(f"`absent` {text} is no stretch of frames such as 100-150")
    return NewAbsence(name, frames)


def split_name(text: str) -> tuple[str | None, str]:
    """`[NAME=]REST`, where the name may hold `=` too."""
    name, equals, rest = text.rpartition("=")
    return as_name(name) if equals else None, rest
