"""Boxes, names and trails drawn over the video."""

import logging

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from followspot.boxes import Box
from followspot.effects.base import Effect
from followspot.effects.lettering import lettering, undrawable
from followspot.effects.palette import INK, colour_at
from followspot.targets import State, Track
from followspot.video import Colour, DrawableFrame, Frame

_LOST = (170, 170, 170)
_LONGEST_LABEL = 40
_TRAIL_POINTS = 120


def label_of(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 3]}..."


class Boxes(Effect):
    uses = ("trail", "font")

    def prepare(self) -> None:
        self._font = self.settings.font and str(self.settings.font)
        if missing := undrawable("".join(self.tracks.names), self._font):
            logging.getLogger("followspot").warning("no font here has %r; a font of your own may", missing[:10])

    def apply(self, drawable: DrawableFrame, frame: Frame) -> DrawableFrame:
        index = frame.index
        pen = 2 * max(1, round(min(drawable.width, drawable.height) / 500))  # even, to fill whole chroma samples
        for track in self.tracks.tracks:
            if (row := track.at(index)) and row.box:
                colour = colour_at(self.colours[track.name])
                recent = track.between(index - round(self.settings.trail * self.fps), index + 1).found()
                for segment in recent.segments():
                    _draw_trail(drawable, segment, index, self.settings.trail * self.fps, pen, colour)
                is_lost = row.state is State.LOST
                text = label_of(track.name) + (" (lost)" if is_lost else "")
                _draw_box(
                    drawable, row.box, lettering(text, 7 + 3 * pen, self._font), pen, _LOST if is_lost else colour
                )
        return drawable


def _draw_box(drawable: DrawableFrame, box: Box, mask: NDArray[np.uint8], pen: int, colour: Colour) -> None:
    left, top, right, bottom = (2 * round(edge / 2) for edge in box.corners)
    for y in top - pen, bottom:
        drawable.fill(Box(left - pen, y, right - left + 2 * pen, pen), colour)
    for x in left - pen, right:
        drawable.fill(Box(x, top, pen, bottom - top), colour)
    height, width = mask.shape
    x = max(0, min(left - pen, drawable.width - width))
    y = top - height if top >= height else max(0, min(bottom, drawable.height - height))
    drawable.fill(Box(x, y, width, height), colour)
    drawable.paint(mask, x, y, INK)


def _draw_trail(drawable: DrawableFrame, segment: Track, frame: int, length: float, pen: int, colour: Colour) -> None:
    """It fades with age. It is drawn at twice the size and shrunk, since Pillow's lines have hard edges."""
    every = slice(None, None, -1 - len(segment) // _TRAIL_POINTS)
    points = np.clip(segment.centres[every], -pen, (drawable.width + pen, drawable.height + pen))
    if len(points) < 2:
        return
    strengths = (255 * (1 - (frame - segment.frames[every]) / (length + 1))).astype(int).tolist()
    corner = points.min(0).astype(int) - pen
    width, height = (points.max(0).astype(int) + pen + 1 - corner).tolist()
    image = Image.new("L", (2 * width, 2 * height))
    draw = ImageDraw.Draw(image)
    line = (2 * (points - corner)).tolist()
    for place in reversed(range(len(line) - 1)):
        draw.line([*line[place + 1], *line[place]], strengths[place], 2 * pen)
    drawable.paint(np.asarray(image.reduce(2)), corner[0], corner[1], colour)
