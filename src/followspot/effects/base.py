"""What the video effects share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from followspot.effects.settings import Settings
from followspot.targets import Tracks
from followspot.video import FALLBACK_FPS, DrawableFrame, Frame, Video


class Effect(ABC):
    uses: ClassVar[tuple[str, ...]]  # which settings, beside `mute`
    defaults: ClassVar[dict[str, Any]] = {}  # where they are not those of `Settings`
    hides: ClassVar[bool] = False

    def __init__(self, video: Video, tracks: Tracks, settings: Settings, colours: Mapping[str, int]) -> None:
        self.video, self.tracks, self.settings, self.colours = video, tracks, settings, colours
        self.fps, self.pixel_aspect = video.fps or FALLBACK_FPS, video.pixel_aspect
        self.doubtful = {track.name: track.doubtful().spans() for track in tracks.tracks}
        self.hidden_whole: list[range] = []
        self.prepare()

    def prepare(self) -> None:  # noqa: B027 (not every effect has to)
        """Whatever depends on whole tracks."""

    @abstractmethod
    def apply(self, drawable: DrawableFrame, frame: Frame) -> DrawableFrame:
        """`drawable` is a copy of `frame`. Frames come in order."""


def as_image(samples: NDArray[Any]) -> Image.Image:
    """Pillow resamples deep samples as floats."""
    return Image.fromarray(np.ascontiguousarray(samples, np.uint8 if samples.itemsize == 1 else np.float32))


def as_samples(image: Image.Image, depth: int) -> NDArray[Any]:
    return np.asarray(image) if depth == 8 else np.asarray(image).round().clip(0, 2**depth - 1).astype(np.uint16)
