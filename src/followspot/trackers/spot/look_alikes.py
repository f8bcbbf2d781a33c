"""What was seen beside the target is not the target: such things are followed too, and keep their own candidates."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from followspot.trackers.spot.candidates import Candidate
from followspot.trackers.spot.geometry import APART, SAME, distance, overlap
from followspot.trackers.spot.motion import Motion
from followspot.trackers.spot.network import Floats, mean_side

_MOST = 6
_FORGOTTEN_AFTER = 30  # frames


class Sighting(NamedTuple):
    """The target, another target or a look-alike, as it was last seen."""

    motion: Motion
    description: Floats
    time: float  # in frames
    claim: float = 0.0  # a target's right to its object, should another target have the same one

    def expected(self, now: float) -> Floats:
        return self.motion.expected(now - self.time)

    def fit(self, candidate: Candidate, now: float) -> float:
        """From 1 for a candidate that lies and looks as expected, down to 0."""
        spread = 0.2 + (self.motion.surprise + 0.02) * (now - self.time) ** 0.75  # in sides
        miss = distance(candidate.box, self.expected(now)) / spread
        resizing = abs(math.log(mean_side(candidate.box) / mean_side(self.motion.box)))
        change = 1 - float(self.description @ candidate.description) + resizing / 2
        return math.exp(-miss * miss / 2 - 1.5 * change) * min(0.5 / spread, 1)

    def continued(self, candidate: Candidate, now: float) -> "Sighting":
        motion = self.motion.moved(candidate.box, now - self.time) if now > self.time else self.motion
        return Sighting(motion, candidate.description, now)

    def claiming(
        self, candidate: Candidate, motion: Motion, now: float, standing: float, is_contested: bool
    ) -> "Sighting":
        """The target's next sighting. While it touches another target, how it came there still counts."""
        claim = self.fit(candidate, now) + standing
        return Sighting(
            motion, candidate.description, now, self.claim + (0.3 if is_contested else 1) * (claim - self.claim)
        )


class LookAlikes:
    """Each method takes the `target` as it was last seen, and `neighbours` are the run's other targets."""

    def __init__(self) -> None:
        self._seen: list[Sighting] = []

    def choose(
        self, candidates: list[Candidate], target: Sighting, neighbours: list[Sighting], now: float
    ) -> Candidate:
        """The target's candidate. One that something else explains better than the target does counts for less."""
        rivals = self._seen + [each for each in neighbours if overlap(each.motion.box, target.motion.box) < SAME]

        def merit(candidate: Candidate) -> float:
            own = target.fit(candidate, now) + 0.05
            return candidate.merit * (own / (own + max(each.fit(candidate, now) for each in rivals))) ** 1.5

        return max(candidates, key=merit if rivals else lambda each: each.merit)

    def explain(self, candidate: Candidate, target: Sighting, now: float) -> bool:
        """Whether a find is only a known look-alike."""
        return any(each.fit(candidate, now) > 0.15 + 2 * target.fit(candidate, now) for each in self._seen)

    def are_near(self, box: Floats, now: float) -> bool:
        return any(now - each.time < 8 and distance(box, each.expected(now)) < 1.5 for each in self._seen)

    def update(self, others: Sequence[Candidate], now: float) -> None:
        """Takes the look-alikes of one look, and gives each to the sighting that fits it best."""
        pairs = [(each.fit(other, now), i, j) for i, each in enumerate(self._seen) for j, other in enumerate(others)]
        earlier, new = dict(enumerate(self._seen)), dict(enumerate(others))
        self._seen = []
        for fit, i, j in sorted(pairs, reverse=True):
            if fit > 0.03 and i in earlier and j in new:
                self._seen.append(earlier.pop(i).continued(new.pop(j), now))
        self._seen += [Sighting(Motion(each.box), each.description, now) for each in new.values()]
        self._seen += [each for each in earlier.values() if now - each.time < _FORGOTTEN_AFTER]
        del self._seen[_MOST:]


def is_taken(box: Floats, target: Sighting, neighbours: list[Sighting], now: float) -> bool:
    """Whether this object is another target's. Of two that had come to share it, the stronger claim keeps it."""

    def owns(other: Sighting) -> bool:
        if (shared := overlap(box, other.expected(now))) <= APART:
            return False
        if target.time < other.time:  # the target is lost, so not even a part of the other is for it to take
            return True
        if overlap(other.motion.box, target.motion.box) > SAME:
            return shared > SAME and (other.claim, *other.motion.box.tolist()) > (
                target.claim,
                *target.motion.box.tolist(),
            )
        return shared > max(SAME, overlap(box, target.expected(now)))

    return any(map(owns, neighbours))
