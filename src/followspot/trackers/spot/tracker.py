"""`spot`, a frame at a time: glide if little changed; else look, search if in doubt, move, and learn."""

import math
import os
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from followspot.boxes import SMALLEST_SIDE, Box, iou
from followspot.crops import Picture
from followspot.errors import choose
from followspot.trackers.base import Result, State, Tracker
from followspot.trackers.runtime import CPU, WEIGHTS
from followspot.trackers.spot.candidates import Candidate, rank
from followspot.trackers.spot.judge import Judge, describe
from followspot.trackers.spot.network import Floats, Memory, Network, mean_side
from followspot.trackers.spot.pixels import Keyframe
from followspot.trackers.spot.scout import Scout
from followspot.trackers.spot.settings import PARTS, Settings

_FIRST_SURVEY = 4  # looks
_SIMILAR = 0.8  # from this similarity to the keyframe up, the pixels have a say in the box
_FRAMING_ERROR = 0.2  # typical, of a log side
_TO_CORNER = np.eye(4) - np.eye(4, k=-2) / 2


@dataclass
class _Probation:
    """A find may be a look-alike, so the search goes on for a while with what was known before it."""

    memory: Memory
    judge: Judge
    size: Floats
    confidence: float  # this judge's recent opinion of the find
    frames_left: int


class Spot(Tracker):
    _keyframe: Keyframe | None

    def __init__(
        self,
        settings: Settings,
        threads: int = 1,
        provider: str = CPU,
        weights: str | os.PathLike[str] | None = None,
        without: str | None = None,
    ) -> None:
        if without:
            settings = replace(settings, without=choose("part", without, {part: part for part in PARTS}))
        self._settings = settings
        folder = Path(weights or WEIGHTS / settings.graphs)
        self._network = Network(folder, threads, provider, settings.context, settings.uses("brighten"))

    def _start(self, picture: Picture, box: Box) -> None:
        frame = np.array(picture.shape[1::-1])
        low, high = np.array(box.corners).reshape(2, 2).clip(-frame, 2 * frame)
        self._box = self._sure_box = np.array([*(low + high) / 2, *np.maximum(high - low, 1)], float)
        self._given_size = self._box[2:].tolist()
        self._smallest = np.minimum(self._box[2:], SMALLEST_SIDE)
        self._velocity = np.zeros(2)
        self._confidence, self._is_lost = 1.0, False
        self._change_budget = self._settings.least_budget
        self._lessons = self._since_lesson = self._since_survey = self._since_look = self._searches = 0
        self._set_keyframe(picture)
        self._probation: _Probation | None = None
        self._scout = Scout()

        view = self._network.look(picture, self._box)
        self._memory = self._cache = self._next_cache = self._network.first_memory(view, self._box)
        self._judge = Judge(describe(view, view.local(self._box[None]))[0])
        cells = self._network.predict(view, self._memory)
        self._teach_neighbours(rank(cells, view, None, self._box, 0, self._settings))
        self._survey(picture, _FIRST_SURVEY)
        self._judge.fit()

    def _follow(self, picture: Picture) -> Result:
        settings = self._settings
        self._since_look += 1
        self._since_lesson += 1
        self._since_survey += 1
        expected = _box(self._box[:2] + settings.momentum * self._velocity, self._box[2:])
        glided, similarity = self._keyframe.find(picture, expected) if self._keyframe else (expected, 0.0)
        budget = min(max(self._change_budget / (self._since_look + 1), settings.unchanged_below), settings.most_change)
        if 1 - similarity < budget and not self._probation:
            self._move(picture, glided)
            self._sure_box = self._box
            return self._result()

        nearby = self._look(picture, expected, self._memory, self._judge, settings.distance_prior)
        in_doubt = nearby[0].confidence < (self._bar(nearby[0]) if self._is_lost else settings.search_below)
        found = self._search(picture, nearby[0]) if in_doubt else self._reconsider(picture, nearby[0])
        best, *others = found or nearby
        if found or (self._is_lost and not in_doubt):
            self._take_find(best)
        elif self._is_lost or best.confidence < settings.lost_below:
            self._guess(picture, best)
        else:
            self._blend(picture, best, glided, similarity)

        self._confidence, self._since_look, self._keyframe = best.confidence, 0, None
        self._searches = self._searches + 1 if in_doubt and not found else 0
        if not self._is_lost:
            if best.confidence > settings.sure_above:
                self._set_keyframe(picture)
            is_clear = best.score > settings.learn_above_score and best.verdict > settings.learn_above_verdict
            # With few examples, the judge would soon disown a target that changes quickly.
            is_new = self._lessons < settings.first_lessons
            if is_clear and (is_new or self._since_lesson >= settings.learn_every):
                self._learn(picture, best, others)
        return self._result()

    def _result(self) -> Result:
        x, y, *size = self._box.tolist()
        # A small change from the given size is as often the network's own taste in framing as a real one.
        w, h = (
            side * math.exp(self._settings.anchor_pull * math.tanh(math.log(given / side) / _FRAMING_ERROR))
            for side, given in zip(size, self._given_size, strict=True)
        )
        return Result(Box.around(x, y, w, h), self._confidence, State.LOST if self._is_lost else State.TRACKED)

    def _look(
        self, picture: Picture, box: Floats, memory: Memory, judge: Judge | None, prior: float
    ) -> list[Candidate]:
        view = self._network.look(picture, box)
        cells = self._network.predict(view, memory)
        return rank(cells, view, judge if self._settings.uses("judge") else None, box, prior, self._settings)

    # Moving.

    def _set_keyframe(self, picture: Picture) -> None:
        self._sure_box = self._box
        self._keyframe = Keyframe(picture, self._box) if self._settings.uses("glide") else None

    def _move(self, picture: Picture, box: Floats) -> None:
        frame = np.array(picture.shape[1::-1])
        size = np.maximum(np.minimum(box[2:], np.maximum(frame, self._box[2:])), self._smallest)
        centre = np.minimum(np.maximum(box[:2], size / -2), frame + size / 2)
        self._velocity = (self._velocity + centre - self._box[:2]) / 2
        self._box = _box(centre, size)

    def _blend(self, picture: Picture, seen: Candidate, glided: Floats, similarity: float) -> None:
        """The pixels are steady but drift, and the network is the reverse."""
        self._review_glide(seen.box, glided)
        trust = self._settings.pixel_trust * max(similarity - _SIMILAR, 0) / (1 - _SIMILAR)
        size = glided[2:] if trust else self._box[2:]
        size = size * (seen.box[2:] / size) ** (self._settings.size_rate * seen.confidence * (1 - trust))
        self._move(picture, _box(seen.box[:2] + trust * (glided[:2] - seen.box[:2]), size))

    def _review_glide(self, seen: Floats, glided: Floats) -> None:
        """Pixels may be following the background, so they glide far only where the network keeps agreeing."""
        settings = self._settings
        stray = math.hypot(*(seen[:2] - glided[:2]) / seen[2:]) / settings.usual_stray
        budget = self._change_budget * settings.budget_growth ** max(1 - stray, -3)
        self._change_budget = min(max(budget, settings.least_budget), settings.most_budget)

    def _guess(self, picture: Picture, best: Candidate) -> None:
        self._is_lost = True
        centre = best.box[:2] if best.confidence > self._settings.follow_above else self._box[:2]
        self._move(picture, _box(centre, self._sure_box[2:]))

    # Finding the target again.

    def _bar(self, candidate: Candidate) -> float:
        """The confidence that ends a loss: more far from where the target was last seen, and less as time passes."""
        settings = self._settings
        far = min(math.dist(candidate.box[:2], self._sure_box[:2]) / mean_side(self._sure_box) / 2, 1)
        early = 0.5 ** (self._searches / settings.premium_half_life)
        return settings.found_above + far * (settings.far_premium + early * settings.early_premium)

    def _search(self, picture: Picture, nearby: Candidate) -> list[Candidate] | None:
        settings = self._settings
        if not settings.uses("search"):
            return None
        if not self._searches:
            self._scout.start_over()
        # The last lessons may have shown an occluder, so every other search goes by an older memory.
        memory = self._cache if self._searches % 2 and settings.uses("cache") else self._memory
        looks_back = self._searches % 3 == 2 and _is_elsewhere(self._box, self._sure_box)
        places = [self._sure_box] if looks_back else []
        box = _box(self._box[:2], self._sure_box[2:])
        looks = settings.looks_while_lost - len(places) - (self._searches > settings.eager_frames)
        for place in places + self._scout.places(picture, memory, box, looks):
            found = self._examine(picture, place, memory, self._judge)
            if found and found[0].confidence > max(self._bar(found[0]), nearby.confidence + settings.jump_margin):
                self._memory = memory
                return found
        return None

    def _examine(self, picture: Picture, place: Floats, memory: Memory, judge: Judge) -> list[Candidate] | None:
        """A glimpse, and if it shows promise, a second look with the thing centred."""
        glimpse = self._look(picture, place, memory, judge, prior=0)[0]
        if glimpse.confidence < self._settings.glimpse_above:
            return None
        centred = _box(glimpse.box[:2], np.sqrt(glimpse.box[2:] * place[2:]))
        return self._look(picture, centred, memory, judge, self._settings.distance_prior)

    def _take_find(self, find: Candidate) -> None:
        settings, size = self._settings, self._sure_box[2:]
        may_doubt = settings.uses("search") and settings.uses("cache") and not self._probation
        if may_doubt and find.confidence < settings.beyond_doubt:
            judge = deepcopy(self._judge)
            self._probation = _Probation(self._memory, judge, size, find.confidence, settings.probation_frames)
        self._box = _box(find.box[:2], np.sqrt(find.box[2:] * size))
        self._velocity, self._is_lost = np.zeros(2), False

    def _reconsider(self, picture: Picture, current: Candidate) -> list[Candidate] | None:
        if not (probation := self._probation):
            return None
        verdict = float(probation.judge.verdicts(current.description))
        probation.confidence += 0.3 * (current._replace(verdict=verdict).confidence - probation.confidence)
        probation.frames_left -= 1
        if probation.confidence > self._settings.beyond_doubt or not probation.frames_left:
            self._probation = None
            return None
        bar = max(probation.confidence + 0.1, self._settings.beyond_doubt)
        box = _box(self._box[:2], probation.size)
        for place in self._scout.places(picture, probation.memory, box, probation.frames_left % 2):
            found = self._examine(picture, place, probation.memory, probation.judge)
            if found and found[0].confidence > bar and _is_elsewhere(found[0].box, current.box):
                self._memory = self._cache = self._next_cache = probation.memory
                self._judge, self._probation = probation.judge, None
                self._judge.add_look_alike(current.description)
                return found
        return None

    # Learning.

    def _learn(self, picture: Picture, target: Candidate, others: list[Candidate]) -> None:
        settings = self._settings
        self._lessons += 1
        self._since_lesson = 0
        self._memory = self._network.learn(self._memory, target.view, self._box, settings.filter_rate)
        self._judge.add_target(target.description)
        self._teach_neighbours(others)
        if self._lessons % settings.cache_every == 0:
            self._cache, self._next_cache = self._next_cache, self._memory
            self._judge.keep_oldest_recent()
        is_sure = target.confidence > settings.sure_above and not self._probation
        if is_sure and self._since_survey > min(settings.survey_every + self._lessons / 2, settings.survey_within):
            self._survey(picture, 1)
        self._judge.fit()

    def _teach_neighbours(self, candidates: list[Candidate]) -> None:
        apart = _is_elsewhere(np.array([candidate.box for candidate in candidates]), self._box)
        for index in np.flatnonzero(apart):
            self._judge.add_neighbour(candidates[index].description)

    def _survey(self, picture: Picture, looks: int) -> None:
        """Whatever looks like the target while the target is here is not the target: the judge learns that now."""
        self._since_survey = 0
        if self._settings.uses("judge") and self._settings.uses("search"):
            for place in self._scout.places(picture, self._memory, self._box, looks):
                look_alike = self._look(picture, place, self._memory, None, prior=0)[0]
                if _is_elsewhere(look_alike.box, self._box, 0.1):
                    self._judge.add_look_alike(look_alike.description)


def _box(centre: Floats, size: Floats) -> Floats:
    return np.concatenate([centre, size])


def _is_elsewhere(boxes: Floats, other: Floats, below: float = 0.25) -> np.ndarray:
    return iou(boxes @ _TO_CORNER, other @ _TO_CORNER) < below
