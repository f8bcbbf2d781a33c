"""Opening a video file, and reading it from its beginning."""

import logging
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from numpy.typing import NDArray

from followspot.errors import InputError
from followspot.levels import Levels, sampled_frames
from followspot.video.base import read_ahead
from followspot.video.colour import deep_pixels
from followspot.video.decoding import Clock, DecodedVideo
from followspot.video.ordering import DisplayOrder, Shown
from followspot.video.passes import BrokenOffError, decode
from followspot.video.truncation import is_cut_short

Opened = tuple[InputContainer, av.VideoStream]
Pictures = Generator[tuple[int, float | None, Shown], None, None]

_SAMPLE_PACKETS, _SAMPLE_BYTES = 40, 16 * 2**20  # read on opening, to check the frame rate
_HEAD_START_PIXELS, _LONGEST_HEAD_START = 12 * 1920 * 1088, 64  # frames
_ABOVE_720P = 1280 * 720
_FINE_BITS = 0.07  # for each pixel: 4.4 Mbit/s at 1080p and 30 frames a second


class SequentialFile(DecodedVideo):
    path: Path

    def __init__(self, path: Path, threads: int | None, is_tracked_next: bool) -> None:
        """If it `is_tracked_next`, decoding goes on from the first frame while the caller loads its tracker."""
        super().__init__(str(path), threads)
        self.path = path
        if not path.stat().st_size:
            raise InputError(f"cannot read {path}: the file is empty")
        self._address = f"file:{path.resolve()}"  # so that a colon in a name is not taken for a protocol
        with path.open("rb") as file:
            self._header_says_all = file.read(8).endswith(b"ftyp")  # MP4 or QuickTime
        self._has_warned = False
        self._is_for_tracking = is_tracked_next
        self._head_start: list[Pictures] = []  # one pass at most
        container, stream = self._open_video()
        with ExitStack() as closes_container:
            closes_container.enter_context(container)
            self.is_cut_short = is_cut_short(path, container.format.name)
            if not is_tracked_next:
                stream.codec_context.thread_type = "SLICE"
            self._codec = stream.codec_context.codec.canonical_name
            # AVI has no display times; its decoding times, in the order that frames come out, are the same.
            self._has_no_display_times = container.format.name == "avi" and bool(stream.codec_context.has_b_frames)
            is_counted = self._header_says_all and stream.frames and stream.average_rate
            packets = self._packets(container, stream)
            sample = [] if is_counted else _first_of(packets)
            order = self._new_order()
            decoded = self._decode(stream, chain(sample, packets), order)
            try:
                opening = list(islice(decoded, 1))
                first = self._describe(stream, (each.picture for each in opening), [packet.pts for packet in sample])
            except BrokenOffError as error:
                raise InputError(f"cannot read {path}: it {error} before its first frame") from None
            self.first_stamp = first.pts
            self._has_palette = first.format.name == "pal8"
            self._may_reorder = bool(stream.codec_context.has_b_frames)
            by_length = round((container.duration or 0) / av.time_base * (self.opening_fps or 0))
            stated = stream.frames if is_counted or stream.frames <= 2 * by_length else 0  # AVI counts empty places
            self.expected_count = stated or (by_length if self.has_timestamps else 0) or None
            if is_tracked_next and not self._packet_may_be_field:  # or `order` was made on a wrong belief
                closes_container.pop_all()
                depth = max(4, min(_HEAD_START_PIXELS // (first.width * first.height), _LONGEST_HEAD_START))
                rest = read_ahead(self._pass(container, stream, chain(opening, decoded), order), depth)
                self._head_start.append(_continued(next(rest), rest))

    def open_container(self) -> Opened:
        return self._open(self._address)

    def _open_video(self) -> Opened:
        """FFmpeg decodes a frame to learn about a stream, which would add that much to every start and seek."""
        container, stream = self._open(self._address, options={"skip_frame": "all"} if self._header_says_all else {})
        if self._is_for_tracking and _hardly_needs_deblocking(container, stream):
            stream.codec_context.options["skip_loop_filter"] = "all"
        return container, stream

    def _from_beginning(self) -> Pictures:
        container, stream = self._open_video()
        order = self._new_order()
        yield from self._pass(container, stream, self._decode(stream, self._packets(container, stream), order), order)

    def _pass(
        self, container: InputContainer, stream: av.VideoStream, decoded: Iterator[Shown], order: DisplayOrder
    ) -> Pictures:
        clock = Clock(self)
        with container:
            for index, shown in enumerate(decoded):
                yield index, clock.time(shown.picture.dts if self._has_no_display_times else shown.stamp), shown
            # AVI's reader passes over what is spoilt, and its index shows how much.
            unread = len(stream.index_entries) - order.packets if container.format.name == "avi" else 0
        if (missing := max(unread, 0) + (0 if self._packet_may_be_field else max(order.missing, 0))) > 0:
            self._warn(f"{missing} of its frames can't be decoded, and are left out")

    def _warn(self, damage: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            logging.getLogger("followspot").warning("%s: %s", self.name, damage)

    def _new_order(self) -> DisplayOrder:
        is_unsure = self._has_no_display_times or self._packet_may_be_field
        return DisplayOrder(self._codec, trusts_stamps=not is_unsure)

    def _decode(
        self,
        stream: av.VideoStream,
        packets: Iterator[av.Packet],
        order: DisplayOrder | None = None,
        skip_before: int | None = None,
    ) -> Iterator[Shown]:
        return decode(stream, packets, order or self._new_order(), self.is_cut_short, skip_before)

    def _packets(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet]:
        for packet in container.demux(stream):
            if packet.size and not (packet.is_corrupt and self.is_cut_short):
                yield packet

    def _levels_for(self, pixels: NDArray[Any]) -> Levels:
        return self._levels.fitting(pixels)

    @cached_property
    def _levels(self) -> Levels:
        return Levels().including(self._sampled_pixels())

    def _sampled_pixels(self) -> Iterator[NDArray[Any]]:
        """Frames are found by their times, since indexing a long file would hold up the first row."""
        period = 1 / (self.opening_fps or 1) / self.time_base
        container, stream = self._open_video()
        with container:
            for index in sampled_frames(self.expected_count or self.count):
                stamp, picture = (self.first_stamp or 0) + index * period, None
                with suppress(av.FFmpegError):
                    if index:
                        container.seek(round(stamp + period / 4), stream=stream)
                    for picture in container.decode(stream):
                        if picture.pts is None or picture.pts >= stamp - period / 4:
                            break
                if picture is not None and (pixels := deep_pixels(picture)) is not None:
                    yield pixels


def _hardly_needs_deblocking(container: InputContainer, stream: av.VideoStream) -> bool:
    """Smoothing the edges of blocks is a seventh of decoding H.264. In a large, fine picture they hardly show."""
    codec = stream.codec_context
    pixels, bits = codec.width * codec.height, codec.bit_rate or container.bit_rate or 0
    return codec.name == "h264" and pixels > _ABOVE_720P and bits >= _FINE_BITS * pixels * (stream.average_rate or 60)


def _continued(first: tuple[int, float | None, Shown], rest: Pictures) -> Pictures:
    with closing(rest):
        yield first
        yield from rest


def _first_of(packets: Iterator[av.Packet]) -> list[av.Packet]:
    sample, size = [], 0
    with suppress(av.FFmpegError):
        for packet in islice(packets, _SAMPLE_PACKETS):
            sample.append(packet)
            if (size := size + packet.size) > _SAMPLE_BYTES:
                break
    return sample
