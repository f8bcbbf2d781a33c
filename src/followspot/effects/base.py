"""What the video effects share."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from followspot.errors import InputError, check_within
from followspot.targets import Tracks
from followspot.video import FALLBACK_FPS, DrawableFrame, Video


@dataclass(frozen=True)
class Settings:
    trail: float = 1.5  # seconds of path behind each box
    margin: float = 0.25  # hidden beyond each edge, as a share of the box's longer side
    when_lost: str = "all"  # hide the whole picture, or only the `box` that is the best guess
    aspect: str = "9:16"  # of the crop, as shown
    zoom: float = 1  # at 1 the crop is as large as fits
    steadiness: float = 0.4  # seconds over which the crop's motion is smoothed

    def __post_init__(self) -> None:
        for option, low, high in ("trail", 0, 60), ("margin", 0, 10), ("zoom", 1, 50), ("steadiness", 0, 10):
            check_within(option, getattr(self, option), low, high)
        if self.when_lost not in ("all", "box"):
            raise InputError(f"`when_lost` is all or box, not {self.when_lost!r}")
        check_within("aspect", self.ratio, 0.01, 100)

    @property
    def ratio(self) -> float:
        match = re.fullmatch(r"(\d*\.?\d+)(?:[:/x](\d*\.?\d+))?", str(self.aspect).replace(" ", ""))
        if not match or not float(match[2] or 1):
            raise InputError(f"`aspect` is width to height, such as 9:16, not {self.aspect!r}")
        return float(match[1]) / float(match[2] or 1)


class Effect(ABC):
    uses: ClassVar[tuple[str, ...]]  # which settings

    def __init__(self, video: Video, tracks: Tracks, settings: Settings) -> None:
        self.tracks, self.settings = tracks.tracks, settings
        self.fps = video.fps or FALLBACK_FPS
        self.unsure: dict[str, list[range]] = {}

    @abstractmethod
    def apply(self, drawable: DrawableFrame, frame: int) -> DrawableFrame: ...


def as_image(samples: NDArray[Any]) -> Image.Image:
    """Pillow resamples deep samples as floats."""
    return Image.fromarray(np.ascontiguousarray(samples, np.uint8 if samples.itemsize == 1 else np.float32))


def put_image(image: Image.Image, samples: NDArray[Any], depth: int) -> None:
    samples[:] = np.asarray(image) if depth == 8 else np.asarray(image).round().clip(0, 2**depth - 1)
