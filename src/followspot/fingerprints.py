"""Telling whether finished work can be reused: it can while the fingerprint of its inputs is the same."""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np


def fingerprint(*inputs: object, by_content: bool = False) -> str:
    """Twenty characters that change with any input: plain values, ranges, arrays, paths, and dataclasses of those.

    A `Path` stands for what it holds and not for its place, so work can be moved. A file counts by its size and time
    of change, or `by_content`, which is slower but the same on every machine. A folder counts by the names and files
    in it at any depth, hidden ones aside.
    """

    def plain(value: object) -> object:
        if isinstance(value, Path):
            return _held_by(value, file_digest if by_content else _size_and_time)
        if isinstance(value, np.ndarray | np.generic):
            return value.shape, value.dtype.str, hashlib.sha256(value.tobytes()).hexdigest()
        if isinstance(value, range):
            return repr(value)
        if is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in fields(value)}
        raise TypeError(f"a {type(value).__name__} has no fingerprint")

    return hashlib.sha256(json.dumps(inputs, sort_keys=True, default=plain).encode()).hexdigest()[:20]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _size_and_time(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _held_by(path: Path, describe: Callable[[Path], object], above: tuple[str, ...] = ()) -> object:
    """None for what is missing or unreadable, which the work itself reports. Links are followed, but not in circles."""
    try:
        if path.is_file():
            return describe(path)
        if (real := os.path.realpath(path)) in above:
            return None
        inside = (each for each in path.iterdir() if not each.name.startswith((".", "__pycache__")))
        return {each.name: _held_by(each, describe, (*above, real)) for each in inside}
    except OSError:
        return None
