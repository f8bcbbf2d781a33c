"""The chance that the box is on the target: a logistic model of this look, and of what has happened before it."""

import json
import math
from functools import lru_cache
from pathlib import Path

from followspot.errors import InputError

FILE, VERSION = "confidence.json", 1
# Each sign, and whether more of it speaks for the box or against it.
SIGNS = {
    "match": 1,
    "steadiness": 1,
    "first_score": 1,
    "first_overlap": 1,
    "first_likeness": 1,
    "rivalry": -1,
    "trouble": -1,
    "constant": 0,
}
_UNRESOLVED = 0.5  # the most, while the box may be on a twin
_HALF_LIFE = 230  # frames, for which a close rival or a loss is remembered


@lru_cache(maxsize=16)
def _read(path: Path, _modified: int) -> tuple[float, ...]:
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] != VERSION:
            raise InputError(f"{path} is from a newer followspot")
        return tuple(float(stored["weights"][name]) for name in SIGNS)
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{path} is damaged; export the weights again, or delete that file") from None


def read_weights(path: Path) -> tuple[float, ...]:
    return _read(path, path.stat().st_mtime_ns)


class Confidence:
    """`weights` has one number for each of `SIGNS`. They are fitted to a network when it is exported."""

    def __init__(self, weights: tuple[float, ...]) -> None:
        self._weights = weights
        self._match, self._steadiness = 0.97, 0.9
        self._first = [0.9, 0.9, 0.9]
        self._rivalry = self._trouble = self._last_look = 0.0
        self.is_unresolved = False

    @property
    def signs(self) -> tuple[float, ...]:
        # Below these floors the first frame just doesn't know the thing, and a changed target is as low as a wrong one.
        score, overlap, likeness = self._first
        first = max(score, 0.55), max(overlap, 0.5), likeness
        return self._match, self._steadiness, *first, self._rivalry, self._trouble, 1

    @property
    def value(self) -> float:
        odds = sum(weight * sign for weight, sign in zip(self._weights, self.signs, strict=True))
        return min((1 + math.tanh(odds / 2)) / 2, _UNRESOLVED if self.is_unresolved else 1)

    def add_look(self, match: float, score: float, rivalry: float, now: float) -> None:
        """`rivalry` is the merit of the best candidate elsewhere, as a share of the chosen one's."""
        elapsed, self._last_look = now - self._last_look, now
        kept = 0.5 ** (elapsed / _HALF_LIFE)
        self._match = match
        self._steadiness += (1 - 0.97**elapsed) * (score - self._steadiness)
        self._rivalry = max(kept * self._rivalry, min(rivalry, 1))
        self._trouble = max(kept * self._trouble, min(1 - match, 0.55))

    def add_check(self, score: float, overlap: float, likeness: float) -> None:
        """What the first frame alone says of the box. Unlike later lessons, that cannot have gone astray with it."""
        news = zip(self._first, (score, overlap, likeness), strict=True)
        self._first = [old + 0.6 * (new - old) for old, new in news]

    def add_outline(self, now: float) -> None:
        """An unbroken outline ties the box to the one before it, so the signs stay as they were."""
        self._last_look = now
