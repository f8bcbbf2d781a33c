"""Text files with a line per frame: ground truth and results, as every benchmark writes them."""

import math
import re
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from followspot.errors import InputError, naming
from followspot.numerals import NumberReader, cells_of, delimiter_of
from followspot.text import as_text, read_bytes

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_TO_SPACES = str.maketrans(',;\t"()[]', " " * 8)
_DECIMAL_COMMAS = re.compile(r'\d,\d+"?[;\t ]+"?-?\d+,\d|"-?\d+,\d+"')


@dataclass(frozen=True, eq=False)
class Regions:
    boxes: Floats  # [N, 4]: a polygon's bounds; NaN on a line with a code
    polygons: Floats | None = None  # [N, 8] if any line has one; NaN on the other lines
    codes: Floats | None = None  # [N] if any line is a lone number, such as VOT's 1 and 2; NaN on the other lines


def read_text(path: Path) -> str:
    try:
        with naming(f"cannot read {path}"):
            return "\n".join([*as_text(read_bytes(path)).read().splitlines(), ""])
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def read_numbers(path: Path) -> Floats:
    """Every number in a file, however they are laid out."""
    words = read_text(path).translate(_TO_SPACES).split()
    try:
        return np.array(words, np.float64)
    except ValueError as error:
        raise InputError(f"{path} should hold only numbers: {error}") from None


def read_rows(path: Path, widths: tuple[int, ...], expected: str) -> tuple[Floats, NDArray[np.intp]]:
    """A row for each line that is not blank, padded with NaN, and how many numbers each has."""
    text = read_text(path)
    if "." not in text and "," in text and any(mark in text for mark in ';\t "') and _DECIMAL_COMMAS.search(text):
        text = _with_decimal_points(path, text, widths)
    spaced = text.translate(_TO_SPACES)
    if not spaced.strip():
        raise InputError(f"{path} is empty")
    try:
        rows = np.loadtxt(spaced.splitlines(), ndmin=2, comments=None)
    except ValueError:
        rows = np.empty((0, 0))
    counts = np.full(len(rows), rows.shape[1])
    if rows.shape[1] not in widths or np.isinf(rows).any():  # lines of several kinds, or a fault to point at
        lines = [(index, words) for index, line in enumerate(spaced.splitlines()) if (words := line.split())]
        rows, counts = np.full((len(lines), max(widths)), np.nan), np.array([len(words) for _, words in lines])
        for row, (index, words) in zip(rows, lines, strict=True):
            try:
                values = [float(word) for word in words]
            except ValueError:
                values = []
            if len(values) not in widths or math.inf in map(abs, values):
                found = text.splitlines()[index].strip()[:60]
                raise InputError(f"{path}, line {index + 1}: expected {expected}, found {found!r}")
            row[: len(values)] = values
    return rows, counts


def _with_decimal_points(path: Path, text: str, widths: tuple[int, ...]) -> str:
    counts = {len(line.split()) for line in text.translate(_TO_SPACES).splitlines()}
    if max(counts) <= 4:
        return text
    if counts <= {0, *widths}:  # four numbers with decimal commas would pass for a polygon
        raise InputError(f"{path}: its commas could be decimal commas or separate numbers; write 1.5, not 1,5")
    reader = NumberReader(delimiter_of(text.strip().partition("\n")[0]))
    with naming(path):
        lines = [
            [repr(reader.read("a cell", cell, number)) if "," in cell else cell for cell in cells_of(line)]
            for number, line in enumerate(text.splitlines(), 1)
        ]
        reader.finish()
    return "\n".join(map(" ".join, lines))


def _read_binary_rows(path: Path) -> tuple[Floats, NDArray[np.intp]]:
    """The VOT toolkit's own results: a version and a count, then for each frame a kind and its numbers."""
    kinds = {b"\0": "<xI", b"\1": "<x4f", b"\2\4\0": "<3x8f"}  # a code, a box, a polygon with four corners
    data, place, rows = path.read_bytes(), 6, []
    try:
        for _ in range(struct.unpack_from("<2xI", data)[0]):
            form = kinds.get(data[place : place + 1]) or kinds[data[place : place + 3]]
            rows.append(struct.unpack_from(form, data, place))
            place += struct.calcsize(form)
    except (KeyError, struct.error):
        raise InputError(f"{path}, frame {len(rows)}: expected a box or four corners in VOT's binary format") from None
    padded = np.array([(*row, *[np.nan] * (8 - len(row))) for row in rows]).reshape(-1, 8)
    return padded, np.array([len(row) for row in rows])


def read_regions(path: Path) -> Regions:
    """Lines of `x,y,w,h`, of four corners, or of one code; separated by commas, tabs or spaces."""
    if path.suffix == ".bin":
        rows, counts = _read_binary_rows(path)
    else:
        rows, counts = read_rows(path, (1, 4, 8), "x,y,w,h or the 8 numbers of a polygon")
    is_code, is_polygon = counts == 1, counts == 8
    boxes = np.full((len(rows), 4), np.nan)
    if rows.shape[1] >= 4:
        boxes[:] = rows[:, :4]
    polygons = np.where(is_polygon[:, None], rows, np.nan) if is_polygon.any() else None
    if polygons is not None:
        boxes[is_polygon] = bounds(rows[is_polygon])
    boxes[np.isnan(boxes.sum(1))] = np.nan
    return Regions(boxes, polygons, np.where(is_code, rows[:, 0], np.nan) if is_code.any() else None)


def bounds(polygons: Floats) -> Floats:
    """The upright boxes around polygons [N, 8]."""
    corners = np.ascontiguousarray(polygons.T).reshape(4, 2, -1)
    low = corners.min(0)
    return np.concatenate([low, corners.max(0) - low]).T
