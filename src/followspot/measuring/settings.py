"""What the user says about measuring a clip."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from followspot.errors import InputError, check_within, choose
from followspot.measuring.calibration import Scale, ScaleLike
from followspot.measuring.points import NumbersLike, as_numbers, spelled
from followspot.measuring.zones import Zone
from followspot.targets import split_name

ZonesLike = Mapping[str, NumbersLike] | Iterable[str]
_MOST_ZONES = 400  # a plate of 384 wells
_POINTS = {"centre": "centre", "center": "centre", "foot": "foot"}


@dataclass(frozen=True)
class Settings:
    scale: Scale | None = None
    origin: tuple[float, ...] | None = None
    zones: tuple[Zone, ...] = ()
    capture_rate: float | None = None
    point: str = "centre"
    rest_speed: float | None = None
    count_unsure: bool = False

    @property
    def unit(self) -> str:
        return self.scale.unit if self.scale else "px"

    def updated(
        self,
        *,
        scale: ScaleLike | None = None,
        origin: NumbersLike | None = None,
        zones: ZonesLike | None = None,
        capture_rate: float | None = None,
        point: str | None = None,
        rest_speed: float | None = None,
        count_unsure: bool | None = None,
    ) -> "Settings":
        """Each option that is given is checked, and replaces the present one. A zone replaces one of its name."""
        given: dict[str, Any] = {
            "scale": None if scale is None else Scale.of(scale),
            "origin": None if origin is None else _as_origin(origin),
            "zones": tuple({zone.name: zone for zone in (*self.zones, *_as_zones(zones or ()))}.values()),
            "capture_rate": capture_rate,
            "point": None if point is None else choose("point", point.casefold(), _POINTS),
            "rest_speed": rest_speed,
            "count_unsure": count_unsure,
        }
        if capture_rate is not None and not 1e-9 < capture_rate < 1e9:
            raise InputError(f"`capture_rate` is frames a second, above 0, not {capture_rate:g}")
        check_within("rest_speed", rest_speed or 0, 0, 1e12)
        if len(given["zones"]) > _MOST_ZONES:
            raise InputError(f"there are more than {_MOST_ZONES} zones, which is the limit")
        return replace(self, **{name: value for name, value in given.items() if value is not None})

    def as_options(self) -> dict[str, Any]:
        """Those that differ from the defaults, as plain values that `updated` takes."""
        texts = {
            "scale": str(self.scale),
            "origin": spelled(self.origin or ()),
            "zones": [str(zone) for zone in self.zones],
        }
        return {name: texts.get(name, value) for name, value in vars(self).items() if value != getattr(Settings, name)}

    def check_in_frame(self, size: tuple[int, int] | None, pixel_aspect: float) -> None:
        if self.scale and size:
            self.scale.check_in_frame(*size)
        for zone in self.zones:
            zone.check_in_frame(size, pixel_aspect)


def _as_origin(value: NumbersLike) -> tuple[float, ...]:
    if len(numbers := as_numbers(value, "`origin`")) != 2:
        raise InputError(f"`origin` is a pixel's X,Y, not {spelled(numbers):.80}")
    return numbers


def _as_zones(zones: ZonesLike) -> list[Zone]:
    texts = [zones] if isinstance(zones, str) else zones
    made: dict[str, Zone] = {}
    for name, shape in zones.items() if isinstance(zones, Mapping) else map(split_name, map(str, texts)):
        if name is None:
            raise InputError(f"a zone needs a name, as in left=0,0,480,540, not {shape!r:.80}")
        if made.setdefault((zone := Zone.of(name, shape)).name, zone) != zone:
            raise InputError(f"two zones are named {zone.name!r}")
    return list(made.values())
