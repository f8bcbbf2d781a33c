"""The effects' options, as typed and as numbers."""

import re
from dataclasses import dataclass

from PIL import ImageColor

from followspot.errors import InputError, check_within, choose
from followspot.video import Colour

SHAPES = ("box", "oval")
_BOUNDS = {"trail": (0, 60), "margin": (0, 10), "feather": (0, 10), "zoom": (1, 50), "steadiness": (0, 10)}


@dataclass(frozen=True)
class Settings:
    trail: float = 1.5  # seconds of path behind each box
    shape: str = "box"
    margin: float = 0.25  # covered beyond each edge, as a share of the box's longer side
    feather: float = 0.15  # the soft edge beyond the margin, as such a share
    when_lost: str = "all"  # hide `all` places where the target may be, or only the `box` that is the best guess
    colour: str = "black"
    aspect: str = "9:16"  # of the crop, as shown
    zoom: float = 1  # at 1 the crop is as large as fits
    steadiness: float = 0.4  # seconds over which motion is smoothed
    mute: bool = False

    def __post_init__(self) -> None:
        for option, bounds in _BOUNDS.items():
            check_within(option, getattr(self, option), *bounds)
        choose("shape", self.shape, dict.fromkeys(SHAPES))
        if self.when_lost not in ("all", "box"):
            raise InputError(f"`when_lost` is all or box, not {self.when_lost!r}")
        check_within("aspect", self.ratio, 0.01, 100)
        _ = self.rgb

    @property
    def ratio(self) -> float:
        match = re.fullmatch(r"(\d*\.?\d+)(?:[:/x](\d*\.?\d+))?", str(self.aspect).replace(" ", ""))
        if not match or not float(match[2] or 1):
            raise InputError(f"`aspect` is width to height, such as 9:16, not {self.aspect!r}")
        return float(match[1]) / float(match[2] or 1)

    @property
    def rgb(self) -> Colour:
        try:
            red, green, blue, *_ = ImageColor.getrgb(re.sub(r"^(?=[0-9a-fA-F]{6}$)", "#", str(self.colour).strip()))
        except ValueError:
            raise InputError(f"`colour` is a name such as black, or like #ff8800, not {self.colour!r}") from None
        return min(red, 255), min(green, 255), min(blue, 255)
