"""What files and live sources share: opening a container, and making `Frame`s of its pictures."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from followspot.errors import InputError
from followspot.machine import usable_cores
from followspot.video.base import MAX_PIXELS, Video, check_size
from followspot.video.colour import Levels, Yuv, reformat
from followspot.video.frame import Frame, Orientation

# FFmpeg would draw these text files as terminal art, or follow them to other files.
_NOT_FOOTAGE = {"tty", "bin", "xbin", "adf", "idf", "concat"}
FALLBACK_FPS = 25  # FFmpeg's own
_MAX_THREADS = 6  # each holds frames of its own, and the tracker can't keep up with more


class DecodedVideo(Video):
    orientation = Orientation()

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
        cores = usable_cores()
        codec.thread_type = "AUTO"
        codec.thread_count = self._threads or (min(cores + 1, _MAX_THREADS) if cores > 1 else 1)
        return container, stream

    def _describe(self, stream: av.VideoStream, pictures: Iterator[av.VideoFrame]) -> av.VideoFrame:
        """Takes the first picture, and learns the video's properties from it."""
        first = next(pictures, None)
        if first is None:
            raise InputError(f"cannot read {self.name}: none of its frames can be decoded")
        check_size(self.name, first.width, first.height)
        if (matrix := first.side_data.get("DISPLAYMATRIX")) is not None:
            self.orientation = Orientation.of_matrix(np.frombuffer(bytes(matrix), np.int32).tolist())
        self.primaries, self.transfer = first.color_primaries, first.color_trc
        self.stored_size = first.width, first.height
        aspect = Fraction(1) * (stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1)
        self.width, self.height = self.stored_size[::-1] if self.orientation.transpose else self.stored_size
        self.pixel_aspect = 1 / aspect if self.orientation.transpose else aspect
        self.fps = float(stream.average_rate or stream.guessed_rate or FALLBACK_FPS)
        self.time_base = Fraction(1) * (stream.time_base or Fraction(1, 90000))
        self._levels = Levels.of([first.to_ndarray()]) if first.format.name.startswith("gray16") else None
        return first

    def _at_first_size(self, picture: av.VideoFrame) -> av.VideoFrame:
        """Recordings of calls change size as they go; players scale them to the first size."""
        if (picture.width, picture.height) == self.stored_size:
            return picture
        return reformat(picture, width=self.stored_size[0], height=self.stored_size[1])

    def _wrap(self, index: int, time: float, picture: av.VideoFrame) -> Frame:
        picture = self._at_first_size(picture)
        stored: Any = Yuv.of(picture)
        if stored is None and self._levels:
            stored = self._levels.to_rgb(picture.to_ndarray())
        elif stored is None:
            stored = reformat(picture, format="rgb24").to_ndarray()
        return Frame(index, time, stored, self.orientation)


class Clock:
    """Seconds since the first frame. They always rise: a missing or backward timestamp counts as one frame's time."""

    def __init__(self, video: DecodedVideo) -> None:
        self._tick = video.time_base
        self._step = max(1, round(1 / ((video.fps or FALLBACK_FPS) * video.time_base)))
        self._stamp: int | None = None
        self._elapsed = -self._step

    def time(self, stamp: int | None) -> float:
        rises = stamp is not None and self._stamp is not None and stamp > self._stamp
        self._elapsed += stamp - self._stamp if rises else self._step  # type: ignore[operator]
        self._stamp = stamp
        return self._elapsed * self._tick.numerator / self._tick.denominator
