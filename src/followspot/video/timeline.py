"""Which frame a timestamp belongs to."""

from collections import deque
from collections.abc import Iterator

import av
import numpy as np
from numpy.typing import NDArray


class Timeline:
    """Each frame's time and timestamp in display order, and the frames that decoding can start from."""

    def __init__(self, times: list[float], stamps: NDArray[np.int64], is_key: NDArray[np.bool_]) -> None:
        self.times, self.stamps = times, stamps
        self._order = np.argsort(stamps)
        self.can_seek = bool(np.diff(stamps[self._order]).all())  # only if timestamps tell the frames apart
        self.keys: list[int] = [0, *(np.flatnonzero(is_key[1:] & self.can_seek) + 1).tolist()]

    def index_of(self, stamp: int | None) -> int:
        """The frame with this timestamp, or -1."""
        place = int(np.searchsorted(self.stamps, stamp or 0, sorter=self._order))
        index = int(self._order[min(place, len(self._order) - 1)])
        return index if self.stamps[index] == stamp else -1


class GapFiller:
    """A decoder may drop a spoilt frame in silence. Its place gets the frame before, as a player goes on showing that,
    and so later frames have the same numbers whether they are counted or sought."""

    def __init__(self) -> None:
        self.expected: deque[int] = deque(maxlen=128)  # timestamps of packets, more than a decoder holds back
        self._last: av.VideoFrame | None = None

    def fill(self, pictures: list[av.VideoFrame]) -> Iterator[tuple[int | None, av.VideoFrame]]:
        for picture in pictures:
            last, self._last = self._last, picture
            if last is not None and last.pts is not None and picture.pts is not None:
                low, high = last.pts, picture.pts
                for stamp in sorted(stamp for stamp in self.expected if low < stamp < high):
                    yield stamp, last
            if picture.pts is not None and picture.pts in self.expected:
                self.expected.remove(picture.pts)
            yield picture.pts, picture
