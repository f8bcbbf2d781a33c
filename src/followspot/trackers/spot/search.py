"""Finding the target again: first wider and at other sizes where it was, then ever farther away."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from followspot.crops import Picture
from followspot.trackers.spot.candidates import Candidate
from followspot.trackers.spot.geometry import APART, distance, overlap, placed, scaled
from followspot.trackers.spot.knowledge import Knowledge
from followspot.trackers.spot.motion import Motion
from followspot.trackers.spot.network import Floats, Memory, mean_side
from followspot.trackers.spot.places import Places
from followspot.trackers.spot.settings import Settings

_PROMISING = 0.4  # a match that earns a second, centred look
_FOUND = 0.62  # the match that ends a loss where the target was last seen
_FAR, _EARLY = 0.08, 0.1  # what a find elsewhere needs on top of that; and more at first
_EAGER_FRAMES = 60  # after these, one look fewer
_SCALES = (1.0, 2.0, 3.0, 0.5)  # of the target after a cut


def examine(picture: Picture, place: Floats, knowledge: Knowledge, memory: Memory | None = None) -> Candidate | None:
    """A glimpse, and if it shows promise, a second look with the thing centred."""
    glimpse = knowledge.look(picture, place, is_expected=False, memory=memory)[0]
    if glimpse.match < _PROMISING:
        return None
    centred = placed(glimpse.box, np.sqrt(glimpse.box[2:] * place[2:]))
    return knowledge.look(picture, centred, is_expected=True, memory=memory)[0]


def best_in_new_shot(picture: Picture, knowledge: Knowledge, box: Floats) -> Candidate | None:
    """After a cut the target may have any place and size. This looks at the likeliest places for each size."""
    finds, frame = [], np.array(picture.shape[1::-1])
    for each in (scaled(box, scale) for scale in _SCALES):
        if (each[2:] < 1.5 * frame).all():
            middle = placed(frame / 2, each)
            places = Places().best(picture, knowledge.memory, middle, 2, is_taken=False)
            seen = filter(None, (examine(picture, place, knowledge) for place in (each, middle, *places)))
            finds += [knowledge.look(picture, it.box, is_expected=True)[0] for it in seen if it.match > _FOUND - 0.1]
    # A flash or a jolt can pass for a cut, so what has not moved is favoured.
    return max(finds, key=lambda find: find.match + 0.1 * overlap(find.box, box), default=None)


def trace(pictures: Iterable[Picture], knowledge: Knowledge, box: Floats) -> Iterator[Floats]:
    """Follows a find for as long as it is plainly in sight. It learns nothing, so it cannot pass to an occluder."""
    motion = Motion(box)
    for picture in pictures:
        seen = knowledge.look(picture, motion.expected(1), is_expected=True)[0]
        if seen.match < _FOUND + _FAR:
            return
        motion = motion.moved(placed(seen.box, motion.box[2:] * (seen.box[2:] / motion.box[2:]) ** 0.3), 1)
        yield motion.box


class Search:
    """One search for a target that was last seen well with this `motion`. After a cut, that says only its size."""

    def __init__(self, settings: Settings, motion: Motion, has_twins: bool, is_after_cut: bool = False) -> None:
        self._settings, self.motion, self.is_after_cut = settings, motion, is_after_cut
        self._doubling = 25 if has_twins else 5  # frames, in which the distance that it may have gone doubles
        self._places = Places()
        self._steps, self.elapsed = 0, 0.0

    @property
    def origin(self) -> Floats:
        return self.motion.box

    def accepts(self, candidate: Candidate, picture: Picture) -> bool:
        """Continuity outranks appearance: the farther and the sooner, the better a find must be."""
        far = distance(self.origin, candidate.box)
        at_once = max(1.5, 0.08 * math.hypot(*picture.shape[:2]) / mean_side(self.origin)) + 2 * self.motion.surprise
        reach = at_once * 2 ** min(self.elapsed / self._doubling, 9)
        if self.is_after_cut:
            far = 2 * (1 - overlap(self.origin, candidate.box))
        elif min(far, distance(self.motion.expected(self.elapsed), candidate.box)) > reach:
            return False
        return candidate.match > _FOUND + min(far / 2, 1) * (_FAR + _EARLY * 0.5 ** (self.elapsed / 30))

    def step(
        self, picture: Picture, knowledge: Knowledge, guess: Floats, is_wanted: Callable[[Candidate], bool]
    ) -> Candidate | None:
        """A few looks, and the target if one of them finds it."""
        memory = knowledge.older if self._steps % 2 and self._settings.uses("cache") else knowledge.memory
        for place in self._next_places(picture, memory, placed(guess, self.origin)):
            found = examine(picture, place, knowledge, memory)
            if found and self.accepts(found, picture) and is_wanted(found):
                knowledge.memory = memory
                return found
        self._steps += 1
        return None

    def _next_places(self, picture: Picture, memory: Memory, box: Floats) -> Iterator[Floats]:
        looks = self._settings.looks_while_lost - (self._steps > _EAGER_FRAMES)
        if self._steps in (0, 3, 6, 9) and not self.is_after_cut:
            yield scaled(box, 1.7)
        elif self._steps % 3 == 2 and overlap(box, self.origin) < APART:
            looks -= 1
            yield self.origin
        if self.is_after_cut and self._steps % 2:
            box = scaled(box, _SCALES[1 + self._steps // 2 % 3])
        yield from self._places.best(picture, memory, box, looks)
