"""Images that the caller hands over, as a video."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from followspot.crops import as_picture, to_rgb
from followspot.errors import InputError
from followspot.video.base import Frames, Video, check_size
from followspot.video.frame import Frame


class FramesInMemory(Video):
    """A list or an array can be read in any order, and any other iterable once."""

    name = "the sequence of frames"

    def __init__(self, images: Any, fps: float | None) -> None:
        if isinstance(images, np.ndarray) and images.ndim == 3 and images.shape[2] <= 4:
            raise InputError(f"an array of shape {images.shape} is one frame; give a sequence of frames")
        self.fps = fps
        self.rewinds = isinstance(images, Sequence | np.ndarray)
        rest = iter(images)
        first = next(rest, None)
        if first is None:
            raise InputError("the sequence of frames is empty")
        self._images: Any = images if self.rewinds else chain([first], rest)
        self.expected_count = len(images) if self.rewinds else None
        self.height, self.width = as_picture(first).shape[:2]
        check_size("the first frame", self.width, self.height)

    @cached_property
    def times(self) -> Sequence[float | None]:
        if not self.rewinds:
            return super().times
        return [self._time(index, image) for index, image in enumerate(self._images)]

    def frames(self, start: int = 0, stop: int | None = None) -> Frames:
        """Nothing is read ahead: the caller's iterable may reuse its buffer, or belong to its thread."""
        return self._forwards(start, stop)

    def _forwards(self, start: int, stop: int | None) -> Frames:
        if self.rewinds:
            images: Iterable[Any] = (self._images[index] for index in range(len(self._images))[start:stop])
        else:
            images = islice(self._images, start, stop)
        for index, image in enumerate(images, start):
            if isinstance(image, Frame):
                yield replace(image, index=index)
            else:
                yield Frame(index, self._time(index, image), to_rgb(as_picture(image)))

    def _time(self, index: int, image: Any) -> float | None:
        return image.time if isinstance(image, Frame) else index / self.fps if self.fps else None
