"""A target that stands out from a plain ground, such as an animal in an arena, followed by its outline.

Two such things that touch are one shape to the network. The outline from before they met still fits only one of them,
if it is moved and turned a little from frame to frame.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from followspot.crops import OUTSIDE, Picture, Pixels, crop
from followspot.trackers.spot.geometry import overlap, scaled
from followspot.trackers.spot.network import Floats, mean_side

_SIDE, _SPAN = 80, 2.5  # of a window: in its own pixels, and in the target's lengths
_DOWN, _ACROSS = np.mgrid[:_SIDE, :_SIDE] + 0.5 - _SIDE / 2
_PLACES = (_ACROSS + 1j * _DOWN).ravel()  # points are complex numbers here, so that a turn is a product
_COMPASS = np.exp(2j * np.pi * np.arange(16) / 16)
_LEAST_CONTRAST = 25.0  # grey levels, and five times the ground's own variation
_MARGIN = 3  # window pixels, by which a shape may change from one frame to the next
_STEPS = np.arange(-12, 13, 2)
_COARSE = (_STEPS + 1j * _STEPS[:, None]).ravel(), np.linspace(-1.35, 1.35, 19)  # shifts, and turns in radians
_FINE = _COARSE[0][abs(_COARSE[0]) < 5] / 2, np.linspace(-0.21, 0.21, 7)
_USUAL_SHIFT, _USUAL_TURN = 3.5, 0.22

Points = NDArray[np.complexfloating]


class _Shape(NamedTuple):
    """Its points are in pixels of the frame, from its centre of mass."""

    centre: complex
    inside: Points
    rim: Points
    normals: Points  # at the rim, outwards
    area: float

    @property
    def radius(self) -> float:
        return float(abs(self.rim).max())

    @property
    def bounds(self) -> Floats:
        low, high = complex(self.rim.real.min(), self.rim.imag.min()), complex(self.rim.real.max(), self.rim.imag.max())
        middle = self.centre + (low + high) / 2
        return np.array([middle.real, middle.imag, (high - low).real, (high - low).imag])

    def posed(self, centre: complex, turn: float) -> "_Shape":
        rotation = cmath.rect(1, turn)
        return _Shape(centre, self.inside * rotation, self.rim * rotation, self.normals * rotation, self.area)


class _Window(NamedTuple):
    body: Floats  # for each of `_PLACES`: 1 where it has the target's colour, and 0 where it has the ground's
    centre: complex
    pixel: float

    def shape_within(self, bounds: Floats, radius: float = math.inf) -> _Shape | None:
        """The shape that lies about this box, if nothing of its colour is next to it. A thin tail is left out."""
        places, (x, y, w, h) = _PLACES[self.body > 0.5], bounds.tolist()
        beyond = _beyond(places - (complex(x, y) - self.centre) / self.pixel, w / self.pixel, h / self.pixel)
        own = places[beyond < _MARGIN]
        if len(own) < 20 or np.count_nonzero(beyond < 2 * _MARGIN) > 1.04 * len(own):
            return None
        own = own[abs(own - own.mean()) * self.pixel < radius]
        if len(own) < 20:
            return None
        middle = complex(own.mean())
        own = own - middle
        rim = own[(own[:, None] * _COMPASS.conj()).real.argmax(0)] + _COMPASS / 2
        inside = own[np.linspace(0, len(own) - 1, 64).astype(int)]
        centre = self.centre + middle * self.pixel
        return _Shape(centre, inside * self.pixel, rim * self.pixel, _COMPASS, len(own) * self.pixel**2)

    def best_pose(
        self, shape: _Shape, spin: float, shifts: Points, turns: Floats, inertia: float
    ) -> tuple[complex, float, float, float]:
        """The shift and turn that best lay a shape on the body, how much of it is covered, and how much rim is free.

        `inertia` says how much better a larger change must fit.
        """
        rim = shape.rim / self.pixel
        points = np.r_[shape.inside / self.pixel, rim - 1.2 * shape.normals, rim + shape.normals]
        places = _index(points * np.exp(1j * turns)[:, None] + (1 + 1j) * _SIDE / 2)[:, None] + _index(shifts)[:, None]
        seen = self.body.take(places, mode="clip")
        covers = seen[..., : -len(rim)].mean(2)
        edges = (seen[..., -2 * len(rim) : -len(rim)] * (1 - seen[..., -len(rim) :])).mean(2)
        effort = np.log1p(abs(shifts / _USUAL_SHIFT) ** 2 + ((turns[:, None] - spin) / _USUAL_TURN) ** 2)
        row, column = divmod(int((covers + 0.15 * edges - inertia * effort).argmax()), len(shifts))
        return shifts[column], turns[row], covers[row, column], edges[row, column]


class Silhouette:
    def __init__(self, ground: Floats, direction: Floats, shape: _Shape, box: Floats) -> None:
        self._ground, self._direction, self._shape = ground, direction, shape
        # One factor for both sides, since they change places as the shape turns.
        self._looseness = mean_side(box) / mean_side(shape.bounds)
        self._slimness = shape.radius / math.sqrt(shape.area)
        self._area, self._velocity, self._spin = shape.area, 0j, 0.0
        self.steady_frames = 0  # on which it was alone, and as expected
        self.is_alone = True  # nothing of its colour touches it

    @classmethod
    def of(cls, picture: Picture, box: Floats) -> "Silhouette | None":
        """None unless the box fits one clear shape, with plain ground all around it."""
        x, y, w, h = box.tolist()
        centre, pixel = complex(x, y), _SPAN * max(w, h) / _SIDE
        pixels, beyond = _cut(picture, centre, pixel, OUTSIDE), _beyond(_PLACES, w / pixel, h / pixel)
        around = pixels[(beyond > _MARGIN) & (beyond < 3 * _MARGIN)][::3]
        ground = np.median(around, 0).astype(np.float32)
        differences = pixels[beyond < 0.5] - ground
        strengths = (differences * differences).sum(1)
        colour = differences[np.argsort(strengths)[-1 - len(strengths) // 6 :]].mean(0)
        if colour @ colour < 3 * _LEAST_CONTRAST**2:
            return None
        direction = colour / (colour @ colour)
        if np.mean(abs((around - ground) @ direction) > 0.2) > 0.1:
            return None
        # Parts in another colour would be left out, and the box would slip onto the rest.
        unexplained = differences - np.outer((differences @ direction).clip(0), colour)
        if np.mean((unexplained * unexplained).sum(1) > 0.3**2 * (colour @ colour)) > 0.05:
            return None
        shape = _Window(_body(pixels, ground, direction), centre, pixel).shape_within(box)
        return cls(ground, direction, shape, box) if shape and overlap(shape.bounds, box) > 0.6 else None

    def follow(self, picture: Picture, elapsed: float) -> Floats | None:
        """The target's box, or None if the outline no longer fits."""
        last, pixel = self._shape, _SPAN * 2 * self._shape.radius / _SIDE
        expected = last._replace(centre=last.centre + self._velocity * elapsed)
        pixels = _cut(picture, expected.centre, pixel, int(self._ground.mean()))
        window = _Window(_body(pixels, self._ground, self._direction), expected.centre, pixel)
        shape, turn = self._alone(window, expected) if self.is_alone else None, 0.0
        self.is_alone = shape is not None
        self.steady_frames += self.is_alone
        if not shape:
            shift, turn, *_ = window.best_pose(last, self._spin, _COARSE[0], self._spin + _COARSE[1], 0.07)
            shift, turn, cover, edge = window.best_pose(last, self._spin, shift + _FINE[0], turn + _FINE[1], 0.03)
            posed = last.posed(expected.centre + shift * pixel, turn)
            shape = self._alone(window, posed)
            self.is_alone = shape is not None
            # Inside something large of its own colour, an outline fits anywhere.
            if not shape and (cover < 0.7 or edge < 0.1):
                return None
            shape = shape or posed
        self._velocity += (0.8 if self.is_alone else 0.4) * ((shape.centre - last.centre) / elapsed - self._velocity)
        self._spin = 0.25 * (self._spin + turn) * (not self.is_alone)
        self._shape, self._area = shape, self._area + 0.2 * (shape.area - self._area)
        return scaled(shape.bounds, self._looseness)

    def _alone(self, window: _Window, expected: _Shape) -> _Shape | None:
        shape = window.shape_within(expected.bounds, 1.15 * self._slimness * math.sqrt(self._area))
        return shape if shape and abs(math.log(shape.area / self._area)) < 0.12 else None


def _cut(picture: Picture, centre: complex, pixel: float, outside: int) -> Pixels:
    span = pixel * _SIDE
    region = (centre.real - span / 2, centre.imag - span / 2, span, span)
    return crop(picture, region, _SIDE, _SIDE, outside).reshape(-1, 3)


def _body(pixels: Pixels, ground: Floats, direction: Floats) -> Floats:
    return (2 * (pixels @ direction - ground @ direction) - 0.5).clip(0, 1)


def _beyond(points: Points, width: float, height: float) -> Floats:
    """How far each point lies outside a box around the origin."""
    return np.maximum(abs(points.real) - width / 2, abs(points.imag) - height / 2)


def _index(points: Points) -> NDArray[np.intp]:
    return (np.floor(points.imag) * _SIDE + np.floor(points.real)).astype(np.intp)
