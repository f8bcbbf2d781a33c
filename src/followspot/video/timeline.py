"""Which frame a timestamp belongs to."""

import numpy as np
from numpy.typing import NDArray


class Timeline:
    """Each frame's time and timestamp in display order, and the frames that decoding can start from."""

    def __init__(
        self,
        times: list[float | None],
        stamps: NDArray[np.int64],
        is_key: NDArray[np.bool_],
        *,
        is_from_packets: bool = False,  # so no picture was looked at
        is_reordered: bool = False,  # the packets' timestamps are known to be display times
    ) -> None:
        self.times, self.stamps = times, stamps
        self.is_from_packets, self.is_reordered = is_from_packets, is_reordered
        self._order = np.argsort(stamps)
        self.can_seek = bool(np.diff(stamps[self._order]).all())  # only if timestamps tell the frames apart
        self.keys: list[int] = [0, *(np.flatnonzero(is_key[1:] & self.can_seek) + 1).tolist()]

    def index_of(self, stamp: int | None) -> int:
        """The frame with this timestamp, or -1."""
        place = int(np.searchsorted(self.stamps, stamp or 0, sorter=self._order))
        index = int(self._order[min(place, len(self._order) - 1)])
        return index if self.stamps[index] == stamp else -1
