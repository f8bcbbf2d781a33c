"""Palettes that a container stores between the frames, and so hands over only to a reader that passes them."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

import av
from av.packet import PacketSideData


class Palettes:
    def __init__(self, packets: Iterable[av.Packet]) -> None:
        """`packets` are all of the file's, in order."""
        self._stamps: list[int] = []
        self._palettes: list[PacketSideData] = []
        for packet in packets:
            if packet.dts is not None and packet.has_sidedata("palette"):
                self._stamps.append(packet.dts)
                self._palettes.append(packet.get_sidedata("palette"))

    def attached(self, packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
        """Each packet, with the palette that holds for it."""
        for packet in packets:
            if place := bisect_right(self._stamps, packet.dts or 0):
                packet.set_sidedata(self._palettes[place - 1])
            yield packet
