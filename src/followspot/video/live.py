"""Cameras, streams and pipes, whose frames pass only once."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import av
from numpy.typing import NDArray

from followspot.errors import InputError
from followspot.levels import Levels
from followspot.video.base import DamagedVideoError, Frames
from followspot.video.decoding import Clock, DecodedVideo

_CAMERA = "camera:"
# FFmpeg's device on each system, and how it spells a camera.
_CAMERAS = {"linux": ("v4l2", "/dev/video{}"), "darwin": ("avfoundation", "{}:none"), "win32": ("dshow", "video={}")}
_STREAM = re.compile(r"(https?|rtsps?|rtmps?|rtp|srt|tcp|udp)://", re.IGNORECASE)
_TIMEOUT = 10.0  # seconds of silence
_QUICK_START = {"analyzeduration": "500000"}  # microseconds; FFmpeg would study a stream for 5 s


def is_live(name: str) -> bool:
    return name.startswith((_CAMERA, "/dev/video")) or bool(_STREAM.match(name)) or Path(name).is_fifo()


class LiveVideo(DecodedVideo):
    rewinds = False
    _levels = Levels()

    def __init__(self, address: str, threads: int | None) -> None:
        super().__init__(re.sub(r"(?<=://)[^/]*@|\?.*", "", address), threads)  # messages show no password or token
        options: dict[str, Any] = {"timeout": _TIMEOUT, "container_options": _QUICK_START}
        if address.startswith((_CAMERA, "/dev/video")):
            options["format"], spelling = _CAMERAS.get(sys.platform, _CAMERAS["linux"])
            address = spelling.format(address.removeprefix(_CAMERA)) if address.startswith(_CAMERA) else address
        elif not _STREAM.match(address):
            address = f"file:{address}"
        self._container, stream = self._open(address, **options)
        stream.codec_context.thread_type = "SLICE"  # threads that each take a frame would delay every frame
        pictures = self._decode(stream)
        self._pictures: Iterator[av.VideoFrame] | None = chain([self._describe(stream, pictures, [])], pictures)

    def _levels_for(self, pixels: NDArray[Any]) -> Levels:
        self._levels = self._levels.fitting(pixels)
        return self._levels

    def _decode(self, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        count = 0
        try:
            for packet in self._container.demux(stream):
                with suppress(av.InvalidDataError):  # streams start anywhere and lose packets
                    for picture in stream.decode(packet):
                        count += 1
                        yield picture
        except av.FFmpegError as error:
            raise DamagedVideoError(f"{self.name} broke off after {count} frames: {error.strerror}") from None

    def _forwards(self, start: int, stop: int | None) -> Frames:
        pictures, self._pictures = self._pictures, None
        if pictures is None:
            raise InputError(f"{self.name} can be read only once")
        clock = Clock(self)
        with self._container:
            for index, picture in enumerate(islice(pictures, stop)):
                time = clock.time(picture.pts)
                if index >= start:
                    yield self._wrap(index, time, picture)
