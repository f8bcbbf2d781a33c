"""A frame to draw on, kept in the video's own colours so that untouched pixels stay as they were."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace
from numpy.typing import ArrayLike, NDArray

from followspot.boxes import Box
from followspot.crops import Pixels
from followspot.video.colour import FULL_RANGE, Yuv, plane_rows, reformat
from followspot.video.frame import Frame, Orientation
from followspot.video.hdr import signal_of
from followspot.video.shifting import copy_shifted

Colour = tuple[int, int, int]

_ENCODABLE = {(1, 1): "yuv420p", (0, 1): "yuv422p", (0, 0): "yuv444p"}
# The shares of red and blue in luma, by AVColorSpace. Any other is taken for BT.601.
_LUMA_SHARES = {1: (0.2126, 0.0722), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
_FINE_PIXELS = 10**6  # beyond this, half a pixel is a fine enough step, and a sample for colour; finer ones take long
_STRIP_ROWS = 96
_BT601_SHARES = (0.299, 0.114)


class Mask(NamedTuple):
    """Opacity from 0 to 255. It lies within the frame, on whole chroma samples."""

    left: int
    top: int
    alpha: NDArray[np.uint8]

    @property
    def box(self) -> Box:
        return Box(self.left, self.top, *self.alpha.shape[::-1])


class DrawableFrame:
    """`planes` are upright views of `picture`, which lies as the source's pixels do. Coordinates are upright."""

    def __init__(self, picture: av.VideoFrame, orientation: Orientation, time: float | None) -> None:
        self.picture, self.orientation, self.time = picture, orientation, time
        self.depth = picture.format.components[0].bits
        dtype = np.uint8 if self.depth == 8 else "<u2"
        self.planes = [orientation.upright(plane_rows(plane, dtype)[:, : plane.width]) for plane in picture.planes]
        self.height, self.width = self.planes[0].shape

    @classmethod
    def of(cls, frame: Frame) -> "DrawableFrame":
        height, width = frame.stored.shape[:2]
        is_even = not (width % 2 or height % 2)  # encoders can't subsample the chroma of an odd size
        if isinstance(frame.stored, Yuv):
            return cls(_copied(frame.stored, is_even), frame.orientation, frame.time)
        picture = reformat(
            av.VideoFrame.from_ndarray(np.ascontiguousarray(frame.stored), "rgb24"),
            format="yuv420p" if is_even else "yuv444p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        return cls(picture, frame.orientation, frame.time)

    def window(self, left: float, top: float, width: int, height: int) -> "DrawableFrame":
        """A copy of a part, at fractions of a pixel since whole steps would judder, and black beyond the picture."""
        part = self._blank(width, height)
        for source, target, black in zip(self.planes, part.planes, self.extremes[0], strict=True):
            down, across = self.steps(source)
            y, x = top / down, left / across
            if width * height > _FINE_PIXELS:
                parts = 2 if source is self.planes[0] else 1
                y, x = round(y * parts) / parts, round(x * parts) / parts
            copy_shifted(source, target, y, x, black, self.depth)
        return part

    def resized(self, width: int, height: int) -> "DrawableFrame":
        width, height = (height, width) if self.orientation.transpose else (width, height)
        picture = reformat(self.picture, width=width, height=height, interpolation="BICUBIC")
        return DrawableFrame(picture, self.orientation, self.time)

    def _blank(self, width: int, height: int) -> "DrawableFrame":
        """The same moment and colours in another size, with its pixels not yet set."""
        size = (height, width) if self.orientation.transpose else (width, height)
        picture = av.VideoFrame(*size, self.picture.format.name)
        picture.colorspace, picture.color_range = self.picture.colorspace, self.picture.color_range
        picture.color_trc = self.picture.color_trc
        return DrawableFrame(picture, self.orientation, self.time)

    def windows(self, box: Box) -> Iterator[NDArray[Any]]:
        """Each plane's samples that the box touches. There are none if it is off the frame."""
        left, top, right, bottom = np.clip(box.corners, 0, (self.width, self.height) * 2).tolist()
        if left < right and top < bottom:
            for plane in self.planes:
                down, across = self.steps(plane)
                yield plane[int(top / down) : math.ceil(bottom / down), int(left / across) : math.ceil(right / across)]

    def steps(self, plane: NDArray[Any]) -> tuple[int, int]:
        """Pixels to a sample, down and across."""
        return self.height // plane.shape[0], self.width // plane.shape[1]

    def fill(self, box: Box, colour: Colour) -> None:
        for window, value in zip(self.windows(box), self.samples(colour), strict=False):
            window[:] = value

    def paint(self, mask: NDArray[np.uint8], left: int, top: int, colour: Colour) -> None:
        """Blends a colour in by a mask from 0 to 255. What falls off the frame is left out."""
        rows, columns = np.nonzero(mask)
        alpha = mask[rows, columns] / np.float32(255)
        rows, columns = rows + top, columns + left
        inside = (rows >= 0) & (rows < self.height) & (columns >= 0) & (columns < self.width)
        rows, columns, alpha = rows[inside], columns[inside], alpha[inside]
        for plane, value in zip(self.planes, self.samples(colour), strict=True):
            down, across = self.steps(plane)
            where = rows // down, columns // across
            plane[where] = plane[where] * (1 - alpha) + value * alpha + 0.5

    def blend(self, mask: Mask, layers: Sequence[NDArray[Any] | int]) -> None:
        """Lays a value, or samples of the mask's extent, over each plane."""
        for window, layer, plane in zip(self.windows(mask.box), layers, self.planes, strict=False):
            down, across = self.steps(plane)
            alpha, source = mask.alpha[::down, ::across], np.broadcast_to(np.asarray(layer, window.dtype), window.shape)
            for top in range(0, len(window), _STRIP_ROWS):
                rows = slice(top, top + _STRIP_ROWS)
                _blend_strip(window[rows], source[rows], alpha[rows])

    def thumbnail(self, width: int, height: int) -> Pixels:
        width, height = (height, width) if self.orientation.transpose else (width, height)
        small = reformat(self.picture, width=width, height=height, format="rgb24", interpolation="AREA")
        return np.ascontiguousarray(self.orientation.upright(small.to_ndarray()))

    def samples(self, colour: Colour) -> list[int]:
        """Its value in each plane."""
        return [int(value) for value in self.samples_of(colour)]

    def samples_of(self, colours: ArrayLike) -> list[NDArray[Any]]:
        red, green, blue = np.moveaxis(signal_of(colours, self.picture.color_trc), -1, 0)
        kr, kb = _LUMA_SHARES.get(self.picture.colorspace, _BT601_SHARES)
        luma = kr * red + (1 - kr - kb) * green + kb * blue
        black, luma_span, chroma_span = (0, 255, 254) if self.picture.color_range == FULL_RANGE else (16, 219, 224)
        chroma = (128 + chroma_span * (part - luma) / (2 - 2 * share) for part, share in ((blue, kb), (red, kr)))
        return [np.rint(value) * (1 << self.depth - 8) for value in (black + luma_span * luma, *chroma)]

    @property
    def extremes(self) -> tuple[list[int], list[int]]:
        """Black, and the most that the signal holds, which on HDR is far above white."""
        black = self.samples((0, 0, 0))
        most = (1 << self.depth) - 1 if self.picture.color_range == FULL_RANGE else 235 << self.depth - 8
        return black, [most, *black[1:]]


def _blend_strip(window: NDArray[Any], source: NDArray[Any], alpha: NDArray[np.uint8]) -> None:
    """Most of a mask is solid, and a copy takes a tenth of the time."""
    solid = np.flatnonzero(alpha.min(0) == 255)
    start, stop = (solid[0], solid[-1] + 1) if len(solid) and np.ptp(solid) < len(solid) else (0, 0)
    window[:, start:stop] = source[:, start:stop]
    wide: Any = np.uint16 if window.itemsize == 1 else np.uint32
    for part in np.s_[:, :start], np.s_[:, stop:]:
        weight = alpha[part].astype(wide)
        weight += weight >> 7  # out of 256
        window[part] = (window[part] * (256 - weight) + source[part].astype(wide) * weight + 128) >> 8


def _copied(source: Yuv, is_even: bool) -> av.VideoFrame:
    """The decoder still needs its own pixels. Encoders take 8 or 10 bits, and three kinds of chroma."""
    height, width = source.shape
    shifts = source.chroma_shifts if is_even and source.chroma_shifts in _ENCODABLE else (0, 0)
    picture = av.VideoFrame(width, height, _ENCODABLE[shifts] + ("10le" if source.depth > 8 else ""))
    picture.colorspace, picture.color_range, picture.color_trc = source.matrix, source.range, source.transfer
    for place, (samples, plane) in enumerate(zip(source.planes, picture.planes, strict=True)):
        if place and shifts != source.chroma_shifts:
            samples = samples.repeat(1 << source.chroma_shifts[0], 0).repeat(1 << source.chroma_shifts[1], 1)
        if source.depth not in (8, 10):
            samples = samples >> (source.depth - 10) if source.depth > 10 else samples << 1
        plane_rows(plane, samples.dtype)[:, : plane.width] = samples[: plane.height, : plane.width]
    return picture
