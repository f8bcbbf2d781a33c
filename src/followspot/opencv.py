"""Our trackers with the habits of OpenCV's: BGR frames in, `(ok, whole-pixel box)` out."""

from typing import Any

from followspot import trackers
from followspot.crops import as_picture
from followspot.trackers.base import State, Tracker


class OpenCVTracker:
    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._score = 0.0

    def init(self, image: Any, box: Any) -> None:
        self._score = self._tracker.init(_rgb_view(image), box).confidence

    def update(self, image: Any) -> tuple[bool, tuple[int, int, int, int]]:
        """`ok` is false while the target is lost; the box is then the best guess."""
        result = self._tracker.update(_rgb_view(image))
        self._score = result.confidence
        left, top, right, bottom = map(round, result.box.corners)
        return result.state != State.LOST, (left, top, max(right - left, 1), max(bottom - top, 1))

    def getTrackingScore(self) -> float:
        return self._score


def _rgb_view(image: Any) -> Any:
    pixels = as_picture(image)[:, :]
    return pixels[..., 2::-1] if pixels.ndim == 3 else pixels


def create(name: str = "spot", **options: Any) -> OpenCVTracker:
    """Takes the place of `cv2.TrackerCSRT.create()` and its kin. OpenCV itself is not needed."""
    return OpenCVTracker(trackers.create(name, **options))
