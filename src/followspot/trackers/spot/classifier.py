"""A classifier learned while tracking, which tells this target from the other things in this video.

The network only knows what targets look like in general. As in RankingT, a second model is fitted online: here a
kernel ridge regression on pooled features and colours, small enough to solve exactly at each lesson.
"""

import numpy as np

from followspot.trackers.spot.network import Floats, View

STRIDE = 16
SHARPNESS, RIDGE = 2.5, 0.1  # of the kernel, and of the regression
COLOUR_SHARE = 0.3  # of a description's energy
# The examples' slots: the target long ago and lately, its neighbours, and look-alikes from far away.
# From 100 in all, BLAS would start threads to solve for them.
OLD, RECENT, NEAR, FAR = 20, 12, 48, 18
UNTRIED = 2  # the newest examples of the target sit out, so that an occluder cannot vouch for itself
LEAST_TYPICAL, TYPICAL_RATE = 0.5, 0.15

_THIRDS = np.array([-1 / 3, 0, 1 / 3], np.float32)
_SAMPLES = np.linspace(-0.35, 0.35, 6, dtype=np.float32)
_BLACK = np.float32(16)
_HUE_OVER_BRIGHTNESS = 5 * (np.eye(3) - 1 / 3) + 1.2 / 3
_WAVES = (_HUE_OVER_BRIGHTNESS @ np.random.RandomState(0).normal(size=(3, 24))).repeat(2, 1).astype(np.float32)
_PHASES = np.array([0, np.pi / 2] * 24, np.float32)


def describe(view: View, boxes: Floats) -> Floats:
    """A unit vector for each box, given in pixels of the crop."""
    local = boxes[..., None]
    parts = _unit(_shapes(view, local), 1 - COLOUR_SHARE), _unit(_colours(view, local), COLOUR_SHARE)
    return np.concatenate(parts, 1)


def _shapes(view: View, boxes: Floats) -> Floats:
    """The network's features, averaged over each ninth of a box."""
    _, channels, cells, _ = view.coarse.shape
    centres, reach = boxes[:, :2] + _THIRDS * boxes[:, 2:], np.maximum(boxes[:, 2:] / 3, STRIDE)
    places = np.arange(STRIDE / 2, cells * STRIDE, STRIDE, dtype=np.float32)
    weights = np.maximum(1 - abs(places - centres[..., None]) / reach[..., None], 1e-6)
    weights /= weights.sum(-1, keepdims=True)
    ninths = (weights[:, 1, :, None, :, None] * weights[:, 0, None, :, None, :]).reshape(len(boxes), 9, -1)
    # Taking away the crop's mean leaves what stands out from the scene.
    return ((ninths - 1 / cells**2) @ view.coarse.reshape(channels, -1).T).reshape(len(boxes), -1)


def _colours(view: View, boxes: Floats) -> Floats:
    """A smooth histogram of a box's colours, as random Fourier features. The network is nearly blind to them."""
    x, y = (boxes[:, :2] + _SAMPLES * boxes[:, 2:]).astype(np.intp).transpose(1, 0, 2)
    places = (y * len(view.pixels))[:, :, None] + x[:, None]
    pixels = view.pixels.reshape(-1, 3).take(places.reshape(len(boxes), -1), 0, mode="clip")
    # Logarithms relative to the crop's level, so that a change of exposure changes nothing.
    levels = np.log((pixels + _BLACK) / np.float32(view.brightness + _BLACK))
    return np.ones(levels.shape[1], np.float32) @ np.cos(levels @ _WAVES + _PHASES)


def _unit(vectors: Floats, energy: float) -> Floats:
    return vectors * np.sqrt(energy / ((vectors * vectors).sum(1, keepdims=True) + 1e-9))


class Classifier:
    def __init__(self, first: Floats) -> None:
        slots = OLD + RECENT + NEAR + FAR
        self._examples = np.zeros((slots, len(first)), np.float32)
        self._kernel = np.zeros((slots, slots), np.float32)
        self._used = np.zeros(slots, bool)
        self._weights = np.zeros(slots, np.float32)
        self._old = self._recent = self._near = self._far = 0  # how many of each have come
        self._typical = LEAST_TYPICAL
        self._keep_for_long(first)

    def verdicts(self, descriptions: Floats) -> Floats:
        """About 1 for the target and 0 for anything else.

        A flapping bird never matches itself as well as a parked car does, so this is relative to its usual match.
        """
        return np.clip(self._likeness(descriptions) @ self._weights / max(self._typical, LEAST_TYPICAL), 0.02, 1)

    def add_target(self, description: Floats) -> None:
        self._typical += TYPICAL_RATE * (float(self._likeness(description) @ self._weights) - self._typical)
        self._put(OLD + self._recent % RECENT, description)
        self._recent += 1

    def add_neighbour(self, description: Floats) -> None:
        self._put(OLD + RECENT + self._near % NEAR, description)
        self._near += 1

    def add_look_alike(self, description: Floats) -> None:
        self._put(OLD + RECENT + NEAR + self._far % FAR, description)
        self._far += 1

    def keep_oldest_recent(self) -> None:
        self._keep_for_long(self._examples[OLD + max(self._recent - RECENT, 0) % RECENT])

    def fit(self) -> None:
        used = self._used.copy()
        for number in range(max(self._recent - UNTRIED, 3), self._recent):
            used[OLD + number % RECENT] = False
        slots = np.flatnonzero(used)
        kernel = self._kernel.take(slots, 0).take(slots, 1)
        self._weights[:] = 0
        self._weights[slots] = np.linalg.solve(kernel, slots < OLD + RECENT)

    def _keep_for_long(self, description: Floats) -> None:
        """When the slots are full, the example that is most like another one goes. The first frame's never does."""
        slot = self._old
        if slot >= OLD:
            slot = 1 + int((self._kernel[1:OLD, :OLD] * (1 - np.eye(OLD)[1:])).max(1).argmax())
        self._put(slot, description)
        self._old += 1

    def _put(self, slot: int, description: Floats) -> None:
        self._examples[slot], self._used[slot] = description, True
        self._kernel[slot] = self._kernel[:, slot] = self._likeness(description)
        self._kernel[slot, slot] = 1 + RIDGE

    def _likeness(self, descriptions: Floats) -> Floats:
        # One product for each row keeps BLAS from starting threads.
        return np.exp(SHARPNESS * ((self._examples @ descriptions[..., None])[..., 0] - 1))
