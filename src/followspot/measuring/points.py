"""Pixel coordinates, as users give them and as arrays."""

import re
from collections.abc import Iterable
from typing import SupportsFloat

import numpy as np
from numpy.typing import NDArray

from followspot.errors import InputError

Values = NDArray[np.float64]
Flags = NDArray[np.bool_]
NumbersLike = Iterable[SupportsFloat] | Iterable[Iterable[SupportsFloat]] | str
_FURTHEST = 1e7  # pixels


def as_numbers(value: NumbersLike, what: str) -> tuple[float, ...]:
    """From text such as '10,20,30,40', from numbers, or from pairs of them."""
    try:
        parts = re.split(r"\s*[,;]\s*|\s+", value.strip("()[] \t")) if isinstance(value, str) else list(value)
        flat = [each for part in parts for each in ([part] if isinstance(part, str) else _listed(part))]
        numbers = tuple(map(float, flat))
    except (TypeError, ValueError):
        raise InputError(f"{what} takes numbers with commas between them, not {value!r:.80}") from None
    if not all(abs(number) <= _FURTHEST for number in numbers):
        raise InputError(f"{what} has a value that is not a number of pixels: {spelled(numbers):.80}")
    return numbers


def _listed(part: object) -> list:
    return list(part) if isinstance(part, Iterable) else [part]


def spelled(numbers: Iterable[float]) -> str:
    """Text that reads back as the same numbers."""
    return ",".join(repr(number).removesuffix(".0") for number in numbers)
