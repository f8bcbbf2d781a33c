"""Where a sequence's pictures are. Nothing is opened until a frame is wanted, so scoring needs no footage."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from followspot.crops import Picture
from followspot.errors import InputError

if TYPE_CHECKING:
    from followspot.video import Video


class Footage(Protocol):
    def pictures(self, start: int, stop: int, backwards: bool) -> Iterator[Picture]: ...

    def files(self) -> list[Path]:
        """What is read."""


@dataclass(frozen=True)
class Recording:
    """A video file or a folder of images, with one frame for each of the `count` lines of `truth_file`."""

    path: Path
    truth_file: Path
    count: int
    numbers: range | None = None  # the images that are annotated, where a folder may hold others too

    def files(self) -> list[Path]:
        from followspot.video import list_images  # PyAV takes longer to import than scoring takes

        if not self.path.exists():
            raise InputError(f"the frames for {self.truth_file} are missing: there is no {self.path}")
        if not self.path.is_dir():
            return [self.path]
        images = list_images(self.path)
        numbered = {int(found[0]): file for file in images if (found := re.search(r"\d+$", file.stem))}
        if self.numbers is None or len(images) == self.count:
            gaps = [before + 1 for before, after in pairwise(sorted(numbered)) if after > before + 1]
            missing = gaps if len(images) < self.count else []
        else:
            images = [numbered[number] for number in self.numbers if number in numbered]
            missing = [number for number in self.numbers if number not in numbered]
        if missing and numbered:
            other = next(iter(numbered.values()))
            name = re.sub(r"\d+$", lambda digits: str(missing[0]).zfill(len(digits[0])), other.stem)
            raise InputError(f"the frame {other.with_stem(name)} is missing")
        self._check_count(len(images))
        return images

    def pictures(self, start: int, stop: int, backwards: bool) -> Iterator[Picture]:
        video = self._open()
        return video.frames_backwards(start, stop) if backwards else video.frames(start, stop)

    def _open(self) -> "Video":
        from followspot.video import open_images, open_video

        files = self.files()
        video = open_images(files) if self.path.is_dir() else open_video(self.path, threads=1)
        self._check_count(video.count)
        return video

    def _check_count(self, frames: int) -> None:
        if frames != self.count:
            raise InputError(f"{self.truth_file} has boxes for {self.count} frames, but {self.path} has {frames}")


@dataclass(frozen=True)
class Reversed:
    footage: Footage
    stop: int  # the frame after the one to begin with

    def files(self) -> list[Path]:
        return self.footage.files()

    def pictures(self, start: int, stop: int, backwards: bool) -> Iterator[Picture]:
        return self.footage.pictures(self.stop - stop, self.stop - start, not backwards)
