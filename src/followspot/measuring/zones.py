"""Named parts of the picture, and whether a target is in them."""

from dataclasses import dataclass

import numpy as np

from followspot.errors import InputError
from followspot.measuring.points import Flags, NumbersLike, Values, as_numbers, spelled
from followspot.targets import as_name

_MOST_CORNERS = 100


@dataclass(frozen=True)
class Zone:
    """In pixels: x, y and radius of a circle; x, y, w and h of a box; or x and y of each corner of a polygon."""

    name: str
    numbers: tuple[float, ...]

    @classmethod
    def of(cls, name: str, shape: NumbersLike) -> "Zone":
        what = f"zone {as_name(name)!r}"
        zone = cls(as_name(name), as_numbers(shape, what))
        count = len(zone.numbers)
        if count != 3 and (count % 2 or not 4 <= count <= 2 * _MOST_CORNERS):
            raise InputError(
                f"{what} must be a box X,Y,W,H, a circle X,Y,RADIUS or 3 to {_MOST_CORNERS} corners X,Y,X,Y,X,Y, "
                f"not {count} numbers"
            )
        if count <= 4 and min(zone.numbers[2:]) <= 0:
            raise InputError(f"{what} has no area: its {'radius' if count == 3 else 'sides'} must be above 0")
        if max(zone.numbers) <= 1 and min(zone.numbers) >= 0:
            raise InputError(f"{what} is no larger than a pixel; give pixels, not shares of the frame")
        x, y = zone.outline().T
        if abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) < 1e-6:
            raise InputError(f"{what} has no area, or its sides cross; give its corners in order around it")
        return zone

    def __str__(self) -> str:
        return f"{self.name}={spelled(self.numbers)}"

    def outline(self, pixel_aspect: float = 1) -> Values:
        """Its corners. A circle is round as players show it, so its radius counts rows."""
        if len(self.numbers) == 3:
            angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
            return self.numbers[:2] + self.numbers[2] * np.column_stack([np.cos(angles) / pixel_aspect, np.sin(angles)])
        if len(self.numbers) == 4:
            x, y, w, h = self.numbers
            return np.array([(x, y), (x + w, y), (x + w, y + h), (x, y + h)])
        return np.reshape(self.numbers, (-1, 2))

    def check_in_frame(self, size: tuple[int, int] | None, pixel_aspect: float) -> None:
        """Some of it must show. Without the frame's size, only the top and the left are known."""
        corners, limits = self.outline(pixel_aspect), size or (np.inf, np.inf)
        along = np.linspace(corners, np.roll(corners, 1, 0), 200).reshape(-1, 2)
        has_edge_in_frame = ((along > 0) & (along < limits)).all(1).any()
        if not has_edge_in_frame and not self._sides(np.array([[0.5, 0.5]]), pixel_aspect)[0][0]:
            frame = f"{size[0]}x{size[1]} frame" if size else "frame"
            raise InputError(f"zone {self.name!r} at {spelled(self.numbers):.60} lies outside the {frame}")

    def holds(self, points: Values, jitter: Values, pixel_aspect: float) -> Flags:
        """For a path. A crossing counts only if the path then gets further from the edge than `jitter`."""
        is_inside, depth = self._sides(points, pixel_aspect)
        if not len(points):
            return is_inside
        starts = np.flatnonzero(np.diff(is_inside, prepend=~is_inside[0]))
        is_clear = np.logical_or.reduceat(depth >= jitter, starts)
        last_clear = np.maximum.accumulate(np.where(is_clear, starts, 0))
        return np.repeat(is_inside[last_clear], np.diff(starts, append=len(points)))

    def _sides(self, points: Values, pixel_aspect: float) -> tuple[Flags, Values]:
        """Whether each point is inside, and how far from the edge. Of two zones that share an edge, one gets it."""
        x, y = points.T
        if len(self.numbers) == 3:
            beyond = np.hypot((x - self.numbers[0]) * pixel_aspect, y - self.numbers[1]) - self.numbers[2]
            return beyond < 0, abs(beyond)
        is_inside, nearest = np.zeros(len(points), bool), np.full(len(points), np.inf)
        for (x0, y0), (x1, y1) in zip(corners := self.outline(), np.roll(corners, 1, 0), strict=True):
            across, down, right, below = x1 - x0, y1 - y0, x - x0, y - y0
            if down:
                is_inside ^= ((y < y0) != (y < y1)) & (right < across * below / down)
            share = np.clip((right * across + below * down) / (across**2 + down**2 or 1), 0, 1)
            nearest = np.minimum(nearest, (right - share * across) ** 2 + (below - share * down) ** 2)
        return is_inside, np.sqrt(nearest)
