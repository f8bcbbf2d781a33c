"""`spot`, a frame at a time: glide if nothing changed; else look, search if in doubt, move, and learn."""

import math
import os
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from followspot.boxes import Box, iou
from followspot.crops import Picture
from followspot.trackers.base import Result, State, Tracker
from followspot.trackers.runtime import CPU, WEIGHTS
from followspot.trackers.spot.candidates import Candidate, rank
from followspot.trackers.spot.judge import Judge, describe
from followspot.trackers.spot.network import Floats, Memory, Network, mean_side
from followspot.trackers.spot.pixels import Keyframe
from followspot.trackers.spot.scout import Scout
from followspot.trackers.spot.settings import Settings

_SMALLEST_SIDE = 6.0  # pixels, unless the given box is smaller
_FIRST_SURVEY = 4  # looks
_SIMILAR = 0.8  # from this similarity to the keyframe up, the pixels have a say in the box
_TO_CORNER = np.eye(4) - np.eye(4, k=-2) / 2


@dataclass
class _Probation:
    """After a find, the search goes on for a while with what was known before: the find may be a look-alike."""

    memory: Memory
    judge: Judge
    size: Floats
    confidence: float  # the best that this judge has thought of the find
    frames_left: int


class Spot(Tracker):
    def __init__(
        self, settings: Settings, threads: int = 1, provider: str = CPU, weights: str | os.PathLike[str] | None = None
    ) -> None:
        self._settings = settings
        folder = Path(weights or WEIGHTS / settings.graphs)
        self._network = Network(folder, threads, provider, settings.context, settings.brighten)

    def _start(self, picture: Picture, box: Box) -> None:
        frame = np.array(picture.shape[1::-1])
        low, high = np.array(box.corners).reshape(2, 2).clip(-frame, 2 * frame)
        self._box = self._sure_box = np.array([*(low + high) / 2, *np.maximum(high - low, 1)], float)
        self._smallest = np.minimum(self._box[2:], _SMALLEST_SIDE)
        self._velocity = np.zeros(2)
        self._confidence, self._is_lost = 1.0, False
        self._lessons = self._since_lesson = self._since_survey = self._since_look = self._searches = 0
        self._keyframe: Keyframe | None = Keyframe(picture, self._box)
        self._probation: _Probation | None = None
        self._scout = Scout()

        view = self._network.look(picture, self._box)
        self._memory = self._cache = self._next_cache = self._network.first_memory(view, self._box)
        self._judge = Judge(describe(view, self._box[None])[0])
        cells = self._network.predict(view, self._memory)
        self._teach_neighbours(rank(cells, view, None, self._box, 0, self._settings))
        self._survey(picture, _FIRST_SURVEY)
        self._judge.fit()

    def _follow(self, picture: Picture) -> Result:
        settings = self._settings
        self._since_look += 1
        self._since_lesson += 1
        self._since_survey += 1
        expected = np.concatenate([self._box[:2] + settings.momentum * self._velocity, self._box[2:]])
        glided, similarity = self._keyframe.find(picture, expected) if self._keyframe else (expected, 0.0)
        budget = max(settings.change_budget / self._since_look, settings.unchanged_below)
        if settings.glide and 1 - similarity < budget and not self._probation:
            self._move(picture, glided)
            return self._result()

        candidates = self._look_near(picture, expected)
        in_doubt = candidates[0].confidence < (self._bar(candidates[0]) if self._is_lost else settings.search_below)
        if not in_doubt:
            self._searches = 0
        found = self._search(picture, candidates[0]) if in_doubt else self._reconsider(picture, candidates[0])
        best, *others = found or candidates
        if found or (self._is_lost and not in_doubt):
            self._take_find(best)
        elif self._is_lost or best.confidence < settings.lost_below:
            self._is_lost = True
            self._guess(picture, best)
        else:
            self._blend(picture, best, glided, similarity)

        self._confidence, self._since_look = best.confidence, 0
        self._keyframe = None
        if not self._is_lost:
            if best.confidence > settings.sure_above:
                self._sure_box, self._keyframe = self._box, Keyframe(picture, self._box)
            is_clear = best.score > settings.learn_above_score and best.verdict > settings.learn_above_verdict
            if is_clear and self._since_lesson >= settings.learn_every:
                self._learn(picture, best, others)
        return self._result()

    def _result(self) -> Result:
        return Result(Box.around(*self._box.tolist()), self._confidence, State.LOST if self._is_lost else State.TRACKED)

    def _look(
        self, picture: Picture, box: Floats, memory: Memory, judge: Judge | None, prior: float
    ) -> list[Candidate]:
        view = self._network.look(picture, box)
        cells = self._network.predict(view, memory)
        return rank(cells, view, judge if self._settings.judge else None, box, prior, self._settings)

    def _look_near(self, picture: Picture, expected: Floats) -> list[Candidate]:
        known = self._memory, self._judge, self._settings.distance_prior
        first = self._look(picture, expected, *known)
        if math.dist(first[0].box[:2], expected[:2]) < self._settings.second_look_beyond * mean_side(expected):
            return first
        second = self._look(picture, np.concatenate([first[0].box[:2], expected[2:]]), *known)
        return (
            first
            if second[0].confidence < first[0].confidence and _is_elsewhere(first[0].box, second[0].box)
            else second
        )

    def _move(self, picture: Picture, box: Floats) -> None:
        frame = np.array(picture.shape[1::-1])
        size = np.maximum(np.minimum(box[2:], np.maximum(frame, self._box[2:])), self._smallest)
        centre = np.minimum(np.maximum(box[:2], size / -2), frame + size / 2)
        self._velocity = (self._velocity + centre - self._box[:2]) / 2
        self._box = np.concatenate([centre, size])

    def _blend(self, picture: Picture, seen: Candidate, glided: Floats, similarity: float) -> None:
        """The pixels are steady but drift, and the network is the reverse."""
        settings = self._settings
        trust = settings.steady * max(similarity - _SIMILAR, 0) / (1 - _SIMILAR)
        size = glided[2:] if trust else self._box[2:]
        size = size * (seen.box[2:] / size) ** (settings.size_rate * seen.confidence * (1 - trust * settings.calm))
        self._move(picture, np.concatenate([seen.box[:2] + trust * (glided[:2] - seen.box[:2]), size]))

    def _guess(self, picture: Picture, best: Candidate) -> None:
        if best.confidence > self._settings.follow_above:
            self._move(picture, np.concatenate([best.box[:2], self._sure_box[2:]]))
        else:
            self._box, self._velocity = np.concatenate([self._box[:2], self._sure_box[2:]]), self._velocity / 2

    def _bar(self, candidate: Candidate) -> float:
        """The confidence that ends a loss: more far from where the target was last seen, and less as time passes."""
        settings = self._settings
        far = min(math.dist(candidate.box[:2], self._sure_box[:2]) / mean_side(self._sure_box) / 2, 1)
        return settings.found_above + far * (
            settings.far_premium + settings.early_premium * 0.5 ** (self._searches / 30)
        )

    def _search(self, picture: Picture, nearby: Candidate) -> list[Candidate] | None:
        settings = self._settings
        if not settings.search:
            return None
        if not self._searches:
            self._scout.start_over()
        self._searches += 1
        # The last lessons may have shown an occluder, so every other search goes by an older memory.
        memory = self._memory if self._searches % 2 else self._cache
        strayed = self._searches % 3 == 0 and _is_elsewhere(self._box, self._sure_box)
        places = [self._sure_box] if strayed else []
        box = np.concatenate([self._box[:2], self._sure_box[2:]])
        for place in places + self._scout.places(picture, memory, box, settings.looks_while_lost - len(places)):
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
        centred = np.concatenate([glimpse.box[:2], np.sqrt(glimpse.box[2:] * place[2:])])
        return self._look(picture, centred, memory, judge, self._settings.distance_prior)

    def _take_find(self, find: Candidate) -> None:
        if (
            self._settings.search
            and self._settings.probation
            and not self._probation
            and find.confidence < self._settings.beyond_doubt
        ):
            self._probation = _Probation(
                self._memory, deepcopy(self._judge), self._sure_box[2:], find.confidence, self._settings.probation
            )
        self._box = np.concatenate([find.box[:2], np.sqrt(find.box[2:] * self._sure_box[2:])])
        self._velocity, self._is_lost, self._searches = np.zeros(2), False, 0

    def _reconsider(self, picture: Picture, current: Candidate) -> list[Candidate] | None:
        if not (probation := self._probation):
            return None
        settings = self._settings
        verdict = float(probation.judge.verdicts(current.description[None]).clip(0, 1)[0])
        probation.confidence += 0.3 * (current._replace(verdict=verdict).confidence - probation.confidence)
        probation.frames_left -= 1
        if probation.confidence > settings.beyond_doubt or not probation.frames_left:
            self._probation = None
            return None
        box = np.concatenate([self._box[:2], probation.size])
        for place in self._scout.places(picture, probation.memory, box, probation.frames_left % 2):
            found = self._examine(picture, place, probation.memory, probation.judge)
            if (
                found
                and found[0].confidence > max(probation.confidence + 0.1, settings.beyond_doubt)
                and _is_elsewhere(found[0].box, current.box)
            ):
                self._memory = self._cache = self._next_cache = probation.memory
                self._judge, self._probation = probation.judge, None
                self._judge.add_look_alike(current.description)
                self.ev = "sw"
                return found
        return None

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
        if self._since_survey > settings.survey_every and self._keyframe and not self._probation:
            self._survey(picture, 1)
        self._judge.fit()

    def _teach_neighbours(self, candidates: list[Candidate]) -> None:
        apart = _is_elsewhere(np.array([candidate.box for candidate in candidates]), self._box)
        for index in np.flatnonzero(apart)[:3]:
            self._judge.add_neighbour(candidates[index].description)

    def _survey(self, picture: Picture, looks: int) -> None:
        """Whatever looks like the target while the target is here is not the target: the judge learns that now."""
        self._since_survey = 0
        if self._settings.judge and self._settings.search:
            for place in self._scout.places(picture, self._memory, self._box, looks):
                look_alike = self._look(picture, place, self._memory, None, prior=0)[0]
                if _is_elsewhere(look_alike.box, self._box, 0.1):
                    self._judge.add_look_alike(look_alike.description)


def _is_elsewhere(boxes: Floats, other: Floats, below: float = 0.25) -> np.ndarray:
    return iou(boxes @ _TO_CORNER, other @ _TO_CORNER) < below
