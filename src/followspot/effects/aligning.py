"""Taking a tracker's jitter out of a box's place, which stabilising would otherwise turn into shake."""

import numpy as np

from followspot.boxes import Box
from followspot.crops import crop
from followspot.cuts import CutDetector
from followspot.targets.curves import Values
from followspot.video import Frame

_SIDE, _MOST_ROUNDS, _CLOSE_ENOUGH = 48, 8, 0.1  # the last is in pixels of the patch
_MEMORY = 1.0  # seconds over which the correction gives way to the track
_MOST = 0.1, 3  # of the box's longer side, and pixels beyond that
_WEIGHTS = np.outer(np.hanning(_SIDE), np.hanning(_SIDE)).ravel()  # the box's corners are mostly background


class Aligner:
    """Pixels tell best how far the target moved since the last frame, and the track where it is in the long run.

    The motion is found by Lucas and Kanade's method.
    """

    def __init__(self, fps: float) -> None:
        self._kept = float(np.exp(-1 / (_MEMORY * fps)))
        self._correction, self._cuts = np.zeros(2), CutDetector()
        self._last: tuple[Frame, Values] | None = None  # with the target's corrected centre

    def correction(self, frame: Frame, box: Box | None) -> Values:
        """What to add to the box's place. Give it every frame."""
        if self._cuts.is_cut(frame):
            self._correction = np.zeros(2)
        elif box and self._last:
            most = _MOST[0] * max(box.w, box.h) + _MOST[1]
            moved = _matched(*self._last, frame, box.centre + self._correction, box) - box.centre
            self._correction = moved.clip(-most, most)
        self._correction = self._kept * self._correction
        self._last = (frame, box.centre + self._correction) if box else None
        return self._correction


def _matched(earlier: Frame, centre: Values, frame: Frame, guess: Values, box: Box) -> Values:
    def patch(picture: Frame, middle: Values) -> Values:
        grey = crop(picture, Box.around(middle[0], middle[1], box.w, box.h), _SIDE, _SIDE) @ np.full(3, 1 / 3)
        return np.asarray(grey - np.average(grey.ravel(), weights=_WEIGHTS))

    template = patch(earlier, centre)
    slopes = np.array(np.gradient(template)[::-1]).reshape(2, -1)
    weighted = slopes * _WEIGHTS
    solver = np.linalg.solve(weighted @ slopes.T + _WEIGHTS.sum() * np.eye(2) / 4, weighted)  # a flat patch stays put
    for _ in range(_MOST_ROUNDS):
        step = solver @ (template - patch(frame, guess)).ravel()
        guess = guess + step * box[2:] / _SIDE
        if np.abs(step).max() < _CLOSE_ENOUGH:
            break
    return guess
