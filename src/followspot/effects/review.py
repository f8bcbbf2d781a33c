"""A sheet of a render's frames, to check it by: its doubtful stretches, and a regular sample."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from followspot.effects.palette import INK
from followspot.targets import describe_spans, united, within
from followspot.video import DrawableFrame

_MOST_DOUBTFUL, _MOST_SAMPLED, _LEAST_SAMPLED = 72, 48, 12  # pictures; at two a second, they take a minute
_SHEET_WIDTH, _TILE_AREA, _TALLEST_TILE = 1968, 320 * 180, 400
_GAP, _CAPTION, _HEADING = 8, 22, 44
_DOUBT_COLOUR, _PLAIN_COLOUR = (255, 170, 60), (215, 220, 230)


class ReviewSheet:
    def __init__(self, doubtful: Sequence[range], count: int, fps: float) -> None:
        self._fps, self._stretches = fps, _at_most(united(doubtful), _MOST_DOUBTFUL)
        self._doubtful = _frames_in(self._stretches, united(doubtful), fps)
        sampled = np.clip(round(count / fps), _LEAST_SAMPLED, _MOST_SAMPLED)
        self._sampled = sorted(set(np.linspace(0, count - 1, sampled).round().astype(int).tolist()))
        self._tiles: dict[int, tuple[Image.Image, float]] = {}

    def add(self, drawable: DrawableFrame, frame: int, pixel_aspect: float) -> None:
        if frame in self._doubtful or frame in self._sampled:
            ratio = drawable.width * pixel_aspect / drawable.height
            width = min(math.sqrt(_TILE_AREA * ratio), _TALLEST_TILE * ratio, _SHEET_WIDTH / 2)
            pixels = drawable.thumbnail(max(round(width), 2), max(round(width / ratio), 2))
            self._tiles[frame] = Image.fromarray(pixels), frame / self._fps if drawable.time is None else drawable.time

    def draw(self) -> Image.Image:
        width, height = next(iter(self._tiles.values()))[0].size
        step, line = max(width, 170) + _GAP, height + _CAPTION + _GAP
        columns = _SHEET_WIDTH // step
        sections = [
            (title, [frame for frame in frames if frame in self._tiles], colour)
            for title, frames, colour in (
                ("Doubtful stretches" if self._doubtful else "No frame is doubtful", self._doubtful, _DOUBT_COLOUR),
                ("A regular sample", self._sampled, _PLAIN_COLOUR),
            )
        ]
        heights = [_HEADING + line * math.ceil(len(frames) / columns) for _, frames, _ in sections]
        sheet = Image.new("RGB", (columns * step + _GAP, sum(heights)), INK)
        draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
        for (title, frames, colour), top in zip(sections, (0, heights[0]), strict=True):
            draw.text((_GAP, top + _HEADING / 2), title, colour, ImageFont.load_default(20), anchor="lm")
            for place, frame in enumerate(frames):
                x, y = _GAP + place % columns * step, top + _HEADING + place // columns * line
                tile, seconds = self._tiles[frame]
                stretch = self._doubtful[frame] if colour == _DOUBT_COLOUR else range(0)
                caption = f"{seconds // 60:.0f}:{seconds % 60 // 0.1 / 10:04.1f}  frame {frame}"
                sheet.paste(tile, (x, y))
                draw.text(
                    (x, y + height + 3),
                    caption + (f" of {describe_spans([stretch])}" if len(stretch) > 1 else ""),
                    colour,
                    font,
                )
        return sheet


def _at_most(spans: Sequence[range], most: int) -> Sequence[range]:
    """The nearest are joined."""
    if len(spans) <= most:
        return spans
    apart = [after.start - before.stop for before, after in pairwise(spans)]
    ends = [0, *sorted((np.argsort(apart)[len(spans) - most :] + 1).tolist()), len(spans)]
    return [range(spans[first].start, spans[stop - 1].stop) for first, stop in pairwise(ends)]


def _frames_in(stretches: Sequence[range], doubtful: Sequence[range], fps: float) -> dict[int, range]:
    """At least one for each stretch, and up to three a second while there is room."""
    members = [[frame for span in within(doubtful, stretch) for frame in span] for stretch in stretches]
    rate = min(3 / fps, (_MOST_DOUBTFUL - len(stretches)) / max(sum(map(len, members)), 1))
    chosen: dict[int, range] = {}
    for stretch, frames in zip(stretches, members, strict=True):
        count = min(1 + int(rate * len(frames)), len(frames))
        chosen |= {frames[int((place + 0.5) * len(frames) / count)]: stretch for place in range(count)}
    return chosen
