"""Pairing the pictures that come out of a decoder with the packets that went in."""

from collections.abc import Iterator
from heapq import heappop, heappush
from typing import NamedTuple

import av
from av.video.frame import PictureType

# In these a packet is one shown frame, so frames can be counted without decoding. So it is where all are key frames.
PACKET_IS_FRAME = {"h264", "hevc", "av1", "vp9", "mpeg2video"}
_LONGEST_STAND_IN = 20  # bytes of a packet that only says "no change", as in MPEG-4 Part 2


class Shown(NamedTuple):
    stamp: int | None  # when it is shown
    picture: av.VideoFrame
    is_repeat: bool = False  # it stands for a frame that did not come out
    is_shuffled: bool = False  # the picture's own timestamp is its place in the file, and not `stamp`


class DisplayOrder:
    """Gives each picture of one pass its timestamp, and mends two faults.

    A decoder may drop a spoilt frame in silence. Its place gets the frame before, as a player goes on showing that, and
    so later frames have the same numbers whether they are counted or sought.

    A file may be stamped in the order of storing, as when a bare stream with B-frames is copied into a container. Its
    pictures then take the timestamps in turn.
    """

    def __init__(self, codec: str, *, trusts_stamps: bool) -> None:
        self._codec, self._trusts_stamps = codec, trusts_stamps
        self._waiting: list[int] = []  # a heap of packets' timestamps
        self._latest: int | None = None
        self._joined_at: int | None = None  # where the clock went back, until that key frame comes out
        self._is_reordered = self._is_shuffled = False
        self._last: Shown | None = None
        self.packets = 0
        self.missing = 0  # packets that have neither given a picture nor been filled in

    def expect(self, packet: av.Packet) -> None:
        self.packets += 1
        if packet.is_discard or not self._is_shown(packet):
            return
        self.missing += 1
        if self._trusts_stamps and (stamp := packet.pts) is not None:
            if self._latest is not None and stamp <= self._latest and packet.is_keyframe:
                self._waiting, self._latest, self._joined_at = [], None, stamp
            self._is_reordered |= self._latest is not None and stamp < self._latest
            self._latest = stamp if self._latest is None else max(stamp, self._latest)
            heappush(self._waiting, stamp)

    def place(self, pictures: list[av.VideoFrame]) -> Iterator[Shown]:
        for picture in pictures:
            stamp, waiting = picture.pts, self._waiting
            if self._joined_at is not None and picture.key_frame and stamp == self._joined_at:
                self._joined_at = self._last = None
            if stamp is not None and waiting and self._joined_at is None:
                if waiting[0] < stamp and picture.pict_type == PictureType.B and not self._is_reordered:
                    self._is_shuffled = True
                if self._is_shuffled:
                    stamp = heappop(waiting)
                else:
                    yield from self._repeats(stamp)
            self.missing -= 1
            self._last = Shown(stamp, picture, is_shuffled=self._is_shuffled)
            yield self._last

    def finish(self) -> Iterator[Shown]:
        if self._waiting and not self._is_shuffled:
            yield from self._repeats(max(self._waiting) + 1)

    def _repeats(self, until: int) -> Iterator[Shown]:
        while self._waiting and self._waiting[0] <= until:
            stamp, last = heappop(self._waiting), self._last
            if last is not None and last.stamp is not None and last.stamp < stamp < until:
                self.missing -= 1
                self._last = Shown(stamp, last.picture, is_repeat=True)
                yield self._last

    def _is_shown(self, packet: av.Packet) -> bool:
        if self._codec == "vp8":
            return bool(memoryview(packet)[0] & 0x10)  # its show_frame bit
        return self._codec in PACKET_IS_FRAME or packet.is_keyframe or packet.size > _LONGEST_STAND_IN
