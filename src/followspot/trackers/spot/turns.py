"""The first frame's target, turned and mirrored in all eight ways, since features change as a thing turns."""

import numpy as np

from followspot.trackers.spot.classifier import describe
from followspot.trackers.spot.network import Floats, Memory, Network, View

ALIKE = 0.75  # a likeness that little but the target and its twins reaches


class Turns:
    """Turn 0 is the target as it was given."""

    def __init__(self, network: Network, view: View, box: Floats) -> None:
        self._network, self._pixels, self._box = network, view.pixels, view.local(box)
        views = map(self._view, range(8))
        self._descriptions = np.concatenate([describe(each, each.local(box[None])) for each, box in views])

    def likeness(self, description: Floats) -> float:
        """To the first frame's target, whichever way it points."""
        return float((self._descriptions @ description).max())

    def nearest(self, description: Floats, current: int) -> int:
        """The turn that this is. It stays the `current` one unless that is clear, and most things stay upright."""
        likenesses = self._descriptions @ description
        is_clear = likenesses.max() > max(likenesses[current] + 0.1, ALIKE) or likenesses[0] > likenesses[current]
        return int(likenesses.argmax()) if is_clear else current

    def memory(self, turn: int) -> Memory:
        return self._network.first_memory(*self._view(turn))

    def _view(self, turn: int) -> tuple[View, Floats]:
        pixels = np.ascontiguousarray(np.rot90(self._pixels[:, :: -1 if turn > 3 else 1], turn))
        box = self._box[[0, 1, 3, 2]] if turn % 2 else self._box  # it lies in the middle of its crop
        return self._network.look(pixels, box), box
