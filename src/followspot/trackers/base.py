"""What every tracker takes and gives."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from followspot.boxes import Box, box_in_frame
from followspot.crops import Picture, as_picture
from followspot.doubt import SURE
from followspot.errors import InputError
from followspot.levels import LevelledPicture, Levels, is_deep


class State(StrEnum):
    """How far a box can be trusted. Each equals its text: `given`, `tracked`, `lost` or `absent`."""

    GIVEN = "given"  # the user's box, kept exactly
    TRACKED = "tracked"
    LOST = "lost"  # the box is only a best guess
    ABSENT = "absent"  # the user said so; there is no box


@dataclass(frozen=True, slots=True)
class Result:
    """What a tracker makes of one frame. Confidence runs from 0 to 1."""

    box: Box
    confidence: float
    state: State

    @property
    def is_doubtful(self) -> bool:
        return is_doubtful(self.state, self.confidence)


def is_doubtful(state: State, confidence: float) -> bool:
    return state is State.LOST or (state is State.TRACKED and confidence < SURE)


class Tracker(ABC):
    """Checks the input once, so that an algorithm only has to `_start` and `_follow`."""

    _started = False
    _elapsed = 1.0  # frames, since the picture before the one that `_follow` has
    _levels_so_far = Levels()

    def init(self, frame: Any, box: Any) -> Result:
        """Starts on `box` in `frame`, forgetting any earlier target."""
        self._levels_so_far = Levels()
        picture = self._checked(frame)
        given = box_in_frame(box, picture.shape[1], picture.shape[0], may_be_corners=False)
        self._start(picture, given)
        self._started = True
        return Result(given, 1.0, State.GIVEN)

    def update(self, frame: Any, elapsed: float = 1) -> Result:
        """Finds the target in the next frame. Where frames were left out, `elapsed` is the time passed, in frames."""
        self._require_start()
        if not 0 < elapsed < math.inf:
            raise InputError(f"`elapsed` is a number of frames above 0, not {elapsed}")
        self._elapsed = elapsed
        return self._follow(self._checked(frame))

    def _checked(self, frame: Any) -> Picture:
        if not is_deep(picture := as_picture(frame)):
            return picture
        self._levels_so_far = self._levels_so_far.fitting(pixels := picture[:, :])
        return LevelledPicture(pixels, self._levels_so_far)

    def _require_start(self) -> None:
        if not self._started:
            raise InputError("call init(frame, box) before update(frame)")

    @abstractmethod
    def _start(self, picture: Picture, box: Box) -> None: ...

    @abstractmethod
    def _follow(self, picture: Picture) -> Result: ...
