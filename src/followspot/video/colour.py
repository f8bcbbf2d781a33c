"""From a decoder's pixel formats to RGB."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from followspot.crops import Pixels

_PLANAR = re.compile(r"yuv([ja]?)(444|422|420|440|411)p(?:(\d+)le)?")
# How far a pixel's row and column are shifted to find its chroma sample.
_CHROMA_SHIFTS = {"444": (0, 0), "422": (0, 1), "420": (1, 1), "440": (1, 0), "411": (0, 2)}
# AVColorSpace values that swscale knows: BT.709, FCC, BT.601 twice, SMPTE 240M and BT.2020.
_MATRICES = {1, 4, 5, 6, 7, 9}
UNTAGGED_MATRIX, FULL_RANGE = 2, 2
_KEPT_CONVERTERS, _LARGEST_KEPT = 24, 2**18  # for each thread; pixels
_local = threading.local()


def reformat(frame: av.VideoFrame, **changes: Any) -> av.VideoFrame:
    """Keeps one swscale context a thread, since making one costs more than converting a crop."""
    if not hasattr(_local, "reformatter"):
        _local.reformatter = VideoReformatter()
    return _local.reformatter.reformat(frame, threads=1, **changes)


def plane_rows(plane: Any, dtype: Any = np.uint8) -> NDArray[Any]:
    """A view of a plane whose rows include their padding."""
    return np.frombuffer(plane, dtype).reshape(plane.height, -1)


@dataclass(frozen=True, slots=True, eq=False)
class Yuv:
    """A frame's three planes, as the decoder left them."""

    planes: list[NDArray[Any]]
    shape: tuple[int, int]
    chroma_shifts: tuple[int, int]
    depth: int
    matrix: int
    range: int
    transfer: int

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Yuv | None":
        match = _PLANAR.fullmatch(frame.format.name)
        if match is None or frame.planes[0].line_size < 0:
            return None
        depth = int(match[3] or 8)
        return cls(
            [plane_rows(plane, np.uint8 if depth == 8 else "<u2") for plane in frame.planes[:3]],
            (frame.height, frame.width),
            _CHROMA_SHIFTS[match[2]],
            depth,
            frame.colorspace if frame.colorspace in _MATRICES else UNTAGGED_MATRIX,
            FULL_RANGE if match[1] == "j" else frame.color_range,
            frame.color_trc,
        )

    def cropped(self, top: int, left: int, shape: tuple[int, int]) -> "Yuv":
        luma, *chroma = self.planes
        rows, columns = top >> self.chroma_shifts[0], left >> self.chroma_shifts[1]
        return replace(self, planes=[luma[top:, left:], *(plane[rows:, columns:] for plane in chroma)], shape=shape)

    def to_rgb(self, rows: Any, columns: Any, arrange: Callable[[NDArray[Any]], NDArray[Any]]) -> Pixels:
        """The pixels on two rising ranges, laid out by `arrange`.

        They are copied into a small 8-bit 4:2:2 frame. For that format swscale has a SIMD routine that looks at one
        pair of pixels at a time, so a pixel's value does not depend on the region around it.
        """
        row_shift, column_shift = self.chroma_shifts
        chroma_rows = _subsampled(rows, row_shift)
        first, last = columns[0], columns[-1]
        keeps_pairs = columns.step == 1 and column_shift == 1
        # Pixels that don't come in pairs sharing their chroma get a pair each.
        used = slice(first % 2, first % 2 + len(columns)) if keeps_pairs else slice(0, 2 * len(columns), 2)
        count = len(rows)
        converter = _converter(-(-used.stop // 32) * 32, -(-count // 8) * 8, self.matrix, self.range)
        luma, *chroma = converter.planes
        luma[:count, used] = self._bytes(
            self.planes[0][rows.start : rows.stop : rows.step, first : last + 1 : columns.step]
        )
        wanted = _subsampled(columns, column_shift) if not keeps_pairs else slice(first >> 1, (last >> 1) + 1)
        for plane, target in zip(self.planes[1:], chroma, strict=True):
            if isinstance(wanted, slice):
                samples = plane[chroma_rows, wanted]
            else:
                samples = plane[chroma_rows, : wanted[-1] + 1].take(wanted, axis=1)
            target[:count, : samples.shape[1]] = self._bytes(samples)
        # NumPy moves a pixel several times faster as one item of three bytes than as three items.
        pixels = arrange(converter.run()[:count, used])
        pixels = pixels.copy() if converter.is_shared else np.ascontiguousarray(pixels)
        return pixels.view(np.uint8).reshape(*pixels.shape, 3)

    def _bytes(self, samples: NDArray[Any]) -> NDArray[Any]:
        return samples if self.depth == 8 else samples >> (self.depth - 8)


def _subsampled(places: range, shift: int) -> slice | NDArray[np.intp]:
    """Where the chroma samples of these rows or columns are."""
    if places.step % (1 << shift):
        return np.arange(places.start, places.stop, places.step) >> shift
    return slice(places[0] >> shift, (places[-1] >> shift) + 1, places.step >> shift)


class _Converter:
    """A 4:2:2 frame to fill, and the RGB frame that it becomes. Making them costs as much as converting a crop."""

    def __init__(self, width: int, height: int, matrix: int, range: int) -> None:
        self._yuv, self._rgb = av.VideoFrame(width, height, "yuv422p"), av.VideoFrame(width, height, "rgb24")
        self._yuv.colorspace, self._yuv.color_range = matrix, range
        self._reformatter = VideoReformatter()
        self._pixels = plane_rows(self._rgb.planes[0])[:, : 3 * width].view("V3")
        self.planes = [plane_rows(plane) for plane in self._yuv.planes]
        self.is_shared = width * height <= _LARGEST_KEPT

    def run(self) -> NDArray[Any]:
        self._reformatter.reformat_to(self._yuv, self._rgb, threads=1)
        return self._pixels


def _converter(width: int, height: int, matrix: int, range: int) -> _Converter:
    if not hasattr(_local, "converter"):
        _local.converter = lru_cache(_KEPT_CONVERTERS)(_Converter)
    return (_local.converter if width * height <= _LARGEST_KEPT else _Converter)(width, height, matrix, range)


def deep_pixels(frame: av.VideoFrame) -> NDArray[Any] | None:
    """Of grey with more than 8 bits or RGB with 16, as scientific cameras record them. None for anything else."""
    name, bits = frame.format.name, frame.format.components[0].bits
    if name.startswith("gray") and bits > 8:
        return frame.to_ndarray().astype(np.uint16) << (16 - bits) if bits < 16 else frame.to_ndarray()
    return reformat(frame, format="rgb48le").to_ndarray() if frame.format.is_rgb and bits == 16 else None
