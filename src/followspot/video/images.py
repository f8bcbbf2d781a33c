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

from followspot.errors import InputError
from followspot.video.base import DamagedVideoError, Frames, Video, check_size
from followspot.video.colour import Levels
from followspot.video.frame import Frame

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


def list_images(folder: Path) -> list[Path]:
    """A folder's images in natural order, so 2.png comes before 10.png. Hidden files are left out."""
    files = [file for file in folder.iterdir() if file.suffix.lower() in IMAGE_SUFFIXES and file.name[0] != "."]
    if not files:
        raise InputError(f"{folder} holds no images ({', '.join(sorted(IMAGE_SUFFIXES))})")
    return sorted(files, key=_natural_key)


def open_images(files: Iterable[str | os.PathLike[str]], *, fps: float | None = None) -> Video:
    """These image files as a video, in the order given."""
    pages = [(Path(file), 0) for file in files]
    if not pages:
        raise InputError("the list of images is empty")
    return ImageSequence(pages[0][0].parent, pages, fps)


def _natural_key(file: Path) -> tuple[list[Any], str]:
    parts = re.split(r"(\d+)", file.stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], file.name


@contextmanager
def _opened(file: Path) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(file)
        with image:
            check_size(file, *image.size)
            yield image
    except InputError:
        raise
    except UnidentifiedImageError:
        raise InputError(f"cannot read {file}: it is not an image") from None
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read {file}: {getattr(error, 'strerror', None) or error}") from None


class ImageSequence(Video):
    def __init__(self, path: Path, pages: list[tuple[Path, int]], fps: float | None) -> None:
        self.name, self.path, self.fps = str(path), path, fps
        self.expected_count = len(pages)
        self._pages = pages
        (first,) = self._read(pages[:1])
        self.height, self.width = first.shape[:2]

    @classmethod
    def from_pages(cls, file: Path, fps: float | None) -> "ImageSequence":
        with _opened(file) as image:
            count = getattr(image, "n_frames", 1)
        return cls(file, [(file, page) for page in range(count)], fps)

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(file for file, _ in self._pages))

    @cached_property
    def times(self) -> Sequence[float | None]:
        return [index / self.fps if self.fps else None for index in range(len(self._pages))]

    def _forwards(self, start: int, stop: int | None) -> Frames:
        return self._frames(range(self.count)[start:stop])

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
            yield Frame(index, self.times[index], self._levels.to_rgb(pixels) if pixels.ndim == 2 else pixels)

    @cached_property
    def _levels(self) -> Levels:
        pages = self._pages[:1], [self._pages[self.count // 2]], self._pages[-1:]
        samples: list[NDArray[Any]] = []
        for page in pages:
            with suppress(InputError):  # reported when its turn comes
                samples += self._read(page)
        return Levels.of(samples)

    @staticmethod
    def _read(pages: Iterable[tuple[Path, int]]) -> Iterator[NDArray[Any]]:
        """Upright RGB, or two-dimensional arrays for grey of more than 8 bits."""
        for file, group in groupby(pages, key=lambda page: page[0]):
            with _opened(file) as image:
                for _, page in group:
                    image.seek(page)
                    image.load()
                    upright = ImageOps.exif_transpose(image) if image.getexif() else image
                    is_ready = upright.mode[0] in "IF" or upright.mode == "RGB"
                    yield np.asarray(upright if is_ready else upright.convert("RGB"))
