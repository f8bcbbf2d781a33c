"""What the commands start from: a video and tracks, either of which a project can stand in for."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from followspot.errors import InputError
from followspot.formats import read_tracks
from followspot.formats.belonging import check_fit, check_origin
from followspot.formats.project import Project
from followspot.measuring.settings import Settings
from followspot.targets import Row, Tracks, describe_spans
from followspot.video import Video, VideoLike, as_video

TracksLike = Tracks | Iterable[Row] | str | os.PathLike[str]


def read_project(path: Path) -> Project | None:
    """The project that is given in place of a video, or None for anything but JSON."""
    if path.suffix.lower() != ".json":
        return None
    if not isinstance(tracks := read_tracks(path), Project):
        raise InputError(f"{path} holds tracks, and unlike a project it names no video; give the video first")
    return tracks


class TrackSource:
    """For `export` and `render`. Rows may be a run not yet started, so check the output before taking `tracks`."""

    def __init__(self, tracks: TracksLike, video: VideoLike | None, fps: float | None = None) -> None:
        self.video: Video | None = None if video is None else as_video(video, fps=fps)
        self.files: list[Path] = []
        self.colours: dict[str, int] = {}  # each target's place in the palette, once `tracks` has been taken
        if isinstance(tracks, str | os.PathLike):
            self.files.append(Path(tracks))
            tracks = read_tracks(Path(tracks), self.video)
        if self.video is None and isinstance(tracks, Project):
            self.video = tracks.open_video(fps=fps)
        if self.video is not None:
            if not self.video.rewinds:
                raise InputError(f"{self.video.name} can be read only once; record it to a file first")
            self.files += self.video.files
        self.measuring = tracks.measuring if isinstance(tracks, Project) else Settings()
        self._tracks = tracks

    def tracks(self, names: Sequence[str] = (), *, to_hide: bool = False) -> Tracks:
        tracks = self._tracks if isinstance(self._tracks, Tracks) else Tracks.from_rows(self._tracks)
        if not tracks.tracks:
            raise InputError("there are no rows; a run's rows can be taken only once, so keep them in a list")
        self.colours = _colours(tracks)
        if self.video is not None:
            check_fit(tracks, self.video)
            if to_hide:
                check_origin(tracks, list(names), self.video)
        tracks = tracks.named(names)
        for track in filter(lambda track: track.unfinished, tracks.tracks):
            raise InputError(
                f"target {track.name!r} is not yet tracked on frames {describe_spans(track.unfinished, 8)}; "
                "give the project to followspot track, or let it finish in followspot ui"
            )
        return tracks


def _colours(tracks: Tracks) -> dict[str, int]:
    """As the page shows them, whichever targets are left out."""
    details = tracks.details if isinstance(tracks, Project) else {}
    chosen = {name: each.colour for name, each in details.items() if each.colour is not None}
    return {name: chosen.get(name, place) for place, name in enumerate(tracks.names)}
