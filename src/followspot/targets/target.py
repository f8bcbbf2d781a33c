"""What the user says of an object: its name, its boxes, and where it is absent."""

import math
import operator
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import SupportsIndex

from followspot.boxes import Box, as_box
from followspot.errors import InputError
from followspot.targets.spans import united, within

MAX_TARGETS = 1000
MAX_NAME_LENGTH = 200
MAX_FRAME = 2**31 - 1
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
        return bool(self.absent and within(self.absent, range(frame, frame + 1)))


def as_name(value: object) -> str:
    """An accent is one character with its letter, however it was typed."""
    name = unicodedata.normalize("NFC", str(value).strip())
    if not 0 < len(name) <= MAX_NAME_LENGTH or _UNPRINTABLE.search(name):
        raise InputError(f"a name is 1 to {MAX_NAME_LENGTH} printable characters, not {name[:40]!r}")
    return name


def as_frame(value: SupportsIndex) -> int:
    if not hasattr(value, "__index__") or not 0 <= operator.index(value) <= MAX_FRAME:
        raise InputError(f"a frame is a whole number from 0 to {MAX_FRAME}, not {value!r}")
    return operator.index(value)


def as_confidence(value: float) -> float:
    if not 0 <= round(value, 3) <= 1:
        raise InputError(f"confidence is from 0 to 1, not {value:g}")
    return value


def as_time(value: float | None) -> float | None:
    if value is not None and not 0 <= value < math.inf:
        raise InputError(f"time is seconds from 0, not {value:g}")
    return value


def check_target_count(count: int) -> None:
    if count > MAX_TARGETS:
        raise InputError(f"there are more than {MAX_TARGETS} targets, which is the limit")


def check_targets(targets: Iterable[Target]) -> None:
    """Those of one clip: not too many, and each with a name of its own."""
    uses = Counter(target.name for target in targets)
    check_target_count(uses.total())
    for name in (name for name in uses if uses[name] > 1):
        raise InputError(f"two targets are named {name!r}")


def numbered(names: Sequence[str]) -> dict[str, int]:
    """For formats that count their targets from 1. Names that are such numbers already are kept."""
    if all(re.fullmatch(r"[1-9][0-9]{0,8}", name) for name in names):
        return {name: int(name) for name in names}
    return {name: number for number, name in enumerate(names, 1)}
