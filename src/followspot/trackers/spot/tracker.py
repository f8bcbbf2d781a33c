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
from followspot.trackers.spot.confidence import Confidence
from followspot.trackers.spot.finding import CLEAR, LOST_BELOW, Finder
from followspot.trackers.spot.geometry import APART, distance, overlap, placed, scaled
from followspot.trackers.spot.gliding import Glide, Glider
from followspot.trackers.spot.knowledge import Knowledge
from followspot.trackers.spot.look_alikes import LookAlikes, Sighting, is_taken
from followspot.trackers.spot.motion import Motion
from followspot.trackers.spot.network import Floats, Network
from followspot.trackers.spot.search import trace
from followspot.trackers.spot.settings import PARTS, Settings
from followspot.trackers.spot.states import Find, Following, Lost, Unconfirmed
from followspot.trackers.spot.survey import Survey

_GUESS_ABOVE = 0.25  # a match
_CHECK_EVERY, _HIDDEN_FRAMES = 8, 10  # frames
_FRAMING_ERROR, _FRAMING_PULL = 0.2, 0.06  # of a log side: the network's typical one, and how much of it is undone


class Spot(AwareTracker[Sighting]):
    confidence: Confidence
    _look_alikes: LookAlikes
    _glider: Glider
    _finder: Finder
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
        return (Box.around(*box.tolist()) for box in trace(earlier, self._finder.knowledge, self._motion.box))

    def confirm_find(self) -> float:
        assert self._last_find
        self.confidence.is_unresolved = self._last_find.was_unresolved
        return self.confidence.value

    def reject_find(self) -> Result:
        find = self._last_find
        assert find
        self._finder.take_back(find.candidate, find.knowledge, find.search)
        self._motion, self._seen = Motion(find.search.origin), find.seen
        self.confidence.is_unresolved = find.was_unresolved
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
        self._motion, self._last_find = Motion(first), None
        knowledge = Knowledge(self._network, self._settings, picture, first)
        self._seen = Sighting(self._motion, knowledge.first_looks, 0, 2)
        self._look_alikes, self._survey, self._cuts = LookAlikes(), Survey(self._settings), CutDetector()
        self._finder = Finder(self._settings, knowledge, self._survey, self._motion)
        self._glider, self.confidence = Glider(self._settings), Confidence(self.confidence_weights)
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
        if isinstance(self._finder.state, Lost):
            return Result(Box.around(x, y, w, h), min(self.confidence.value, LOST_BELOW), State.LOST)
        return Result(Box.around(x, y, w, h), self.confidence.value, State.TRACKED)

    def _go_on(self, picture: Picture) -> None:
        now, expected = self._now, self._motion.expected(self._elapsed)
        self._near = self._neighbours_near(expected)
        is_crowded = self._look_alikes.are_near(expected, now) or self._touches_neighbour(expected)
        surprise, has_twins = self._motion.surprise, self._survey.has_twins
        glide = self._glider.follow(picture, expected, surprise, is_crowded, has_twins, self._elapsed)
        is_own = not is_taken(glide.box, self._seen, self._near, now)
        if glide.is_enough and (glide.is_outline or (is_own and isinstance(self._finder.state, Following))):
            self._move(picture, glide.box)
            self._finder.sure, self._seen = self._motion, self._seen._replace(motion=self._motion, time=now)
            return
        candidates = self._finder.knowledge.look(picture, glide.box if glide.is_outline else expected, is_expected=True)
        if glide.is_outline and is_own and (outlined := _candidate_on(glide.box, candidates)):
            self._move(picture, glide.box)
            self.confidence.add_outline(now)
            self._learn(picture, outlined._replace(score=1.0, verdict=1.0), candidates)
            if isinstance(self._finder.state, Unconfirmed):
                self._finder.state = Following()
        else:
            self._glider.stop()
            self._choose(picture, candidates, expected, glide)

    def _choose(self, picture: Picture, candidates: list[Candidate], expected: Floats, glide: Glide) -> None:
        now, near = self._now, self._near
        if not isinstance(self._finder.state, Lost):
            candidates = [self._allowing_for_turns(each, expected) for each in candidates]
        free = [each for each in candidates if not is_taken(each.box, self._seen, near, now)]
        best = self._look_alikes.choose(free, self._seen, near, now) if free else candidates[0]._replace(score=0)
        if find := self._finder.find(picture, best, self._motion.box, self._elapsed, self._is_free):
            self._take_find(picture, find)
        elif isinstance(state := self._finder.state, Lost):
            may_be_behind_neighbour = best.match < _GUESS_ABOVE and state.search.elapsed < _HIDDEN_FRAMES
            guess = candidates[0] if may_be_behind_neighbour else best
            centre = guess.box if guess.match > _GUESS_ABOVE else self._motion.box
            self._move(picture, placed(centre, self._finder.sure.box))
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
        likeness = self._finder.knowledge.turns.likeness(candidate.description)
        return candidate.with_verdict(max(is_there * _ramp(likeness, 0.6, 0.85), candidate.verdict))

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

    def _is_free(self, find: Candidate) -> bool:
        is_neighbour = is_taken(find.box, self._seen, self._neighbours_near(find.box), self._now)
        return not is_neighbour and not self._look_alikes.explain(find, self._seen, self._now)

    def _take_find(self, picture: Picture, find: Candidate) -> None:
        finder = self._finder
        box, search = finder.box_of(find), finder.search
        if not search.is_after_cut:
            self._last_find = Find(find, finder.knowledge.snapshot(), search, self._seen, self.confidence.is_unresolved)
        # Among twins, only continuity tells which is which.
        self.confidence.is_unresolved |= self._survey.has_twins and distance(finder.sure.box, box) > 1
        # A target that only outran the crop keeps its speed.
        self._motion = Motion(box) if isinstance(finder.state, Lost) else self._motion.moved(box, self._elapsed)
        self._last_check = -math.inf
        finder.take(find)
        self._assess(find, [])
        self._learn(picture, find, [])

    def _enter_new_shot(self, picture: Picture) -> bool:
        """Nothing but its looks is carried across a cut. False if there was none after all."""
        is_new, find = self._finder.cross_cut(picture, self._motion.box, self._motion.expected(self._elapsed))
        if is_new:
            self._glider.stop()
            self._look_alikes, self._motion = LookAlikes(), Motion(self._motion.box)
            if find:
                self._take_find(picture, find)
            else:
                self.confidence.add_look(0, 0, 0, self._now)
        return is_new

    # After a look that showed the target.

    def _assess(self, target: Candidate, candidates: list[Candidate]) -> None:
        rival = max((each.merit for each in candidates if overlap(each.box, target.box) < APART), default=0)
        self.confidence.add_look(target.match, target.score, rival / (target.merit + 1e-9), self._now)
        if self._now - self._last_check >= _CHECK_EVERY * (2 if self.confidence.value > 0.97 else 1):
            self._last_check = self._now
            score, shared, likeness = self._finder.knowledge.check(target, self._motion.box)
            self.confidence.add_check(score, shared, likeness)
            self.confidence.is_unresolved &= likeness < self._survey.likest + 0.1

    def _learn(self, picture: Picture, target: Candidate, candidates: list[Candidate]) -> None:
        now, box, knowledge = self._now, self._motion.box, self._finder.knowledge
        standing = self.confidence.value + float(target.description @ knowledge.first_looks) / 2
        self._seen = self._seen.claiming(target, self._motion, now, standing, self._touches_neighbour(box))
        others = self._survey.look_alikes(candidates, knowledge, target.description, box)
        if target.match > CLEAR:
            self._finder.sure = self._motion
            self._glider.start(picture, box, now)
        if knowledge.wants(target, now):
            knowledge.learn(target, box, candidates, now)
            if target.match > CLEAR and isinstance(self._finder.state, Following):
                others += self._survey.look_around(picture, knowledge, box, now)
            knowledge.classifier.fit()
        if self._settings.uses("look-alikes"):
            self._look_alikes.update(others, now)


def _candidate_on(box: Floats, candidates: list[Candidate]) -> Candidate | None:
    best = max(candidates, key=lambda each: each.score * overlap(each.box, box))
    return best if overlap(best.box, box) > APART else None


def _ramp(value: float, zero: float, one: float) -> float:
    return min(max((value - zero) / (one - zero), 0), 1)
