"""Where something is, and where it is heading."""

from typing import NamedTuple

import numpy as np

from followspot.trackers.spot.geometry import distance
from followspot.trackers.spot.network import Floats

_COASTING = 0.96  # the share of its speed that something unseen is expected to keep from frame to frame


class Motion(NamedTuple):
    """It is replaced, never changed, so an earlier one can be kept."""

    box: Floats
    velocity: tuple[float, float] = (0.0, 0.0)  # for each frame
    carried: float = 0.0  # lately, the product of each step with the velocity before it
    energy: float = 0.0  # and of that velocity with itself
    surprise: float = 0.15  # lately, the distance from the expected box

    @property
    def momentum(self) -> float:
        """How much of the velocity lasts: all for a thrown ball, none for a shaking camera."""
        return min(max((self.carried + 0.001) / (self.energy + 0.002), 0), 1)

    def expected(self, elapsed: float) -> Floats:
        (x, y, w, h), (vx, vy) = self.box.tolist(), self.velocity
        frames = self.momentum * (1 - _COASTING**elapsed) / (1 - _COASTING)
        return np.array([x + vx * frames, y + vy * frames, w, h])

    def moved(self, box: Floats, elapsed: float) -> "Motion":
        (x, y, w, h), (x0, y0, *_), (vx, vy) = box.tolist(), self.box.tolist(), self.velocity
        dx, dy = (x - x0) / elapsed, (y - y0) / elapsed
        rate = 1 - 0.5**elapsed if self.energy or vx or vy else 1
        return Motion(
            box,
            (vx + rate * (dx - vx), vy + rate * (dy - vy)),
            0.85 * self.carried + (dx * vx + dy * vy) / (w * h),
            0.85 * self.energy + (vx * vx + vy * vy) / (w * h),
            0.8 * self.surprise + 0.2 * distance(box, self.expected(elapsed)),
        )
