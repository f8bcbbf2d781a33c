"""Following the target by its plain pixels, for as long as they can be trusted without the network."""

import math
from typing import NamedTuple

from followspot.crops import Picture
from followspot.trackers.spot.candidates import Candidate
from followspot.trackers.spot.geometry import distance, placed
from followspot.trackers.spot.keyframe import Keyframe
from followspot.trackers.spot.network import Floats
from followspot.trackers.spot.settings import Settings
from followspot.trackers.spot.silhouette import Silhouette

# A change is one less the similarity to the keyframe. A budget of change is divided by the keyframe's age.
_LEAST_BUDGET = 0.2
_MOST_CHANGE = 0.22  # more may be an occluder
_UNCHANGED = 0.02  # at any age
_USUAL_STRAY = 0.08  # in sizes of the target: a look that differs more from the pixels shrinks the budget
_MOST_WEIGHT = 0.85  # of a perfect match, against the network
_SIZE_RATE = 0.5
_STEADY_FRAMES = 10
_OUTLINE_FRAMES = 6  # between looks, which keep the network's memory fresh


class Glide(NamedTuple):
    box: Floats
    weight: float  # its say in the box, beside the network's
    is_enough: bool  # the network need not look
    is_outline: bool = False  # it comes from a silhouette, which holds even as the target turns


class Glider:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._budget = min(_LEAST_BUDGET, settings.glide_budget)
        self._keyframe: Keyframe | None = None
        self._silhouette: Silhouette | None = None
        self._age = 0
        self._next_try, self._patience = 0.0, 1.5  # for a silhouette, which most footage never has

    def start(self, picture: Picture, box: Floats, now: float) -> None:
        """From a frame on which the target was seen well."""
        self._age = 0
        if not self._silhouette and now >= self._next_try and self._settings.uses("outline"):
            self._silhouette = Silhouette.of(picture, box)
            self._patience = 1 if self._silhouette else min(2 * self._patience, 100)
            self._next_try = now + self._patience
        self._keyframe = Keyframe(picture, box) if self._settings.uses("glide") and not self._silhouette else None

    def stop(self) -> None:
        self._keyframe = self._silhouette = None

    def follow(
        self, picture: Picture, expected: Floats, surprise: float, is_crowded: bool, has_twins: bool, elapsed: float
    ) -> Glide:
        """`surprise` is how far the target usually lies from where it is expected."""
        self._age += 1
        shape = self._silhouette
        box = shape.follow(picture, elapsed) if shape else None
        # Something with limbs changes shape all the time, and only seems to be touched.
        if shape and box is not None and (shape.is_alone or has_twins or shape.steady_frames >= _STEADY_FRAMES):
            return Glide(box, 1, self._age < _OUTLINE_FRAMES or not shape.is_alone, is_outline=True)
        if not self._keyframe:
            return Glide(expected, 0, False)
        box, similarity = self._keyframe.find(picture, expected)
        # Pixels that stop dead while the target was under way may be the background's.
        if distance(box, expected) > 0.06 + 3 * surprise:
            return Glide(box, 0, False)
        budget = min(self._budget, _LEAST_BUDGET) if is_crowded else self._budget
        is_enough = 1 - similarity < min(max(budget / (self._age + 1), _UNCHANGED), _MOST_CHANGE)
        return Glide(box, _MOST_WEIGHT * max(similarity - 0.8, 0) / 0.2, is_enough)

    def blended(self, glide: Glide, seen: Candidate, last: Floats) -> Floats:
        """The pixels are steady but drift, and the network is the reverse. They glide far only while it agrees."""
        stray = math.hypot(*(seen.box[:2] - glide.box[:2]) / seen.box[2:]) / _USUAL_STRAY
        budget = max(self._budget * 1.5 ** max(1 - stray, -3), _LEAST_BUDGET)
        self._budget = min(budget, self._settings.glide_budget)
        weight = 0 if glide.is_outline else glide.weight  # the network has overruled it
        size = glide.box[2:] if weight else last[2:]
        size = size * (seen.box[2:] / size) ** (_SIZE_RATE * seen.match * (1 - weight))
        return placed(seen.box + weight * (glide.box - seen.box), size)
