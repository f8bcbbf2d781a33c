"""The last moments of a live source, so that a box drawn on a still picture can catch up with the present."""

import threading
import time
from collections.abc import Iterator
from typing import NamedTuple

from followspot.video import Frame

_KEPT_PIXELS = 40 * 1920 * 1088
_LEAST_KEPT, _MOST_KEPT = 8, 150


class _Kept(NamedTuple):
    frame: Frame
    arrival: float


class RecentFrames:
    def __init__(self, pixels: int) -> None:
        self._room = min(max(_KEPT_PIXELS // pixels, _LEAST_KEPT), _MOST_KEPT)
        self._kept: list[_Kept] = []
        self._held: int | None = None
        self._lock = threading.Lock()

    def add(self, frame: Frame) -> None:
        with self._lock:
            kept = self._kept
            kept.append(_Kept(frame, time.monotonic()))
            if len(kept) <= self._room:
                return
            if self._held is None or kept[0].frame.index < self._held:
                del kept[0]
            else:
                del kept[min(range(1, len(kept) - 1), key=lambda at: kept[at + 1].arrival - kept[at - 1].arrival)]

    def hold(self, index: int | None) -> None:
        """Keeps this frame, and thins out the later ones to make room. None lets it go."""
        self._held = index

    def since(self, index: int) -> Iterator[Frame]:
        """From this frame to the newest. A slow reader gets fewer of them, so that it gains on the source."""
        with self._lock:
            current = min(self._kept, key=lambda each: abs(each.frame.index - index))
        is_newest, took = False, None
        while True:
            started = time.monotonic()
            yield current.frame
            took = 0.0 if took is None else time.monotonic() - started  # the first frame is a slow one for any reader
            with self._lock:
                later = [each for each in self._kept if each.frame.index > current.frame.index]
            if is_newest or not later:
                return
            current = next((each for each in later if each.arrival >= current.arrival + 3 * took), later[-1])
            is_newest = current is later[-1]
