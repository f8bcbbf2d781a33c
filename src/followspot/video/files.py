"""Video files, read in either direction from any frame."""

import pickle
import shutil
import tempfile
import threading
from array import array
from bisect import bisect_right
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import cache
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from followspot.errors import InputError
from followspot.video.base import DamagedVideoError, Frames
from followspot.video.decoding import Clock, DecodedVideo
from followspot.video.timeline import GapFiller, Timeline
from followspot.video.truncation import is_cut_short

Opened = tuple[InputContainer, av.VideoStream]
Pictures = Generator[tuple[int, float, av.VideoFrame], None, None]

# In these a packet is one shown frame, so frames can be counted without decoding. So it is where all are key frames.
_PACKET_IS_FRAME = {"h264", "hevc", "av1", "vp9", "mpeg2video"}
_SPOOL_MEMORY = 4 * 2**20
_SPOOL_DISK = 4 * 2**30
_SHORTEST_STRETCH = 48  # frames; shorter ones would not repay a seek


class _BrokenOffError(Exception):
    """The file ends early, or has a packet that cannot be decoded."""


class VideoFile(DecodedVideo):
    path: Path

    def __init__(self, path: Path, threads: int | None) -> None:
        super().__init__(str(path), threads)
        self.path = path
        if not path.stat().st_size:
            raise InputError(f"cannot read {path}: the file is empty")
        self._address = f"file:{path.resolve()}"  # so that a colon in a name is not taken for a protocol
        with path.open("rb") as file:
            self._header_says_all = file.read(8).endswith(b"ftyp")  # MP4 or QuickTime
        self._timeline_lock = threading.Lock()
        self._known_timeline: Timeline | None = None
        container, stream = self._open_video()
        with container:
            self.is_cut_short = is_cut_short(path, container.format.name)
            stream.codec_context.thread_type = "SLICE"
            self._packet_is_frame = False
            try:
                first = self._describe(stream, (picture for _, picture in self._decode(container, stream)))
            except _BrokenOffError as error:
                raise InputError(f"cannot read {path}: it {error} before its first frame") from None
            self.first_stamp = first.pts
            self._stamps_are_shuffled = container.format.name == "avi" and bool(stream.codec_context.has_b_frames)
            # Interlaced H.264 may hold a packet for each field.
            codec = stream.codec_context.codec.canonical_name
            may_differ = self._stamps_are_shuffled or (first.interlaced_frame and codec == "h264")
            self._packet_is_frame = codec in _PACKET_IS_FRAME and not may_differ
            seconds = (container.duration or 0) / av.time_base
            self.expected_count = stream.frames or round(seconds * (self.fps or 0)) or None

    def open_container(self) -> Opened:
        return self._open(self._address)

    def _open_video(self) -> Opened:
        """FFmpeg decodes a frame to learn about a stream, which would add that much to every start and seek."""
        return self._open(self._address, options={"skip_frame": "all"} if self._header_says_all else {})

    @property
    def times(self) -> Sequence[float | None]:
        return self._timeline.times

    def key_before(self, index: int) -> int:
        keys = self._timeline.keys
        return keys[bisect_right(keys, index) - 1]

    def _forwards(self, start: int, stop: int | None) -> Frames:
        with ExitStack() as stack:
            yield from self._stretch(start, stop, cache(lambda: self._open_for_seeking(stack)))

    def _stretch(self, start: int, stop: int | None, seekable: Callable[[], Opened]) -> Frames:
        index = start
        if stop is not None and stop <= start:
            return
        try:
            for attempt in self._attempts(start, seekable):
                with closing(attempt):
                    for number, time, picture in attempt:
                        if number > index:  # the seek overshot
                            break
                        if number == index:
                            yield self._wrap(number, time, picture)
                            index += 1
                            if index == stop:
                                return
                    else:
                        if index > start or start >= self.count:
                            return
        except _BrokenOffError as error:
            index = min(index, self.count) if index == start else index
            raise DamagedVideoError(f"{self.name} {error}: decoding stopped after frame {index - 1}") from None

    def _backwards(self, start: int, stop: int) -> Frames:
        """Decodes each stretch between key frames once, into a temporary file that is then read from its end."""
        room = min(_SPOOL_DISK, shutil.disk_usage(tempfile.gettempdir()).free // 4)
        longest = max(1, max(room, _SPOOL_MEMORY) // (3 * self.width * self.height))
        keys = self._timeline.keys
        with tempfile.SpooledTemporaryFile(_SPOOL_MEMORY) as spool, ExitStack() as stack:
            seekable = cache(lambda: self._open_for_seeking(stack))  # opening takes longer the longer the file is
            while stop > start:
                key = keys[max(0, bisect_right(keys, stop - _SHORTEST_STRETCH) - 1)]
                first = max(start, key, stop - longest)
                spool.seek(0)
                places = []
                for frame in self._stretch(first, stop, seekable):
                    places.append(spool.tell())
                    pickle.dump(frame, spool, protocol=5)
                for place in reversed(places):
                    spool.seek(place)
                    yield pickle.load(spool)  # written just above, to a file that has no name
                stop = first

    def _attempts(self, start: int, seekable: Callable[[], Opened]) -> Iterator[Pictures]:
        """Ways to reach a frame, quickest first: some containers land after the key frame that was asked for."""
        if start:
            keys = self._timeline.keys
            place = bisect_right(keys, start)
            for key in reversed(keys[max(1, place - 3) : place]):
                yield self._from_key(key, start, *seekable())
        yield self._from_beginning()

    def _from_beginning(self) -> Pictures:
        container, stream = self._open_video()
        clock = Clock(self)
        with container:
            for index, (stamp, picture) in enumerate(self._decode(container, stream)):
                # AVI has no display times; its decoding times, in the order that frames come out, are the same.
                yield index, clock.time(picture.dts if self._stamps_are_shuffled else stamp), picture

    def _open_for_seeking(self, stack: ExitStack) -> Opened:
        container, stream = self._open_video()
        stack.enter_context(container)
        if stream.codec_context.name == "h264":
            # The first packet names the encoder, whose known bugs the decoder then allows for.
            stream.codec_context.skip_frame = "ALL"
            with suppress(av.FFmpegError):
                stream.decode(next(container.demux(stream)))
        return container, stream

    def _from_key(self, key: int, wanted: int, container: InputContainer, stream: av.VideoStream) -> Pictures:
        timeline = self._timeline
        try:
            container.seek(int(timeline.stamps[key]), stream=stream)
        except av.FFmpegError:
            return
        stream.codec_context.skip_frame = "DEFAULT"
        can_skip = stream.codec_context.name == "h264" and not self._stamps_are_shuffled and wanted < self.count
        landed = None
        for stamp, picture in self._decode(container, stream, int(timeline.stamps[wanted]) if can_skip else None):
            index = timeline.index_of(stamp)
            if landed is None and picture.key_frame and index >= 0:
                landed = index
            if landed is not None and index >= landed:
                yield index, timeline.times[index], picture

    def _decode(
        self, container: InputContainer, stream: av.VideoStream, skip_before: int | None = None
    ) -> Iterator[tuple[int | None, av.VideoFrame]]:
        """Timestamps and pictures. Frames before `skip_before` are decoded only if others depend on them."""
        gaps = GapFiller()
        has_started = is_damaged = False
        try:
            for packet in self._packets(container, stream):
                if self._packet_is_frame and packet.pts is not None and not packet.is_discard:
                    gaps.expected.append(packet.pts)
                if skip_before is not None:
                    is_early = packet.pts is not None and packet.pts < skip_before
                    stream.codec_context.skip_frame = "NONREF" if is_early else "DEFAULT"
                try:
                    pictures = stream.decode(packet)
                except av.FFmpegError:
                    if has_started:
                        raise
                    continue  # a cut may begin with frames whose key frame is gone
                has_started = has_started or bool(pictures)
                yield from gaps.fill(pictures)
            yield from gaps.fill(stream.decode(None))
        except av.FFmpegError:
            is_damaged = True
        if self.is_cut_short or is_damaged:
            raise _BrokenOffError("is cut short" if self.is_cut_short else "is damaged")

    def _packets(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet]:
        for packet in container.demux(stream):
            if packet.size and not (packet.is_corrupt and self.is_cut_short):
                yield packet

    @property
    def _timeline(self) -> Timeline:
        with self._timeline_lock:
            if self._known_timeline is None:
                self._known_timeline = self._timeline_from_packets() or self._timeline_from_pictures()
            return self._known_timeline

    def _timeline_from_packets(self) -> Timeline | None:
        if self.first_stamp is None or self._stamps_are_shuffled:
            return None
        container, stream = self._open_video()
        stamps, key_stamps = array("q"), array("q")
        with container:
            try:
                for packet in self._packets(container, stream):
                    if packet.pts is None:
                        return None
                    if not packet.is_discard:
                        stamps.append(packet.pts)
                        key_stamps.extend([packet.pts] * packet.is_keyframe)
            except av.FFmpegError:
                return None
        if not (self._packet_is_frame or len(key_stamps) == len(stamps)) or (np.diff(key_stamps) < 0).any():
            return None
        shown = np.sort(stamps)
        shown = shown[shown >= self.first_stamp]
        timeline = Timeline(list(map(Clock(self).time, map(int, shown))), shown, np.isin(shown, key_stamps))
        return timeline if timeline.can_seek else None

    def _timeline_from_pictures(self) -> Timeline:
        times, stamps, is_key = [], array("q"), array("b")
        with suppress(_BrokenOffError):
            for _, time, picture in self._from_beginning():
                times.append(time)
                stamps.append(picture.pts or 0)
                is_key.append(picture.key_frame)
        return Timeline(times, np.asarray(stamps), np.asarray(is_key, bool))
