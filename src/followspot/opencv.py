"""Our trackers with the habits of OpenCV's: BGR frames in, `(ok, whole-pixel box)` out."""

from followspot import trackers
from followspot.boxes import BoxLike
from followspot.crops import Picture, as_picture
from followspot.trackers.base import State, Tracker


class OpenCVTracker:
    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._score = 0.0

    def init(self, image: Picture, box: BoxLike) -> None:
        self._score = self._tracker.init(_rgb_view(image), box).confidence

    def update(self, image: Picture) -> tuple[bool, tuple[int, int, int, int]]:
        """`ok` is false while the target is lost; the box is then the best guess."""
        result = self._tracker.update(_rgb_view(image))
        self._score = result.confidence
        left, top, right, bottom = map(round, result.box.corners)
        return result.state != State.LOST, (left, top, max(right - left, 1), max(bottom - top, 1))

    def getTrackingScore(self) -> float:
        return self._score


def _rgb_view(image: Picture) -> Picture:
    pixels = as_picture(image)[:, :]
    return pixels[..., 2::-1] if pixels.ndim == 3 else pixels


def create(name: str = "spot", **options: object) -> OpenCVTracker:
    """Takes the place of `cv2.TrackerCSRT.create()` and its kin. OpenCV itself is not needed."""
    return OpenCVTracker(trackers.create(name, **options))
