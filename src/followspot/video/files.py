"""Video files, read in either direction from any frame."""

import pickle
import shutil
import tempfile
import threading
from bisect import bisect_right
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer

from followspot.errors import InputError
from followspot.video.base import DamagedVideoError, Frames
from followspot.video.decoding import Clock, DecodedVideo
from followspot.video.truncation import is_cut_short

Pictures = Generator[tuple[int, float, av.VideoFrame], None, None]

# In these a packet is one shown frame, so frames can be counted without decoding. So it is where all are key frames.
_PACKET_IS_FRAME = {"h264", "hevc", "av1", "vp9", "mpeg2video"}
_SPOOL_MEMORY = 32 * 2**20
_SPOOL_DISK = 4 * 2**30
_SHORTEST_STRETCH = 48  # frames; shorter ones would not repay a seek


@dataclass(frozen=True)
class _Timeline:
    times: list[float]
    index_of: dict[int, int]  # by timestamp; empty where timestamps don't tell frames apart
    stamps: list[int]
    keys: list[int]  # frames that decoding can start from


class _BrokenOffError(Exception):
    """The file ends early, or has a packet that cannot be decoded."""


class _GapFiller:
    """A decoder may drop a spoilt frame in silence. Its place gets the frame before, as a player goes on showing that,
    and so later frames have the same numbers whether they are counted or sought."""

    def __init__(self) -> None:
        self.expected: deque[int] = deque(maxlen=128)  # timestamps of packets, more than a decoder holds back
        self._last: av.VideoFrame | None = None

    def fill(self, pictures: list[av.VideoFrame]) -> Iterator[tuple[int | None, av.VideoFrame]]:
        for picture in pictures:
            last, self._last = self._last, picture
            if last is not None and last.pts is not None and picture.pts is not None:
                low, high = last.pts, picture.pts
                for stamp in sorted(stamp for stamp in self.expected if low < stamp < high):
                    yield stamp, last
            if picture.pts is not None and picture.pts in self.expected:
                self.expected.remove(picture.pts)
            yield picture.pts, picture


class VideoFile(DecodedVideo):
    path: Path

    def __init__(self, path: Path, threads: int | None) -> None:
        super().__init__(str(path), threads)
        self.path = path
        if not path.stat().st_size:
            raise InputError(f"cannot read {path}: the file is empty")
        self._address = f"file:{path.resolve()}"  # so that a colon in a name is not taken for a protocol
        self._timeline_lock = threading.Lock()
        self._known_timeline: _Timeline | None = None
        container, stream = self.open_container()
        with container:
            self._is_cut_short = is_cut_short(path, container.format.name)
            self._header_says_all = container.format.name.startswith("mov")
            stream.thread_type = "SLICE"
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

    def open_container(self) -> tuple[InputContainer, av.VideoStream]:
        return self._open(self._address)

    def _reopen(self) -> tuple[InputContainer, av.VideoStream]:
        """FFmpeg decodes a frame to learn about a stream, which would add that much to every seek."""
        return self._open(self._address, options={"skip_frame": "all"} if self._header_says_all else {})

    @property
    def times(self) -> Sequence[float | None]:
        return self._timeline.times

    def _pictures(self, start: int = 0, stop: int | None = None) -> Pictures:
        """Each frame's number, its time and the decoder's picture."""
        index = start
        if stop is not None and stop <= start:
            return
        try:
            for attempt in self._attempts(start):
                with closing(attempt):
                    for number, time, picture in attempt:
                        if number > index:  # the seek overshot
                            break
                        if number == index:
                            yield number, time, picture
                            index += 1
                            if index == stop:
                                return
                    else:
                        if index > start or start >= self.count:
                            return
        except _BrokenOffError as error:
            index = min(index, self.count) if index == start else index
            raise DamagedVideoError(f"{self.name} {error}: decoding stopped after frame {index - 1}") from None

    def _forwards(self, start: int, stop: int | None) -> Frames:
        with closing(self._pictures(start, stop)) as pictures:
            for picture in pictures:
                yield self._wrap(*picture)

    def _backwards(self, start: int, stop: int) -> Frames:
        """Decodes each stretch between key frames once, into a temporary file that is then read from its end."""
        room = min(_SPOOL_DISK, shutil.disk_usage(tempfile.gettempdir()).free // 4)
        longest = max(1, max(room, _SPOOL_MEMORY) // (3 * self.width * self.height))
        keys = self._timeline.keys
        with tempfile.SpooledTemporaryFile(_SPOOL_MEMORY) as spool:
            while stop > start:
                key = keys[max(0, bisect_right(keys, stop - _SHORTEST_STRETCH) - 1)]
                first = max(start, key, stop - longest)
                spool.seek(0)
                places = []
                for frame in self._forwards(first, stop):
                    places.append(spool.tell())
                    pickle.dump(frame, spool, protocol=5)
                for place in reversed(places):
                    spool.seek(place)
                    yield pickle.load(spool)  # written just above, to a file that has no name
                stop = first

    def _attempts(self, start: int) -> Iterator[Pictures]:
        """Ways to reach a frame, quickest first: some containers land after the key frame that was asked for."""
        if start:
            keys = self._timeline.keys
            place = bisect_right(keys, start)
            for key in reversed(keys[max(1, place - 3) : place]):
                yield self._from_key(key, start)
        yield self._from_beginning()

    def _from_beginning(self) -> Pictures:
        container, stream = self._reopen()
        clock = Clock(self)
        with container:
            for index, (stamp, picture) in enumerate(self._decode(container, stream)):
                # AVI has no display times; its decoding times, in the order that frames come out, are the same.
                yield index, clock.time(picture.dts if self._stamps_are_shuffled else stamp), picture

    def _from_key(self, key: int, wanted: int) -> Pictures:
        timeline = self._timeline
        container, stream = self._reopen()
        with container:
            is_h264 = stream.codec_context.name == "h264"
            try:
                if is_h264:  # the first packet names the encoder, whose known bugs the decoder then allows for
                    stream.codec_context.skip_frame = "ALL"
                    stream.decode(next(container.demux(stream)))
                    stream.codec_context.skip_frame = "DEFAULT"
                container.seek(timeline.stamps[key], stream=stream)
            except av.FFmpegError:
                return
            can_skip = is_h264 and not self._stamps_are_shuffled
            skip_before = timeline.stamps[wanted] if can_skip and wanted < self.count else None
            landed = None
            for stamp, picture in self._decode(container, stream, skip_before):
                index = timeline.index_of.get(stamp, -1)  # type: ignore[arg-type]
                if landed is None and picture.key_frame and index >= 0:
                    landed = index
                if landed is not None and index >= landed:
                    yield index, timeline.times[index], picture

    def _decode(
        self, container: InputContainer, stream: av.VideoStream, skip_before: int | None = None
    ) -> Iterator[tuple[int | None, av.VideoFrame]]:
        """Timestamps and pictures. Frames before `skip_before` are decoded only if others depend on them."""
        gaps = _GapFiller()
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
        if self._is_cut_short or is_damaged:
            raise _BrokenOffError("is cut short" if self._is_cut_short else "is damaged")

    def _packets(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet]:
        for packet in container.demux(stream):
            if packet.size and not (packet.is_corrupt and self._is_cut_short):
                yield packet

    @property
    def _timeline(self) -> _Timeline:
        with self._timeline_lock:
            if self._known_timeline is None:
                self._known_timeline = self._timeline_from_packets() or self._timeline_from_pictures()
            return self._known_timeline

    def _timeline_from_packets(self) -> _Timeline | None:
        if self.first_stamp is None or self._stamps_are_shuffled:
            return None
        container, stream = self._reopen()
        shown: list[tuple[int, bool]] = []
        with container:
            try:
                for packet in self._packets(container, stream):
                    if packet.pts is None:
                        return None
                    if not packet.is_discard:
                        shown.append((packet.pts, packet.is_keyframe))
            except av.FFmpegError:
                return None
        key_stamps = [stamp for stamp, is_key in shown if is_key]
        if not (self._packet_is_frame or len(key_stamps) == len(shown)) or key_stamps != sorted(key_stamps):
            return None
        shown = sorted(frame for frame in shown if frame[0] >= self.first_stamp)
        clock = Clock(self)
        timeline = _make_timeline([(clock.time(stamp), stamp, is_key) for stamp, is_key in shown])
        return timeline if timeline.index_of else None

    def _timeline_from_pictures(self) -> _Timeline:
        frames = []
        with suppress(_BrokenOffError):
            for _, time, picture in self._from_beginning():
                frames.append((time, picture.pts, picture.key_frame))
        return _make_timeline(frames)


def _make_timeline(frames: Sequence[tuple[float, int | None, bool]]) -> _Timeline:
    """From each frame's time, timestamp, and whether it is a key frame."""
    times = [time for time, _, _ in frames]
    index_of = {stamp: index for index, (_, stamp, _) in enumerate(frames) if stamp is not None}
    if len(index_of) < len(frames):
        return _Timeline(times, {}, [], [0])
    keys = [index for index, (_, _, is_key) in enumerate(frames) if is_key or not index]
    return _Timeline(times, index_of, list(index_of), keys)
