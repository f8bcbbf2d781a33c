"""The effects' options, as typed and as numbers."""

import re
from dataclasses import dataclass

from PIL import ImageColor

from followspot.errors import InputError, check_within, choose
from followspot.outlines import SHAPES
from followspot.video import Colour
from followspot.video.base import check_size

_BOUNDS = {"trail": (0, 60), "margin": (0, 10), "feather": (0, 10), "zoom": (1, 50), "steadiness": (0, 10)}
_LONGEST_TEXT = 500
_NUMBER = r"[-+]?\d{0,7}\.?\d{1,20}"


@dataclass(frozen=True)
class Settings:
    trail: float = 1.5  # seconds of path behind each box
    shape: str = "box"
    margin: float = 0.25  # covered beyond each edge, as a share of the box's longer side
    feather: float = 0.15  # the soft edge beyond the margin, as such a share
    when_lost: str = "all"  # hide `all` places where the target may be, or only the `box` that is the best guess
    model: str | None = None  # for outlines
    colour: str = "black"
    text: str | None = None  # to pin, in place of each target's name
    image: str | None = None  # a file to pin
    font: str | None = None  # a file, tried before the fonts that come with followspot
    offset: str | tuple[float, float] | None = None  # of a pin's middle from the box's, in pixels
    height: float | None = None  # of a pin, in pixels
    grow: bool = False  # a pin changes size with its target
    size: str | tuple[int, int] | None = None  # of the result, in place of `aspect`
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
        if self.model and self.shape != "outline":
            raise InputError("`model` finds outlines; ask for them with `shape`")
        if self.height is not None:
            check_within("height", self.height, 1, 10000)
        if len(str(self.text)) > _LONGEST_TEXT:
            raise InputError(f"`text` is at most {_LONGEST_TEXT} characters")
        _ = self.rgb, self.shift, self.dimensions

    @property
    def shift(self) -> tuple[float, float] | None:
        if self.offset is None:
            return None
        if not (match := re.fullmatch(rf"({_NUMBER})(?:\s*[,;]\s*|\s+)({_NUMBER})", _as_typed(self.offset))):
            raise InputError(f"`offset` is pixels to the right and down, such as 0,-40, not {self.offset!r}")
        return float(match[1]), float(match[2])

    @property
    def dimensions(self) -> tuple[int, int] | None:
        if self.size is None:
            return None
        match = re.fullmatch(r"(\d{1,9})\s*[xX\u00d7,:]\s*(\d{1,9})", _as_typed(self.size))
        if not match or any(int(side) % 2 or not int(side) for side in match.groups()):
            raise InputError(f"`size` is an even width and height, such as 1080x1920, not {self.size!r}")
        check_size("`size`", int(match[1]), int(match[2]))
        return int(match[1]), int(match[2])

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


def _as_typed(pair: object) -> str:
    return ",".join(map(str, pair)) if isinstance(pair, tuple | list) else str(pair).strip("() ")
