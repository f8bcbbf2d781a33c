"""What is kept of a run over frames that pass only once, for formats that are written at the end."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from followspot.errors import InputError
from followspot.targets import Row, Tracks
from followspot.video import DamagedVideoError, Frames, Video


class Recording(Video):
    """The rows, and the size and times of the frames that they came from.

    `rows` ends well on Ctrl-C and where the source breaks off, which `damage` then tells of.
    """

    def __init__(self, source: Video, rows: Iterable[Row]) -> None:
        self.name, self.width, self.height = source.name, source.width, source.height
        self.pixel_aspect, self._source, self._rows = source.pixel_aspect, source, rows
        self.damage: DamagedVideoError | None = None
        self._times: Sequence[float | None] = []

    def rows(self) -> Iterator[Row]:
        tracks = Tracks.from_rows(self._until_the_end())
        if not tracks.tracks:
            raise self.damage or KeyboardInterrupt
        first = tracks.tracks[0]
        times = np.interp(np.arange(tracks.last_frame + 1), first.frames, first.times)
        self._times = [None] * len(times) if np.isnan(times).any() else times.tolist()
        yield from tracks.rows()

    def _until_the_end(self) -> Iterator[Row]:
        try:
            yield from self._rows
        except DamagedVideoError as error:
            self.damage = error
        except KeyboardInterrupt:
            pass

    @property
    def _own_fps(self) -> float | None:
        seconds = self._times[-1] if self._times else None
        return self._source.fps or (round((len(self._times) - 1) / seconds, 3) if seconds else None)

    @property
    def _own_times(self) -> Sequence[float | None]:
        return self._times

    def _forwards(self, start: int, stop: int | None) -> Frames:
        raise InputError(f"{self.name} can be read only once")
