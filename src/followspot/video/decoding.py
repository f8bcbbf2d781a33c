"""What files and live sources share: opening a container, and making `Frame`s of its pictures."""

import struct
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import av
import numpy as np
from av.codec.context import Flags
from av.container import InputContainer
from av.stream import Disposition
from numpy.typing import NDArray

from followspot.boxes import Box
from followspot.crops import to_rgb
from followspot.errors import InputError
from followspot.levels import Levels
from followspot.machine import usable_cores
from followspot.video.base import MAX_PIXELS, Video, check_size
from followspot.video.colour import Yuv, deep_pixels, reformat
from followspot.video.frame import Frame, Orientation
from followspot.video.hdr import Mastering
from followspot.video.rates import frame_rate, has_timestamps

# FFmpeg would draw these text files as terminal art, or follow them to other files.
_NOT_FOOTAGE = {"tty", "bin", "xbin", "adf", "idf", "concat"}
FALLBACK_FPS = 25  # FFmpeg's own
_MAX_THREADS = 6  # each holds frames of its own, and the tracker can't keep up with more


class Margins(NamedTuple):
    """What a container tells players to crop from the stored picture."""

    top: int = 0
    bottom: int = 0
    left: int = 0
    right: int = 0


class DecodedVideo(Video):
    orientation = Orientation()
    margins = Margins()
    _packet_may_be_field = False

    def __init__(self, name: str, threads: int | None) -> None:
        self.name = name
        self._threads = threads

    def _open(self, address: str, **options: Any) -> tuple[InputContainer, av.VideoStream]:
        try:
            container = av.open(address, "r", **options)
        except (av.InvalidDataError, av.EOFError):
            raise InputError(f"cannot read {self.name}: it is not a video, or it is cut short") from None
        except av.FFmpegError as error:
            raise InputError(f"cannot read {self.name}: {error.strerror}") from None
        streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
        try:
            if not streams or container.format.name in _NOT_FOOTAGE:
                raise InputError(f"cannot read {self.name}: it holds no video")
            stream = max(streams, key=lambda stream: bool(stream.disposition & Disposition.default))
            if (codec := stream.codec_context) is None:
                raise InputError(f"cannot read {self.name}: FFmpeg has no decoder for its video")
            check_size(self.name, codec.width, codec.height)
        except InputError:
            container.close()
            raise
        codec.options = {"max_pixels": str(2 * MAX_PIXELS)}
        codec.flags |= Flags.unaligned  # or a crop within the stream would be rounded on the left
        cores = usable_cores()
        codec.thread_type = "AUTO"
        codec.thread_count = self._threads or (min(cores + 1, _MAX_THREADS) if cores > 1 else 1)
        return container, stream

    def _describe(
        self, stream: av.VideoStream, pictures: Iterator[av.VideoFrame], stamps: Sequence[int | None]
    ) -> av.VideoFrame:
        """Takes the first picture, and learns the video's properties from it and from the first timestamps."""
        first = next(pictures, None)
        if first is None:
            raise InputError(f"cannot read {self.name}: none of its frames can be decoded")
        check_size(self.name, first.width, first.height)
        if (matrix := first.side_data.get("DISPLAYMATRIX")) is not None:
            self.orientation = Orientation.of_matrix(np.frombuffer(bytes(matrix), np.int32).tolist())
        self.primaries, self.transfer = first.color_primaries, first.color_trc
        self.mastering = Mastering.of(first)
        self.stored_size = first.width, first.height
        margins = Margins(*struct.unpack("<4I", stream.codec_context.coded_side_data.get("frame_cropping", bytes(16))))
        size = first.width - margins.left - margins.right, first.height - margins.top - margins.bottom
        self.margins, size = (margins, size) if min(size) > 0 else (Margins(), self.stored_size)
        aspect = Fraction(1) * (stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1)
        self.width, self.height = size[::-1] if self.orientation.transpose else size
        self.pixel_aspect = 1 / aspect if self.orientation.transpose else aspect
        self.time_base = Fraction(1) * (stream.time_base or Fraction(1, 90000))
        self.has_timestamps = has_timestamps(stream)
        self._packet_may_be_field = first.interlaced_frame and stream.codec_context.name == "h264"
        self.opening_fps, self._is_rate_stated = frame_rate(stream, [] if self._packet_may_be_field else stamps)
        return first

    @property
    def uncropped(self) -> Box:
        """The whole stored picture, in the upright pixels of the part that is shown."""
        top, bottom, left, right = self.margins
        rows, columns = ((left, right), (top, bottom)) if self.orientation.transpose else ((top, bottom), (left, right))
        x, y = columns[self.orientation.flip_columns], rows[self.orientation.flip_rows]
        return Box(-x, -y, self.width + sum(columns), self.height + sum(rows))

    @property
    def _own_fps(self) -> float | None:
        return self.opening_fps

    @abstractmethod
    def _levels_for(self, pixels: NDArray[Any]) -> Levels: ...

    def _at_first_size(self, picture: av.VideoFrame) -> av.VideoFrame:
        """Recordings of calls change size as they go; players scale them to the first size."""
        if (picture.width, picture.height) == self.stored_size:
            return picture
        return reformat(picture, width=self.stored_size[0], height=self.stored_size[1])

    def _wrap(self, index: int, time: float | None, picture: av.VideoFrame) -> Frame:
        picture = self._at_first_size(picture)
        top, bottom, left, right = self.margins
        height, width = picture.height - top - bottom, picture.width - left - right
        if yuv := Yuv.of(picture):
            stored: Any = yuv.cropped(top, left, (height, width)) if any(self.margins) else yuv
        else:
            stored = self._to_rgb(picture)[top : top + height, left : left + width]
        return Frame(index, time, stored, self.orientation)

    def _to_rgb(self, picture: av.VideoFrame) -> NDArray[Any]:
        if (pixels := deep_pixels(picture)) is None:
            return reformat(picture, format="rgb24").to_ndarray()
        return to_rgb(self._levels_for(pixels).to_bytes(pixels))


class Clock:
    """Seconds since the first frame. They always rise: a missing or backward timestamp counts as one frame's time.

    A bare stream has no timestamps. It runs at the rate that it states, and has no times if it states none.
    """

    def __init__(self, video: DecodedVideo) -> None:
        self._is_stamped, self._is_timed = video.has_timestamps, video.has_timestamps or bool(video.opening_fps)
        period = 1 / Fraction(video.opening_fps or FALLBACK_FPS).limit_denominator(1001)
        self._tick = video.time_base if self._is_stamped else period
        self._step = max(1, round(period / self._tick))
        self._stamp: int | None = None
        self._elapsed = -self._step

    def time(self, stamp: int | None) -> float | None:
        rises = stamp is not None and self._stamp is not None and stamp > self._stamp
        self._elapsed += stamp - self._stamp if rises and self._is_stamped else self._step  # type: ignore[operator]
        self._stamp = stamp
        return self._elapsed * self._tick.numerator / self._tick.denominator if self._is_timed else None
