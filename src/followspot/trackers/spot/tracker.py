"""`spot`, a frame at a time: follow the pixels if they suffice; else look, choose, search if in doubt, and learn."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from followspot.boxes import SMALLEST_SIDE, Box
from followspot.crops import Picture
from followspot.cuts import CutDetector
from followspot.errors import choose
from followspot.trackers.aware import AwareTracker
from followspot.trackers.base import Result, State
from followspot.trackers.runtime import CPU, WEIGHTS
from followspot.trackers.spot import confidence
from followspot.trackers.spot.candidates import Candidate
from followspot.trackers.spot.geometry import APART, SAME, distance, overlap, placed, scaled
from followspot.trackers.spot.gliding import Glide, Glider
from followspot.trackers.spot.knowledge import Knowledge
from followspot.trackers.spot.look_alikes import LookAlikes, Sighting, is_taken
from followspot.trackers.spot.motion import Motion
from followspot.trackers.spot.network import Floats, Network
from followspot.trackers.spot.search import Search, best_in_new_shot, trace
from followspot.trackers.spot.settings import PARTS, Settings
from followspot.trackers.spot.states import BEYOND_DOUBT, Find, Following, Lost, Unconfirmed
from followspot.trackers.spot.survey import Survey

_GUESS_ABOVE, _LOST_BELOW, _SEARCH_BELOW, _CLEAR = 0.25, 0.45, 0.5, 0.7  # matches
_CHECK_EVERY, _HIDDEN_FRAMES = 8, 10  # frames
_FRAMING_ERROR, _FRAMING_PULL = 0.2, 0.06  # of a log side: the network's typical one, and how much of it is undone


class Spot(AwareTracker[Sighting]):
    _state: Following | Unconfirmed | Lost
    _last_find: Find | None  # on this frame

    def __init__(
        self,
        settings: Settings,
        threads: int = 1,
        provider: str = CPU,
        weights: str | os.PathLike[str] | None = None,
        without: str | None = None,
    ) -> None:
        parts = {part: part for part in PARTS}
        off = tuple(choose("part", part, parts) for part in without.split("+")) if without else ()
        self._settings = settings = replace(settings, without=off)
        shipped = WEIGHTS / settings.graphs
        folder = Path(weights or shipped)
        self._network = Network(folder, threads, provider, settings.context, settings.uses("brighten"))
        fitted = folder if (folder / confidence.FILE).exists() else shipped
        self.confidence_weights = confidence.read_weights(fitted / confidence.FILE)

    def presence(self) -> Sighting:
        return self._seen

    def trace_back(self, earlier: Iterable[Picture]) -> Iterator[Box]:
        return (Box.around(*box.tolist()) for box in trace(earlier, self._knowledge, self._motion.box))

    def confirm_find(self) -> float:
        assert self._last_find
        self.confidence.is_unresolved = self._last_find.was_unresolved
        return self.confidence.value

    def reject_find(self) -> Result:
        find = self._last_find
        assert find
        self._knowledge, self._state, self._sure, self._seen = (
            find.knowledge,
            Lost(find.search),
            find.search.motion,
            find.seen,
        )
        self._motion, self.confidence.is_unresolved = Motion(self._sure.box), find.was_unresolved
        self._knowledge.classifier.add_look_alike(find.candidate.description)
        self._knowledge.classifier.fit()
        self._look_alikes.update([find.candidate], self._now)
        self._glider.stop()
        return self._result()

    @property
    def has_just_found(self) -> bool:
        return self._last_find is not None

    def _start(self, picture: Picture, box: Box) -> None:
        frame = np.array(picture.shape[1::-1])
        low, high = np.array(box.corners).reshape(2, 2).clip(-frame, 2 * frame)
        first = np.array([*(low + high) / 2, *np.maximum(high - low, 1)], float)
        self._given_size = first[2:]
        self._now = self._last_check = 0.0
        self._state, self._last_find = Following(), None
        self._motion = self._sure = Motion(first)  # now, and when the target was last seen well
        self._knowledge = knowledge = Knowledge(self._network, self._settings, picture, first)
        self._seen = Sighting(self._motion, knowledge.first_looks, 0, 2)
        self._look_alikes, self._survey, self._cuts = LookAlikes(), Survey(self._settings), CutDetector()
        self._glider, self.confidence = Glider(self._settings), confidence.Confidence(self.confidence_weights)
        self._near: list[Sighting] = []  # the run's other targets
        self._cuts.is_cut(picture)
        self._glider.start(picture, first, 0)
        self._look_alikes.update(self._survey.look_around(picture, knowledge, first, 0), 0)
        knowledge.classifier.fit()

    def _follow(self, picture: Picture) -> Result:
        self._now += self._elapsed
        self._last_find = None
        if not (self._cuts.is_cut(picture) and self._enter_new_shot(picture)):
            self._go_on(picture)
        return self._result()

    def _result(self) -> Result:
        x, y, *size = self._motion.box.tolist()
        # A small change from the given size is as often the network's own taste in framing as a real one.
        w, h = (
            side * math.exp(_FRAMING_PULL * math.tanh(math.log(given / side) / _FRAMING_ERROR))
            for side, given in zip(size, self._given_size.tolist(), strict=True)
        )
        if isinstance(self._state, Lost):
            return Result(Box.around(x, y, w, h), min(self.confidence.value, _LOST_BELOW), State.LOST)
        return Result(Box.around(x, y, w, h), self.confidence.value, State.TRACKED)

    def _go_on(self, picture: Picture) -> None:
        now, expected = self._now, self._motion.expected(self._elapsed)
        self._near = self._neighbours_near(expected)
        is_crowded = self._look_alikes.are_near(expected, now) or self._touches_neighbour(expected)
        surprise, has_twins = self._motion.surprise, self._survey.has_twins
        glide = self._glider.follow(picture, expected, surprise, is_crowded, has_twins, self._elapsed)
        is_own = not is_taken(glide.box, self._seen, self._near, now)
        if glide.is_enough and (glide.is_outline or (is_own and isinstance(self._state, Following))):
            self._move(picture, glide.box)
            self._sure, self._seen = self._motion, self._seen._replace(motion=self._motion, time=now)
            return
        candidates = self._knowledge.look(picture, glide.box if glide.is_outline else expected, is_expected=True)
        if glide.is_outline and is_own and (outlined := _candidate_on(glide.box, candidates)):
            self._move(picture, glide.box)
            self.confidence.add_outline(now)
            self._learn(picture, outlined._replace(score=1.0, verdict=1.0), candidates)
            if isinstance(self._state, Unconfirmed):
                self._state = Following()
        else:
            self._glider.stop()
            self._choose(picture, candidates, expected, glide)

    def _choose(self, picture: Picture, candidates: list[Candidate], expected: Floats, glide: Glide) -> None:
        now, near = self._now, self._near
        if not isinstance(self._state, Lost):
            candidates = [self._allowing_for_turns(each, expected) for each in candidates]
        free = [each for each in candidates if not is_taken(each.box, self._seen, near, now)]
        best = self._look_alikes.choose(free, self._seen, near, now) if free else candidates[0]._replace(score=0)
        if find := self._find(picture, best):
            self._take_find(picture, find)
        elif isinstance(self._state, Lost):
            may_be_behind_neighbour = best.match < _GUESS_ABOVE and self._state.search.elapsed < _HIDDEN_FRAMES
            guess = candidates[0] if may_be_behind_neighbour else best
            self._move(picture, placed(guess.box if guess.match > _GUESS_ABOVE else self._motion.box, self._sure.box))
            self.confidence.add_look(best.match, best.score, 0, now)
        else:
            self._move(picture, self._glider.blended(glide, best, self._motion.box))
            self._assess(best, candidates)
            self._learn(picture, best, candidates)

    def _allowing_for_turns(self, candidate: Candidate, expected: Floats) -> Candidate:
        """What turns looks new to the classifier. Where it is expected, its first looks, turned, speak for it."""
        is_there = _ramp(distance(candidate.box, expected), 0.9, 0.5) * _ramp(candidate.score, 0.3, 0.55)
        if is_there <= candidate.verdict:
            return candidate
        return candidate.with_verdict(
            max(is_there * _ramp(self._knowledge.turns.likeness(candidate.description), 0.6, 0.85), candidate.verdict)
        )

    def _move(self, picture: Picture, box: Floats) -> None:
        (x, y, w, h), (height, width) = box.tolist(), picture.shape[:2]
        (*_, last_w, last_h), (given_w, given_h) = self._motion.box.tolist(), self._given_size.tolist()
        w = max(min(w, max(width, last_w)), min(given_w, SMALLEST_SIDE))
        h = max(min(h, max(height, last_h)), min(given_h, SMALLEST_SIDE))
        x, y = min(max(x, -w / 2), width + w / 2), min(max(y, -h / 2), height + h / 2)
        self._motion = self._motion.moved(np.array([x, y, w, h], float), self._elapsed)

    def _neighbours_near(self, box: Floats) -> list[Sighting]:
        near = self.neighbours(Box.around(*scaled(box, 3).tolist())) if self.neighbours else ()
        return [each._replace(time=self._now - self._elapsed) for each in near]

    def _touches_neighbour(self, box: Floats) -> bool:
        return any(overlap(each.motion.box, box) for each in self._near)

    # Losing and finding.

    def _find(self, picture: Picture, best: Candidate) -> Candidate | None:
        """The target, if it had to be found again. This may also give it up as lost."""
        state = self._state
        if not isinstance(state, Lost) and best.match >= _SEARCH_BELOW:
            return self._reconsider(picture, state, best) if isinstance(state, Unconfirmed) else None
        if isinstance(state, Lost):
            search = state.search
            search.elapsed += self._elapsed
            if search.accepts(best, picture) and self._is_free(best):
                return best
        else:
            search = self._new_search()
        if self._settings.uses("search"):
            beats = best.match + 0.25
            found = search.step(
                picture, self._knowledge, self._motion.box, lambda it: it.match > beats and self._is_free(it)
            )
            if found:
                return found
        if best.match < _LOST_BELOW and not isinstance(state, Lost):
            self._give_up(is_after_cut=False)
        return None

    def _is_free(self, find: Candidate) -> bool:
        is_neighbour = is_taken(find.box, self._seen, self._neighbours_near(find.box), self._now)
        return not is_neighbour and not self._look_alikes.explain(find, self._seen, self._now)

    def _give_up(self, is_after_cut: bool) -> None:
        if isinstance(state := self._state, Unconfirmed):  # so what the find taught is not to be trusted
            self._knowledge, self._sure = state.knowledge, self._sure._replace(box=placed(self._sure.box, state.size))
        self._state = Lost(self._new_search(is_after_cut))

    def _new_search(self, is_after_cut: bool = False) -> Search:
        return Search(self._settings, self._sure, self._survey.has_twins, is_after_cut)

    def _reconsider(self, picture: Picture, state: Unconfirmed, current: Candidate) -> Candidate | None:
        found = state.better_find(picture, current)
        if found and self._is_free(found):
            self._give_up(is_after_cut=False)
            self._knowledge.classifier.add_look_alike(current.description)
            return found
        if state.is_over:
            self._state = Following()
        return None

    def _take_find(self, picture: Picture, find: Candidate) -> None:
        state, size = self._state, self._sure.box[2:]
        is_after_cut = isinstance(state, Lost) and state.search.is_after_cut
        box = find.box if is_after_cut else placed(find.box, np.sqrt(find.box[2:] * size))
        if not is_after_cut:
            search = state.search if isinstance(state, Lost) else self._new_search()
            self._last_find = Find(find, self._knowledge.snapshot(), search, self._seen, self.confidence.is_unresolved)
        # Among twins, only continuity tells which is which.
        self.confidence.is_unresolved |= self._survey.has_twins and distance(self._sure.box, box) > 1
        # A target that only outran the crop keeps its speed.
        self._motion = Motion(box) if isinstance(state, Lost) else self._motion.moved(box, self._elapsed)
        self._last_check = -math.inf
        if find.match > BEYOND_DOUBT or not (self._settings.uses("search") and self._settings.uses("cache")):
            self._state = Following()
        elif not isinstance(state, Unconfirmed):
            self._state = Unconfirmed(self._knowledge.snapshot(), size, find.match)
        self._assess(find, [])
        self._learn(picture, find, [])

    def _enter_new_shot(self, picture: Picture) -> bool:
        """Nothing but its looks is carried across a cut. False if the target is as it was, as after a flash."""
        state, box = self._state, self._motion.box
        knowledge = state.knowledge if isinstance(state, Unconfirmed) else self._knowledge
        best = best_in_new_shot(picture, knowledge, self._sure.box) if self._settings.uses("search") else None
        if not isinstance(state, Lost):
            if best and best.match > _CLEAR and overlap(best.box, box) > SAME:
                return False
            here = knowledge.look(picture, self._motion.expected(self._elapsed), is_expected=True)[0]
            if here.match > _CLEAR and not (best and best.match > here.match):
                return False
        self._glider.stop()
        self._give_up(is_after_cut=True)
        self._look_alikes, self._motion = LookAlikes(), Motion(box)
        assert isinstance(self._state, Lost)
        if best and self._state.search.accepts(best, picture):
            self._take_find(picture, best)
        else:
            self.confidence.add_look(0, 0, 0, self._now)
        return True

    # After a look that showed the target.

    def _assess(self, target: Candidate, candidates: list[Candidate]) -> None:
        rival = max((each.merit for each in candidates if overlap(each.box, target.box) < APART), default=0)
        self.confidence.add_look(target.match, target.score, rival / (target.merit + 1e-9), self._now)
        if self._now - self._last_check >= _CHECK_EVERY * (2 if self.confidence.value > 0.97 else 1):
            self._last_check = self._now
            score, shared, likeness = self._knowledge.check(target, self._motion.box)
            self.confidence.add_check(score, shared, likeness)
            self.confidence.is_unresolved &= likeness < self._survey.likest + 0.1

    def _learn(self, picture: Picture, target: Candidate, candidates: list[Candidate]) -> None:
        now, box, knowledge = self._now, self._motion.box, self._knowledge
        standing = self.confidence.value + float(target.description @ knowledge.first_looks) / 2
        self._seen = self._seen.claiming(target, self._motion, now, standing, self._touches_neighbour(box))
        others = self._survey.look_alikes(candidates, knowledge, target.description, box)
        if target.match > _CLEAR:
            self._sure = self._motion
            self._glider.start(picture, box, now)
        if knowledge.wants(target, now):
            knowledge.learn(target, box, candidates, now)
            if target.match > _CLEAR and isinstance(self._state, Following):
                others += self._survey.look_around(picture, knowledge, box, now)
            knowledge.classifier.fit()
        if self._settings.uses("look-alikes"):
            self._look_alikes.update(others, now)


def _candidate_on(box: Floats, candidates: list[Candidate]) -> Candidate | None:
    best = max(candidates, key=lambda each: each.score * overlap(each.box, box))
    return best if overlap(best.box, box) > APART else None


def _ramp(value: float, zero: float, one: float) -> float:
    return min(max((value - zero) / (one - zero), 0), 1)
