"""Video files, read in either direction from any frame."""

import copy
import pickle
import shutil
import tempfile
import threading
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from followspot.errors import naming_when_full
from followspot.video.base import DamagedVideoError, Frames
from followspot.video.decoding import Clock
from followspot.video.ordering import PACKET_IS_FRAME
from followspot.video.palettes import Palettes
from followspot.video.passes import BrokenOffError
from followspot.video.sequential import Opened, Pictures, SequentialFile
from followspot.video.timeline import Timeline

_SPOOL_MEMORY = 4 * 2**20
_SPOOL_DISK = 4 * 2**30
_SHORTEST_STRETCH = 48  # frames; shorter ones would not repay a seek


class VideoFile(SequentialFile):
    def __init__(self, path: Path, threads: int | None, *, is_tracked_next: bool = False) -> None:
        super().__init__(path, threads, is_tracked_next)
        self._timeline_lock = threading.Lock()
        self._known_timeline: list[Timeline] = []  # one at most, which copies of this video share

    @property
    def _own_times(self) -> Sequence[float | None]:
        return self._timeline.times

    @property
    def _own_fps(self) -> float | None:
        if self._is_rate_stated or not (seconds := self._own_times[-1]):
            return self.opening_fps
        return round((self.count - 1) / seconds, 3)

    def for_tracking(self) -> "VideoFile":
        video = copy.copy(self)
        video._is_for_tracking = True
        return video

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
                    for number, time, shown in attempt:
                        if number > index:  # the seek overshot
                            break
                        if number == index:
                            if shown.is_repeat:
                                self._warn(f"frame {index} can't be decoded; such frames repeat the one before")
                            yield self._wrap(number, time, shown.picture)
                            index += 1
                            if index == stop:
                                return
                    else:
                        if index > start or start >= self.count:
                            return
        except BrokenOffError as error:
            index = min(index, self.count) if index == start else index
            raise DamagedVideoError(f"{self.name} {error}: decoding stopped after frame {index - 1}") from None

    def _backwards(self, start: int, stop: int) -> Frames:
        """Decodes each stretch between key frames once, into a temporary file that is then read from its end."""
        room = min(_SPOOL_DISK, shutil.disk_usage(tempfile.gettempdir()).free // 4)
        longest = max(1, max(room, _SPOOL_MEMORY) // (3 * self.width * self.height))
        keys = self._timeline.keys
        with naming_when_full(tempfile.gettempdir()), ExitStack() as stack:
            spool = stack.enter_context(tempfile.SpooledTemporaryFile(_SPOOL_MEMORY))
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
            self._head_start.clear()
            keys = self._timeline.keys
            place = bisect_right(keys, start)
            for key in reversed(keys[max(1, place - 3) : place]):
                yield self._from_key(key, start, *seekable())
        yield self._head_start.pop() if self._head_start else self._from_beginning()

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
        can_skip = self._codec == "h264" and timeline.is_reordered and wanted < self.count
        packets = self._packets(container, stream)
        if self._has_palette:
            packets = self._palettes.attached(packets)
        landed = None
        for shown in self._decode(stream, packets, skip_before=int(timeline.stamps[wanted]) if can_skip else None):
            if shown.is_shuffled and timeline.is_from_packets:
                return
            index = timeline.index_of(shown.stamp if shown.is_repeat else shown.picture.pts)
            if landed is None and shown.picture.key_frame and not shown.is_repeat and index >= 0:
                landed = index
            if landed is not None and index >= landed:
                yield index, timeline.times[index], shown

    @cached_property
    def _palettes(self) -> Palettes:
        container, stream = self._open_video()
        with container:
            return Palettes(self._packets(container, stream))

    @property
    def _timeline(self) -> Timeline:
        with self._timeline_lock:
            if not self._known_timeline:
                self._known_timeline.append(self._timeline_from_packets() or self._timeline_from_pictures())
            return self._known_timeline[0]

    def _timeline_from_packets(self) -> Timeline | None:
        if self.first_stamp is None or self._has_no_display_times:
            return None
        container, stream = self._open_video()
        stamps, key_flags = array("q"), array("b")
        with container:
            try:
                for packet in self._packets(container, stream):
                    if packet.pts is None:
                        return None
                    if not packet.is_discard:
                        stamps.append(packet.pts)
                        key_flags.append(packet.is_keyframe)
            except av.FFmpegError:
                return None
        packet_is_frame = self._codec in PACKET_IS_FRAME and not self._packet_may_be_field
        is_key = np.asarray(key_flags, bool)
        key_stamps = np.asarray(stamps)[is_key]
        goes_back = (np.maximum.accumulate(stamps)[is_key] > key_stamps).any()  # as where recordings are joined
        if goes_back or not (packet_is_frame or is_key.all()):
            return None
        is_reordered = bool((np.diff(stamps) < 0).any())
        if self._may_reorder and not is_reordered and self._starts_shuffled():
            return None
        shown = np.sort(stamps)
        shown = shown[shown >= self.first_stamp]
        times = list(map(Clock(self).time, map(int, shown)))
        timeline = Timeline(times, shown, np.isin(shown, key_stamps), is_from_packets=True, is_reordered=is_reordered)
        return timeline if timeline.can_seek else None

    def _starts_shuffled(self) -> bool:
        with suppress(BrokenOffError), closing(self._from_beginning()) as pictures:
            return any(shown.is_shuffled for _, _, shown in islice(pictures, _SHORTEST_STRETCH))
        return False

    def _timeline_from_pictures(self) -> Timeline:
        times, stamps, is_key = [], array("q"), array("b")
        with suppress(BrokenOffError):
            for _, time, shown in self._from_beginning():
                times.append(time)
                stamps.append((shown.stamp if shown.is_repeat else shown.picture.pts) or 0)
                is_key.append(shown.picture.key_frame and not shown.is_repeat)
        return Timeline(times, np.asarray(stamps), np.asarray(is_key, bool))
