"""`spot`, a frame at a time: glide if nothing changed; else look, search if in doubt, move, and learn."""

import os
from pathlib import Path

import numpy as np

from followspot.boxes import Box, iou
from followspot.crops import Picture
from followspot.trackers.base import Result, State, Tracker
from followspot.trackers.runtime import CPU, WEIGHTS
from followspot.trackers.spot.candidates import Candidate, rank
from followspot.trackers.spot.judge import Judge, describe
from followspot.trackers.spot.network import Floats, Memory, Network, View, mean_side
from followspot.trackers.spot.pixels import Keyframe
from followspot.trackers.spot.scout import Scout
from followspot.trackers.spot.settings import Settings

_SMALLEST_SIDE = 6.0  # pixels, unless the given box is smaller
_FIRST_SURVEY = 4  # looks
_APPRENTICESHIP = 6  # lessons, over which the judge earns its veto
_ELSEWHERE = 0.25  # an IoU below which two boxes show different things


class Spot(Tracker):
    def __init__(
        self, settings: Settings, threads: int = 1, provider: str = CPU, weights: str | os.PathLike[str] | None = None
    ) -> None:
        self._settings = settings
        folder = Path(weights or WEIGHTS / settings.graphs)
        self._network = Network(folder, threads, provider, settings.context, settings.brighten * settings.flat)

    def _start(self, picture: Picture, box: Box) -> None:
        frame = np.array(picture.shape[1::-1])
        low, high = np.array(box.corners).reshape(2, 2).clip(-frame, 2 * frame)
        self._box = np.array([*(low + high) / 2, *np.maximum(high - low, 1)], float)
        self._smallest = np.minimum(self._box[2:], _SMALLEST_SIDE)
        self._sure_size, self._velocity = self._box[2:], np.zeros(2)
        self._confidence, self._is_lost = 1.0, False
        self._lessons = self._since_lesson = self._since_survey = self._since_look = self._searches = 0
        self._keyframe: Keyframe | None = Keyframe(picture, self._box)
        self._scout = Scout()

        view = self._network.look(picture, self._box)
        self._memory = self._cache = self._next_cache = self._network.first_memory(view, self._box)
        self._judge = Judge(describe(view, self._box[None])[0])
        self._teach_neighbours(self._rank(view, self._memory, self._box, prior=0))
        self._survey(picture, _FIRST_SURVEY)
        self._judge.fit()

    def _follow(self, picture: Picture) -> Result:
        settings = self._settings
        self._since_look += 1
        self._since_lesson += 1
        self._since_survey += 1
        expected = self._box + (*settings.momentum * self._velocity, 0, 0)
        similarity = 0.0
        if self._keyframe and settings.glide:
            centre, similarity = self._keyframe.find(picture, expected[:2])
            if 1 - similarity < max(settings.change_budget / self._since_look, settings.unchanged_below):
                self._move(picture, centre, self._box[2:])
                return self._result()

        best, *others = self._look(picture, expected, self._memory)
        if np.hypot(*best.box[:2] - expected[:2]) > settings.second_look_beyond * mean_side(expected):
            again = self._look(picture, np.array([*best.box[:2], *expected[2:]]), self._memory)
            if again[0].confidence > best.confidence or not _is_elsewhere(again[0].box, best.box):
                best, *others = again
        if best.confidence >= (settings.found_above if self._is_lost else settings.search_below):
            self._searches = 0
        elif settings.search and (found := self._search(picture, best)):
            best, *others = found
            self._box, self._velocity, self._searches = np.array([*best.box[:2], *self._sure_size]), np.zeros(2), 0
            similarity = 0

        self._confidence = best.confidence
        self._is_lost = best.confidence < (settings.found_above if self._is_lost else settings.lost_below)
        if best.confidence > settings.follow_above:
            rate = settings.size_rate * best.confidence
            rate = 1 - (1 - rate) ** (1 + settings.catch_up * min(self._since_look - 1, 4))
            size = best.box[2:].clip(self._smallest, picture.shape[1::-1]) if not self._is_lost else self._sure_size
            to = best.box[:2]
            if similarity > 0.8 and settings.steady:
                to = to + settings.steady * (similarity - 0.8) / 0.2 * (centre - to)
            self._move(picture, to, self._box[2:] * (size / self._box[2:]) ** rate)
        else:
            self._velocity = self._velocity / 2
        is_sure = best.confidence > settings.sure_above
        self._sure_size = self._box[2:] if is_sure else self._sure_size
        self._keyframe = Keyframe(picture, self._box) if is_sure and settings.glide else None
        self._since_look = 0
        if self._since_lesson >= settings.learn_every and self._can_learn_from(best):
            self._learn(picture, best, others)
        return self._result()

    def _result(self) -> Result:
        return Result(Box.around(*self._box.tolist()), self._confidence, State.LOST if self._is_lost else State.TRACKED)

    def _move(self, picture: Picture, centre: Floats, size: Floats) -> None:
        self._velocity = (self._velocity + centre - self._box[:2]) / 2
        self._box = np.concatenate([np.minimum(np.maximum(centre, -size / 2), picture.shape[1::-1] + size / 2), size])

    def _look(self, picture: Picture, box: Floats, memory: Memory, prior: float | None = None) -> list[Candidate]:
        prior = self._settings.distance_prior if prior is None else prior
        return self._rank(self._network.look(picture, box), memory, box, prior)

    def _rank(self, view: View, memory: Memory, expected: Floats, prior: float) -> list[Candidate]:
        judge = self._judge if self._settings.judge else None
        return rank(self._network.predict(view, memory), view, judge, expected, prior, self._settings)

    def _search(self, picture: Picture, nearby: Candidate) -> list[Candidate] | None:
        """A few looks elsewhere in the frame. A find must hold up when centred, and clearly beat what is nearby."""
        settings = self._settings
        if not self._searches:
            self._scout.start_over()
        self._searches += 1
        # The last lessons may have shown an occluder, so every other search goes by an older memory.
        memory = self._memory if self._searches % 2 else self._cache
        box = np.array([*self._box[:2], *self._sure_size])
        for place in self._scout.places(picture, memory, box, settings.looks_while_lost):
            glimpse = self._look(picture, place, memory, prior=0)[0]
            if glimpse.confidence < max(settings.lost_below, nearby.confidence):
                continue
            found = self._look(picture, np.array([*glimpse.box[:2], *np.sqrt(glimpse.box[2:] * place[2:])]), memory)
            if found[0].confidence > max(settings.jump_above, nearby.confidence + settings.jump_margin):
                self._memory = memory
                return found
        return None

    def _can_learn_from(self, candidate: Candidate) -> bool:
        least_verdict = self._settings.learn_above_verdict * min(self._lessons / _APPRENTICESHIP, 1)
        return (
            not self._is_lost
            and candidate.score > self._settings.learn_above_score
            and candidate.verdict > least_verdict
        )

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
        if self._since_survey > settings.survey_every and target.confidence > settings.sure_above:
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
                view = self._network.look(picture, place)
                look_alike = rank(self._network.predict(view, self._memory), view, None, place, 0, self._settings)[0]
                if _is_elsewhere(look_alike.box, self._box, 0.1):
                    self._judge.add_look_alike(look_alike.description)


def _is_elsewhere(boxes: Floats, other: Floats, below: float = _ELSEWHERE) -> np.ndarray:
    return iou(boxes @ _TO_CORNER, other @ _TO_CORNER) < below


_TO_CORNER = np.eye(4) - np.eye(4, k=-2) / 2
