"""What a format consists of, and what its writer is given."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from followspot.errors import naming_when_full
from followspot.outputs import replacing
from followspot.targets import Row, Timed, Tracks
from followspot.video import Progress, Video


@dataclass(frozen=True)
class Export:
    """The tracks, and the options of `export`."""

    tracks: Tracks
    video: Video | None  # set for every format that `needs_video`
    thin: float | None = None
    label: str | None = None
    rate: float | None = None  # the one given, or else the video's
    scale: str = "one"
    shape: str = "box"
    model: str | None = None
    every: int = 1
    split: float = 0.2
    progress: Progress | None = None
    notes: list[str] = field(default_factory=list)  # what the writer has to tell the user

    @property
    def labels(self) -> dict[str, str]:
        """Each target's class."""
        return {name: self.label or ("object" if name.isdecimal() else name) for name in self.tracks.names}

    @property
    def classes(self) -> dict[str, int]:
        """Each class's number, from 0."""
        return {label: number for number, label in enumerate(dict.fromkeys(self.labels.values()))}

    @property
    def class_numbers(self) -> dict[str, int]:
        """By target."""
        classes = self.classes
        return {name: classes[label] for name, label in self.labels.items()}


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
    write_dataset: Callable[[Export, Path], None] | None = None  # with images, into a folder
    read: Callable[[BoxFile, Timed | None], Tracks] | None = None
    recognises: Callable[[str], object] = lambda start: False  # from the start of a file
    needs_video: bool = False
    holds_one: bool = False  # target, so that several get a file each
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
