"""What a format consists of, and what its writer is given."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from followspot.errors import naming_when_full
from followspot.outputs import replacing
from followspot.targets import Row, Timed, Tracks
from followspot.video import Video


@dataclass(frozen=True)
class Export:
    tracks: Tracks
    video: Video | None  # set for every format that `needs_video`
    thin: float | None
    label: str | None
    rate: float | None  # the one given, or else the video's

    @property
    def labels(self) -> dict[str, str]:
        """Each target's class."""
        return {name: self.label or ("object" if name.isdecimal() else name) for name in self.tracks.names}

    @property
    def classes(self) -> dict[str, int]:
        """Each class's number, from 0."""
        return {label: number for number, label in enumerate(dict.fromkeys(self.labels.values()))}


@dataclass(frozen=True, eq=False, kw_only=True)
class SizedTracks(Tracks):
    """From a file that says what size its video has."""

    width: int
    height: int
    frames: int | None = None


class BoxFile(NamedTuple):
    path: Path
    data: bytes
    lies_beside: Callable[[str], bool]  # a file of this name, in its folder or its zip


@dataclass(frozen=True)
class Format:
    """It has `write`, or `write_rows` if rows can be written as they come."""

    suffix: str  # empty for a folder
    open: Callable[[Path, bool, list[Path]], AbstractContextManager]  # from a path, `overwrite` and the inputs
    write: Callable[[Export, Any], None] | None = None  # into what `open` gives
    write_rows: Callable[[Iterable[Row], TextIO], None] | None = None
    read: Callable[[BoxFile, Timed | None], Tracks] | None = None
    recognises: Callable[[str], object] = lambda start: False  # from the start of a file
    needs_video: bool = False
    options: tuple[str, ...] = ()  # beside `smooth`, which all take


@contextmanager
def text_file(path: Path, overwrite: bool, inputs: list[Path], *, keep_partial: bool = False) -> Iterator[TextIO]:
    with (
        replacing(path, overwrite=overwrite, inputs=inputs, keep_partial=keep_partial) as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        yield file


@contextmanager
def standard_output() -> Iterator[TextIO]:
    with naming_when_full("standard output"):
        yield sys.stdout
        sys.stdout.flush()


def write_json(document: object, file: TextIO) -> None:
    """Any iterable becomes a list. The text is ASCII, and safe inside a web page."""
    print(json.dumps(document, default=list).replace("<", "\\u003c"), file=file)


def image_names(video: Video) -> list[str]:
    """For labels: a folder's own names, or those that CVAT gives to a video's frames."""
    files = video.files
    if video.path and video.path.is_dir() and len({file.stem for file in files} - {"classes"}) == video.count:
        return [file.name for file in files]
    return [f"frame_{frame:06d}.jpg" for frame in range(video.count)]
