"""What has been learned of the target: the network's memory, the classifier, and its first looks in every turn."""

from copy import copy, deepcopy

import numpy as np

from followspot.crops import Picture
from followspot.trackers.spot.candidates import Candidate, propose
from followspot.trackers.spot.classifier import Classifier, describe
from followspot.trackers.spot.geometry import APART, overlap
from followspot.trackers.spot.network import Floats, Memory, Network, View
from followspot.trackers.spot.settings import Settings
from followspot.trackers.spot.turns import Turns

_FILTER_RATE = 0.05
_LEARN_EVERY = 4  # frames
_FIRST_LESSONS, _CACHE_EVERY = 8, 8


class Knowledge:
    def __init__(self, network: Network, settings: Settings, picture: Picture, box: Floats) -> None:
        self._network, self._settings = network, settings
        view = network.look(picture, box)
        self.first_looks = describe(view, view.local(box[None]))[0]
        self.classifier, self.turns = Classifier(self.first_looks), Turns(network, view, box)
        self.memory = self.first_memory = network.first_memory(view, box)
        # The last lessons may have shown an occluder, so an older memory is kept too, as in RankingT's cache.
        self.older = self._next_older = self.memory
        self.lessons, self._turn, self._last_lesson = 0, 0, 0.0
        self._learn_surroundings(self._candidates(view, self.memory, box, is_expected=False), box)

    def look(
        self, picture: Picture, box: Floats, *, is_expected: bool, memory: Memory | None = None
    ) -> list[Candidate]:
        """What the network finds around `box`, best first. If the target `is_expected` there, nearness counts."""
        return self._candidates(self._network.look(picture, box), memory or self.memory, box, is_expected)

    def _candidates(self, view: View, memory: Memory, box: Floats, is_expected: bool) -> list[Candidate]:
        cells = self._network.predict(view, memory)
        if not self._settings.uses("filter-vote"):
            cells = cells._replace(response=np.ones_like(cells.response))
        return propose(cells, view, self.classifier if self._settings.uses("judge") else None, box, is_expected)

    def check(self, candidate: Candidate, box: Floats) -> tuple[float, float, float]:
        """By the first frame alone: the network's score near `box`, the overlap of its own box, and the likeness."""
        cells = self._network.predict(candidate.view, self.first_memory)
        local = candidate.view.local(box)[:, None]
        cell = (cells.scores * (abs(cells.boxes[:2] - local[:2]) < local[2:] / 2).all(0)).argmax()
        own = candidate.view.in_frame(cells.boxes[:, cell])
        return float(cells.scores[cell]), overlap(own, box), self.turns.likeness(candidate.description)

    def wants(self, target: Candidate, now: float) -> bool:
        """With few examples, or while the target turns, the classifier would soon disown it: every look counts then."""
        if target.score < 0.4 or target.verdict < 0.45:
            return False
        is_due = self.lessons < _FIRST_LESSONS or now - self._last_lesson >= _LEARN_EVERY
        return is_due or bool(self.classifier.verdicts(target.description) < target.verdict - 0.1)

    def learn(self, target: Candidate, box: Floats, candidates: list[Candidate], now: float) -> None:
        """Call `classifier.fit` afterwards."""
        if (turn := self.turns.nearest(target.description, self._turn)) != self._turn:
            self._turn, self.first_memory = turn, self.turns.memory(turn)
            self.memory = self.first_memory
        self.lessons, self._last_lesson = self.lessons + 1, now
        self.memory = self._network.learn(self.memory, target.view, box, _FILTER_RATE)
        self.classifier.add_target(target.description)
        self._learn_surroundings(candidates, box)
        if self.lessons % _CACHE_EVERY == 0:
            self.older, self._next_older = self._next_older, self.memory
            self.classifier.keep_oldest_recent()

    def snapshot(self) -> "Knowledge":
        kept = copy(self)
        kept.classifier = deepcopy(self.classifier)
        return kept

    def _learn_surroundings(self, candidates: list[Candidate], box: Floats) -> None:
        for each in candidates:
            if overlap(each.box, box) < APART:
                self.classifier.add_neighbour(each.description)
