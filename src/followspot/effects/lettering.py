"""Text in any common script, as opacity. HarfBuzz does the work, since Pillow joins and orders letters only where the
system happens to have FriBiDi, and uses one font at a time."""

import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import uharfbuzz as hb
from numpy.typing import NDArray

from followspot.errors import InputError

_FOLDER = Path(__file__).with_name("fonts")
_UNITS = 64  # to a pixel
_LINE, _BASELINE, _PADDING = 1.5, 0.41, 0.35  # in font sizes; the baseline is counted from the bottom


class _Run(NamedTuple):
    text: str
    font: Path
    level: int


@lru_cache(maxsize=2048)
def lettering(text: str, size: int, font: str | None = None) -> NDArray[np.uint8]:
    """Centred lines with a little room around them, in an even width and height. `font` is tried before our own."""
    lines = [_line(line, size, font) for line in text.splitlines() or [""]]
    width = max(line.shape[1] for line in lines)
    return np.vstack([np.pad(line, ((0, 0), ((width - line.shape[1]) // 2,) * 2)) for line in lines])


def undrawable(text: str, font: str | None = None) -> str:
    """The characters that no font has."""
    visible = (each for each in dict.fromkeys(text) if unicodedata.category(each)[0] not in "CZM")
    return "".join(each for each in visible if _font_for(each, font) is None)


def _line(text: str, size: int, own: str | None) -> NDArray[np.uint8]:
    glyphs, pen = [], 0
    for run, path, level in _runs(text, own):
        font, buffer = hb.Font(_font(path).face), hb.Buffer()
        font.scale = size * _UNITS, size * _UNITS
        buffer.add_str(run)
        buffer.guess_segment_properties()
        buffer.direction = "rtl" if level == 1 else "ltr"
        hb.shape(font, buffer)
        for glyph, place in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            glyphs.append((font, glyph.codepoint, pen + place.x_offset, place.y_offset))
            pen += place.x_advance
    width, height = 2 * round(pen / _UNITS / 2 + _PADDING * size), 2 * round(_LINE * size / 2)
    raster = hb.RasterDraw()
    raster.scale_factor = _UNITS, _UNITS
    raster.extents = hb.RasterExtents(-round(_PADDING * size), -round(_BASELINE * size), width, height, 0)
    for font, glyph, x, y in glyphs:
        raster.transform = 1, 0, 0, 1, x, y
        raster.draw_glyph(font, glyph)
    return np.frombuffer(raster.render().buffer, np.uint8).reshape(height, -1)[::-1, :width]


def _runs(text: str, own: str | None) -> list[_Run]:
    """Pieces with one font and one direction, from left to right."""
    marked = groupby(zip(text, _fonts_of(text, own), _levels_of(text), strict=True), lambda each: each[1:])
    runs = [_Run("".join(each[0] for each in run), *kind) for kind, run in marked]
    for turned_levels in {2}, {1, 2}:
        groups = groupby(runs, lambda run: run.level in turned_levels)  # noqa: B023 (used up on the next line)
        runs = [run for is_turned, group in groups for run in list(group)[:: -1 if is_turned else 1]]
    return runs


def _levels_of(text: str) -> list[int]:
    """Unicode's levels, for plain names: 1 runs from right to left, and 2 from left to right within it."""
    kinds = [unicodedata.bidirectional(each) for each in text]
    base = int(next((kind for kind in kinds if kind in ("L", "R", "AL")), "L") != "L")
    levels, side, last, waiting = list[int](), base, base, 0  # spaces and signs wait for what follows them
    for kind in kinds:
        if kind not in ("L", "R", "AL", "EN", "AN") and (kind != "NSM" or waiting):
            waiting += 1
            continue
        before, side = side, {"L": 0, "R": 1, "AL": 1, "AN": 1}.get(kind, side)
        level = last if kind == "NSM" else 1 if kind in ("R", "AL") else 2 if side or base else 0
        levels += [(1 if side else level) if before == side else base] * waiting + [level]
        last, waiting = level, 0
    return levels + [base] * waiting


def _fonts_of(text: str, own: str | None) -> Iterator[Path]:
    """A mark or a joiner has to be shaped with its letter."""
    path = _shipped()[0]
    for each in text:
        is_attached = unicodedata.category(each) in ("Mn", "Mc", "Me", "Cf")
        if not (is_attached and _font(path).get_nominal_glyph(ord(each))):
            path = _font_for(each, own) or path
        yield path


def _font_for(character: str, own: str | None) -> Path | None:
    paths = [Path(own), *_shipped()] if own else _shipped()
    return next((path for path in paths if _font(path).get_nominal_glyph(ord(character))), None)


@cache
def _shipped() -> list[Path]:
    """Latin, Greek and Cyrillic come first."""
    return sorted(_FOLDER.glob("*.tt[fc]"), key=lambda path: path.name)


@cache
def _font(path: Path) -> hb.Font:
    if not path.is_file() or not (face := hb.Face(path.read_bytes())).glyph_count:
        raise InputError(f"cannot read {path}: a font is a TrueType or OpenType file")
    return hb.Font(face)
