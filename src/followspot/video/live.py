"""Cameras, streams and pipes, whose frames pass only once."""

import logging
import os
import statistics
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import av
from av.container import InputContainer
from numpy.typing import NDArray

from followspot.errors import InputError
from followspot.levels import Levels
from followspot.video.addresses import STANDARD_INPUT, parse_address
from followspot.video.base import DamagedVideoError, Frames
from followspot.video.decoding import Clock, DecodedVideo

_TIMEOUT = 10.0  # seconds of silence
_POLL = 0.002  # seconds
_FASTEST_RATE = 1000  # frames a second; from here on, a guess of FFmpeg's is only the time base
_RECENT_GAPS = 15
_JITTER = 0.7  # in frames; a frame that is later than this stands for the next one


class LiveVideo(DecodedVideo):
    rewinds = False
    _levels = Levels()

    def __init__(self, address: str, threads: int | None) -> None:
        self._address = parse_address(address)
        super().__init__(self._address.name, threads)
        if address == STANDARD_INPUT and os.isatty(0):
            raise InputError("- reads a video from standard input, but nothing is piped into it")
        self._timeout = None if self._address.is_pipe else _TIMEOUT
        self._decoded = self._damaged = self._missing = 0
        self._container, stream = self._connect()
        stream.codec_context.thread_type = "SLICE"  # threads that each take a frame would delay every frame
        pictures = self._decode(stream)
        try:
            first = self._describe(stream, pictures, [])
        except InputError:
            is_mp4 = "mp4" in self._container.format.name and not self._decoded
            self._container.close()
            if is_mp4 and self._address.is_pipe:
                raise InputError(
                    f"cannot read {self.name}: an MP4 with its index at the end can't be piped; name the file instead"
                ) from None
            raise
        if self.has_timestamps and not stream.average_rate:  # either of the others may count fields
            rates = [float(rate) for rate in (stream.guessed_rate, stream.codec_context.framerate) if rate]
            self.opening_fps = min((rate for rate in rates if rate < _FASTEST_RATE), default=None)
        self._unread = [chain([first], pictures)]  # in a list, so that copies at other rates take it from this one too

    def _connect(self) -> tuple[InputContainer, av.VideoStream]:
        address = self._address
        *earlier, last = (
            {"format": address.device, "timeout": self._timeout, "container_options": options}
            for options in address.attempts
        )
        for attempt in earlier:
            with suppress(InputError):
                return self._open(address.url, **attempt)
        started = time.monotonic()
        try:
            return self._open(address.url, **last)
        except InputError:
            if self._has_timed_out(started):
                raise InputError(f"cannot read {self.name}: it sent no video for {_TIMEOUT:g} s") from None
            raise

    def _has_timed_out(self, since: float) -> bool:
        """FFmpeg reports a timeout as one of several errors, or as the end, depending on the format."""
        return self._timeout is not None and time.monotonic() - since >= 0.99 * self._timeout

    def _levels_for(self, pixels: NDArray[Any]) -> Levels:
        self._levels = self._levels.fitting(pixels)
        return self._levels

    def _packets(self, stream: av.VideoStream) -> Iterator[av.Packet]:
        """They end with the source, or with an error that says why it broke off."""
        asked, cause = time.monotonic(), None
        while not self._has_timed_out(asked):
            try:
                for packet in self._container.demux(stream):
                    is_last = self._has_timed_out(asked)  # what the demuxer was holding back
                    if packet.size:
                        yield packet
                    if is_last:
                        break
                    asked = time.monotonic()
            except av.BlockingIOError:  # AVFoundation's answer between two frames
                time.sleep(_POLL)
                continue
            except av.FFmpegError as error:
                cause = error.strerror
            break
        if self._has_timed_out(asked):
            cause = f"it sent nothing for {_TIMEOUT:g} s"
        if cause:
            raise ConnectionError(cause)

    def _decode(self, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        try:
            for packet in self._packets(stream):
                yield from self._pictures_in(packet, stream)
        except (ConnectionError, av.FFmpegError) as error:
            yield from self._pictures_in(None, stream)
            cause = error.strerror or error
            raise DamagedVideoError(f"{self.name} broke off after {self._decoded} frames: {cause}") from None
        yield from self._pictures_in(None, stream)

    def _pictures_in(self, packet: av.Packet | None, stream: av.VideoStream) -> list[av.VideoFrame]:
        try:
            pictures = stream.decode(packet)
        except av.FFmpegError:  # streams start anywhere and lose packets
            self._damaged += bool(self._decoded)
            return []
        self._damaged += bool(self._decoded and any(each.is_corrupt for each in [*pictures, packet] if each))
        self._decoded += len(pictures)
        return pictures

    def _forwards(self, start: int, stop: int | None) -> Frames:
        if not self._unread:
            raise InputError(f"{self.name} can be read only once")
        with self._container:
            for index, seconds, picture in self._numbered(self._unread.pop()):
                if index >= start and (stop is None or index < stop):
                    yield self._wrap(index, seconds, picture)
                if stop is not None and index >= stop - 1:
                    return

    def _numbered(self, pictures: Iterator[av.VideoFrame]) -> Iterator[tuple[int, float | None, av.VideoFrame]]:
        """Where frames can be lost on the way, a gap in the timestamps is a gap in the numbers too."""
        clock, index, last = Clock(self), -1, None
        gaps = deque([1 / self.opening_fps] * 3 if self.opening_fps else [], _RECENT_GAPS)
        for picture in pictures:
            seconds, step = clock.time(picture.pts), 1
            if self._address.loses_frames and seconds is not None and last is not None:
                gaps.append(gap := seconds - last)
                step = max(1, int(gap / statistics.median_low(gaps) + 1 - _JITTER))
                self._missing += step - 1
                for needed in sorted(each for each in self.needed_frames if index < each < index + step):
                    yield needed, last + gap * (needed - index) / step, picture
            index, last = index + step, seconds
            yield index, seconds, picture

    def report_losses(self) -> None:
        counts = {"never arrived": self._missing, "arrived damaged": self._damaged}
        if losses := [f"{count} of its frames {fate}" for fate, count in counts.items() if count]:
            logging.getLogger("followspot").warning("%s: %s", self.name, ", and ".join(losses))
