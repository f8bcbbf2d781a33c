"""From pixels to real lengths, by a line or a rectangle of known size."""

import re
from dataclasses import dataclass

import numpy as np

from followspot.errors import InputError
from followspot.measuring.points import NumbersLike, Values, as_numbers, spelled
from followspot.numerals import as_number

UNITS = "m", "cm", "mm", "um", "ft", "in"  # spreadsheets would garble a µ in a CSV's header
_LENGTH = r"([-+]?[\d.,]+(?:e[-+]?\d+)?)\s*([^\d\s.,x*\u00d7]*)"
_LENGTHS = re.compile(rf"{_LENGTH}(?:\s*[x*\u00d7]\s*{_LENGTH})?")
_FORMS = "X1,Y1,X2,Y2=2m for a line, or four corners' X,Y and then =4x3m for a rectangle"

ScaleLike = str | tuple[NumbersLike, str]


@dataclass(frozen=True)
class Scale:
    """The two ends of a line and its length, or the four corners of a rectangle and its first two sides."""

    numbers: tuple[float, ...]
    lengths: tuple[float, ...]
    unit: str

    @classmethod
    def of(cls, value: ScaleLike) -> "Scale":
        parts = value.split("=") if isinstance(value, str) else value
        if not isinstance(parts, list | tuple) or len(parts) != 2:
            raise InputError(f"`scale` is {_FORMS}, not {value!r:.80}")
        scale = cls(as_numbers(parts[0], "`scale`"), *_lengths(str(parts[1])))
        if len(scale.numbers) != 4 * len(scale.lengths):
            raise InputError(f"`scale` is {_FORMS}, not {scale!s:.80}")
        sides = np.roll(scale.points, -1, 0) - scale.points
        if not scale.is_floor and np.hypot(*sides[0]) < 1:
            raise InputError("`scale` has no length: its two ends must be at least a pixel apart")
        if scale.is_floor and not ((turns := _turns(scale.points)) > 1).all() and not (turns < -1).all():
            raise InputError("`scale` is no rectangle: give four different corners, in order around it")
        return scale

    def __str__(self) -> str:
        return f"{spelled(self.numbers)}={spelled(self.lengths).replace(',', 'x')}{self.unit}"

    @property
    def is_floor(self) -> bool:
        return len(self.lengths) == 2

    @property
    def points(self) -> Values:
        return np.reshape(self.numbers, (-1, 2))

    def check_in_frame(self, width: int, height: int) -> None:
        """A floor's corners may be guessed beyond the picture, but a line must have been seen."""
        is_shown = ((self.points >= 0) & (self.points <= (width, height))).all(1)
        if not self.is_floor and not is_shown.all():
            raise InputError(f"`scale` {spelled(self.numbers)} has an end outside the {width}x{height} frame")


def _lengths(text: str) -> tuple[tuple[float, ...], str]:
    if not (match := _LENGTHS.fullmatch(text.strip().casefold())):
        raise InputError(f"`scale` needs a length such as 2m, or a rectangle's such as 4x3m, not {text!r:.40}")
    units = {unit.replace("\N{GREEK SMALL LETTER MU}", "u") for unit in (match[2], match[4]) if unit}
    if len(units) != 1 or not units <= {*UNITS}:
        fault = (
            f"the unknown unit {min(units - {*UNITS})!r}" if units - {*UNITS} else "two units" if units else "no unit"
        )
        raise InputError(f"`scale` has {fault}; use one of {', '.join(UNITS).replace('um', 'µm (or um)')}")
    lengths = []
    for typed in filter(None, (match[1], match[3])):
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", typed):
            raise InputError(
                f"`scale` {typed} could be thousands or decimals; write it with a point or without a comma"
            )
        if (length := as_number(typed)) is None or not 1e-9 < length < 1e12:
            raise InputError(f"`scale` has no length: it must be a number above 0, not {typed}")
        lengths.append(length)
    return tuple(lengths), units.pop()


def _turns(corners: Values) -> Values:
    """Positive at each corner of a path that runs clockwise in the picture."""
    x, y = (np.roll(corners, -1, 0) - corners).T
    return x * np.roll(y, -1) - y * np.roll(x, -1)


@dataclass(frozen=True, eq=False)
class Calibration:
    """A homography from pixels to x rightwards and y upwards."""

    matrix: Values
    origin: tuple[float, ...]  # in pixels

    @classmethod
    def of(
        cls, scale: Scale | None, origin: tuple[float, ...] | None, height: int | None, pixel_aspect: float
    ) -> "Calibration":
        matrix, usual_origin = np.diag([pixel_aspect, -1, 1]), np.array([0.0, height or 0])
        if scale and scale.is_floor:
            matrix, usual_origin = _of_floor(scale)
        elif scale:
            matrix[:2] *= scale.lengths[0] / np.hypot(*(scale.points[1] - scale.points[0]) * (pixel_aspect, 1))
            usual_origin = scale.points[0]
        origin = origin or tuple(usual_origin.tolist())
        if (zero := matrix @ (*origin, 1))[2] <= 0:
            raise InputError(f"`origin` {spelled(origin)} is beyond the floor's horizon")
        matrix[:2] -= np.outer(zero[:2] / zero[2], matrix[2])
        return cls(matrix, origin)

    def position(self, pixels: Values) -> Values:
        """NaN beyond a floor's horizon."""
        return (pixels @ self.matrix[:2, :2].T + self.matrix[:2, 2]) / self._depth(pixels)

    def derivatives(self, pixels: Values, velocity: Values, acceleration: Values) -> tuple[Values, Values]:
        """By the quotient rule."""
        position, depth = self.position(pixels), self._depth(pixels)
        first, second = velocity @ self.matrix[:, :2].T, acceleration @ self.matrix[:, :2].T
        velocity = (first[:, :2] - position * first[:, 2:]) / depth
        return velocity, (second[:, :2] - 2 * velocity * first[:, 2:] - position * second[:, 2:]) / depth

    def _depth(self, pixels: Values) -> Values:
        depth = pixels @ self.matrix[2:, :2].T + self.matrix[2, 2]
        return np.where(depth > 0, depth, np.nan)


def _of_floor(scale: Scale) -> tuple[Values, Values]:
    """The matrix and the origin: x runs along the first side, and the whole rectangle has positive coordinates."""
    (width, depth), is_clockwise = scale.lengths, _turns(scale.points)[0] > 0
    near, far = (depth, 0) if is_clockwise else (0, depth)
    real = np.array([(0, near), (width, near), (width, far), (0, far)])

    def from_basis(corners: Values) -> Values:
        columns = np.vstack([corners.T, np.ones(4)])
        return columns[:, :3] * np.linalg.solve(columns[:, :3], columns[:, 3])

    return from_basis(real) @ np.linalg.inv(from_basis(scale.points)), scale.points[3 if is_clockwise else 0]
