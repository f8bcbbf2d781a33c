"""Knowing a clip by what it holds, whatever its name, place or date."""

import hashlib
from collections.abc import Sequence
from typing import TypeVar

from followspot.video.base import Video

T = TypeVar("T")

# Projects store the result, so neither these numbers nor the method may ever change.
_BLOCK = 2**17
_MOST_BLOCKS = 256
_MOST_FILES = 64


def content_of(video: Video) -> str:
    """A digest of the size of each of its files, and of up to 32 MiB spread evenly through them."""
    digest = hashlib.sha256(",".join(str(path.stat().st_size) for path in video.files).encode())
    chosen = _spread(video.files, _MOST_FILES)
    for path in chosen:
        with path.open("rb") as file:
            for start in _spread(range(0, path.stat().st_size, _BLOCK), _MOST_BLOCKS // len(chosen)):
                file.seek(start)
                digest.update(file.read(_BLOCK))
    return digest.hexdigest()[:32]


def _spread(items: Sequence[T], most: int) -> Sequence[T]:
    """The first and the last are among them."""
    return items if len(items) <= most else [items[place * (len(items) - 1) // (most - 1)] for place in range(most)]
