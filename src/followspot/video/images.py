"""Image files, or the pages of one, as a video."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from followspot.crops import to_rgb
from followspot.errors import InputError
from followspot.levels import Levels, is_deep, sampled_frames
from followspot.video.base import DamagedVideoError, Frames, Video, check_size
from followspot.video.frame import Frame
from followspot.video.stacks import list_pages, turn_to

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
Page = tuple[Path, int]


def list_images(folder: Path) -> list[Path]:
    """A folder's images in natural order, so 2.png comes before 10.png. Hidden files are left out."""
    files = [file for file in folder.iterdir() if file.suffix.lower() in IMAGE_SUFFIXES and file.name[0] != "."]
    if not files:
        raise InputError(f"{folder} holds no images ({', '.join(sorted(IMAGE_SUFFIXES))})")
    return sorted(files, key=_natural_key)


def open_images(files: Iterable[str | os.PathLike[str]], *, fps: float | None = None) -> Video:
    """These image files as a video, in the order given."""
    paths = list(map(Path, files))
    if not paths:
        raise InputError("the list of images is empty")
    return ImageSequence(paths[0].parent, paths).at_rate(fps)


def _natural_key(file: Path) -> tuple[list[Any], str]:
    parts = re.split(r"(\d+)", file.stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], file.name


@contextmanager
def _opened(file: Path) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(file)
        with image:
            check_size(file, *image.size)
            yield image
    except InputError:
        raise
    except UnidentifiedImageError:
        raise InputError(f"cannot read {file}: it is not an image") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read {file}: {getattr(error, 'strerror', None) or error}") from None


def _pages_of(file: Path) -> tuple[list[Page], bool]:
    with _opened(file) as image:
        pages, is_cut = list_pages(image, file.stat().st_size)
    return [(file, page) for page in pages], is_cut


class ImageSequence(Video):
    def __init__(self, path: Path, files: list[Path]) -> None:
        """If the first file has several pages, those of all files follow each other, as in a recording in parts."""
        self.name, self.path = str(path), path
        self._pages, self.is_cut_short = _pages_of(files[0])
        self._has_stacks = len(self._pages) > 1 or len(files) == 1
        self.is_cut_short &= self._has_stacks  # pages that were saved apart may still state the stack's count
        for file in files[1:]:
            if not self.is_cut_short:
                pages, self.is_cut_short = _pages_of(file) if self._has_stacks else ([(file, 0)], False)
                self._pages += pages
        self._files, self.expected_count = files, len(self._pages)
        (first,) = self._read(self._pages[:1])
        self.height, self.width = first.shape[:2]

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(self._files))

    @cached_property
    def _own_times(self) -> Sequence[float | None]:
        return [None] * len(self._pages)

    def _forwards(self, start: int, stop: int | None) -> Frames:
        yield from self._frames(range(self.count)[start:stop])
        if self.is_cut_short and start < self.count and (stop is None or stop > self.count):
            raise DamagedVideoError(f"{self._pages[-1][0]} is cut short: it stops after frame {self.count - 1}")

    def _backwards(self, start: int, stop: int) -> Frames:
        return self._frames(range(start, stop)[::-1])

    def _frames(self, indices: range) -> Frames:
        images = self._read(self._pages[index] for index in indices)
        for index in indices:
            try:
                pixels = next(images)
                height, width = pixels.shape[:2]
                if (width, height) != (self.width, self.height):
                    file = self._pages[index][0]
                    raise InputError(f"{file} is {width}x{height}, but the first image is {self.width}x{self.height}")
            except InputError as error:
                raise DamagedVideoError(f"stopped at frame {index}: {error}") from None
            if is_deep(pixels):
                pixels = to_rgb(self._levels.fitting(pixels).to_bytes(pixels))
            yield Frame(index, None, pixels)

    @cached_property
    def _levels(self) -> Levels:
        samples: list[NDArray[Any]] = []
        for index in sampled_frames(self.count):
            with suppress(InputError):  # reported when its turn comes
                samples += filter(is_deep, self._read([self._pages[index]]))
        return Levels().including(samples)

    def _read(self, pages: Iterable[Page]) -> Iterator[NDArray[Any]]:
        """Upright RGB, or two-dimensional arrays for grey of more than 8 bits."""
        # A file stays open for its pages, but those that it does not describe each need it afresh.
        for (file, _), group in groupby(pages, key=lambda page: (page[0], min(page[1], 0))):
            with _opened(file) as image:
                for _, page in group:
                    turn_to(image, page)
                    image.load()
                    upright = ImageOps.exif_transpose(image) if image.getexif() else image
                    is_ready = upright.mode[0] in "IF" or upright.mode == "RGB"
                    pixels = np.asarray(upright if is_ready else upright.convert("RGB"))
                    if not self._has_stacks and len(list_pages(image, file.stat().st_size)[0]) > 1:
                        raise InputError(f"{file} has several pages, unlike the first image; track it on its own")
                    yield pixels
