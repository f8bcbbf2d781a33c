"""A picture of where each target went."""

import math
from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from followspot.effects.boxes import label_of
from followspot.effects.lettering import lettering
from followspot.effects.palette import INK, colour_at
from followspot.targets import Tracks
from followspot.video import Video

PICTURE_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}

# Lengths are for a drawing that is halved at the end, which smooths its lines.
_LONGER_SIDE, _BORDER, _LEGEND, _LINE, _TEXT = 2400, 130, 620, 6, 32
_GREY = (190, 195, 205)


def plot_paths(video: Video, tracks: Tracks, colours: Mapping[str, int]) -> Image.Image:
    """The boxes' centres over a dimmed frame, with axes in pixels."""
    found = tracks.found().tracks
    shown = np.array([video.width * float(video.pixel_aspect), video.height])
    width, height = np.maximum(shown * _LONGER_SIDE / shown.max(), 1).astype(int).tolist()
    scale = np.array([width / video.width, height / video.height])
    first = min((int(track.frames[0]) for track in found if len(track)), default=0)
    scene = Image.fromarray(np.asarray(video.frame(first))).resize((width, height), Image.Resampling.BICUBIC)
    scene = Image.blend(scene, Image.new("RGB", scene.size, INK), 0.55)
    draw = ImageDraw.Draw(scene)
    for track in found:
        colour = colour_at(colours[track.name])
        lines = [(segment.centres * scale).clip(-99, 9999) for segment in track.segments()]
        for before, after in pairwise(lines):
            draw.line([*before[-1], *after[0]], _GREY, 2)
        for points in lines:
            draw.line(points.ravel().tolist(), colour, _LINE)
        for point, fill in ((lines[0][0], INK), (lines[-1][-1], colour)) if lines else ():
            draw.ellipse([*(point - 2.5 * _LINE), *(point + 2.5 * _LINE)], fill, colour, _LINE)

    page = Image.new("RGB", (width + _BORDER + _LEGEND, max(height, 600) + 2 * _BORDER), INK)
    page.paste(scene, (_BORDER, _BORDER))
    _draw_axes(ImageDraw.Draw(page), video, scale.tolist())
    _draw_legend(ImageDraw.Draw(page), tracks.names, colours, width + _BORDER + 50, page.height)
    return page.reduce(2)


def _draw_axes(draw: ImageDraw.ImageDraw, video: Video, scale: list[float]) -> None:
    font = ImageFont.load_default(_TEXT)
    rough = max(video.width, video.height, 10) / 10
    step = next(step for factor in (1, 2, 5, 10) if (step := factor * 10 ** int(math.log10(rough))) >= rough)
    for value in range(0, video.width + 1, step):
        x = _BORDER + value * scale[0]
        draw.line([x, _BORDER - 14, x, _BORDER], _GREY, 2)
        draw.text((x, _BORDER - 24), str(value), _GREY, font, anchor="ms")
    for value in range(0, video.height + 1, step):
        y = _BORDER + value * scale[1]
        draw.line([_BORDER - 14, y, _BORDER, y], _GREY, 2)
        draw.text((_BORDER - 24, y), str(value), _GREY, font, anchor="rm")


def _draw_legend(
    draw: ImageDraw.ImageDraw, names: list[str], colours: Mapping[str, int], left: int, height: int
) -> None:
    font = ImageFont.load_default(_TEXT)
    notes = ["Axes in pixels", "Ring: start. Dot: end", "Thin line: lost or absent"]
    room = (height - 2 * _BORDER) // (2 * _TEXT) - len(notes) - 1
    if len(names) > room:
        names, notes = names[:room], [f"and {len(names) - room} more", *notes]
    for place, text in enumerate([*map(label_of, names), *notes]):
        y = _BORDER + (2 * place + 1) * _TEXT
        if place < len(names):
            draw.line([left, y, left + 50, y], colour_at(colours[names[place]]), 2 * _LINE)
            letters = Image.fromarray(lettering(text, _TEXT))
            draw.bitmap((left + 60, y - letters.height // 2), letters, "white")
        else:
            draw.text((left, y), text, _GREY, font, anchor="lm")
