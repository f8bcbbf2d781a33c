"""The pages of a file that holds many images."""

import math
import re
import warnings
from contextlib import suppress
from pathlib import Path

from PIL import Image
from PIL.TiffImagePlugin import COMPRESSION, IMAGEDESCRIPTION, STRIPBYTECOUNTS, STRIPOFFSETS, TiffImageFile

_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_SUBFILE_TYPE, _THUMBNAIL = 254, 1
_METAMORPH_PLANES = 33629


def is_tiff(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in _SIGNATURES


def list_pages(image: Image.Image, size: int) -> tuple[list[int], bool]:
    """The pages that are frames, and whether the file of `size` bytes is cut short.

    ImageJ, MetaMorph and tifffile may describe only the first page, and store the others' pixels straight after it.
    Such a page is given as minus the number of bytes that it lies beyond the first.
    """
    if not isinstance(image, TiffImageFile):
        return list(range(1 if image.format == "MPO" else getattr(image, "n_frames", 1))), False
    stated, tags = _stated_count(image), image.tag_v2
    start, length = min(tags.get(STRIPOFFSETS, [0])), sum(tags.get(STRIPBYTECOUNTS, [0]))
    is_plain = tags.get(COMPRESSION, 1) == 1 and length > 0
    pages, is_cut = _described_pages(image) if image.is_animated else ([0], False)
    if stated > 1 and len(pages) == 1 and is_plain:
        count = max(1, min(stated, (size - start) // length))
        return [-page * length for page in range(count)], count < stated
    return pages, is_cut or len(pages) < stated


def turn_to(image: Image.Image, page: int) -> None:
    """A page below 0 needs an image that was just opened."""
    if page >= 0:
        image.seek(page)
    elif isinstance(image, TiffImageFile):
        image.tile = [tile._replace(offset=tile.offset - page) for tile in image.tile]


def _stated_count(image: TiffImageFile) -> int:
    description = str(image.tag_v2.get(IMAGEDESCRIPTION, ""))
    if found := re.search(r"(?s)^ImageJ=.*\nimages=(\d{1,9})", description):
        return int(found[1])
    if '"truncated": true' in description and (found := re.search(r'"shape": \[([\d, ]{1,99})\]', description)):
        return math.prod(map(int, re.findall(r"\d+", found[1]))) // (image.width * image.height * len(image.getbands()))
    return len(image.tag_v2.get(_METAMORPH_PLANES, ()))


def _described_pages(image: TiffImageFile) -> tuple[list[int], bool]:
    """Each page points to the next. Pillow only warns where one points past the file's end."""
    pages = [0]
    with warnings.catch_warnings(action="error", category=UserWarning), suppress(EOFError):
        try:
            while True:
                image.seek(image.tell() + 1)
                if not image.tag_v2.get(_SUBFILE_TYPE, 0) & _THUMBNAIL:
                    pages.append(image.tell())
        except (UserWarning, OSError, SyntaxError, TypeError, ValueError):
            return pages, True
    return pages, False
