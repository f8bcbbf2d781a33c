"""Writing columns of numbers and names as a CSV."""

import re
from collections.abc import Mapping
from itertools import groupby
from typing import Any, TextIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from followspot.formats.sheets import escape_cell

_ROWS_AT_ONCE = 20_000
_DECIMALS = 6  # or more, to give a column's largest value as many digits


def write_table(table: Mapping[str, NDArray[Any]], file: TextIO) -> None:
    """NaN is an empty cell. Names are in columns of objects."""
    print(",".join(map(_cell, table)), file=file)
    blocks: list[NDArray[Any]] = []
    for are_names, columns in groupby(table.values(), key=lambda column: column.dtype == object):
        cells = [*map(_name_cells if are_names else _rounded, columns)]
        blocks += cells if are_names else [np.column_stack(cells)]
    for start in range(0, len(blocks[0]), _ROWS_AT_ONCE):
        parts = (block[start : start + _ROWS_AT_ONCE] for block in blocks)
        texts = [part.tolist() if part.dtype == object else _spelled(part) for part in parts]
        print("\n".join(map(",".join, zip(*texts, strict=True))), file=file)


def _cell(text: str) -> str:
    text = escape_cell(text)
    return '"' + text.replace('"', '""') + '"' if re.search('[",\r\n]', text) else text


def _name_cells(column: NDArray[Any]) -> NDArray[Any]:
    known = {text: _cell(text) for text in set(column)}
    return np.fromiter(map(known.__getitem__, column), object)


def _rounded(column: NDArray[Any]) -> NDArray[Any]:
    largest = np.fmax.reduce(abs(column), initial=10.0**-_DECIMALS, dtype=float)
    return column.astype(float).round(_DECIMALS - min(int(np.log10(largest)), 0)) + 0.0


def _spelled(rows: NDArray[np.float64]) -> list[str]:
    """msgspec spells one flat list of numbers several times faster than Python spells rows."""
    text = msgspec.json.encode(rows.ravel().tolist())[1:-1] + b","
    letters = np.frombuffer(bytearray(text.replace(b".0,", b",").translate(None, b"nul")), np.uint8)  # NaN is null
    width = rows.shape[1]
    letters[np.flatnonzero(letters == ord(","))[width - 1 :: width]] = ord("\n")
    return letters.tobytes().decode().splitlines()
