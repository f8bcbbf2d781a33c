"""What `export` and `render` start from: tracks in any form, and the video that they belong to."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from followspot.errors import InputError
from followspot.tracks.formats import read_tracks
from followspot.tracks.model import Row, Tracks, describe_spans
from followspot.tracks.project import Project
from followspot.video import Video, as_video

TracksLike = Tracks | Iterable[Row] | str | os.PathLike[str]


class Source:
    """Rows may be a run that has not started, so they are taken only by `tracks`, after the output has been checked."""

    def __init__(self, tracks: TracksLike, video: Any, fps: float | None = None) -> None:
        self.video: Video | None = None if video is None else as_video(video, fps=fps)
        self.files: list[Path] = []
        if isinstance(tracks, str | os.PathLike):
            self.files.append(Path(tracks))
            tracks = read_tracks(Path(tracks), self.video)
        if self.video is None and isinstance(tracks, Project):
            self.video = tracks.open_video(fps=fps)
        if self.video is not None:
            if not self.video.rewinds:
                raise InputError(f"{self.video.name} can be read only once; record it to a file first")
            self.files += self.video.files
        self._tracks = tracks

    def tracks(self, names: Sequence[str] = ()) -> Tracks:
        tracks = self._tracks if isinstance(self._tracks, Tracks) else Tracks.from_rows(self._tracks)
        if not tracks.tracks:
            raise InputError("there are no rows; a run's rows can be taken only once, so keep them in a list")
        if self.video is not None and tracks.last_frame >= self.video.count:
            raise InputError(
                f"the tracks go up to frame {tracks.last_frame}, but {self.video.name} ends on frame "
                f"{self.video.count - 1}; are they from another video?"
            )
        tracks = tracks.named(names)
        for track in filter(lambda track: track.unfinished, tracks.tracks):
            raise InputError(
                f"target {track.name!r} is not yet tracked on frames {describe_spans(track.unfinished, 8)}; "
                "give the project to followspot track, or let it finish in followspot ui"
            )
        return tracks
