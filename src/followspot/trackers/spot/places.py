"""Choosing where in the whole frame the network should look next."""

import math
from collections import deque

import numpy as np

from followspot.crops import Picture, crop
from followspot.trackers.spot.keyframe import COLOUR, MARGIN, planes, similarity_map
from followspot.trackers.spot.network import Floats, Memory, mean_side

GRID = 96  # a window's side in its own pixels, whatever the frame's size
SPAN = 15  # and at most this many mean sides of the target
FATIGUE = 0.3  # how much less a place attracts just after a look at it
PATIENCE = 40  # looks, over which that wears off


class Places:
    """Matches the target's pixels a window of the frame at a time, so that a call's time is bounded."""

    def __init__(self) -> None:
        self._visited: deque[Floats] = deque(maxlen=PATIENCE)
        self._calls = 0

    def best(self, picture: Picture, memory: Memory, box: Floats, count: int, is_taken: bool = True) -> list[Floats]:
        """Up to `count` boxes like `box` that look most like the remembered target; away from it, if it `is_taken`."""
        whole = max(picture.shape[:2]) + mean_side(box)
        if not count:
            return []
        if whole < 1.3 * SPAN * mean_side(box):
            return self._best_in_window(picture, memory, box, whole, count, is_taken)
        span = SPAN * mean_side(box)
        return [place for _ in range(count) for place in self._best_in_window(picture, memory, box, span, 1, is_taken)]

    def _best_in_window(
        self, picture: Picture, memory: Memory, box: Floats, span: float, count: int, is_taken: bool
    ) -> list[Floats]:
        frame, side = np.array(picture.shape[1::-1], float), mean_side(box)
        corner, pixel = self._next_window(frame, box, span) - span / 2, span / GRID
        width, height = (box[2:] * MARGIN / pixel).round().clip(3, GRID // 2).astype(int).tolist()
        x, y, w, h = (memory.view.local(memory.box) * (1, 1, MARGIN, MARGIN)).tolist()
        patch = planes(crop(memory.view.pixels, (x - w / 2, y - h / 2, w, h), width, height), COLOUR)
        appeal = similarity_map(patch, planes(crop(picture, (*corner.tolist(), span, span), GRID, GRID), COLOUR))
        xs = corner[0] + (np.arange(appeal.shape[1]) + width / 2) * pixel
        ys = corner[1] + (np.arange(appeal.shape[0]) + height / 2) * pixel
        appeal[:, (xs < 0) | (xs > frame[0])] = appeal[(ys < 0) | (ys > frame[1])] = -np.inf

        def around(centres: Floats) -> list[tuple[slice, slice]]:
            ends = centres[:, :2, None] + np.array([-0.9, 0.9]) * side
            rows, columns = ys.searchsorted(ends[:, 1]).tolist(), xs.searchsorted(ends[:, 0]).tolist()
            return [(slice(*down), slice(*across)) for down, across in zip(rows, columns, strict=True)]

        for age, region in enumerate(around(np.reshape(self._visited, (-1, 4))[::-1])):
            appeal[region] -= FATIGUE * (1 - age / PATIENCE)
        places = [box]
        for _ in range(count):
            if is_taken or places[1:]:
                appeal[around(places[-1][None])[0]] = -np.inf
            row, column = divmod(int(appeal.argmax()), len(xs))
            if appeal[row, column] > -np.inf:
                places.append(np.array([xs[column], ys[row], *box[2:]]))
        self._visited.extend(places[1:])
        return places[1:]

    def _next_window(self, frame: Floats, box: Floats, span: float) -> Floats:
        """Every fourth window lies around the box; the others take the frame's parts in turn."""
        call, self._calls = self._calls, self._calls + 1
        reach = span - mean_side(box)
        columns, rows = (max(math.ceil(length / reach - 0.01), 1) for length in frame)
        if call % 4 == 0:
            return box[:2].clip(np.minimum(reach, frame) / 2, frame - np.minimum(reach, frame) / 2)
        row, column = divmod((call - call // 4 - 1) % (columns * rows), columns)
        return frame * ((column + 0.5) / columns, (row + 0.5) / rows)
