"""Images that the caller hands over, as a video."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from followspot.crops import as_picture, to_rgb
from followspot.errors import InputError
from followspot.levels import Levels, is_deep, sampled_frames
from followspot.video.base import Frames, Video, check_size
from followspot.video.frame import Frame


class FramesInMemory(Video):
    """A list or an array can be read in any order, and any other iterable once."""

    name = "the sequence of frames"

    def __init__(self, images: Any) -> None:
        if isinstance(images, np.ndarray) and images.ndim == 3 and images.shape[2] <= 4:
            raise InputError(f"an array of shape {images.shape} is one frame; give a sequence of frames")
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
    def _own_times(self) -> Sequence[float | None]:
        if not self.rewinds:
            return super()._own_times
        return [image.time if isinstance(image, Frame) else None for image in self._images]

    @cached_property
    def _levels(self) -> Levels:
        samples = (as_picture(self._images[index]) for index in sampled_frames(self.count)) if self.rewinds else ()
        return Levels().including(picture[:, :] for picture in samples if is_deep(picture))

    def frames(self, start: int = 0, stop: int | None = None) -> Frames:
        """Nothing is read ahead: the caller's iterable may reuse its buffer, or belong to its thread."""
        return self.frames_on_demand(start, stop)

    def _forwards(self, start: int, stop: int | None) -> Frames:
        if self.rewinds:
            images: Iterable[Any] = (self._images[index] for index in range(len(self._images))[start:stop])
        else:
            images = islice(self._images, start, stop)
        for index, image in enumerate(images, start):
            if isinstance(image, Frame):
                yield replace(image, index=index)
                continue
            if is_deep(picture := as_picture(image)):
                levels = self._levels.fitting(picture[:, :])
                picture = levels.to_bytes(picture[:, :])
                if not self.rewinds:
                    self._levels = levels
            yield Frame(index, None, to_rgb(picture))
